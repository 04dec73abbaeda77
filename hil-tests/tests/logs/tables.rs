//! Logs that have the calls.

use hil_tests::boards::repository;
use serde_json::json;

use crate::Bench;

const GOOD: &str = "time,operation,litres,given,level / 0.1,fill,20,,20 / 0.2,draw,5,5,15 / \
                    0.3,is_low,,,15 / 0.4,draw,20,15,0";

#[test]
fn a_right_log_passes_with_its_coverage() {
    let json = Bench::tank().check(GOOD, "--json").exits(0).json();
    assert_eq!((&json["rows"], &json["first_unexplained"]), (&json!(4), &json!(null)));
    assert_eq!(json["coverage"]["operations"], json!({"covered": 3, "total": 3}));
    assert_eq!(json["coverage"]["branches"], json!({"covered": 2, "total": 2}));
    Bench::tank().check(GOOD, "").says("PASSED: tank explains 4 rows");
}

#[test]
fn the_first_wrong_row_is_shown_with_what_was_expected_and_the_signals_round_it() {
    let (bench, log) = (Bench::tank(), GOOD.replace("5,5,15", "5,5,16"));
    let said = bench.stops_at(2, &log).says("level: expected 15, observed 16").stdout;
    let drawing = [
        "  row         1         [2]      3       4",
        "  time        0.1       0.2      0.3     0.4",
        "  call        fill(20)  draw(5)  is_low  draw(20)",
        "  level       20        16       15      0",
        "    expected            15",
    ];
    assert!(said.contains(&drawing.join("\n")), "{said}");
    assert!(said.contains("level - litres") && said.contains("1/3 operations"), "{said}");
    assert_eq!(bench.check(&log, "--json").json()["rows"], 4);
    bench.stops_at(4, &GOOD.replace("20,15,0", "20,20,0")).says("given: expected 15, observed 20");
}

#[test]
fn the_manual_shows_what_is_printed() {
    let page = std::fs::read_to_string(repository().join("docs/reference/logs.md")).unwrap();
    let block = |heading: &str| page.split_once(heading).unwrap().1.split_once("```").unwrap().0;
    let said = Bench::tank().check(block("```csv tank.csv\n"), "").exits(1).stdout;
    for line in block("```text\n").lines().filter(|line| *line != "…") {
        assert!(said.contains(&line.replace("tank.csv", "log.csv")), "{line}\n{said}");
    }
}

#[test]
fn the_page_has_the_diagram_keeps_text_as_text_and_never_outlives_its_verdict() {
    let bench = Bench::tank();
    bench.check("time,level / <b>,5 / 2,50", "--html page.html").exits(1);
    let page = bench.folder.read("page.html");
    assert!(
        page.contains("<svg") && page.contains("&lt;b&gt;") && page.contains("Row 2"),
        "{page}"
    );
    bench.check("level / x", "--html page.html").exits(2);
    assert!(!bench.folder.path().join("page.html").exists());
}

#[test]
fn a_suite_adds_its_classes_to_the_coverage() {
    let bench = Bench::tank();
    bench.folder.hil("gen tank.mch --level quick --out suite").exits(0);
    let json = bench.check(GOOD, "--suite suite/suite.json --json").exits(0).json();
    let [covered, total] =
        ["covered", "total"].map(|it| json["coverage"]["classes"][it].as_u64().unwrap());
    assert!(3 <= covered && covered < total, "{covered} of {total}");
}

#[test]
fn a_row_without_a_call_changes_nothing_and_a_reset_starts_again() {
    let bench = Bench::tank();
    bench.explains(
        "operation,level / INITIALISATION,0 / fill(7),7 / ,7 / ?,9 / reset,0 / fill(1), / ,1",
    );
    bench.stops_at(2, "operation,level / fill(7),7 / ,9").says("write `?`");
    bench.stops_at(2, "operation,level / fill(7),7 / reset,7").says("after a reset");
}

#[test]
fn a_log_starts_from_the_initial_state_unless_it_is_said_not_to() {
    let (bench, log) = (Bench::tank(), "operation,litres,level / fill,5,65 / draw,5,60");
    bench.stops_at(1, log).says("--start anywhere");
    assert_eq!(bench.first_unexplained(log, "--start anywhere"), None);
    assert_eq!(bench.first_unexplained(&log.replace("60", "61"), "--start anywhere"), Some(2));
    assert_eq!(bench.first_unexplained("level / 101", "--start anywhere"), Some(1));
}

