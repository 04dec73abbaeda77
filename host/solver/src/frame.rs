//! One symbolic state, the calls that can be made in it, and the step to the next.

use std::collections::BTreeMap;
use std::rc::Rc;

use hil_model::{BinaryOp, Domain, Expr, ExprKind, Model, Operation, State, SymbolId};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::encode::{Choices, Encoder, Writes};
use crate::lit::Lit;
use crate::passed::Passed;
use crate::symbolic::Symbolic;
use crate::term::Term;
use crate::{Goal, PartialState, ProposedStep, Scope, Slice, Validity};

/// A call with arguments that are left to the solver.
pub struct Call {
    pub arguments: Vec<Option<Term>>,
    pub is_valid: Lit,
    /// That the interface can carry the integers in the state, the arguments and the outcome.
    pub is_carried: Lit,
    pub writes: Writes,
    /// The arguments, then what the body chooses.
    pub choices: Choices,
}

pub struct Frame {
    /// By position. A variable that is left out, or has no term, may be anything.
    pub state: BTreeMap<usize, Option<Term>>,
    /// By operation.
    calls: BTreeMap<(usize, Passed), Rc<Call>>,
    conditions: FxHashMap<(usize, Passed, Expr), (Lit, Choices)>,
}

impl Frame {
    /// Variables without a domain are left out.
    pub fn new(encoder: &mut Encoder, domains: impl Iterator<Item = Option<Domain>>) -> Frame {
        let known = domains.enumerate().filter_map(|(position, domain)| Some((position, domain?)));
        Frame::of_terms(known.map(|(position, domain)| (position, encoder.input(&domain))))
    }

    pub fn of_terms(state: impl IntoIterator<Item = (usize, Option<Term>)>) -> Frame {
        let state = state.into_iter().collect();
        Frame { state, calls: BTreeMap::new(), conditions: FxHashMap::default() }
    }

