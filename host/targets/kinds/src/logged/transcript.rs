//! What a terminal program has saved of a console: the commands' echoes, and the replies.

use itertools::Itertools;
use regex::Regex;

use super::traffic::{Format, Mistake, Sent, Stamped, Traffic};
use crate::mapping::{Address, Raw};
use crate::protocols::console::{Command, Console, Piece, Query, Screen};

/// What minicom, Tera Term and `ts` put before each line.
const STAMP: &str = r"^(?:\[ *(?<inside>[^\[\]]*\d[:.]\d+)\]|(?<bare>(?:\S+[ T]){0,2}\d\d:\d\d:\d\d(?:[.,]\d+)?)) ?";
/// Lines kept of one reply. More are a flood of logs.
const MAX_LINES: usize = 1_000;

pub struct Transcript<'a> {
    connection: usize,
    console: &'a Console,
    screen: Screen,
    /// If the terminal program has stamped the lines.
    stamp: Option<Regex>,
    /// For each command.
    patterns: Vec<Option<Regex>>,
    exchange: Option<Exchange>,
}

/// A command, and as much as has come of its reply.
struct Exchange {
    command: String,
    actions: Vec<usize>,
    lines: Vec<String>,
    /// Of the reply's first line, or else of the command.
    line: u64,
    time: String,
}

impl<'a> Transcript<'a> {
    pub fn new(connection: usize, console: &'a Console, start: &str) -> Self {
        let stamp = Regex::new(STAMP).expect("it is a regular expression");
        // A device's own log has times too, but not on nearly every line.
        let lines = start
            .lines()
            .filter(|line| !line.trim().is_empty())
            .map(|line| stamp.is_match(line))
            .counts();
        let count = |is_stamped| lines.get(&is_stamped).copied().unwrap_or(0);
        let has_bare_prompt = console.screen.prompt().is_some_and(|prompt| {
            start.lines().any(|it| it.contains(prompt) && !stamp.is_match(it))
        });
        Transcript {
            connection,
            console,
            screen: console.screen.clone(),
            stamp: (count(true) > 4 * count(false) && !has_bare_prompt).then_some(stamp),
            patterns: console.commands.iter().map(pattern).collect(),
            exchange: None,
        }
    }

    fn address(&self, index: usize) -> Address {
        Address { connection: self.connection, index }
    }

    fn candidates(&self, command: &str) -> Vec<Sent> {
        let sent = |(action, pattern): (usize, &Option<Regex>)| {
            let (found, own) =
                (pattern.as_ref()?.captures(command)?, &self.console.commands[action]);
            let values = found
                .iter()
                .skip(1)
                .flatten()
                .map(|it| Raw::Text(it.as_str().to_owned()))
                .collect();
            Some(Sent {
                at: self.address(action),
                values,
                has_reply: own.reply.is_some() || self.console.marks_ends(),
            })
        };
        self.patterns.iter().enumerate().filter_map(sent).collect()
    }

    fn is_query(&self, command: &str) -> bool {
        self.console.queries.iter().any(|query| query.send.trim() == command)
    }

