//! The calls that a target has been given since it last started.

use std::collections::VecDeque;

use hil_model::Value;
use hil_target::{Action, End, Reading, Seen, Step};

/// Older calls are forgotten, and a failure that needs them stands.
const MOST_CALLS: usize = 20_000;

#[derive(Default)]
pub struct History {
    /// The calls after each reset.
    pub tests: VecDeque<Vec<(usize, Vec<Value>)>>,
    calls: usize,
    /// What the controller showed at the last step that did not simply pass.
    pub last_seen: Option<Seen>,
    /// How many failures have been checked, or could not be.
    pub failures: usize,
}

impl History {
    /// The first `passed` of `steps` have, and the next has come to this `end`.
    pub fn add(&mut self, steps: &[Step], passed: usize, end: &End) {
        for step in steps.iter().take(passed + usize::from(*end != End::Done)) {
            match (&step.action, self.tests.back_mut()) {
                (Action::Call(operation, arguments), Some(test)) => {
                    test.push((*operation, arguments.clone()));
                    self.calls += 1;
                }
                (Action::Reset, _) => self.tests.push_back(Vec::new()),
                _ => {}
            }
        }
        while self.calls + self.tests.len() > MOST_CALLS
            && let Some(oldest) = self.tests.pop_front()
        {
            self.calls -= oldest.len();
        }
        self.last_seen = match end {
            End::Reported(seen)
            | End::Mismatch(seen)
            | End::Untimely(seen, _)
            | End::Nonconforming(seen, _)
            | End::Forbidden(Reading { observed: seen, .. }) => Some(seen.clone()),
            _ => None,
        };
        if matches!(end, End::Crashed(_) | End::Restarted(_) | End::Hung | End::Interrupted(_)) {
            self.forget();
        }
    }

    pub fn forget(&mut self) {
        (self.tests, self.calls) = (VecDeque::new(), 0);
    }
}
