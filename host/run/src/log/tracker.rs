//! Follows a log from row to row.

use std::collections::VecDeque;
use std::rc::Rc;

use hil_model::{Found, Integer, State, Value};
use hil_solver::Answer;
use hil_suite::oracle::Policy;

use crate::log::explain::Explainer;
use crate::log::explanation::{Explanation, Taken, Tracked};
use crate::log::objection::Objection;
use crate::log::proposals::{self, Clues};
use crate::log::row::{Call, Cause, Row, Shown, update};
use crate::log::rules::Rules;
use crate::runner::{Belief, Confirmed, CoverageCounter};

/// How far back a value that was not logged is looked for, once a later row tells of it.
const MAX_HISTORY: usize = 256;

pub struct Tracker<'a> {
    pub rules: Rules<'a>,
    pub explainer: Explainer<'a>,
    pub belief: Tracked,
    pub coverage: CoverageCounter<'a>,
    /// What has been shown since the last call that there may have been. It is kept up only while
    /// the belief is not complete.
    known: Shown,
    /// The last steps, each with the belief before it, since the belief was last complete.
    history: VecDeque<(Tracked, Cause, Shown)>,
}

impl<'a> Tracker<'a> {
    /// It is in no state until it has seen a reset, or is given a belief.
    pub fn new(rules: Rules<'a>) -> Self {
        Tracker {
            rules,
            explainer: Explainer::new(rules),
            belief: Tracked::new(Found { values: Vec::new(), complete: true }),
            coverage: CoverageCounter::of(rules.instance, rules.suite),
            known: rules.nothing_shown(),
            history: VecDeque::new(),
        }
    }

    /// The row must show what its cause leads to.
    pub fn advance(&mut self, row: &Row) -> Result<(), Objection> {
        let Row { cause, state, .. } = row;
        let mut explanation = self.explainer.explain(&self.belief, cause, state);
        if !explanation.is_found() && !explanation.is_refuted() {
            explanation = self.reconsider(cause, state).unwrap_or(explanation);
        }
        self.judge(row, &self.belief.clone(), cause, state, &explanation)?;
        self.count(&explanation);
        let before = std::mem::replace(&mut self.belief, explanation.after.clone());
        if self.belief.complete {
            self.history.clear();
        } else if *cause != Cause::Nothing || before != self.belief {
            self.history.drain(..self.history.len().saturating_sub(MAX_HISTORY - 1));
            self.history.push_back((before, cause.clone(), state.clone()));
        }
        match cause {
            _ if self.belief.complete => self.known.fill(None),
            Cause::Nothing => update(&mut self.known, state),
            _ => self.known.clone_from(state),
        }
        Ok(())
    }

    /// Fails, at `row`, unless `explanation` is one.
    pub fn judge(
        &mut self,
        row: &Row,
        before: &Belief,
        cause: &Cause,
        shown: &Shown,
        explanation: &Explanation,
    ) -> Result<(), Objection> {
        match &explanation.broken {
            Some(clause) => Err(Objection::broken_model(self.rules, row, clause)),
            None if explanation.is_found() => Ok(()),
            None if explanation.is_refuted() => {
                Err(Objection::mismatch(self.rules, &mut self.explainer, row, before, cause, shown))
            }
            None => Err(Objection::undecided(self.rules, row)),
        }
    }

    /// Goes on from states that were found in another way, and that agree with `shown`.
    pub fn assume(&mut self, belief: Tracked, shown: &Shown) {
        self.belief = belief;
        self.known.clone_from(shown);
        self.history.clear();
    }

    pub fn count(&mut self, explanation: &Explanation) {
        match &explanation.taken {
            Taken::Nothing => {}
            Taken::Certain(step) => self.coverage.count(step),
            Taken::Uncertain(_) => self.coverage.lose_track(),
            Taken::Reset => {
                let before = Found { values: Vec::new(), complete: true };
                let after = Some(Belief::clone(&explanation.after));
                self.coverage.count(&Confirmed { stimulus: None, before, after });
            }
        }
    }

    /// For a row that no tracked state explains, where there are other states. The solver may
    /// rule out all of those, or say what an earlier row should have chosen.
    fn reconsider(&mut self, cause: &Cause, shown: &Shown) -> Option<Rc<Explanation>> {
        if self.rules.unseen().next().is_some() {
            return None;
        }
        let Some(clues) = self.clues(cause, shown) else {
            let after = Tracked::new(Found { values: Vec::new(), complete: true });
            return Some(Rc::new(Explanation { after, taken: Taken::Nothing, broken: None }));
        };
        let mut belief = self.history.front()?.0.clone();
        self.explainer.clues = clues;
        for (before, cause, shown) in &mut self.history {
            let after = self.explainer.explain_afresh(&belief, cause, shown).after;
            *before = std::mem::replace(&mut belief, after);
        }
        let explanation = self.explainer.explain_afresh(&belief, cause, shown);
        self.explainer.clues.clear();
        explanation.is_found().then(|| {
            self.belief = belief;
            Rc::new(explanation)
        })
    }

    /// Values to try, or `None` if no state at all leads from what is known to `shown`.
    fn clues(&self, cause: &Cause, shown: &Shown) -> Option<Clues<'a>> {
        let (rules, variables) = (self.rules, &self.rules.model().variables);
        let is_steady = self.may_be_steady(shown);
        let (calls, mut is_possible) = match cause {
            Cause::Reset => (&[][..], true),
            Cause::Nothing => (&[][..], is_steady),
            Cause::Unknown => (&*self.explainer.any_call, is_steady || rules.calls_per_row > 1),
            Cause::Calls(calls) => {
                (&**calls, calls.iter().any(|it| self.may_be_invalid(it, is_steady)))
            }
        };
        let mut clues = proposals::clues(rules, &State::default(), None, shown);
        for call in calls {
            clues.extend(proposals::clues(rules, &State::default(), Some(call), &[]));
            match proposals::solve_state(rules, &self.known, call, shown) {
                Answer::Impossible => continue,
                Answer::Found(state) => clues.extend(proposals::typed(rules, variables, &state)),
                Answer::OutOfBudget => {}
            }
            is_possible = true;
        }
        // A value that is only ever compared lies next to one that it was compared with.
        let neighbours = clues.clone().into_iter().flat_map(|(ty, value)| match value {
            Value::Int(number) => [&number - &Integer::ONE, &number + &Integer::ONE]
                .map(|it| Some((ty, Value::Int(it)))),
            _ => [None, None],
        });
        clues.extend(neighbours.flatten());
        is_possible.then_some(clues)
    }

    /// Whether one state can show both as what is known, and as `shown`.
    fn may_be_steady(&self, shown: &Shown) -> bool {
        let variables = self.rules.model().variables.iter().zip(self.known.iter().zip(shown));
        variables.into_iter().all(|(&variable, values)| match values {
            (Some(Value::Int(old)), Some(Value::Int(new))) => {
                let room = Integer::from(2 * i64::from(self.rules.margin(variable)));
                old - new <= room && new - old <= room
            }
            (old, new) => old.is_none() || new.is_none() || old == new,
        })
    }

    fn may_be_invalid(&self, call: &Call, is_steady: bool) -> bool {
        let options = self.rules.options;
        let may_act = !options.oracles.all().is_empty()
            || options.policies.get(&call.operation).is_some_and(|it| *it != Policy::Refuse);
        let may_refuse = self.explainer.calls.summaries[call.operation].may_be_invalid;
        may_act || (may_refuse && is_steady && call.may_be_refused())
    }
}
