//! Decides whether a goal can be called in a given state, and with what.

use std::rc::Rc;

use hil_model::{Binder, Domain, Effect, Expr, Found, Outcome, Role, State, SymbolId, Value};
use hil_solver::{Answer, Budget, Goal, Hints, Validity};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::QUERY_WORK;
use super::stepper::{Move, Stepper};
use crate::Expected;

/// How often the solver may propose again after the evaluator has rejected its proposal.
const PROPOSALS: usize = 3;
/// How many members are compared to find one whose outcome keeps the invariant.
const COMPARED: usize = 16;

#[derive(Clone)]
pub struct Member {
    pub call: Move,
    pub expected: Expected,
}

pub struct Target<'g> {
    pub goal: &'g Goal,
    /// The conditions that mention no parameter.
    pub on_state: Vec<Expr>,
    arguments: Binder,
    /// The variables that decide whether there is a member, and values of them that have none.
    decisive: Vec<usize>,
    refuted: FxHashSet<Vec<Value>>,
}

impl<'g> Target<'g> {
    pub fn new(stepper: &Stepper, goal: &'g Goal) -> Self {
        let model = &stepper.instance.model;
        let operation = &model.operations[goal.operation];
        // A valid call meets the guard, whose typing clauses a class leaves out.
        let guard = operation.inputs.conjuncts().iter().filter(|_| goal.call != Validity::Invalid);
        let conditions =
            guard.chain(&goal.conditions).flat_map(Expr::conjuncts).unique().collect_vec();
        let has_parameter = |it: &Expr| {
            it.free_symbols().into_iter().any(|symbol| model[symbol].role == Role::Parameter)
        };
        let (on_arguments, on_state): (Vec<Expr>, Vec<Expr>) =
            conditions.iter().cloned().partition(has_parameter);
        let mut mentioned = operation.body.reads();
        mentioned.extend(conditions.iter().flat_map(Expr::free_symbols));
        if let Validity::Breaking(clause) = &goal.call {
            mentioned.extend(clause.free_symbols());
        }
        Target {
            goal,
            on_state,
            arguments: Binder::new(
                operation.parameters.clone(),
                &Expr::and(on_arguments, operation.span),
            ),
            decisive: model
                .variables
                .iter()
                .positions(|variable| mentioned.contains(variable))
                .collect(),
            refuted: FxHashSet::default(),
        }
    }

    /// Tries the evaluator, and the solver where that cannot try every argument.
    pub fn member(
        &mut self,
        stepper: &mut Stepper,
        state: &State,
        budget: &mut Budget,
    ) -> Answer<Member> {
        let key = self.decisive.iter().map(|&index| state[index].clone()).collect_vec();
        if self.refuted.contains(&key) {
            return Answer::Impossible;
        }
        let mut answer = self.enumerate(stepper, state);
        stepper.charge(2, budget);
        if matches!(answer, Answer::OutOfBudget) {
            answer = budget.lend(QUERY_WORK, |budget| self.solve(stepper, state, budget));
        }
        if answer.is_impossible() {
            self.refuted.insert(key);
        }
        answer
    }

    fn enumerate(&self, stepper: &mut Stepper, state: &State) -> Answer<Member> {
        stepper.evaluator.load_state(state);
        let candidates = stepper
            .evaluator
            .solutions(&self.arguments)
            .unwrap_or(Found { values: Vec::new(), complete: false });
        // Unbounded integers were only tried from MININT to MAXINT, and an invalid call can pass more.
        let is_unbounded = |&it: &SymbolId| {
            Domain::of_type(&stepper.instance.model[it].ty, &stepper.instance.model)
                .count()
                .is_none()
        };
        let mut is_complete = candidates.complete
            && !(self.goal.call == Validity::Invalid
                && self.arguments.symbols().iter().any(is_unbounded));
        let mut members = Vec::new();
        for arguments in candidates.values {
            match self.confirm(
                stepper,
                state,
                Move { operation: self.goal.operation, arguments, hints: None },
            ) {
                Answer::Found(member)
                    if members.len() == COMPARED || self.is_sound(stepper, &member) =>
                {
                    return Answer::Found(member);
                }
                Answer::Found(member) => members.push(member),
                Answer::Impossible => {}
                Answer::OutOfBudget => is_complete = false,
            }
        }
        members.into_iter().next().map_or(
            if is_complete { Answer::Impossible } else { Answer::OutOfBudget },
            Answer::Found,
        )
    }

