//! Shows the progress of long computations, and ends them when the call is cancelled.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use hil_model::watch::{Watcher, watched};

use crate::context::Context;
use crate::error::Error;
use crate::event::Event;

/// Nobody needs to hear of work that is done by then.
const SILENCE: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(100);

struct Work {
    is_cancelled: Arc<AtomicBool>,
    position: Mutex<Position>,
}

#[derive(Clone)]
struct Position {
    task: &'static str,
    done: usize,
    total: Option<usize>,
}

impl Context {
    /// Does `work`, which only computes. It is called `task` until it names its own parts.
    pub(crate) fn watch<T>(
        &self,
        task: &'static str,
        work: impl FnOnce() -> T,
    ) -> Result<T, Error> {
        self.cancel.check()?;
        let position = Mutex::new(Position { task, done: 0, total: None });
        let watcher = Arc::new(Work { is_cancelled: self.cancel.flag(), position });
        let result = thread::scope(|scope| {
            // Dropping the sender says that the work has ended, however it did.
            let (_sender, ended) = mpsc::channel();
            // Without a thread to show it, the work is done all the same.
            let _ = thread::Builder::new().spawn_scoped(scope, || self.report(&watcher, ended));
            watched(Some(watcher.clone()), work)
        });
        self.cancel.check()?;
        Ok(result.expect("only a request cancels the work"))
    }

    fn report(&self, work: &Work, ended: Receiver<()>) {
        let goes_on = |time| ended.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
        if !goes_on(SILENCE) {
            return;
        }
        loop {
            let Position { task, done, total } = work.position().clone();
            self.observer.notify(Event::Working { task, done, total });
            if !goes_on(INTERVAL) {
                return self.observer.notify(Event::Worked);
            }
        }
    }
}

impl Work {
    fn position(&self) -> MutexGuard<'_, Position> {
        self.position.lock().expect("nothing here panics")
    }
}

impl Watcher for Work {
    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }

    fn progress(&self, task: &'static str, done: usize, total: Option<usize>) {
        *self.position() = Position { task, done, total };
    }
}
