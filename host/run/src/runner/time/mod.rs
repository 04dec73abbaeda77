//! Runs a model's steps in a target's time. `docs/internals/time.md` explains how.
//!
//! - `rules` asks the model what time and the controller's own operations do in a state;
//! - a `position` is a state with the times at which its timers were started;
//! - `unfold` finds the positions that time alone may have led to;
//! - the `monitor` judges a recording against those, and `account` puts a failure in words;
//! - `blocking` tells a controller that holds itself up from a computer that does;
//! - the `watcher` gets those recordings from the target;
//! - `plan` turns a test's steps into calls and waits, whose lengths `pace` works out;
//! - the `keeper` is all of that as a `Target`, so the rest of the runner knows nothing of time.

mod account;
mod blocking;
mod keeper;
mod monitor;
mod pace;
mod plan;
mod position;
mod rules;
mod unfold;
mod watcher;

pub use keeper::Timekeeper;
