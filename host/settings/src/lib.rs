//! Reads `hil.toml`, and loads a model as it says.

mod file;
mod project;

pub use file::{ModelSettings, Settings};
pub use project::Project;
