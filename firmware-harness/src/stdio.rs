//! The harness as a host process, with standard input and output for a wire.

use std::io::{self, BufRead, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};
use std::vec::Vec;

use crate::{Binding, Harness};

/// How often an idle process checks whether the host has fallen silent.
const IDLE: Duration = Duration::from_millis(20);

impl<const OBSERVATION: usize, const FRAME: usize, const WINDOW: usize>
    Harness<OBSERVATION, FRAME, WINDOW>
{
    /// Serves the host until it closes either stream, and leaves the controller in its safe state.
    /// The controller may print to standard output and error: the host keeps that as its log.
    pub fn serve_stdio(&mut self, binding: &mut impl Binding) {
        let input = read_in_background();
        let started = Instant::now();
        loop {
            let busy = self.poll(binding, started.elapsed().as_millis() as u32);
            if self.flush_to_stdout().is_err() {
                break;
            }
            match input.recv_timeout(if busy { Duration::ZERO } else { IDLE }) {
                Ok(bytes) => self.receive(&bytes),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.hang_up(binding);
    }

    fn flush_to_stdout(&mut self) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        stdout.write_all(self.outgoing())?;
        self.sent(self.outgoing().len());
        stdout.flush()
    }
}

/// Standard input has no read with a timeout.
fn read_in_background() -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        while let Ok(bytes @ [_, ..]) = stdin.fill_buf() {
            let len = bytes.len();
            if sender.send(bytes.to_vec()).is_err() {
                break;
            }
            stdin.consume(len);
        }
    });
    receiver
}
