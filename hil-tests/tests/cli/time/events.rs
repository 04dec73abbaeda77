//! Operations that the controller performs, and reports.

use super::Bench;

/// It sends three numbered packets, 10 ms apart, and gives up if nothing confirms them in 100 ms.
pub const SENDER: &str = "MACHINE m SETS MODE = {idle, sending, waiting}
VARIABLES mode, sent, age
INVARIANT mode : MODE & sent : 0..3 & age : 0..100
INITIALISATION mode, sent, age := idle, 0, 0
DEFINITIONS due == (mode = sending & (sent = 0 or age = 10)) or (mode = waiting & age = 100)
OPERATIONS
    start = SELECT mode = idle THEN mode, sent, age := sending, 0, 0 END;
    confirm = SELECT mode = waiting THEN mode, age := idle, 0 END;
    abort = BEGIN mode, age := idle, 0 END;
    packet(number) = SELECT mode = sending & (due) & number = sent + 1 THEN
        sent, age := number, 0 || IF number = 3 THEN mode := waiting END END;
    count <-- give_up = SELECT mode = waiting & age = 100 THEN mode, age, count := idle, 0, sent END;
    tick = SELECT not(due) THEN IF mode /= idle THEN age := age + 1 END END
END";

pub const HIDDEN: &str = "'sent', 'age'";

pub const TIMING: &str = "time = { operation = 'tick', unit_ms = 1 }
tolerance_ms = 2
events = ['packet', 'give_up']";

pub const GLUE: &str = "static int mode, sent;
static uint32_t last;
static void send(void) {
    glue_report_packet(++sent);
    last = hil_now_ms();
    if (sent == 3) mode = 2;
}
static void cycle(void) {
    if (mode == 1 && (!sent || hil_now_ms() - last >= 10)) send();
    if (mode == 2 && hil_now_ms() - last >= 100) { mode = 0; glue_report_give_up(sent); }
}
const hil_binding_t glue_binding = {.model = &glue_model, .can_refuse = true, .cycle = cycle, .period_us = 1000};
void glue_reset(void) { mode = sent = 0; }
void glue_observe(glue_state_t *state) { state->mode = mode; }
bool glue_start(void) { if (mode) return false; mode = 1; sent = 0; return true; }
bool glue_confirm(void) { if (mode != 2) return false; mode = 0; return true; }
bool glue_abort(void) { mode = 0; return true; }";

fn sender() -> Bench {
    Bench::new(SENDER, HIDDEN, TIMING, GLUE)
}

#[test]
fn events_pass_from_a_cycle_or_from_the_call_itself() {
    let bench = sender();
    bench.passes(&[]);
    bench.passes(&[("sent = 0; return true;", "sent = 0; send(); return true;")]);
}

#[test]
fn each_event_is_timed_from_the_one_before_so_that_lateness_does_not_add_up() {
    let bench = sender();
    bench.passes(&[(">= 10)", ">= 12)"), (">= 100)", ">= 102)")]);
    bench.passes(&[(">= 10)", ">= 8)"), (">= 100)", ">= 98)")]);
    let early = "`3 <-- give_up` came 97 ms after `packet`, and must take 98 ms";
    bench.fails(&[(">= 10)", ">= 12)"), (">= 100)", ">= 97)")], early);
    let late = "`give_up` is due, and had not come 102 ms after `packet`";
    bench.fails(&[(">= 10)", ">= 8)"), (">= 100)", ">= 103)")], late);
}

#[test]
fn an_event_that_is_missing_repeated_unwanted_or_wrong_fails() {
    let (bench, report) = (sender(), "glue_report_packet(++sent);");
    bench.fails(&[(report, "if (++sent != 2) glue_report_packet(sent);")], "`packet` is due");
    let twice = "glue_report_give_up(sent); glue_report_give_up(sent);";
    bench.fails(&[("glue_report_give_up(sent);", twice)], "which the model does not allow here");
    let after_abort = "glue_abort(void) { if (mode == 2) glue_report_packet(1);";
    bench.fails(&[("glue_abort(void) {", after_abort)], "the controller did `packet(1)`");
    let wrong = r#"{"name":"number","expected":"1","observed":"0""#;
    bench.fails(&[(report, "glue_report_packet(sent++);")], wrong);
    bench.fails(
        &[("give_up(sent)", "give_up(2)")],
        r#"{"name":"count","expected":"3","observed":"2""#,
    );
}

#[test]
fn an_event_may_cross_a_call_that_takes_effect_later() {
    let timing = format!("{TIMING}\noperations.abort.deadline_ms = 15");
    let slow = [
        ("glue_abort(void) { mode = 0;", "glue_abort(void) { fuse = 14;"),
        ("static int mode,", "static int fuse, mode,"),
        ("cycle(void) {", "cycle(void) { if (fuse && !--fuse) mode = 0;"),
        ("mode = sent = 0;", "fuse = mode = sent = 0;"),
    ];
    let bench = Bench::new(SENDER, HIDDEN, &timing, GLUE);
    bench.passes(&slow);
    bench.fails(&[&slow[..], &[("fuse = 14", "fuse = 18")]].concat(), "deadline of 15 ms");
}

#[test]
fn an_optional_event_is_due_only_where_time_cannot_pass() {
    let machine =
        SENDER.replace("mode = waiting & age = 100 THEN", "mode = waiting & age >= 50 THEN");
    let bench = Bench::new(&machine, HIDDEN, &format!("{TIMING}\noptional = ['give_up']"), GLUE);
    for within in [">= 50)", ">= 100)"] {
        let run = bench.run(&[(">= 100)", within)]).json();
        assert_eq!((&run["failed"], &run["errors"]), (&0.into(), &0.into()), "{run:#}");
    }
    bench.fails(&[(">= 100)", ">= 47)")], "too early");
    bench.fails(&[(">= 100)", ">= 103)")], "`give_up` is due");
}

#[test]
fn more_events_than_the_glue_has_room_for_are_no_verdict() {
    let flood = "for (int at = 0; at < 999; at++) { glue_report_packet(1); }\n++sent;";
    sender().run(&[("glue_report_packet(++sent);", flood)]).exits(3).says("HIL_EVENT_BYTES");
}
