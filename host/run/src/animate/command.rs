//! What can be typed.

use hil_model::{Diagnostic, Model, did_you_mean};
use itertools::Itertools;

/// Each word, what follows it, and what it does.
pub const COMMANDS: &[(&str, &str, &str)] = &[
    ("ops", "[OPERATION]", "list the enabled calls, and number them"),
    ("state", "", "show the variables and the constants"),
    ("eval", "FORMULA", "evaluate an expression or a predicate"),
    ("assert", "PREDICATE", "fail unless it holds"),
    ("back", "[N]", "undo steps"),
    ("forward", "[N]", "redo them"),
    ("outcomes", "", "list what else the last step could have done"),
    ("choose", "N | PREDICATE", "take that outcome instead"),
    ("invalid", "STEP", "fail unless the model rules it out; send it to the target"),
    ("reset", "", "go back to the initial state"),
    ("trace", "", "show the steps so far"),
    ("save", "FILE", "add those steps to a suite, as a test"),
    ("help", "", "show this"),
    ("quit", "", "leave"),
];

#[derive(Debug, PartialEq, Eq)]
pub enum Command<'t> {
    /// With how many times to take it.
    Step(&'t str, usize),
    /// A call from the last list, counted from 1.
    Listed(usize),
    Operations(Option<&'t str>),
    State,
    Evaluate(&'t str),
    Assert(&'t str),
    Back(usize),
    Forward(usize),
    Outcomes,
    Choose(&'t str),
    Invalid(&'t str),
    Reset,
    Trace,
    Save(&'t str),
    Help,
    Quit,
}

/// The commands of a line: `;` separates them outside brackets, and `//` starts a comment. So does
/// a `#` that starts the line and no quantifier.
pub fn split(line: &str) -> Vec<&str> {
    let line = line.trim();
    if line == "#" || line.starts_with("# ") || line.starts_with("#!") {
        return Vec::new();
    }
    let (mut commands, mut start, mut end) = (Vec::new(), 0, line.len());
    let (mut depth, mut in_string, mut is_escaped) = (0, false, false);
    for (at, character) in line.char_indices() {
        match character {
            '"' if !is_escaped => in_string = !in_string,
            _ if in_string => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            ';' if depth == 0 => commands.push(&line[std::mem::replace(&mut start, at + 1)..at]),
            // Not inside a path.
            '/' if line[at..].starts_with("//") && !line[..at].ends_with(char::is_alphanumeric) => {
                end = at;
                break;
            }
            _ => {}
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    commands.push(&line[start..end]);
    commands.into_iter().map(str::trim).filter(|command| !command.is_empty()).collect()
}

/// The operation that `text` starts a call of.
pub fn called(model: &Model, text: &str) -> Option<usize> {
    model.operation_named(text.split('(').next()?.trim())
}

/// An operation hides a command of its name, unless a `:` stands before it.
pub fn parse<'t>(model: &Model, text: &'t str) -> Result<Command<'t>, Diagnostic> {
    // As traces are printed: `tick, 3 times`.
    let (step, times) = hil_model::split_count(text);
    if called(model, step).is_some() {
        return Ok(Command::Step(step, times));
    }
    if let Ok(number) = text.parse() {
        return Ok(Command::Listed(number));
    }
    let unmarked = text.strip_prefix(':').unwrap_or(text);
    let (word, rest) = unmarked.split_once(char::is_whitespace).unwrap_or((unmarked, ""));
    let rest = rest.trim();
    let count = || if rest.is_empty() { Some(1) } else { rest.parse().ok() };
    let (given, alone) = (Some(rest).filter(|it| !it.is_empty()), rest.is_empty());
    let command = match word {
        "ops" | "enabled" => Some(Command::Operations(given)),
        "state" => alone.then_some(Command::State),
        "eval" => given.map(Command::Evaluate),
        "assert" => given.map(Command::Assert),
        "back" | "undo" => count().map(Command::Back),
        "forward" | "redo" => count().map(Command::Forward),
        "outcomes" => alone.then_some(Command::Outcomes),
        "choose" => given.map(Command::Choose),
        "invalid" => given.map(Command::Invalid),
        "reset" | "INITIALISATION" => alone.then_some(Command::Reset),
        "trace" => alone.then_some(Command::Trace),
        "save" => given.map(|path| Command::Save(path.trim_matches('"'))),
        "help" | "?" => Some(Command::Help),
        "quit" | "exit" => alone.then_some(Command::Quit),
        _ => None,
    };
    let is_marked = unmarked.len() < text.len();
    let usage = COMMANDS.iter().find(|(known, ..)| *known == word);
    match (command, usage) {
        (Some(command), _) => Ok(command),
        (None, Some((word, arguments, _))) if is_marked || model.variable_named(word).is_none() => {
            let usage = format!("{word} {arguments}");
            Err(Diagnostic::error(format!("`{word}` is used wrongly"))
                .help(format!("write `{}`", usage.trim())))
        }
        (None, None) if is_marked => {
            let error = Diagnostic::error(format!("there is no command `{word}`"));
            Err(error.help(slip(model, word).unwrap_or_else(|| "`:help` lists them".to_owned())))
        }
        _ => Ok(Command::Evaluate(text)),
    }
}

/// The operation or command that the first word of `text` may be a slip for.
pub fn slip(model: &Model, text: &str) -> Option<String> {
    let operations = model.operations.iter().map(|operation| &*operation.name);
    let word = text.split(['(', ' ']).next()?;
    did_you_mean(word, operations.chain(COMMANDS.iter().map(|it| it.0)).filter(|it| *it != word))
}

pub fn help() -> String {
    let steps = [
        ("OPERATION(a, b)", "", "take a step; arguments are B, and may mention the state"),
        ("N", "", "take the call of that number in the last list"),
        ("FORMULA", "", "evaluate it"),
    ];
    let row = |(word, arguments, what): &(&str, &str, &str)| {
        format!("  {:<22}{what}\n", format!("{word} {arguments}"))
    };
    steps.iter().chain(COMMANDS).map(row).join("")
        + "Put `:` before a command that has the name of an operation, and `;` between commands.\n"
}
