//! The words for a conclusion and its reasons, which all reports share.

use console::style;
use hil_run::runner::{ModelFault, TestResult, Verdict};
use hil_run::store::{Conclusion, JobOutcome, Origin, Outcome, Problem, Reason, Shard};
use hil_suite::Guarantee;
use itertools::Itertools;
use serde::Serialize;

use crate::text::{call_list, counted, inert};

#[derive(Serialize)]
pub struct Explanation {
    /// For programs.
    pub kind: &'static str,
    pub message: String,
    /// The one thing that removes the reason.
    pub help: Option<String>,
}

pub fn explain(reason: Reason) -> Explanation {
    let plain = |kind, message| Explanation { kind, message, help: None };
    let with_help =
        |kind, message, help: &str| Explanation { kind, message, help: Some(help.to_owned()) };
    let of_problem = |kind, preface: &str, Problem { message, help }: &Problem| Explanation {
        kind,
        message: format!("{preface}{message}"),
        help: help.clone(),
    };
    match reason {
        Reason::Rejected(problem) => of_problem("rejected", "", problem),
        Reason::FailedTests(count) => plain("failed", format!("{} failed", counted(count, "test"))),
        Reason::BrokenInvariant(fault) => with_help(
            "broken-invariant",
            model_fault(fault),
            "correct the model: a controller that follows it is unsafe",
        ),
        Reason::FaultAtShutdown { board, account } => plain(
            "fault-at-shutdown",
            format!("the controller on {board} failed outside any test: {account}"),
        ),
        Reason::RigFailed(problem) => of_problem("rig-failed", "the rig failed: ", problem),
        Reason::NotSafe { board, problem } => {
            of_problem("not-safe", &format!("{board}: "), problem)
        }
        Reason::Errors(count) => {
            plain("errors", format!("{} ended in an error", counted(count, "test")))
        }
        Reason::Unfinished(cause) => plain("unfinished", format!("unfinished: {cause}")),
        Reason::Unwritten(problem) => of_problem("unwritten", "", problem),
        Reason::NoTests => plain("no-tests", "there was no test to run".to_owned()),
        Reason::NothingPassed => plain("nothing-passed", "no test passed".to_owned()),
        Reason::OpenTests { count, verdict, cause, help } => {
            let cause = cause.unwrap_or("the model promises nothing there");
            let usual = match verdict {
                Verdict::NeedsOracle => "decide with `hil oracle`",
                Verdict::Inconclusive => {
                    "narrow the choice that the model leaves to the controller, or hide fewer variables"
                }
                _ => "run them again",
            };
            with_help(
                verdict.name(),
                format!("{count} {}: {cause}", verdict.name()),
                help.unwrap_or(usual),
            )
        }
        Reason::UnknownClasses(count) => with_help(
            "unknown-classes",
            format!("{} unknown, and so without a test", counted(count, "class")),
            "`hil gen` says why for each; most need a higher `--effort`, or a `--scenario` that leads there",
        ),
        Reason::UntestedOperation(name) => with_help(
            "untested-operation",
            format!("`{name}` is untested: no valid call of it was found"),
            "correct the model so that it can be called; `hil gen --explain` says what rules it out",
        ),
        Reason::MissingOperation(name) => with_help(
            "missing-operation",
            format!("`{name}` is untested: the abstraction has it, and the refinement does not"),
            "write it in the refinement",
        ),
    }
}

pub fn model_fault(fault: &ModelFault) -> String {
    let labels = fault.requirements.iter().map(|name| format!(" ({name})")).join("");
    let (file, line) = (&fault.place.file, fault.place.line);
    format!(
        "the model breaks its own invariant: `{}`{labels} at {file}:{line} is false after {}",
        fault.clause,
        fault_trace(fault)
    )
}

pub fn fault_trace(fault: &ModelFault) -> String {
    let calls = call_list(&fault.calls);
    match &fault.start {
        None => ["INITIALISATION".to_owned()].into_iter().chain(calls).join("; "),
        Some(state) => format!("{}, where {state}", calls.join("; ")),
    }
}

impl Explanation {
    pub fn lines(&self) -> String {
        let help = self.help.iter().map(|help| format!("  help: {help}\n")).join("");
        inert(&format!("{}\n{help}", self.message))
    }
}

/// The job's reasons, but for those that its counts and its boards show, and then its notes.
pub fn lines(job: &JobOutcome) -> String {
    let is_news = |reason: &Reason| {
        !matches!(reason, Reason::FailedTests(_) | Reason::Errors(_) | Reason::RigFailed(_))
    };
    let reasons = job.reasons().into_iter().filter(is_news).map(|it| explain(it).lines());
    notes(job).iter().map(|note| inert(note) + "\n").chain(reasons).collect()
}

