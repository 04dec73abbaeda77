//! Sends a console its commands, and tells which lines answer which.
//!
//! Nothing numbers a reply. So whatever has come before a command is not its reply, nor is
//! whatever comes before its echo, and a prompt ends it only once the expected text is there.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hil_link::Link;
use itertools::Itertools;
use regex::Regex;

use crate::device::fault::Fault;
use crate::device::protocol::{Connection, Reply};
use crate::device::site::Wire;
use crate::device::transcript::{Entry, Notice, Transcript};
use crate::mapping::raw::Raw;
use crate::protocols::console::grammar::Console;
use crate::protocols::console::screen::{Piece, Screen};

/// A line feed comes first: a shell that takes either character would see two lines in both.
const NEWLINES: [&str; 3] = ["\n", "\r", "\r\n"];
/// The silence that shows that a device has finished: some periods of a USB adapter's timer.
const QUIET: Duration = Duration::from_millis(60);
/// Lines kept of one reply. More are a flood of logs.
const MAX_LINES: usize = 1_000;

pub struct Dialogue {
    console: Arc<Console>,
    wire: Wire,
    transcript: Transcript,
    screen: Screen,
    /// `None` until the device has shown which it takes.
    newline: Option<String>,
    /// The last query was echoed, so every command will be.
    echoes: bool,
    was_echoed: bool,
    /// What an answer to the last command looks like.
    answers: Vec<Regex>,
    notices: Vec<Notice>,
}

/// What has come for one command.
#[derive(Default)]
struct Heard {
    lines: Vec<String>,
    has_ended: bool,
}

impl Dialogue {
    pub fn new(console: Arc<Console>, wire: Wire, transcript: Transcript) -> Dialogue {
        let (screen, newline) = (console.screen.clone(), console.newline.clone());
        let (echoes, was_echoed, answers, notices) = Default::default();
        Dialogue {
            console,
            wire,
            transcript,
            screen,
            newline,
            echoes,
            was_echoed,
            answers,
            notices,
        }
    }

    /// The next line or prompt that may be part of a reply. `None` once it is `until`.
    fn next(&mut self, until: Instant) -> Result<Option<Piece>, Fault> {
        let mut is_overdue = false;
        loop {
            while let Some(piece) = self.screen.pop() {
                let (Piece::Line(text) | Piece::Log(text)) = &piece else { return Ok(Some(piece)) };
                let event = self.console.event(text);
                if self.console.banner.as_ref().is_some_and(|banner| banner.is_match(text)) {
                    self.transcript.add(Entry::Restarted(text.clone()));
                } else if event.is_none() && matches!(piece, Piece::Line(_)) {
                    return Ok(Some(piece));
                } else {
                    self.transcript.add(Entry::Printed(text.clone()));
                }
                self.notices.extend(event.map(|(event, fields)| Notice {
                    event,
                    fields,
                    at: Instant::now(),
                }));
            }
            if is_overdue {
                return Ok(None);
            }
            let (now, mut buffer) = (Instant::now(), [0; 4096]);
            let settles = self.screen.may_be_at_prompt() && now + QUIET <= until;
            match self.wire.receive(&mut buffer, if settles { now + QUIET } else { until })? {
                [] if settles => self.screen.settle(),
                [] => return Ok(None),
                bytes => self.screen.push(bytes),
            }
            is_overdue = now > until;
        }
    }

    /// Takes what comes unasked for `time`. Returns a line that is a further answer to the last command.
    fn overhear(&mut self, time: Duration) -> Result<Option<String>, Fault> {
        let (until, mut suspect, mut late) = (Instant::now() + time, None, None);
        for _ in 0..MAX_LINES {
            match self.next(until)? {
                None => break,
                Some(Piece::Prompt) => late = late.or(suspect.take()),
                Some(Piece::Line(text) | Piece::Log(text)) => {
                    suspect =
                        self.answers.iter().any(|it| it.is_match(&text)).then(|| text.clone());
                    self.transcript.add(Entry::Printed(text));
                }
            }
        }
        Ok(late)
    }

