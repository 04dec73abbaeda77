//! Reads lines from a terminal, with history and completion.

use hil_model::Model;
use hil_run::animate::Vocabulary;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, Editor};

pub struct Prompt {
    editor: Option<Editor<Words, DefaultHistory>>,
    text: String,
}

impl Prompt {
    pub fn new(model: &Model) -> Prompt {
        let config = Config::builder().completion_type(CompletionType::List).auto_add_history(true);
        let mut editor = Editor::with_config(config.build()).ok();
        editor.iter_mut().for_each(|editor| editor.set_helper(Some(Words(Vocabulary::of(model)))));
        Prompt { editor, text: hil_report::inert(&format!("{}> ", model.name)) }
    }

    /// `None` after Ctrl-D, or when the terminal is gone. Ctrl-C drops the line.
    pub fn read(&mut self) -> Option<String> {
        match self.editor.as_mut()?.readline(&self.text) {
            Err(ReadlineError::Interrupted) => Some(String::new()),
            line => line.ok(),
        }
    }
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
