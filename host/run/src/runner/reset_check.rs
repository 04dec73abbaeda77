//! Finds out whether a failure comes from what the glue's reset leaves behind.
//!
//! The reset is to blame only if all of these hold. Chance satisfies the first two once in 65,000 times.
//!
//! 1. From a restart, the failed test passes, every time.
//! 2. From a restart, the tests before it bring about the very same failure, every time.
//! 3. Twice as many of the same calls pass with no reset between them. A controller that fails at
//!    every fiftieth call satisfies the first two, and would fail in service all the same.

use hil_bind::Interface;
use hil_model::{Effect, Instance, State};
use hil_target::{RigError, Seen};
use itertools::Itertools;

use crate::runner::history::History;
use crate::runner::{Call, RunOptions, Session, Verdict, Walk, Walker};

const ROUNDS: usize = 8;
/// Once so many failures have stood, the run has failed for other reasons.
const MOST_CHECKS: usize = 3;
/// So many calls are tried to tell whether a state is a dead end.
const WAYS_ON: usize = 64;

pub struct ResetCheck<'a> {
    pub instance: &'a Instance,
    pub interface: &'a Interface,
    pub options: &'a RunOptions,
}

impl ResetCheck<'_> {
    /// The last step of the session has failed. Returns whether the reset is to blame, in which
    /// case the session restarts its target for every test from now on. A crash or a hang never is.
    pub fn blames_reset(&self, session: &mut Session) -> Result<bool, RigError> {
        session.history.failures += 1;
        if session.history.failures > MOST_CHECKS || !session.may_need_restarts() {
            return Ok(false);
        }
        let History { tests, last_seen, .. } = &session.history;
        let (tests, seen) = (Vec::from(tests.clone()), last_seen.clone());
        let ([earlier @ .., failed], 2.., Some(_)) = (&tests[..], tests.len(), &seen) else {
            return Ok(false);
        };
        if !session.restart()? {
            return Ok(false);
        }
        let is_to_blame = self.examine(session, earlier, failed, &seen)?;
        session.make_safe()?;
        if is_to_blame {
            let name = |call: &Call| format!("`{}`", self.instance.model.operations[call.0].name);
            session.history.failures -= 1;
            session.go_on_with_restarts(format!(
                "each test starts from a restart, as the reset leaves state behind: {} failed after \
                 other tests and passed from a restart, {ROUNDS} times of {ROUNDS}",
                failed.last().map_or("the reset".to_owned(), name)
            ));
        }
        Ok(is_to_blame)
    }

    /// The target has just been restarted.
    fn examine(
        &self,
        session: &mut Session,
        earlier: &[Vec<Call>],
        failed: &[Call],
        seen: &Option<Seen>,
    ) -> Result<bool, RigError> {
        for _ in 0..ROUNDS {
            if self.play(session, failed)? != Verdict::Pass {
                return Ok(false);
            }
            session.restart()?;
            for test in earlier {
                self.play(session, test)?;
            }
            if self.play(session, failed)? != Verdict::Fail || session.history.last_seen != *seen {
                return Ok(false);
            }
            session.restart()?;
        }
        self.endures(session, &[&earlier.concat(), failed].concat())
    }

    fn play(&self, session: &mut Session, calls: &[Call]) -> Result<Verdict, RigError> {
        let mut walker = Walker::new(self.instance, self.interface, self.options, session);
        let (last, others) = calls.split_last().unzip();
        let (mut walk, mut others) = (Walk::empty(), others.into_iter().flatten());
        let mut guide =
            |states: &[State]| others.find(|call| self.after(states, call).is_some()).cloned();
        walker.follow(session, &mut guide, &mut walk)?;
        if let Some(last) = last.filter(|_| walk.verdict() == Verdict::Pass) {
            walker.finish(session, last.clone(), &mut walk)?;
        }
        Ok(walk.verdict())
    }

    /// Goes round `calls` after one reset, and makes those that are valid and lead to no dead end.
    fn endures(&self, session: &mut Session, calls: &[Call]) -> Result<bool, RigError> {
        let ways_on = calls.iter().unique().take(WAYS_ON).collect_vec();
        let (mut round, mut left) = (calls.iter().cycle(), 2 * calls.len());
        let mut guide = |states: &[State]| {
            left = left.checked_sub(1)?;
            let leads_on = |state: State| {
                let state = std::slice::from_ref(&state);
                ways_on.iter().any(|call| self.after(state, call).is_some())
            };
            let mut candidates = round.by_ref().take(calls.len());
            candidates.find(|call| self.after(states, call).is_some_and(&leads_on)).cloned()
        };
        let mut walker = Walker::new(self.instance, self.interface, self.options, session);
        let mut walk = Walk::empty();
        walker.follow(session, &mut guide, &mut walk)?;
        let is_long_enough = !walk.has_diverged || walk.calls.len() >= calls.len();
        Ok(walk.verdict() == Verdict::Pass && is_long_enough)
    }

    /// A state that the call leads to, if it is valid in all of `states`.
    fn after(&self, states: &[State], (operation, arguments): &Call) -> Option<State> {
        let mut evaluator = self.instance.evaluator();
        evaluator.breadth = 1;
        let after = states.iter().map(|state| {
            evaluator.load_state(state);
            match evaluator.call(&self.instance.model.operations[*operation], arguments) {
                Ok(Effect::Allowed(mut outcomes)) => Some(outcomes.values.swap_remove(0).state),
                _ => None,
            }
        });
        after.collect::<Option<Vec<_>>>()?.pop()
    }
}
