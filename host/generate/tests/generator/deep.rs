//! States that are far from the start, or that take a proof of some depth to rule out.

use std::collections::BTreeSet;

use hil_model::Value;
use hil_search::find_route;
use hil_suite::Kind::{BrokenInvariant, Valid};
use hil_suite::Status::{Tested, Unknown, Unreachable};
use hil_suite::{StoredSuite, SuiteOptions};
use itertools::Itertools;

use crate::{Generated, from_text, generate, generate_by, using};

/// No class is unknown, and `operation` is tested after hardly more steps than it needs: a test
/// that serves several classes may set up other variables too.
#[track_caller]
fn check(text: &str, operation: &str, steps: usize) {
    let generated = generate(text);
    assert_eq!(generated.suite.count(Unknown), 0);
    let shortest = generated.tests(operation, Valid).iter().map(|calls| calls.len() - 1).min();
    assert!((steps..=steps + steps / 100).contains(&shortest.unwrap()), "{shortest:?}");
}

#[test]
fn nested_timers_run_out() {
    check(include_str!("deep/Clock.mch"), "silence", 1 + 10 * 60 * 6);
}

#[test]
fn a_counter_in_a_function_reaches_a_thousand() {
    check(include_str!("deep/Meters.mch"), "service", 2 * 1_001);
}

#[test]
fn a_queue_fills_and_overflows_a_thousand_times() {
    check(include_str!("deep/Queue.mch"), "report", 16 + 1_000);
}

#[test]
fn a_countdown_ends_in_the_mode_that_was_set_before_it() {
    check(include_str!("deep/Countdown.mch"), "finish", 1 + 2 * 1_000);
}

/// No class is unknown, no test has more than a few steps, and `operation` is first tested after
/// exactly so many calls.
#[track_caller]
fn check_leaps(text: &str, operation: &str, calls: usize) {
    let instance = from_text(text);
    let suite = hil_generate::generate(&instance, &using("boundaries")).unwrap();
    assert_eq!(suite.count(Unknown), 0);
    assert!(suite.tests.iter().all(|test| test.route.preamble.len() < 30));
    // Loading makes every step again.
    StoredSuite::new(&instance, &suite).load("suite", &instance).unwrap();
    let wanted = (instance.model.operation_named(operation).unwrap(), Valid);
    let own = suite.tests.iter().filter(|test| {
        (suite.classes[test.class].operation, suite.classes[test.class].kind) == wanted
    });
    assert_eq!(own.map(|test| test.route.preamble_calls()).min(), Some(calls));
}

#[test]
fn a_counter_at_a_million_takes_one_step() {
    let text = "MACHINE M VARIABLES n, armed INVARIANT n : 0..1000000 & armed : BOOL
        INITIALISATION n, armed := 0, FALSE OPERATIONS
        tick = PRE n < 1000000 THEN n := n + 1 END;
        arm = PRE n = 654321 THEN armed := TRUE END;
        fire = PRE armed = TRUE & n = 999998 THEN skip END END";
    check_leaps(text, "arm", 654_321);
    check_leaps(text, "fire", 999_999);
}

#[test]
fn two_counters_in_a_function_each_reach_their_own_value() {
    let text = "MACHINE M VARIABLES hours INVARIANT hours : BOOL --> 0..900000
        INITIALISATION hours := BOOL * {0} OPERATIONS
        run(pump) = PRE pump : BOOL & hours(pump) < 900000 THEN hours(pump) := hours(pump) + 1 END;
        swap = PRE hours(TRUE) = 500000 & hours(FALSE) = 300000 THEN skip END END";
    check_leaps(text, "swap", 800_000);
}

