//! The prompter at which `hil oracle` asks its questions.

use hil_model::{Diagnostic, Model};
use hil_report::inert;
use hil_suite::oracle::{Case, Prompter, Sighting};

use super::board::Board;
use crate::output::Output;

pub struct Terminal<'a> {
    pub model: &'a Model,
    pub board: Board<'a>,
    pub is_always_now: bool,
    pub output: &'a Output,
}

impl Prompter for Terminal<'_> {
    fn say(&mut self, text: &str) {
        self.output.part(&(inert(text) + "\n"));
    }

    fn ask(&mut self, prompt: &str) -> Option<String> {
        self.output.part(&inert(prompt));
        std::io::stdin().lines().next()?.ok()
    }

    fn present(&mut self, case: &Case, sighting: &Result<Sighting, Diagnostic>) {
        self.output.part(&(hil_report::oracles::case(self.model, case, sighting) + "\n"));
    }

    fn observe(&mut self, case: &Case, is_asked_for: bool) -> Result<Sighting, Diagnostic> {
        self.board.observe(case, is_asked_for || self.is_always_now)
    }
}
