//! Bytes in room that is an array in Rust, and lent by the firmware in C.

/// Room for bytes: an array, or a borrowed slice.
pub trait Storage: AsRef<[u8]> + AsMut<[u8]> {}

impl<T: AsRef<[u8]> + AsMut<[u8]> + ?Sized> Storage for T {}

/// Storage, of which the first `len` bytes are in use.
#[derive(Debug)]
pub(crate) struct Buffer<S> {
    pub storage: S,
    pub len: usize,
}

impl<S: Storage> Buffer<S> {
    pub const fn new(storage: S) -> Self {
        Self { storage, len: 0 }
    }

    pub fn bytes(&self) -> &[u8] {
        self.storage.as_ref().get(..self.len).unwrap_or_default()
    }

    /// `None` if there is no room.
    pub fn push(&mut self, byte: u8) -> Option<()> {
        *self.storage.as_mut().get_mut(self.len)? = byte;
        self.len = self.len.wrapping_add(1);
        Some(())
    }
}

/// Lets `bytes[..middle]` and `bytes[middle..end]` change places. `rotate_left` could panic.
pub(crate) fn exchange(bytes: &mut [u8], middle: usize, end: usize) {
    for part in [0..middle, middle..end, 0..end] {
        bytes.get_mut(part).unwrap_or_default().reverse();
    }
}
