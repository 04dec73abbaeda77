//! The steps that have been taken, and those that were undone.

use hil_model::{Outcome, State, TraceStep};

use crate::animate::outcomes::Move;

pub struct Path {
    pub start: State,
    pub steps: Vec<TraceStep>,
    /// The next to redo is last.
    pub undone: Vec<TraceStep>,
}

impl Path {
    /// The state after this many steps.
    pub fn after(&self, steps: usize) -> &State {
        steps.checked_sub(1).map_or(&self.start, |last| &self.steps[last].outcome.state)
    }

    pub fn state(&self) -> &State {
        self.after(self.steps.len())
    }

    /// What led to the current state.
    pub fn last_move(&self) -> Move<'_> {
        self.steps.last().map_or(Move::Start, |TraceStep { operation, arguments, .. }| Move::Call {
            before: self.after(self.steps.len() - 1),
            operation: *operation,
            arguments,
        })
    }

    /// Gives what led to the state after this many steps another outcome.
    pub fn set_outcome(&mut self, steps: usize, outcome: Outcome) {
        match steps.checked_sub(1) {
            Some(last) => self.steps[last].outcome = outcome,
            None => self.start = outcome.state,
        }
    }

    pub fn undo(&mut self, count: usize) {
        self.undone.extend(self.steps.drain(self.steps.len() - count..).rev());
    }
}
