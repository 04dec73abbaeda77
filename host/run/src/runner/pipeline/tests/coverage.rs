//! What the confirmed steps of a run have covered.

use hil_model::Instance;
use hil_suite::Suite;
use hil_suite::oracle::Policy;

use super::Bench;
use crate::runner::{Coverage, PointKind, Ratio};

const GATE: &str = "MACHINE M VARIABLES n, odd INVARIANT n : 0..3 & odd : BOOL INITIALISATION n, odd := 0, FALSE OPERATIONS
    step = PRE n < 3 THEN n := n + 1 ;
        IF n = 1 or n = 3 THEN odd := TRUE
        ELSIF n = 7 THEN skip ELSE odd := FALSE END END;
    spin = CHOICE n := 0 OR n := 3 END END";

fn missed(coverage: &Coverage) -> Vec<(PointKind, &str, usize)> {
    coverage
        .points
        .iter()
        .filter(|point| point.hits == 0)
        .map(|it| (it.kind, &*it.text, it.line))
        .collect()
}

#[test]
fn a_point_counts_only_if_the_controller_has_passed_it() {
    let bench = Bench { policy: Some(Policy::Refuse), ..Bench::default() };
    let coverage = bench.outcome(GATE, &[("CHOICE n := 0 OR n := 3 END", "n := 0")]).coverage;
    assert_eq!(
        missed(&coverage),
        [
            (PointKind::Branch, "n = 7", 4),
            (PointKind::True, "n = 7", 4),
            (PointKind::Branch, "CHOICE", 5)
        ]
    );
    let ratio = |covered, total| Ratio { covered, total };
    assert_eq!(
        [coverage.operations, coverage.branches, coverage.conditions],
        [ratio(2, 2), ratio(3, 5), ratio(7, 8)]
    );
    let point = coverage.points.iter().find(|point| point.text == "n < 3").unwrap();
    assert_eq!(&GATE[point.span[0] as usize..point.span[1] as usize], "n < 3");
}

#[test]
fn a_step_that_fails_or_that_nobody_has_judged_covers_nothing() {
    let undecided = Bench::default().outcome(GATE, &[]).coverage;
    assert!(
        missed(&undecided).contains(&(PointKind::False, "n < 3", 2))
            && !undecided.missed_classes.is_empty()
    );
    let faulty = Bench::default().outcome(GATE, &[("n + 1", "n")]).coverage;
    assert_eq!((faulty.by_operation[0].calls, faulty.conditions.covered), (0, 0));
}

#[test]
fn pairs_are_those_of_calls_with_no_reset_between() {
    let model = "MACHINE M VARIABLES x INVARIANT x : BOOL INITIALISATION x := FALSE OPERATIONS on = x := TRUE; r <-- ask = r := x END";
    let prepare = |_: &Instance, suite: &mut Suite| {
        suite.tests.retain(|test| test.route.preamble.is_empty());
        suite.tests.dedup_by_key(|test| suite.classes[test.class].operation);
    };
    let bench = Bench { prepare: Some(prepare), ..Bench::default() };
    let (chained, alone) = (
        bench.outcome(model, &[]).coverage,
        Bench { is_unchained: true, ..bench }.outcome(model, &[]).coverage,
    );
    assert_eq!((alone.operation_pairs, alone.class_pairs), (Ratio { covered: 0, total: 4 }, 0));
    assert_eq!(
        (&chained.by_operation[1].followed_by[..], chained.operation_pairs.covered),
        (&["on".to_owned()][..], 1)
    );
    assert!(chained.class_pairs >= 1);
}
