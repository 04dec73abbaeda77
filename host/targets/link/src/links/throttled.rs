//! A pipe or an emulated UART, slowed to the speed of a real serial line.

use std::io;
use std::thread;
use std::time::Duration;

use crate::{Child, Exit, Link, Profile, RigError};

/// The line carries one direction at a time. Replies are short, so that costs little.
pub struct Throttled {
    pub link: Box<dyn Link>,
    pub byte_time: Duration,
}

impl Throttled {
    fn carry(&self, bytes: usize) {
        thread::sleep(self.byte_time * bytes as u32);
    }
}

impl Link for Throttled {
    fn description(&self) -> String {
        self.link.description()
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.carry(bytes.len());
        self.link.send(bytes)
    }

    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        self.link.receive(buffer, timeout).inspect(|&count| self.carry(count))
    }

    fn profile(&self) -> Profile {
        Profile { byte_time: self.byte_time, ..self.link.profile() }
    }

    fn process(&mut self) -> Option<&mut Child> {
        self.link.process()
    }

    fn hang_up(&mut self) -> bool {
        self.link.hang_up()
    }

    fn exit(&mut self) -> Option<Exit> {
        self.link.exit()
    }

    fn reconnect(&mut self) -> Result<(), RigError> {
        self.link.reconnect()
    }

    fn reset(&mut self) -> Result<bool, RigError> {
        self.link.reset()
    }

    fn power_cycle(&mut self) -> Result<bool, RigError> {
        self.link.power_cycle()
    }
}
