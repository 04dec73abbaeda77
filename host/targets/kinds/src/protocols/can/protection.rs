//! The counter and the checksum with which a message shows that it is fresh and whole.

use crc::Crc;
use itertools::Itertools;
use serde::Deserialize;

use super::frame::Frame;
use super::signal::Message;

#[derive(Clone, Debug, Default)]
pub struct Protection {
    /// The index of its signal, and its greatest value.
    pub counter: Option<(usize, u64)>,
    pub checksum: Option<Checksum>,
}

#[derive(Clone, Debug)]
pub struct Checksum {
    pub signal: usize,
    pub algorithm: Algorithm,
    /// It comes before the frame's bytes, as a data id does.
    pub prefix: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Algorithm {
    Crc8SaeJ1850,
    Crc8Autosar,
    Sum,
    Xor,
}

impl Protection {
    /// `count` is how many frames have gone before.
    pub fn seal(&self, message: &Message, frame: &mut Frame, count: u64) {
        if let Some((signal, _)) = self.counter {
            message.signals[signal].write(self.counter_value(count), &mut frame.data);
        }
        if let Some(checksum) = &self.checksum {
            message.signals[checksum.signal]
                .write(checksum.of(message, &frame.data), &mut frame.data);
        }
    }

    pub fn counter_value(&self, count: u64) -> u64 {
        self.counter.map_or(0, |(_, greatest)| count % greatest.saturating_add(1))
    }

    pub fn count(&self, message: &Message, frame: &Frame) -> Option<u64> {
        message.read(self.counter?.0, &frame.data)
    }

    pub fn is_whole(&self, message: &Message, frame: &Frame) -> bool {
        let holds = |it: &Checksum| {
            message.read(it.signal, &frame.data) == Some(it.of(message, &frame.data))
        };
        self.checksum.as_ref().is_none_or(holds)
    }
}

impl Checksum {
    /// Over all bytes but its own.
    fn of(&self, message: &Message, data: &[u8]) -> u64 {
        let own = message.signals[self.signal].bytes().next();
        let others = data.iter().enumerate().filter(|it| Some(it.0) != own).map(|it| it.1);
        let bytes = self.prefix.iter().chain(others).copied().collect_vec();
        u64::from(match self.algorithm {
            Algorithm::Crc8SaeJ1850 => {
                const { Crc::<u8>::new(&crc::CRC_8_SAE_J1850) }.checksum(&bytes)
            }
            Algorithm::Crc8Autosar => {
                const { Crc::<u8>::new(&crc::CRC_8_AUTOSAR) }.checksum(&bytes)
            }
            Algorithm::Sum => bytes.into_iter().fold(0, u8::wrapping_add),
            Algorithm::Xor => bytes.into_iter().fold(0, |sum, byte| sum ^ byte),
        })
    }
}
