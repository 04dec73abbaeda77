//! Models that are at fault still get tests.

use hil_suite::Kind::Valid;
use itertools::Itertools;

use crate::{Generated, generate};

fn trace(Generated { instance, suite }: &Generated) -> Vec<String> {
    let printer = instance.model.printer();
    suite.faults[0].trace.iter().map(|step| printer.call(step.operation, &step.arguments)).collect()
}

#[test]
fn a_deadlock_is_warned_of_once_with_the_shortest_trace() {
    let text = "MACHINE M VARIABLES n INVARIANT n : 0..9 INITIALISATION n := 0 OPERATIONS
        step = PRE n < 9 THEN n := n + 1 END; leap = SELECT n = 2 THEN n :: {0, 9} END END";
    let warnings =
        |text| generate(text).suite.warnings.into_iter().map(|it| it.message).collect_vec();
    assert_eq!(warnings(text), ["the model deadlocks: INITIALISATION; step, 2 times; leap"]);
    assert!(warnings(&text.replace("n = 2", "n > 1")).is_empty());
}

#[test]
fn the_shortest_trace_may_rest_on_a_choice_that_preambles_avoid() {
    let generated = generate(
        "MACHINE M VARIABLES n INVARIANT n : 0..5 INITIALISATION n := 0 OPERATIONS
        step = n := n + 1; gamble = n :: {0, 5}; peak = PRE n = 5 THEN skip END END",
    );
    assert_eq!(trace(&generated), ["gamble", "step"]);
    assert!(!generated.tests("peak", Valid).concat().contains(&"gamble".to_owned()));
}

#[test]
fn the_shortest_trace_may_need_just_the_right_argument() {
    let generated = generate(
        "MACHINE M VARIABLES n INVARIANT n : NAT & n /= 12 INITIALISATION n := 0 OPERATIONS
        add(p) = PRE p : NAT & n < 100 & p < 100000 THEN n := n + p END END",
    );
    assert_eq!(trace(&generated), ["add(12)"]);
}

#[test]
fn preambles_keep_the_invariant_where_they_can() {
    let generated = generate(
        "MACHINE M VARIABLES n INVARIANT n : 0..9 & n /= 7 INITIALISATION n := 0 OPERATIONS
        step = PRE n < 4 THEN n := n + 1 END; slip = PRE n = 0 THEN n := 7 END;
        rescue = PRE n = 7 THEN n := 4 END; last = PRE n = 4 THEN n := 0 END END",
    );
    assert!(!generated.tests("last", Valid).concat().contains(&"slip".to_owned()));
    assert_eq!(generated.tests("rescue", Valid)[0], ["slip", "rescue"]);
}

#[test]
fn a_model_that_starts_outside_its_invariant_has_its_operations_tested() {
    let generated = generate(
        "MACHINE M VARIABLES n INVARIANT n : 0..3 INITIALISATION n := 8
        OPERATIONS flip = n := 17 - n; high = PRE n = 9 THEN skip END END",
    );
    assert!(trace(&generated).is_empty());
    assert_eq!(generated.tests("high", Valid)[0], ["flip", "high"]);
}

#[test]
fn constants_are_picked_so_that_every_operation_is_enabled() {
    let generated = generate(
        "MACHINE M CONSTANTS top PROPERTIES top : 0..9 VARIABLES n INVARIANT n : 0..top INITIALISATION n := 0
        OPERATIONS up = PRE n < top THEN n := n + 1 END; vent = PRE n = 6 THEN n := 0 END END",
    );
    assert_eq!(generated.tests("vent", Valid)[0].len(), 7);
}
