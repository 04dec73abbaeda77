//! A thread for calls that may never return.
//!
//! probe-rs blocks, and some of its drivers wait for ever on a probe that has gone. A run must
//! end all the same, so each call has a deadline, after which the thread is left behind.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

/// How often a long call looks whether it is still wanted.
const PATIENCE_POLL: Duration = Duration::from_millis(50);

type Job<T> = Box<dyn FnOnce(&mut T) + Send>;

/// A `T` on a thread of its own.
pub struct Worker<T> {
    /// `None` once a call has been given up: later ones would only queue behind it.
    jobs: Option<Sender<Job<T>>>,
}

/// The call did not return in time, or it panicked, or an earlier one did either.
#[derive(Debug, PartialEq, Eq)]
pub struct Unresponsive;

impl<T: Default + 'static> Worker<T> {
    pub fn spawn() -> Self {
        let (jobs, queue) = mpsc::channel::<Job<T>>();
        thread::spawn(move || {
            let mut state = T::default();
            queue.into_iter().for_each(|job| job(&mut state));
        });
        Self { jobs: Some(jobs) }
    }

    /// Runs `job`, and waits for it until `limit` has passed.
    pub fn call<R: Send + 'static>(
        &mut self,
        limit: Duration,
        job: impl FnOnce(&mut T) -> R + Send + 'static,
    ) -> Result<R, Unresponsive> {
        self.call_long(limit, || true, |state, _| job(state))
    }

    /// Runs a `job` that calls its second argument as it makes progress. Waits for it until it has
    /// made none for `limit`, or `is_wanted` says no.
    pub fn call_long<R: Send + 'static>(
        &mut self,
        limit: Duration,
        is_wanted: impl Fn() -> bool,
        job: impl FnOnce(&mut T, &dyn Fn()) -> R + Send + 'static,
    ) -> Result<R, Unresponsive> {
        let jobs = self.jobs.take().ok_or(Unresponsive)?;
        let (reply, result) = mpsc::channel();
        // A reply fails only when the caller has given up.
        let job = move |state: &mut T| {
            let result = job(state, &|| drop(reply.send(None)));
            drop(reply.send(Some(result)));
        };
        jobs.send(Box::new(job)).or(Err(Unresponsive))?;
        let mut heard_at = Instant::now();
        loop {
            match result.recv_timeout(PATIENCE_POLL) {
                Ok(Some(result)) => {
                    self.jobs = Some(jobs);
                    return Ok(result);
                }
                Ok(None) if is_wanted() => heard_at = Instant::now(),
                Err(RecvTimeoutError::Timeout) if heard_at.elapsed() < limit && is_wanted() => {}
                _ => return Err(Unresponsive),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_never_returns_is_given_up_with_all_after_it() {
        let mut worker = Worker::<u8>::spawn();
        assert_eq!(worker.call(Duration::MAX, |state| *state + 1), Ok(1));
        let (_never_sent, blocked) = mpsc::channel::<()>();
        let hang = move |_: &mut u8| blocked.recv().is_ok();
        assert_eq!(worker.call(Duration::ZERO, hang), Err(Unresponsive));
        assert_eq!(worker.call(Duration::MAX, |_| ()), Err(Unresponsive));
    }
}
