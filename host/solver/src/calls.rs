//! Questions about one call, in one state.

use hil_model::{Domain, Domains, Expr, Instance, Role, State, SymbolId, Value};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::encode::{Choices, Encoder};
use crate::frame::{Frame, same};
use crate::lit::Lit;
use crate::passed::Passed;
use crate::symbolic::Symbolic;
use crate::term::Term;
use crate::{Answer, Budget, Coin, Goal, Hints, PartialState, Validity};

/// A predicate as one [`CallSolver`] knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Condition(Lit);

/// How much of a variable's value a [`CallSolver`] can be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holding {
    Nothing,
    /// Such as the size and the first items of a long sequence.
    Part,
    All,
}

/// Stays fast while it is asked about one operation, or a few.
pub struct CallSolver<'a> {
    encoder: Encoder<'a>,
    frame: Frame,
    /// The symbols that have been mentioned, unless the state is given. Only such variables are
    /// encoded, as a large model has many that one operation never needs.
    admitted: Option<FxHashSet<SymbolId>>,
    /// Of the variables, unless they are the instance's.
    domains: Option<Domains<'a>>,
    /// Those whose variables are in the frame.
    operations: Vec<usize>,
    /// The clauses of the invariant that have been asked for, by index.
    clauses: FxHashMap<usize, Condition>,
}

impl<'a> CallSolver<'a> {
    /// Its states are bounded as `clauses` bound them. To make one of them hold, assume it.
    pub fn new(instance: &'a Instance, clauses: &[Expr]) -> Self {
        let (mut domains, solver) =
            (Domains::new(instance), CallSolver::within_invariant(instance));
        let mentioned = clauses.iter().flat_map(Expr::free_symbols);
        let is_variable = |&it: &SymbolId| instance.model[it].role == Role::Variable;
        domains.narrow(&mentioned.filter(is_variable).unique().collect_vec(), clauses);
        CallSolver { domains: Some(domains), ..solver }
    }

    /// As [`new`](Self::new), with the clauses of the invariant.
    pub fn within_invariant(instance: &'a Instance) -> Self {
        let solver = CallSolver::in_frame(instance, Frame::of_terms([]));
        CallSolver { admitted: Some(FxHashSet::default()), ..solver }
    }

    /// Knows only `state`, which may hold values that have no encoding as a variable.
    pub fn in_state(instance: &'a Instance, state: &State) -> Self {
        CallSolver::in_frame(
            instance,
            Frame::of_terms(state.iter().map(Term::of_value).enumerate()),
        )
    }

    fn in_frame(instance: &'a Instance, frame: Frame) -> Self {
        CallSolver {
            encoder: Encoder::new(instance),
            frame,
            admitted: None,
            domains: None,
            operations: Vec::new(),
            clauses: FxHashMap::default(),
        }
    }

    /// Gives those of `symbols` that are variables their terms, unless they have them.
    fn admit(&mut self, symbols: impl IntoIterator<Item = SymbolId>) {
        for symbol in symbols {
            let instance = self.encoder.instance;
            if self.admitted.as_mut().is_some_and(|admitted| admitted.insert(symbol))
                && let Some(index) = instance.model.variables.position(symbol)
            {
                let own = self.domains.as_ref().map(|domains| domains.get(symbol));
                let domain = own.unwrap_or_else(|| instance.domain(symbol));
                let room = instance.room(symbol).unwrap_or(Domain::Anything);
                self.frame.state.insert(index, self.encoder.input(&domain.meet(&room)));
            }
        }
    }

