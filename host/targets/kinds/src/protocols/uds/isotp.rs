//! ISO 15765-2, with normal addressing: messages of up to 4,095 bytes in classic frames.

use std::time::{Duration, Instant};

pub const MAX_LEN: usize = 4_095;
/// How often the other end may say "wait" in place of "go on".
const MAX_WAITS: usize = 64;

const SINGLE: u8 = 0x00;
const FIRST: u8 = 0x10;
const CONSECUTIVE: u8 = 0x20;
const GO_ON: u8 = 0x30;
const WAIT: u8 = 0x31;

/// The frames to and from one other end.
pub trait Channel {
    type Error;

    fn send(&mut self, data: Vec<u8>) -> Result<(), Self::Error>;

    /// `None` at `deadline`.
    fn receive(&mut self, deadline: Instant) -> Result<Option<Vec<u8>>, Self::Error>;
}

#[derive(Debug, PartialEq, Eq)]
pub enum Failure<E> {
    Channel(E),
    /// Nothing has come.
    Silence,
    /// A transfer has begun, and has not ended as it must.
    Broken(&'static str),
}

impl<E> From<E> for Failure<E> {
    fn from(error: E) -> Self {
        Failure::Channel(error)
    }
}

pub struct Transport<C> {
    pub channel: C,
    /// The byte that fills each frame to eight, if the other end wants that.
    pub padding: Option<u8>,
    /// The longest wait for the next frame of a transfer: N_Bs and N_Cr.
    pub patience: Duration,
}

pub fn single_frame(message: &[u8], padding: Option<u8>) -> Vec<u8> {
    padded([&[SINGLE | message.len() as u8], message].concat(), padding)
}

fn padded(mut data: Vec<u8>, padding: Option<u8>) -> Vec<u8> {
    padding.into_iter().for_each(|byte| data.resize(8, byte));
    data
}

impl<C: Channel> Transport<C> {
    /// `message` has from 1 to [`MAX_LEN`] bytes.
    pub fn send(&mut self, message: &[u8]) -> Result<(), Failure<C::Error>> {
        if message.len() <= 7 {
            return Ok(self.channel.send(single_frame(message, self.padding))?);
        }
        let ([high, low], (first, rest)) =
            ((message.len() as u16).to_be_bytes(), message.split_at(6));
        self.channel.send([&[FIRST | high, low], first].concat())?;
        let (mut left_in_block, mut gap) = (0, Duration::ZERO);
        for (number, part) in (1..).zip(rest.chunks(7)) {
            if left_in_block == 0 {
                (left_in_block, gap) = self.flow_control()?;
            }
            if number > 1 {
                std::thread::sleep(gap);
            }
            let head = CONSECUTIVE | (number % 16) as u8;
            self.channel.send(padded([&[head], part].concat(), self.padding))?;
            left_in_block -= 1;
        }
        Ok(())
    }

    /// How many frames may follow, and the least time between two.
    fn flow_control(&mut self) -> Result<(usize, Duration), Failure<C::Error>> {
        let (mut waits, mut deadline) = (0, Instant::now() + self.patience);
        loop {
            match *self.channel.receive(deadline)?.ok_or(Failure::Silence)? {
                [GO_ON, block, gap, ..] => {
                    let gap = match gap {
                        0xF1..=0xF9 => Duration::from_micros(100 * u64::from(gap - 0xF0)),
                        millis => Duration::from_millis(millis.min(0x7F).into()),
                    };
                    return Ok((if block == 0 { usize::MAX } else { block.into() }, gap));
                }
                [WAIT, ..] if waits < MAX_WAITS => {
                    (waits, deadline) = (waits + 1, Instant::now() + self.patience)
                }
                [0x30..=0x3F, ..] => {
                    return Err(Failure::Broken("the request was not taken whole"));
                }
                _ => {}
            }
        }
    }

