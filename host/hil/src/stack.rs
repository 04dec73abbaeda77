//! Every stage recurses over the model, and so does dropping it. The caller's stack may be too
//! small for that, so the work is done on a thread that has enough.

use std::ops::Deref;
use std::thread;

use hil_model::Diagnostic;
use tracing::{Dispatch, Span, dispatcher};

use crate::error::{Error, ErrorKind};

/// Enough for the deepest model that a reader accepts. Untouched pages cost nothing.
const STACK_BYTES: usize = 256 << 20;

/// Waits for `work`, which logs within the caller's span.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    let (dispatch, span) = (dispatcher::get_default(Dispatch::clone), Span::current());
    let work = || dispatcher::with_default(&dispatch, || span.in_scope(work));
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("hil".into()).stack_size(STACK_BYTES);
        let worker = builder.spawn_scoped(scope, work).map_err(|cause| {
            Error::of(ErrorKind::Rig, Diagnostic::error(format!("cannot start a thread: {cause}")))
        })?;
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// A value that is handed to the caller, and may be nested as deeply as a model.
pub struct Deep<T: Send>(Option<T>);

impl<T: Send> Deep<T> {
    pub fn new(value: T) -> Self {
        Deep(Some(value))
    }
}

impl<T: Send> Deref for Deep<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only `drop` takes it")
    }
}

impl<T: Send> Drop for Deep<T> {
    fn drop(&mut self) {
        let _ = on_large_stack(|| {
            self.0 = None;
            Ok(())
        });
        // If no thread could be started, a leak is better than an overflow.
        std::mem::forget(self.0.take());
    }
}
