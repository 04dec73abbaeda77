//! Expressions have the values that ECMAScript gives them.

use hil_model::Value;

use crate::Running;

/// `a` is -7, `b` is 2 and `yes` is true: once known from the start, and once passed with an event.
#[track_caller]
fn check(expression: &str, expected: &str) {
    let written = expression.replace('&', "&amp;").replace('<', "&lt;");
    let first = if expected.parse::<i64>().is_ok() { "0" } else { "false" };
    let mut running = Running::of(&format!(
        r#"<datamodel>
            <data id="a" expr="-7"/><data id="b" expr="2"/><data id="yes" expr="true"/>
            <data id="early" expr="{written}"/><data id="late" expr="{first}"/>
        </datamodel>
        <state id="s"><transition event="go">
            <assign location="a" expr="_event.data.a"/><assign location="b" expr="_event.data.b"/>
            <assign location="yes" expr="_event.data.yes"/>
            <assign location="late" expr="{written}"/><assign location="early" expr="early"/>
        </transition></state>"#
    ));
    running.fire("go", &[Value::int(-7_i64), Value::int(2_i64), Value::Bool(true)]).unwrap();
    assert_eq!([running.get("early"), running.get("late")], [expected; 2], "{expression}");
}

#[test]
fn operators_bind_as_in_ecmascript() {
    check("1 + b * 3 - -a", "0");
    check("a - b - 1", "-10");
    check("b * 7 % 4", "2");
    check("yes || yes && !yes", "TRUE");
    check("a < b == yes", "TRUE");
    check("!yes === false", "TRUE");
    check("a > 0 ? 1 : b > 0 ? 0x10 : 3", "16");
    check("!(a && b - 2);", "TRUE");
    check("Math.min(a, b, 0) + Math.max(a, b) * Math.abs(a)", "7");
}

#[test]
fn a_remainder_has_the_sign_of_its_dividend() {
    check("a % b", "-1");
    check("7 % -b", "1");
}

#[test]
fn a_quotient_is_rounded_as_asked_and_compared_exactly() {
    for (rounding, of_negative, of_positive) in [
        ("Math.floor", "-4", "3"),
        ("Math.ceil", "-3", "4"),
        ("Math.round", "-3", "4"),
        ("Math.trunc", "-3", "3"),
        ("~~", "-3", "3"),
    ] {
        check(&format!("{rounding}(a / b)"), of_negative);
        check(&format!("{rounding}(7 / -b)"), of_negative);
        check(&format!("{rounding}(a / -b)"), of_positive);
        check(&format!("{rounding}((a - 1) / b)"), "-4");
    }
    check("a / b | 0", "-3");
    check("-a / 2 > 3 && a / 2 != -3", "TRUE");
}
