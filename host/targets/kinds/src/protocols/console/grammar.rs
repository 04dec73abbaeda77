//! A console's commands, and what its replies mean. It does no I/O.

use hil_model::Diagnostic;
use itertools::Itertools;
use regex::{Captures, Regex};

use crate::device::protocol::Reply;
use crate::device::transcript::Fields;
use crate::mapping::raw::Raw;
use crate::mapping::scope::Scope;
use crate::mapping::table::Table;
use crate::mapping::template::Template;
use crate::protocols::console::screen::Screen;

/// The lines of Zephyr, Linux and ESP-IDF that start with a time. Zephyr's may break into another.
const LOG_LINE: &str =
    r"\[[\d:.,]+\] <(?:dbg|inf|wrn|err)> |^\[ *\d+[:.][\d:.,]+\]|^[EWIDV] \(\d+\) ";
/// What a string of the model may hold besides letters and digits. None of it means anything to a shell.
const HARMLESS: &str = "_.,:+-/=@";

pub struct Console {
    /// A screen on which nothing has been printed.
    pub screen: Screen,
    pub has_prompt: bool,
    /// A line that ends a reply, where no prompt does.
    pub end: Option<Regex>,
    /// A line that the device prints only as it starts.
    pub banner: Option<Regex>,
    /// What ends a command. Without it, each usual ending is tried.
    pub newline: Option<String>,
    /// Whether a line that equals the command is its echo.
    pub may_echo: bool,
    /// For the commands that have none of their own.
    refused: Option<Regex>,
    pub commands: Vec<Command>,
    pub queries: Vec<Query>,
    pub events: Vec<Regex>,
}

pub struct Command {
    pub send: Template<usize>,
    /// What stands between the items of a set or a sequence.
    pub separator: String,
    pub reply: Option<Regex>,
    pub refused: Option<Regex>,
}

pub struct Query {
    pub send: String,
    reply: Regex,
    /// The group that holds the value. Group 0 is the whole match.
    group: usize,
}

impl Console {
    pub(super) fn read(table: &mut Table) -> Result<Console, Diagnostic> {
        let prompt: Option<String> = table.get("prompt")?;
        if prompt.as_ref().is_some_and(|prompt| prompt.trim().is_empty()) {
            return Err(table
                .error("prompt", "this prompt is empty")
                .help("leave it out if there is none"));
        }
        let usual = || Regex::new(LOG_LINE).expect("it is a regular expression");
        Ok(Console {
            screen: Screen::new(prompt.as_deref(), table.pattern("ignore")?.unwrap_or_else(usual)),
            has_prompt: prompt.is_some(),
            end: selective(table, "end")?,
            banner: selective(table, "banner")?,
            newline: table.get("newline")?,
            may_echo: table.get("echo")?.unwrap_or(true),
            refused: selective(table, "refused")?,
            commands: Vec::new(),
            queries: Vec::new(),
            events: Vec::new(),
        })
    }

    /// Whether the device marks the end of each reply.
    pub fn marks_ends(&self) -> bool {
        self.has_prompt || self.end.is_some()
    }

    pub(super) fn add_command(
        &mut self,
        entry: &mut Table,
        scope: &mut Scope,
    ) -> Result<(), Diagnostic> {
        let send = scope.template(entry, "send")?;
        check_line(entry, "send", &send.fill(|_| String::new()))?;
        let separator = entry.get("separator")?.unwrap_or(",".to_owned());
        check_line(entry, "separator", &separator)?;
        let (reply, refused) = (entry.pattern("reply")?, selective(entry, "refused")?);
        let is_awaited = self.marks_ends() || reply.is_some();
        if refused.is_some() && !is_awaited {
            let error = entry.error("refused", "nothing would show that this command was accepted");
            return Err(error.help("give it a `reply`, or give the console a `prompt` or an `end`"));
        }
        let refused = refused.or(self.refused.clone().filter(|_| is_awaited));
        reply.iter().flat_map(Regex::capture_names).flatten().for_each(|name| scope.provide(name));
        scope.can_refuse = refused.is_some();
        self.commands.push(Command { send, separator, reply, refused });
        Ok(())
    }

    pub(super) fn add_query(&mut self, entry: &mut Table, name: &str) -> Result<(), Diagnostic> {
        let send: String = entry.require("send")?;
        check_line(entry, "send", &send)?;
        if send.contains("${") {
            return Err(entry
                .error("send", "a reading has no arguments")
                .help("leave out the `${…}`"));
        }
        let reply = entry.pattern("reply")?.ok_or_else(|| entry.lacks(&["reply"]))?;
        let names = reply.capture_names().collect_vec();
        let group = match (names.iter().position(|it| *it == Some(name)), &names[..]) {
            (Some(group), _) => group,
            (None, [_, None]) => 1,
            (None, _) if name == "identity" => 0,
            _ => {
                let error = entry.error("reply", format!("this has no group for `{name}`"));
                return Err(error.help(format!(r"mark the value, as in `(?<{name}>\w+)`")));
            }
        };
        self.queries.push(Query { send, reply, group });
        Ok(())
    }

