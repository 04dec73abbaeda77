//! Makes the suite of the saved settings, and that of the unsaved edits, each on a thread.

use std::sync::Arc;
use std::thread;

use hil::settings::Edit;
use hil::{Cancel, Error, Event, Suite};

use crate::shared::Shared;
use crate::status::{Generation, Stage, Status};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Which {
    Saved,
    Draft,
}

impl Which {
    fn of(self, status: &mut Status) -> &mut Generation {
        match self {
            Which::Saved => &mut status.saved,
            Which::Draft => status.draft.get_or_insert_default(),
        }
    }
}

/// Starts both again.
pub fn restart(shared: &Arc<Shared>) {
    start(shared, Which::Saved, Vec::new());
    change_edits(shared, |_| {});
}

pub fn cancel(status: &mut Status) {
    let all = [&mut status.saved].into_iter().chain(&mut status.draft);
    for generation in all.filter(|it| it.stage == Stage::Busy) {
        generation.cancel.cancel();
        generation.stage = Stage::Cancelled;
    }
}

/// Adds an unsaved edit, in the place of any of the same key.
pub fn add_edit(shared: &Arc<Shared>, mut edit: Edit) -> Result<(), Error> {
    let earlier = shared.held().edits.iter().find(|it| it.key == edit.key).map(|it| it.was.clone());
    edit.was = earlier.unwrap_or(edit.was);
    shared.project().check_edits(std::slice::from_ref(&edit))?;
    change_edits(shared, |edits| {
        edits.retain(|it| it.key != edit.key);
        edits.extend(Some(edit).filter(|it| it.value != it.was));
    });
    Ok(())
}

pub fn change_edits(shared: &Arc<Shared>, change: impl FnOnce(&mut Vec<Edit>)) {
    let mut held = shared.held();
    change(&mut held.edits);
    shared.update(|status| status.revisions.edits += 1);
    if !held.edits.is_empty() {
        return start(shared, Which::Draft, held.edits.clone());
    }
    let was_shown = held.draft.take().is_some();
    shared.update(|status| {
        status.draft.take().into_iter().for_each(|draft| draft.cancel.cancel());
        status.revisions.tests += u64::from(was_shown);
    });
}

fn start(shared: &Arc<Shared>, which: Which, edits: Vec<Edit>) {
    let cancel = Cancel::default();
    shared.update(|status| {
        let generation = which.of(status);
        std::mem::replace(&mut generation.cancel, cancel.clone()).cancel();
        (generation.stage, generation.progress, generation.error) = (Stage::Busy, None, None);
    });
    let shared = Arc::clone(shared);
    thread::spawn(move || {
        let (follower, own) = (Arc::clone(&shared), cancel.clone());
        let follow = move |event: Event| {
            follower.update(|status| {
                if !own.is_cancelled() {
                    which.of(status).follow(event);
                }
            });
        };
        let project = shared.project_with(shared.context(cancel.clone(), follow));
        let made = project.preview(&edits, shared.mapped_target().map(|it| it.target).as_ref());
        finish(&shared, which, &cancel, made.map(|suite| (suite.cost(), Arc::new(suite))));
    });
}

fn finish(
    shared: &Shared,
    which: Which,
    cancel: &Cancel,
    made: Result<(serde_json::Value, Arc<Suite>), Error>,
) {
    let mut held = shared.held();
    let is_taken = shared.update(|status| {
        // Whoever has cancelled it has set the stage, and another may be under way.
        if cancel.is_cancelled() {
            return false;
        }
        let generation = which.of(status);
        match made {
            Ok((cost, suite)) => {
                (generation.stage, generation.cost) = (Stage::Done, Some(cost));
                *if which == Which::Saved { &mut held.saved } else { &mut held.draft } =
                    Some(suite);
                status.revisions.tests += 1;
            }
            Err(error) => {
                (generation.stage, generation.error) = (Stage::Failed, Some(error.json()))
            }
        }
        true
    });
    drop(held);
    if is_taken && which == Which::Saved {
        shared.renew_queue();
    }
}
