//! Reads and checks `hil.toml`. It is plain data: nothing here loads a model or opens a target.

pub(crate) mod edit;
pub(crate) mod file;
pub(crate) mod jobs;
pub(crate) mod keys;
pub(crate) mod model;
pub(crate) mod rig;

pub use edit::Edit;
pub use file::Settings;
pub use rig::Period;
