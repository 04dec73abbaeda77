//! Reads recorded traffic through a mapping, as the calls and the values of its model.
//!
//! A format's module turns lines into `traffic`: the actions, replies and readings of a protocol.
//! `routines` says which calls those actions make up, and the `interpreter` puts all in order.

mod bus;
mod diagnosis;
mod dump;
mod interpreter;
mod routines;
mod signals;
mod traffic;
mod transcript;

use itertools::Itertools;

use self::bus::BusLog;
use self::interpreter::Interpreter;
pub use self::interpreter::{Logged, LoggedCall, What};
use self::traffic::Format;
pub use self::traffic::Mistake;
use self::transcript::Transcript;
use crate::mapping::{Act, Leaf, Mapping, Routine};
use crate::protocols::console::Console;

#[derive(Clone, Debug, Default)]
pub struct LogSettings {
    /// The only interface or channel to read, in a recording of several buses.
    pub channel: Option<String>,
    /// What is sent cyclically at the start has been so before, and is no call.
    pub starts_anywhere: bool,
}

pub struct TrafficReader<'a> {
    mapping: &'a Mapping,
    format: Box<dyn Format + 'a>,
    interpreter: Interpreter<'a>,
}

impl<'a> TrafficReader<'a> {
    /// `start` is the first part of the file, which shows its format.
    pub fn new(mapping: &'a Mapping, start: &str, settings: &LogSettings) -> Result<Self, Mistake> {
        let (bus, console) = (
            BusLog::new(mapping, settings.channel.clone(), settings.starts_anywhere),
            mapping.speaking::<Console>().next(),
        );
        let format: Box<dyn Format> = match console {
            _ if !bus.connections().is_empty() && BusLog::is_start(start) => Box::new(bus),
            Some((connection, console)) => Box::new(Transcript::new(connection, console, start)),
            None => {
                let help = "a mapping for CAN or UDS reads `candump` and Vector ASC, and one for a console its transcript";
                return Err((
                    "this is no log that the mapping can read".to_owned(),
                    help.to_owned(),
                ));
            }
        };
        let interpreter = Interpreter::new(mapping, &format.connections());
        Ok(TrafficReader { mapping, format, interpreter })
    }

    /// Takes the line with this number, without its ending.
    pub fn push(&mut self, number: u64, line: &str) -> Result<(), Mistake> {
        self.format.line(number, line, &mut |it| self.interpreter.take(it))
    }

    pub fn finish(&mut self) {
        self.format.finish(&mut |it| self.interpreter.take(it));
        self.interpreter.finish();
    }

    /// The next thing that has happened, once no later line can add to it.
    pub fn pop(&mut self) -> Option<Logged> {
        self.interpreter.pop()
    }

    /// For each of the mapping's variables, whether this kind of log can show it.
    pub fn variables(&self) -> Vec<bool> {
        let connections = self.format.connections();
        let is_shown =
            |it: &&Leaf| it.reading.is_some_and(|at| connections.contains(&at.connection));
        self.mapping.variables.iter().map(|source| source.leaves().iter().all(is_shown)).collect()
    }

    /// The indices of the operations that it cannot show.
    pub fn unlogged_operations(&self) -> Vec<usize> {
        let connections = self.format.connections();
        let is_sent =
            |act: &Act| matches!(act, Act::Send { at, .. } if connections.contains(&at.connection));
        let events =
            self.mapping.events.iter().filter(|it| connections.contains(&it.at.connection));
        let events = events.map(|it| it.operation).collect_vec();
        let is_unsent = |it: &Option<Routine>| !it.iter().flat_map(|it| &it.actions).any(is_sent);
        self.mapping
            .operations
            .iter()
            .positions(is_unsent)
            .filter(|it| !events.contains(it))
            .collect()
    }

    /// Whether an outcome may show some time after its call, whatever the settings say.
    pub fn is_asynchronous(&self) -> bool {
        let connections = self.format.connections();
        let mut actions = self.mapping.operations.iter().flatten().flat_map(|it| &it.actions);
        actions.any(|act| {
            matches!(act, Act::Send { at, .. }
                if connections.contains(&at.connection) && !self.mapping.protocol(*at).is_synchronous(at.index))
        })
    }

    /// The first few things in the log that the mapping does not know.
    pub fn passed_over(&self) -> &[String] {
        &self.interpreter.passed_over
    }
}