#[test]
fn a_call_outside_its_precondition_is_explained_only_by_a_policy() {
    let [kept, taken, broken] =
        [0, 30, 130].map(|level| format!("operation,level / fill(30),{level} / is_low,{level}"));
    let with =
        |policy: &str| Bench::tank().with_settings(&format!("models.tank.invalid = '{policy}'"));
    Bench::tank().stops_at(1, &kept).says("outside its precondition");
    with("refuse").explains(&kept);
    with("refuse").stops_at(1, &taken).says("must be refused");
    with("refuse").stops_at(1, "operation,refused,level / fill(30),FALSE,0");
    with("refuse").stops_at(1, "operation,refused,level / fill(3),TRUE,0");
    with("refuse").explains("operation,refused,level / fill,TRUE,0");
    // An argument that is not logged is taken to be of its type.
    with("refuse").stops_at(1, "operation,level / fill,0");
    with("safe").explains(&taken);
    with("safe").stops_at(1, &broken);
}

#[test]
fn an_oracle_with_values_is_held_to() {
    let bench = Bench::tank();
    let oracle = "format = 1\n[[oracle]]\noperation = 'fill'\nclause = 'litres : 1..20'\n\
                  decision = 'values'\nvalues = { level = '20' }\n\
                  author = 'model-labelled'\ndate = 2025-01-01\nrationale = 'It clamps.'\n";
    bench.folder.write("tank.oracles.toml", oracle);
    bench.explains("operation,level / fill(30),20 / draw(1),19");
    bench.stops_at(1, "operation,level / fill(30),30").says("tank.oracles.toml");
}

#[test]
fn a_false_guard_changes_nothing() {
    let bench = Bench::of(
        "VARIABLES n INVARIANT n : 0..1 INITIALISATION n := 0
         OPERATIONS up = SELECT n = 0 THEN n := 1 END",
    );
    bench.explains("operation,n / up,1 / up,1");
    bench.stops_at(2, "operation,n / up,1 / up,0").says("must be refused");
}

#[test]
fn a_model_that_breaks_its_invariant_explains_nothing_by_that() {
    let bench = Bench::of(
        "VARIABLES n INVARIANT n : 0..1 INITIALISATION n := 0 OPERATIONS up = n := n + 1",
    );
    bench.stops_at(2, "n / 1 / 2").says("the model is at fault");
}

#[test]
fn values_are_b_text_even_where_no_firmware_could_hold_them() {
    let bench = Bench::of(
        "SETS C = {red, green} VARIABLES all, order, note, last
         INVARIANT all <: NAT & order : seq(C) & note : STRING & last : struct(c : C, n : NAT)
         INITIALISATION all, order, note, last := {}, [], \"\", rec(c : red, n : 0)
         OPERATIONS add(n, c, text) = PRE n : NAT & c : C & text : STRING THEN
             all, order, note, last := all \\/ {n}, order <- c, text, rec(c : c, n : n) END",
    );
    let log = "operation;all;order;note;last / \
               add(1, red, \"a, b\");{1};[red];a, b;rec(c : red, n : 1) / \
               add;1..2;{1 |-> red, (2 |-> green)};\"\"\"c\"\"\";rec(n : 2, c : green)";
    bench.explains(log);
    bench.stops_at(2, &log.replace("1..2", "{2}"));
}

#[test]
fn noise_within_a_tolerance_passes_and_does_not_add_up() {
    let bench = Bench::tank().with_settings("models.tank.binding.tolerance.level = 1");
    bench.explains("operation,level / fill(5),6 / fill(5),9");
    bench.stops_at(2, "operation,level / fill(5),6 / fill(5),12");
    bench.explains("level / 21 / 41");
    bench.stops_at(2, "level / 21 / 42");
}

#[test]
fn a_log_with_nothing_to_judge_has_no_verdict() {
    Bench::tank().check("level", "").exits(3).says("has no rows");
    Bench::tank().check("operation,level / fill(1),", "").exits(3);
}