#[test]
fn a_long_timer_runs_out_a_third_time() {
    let text = "MACHINE M VARIABLES left, trips INVARIANT left : 0..1000000 & trips : 0..3
        INITIALISATION left, trips := 0, 0 OPERATIONS
        tick = left := max({0, left - 1});
        trip = PRE left = 0 & trips < 3 THEN left, trips := 1000000, trips + 1 END;
        lock = PRE trips = 3 & left = 0 THEN skip END END";
    check_leaps(text, "lock", 3_000_003);
}

#[test]
fn milliseconds_add_up_to_a_quarter_of_an_hour() {
    let text = "MACHINE M VARIABLES ms, s INVARIANT ms : 0..999 & s : 0..900
        INITIALISATION ms, s := 0, 0 OPERATIONS
        tick = PRE s < 900 THEN IF ms = 999 THEN ms, s := 0, s + 1 ELSE ms := ms + 1 END END;
        wake = PRE s = 900 THEN skip END END";
    check_leaps(text, "wake", 900_000);
}

#[test]
fn a_way_jumps_where_it_need_not_count() {
    let generated = generate(
        "MACHINE M VARIABLES n INVARIANT n : NAT INITIALISATION n := 0 OPERATIONS
        tick = PRE n < 5000 THEN n := n + 1 END;
        load(p) = PRE p : NAT & p < 10000 THEN n := p / 3 END;
        fire = PRE n = 777 THEN skip END END",
    );
    assert!(generated.tests("fire", Valid).iter().any(|calls| calls.len() == 2));
}

#[test]
fn goals_that_are_out_of_reach_do_not_starve_a_later_one() {
    let hopeless = (0..12).map(|it| format!("far{it} = PRE n = 90000000{it} THEN skip END;"));
    let generated = generate_by(
        "cause-effect",
        &format!(
            "MACHINE M VARIABLES n, key INVARIANT n : NATURAL & key : INT INITIALISATION n, key := 0, 0
            OPERATIONS tick = n := n + 1; {} set(p) = PRE p : INT & n > 0 THEN key := key + 7 * p END;
            open = PRE key = 7007 & n = 1000 THEN skip END END",
            hopeless.format(" ")
        ),
    );
    assert_eq!(generated.classes("far11", Valid, Unknown).len(), 1);
    assert_eq!(generated.classes("open", Valid, Tested).len(), 1);
}

const LEDGER: &str = "MACHINE M VARIABLES log, total
    INVARIANT log : seq(0..1000) & size(log) <= 12 & total : 0..12000 & total = SIGMA(i).(i : dom(log) | log(i))
    INITIALISATION log, total := [], 0
    OPERATIONS add(p) = PRE p : 0..1000 & size(log) < 12 THEN log, total := log <- p, total + p END;
        take = PRE log /= [] THEN log, total := tail(log), total - first(log) END END";

#[test]
fn a_running_total_is_proved_to_be_kept_unless_it_is_not() {
    let generated = generate_by("cause-effect", LEDGER);
    assert_eq!(generated.classes("take", BrokenInvariant, Unreachable).len(), 2);
    let wrong = generate_by("cause-effect", &LEDGER.replace("first(log)", "last(log)"));
    assert_eq!(wrong.suite.faults[0].trace.len(), 3);
}

#[test]
fn further_members_are_spread_over_the_class() {
    let text = "MACHINE M VARIABLES x INVARIANT x : NAT INITIALISATION x := 0 OPERATIONS
        set(p) = PRE p : NAT THEN x := p END;
        use(q) = PRE q : 1000..999999 & x > 5000 & x < 9000000 THEN skip END END";
    let drawn = |seed| {
        let options = SuiteOptions { members: 16, seed, ..using("cause-effect") };
        let Generated { suite, .. } = Generated::new(from_text(text), &options);
        let is_wanted = |class: usize| {
            (suite.classes[class].operation, suite.classes[class].kind) == (1, Valid)
        };
        let number = |value: &Value| value.as_int().to_i64().unwrap();
        let tests = suite.tests.iter().filter(|test| is_wanted(test.class));
        tests
            .map(|it| (number(&it.route.last_state()[0]), number(&it.route.arguments[0])))
            .collect_vec()
    };
    let members = drawn(1);
    let tenths =
        |tenth: fn(&(i64, i64)) -> i64| members.iter().map(tenth).collect::<BTreeSet<_>>().len();
    assert!(tenths(|it| it.0 / 900_000) >= 4 && tenths(|it| it.1 / 100_000) >= 4, "{members:?}");
    assert_eq!(members, drawn(1));
    assert_ne!(members, drawn(2));
}

