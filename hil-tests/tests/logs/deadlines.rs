//! Logs of a control loop, whose outputs follow its inputs within a deadline.

use crate::Bench;

fn brake(more: &str) -> Bench {
    let bench = Bench::of(
        "VARIABLES pedal, brake, motor
         INVARIANT pedal : BOOL & brake : BOOL & motor : BOOL & not(brake = TRUE & motor = TRUE)
         INITIALISATION pedal, brake, motor := FALSE, FALSE, TRUE
         OPERATIONS press = pedal, brake, motor := TRUE, TRUE, FALSE;
                    lift = pedal, brake, motor := FALSE, FALSE, TRUE",
    );
    bench.with_settings(&format!("[models.M.binding.timing]\ndeadline_ms = 50\n{more}"))
}

fn log(rows: &str) -> String {
    format!("time (ms),operation,pedal,brake,motor / 0,,0,0,1 / 10,press,1,0,1 / {rows}")
}

#[test]
fn an_outcome_may_show_until_its_deadline_and_must_then_stay() {
    let bench = brake("");
    let in_time = log("20,,1,0,0 / 60,,1,1,0 / 500,,1,1,0");
    bench.check(&in_time, "").exits(0).says("1 outcome in time, the slowest after 50 ms (row 2)");
    bench
        .stops_at(4, &log("20,,1,0,0 / 61,,1,1,0"))
        .says("deadline of 50 ms; this row is 51 ms after");
    bench.stops_at(4, &log("20,,1,0,0 / 70,,1,0,0")).says("brake: expected TRUE, observed FALSE");
    bench.stops_at(4, &log("20,,1,1,0 / 30,,1,0,0 / 40,,1,1,0"));
    bench
        .stops_at(3, &log("20,,1,1,1 / 30,,1,1,0"))
        .says("breaks `not(brake = TRUE & motor = TRUE)`");
    bench.check(&log("20,,1,0,0"), "").exits(0).says("1 never shown in full");
}

#[test]
fn a_wrong_value_is_no_pass_because_the_log_ends_before_the_deadline() {
    let bench = Bench::tank().with_settings("models.tank.binding.timing.deadline_ms = 50");
    bench
        .check("time,operation,level / 0,fill(5),0 / 0.01,,4", "")
        .exits(3)
        .says("before the deadline");
    bench.explains("time,operation,level / 0,fill(5),0 / 0.01,,4 / 0.02,,5");
}

#[test]
fn an_outcome_may_not_come_before_its_time() {
    let bench = brake("operations.press.earliest_ms = 30");
    bench.explains(&log("20,,1,0,0 / 40,,1,1,0"));
    bench.stops_at(4, &log("20,,1,0,0 / 39,,1,1,0")).says("not due before 30 ms");
}

#[test]
fn calls_may_come_faster_than_their_outcomes_but_each_keeps_its_deadline() {
    let bench = brake("");
    let calls = "20,,1,0,1 / 30,lift,0,0,1 / 40,press,1,0,1 / 50,,1,0,0 / 55,press,1,0,0";
    bench.explains(&log(&format!("{calls} / 85,,1,1,0")));
    bench.stops_at(8, &log(&format!("{calls} / 95,press,1,0,0 / 100,,1,1,0")));
}

#[test]
fn in_a_log_of_calls_alone_each_row_shows_its_outcome() {
    let head = "time,operation,pedal,brake,motor";
    brake("").stops_at(1, &format!("{head} / 0.001,press,1,0,0 / 0.002,lift,0,0,1"));
    brake("").stops_at(2, &format!("{head} / 0.001,press,1,1,0 / 0.002,lift,0,0,0"));
}

#[test]
fn without_the_calls_the_deadline_runs_from_the_first_change() {
    let log = |rows: &str| format!("time,pedal,brake,motor / 0,0,0,1 / 1.00,1,0,1 / {rows}");
    brake("").explains(&log("1.01,1,0,0 / 1.05,1,1,0 / 2,0,0,1"));
    brake("").stops_at(4, &log("1.01,1,0,0 / 1.06,1,1,0")).says("the change in row 2");
    brake("").stops_at(2, &log("1.01,0,0,1"));
    brake("").stops_at(2, &log("1.01,1,0,0"));
}

#[test]
fn without_times_an_outcome_must_show_before_the_next_call() {
    let log = |rows: &str| format!("operation,pedal,brake,motor / press,1,0,1 / ,1,0,0 / {rows}");
    brake("").check(&log(",1,1,0 / lift,0,0,1"), "").exits(0).says("deadlines: not checked");
    brake("").stops_at(1, &log("lift,0,0,1"));
}

#[test]
fn the_operation_that_stands_for_time_need_not_be_logged() {
    let bench = Bench::of(
        "VARIABLES lit, left INVARIANT lit : BOOL & left : 0..30 INITIALISATION lit, left := FALSE, 0
         OPERATIONS press = lit, left := TRUE, 30;
                    tick = lit, left := bool(left > 1), max({left - 1, 0})",
    );
    let settings = "[models.M.binding.timing]\ntime = { operation = 'tick', unit_ms = 100 }\ntolerance_ms = 100";
    let (bench, log) =
        (bench.with_settings(settings), "time,operation,lit / 1,press,1 / 2,,1 / 4,,0");
    bench.check(log, "").exits(0).says("not checked: when the controller acts by itself");
    bench.stops_at(4, &format!("{log} / 5,,1"));
}

#[test]
fn time_must_not_go_back() {
    brake("").check(&log("9,,1,1,0"), "").exits(2).says("log.csv:4: the time goes back");
    brake("").explains(&log("20,,1,1,0 / 0,reset,0,0,1"));
}
