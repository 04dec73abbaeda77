//! What a mapping says of a bus: which signals are written and read, and which frames are events.

use std::collections::BTreeMap;
use std::time::Duration;

use hil_model::Diagnostic;
use itertools::Itertools;

use super::adapter::Adapter;
use super::database::{Database, Place};
use super::frame::Frame;
use super::pattern::{Pattern, signal_of};
use super::protection::{Checksum, Protection};
use super::signal::Message;
use crate::device::{Files, Reply};
use crate::mapping::{Raw, Scope, Table};

pub struct Can {
    pub adapter: Adapter,
    pub database: Database,
    /// By the index of the message.
    pub usage: BTreeMap<usize, Usage>,
    pub writes: Vec<Write>,
    /// Each signal, and whether the mapping leaves its physical value as it is.
    pub readings: Vec<(Place, bool)>,
    pub events: Vec<Pattern>,
}

/// What is done with one message.
#[derive(Clone, Default)]
pub struct Usage {
    pub is_sent: bool,
    pub is_received: bool,
    /// It is sent from the start, and not only once something is written.
    pub is_background: bool,
    pub period: Option<Duration>,
    pub stale_after: Option<Duration>,
    pub protection: Protection,
    /// The bits of each signal, until it is written.
    pub initial: Vec<u64>,
}

/// Gives some signals of one message their values.
pub struct Write {
    pub message: usize,
    /// The index of each signal, and the place of its value.
    pub signals: Vec<(usize, usize)>,
    /// The bits that the multiplexers must have for that.
    pub page: Vec<(usize, u64)>,
    pub answer: Option<Answer>,
}

/// The frame with which the device answers.
pub struct Answer {
    pub accepted: Pattern,
    pub refused: Option<Pattern>,
    /// The index of the signal that repeats the request's counter.
    pub echo: Option<usize>,
}

impl Can {
    pub(super) fn read(table: &mut Table, files: Files) -> Result<Can, Diagnostic> {
        let path = files.folder.join(table.require::<String>("dbc")?);
        let database = Database::read(&path).map_err(|it| {
            table
                .error("dbc", it)
                .help("check the DBC file; its path starts from the mapping's folder")
        })?;
        let (usage, writes, readings, events) = Default::default();
        let mut can =
            Can { adapter: Adapter::read(table)?, database, usage, writes, readings, events };
        let mut messages = table.table("messages")?;
        for name in messages.keys() {
            let index = can.database.message(&name).map_err(|(cause, help)| {
                Diagnostic::error(cause).at(messages.key_span(&name)).help(help)
            })?;
            let usage = Usage::read(&can.database, index, &mut messages.table(&name)?)?;
            can.usage.insert(index, usage);
        }
        Ok(can)
    }

    pub(super) fn add_write(
        &mut self,
        entry: &mut Table,
        scope: &mut Scope,
    ) -> Result<(), Diagnostic> {
        let (key, message, signals) = if entry.has("message") {
            let (message, mut table) = (self.message(entry, "message")?, entry.table("signals")?);
            let names = table.keys();
            let signal = |name: String| {
                Ok((
                    signal_of(&self.database, message, &table, &name, &name)?,
                    scope.formula(&mut table, &name)?,
                ))
            };
            ("message", message, names.into_iter().map(signal).collect::<Result<_, Diagnostic>>()?)
        } else if entry.has("signal") {
            let (message, signal) = self.signal(entry)?;
            ("signal", message, vec![(signal, scope.formula(entry, "write")?)])
        } else {
            return Err(entry.lacks(&["signal", "message"]));
        };
        self.direct(message, true).map_err(|cause| entry.error(key, cause))?;
        let page = page(&self.database.messages[message], &signals)
            .map_err(|cause| entry.error(key, cause))?;
        let answer = entry.has("reply").then(|| self.answer(entry, message, scope)).transpose()?;
        self.writes.push(Write { message, signals, page, answer });
        Ok(())
    }

    fn answer(
        &mut self,
        entry: &mut Table,
        request: usize,
        scope: &mut Scope,
    ) -> Result<Answer, Diagnostic> {
        let message = self.message(entry, "reply")?;
        self.direct(message, false).map_err(|cause| entry.error("reply", cause))?;
        let echo = entry
            .get::<String>("echo")?
            .map(|name| signal_of(&self.database, message, entry, "echo", &name))
            .transpose()?;
        let (sent, received) = (&self.usage[&request], &self.usage[&message]);
        let (key, cause, help) = if sent.period.is_some() {
            (
                "reply",
                "a message that is sent cyclically has no one reply",
                "give it `period_ms = 0` under `[messages]`",
            )
        } else if echo.is_some() && sent.protection.counter.is_none() {
            (
                "echo",
                "the request has no counter to repeat",
                "give it a `counter` under `[messages]`",
            )
        } else if echo.is_none() && received.period.is_some() {
            (
                "reply",
                "this comes cyclically, asked or not",
                "name the signal that repeats the request's counter, as `echo`",
            )
        } else {
            let refused = entry
                .has("refused")
                .then(|| Pattern::read(&self.database, message, entry, "refused"));
            scope.can_refuse = refused.is_some();
            let accepted = Pattern::read(&self.database, message, entry, "when")?.with_fields(
                &self.database,
                entry,
                scope,
            )?;
            return Ok(Answer { accepted, refused: refused.transpose()?, echo });
        };
        Err(entry.error(key, cause).help(help))
    }

    pub(super) fn add_signal(&mut self, entry: &mut Table) -> Result<(), Diagnostic> {
        let place = self.signal(entry)?;
        self.direct(place.0, false).map_err(|cause| entry.error("signal", cause))?;
        self.readings.push((place, !entry.has("scale") && !entry.has("offset")));
        Ok(())
    }

