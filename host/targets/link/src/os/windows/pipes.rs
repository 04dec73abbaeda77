//! Pipes to a child that never block. Those of Windows cannot be polled, so each has a thread, which
//! ends with the child.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TrySendError};
use std::thread;
use std::time::Duration;

/// How many writes or reads may wait for the other side: many windows of frames.
const BACKLOG: usize = 256;
const READ_BYTES: usize = 4096;

#[derive(Debug)]
pub(crate) struct Input(SyncSender<Vec<u8>>);

impl Input {
    pub fn new(mut pipe: PipeWriter) -> io::Result<Self> {
        let (sender, writes) = mpsc::sync_channel::<Vec<u8>>(BACKLOG);
        thread::Builder::new()
            .spawn(move || writes.iter().try_for_each(|it| pipe.write_all(&it)))?;
        Ok(Self(sender))
    }

    /// Fails with `WouldBlock` if the child reads nothing, and with `BrokenPipe` if it has ended.
    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.try_send(bytes.to_vec()).map_err(|error| match error {
            TrySendError::Full(_) => ErrorKind::WouldBlock.into(),
            TrySendError::Disconnected(_) => ErrorKind::BrokenPipe.into(),
        })
    }
}

#[derive(Debug)]
pub(crate) struct Output {
    reads: Receiver<Vec<u8>>,
    unread: VecDeque<u8>,
}

impl Output {
    pub fn new(mut pipe: PipeReader) -> io::Result<Self> {
        let (sender, reads) = mpsc::sync_channel(BACKLOG);
        thread::Builder::new().spawn(move || {
            let mut buffer = [0; READ_BYTES];
            while let Ok(count @ 1..) = pipe.read(&mut buffer)
                && sender.send(buffer[..count].to_vec()).is_ok()
            {}
        })?;
        Ok(Self { reads, unread: VecDeque::new() })
    }

    /// Gives 0 after `timeout`, and an error at the end.
    pub fn read(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        if self.unread.is_empty() {
            match self.reads.recv_timeout(timeout) {
                Ok(bytes) => self.unread = bytes.into(),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(ErrorKind::UnexpectedEof.into()),
            }
        }
        self.unread.read(buffer)
    }
}
