//! A network interface of Linux's SocketCAN.

use std::io;
use std::time::Duration;

use hil_link::RigError;
use socketcan::{
    CanAnyFrame, CanDataFrame, CanFdFrame, CanFdSocket, EmbeddedFrame, ExtendedId, ShouldRetry,
    Socket, SocketOptions, StandardId,
};

use super::bus::{Bus, Received};
use super::frame::{Frame, Id};
use crate::device::Fault;

/// Classes of error frames, from `linux/can/error.h`: a timeout in sending, no acknowledgement, and
/// bus-off; and a controller's problem, such as an overflow. After others, a frame is sent again.
const UNSENT: u32 = 0x01 | 0x20 | 0x40;
const MISSED: u32 = 0x04;
/// The queue of an interface stays full if nothing on the bus acknowledges.
const WRITE_LIMIT: Duration = Duration::from_secs(1);

pub struct SocketCan {
    interface: String,
    socket: CanFdSocket,
}

impl SocketCan {
    /// The interface must be up, and so has its bit rate.
    pub fn open(interface: &str) -> Result<SocketCan, RigError> {
        let open = || -> io::Result<_> {
            let socket = CanFdSocket::open(interface)?;
            socket.set_error_filter(UNSENT | MISSED)?;
            socket.set_write_timeout(WRITE_LIMIT)?;
            Ok(SocketCan { interface: interface.to_owned(), socket })
        };
        open().map_err(|cause| RigError::Other {
            message: format!("cannot open the CAN interface {interface}: {cause}"),
            help: Some(format!(
                "bring it up, as with `ip link set {interface} up type can bitrate 500000`"
            )),
        })
    }

    fn loss(&self, cause: &io::Error) -> Fault {
        Fault::Lost(format!(
            "{} cannot be used ({cause}); is it up, and does the bus acknowledge?",
            self.interface
        ))
    }
}

impl Bus for SocketCan {
    fn description(&self) -> String {
        format!("SocketCAN on {}", self.interface)
    }

    fn send(&mut self, Frame { id, data, is_fd }: &Frame) -> Result<(), Fault> {
        let id = match *id {
            Id::Standard(number) => StandardId::new(number).map(socketcan::Id::from),
            Id::Extended(number) => ExtendedId::new(number).map(socketcan::Id::from),
        };
        let frame = id.and_then(|id| match is_fd {
            true => CanFdFrame::new(id, data).map(CanAnyFrame::Fd),
            false => CanDataFrame::new(id, data).map(CanAnyFrame::Normal),
        });
        let frame = frame.expect("an id and a length are checked where they are read");
        self.socket.write_frame(&frame).map_err(|cause| self.loss(&cause))
    }

    fn receive(&mut self, timeout: Duration) -> Result<Option<Received>, Fault> {
        let own = |id, data: &[u8], is_fd| {
            let id = match id {
                socketcan::Id::Standard(id) => Id::Standard(StandardId::as_raw(&id)),
                socketcan::Id::Extended(id) => Id::Extended(ExtendedId::as_raw(&id)),
            };
            Some(Received::Frame(Frame { id, data: data.to_vec(), is_fd }))
        };
        Ok(match self.socket.read_frame_timeout(timeout) {
            Ok(CanAnyFrame::Normal(frame)) => own(frame.id(), frame.data(), false),
            Ok(CanAnyFrame::Fd(frame)) => own(frame.id(), frame.data(), true),
            Ok(CanAnyFrame::Remote(_)) => None,
            Ok(CanAnyFrame::Error(frame)) => {
                let evidence = if frame.error_bits() & UNSENT == 0 {
                    Received::Missed
                } else {
                    Received::Unsent
                };
                Some(evidence(format!("the CAN controller reports: {}", frame.into_error())))
            }
            Err(error)
                if error.should_retry()
                    || matches!(
                        error.kind(),
                        io::ErrorKind::TimedOut | io::ErrorKind::Interrupted
                    ) =>
            {
                None
            }
            Err(error) => return Err(self.loss(&error)),
        })
    }

    fn reopen(&mut self) -> Result<(), RigError> {
        SocketCan::open(&self.interface).map(|again| *self = again)
    }

    fn is_checked(&self) -> bool {
        true
    }
}
