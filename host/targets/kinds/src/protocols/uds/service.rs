//! The services of ISO 14229-1 that `hil` uses, and which response belongs to which request.

const SESSION: u8 = 0x10;
const RESET: u8 = 0x11;
const READ: u8 = 0x22;
const WRITE: u8 = 0x2E;
const ROUTINE: u8 = 0x31;
const TESTER_PRESENT: u8 = 0x3E;
/// A positive response has this added to the service.
const POSITIVE: u8 = 0x40;
const NEGATIVE: u8 = 0x7F;

/// The request was not carried out, and may be sent again.
pub const BUSY: u8 = 0x21;
pub const PENDING: u8 = 0x78;
/// Tester present, with the bit that asks for no response.
pub const KEEP_ALIVE: [u8; 2] = [TESTER_PRESENT, 0x80];

/// A request, up to its data.
#[derive(Clone)]
pub struct Head {
    pub bytes: Vec<u8>,
    /// How many of the bytes after the service a positive response repeats.
    echoed: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Response {
    /// With the data that follow what it repeats.
    Positive(Vec<u8>),
    Negative(u8),
}

fn echoed(service: u8, rest: &[u8]) -> Head {
    Head { bytes: [&[service], rest].concat(), echoed: rest.len() }
}

pub fn session(number: u8) -> Head {
    echoed(SESSION, &[number])
}

pub fn reset(kind: u8) -> Head {
    echoed(RESET, &[kind])
}

pub fn read(identifier: u16) -> Head {
    echoed(READ, &identifier.to_be_bytes())
}

pub fn write(identifier: u16) -> Head {
    echoed(WRITE, &identifier.to_be_bytes())
}

pub fn routine(control: u8, identifier: u16) -> Head {
    echoed(ROUTINE, &[&[control][..], &identifier.to_be_bytes()].concat())
}

pub fn tester_present() -> Head {
    echoed(TESTER_PRESENT, &[0])
}

impl Head {
    /// `None` unless the first byte is that of a request.
    pub fn raw(bytes: Vec<u8>) -> Option<Head> {
        (bytes.first()? & POSITIVE == 0).then_some(Head { bytes, echoed: 0 })
    }

    pub fn is_reset(&self) -> bool {
        self.bytes[0] == RESET
    }

    /// `None` if `message` is about another request.
    pub fn response(&self, message: &[u8]) -> Option<Response> {
        match *message {
            [NEGATIVE, service, code, ..] if service == self.bytes[0] => {
                Some(Response::Negative(code))
            }
            [service, ref rest @ ..] if service == self.bytes[0] | POSITIVE => rest
                .strip_prefix(&self.bytes[1..=self.echoed])
                .map(|data| Response::Positive(data.to_vec())),
            _ => None,
        }
    }
}

/// Whether the code says that the server has not understood the request, or not looked at it.
/// Such a response would pass for the refusal of any call.
pub fn is_about_the_request(code: u8) -> bool {
    matches!(code, 0x11 | 0x12 | 0x13 | BUSY)
}

/// As in `0x31 (request out of range)`.
pub fn name(code: u8) -> String {
    let meaning = match code {
        0x10 => "general reject",
        0x11 => "service not supported",
        0x12 => "sub-function not supported",
        0x13 => "wrong length or format",
        BUSY => "busy",
        0x22 => "conditions not correct",
        0x24 => "wrong sequence of requests",
        0x31 => "request out of range",
        0x33 => "security access denied",
        0x7E | 0x7F => "not supported in this session",
        _ => "a negative response",
    };
    format!("{code:#04X} ({meaning})")
}
