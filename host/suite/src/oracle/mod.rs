//! Decisions on calls outside a precondition, where the model promises nothing.
//!
//! An [`OracleFile`] holds [`Entry`]s as people wrote them. [`Oracles`] sets them against the
//! model as it is today, and says which of them speak about a call and which are stale. A
//! [`Case`] is one invalid class, which a [`Review`] decides: by a command, or in a [`Dialogue`].

mod behaviour;
mod case;
mod clause;
mod dialogue;
mod edit;
mod entry;
mod expectation;
mod file;
mod lock;
mod oracles;
mod review;

pub use behaviour::{Behaviour, InvalidCall, Sighting};
pub use case::{Case, Standing};
pub use clause::Clause;
pub use dialogue::{Dialogue, Prompter};
pub use edit::Change;
pub use entry::{Decision, Entry, Policy, Reply, Signature, Subject, Values, assignment};
pub use expectation::{Breach, Expectation, Transition};
pub use file::OracleFile;
pub use oracles::{Applicable, Oracle, Oracles, Ruling};
pub use review::{Review, Selector};
