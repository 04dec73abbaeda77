//! Makes a project's suite, and examines it.

pub mod classes;
pub mod diff;
pub mod mutate;
pub mod options;
pub mod stages;
pub mod suite;
