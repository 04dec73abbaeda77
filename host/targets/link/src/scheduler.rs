//! What this computer has done to a target that runs on it. Only Linux tells.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::protocol::timers::Stopwatch;
use crate::{Child, Link};

/// The most that a deadline grows by. A hang that spins is kept waiting for a core, too.
const MAX_OVERTIME: Duration = Duration::from_secs(5);

/// Adds to a deadline the time in which the target was ready to run, and had no core.
#[derive(Default)]
pub(crate) struct Overtime {
    waited_before: Option<Duration>,
    used: Option<Stopwatch>,
}

impl Overtime {
    /// The target has fallen silent. Only the first call counts.
    pub fn begin(&mut self, link: &mut dyn Link) {
        self.waited_before.get_or_insert_with(|| waited(link).unwrap_or_default());
    }

    /// To be asked only once the deadline has passed.
    pub fn is_spent(&mut self, link: &mut dyn Link, now: Instant) -> bool {
        let owed = self.waited_before.and_then(|before| waited(link)?.checked_sub(before));
        let used = self.used.get_or_insert(Stopwatch::start(now)).read(now);
        used >= owed.unwrap_or_default().min(MAX_OVERTIME)
    }
}

/// The time that the target's threads have spent on a run queue, which proc(5) gives in nanoseconds.
pub(crate) fn waited(link: &mut dyn Link) -> Option<Duration> {
    let waited = |thread: PathBuf| {
        fs::read_to_string(thread.join("schedstat")).ok()?.split(' ').nth(1)?.parse().ok()
    };
    let times = threads(link.process()?.id()).into_iter().filter_map(waited);
    times.map(Duration::from_nanos).reduce(Duration::saturating_add)
}

/// Whether a signal or a debugger has stopped the process.
pub(crate) fn is_stopped(process: &Child) -> bool {
    threads(process.id()).iter().any(|thread| {
        let status = fs::read_to_string(thread.join("status")).unwrap_or_default();
        status.contains("\nState:\tT") || status.contains("\nState:\tt")
    })
}

/// The folders of a process's threads, and of its descendants': it may be a script that wraps the target.
fn threads(process: u32) -> Vec<PathBuf> {
    let mut all = Vec::new();
    for thread in fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
        let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        all.extend(children.split(' ').filter_map(|child| child.parse().ok()).flat_map(threads));
        all.push(thread.path());
    }
    all
}
