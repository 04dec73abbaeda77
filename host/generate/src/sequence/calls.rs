//! The calls that are worth making in a state: all of them where they are few, and otherwise those
//! on each path through the operation and on each side of each of its thresholds.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::rc::Rc;

use hil_model::{
    BinaryOp, Domain, Effect, Expr, ExprKind, Instance, State, Stepper, SymbolId, TraceStep, Value,
};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::thresholds::{add_sign_changes, evaluate, thresholds};
use super::transition::Transition;
use crate::strategy::Subject;
use crate::tuning::{FEW_ARGUMENTS, FEW_VALUES, MAX_CALLS_IN_A_STATE, quick_stepper};

/// The index of an operation, and arguments for it.
pub type Input = (usize, Vec<Value>);

pub enum Response {
    Step(TraceStep),
    Refused,
    /// Nothing is promised.
    Unspecified,
    /// Something is, but no further step can be planned on it.
    Unusable,
}

/// What comes of the calls of one operation in one state.
pub struct Responses {
    pub steps: Vec<TraceStep>,
    pub refused: Vec<Vec<Value>>,
    /// Whether those are all the calls about which the model promises anything.
    pub is_whole: bool,
}

/// An integer in the arguments of a call.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Number {
    pub position: usize,
    /// Where it is an item of that argument.
    key: Option<Value>,
    pub range: (i128, i128),
}

impl Number {
    /// The arguments with this one at `point`. An array that lacks the item stays as it is.
    fn at(&self, arguments: &[Value], point: i128) -> Vec<Value> {
        let (mut arguments, number) = (arguments.to_vec(), Value::int(point));
        let own = &mut arguments[self.position];
        *own = match &self.key {
            None => number,
            Some(wanted) => Value::set(own.as_set().pairs().map(|(key, item)| {
                Value::pair(key.clone(), if key == wanted { &number } else { item }.clone())
            })),
        };
        arguments
    }

    fn items_in(subject: &Subject, threshold: &Expr) -> Vec<Number> {
        let mut items = Vec::new();
        threshold.walk(&mut |term| {
            if let ExprKind::Binary(BinaryOp::Apply, array, key) = term.kind()
                && let ExprKind::Literal(key) = key.kind()
                && let Some(position) = subject
                    .operation
                    .parameters
                    .iter()
                    .position(|&it| Some(it) == array.as_symbol())
                && let Domain::Int(range) = subject.domain_of(term)
            {
                let range = range.clipped(&subject.model.bounds);
                items.push(Number { position, key: Some(key.clone()), range });
            }
        });
        items
    }
}

/// Where the arguments of one operation come from.
pub struct Parameters {
    /// The positions of those that are tried at each of their values.
    pub narrow: Vec<usize>,
    /// Each combination of those values.
    pub combinations: Vec<Vec<Value>>,
    /// The other integers.
    pub wide: Vec<Number>,
    /// The items of arrays that a threshold names, such as the first byte of a frame.
    items: Vec<Number>,
    pub is_all_narrow: bool,
    pub thresholds: Vec<Expr>,
    /// What the operation assigns on any of its paths.
    pub writes: BTreeSet<SymbolId>,
    transitions: Vec<Transition>,
}

impl Parameters {
    fn new(subject: &Subject, transitions: &[Transition]) -> Self {
        let (instance, parameters) = (subject.instance, &subject.operation.parameters);
        let few = if parameters.len() == 1 { FEW_ARGUMENTS } else { FEW_VALUES };
        let (mut narrow, mut wide, mut combinations) = (Vec::new(), Vec::new(), vec![Vec::new()]);
        for (position, &parameter) in parameters.iter().enumerate() {
            let domain = instance.domain(parameter);
            match (domain.values(few.min(FEW_ARGUMENTS / combinations.len().max(1) as u64)), domain)
            {
                (Some(values), _) => {
                    let longer = combinations.into_iter().cartesian_product(values);
                    combinations = longer.map(|(row, value)| [row, vec![value]].concat()).collect();
                    narrow.push(position);
                }
                (None, Domain::Int(range)) => {
                    let range = range.clipped(&subject.model.bounds);
                    wide.push(Number { position, key: None, range });
                }
                _ => {}
            }
        }
        let own = transitions.iter().filter(|it| it.operation == subject.index);
        let thresholds = thresholds(subject);
        let items = thresholds.iter().flat_map(|it| Number::items_in(subject, it)).unique();
        Parameters {
            items: items.filter(|it| !narrow.contains(&it.position)).collect(),
            is_all_narrow: narrow.len() == parameters.len(),
            narrow,
            combinations,
            wide,
            thresholds,
            writes: subject.operation.body.writes(),
            transitions: own.cloned().collect(),
        }
    }
}

