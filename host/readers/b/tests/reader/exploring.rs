//! The explorer, against a plain search and against itself on more threads.

use std::collections::BTreeSet;

use hil_model::{Effect, Evaluator, Model, State};
use hil_search::explore::{Exploration, ExploreOptions, Limit, Space, constants, explore};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn model(text: &str) -> Model {
    crate::read(&[text]).unwrap_or_else(|it| panic!("{text}: {:?}", it.diagnostics)).model
}

fn explored(model: &Model, threads: usize, max_states: u32) -> Exploration {
    let options = ExploreOptions {
        threads: threads.try_into().ok(),
        max_states,
        ..ExploreOptions::default()
    };
    explore(model, &[], &options).unwrap()
}

/// The states, the transitions and the depth of the nearest violation, with nothing remembered.
fn plainly(model: &Model) -> (usize, usize, Option<usize>) {
    let mut evaluator = Evaluator::new(model);
    let mut level: Vec<State> = evaluator.initial_states().unwrap().values;
    let (mut seen, mut transitions, mut violation) = (BTreeSet::from_iter(level.clone()), 0, None);
    for depth in 0.. {
        for state in std::mem::take(&mut level) {
            evaluator.load_state(&state);
            violation = violation.or(evaluator.broken_clause().unwrap().map(|_| depth));
            for operation in &model.operations {
                for arguments in
                    evaluator.solutions(&operation.inputs).into_iter().flat_map(|it| it.values)
                {
                    let Ok(Effect::Allowed(found)) = evaluator.call(operation, &arguments) else {
                        continue;
                    };
                    transitions += found.values.len();
                    level.extend(
                        found
                            .values
                            .into_iter()
                            .map(|it| it.state)
                            .filter(|it| seen.insert(it.clone())),
                    );
                }
            }
        }
        if level.is_empty() {
            break;
        }
    }
    (seen.len(), transitions, violation)
}

const GUARDS: &[&str] =
    &["p >= 0", "x < y", "p /: s", "card(s) < 2", "f(p) = TRUE", "x + p /= 3", "y / x = 1"];
const EFFECTS: &[&str] = &[
    "x := (x + p + 1) mod 4",
    "y := 3 - x",
    "IF p > 1 THEN x := 1 END",
    "s := s \\/ {p}",
    "s :: POW(s)",
    "f(p) := bool(x > 1)",
    "CHOICE y := p OR skip END",
    "BEGIN x := y; y := (x + 1) mod 4 END",
    "ANY q WHERE q : s THEN y := q END",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_number_of_threads_finds_what_a_plain_search_does(
        bodies in prop::collection::vec((prop::sample::select(GUARDS), prop::sample::select(EFFECTS)), 4..9),
        claim in prop::sample::select(&["x + y < 6", "card(s) + x < 5", "x >= 0"][..]),
        limit in 50..400_u32,
    ) {
        let operation = |(index, (guard, effect))| format!("op{index}(p) = PRE p : 0..2 & {guard} THEN {effect} END");
        let operations: Vec<String> = bodies.into_iter().enumerate().map(operation).collect();
        let model = model(&format!(
            "MACHINE M VARIABLES x, y, s, f INVARIANT x : 0..3 & y : 0..3 & s <: 0..2 & f : 0..2 --> BOOL & {claim}
             ASSERTIONS card(s) < 3 INITIALISATION x := 0 || y :: 0..3 || s := {{}} || f :: 0..2 --> BOOL OPERATIONS {} END",
            operations.join(";")
        ));
        let found = explored(&model, 1, u32::MAX);
        let depth = found.violation.as_ref().map(|(path, _)| path.steps.len());
        prop_assert_eq!((found.states, found.transitions, depth), plainly(&model));
        prop_assert_eq!(explored(&model, 5, u32::MAX), found);
        prop_assert_eq!(explored(&model, 3, limit), explored(&model, 1, limit));
    }
}

