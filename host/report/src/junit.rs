//! An outcome as JUnit XML: a `testsuite` for each job, and a `testcase` for each test.
//!
//! A CI system may read nothing but this file. So whatever keeps a run from passing is a failure or
//! an error here too, in a `testcase` of its own if it is no test's.

use std::io::{self, Write};
use std::time::Duration;

use hil_run::runner::{TestResult, Verdict};
use hil_run::store::{Conclusion, JobOutcome, Outcome, Reason, Trail};
use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::reasons::{explain, headline, notes, scope};
use crate::rig::attempt_lines;
use crate::rig::text::{board_notes, kind};
use crate::text::inert;

/// The `testcase`s that are held at once.
const CASES_AT_ONCE: usize = 1_024;
/// The end of the element that a job's tests follow. No text can hold it, as that is escaped.
const BEFORE_TESTS: &str = "</properties>";

/// quick-junit writes only whole reports. So it writes one with the right counts and no tests, and
/// the tests are put in a few at a time.
pub fn write(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    let frame = frame(outcome);
    let mut parts = frame.split_inclusive(BEFORE_TESTS);
    for (job, part) in outcome.jobs.iter().zip(&mut parts) {
        out.write_all(part.as_bytes())?;
        let cases =
            job.tests().map(|(result, trail)| test_case(job, result, trail, outcome.is_strict));
        for cases in &cases.chunks(CASES_AT_ONCE) {
            out.write_all(elements(cases).as_bytes())?;
        }
    }
    parts.try_for_each(|rest| out.write_all(rest.as_bytes()))
}

fn elements(cases: impl Iterator<Item = TestCase>) -> String {
    let (mut report, mut suite) = (Report::new(""), TestSuite::new(""));
    suite.add_property(("", "")).add_test_cases(cases);
    let text = report.add_test_suite(suite).to_string().expect("writing to a string cannot fail");
    let inside = text.split_once(BEFORE_TESTS).and_then(|it| it.1.rsplit_once("</testsuite>"));
    inside.expect("it has a suite with properties").0.trim_end().to_owned()
}

fn frame(outcome: &Outcome) -> String {
    let mut report = Report::new("hil");
    report.set_time(outcome.runs.iter().map(|run| run.duration).max().unwrap_or_default());
    report.add_test_suites(outcome.jobs.iter().map(|job| suite(outcome, job)));
    if let cases = reason_cases(outcome.own_reasons(), outcome.is_strict).collect_vec()
        && !cases.is_empty()
    {
        let mut own = TestSuite::new("hil");
        own.add_test_cases(cases);
        report.add_test_suite(own);
    }
    let text = report.to_string().expect("writing to a string cannot fail");
    // Jenkins' schema, the strictest in use, lets a `testsuite` count what is skipped, but not the root.
    text.replacen(&format!(" skipped=\"{}\"", report.skipped), "", 1)
}

fn suite(outcome: &Outcome, job: &JobOutcome) -> TestSuite {
    let own_scope = scope(outcome, std::slice::from_ref(job))
        .filter(|_| job.head.is_selection || job.head.is_saved_steps);
    let name = own_scope.map(|scope| format!(" ({scope})")).unwrap_or_default();
    let mut suite = TestSuite::new(inert(&format!("{}{name}", job.head.name)));
    suite.set_time(job.duration).add_properties([
        ("verdict", &*headline(outcome.conclusion(), scope(outcome, &outcome.jobs))),
        ("target", &crate::run::target(job)),
        ("model_hash", &job.head.model_hash),
        ("suite_hash", &job.head.suite_hash),
    ]);
    suite.add_properties(job.target().map(|target| ("build_id", &*target.build_id)));
    for board in &job.boards {
        let text = format!("{} ({}), build {}", board.name, kind(board), board.build());
        suite.add_property(("board", &*inert(&text)));
    }
    let is_strict = outcome.is_strict;
    for (result, trail) in job.tests() {
        suite.add_test_case(TestCase::new("", status(job, result, trail, is_strict).0));
        suite.test_cases.clear();
    }
    let has_errors = suite.errors > 0;
    let is_in_no_test = |reason: &Reason| match reason {
        Reason::FailedTests(_) | Reason::Errors(_) | Reason::OpenTests { .. } => false,
        Reason::RigFailed(_) | Reason::Unfinished(_) => !has_errors,
        _ => true,
    };
    suite.add_test_cases(reason_cases(job.reasons().into_iter().filter(is_in_no_test), is_strict));
    let remarks = board_notes(job) + &inert(&notes(job).join("\n"));
    if !remarks.is_empty() {
        suite.set_system_err(remarks);
    }
    suite
}

