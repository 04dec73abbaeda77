//! Lets a caller follow long work, and end it early.
//!
//! Cancelled work unwinds from its next [`checkpoint`], as it does in rust-analyzer. So no search has
//! to pass the news up, and none can mistake it for an answer. The evaluator and the solver have
//! the checkpoints, which covers whatever uses them.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

pub trait Watcher: Send + Sync {
    /// Asked every millisecond or so.
    fn is_cancelled(&self) -> bool;

    /// The work on `task` has come to `done` of its parts, of which there are `total` if that is known.
    fn progress(&self, task: &'static str, done: usize, total: Option<usize>);
}

#[derive(Debug, PartialEq, Eq)]
pub struct Cancelled;

thread_local! {
    static WATCHER: RefCell<Option<Arc<dyn Watcher>>> = const { RefCell::new(None) };
}

/// Does `work` on this thread. If it is cancelled, it must leave nothing behind that is half changed.
pub fn watched<T>(
    watcher: Option<Arc<dyn Watcher>>,
    work: impl FnOnce() -> T,
) -> Result<T, Cancelled> {
    let outer = WATCHER.replace(watcher);
    let result = catch_unwind(AssertUnwindSafe(work));
    WATCHER.set(outer);
    result.map_err(|cause| if cause.is::<Cancelled>() { Cancelled } else { resume_unwind(cause) })
}

/// That of this thread, to hand to another that shares its work.
pub fn watcher() -> Option<Arc<dyn Watcher>> {
    WATCHER.with_borrow(Clone::clone)
}

/// Where panics abort, nothing can unwind, so work goes on to its end.
pub fn is_cancelled() -> bool {
    cfg!(panic = "unwind")
        && WATCHER.with_borrow(|it| it.as_ref().is_some_and(|it| it.is_cancelled()))
}

/// Does not return if the work is cancelled.
pub fn checkpoint() {
    if is_cancelled() {
        resume_unwind(Box::new(Cancelled));
    }
}

/// See [`Watcher::progress`]. It is a checkpoint too.
pub fn progress(task: &'static str, done: usize, total: Option<usize>) {
    if let Some(watcher) = watcher() {
        watcher.progress(task, done, total);
    }
    checkpoint();
}
