//! Timeouts that show only in the variables.

use super::Bench;

/// A link goes down 200 ms after the last heartbeat.
pub const LINK: &str = "MACHINE m VARIABLES up, lamp, age
INVARIANT up : BOOL & lamp : BOOL & age : 0..19
INITIALISATION up, lamp, age := FALSE, FALSE, 0
OPERATIONS
    beat = BEGIN up, age := TRUE, 0 END;
    light(on) = PRE on : BOOL THEN lamp := on END;
    tick = IF up = TRUE THEN IF age = 19 THEN up, age := FALSE, 0 ELSE age := age + 1 END END
END";

pub const TICK: &str = "time = { operation = 'tick', unit_ms = 10 }\ntolerance_ms = 5";

pub const GLUE: &str = "static bool up, lamp;
static uint32_t last;
static void cycle(void) { if (up && hil_now_ms() - last >= 200) up = false; }
const hil_binding_t glue_binding = {.model = &glue_model, .cycle = cycle, .period_us = 1000};
void glue_reset(void) { up = lamp = false; }
void glue_observe(glue_state_t *state) { state->up = up; state->lamp = lamp; }
bool glue_beat(void) { up = true; last = hil_now_ms(); return true; }
bool glue_light(bool on) { lamp = on; return true; }";

fn check_limits(bench: &Bench, late: &str) {
    for within in [">= 195", ">= 200", ">= 205"] {
        bench.passes(&[(">= 200", within)]);
    }
    bench.fails(
        &[(">= 200", ">= 194")],
        "too early: the change came 194 ms after `beat`, and must take 195 ms",
    );
    bench.fails(&[(">= 200", ">= 206")], late);
    bench.fails(&[("if (up &&", "if (0 &&")], late);
}

#[test]
fn a_timeout_is_held_to_its_tolerance_and_no_more() {
    let late = "a change is due, and had not come 205 ms after `beat`";
    check_limits(&Bench::new(LINK, "'age'", TICK, GLUE), late);
}

#[test]
fn time_may_pass_by_any_number_of_units() {
    let tick = LINK.find("tick =").unwrap();
    let elapse = "elapse(ms) = PRE ms : 1..100000 THEN IF up = TRUE THEN
        IF age + ms >= 200 THEN up, age := FALSE, 0 ELSE age := age + ms END END END END";
    let machine = LINK[..tick].replace("0..19", "0..199") + elapse;
    let timing = "time = { operation = 'elapse', unit_ms = 1 }\ntolerance_ms = 5";
    check_limits(&Bench::new(&machine, "'age'", timing, GLUE), "had not come 205 ms after `beat`");
}

#[test]
fn the_time_that_other_calls_take_counts_towards_a_timeout() {
    let calls = ["beat", "light(TRUE)", "light(FALSE)", "light(TRUE)"].into_iter();
    let scenario: Vec<_> = calls.chain(["tick"; 19]).chain(["beat"]).chain(["tick"; 20]).collect();
    let timing = format!(
        "{TICK}\ndeadline_ms = 20\nhold_ms = 13\n[models.m.scenarios]\nbusy = {scenario:?}"
    );
    let bench = Bench::new(LINK, "'age'", &timing, GLUE);
    bench.passes(&[]);
    bench.fails(&[("lamp = on;", "lamp = on; last = hil_now_ms();")], "a change is due");
}

#[test]
fn a_timeout_can_be_stated_in_the_settings_alone() {
    let machine = "MACHINE m VARIABLES up, lamp INVARIANT up : BOOL & lamp : BOOL
        INITIALISATION up, lamp := FALSE, FALSE OPERATIONS
        beat = up := TRUE; light(on) = PRE on : BOOL THEN lamp := on END; drop = up := FALSE END";
    let timing = "operations.drop = { after = ['beat'], earliest_ms = 195, deadline_ms = 205 }";
    let bench = Bench::new(machine, "", timing, GLUE);
    bench.folder.hil("gen m.mch --out suite").exits(0).says("keeps time or acts by itself");
    check_limits(&bench, "`drop` is due, and had not come 205 ms after `beat`");
    bench.fails(
        &[("up = true; last", "if (!up) last"), ("_ms(); return", "_ms(); up = true; return")],
        "too early",
    );
    bench.fails(&[("lamp = on;", "lamp = on; last = hil_now_ms();")], "`drop` is due");
}

#[test]
fn a_clock_that_is_compared_across_its_wrap_fails() {
    let bench = Bench::new(LINK, "'age'", TICK, GLUE);
    let right = "hil_now_ms() - last >= 200";
    bench.passes(&[(right, "(uint16_t)(hil_now_ms() - last) >= 200")]);
    for wrong in ["hil_now_ms() >= last + 200", "(uint16_t)hil_now_ms() >= (uint16_t)(last + 200)"]
    {
        bench.fails(&[(right, wrong)], "bits; from 0, the test passes");
    }
    bench.folder.edit("hil.toml", "tolerance_ms", "wraps = false\ntolerance_ms");
    bench.passes(&[(right, "hil_now_ms() >= last + 200")]);
}

#[test]
fn a_glitch_between_two_calls_fails() {
    let glitch = "state->up = up && hil_now_ms() - last != 77;";
    Bench::new(LINK, "'age'", TICK, GLUE)
        .fails(&[("state->up = up;", glitch)], "77 ms after `beat`");
}

#[test]
fn a_loop_that_counts_cycles_is_held_to_the_very_tick() {
    let timing = "time = { operation = 'tick', unit_ms = 10 }\ntolerance_ms = 0";
    let glue = GLUE.replace("hil_now_ms() - last", "++last").replace("hil_now_ms()", "0");
    let bench =
        Bench::new(LINK, "'age'", timing, &glue.replace("1000", "10000").replace("200", "20"));
    bench.passes(&[]);
    bench.fails(&[(">= 20", ">= 19")], "too early");
    bench.fails(&[(">= 20", ">= 21")], r#""name":"up""#);
}

#[test]
fn a_failure_is_replayed_from_its_trace_and_a_soak_keeps_time() {
    let bench = Bench::new(LINK, "'age'", TICK, GLUE);
    bench.passes(&[]);
    bench.folder.hil("soak m.mch --steps 3000").exits(0);
    let run = bench.run(&[("hil_now_ms() - last >= 200", "hil_now_ms() >= last + 200")]).exits(1);
    let trace = run.json()["findings"][0]["shrunk"]["trace"].as_str().unwrap().to_owned();
    bench.folder.hil(&format!("replay m.mch '{trace}'")).exits(1).says("too early");
}