    pub fn term(&self, position: usize) -> &Option<Term> {
        self.state.get(&position).unwrap_or(&None)
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> + Clone {
        self.state.values().flatten()
    }

    /// A state of the scope, and that it keeps the invariant.
    pub fn of_scope(encoder: &mut Encoder, scope: &Scope) -> (Frame, Lit) {
        let (model, slice) = (&scope.instance.model, &scope.slice);
        let frame = Frame::new(encoder, scope.domains.iter().cloned());
        frame.enter(encoder);
        let clauses = slice
            .invariant
            .iter()
            .map(|&index| encoder.condition(&model.invariant[index]).0)
            .collect_vec();
        (frame, encoder.circuit.all(clauses))
    }

    pub fn enter(&self, encoder: &mut Encoder) {
        for (&position, term) in &self.state {
            let variable = encoder.instance.model.variables[position];
            encoder.evaluation().set(variable, term.clone());
        }
    }

    /// Loads the state and the arguments of a valid call.
    pub fn call(&mut self, encoder: &mut Encoder, index: usize) -> Rc<Call> {
        self.call_with(encoder, index, &Passed::Valid)
    }

    fn call_with(&mut self, encoder: &mut Encoder, index: usize, passed: &Passed) -> Rc<Call> {
        self.enter(encoder);
        let operation = &encoder.instance.model.operations[index];
        let call = self.calls.entry((index, passed.clone())).or_insert_with(|| {
            let (instance, is_meant_valid) = (encoder.instance, *passed == Passed::Valid);
            let arguments = (0..operation.parameters.len())
                .map(|position| encoder.input(&passed.domain(instance, operation, position)))
                .collect_vec();
            encoder.load(&operation.parameters, &arguments);
            encoder.load(&operation.results, &vec![None; operation.results.len()]);
            let (writes, is_valid, chosen) = encoder
                .checked(|it| if is_meant_valid { it.run(&operation.body) } else { Writes::new() });
            let fits = |(symbol, term): (&SymbolId, &Option<Term>)| {
                encoder.circuit.is_within(term.as_ref()?, &instance.room(*symbol)?)
            };
            let stored = writes.iter().chain(operation.parameters.iter().zip(&arguments));
            let demands = stored.filter_map(fits).chain([is_valid]).collect_vec();
            let is_valid = encoder.circuit.all(demands);
            let is_carried = is_carried(encoder, operation, &self.state, &arguments, &writes);
            let named = operation
                .parameters
                .iter()
                .zip(&arguments)
                .filter_map(|(&symbol, term)| Some((symbol, term.clone()?)));
            Rc::new(Call {
                choices: named.chain(chosen).collect(),
                arguments,
                is_valid,
                is_carried,
                writes,
            })
        });
        encoder.load(&operation.parameters, &call.arguments);
        call.clone()
    }

    pub fn condition(
        &mut self,
        encoder: &mut Encoder,
        operation: usize,
        passed: &Passed,
        predicate: &Expr,
    ) -> (Lit, Choices) {
        let key = (operation, passed.clone(), predicate.clone());
        if let Some(known) = self.conditions.get(&key) {
            return known.clone();
        }
        self.call_with(encoder, operation, passed);
        let (holds, choices) = encoder.condition(predicate);
        // Where they have free choices in them, nothing else says that the two exclude each other.
        let opposite = self.conditions.get(&(operation, passed.clone(), predicate.negated()));
        let holds = encoder.circuit.and(holds, opposite.map_or(Lit::TRUE, |it| !it.0));
        self.conditions.entry(key).or_insert((holds, choices)).clone()
    }

    /// What must be true for `goal`, the validity of the call last, and the choices involved.
    pub fn goal(&mut self, encoder: &mut Encoder, goal: &Goal) -> (Vec<Lit>, Choices) {
        self.goal_with(encoder, goal, &Passed::for_goal(encoder.instance, goal))
    }

    pub fn goal_with(
        &mut self,
        encoder: &mut Encoder,
        goal: &Goal,
        passed: &Passed,
    ) -> (Vec<Lit>, Choices) {
        let call = self.call_with(encoder, goal.operation, passed);
        let (mut lits, mut choices) = (Vec::new(), call.choices.clone());
        let is_as_meant = if let Validity::Breaking(clause) = &goal.call {
            let (holds, is_defined, _) =
                encoder.after(&call.writes, |it| it.checked(|it| it.predicate(clause)));
            !encoder.circuit.and(holds, is_defined)
        } else {
            call.is_carried
        };
        let is_as_meant = encoder.circuit.and(call.is_valid, is_as_meant);
        for predicate in &goal.conditions {
            let (lit, chosen) = self.condition(encoder, goal.operation, passed, predicate);
            lits.push(lit);
            choices.extend(chosen);
        }
        lits.push(is_as_meant);
        (lits, choices)
    }

    /// That the scope's paths begin in this state, and the choices that make them.
    pub fn is_initial(&self, encoder: &mut Encoder, scope: &Scope) -> (Lit, Choices) {
        if let Some(start) = &scope.start {
            let each = self.is(encoder, start);
            return (encoder.circuit.all(each), Choices::new());
        }
        let model = &encoder.instance.model;
        let (writes, is_valid, choices) = encoder.initialise();
        let first = |(&position, term): (&usize, _)| {
            same(encoder, term, writes.get(&model.variables[position]).unwrap_or(&None))
        };
        let each = self.state.iter().map(first).collect_vec();
        (encoder.circuit.all(each.into_iter().chain([is_valid])), choices)
    }

    pub fn is(&self, encoder: &mut Encoder, state: &State) -> Vec<Lit> {
        let held = self.state.iter().filter(|(_, term)| term.is_some());
        held.map(|(&position, term)| same(encoder, term, &Term::of_value(&state[position])))
            .collect()
    }

    pub fn read(&self, encoder: &Encoder) -> PartialState {
        let whole = |position| self.term(position).as_ref().filter(|it| it.is_whole());
        (0..encoder.instance.model.variables.len()).map(|it| encoder.read(whole(it)?)).collect()
    }
}

/// True where either side has no encoding. Of a large table in a frame, only what that holds counts.
pub fn same(encoder: &mut Encoder, left: &Option<Term>, right: &Option<Term>) -> Lit {
    let circuit = &mut encoder.circuit;
    let is_same = match (left, right) {
        (Some(Term::Table(held)), Some(other))
            if held.is_partly_held()
                && let Some(other) = circuit.table_if_function(other) =>
        {
            circuit.agrees_with(held, &other)
        }
        (Some(left), Some(right)) => circuit.equal(left, right),
        _ => None,
    };
    is_same.unwrap_or(Lit::TRUE)
}

/// Whether `operation` multiplies what is not constant. A bound on its outcome would make every
/// question about it a hard one, so the solver does not ask that the interface can carry that.
pub fn has_product(model: &Model, operation: &Operation) -> bool {
    let (varies, mut has_one) = (|it: &Expr| !model.is_constant(it), false);
    let mut note = |expr: &Expr| {
        has_one |= match expr.kind() {
            ExprKind::Binary(BinaryOp::Multiply, left, right) => varies(left) && varies(right),
            ExprKind::Binary(BinaryOp::Power, ..) => varies(expr),
            _ => false,
        }
    };
    operation.body.walk(&mut |it| it.expressions().iter().for_each(|expr| expr.walk(&mut note)));
    has_one
}

fn is_carried(
    encoder: &mut Encoder,
    operation: &Operation,
    state: &BTreeMap<usize, Option<Term>>,
    arguments: &[Option<Term>],
    writes: &Writes,
) -> Lit {
    let instance = encoder.instance;
    let inputs = operation.parameters.iter().zip(arguments);
    let inputs =
        inputs.chain(state.iter().map(|(&at, term)| (&instance.model.variables[at], term)));
    // What is written may break the invariant, and so leave its domain.
    let writes = (!has_product(&instance.model, operation)).then_some(writes).into_iter().flatten();
    let all = inputs
        .filter(|(symbol, term)| term.is_some() && instance.may_overflow(**symbol))
        .chain(writes);
    let fits = |(symbol, term): (&SymbolId, &Option<Term>)| {
        encoder.circuit.is_within(term.as_ref()?, &instance.words(*symbol)?)
    };
    let mut each = all.filter_map(fits).collect_vec();
    let layouts = operation.parameters.iter().filter_map(|&it| instance.keeps_layout(it));
    each.extend(layouts.map(|it| encoder.condition(&it).0));
    encoder.circuit.all(each)
}

/// A step of at most one of the slice's operations.
pub struct Step {
    /// Each operation, with whether it is the one taken.
    pub taken: Vec<(usize, Lit, Rc<Call>)>,
    pub holds: Lit,
}

impl Step {
    pub fn new(encoder: &mut Encoder, slice: &Slice, from: &mut Frame, to: &Frame) -> Step {
        let variables = &encoder.instance.model.variables;
        let (mut taken, mut demands) = (Vec::new(), Vec::new());
        let mut writers = vec![Vec::new(); variables.len()];
        let mut any_earlier = Lit::FALSE;
        for &operation in &slice.operations {
            let (call, is_taken) = (from.call(encoder, operation), encoder.circuit.input());
            let mut effects = vec![call.is_valid, !any_earlier];
            for &index in &slice.variables {
                if let Some(written) = call.writes.get(&variables[index]) {
                    effects.push(same(encoder, to.term(index), written));
                    writers[index].push(is_taken);
                }
            }
            let effect = encoder.circuit.all(effects);
            demands.push(encoder.circuit.implies(is_taken, effect));
            any_earlier = encoder.circuit.or(any_earlier, is_taken);
            taken.push((operation, is_taken, call));
        }
        for &index in &slice.variables {
            let stays = same(encoder, from.term(index), to.term(index));
            demands.push(encoder.circuit.any(writers[index].iter().copied().chain([stays])));
        }
        Step { taken, holds: encoder.circuit.all(demands) }
    }

    /// The step in the last solution, unless it takes no operation.
    pub fn read(&self, encoder: &Encoder, to: &Frame) -> Option<ProposedStep> {
        let (operation, _, call) =
            self.taken.iter().find(|(_, is_taken, _)| encoder.circuit.value(*is_taken))?;
        Some(ProposedStep {
            operation: *operation,
            hints: encoder.read_hints(&call.choices),
            state: to.read(encoder),
        })
    }
}