    fn send(&mut self, command: &str) -> Result<(), Fault> {
        if let Some(line) = self.overhear(Duration::ZERO)?.filter(|_| !self.was_echoed) {
            return Err(Fault::Unexpected(format!(
                "`{line}` came as a second answer to one command"
            )));
        }
        self.transcript.add(Entry::Sent(command.to_owned()));
        self.was_echoed = false;
        let newline = self.newline.as_deref().unwrap_or(NEWLINES[0]);
        self.wire.send(format!("{command}{newline}").as_bytes())
    }

    /// Sends `command`, and waits until `decode` makes something of the reply.
    fn ask<T>(
        &mut self,
        command: &str,
        answers: Vec<Regex>,
        decode: impl Fn(&[String]) -> Result<Option<T>, String>,
    ) -> Result<T, Fault> {
        self.send(command)?;
        self.answers = answers;
        let (until, mut heard) = (Instant::now() + self.wire.timeout, Heard::default());
        let unexpected =
            |problem| Fault::Unexpected(format!("in the reply to `{command}`, {problem}"));
        while heard.lines.len() < MAX_LINES
            && let Some(piece) = self.next(until)?
        {
            let is_end = match piece {
                Piece::Line(text) if self.is_echo(&text, command) => {
                    (self.was_echoed, heard) = (true, Heard::default());
                    continue;
                }
                Piece::Line(text) | Piece::Log(text) => {
                    let is_end = self.console.end.as_ref().is_some_and(|end| end.is_match(&text));
                    self.transcript.add(Entry::Received(text.clone()));
                    heard.lines.push(text);
                    is_end || !self.console.marks_ends()
                }
                Piece::Prompt => true,
            };
            heard.has_ended |= is_end;
            if is_end
                && (self.was_echoed || !self.echoes)
                && let Some(decoded) = decode(&heard.lines).map_err(unexpected)?
            {
                return Ok(decoded);
            }
        }
        Err(self.explain(command, &heard))
    }

    fn is_echo(&self, line: &str, command: &str) -> bool {
        let command = command.trim();
        // Where an echo is certain to come, a log or a redrawn prompt may share its line.
        let is_apart = |rest: &str| !rest.starts_with(char::is_alphanumeric);
        let shares = line.ends_with(command) || line.strip_prefix(command).is_some_and(is_apart);
        self.console.may_echo && !self.was_echoed && (line == command || (self.echoes && shares))
    }

    fn explain(&self, command: &str, Heard { lines, has_ended }: &Heard) -> Fault {
        let unfinished = Some(self.screen.unfinished()).filter(|it| !it.trim().is_empty());
        let all = lines.iter().chain(&unfinished).collect_vec();
        let text = all[all.len().saturating_sub(3)..].iter().map(|it| format!("`{it}`")).join(", ");
        let (within, patterns) =
            (self.wire.timeout, self.answers.iter().map(|it| format!("`{it}`")).join(", "));
        match (has_ended, &*text) {
            (true, _) if self.echoes && !self.was_echoed => {
                Fault::Disturbed(format!("the echo of `{command}` was damaged or lost"))
            }
            (true, "") => Fault::Unexpected(format!(
                "the reply to `{command}` is empty, and must match {patterns}"
            )),
            (true, _) => Fault::Unexpected(format!(
                "the reply to `{command}` is {text}, which does not match {patterns}"
            )),
            (false, "") if self.was_echoed => {
                Fault::Silent(format!("only the echo of `{command}` came within {within:.1?}"))
            }
            (false, "") => Fault::Silent(format!("no reply to `{command}` within {within:.1?}")),
            (false, _) => Fault::Silent(format!(
                "the reply to `{command}` did not end within {within:.1?}, after {text}"
            )),
        }
    }

