//! What each operator means. Every formula is also printed, and read back to the same value.

use hil_model::{Evaluator, ExprKind};

/// The value, and the formula as it is printed.
pub fn evaluate(formula: &str) -> (String, String) {
    let text = format!("MACHINE M SETS S = {{a, b, c}} CONSTANTS k PROPERTIES k = ({formula}) END");
    let model =
        crate::read(&[&text]).unwrap_or_else(|it| panic!("{formula}: {:?}", it.diagnostics)).model;
    let ExprKind::Compare(_, _, expr) = model.properties[0].kind() else { panic!("{formula}") };
    let value = Evaluator::new(&model).evaluate(expr);
    (
        value.map_or_else(|error| error.to_string(), |value| model.printer().value(&value)),
        model.printer().expr(expr),
    )
}

#[track_caller]
fn check(formula: &str, expected: &str) {
    let (value, printed) = evaluate(formula);
    assert_eq!(value, expected, "{formula}");
    assert_eq!(evaluate(&printed), (value, printed.clone()), "{formula} was printed as {printed}");
}

#[track_caller]
fn holds(predicate: &str) {
    check(&format!("bool({predicate})"), "TRUE");
}

#[test]
fn integers_are_mathematical() {
    check("10 - 4 - 3", "3");
    check("10 - (4 - 3)", "9");
    check("2 ** 3 ** 2", "512");
    check("(2 ** 3) ** 2", "64");
    check("-7 / 2", "-3");
    check("7 mod 3 * 2", "2");
    check("MAXINT + 1", "2147483648");
    check("2 ** 64 * 2 - 0xFF", "36893488147419102977");
    check("succ(pred(5)) - -1", "6");
    check("card(1..MAXINT)", "2147483647");
    check("SIGMA(x).(x : 1..4 | x mod 2) + PI(x).(x : 1..4 | x)", "26");
}

#[test]
fn connectives_group_as_in_b() {
    holds("not(1 = 1 or 1 = 2 & 1 = 2)");
    holds("1 = 2 => 1 = 1 & 1 = 2");
    holds("not(1 = 2 & 1 = 2 <=> 1 = 2)");
    holds("!x, y.(x : S & y : S - {x} => x /= y) & #x.(x : NAT & x * x = 9)");
    holds("1 = 1 or 1 / 0 = 1");
    holds("∀x·(x ∈ {1} ∪ ∅ ⇒ x ≠ 2 ∧ x ∈ ℕ)");
}

#[test]
fn sets() {
    check("{3, 1} \\/ {2} - {3}", "{1, 2, 3}");
    check("NATURAL /\\ {-1, 1}", "{1}");
    check("POW1({a, b})", "{{a}, {a, b}, {b}}");
    check("{x | x : NAT & x + 2 < 5}", "{0, 1, 2}");
    check("union({{1}, {2}}) - inter({{1, 2}, {1}})", "{2}");
    check("UNION(x).(x : 1..2 | {x, 10 * x})", "{1, 2, 10, 20}");
    holds("{a} <<: S & S /<<: S & 1..5 <: NAT & {1, 100} : POW(1..100)");
}

#[test]
fn relations_and_functions() {
    check("({1 |-> a, 2 |-> b} <+ {2 |-> c})(2)", "c");
    check("({1 |-> a} ; {a |-> TRUE})", "[TRUE]");
    check("{1 |-> a, 2 |-> a}~[{a}]", "{1, 2}");
    check("({1} <<| {1 |-> a, 2 |-> b, 3 |-> c}) |> {b}", "{(2 |-> b)}");
    check("closure1({1 |-> 2, 2 |-> 3})[{1}]", "{2, 3}");
    check("iterate({1 |-> 2, 2 |-> 3}, 2)", "[3]");
    check("{1 |-> a} >< {1 |-> b}", "[(a |-> b)]");
    check("rel(fnc({1 |-> a, 1 |-> b}))", "{(1 |-> a), (1 |-> b)}");
    check("%(x, y).(x : INTEGER & y : INTEGER | x - y)(7, 2)", "5");
    check("prj2(INTEGER, S)(1, b)", "b");
    check(
        "[card(S --> BOOL), card(S +-> BOOL), card(S >->> S), card(S -->> BOOL), card(S <-> BOOL)]",
        "[8, 27, 6, 6, 64]",
    );
    holds("{a |-> 1} : S >+> NAT & {a |-> 1} /: S --> NAT & {a |-> 1, a |-> 2} /: S +-> NAT");
}

#[test]
fn sequences_records_and_strings() {
    holds("rev([a, b] ^ [c]) = c -> (tail([a, b]) <- a)");
    holds("conc([[a], <>, [b]]) = front([a, b, c]) & ([a, b, c] /|\\ 2) \\|/ 1 = [b]");
    holds("[a, b] : iseq(S) & [a, a] /: iseq(S) & [c, a, b] : perm(S) & {2 |-> a} /: seq(S)");
    check("rec(y : 1, x : a)'x", "a");
    holds("rec(y : 1, x : a) : struct(x : S, y : NAT)");
    check(r#""say \"B\"\n""#, r#""say \"B\"\n""#);
    check("IF 1 > 2 THEN a ELSIF 2 > 1 THEN b ELSE c END", "b");
    check("LET x BE x = 3 IN x * x END", "9");
}

#[test]
fn what_has_no_value_says_why() {
    let check = |formula, cause| assert!(evaluate(formula).0.contains(cause), "{formula}");
    check("1 / 0", "division by zero");
    check("-1 mod 2", "a mod b");
    check("{1 |-> 2}(3)", "outside its domain");
    check("{1 |-> 2, 1 |-> 3}(1)", "several values");
    check("first(tail([1]))", "sequence is empty");
    check("card(POW(1..100))", "too many values");
    check("2 ** MAXINT", "too much work");
}
