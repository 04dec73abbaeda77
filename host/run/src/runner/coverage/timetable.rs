//! When each operation is due to be timed.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hil_model::Model;

/// An operation is timed at its first call, and again each time that its calls have grown so many
/// times. To send every call alone would make a run several times as long.
const GAP: usize = 64;

/// Clones count together, so that identical boards need not each time every operation.
#[derive(Clone)]
pub struct Timetable(Arc<[Entry]>);

#[derive(Default)]
struct Entry {
    calls: AtomicUsize,
    /// The calls after which it is timed again.
    due: AtomicUsize,
}

impl Timetable {
    pub fn new(model: &Model) -> Timetable {
        Timetable(model.operations.iter().map(|_| Entry::default()).collect())
    }

    pub(super) fn count_call(&self, operation: usize) {
        self.0[operation].calls.fetch_add(1, Relaxed);
    }

    pub(super) fn is_due(&self, operation: usize) -> bool {
        let Entry { calls, due } = &self.0[operation];
        calls.load(Relaxed) >= due.load(Relaxed)
    }

    /// Two boards may have timed it at once, which moves it on no further than one.
    pub(super) fn mark_timed(&self, operation: usize) {
        let Entry { calls, due } = &self.0[operation];
        due.store(GAP.saturating_pow(calls.load(Relaxed).max(1).ilog(GAP) + 1), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twins_time_an_operation_between_them_at_ever_longer_gaps() {
        let own = Timetable([Entry::default()].into());
        let peers = [own.clone(), own];
        let is_timed = |call: &usize| {
            let is_due = peers[call % 2].is_due(0);
            peers.iter().filter(|_| is_due).for_each(|peer| peer.mark_timed(0));
            peers[call % 2].count_call(0);
            is_due
        };
        assert_eq!((0..5_000).filter(is_timed).collect::<Vec<_>>(), [0, 64, 4_096]);
    }
}
