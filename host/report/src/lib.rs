//! Shows diagnostics, suites and results to people and to programs.

pub mod diagnostics;
pub mod diff;
pub mod exploration;
pub mod export;
mod files;
pub mod findings;
pub mod html;
pub mod json;
mod junit;
pub mod log;
mod matrix;
pub mod mutants;
pub mod oracles;
pub mod proof;
mod reasons;
pub mod result;
pub mod rig;
pub mod run;
pub mod soak;
pub mod suite;
mod text;
pub mod tree;

pub use files::Format;
pub use text::{call_list, counted, inert, shell_word};
