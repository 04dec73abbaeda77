//! A board in virtual time: the real harness, and everything that can befall the chip under it.

use std::collections::VecDeque;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use hil_harness::{Cause, Firmware, Harness, Recorder};
use hil_link::{Link, Profile, RigError};

use super::application::Application;
use super::{Call, Counter, Event};

/// The period of the timer that wakes an idle board.
const TICK: Duration = Duration::from_millis(10);
/// What a step takes unless the script says otherwise: 1,600 cycles at 16 MHz.
const STEP: Duration = Duration::from_micros(100);
/// A print blocks while its bytes leave at 115,200 baud.
const PRINT_BYTE: Duration = Duration::from_micros(87);

/// How a board is built. The default has a recorder, a reset line and a buffered UART.
#[derive(Clone, Debug)]
pub struct Hardware {
    pub recorder: bool,
    pub reset_line: bool,
    pub power_switch: bool,
    pub watchdog: Option<Duration>,
    /// Without a buffer, bytes that come during a step are lost.
    pub receive_buffer: bool,
    /// How long it is deaf after any start.
    pub boot: Duration,
    /// What it prints as it starts.
    pub banner: &'static [u8],
    pub build_id: &'static [u8],
}

impl Default for Hardware {
    fn default() -> Self {
        Self {
            recorder: true,
            reset_line: true,
            power_switch: false,
            watchdog: None,
            receive_buffer: true,
            boot: Duration::from_millis(5),
            banner: b"",
            build_id: b"",
        }
    }
}

/// A board with a [`Counter`] on it, and an ideal link to it. Clones are the same board.
#[derive(Clone)]
pub struct Board(Arc<Mutex<Chip>>);

struct Chip {
    hardware: Hardware,
    harness: Harness,
    recorder: &'static Recorder,
    application: Application,
    epoch: Instant,
    now: Duration,
    /// When it next looks at its UART. `None` while it hangs.
    ready_at: Option<Duration>,
    booting: bool,
    latched_up: bool,
    watchdog_at: Option<Duration>,
    input: Vec<u8>,
    /// Each write, with when it is complete.
    output: VecDeque<(Duration, Vec<u8>)>,
    logs: Vec<String>,
}

impl Board {
    /// A board that has just been switched on. `script` is asked at each step what happens in it.
    pub fn new(
        hardware: Hardware,
        counter: Counter,
        script: impl FnMut(Call) -> Option<Event> + Send + 'static,
    ) -> Self {
        let mut chip = Chip {
            hardware,
            harness: Harness::new(Firmware::default()),
            recorder: Box::leak(Box::default()),
            application: Application::new(counter, Box::new(script)),
            epoch: Instant::now(),
            now: Duration::ZERO,
            ready_at: None,
            booting: false,
            latched_up: false,
            watchdog_at: None,
            input: Vec::new(),
            output: VecDeque::new(),
            logs: Vec::new(),
        };
        chip.start(Cause::PowerOn);
        Self(Arc::new(Mutex::new(chip)))
    }

    /// A board to which nothing happens.
    pub fn sound() -> Self {
        Self::new(Hardware::default(), Counter::default(), |_| None)
    }

    /// Everything that the controller has been asked to do, and every reset by the host.
    pub fn journal(&self) -> Vec<Call> {
        self.chip().application.journal.clone()
    }

    /// The virtual time since it was first switched on.
    pub fn uptime(&self) -> Duration {
        self.chip().now
    }

    /// Lets time pass in which the host does nothing.
    pub fn wait(&self, time: Duration) {
        let mut chip = self.chip();
        let until = chip.now + time;
        while chip.now < until {
            chip.advance(until);
        }
    }

    /// Restarts it outside any step.
    pub fn restart(&self, cause: Cause) {
        self.chip().start(cause);
    }

    /// Changes the firmware that it will start next.
    pub fn flash(&self, build_id: &'static [u8]) {
        self.chip().hardware.build_id = build_id;
    }

    fn chip(&self) -> MutexGuard<'_, Chip> {
        self.0.lock().unwrap()
    }
}

impl Chip {
    fn start(&mut self, reset_cause: Cause) {
        if matches!(reset_cause, Cause::PowerOn | Cause::BrownOut) {
            self.recorder = Box::leak(Box::default());
        }
        let recorder = self.hardware.recorder.then_some(self.recorder);
        let build_id = self.hardware.build_id;
        self.harness = Harness::new(Firmware { build_id, reset_cause, recorder });
        (self.booting, self.latched_up, self.watchdog_at) = (true, false, None);
        self.ready_at = Some(self.now + self.hardware.boot);
        self.input.clear();
        self.output.retain(|&(at, _)| at <= self.now);
        self.write(self.now, self.hardware.banner.to_vec());
    }

