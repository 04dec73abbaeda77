//! What one call can do in one state, where the log may lack its arguments.

use std::rc::Rc;

use hil_model::{
    Binder, Domain, Effect, Evaluator, Expr, Found, Hints, Outcome, State, SymbolId, Value,
    outcomes_with,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::log::invalid;
use crate::log::row::Call;
use crate::log::rules::Rules;
use crate::log::summary::Summary;
use crate::log::transition::{Obstacle, Question, Transition, Transitions, Validity};

pub struct Calls<'a> {
    rules: Rules<'a>,
    evaluator: Evaluator<'a>,
    pub summaries: Vec<Summary>,
    /// By the operation, the parameters to be chosen, and whether the call is to be valid.
    binders: FxHashMap<(usize, Vec<SymbolId>, bool), Rc<Binder>>,
    /// How many calls have been evaluated.
    pub work: usize,
}

impl<'a> Calls<'a> {
    pub fn new(rules: Rules<'a>) -> Self {
        let operations = 0..rules.model().operations.len();
        Calls {
            rules,
            evaluator: rules.instance.evaluator(),
            summaries: operations.map(|operation| Summary::new(rules, operation)).collect(),
            binders: FxHashMap::default(),
            work: 0,
        }
    }

    /// Not all of them agree with the row. Of more than `breadth` values for a parameter or a
    /// choice, only a sample is tried, which has those of `hints`.
    pub fn transitions(
        &mut self,
        question: Question,
        breadth: usize,
        hints: &Hints,
    ) -> Transitions {
        let (mut transitions, Question { call, state, shown, is_logged }) =
            (Transitions::default(), question);
        self.evaluator.breadth = breadth;
        let valid = self.arguments(state, call.operation, &self.known(question), true, hints);
        transitions.misses_valid = !valid.complete;
        valid.values.iter().for_each(|it| self.add(question, it, hints, &mut transitions));

        let Summary { may_be_invalid, is_selective, .. } = self.summaries[call.operation];
        let lacks_arguments = call.arguments.iter().any(Option::is_none);
        let looks_refused = is_logged && call.may_be_refused() && self.rules.agrees(state, shown);
        if is_logged && lacks_arguments && (valid.values.is_empty() || looks_refused) {
            let mut typed = self.arguments(state, call.operation, &call.arguments, false, hints);
            if call.is_refused == Some(true) {
                typed.values.push(self.out_of_range(call));
            }
            let is_new = |it: &&Vec<Value>| valid.values.binary_search(it).is_err();
            typed
                .values
                .iter()
                .filter(is_new)
                .for_each(|it| self.add(question, it, hints, &mut transitions));
            transitions.misses_invalid |= !typed.complete && is_selective;
        }
        transitions.misses_invalid &= may_be_invalid && (looks_refused || !lacks_arguments);
        transitions
    }

    /// Whether the row may show this transition.
    pub fn agrees(&self, Question { call, shown, .. }: Question, transition: &Transition) -> bool {
        let results = &self.rules.model().operations[call.operation].results;
        let is_near = |((&symbol, allowed), logged): ((_, &Option<Value>), &Option<Value>)| {
            let both = allowed.as_ref().zip(logged.as_ref());
            both.is_none_or(|(allowed, logged)| self.rules.is_near(symbol, allowed, logged))
        };
        let has_its_answer = match transition.validity {
            Validity::Refused(_) => call.may_be_refused(),
            Validity::Excused => true,
            Validity::Valid => {
                call.is_refused != Some(true)
                    && results
                        .iter()
                        .zip(&transition.outcome.results)
                        .zip(&call.results)
                        .all(is_near)
            }
        };
        has_its_answer && self.rules.agrees(&transition.outcome.state, shown)
    }

    /// The logged arguments of a valid call, and those that the row shows in a variable.
    pub fn known(&self, Question { call, shown, .. }: Question) -> Vec<Option<Value>> {
        let stores = &self.summaries[call.operation].stores;
        let known = |(logged, store): (&Option<Value>, &Option<usize>)| {
            let stored = || shown[store.filter(|&it| self.rules.fixes(it, shown))?].clone();
            logged.clone().or_else(stored)
        };
        call.arguments.iter().zip(stores).map(known).collect()
    }