    /// The command that a line echoes, if any.
    fn command<'t>(&self, text: &'t str, follows_prompt: bool) -> Option<&'t str> {
        let is_known = |it: &&str| self.is_query(it) || !self.candidates(it).is_empty();
        match self.console.screen.prompt() {
            _ if follows_prompt => Some(text),
            // The mapping may give only the end of a prompt, as `> ` is of `tank> `.
            Some(prompt) => text
                .split_once(prompt.trim_end())
                .map(|it| it.1.trim())
                .filter(|it| it.is_empty() || is_known(it)),
            None => Some(text).filter(is_known),
        }
    }

    fn take(
        &mut self,
        line: u64,
        time: &str,
        text: String,
        follows_prompt: bool,
        out: &mut dyn FnMut(Stamped),
    ) {
        if self.console.banner.as_ref().is_some_and(|it| it.is_match(&text)) {
            self.exchange = None;
            out(Stamped { line, time, traffic: Traffic::Restarted });
        } else if let Some((event, fields)) = self.console.event(&text) {
            out(Stamped { line, time, traffic: Traffic::Event(self.address(event), fields) });
        } else if let Some(command) = self.command(&text, follows_prompt) {
            self.conclude(true, out);
            let candidates = self.candidates(command);
            let actions =
                candidates.iter().filter(|it| it.has_reply).map(|it| it.at.index).collect();
            if !candidates.is_empty() || !(command.is_empty() || self.is_query(command)) {
                out(Stamped {
                    line,
                    time,
                    traffic: Traffic::Sent(format!("the command `{command}`"), candidates),
                });
            }
            self.exchange = Some(Exchange {
                command: command.to_owned(),
                actions,
                lines: Vec::new(),
                line,
                time: time.to_owned(),
            });
        } else if let Some(exchange) =
            self.exchange.as_mut().filter(|it| it.lines.len() < MAX_LINES)
        {
            if exchange.lines.is_empty() {
                (exchange.line, exchange.time) = (line, time.to_owned());
            }
            let is_end = self.console.end.as_ref().is_some_and(|end| end.is_match(&text));
            exchange.lines.push(text);
            if is_end {
                self.conclude(true, out);
            }
        }
    }

    /// Unless the reply `is_whole`, the log may have been cut off in it.
    fn conclude(&mut self, is_whole: bool, out: &mut dyn FnMut(Stamped)) {
        let Some(Exchange { command, actions, lines, line, time }) = self.exchange.take() else {
            return;
        };
        if lines.is_empty() && !is_whole {
            return;
        }
        let unknown = || format!("the reply to `{command}` is not one that the mapping knows");
        let mut out = |traffic| out(Stamped { line, time: &time, traffic });
        let reply = |&action: &usize| {
            let reply = self.console.commands[action].decode(&lines);
            Some((self.address(action), reply.transpose().or(is_whole.then(|| Err(unknown())))?))
        };
        out(Traffic::Answered(actions.iter().filter_map(reply).collect()));
        let queries =
            self.console.queries.iter().enumerate().filter(|it| it.1.send.trim() == command);
        let reading = |(reading, query): (usize, &Query)| {
            let value = query.decode(&lines).transpose().or(is_whole.then(|| Err(unknown())))?;
            Some(value.map(|it| (self.address(reading), it)))
        };
        out(queries
            .filter_map(reading)
            .collect::<Result<_, _>>()
            .map_or_else(Traffic::Unexpected, Traffic::Read));
    }
}

impl Format for Transcript<'_> {
    fn connections(&self) -> Vec<usize> {
        vec![self.connection]
    }

    fn line(&mut self, line: u64, text: &str, out: &mut dyn FnMut(Stamped)) -> Result<(), Mistake> {
        let (time, text) = match self.stamp.as_ref().and_then(|stamp| stamp.captures(text)) {
            Some(found) => (
                found.name("inside").or(found.name("bare")).map_or("", |it| it.as_str()),
                &text[found[0].len()..],
            ),
            None => ("", text),
        };
        self.screen.push(format!("{}\n", as_shown(text)).as_bytes());
        let mut follows_prompt = false;
        while let Some(piece) = self.screen.pop() {
            match piece {
                Piece::Prompt => {
                    self.conclude(true, out);
                    follows_prompt = true;
                }
                Piece::Line(text) => {
                    self.take(line, time, text, std::mem::take(&mut follows_prompt), out)
                }
                Piece::Log(text) => {
                    let event = self
                        .console
                        .event(&text)
                        .map(|(event, fields)| Traffic::Event(self.address(event), fields));
                    let is_banner =
                        self.console.banner.as_ref().is_some_and(|it| it.is_match(&text));
                    event
                        .or(is_banner.then_some(Traffic::Restarted))
                        .into_iter()
                        .for_each(|traffic| out(Stamped { line, time, traffic }));
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn FnMut(Stamped)) {
        self.conclude(false, out);
    }
}

/// Matches the echo of a command, with a group for each of its values.
fn pattern(Command { send, .. }: &Command) -> Option<Regex> {
    let texts = [&send.start].into_iter().chain(send.rest.iter().map(|it| &it.1));
    let pattern = texts.map(|text| regex::escape(text)).join("(.*?)");
    Regex::new(&format!("^{}$", pattern.split_whitespace().join(r"\s+"))).ok()
}

/// Without what a backspace has taken back.
fn as_shown(text: &str) -> String {
    text.chars().fold(String::new(), |mut shown, character| {
        match character {
            '\x08' | '\x7f' => drop(shown.pop()),
            _ => shown.push(character),
        }
        shown
    })
}
