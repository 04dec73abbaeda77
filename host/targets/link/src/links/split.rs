//! Frames over one link, and control through another.

use std::io;
use std::time::{Duration, Instant};

use crate::{Link, Profile, RigError};

/// How often `control` is asked for logs. Asking a probe takes milliseconds, in which no frame moves.
const LOG_INTERVAL: Duration = Duration::from_millis(50);

/// A serial port that carries the frames, with a probe that resets the board and reads its logs.
pub struct SplitLink {
    frames: Box<dyn Link>,
    control: Box<dyn Link>,
    polled_at: Instant,
}

impl SplitLink {
    /// Joins two links. `control` is sent nothing; it receives now and then, to gather its logs.
    pub fn new(frames: Box<dyn Link>, control: Box<dyn Link>) -> Self {
        Self { polled_at: frames.now(), frames, control }
    }
}

impl Link for SplitLink {
    fn description(&self) -> String {
        let (frames, control) = (self.frames.description(), self.control.description());
        format!("{frames} with {control}")
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.frames.send(bytes)
    }

    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        if self.now() - self.polled_at >= LOG_INTERVAL {
            // Losing logs is no reason to stop testing. A reset will report a probe that has gone.
            let _ = self.control.receive(buffer, Duration::ZERO);
            self.polled_at = self.now();
        }
        self.frames.receive(buffer, timeout)
    }

    fn profile(&self) -> Profile {
        let frames = self.frames.profile();
        Profile { latency: frames.latency.max(self.control.profile().latency), ..frames }
    }

    fn reconnect(&mut self) -> Result<(), RigError> {
        // The two are often one USB device, and then they go away together.
        self.frames.reconnect()?;
        self.control.reconnect()
    }

    fn reset(&mut self) -> Result<bool, RigError> {
        self.control.reset()
    }

    fn power_cycle(&mut self) -> Result<bool, RigError> {
        self.control.power_cycle()
    }

    fn take_logs(&mut self) -> Vec<String> {
        self.control.take_logs()
    }

    fn locate(&mut self, pc: u32) -> Option<String> {
        self.control.locate(pc)
    }

    fn where_stuck(&mut self) -> Option<String> {
        self.control.where_stuck()
    }

    fn now(&self) -> Instant {
        self.frames.now()
    }
}