#[test]
fn values_of_every_type_come_back_from_storage_as_they_were() {
    let model = model(
        r#"MACHINE M SETS S = {a, b} VARIABLES n, r
        INVARIANT r = rec(big : -n, text : "é", pairs : {b |-> [n, -1]}) & n : {i · i : 0..70 | 2 ** i}
        INITIALISATION n := 1 || r := rec(big : -1, text : "é", pairs : {b |-> [1, -1]})
        OPERATIONS double = PRE n < 2 ** 70 THEN
            n := 2 * n || r := rec(big : 2 * r'big, text : r'text, pairs : {b |-> [2 * n, -1]}) END END"#,
    );
    let found = explored(&model, 1, 100);
    assert_eq!(
        (found.states, found.violation, found.deadlock.unwrap().steps.len()),
        (71, None, 70)
    );
}

const COUNTER: &str = "MACHINE M CONSTANTS k PROPERTIES k : 1..2 VARIABLES x INVARIANT x : NAT
    ASSERTIONS !n.(n : 1..x * 100000 => n > 0); x /= 4 INITIALISATION x := 0
    OPERATIONS up = SELECT x < 6 THEN x := x + k END; never = SELECT x < 0 THEN skip END;
    r <-- share(p) = PRE p : 2..3 THEN r := 6 / (x - p) END END";

#[test]
fn each_finding_has_its_shortest_trace_and_its_constants() {
    let model = model(COUNTER);
    let (found, printer) = (explored(&model, 1, 100), model.printer());
    assert_eq!((found.states, found.is_complete(), &found.never_enabled[..]), (11, true, &[1][..]));
    let (path, assertion) = found.false_assertion.unwrap();
    assert_eq!((path.steps.len(), &*printer.expr(&assertion)), (2, "x /= 4"));
    let (path, failure) = found.ill_defined.unwrap();
    let (operation, arguments) = failure.call.unwrap();
    assert_eq!(
        (&*printer.value(&path.end()[0]), &*printer.call(operation, &arguments)),
        ("2", "share(2)")
    );
    assert_eq!(model.sources.text(failure.error.span()), "6 / (x - p)");
    assert_eq!(found.unchecked_assertions, model.assertions[..1]);
}

#[test]
fn a_limit_is_named_and_is_not_met_by_a_space_that_just_fits() {
    let model = model(COUNTER);
    assert_eq!(explored(&model, 1, 11).limit, None);
    assert_eq!(explored(&model, 1, 10).limit, Some(Limit::States));
    let tight = ExploreOptions { max_bytes: 100, ..ExploreOptions::default() };
    assert_eq!(explore(&model, &[], &tight).unwrap().limit, Some(Limit::Memory));
    let wide = "MACHINE M OPERATIONS take(s) = PRE s <: 1..100 & card(s) = 50 THEN skip END END";
    let found = explored(&self::model(wide), 1, 10);
    assert!(matches!(found.limit, Some(Limit::Refused(..))) && found.deadlock.is_none());
    let wide = "MACHINE M OPERATIONS take(n) = PRE n : NAT THEN skip END END";
    assert!(matches!(explored(&self::model(wide), 1, 10).limit, Some(Limit::Sampled(..))));
}

#[test]
fn a_projection_merges_states() {
    let mut model = model(COUNTER);
    let parity = hil_b::FormulaReader::new(&mut model).formula("", "x mod 2 = 0").unwrap();
    let options = ExploreOptions::default();
    let space =
        Space::explore(&model, constants(&model, &[], &options).unwrap(), &options).unwrap();
    let (whole, merged) = (space.graph(&[]).unwrap(), space.graph(&[parity]).unwrap());
    assert_eq!(
        (whole.nodes.len(), whole.edges.len()),
        (space.found.states, space.found.transitions)
    );
    // `up` from even to even and to odd, and from odd to even; `share` on each.
    assert_eq!((merged.nodes.len(), merged.edges.len()), (2, 5));
}
