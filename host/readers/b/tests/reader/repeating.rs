//! Many calls at once, against the evaluator making them one by one.

use hil_model::{Instance, State, Stepper, Stretch, TraceStep};
use hil_search::choose_constants;
use itertools::Itertools;

fn machine(variables: &str, invariant: &str, start: &str, tick: &str) -> (Instance, State) {
    let text = format!(
        "MACHINE M VARIABLES {variables} INVARIANT {invariant} INITIALISATION {variables} := {start}
        OPERATIONS {tick} END"
    );
    let instance = choose_constants(crate::read(&[&text]).unwrap().model, &[]).unwrap().instance;
    let start = instance.evaluator().initial_states().unwrap().values.remove(0);
    (instance, start)
}

/// The lengths of the first three stretches of `tick` from `t` = 0.
#[track_caller]
fn check(tick: &str, lengths: &[usize]) {
    let invariant = "t : 0..1000000 & f : BOOL --> 0..700000 & r : struct(n : INTEGER)";
    let tick = format!("tick = {tick}");
    let (instance, mut state) = machine("t, f, r", invariant, "0, BOOL * {0}, rec(n : 0)", &tick);
    let mut stepper = Stepper::thorough(&instance);
    let stretches = std::iter::from_fn(|| {
        let stretch = stepper.stretch(&state, 0, &[])?;
        state = stretch.outcome(stretch.times).state;
        Some(stretch.times)
    });
    assert_eq!(stretches.take(3).collect_vec(), lengths, "{tick}");
}

#[test]
fn a_stretch_ends_where_the_path_changes() {
    check("PRE t < 900000 THEN t := t + 1 END", &[900_000]);
    check("IF t /= 999999 THEN t := t + 3 ELSE t := 0 END", &[333_333, 1, 333_333]);
    check("t := min({t + 1, 500000})", &[500_000, Stretch::ENDLESS, Stretch::ENDLESS]);
    check("t := (t + 1) mod 65536", &[65_535, 1, 65_535]);
    check("SELECT t : 0..9 THEN t := t + 1 WHEN t >= 10 THEN t := t + 10 END", &[10, 99_999]);
    check("LET u BE u = t + 2 IN PRE u /: {400, 401} THEN t := u END END", &[199]);
    check("VAR u IN u := t + 1; t := u + 1 END", &[500_000]);
}

#[test]
fn a_stretch_ends_where_the_invariant_or_the_interface_does() {
    check("t := t + 7", &[142_857]);
    check("f(TRUE) := f(TRUE) + 1", &[700_000]);
    check("f := %b.(b : dom(f) | f(b) + 2)", &[350_000]);
    check("r := rec(n : r'n - 10 ** 12)", &[9_223_372]);
}

#[test]
fn what_is_not_linear_goes_one_call_at_a_time() {
    check("t := 2 * t + 1", &[1, 1, 1]);
    check("t := t + 1 || r := rec(n : t * t)", &[1, 1, 1]);
    check("CHOICE t := t + 1 OR t := t + 2 END", &[]);
}

fn number(random: &mut fastrand::Rng, depth: u32) -> String {
    let mut inner = || number(random, depth.saturating_sub(1));
    let (a, b) = if depth == 0 { Default::default() } else { (inner(), inner()) };
    match random.u32(..if depth == 0 { 4 } else { 15 }) {
        0 => random.i32(0..60).to_string(),
        1 => "x".to_owned(),
        2 => "y".to_owned(),
        3 => "f(1)".to_owned(),
        4 | 5 => format!("({a} + {b})"),
        6 => format!("({a} - {b})"),
        7 => format!("({a} * {})", ["2", "(-3)", "y"][random.usize(..3)]),
        8 => format!("({a} / {})", random.i32(1..9)),
        9 => format!("({a} mod {})", random.i32(1..40)),
        10 => format!("min({{{a}, {b}}})"),
        11 => format!("max({{{a}, {b}}})"),
        12 => format!("card({{{a}, {b}}})"),
        13 => format!("SIGMA(i).(i : dom(f) & f(i) < {a} | f(i))"),
        _ => "max(ran(f))".to_owned(),
    }
}

fn predicate(random: &mut fastrand::Rng) -> String {
    let (a, b, limit) = (number(random, 1), number(random, 1), random.i32(-20..70));
    match random.u32(..8) {
        0 => format!("{a} : {limit}..{b}"),
        1 => format!("{a} /: {{{limit}, {b}}} \\/ (30..33)"),
        2 => format!("({} or {})", predicate(random), predicate(random)),
        3 => format!("!i.(i : 1..2 => f(i) <= {a})"),
        4 => format!("{a} : {{k | k : 0..50 & k mod 7 /= 0}}"),
        _ => format!("{a} {} {b} + {limit}", ["<", "<=", "=", "/=", ">", ">="][random.usize(..6)]),
    }
}

fn action(random: &mut fastrand::Rng, depth: u32) -> String {
    let target = ["x", "y", "f(1)", "f(2)"][random.usize(..4)];
    let mut inner = || action(random, depth.saturating_sub(1));
    let (a, b) = if depth == 0 { Default::default() } else { (inner(), inner()) };
    match random.u32(..if depth == 0 { 3 } else { 9 }) {
        0 => format!("{target} := {}", number(random, 2)),
        1 | 2 => format!("{target} := {target} + {}", random.i32(-3..4)),
        3..=5 => format!("IF {} THEN {a} ELSE {b} END", predicate(random)),
        6 => {
            format!("SELECT {} THEN {a} WHEN {} THEN {b} END", predicate(random), predicate(random))
        }
        _ => format!("BEGIN {a}; {b} END"),
    }
}

#[test]
fn each_call_of_a_stretch_is_as_the_evaluator_makes_it() {
    const CALLS: usize = 100;
    let (random, mut skipped) = (&mut fastrand::Rng::with_seed(1), 0);
    for _ in 0..400 {
        let tick =
            format!("r <-- tick = BEGIN {}; r := {} END", action(random, 2), number(random, 1));
        let invariant = "x : INTEGER & y : -90..90 & f : 1..2 --> -50..150";
        let (instance, start) = machine("x, y, f", invariant, "0, 40, {1 |-> 7, 2 |-> 0}", &tick);
        let (mut stepper, mut state, mut plain) =
            (Stepper::thorough(&instance), start.clone(), Vec::new());
        while let Some(step) = stepper.step(&state, 0, &[]).filter(|_| plain.len() < CALLS) {
            state = step.outcome.state.clone();
            plain.push(step);
        }
        let (mut state, mut fast) = (start.clone(), Vec::new());
        while let Some(stretch) = stepper.stretch(&state, 0, &[]).filter(|_| fast.len() < CALLS) {
            let times = stretch.times.min(CALLS - fast.len());
            fast.extend((1..=times).map(|it| TraceStep::once(0, Vec::new(), stretch.outcome(it))));
            (state, skipped) = (stretch.outcome(times).state, skipped + times - 1);
        }
        assert_eq!(fast, plain, "{tick}");
        if let Some(step) = (!plain.is_empty()).then(|| stepper.repeat(&start, 0, &[], plain.len()))
        {
            assert_eq!(stepper.expand(&start, &step.unwrap()).collect_vec(), plain, "{tick}");
        }
    }
    assert!(skipped > 10_000, "{skipped}");
}
