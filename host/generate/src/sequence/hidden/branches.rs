//! Accounts for each branch that changes a hidden variable. A test shows the change, or it is
//! proved to have no effect, or else it is a class that is `unknown`.

use hil_model::{Expr, digest};
use hil_search::reach::Reach;
use hil_suite::{Class, ID_DIGITS, Status};
use itertools::Itertools;

use super::checker::Checker;
use super::distinguish::{Finding, Search};
use super::redundancy::{Change, Redundancy};
use crate::mutation::{stale, stale_after};
use crate::partition::logic::differ;
use crate::sequence::trace::Trace;
use crate::sequence::transition::Transition;
use crate::strategy::Subject;
use crate::tuning::BRANCH_WORK;

impl Checker<'_, '_, '_> {
    /// `states` are all that can be reached, if those are known.
    pub fn account_for_branches(
        &mut self,
        reach: &mut Reach,
        subjects: &[Subject],
        alternatives: &[Subject],
        states: &[Trace],
    ) {
        let mut unknown = 0;
        for own in self.sequencer.transitions.clone() {
            for (position, variable) in self.hidden.clone().into_iter().enumerate() {
                let suite = &self.sequencer.suite;
                let tests = own
                    .tests
                    .iter()
                    .filter_map(|&it| Some((it, stale_after(&suite.tests[it], variable)?)));
                let tests = tests.sorted_by_key(|it| suite.tests[it.0].steps()).collect_vec();
                if tests.is_empty() {
                    continue;
                }
                let (subject, class) = (&subjects[own.operation], suite.classes[own.class].clone());
                let symbol = subject.model.variables[variable];
                let new = subject.body.outcome.get(&symbol).into_iter().flatten();
                let change =
                    new.flat_map(|it| differ(it, &Expr::symbol(symbol, class.span)).conjuncts());
                let conditions = class.conditions.iter().cloned().chain(change).collect_vec();
                let route = suite.tests[tests[0].0].route.clone();
                let change = Change {
                    operation: own.operation,
                    conditions: &conditions,
                    before: route.last_state(),
                    after: route.outcome().map_or(route.last_state(), |it| &it.state),
                    variable,
                };
                // Each that is not shown takes all that it is given, and a model may have many.
                self.allow(BRANCH_WORK / (1 + unknown));
                let mut parts = alternatives.iter().filter(|it| it.index == own.operation);
                let is_settled = parts
                    .all(|it| self.dead[position].follows(reach, it, &conditions))
                    || self.show_in_one(&tests)
                    || Redundancy {
                        reach,
                        subjects: alternatives,
                        dead: self.hidden.iter().copied().zip(&self.dead).collect(),
                    }
                    .covers(&change)
                    || self.show_elsewhere(&own, variable, states);
                if !is_settled {
                    let span = subject.model.operations[own.operation].span;
                    let span = self.assignment(&own, tests[0].0, variable).unwrap_or(span);
                    self.add_unknown(
                        Class::new(subject.model, own.operation, class.kind, conditions, span),
                        variable,
                    );
                    unknown += 1;
                }
            }
        }
    }

    /// Where the body of a test assigns the variable.
    fn assignment(
        &mut self,
        own: &Transition,
        test: usize,
        variable: usize,
    ) -> Option<hil_model::Span> {
        let (route, model) =
            (&self.sequencer.suite.tests[test].route, &self.sequencer.instance.model);
        self.sequencer.stepper.load_call(route.last_state(), own.operation, &route.arguments);
        let all =
            self.sequencer.stepper.evaluator.assignments(&model.operations[own.operation].body);
        all.into_iter().rfind(|it| it.0 == model.variables[variable]).map(|it| it.1)
    }

    fn add_unknown(&mut self, class: Class, variable: usize) {
        let (model, name) = (&self.sequencer.instance.model, self.name(variable));
        let (operation, line) =
            (&model.operations[class.operation].name, model.sources.place(class.span).line);
        let reason = format!(
            "the branch of `{operation}` on line {line} changes the hidden `{name}`, and the search found neither calls that show this nor a proof that none do; let the firmware show `{name}`, or raise `effort`"
        );
        // The class of the same calls that only looks at what is shown has the plain id.
        let id = format!("{operation}-{}", &digest(&format!("{} {name}", class.id))[..ID_DIGITS]);
        self.sequencer.suite.classes.push(Class {
            id,
            status: Status::Unknown,
            reason: Some(reason),
            ..class
        });
    }

    /// Whether a stale value shows after the transition in some other state, or in no state at all.
    fn show_elsewhere(&mut self, own: &Transition, variable: usize, states: &[Trace]) -> bool {
        let is_whole = !states.is_empty();
        let (mut is_proved, search) =
            (is_whole, if is_whole { Search::Exhaustive } else { Search::Wide });
        for trace in if is_whole { states.to_vec() } else { self.traces.clone() } {
            for step in
                &self.distinguisher.space.calls.responses(trace.state(), own.operation).steps
            {
                let wrong = stale(trace.state(), &step.outcome.state, variable);
                let wrong = wrong.filter(|_| {
                    own.is_taken(&mut self.sequencer.stepper, trace.state(), &step.arguments)
                });
                match wrong
                    .map(|it| self.distinguisher.search(&(step.outcome.state.clone(), it), search))
                {
                    Some(Finding::Shown(sequence)) => {
                        let aim = format!("the hidden `{}` has changed", self.name(variable));
                        let test = self.experiment(&trace.followed_by(step), sequence, &aim);
                        self.sequencer.add_experiment(test);
                        return true;
                    }
                    Some(Finding::Unknown) if self.distinguisher.is_spent() => return false,
                    Some(Finding::Unknown) => is_proved = false,
                    Some(Finding::Equivalent) | None => {}
                }
            }
        }
        is_proved
    }
}
