//! Hidden timers, counters and data.

use hil_generate::{Fate, Score};
use hil_suite::{Kind, Status, SuiteOptions};
use itertools::Itertools;

use crate::{Generated, generate_hiding, using};

fn by_default(hidden: &[&str], text: &str) -> Generated {
    let generated = generate_hiding(hidden, text, SuiteOptions::default());
    assert_eq!(generated.suite.count(Status::Unknown), 0);
    generated
}

/// A fan runs on for `LIMIT` ticks after the light goes out, not counting those in which it is muted.
const FAN: &str = "MACHINE M VARIABLES light, fan, muted, t INVARIANT light : BOOL & fan : BOOL & muted : BOOL & t : 0..LIMIT
    INITIALISATION light, fan, muted, t := FALSE, FALSE, FALSE, 0 OPERATIONS
    on = light, fan := TRUE, TRUE;
    off = IF light = TRUE THEN light, t := FALSE, 0 END;
    mute(b) = PRE b : BOOL THEN muted := b END;
    tick = IF fan = TRUE & light = FALSE & muted = FALSE THEN IF t + 1 = LIMIT THEN fan := FALSE ELSE t := t + 1 END END END";

#[test]
fn a_timer_is_checked_after_each_call_in_each_mode_and_a_second_time_round() {
    for limit in ["20", "1000000"] {
        let model = FAN.replace("LIMIT", limit);
        let generated = by_default(&["t"], &model);
        generated.catches_each(
            &model,
            &[
                ("muted := b", "muted, t := b, 0"),
                ("light, t := FALSE, 0 END", "light, t := FALSE, 0 ELSE t := 0 END"),
                (
                    "ELSE t := t + 1 END END",
                    "ELSE t := t + 1 END ELSIF muted = TRUE & t > 0 & t < 10 THEN t := t + 1 END",
                ),
                ("t + 1 = ", "t = "),
                ("t + 1 = ", "t + 2 = "),
            ],
        );
        // This one clears its timer when a round ends, and not when one begins.
        let other = model
            .replace("light, t := FALSE, 0", "light := FALSE")
            .replace(
                "light, fan := TRUE, TRUE",
                "IF fan = TRUE THEN t := 0 END || light, fan := TRUE, TRUE",
            )
            .replace("THEN fan := FALSE", "THEN fan, t := FALSE, 0");
        generated.catches_each(
            &other,
            &[("fan, t := FALSE, 0", "fan := FALSE"), ("IF fan = TRUE THEN t := 0 END || ", "")],
        );
    }
}

#[test]
fn each_timer_in_a_table_is_checked() {
    let model = "MACHINE M VARIABLES t INVARIANT t : 1..2 --> 0..40 INITIALISATION t := (1..2) * {0} OPERATIONS
        start(c) = PRE c : 1..2 THEN t(c) := 40 END;
        tick = t := %c.(c : 1..2 | max({0, t(c) - 1}));
        r <-- busy(c) = PRE c : 1..2 THEN r := bool(t(c) > 0) END END";
    let faults = [
        ("t(c) := 40", "IF t(c) = 0 THEN t(c) := 40 END"),
        ("t(c) := 40", "t := (1..2) * {0} <+ {c |-> 40}"),
        ("t(c) := 40", "t(c) := 41 - c"),
    ];
    by_default(&["t"], model).catches_each(model, &faults);
}

#[test]
fn a_deadline_on_a_clock_is_checked() {
    let model = "MACHINE M VARIABLES alarm, now, fed INVARIANT alarm : BOOL & now : NATURAL & fed : NATURAL
        INITIALISATION alarm, now, fed := FALSE, 0, 0 OPERATIONS
        feed = fed := now; look = skip; silence = alarm := FALSE;
        elapse(ms) = PRE ms : 1..100000 THEN now := now + ms || IF now + ms - fed >= 2500 THEN alarm := TRUE END END END";
    let faults = [
        ("look = skip", "look = fed := now"),
        ("fed := now;", "fed := now mod 65536;"),
        ("now := now + ms", "now := now + ms mod 65536"),
        ("silence = alarm := FALSE", "silence = alarm, fed := FALSE, now"),
    ];
    by_default(&["now", "fed"], model).catches_each(model, &faults);
}

#[test]
fn a_value_that_only_a_refusal_shows_is_checked() {
    let model = "MACHINE M VARIABLES n INVARIANT n : 0..900 INITIALISATION n := 0 OPERATIONS
        warm = n := min({900, n + 1}); rest = skip; fire = SELECT n >= 700 THEN n := 0 END END";
    by_default(&["n"], model).catches_each(
        model,
        &[("THEN n := 0", "THEN n := 1"), ("rest = skip", "rest = n := n / 2")],
    );
}

