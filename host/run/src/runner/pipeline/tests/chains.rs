//! Tests that go on from one another.

use hil_model::{Effect, Instance, TraceStep, Value};
use hil_search::{Expected, Route};
use hil_suite::oracle::Policy;
use hil_suite::{Class, Kind, Status, Suite, Test};
use itertools::Itertools;

use super::{Bench, Outcome};
use crate::runner::Verdict::{Fail, Pass};

const CHAINED: fn() -> Bench = || Bench { policy: Some(Policy::Refuse), ..Bench::default() };

const PANEL: &str = "MACHINE M VARIABLES a, b, level, lamp
    INVARIANT a : BOOL & b : BOOL & level : 0..9 & lamp : BOOL
    INITIALISATION a, b, level, lamp := FALSE, FALSE, 0, FALSE OPERATIONS
    set_a(p) = PRE p : BOOL THEN a := p END;
    set_b(p) = PRE p : BOOL THEN b := p END;
    dial(p) = PRE p : 0..9 THEN level := p END;
    light = PRE a = TRUE THEN lamp := bool(b = TRUE or level > 4) END;
    r <-- read = IF lamp = TRUE THEN r := level ELSE r := 0 END END";

impl Outcome {
    fn resets(&self) -> usize {
        self.log.iter().filter(|step| *step == "reset").count()
    }

    fn failures(&self) -> Vec<&str> {
        self.results
            .iter()
            .filter(|result| result.verdict != Pass)
            .map(|result| &*result.id)
            .collect()
    }

    fn unspecified(&self) -> usize {
        self.suite.tests.iter().filter(|test| test.route.expected == Expected::Unspecified).count()
    }
}

/// Adds a test whose last call is its body, in a class that asks nothing of the state.
fn add(instance: &Instance, suite: &mut Suite, calls: &[(&str, &[Value])], essential: usize) {
    let (model, mut evaluator) = (&instance.model, instance.evaluator());
    let start = evaluator.initial_states().unwrap().values.remove(0);
    evaluator.load_state(&start);
    let step = |&(name, arguments): &(&str, &[Value])| {
        let operation = model.operation_named(name).unwrap();
        let Ok(Effect::Allowed(mut all)) = evaluator.call(&model.operations[operation], arguments)
        else {
            panic!()
        };
        evaluator.load_state(&all.values[0].state);
        TraceStep::once(operation, arguments.to_vec(), all.values.remove(0))
    };
    let mut preamble = calls.iter().map(step).collect_vec();
    let TraceStep { operation, arguments, outcome, .. } = preamble.pop().unwrap();
    let route = Route { start, preamble, arguments, expected: Expected::Outcome(outcome) };
    let test = Test::new(format!("added-{}", suite.tests.len()), suite.classes.len(), route);
    suite.tests.push(Test { essential, ..test });
    suite.classes.push(Class {
        status: Status::Tested,
        ..Class::new(model, operation, Kind::Valid, Vec::new(), model.span)
    });
}

#[test]
fn a_reset_comes_only_with_an_invalid_test_where_there_is_a_way_back() {
    let (chained, alone) = (
        CHAINED().outcome(PANEL, &[]),
        Bench { is_unchained: true, ..CHAINED() }.outcome(PANEL, &[]),
    );
    assert!(chained.failures().is_empty() && alone.failures().is_empty());
    assert!(chained.resets() <= 1 + chained.unspecified(), "{:?}", chained.log);
    assert_eq!(
        (alone.resets(), alone.log.len() - alone.resets()),
        (alone.suite.tests.len(), alone.suite.steps())
    );
    assert!(chained.log.len() < alone.log.len());
    assert_eq!(chained.coverage.missed_classes, [""; 0]);
    assert_eq!(chained.log, CHAINED().outcome(PANEL, &[]).log);
}

