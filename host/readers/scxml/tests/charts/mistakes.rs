//! Each mistake gets a message, and a place in the user's file.

use hil_b::Lowered;
use hil_scxml::ChartOptions;

use crate::{document, lower};

/// The first error says `message`, and points at `place`.
#[track_caller]
fn check_file(text: &str, message: &str, place: &str) {
    let rejected = lower(text.as_bytes(), &ChartOptions::default()).expect_err("it is refused");
    let error = &rejected.diagnostics[0];
    assert!(error.message.contains(message) && error.help.is_some(), "{error:?}");
    assert_eq!(rejected.sources.text(error.labels[0].span), place, "{error:?}");
}

#[track_caller]
fn check(inside: &str, message: &str, place: &str) {
    check_file(&document(inside), message, place);
}

#[track_caller]
fn check_action(action: &str, message: &str, place: &str) {
    let data = r#"<datamodel><data id="n" expr="0"/><data id="on" expr="false"/></datamodel>"#;
    check(&format!(r#"{data}<state id="s"><onentry>{action}</onentry></state>"#), message, place);
}

#[track_caller]
fn check_value(expression: &str, message: &str, place: &str) {
    check_action(&format!(r#"<assign location="n" expr="{expression}"/>"#), message, place);
}

#[test]
fn malformed_xml() {
    check_file("", "no XML element", "");
    check_file("<scxml><state id='a'>", "ends before", "<");
    check_file("<scxml>\n<state id='ä'></final></scxml>", "not well-formed", "<");
    check_file("<html/>", "not an SCXML chart", "<html");
    check(r#"<state><transition cond="1 < 2"/></state>"#, "not well-formed", "<");
    check(r#"<state><transition cond="a && b"/></state>"#, "not well-formed", "&");
}

#[test]
fn entities_are_neither_fetched_nor_expanded() {
    let doubling: String =
        (1..40).map(|n| format!("<!ENTITY e{n} '&e{0};&e{0};'>", n - 1)).collect();
    for declarations in
        [format!("<!ENTITY e0 'x'>{doubling}"), "<!ENTITY e39 SYSTEM 'other.xml'>".to_owned()]
    {
        check_file(
            &format!("<!DOCTYPE scxml [{declarations}]><scxml>&e39;</scxml>"),
            "document type",
            "<",
        );
    }
    check("<state id='&e;'/>", "not well-formed", "&");
}

#[test]
fn oversized_input() {
    let nested = |open: &str, close: &str, depth| open.repeat(depth) + &close.repeat(depth);
    check(&nested("<state>", "</state>", 50_000), "nested more than 64", "<state");
    check_action(
        &nested("<if cond='on'>", "</if>", 50_000),
        "nested more than 64",
        "<if cond='on'",
    );
    check(&"<state/>".repeat(2_001), "more than 2000 states", "<state");
    check(
        &format!("<state>{}</state>", "<transition/>".repeat(5_001)),
        "5000 transitions",
        "<transition",
    );
    check(&"<a/>".repeat(300_000), "more than 200000", "<");
    let attributes: String = (0..60_000).map(|number| format!(" a{number}=''")).collect();
    check(&format!("<state{attributes}/>"), "more than 500 attributes", "<");
    check(&"<a xmlns:b='c'/>".repeat(60_000), "namespaces", "x");
    check_value(&nested("(", ")", 400), "nested too deeply", "(");
    check_value(&"n+".repeat(100_000), "at most 1000 parts", "n");
    let doubling = format!("{}n{}", "Math.abs(".repeat(40), ")".repeat(40));
    let rejected = lower(document(&format!("<datamodel><data id='n' expr='0'/></datamodel><state><transition cond='{doubling}'/></state>")).as_bytes(), &ChartOptions::default());
    assert_eq!(rejected.unwrap_err().diagnostics[0].message, "this expression is too large");
}

#[test]
fn what_is_not_supported() {
    check("<script>go()</script><state/>", "<script> is not supported", "<script");
    check("<state><invoke src='x'/></state>", "<invoke> is not supported", "<invoke src='x'");
    check_action("<script/>", "<script> is not supported", "<script");
    check_action("<foreach/>", "<foreach> is not supported", "<foreach");
    check_action("<x:beep xmlns:x='x'/>", "another platform", "<x:beep");
    check_action("<send eventexpr='n'/>", "cannot be computed", "n");
    check_file("<scxml datamodel='xpath'><state/></scxml>", "data model", "xpath");
    check("<datamodel><data id='x' src='x.json'/></datamodel><state/>", "other files", "x.json");
}

#[test]
fn faults_of_structure() {
    check("", "no states", &document("")[..document("").find('>').unwrap()]);
    check("<state id='a'/><final id='a'/>", "two states", "a");
    check("<state id='a'><transition target='b'/></state>", "no state `b`", "b");
    check("<state><transition evnt='e'/></state>", "no attribute `evnt`", "evnt");
    check("<state><onentyr/></state>", "cannot stand in <state>", "<onentyr");
    check(
        "<state id='a'><transition target='a b'/></state><state id='b'/>",
        "both be targets",
        "a b",
    );
    check(
        "<state id='a' initial='b'><state/></state><state id='b'/>",
        "cannot be the default",
        "b",
    );
    check(
        "<state><history id='h'><transition target='h'/></history><state/></state>",
        "cannot be the default",
        "h",
    );
    check("<state><history type='Deep'/><state/></state>", "no `type`", "Deep");
    check("<state><transition event='a*'/></state>", "describes no event", "a*");
    check_action("<if cond='on'><else/><else/></if>", "follows <else/>", "<else");
    check_action("<send event='e' delay='soon'/>", "no delay", "soon");
    check("<datamodel><data id='x'/></datamodel><state/>", "has no value", "<data id='x'");
}

#[test]
fn faults_in_expressions_are_placed_past_escapes() {
    check_value("n &lt; 1 &amp;&amp; m ? 1 : 0", "no <data> named `m`", "m");
    check_value("1 + n / 2", "fraction", "n / 2");
    check_value("n &gt; 1", "an integer is needed", "n &gt; 1");
    check_value("n &amp; 1", "not supported", "&amp;");
    check_value("n = 1", "cannot assign", "=");
    check_value("n || 1", "one of their operands", "n || 1");
    check_value("0.5", "number is not supported", "0.5");
    check_value("'idle'", "string", "'idle'");
    check_value("Math.random(1)", "not supported", "Math.random");
    check_value("(n", "ends too early", "n");
    check_value("_event.data.n", "read at the start", "_event.data.n");
    check_value("Math.trunc(1 / n)", "no value at the start", "Math.trunc(1 / n)");
}

#[test]
fn all_mistakes_are_reported_in_order() {
    let text =
        document("<state><transition target='x'/><invoke/>\n<onexit><script/></onexit></state>");
    let rejected = lower(text.as_bytes(), &ChartOptions::default()).unwrap_err();
    let lines =
        rejected.diagnostics.iter().map(|it| rejected.sources.place(it.labels[0].span).line);
    assert_eq!(lines.collect::<Vec<_>>(), [2, 2, 3]);
}

#[test]
fn a_macrostep_that_never_ends() {
    check(
        "<state id='a'><transition target='a'/></state>",
        "from its start, the chart does not come to rest",
        "<transition target='a'",
    );
    let counter = r#"<datamodel><data id="n" expr="0"/></datamodel>
        <state id="s">
            <transition event="up"><assign location="n" expr="n + 1"/><raise event="again"/></transition>
            <transition event="again" cond="n == 2"><raise event="again"/><raise event="again"/></transition>
        </state>"#;
    check(
        counter,
        "after `up`, `up`, the chart does not",
        r#"<transition event="again" cond="n == 2""#,
    );
}

#[test]
fn a_loop_that_nothing_reaches_is_no_mistake() {
    let chart = "<state id='a'/><state id='b'><transition event='e' target='c'/></state>
        <state id='c'><transition target='c'/></state>";
    assert_eq!(lower(document(chart).as_bytes(), &ChartOptions::default()).unwrap().warnings, []);
}

#[test]
fn a_transition_that_another_shadows_gets_a_warning() {
    let chart = document("<state><transition event='key'/><transition event='key.up'/></state>");
    let Lowered { model, warnings, .. } =
        lower(chart.as_bytes(), &ChartOptions::default()).unwrap();
    let places: Vec<_> = warnings.iter().map(|it| model.sources.text(it.labels[0].span)).collect();
    assert_eq!(places, ["<transition event='key.up'"]);
}

#[test]
fn no_part_of_a_chart_makes_the_reader_panic() {
    let chart = include_str!("../../../../../models/wiper.scxml");
    let cuts = chart.match_indices(['<', '"', ' ', '(']).map(|(at, _)| at).collect::<Vec<_>>();
    let refused = cuts.windows(2).step_by(7).filter(|cut| {
        lower([&chart[..cut[0]], &chart[cut[1]..]].concat().as_bytes(), &ChartOptions::default())
            .is_err()
    });
    assert!(refused.count() > 20);
}

#[test]
fn what_would_raise_an_error_event_is_refused() {
    let check_send = |attributes: &str, error: &str| {
        let tag = format!("<send event='e' {attributes}");
        check_action(&format!("{tag}/>"), error, &tag);
    };
    check_send("target='motor'", "error.execution");
    check_send("type='can' target='#_parent'", "error.execution");
    check_send("target='#_child'", "error.communication");
    check_send("type='http://www.w3.org/TR/scxml/#BasicHTTPEventProcessor'", "error.communication");
    check_action("<send event='e' delay='2weeks'/>", "no delay", "2weeks");
    check_action("<send event='e' delayexpr='pause'/>", "no <data>", "pause");
    check_action("<send event='e'><param name='p' location='n + 1'/></send>", "no <data>", "n + 1");
    check_action("<log expr='n.a.b'/>", "no <data>", "n.a.b");
    for faulty in ["n +", "(n", "n ? 1", "n()", "n = 1", "n++"] {
        check_action(&format!("<log expr='{faulty}'/>"), "may fail", faulty);
    }
    check_action("<log expr='_event.name'/>", "at the start", "_event.name");
    check_action(r#"<if cond="_event.name != 'e'"/>"#, "at the start", "_event.name != 'e'");
    check("<final><donedata><content expr='lost'/></donedata></final>", "no <data>", "lost");
    check("<datamodel><data id='_name' expr='1'/></datamodel><state/>", "system variable", "_name");
    let raised = "<state><onentry><raise event='e'/></onentry>
        <transition event='e'><log expr='_event.data.x'/></transition></state>";
    check(raised, "the chart itself causes", "_event.data.x");
}

#[test]
fn a_send_whose_failure_would_be_taken_needs_that_as_an_input() {
    for (target, taken) in [("#_scxml_bus", "*"), ("#_parent", "error.communication")] {
        let send = format!("<send event='e' target='{target}'");
        let chart =
            format!("<state><onentry>{send}/></onentry><transition event='{taken}'/></state>");
        check(&chart, "depends on its receiver", &send);
        let options =
            ChartOptions { events: vec!["error.communication".into()], ..ChartOptions::default() };
        lower(document(&chart).as_bytes(), &options).unwrap();
    }
}

#[test]
fn what_cannot_fail_may_be_logged() {
    let chart = r#"<datamodel><data id="n" expr="0"/></datamodel><state><transition event="e">
        <log expr="'it\'s ' + (n > 1 ? n / 2.5 : -n) + JSON.stringify(_event.data.x) + _name"/>
        <send event="late" delayexpr="n + 'ms'"/></transition></state>"#;
    let model = lower(document(chart).as_bytes(), &ChartOptions::default()).unwrap().model;
    assert!(model.operations[0].parameters.is_empty());
}