/// The same for the run as a whole, and what its strictness has done.
pub fn closing_lines(outcome: &Outcome) -> String {
    let own = outcome.own_reasons().into_iter().map(|it| explain(it).lines()).join("");
    own + match outcome.conclusion() {
        Conclusion::Incomplete => {
            "nothing failed, but something is open; `--no-strict`, or `strict = false` in hil.toml, accepts that\n"
        }
        Conclusion::Passed if outcome.all_reasons().any(Reason::is_open) => {
            "something is open, and accepted as the run is not strict\n"
        }
        _ => "",
    }
}

/// What a reader must know, although it is no reason against a pass.
pub fn notes(job: &JobOutcome) -> Vec<String> {
    let waived = job.results.iter().filter(|it| it.verdict == Verdict::Waived);
    let rationales = waived.filter_map(|it| it.message.as_deref()).sorted().dedup_with_count();
    let mut notes = rationales.map(|(count, why)| format!("{count} waived: {why}")).collect_vec();
    let is_excused =
        |result: &&TestResult| result.verdict == Verdict::Pass && result.chain.is_some();
    for result in job.results.iter().filter(is_excused) {
        let call = result.chain.iter().flat_map(|chain| chain.calls.last()).join("");
        notes.push(format!("{} passed alone, after {call} had failed on the way to it", result.id));
    }
    if let count @ 1.. = job.results.iter().filter(|it| it.injected.is_some()).count() {
        notes.push(format!("{count} injected: no calls lead to their states"));
    }
    if let count @ 1.. = job.head.stale_oracles.len() {
        let oracles = counted(count, "oracle");
        notes.push(format!("{oracles} stale, and passing nothing: `hil oracle list` says why"));
    }
    notes.extend(job.boards.iter().filter_map(|board| board.restarts.clone()).unique());
    let at_rest =
        job.boards.iter().flat_map(|board| &board.checked_only_at_rest).unique().join(", ");
    notes.extend(
        (!at_rest.is_empty())
            .then(|| format!("checked only at rest, not at every reading: {at_rest}")),
    );
    notes.extend(guarantee(job).map(|it| it.statement));
    notes
}

/// What a pass of the job proves, if it is of the whole suite.
pub fn guarantee(job: &JobOutcome) -> Option<Guarantee> {
    let is_whole = !job.head.is_selection && job.results.len() == job.suite_size();
    let guarantee = job.snapshot.guarantee.clone().filter(|_| is_whole)?;
    let unproved =
        [Verdict::Inconclusive, Verdict::Skipped, Verdict::Waived].map(|it| job.count(it));
    Some(match unproved.into_iter().sum() {
        count @ 1.. if guarantee.is_complete => {
            Guarantee::none(&format!("{} did not run as planned", counted(count, "test")))
        }
        _ => guarantee,
    })
}

/// What the verdict of `jobs` is about, where that is less than the whole of their suites.
pub fn scope(outcome: &Outcome, jobs: &[JobOutcome]) -> Option<String> {
    let (run, total) =
        (&outcome.runs[0], |count: fn(&JobOutcome) -> usize| jobs.iter().map(count).sum());
    let tests = || {
        let all = counted(total(JobOutcome::suite_size), "test");
        format!("{} of {all}", total(|job| job.results.len()))
    };
    let is_one_shard = outcome.runs.len() == 1 && run.shard != Shard::WHOLE;
    let is_selection = jobs.iter().any(|job| job.head.is_selection);
    let parts = [
        (run.origin == Origin::Soak).then(|| "a soak".to_owned()),
        (run.origin == Origin::Replay).then(|| "a replay".to_owned()),
        jobs.iter().any(|job| job.head.is_saved_steps).then(|| "saved steps".to_owned()),
        is_one_shard.then(|| format!("shard {}", run.shard)),
        (is_selection || is_one_shard)
            .then(|| format!("a selection of {}", tests()))
            .filter(|_| !jobs.is_empty()),
        (!run.jobs_left_out.is_empty() && jobs.len() == outcome.jobs.len())
            .then(|| format!("without {}", run.jobs_left_out.join(", "))),
    ];
    Some(parts.iter().flatten().join(", ")).filter(|scope| !scope.is_empty())
}

/// `PASSED`, or `PASSED (a selection of 3 of 470 tests)`.
pub fn headline(conclusion: Conclusion, scope: Option<String>) -> String {
    let scope = scope.map(|scope| inert(&format!(" ({scope})"))).unwrap_or_default();
    format!("{}{scope}", conclusion.headline())
}

/// The same, for a terminal.
pub fn coloured(conclusion: Conclusion, scope: Option<String>) -> String {
    let words = style(headline(conclusion, scope)).bold();
    match conclusion {
        Conclusion::Passed => words.green(),
        Conclusion::Incomplete => words.yellow(),
        _ => words.red(),
    }
    .to_string()
}