    fn admit_call<'e>(&mut self, operation: usize, predicates: impl IntoIterator<Item = &'e Expr>) {
        if !self.operations.contains(&operation) {
            self.operations.push(operation);
            let body = &self.encoder.instance.model.operations[operation].body;
            self.admit(&body.reads() | &body.writes());
        }
        for predicate in predicates {
            predicate.walk(&mut |part| self.admit(part.as_symbol()));
        }
    }

    fn admit_goal(&mut self, goal: &Goal) {
        let broken = if let Validity::Breaking(clause) = &goal.call { Some(clause) } else { None };
        self.admit_call(goal.operation, goal.conditions.iter().chain(broken));
    }

    /// Of the variable at this index of a state.
    pub fn holding(&mut self, variable: usize) -> Holding {
        self.admit([self.encoder.instance.model.variables[variable]]);
        match self.frame.term(variable) {
            None => Holding::Nothing,
            Some(term) if term.is_whole() => Holding::All,
            Some(_) => Holding::Part,
        }
    }

    /// About the work that it took to build.
    pub fn size(&self) -> u64 {
        self.encoder.circuit.size() as u64
    }

    /// One condition for each of the goal's, and a last one for the validity of the call.
    pub fn conditions(&mut self, goal: &Goal) -> Vec<Condition> {
        self.admit_goal(goal);
        self.frame.goal(&mut self.encoder, goal).0.into_iter().map(Condition).collect()
    }

    /// A predicate about a valid call of `operation`.
    pub fn condition(&mut self, operation: usize, predicate: &Expr) -> Condition {
        self.admit_call(operation, [predicate]);
        Condition(self.frame.condition(&mut self.encoder, operation, &Passed::Valid, predicate).0)
    }

    /// The clause of the invariant with this index.
    pub fn invariant_clause(&mut self, index: usize) -> Condition {
        if !self.clauses.contains_key(&index) {
            let clause = &self.encoder.instance.model.invariant[index];
            self.admit(clause.free_symbols());
            self.frame.enter(&mut self.encoder);
            self.clauses.insert(index, Condition(self.encoder.condition(clause).0));
        }
        self.clauses[&index]
    }

    pub fn solve(&mut self, conditions: &[Condition], budget: &mut Budget) -> Answer<()> {
        self.encoder.solve(&lits(conditions), budget)
    }

    /// The simplest state in which `conditions` can hold.
    pub fn simplest_state(
        &mut self,
        conditions: &[Condition],
        budget: &mut Budget,
    ) -> Answer<PartialState> {
        self.admit(self.encoder.instance.model.variables.iter().copied());
        self.solve(conditions, budget).map(|()| {
            let variables = self.frame.terms();
            self.encoder.steer(variables, &lits(conditions), &mut || false, budget);
            self.frame.read(&self.encoder)
        })
    }

    /// Whether the last solution meets each of `conditions`.
    pub fn met(&self, conditions: impl Iterator<Item = Condition>) -> Vec<bool> {
        self.encoder.circuit.values(conditions.map(|condition| condition.0))
    }

    /// The positions of some of these impossible conditions that are impossible together, none
    /// of which can be left out. Later ones are left out first.
    pub fn clash(&mut self, conditions: &[Condition], budget: &mut Budget) -> Vec<usize> {
        let mut kept = (0..conditions.len()).unique_by(|&index| conditions[index]).collect_vec();
        let mut candidate = None;
        loop {
            let rest = kept.iter().copied().filter(|&index| Some(index) != candidate).collect_vec();
            let assumed = rest.iter().map(|&index| conditions[index].0).collect_vec();
            if self.encoder.circuit.solve(&assumed, budget).is_impossible() {
                kept = rest
                    .into_iter()
                    .filter(|&index| self.encoder.circuit.core().contains(&conditions[index].0))
                    .collect();
            }
            candidate =
                kept.iter().copied().rfind(|&index| candidate.is_none_or(|tried| index < tried));
            if candidate.is_none() {
                return kept;
            }
        }
    }

    /// The simplest arguments and choices with which `goal` is met in `state`, other than those
    /// in `rejected`.
    pub fn witness(
        &mut self,
        goal: &Goal,
        state: &State,
        rejected: &[Hints],
        budget: &mut Budget,
    ) -> Answer<Hints> {
        self.steered_witness(goal, state, rejected, &mut || false, budget)
    }

    /// As [`witness`](Self::witness), but as near as can be to what `coin` says.
    pub fn steered_witness(
        &mut self,
        goal: &Goal,
        state: &State,
        rejected: &[Hints],
        coin: Coin,
        budget: &mut Budget,
    ) -> Answer<Hints> {
        self.admit_goal(goal);
        // A sequence with a wrong item is a better test than a set that is no sequence, and it has
        // an encoding at any length.
        let passed = Passed::for_goal(self.encoder.instance, goal);
        let shaped = passed.shaped(self.encoder.instance, goal.operation);
        let mut ask = |passed| {
            let encoded = self.frame.goal_with(&mut self.encoder, goal, passed);
            self.witness_of(encoded, state, rejected, coin, budget)
        };
        shaped.as_ref().and_then(|it| ask(it).found()).map_or_else(|| ask(&passed), Answer::Found)
    }

    fn witness_of(
        &mut self,
        (mut lits, choices): (Vec<Lit>, Choices),
        state: &State,
        rejected: &[Hints],
        coin: Coin,
        budget: &mut Budget,
    ) -> Answer<Hints> {
        lits.extend(self.frame.is(&mut self.encoder, state));
        for hints in rejected {
            let is_hinted = |(symbol, term): &(_, Term)| {
                let value = hints.get(symbol).and_then(|values| Term::of_value(values.first()?));
                same(&mut self.encoder, &Some(term.clone()), &value)
            };
            let each = choices.iter().map(is_hinted).collect_vec();
            lits.push(!self.encoder.circuit.all(each));
        }
        self.encoder.solve(&lits, budget).map(|()| {
            self.encoder.steer(choices.iter().map(|(_, term)| term), &lits, coin, budget);
            self.encoder.read_hints(&choices)
        })
    }

    /// Choices with which the initialisation gives `state`, where `None` is any value, and makes
    /// `broken` false, if that is given.
    pub fn explain_start(
        &mut self,
        state: &[Option<Value>],
        broken: Option<&Expr>,
        budget: &mut Budget,
    ) -> Answer<Hints> {
        let model = &self.encoder.instance.model;
        let (writes, is_valid, choices) = self.encoder.initialise();
        let mut lits = vec![is_valid];
        for (variable, value) in model.variables.iter().zip(state) {
            lits.push(same(
                &mut self.encoder,
                writes.get(variable).unwrap_or(&None),
                &value.as_ref().and_then(Term::of_value),
            ));
        }
        lits.extend(broken.map(|clause| {
            self.encoder.after(&writes, |it| !it.checked(|it| it.predicate(clause)).0)
        }));
        self.encoder.solve(&lits, budget).map(|()| {
            self.encoder.steer(choices.iter().map(|(_, term)| term), &lits, &mut || false, budget);
            self.encoder.read_hints(&choices)
        })
    }
}

