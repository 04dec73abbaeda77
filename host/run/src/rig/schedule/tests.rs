//! Whole runs against boards that are only tables of answers.

use hil_link::{RigError, TargetSettings};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{from_value, json};

use super::*;
use crate::runner::TestResult;
use crate::store::{
    Board, Ending, Firmware, JobHead, JobOutcome, Origin, Outcome, RunHead, RunRecord, Setup,
    Shard, TestRecord,
};

const TESTS: usize = 40;

fn result(test: usize, verdict: Verdict) -> TestResult {
    let fields = json!({
        "id": format!("t{test}"), "operation": "op", "kind": "valid", "predicate": "", "verdict": verdict,
        "calls": [], "differences": [], "logs": [], "steps": 1, "micros": 1,
        "is_interrupted": verdict == Verdict::Error,
    });
    from_value(fields).unwrap()
}

fn setup(build: &str) -> Setup {
    Setup::new(&TargetSettings::default(), Firmware::Reported { build_id: build.to_owned() })
}

/// Its boards have yet to say what they run.
fn schedule(boards: usize, retries: usize) -> Schedule {
    let test = |position| TestRecord {
        position,
        unrun: result(position, Verdict::Skipped),
        attempts: vec![],
    };
    let job = JobRecord {
        head: JobHead { selected: TESTS, is_spread: true, ..JobHead::default() },
        boards: vec![Board::default(); boards],
        tests: (0..TESTS).map(test).collect(),
        ..JobRecord::default()
    };
    planned(job, retries)
}

fn planned(job: JobRecord, retries: usize) -> Schedule {
    let mut schedule = Schedule::new(job, retries);
    schedule.follow(&planned_order());
    schedule
}

fn planned_order() -> Vec<PlannedTest> {
    (0..TESTS).map(|test| PlannedTest { test, steps: 1 + test % 7 }).collect()
}

fn arrive(schedule: &mut Schedule, board: usize, build: &str) {
    let info = json!({
        "name": "", "description": "", "emulated": true, "physical": false, "build_id": build, "can_refuse": true,
    });
    let record = &mut schedule.job.boards[board];
    (record.setup, record.info) = (Some(setup(build)), from_value(info).unwrap());
    schedule.join_pool(board);
}

/// What happens to the board whose turn it is.
#[derive(Clone, Copy, Debug)]
enum Turn {
    Runs,
    Dies,
    /// The whole rig is killed, and resumed from its record.
    Killed,
}

/// Gives the boards these turns, and then turns in a round until none has work.
fn run(
    builds: &[&str],
    retries: usize,
    turns: &[(usize, Turn)],
    mut answer: impl FnMut(usize, usize) -> Verdict,
) -> JobOutcome {
    let (mut schedule, boards) = (schedule(builds.len(), retries), builds.len());
    let mut held = vec![VecDeque::new(); boards];
    let rounds = (0..boards).cycle().map(|board| (board, Turn::Runs)).take(100 * TESTS * boards);
    for (board, turn) in turns.iter().map(|&(board, turn)| (board % boards, turn)).chain(rounds) {
        if held[board].is_empty() && schedule.has_work_for(board) {
            arrive(&mut schedule, board, builds[board]);
            held[board].extend(schedule.take(board, 20).tests);
        }
        match (turn, held[board].pop_front()) {
            (Turn::Killed, _) => {
                held.iter_mut().for_each(VecDeque::clear);
                schedule = planned(schedule.job, retries);
            }
            (_, None) => {}
            (Turn::Runs, Some(test)) => {
                schedule.record(test, Attempt { board, result: result(test, answer(board, test)) });
            }
            (Turn::Dies, Some(test)) => {
                schedule.record(test, Attempt { board, result: result(test, Verdict::Error) });
                schedule.give_back(board, &Vec::from(std::mem::take(&mut held[board])));
                schedule.job.boards[board].close(&RigError::Echo { link: "it".to_owned() }.into());
            }
        }
    }
    assert!((0..boards).all(|board| held[board].is_empty() && !schedule.has_work_for(board)));
    let head =
        RunHead { ending: Ending::Finished, ..RunHead::new(Origin::Rig, Shard::WHOLE, None, true) };
    Outcome::of(RunRecord { head, jobs: vec![schedule.job] }).jobs.remove(0)
}

fn fails_if(condition: bool) -> Verdict {
    if condition { Verdict::Fail } else { Verdict::Pass }
}

fn tries(results: &JobOutcome, test: usize) -> Vec<(usize, Verdict)> {
    results.trails[test].tries.iter().map(|it| (it.board, it.verdict)).collect()
}

#[test]
fn twins_share_the_tests_and_none_runs_twice() {
    let results = run(&["a"; 4], 1, &[], |_, _| Verdict::Pass);
    let shares = (0..4).map(|board| results.attempts(board, Verdict::Pass)).collect_vec();
    assert_eq!(shares, [TESTS / 4; 4]);
}

