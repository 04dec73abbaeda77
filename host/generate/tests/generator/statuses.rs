//! Statuses against plain enumeration, on random models.

use std::collections::BTreeSet;

use hil_model::{Effect, Instance, State, Value};
use hil_suite::{Kind, Status};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// The parts from which models are put together. Each has `y : 0..3`, and a parameter `p : 0..3`.
struct Family {
    variables: &'static str,
    invariant: &'static str,
    start: &'static str,
    conditions: &'static [&'static str],
    actions: &'static [&'static str],
}

const NUMBERS: Family = Family {
    variables: "a, x, y",
    invariant: "a : BOOL & x : 0..3 & y : 0..3",
    start: "FALSE, 0, 0",
    conditions: &[
        "a = TRUE",
        "a = FALSE",
        "x < y",
        "x = 2",
        "y > 0",
        "p = x",
        "p < y",
        "x + y /= 3",
        "(a = TRUE or y = 3)",
    ],
    actions: &[
        "a := bool(p > 1)",
        "a := bool(a = FALSE)",
        "x := (x + 1) mod 4",
        "x := y",
        "y := p",
        "y := x * x mod 4",
        "x, y := y, x",
        "y :: {0, x}",
        "skip",
    ],
};

const SETS_AND_RELATIONS: Family = Family {
    variables: "s, r, y",
    invariant: "s <: 0..1 & r : 0..1 <-> 0..1 & y : 0..3",
    start: "{}, {0 |-> 1}, 0",
    conditions: &[
        "p /: s",
        "card(r) < 3",
        "s <: dom(r)",
        "r[s] /= {1}",
        "(p |-> 1) /: r",
        "r /= r~",
    ],
    actions: &[
        "s := s \\/ {p mod 2}",
        "s := ran(r) - s",
        "r := r \\/ (s * {p mod 2})",
        "r := s <<| r",
        "r := (r ; r~)",
        "y := card(s)",
        "s :: POW(dom(r))",
    ],
};

const FUNCTIONS_SEQUENCES_AND_RECORDS: Family = Family {
    variables: "f, q, c, y",
    invariant: "f : 0..1 +-> {1} & q : seq(0..1) & size(q) <= 2 & c : struct(b : BOOL, n : 0..1) & y : 0..3",
    start: "{}, [], rec(b : FALSE, n : 0), 0",
    conditions: &[
        "p /: dom(f)",
        "size(q) /= 1",
        "c'b = FALSE",
        "c'n <= p",
        "ran(q) <: {c'n}",
        "q = rev(q)",
    ],
    actions: &[
        "f(p mod 2) := 1",
        "f := {c'n} <<| f",
        "IF size(q) < 2 THEN q := q <- (p mod 2) END",
        "IF q /= [] THEN q, y := tail(q), first(q) END",
        "c := rec(b : bool(f = {}), n : size(q) mod 2)",
        "q := rev(q)",
    ],
};

/// The table's values are too wide for diagrams, which then follow only its keys.
const WIDE_TABLES: Family = Family {
    variables: "t, y",
    invariant: "t : 0..2 +-> {0, 100000} & y : 0..3",
    start: "{0 |-> 0}, 0",
    conditions: &[
        "p /: dom(t)",
        "y : dom(t)",
        "card(t) /= 2",
        "100000 /: ran(t)",
        "(p |-> 0) : t",
        "t[{y}] /= {0}",
    ],
    actions: &[
        "t(p mod 3) := 0",
        "t(y mod 3) := 100000",
        "t := {p} <<| t",
        "t := t |> {0}",
        "y := card(t)",
        "y := card(ran(t))",
    ],
};

fn operations(family: &Family) -> impl Strategy<Value = Vec<String>> + use<> {
    let (conditions, actions) = (select(family.conditions), select(family.actions));
    let parts = (
        select(&["PRE", "SELECT"][..]),
        [(); 3].map(|()| conditions.clone()),
        [actions.clone(), actions],
    );
    let operation = parts.prop_map(|(guard, [first, second, branch], [then, otherwise])| {
        format!("{guard} p : 0..3 & {first} & {second} THEN IF {branch} THEN {then} ELSE {otherwise} END END")
    });
    prop::collection::vec(operation, 4..7)
}

