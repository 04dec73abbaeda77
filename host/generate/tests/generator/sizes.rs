//! Deferred sets whose size nobody has stated. What is proved must hold at every size.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::Path;

use hil_model::{Bounds, Effect, Instance, State};
use hil_suite::Kind::{BrokenInvariant, Invalid, Valid};
use hil_suite::Status::{Infeasible, Unknown, Unreachable};
use hil_suite::{Class, SuiteOptions};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::{Generated, generate, instance};

const CHARGERS: &str = "MACHINE M SETS CAR; PLUG VARIABLES known, plugged, queue, fast
    INVARIANT known <: CAR & plugged : PLUG >+> known & queue : iseq(known) & fast <: PLUG &
        ran(queue) /\\ ran(plugged) = {} & fast <: dom(plugged) & card(fast) <= 1
    INITIALISATION known, plugged, queue, fast := {}, {}, [], {}
    OPERATIONS
    register(c) = PRE c : CAR & c /: known THEN known := known \\/ {c} END;
    arrive(c) = PRE c : known & c /: ran(queue) & c /: ran(plugged) THEN queue := queue <- c END;
    serve(p) = PRE p : PLUG & p /: dom(plugged) & queue /= [] THEN
        plugged(p) := first(queue) || queue := tail(queue) END;
    boost(p) = PRE p : dom(plugged) & fast = {} THEN fast := fast \\/ {p} END;
    leave(p, c) = PRE c : known & p : dom(plugged) & plugged(p) = c THEN
        plugged := {p} <<| plugged || fast := fast - {p} END
    END";

#[test]
fn an_invariant_over_functions_sequences_and_sizes_is_proved_for_every_size() {
    let generated = generate(CHARGERS);
    assert_eq!(generated.suite.count(Unknown), 0);
    let kept = generated.classes("register", BrokenInvariant, Unreachable);
    assert!(kept.iter().any(|it| it.ends_with("card(fast) > 1")), "{kept:?}");
    let contradictory = generated.classes("leave", Invalid, Infeasible);
    assert!(contradictory.iter().any(|it| it.starts_with("c /: known")), "{contradictory:?}");
}

#[test]
fn what_only_the_size_rules_out_stays_unknown() {
    let generated = generate(
        "MACHINE M SETS CAR VARIABLES parked INVARIANT parked <: CAR & card(parked) < 5
        INITIALISATION parked := {} OPERATIONS
        park(c) = PRE c : CAR THEN parked := parked \\/ {c} END;
        close = SELECT card(parked) > 3 THEN skip END END",
    );
    assert_eq!(generated.classes("close", Valid, Unknown), ["card(parked) > 3"]);
    assert_eq!(generated.classes("park", BrokenInvariant, Unknown), ["card(parked) >= 5"]);
}

#[test]
fn so_does_what_a_constant_rules_out_that_follows_the_size() {
    let generated = generate(
        "MACHINE M SETS CAR CONSTANTS bays, spare PROPERTIES bays = card(CAR) & spare = bays - 3
        VARIABLES last INVARIANT last : CAR INITIALISATION last :: CAR OPERATIONS
        lend(c) = SELECT c : CAR & spare > 0 THEN last := c END END",
    );
    assert_eq!(generated.classes("lend", Valid, Unknown), ["spare > 0"]);
}

#[test]
fn a_condition_that_never_comes_true_is_proved_so_without_a_clause_for_it() {
    let generated = generate(
        "MACHINE M SETS NODE VARIABLES links INVARIANT links : NODE <-> NODE
        INITIALISATION links := {} OPERATIONS
        join(a, b) = PRE a : NODE & b : NODE & a /= b THEN links := links \\/ {a |-> b} END;
        echo(a) = PRE a |-> a : links THEN skip END END",
    );
    assert_eq!(generated.classes("echo", Valid, Unreachable), ["a |-> a : links"]);
}

#[test]
fn so_is_one_that_holds_from_one_mode_to_the_next() {
    let generated = generate(
        "MACHINE M SETS CARD; STEP = {idle, read, open} VARIABLES step, shown, allowed
        INVARIANT step : STEP & shown : CARD & allowed <: CARD
        INITIALISATION step, allowed := idle, {} || shown :: CARD OPERATIONS
        allow(c) = PRE c : CARD THEN allowed := allowed \\/ {c} END;
        ban(c) = PRE c : CARD & step = idle THEN allowed := allowed - {c} END;
        show(c) = PRE c : allowed & step = idle THEN step, shown := read, c END;
        unlock = PRE step = read THEN step := open END;
        pass = PRE step = open & shown : allowed THEN step := idle END END",
    );
    assert_eq!(generated.suite.count(Unknown), 0);
    assert_eq!(generated.classes("pass", Invalid, Unreachable), ["step = open & shown /: allowed"]);
}