    pub(super) fn add_frame(
        &mut self,
        entry: &mut Table,
        scope: &mut Scope,
    ) -> Result<(), Diagnostic> {
        let message = self.message(entry, "message")?;
        self.direct(message, false).map_err(|cause| entry.error("message", cause))?;
        let pattern = Pattern::read(&self.database, message, entry, "when")?;
        self.events.push(pattern.with_fields(&self.database, entry, scope)?);
        Ok(())
    }

    fn message(&self, entry: &mut Table, key: &str) -> Result<usize, Diagnostic> {
        let found = self.database.message(&entry.require::<String>(key)?);
        found.map_err(|(cause, help)| entry.error(key, cause).help(help))
    }

    fn signal(&self, entry: &mut Table) -> Result<Place, Diagnostic> {
        let found = self.database.signal(&entry.require::<String>("signal")?);
        found.map_err(|(cause, help)| entry.error("signal", cause).help(help))
    }

    /// What `hil` sends itself says nothing of the device.
    fn direct(&mut self, index: usize, is_sent: bool) -> Result<(), String> {
        let message = &self.database.messages[index];
        let usage = self.usage.entry(index).or_insert_with(|| Usage::of(message));
        (usage.is_sent, usage.is_received) =
            (usage.is_sent || is_sent, usage.is_received || !is_sent);
        match usage.is_sent && usage.is_received {
            true => Err(format!(
                "the message {} is both sent and read, and only one node may send it",
                message.name
            )),
            false => Ok(()),
        }
    }

    /// The bits of each signal that the action writes.
    pub fn encode(&self, action: usize, values: &[Raw]) -> Result<Vec<(usize, u64)>, String> {
        let Write { message, signals, page, .. } = &self.writes[action];
        let bits = |&(signal, place): &(usize, usize)| {
            Ok((signal, self.database[(*message, signal)].bits(&values[place])?))
        };
        page.iter().copied().map(Ok).chain(signals.iter().map(bits)).collect()
    }
}

impl Answer {
    /// What `frame` says to the request that had this count, if it answers that.
    pub fn decode(&self, database: &Database, frame: &Frame, count: Option<u64>) -> Option<Reply> {
        let message = &database.messages[self.accepted.message];
        if frame.id != message.id
            || self.echo.is_some_and(|it| message.read(it, &frame.data) != count)
        {
            None
        } else if self.refused.as_ref().is_some_and(|it| it.decode(database, frame).is_some()) {
            Some(Reply::Refused)
        } else {
            self.accepted.decode(database, frame).map(Reply::Accepted)
        }
    }
}

impl Usage {
    fn of(message: &Message) -> Usage {
        let initial = message
            .signals
            .iter()
            .map(|it| it.bits_of_raw(it.initial).unwrap_or(it.initial as u64));
        Usage { period: message.period, initial: initial.collect(), ..Usage::default() }
    }

    fn read(database: &Database, index: usize, table: &mut Table) -> Result<Usage, Diagnostic> {
        let message = &database.messages[index];
        let mut usage = Usage::of(message);
        usage.period = table.milliseconds("period_ms")?.or(usage.period).filter(|it| !it.is_zero());
        usage.stale_after = table.milliseconds("stale_ms")?;
        usage.is_background = table.get("send")?.unwrap_or(false);
        usage.is_sent = usage.is_background;
        if usage.is_background && usage.period.is_none() {
            return Err(table
                .error("send", "this message has no cycle time")
                .help("give it `period_ms`"));
        }
        let mut initial = table.table("initial")?;
        for name in initial.keys() {
            let signal = signal_of(database, index, &initial, &name, &name)?;
            usage.initial[signal] = message.signals[signal].constant(&mut initial, &name)?;
        }
        if let Some(name) = table.get::<String>("counter")? {
            let signal = signal_of(database, index, table, "counter", &name)?;
            let greatest = u64::MAX >> (64 - message.signals[signal].len);
            usage.protection.counter = Some((
                signal,
                table.get("counter_max")?.map_or(greatest, |it: u64| it.min(greatest)),
            ));
        }
        if let Some(name) = table.get::<String>("checksum")? {
            let signal = signal_of(database, index, table, "checksum", &name)?;
            if message.signals[signal].len != 8 || !message.signals[signal].bytes().all_equal() {
                return Err(
                    table.error("checksum", "a checksum must be one whole byte of the frame")
                );
            }
            let prefix = table.get("data_id")?.unwrap_or_default();
            usage.protection.checksum =
                Some(Checksum { signal, algorithm: table.require("algorithm")?, prefix });
        }
        table.finish().map(|()| usage)
    }
}

/// The multiplexers under which a frame has all of `signals`.
fn page(message: &Message, signals: &[(usize, usize)]) -> Result<Vec<(usize, u64)>, String> {
    let demands = signals.iter().flat_map(|it| message.multiplexers(it.0)).into_group_map();
    let choose = |(multiplexer, all): (usize, Vec<&[std::ops::RangeInclusive<u64>]>)| {
        let suits =
            |value: &u64| all.iter().all(|ranges| ranges.iter().any(|it| it.contains(value)));
        let value = all.iter().flat_map(|it| it.iter()).map(|it| *it.start()).find(suits);
        let name = &message.signals[multiplexer].name;
        value
            .map(|it| (multiplexer, it))
            .ok_or_else(|| format!("no value of {name} puts these signals in one frame"))
    };
    demands.into_iter().sorted_by_key(|it| it.0).map(choose).collect()
}