#[test]
fn a_write_to_a_hidden_array_changes_one_place() {
    let model = "MACHINE M VARIABLES cells INVARIANT cells : 0..299 --> 0..255 INITIALISATION cells := (0..299) * {0} OPERATIONS
        write(at, b) = PRE at : 0..299 & b : 0..255 THEN cells(at) := b END;
        b <-- read(at) = PRE at : 0..299 THEN b := cells(at) END END";
    assert!(
        by_default(&["cells"], model).catches(&model.replace("cells(at)", "cells(at mod 256)"))
    );
}

/// The code and the tries are hidden, and the balance shows only after a login.
const SAFE: &str = "MACHINE M VARIABLES code, tries, balance, open INVARIANT code : 0..9999 & tries : 0..5 & balance : 0..200 & open : BOOL
    INITIALISATION code, tries, balance, open := 4711, 5, 0, FALSE OPERATIONS
    r <-- login(c) = PRE c : 0..9999 THEN
        IF tries = 0 THEN r := 0 ELSIF c = code THEN r, tries, open := 1, 5, TRUE ELSE r, tries, open := 2, tries - 1, FALSE END END;
    change(c) = PRE c : 0..9999 THEN IF open = TRUE THEN code, open := c, FALSE END END;
    deposit(n) = PRE n : 1..100 THEN IF balance + n <= 200 THEN balance := balance + n END END;
    r <-- show = IF open = TRUE THEN r := balance ELSE r := -1 END END";
const SECRETS: [&str; 3] = ["code", "tries", "balance"];

#[test]
fn a_test_goes_on_until_a_stale_hidden_value_would_show() {
    let Generated { instance, suite } = generate_hiding(&SECRETS, SAFE, using("cause-effect"));
    let printer = instance.model.printer();
    let text =
        |call: hil_suite::Call| vec![printer.call(call.operation, call.arguments); call.times];
    let calls =
        suite.tests.iter().map(|test| suite.calls(test).flat_map(text).join(" ")).collect_vec();
    assert!(
        calls
            .iter()
            .any(|it| it.starts_with("deposit(1) login") && it.contains("login(4711) show")),
        "{calls:#?}"
    );
    // Only running the tries down shows how many were left.
    assert!(calls.iter().any(|it| it.starts_with(&["login(0)"; 6].join(" "))), "{calls:#?}");
    assert_eq!((suite.count(Status::Unknown), suite.omissions), (0, Vec::new()));
}

#[test]
fn mutants_of_hidden_state_are_killed_only_by_identification() {
    let Generated { instance, mut suite } = by_default(&SECRETS, SAFE);
    let survivors = |suite: &_| Score::of(&instance, suite).unwrap().count(Fate::Survived);
    assert_eq!(survivors(&suite), 0);
    suite.tests.retain(|test| !test.is_from_reset);
    suite.tests.iter_mut().for_each(|test| test.identification.clear());
    assert!(survivors(&suite) > 0);
}

#[test]
fn a_value_that_nothing_reads_or_that_is_overwritten_needs_no_test() {
    let model = "MACHINE M VARIABLES lamp, t, uses INVARIANT lamp : BOOL & t : 0..5000 & uses : 0..9000
        INITIALISATION lamp, t, uses := FALSE, 0, 0 OPERATIONS
        on = BEGIN lamp, t := TRUE, 0 || IF uses < 9000 THEN uses := uses + 1 END END;
        off = lamp, t := FALSE, 0;
        tick = IF lamp = TRUE THEN IF t = 5000 THEN lamp, t := FALSE, 0 ELSE t := t + 1 END END END";
    assert_eq!(by_default(&["t", "uses"], model).suite.omissions, [""; 0]);
}

#[test]
fn a_change_that_is_neither_shown_nor_proved_harmless_is_unknown() {
    let model = "MACHINE M VARIABLES seed INVARIANT seed : 0..2147483646 INITIALISATION seed := 1 OPERATIONS
        stir =
            seed := seed * 48271 mod 2147483647;
        r <-- lucky = r := bool(seed * seed mod 1000000007 = 12345) END";
    let Generated { suite, .. } = generate_hiding(&["seed"], model, using("effects"));
    let reasons =
        suite.classes.iter().filter(|it| it.status == Status::Unknown).flat_map(|it| &it.reason);
    assert_eq!(
        reasons
            .filter(|it| it.starts_with("the branch of `stir` on line 3 changes the hidden `seed`"))
            .count(),
        1
    );
}

