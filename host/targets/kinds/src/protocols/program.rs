//! A program of the user's, which speaks JSON lines on its standard streams.
//!
//! ```text
//! -> {"id": 1, "call": "draw", "arguments": {"litres": 3}}
//! <- {"id": 1, "results": {"given": 3}}          or "refused": true, or "error": "…"
//! -> {"id": 2, "read": ["level"]}
//! <- {"id": 2, "values": {"level": 4}}
//! <- {"event": "alarm", "arguments": {}}         at any time
//! ```

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hil_link::{Link, LinkOptions, ProcessLink, RigError};
use hil_model::Diagnostic;
use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use crate::device::fault::Fault;
use crate::device::protocol::{Connection, Files, Protocol, Reply};
use crate::device::site::{Site, Wire};
use crate::device::transcript::{Entry, Fields, Notice, Transcript};
use crate::mapping::raw::Raw;
use crate::mapping::scope::Scope;
use crate::mapping::table::Table;

/// How long a program may take to start, and to reach its instrument.
const START_LIMIT: Duration = Duration::from_secs(20);
/// A longer line is cut here, so that a program which never ends one cannot fill the memory.
const MAX_LINE: usize = 1024 * 1024;

#[derive(Default)]
struct Program {
    command: Vec<String>,
    folder: PathBuf,
    /// The name of each call, and those of its values.
    calls: Vec<(String, Vec<String>)>,
    readings: Vec<String>,
    events: Vec<String>,
}

pub(super) fn new(table: &mut Table, files: Files) -> Result<Box<dyn Protocol>, Diagnostic> {
    let command: Vec<String> = table.require("command")?;
    if command.is_empty() {
        return Err(table.error("command", "this command is empty"));
    }
    Ok(Box::new(Program { command, folder: files.folder.to_owned(), ..Program::default() }))
}

impl Protocol for Program {
    fn add_action(&mut self, entry: &mut Table, scope: &mut Scope) -> Result<(), Diagnostic> {
        let (mut given, mut names) = (entry.table("arguments")?, Vec::new());
        for name in given.keys() {
            scope.formula(&mut given, &name)?;
            names.push(name);
        }
        if !entry.has("arguments") {
            names.extend(scope.arguments().into_iter().map(|(name, _)| name));
        }
        scope.provide_any();
        scope.can_refuse = true;
        self.calls.push((entry.get("call")?.unwrap_or(scope.name.to_owned()), names));
        Ok(())
    }

    fn add_reading(&mut self, entry: &mut Table, name: &str) -> Result<(), Diagnostic> {
        self.readings.push(entry.get("read")?.unwrap_or(name.to_owned()));
        Ok(())
    }

    fn add_event(&mut self, entry: &mut Table, scope: &mut Scope) -> Result<(), Diagnostic> {
        scope.provide_any();
        self.events.push(entry.get("event")?.unwrap_or(scope.name.to_owned()));
        Ok(())
    }

    fn check(&self, _action: usize, values: &[Raw]) -> Result<(), String> {
        let is_too_wide = |raw: &&Raw| matches!(raw, Raw::Int(it) if i64::try_from(*it).is_err());
        let too_wide = values.iter().flat_map(Raw::singles).find(is_too_wide);
        too_wide.map_or(Ok(()), |number| Err(format!("{number} does not fit i64")))
    }

    fn has_defaults(&self) -> bool {
        true
    }

    fn connect(self: Arc<Self>, site: &Site) -> Result<Box<dyn Connection>, RigError> {
        let port = site.settings.port.as_ref().map(|port| port.to_string_lossy());
        if port.is_none() && self.command.iter().any(|word| word.contains("{port}")) {
            let (message, help) =
                ("the mapping's `command` needs a port".into(), "give `--port`".into());
            return Err(RigError::Mapping { message, help });
        }
        let words = self
            .command
            .iter()
            .map(|it| it.replace("{port}", port.as_deref().unwrap_or_default()))
            .collect_vec();
        let program = match Path::new(&words[0]) {
            name if name.components().count() == 1 => name.to_owned(),
            path => std::path::absolute(self.folder.join(path)).unwrap_or(path.to_owned()),
        };
        let options = LinkOptions { base_dir: self.folder.clone(), ..site.options.clone() };
        let wire = site.wire(Box::new(ProcessLink::start(&program, &words[1..], &options)?));
        let (transcript, (id, unread, last_words, notices, has_answered)) =
            (site.transcript.clone(), Default::default());
        Ok(Box::new(Pipe {
            program: self,
            wire,
            transcript,
            id,
            unread,
            last_words,
            notices,
            has_answered,
        }))
    }
}

struct Pipe {
    program: Arc<Program>,
    wire: Wire,
    transcript: Transcript,
    id: u64,
    unread: Vec<u8>,
    /// The last line that was no JSON. That of a traceback names the error.
    last_words: String,
    notices: Vec<Notice>,
    has_answered: bool,
}

impl Pipe {
    /// The next object that is no event. `None` once it is `until`.
    fn next(&mut self, until: Instant) -> Result<Option<Map<String, Json>>, Fault> {
        let mut is_overdue = false;
        loop {
            while let Some(line) = self.take_line() {
                let Ok(object) = serde_json::from_str::<Map<String, Json>>(&line) else {
                    self.transcript.add(Entry::Printed(line.clone()));
                    self.last_words = line;
                    continue;
                };
                self.transcript.add(Entry::Received(line));
                let Some(name) = object.get("event") else { return Ok(Some(object)) };
                let event = self.program.events.iter().position(|known| name == known);
                let fields =
                    [fields(object.get("arguments")), fields(object.get("results"))].concat();
                self.notices.extend(event.map(|event| Notice {
                    event,
                    fields,
                    at: Instant::now(),
                }));
            }
            let mut buffer = [0; 4096];
            match self.wire.receive(&mut buffer, until) {
                Ok(bytes) => self.unread.extend(bytes),
                // It is part of the rig, however it ends.
                Err(fault) => {
                    return Err(Fault::Disturbed(format!(
                        "{}\n{}",
                        fault.to_string().trim_end(),
                        self.last_words
                    )));
                }
            }
            if std::mem::replace(&mut is_overdue, Instant::now() >= until) {
                return Ok(None);
            }
        }
    }

