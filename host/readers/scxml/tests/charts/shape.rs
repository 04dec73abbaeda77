//! The size of a model, and its names.

use hil_b::FormulaReader;
use hil_model::{ActionKind, Model, Value};
use itertools::Itertools;

use crate::Running;

fn size(model: &Model) -> usize {
    let mut nodes = 0;
    for operation in &model.operations {
        operation.body.walk(&mut |action| {
            assert!(!matches!(action.kind, ActionKind::While { .. }));
            action.expressions().iter().for_each(|expr| expr.walk(&mut |_| nodes += 1));
        });
    }
    nodes
}

/// Regions that all take one event, share a counter, pass through a choice and tell their neighbour.
fn regions(count: usize, beside: &str) -> Running {
    let region = |n: usize| {
        format!(
            r#"<state id="r{n}">
                <state id="a{n}"><transition event="tick" target="c{n}"><assign location="x" expr="x + 1"/></transition></state>
                <state id="c{n}">
                    <transition cond="x > {n}" target="b{n}"><raise event="moved{n}"/></transition>
                    <transition target="a{n}"/>
                </state>
                <state id="b{n}"><transition event="tick moved{}" target="a{n}"><send event="out{n}"/></transition></state>
            </state>"#,
            (n + 1) % count
        )
    };
    let data = r#"<datamodel><data id="x" expr="0"/></datamodel>"#;
    Running::of(&format!("{data}<parallel>{}{beside}</parallel>", (0..count).map(region).join("")))
}

#[test]
fn parallel_regions_add_to_the_size_and_do_not_multiply_it() {
    let (small, mut large) = (regions(10, ""), regions(40, ""));
    assert!(size(&large.instance.model) < 6 * size(&small.instance.model));
    assert_eq!(large.fire("tick", &[]).unwrap().sent.len(), 40);
    assert_eq!(large.get("x"), "40");
}

#[test]
fn a_value_that_is_read_twice_in_each_assignment_does_not_double_the_size() {
    let size_with = |assignments: usize| {
        let again = r#"<assign location="x" expr="x - x"/>"#.repeat(assignments);
        let region =
            format!(r#"<state><transition event="tick" cond="x > 3">{again}</transition></state>"#);
        size(&regions(10, &region).instance.model)
    };
    assert!(size_with(20) < 3 * size_with(10));
}

#[test]
fn names_that_b_lacks_or_reserves_are_read_back() {
    let running = Running::of(
        r#"<datamodel><data id="max" expr="0"/><data id="a_b" expr="0"/></datamodel>
        <state id="a.b"><transition event="key-up" target="END"><send event="END"/></transition></state>
        <state id="END"><transition event="skip" target="a-b"><assign location="max" expr="_event.data.max"/></transition></state>
        <state id="a-b"><state id="TRUE"/><state id="2nd"/><state id="状態"/><state id="größe"/></state>
        <state id="state"/>"#,
    );
    assert_eq!(running.events(), "key-up skip");
    let mut model = Model::clone(&running.instance.model);
    let sets = model.sets.iter().map(|set| format!("{}: {}", set.name, set.elements.join(" ")));
    let expected = [
        "STATES: a_b_state END_state a_b_state2 state",
        "A_B_STATES: TRUE_state n2nd u72B6u614B größe a_b_none",
        "OUTPUT: END_event",
    ];
    assert_eq!(sets.collect_vec(), expected);
    let original = model.clone();
    let mut reader = FormulaReader::new(&mut model);
    for (operation, passages) in original.points.passages.iter().enumerate() {
        for predicate in passages.iter().map(|it| &it.condition).chain(&original.invariant) {
            let text = original.printer().expr(predicate);
            assert_eq!(reader.predicate("test", &text, operation).unwrap(), *predicate);
        }
    }
    assert_eq!(running.state.iter().last(), Some(&Value::int(0_i64)));
}