    /// One request for all the readings, which must have the same `send`.
    fn query(&mut self, readings: &[usize]) -> Result<Vec<Raw>, Fault> {
        let console = Arc::clone(&self.console);
        let queries = readings.iter().map(|&reading| &console.queries[reading]).collect_vec();
        let answers = queries.iter().map(|query| query.pattern().clone()).collect();
        let values = self.ask(&queries[0].send, answers, |lines| {
            queries.iter().map(|it| it.decode(lines)).collect::<Result<Option<_>, _>>()
        })?;
        self.echoes = self.was_echoed;
        Ok(values)
    }

    /// Asks twice, since the first command may be joined to a stray part of another.
    fn greet(&mut self) -> Result<(), Fault> {
        let console = Arc::clone(&self.console);
        let query = &console.queries[0];
        // What the answer says is for a test to judge.
        let is_answer = |lines: &[String]| match console.marks_ends() {
            true => !lines.is_empty(),
            false => query.decode(lines) != Ok(None),
        };
        let ask = |this: &mut Self| {
            this.answers.clear();
            this.ask(&query.send, vec![query.pattern().clone()], |lines| {
                Ok(is_answer(lines).then_some(()))
            })
        };
        match ask(self) {
            Ok(()) | Err(Fault::Unexpected(_)) => ask(self),
            failed => failed,
        }
    }
}

impl Connection for Dialogue {
    fn description(&self) -> String {
        format!("a console on {}", self.wire.link.description())
    }

    fn synchronise(&mut self) -> Result<(), Fault> {
        self.overhear(QUIET)?;
        (self.screen, self.echoes) = (self.console.screen.clone(), false);
        self.answers.clear();
        if self.console.queries.is_empty() {
            return Ok(());
        }
        let known = self.newline.clone();
        let mut first_fault = None;
        for newline in known.clone().map_or(NEWLINES.map(str::to_owned).to_vec(), |it| vec![it]) {
            self.newline = Some(newline);
            match self.greet() {
                Ok(()) => {
                    self.echoes = self.was_echoed;
                    return self.overhear(QUIET).map(drop);
                }
                Err(fault) => first_fault = first_fault.or(Some(fault)),
            }
        }
        self.newline = known;
        first_fault.map_or(Ok(()), Err)
    }

    fn act(&mut self, action: usize, values: &[Raw]) -> Result<Reply, Fault> {
        let console = Arc::clone(&self.console);
        let command = &console.commands[action];
        let line = command.line(values).map_err(Fault::Unexpected)?;
        if command.reply.is_none() && !console.marks_ends() {
            return self.send(&line).map(|()| Reply::Accepted(Vec::new()));
        }
        let answers = command.reply.iter().chain(&command.refused).cloned().collect();
        self.ask(&line, answers, |lines| command.decode(lines))
    }

    fn read(&mut self, readings: &[usize]) -> Result<Vec<Raw>, Fault> {
        let console = Arc::clone(&self.console);
        let request = |reading: &usize| &console.queries[*reading].send;
        let mut found = Vec::new();
        for send in readings.iter().map(request).unique() {
            let shared = readings.iter().copied().filter(|it| request(it) == send).collect_vec();
            found.extend(shared.clone().into_iter().zip(self.query(&shared)?));
        }
        found.sort_by_key(|(reading, _)| readings.iter().position(|it| it == reading));
        Ok(found.into_iter().map(|(_, value)| value).collect())
    }

    fn listen(&mut self, time: Duration) -> Result<Vec<Notice>, Fault> {
        self.overhear(time)?;
        Ok(std::mem::take(&mut self.notices))
    }

    fn is_checked(&self) -> bool {
        // A process or an emulator on this computer has no line to be damaged.
        self.wire.link.profile().starts_image
    }

    fn has_delivered(&self) -> bool {
        self.is_checked() || self.was_echoed
    }

    fn link(&mut self) -> Option<&mut dyn Link> {
        Some(&mut *self.wire.link)
    }
}
