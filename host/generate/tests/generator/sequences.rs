//! Tests that are sequences.

use hil_suite::Kind::Valid;
use itertools::Itertools;

use crate::{Generated, generate_by};

const LATCH: &str = "MACHINE M VARIABLES on, alarm INVARIANT on : BOOL & alarm : BOOL INITIALISATION on, alarm := FALSE, FALSE
    OPERATIONS up = PRE on = FALSE THEN on := TRUE END; down = PRE on = TRUE THEN on := FALSE END; trip = alarm := TRUE END";

#[test]
fn a_variable_that_must_stay_is_tested_at_each_of_its_values() {
    let generated = generate_by("effects", LATCH);
    assert_eq!(generated.tests("down", Valid), [vec!["up", "down"], vec!["trip", "up", "down"]]);
}

#[test]
fn transitions_leave_each_state_of_the_automaton() {
    let trips = generate_by("transitions", LATCH)
        .tests("trip", Valid)
        .into_iter()
        .sorted()
        .dedup()
        .collect_vec();
    assert_eq!(trips, [vec!["trip"], vec!["up", "trip"]]);
}

#[test]
fn each_transition_follows_each_that_can_affect_it() {
    let Generated { instance, suite } = generate_by("transition-pairs", LATCH);
    let name = |operation: usize| &*instance.model.operations[operation].name;
    let pairs = suite.tests.iter().filter(|test| test.essential == 1);
    let pairs = pairs.filter_map(|test| {
        suite.calls(test).map(|it| name(it.operation)).tail(2).collect_tuple::<(_, _)>()
    });
    assert_eq!(pairs.sorted().collect_vec(), [("down", "up"), ("trip", "trip"), ("up", "down")]);
}