/// Takes blocks that carry a wrapping number, and asks for each second one by itself.
const LOADER: &str = "MACHINE M SETS MODE = {idle, asking, loading, checking} VARIABLES mode, total, at, number, left
    INVARIANT mode : MODE & total : 0..400 & at : 0..400 & number : 0..11 & left : 0..2
    INITIALISATION mode, total, at, number, left := idle, 0, 0, 0, 0 OPERATIONS
    begin(high, low) = PRE high : 0..255 & low : 0..255 & mode = idle & 256 * high + low : 1..400 THEN
        mode, total := asking, 256 * high + low END;
    place <-- block(n, sum) = PRE n : 0..255 & sum : 0..65535 & mode = loading THEN
        IF n /= 100 + number or sum /= 7 * at + 3 THEN place := 0
        ELSIF at + 9 >= total THEN place, mode, total, at, number := at, checking, 0, 0, 0
        ELSE place, at, number, left := at, at + 9, (number + 1) mod 12, max({0, left - 1}) || IF left = 1 THEN mode := asking END END END;
    reply <-- poll = SELECT mode = asking THEN reply, mode, left := 1, loading, 2 WHEN mode = checking THEN reply, mode, left := 2, idle, 0 END END";

#[test]
fn a_protocol_with_alternatives_and_wide_numbers_leaves_no_class_unknown() {
    let generated = by_default(&["mode", "total", "at", "number", "left"], LOADER);
    let unreachable = generated.classes("block", Kind::Valid, Status::Unreachable);
    assert!(unreachable.iter().any(|it| it.ends_with("& total = 0")), "{unreachable:?}");
    generated.catches_each(
        LOADER,
        &[("mod 12", "mod 13"), ("left := 1, loading, 2", "left := 1, loading, 1")],
    );
}

#[test]
fn a_timer_that_runs_while_it_should_rest_is_caught() {
    let model =
        "MACHINE M VARIABLES busy, late, t INVARIANT busy : BOOL & late : BOOL & t : 0..4999
        INITIALISATION busy, late, t := FALSE, FALSE, 0 OPERATIONS
        ask = busy, t := TRUE, 0;
        answer = busy, late, t := FALSE, FALSE, 0;
        tick = IF busy = TRUE THEN IF t = 4999 THEN late := TRUE ELSE t := t + 1 END END END";
    by_default(&["busy", "t"], model).catches_each(model, &[("IF busy = TRUE", "IF 1 = 1")]);
}

#[test]
fn a_counter_that_goes_on_past_its_limit_and_wraps_is_caught() {
    let model = "MACHINE M VARIABLES running, rested INVARIANT running : BOOL & rested : 0..120
        INITIALISATION running, rested := FALSE, 0 OPERATIONS
        start = IF rested >= 120 THEN running := TRUE END;
        stop = IF running = TRUE THEN running, rested := FALSE, 0 END;
        tick = IF running = FALSE THEN rested := min({120, rested + 1}) END END";
    let wider = model.replace("0..120", "NAT");
    let wraps = ["(rested + 1) mod 256", "(rested + 1) mod 65536"];
    by_default(&["rested"], model)
        .catches_each(&wider, &wraps.map(|it| ("min({120, rested + 1})", it)));
}

#[test]
fn a_last_count_that_would_do_no_harm_twice_needs_no_test_nor_a_change_after_a_lockout() {
    let model = "MACHINE M VARIABLES open, strikes, calm, level INVARIANT open : BOOL & strikes : 0..5 &
        calm : 0..700 & level : 0..999 INITIALISATION open, strikes, calm, level := TRUE, 0, 0, 0 OPERATIONS
        set(n) = PRE n : 0..999 THEN level := n END;
        fail = calm := 0 || IF strikes = 5 THEN open := FALSE ELSE strikes := strikes + 1 END;
        tick = IF calm < 700 THEN calm := calm + 1 || IF calm = 699 THEN strikes := 0 END END END";
    by_default(&["strikes", "calm"], model);
    // Here it does harm, but only after more calls than a test can make.
    let model = model
        .replace("level : 0..999", "level : NAT")
        .replace("PRE n : 0..999 THEN level := n", "PRE n : 0..1 THEN level := level + n")
        .replace(
            "THEN strikes := 0",
            "THEN strikes := 0 || IF level = 99999999 THEN open := TRUE END",
        );
    let suite = generate_hiding(&["strikes", "calm"], &model, SuiteOptions::default()).suite;
    let mut reasons = suite.classes.iter().filter_map(|it| it.reason.as_deref());
    assert!(reasons.any(|it| it.contains("changes the hidden `calm`")));
}