    fn is_sound(&self, stepper: &mut Stepper, member: &Member) -> bool {
        match (&self.goal.call, &member.expected) {
            (Validity::Valid, Expected::Outcome(outcome)) => {
                stepper.keeps(&outcome.state, 0..stepper.instance.model.invariant.len())
            }
            _ => true,
        }
    }

    fn solve(&self, stepper: &mut Stepper, state: &State, budget: &mut Budget) -> Answer<Member> {
        let mut rejected: Vec<Hints> = Vec::new();
        while rejected.len() < PROPOSALS {
            let hints = match stepper
                .solver(self.goal.operation)
                .witness(self.goal, state, &rejected, budget)
            {
                Answer::Found(hints) => hints,
                Answer::Impossible if rejected.is_empty() => return Answer::Impossible,
                _ => break,
            };
            let Some(call) =
                hinted_call(stepper, state, self.goal.operation, &self.arguments, &hints)
            else {
                break;
            };
            if let Answer::Found(member) = self.confirm(stepper, state, call) {
                return Answer::Found(member);
            }
            rejected.push(hints);
        }
        Answer::OutOfBudget
    }

    /// Has the evaluator check that `call` is a member in `state`.
    pub fn confirm(&self, stepper: &mut Stepper, state: &State, call: Move) -> Answer<Member> {
        let instance = stepper.instance;
        let parameters = &instance.model.operations[call.operation].parameters;
        let fits = |(&parameter, argument): (&SymbolId, &Value)| match argument {
            Value::Int(number) => number
                .to_i128()
                .is_some_and(|it| instance.domain(parameter).range().machine_word().contains(it)),
            _ => true,
        };
        if !parameters.iter().zip(&call.arguments).all(fits) {
            return Answer::Impossible;
        }
        stepper.evaluator.load_state(state);
        stepper.evaluator.load(parameters, &call.arguments);
        let usual = std::mem::replace(
            &mut stepper.evaluator.hints,
            call.hints.as_deref().cloned().unwrap_or_default(),
        );
        let failure = self
            .goal
            .conditions
            .iter()
            .map(|it| stepper.evaluator.holds(it))
            .find(|holds| *holds != Ok(true));
        stepper.evaluator.hints = usual;
        let effect = match failure {
            Some(Err(error)) => Err(error),
            Some(Ok(_)) => return Answer::Impossible,
            None => stepper.call(&call),
        };
        let expected = match (effect, &self.goal.call) {
            (Err(error), _) if error.is_limit() => return Answer::OutOfBudget,
            (Ok(Effect::Refused(_)), Validity::Invalid) => Expected::Refusal,
            (Ok(Effect::Unspecified(_)), Validity::Invalid) => Expected::Unspecified,
            (Ok(Effect::Allowed(mut outcomes)), Validity::Valid) => {
                Expected::Outcome(outcomes.values.swap_remove(0))
            }
            (Ok(Effect::Allowed(outcomes)), wanted) => {
                let breaks = |it: &Outcome| matches!(wanted, Validity::Breaking(clause) if stepper.truth(&it.state, clause) == Some(false));
                match outcomes.values.into_iter().find(breaks) {
                    Some(outcome) => Expected::Outcome(outcome),
                    None if outcomes.complete => return Answer::Impossible,
                    None => return Answer::OutOfBudget,
                }
            }
            _ => return Answer::Impossible,
        };
        Answer::Found(Member { call, expected })
    }
}

/// The call that the solver proposes. Arguments that it has no encoding for come from `inputs`.
pub fn hinted_call(
    stepper: &mut Stepper,
    state: &State,
    operation: usize,
    inputs: &Binder,
    hints: &Hints,
) -> Option<Move> {
    let hinted =
        inputs.symbols().iter().map(|symbol| hints.get(symbol)?.first().cloned()).collect_vec();
    let arguments = hinted.iter().cloned().collect::<Option<Vec<Value>>>().or_else(|| {
        stepper.evaluator.load_state(state);
        let usual = std::mem::replace(&mut stepper.evaluator.hints, hints.clone());
        let all = stepper.evaluator.solutions(inputs);
        stepper.evaluator.hints = usual;
        let agrees = |arguments: &Vec<Value>| {
            arguments
                .iter()
                .zip(&hinted)
                .all(|(it, hint)| hint.as_ref().is_none_or(|hint| hint == it))
        };
        all.ok()?.values.into_iter().find(agrees)
    })?;
    Some(Move { operation, arguments, hints: Some(Rc::new(hints.clone())) })
}
