//! Sorts the bytes from a target into frames, echoes and the application's own prints.

use std::collections::VecDeque;

use hil_harness::wire::MAX_FRAME;
use hil_harness::wire::frame::{self, DELIMITER, Deframer, Sender};

use crate::printable;

/// Fewer characters than this between two delimiters are more likely debris than a print.
const MIN_PRINT: usize = 4;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Received {
    /// An intact message from the target.
    Message(Vec<u8>),
    /// An intact frame from the host itself.
    Echo,
    /// A line of text between frames.
    Line(String),
}

#[derive(Default)]
pub(crate) struct Inbox {
    deframer: Box<Deframer<MAX_FRAME>>,
    /// The bytes since the last delimiter, in case they turn out to be text.
    raw: Vec<u8>,
    received: VecDeque<Received>,
}

impl Inbox {
    pub fn push(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let frame = self.deframer.push(byte).and_then(|body| {
                let message = frame::verify(Sender::Target, body);
                let message = message.map(|message| Received::Message(message.to_vec()));
                message.or_else(|| frame::verify(Sender::Host, body).map(|_| Received::Echo))
            });
            if let Some(frame) = frame {
                self.raw.clear();
                self.received.push_back(frame);
            } else if byte == DELIMITER {
                self.flush();
            } else {
                self.raw.push(byte);
                if self.raw.len() > MAX_FRAME && (byte == b'\n' || self.raw.len() > 2 * MAX_FRAME) {
                    self.flush();
                }
            }
        }
    }

    /// Takes what has come since the last frame for text, since no frame will end it.
    pub fn flush(&mut self) {
        // Every frame has bytes below BEL in its header, and text has none.
        let is_text = |line: &&[u8]| line.iter().all(|&byte| byte >= 0x07);
        if self.raw.len() >= MIN_PRINT {
            let lines = self.raw.split(|&byte| byte == b'\n').filter(is_text);
            let lines = lines.map(printable).filter(|line| !line.is_empty());
            self.received.extend(lines.map(Received::Line));
        }
        self.raw.clear();
    }

    pub fn pop(&mut self) -> Option<Received> {
        self.received.pop_front()
    }
}
