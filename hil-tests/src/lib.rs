//! What the end-to-end tests and benchmarks share.

pub mod boards;
pub mod browser;
pub mod command;
pub mod corpus;
pub mod coupled;
pub mod generated;
pub mod native;
pub mod peers;
pub mod ports;
pub mod prob;
pub mod recording;
pub mod script;
pub mod sim;
pub mod tab;
pub mod terminal;
pub mod timer;
pub mod train;
pub mod wine;
pub mod workbench;
