//! The invariant at every reading of a control loop.

use hil_tests::command::Folder;

use super::{check_fails, check_passes};

const RUN: &str = "run m.mch --json";

/// Two valves, which must never be open together.
const VALVES: &str = r#"MACHINE m
CONSTANTS most PROPERTIES most = 1
VARIABLES inlet, drain
INVARIANT inlet : 0..1 & drain : 0..1 & /*@label "ONE-VALVE" */ inlet + drain <= most
INITIALISATION inlet, drain := 0, 1
OPERATIONS
    fill = BEGIN inlet, drain := 1, 0 END;
    empty = BEGIN inlet, drain := 0, 1 END;
    rinse = PRE inlet = 1 THEN skip END
END"#;

const HARNESS_CLOCK: &str = ".period_us = 10000";
const BOARD_CLOCK: &str = ".now_us = now_us";

/// It shuts one valve, and opens the other in the third cycle. `fault` may change what it `shows`.
fn valves(clock: &str, fault: &str) -> String {
    format!(
        "enum {{ RESET, FILL, EMPTY, RINSE }};
        static int last, age, is_filling, was_filling;
        static uint32_t ticks;
        static uint32_t now_us(void) {{ return ticks * 10000; }}
        static void cycle(void) {{ age++; ticks++; }}
        const hil_binding_t glue_binding = {{.model = &glue_model, .cycle = cycle, {clock}}};
        static bool take(int what, int fills) {{
            last = what; age = 0; was_filling = is_filling; is_filling = fills; return true;
        }}
        void glue_reset(void) {{ is_filling = 0; take(RESET, 0); }}
        void glue_safe_state(void) {{}}
        bool glue_fill(void) {{ return take(FILL, 1); }}
        bool glue_empty(void) {{ return take(EMPTY, 0); }}
        bool glue_rinse(void) {{ return take(RINSE, is_filling); }}
        void glue_observe(glue_state_t *shows) {{
            bool is_moving = is_filling != was_filling && age < 3;
            shows->inlet = is_filling && !is_moving;
            shows->drain = !is_filling && !is_moving;
            {fault}
        }}"
    )
}

fn both_open(when: &str) -> String {
    format!("if ({when}) shows->inlet = shows->drain = 1;")
}

fn faulty_valves(when: &str) -> Folder {
    Folder::with_controller(VALVES, "invalid = 'refuse'", &valves(HARNESS_CLOCK, &both_open(when)))
}

/// The run fails with all of `words`, and so does the requirement.
#[track_caller]
fn check_breach(folder: &Folder, words: &[&str]) {
    check_fails(folder.hil(&format!("{RUN} --matrix matrix.csv")), words);
    let matrix = folder.read("matrix.csv");
    assert!(matrix.contains("ONE-VALVE,fail,"), "{matrix}");
}

#[test]
fn a_breach_of_one_cycle_is_named_with_its_time_by_either_clock() {
    for clock in [HARNESS_CLOCK, BOARD_CLOCK] {
        let folder = Folder::with_controller(VALVES, "invalid = 'refuse'", &valves(clock, ""));
        check_passes(folder.hil(RUN), 3);
        folder.compile("m.mch", &valves(clock, &both_open("is_moving && age == 2")), &[]);
        let words =
            "`inlet + drain <= most` (ONE-VALVE) 20 ms after the call: drain = 1, inlet = 1";
        check_breach(&folder, &[words]);
    }
}

#[test]
fn a_breach_as_the_call_returns_counts() {
    check_breach(&faulty_valves("is_moving && age == 0"), &["(ONE-VALVE) 0 ms after the call"]);
}

#[test]
fn a_breach_while_a_reset_settles_counts() {
    check_breach(&faulty_valves("last == RESET && age < 2"), &["(ONE-VALVE) 0 ms after the reset"]);
}

#[test]
fn a_breach_in_the_hold_time_is_a_glitch_too() {
    let folder = faulty_valves("last == FILL && age == 6");
    check_breach(&folder, &["(ONE-VALVE) 60 ms after the call", "the outcome did not hold"]);
}

#[test]
fn a_call_outside_its_precondition_is_watched_if_it_must_be_refused_or_safe() {
    let folder = faulty_valves("last == RINSE && !is_filling && age == 4");
    check_breach(&folder, &["(ONE-VALVE) 40 ms after the call"]);
    folder.edit("hil.toml", "refuse", "safe");
    check_breach(&folder, &["(ONE-VALVE) 40 ms after the call"]);
    folder.edit("hil.toml", "safe", "survive");
    check_passes(folder.hil(RUN), 3);
}

