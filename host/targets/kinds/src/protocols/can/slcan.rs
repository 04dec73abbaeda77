//! Lawicel's protocol for adapters on a serial port: a line of text for each frame.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use hil_link::RigError;

use super::bus::{Bus, Received};
use super::frame::{Frame, Id, LENGTHS, from_hex, hex};
use crate::device::{Fault, Wire};

/// The bit rates that the command `S` sets, by its digit.
pub const BITRATES: [u32; 9] =
    [10_000, 20_000, 50_000, 100_000, 125_000, 250_000, 500_000, 800_000, 1_000_000];
/// An adapter's "no".
const BELL: u8 = 7;
/// An FD frame with an extended id and a time stamp.
const MAX_LINE: usize = 1 + 8 + 1 + 128 + 4;

pub struct Slcan {
    wire: Wire,
    /// Without one, the adapter keeps the one that it has.
    bitrate: Option<u32>,
    is_open: bool,
    line: Vec<u8>,
    received: VecDeque<Received>,
}

impl Slcan {
    /// The adapter is put on the bus when it is first used.
    pub fn new(wire: Wire, bitrate: Option<u32>) -> Slcan {
        Slcan { wire, bitrate, is_open: false, line: Vec::new(), received: VecDeque::new() }
    }

    fn open(&mut self) -> Result<(), Fault> {
        if std::mem::replace(&mut self.is_open, true) {
            return Ok(());
        }
        // It may hold half a line, and it says no if it is closed already. Many adapters say nothing.
        self.wire.send(b"\rC\r")?;
        let quiet = Instant::now() + self.wire.link.profile().latency;
        while Instant::now() < quiet {
            self.fill(quiet)?;
        }
        self.received.clear();
        if let Some(digit) = BITRATES.iter().position(|&it| Some(it) == self.bitrate) {
            self.wire.send(format!("S{digit}\r").as_bytes())?;
        }
        self.wire.send(b"O\r")
    }

    fn fill(&mut self, until: Instant) -> Result<(), Fault> {
        for &byte in self.wire.receive(&mut [0; 4096], until)? {
            match byte {
                BELL => self.received.push_back(Received::Unsent(
                    "the adapter has refused a frame or a command".to_owned(),
                )),
                b'\r' | b'\n' => self.received.extend(decode(&std::mem::take(&mut self.line))),
                _ if self.line.len() <= MAX_LINE => self.line.push(byte),
                _ => {}
            }
        }
        Ok(())
    }
}

impl Bus for Slcan {
    fn description(&self) -> String {
        format!("SLCAN on {}", self.wire.link.description())
    }

    fn send(&mut self, frame: &Frame) -> Result<(), Fault> {
        self.open()?;
        self.wire.send(encode(frame).as_bytes())
    }

    fn receive(&mut self, timeout: Duration) -> Result<Option<Received>, Fault> {
        self.open()?;
        if self.received.is_empty() {
            self.fill(Instant::now() + timeout)?;
        }
        Ok(self.received.pop_front())
    }

    fn reopen(&mut self) -> Result<(), RigError> {
        self.is_open = false;
        self.line.clear();
        self.wire.link.reconnect()
    }

    fn is_checked(&self) -> bool {
        false
    }
}

impl Drop for Slcan {
    fn drop(&mut self) {
        // An adapter that is left open goes on acknowledging frames.
        if self.is_open && self.wire.send(b"C\r").is_ok() {
            // Closing a port discards what it has not sent.
            std::thread::sleep(self.wire.link.profile().latency);
        }
    }
}

fn encode(Frame { id, data, is_fd }: &Frame) -> String {
    let letter = if *is_fd { 'd' } else { 't' };
    let letter = if matches!(id, Id::Extended(_)) { letter.to_ascii_uppercase() } else { letter };
    let code =
        LENGTHS.iter().position(|&len| len == data.len()).expect("a frame has such a length");
    format!("{letter}{id}{code:X}{}\r", hex(data))
}

/// `None` for a line that rightly has no data frame.
fn decode(line: &[u8]) -> Option<Received> {
    let text = String::from_utf8_lossy(line);
    match line {
        // Acknowledgements, remote frames, and the commands of another program at the far end.
        [] | [b'z' | b'Z' | b'O' | b'C' | b'L'] | [b'S' | b'Y', b'0'..=b'9'] => None,
        [b'r' | b'R', rest @ ..] if matches!(rest.len(), 4 | 8 | 9 | 13) => None,
        _ => Some(data_frame(&text).map_or_else(
            || Received::Missed(format!("the adapter has sent a damaged line: {text:?}")),
            Received::Frame,
        )),
    }
}

fn data_frame(line: &str) -> Option<Frame> {
    let (letter, rest) = line.split_at_checked(1)?;
    let (id, rest) =
        rest.split_at_checked(if matches!(letter, "T" | "D" | "B") { 8 } else { 3 })?;
    let (code, rest) = rest.split_at_checked(1)?;
    let (len, is_fd) = match (letter, usize::from_str_radix(code, 16).ok()?) {
        ("t" | "T", code) => (code.min(8), false),
        ("d" | "D" | "b" | "B", code) => (LENGTHS[code], true),
        _ => return None,
    };
    // Two more bytes are a time stamp.
    let mut data = from_hex(rest).filter(|it| it.len() == len || it.len() == len + 2)?;
    data.truncate(len);
    Some(Frame { id: Id::from_hex(id)?, data, is_fd })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_one_line() {
        let fd = Frame { id: Id::Standard(1), data: vec![0xAB; 12], is_fd: true };
        for (frame, line) in [
            (Frame::classic(Id::Standard(0x7E0), vec![2, 0x3E]), "t7E02023E".to_owned()),
            (Frame::classic(Id::Extended(0x18DA_10F1), Vec::new()), "T18DA10F10".to_owned()),
            (fd, format!("d0019{}", "AB".repeat(12))),
        ] {
            assert_eq!(encode(&frame), format!("{line}\r"));
            assert_eq!(decode(line.as_bytes()), Some(Received::Frame(frame.clone())));
            assert_eq!(decode(format!("{line}EA5F").as_bytes()), Some(Received::Frame(frame)));
        }
    }

    #[test]
    fn a_damaged_line_is_evidence_and_no_frame() {
        for line in ["t7E0202", "t7E02023E0", "t7E0202G3", "t8000", "7E02023E", "t+E00", "t7é00"] {
            assert!(matches!(decode(line.as_bytes()), Some(Received::Missed(_))), "{line}");
        }
        assert_eq!([decode(b"z"), decode(b""), decode(b"r1238")], [None, None, None]);
    }
}