    fn take_line(&mut self) -> Option<String> {
        let end = self.unread.iter().position(|&byte| byte == b'\n');
        let end = end.or((self.unread.len() > MAX_LINE).then_some(MAX_LINE))?;
        let line = self.unread.drain(..=end).collect_vec();
        Some(
            String::from_utf8_lossy(&line)
                .trim_matches(|it: char| it.is_whitespace() || it == '\u{feff}')
                .to_owned(),
        )
    }

    fn ask(&mut self, mut request: Json) -> Result<Map<String, Json>, Fault> {
        self.id += 1;
        request["id"] = self.id.into();
        self.transcript.add(Entry::Sent(request.to_string()));
        self.wire.send(format!("{request}\n").as_bytes())?;
        let within =
            if self.has_answered { self.wire.timeout } else { self.wire.timeout.max(START_LIMIT) };
        let until = Instant::now() + within;
        while let Some(object) = self.next(until)? {
            // Another number is that of an earlier request, and a request is its own echo.
            if object.get("id") == Some(&request["id"])
                && !object.contains_key("call")
                && !object.contains_key("read")
            {
                self.has_answered = true;
                return match object.get("error").filter(|error| !error.is_null()) {
                    Some(error) => {
                        Err(Fault::Disturbed(format!("the program gave the error {error}")))
                    }
                    None => Ok(object),
                };
            }
        }
        let hint =
            if self.has_answered { "" } else { "; it must repeat the `id`, and flush each line" };
        Err(Fault::Silent(format!("no answer to {request} within {within:.1?}{hint}")))
    }
}

impl Connection for Pipe {
    fn description(&self) -> String {
        hil_link::printable(format!("the program `{}`", self.program.command.join(" ")).as_bytes())
    }

    fn synchronise(&mut self) -> Result<(), Fault> {
        self.ask(json!({ "read": self.program.readings.iter().take(1).collect_vec() })).map(drop)
    }

    fn act(&mut self, action: usize, values: &[Raw]) -> Result<Reply, Fault> {
        let (call, names) = &self.program.calls[action];
        let arguments: Map<_, _> = names.iter().cloned().zip(values.iter().map(to_json)).collect();
        let answer = self.ask(json!({ "call": call, "arguments": arguments }))?;
        match answer.get("refused") {
            Some(Json::Bool(true)) => Ok(Reply::Refused),
            None | Some(Json::Bool(false) | Json::Null) => {
                Ok(Reply::Accepted(fields(answer.get("results"))))
            }
            Some(other) => {
                Err(Fault::Unexpected(format!("`refused` is {other}, and neither true nor false")))
            }
        }
    }

    fn read(&mut self, readings: &[usize]) -> Result<Vec<Raw>, Fault> {
        let names =
            readings.iter().map(|&reading| self.program.readings[reading].clone()).collect_vec();
        let answer = self.ask(json!({ "read": names }))?;
        let value = |name: &String| {
            let value = answer.get("values").and_then(|values| values.get(name)).map(from_json);
            value.ok_or_else(|| Fault::Unexpected(format!("the program's `values` lack `{name}`")))
        };
        names.iter().map(value).collect()
    }

    fn listen(&mut self, time: Duration) -> Result<Vec<Notice>, Fault> {
        let until = Instant::now() + time;
        while self.next(until)?.is_some() && Instant::now() < until {}
        Ok(std::mem::take(&mut self.notices))
    }

    fn link(&mut self) -> Option<&mut dyn Link> {
        // To start the program again would not reset the device behind it.
        None
    }

    fn reconnect(&mut self) -> Result<(), RigError> {
        (self.unread, self.has_answered) = Default::default();
        self.wire.link.reconnect()
    }
}

fn fields(object: Option<&Json>) -> Fields {
    let all = object.and_then(Json::as_object).into_iter().flatten();
    all.map(|(name, value)| (name.clone(), from_json(value))).collect()
}

fn to_json(raw: &Raw) -> Json {
    match raw {
        Raw::Int(number) => (*number as i64).into(),
        Raw::Float(number) => (*number).into(),
        Raw::Named { name, .. } if name == "TRUE" || name == "FALSE" => (name == "TRUE").into(),
        Raw::Text(text) | Raw::Named { name: text, .. } => text.clone().into(),
        Raw::List(items) | Raw::Set(items) => items.iter().map(to_json).collect(),
    }
}

fn from_json(json: &Json) -> Raw {
    let pair =
        |(key, value): (&String, &Json)| Raw::List(vec![Raw::Text(key.clone()), from_json(value)]);
    match json {
        Json::Bool(truth) => Raw::Named { name: truth.to_string(), number: (*truth).into() },
        Json::Number(number) => {
            number.as_i128().map_or(Raw::Float(number.as_f64().unwrap_or(f64::NAN)), Raw::Int)
        }
        Json::String(text) => Raw::Text(text.clone()),
        Json::Array(items) => Raw::List(items.iter().map(from_json).collect()),
        Json::Object(object) => Raw::List(object.iter().map(pair).collect()),
        Json::Null => Raw::Text("null".to_owned()),
    }
}