#[test]
fn a_step_with_several_outcomes_is_watched() {
    let folder = faulty_valves("last == FILL && age == 1");
    folder.edit("m.mch", "BEGIN inlet, drain := 1, 0", "BEGIN inlet :: 0..1 || drain := 0");
    check_breach(&folder, &["(ONE-VALVE) 10 ms after the call"]);
}

#[test]
fn soaks_and_replays_are_watched() {
    let folder = faulty_valves("last == EMPTY && is_moving && age == 1");
    let words = "(ONE-VALVE) 10 ms after the call";
    let soak = folder.hil("soak m.mch --steps 200 --seed 1").exits(1).says(words);
    let replay = soak.stdout.lines().find_map(|line| line.split_once("hil replay ")).unwrap().1;
    folder.hil(&format!("replay {replay}")).exits(1).says(words);
}

#[test]
fn a_typing_clause_is_watched() {
    let glue = valves(HARNESS_CLOCK, "if (is_moving && age == 1) shows->drain = -1;");
    let folder = Folder::with_controller(VALVES, "invalid = 'refuse'", &glue);
    check_fails(folder.hil(RUN), &["`drain : 0..1` 10 ms after the call: drain = -1"]);
}

#[test]
fn a_value_that_is_none_of_its_type_is_a_breach() {
    let machine = r#"MACHINE m SETS GEAR = {low, high} VARIABLES gear
        INVARIANT /*@label "GEARS" */ gear : GEAR INITIALISATION gear := low
        OPERATIONS up = gear := high END"#;
    let glue = "static int age;
        static void cycle(void) { age += age > 0; }
        const hil_binding_t glue_binding = {.model = &glue_model, .cycle = cycle, .period_us = 10000};
        void glue_reset(void) { age = 0; }
        void glue_safe_state(void) {}
        bool glue_up(void) { age += age == 0; return true; }
        void glue_observe(glue_state_t *s) { s->gear = age == 2 ? 7 : age > 2 ? GLUE_HIGH : GLUE_LOW; }";
    let run = Folder::with_controller(machine, "", glue).hil(RUN);
    check_fails(run, &["`gear : GEAR` (GEARS) 10 ms after the call", "outside GEAR"]);
}

#[test]
fn a_new_clause_needs_no_new_firmware_and_the_line_that_is_given_lets_it_lag() {
    let folder = Folder::with_controller(VALVES, "invalid = 'refuse'", &valves(HARNESS_CLOCK, ""));
    folder.edit("m.mch", "<= most", r"<= most & {inlet} \/ {drain} = {0,1}");
    let run = folder.hil("run m.mch").exits(1).says("under `[models.m.binding.timing]`");
    let line = run.stdout.lines().find(|line| line.contains("lagging = ")).unwrap();
    let settings = format!("{}[models.m.binding.timing]\n{line}\n", folder.read("hil.toml"));
    folder.write("hil.toml", &settings);
    check_passes(folder.hil(RUN), 3);

    folder.compile("m.mch", &valves(HARNESS_CLOCK, &both_open("is_moving && age == 2")), &[]);
    check_breach(&folder, &["(ONE-VALVE) 20 ms after the call"]);
}

#[test]
fn a_lagging_clause_is_named_by_label_or_text_and_is_still_checked_at_rest() {
    let folder = faulty_valves("is_moving");
    let settings = folder.read("hil.toml");
    let with = |name: &str| {
        let table = format!("[models.m.binding.timing]\nlagging = ['{name}']");
        folder.write("hil.toml", &format!("{settings}{table}"));
        folder.hil(RUN)
    };
    check_passes(with("(inlet+drain <=  most)"), 3);
    with("ONE-VALV").exits(2).says("no observable clause").says("did you mean `ONE-VALVE`");
    folder.hil("run m.mch").exits(2).says("hil.toml:10");
    with("inlet + drain").exits(2).says("no observable clause");
    check_passes(with("ONE-VALVE"), 3);
    folder.compile("m.mch", &valves(HARNESS_CLOCK, &both_open("is_filling")), &[]);
    check_fails(with("ONE-VALVE"), &["not there by its deadline"]);
}

#[test]
fn a_clause_with_a_hidden_variable_is_left_to_the_state_at_rest() {
    let machine = VALVES
        .replace("VARIABLES inlet", "VARIABLES order, inlet")
        .replace("<= most", "<= most & order : 0..1 & inlet = order")
        .replace("inlet, drain := 0, 1", "order, inlet, drain := 0, 0, 1")
        .replace("inlet, drain := 1, 0", "order, inlet, drain := 1, 1, 0");
    let settings = "invalid = 'refuse'\nhidden = ['order']";
    let folder = Folder::with_controller(&machine, settings, &valves(HARNESS_CLOCK, ""));
    check_passes(folder.hil(RUN), 3);
    folder.compile("m.mch", &valves(HARNESS_CLOCK, &both_open("is_moving && age == 2")), &[]);
    check_breach(&folder, &["(ONE-VALVE) 20 ms after the call"]);
}

