use std::path::Path;
use std::sync::Arc;

use hil_model::{Evaluator, Instance, Model};
use itertools::Itertools;

use crate::prove::{Fault, Obligation, prove};

fn instances(clauses: &str) -> Vec<Instance> {
    let read = |path: &Path| {
        Ok(Vec::from(match path.to_str() {
            Some("M.mch") => format!("MACHINE M {clauses} END"),
            _ => "MACHINE Pump OPERATIONS run(n) = PRE n : 1..9 THEN skip END END".to_owned(),
        }))
    };
    let lowered =
        hil_b::parse(Path::new("M.mch"), &read).and_then(|it| it.lower(&Default::default()));
    let model = Arc::new(lowered.unwrap_or_else(|it| panic!("{:?}", it.diagnostics)).model);
    let constants = Evaluator::new(&model).constants(&[], 9).unwrap().values;
    constants.into_iter().map(|constants| Instance::new(model.clone(), constants)).collect()
}

/// The verdict, and the first counter-example as `before, arguments: fault`.
fn describe(model: &Model, obligation: &Obligation) -> String {
    let Some(example) = obligation.counter_examples.first() else {
        return obligation.verdict().name().to_owned();
    };
    let values = example.before.iter().flat_map(|it| it.iter()).chain(&example.arguments);
    let span = match &example.fault {
        Fault::Breaks(clause) => clause.span(),
        Fault::Fails(error) => error.span(),
    };
    format!(
        "{}: {}",
        values.map(|it| model.printer().value(it)).join(", "),
        model.sources.text(span)
    )
}

#[track_caller]
fn check(clauses: &str, expected: &[&str]) {
    let instances = instances(clauses);
    let found =
        prove(&instances, 1).iter().map(|it| describe(&instances[0].model, it)).collect_vec();
    assert_eq!(found, expected);
}

#[test]
fn wide_integers_are_decided_with_the_simplest_counter_state() {
    check(
        "VARIABLES sum INVARIANT sum : NAT ASSERTIONS sum + 1 > 0; sum /= 123456789 INITIALISATION sum :: NAT
        OPERATIONS add(n) = PRE n : NAT & sum + n <= MAXINT THEN sum := sum + n END; up = sum := sum + 1; look = skip",
        &["proved", "proved", "2147483647: sum : NAT", "proved", "123456789: sum /= 123456789"],
    );
}

#[test]
fn an_initialisation_with_too_many_outcomes_to_list_is_refuted() {
    check(
        "VARIABLES x INVARIANT x : NAT & x /= 77777777 INITIALISATION x :: NAT",
        &[": x /= 77777777"],
    );
}

#[test]
fn a_state_that_is_never_reached_counts_and_every_value_of_the_constants() {
    check(
        "CONSTANTS k PROPERTIES k : 1..2 VARIABLES x INVARIANT x : 0..4 INITIALISATION x := 0
        OPERATIONS up = PRE x < 4 THEN x := x + k END",
        &["proved", "3: x : 0..4"],
    );
}

#[test]
fn an_ill_defined_call_and_a_false_inner_precondition_are_refutations() {
    check(
        "INCLUDES Pump VARIABLES x INVARIANT x : 0..1000 INITIALISATION x := 0 OPERATIONS
        share(n) = PRE n : NAT & x = 5 THEN x := x / n END; go = PRE x > 0 THEN run(x) END;
        wait = PRE x > 0 THEN IF x = 3 THEN SELECT x = 4 THEN skip END END END",
        &["proved", "5, 0: x / n", "10: n : 1..9", "proved"],
    );
}

#[test]
fn what_has_no_encoding_is_listed_if_it_is_small_and_otherwise_unknown() {
    let machine = |range: &str| {
        format!(
            "CONSTANTS f PROPERTIES f = %n.(n : NATURAL | IF n < 2 THEN n ELSE f(n mod 2) END)
            VARIABLES x, s INVARIANT x : {range} & s : BOOL & card({{STRING_OF, \"b\"}}) + f(x) > 1
            DEFINITIONS STRING_OF == IF s = TRUE THEN \"a\" ELSE \"c\" END
            INITIALISATION x := 0 || s := TRUE OPERATIONS flip = s := bool(s = FALSE)"
        )
    };
    check(&machine("0..9"), &["proved", "proved"]);
    check(&machine("NAT"), &["proved", "unknown"]);
}

#[test]
fn a_deferred_set_is_proved_for_every_size_or_else_unknown() {
    check(
        "SETS CAR VARIABLES known, parked INVARIANT known <: CAR & parked <: known & card(parked) < 4
        ASSERTIONS parked - known = {} INITIALISATION known, parked := {}, {} OPERATIONS
        forget(c) = PRE c : known THEN known, parked := known - {c}, parked - {c} END;
        park(c) = PRE c : known THEN parked := parked \\/ {c} END",
        &["proved", "proved", "unknown", "proved"],
    );
}
