//! The harness as a host process, with standard input and output for a wire.

use std::boxed::Box;
use std::fs::File;
use std::io::{self, BufRead, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::vec::Vec;
use std::{env, thread};

use memmap2::MmapRaw;

use crate::{Binding, Harness, Recorder};

/// Names a file that outlives the process, in which it keeps its [`Recorder`]. The host sets it.
pub const RECORDER_VARIABLE: &str = "HIL_RECORDER";
/// How often an idle process checks whether the host has fallen silent.
const IDLE: Duration = Duration::from_millis(20);
/// The finest tick of a control loop that runs by real time.
const TICK: Duration = Duration::from_millis(1);

impl<const OBSERVATION: usize, const FRAME: usize, const WINDOW: usize>
    Harness<OBSERVATION, FRAME, WINDOW>
{
    /// Serves the host until it closes either stream, and leaves the controller in its safe state.
    /// The controller may print to standard output and error: the host keeps that as its log.
    pub fn serve_stdio(&mut self, binding: &mut impl Binding) {
        self.firmware.recorder = self.firmware.recorder.or_else(map_recorder);
        let input = read_in_background();
        let (started, idle) = (Instant::now(), if binding.is_timed() { TICK } else { IDLE });
        loop {
            let busy = self.poll(binding, started.elapsed().as_millis() as u32);
            if self.flush_to_stdout().is_err() {
                break;
            }
            match input.recv_timeout(if busy { Duration::ZERO } else { idle }) {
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

/// Lets the next process tell the host in which step this one ended.
#[allow(unsafe_code)]
fn map_recorder() -> Option<&'static Recorder> {
    let file = File::options().read(true).write(true).open(env::var_os(RECORDER_VARIABLE)?).ok()?;
    let map = MmapRaw::map_raw(&file).ok().filter(|map| map.len() >= size_of::<Recorder>())?;
    // SAFETY: the map is long enough, starts on a page, and is never unmapped. A recorder is all
    // atomics, for which any bits are valid.
    Some(unsafe { &*Box::leak(Box::new(map)).as_mut_ptr().cast() })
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