    /// The next message, if it begins by `deadline`.
    pub fn receive(&mut self, deadline: Instant) -> Result<Vec<u8>, Failure<C::Error>> {
        let (mut assembly, mut until, mut lack) = (Assembly::default(), deadline, Failure::Silence);
        while let Some(frame) = self.channel.receive(until)? {
            match assembly.take(&frame) {
                Progress::Whole(message) => return Ok(message),
                Progress::Broken => {
                    return Err(Failure::Broken("a frame of the response is missing"));
                }
                Progress::Ignored => continue,
                Progress::Begun => self.channel.send(padded(vec![GO_ON, 0, 0], self.padding))?,
                Progress::Continued => {}
            }
            (until, lack) =
                (Instant::now() + self.patience, Failure::Broken("the response broke off"));
        }
        Err(lack)
    }
}

/// Puts the frames of one direction together.
#[derive(Default)]
pub struct Assembly {
    /// Of the message under way. It is 0 if there is none.
    len: usize,
    message: Vec<u8>,
    last: Vec<u8>,
}

pub enum Progress {
    Whole(Vec<u8>),
    /// The sender now waits for flow control.
    Begun,
    Continued,
    /// Flow control, or what is left of an earlier transfer.
    Ignored,
    Broken,
}

impl Assembly {
    pub fn take(&mut self, frame: &[u8]) -> Progress {
        let (left, number) =
            (self.len.saturating_sub(self.message.len()), (self.message.len() + 1) / 7 % 16);
        let progress = match *frame {
            // A controller sends a frame again if it alone saw an error at its end.
            _ if left > 0 && frame == self.last => return Progress::Ignored,
            [head @ 1..=7, ref data @ ..] if data.len() >= head.into() => {
                (self.len, self.message) = (head.into(), data.to_vec());
                Progress::Continued
            }
            [high @ FIRST..CONSECUTIVE, low, ref data @ ..]
                if data.len() == 6 && (high, low) > (FIRST, 7) =>
            {
                (self.len, self.message) =
                    (u16::from_be_bytes([high - FIRST, low]).into(), data.to_vec());
                Progress::Begun
            }
            [head, ref data @ ..]
                if left > 0 && head == CONSECUTIVE | number as u8 && data.len() >= left.min(7) =>
            {
                self.message.extend(data.iter().take(7));
                Progress::Continued
            }
            [CONSECUTIVE..GO_ON, ..] if left > 0 => {
                *self = Assembly::default();
                return Progress::Broken;
            }
            _ => return Progress::Ignored,
        };
        frame.clone_into(&mut self.last);
        if self.message.len() < self.len {
            return progress;
        }
        let Assembly { len, message, .. } = std::mem::take(self);
        Progress::Whole(message[..len].to_vec())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;
    use crate::protocols::can::frame::{from_hex, hex};

    /// It has its frames ready, whatever it is sent.
    struct Script {
        frames: VecDeque<Vec<u8>>,
        sent: Vec<String>,
    }

    impl Channel for Script {
        type Error = ();

        fn send(&mut self, data: Vec<u8>) -> Result<(), ()> {
            self.sent.push(hex(&data));
            Ok(())
        }

        fn receive(&mut self, _: Instant) -> Result<Option<Vec<u8>>, ()> {
            Ok(self.frames.pop_front())
        }
    }

    fn transport(frames: &str) -> Transport<Script> {
        let frames = frames.split_whitespace().map(|it| from_hex(it).unwrap()).collect();
        Transport {
            channel: Script { frames, sent: Vec::new() },
            padding: None,
            patience: Duration::ZERO,
        }
    }

    #[test]
    fn a_long_message_is_sent_in_the_blocks_that_are_allowed() {
        let message = Vec::from_iter(0..15);
        let mut own = transport("310000 300100 300100");
        own.padding = Some(0xCC);
        assert_eq!(own.send(&message), Ok(()));
        assert_eq!(own.channel.sent, ["100F000102030405", "21060708090A0B0C", "220D0ECCCCCCCCCC"]);
        assert_eq!(transport("300100").send(&message), Err(Failure::Silence));
        assert!(matches!(transport("320000").send(&message), Err(Failure::Broken(_))));
    }

    #[test]
    fn a_message_is_received_whole_or_not_at_all() {
        let receive = |frames: &str| transport(frames).receive(Instant::now());
        let whole = "2100 100F000102030405 21060708090A0B0C 21060708090A0B0C 220D0ECC";
        assert_eq!(receive(whole), Ok(Vec::from_iter(0..15)));
        assert_eq!(receive("03AABB"), Err(Failure::Silence));
        for rest in ["", "220D0E", "210607 220D0E", "21060708090A0B0C 220D"] {
            assert!(
                matches!(receive(&format!("100F000102030405 {rest}")), Err(Failure::Broken(_))),
                "{rest}"
            );
        }
    }
}
