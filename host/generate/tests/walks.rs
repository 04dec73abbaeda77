//! Walks as tests in a suite.

use std::collections::BTreeSet;
use std::path::Path;

use hil_generate::walk::Strategy::{self, Evolved, Exhaustive, Random};
use hil_generate::walk::{WalkOptions, add_walks};
use hil_model::{Instance, TraceStep};
use hil_search::{Expected, choose_constants};
use hil_suite::{StoredSuite, Suite, Test};
use itertools::Itertools;

const STACK: &str = "MACHINE M VARIABLES depth INVARIANT depth : 0..2 INITIALISATION depth := 0
    OPERATIONS push = PRE depth < 2 THEN depth := depth + 1 END;
               pop = PRE depth > 0 THEN depth := depth - 1 END END";

struct Walked {
    instance: Instance,
    walks: Vec<Vec<TraceStep>>,
}

/// Also stores the suite and loads it again, which replays every step in the evaluator.
fn walk(text: &str, strategy: Strategy, options: WalkOptions) -> Walked {
    let lowered = hil_b::parse(Path::new("M.mch"), &|_| Ok(text.into()))
        .and_then(|it| it.lower(&hil_b::ReadOptions::default()))
        .unwrap_or_else(|it| panic!("{:?}", it.diagnostics));
    let instance = choose_constants(lowered.model, &[]).unwrap().instance;
    let quick = hil_suite::SuiteOptions { level: hil_suite::Level::Quick, ..Default::default() };
    let mut suite: Suite = hil_generate::generate(&instance, &quick).unwrap();
    let added = add_walks(&mut suite, &instance, strategy, &options);
    let (_, loaded) = StoredSuite::new(&instance, &suite).load("suite", &instance).unwrap();
    assert!(loaded.tests.iter().map(|test| &test.id).all_unique());

    let steps = |test: &Test| {
        let (route, operation) = (test.route.clone(), loaded.classes[test.class].operation);
        let Expected::Outcome(outcome) = route.expected else { panic!("{} is invalid", test.id) };
        assert_eq!(test.essential, route.preamble.len());
        let body = TraceStep::once(operation, route.arguments, outcome);
        route.preamble.into_iter().chain([body]).collect_vec()
    };
    let walks = loaded.tests[added].iter().map(steps).collect_vec();
    assert!(walks.iter().map(Vec::len).sum::<usize>() <= options.steps);
    assert!(walks.iter().all(|walk| walk.len() <= options.length));
    Walked { instance, walks }
}

fn steps(steps: usize) -> WalkOptions {
    WalkOptions { steps, ..WalkOptions::default() }
}

impl Walked {
    fn calls(&self) -> Vec<String> {
        let printer = self.instance.model.printer();
        let calls = |walk: &Vec<TraceStep>| {
            walk.iter().map(|step| printer.call(step.operation, &step.arguments)).join(" ")
        };
        self.walks.iter().map(calls).collect()
    }

    /// The values that the first argument of any call has.
    fn arguments(&self) -> BTreeSet<i64> {
        let first = self.walks.iter().flatten().filter_map(|step| step.arguments.first());
        first.map(|value| value.as_int().to_i64().unwrap()).collect()
    }

    /// The values that the first variable takes.
    fn values(&self) -> BTreeSet<String> {
        let states = self.walks.iter().flatten().map(|step| &step.outcome.state);
        states.map(|state| self.instance.model.printer().value(&state[0])).collect()
    }
}

fn example(name: &str) -> String {
    let models = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../models");
    std::fs::read_to_string(models.join(name)).unwrap()
}

#[test]
fn a_seed_decides_the_walks() {
    let tank = example("tank.mch");
    for strategy in [Random, Exhaustive, Evolved] {
        let calls = |seed| walk(&tank, strategy, WalkOptions { seed, ..steps(200) }).calls();
        assert_eq!(calls(1), calls(1), "{strategy:?}");
        assert_eq!(calls(1) == calls(2), strategy == Exhaustive, "{strategy:?}");
    }
}

#[test]
fn exhaustive_walks_are_all_the_feasible_ones_of_the_depth_that_fits() {
    let calls =
        |options| walk(STACK, Exhaustive, options).calls().into_iter().sorted().collect_vec();
    let of_four =
        ["push pop push pop", "push pop push push", "push push pop pop", "push push pop push"];
    assert_eq!(calls(WalkOptions { length: 4, ..steps(1_000) }), of_four);
    assert_eq!(calls(steps(16)), of_four);
    assert_eq!(calls(steps(15)), ["push pop push", "push push pop"]);
    assert!(calls(steps(0)).is_empty());
}

#[test]
fn exhaustive_walks_take_each_branch_of_a_wide_operation() {
    let walked =
        walk(&example("triangle.mch"), Exhaustive, WalkOptions { length: 1, ..steps(100) });
    assert_eq!(walked.walks.iter().map(|walk| &walk[0].outcome).unique().count(), 4);
    assert_eq!(walked.walks.len(), 4);
}

