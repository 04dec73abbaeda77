//! What real chips do to a debugger, and QEMU's does not.

/// One way for the chip to be awkward.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quirk {
    #[default]
    None,
    /// As a new nRF52: it has a control access port, which says that it is protected until that
    /// port has erased it.
    Locked,
    /// As an LPC55 or an RP2040: a read of the flash faults while that is blank.
    UnreadableWhileBlank,
    /// As with firmware that takes the debug pins: memory answers only in a session that has held
    /// the reset pin.
    TakesDebugPins,
}
