//! What a caller is told while it waits.

use hil_run::runner::TestResult;

use crate::error::{Diagnostics, Error};
use crate::outcome::Outcome;

/// Something that has happened during a call.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Warnings, or errors that do not end the call.
    Diagnostics(Diagnostics<'a>),
    /// A line of progress for people, with its line end.
    Note(&'a str),
    /// A part of the answer of a call that gives it bit by bit, such as an animation.
    Output(&'a str),
    /// Generating, proving or exploring has taken over a second. This comes ten times a second from
    /// then on, from another thread.
    Working {
        /// Such as "planning operations".
        task: &'a str,
        /// How many of its parts are done.
        done: usize,
        /// How many it has, if that is known.
        total: Option<usize>,
    },
    /// That work has ended.
    Worked,
    /// A target is about to be opened. From now on, [`Cancel`](crate::Cancel) the call rather than
    /// end the process, or its results are lost.
    Connecting,
    /// A board has run a test.
    Tested {
        /// The job's name.
        job: &'a str,
        /// The board's name.
        board: &'a str,
        /// Of this attempt. The outcome has the final one.
        result: &'a TestResult,
        /// Whether the test has run before.
        is_retry: bool,
    },
    /// How far a run has come.
    Progress {
        /// The tests that have run at least once.
        done: usize,
        /// It grows if a board turns out to have other firmware than the rest.
        total: usize,
    },
    /// How far a soak has come.
    Soaking {
        /// The calls so far.
        steps: u64,
    },
}

/// Follows a call. Any `Fn(Event)` is one.
pub trait Observer: Send + Sync {
    /// The call waits for this, so it should be quick.
    fn notify(&self, event: Event<'_>);

    /// Shows a run's outcome, once its reports are written. If that fails, the run has no verdict,
    /// and the reports and the store are made to say so.
    fn present(&self, _outcome: &Outcome) -> Result<(), Error> {
        Ok(())
    }
}

impl<F: Fn(Event<'_>) + Send + Sync> Observer for F {
    fn notify(&self, event: Event<'_>) {
        self(event)
    }
}
