//! Tests an embedded controller against its model.
//!
//! ```no_run
//! use hil::{Project, RunOptions, Target};
//!
//! // The model, with the hil.toml and the oracles that belong to it.
//! let project = Project::new("models/door.mch");
//!
//! // Generate the tests, build the firmware, and run them on a target of hil.toml.
//! let options = RunOptions { target: Target::named("native"), ..RunOptions::default() };
//! let outcome = project.run(&options)?;
//!
//! assert!(outcome.passed(), "{outcome}");
//! # Ok::<(), hil::Error>(())
//! ```
//!
//! Start at [`Project`]. A [`Context`] names other settings, reports progress to an [`Observer`],
//! and can [`Cancel`] a run. The stages log through [`tracing`](https://docs.rs/tracing).
//!
//! The `hil` command only turns flags into these calls, so a program has the same guarantees:
//!
//! - A run is strict unless the settings or its options say otherwise.
//! - A physical target gets no invalid call unless it is armed, and is left in its safe state.
//! - Each run is stored. From its start, no report file holds an earlier run's verdict.
//!
//! Every call blocks, and works on a thread of its own with the stack that a model may need.

#![warn(missing_docs)]

mod animate;
mod answer;
mod cancel;
mod check_log;
mod context;
mod doctor;
mod error;
mod event;
mod export;
mod files;
mod firmware;
mod generate;
pub mod init;
pub mod interactive;
mod job;
mod judge;
mod load;
pub mod oracle;
mod outcome;
mod project;
mod release;
mod run;
pub mod settings;
mod stack;
mod target;
mod trial;
mod verify;
mod watching;

pub use hil_bind::Language;
pub use hil_run::animate::Vocabulary;
pub use hil_run::runner::{TestResult, Verdict};
pub use hil_run::store::{Conclusion, Shard};
pub use hil_solver::ignore_environment;
pub use hil_suite::Level;

pub use crate::animate::{AnimateOptions, Input, Prompt};
pub use crate::answer::Answer;
pub use crate::cancel::Cancel;
pub use crate::check_log::LogOptions;
pub use crate::context::{Bounds, Context};
pub use crate::doctor::doctor;
pub use crate::error::{Diagnostics, Error};
pub use crate::event::{Event, Observer};
pub use crate::export::{ExportOptions, ScriptFormat};
pub use crate::firmware::{BindOptions, SelfTestOptions};
pub use crate::generate::classes::Classes;
pub use crate::generate::mutate::MutateOptions;
pub use crate::generate::options::{GenerateOptions, SuiteSource};
pub use crate::generate::suite::Suite;
pub use crate::outcome::Outcome;
pub use crate::project::{Outline, Project};
pub use crate::release::check_release;
pub use crate::run::options::{StoreOptions, VerdictOptions};
pub use crate::run::replay::{ReplayOptions, Trace};
pub use crate::run::reports::Reports;
pub use crate::run::rig::{RigOptions, run_rig};
pub use crate::run::soak::SoakOptions;
pub use crate::run::stored::{ReportOptions, history, report};
pub use crate::run::suite::RunOptions;
pub use crate::target::Target;
pub use crate::verify::{ExploreOptions, ProveOptions};