#[test]
fn a_controller_that_has_strayed_gets_a_way_from_where_it_is() {
    let Generated { instance, suite } =
        generate_by("cause-effect", include_str!("deep/Countdown.mch"));
    let test = suite.tests.iter().max_by_key(|test| test.route.preamble.len()).unwrap();
    let halfway = &test.route.preamble[1_000].outcome.state;
    let route = find_route(&instance, halfway, &suite.classes[test.class].goal()).unwrap();
    assert_eq!((&route.start, route.preamble.len()), (halfway, test.route.preamble.len() - 1_001));
}

#[test]
fn a_flag_that_is_set_at_the_end_of_a_long_count_is_reached() {
    let text = "MACHINE M VARIABLES left, ringing INVARIANT left : 0..1000000 & ringing : BOOL
        INITIALISATION left, ringing := 0, FALSE OPERATIONS
        start = left, ringing := 1000000, FALSE;
        tick = IF left > 0 THEN left := left - 1 || ringing := bool(left = 1) END END";
    let tested = generate(text).classes("start", Valid, Tested);
    assert!(tested.contains(&"ringing = TRUE".to_owned()), "{tested:?}");
}

#[test]
fn a_wide_number_is_carried_through_a_long_protocol() {
    let generated = generate(
        "MACHINE M VARIABLES step, taken, sent, kept, other
        INVARIANT step : 0..39 & taken : INT & sent : INT & kept : INT & other : INT
        INITIALISATION step, taken, sent, kept, other := 0, 0, 0, 0, 0 OPERATIONS
        take(n) = PRE n : INT & step = 0 THEN step, taken := 1, n END;
        note(n) = PRE n : INT THEN other := n END;
        go = SELECT step : 1..18 or step : 20..38 THEN step := step + 1 END;
        send = SELECT step = 19 & other /= 5 THEN step, sent := 20, kept || kept := taken END;
        finish = SELECT step = 39 THEN step := 0 END;
        alarm = SELECT step = 19 & sent = -70001 THEN skip END END",
    );
    assert_eq!(generated.suite.count(Unknown), 0);
    let shortest = generated.tests("alarm", Valid).iter().map(Vec::len).min();
    assert!(shortest >= Some(100), "{shortest:?}");
}

#[test]
fn a_count_that_no_test_can_make_is_given_as_the_reason() {
    let generated = generate_by(
        "boundaries",
        "MACHINE M VARIABLES n INVARIANT n : NAT INITIALISATION n := 0 OPERATIONS
        tick = SELECT n < 50000000 THEN n := n + 1 END END",
    );
    let unknown = generated.suite.classes.iter().filter(|it| it.status == Unknown);
    let reasons = unknown.filter_map(|it| it.reason.as_deref()).collect_vec();
    assert!(reasons.iter().any(|it| it.contains("takes 50000000 calls")), "{reasons:?}");
}

#[test]
fn a_count_is_leapt_along_where_a_parameter_names_the_counter() {
    let text = "MACHINE M VARIABLES n, done INVARIANT n : NAT & done : BOOL
        INITIALISATION n, done := 0, FALSE OPERATIONS
        tick = SELECT n < 900000 THEN n := n + 1 END;
        report(now, twice) = SELECT now = n & twice = now + now & twice >= 1500000 THEN done := TRUE END END";
    check_leaps(text, "report", 750_000);
}
