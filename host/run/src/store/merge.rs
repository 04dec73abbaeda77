//! Puts the shards of a run together, if they belong together.

use std::collections::BTreeSet;

use hil_model::Diagnostic;
use itertools::Itertools;

use crate::runner::Coverage;
use crate::store::{Firmware, JobOutcome, Origin, Outcome};

/// `shards`, of which there is at least one, are each of one run, and come with the place where they were found.
pub fn merge(mut shards: Vec<(String, Outcome)>) -> Result<Outcome, Diagnostic> {
    shards.sort_by_key(|(_, run)| run.runs[0].shard.index);
    // A shard that never came to its jobs has nothing to merge, and decides for all.
    if let Some(index) = shards.iter().position(|(_, run)| run.jobs.is_empty()) {
        return Ok(shards.swap_remove(index).1);
    }
    check(&shards)?;
    let is_sharded = shards.len() > 1;
    let results = shards.into_iter().map(|(_, mut run)| {
        for board in run.jobs.iter_mut().flat_map(|job| &mut job.boards).filter(|_| is_sharded) {
            board.name = format!("{} (shard {})", board.name, run.runs[0].shard.index);
        }
        run
    });
    let mut merged = results.reduce(join).expect("there is at least one shard");
    merged.jobs.iter_mut().try_for_each(put_in_order)?;
    Ok(merged)
}

fn check(shards: &[(String, Outcome)]) -> Result<(), Diagnostic> {
    let name = |(place, run): &(String, Outcome)| format!("{place} (shard {})", run.runs[0].shard);
    for (a, b) in shards.iter().tuple_combinations() {
        if let Some(difference) = difference(&a.1, &b.1) {
            return Err(Diagnostic::error(format!(
                "{} and {} do not belong together: {difference}",
                name(a),
                name(b)
            ))
            .help("run all shards from one checkout and one build of the firmware"));
        }
        if a.1.runs[0].shard == b.1.runs[0].shard {
            return Err(Diagnostic::error(format!(
                "a shard is there twice: {} and {}",
                name(a),
                name(b)
            ))
            .help("give each shard once"));
        }
    }
    let count = shards[0].1.runs[0].shard.count;
    let present: BTreeSet<_> = shards.iter().map(|(_, run)| run.runs[0].shard.index).collect();
    let absent = (1..=count).filter(|index| !present.contains(index)).collect_vec();
    let message = match absent.as_slice() {
        [] => return Ok(()),
        [only] => format!("shard {only} of {count} is missing"),
        several => format!("shards {} of {count} are missing", several.iter().join(", ")),
    };
    let help = "give the store of every shard, or `--shard I/N` for a report of one alone";
    Err(Diagnostic::error(message).help(help))
}

fn difference(a: &Outcome, b: &Outcome) -> Option<String> {
    fn names(run: &Outcome) -> Vec<&str> {
        run.jobs.iter().map(|job| &*job.head.name).collect()
    }
    let differences = [
        (a.runs[0].shard.count != b.runs[0].shard.count, "their numbers of shards differ"),
        (a.runs[0].label != b.runs[0].label, "their labels differ"),
        (a.runs[0].tool != b.runs[0].tool, "different releases of hil ran them"),
        (a.runs[0].origin != b.runs[0].origin, "one is of `hil run`, and one of `hil rig`"),
        // The job of a `hil run` is named after its target, which each host may call its own way.
        (a.runs[0].origin == Origin::Rig && names(a) != names(b), "their jobs differ"),
    ];
    let of_runs =
        differences.into_iter().find_map(|(differs, how)| differs.then(|| how.to_owned()));
    of_runs.or_else(|| {
        a.jobs.iter().zip(&b.jobs).find_map(|(a, b)| {
            let (ours, theirs) = (firmware(a), firmware(b));
            let is_other = ours != theirs && !ours.is_empty() && !theirs.is_empty();
            let what = a.head.difference(&b.head).or(is_other.then_some("firmware"))?;
            Some(format!("the {what} of `{}` differs", a.head.name))
        })
    })
}

/// What a job's boards ran, and whether they were real. It is empty where none was reached.
fn firmware(job: &JobOutcome) -> BTreeSet<(&str, &[String], bool)> {
    let setups = job.boards.iter().filter_map(|board| board.setup.as_ref());
    let built = setups.filter(|setup| setup.firmware != Firmware::Unbuilt);
    built.map(|it| (it.firmware.id(), it.firmware.args(), it.is_physical)).collect()
}

fn join(mut all: Outcome, more: Outcome) -> Outcome {
    all.is_strict |= more.is_strict;
    all.runs.extend(more.runs);
    for (job, mut more) in all.jobs.iter_mut().zip(more.jobs) {
        let offset = job.boards.len();
        for trail in &mut more.trails {
            let tried = trail.tries.iter_mut().map(|it| &mut it.board);
            tried.chain(&mut trail.board).chain(&mut trail.blamed).for_each(|it| *it += offset);
        }
        job.boards.extend(more.boards);
        job.trails.extend(more.trails);
        job.pools = job.pools.max(more.pools);
        job.results.extend(more.results);
        job.shrunk.extend(more.shrunk);
        job.coverage = job.coverage.take().into_iter().chain(more.coverage).reduce(Coverage::merge);
        job.loss = job.loss.take().or(more.loss);
        job.unfinished = job.unfinished.or(more.unfinished);
        job.duration = job.duration.max(more.duration);
    }
    all
}

fn put_in_order(job: &mut JobOutcome) -> Result<(), Diagnostic> {
    if !job.trails.is_sorted_by_key(|trail| trail.position) {
        let tests = job.results.drain(..).zip(job.trails.drain(..));
        (job.results, job.trails) = tests.sorted_by_key(|(_, trail)| trail.position).unzip();
    }
    if job.trails.iter().map(|trail| trail.position).eq(0..job.head.selected) {
        return Ok(());
    }
    Err(Diagnostic::error(format!("the shards of `{}` do not hold each test once", job.head.name))
        .help("run all shards with one build of hil"))
}