#[test]
fn arguments_span_32_bits_and_favour_boundaries_and_constants() {
    let model = "MACHINE M CONSTANTS key PROPERTIES key = 48151623
        OPERATIONS r <-- f(x) = PRE x : INT THEN r := bool(x = key or x < -70000) END END";
    let drawn = walk(model, Random, steps(1_000)).arguments();
    for wanted in [i32::MIN.into(), i32::MAX.into(), 48151622, 48151623, 48151624] {
        assert!(drawn.contains(&wanted), "{wanted}");
    }
    let sixteenths: BTreeSet<i64> = drawn.iter().map(|number| number >> 28).collect();
    assert_eq!(sixteenths, (-8..8).collect());
}

#[test]
fn the_solver_finds_varied_arguments_for_a_narrow_guard() {
    let model = "MACHINE M OPERATIONS
        f(x, y) = PRE x : NAT & y : NAT & x + x + x - y = 1000000007 THEN skip END END";
    assert!(walk(model, Random, steps(400)).arguments().len() > 5);
}

#[test]
fn collections_are_drawn_from_empty_to_full() {
    let model = "MACHINE M SETS S = {a, b, c} VARIABLES n INVARIANT n : 0..9 INITIALISATION n := 0
        OPERATIONS f(table, queue) = PRE table : S --> 0..99 & queue : seq(S) & card(queue) <= 6 THEN
            n := card(table) + card(queue) END END";
    assert_eq!(
        walk(model, Random, steps(300)).values(),
        (3..=9).map(|it| it.to_string()).collect()
    );
}

#[test]
fn random_walks_run_a_timer_down_although_other_calls_restart_it() {
    let model = "MACHINE M VARIABLES timer INVARIANT timer : 0..100 INITIALISATION timer := 0
        OPERATIONS tick = IF timer < 100 THEN timer := timer + 1 END;
                   restart = timer := 0; cancel = timer := 0 END";
    assert!(walk(model, Random, WalkOptions::default()).values().contains("100"));
}

#[test]
fn evolution_opens_a_lock_that_random_walks_do_not() {
    let model = "MACHINE M VARIABLES right INVARIANT right : 0..12 INITIALISATION right := 0
        OPERATIONS press(digit) = PRE digit : 0..7 & right < 12 THEN
            IF digit = (right * 5 + 3) mod 8 THEN right := right + 1 ELSE right := 0 END END;
            open = PRE right = 12 THEN right := 0 END END";
    let opens = |strategy| walk(model, strategy, steps(500)).calls().concat().contains("open");
    assert_eq!((opens(Evolved), opens(Random)), (true, false));
}

#[test]
fn evolution_waits_until_the_wiper_has_cooled() {
    let walked = walk(&example("wiper.mch"), Evolved, WalkOptions::default());
    let timer = walked.instance.model.variable_named("timer").unwrap();
    let is_last_tick = |step: &TraceStep| step.outcome.state[timer].as_int().to_i64() == Some(999);
    assert!(walked.walks.iter().any(|walk| walk.iter().rev().skip(1).any(is_last_tick)));
}

#[test]
fn a_planned_walk_ends_where_the_controller_has_a_choice() {
    let model = "MACHINE M VARIABLES x INVARIANT x : 0..3 INITIALISATION x := 0
        OPERATIONS toss = x :: 0..3; clear = x := 0 END";
    for strategy in [Random, Exhaustive, Evolved] {
        let calls = walk(model, strategy, steps(100)).calls();
        assert!(calls.iter().any(|walk| walk.ends_with("toss")), "{strategy:?}");
        assert!(calls.iter().all(|walk| !walk.contains("toss ")), "{strategy:?}");
    }
}

#[test]
fn no_walk_breaks_the_invariant_divides_by_zero_or_outgrows_a_binding() {
    let model = "MACHINE M VARIABLES x, big INVARIANT x : 0..3 & big : NATURAL INITIALISATION x, big := 0, 2
        OPERATIONS up = x := x + 1; divide = x := 3 / x; square = big := big * big END";
    for strategy in [Random, Exhaustive, Evolved] {
        let walked = walk(model, strategy, steps(500));
        assert_eq!(walked.values(), (0..=3).map(|it| it.to_string()).collect(), "{strategy:?}");
        assert!(walked.calls().iter().all(|walk| walk.matches("square").count() <= 5));
    }
}

#[test]
fn a_model_that_soon_deadlocks_has_one_short_walk() {
    let model = "MACHINE M VARIABLES x INVARIANT x : 0..2 INITIALISATION x := 0
        OPERATIONS up = SELECT x < 2 THEN x := x + 1 END END";
    for strategy in [Random, Exhaustive, Evolved] {
        assert_eq!(walk(model, strategy, steps(100)).calls(), ["up up"], "{strategy:?}");
    }
}
