//! What a log shows, in the terms of a protocol.

use crate::device::{Fields, Reply};
use crate::mapping::{Address, Raw};

/// What is wrong with a line, and what to do.
pub type Mistake = (String, String);

pub enum Traffic {
    /// A request, as text, and each action that it may be. It is unknown if there is none.
    Sent(String, Vec<Sent>),
    /// What each of the last request's actions would make of the reply, or why nothing.
    Answered(Vec<(Address, Result<Reply, String>)>),
    /// The device has not carried out the last request, and it may come again.
    Withdrawn,
    Read(Vec<(Address, Raw)>),
    Event(Address, Fields),
    Restarted,
    /// The device has said something that no model allows.
    Unexpected(String),
}

pub struct Sent {
    pub at: Address,
    pub values: Vec<Raw>,
    pub has_reply: bool,
}

pub struct Stamped<'t> {
    pub line: u64,
    /// As it is written. It may be empty.
    pub time: &'t str,
    pub traffic: Traffic,
}

pub trait Format {
    /// Those of the mapping's whose traffic it has.
    fn connections(&self) -> Vec<usize>;

    fn line(
        &mut self,
        number: u64,
        text: &str,
        out: &mut dyn FnMut(Stamped),
    ) -> Result<(), Mistake>;

    fn finish(&mut self, _out: &mut dyn FnMut(Stamped)) {}
}