#[test]
fn a_long_count_is_paid_once() {
    let counter = "MACHINE M VARIABLES n INVARIANT n : 0..1000 INITIALISATION n := 0 OPERATIONS
        up = SELECT n < 1000 THEN n := n + 1 END; r <-- read = r := n END";
    let prepare = |instance: &Instance, suite: &mut Suite| {
        for count in [1000, 3, 999, 500, 501, 0, 250] {
            add(
                instance,
                suite,
                &[vec![("up", &[][..]); count], vec![("read", &[][..])]].concat(),
                0,
            );
        }
    };
    let run = Bench { prepare: Some(prepare), ..CHAINED() }.outcome(counter, &[]);
    assert!(run.failures().is_empty() && run.suite.steps() > 3_000);
    assert!(
        run.resets() == 1 && run.log.len() < 1_001 + run.suite.tests.len(),
        "{}",
        run.log.len()
    );
}

#[test]
fn a_queue_is_emptied_on_the_way_to_other_contents() {
    let queue = "MACHINE M VARIABLES q INVARIANT q : seq(0..2) & size(q) <= 6 INITIALISATION q := [] OPERATIONS
        push(x) = SELECT x : 0..2 & size(q) < 6 THEN q := q <- x END; r <-- pop = SELECT q /= [] THEN r, q := first(q), tail(q) END END";
    let prepare = |instance: &Instance, suite: &mut Suite| {
        let digits = [0_i64, 1, 2].map(|digit| [Value::int(digit)]);
        for contents in [[0, 1, 2, 0, 1, 2], [2, 2, 1, 1, 0, 0], [1, 0, 0, 2, 2, 1]] {
            let pushes = contents.map(|digit| ("push", &digits[digit][..]));
            add(instance, suite, &[&pushes[..], &[("pop", &[])]].concat(), 0);
        }
    };
    let run = Bench { prepare: Some(prepare), ..CHAINED() }.outcome(queue, &[]);
    assert!(run.failures().is_empty() && run.resets() == 1, "{:?}", run.log);
}

#[test]
fn essential_steps_run_as_planned_and_serve_the_tests_that_they_pass() {
    let prepare = |instance: &Instance, suite: &mut Suite| {
        let (seven, three) = ([Value::int(7_i64)], [Value::int(3_i64)]);
        (suite.tests, suite.classes) = Default::default();
        add(
            instance,
            suite,
            &[("dial", &seven), ("dial", &three), ("dial", &seven), ("read", &[])],
            3,
        );
        add(
            instance,
            suite,
            &[("dial", &seven), ("dial", &three), ("dial", &seven), ("read", &[])],
            1,
        );
    };
    let run = Bench { prepare: Some(prepare), ..CHAINED() }.outcome(PANEL, &[]);
    assert_eq!(run.log, ["reset", "dial(7)", "dial(3)", "dial(7)", "read"]);
    assert!(run.failures().is_empty());
}

#[test]
fn a_fault_fails_the_tests_that_it_fails_alone_and_shows_their_own_short_steps() {
    let faults = [
        ("a := p", "a := TRUE"),
        ("b := p", "b := bool(p = TRUE or b = TRUE)"),
        ("level := p", "level := max({p, level})"),
        ("level > 4", "level > 5"),
    ];
    for fault in faults {
        let (chained, alone) = (
            CHAINED().outcome(PANEL, &[fault]),
            Bench { is_unchained: true, ..CHAINED() }.outcome(PANEL, &[fault]),
        );
        for (chained, alone) in chained.results.iter().zip(&alone.results) {
            match (chained.verdict, alone.verdict) {
                (Fail, Fail) => assert_eq!(chained.calls, alone.calls),
                // Then the chain has found what no test finds alone.
                (Fail, _) => assert!(chained.chain.is_some()),
                _ => {}
            }
        }
        match alone.failures().is_empty() {
            true => assert!(chained.failures().len() <= 1, "{fault:?}"),
            false => assert!(
                !chained.failures().is_empty()
                    && chained.failures().iter().all(|id| alone.failures().contains(id)),
                "{fault:?}"
            ),
        }
    }
}