#[test]
fn a_set_of_integers_with_no_bound_keeps_its_invariant() {
    let generated = generate(
        "MACHINE M VARIABLES issued, void INVARIANT issued <: NATURAL1 & void <: issued
        INITIALISATION issued, void := {}, {} OPERATIONS
        issue(n) = PRE n : NATURAL1 THEN issued := issued \\/ {n} END;
        cancel(n) = PRE n : issued THEN void := void \\/ {n} END END",
    );
    assert_eq!(generated.classes("cancel", BrokenInvariant, Unreachable).len(), 1);
}

const CLAUSES: &[&str] =
    &["a /\\ b = {}", "card(a) <= 2", "dom(f) <: a", "f~ : S +-> S", "card(b) < 3", "b <: ran(f)"];
const CONDITIONS: &[&str] = &[
    "p /: a",
    "p : b",
    "p /: dom(f)",
    "card(a) > 2",
    "card(a) < 2",
    "a \\/ b /= S",
    "f(p) /= p",
    "f[a] <: b",
    "#x.(x : S - a & x /= p)",
    "!x.(x : a => x = p)",
    "card(dom(f)) = card(b)",
];
const ACTIONS: &[&str] = &[
    "a := a \\/ {p}",
    "a, b := a - {p}, b \\/ {p}",
    "b := S - a",
    "b := b - {p}",
    "a, f(p) := a \\/ {p}, p",
    "ANY x WHERE x : S - ran(f) THEN f(p) := x END",
    "f := {p} <<| f",
    "a := a - f[b]",
];

fn machine() -> impl Strategy<Value = String> {
    let operation = ([select(CONDITIONS), select(CONDITIONS)], select(ACTIONS));
    let operations = prop::collection::vec(operation, 4..7).prop_map(|all| {
        let text = |(index, ([first, second], action)): (usize, ([&str; 2], &str))| {
            format!("op{index}(p) = PRE p : S & {first} & {second} THEN {action} END")
        };
        all.into_iter().enumerate().map(text).join("; ")
    });
    (select(CLAUSES), operations).prop_map(|(clause, operations)| {
        format!(
            "MACHINE M SETS S VARIABLES a, b, f INVARIANT a <: S & b <: S & f : S +-> S & {clause}
            INITIALISATION a, b, f := {{}}, {{}}, {{}} OPERATIONS
            add(p) = PRE p : S - b THEN a := a \\/ {{p}} END; {operations} END"
        )
    })
}

fn sized(text: &str, set_size: u32) -> Instance {
    instance(Path::new("M.mch"), &|_| Ok(text.into()), Bounds { set_size, ..Bounds::default() })
}

/// Those that are reached while the invariant holds, and the first in which it does not.
fn reached(instance: &Instance) -> Vec<(State, bool)> {
    let mut evaluator = instance.evaluator();
    let (mut pending, mut all) = (evaluator.initial_states().unwrap().values, BTreeSet::new());
    while let Some(state) = pending.pop() {
        evaluator.load_state(&state);
        let is_sound = evaluator.broken_clause() == Ok(None);
        if all.insert((state, is_sound)) && is_sound {
            for operation in &instance.model.operations {
                for argument in instance.domain(operation.parameters[0]).values(9).unwrap() {
                    if let Ok(Effect::Allowed(outcomes)) = evaluator.call(operation, &[argument]) {
                        pending.extend(outcomes.values.into_iter().map(|it| it.state));
                    }
                }
            }
        }
    }
    all.into_iter().collect()
}

fn has_member(instance: &Instance, states: &[(State, bool)], class: &Class) -> bool {
    let (parameters, predicate) =
        (&instance.model.operations[class.operation].parameters, class.predicate());
    let (mut evaluator, arguments) =
        (instance.evaluator(), instance.domain(parameters[0]).values(9).unwrap());
    let states = states.iter().filter(|(_, is_sound)| *is_sound != (class.kind == BrokenInvariant));
    states.cartesian_product(&arguments).any(|((state, _), argument)| {
        evaluator.load_state(state);
        evaluator.load(parameters, [argument]);
        let call = &instance.model.operations[class.operation];
        evaluator.holds(&predicate) == Ok(true)
            && (class.kind != Valid
                || matches!(
                    evaluator.call(call, std::slice::from_ref(argument)),
                    Ok(Effect::Allowed(_))
                ))
    })
}

#[test]
fn what_is_proved_with_two_elements_holds_with_four() {
    let config = ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 8,
        ..ProptestConfig::default()
    };
    let (proved, rightly_open) = (Cell::new(0), Cell::new(0));
    let outcome = TestRunner::new(config).run(&machine(), |text| {
        let (small, large) =
            (Generated::new(sized(&text, 2), &SuiteOptions::default()), sized(&text, 4));
        let states = reached(&large);
        for class in &small.suite.classes {
            match class.status {
                Infeasible | Unreachable => {
                    let predicate = large.model.printer().expr(&class.predicate());
                    prop_assert!(!has_member(&large, &states, class), "{predicate}");
                    proved.set(proved.get() + 1);
                }
                Unknown => rightly_open
                    .set(rightly_open.get() + u32::from(has_member(&large, &states, class))),
                _ => {}
            }
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(proved.get() > 150 && rightly_open.get() > 50, "{proved:?}, {rightly_open:?}");
}
