//! A kind of frame, such as a reply or an event, and the values in it.

use hil_model::Diagnostic;

use super::database::Database;
use super::frame::Frame;
use crate::device::Fields;
use crate::mapping::{Scope, Table};

pub struct Pattern {
    pub message: usize,
    /// Signals by their indices, with the bits that they must have.
    conditions: Vec<(usize, u64)>,
    /// The model's names for signals.
    fields: Vec<(String, usize)>,
    snaps: bool,
}

impl Pattern {
    /// The conditions stand under `key`.
    pub fn read(
        database: &Database,
        message: usize,
        entry: &mut Table,
        key: &str,
    ) -> Result<Pattern, Diagnostic> {
        let (mut table, mut conditions) = (entry.table(key)?, Vec::new());
        if entry.has(key) && table.keys().is_empty() {
            return Err(entry
                .error(key, "this would be true of every frame")
                .help("name a signal and its value"));
        }
        for name in table.keys() {
            let signal = signal_of(database, message, &table, &name, &name)?;
            conditions.push((signal, database[(message, signal)].constant(&mut table, &name)?));
        }
        let snaps = !entry.has("scale") && !entry.has("offset");
        Ok(Pattern { message, conditions, fields: Vec::new(), snaps })
    }

    pub fn with_fields(
        mut self,
        database: &Database,
        entry: &mut Table,
        scope: &mut Scope,
    ) -> Result<Pattern, Diagnostic> {
        let mut table = entry.table("fields")?;
        for name in table.keys() {
            let signal: String = table.require(&name)?;
            scope.provide(&name);
            self.fields
                .push((name.clone(), signal_of(database, self.message, &table, &name, &signal)?));
        }
        Ok(self)
    }

    /// `None` if the frame is not of this kind.
    pub fn decode(&self, database: &Database, frame: &Frame) -> Option<Fields> {
        let message = &database.messages[self.message];
        let read = |signal: usize| message.read(signal, &frame.data);
        let field = |(name, signal): &(String, usize)| {
            Some((name.clone(), message.signals[*signal].value(read(*signal)?, self.snaps)))
        };
        let is_met =
            frame.id == message.id && self.conditions.iter().all(|it| read(it.0) == Some(it.1));
        is_met.then(|| self.fields.iter().map(field).collect())?
    }
}

/// The index in a message of the signal `name`. An error points at `key`.
pub fn signal_of(
    database: &Database,
    message: usize,
    table: &Table,
    key: &str,
    name: &str,
) -> Result<usize, Diagnostic> {
    let found = database.signal(&format!("{}.{name}", database.messages[message].name));
    found
        .map(|place| place.1)
        .map_err(|(cause, help)| table.error(key, format!("{name}: {cause}")).help(help))
}
