//! `cargo test --doc -p manual` compiles each Rust block of these pages.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/guide/glue.md")]
mod bindings {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/porting.md")]
mod porting {}

/// The same adapter serves a UART of `embedded-io` 0.6.
///
/// ```
/// use glue::tank::{Adapter, Harness, Tank};
/// use hil_harness::{Firmware, Port, port::Serial};
/// use embedded_io_06 as io;
///
/// /// Gives back what it is given.
/// struct Loopback(Vec<u8>);
/// impl io::ErrorType for Loopback { type Error = core::convert::Infallible; }
/// impl io::ReadReady for Loopback {
///     fn read_ready(&mut self) -> Result<bool, Self::Error> { Ok(!self.0.is_empty()) }
/// }
/// impl io::WriteReady for Loopback {
///     fn write_ready(&mut self) -> Result<bool, Self::Error> { Ok(true) }
/// }
/// impl io::Read for Loopback {
///     fn read(&mut self, to: &mut [u8]) -> Result<usize, Self::Error> { to[0] = self.0.remove(0); Ok(1) }
/// }
/// impl io::Write for Loopback {
///     fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> { self.0.extend(bytes); Ok(bytes.len()) }
///     fn flush(&mut self) -> Result<(), Self::Error> { Ok(()) }
/// }
///
/// let (mut port, mut harness) = (Serial(Loopback(Vec::new())), Harness::new(Firmware::default()));
/// assert_eq!(port.write(&[7]), 1);
/// let mut tank = Adapter(Tank::default());
/// assert!(harness.serve(&mut port, &mut tank, 0), "it has read the byte");
/// assert!(!harness.serve(&mut port, &mut tank, 0), "and does not wait for another");
/// ```
#[cfg(doctest)]
mod older_hals {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/control-loops.md")]
mod control_loops {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/pins.md")]
mod pins {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/self-test.md")]
mod self_test {}
