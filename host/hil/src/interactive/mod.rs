//! What a front end needs that stays open on a project, and shows it rather than prints it.
//!
//! The views are JSON for the workbench of the same release. Unlike what `--json` prints, their
//! fields may change.

mod animator;
mod choices;
mod diagram;
mod picture;
mod runs;
mod scope;
mod source;
mod suite;

pub use self::animator::{Animator, Message};
pub use self::diagram::{Diagram, Edge, Node};
pub use self::source::{KnownTarget, Source, Versions};
