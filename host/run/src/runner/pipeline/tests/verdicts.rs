//! What a step must do.

use hil_suite::oracle::Policy;

use super::Bench;
use crate::runner::Verdict::{Fail, Inconclusive, NeedsOracle, Pass};

const COUNTER: &str = "MACHINE M VARIABLES n INVARIANT n : 0..2 INITIALISATION n := 0 OPERATIONS
    up = PRE n < 2 THEN
        n := n + 1 END;
    r <-- read = r := n END";

#[test]
fn a_failure_shows_just_what_differs_and_where_the_model_says_so() {
    let mut results = Bench::default().run(COUNTER, &[("n + 1", "n + 2")]);
    results.retain(|result| result.verdict == Fail);
    let [difference] = &results[0].differences[..] else { panic!("{results:#?}") };
    assert_eq!([&difference.name, &difference.expected, &difference.observed], ["n", "1", "2"]);
    assert_eq!(
        (difference.assigned_at.as_ref().unwrap().line, &results[0].calls[..]),
        (3, &["up".to_owned()][..])
    );
}

#[test]
fn outside_a_precondition_the_policy_decides() {
    let (overflows, wraps) =
        ([("n < 2", "1 = 1")], [("n < 2", "1 = 1"), ("n + 1", "(n + 1) mod 3")]);
    let with = |policy| Bench { policy, ..Bench::default() };
    with(None).check(COUNTER, &[], &[Pass, NeedsOracle]);
    with(Some(Policy::Refuse)).check(COUNTER, &[], &[Pass]);
    with(Some(Policy::Refuse)).check(COUNTER, &wraps, &[Pass, Fail]);
    with(Some(Policy::Safe)).check(COUNTER, &wraps, &[Pass]);
    with(Some(Policy::Safe)).check(COUNTER, &overflows, &[Pass, Fail]);
    with(Some(Policy::Survive)).check(COUNTER, &overflows, &[Pass]);
    Bench { hidden: &["n"], ..with(Some(Policy::Safe)) }.check(
        COUNTER,
        &overflows,
        &[Pass, Inconclusive],
    );
}

#[test]
fn a_false_guard_must_be_refused_where_the_binding_can_and_never_changes_anything() {
    let (guarded, ignores) = (COUNTER.replace("PRE", "SELECT"), [("SELECT", "IF")]);
    let (lenient, mute) = (
        Bench { policy: Some(Policy::Survive), ..Bench::default() },
        Bench { cannot_refuse: true, ..Bench::default() },
    );
    lenient.check(&guarded, &[], &[Pass]);
    lenient.check(&guarded, &ignores, &[Pass, Fail]);
    lenient.check(&guarded, &[("n < 2", "n < 1")], &[Pass, Fail]);
    mute.check(&guarded, &ignores, &[Pass]);
    mute.check(&guarded, &[("n < 2", "1 = 1")], &[Pass, Fail]);
}

const DICE: &str = "MACHINE M VARIABLES face INVARIANT face : 0..3 INITIALISATION face :: 0..1 OPERATIONS
    roll = face :: {0, 3}; turn = IF face < 2 THEN face := face + 1 ELSE face := 0 END; r <-- look = r := face END";

#[test]
fn any_allowed_choice_passes_and_what_it_rules_out_is_inconclusive() {
    Bench::default().check(DICE, &[(":: 0..1", ":= 1"), (":: {0, 3}", ":= 3")], &[Pass]);
    Bench::default().check(DICE, &[(":: {0, 3}", ":= 0")], &[Pass, Inconclusive]);
    Bench::default().check(DICE, &[(":: {0, 3}", ":= 1")], &[Pass, Fail]);
    Bench::default().check(DICE, &[(":: 0..1", ":= 2")], &[Fail]);
}

#[test]
fn a_hidden_choice_is_tracked_until_it_shows() {
    let model = "MACHINE M VARIABLES coin, looked INVARIANT coin : BOOL & looked : BOOL INITIALISATION coin :: BOOL || looked := FALSE
        OPERATIONS r <-- look = BEGIN r := coin || looked := TRUE END END";
    let bench = Bench { hidden: &["coin"], ..Bench::default() };
    assert!(
        bench
            .run(model, &[("coin :: BOOL", "coin := TRUE")])
            .iter()
            .all(|result| result.verdict != Fail)
    );
    // Either answer alone is allowed, but not one after the other.
    assert!(
        bench
            .run(model, &[("r := coin", "r := looked")])
            .iter()
            .any(|result| result.verdict == Fail)
    );
}

#[test]
fn a_choice_too_wide_to_list_is_judged_exactly() {
    let model =
        "MACHINE M VARIABLES id INVARIANT id : NAT INITIALISATION id :: 1000..900000000 OPERATIONS
        next = ANY n WHERE n : NAT & n < 1000000000 THEN id := 2 * n + 1 END END";
    let chooses = |start, next| {
        [
            ("id :: 1000..900000000", start),
            ("ANY n WHERE n : NAT & n < 1000000000 THEN id := 2 * n + 1 END", next),
        ]
    };
    Bench::default().check(model, &chooses("id := 123456", "id := 7654321"), &[Pass]);
    Bench::default().check(model, &chooses("id := 123456", "id := 7654320"), &[Fail]);
    Bench::default().check(model, &chooses("id := 999", "id := 7654321"), &[Fail]);
}

#[test]
fn a_result_left_unassigned_may_be_anything() {
    let model = "MACHINE M OPERATIONS r <-- ask(p) = PRE p : BOOL THEN IF p = TRUE THEN r := TRUE END END END";
    Bench::default().check(model, &[("r := TRUE", "r := TRUE ELSE r := TRUE")], &[Pass]);
    Bench::default().check(model, &[("r := TRUE", "r := TRUE ELSE r := FALSE")], &[Pass]);
    Bench::default().check(model, &[("r := TRUE", "r := FALSE ELSE r := FALSE")], &[Pass, Fail]);
}
