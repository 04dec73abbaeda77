//! Which steps a walk can take from a state. The evaluator confirms every one.

mod node;

use hil_model::{
    Comparison, Evaluator, Expr, Instance, Outcome, Span, State, Stepper, TraceStep, Value,
};
use hil_search::tuning::STEPS_PER_WORK;
use hil_solver::{Budget, CallSolver, Goal, Validity};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::node::Node;
use crate::tuning::{
    BLIND_DRAWS, CLOSED_GUARDS, OUTCOMES_TRIED, QUESTIONS_PER_SOLVER, STATE_LANDMARKS,
    WALK_BREADTH, WALK_CALL_WORK, WALK_SOLVER_WORK,
};
use crate::walk::random::{Landmarks, Random, gather};

/// A valid call, with one of its outcomes.
#[derive(Clone)]
pub struct Edge {
    pub step: TraceStep,
    /// The controller has no choice of the next state, so a walk can be planned beyond it.
    pub is_certain: bool,
}

/// What tells the branches of an operation apart: the places of the assignments that a call makes.
pub type Branch = (usize, Vec<Span>);

/// How often an operation could be called when its turn came, and how often not.
#[derive(Clone, Copy, Default)]
pub struct Odds {
    pub hits: u64,
    pub misses: u64,
}

/// A call after which a clause of the invariant is false.
pub struct Breach<'a> {
    pub clause: &'a Expr,
    pub before: State,
    pub call: (usize, Vec<Value>),
}

pub struct Flowgraph<'a> {
    /// By the index of the operation.
    pub odds: Vec<Odds>,
    pub instance: &'a Instance,
    pub random: Random,
    /// In steps of the evaluator. Callers stop when it is 0.
    pub work_left: u64,
    /// The first call that would have broken the invariant. No walk makes such a call.
    pub breach: Option<Breach<'a>>,
    stepper: Stepper<'a>,
    nodes: Vec<Node<'a>>,
    /// With the number of questions that it has been asked.
    solver: Option<(CallSolver<'a>, usize)>,
    /// Operations for which the solver found no arguments, with the values of what they read.
    closed: FxHashSet<(usize, Vec<Value>)>,
}

impl<'a> Flowgraph<'a> {
    pub fn new(instance: &'a Instance, random: Random) -> Self {
        let nodes =
            (0..instance.model.operations.len()).map(|it| Node::new(instance, it)).collect();
        Flowgraph {
            odds: vec![Odds::default(); instance.model.operations.len()],
            instance,
            random,
            work_left: u64::MAX,
            breach: None,
            stepper: Stepper::new(instance, WALK_BREADTH).with_work_limit(WALK_CALL_WORK),
            nodes,
            solver: None,
            closed: FxHashSet::default(),
        }
    }

    pub fn operations(&self) -> usize {
        self.nodes.len()
    }

    /// Charges what has been evaluated, and `extra`.
    pub fn charge(&mut self, extra: u64) {
        self.work_left = self.work_left.saturating_sub(self.stepper.evaluator.take_steps() + extra);
    }

    /// `None` if the call is invalid or ill defined, or leads where no controller need follow.
    pub fn edge(&mut self, state: &State, operation: usize, arguments: &[Value]) -> Option<Edge> {
        let outcomes = self.stepper.outcomes(state, operation, arguments);
        self.charge(1 + state.len() as u64);
        let outcomes = outcomes?;
        let is_certain = outcomes.is_deterministic();
        let (before, after) = outcomes.values.split_at(self.random.below(outcomes.values.len()));
        let mut candidates = after.iter().chain(before).take(OUTCOMES_TRIED);
        let outcome = candidates.find(|it| self.is_sound(state, operation, arguments, it))?.clone();
        Some(Edge { step: TraceStep::once(operation, arguments.to_vec(), outcome), is_certain })
    }

    /// Whether it breaks no clause that held before.
    fn is_sound(
        &mut self,
        before: &State,
        operation: usize,
        arguments: &[Value],
        outcome: &Outcome,
    ) -> bool {
        let mut is_false = |state: &State, clause: &Expr| {
            self.stepper.evaluator.load_state(state);
            self.stepper.evaluator.refutes(clause)
        };
        let broken = self.nodes[operation].clauses.iter().find(|(clause, variables)| {
            variables.iter().any(|&index| before[index] != outcome.state[index])
                && is_false(&outcome.state, clause)
                && !is_false(before, clause)
        });
        if let (Some((clause, _)), None) = (broken, &self.breach) {
            let call = (operation, arguments.to_vec());
            self.breach = Some(Breach { clause, before: before.clone(), call });
        }
        broken.is_none()
    }

