//! Which operation stands for time, and which operations are the controller's own.

use hil_model::{Instance, Start, Value};

use crate::codec::{read, read_results};
use crate::{Defect, Interface, Malformed, Origin};

/// How a model's time is set against a target's. All times are in microseconds.
#[derive(Clone, Debug)]
pub struct Time {
    pub instance: Instance,
    pub tick: Option<Tick>,
    pub own: Vec<Own>,
    /// How far off the controller may be in anything that it times.
    pub tolerance_us: u64,
    /// How long its variables may take to settle where no call has changed them.
    pub settling_us: u64,
    /// The longest that one test may wait, if the settings say.
    pub longest_us: Option<u64>,
    /// Some tests start the harness's clock just before it wraps.
    pub wraps: bool,
}

/// The operation that stands for time: `tick`, or `elapse(units)`.
#[derive(Clone, Debug)]
pub struct Tick {
    pub operation: usize,
    pub unit_us: u64,
    /// Those of its shortest call.
    pub arguments: Vec<Value>,
}

impl Tick {
    /// How long a call with these arguments stands for.
    pub fn micros(&self, arguments: &[Value]) -> u64 {
        let units = match arguments {
            [Value::Int(units)] => units.to_i128().unwrap_or(i128::MAX),
            _ => 1,
        };
        self.unit_us.saturating_mul(units.clamp(0, u64::MAX.into()) as u64)
    }
}

/// An operation that the controller performs by itself.
///
/// Its times count from when it became enabled, last happened, or was last started.
#[derive(Clone, Debug)]
pub struct Own {
    pub operation: usize,
    /// The target reports it as an event. If not, it shows only in the variables.
    pub is_reported: bool,
    /// It is due only where time cannot pass.
    pub is_optional: bool,
    pub earliest_us: u64,
    pub deadline_us: u64,
    pub starts: Vec<Start>,
    /// For a statechart's timeout: it is enabled while one of these variables is true.
    pub pending: Vec<usize>,
}

impl Own {
    /// Whether it may not happen as soon as it is enabled.
    pub fn is_delayed(&self) -> bool {
        self.earliest_us > 0 || !self.pending.is_empty()
    }
}

/// An operation that the controller has performed by itself, with its data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// The index in the model's operations.
    pub operation: usize,
    pub arguments: Vec<Value>,
    pub results: Vec<Value>,
}

impl Time {
    pub fn own(&self, operation: usize) -> Option<&Own> {
        self.own.iter().find(|own| own.operation == operation)
    }

    /// Who performs the operation with this index in the model.
    pub fn origin(&self, operation: usize) -> Origin {
        match self.own(operation) {
            Some(own) if own.is_reported => Origin::Event,
            Some(_) => Origin::Unseen,
            None if self.tick.as_ref().is_some_and(|it| it.operation == operation) => {
                Origin::Unseen
            }
            None => Origin::Call,
        }
    }
}

impl Interface {
    /// Who performs the operation with this index in the model.
    pub fn origin(&self, operation: usize) -> Origin {
        self.operation(operation).1.origin
    }

    /// The event that has this number on the wire. Its `bytes` are its arguments, then its results.
    pub fn decode_event(&self, number: u16, mut bytes: &[u8]) -> Result<Event, Malformed> {
        let whole = |defect| Malformed { name: None, defect };
        let operation = self.index_of(number).filter(|&it| self.origin(it) == Origin::Event);
        let operation = operation.ok_or(whole(Defect::Unreadable))?;
        let signature = self.operation(operation).1;
        let arguments = read(&signature.parameters, &mut bytes)?;
        let results = read_results(&signature.results, &mut bytes)?;
        match bytes {
            [] => Ok(Event { operation, arguments, results }),
            _ => Err(whole(Defect::TrailingBytes)),
        }
    }
}
