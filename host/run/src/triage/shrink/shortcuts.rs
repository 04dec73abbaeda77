//! Other ways to a failing call, which the model says are shorter.

use hil_model::{Effect, Evaluator, Expr, Instance, State, Value};
use hil_search::find_route;
use hil_suite::{Class, Kind};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::runner::{Call, Followed};

/// Limits on the search: arguments for each operation, calls of the model, and ways to try on the target.
const MAX_ARGUMENTS: usize = 32;
const MAX_EVALUATED: usize = 200_000;
const MAX_WAYS: usize = 1_000;

pub struct Shortcuts<'a> {
    instance: &'a Instance,
    start: State,
    calls: Vec<Call>,
    /// The last of the calls, and the state before it.
    last: Call,
    before: State,
    kind: Kind,
    /// The indices of the variables that its operation reads or writes.
    relevant: Vec<usize>,
}

impl<'a> Shortcuts<'a> {
    /// There are none unless the walk has a call before its last.
    pub fn new(instance: &'a Instance, walk: &Followed) -> Option<Self> {
        let last = walk.calls.last().filter(|_| walk.calls.len() > 1)?.clone();
        let body = &instance.model.operations[last.0].body;
        let used = &body.reads() | &body.writes();
        Some(Shortcuts {
            instance,
            start: walk.states().next()?.clone(),
            calls: walk.calls.clone(),
            last,
            before: walk.states().last()?.clone(),
            kind: if walk.ends_invalid { Kind::Invalid } else { Kind::Valid },
            relevant: instance.model.variables.iter().positions(|it| used.contains(it)).collect(),
        })
    }

    fn relevant_values(&self, state: &State) -> Vec<Value> {
        self.relevant.iter().map(|&variable| state[variable].clone()).collect()
    }

    /// The generator's way to the same call, with the same values in the variables that matter.
    pub fn straight(&self) -> Option<Vec<Call>> {
        let model = &self.instance.model;
        let hil_model::Operation { parameters, span, .. } = &*model.operations[self.last.0];
        let variables = self.relevant.iter().map(|&it| model.variables[it]).collect_vec();
        let conditions = [
            Expr::equations(&variables, &self.relevant_values(&self.before), *span),
            Expr::equations(parameters, &self.last.1, *span),
        ];
        let class = Class::new(model, self.last.0, self.kind, conditions.concat(), *span);
        let preamble = find_route(self.instance, &self.start, &class.goal())?.preamble.into_iter();
        Some(preamble.map(|it| (it.operation, it.arguments)).chain([self.last.clone()]).collect())
    }

    /// Shortest first, one for each way in which the operation can be called within fewer steps.
    pub fn shorter(&self) -> Vec<Vec<Call>> {
        let (alphabet, mut evaluator) = (self.alphabet(), self.instance.evaluator());
        evaluator.breadth = 1;
        let own = alphabet.iter().filter(|call| call.0 == self.last.0);
        let endings = [&self.last].into_iter().chain(own).unique().collect_vec();
        let mut ways: IndexMap<State, Vec<Call>, FxBuildHasher> = IndexMap::default();
        ways.insert(self.start.clone(), Vec::new());
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        for index in 0..MAX_EVALUATED / alphabet.len() {
            let Some((state, way)) = ways.get_index(index).filter(|_| found.len() < MAX_WAYS)
            else {
                break;
            };
            let (state, way) = (state.clone(), way.clone());
            let extended = |call: &Call| [&way[..], std::slice::from_ref(call)].concat();
            if seen.insert(self.relevant_values(&state)) {
                let is_as_meant = |call: &&&Call| {
                    self.after(&mut evaluator, &state, call).is_some() == (self.kind == Kind::Valid)
                };
                found.extend(endings.iter().filter(is_as_meant).map(|call| extended(call)));
            }
            for call in alphabet.iter().filter(|_| way.len() + 2 < self.calls.len()) {
                if let Some(next) = self.after(&mut evaluator, &state, call) {
                    ways.entry(next).or_insert_with(|| extended(call));
                }
            }
        }
        found
    }

    fn after(&self, evaluator: &mut Evaluator, state: &State, call: &Call) -> Option<State> {
        evaluator.load_state(state);
        match evaluator.call(&self.instance.model.operations[call.0], &call.1).ok()? {
            Effect::Allowed(outcomes) => outcomes.values.into_iter().next().map(|it| it.state),
            Effect::Refused(_) | Effect::Unspecified(_) => None,
        }
    }

    /// The calls that were made, and for each operation the least and greatest of its arguments.
    fn alphabet(&self) -> Vec<Call> {
        let instance = self.instance;
        let values = |&parameter: &hil_model::SymbolId| {
            let domain = instance.domain(parameter).clipped(&instance.model.bounds);
            domain.values(MAX_ARGUMENTS as u64).unwrap_or_else(|| {
                let ends =
                    domain.range().ends().into_iter().flat_map(|(min, max)| [min, min + 1, max]);
                [domain.simplest()].into_iter().chain(ends.map(Value::int)).unique().collect()
            })
        };
        let own = |(index, operation): (usize, &std::sync::Arc<hil_model::Operation>)| {
            let made = self.calls.iter().filter(|call| call.0 == index).map(|call| call.1.clone());
            let usual = operation.parameters.iter().map(values).multi_cartesian_product();
            let all = made.unique().take(MAX_ARGUMENTS).chain(usual.take(MAX_ARGUMENTS));
            all.unique().map(|arguments| (index, arguments)).collect_vec()
        };
        instance.model.operations.iter().enumerate().flat_map(own).collect()
    }
}
