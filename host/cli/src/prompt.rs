//! Reads lines from a terminal, with history and completion.

use hil::Vocabulary;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, Editor};

/// They end with Ctrl-D, or when the terminal is gone. Ctrl-C drops a line.
pub fn lines(prompt: String, vocabulary: Vocabulary) -> Box<dyn Iterator<Item = String>> {
    let config = Config::builder().completion_type(CompletionType::List).auto_add_history(true);
    let Ok(mut editor) = Editor::<Words, DefaultHistory>::with_config(config.build()) else {
        return Box::new(std::iter::empty());
    };
    editor.set_helper(Some(Words(vocabulary)));
    Box::new(std::iter::from_fn(move || match editor.readline(&prompt) {
        Err(ReadlineError::Interrupted) => Some(String::new()),
        line => line.ok(),
    }))
}

struct Words(Vocabulary);

impl Completer for Words {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.0.complete(&line[..cursor]))
    }
}

impl rustyline::hint::Hinter for Words {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Words {}
impl rustyline::validate::Validator for Words {}
impl rustyline::Helper for Words {}