/// Choices with which a call in `before` leads to `after` and gives `results`, where `None` is any
/// value. The state and arguments need not lie within the invariant.
pub fn explain_call(
    instance: &Instance,
    operation: usize,
    arguments: &[Value],
    before: &State,
    after: &[Option<Value>],
    results: &[Option<Value>],
    budget: &mut Budget,
) -> Answer<Hints> {
    let (model, mut encoder) = (&instance.model, Encoder::new(instance.unbounded()));
    let operation = &model.operations[operation];
    encoder.load(&model.variables, &before.iter().map(Term::of_value).collect_vec());
    encoder.load(&operation.parameters, &arguments.iter().map(Term::of_value).collect_vec());
    let (writes, is_valid, choices) = encoder.checked(|encoder| encoder.run(&operation.body));
    let mut lits = vec![is_valid];
    for (index, (variable, value)) in model.variables.iter().zip(after).enumerate() {
        let written =
            writes.get(variable).cloned().unwrap_or_else(|| Term::of_value(&before[index]));
        lits.push(same(&mut encoder, &written, &value.as_ref().and_then(Term::of_value)));
    }
    for (result, value) in operation.results.iter().zip(results) {
        lits.push(same(
            &mut encoder,
            writes.get(result).unwrap_or(&None),
            &value.as_ref().and_then(Term::of_value),
        ));
    }
    encoder.solve(&lits, budget).map(|()| encoder.read_hints(&choices))
}

fn lits(conditions: &[Condition]) -> Vec<Lit> {
    conditions.iter().map(|condition| condition.0).collect()
}