pub struct Calls<'a> {
    pub stepper: Stepper<'a>,
    /// By operation.
    pub parameters: Rc<[Parameters]>,
    responses: FxHashMap<(State, usize), Rc<Responses>>,
}

impl<'a> Calls<'a> {
    pub fn new(instance: &'a Instance, subjects: &[Subject], all: &[Transition]) -> Self {
        Calls {
            stepper: quick_stepper(instance),
            parameters: subjects.iter().map(|subject| Parameters::new(subject, all)).collect(),
            responses: FxHashMap::default(),
        }
    }

    pub fn responses(&mut self, state: &State, operation: usize) -> Rc<Responses> {
        let key = (state.clone(), operation);
        if let Some(known) = self.responses.get(&key) {
            return known.clone();
        }
        let is_whole = self.parameters[operation].is_all_narrow;
        let mut all = Responses { steps: Vec::new(), refused: Vec::new(), is_whole };
        for arguments in self.arguments(state, operation) {
            match self.respond(state, operation, &arguments) {
                Response::Step(step) => all.steps.push(step),
                Response::Refused => all.refused.push(arguments),
                Response::Unspecified => {}
                Response::Unusable => all.is_whole = false,
            }
        }
        self.responses.entry(key).or_insert(all.into()).clone()
    }

    pub fn respond(&mut self, state: &State, operation: usize, arguments: &[Value]) -> Response {
        match self.stepper.effect(state, operation, arguments) {
            Ok(Effect::Unspecified(_)) => Response::Unspecified,
            Ok(Effect::Refused(_)) if self.stepper.carries(operation, arguments, &[]) => {
                Response::Refused
            }
            Ok(effect) => (self.stepper.step_of(state, operation, arguments, effect))
                .map_or(Response::Unusable, Response::Step),
            Err(_) => Response::Unusable,
        }
    }

    /// Is the same for the calls of an operation that make the same assignments.
    pub fn path(&mut self, state: &State, operation: usize, arguments: &[Value]) -> u64 {
        self.stepper.load_call(state, operation, arguments);
        let body = &self.stepper.instance.model.operations[operation].body;
        FxBuildHasher.hash_one((operation, self.stepper.evaluator.assignments(body)))
    }

    /// On which side of each of its operation's thresholds a call is.
    pub fn sides(&mut self, state: &State, step: &TraceStep) -> Vec<Option<i128>> {
        self.stepper.load_call(state, step.operation, &step.arguments);
        let thresholds = self.parameters[step.operation].thresholds.iter();
        thresholds.map(|it| evaluate(&mut self.stepper.evaluator, it).map(i128::signum)).collect()
    }

    fn arguments(&mut self, state: &State, operation: usize) -> Vec<Vec<Value>> {
        let own = &self.parameters.clone()[operation];
        if own.is_all_narrow {
            return own.combinations.clone();
        }
        let members = own.transitions.iter().filter_map(|it| it.member(&mut self.stepper, state));
        let members = members.map(|step| step.arguments).collect_vec();
        let known = own.transitions.iter().filter_map(|it| it.known.first().cloned());
        let mut bases = Vec::new();
        for mut base in members.into_iter().chain(known).unique() {
            bases.push(base.clone());
            for combination in &own.combinations {
                own.narrow.iter().zip(combination).for_each(|(&at, it)| base[at] = it.clone());
                bases.push(base.clone());
            }
        }
        let mut all = bases.into_iter().unique().collect_vec();
        let bases = all.len();
        for number in own.wide.iter().chain(&own.items) {
            let lines = all[..bases].iter().map(|it| number.at(it, 0)).unique().collect_vec();
            for base in lines {
                all.extend(self.at_thresholds(state, operation, &base, number));
            }
        }
        all.into_iter().unique().take(MAX_CALLS_IN_A_STATE).collect()
    }

    /// `arguments`, with one number at each end and on each side of each threshold.
    fn at_thresholds(
        &mut self,
        state: &State,
        operation: usize,
        arguments: &[Value],
        number: &Number,
    ) -> Vec<Vec<Value>> {
        let parameters = &self.stepper.instance.model.operations[operation].parameters;
        let (evaluator, mut points) =
            (&mut self.stepper.evaluator, vec![number.range.0, number.range.1]);
        evaluator.load_state(state);
        let thresholds = self.parameters[operation].thresholds.iter();
        for threshold in
            thresholds.filter(|it| it.free_symbols().contains(&parameters[number.position]))
        {
            add_sign_changes(&mut points, |point| {
                evaluator.load(parameters, &number.at(arguments, point));
                evaluate(evaluator, threshold)
            });
        }
        points.into_iter().map(|point| number.at(arguments, point)).collect()
    }
}