    pub(super) fn add_line(
        &mut self,
        entry: &mut Table,
        scope: &mut Scope,
    ) -> Result<(), Diagnostic> {
        let line = selective(entry, "line")?.ok_or_else(|| entry.lacks(&["line"]))?;
        line.capture_names().flatten().for_each(|name| scope.provide(name));
        self.events.push(line);
        Ok(())
    }

    /// The event that `line` tells of, if any.
    pub fn event(&self, line: &str) -> Option<(usize, Fields)> {
        let found = |(event, pattern): (usize, &Regex)| {
            Some((event, fields(pattern, &pattern.captures(line)?)))
        };
        self.events.iter().enumerate().find_map(found)
    }
}

impl Command {
    /// Fails if a value could end the line, or start another command.
    pub fn line(&self, values: &[Raw]) -> Result<String, String> {
        for value in values.iter().flat_map(Raw::singles) {
            let is_harmless = |character: char| match value {
                Raw::Text(_) => character.is_alphanumeric() || HARMLESS.contains(character),
                _ => !character.is_control() && !";&|`$".contains(character),
            };
            if !value.to_string().chars().all(is_harmless) {
                return Err(format!(
                    "{:?} could be taken for more than a value",
                    value.to_string()
                ));
            }
        }
        Ok(self.send.fill(|&place| values[place].singles().iter().join(&self.separator)))
    }

    /// What the `lines` of a reply say. `None` if they are not, or not yet, one to this command.
    pub fn decode(&self, lines: &[String]) -> Result<Option<Reply>, String> {
        let place = |pattern: &Option<Regex>| {
            lines.iter().filter_map(|line| Some(pattern.as_ref()?.find(line)?.start())).min()
        };
        match (place(&self.refused), place(&self.reply)) {
            // A log may mention an error, beside a line that is plainly the reply.
            (Some(1..), Some(0)) if !self.is_refused_in_reply(lines) => {}
            (Some(_), _) => return Ok(Some(Reply::Refused)),
            (None, _) => {}
        }
        let Some(reply) = &self.reply else { return Ok(Some(Reply::Accepted(Vec::new()))) };
        Ok(search(reply, lines, |found| fields(reply, found))?.map(Reply::Accepted))
    }

    fn is_refused_in_reply(&self, lines: &[String]) -> bool {
        let matches =
            |pattern: &Option<Regex>, line| pattern.as_ref().is_some_and(|it| it.is_match(line));
        lines.iter().any(|line| matches(&self.refused, line) && matches(&self.reply, line))
    }
}

impl Query {
    /// The value in the `lines` of a reply, if it is there.
    pub fn decode(&self, lines: &[String]) -> Result<Option<Raw>, String> {
        let value =
            |found: &Captures| found.get(self.group).map_or("", |it| it.as_str()).to_owned();
        Ok(search(&self.reply, lines, value)?.map(Raw::Text))
    }

    pub fn pattern(&self) -> &Regex {
        &self.reply
    }
}

/// What `pattern` finds in a reply. A line that it matches whole comes before one that only holds
/// a match, as a log may. Lines of the same rank must agree.
fn search<T: PartialEq>(
    pattern: &Regex,
    lines: &[String],
    extract: impl Fn(&Captures) -> T,
) -> Result<Option<T>, String> {
    let matches = lines.iter().filter_map(|line| Some((line, pattern.captures(line)?)));
    let best = matches.max_set_by_key(|(line, found)| found[0].len() == line.len());
    let Some((first, found)) = best.first() else {
        return Ok(pattern.captures(&lines.join("\n")).map(|found| extract(&found)));
    };
    match best.iter().find(|(_, other)| extract(other) != extract(found)) {
        Some((other, _)) => Err(format!("both `{first}` and `{other}` match `{pattern}`")),
        None => Ok(Some(extract(found))),
    }
}

fn fields(pattern: &Regex, found: &Captures) -> Fields {
    let field =
        |name: &str| Some((name.to_owned(), Raw::Text(found.name(name)?.as_str().to_owned())));
    pattern.capture_names().flatten().filter_map(field).collect()
}

/// A pattern that must not match every line.
fn selective(table: &mut Table, key: &str) -> Result<Option<Regex>, Diagnostic> {
    match table.pattern(key)? {
        Some(pattern) if pattern.is_match("") => Err(table
            .error(key, "this matches an empty line")
            .help("give text that such a line must hold")),
        pattern => Ok(pattern),
    }
}

fn check_line(entry: &Table, key: &str, text: &str) -> Result<(), Diagnostic> {
    match text.contains(['\r', '\n']) {
        true => Err(entry
            .error(key, "this would end the line")
            .help("`hil` ends it, with `newline`; for several commands, give a list of actions")),
        false => Ok(()),
    }
}
