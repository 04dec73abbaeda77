//! A rig's results, for people.

use hil_run::runner::Verdict;
use hil_run::store::{Board, JobOutcome, Outcome, RunHead, Shard};
use itertools::Itertools;

use super::date;
use crate::reasons::{self, closing_lines, coloured, scope};
use crate::run::coverage;
use crate::text::{counted, inert, table};

/// A line about one board of a job, as the rig runs.
pub fn event(job: &str, board: &str, what: &str) -> String {
    inert(&format!("{job} on {board}: {what}\n"))
}

pub fn summary(outcome: &Outcome, is_verbose: bool) -> String {
    let jobs = outcome.jobs.iter().map(|job| self::job(job, outcome, is_verbose));
    let runs = outcome.runs.iter().map(run).join("");
    let total = |count: fn(&JobOutcome) -> usize| outcome.jobs.iter().map(count).sum();
    let counts =
        counts(|it| outcome.count(it), total(JobOutcome::flaky), total(JobOutcome::not_run));
    let named = |is_named: fn(&JobOutcome, usize) -> bool, title: &str| {
        let boards = outcome.jobs.iter().flat_map(|job| {
            (0..job.boards.len())
                .filter(move |&it| is_named(job, it))
                .map(|it| &job.boards[it].name)
        });
        let names = boards.unique().join(", ");
        if names.is_empty() { names } else { inert(&format!("; {title}: {names}")) }
    };
    format!(
        "{}{runs}{}{}: {}: {counts}{}{}\n",
        jobs.format(""),
        closing_lines(outcome),
        coloured(outcome.conclusion(), scope(outcome, &outcome.jobs)),
        counted(outcome.jobs.len(), "job"),
        named(|job, board| job.blame(board) > 0, "faulty"),
        named(|job, board| job.boards[board].set_aside.is_some(), "set aside"),
    )
}

fn run(run: &RunHead) -> String {
    let remarks = [
        run.label.as_ref().map(|label| format!("label {label}")),
        (run.shard != Shard::WHOLE).then(|| format!("shard {}", run.shard)),
        (run.resumptions > 0)
            .then(|| format!("resumed {}", counted(run.resumptions as usize, "time"))),
        run.ending
            .cause()
            .filter(|_| run.rejection.is_none())
            .map(|cause| format!("UNFINISHED: {cause}")),
    ];
    let remarks = remarks.iter().flatten().map(|remark| format!(", {remark}")).join("");
    let (started, seconds) = (date(run.started), run.duration.as_secs_f64());
    inert(&format!("run {} on {}, {started}, {seconds:.1} s{remarks}\n", run.id, run.host))
}

fn counts(count: impl Fn(Verdict) -> usize, flaky: usize, not_run: usize) -> String {
    let text = |(verdict, count): (Verdict, usize)| match verdict {
        Verdict::Fail if flaky > 0 => format!("{count} fail ({flaky} flaky)"),
        _ => format!("{count} {}", verdict.name()),
    };
    let not_run = if not_run > 0 { format!(" ({not_run} not run)") } else { String::new() };
    crate::run::counts(count).into_iter().map(text).join(", ") + &not_run
}

fn job(job: &JobOutcome, outcome: &Outcome, is_verbose: bool) -> String {
    let name = inert(&job.head.name);
    if job.is_elsewhere() {
        return format!(
            "{name}: its {} are in other shards\n\n",
            counted(job.head.selected, "test")
        );
    }
    let counts = counts(|verdict| job.count(verdict), job.flaky(), job.not_run());
    format!(
        "{}{}{}{}{}{} {name}: {counts}; {}\n\n",
        crate::findings::text(job, true, is_verbose),
        boards(job),
        job.coverage.iter().map(coverage::brief).join(""),
        board_notes(job),
        reasons::lines(job),
        coloured(job.conclusion(outcome.is_strict), scope(outcome, std::slice::from_ref(job))),
        counted(job.steps(), "step"),
    )
}

fn boards(job: &JobOutcome) -> String {
    const COLUMNS: [Verdict; 3] = [Verdict::Pass, Verdict::Fail, Verdict::Error];
    let header = ["board", "kind", "build"].into_iter().chain(COLUMNS.map(Verdict::name));
    let row = |(index, board): (usize, &Board)| {
        let counts = COLUMNS.map(|verdict| job.attempts(index, verdict).to_string());
        [[inert(&board.name), kind(board).to_owned(), inert(&board.build())], counts].concat()
    };
    let rows = job.boards.iter().enumerate().map(row);
    table(&[header.map(str::to_owned).collect()].into_iter().chain(rows).collect_vec())
}

pub(crate) fn kind(board: &Board) -> &'static str {
    match &board.info {
        None => "not reached",
        Some(info) if info.emulated => "emulated",
        Some(info) if info.physical => "physical",
        Some(_) => "host process",
    }
}

pub(crate) fn board_notes(job: &JobOutcome) -> String {
    let mut notes = Vec::new();
    for (index, board) in job.boards.iter().enumerate() {
        if let blame @ 1.. = job.blame(index) {
            let (name, tests) = (&board.name, counted(blame, "test"));
            notes.push(format!("{name} is faulty: it fails {tests} that another board passes"));
        }
        if let Some(cause) = board.set_aside.as_ref().filter(|_| board.unconfirmed.is_none()) {
            notes.push(format!("{} was set aside: {}", board.name, cause.message));
            notes.extend(cause.help.iter().map(|help| format!("  help: {help}")));
        }
    }
    if job.pools > 1 && job.head.is_spread {
        notes.push(format!(
            "the boards are of {} builds or kinds, and each of those runs every test",
            job.pools
        ));
    }
    if let count @ 1.. =
        job.tests().filter(|(result, trail)| trail.follows_an_error(result)).count()
    {
        notes.push(format!("{} ran again after an error of the rig", counted(count, "test")));
    }
    notes.iter().map(|note| inert(note) + "\n").collect()
}
