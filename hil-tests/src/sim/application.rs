//! What runs on a simulated board, and what a test can make happen to it.

use std::panic::resume_unwind;
use std::time::Duration;

use hil_harness::{Arguments, Binding, Cause, Interface, Observation, Reject};

use super::Counter;

/// An entry in a board's journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Reset,
    Add(i32),
    SafeState,
    ResetLine,
    PowerCycle,
}

/// What a script can make happen during a step.
#[derive(Clone, Debug)]
pub enum Event {
    Takes(Duration),
    Prints(Vec<u8>),
    /// A line on a channel apart from the frames, as defmt over RTT is.
    Logs(String),
    Panics(&'static str),
    Faults {
        pc: u32,
    },
    Restarts(Cause),
    Hangs,
    /// Hangs so that only a power cycle helps.
    LatchesUp,
}

type Script = Box<dyn FnMut(Call) -> Option<Event> + Send>;

/// The counter, with the script and the journal around it.
pub(super) struct Application {
    counter: Counter,
    script: Script,
    pub journal: Vec<Call>,
    pub stepped: bool,
    pub event: Option<Event>,
}

impl Application {
    pub fn new(counter: Counter, script: Script) -> Self {
        Self { counter, script, journal: Vec::new(), stepped: false, event: None }
    }

    fn step(&mut self, call: Call) {
        self.journal.push(call);
        self.stepped = true;
        self.event = (self.script)(call);
        if !matches!(self.event, None | Some(Event::Takes(_) | Event::Prints(_) | Event::Logs(_))) {
            // The step never returns to the harness. Unlike `panic!`, this prints nothing.
            resume_unwind(Box::new(()));
        }
    }
}

impl Binding for Application {
    fn interface(&self) -> Interface {
        self.counter.interface()
    }

    fn reset(&mut self, out: &mut Observation<'_>) -> Result<(), Reject> {
        self.step(Call::Reset);
        self.counter.reset(out)
    }

    fn call(
        &mut self,
        operation: u16,
        arguments: Arguments<'_>,
        out: &mut Observation<'_>,
    ) -> Result<(), Reject> {
        self.counter.call(operation, arguments, out)?;
        self.step(Call::Add({ arguments }.take()?));
        Ok(())
    }

    fn safe_state(&mut self) {
        self.journal.push(Call::SafeState);
    }
}
