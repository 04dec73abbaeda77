//! Takes up a run that did not finish, if nothing that its verdicts rest on has changed.

use hil_model::Diagnostic;

use crate::rig::Failure;
use crate::rig::schedule::has_tests_left;
use crate::store::{
    Board, Ending, Firmware, JobRecord, Journal, Origin, Plan, Problem, RunHead, RunRecord, Store,
    StoreError,
};

/// The last run of these jobs, in this shard and under this label, unless it has finished.
pub fn unfinished(
    store: &Store,
    head: &RunHead,
    plans: &[Plan],
) -> Result<Option<i64>, StoreError> {
    let runs = match store.runs() {
        Err(error) if error.is_empty() => return Ok(None),
        runs => runs?,
    };
    let is_alike = |run: &&RunHead| {
        run.origin == Origin::Rig && (run.shard, &run.label) == (head.shard, &head.label)
    };
    for run in runs.iter().rev().filter(is_alike) {
        let stored = store.jobs(run.id)?;
        if stored.iter().map(|job| &job.name).eq(plans.iter().map(|plan| &plan.job.head.name)) {
            return Ok((run.ending != Ending::Finished).then_some(run.id));
        }
    }
    Ok(None)
}

pub fn resume(
    store: Store,
    id: i64,
    head: &RunHead,
    plans: Vec<Plan>,
) -> Result<(RunRecord, Journal), Failure> {
    let lock = store.lock_run(id)?;
    let mut record = store.run(id)?;
    let refusal = |what: String| {
        Diagnostic::error(format!("run {id} cannot be resumed: the {what} has changed"))
            .help("put it back as it was, or leave out `--resume` to start a new run")
    };
    if record.head.tool != head.tool {
        return Err(refusal("release of hil".to_owned()).into());
    }
    for (stored, plan) in record.jobs.iter_mut().zip(plans) {
        update(stored, plan.job, record.head.ending == Ending::Open).map_err(refusal)?;
    }
    record.head.resumptions += 1;
    record.head.is_strict |= head.is_strict;
    (record.head.rejection, record.head.unwritten) = (None, Vec::new());
    let journal = store.journal(&record.head, Some(lock));
    for (job, stored) in record.jobs.iter().enumerate() {
        for (number, board) in stored.boards.iter().enumerate() {
            journal.board(job, number, board);
        }
    }
    Ok((record, journal))
}

/// Brings the stored boards up to date. Boards may have been added, removed or repaired.
/// The error names what has changed and must not.
fn update(stored: &mut JobRecord, fresh: JobRecord, was_killed: bool) -> Result<(), String> {
    let name = &fresh.head.name;
    let spread = (stored.head.is_spread != fresh.head.is_spread).then_some("setting `spread`");
    if let Some(what) = stored.head.difference(&fresh.head).or(spread) {
        return Err(format!("{what} of `{name}`"));
    }
    let is_needed: Vec<bool> =
        (0..stored.boards.len()).map(|it| has_tests_left(stored, it)).collect();
    for (board, is_needed) in stored.boards.iter_mut().zip(is_needed) {
        let Some(now) = fresh.boards.iter().find(|now| now.name == board.name) else {
            let message = "it is no longer one of the job's boards".to_owned();
            board.set_aside.get_or_insert(Problem { message, help: None });
            continue;
        };
        let known =
            |board: &Board| board.setup.clone().filter(|it| it.firmware != Firmware::Unbuilt);
        match (known(board), known(now)) {
            (Some(then), Some(now)) if then != now => {
                let what = if then.firmware == now.firmware { "setup" } else { "firmware" };
                return Err(format!("{what} of `{}` in `{name}`", board.name));
            }
            (None, _) if now.setup.is_some() => board.setup.clone_from(&now.setup),
            _ => {}
        }
        if is_needed {
            board.set_aside.clone_from(&now.set_aside);
        } else if was_killed && board.set_aside.is_none() {
            // It is opened once more, as nobody has seen it reach its safe state.
            board.info = None;
        }
    }
    let is_new = |now: &Board| stored.boards.iter().all(|board| board.name != now.name);
    let added: Vec<Board> = fresh.boards.into_iter().filter(is_new).collect();
    stored.boards.extend(added);
    Ok(())
}
