//! A data frame, classic or FD.

use std::fmt;

/// The lengths that an FD frame can have, by their codes.
pub const LENGTHS: [usize; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 20, 24, 32, 48, 64];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Id {
    /// Of 11 bits.
    Standard(u16),
    /// Of 29 bits.
    Extended(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub id: Id,
    pub data: Vec<u8>,
    pub is_fd: bool,
}

impl Id {
    /// `None` if the number has too many bits.
    pub fn new(number: u32, is_extended: bool) -> Option<Id> {
        match is_extended {
            true => (number < 1 << 29).then_some(Id::Extended(number)),
            false => (number < 1 << 11).then_some(Id::Standard(number as u16)),
        }
    }

    /// From three digits, or eight.
    pub fn from_hex(digits: &str) -> Option<Id> {
        let is_hex =
            matches!(digits.len(), 3 | 8) && digits.bytes().all(|it| it.is_ascii_hexdigit());
        Id::new(u32::from_str_radix(digits, 16).ok().filter(|_| is_hex)?, digits.len() == 8)
    }
}

impl Frame {
    pub fn classic(id: Id, data: Vec<u8>) -> Frame {
        Frame { id, data, is_fd: false }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Id::Standard(number) => write!(f, "{number:03X}"),
            Id::Extended(number) => write!(f, "{number:08X}"),
        }
    }
}

/// As `candump` logs it.
impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}{}", self.id, if self.is_fd { "#0" } else { "" }, hex(&self.data))
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect()
}

/// Two digits for each byte, with nothing between them.
pub fn from_hex(digits: &str) -> Option<Vec<u8>> {
    let (pairs, []) = digits.as_bytes().as_chunks::<2>() else { return None };
    let digit = |it: u8| char::from(it).to_digit(16);
    pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}