#[test]
fn a_fault_that_only_the_chain_shows_is_a_failure_with_all_its_steps() {
    let wears_out = [
        ("VARIABLES a, b, level, lamp", "VARIABLES a, b, level, lamp, wear"),
        ("lamp : BOOL", "lamp : BOOL & wear : NAT"),
        ("FALSE, 0, FALSE", "FALSE, 0, FALSE || wear := 0"),
        (
            "level := p",
            "wear := wear + 1 || IF wear = 7 THEN level := (p + 1) mod 10 ELSE level := p END",
        ),
    ];
    let prepare = |instance: &Instance, suite: &mut Suite| {
        (suite.tests, suite.classes) = Default::default();
        (0..10_i64).for_each(|level| add(instance, suite, &[("dial", &[Value::int(level)])], 0));
    };
    let bench = Bench { prepare: Some(prepare), ..CHAINED() };
    Bench { is_unchained: true, ..bench }.check(PANEL, &wears_out, &[Pass]);
    let run = bench.outcome(PANEL, &wears_out);
    let failure = run.results.iter().filter(|result| result.verdict != Pass).exactly_one().unwrap();
    assert_eq!((failure.verdict, failure.chain.as_ref().unwrap().alone), (Fail, Pass));
    assert_eq!(failure.calls, run.log[1..9]);
}

#[test]
fn a_hidden_variable_is_never_taken_to_be_back_at_its_start() {
    let lock = "MACHINE M VARIABLES tries, lamp INVARIANT tries : 0..3 & lamp : BOOL INITIALISATION tries, lamp := 3, FALSE OPERATIONS
        right = tries := 3; wrong = IF tries > 0 THEN tries := tries - 1 END; r <-- left = r := tries;
        flip = lamp := bool(lamp = FALSE) END";
    let prepare = |instance: &Instance, suite: &mut Suite| {
        (suite.tests, suite.classes) = Default::default();
        for calls in [
            &["right"][..],
            &["flip"],
            &["flip", "flip"],
            &["wrong", "left"],
            &["wrong", "wrong", "left"],
        ] {
            add(instance, suite, &calls.iter().map(|&name| (name, &[][..])).collect_vec(), 0);
        }
    };
    let bench = Bench { hidden: &["tries"], prepare: Some(prepare), ..CHAINED() };
    // After `right`, which the model says changes nothing at the start, this fault is gone.
    assert_eq!(
        bench.outcome(lock, &[(":= 3, FALSE", ":= 2, FALSE")]).failures(),
        ["added-3", "added-4"]
    );
    let sound = bench.outcome(lock, &[]);
    assert!(
        sound.failures().is_empty() && sound.resets() == 2 && sound.log.len() == 9,
        "{:?}",
        sound.log
    );
}

#[test]
fn the_planned_order_has_each_test_once_and_the_steps_of_a_run_that_passes() {
    let Outcome { planned_order, suite, log, .. } = CHAINED().outcome(PANEL, &[]);
    assert!(planned_order.iter().map(|it| it.test).sorted().eq(0..suite.tests.len()));
    assert_eq!(planned_order.iter().map(|it| it.steps).sum::<usize>(), log.len());
}

#[test]
fn a_part_of_a_suite_finds_its_way_back_with_calls_of_the_rest() {
    let latch = "MACHINE M VARIABLES held, key INVARIANT held : BOOL & key : 0..3
        INITIALISATION held, key := FALSE, 0 OPERATIONS
        turn(p) = PRE p : 0..3 THEN key := p END;
        pull = IF key > 1 THEN held := TRUE END;
        release = held := FALSE END";
    let outcome = Bench { only: Some("pull"), ..CHAINED() }.outcome(latch, &[]);
    assert!(outcome.failures().is_empty() && outcome.log.contains(&"release".to_owned()));
    assert_eq!(outcome.resets(), 1, "{:?}", outcome.log);
}
