//! Runs steps on a target, over a link that may lose, repeat or damage bytes.
//!
//! This crate knows nothing of models: arguments and observations are bytes. From the bottom up:
//!
//! - [`os`] has all that differs between Unix and Windows;
//! - a [`Link`] only moves bytes, and resets its board if it can;
//! - `protocol` turns steps into frames and replies into progress, with no I/O and no clock;
//! - `connection` joins the two: handshake, pings and deadlines;
//! - `recovery` gets a lost target back, and gathers the evidence that `incident` weighs;
//! - `closing` puts it in its safe state;
//! - `supervisor` decides which step is to blame for a loss, if any is;
//! - [`Client`] is all of that for one target, and keeps it alive between runs.

#![warn(missing_docs)]

mod child;
mod client;
mod closing;
mod connection;
mod error;
mod firmware_tables;
mod handshake;
mod history;
mod image;
mod incident;
mod link;
mod links;
mod logbook;
pub mod os;
mod protocol;
mod recovery;
mod sanitizer;
mod scheduler;
mod settings;
mod step;
mod supervisor;
mod text;

pub use child::Child;
pub use client::{Client, TargetInfo};
pub use connection::Traffic;
pub use error::RigError;
pub use handshake::{Greeting, greet};
pub use hil_harness::wire::{Breach, recording};
pub use image::Image;
pub use link::{Exit, Link, Profile};
pub use links::{PortInfo, ProcessLink, QemuLink, SerialLink, SplitLink, list_ports, open_link};
pub use protocol::built_in_suite;
pub use recovery::run_command;
pub use settings::{
    FirmwareSettings, Kind, LinkOptions, Parity, ProbeSettings, Restart, StopBits, TargetSettings,
};
pub use step::{
    Action, Divergence, End, Entry, Log, Nonconformance, Ran, Reading, Recorded, Step, Terms,
    Untimely, Watch, Wrong,
};
pub use text::{escaped, printable};