fn reason_cases<'r>(
    reasons: impl IntoIterator<Item = Reason<'r>>,
    is_strict: bool,
) -> impl Iterator<Item = TestCase> {
    reasons.into_iter().filter_map(move |reason| {
        let mut status = TestCaseStatus::non_success(match reason.conclusion(is_strict) {
            Conclusion::Passed => return None,
            Conclusion::Incomplete | Conclusion::Failed => NonSuccessKind::Failure,
            Conclusion::NoVerdict | Conclusion::Rejected => NonSuccessKind::Error,
        });
        let explanation = explain(reason);
        status.set_message(inert(&explanation.message)).set_description(explanation.lines());
        let about = match reason {
            Reason::BrokenInvariant(fault) => &fault.clause,
            Reason::FaultAtShutdown { board, .. } | Reason::NotSafe { board, .. } => board,
            Reason::UntestedOperation(name) | Reason::MissingOperation(name) => name,
            _ => "",
        };
        let name = format!("{} {about}", explanation.kind);
        let mut case = TestCase::new(inert(name.trim_end()), status);
        case.set_classname("hil");
        Some(case)
    })
}

/// With the words that its message starts with.
fn status(
    job: &JobOutcome,
    result: &TestResult,
    trail: &Trail,
    is_strict: bool,
) -> (TestCaseStatus, String) {
    let (failure, error) = (NonSuccessKind::Failure, NonSuccessKind::Error);
    let name = result.verdict.name().to_owned();
    match (result.verdict, trail.board) {
        (Verdict::Pass, _) => (TestCaseStatus::success(), name),
        (Verdict::Fail, Some(board)) => {
            let verdict = if trail.is_flaky { "flaky" } else { "fail" };
            (
                TestCaseStatus::non_success(failure),
                format!("{verdict} on {}", job.boards[board].name),
            )
        }
        (Verdict::Fail | Verdict::Error, _) => (TestCaseStatus::non_success(error), name),
        (_, None) => (TestCaseStatus::non_success(error), "not run".to_owned()),
        (Verdict::Waived, _) => (TestCaseStatus::skipped(), name),
        _ if is_strict && job.unfinished.is_none() => (TestCaseStatus::non_success(failure), name),
        _ => (TestCaseStatus::skipped(), name),
    }
}

fn test_case(job: &JobOutcome, result: &TestResult, trail: &Trail, is_strict: bool) -> TestCase {
    let (mut status, label) = status(job, result, trail, is_strict);
    if let Some(message) = &result.message {
        status.set_message(inert(&format!("{label}: {message}")));
        status.set_description(crate::result::details(result, job.rerun(trail)));
    }
    let mut case = TestCase::new(inert(&result.id), status);
    case.set_classname(&*result.operation).set_time(Duration::from_micros(result.micros));
    let oracles = result.oracles.iter().map(|it| format!("oracle: {}", crate::oracles::ruling(it)));
    let attempts = attempt_lines(job, trail).into_iter().map(|line| format!("attempt: {line}"));
    if let remarks = oracles.chain(attempts).join("\n")
        && !remarks.is_empty()
    {
        case.set_system_err(inert(&remarks));
    }
    if !result.logs.is_empty() {
        case.set_system_out(inert(&result.logs.join("\n")));
    }
    case
}
