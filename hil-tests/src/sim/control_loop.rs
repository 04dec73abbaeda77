//! A control loop on a board in virtual time.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hil_harness::{
    Arguments, Binding, Clock, ControlLoop, Firmware, Harness, Interface, Observation, Refused,
    Reject, Timed, Watchable,
};
use hil_link::{Link, Profile};

use super::Counter;

/// What a turn of the main loop takes.
const TURN: Duration = Duration::from_micros(100);
/// What a byte takes to leave at 115,200 baud.
const BYTE: Duration = Duration::from_micros(87);

/// A counter whose output climbs to the total by one in each cycle.
#[derive(Debug, Default)]
pub struct Ramp {
    /// It runs by the board's clock, which moves by this much at a time, and not by the harness's.
    tick_us: Option<u32>,
    now_us: u32,
    cycled_at_us: u32,
    total: i32,
    output: i32,
}

impl Ramp {
    /// Each cycle counts as 100 µs.
    pub fn by_the_harness() -> Self {
        Self::default()
    }

    pub fn by_the_board(tick_us: u32) -> Self {
        Self { tick_us: Some(tick_us), ..Self::default() }
    }
}

impl Binding for Ramp {
    fn interface(&self) -> Interface {
        Counter::INTERFACE
    }

    fn reset(&mut self, out: &mut Observation<'_>) -> Result<(), Reject> {
        (self.total, self.output) = (0, 0);
        self.observe(out)
    }

    fn call(
        &mut self,
        _: u16,
        mut arguments: Arguments<'_>,
        out: &mut Observation<'_>,
    ) -> Result<(), Reject> {
        self.total += arguments.take::<i32>()?;
        // A tick that came before the call must not move the output.
        self.cycled_at_us = self.now_us;
        self.observe(out)?;
        out.put_answer(&Ok::<_, Refused>(()))
    }

    fn safe_state(&mut self) {}
}

impl ControlLoop for Ramp {
    fn cycle(&mut self, _: u32) {
        let has_ticked = std::mem::replace(&mut self.cycled_at_us, self.now_us) != self.now_us;
        if has_ticked || self.tick_us.is_none() {
            self.output += (self.total - self.output).signum();
        }
    }

    fn clock(&mut self) -> Clock {
        let board = Clock::Board { now_us: self.now_us };
        self.tick_us.map_or(Clock::Harness { period_us: 100 }, |_| board)
    }
}

impl Watchable for Ramp {
    fn observe(&mut self, out: &mut Observation<'_>) -> Result<(), Reject> {
        out.put(&self.output)
    }
}

/// A board with a [`Ramp`] on it, whose UART takes a frame only when the last has left.
pub struct LoopBoard {
    harness: Harness,
    ramp: Timed<Ramp>,
    epoch: Instant,
    uptime: Arc<Mutex<Duration>>,
    uart_free_at: Duration,
}

impl LoopBoard {
    pub fn new(ramp: Ramp) -> Self {
        Self {
            harness: Harness::new(Firmware::default()),
            ramp: Timed::new(ramp),
            epoch: Instant::now(),
            uptime: Arc::default(),
            uart_free_at: Duration::ZERO,
        }
    }

    /// The virtual time, which can still be read once a target has taken the board.
    pub fn uptime(&self) -> Arc<Mutex<Duration>> {
        Arc::clone(&self.uptime)
    }
}

impl Link for LoopBoard {
    fn description(&self) -> String {
        "the simulated control loop".to_owned()
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.harness.receive(bytes);
        Ok(())
    }

    /// Gives one frame at a time, so that a [`Cable`](super::Cable) can damage them one by one.
    fn receive(&mut self, mut buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        let mut now = self.uptime.lock().unwrap();
        let until = *now + timeout;
        while *now < until {
            *now += TURN;
            let (ramp, now_us) = (&mut self.ramp.inner, now.as_micros() as u32);
            ramp.now_us = now_us - now_us % ramp.tick_us.unwrap_or(1);
            self.harness.poll(&mut self.ramp, now.as_millis() as u32);
            if *now >= self.uart_free_at && !self.harness.outgoing().is_empty() {
                let count = io::Write::write(&mut buffer, self.harness.outgoing())?;
                self.harness.sent(count);
                self.uart_free_at = *now + BYTE * count as u32;
                return Ok(count);
            }
        }
        Ok(0)
    }

    fn profile(&self) -> Profile {
        Profile { latency: Duration::from_millis(50), ..Profile::default() }
    }

    fn now(&self) -> Instant {
        self.epoch + *self.uptime.lock().unwrap()
    }
}