/// A heater on its way to 900 degrees, with a lamp for each side of 500.
const OVEN: &str = r#"MACHINE m VARIABLES heat, cool, hot
INVARIANT heat : 0..900 & cool : BOOL & hot : BOOL & (cool = TRUE => heat < 500) & (hot = TRUE => heat >= 500)
INITIALISATION heat, cool, hot := 0, TRUE, FALSE
OPERATIONS bake = heat, cool, hot := 900, FALSE, TRUE
END"#;

/// It gains a degree in each cycle.
fn oven(settings: &str, fault: &str) -> Folder {
    let glue = format!(
        "static int heat, is_on, turn;
        static void cycle(void) {{ heat += is_on && heat < 900; turn++; }}
        const hil_binding_t glue_binding = {{.model = &glue_model, .cycle = cycle, .period_us = 1000}};
        void glue_reset(void) {{ heat = is_on = turn = 0; }}
        void glue_safe_state(void) {{}}
        bool glue_bake(void) {{ return is_on = true; }}
        void glue_observe(glue_state_t *shows) {{
            *shows = (glue_state_t){{.heat = heat, .cool = heat < 500, .hot = heat >= 500}};
            {fault}
        }}"
    );
    Folder::with_controller(OVEN, settings, &glue)
}

#[test]
fn one_reading_of_nine_hundred_is_enough() {
    check_passes(oven("", "").hil(RUN), 1);
    let run = oven("", "shows->cool |= heat == 777;").hil(RUN);
    check_fails(run, &["`cool = TRUE => heat < 500` 777 ms after the call"]);
}

#[test]
fn noise_within_a_tolerance_is_no_breach_and_excuses_no_more_than_it_can_explain() {
    let (settings, noise) = ("binding.tolerance.heat = 3", "shows->heat += turn % 2 ? 3 : -3;");
    let settled = format!("if (heat < 890) {noise}");
    check_passes(oven(settings, &settled).hil(RUN), 1);
    let late = oven(settings, "shows->cool |= heat < 504; shows->hot = !shows->cool;");
    check_fails(late.hil(RUN), &["`cool = TRUE => heat < 500` 503 ms after the call"]);
    // Either lamp could be right, but not both.
    let both = oven(settings, "shows->cool |= heat == 500;");
    check_fails(both.hil(RUN), &["500 ms after the call"]);
}

#[test]
fn a_noisy_step_with_several_outcomes_is_watched_through_its_hold_time() {
    let run = |fault: &str| {
        let noise = "shows->heat += turn % 2 ? 3 : -3;";
        let folder = oven("binding.tolerance.heat = 3", &format!("{noise} {fault}"));
        folder.edit("m.mch", "heat, cool, hot := 900,", "heat :: {800, 900} || cool, hot :=");
        folder.hil(RUN)
    };
    check_passes(run(""), 1);
    // The reset is watched for 1,100 cycles.
    let words = ["`cool = TRUE => heat < 500` 1050 ms after the call", "did not hold"];
    check_fails(run("shows->cool |= turn == 1100 + 1050;"), &words);
}

#[test]
fn noise_at_rest_does_not_break_the_policy_safe() {
    let glue = valves(HARNESS_CLOCK, "shows->drain += last == RINSE;");
    let settings = "invalid = 'safe'\nbinding.tolerance.drain = 1";
    check_passes(Folder::with_controller(VALVES, settings, &glue).hil(RUN), 3);
}

#[test]
fn a_state_that_is_longer_than_the_room_for_readings_is_watched() {
    let machine = "MACHINE m VARIABLES lit INVARIANT lit <: 1..400 & (1 : lit => 2 : lit)
        INITIALISATION lit := {} OPERATIONS all = lit := 1..400 END";
    let glue = "static int count, is_on;
        static void cycle(void) { if (is_on && count < 400) count += 50; }
        const hil_binding_t glue_binding = {.model = &glue_model, .cycle = cycle, .period_us = 10000};
        void glue_reset(void) { count = is_on = 0; }
        void glue_safe_state(void) {}
        bool glue_all(void) { return is_on = true; }
        void glue_observe(glue_state_t *shows) {
            for (int lamp = 1; lamp <= count; lamp++)
                if (lamp != 2 || count != FLICKER) HIL_ADD(shows->lit, lamp);
        }";
    let folder = Folder::with_machine(machine, "");
    folder.compile("m.mch", glue, &["-DFLICKER=0"]);
    check_passes(folder.hil(RUN), 1);
    folder.compile("m.mch", glue, &["-DFLICKER=350"]);
    check_fails(folder.hil(RUN), &["`1 : lit => 2 : lit` 70 ms after the call"]);
}
