//! Shares a batch of states among threads.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::thread;

use hil_model::watch;

use crate::explore::worker::{Report, Shared, Worker};
use crate::tuning::{MAX_SUCCESSOR_BYTES, MIN_STATES_PER_THREAD, RUNS_PER_THREAD};

/// The evaluator recurses over the model. Untouched pages cost nothing but addresses.
const STACK_BYTES: usize = 128 << 20;
/// The addresses that glibc's allocator sets aside for each thread.
const ARENA_BYTES: usize = 128 << 20;

/// As many as are wanted, but under `ulimit -v` no more than fit in a quarter of the limit.
pub fn count(wanted: Option<NonZeroUsize>) -> usize {
    let wanted = wanted.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from);
    wanted.min(1 + address_limit() / 4 / (STACK_BYTES + ARENA_BYTES))
}

fn address_limit() -> usize {
    #[cfg(unix)]
    {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the call only fills in `limit`.
        if unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) } == 0 {
            return limit.rlim_cur.try_into().unwrap_or(usize::MAX);
        }
    }
    usize::MAX
}

/// How many threads a batch of this many states is worth.
pub fn worthwhile(states: usize) -> usize {
    (states / MIN_STATES_PER_THREAD).max(1)
}

/// Reports on runs of `batch`, each with its first state, in order. The last states are left
/// out once the reports have grown large.
pub fn visit(shared: &Shared, workers: &mut [Worker], batch: Range<u32>) -> Vec<(u32, Report)> {
    let run_len = (batch.len() as u32).div_ceil(workers.len() as u32 * RUNS_PER_THREAD);
    let (runs, bytes) = (AtomicU32::new(0), AtomicUsize::new(0));
    let work = |worker: &mut Worker| {
        worker.begin_batch(shared);
        let mut reports = Vec::new();
        while bytes.load(Relaxed) <= MAX_SUCCESSOR_BYTES {
            let start = batch.start.saturating_add(runs.fetch_add(1, Relaxed) * run_len);
            if start >= batch.end {
                break;
            }
            let run = start..batch.end.min(start.saturating_add(run_len));
            let report = worker.visit(shared, run.clone());
            // What follows a run that was cut short would be thrown away.
            let is_cut = report.visits.len() < run.len();
            let size = report.successors.rows().bytes();
            bytes.fetch_add(if is_cut { MAX_SUCCESSOR_BYTES + 1 } else { size }, Relaxed);
            reports.push((start, report));
        }
        reports
    };
    let (own, others) = workers.split_first_mut().expect("there is a worker");
    thread::scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        let start = |worker| {
            let watcher = watch::watcher();
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, move || watch::watched(watcher, || work(worker)))
                .ok()
        };
        let helpers: Vec<_> = others.iter_mut().filter_map(start).collect();
        let mut reports = work(own);
        for helper in helpers {
            let own = helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            reports.extend(own.unwrap_or_default());
        }
        // A helper that was cancelled has left a gap.
        watch::checkpoint();
        reports.sort_by_key(|&(start, _)| start);
        reports
    })
}
