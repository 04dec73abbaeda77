//! For a board that needs too few registers to be worth a crate of them.

/// A register of 32 bits.
#[derive(Clone, Copy)]
pub struct Register(usize);

impl Register {
    /// # Safety
    ///
    /// The chip has such a register at `address`, and no access to it can touch Rust's memory.
    pub const unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    pub fn read(self) -> u32 {
        // SAFETY: see `at`.
        unsafe { (self.0 as *const u32).read_volatile() }
    }

    pub fn write(self, value: u32) {
        // SAFETY: see `at`.
        unsafe { (self.0 as *mut u32).write_volatile(value) }
    }

    /// Waits until all of `bits` are set.
    pub fn wait_for(self, bits: u32) {
        while self.read() & bits != bits {}
    }
}

/// Declares registers by their addresses in the chip's manual. The `unsafe` is that of [`Register::at`].
#[macro_export]
macro_rules! registers {
    (unsafe { $($name:ident = $address:literal;)* }) => {$(
        // SAFETY: the caller has vouched for it, by writing `unsafe`.
        #[allow(clippy::macro_metavars_in_unsafe)]
        const $name: $crate::Register = unsafe { $crate::Register::at($address) };
    )*};
}
