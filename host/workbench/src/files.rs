//! Follows the project's files as they are saved, and the store as other commands add to it.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, SystemTime};

use crate::shared::{Action, Shared};
use crate::status::Purpose;
use crate::{generation, target};

/// Polling works alike on every system and network drive, and the files are few.
const POLL: Duration = Duration::from_millis(200);
/// A rig writes to the store all the time, so that is looked at only every so many polls.
const STORE_POLLS: u64 = 10;

type Stamps = Vec<(PathBuf, Option<(SystemTime, u64)>)>;

fn stamps(paths: impl IntoIterator<Item = PathBuf>) -> Stamps {
    let stamp = |path: PathBuf| {
        let stamp = path.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok();
        // Merely reading a store leaves an empty journal for a moment.
        (path, stamp.filter(|it| it.1 > 0))
    };
    paths.into_iter().map(stamp).collect()
}

pub fn watch(shared: &Arc<Shared>) {
    let (mut files, mut runs) = (Stamps::new(), None);
    for round in 0.. {
        let source = shared.source();
        let now = stamps(source.watched.clone());
        if now != std::mem::replace(&mut files, now.clone()) {
            reload(shared);
        }
        let is_running =
            shared.status.borrow().usage.as_ref().is_some_and(|it| it.purpose == Purpose::Run);
        if round % STORE_POLLS == 0 && !is_running {
            let mut journal = source.store.clone().into_os_string();
            journal.push("-wal");
            let now = stamps([source.store.clone(), journal.into()]);
            if runs.replace(now.clone()).is_some_and(|before| before != now) {
                shared.update(|status| status.revisions.runs += 1);
                shared.renew_queue();
            }
        }
        thread::sleep(POLL);
    }
}

/// Reads the project again, and renews whatever has gone stale.
pub fn reload(shared: &Arc<Shared>) {
    // Of two at once, the one that has read earlier could be the last to store.
    let _alone = shared.reloading.lock();
    let options = &shared.options;
    let new = Arc::new(shared.project().source(&options.target, options.picture.as_deref()));
    let old = std::mem::replace(&mut shared.held().source, Arc::clone(&new));
    let (before, now) = (&old.versions, &new.versions);
    // A target must not go on under a model, a waiver or an address that no longer holds.
    let is_other_behaviour = before.behaviour != now.behaviour;
    let is_other_session =
        is_other_behaviour || before.oracles != now.oracles || before.picture != now.picture;
    shared.update(|status| {
        status.revisions.source += u64::from(old.json != new.json);
        status.revisions.oracles += u64::from(before.oracles != now.oracles);
        if is_other_behaviour {
            target::stop_driving(status);
        }
        if new.targets.iter().all(|it| Some(&it.name) != status.target.as_ref())
            && !new.targets.is_empty()
        {
            (status.target, status.is_armed) = (Some(new.targets[0].name.clone()), false);
        }
    });
    let is_first = before.tests.is_empty();
    if is_other_session && !is_first {
        shared.request(Action::Restart);
    }
    if before.tests != now.tests {
        generation::restart(shared);
    }
}