fn successors(instance: &Instance, state: &State) -> Vec<State> {
    let mut evaluator = instance.evaluator();
    evaluator.load_state(state);
    let calls = instance.model.operations.iter().cartesian_product(0..4_i64);
    let outcomes = calls.flat_map(|(operation, p)| {
        match evaluator.call(operation, &[Value::int(p)]).unwrap() {
            Effect::Allowed(outcomes) => outcomes.values,
            _ => Vec::new(),
        }
    });
    outcomes.map(|outcome| outcome.state).collect()
}

/// Additions that leave the family's variables, `#`, as they are, but decide which method must give
/// the proofs: exploration; diagrams, as a choice is too wide to list; the same once `w` is shown
/// to stay 0; induction, as `w` is too wide for diagrams.
const EXTRAS: [&str; 4] = [
    "",
    "; idle = ANY n WHERE n : NAT THEN # := # END",
    "; idle = ANY n WHERE n : NAT THEN # := # + w END",
    "; idle = ANY n WHERE n : NAT THEN w, # := n, # + (w - w) END",
];

fn check(Family { variables, invariant, start, .. }: &Family, operations: &[String], extra: &str) {
    let operations = operations
        .iter()
        .enumerate()
        .map(|(index, body)| format!("op{index}(p) = {body}"))
        .join("; ");
    let machine = |start: &str, extra: &str| {
        format!(
            "MACHINE M VARIABLES {variables}, w INVARIANT {invariant} & w : NAT
            INITIALISATION w := 0 || {variables} {start} OPERATIONS {operations} {extra} END"
        )
    };
    let starts = |instance: &Instance| instance.evaluator().initial_states().unwrap().values;
    let plain = crate::from_text(&machine(&format!(":= {start}"), ""));
    let generated =
        crate::generate(&machine(&format!(":= {start}"), &extra.replace('#', variables)));

    let (mut pending, mut reachable) = (starts(&plain), BTreeSet::new());
    while let Some(state) = pending.pop() {
        if reachable.insert(state.clone()) {
            pending.extend(successors(&plain, &state));
        }
    }
    let sound = starts(&crate::from_text(&machine(&format!(":({invariant})"), "")));
    let (model, mut evaluator) = (&generated.instance.model, generated.instance.evaluator());
    let classes = generated.suite.classes.iter().filter(|it| it.kind != Kind::BrokenInvariant);
    for class in classes.filter(|it| it.operation < plain.model.operations.len()) {
        let predicate = class.predicate();
        let mut has_member = |state: &State| {
            evaluator.load_state(state);
            (-4..8_i64).any(|p| {
                evaluator.load(&model.operations[class.operation].parameters, &[Value::int(p)]);
                evaluator.holds(&predicate) == Ok(true)
            })
        };
        let expected = match reachable.iter().any(&mut has_member) {
            true => Status::Tested,
            false if sound.iter().any(has_member) => Status::Unreachable,
            false => Status::Infeasible,
        };
        assert_eq!(class.status, expected, "{} in {operations}", model.printer().expr(&predicate));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 8, ..ProptestConfig::default() })]

    #[test]
    fn statuses_over_numbers_are_what_enumeration_finds(operations in operations(&NUMBERS)) {
        EXTRAS.iter().for_each(|extra| check(&NUMBERS, &operations, extra));
    }

    #[test]
    fn statuses_over_sets_and_relations_are_too(operations in operations(&SETS_AND_RELATIONS), extra in select(&EXTRAS[..])) {
        check(&SETS_AND_RELATIONS, &operations, extra);
    }

    #[test]
    fn and_those_over_functions_sequences_and_records(operations in operations(&FUNCTIONS_SEQUENCES_AND_RECORDS), extra in select(&EXTRAS[..])) {
        check(&FUNCTIONS_SEQUENCES_AND_RECORDS, &operations, extra);
    }

    #[test]
    fn and_those_over_tables_of_wide_numbers(operations in operations(&WIDE_TABLES)) {
        check(&WIDE_TABLES, &operations, EXTRAS[1]);
    }
}
