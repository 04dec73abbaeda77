//! Adapters from byte streams to [`Harness::serve`](crate::Harness::serve).

/// A byte stream that never waits for the other end: a harness stuck in a write could not reach
/// its safe state. Errors count as lost bytes, which the protocol repairs.
///
/// `Kind` only lets one adapter serve two versions of a HAL's traits. Leave it out.
pub trait Port<Kind = ()> {
    /// Reads what has arrived, and returns how many bytes that was.
    fn read(&mut self, buffer: &mut [u8]) -> usize;

    /// Writes what there is room for, and returns how many bytes that was.
    fn write(&mut self, bytes: &[u8]) -> usize;
}

/// A UART, or any other `embedded-io` stream: of 0.7 with the feature `embedded-io`, and of 0.6 with
/// `embedded-io-06`.
#[cfg(any(feature = "embedded-io", feature = "embedded-io-06"))]
#[derive(Debug)]
pub struct Serial<T>(pub T);

/// The kind of [`Port`] that a [`Serial`] over `embedded-io` 0.6 is.
#[cfg(feature = "embedded-io-06")]
#[derive(Debug)]
pub enum EmbeddedIo06 {}

#[cfg(any(feature = "embedded-io", feature = "embedded-io-06"))]
macro_rules! serial {
    ($io:ident, $kind:ty) => {
        impl<T: $io::Read + $io::ReadReady + $io::Write + $io::WriteReady> Port<$kind>
            for Serial<T>
        {
            fn read(&mut self, buffer: &mut [u8]) -> usize {
                match self.0.read_ready() {
                    Ok(true) => self.0.read(buffer).unwrap_or(0),
                    Ok(false) | Err(_) => 0,
                }
            }

            fn write(&mut self, bytes: &[u8]) -> usize {
                match self.0.write_ready() {
                    Ok(true) => self.0.write(bytes).unwrap_or(bytes.len()),
                    Ok(false) => 0,
                    Err(_) => bytes.len(),
                }
            }
        }
    };
}

#[cfg(feature = "embedded-io")]
serial!(embedded_io, ());
#[cfg(feature = "embedded-io-06")]
serial!(embedded_io_06, EmbeddedIo06);

/// A pair of RTT channels.
#[cfg(feature = "rtt")]
pub struct Rtt {
    up: rtt_target::UpChannel,
    down: rtt_target::DownChannel,
}

#[cfg(feature = "rtt")]
impl Rtt {
    /// Takes the channels. What does not fit `up` stays in the harness, so nothing is lost, and
    /// nothing blocks when the probe is unplugged.
    pub fn new(mut up: rtt_target::UpChannel, down: rtt_target::DownChannel) -> Self {
        up.set_mode(rtt_target::ChannelMode::NoBlockTrim);
        Self { up, down }
    }
}

#[cfg(feature = "rtt")]
impl Port for Rtt {
    fn read(&mut self, buffer: &mut [u8]) -> usize {
        self.down.read(buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        self.up.write(bytes)
    }
}
