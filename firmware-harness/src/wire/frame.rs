//! Frames: `0x00 COBS(postcard(message) CRC-32) 0x00`.
//!
//! The leading delimiter cuts a frame off from whatever text or noise came before it.

use cobs::{CobsEncoder, DecodeResult, DecoderState};
use crc::{CRC_32_ISCSI, Crc, Digest, NoTable};
use postcard::ser_flavors::Flavor;
use serde::Serialize;

use crate::buffer::{Buffer, Storage};

/// The byte on both sides of a frame, and nowhere in it.
pub const DELIMITER: u8 = 0;

const CRC_SIZE: usize = 4;

// A table would take 1 KiB of flash to speed up what a UART cannot deliver any faster.
static CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISCSI);

/// Who sent a frame. It is part of the checksum, so an echo never reads as an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Sender {
    /// Sends [`Request`](super::Request)s.
    Host = b'H',
    /// Sends [`Reply`](super::Reply)s.
    Target = b'T',
}

impl Sender {
    fn digest(self) -> Digest<'static, u32, NoTable> {
        let mut digest = CRC.digest();
        digest.update(&[self as u8]);
        digest
    }
}

/// The most bytes that a frame takes around a message of `message` bytes.
pub const fn encoded_size(message: usize) -> usize {
    cobs::max_encoding_length(message + CRC_SIZE) + 2
}

/// Writes `message` as a frame and returns its length, or `None` if `out` is too short.
#[inline(never)] // in the caller's large stack frame, each access would take several instructions
pub fn encode(sender: Sender, message: &impl Serialize, out: &mut [u8]) -> Option<usize> {
    let (first, body) = out.split_first_mut()?;
    *first = DELIMITER;
    let sealer = Sealer { cobs: CobsEncoder::new(body), digest: sender.digest() };
    let len = postcard::serialize_with_flavor(message, sealer).ok()?;
    *body.get_mut(len)? = DELIMITER;
    len.checked_add(2)
}

/// The message in a body from a [`Deframer`], if it is intact and came from `sender`.
pub fn verify(sender: Sender, body: &[u8]) -> Option<&[u8]> {
    let (message, crc) = body.split_last_chunk::<CRC_SIZE>()?;
    let mut digest = sender.digest();
    digest.update(message);
    (digest.finalize() == u32::from_le_bytes(*crc)).then_some(message)
}

/// Checksums and stuffs in one pass. Postcard's own COBS flavor indexes, and so can panic.
struct Sealer<'a> {
    cobs: CobsEncoder<'a>,
    digest: Digest<'static, u32, NoTable>,
}

impl Flavor for Sealer<'_> {
    type Output = usize;

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.digest.update(&[byte]);
        self.cobs.push(&[byte]).map_err(|_| postcard::Error::SerializeBufferFull)
    }

    // Or every field of every message would have a copy of this loop.
    #[inline(never)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        bytes.iter().try_for_each(|&byte| self.try_push(byte))
    }

    fn finalize(mut self) -> postcard::Result<usize> {
        let crc = self.digest.clone().finalize();
        self.try_extend(&crc.to_le_bytes())?;
        Ok(self.cobs.finalize())
    }
}

/// Finds frames of up to `N` bytes in a stream, starting afresh at each delimiter.
pub type Deframer<const N: usize> = DeframerIn<[u8; N]>;

/// A [`Deframer`] in any storage.
#[derive(Debug)]
pub struct DeframerIn<S> {
    cobs: DecoderState,
    body: Buffer<S>,
    overflowed: bool,
}

impl<const N: usize> Deframer<N> {
    /// A deframer that has seen nothing.
    pub const fn new() -> Self {
        Self::within([0; N])
    }
}

impl<const N: usize> Default for Deframer<N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Storage> DeframerIn<S> {
    pub(crate) const fn within(storage: S) -> Self {
        Self { cobs: DecoderState::Idle, body: Buffer::new(storage), overflowed: false }
    }

    pub(crate) fn size(&self) -> usize {
        self.body.storage.as_ref().len()
    }

    /// Takes one byte. At the end of a frame, returns its body for [`verify`].
    pub fn push(&mut self, byte: u8) -> Option<&[u8]> {
        match self.cobs.feed(byte).ok()? {
            DecodeResult::NoData => {}
            DecodeResult::DataStart => {
                self.body.len = 0;
                self.overflowed = false;
            }
            DecodeResult::DataContinue(byte) => self.overflowed |= self.body.push(byte).is_none(),
            DecodeResult::DataComplete => return (!self.overflowed).then(|| self.body.bytes()),
        }
        None
    }
}