#[test]
fn a_batch_is_a_stretch_of_the_chain_with_the_tests_that_it_runs_in_passing() {
    let entry = |test| PlannedTest { test, steps: if test % 4 == 3 { 100 } else { 0 } };
    let mut schedule = schedule(2, 0);
    schedule.follow(&(0..TESTS).rev().map(entry).collect_vec());
    arrive(&mut schedule, 0, "a");
    assert_eq!(schedule.take(0, 10).tests, [39, 38, 37, 36]);
    assert_eq!(schedule.take(0, 200).tests, (28..36).rev().collect_vec());
}

#[test]
fn an_identical_board_that_passes_names_the_faulty_board_and_clears_nothing() {
    use Verdict::{Fail, Pass};
    let results = run(&["a"; 2], 1, &[], |board, test| fails_if(board == 0 && test == 0));
    assert_eq!(tries(&results, 0), [(0, Fail), (0, Fail), (1, Pass)]);
    assert_eq!(
        (results.count(Fail), results.flaky(), results.blame(0), results.blame(1)),
        (1, 0, 1, 0)
    );
}

#[test]
fn a_fault_of_the_firmware_blames_no_board() {
    let results = run(&["a"; 3], 2, &[], |_, test| fails_if(test == 0));
    assert_eq!(tries(&results, 0).len(), 1 + 2 + 1);
    assert!((0..3).all(|board| results.blame(board) == 0) && results.flaky() == 0);
}

#[test]
fn a_failure_and_then_a_pass_is_flaky_and_still_a_failure() {
    let mut is_first = true;
    let results =
        run(&["a"; 2], 3, &[], |_, test| fails_if(test == 0 && std::mem::take(&mut is_first)));
    assert_eq!(tries(&results, 0), [(0, Verdict::Fail), (0, Verdict::Pass)]);
    assert_eq!((results.results[0].verdict, results.flaky()), (Verdict::Fail, 1));
    assert_eq!(results.conclusion(false).exit_status(), 1);
}

#[test]
fn without_retries_a_failure_runs_once() {
    assert_eq!(tries(&run(&["a"; 2], 0, &[], |_, test| fails_if(test == 0)), 0).len(), 1);
}

#[test]
fn an_error_is_tried_on_other_twins_and_not_for_ever() {
    let results =
        run(&["a"; 2], 1, &[], |_, test| if test == 0 { Verdict::Error } else { Verdict::Pass });
    assert_eq!(tries(&results, 0), [0, 1, 0].map(|board| (board, Verdict::Error)));
    assert_eq!(results.conclusion(false).exit_status(), 3);
}

#[test]
fn an_error_with_no_evidence_against_the_rig_is_not_run_again() {
    let mut schedule = schedule(2, 1);
    arrive(&mut schedule, 0, "a");
    let test = schedule.take(0, 1).tests[0];
    let result = TestResult { is_interrupted: false, ..result(test, Verdict::Error) };
    schedule.record(test, Attempt { board: 0, result });
    assert!(need(&schedule.job, 0, test) == Need::Nothing);
}

#[test]
fn a_board_of_another_build_stands_in_for_nobody() {
    let results = run(&["a", "b"], 1, &[(1, Turn::Dies)], |_, _| Verdict::Pass);
    assert_eq!(results.count(Verdict::Error), TESTS);
}

fn turns(choices: &'static [Turn]) -> impl Strategy<Value = Vec<(usize, Turn)>> {
    let turn = prop_oneof![15 => Just(Turn::Runs), 1 => prop::sample::select(choices)];
    prop::collection::vec((0..4usize, turn), 0..150)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, ..ProptestConfig::default() })]

    #[test]
    fn no_order_of_events_changes_a_verdict(turns in turns(&[Turn::Killed]), retries in 0..3usize) {
        let answer = |board, test| fails_if(test % 9 == 0 || (board == 3 && test % 4 == 0));
        let results = run(&["a", "a", "a", "b"], retries, &turns, answer);
        let verdicts = results.results.iter().map(|result| result.verdict).collect_vec();
        prop_assert_eq!(verdicts, (0..TESTS).map(|test| answer(3, test)).collect_vec());
        prop_assert_eq!((0..4).map(|board| results.blame(board)).collect_vec(), [0, 0, 0, 8]);
        prop_assert_eq!(results.flaky(), 0);
    }

    #[test]
    fn while_an_identical_board_lives_each_test_passes_exactly_once(turns in turns(&[Turn::Killed, Turn::Dies])) {
        let turns = turns.into_iter().filter(|&(board, turn)| board < 2 || !matches!(turn, Turn::Dies));
        let results = run(&["a"; 4], 1, &turns.collect_vec(), |_, _| Verdict::Pass);
        for test in 0..TESTS {
            prop_assert_eq!(tries(&results, test).iter().filter(|it| it.1 == Verdict::Pass).count(), 1);
        }
        prop_assert_eq!(results.conclusion(true).exit_status(), 0);
    }
}
