//! Visits every reachable state of a model, breadth first.
//!
//! The evaluator gives every answer. The speed comes from asking it less: what an operation or a
//! clause gave is remembered under the values of the few variables that it depends on (`memo`).
//! Threads expand runs of states (`worker`), and one of them merges the results in order
//! (`search`), so states are numbered as a single thread would number them.

mod calls;
mod codec;
mod graph;
mod memo;
mod search;
mod table;
mod threads;
mod worker;

use std::num::NonZeroUsize;

use hil_model::{
    Constant, EvalError, EvalResult, Evaluator, Expr, Found, Model, State, TraceStep, Value,
};

use crate::tuning::{ALL_CONSTANTS_WORK, EXPLORE_BREADTH};

pub use self::graph::{Edge, Graph, GraphError, MAX_NODES, Node};
pub use self::search::Space;

#[derive(Clone, Debug)]
pub struct ExploreOptions {
    pub max_states: u32,
    /// For the states themselves. Tables to find them by take up to as much again.
    pub max_bytes: usize,
    /// As many as there are cores, if `None`.
    pub threads: Option<NonZeroUsize>,
    pub checks_assertions: bool,
}

impl Default for ExploreOptions {
    fn default() -> Self {
        ExploreOptions {
            max_states: 1_000_000,
            max_bytes: 400 << 20,
            threads: None,
            checks_assertions: true,
        }
    }
}

/// A shortest path to a state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    pub constants: Vec<Constant>,
    pub start: State,
    pub steps: Vec<TraceStep>,
}

impl Trace {
    /// The state that it leads to.
    pub fn end(&self) -> &State {
        self.steps.last().map_or(&self.start, |step| &step.outcome.state)
    }
}

/// Something that has no value at the end of a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub error: EvalError,
    /// The operation that it happened in, and its arguments if it came that far.
    pub call: Option<(usize, Vec<Value>)>,
    /// Whether it is only that numbers were too many, so that some stood for all.
    pub is_sampled: bool,
}

impl Failure {
    fn of(error: EvalError, call: Option<(usize, Vec<Value>)>) -> Failure {
        Failure { error, call, is_sampled: false }
    }
}

/// What hid a part of the state space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Limit {
    States,
    Memory,
    /// The constants or the initialisation allow more than can be listed.
    Start,
    /// A call has too many integers to choose from. The search goes on with a few of them.
    Sampled(Trace, Failure),
    /// A set is too big to build, or something is too much work. In a call, that ends the search.
    Refused(Trace, Failure),
}

/// The same whatever the number of threads.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Exploration {
    /// Distinct valuations of constants and variables.
    pub states: usize,
    /// Distinct (source, operation, arguments, results, target). An ill-defined call is none.
    pub transitions: usize,
    /// The first that was met, unless a later one ended the search.
    pub limit: Option<Limit>,
    pub deadlock: Option<Trace>,
    /// With the clause of the invariant that is false there.
    pub violation: Option<(Trace, Expr)>,
    pub false_assertion: Option<(Trace, Expr)>,
    pub ill_defined: Option<(Trace, Failure)>,
    /// The assertions that were too much work to evaluate.
    pub unchecked_assertions: Vec<Expr>,
    /// Indices in [`Model::operations`].
    pub never_enabled: Vec<usize>,
}

impl Exploration {
    pub fn is_complete(&self) -> bool {
        self.limit.is_none()
    }

    /// The path to the gravest fault, if there is any.
    pub fn counterexample(&self) -> Option<&Trace> {
        (self.violation.as_ref().map(|it| &it.0))
            .or(self.deadlock.as_ref())
            .or(self.ill_defined.as_ref().map(|it| &it.0))
            .or(self.false_assertion.as_ref().map(|it| &it.0))
    }
}

/// Every solution for the constants that meets `fixed`, as far as the options allow.
pub fn constants(
    model: &Model,
    fixed: &[Expr],
    options: &ExploreOptions,
) -> EvalResult<Found<Vec<Constant>>> {
    let mut evaluator = evaluator(model);
    evaluator.work_limit = ALL_CONSTANTS_WORK;
    evaluator.constants(fixed, options.max_states as usize + 1)
}

/// Explores over every solution for the constants that meets `fixed`.
pub fn explore(model: &Model, fixed: &[Expr], options: &ExploreOptions) -> EvalResult<Exploration> {
    Ok(Space::explore(model, constants(model, fixed, options)?, options)?.found)
}

fn evaluator(model: &Model) -> Evaluator<'_> {
    let mut evaluator = Evaluator::new(model);
    evaluator.breadth = EXPLORE_BREADTH;
    evaluator
}
