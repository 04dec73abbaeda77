//! Statuses against plain enumeration, on random models.

use std::collections::BTreeSet;

use hil_generate::{Kind, Status};
use hil_model::{Effect, Instance, State, Value};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn operation() -> impl Strategy<Value = String> {
    let condition = || {
        select(
            &[
                "a = TRUE",
                "a = FALSE",
                "x < y",
                "x = 2",
                "y > 0",
                "p = x",
                "p < y",
                "x + y /= 3",
                "(a = TRUE or y = 3)",
            ][..],
        )
    };
    let action = || {
        select(
            &[
                "a := bool(p > 1)",
                "a := bool(a = FALSE)",
                "x := (x + 1) mod 4",
                "x := y",
                "y := p",
                "y := x * x mod 4",
                "x, y := y, x",
                "y :: {0, x}",
                "skip",
            ][..],
        )
    };
    (select(&["PRE", "SELECT"][..]), condition(), condition(), condition(), action(), action())
        .prop_map(|(guard, first, second, branch, then, otherwise)| format!("{guard} p : 0..3 & {first} & {second} THEN IF {branch} THEN {then} ELSE {otherwise} END END"))
}

fn successors(instance: &Instance, state: &State) -> Vec<State> {
    let mut evaluator = instance.evaluator();
    evaluator.load_state(state);
    let calls = instance.model.operations.iter().cartesian_product(0..4_i64);
    let outcomes = calls.flat_map(|(operation, p)| {
        match evaluator.call(operation, &vec![Value::int(p); operation.parameters.len()]).unwrap() {
            Effect::Allowed(outcomes) => outcomes.values,
            _ => Vec::new(),
        }
    });
    outcomes.map(|outcome| outcome.state).collect()
}

/// Additions that change no state of the model, but decide which method must give the proofs:
/// exploration; diagrams, as a choice is too wide to list; induction, as a variable is too wide for them.
const EXTRAS: [&str; 3] = [
    "",
    "; idle = ANY n WHERE n : NAT THEN a, x, y := a, x, y END",
    "; idle = ANY n WHERE n : NAT THEN a, x, y := a, x, y + w END",
];

fn check(operations: &[String], extra: &str) {
    let operations = operations
        .iter()
        .enumerate()
        .map(|(index, body)| format!("op{index}(p) = {body}"))
        .join("; ");
    let machine = |extra| {
        format!(
            "MACHINE M VARIABLES a, x, y, w INVARIANT a : BOOL & x : 0..3 & y : 0..3 & w : NAT INITIALISATION a, x, y, w := FALSE, 0, 0, 0 OPERATIONS {operations} {extra} END"
        )
    };
    let plain = crate::from_text(&machine(""));
    let generated = crate::generate(&machine(extra));

    let mut pending = plain.evaluator().initial_states().unwrap().values;
    let mut reachable = BTreeSet::new();
    while let Some(state) = pending.pop() {
        pending.extend(if reachable.insert(state.clone()) {
            successors(&plain, &state)
        } else {
            Vec::new()
        });
    }
    let all = itertools::iproduct!([false, true], 0..4_i64, 0..4_i64).map(|(a, x, y)| {
        State::from([Value::Bool(a), Value::int(x), Value::int(y), Value::int(0_i64)])
    });
    let (model, mut evaluator) = (&generated.instance.model, generated.instance.evaluator());
    for class in
        generated.suite.classes.iter().filter(|it| it.operation < plain.model.operations.len())
    {
        let has_member = |state: &State| {
            evaluator.load_state(state);
            (-9..9_i64).any(|p| {
                evaluator.load(&model.operations[class.operation].parameters, &[Value::int(p)]);
                evaluator.holds(&class.predicate()).unwrap()
            })
        };
        let members = all.clone().filter(has_member).collect_vec();
        let expected = match members.iter().any(|state| reachable.contains(state)) {
            true => Status::Tested,
            false if members.is_empty() => Status::Infeasible,
            false => Status::Unreachable,
        };
        assert_ne!(class.kind, Kind::BrokenInvariant);
        assert_eq!(
            class.status,
            expected,
            "{} in {operations}",
            model.printer().expr(&class.predicate())
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 50, ..ProptestConfig::default() })]

    #[test]
    fn every_status_is_what_enumeration_finds(operations in prop::collection::vec(operation(), 4..7), extra in select(&EXTRAS[..])) {
        check(&operations, extra);
    }
}
