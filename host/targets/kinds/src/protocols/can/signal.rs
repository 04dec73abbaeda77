//! Where the signals of a message lie in its frames, and what their bits mean.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::frame::{Frame, Id};

#[derive(Clone, Debug)]
pub struct Message {
    pub name: String,
    pub id: Id,
    /// In bytes.
    pub len: usize,
    pub is_fd: bool,
    pub sender: Option<String>,
    /// If it is sent cyclically.
    pub period: Option<Duration>,
    pub signals: Vec<Signal>,
}

#[derive(Clone, Debug)]
pub struct Signal {
    pub name: String,
    /// Counted from the lowest bit of the first byte: the signal's lowest bit, or for a big-endian
    /// one its highest.
    pub start: usize,
    /// In bits.
    pub len: usize,
    pub is_big_endian: bool,
    pub encoding: Encoding,
    pub factor: f64,
    pub offset: f64,
    /// The raw value that it has until it is given another.
    pub initial: i128,
    /// The names of raw values.
    pub labels: Vec<(i128, String)>,
    /// The index of the signal that says whether a frame has this one, and the raw values that do.
    pub multiplexer: Option<(usize, Vec<RangeInclusive<u64>>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Unsigned,
    Signed,
    /// Of 32 or 64 bits.
    Float,
}

impl Message {
    /// The bits of the signal with this index, if the frame has it.
    pub fn read(&self, index: usize, data: &[u8]) -> Option<u64> {
        let is_selected = |(multiplexer, values): (usize, &[RangeInclusive<u64>])| {
            let selector = self.signals[multiplexer].read(data);
            selector.is_some_and(|it| values.iter().any(|range| range.contains(&it)))
        };
        self.multiplexers(index).all(is_selected).then(|| self.signals[index].read(data))?
    }

    /// Those that decide whether a frame has the signal with this index, the nearest first.
    pub fn multiplexers(
        &self,
        index: usize,
    ) -> impl Iterator<Item = (usize, &[RangeInclusive<u64>])> {
        let of = |index: usize| self.signals[index].multiplexer.as_ref().map(|it| (it.0, &*it.1));
        // A file may have them select one another.
        std::iter::successors(of(index), move |(outer, _)| of(*outer)).take(self.signals.len())
    }

    /// `bits` has those of each signal. The multiplexers among them choose what is in the frame.
    pub fn frame(&self, bits: &[u64]) -> Frame {
        let mut data = vec![0; self.len];
        for (index, signal) in self.signals.iter().enumerate() {
            let mut multiplexers = self.multiplexers(index);
            if multiplexers.all(|(at, values)| values.iter().any(|it| it.contains(&bits[at]))) {
                signal.write(bits[index], &mut data);
            }
        }
        Frame { id: self.id, data, is_fd: self.is_fd }
    }
}

impl Signal {
    /// The byte and the bit of each of its bits, the highest first.
    fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.len)
            .map(|from_top| match self.is_big_endian {
                true => ((self.start ^ 7) + from_top) ^ 7,
                false => self.start + self.len - 1 - from_top,
            })
            .map(|place| (place / 8, place % 8))
    }

    /// Whether it has from 1 to 64 bits, all within so many bytes.
    pub fn fits(&self, bytes: usize) -> bool {
        let has_size = if self.encoding == Encoding::Float {
            matches!(self.len, 32 | 64)
        } else {
            (1..=64).contains(&self.len)
        };
        has_size && self.start < 8 * bytes && self.places().all(|(byte, _)| byte < bytes)
    }

    /// The indices of the bytes that it lies in.
    pub fn bytes(&self) -> impl Iterator<Item = usize> {
        self.places().map(|(byte, _)| byte)
    }

    pub fn read(&self, data: &[u8]) -> Option<u64> {
        self.places().try_fold(0, |bits, (byte, bit)| {
            Some(bits << 1 | u64::from(data.get(byte)? >> bit & 1))
        })
    }

    pub fn write(&self, bits: u64, data: &mut [u8]) {
        if self.fits(data.len()) {
            for ((byte, bit), from) in self.places().zip((0..self.len).rev()) {
                data[byte] = data[byte] & !(1 << bit) | ((bits >> from & 1) as u8) << bit;
            }
        }
    }

    /// The raw values of a signal that is no float.
    pub fn range(&self) -> RangeInclusive<i128> {
        let count = 1_i128 << self.len.min(64);
        if self.encoding == Encoding::Signed { -count / 2..=count / 2 - 1 } else { 0..=count - 1 }
    }

    /// The raw value of a signal that is no float.
    pub fn raw(&self, bits: u64) -> i128 {
        let number = i128::from(bits);
        if self.range().contains(&number) { number } else { number - (1 << self.len) }
    }

    /// `None` if there are too few bits for it.
    pub fn bits_of_raw(&self, raw: i128) -> Option<u64> {
        match (self.encoding, self.len) {
            (Encoding::Float, 32) => Some((raw as f32).to_bits().into()),
            (Encoding::Float, _) => Some((raw as f64).to_bits()),
            _ => self.range().contains(&raw).then(|| raw.rem_euclid(1 << self.len.min(64)) as u64),
        }
    }

    /// Whether its raw value is its physical one.
    pub fn is_plain(&self) -> bool {
        self.encoding != Encoding::Float && self.factor == 1.0 && self.offset == 0.0
    }

    pub fn physical(&self, bits: u64) -> f64 {
        let raw = match (self.encoding, self.len) {
            (Encoding::Float, 32) => f32::from_bits(bits as u32).into(),
            (Encoding::Float, _) => f64::from_bits(bits),
            _ => self.raw(bits) as f64,
        };
        raw * self.factor + self.offset
    }
}
