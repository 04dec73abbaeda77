//! Logs that lack the calls, their arguments or some of the state.

use serde_json::json;

use crate::Bench;

#[test]
fn calls_and_arguments_are_found() {
    let bench = Bench::tank();
    bench.explains("level / 0 / 20 / 20 / 40 / 21");
    bench.stops_at(3, "level / 20 / 40 / 61").says("fill(20) comes nearest");
    bench.explains("operation,level / fill,20 / draw,3");
    bench.stops_at(2, "operation,level / fill,20 / fill,3");
    bench.explains("litres,level / 20,20 / 5,15 / ,15");
    bench.stops_at(2, "litres,level / 20,20 / 5,14");
    assert_eq!(bench.first_unexplained("level / 40 / 80 / 39", "--calls-per-row 2"), Some(3));
}

#[test]
fn only_a_call_that_alone_explains_its_row_is_counted() {
    let json = Bench::tank().check("level / 5 / 5 / 0", "--json").exits(0).json();
    let calls = json["coverage"]["by_operation"].as_array().unwrap().iter().map(|it| &it["calls"]);
    assert_eq!(json!(Vec::from_iter(calls)), json!([1, 1, 0]));
    // Either branch of `draw` empties the tank.
    assert_eq!(json["coverage"]["branches"]["covered"], 0);
}

#[test]
fn hidden_state_must_be_the_same_for_all_rows() {
    let bench = Bench::of(
        "VARIABLES step, n INVARIANT step : 1..3 & n : NAT INITIALISATION step :: 1..3 || n := 0
         OPERATIONS count = n := n + step",
    );
    bench.explains("n / 2 / 4 / 4 / 6");
    bench.stops_at(3, "n / 2 / 4 / 7").says("not logged: step");
}

const WIDE: &str = "VARIABLES sum INVARIANT sum : NATURAL INITIALISATION sum := 0
    OPERATIONS add(x) = PRE x : 1..1000000 THEN sum := sum + 3 * x END";

#[test]
fn the_solver_finds_and_refutes_among_too_many_arguments() {
    let bench = Bench::of(WIDE);
    bench.explains("sum / 370371 / 3000000");
    bench.stops_at(2, "sum / 370371 / 370372");
    bench.stops_at(2, "operation,sum / add,3 / add,3000006");
    let bench = bench.with_settings("models.M.binding.tolerance.sum = 4");
    bench.explains("sum / 370371 / 3370375");
    bench.stops_at(2, "sum / 370371 / 3370380");
}

const SAFE: &str = "VARIABLES code, open, tries INVARIANT code : 0..999999 & open : BOOL & tries : NAT
    INITIALISATION code :: 0..999999 || open := FALSE || tries := 0
    OPERATIONS try(guess) = PRE guess : 0..999999 THEN open := bool(guess = code) || tries := tries + 1 END";

#[test]
fn a_later_row_tells_what_was_chosen_unseen() {
    let log = "operation,open,tries / try(0),FALSE,1 / try(5),FALSE,2 / try(424242),TRUE,3";
    Bench::of(SAFE).explains(log);
    // No code explains this count.
    Bench::of(SAFE).stops_at(4, &format!("{log} / try(1),FALSE,5"));
}

#[test]
fn a_spent_budget_is_no_verdict() {
    // No code opens to both, but to show that takes trying them all.
    let log = "operation,open,tries / try(424242),TRUE,1 / try(171717),TRUE,2";
    let json = Bench::of(SAFE).check(log, "--json").exits(3).json();
    assert_eq!((&json["first_unexplained"], &json["first_undecided"]), (&json!(null), &json!(2)));
}