    /// In ascending order. They fill the gaps of `known`: so that the call may be valid, or else
    /// so that they have the right types.
    fn arguments(
        &mut self,
        state: &State,
        operation: usize,
        known: &[Option<Value>],
        are_valid: bool,
        hints: &Hints,
    ) -> Found<Vec<Value>> {
        if let Some(whole) = known.iter().cloned().collect() {
            return Found { values: vec![whole], complete: true };
        }
        let called = &self.rules.model().operations[operation];
        let mut missing = Vec::new();
        self.evaluator.load_state(state);
        for (&parameter, value) in called.parameters.iter().zip(known) {
            match value {
                Some(value) => self.evaluator.load(&[parameter], std::slice::from_ref(value)),
                None => missing.push(parameter),
            }
        }
        let typing = &self.summaries[operation].typing;
        let plan = |(_, missing, _): &(usize, Vec<SymbolId>, bool)| {
            let is_own = |it: &&Expr| it.free_symbols().iter().any(|it| missing.contains(it));
            let typed = Expr::and(typing.iter().filter(is_own).cloned(), called.span);
            let predicate = if are_valid { called.inputs.predicate() } else { &typed };
            Rc::new(Binder::new(missing.clone(), predicate))
        };
        let binder = self.binders.entry((operation, missing, are_valid)).or_insert_with_key(plan);
        self.evaluator.hints.clone_from(hints);
        let found = self.evaluator.solutions(binder);
        let Found { values, complete } =
            found.unwrap_or(Found { values: Vec::new(), complete: false });
        let whole = |chosen: Vec<Value>| {
            let mut chosen = chosen.into_iter();
            known.iter().filter_map(|it| it.clone().or_else(|| chosen.next())).collect_vec()
        };
        Found { values: values.into_iter().map(whole).sorted().collect(), complete }
    }

    /// For a call that the log says was refused. Its missing integers are too low, if any can be.
    fn out_of_range(&self, call: &Call) -> Vec<Value> {
        let parameters = &self.rules.model().operations[call.operation].parameters;
        let argument = |(&parameter, logged): (&SymbolId, &Option<Value>)| {
            let domain = self.rules.instance.domain(parameter);
            logged.clone().unwrap_or_else(|| match domain {
                Domain::Int(range) => {
                    Value::int(range.min.map_or(range.max.unwrap_or(0) + 1, |min| min - 1))
                }
                other => other.simplest(),
            })
        };
        parameters.iter().zip(&call.arguments).map(argument).collect()
    }

    fn add(
        &mut self,
        question: Question,
        arguments: &[Value],
        hints: &Hints,
        transitions: &mut Transitions,
    ) {
        let Question { state, call, is_logged, .. } = question;
        let transition =
            |outcome, validity| Transition { arguments: arguments.to_vec(), outcome, validity };
        let hints =
            if self.summaries[call.operation].choices.is_empty() { &Hints::new() } else { hints };
        let operation = &self.rules.model().operations[call.operation];
        self.work += 1;
        self.evaluator.load_state(state);
        match outcomes_with(&mut self.evaluator, operation, arguments, hints) {
            Ok(Effect::Allowed(Found { values, complete })) => {
                self.work += values.len();
                transitions.misses_valid |= !complete;
                transitions
                    .all
                    .extend(values.into_iter().map(|it| transition(it, Validity::Valid)));
            }
            Ok(_) if !is_logged => {}
            Ok(Effect::Refused(span)) => {
                let unchanged = Outcome { state: state.clone(), results: Vec::new() };
                transitions.all.push(transition(unchanged, Validity::Refused(span)));
            }
            Ok(Effect::Unspecified(span)) => {
                match invalid::allowed(self.rules, question, arguments, span) {
                    Ok((Found { values, complete }, validity)) => {
                        let outcome = |state| Outcome { state, results: Vec::new() };
                        transitions
                            .all
                            .extend(values.into_iter().map(|it| transition(outcome(it), validity)));
                        transitions.misses_invalid |= !complete;
                    }
                    Err(why) => transitions.obstacle = Some(Obstacle::Precondition(span, why)),
                }
            }
            Err(error) if error.is_limit() => {
                transitions.misses_valid = true;
                transitions.misses_invalid |= is_logged && self.rules.agrees(state, question.shown);
            }
            Err(error) => transitions.obstacle = Some(Obstacle::IllDefined(error)),
        }
    }
}