    fn write(&mut self, at: Duration, bytes: Vec<u8>) {
        if !bytes.is_empty() {
            self.output.push_back((at, bytes));
        }
    }

    /// Runs one turn of the main loop, or lets time pass until the next thing happens.
    fn advance(&mut self, until: Duration) {
        if self.watchdog_at.is_some_and(|at| at <= self.now) {
            return self.start(Cause::Watchdog);
        }
        if self.ready_at.is_some_and(|at| at <= self.now) && self.turn() {
            return;
        }
        let written = self.output.front().map(|&(at, _)| at);
        let events = [self.ready_at, self.watchdog_at, written].into_iter().flatten();
        self.now = events.filter(|&at| at > self.now).fold(until.min(self.now + TICK), Ord::min);
    }

    /// Returns whether anything happened.
    fn turn(&mut self) -> bool {
        self.booting = false;
        self.harness.receive(&std::mem::take(&mut self.input));
        let now_ms = self.now.as_millis() as u32;
        let poll = AssertUnwindSafe(|| self.harness.poll(&mut self.application, now_ms));
        let polled = catch_unwind(poll);

        let stepped = std::mem::take(&mut self.application.stepped);
        let mut done_at = self.now + if stepped { STEP } else { Duration::ZERO };
        match self.application.event.take() {
            None if polled.is_err() => panic!("the harness panicked"),
            None => {}
            Some(Event::Takes(time)) => done_at = self.now + time,
            Some(Event::Prints(text)) => {
                done_at += PRINT_BYTE * text.len() as u32;
                self.write(self.now, text);
            }
            Some(Event::Logs(text)) => self.logs.extend(text.lines().map(str::to_owned)),
            Some(fatal) => {
                self.suffer(&fatal);
                return true;
            }
        }
        let reply = self.harness.outgoing().to_vec();
        self.harness.sent(reply.len());
        self.write(done_at, reply);
        self.ready_at = Some(done_at);
        stepped || polled.is_ok_and(|busy| busy)
    }

    fn suffer(&mut self, event: &Event) {
        match *event {
            Event::Panics(message) => {
                self.recorder.panic_at("src/counter.rs", 42, message);
                self.start(Cause::Software);
            }
            Event::Faults { pc } => {
                self.recorder.fault(pc);
                self.start(Cause::Software);
            }
            Event::Restarts(cause) => self.start(cause),
            _ => {
                self.ready_at = None;
                self.latched_up = matches!(event, Event::LatchesUp);
                self.watchdog_at = self.hardware.watchdog.map(|period| self.now + period);
            }
        }
    }
}

impl Link for Board {
    fn description(&self) -> String {
        "the simulated board".to_owned()
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut chip = self.chip();
        let busy = chip.ready_at.is_none_or(|at| at > chip.now);
        if !busy || (chip.hardware.receive_buffer && !chip.booting) {
            chip.input.extend(bytes);
        }
        Ok(())
    }

    /// Gives one write at a time, so that a [`Cable`](super::Cable) can damage frames one by one.
    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        let chip = &mut *self.chip();
        let until = chip.now + timeout;
        loop {
            if let Some((at, mut bytes)) = chip.output.pop_front_if(|(at, _)| *at <= chip.now) {
                let rest = bytes.split_off(bytes.len().min(buffer.len()));
                buffer[..bytes.len()].copy_from_slice(&bytes);
                if !rest.is_empty() {
                    chip.output.push_front((at, rest));
                }
                return Ok(bytes.len());
            }
            if chip.now >= until {
                return Ok(0);
            }
            chip.advance(until);
        }
    }

    fn profile(&self) -> Profile {
        Profile { latency: Duration::from_millis(50), ..Profile::default() }
    }

    fn reset(&mut self) -> Result<bool, RigError> {
        let mut chip = self.chip();
        if chip.hardware.reset_line {
            chip.application.journal.push(Call::ResetLine);
            if !chip.latched_up {
                chip.start(Cause::Pin);
            }
        }
        Ok(chip.hardware.reset_line)
    }

    fn power_cycle(&mut self) -> Result<bool, RigError> {
        let mut chip = self.chip();
        if chip.hardware.power_switch {
            chip.application.journal.push(Call::PowerCycle);
            chip.start(Cause::PowerOn);
        }
        Ok(chip.hardware.power_switch)
    }

    fn take_logs(&mut self) -> Vec<String> {
        std::mem::take(&mut self.chip().logs)
    }

    fn now(&self) -> Instant {
        let chip = self.chip();
        chip.epoch + chip.now
    }
}