    /// A random valid call of `operation`, if one is found.
    pub fn draw(&mut self, state: &State, operation: usize) -> Option<Edge> {
        if self.nodes[operation].domains.is_empty() {
            return self.edge(state, operation, &[]);
        }
        let inputs = &self.instance.model.operations[operation].inputs;
        self.stepper.evaluator.load_state(state);
        let mut on_state = inputs.closed().iter().map(|&index| &inputs.conjuncts()[index]);
        if on_state.any(|condition| self.stepper.evaluator.holds(condition) == Ok(false)) {
            self.charge(1);
            return None;
        }
        let mut drawn = Vec::new();
        for _ in 0..BLIND_DRAWS {
            drawn = self.draw_arguments(state, operation);
            if let Some(edge) = self.edge(state, operation, &drawn) {
                return Some(edge);
            }
        }
        let (mut listed, is_complete) = self.list_arguments(state, operation);
        if !is_complete && let Some(edge) = self.solve(state, operation, &drawn) {
            return Some(edge);
        }
        while !listed.is_empty() {
            let arguments = listed.swap_remove(self.random.below(listed.len()));
            if let Some(edge) = self.edge(state, operation, &arguments) {
                return Some(edge);
            }
        }
        None
    }

    fn draw_arguments(&mut self, state: &State, operation: usize) -> Vec<Value> {
        let node = &self.nodes[operation];
        let mut landmarks = Landmarks { constants: &node.constants, present: Vec::new() };
        for &variable in &node.reads {
            gather(&state[variable], &mut landmarks.present, STATE_LANDMARKS);
        }
        node.domains.iter().map(|domain| self.random.value(domain, &mut landmarks)).collect()
    }

    /// Arguments that meet the guard, and whether those are all.
    pub fn list_arguments(&mut self, state: &State, operation: usize) -> (Vec<Vec<Value>>, bool) {
        self.stepper.evaluator.load_state(state);
        let found =
            self.stepper.evaluator.solutions(&self.instance.model.operations[operation].inputs);
        self.charge(1);
        found.map_or((Vec::new(), false), |found| (found.values, found.complete))
    }

    /// Asks the solver for a call. Left to itself it would always give the simplest, so it is first
    /// asked for one with an integer argument that is no nearer to 0 than the one in `drawn`.
    fn solve(&mut self, state: &State, operation: usize, drawn: &[Value]) -> Option<Edge> {
        let read = self.nodes[operation].reads.iter().map(|&index| state[index].clone());
        let key = (operation, read.collect());
        if self.closed.contains(&key) {
            return None;
        }
        let (parameters, span) = {
            let operation = &self.instance.model.operations[operation];
            (&operation.parameters, operation.span)
        };
        let beyond = |(&parameter, value): (_, &Value)| {
            let Value::Int(number) = value else { return None };
            let is_negative = number.to_i128()? < 0;
            let comparison = if is_negative { Comparison::AtMost } else { Comparison::AtLeast };
            Some(
                Expr::symbol(parameter, span).compare(comparison, &Expr::int(number.clone(), span)),
            )
        };
        let wishes = parameters.iter().zip(drawn).filter_map(beyond).collect_vec();
        let wish = self.random.pick(&wishes).map(|wish| vec![wish.clone()]);
        let edge = wish.into_iter().chain([Vec::new()]).find_map(|conditions| {
            let mut hints =
                self.ask(state, &Goal { operation, conditions, call: Validity::Valid })?;
            // An argument that the solver has no encoding for stays as it was drawn.
            let argument = |(parameter, drawn): (_, &Value)| {
                hints
                    .remove(parameter)
                    .and_then(|it| it.into_iter().next())
                    .unwrap_or(drawn.clone())
            };
            self.edge(state, operation, &parameters.iter().zip(drawn).map(argument).collect_vec())
        });
        if edge.is_none() {
            if self.closed.len() == CLOSED_GUARDS {
                self.closed.clear();
            }
            self.closed.insert(key);
        }
        edge
    }

    fn ask(&mut self, state: &State, goal: &Goal) -> Option<hil_solver::Hints> {
        self.solver.take_if(|(_, questions)| *questions == QUESTIONS_PER_SOLVER);
        let instance = self.instance;
        let (solver, questions) =
            self.solver.get_or_insert_with(|| (CallSolver::within_invariant(instance), 0));
        *questions += 1;
        let mut budget = Budget(WALK_SOLVER_WORK);
        let answer = solver.witness(goal, state, &[], &mut budget);
        self.charge((WALK_SOLVER_WORK - budget.0) * STEPS_PER_WORK);
        answer.found()
    }

    /// Loads a call, so that the evaluator can be asked about it.
    pub fn inspect(&mut self, before: &State, step: &TraceStep) -> &mut Evaluator<'a> {
        self.stepper.load_call(before, step.operation, &step.arguments);
        &mut self.stepper.evaluator
    }

    pub fn branch(&mut self, before: &State, step: &TraceStep) -> Branch {
        let body = &self.instance.model.operations[step.operation].body;
        let assignments = self.inspect(before, step).assignments(body);
        (step.operation, assignments.into_iter().map(|(_, span)| span).sorted().dedup().collect())
    }
}
