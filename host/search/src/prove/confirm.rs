//! The evaluator's part: it confirms counter-examples, and decides what is small enough to list.

use hil_model::{
    Effect, EvalResult, Evaluator, Expr, Found, Instance, Problem, State, Value, outcomes_with,
};
use hil_solver::{Answer, Claim, Hints, PartialState};
use itertools::Itertools;

use crate::prove::{CounterExample, Fault};
use crate::tuning::{MAX_CHECKED_VALUES, MAX_CHECKING_STEPS};

pub struct Checker<'a> {
    instance: &'a Instance,
    index: usize,
    evaluator: Evaluator<'a>,
    starts: EvalResult<Found<State>>,
}

impl<'a> Checker<'a> {
    pub fn new(instance: &'a Instance, index: usize) -> Self {
        let mut evaluator = instance.evaluator();
        evaluator.breadth = MAX_CHECKED_VALUES as usize;
        Checker { instance, index, starts: evaluator.initial_states(), evaluator }
    }

    fn example(
        &self,
        fault: Fault,
        before: Option<&State>,
        after: Option<&State>,
    ) -> CounterExample {
        let (before, after) = (before.cloned(), after.cloned());
        CounterExample { fault, before, arguments: Vec::new(), after, instance: self.index }
    }

    /// The first of `states` in which `clause` is false or ill defined.
    fn breaking<'s>(
        &mut self,
        clause: &Expr,
        states: impl Iterator<Item = &'s State>,
    ) -> Answer<&'s State> {
        let mut answer = Answer::Impossible;
        for state in states {
            self.evaluator.load_state(state);
            match self.evaluator.holds(clause) {
                Ok(true) => {}
                Err(error) if error.is_limit() => answer = Answer::OutOfBudget,
                _ => return Answer::Found(state),
            }
        }
        answer
    }

    /// Whether an initial state breaks `clause`: one of all, or one with these choices.
    pub fn try_starts(&mut self, clause: &Expr, hints: Option<Hints>) -> Answer<CounterExample> {
        let starts = hints.map_or(self.starts.clone(), |hints| {
            let mut hinted = self.instance.evaluator();
            (hinted.hints, hinted.breadth) = (hints, 1);
            hinted.initial_states().map(|starts| Found { complete: false, ..starts })
        });
        let starts = match starts {
            Ok(starts) => starts,
            Err(error) if error.is_limit() => return Answer::OutOfBudget,
            Err(error) => return Answer::Found(self.example(Fault::Fails(error), None, None)),
        };
        match self.breaking(clause, starts.values.iter()) {
            Answer::Impossible if !starts.complete => Answer::OutOfBudget,
            answer => answer.map(|it| self.example(Fault::Breaks(clause.clone()), None, Some(it))),
        }
    }

    /// Where the solver has no value, tries that of an initial state, and then the simplest.
    pub fn confirm(
        &mut self,
        claim: Claim,
        proposed: &PartialState,
        hints: &Hints,
    ) -> Option<CounterExample> {
        let (instance, model) = (self.instance, &*self.instance.model);
        let simplest: State =
            model.variables.iter().map(|&it| instance.domain(it).simplest()).collect();
        let start = self.starts.iter().find_map(|starts| starts.values.first()).cloned();
        start.into_iter().chain([simplest]).find_map(|rest| {
            let value =
                |(own, other): (&Option<Value>, &Value)| own.as_ref().unwrap_or(other).clone();
            self.examine(claim, &proposed.iter().zip(&rest).map(value).collect(), Some(hints))
                .found()
        })
    }

    /// Decides the claim in every state, if the variables have few enough values.
    pub fn try_all(&mut self, claim: Claim) -> Answer<CounterExample> {
        let domains = self.instance.model.variables.iter().map(|&it| self.instance.domain(it));
        let count = domains.clone().try_fold(1_u64, |count, it| count.checked_mul(it.count()?));
        let columns = domains.map(|domain| domain.values(MAX_CHECKED_VALUES));
        let Some(columns) = count
            .filter(|&it| it <= MAX_CHECKED_VALUES)
            .and_then(|_| columns.collect::<Option<Vec<_>>>())
        else {
            return Answer::OutOfBudget;
        };
        let (mut answer, mut steps) = (Answer::Impossible, 0);
        for state in columns.into_iter().multi_cartesian_product() {
            match self.examine(claim, &state.into(), None) {
                Answer::Impossible => {}
                Answer::OutOfBudget => answer = Answer::OutOfBudget,
                found => return found,
            }
            steps += self.evaluator.take_steps();
            if steps > MAX_CHECKING_STEPS {
                return Answer::OutOfBudget;
            }
        }
        answer
    }

    /// Whether `state` keeps the invariant, and the claim is false there.
    fn examine(
        &mut self,
        claim: Claim,
        state: &State,
        hints: Option<&Hints>,
    ) -> Answer<CounterExample> {
        self.evaluator.load_state(state);
        match self.evaluator.broken_clause() {
            Ok(None) => {}
            Err(error) if error.is_limit() => return Answer::OutOfBudget,
            _ => return Answer::Impossible,
        }
        let (index, clause) = match claim {
            Claim::Holds(clause) => {
                let answer = self.breaking(clause, [state].into_iter());
                return answer
                    .map(|_| self.example(Fault::Breaks(clause.clone()), Some(state), None));
            }
            Claim::Keeps(index, clause) => (index, Some(clause)),
            Claim::IsDefined(index) => (index, None),
        };
        let operation = &self.instance.model.operations[index];
        let hinted = |symbol| hints?.get(symbol)?.first().cloned();
        let inputs = match operation.parameters.iter().map(hinted).collect() {
            Some(arguments) => Ok(Found { values: vec![arguments], complete: hints.is_none() }),
            None => self.evaluator.solutions(&operation.inputs),
        };
        let Ok(Found { values, mut complete }) = inputs else { return Answer::OutOfBudget };
        for arguments in values {
            self.evaluator.load_state(state);
            let effect = outcomes_with(
                &mut self.evaluator,
                operation,
                &arguments,
                hints.unwrap_or(&Hints::new()),
            );
            let (fault, after) = match (effect, clause) {
                (Err(error), _) if error.is_limit() => {
                    complete = false;
                    continue;
                }
                (Err(error), None) => (Fault::Fails(error), None),
                (Ok(Effect::Unspecified(span)), None)
                    if self.evaluator.holds(operation.inputs.predicate()) == Ok(true) =>
                {
                    (Fault::Fails(Problem::FalseCondition.at(span)), None)
                }
                (Ok(Effect::Allowed(outcomes)), Some(clause)) => {
                    let answer = self.breaking(clause, outcomes.values.iter().map(|it| &it.state));
                    complete &= outcomes.complete && answer.is_impossible();
                    let Some(after) = answer.found() else { continue };
                    (Fault::Breaks(clause.clone()), Some(after.clone()))
                }
                _ => continue,
            };
            let example = self.example(fault, Some(state), after.as_ref());
            return Answer::Found(CounterExample { arguments, ..example });
        }
        if complete { Answer::Impossible } else { Answer::OutOfBudget }
    }
}
