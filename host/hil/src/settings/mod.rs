//! Reads `hil.toml`, and loads a model as it says.

pub mod binding;
mod chart;
mod file;
mod generating;
mod guidance;
mod judging;
mod lookup;
mod notation;
mod project;
pub mod rig;
mod sizes;
mod stored;
mod unused;

pub use file::{ModelSettings, Settings};
pub use generating::generate;
pub use guidance::Flags;
pub use lookup::model_with_class;
pub use project::Project;
pub use unused::check_unread;
