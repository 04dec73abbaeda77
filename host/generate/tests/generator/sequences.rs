//! Tests that are sequences, and the steps that show hidden state.

use hil_generate::{Fate, Score};
use hil_suite::Kind::Valid;
use hil_suite::{Guidance, SuiteOptions};
use itertools::Itertools;

use crate::{Generated, from_text, generate_by, using};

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

/// The code and the tries are hidden, and the balance shows only after a login.
const SAFE: &str = "MACHINE M VARIABLES code, tries, balance, open INVARIANT code : 0..9999 & tries : 0..5 & balance : 0..200 & open : BOOL
    INITIALISATION code, tries, balance, open := 4711, 5, 0, FALSE OPERATIONS
    r <-- login(c) = PRE c : 0..9999 THEN
        IF tries = 0 THEN r := 0 ELSIF c = code THEN r, tries, open := 1, 5, TRUE ELSE r, tries, open := 2, tries - 1, FALSE END END;
    change(c) = PRE c : 0..9999 THEN IF open = TRUE THEN code, open := c, FALSE END END;
    deposit(n) = PRE n : 1..100 THEN IF balance + n <= 200 THEN balance := balance + n END END;
    r <-- show = IF open = TRUE THEN r := balance ELSE r := -1 END END";

fn with_hidden(options: SuiteOptions) -> Generated {
    let guidance = Guidance { hidden: vec![0, 1, 2], ..Guidance::default() };
    Generated::new(from_text(SAFE), &SuiteOptions { guidance, ..options })
}

#[test]
fn a_test_goes_on_until_a_stale_hidden_value_would_show() {
    let Generated { instance, suite } = with_hidden(using("cause-effect"));
    let printer = instance.model.printer();
    let calls = suite
        .tests
        .iter()
        .map(|test| suite.calls(test).map(|it| printer.call(it.operation, it.arguments)).join(" "));
    let calls = calls.collect_vec();
    assert!(
        calls
            .iter()
            .any(|it| it.starts_with("deposit(1) login") && it.contains("login(4711) show")),
        "{calls:#?}"
    );
    // Only running the tries down shows how many were left.
    assert!(calls.iter().any(|it| it.starts_with(&["login(0)"; 6].join(" "))), "{calls:#?}");
    assert_eq!(suite.omissions, [""; 0]);
}

#[test]
fn mutants_of_hidden_state_are_killed_only_by_identification() {
    let Generated { instance, mut suite } = with_hidden(SuiteOptions::default());
    let survivors = |suite: &_| Score::of(&instance, suite).unwrap().count(Fate::Survived);
    assert_eq!(survivors(&suite), 0);
    suite.tests.iter_mut().for_each(|test| test.identification.clear());
    assert!(survivors(&suite) > 0);
}

#[test]
fn a_hidden_variable_that_nothing_shows_is_reported() {
    let guidance = Guidance { hidden: vec![1], ..Guidance::default() };
    let suite =
        Generated::new(from_text(LATCH), &SuiteOptions { guidance, ..SuiteOptions::default() })
            .suite;
    assert_eq!(
        suite.omissions,
        ["trip: no calls were found that show a stale value of the hidden `alarm`"]
    );
}
