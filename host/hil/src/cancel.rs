//! Ends work early, from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use hil_model::Diagnostic;

use crate::error::{Error, ErrorKind};

/// Cancels the calls whose [`Context`](crate::Context) has it or a clone of it, now and later.
///
/// A run that has come to its targets makes them safe, is stored and reported, and gives an outcome
/// that has not passed. Before that, a call ends with an error within a fraction of a second.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    is_cancelled: bool,
    flags: Vec<Weak<AtomicBool>>,
}

impl Cancel {
    /// Returns at once.
    pub fn cancel(&self) {
        let mut state = self.state();
        state.is_cancelled = true;
        state
            .flags
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|it| it.store(true, Ordering::Relaxed));
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.state().is_cancelled
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.state().is_cancelled {
            true => Err(Error::of(ErrorKind::Cancelled, Diagnostic::error("cancelled"))),
            false => Ok(()),
        }
    }

    /// Each run has its own flag: a rig sets it when its time is up, which must end no other run.
    pub(crate) fn flag(&self) -> Arc<AtomicBool> {
        let mut state = self.state();
        let flag = Arc::new(AtomicBool::new(state.is_cancelled));
        state.flags.retain(|it| it.strong_count() > 0);
        state.flags.push(Arc::downgrade(&flag));
        flag
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("nothing here panics")
    }
}
