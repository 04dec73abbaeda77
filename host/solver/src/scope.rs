//! The part of a model that a search is about, and the ranges that its variables stay within.
//!
//! Models declare `NATURAL` for a timer that never passes 3, and `NATURAL +-> INTEGER` for a table
//! of four entries. As declared, the one takes 64 bits and the other has no encoding. So ranges
//! are guessed from the known states, and widened until the solver proves that no step leaves them.

use hil_model::{Constant, Domain, Expr, ExprKind, Instance, Range, Shape, State, Value};
use itertools::Itertools;

use crate::encode::{Encoder, Writes};
use crate::frame::Frame;
use crate::lit::Lit;
use crate::{Answer, Budget, Slice};

/// A range of at most this many values is not worth tightening.
const COMPACT: u64 = 256;
/// In this many rounds a bound moves to the next number that the model mentions. Then it moves to
/// the furthest, then it is given up, and in the end so is the whole variable.
const GENTLE_ROUNDS: usize = 8;
const LAST_ROUND: usize = 14;
const MAX_LIGHT_GATES: usize = 600;

#[derive(Clone)]
pub struct Scope<'a> {
    pub(crate) instance: &'a Instance,
    pub(crate) slice: Slice,
    /// Where paths begin, if not in an initial state.
    pub(crate) start: Option<State>,
    /// By variable. One without a domain may be anything at any time.
    pub(crate) domains: Vec<Option<Domain>>,
}

impl<'a> Scope<'a> {
    pub fn new(instance: &'a Instance, slice: &Slice, start: Option<State>) -> Self {
        let mut domains = vec![None; instance.model.variables.len()];
        for &index in &slice.variables {
            domains[index] = Some(instance.domain(instance.model.variables[index]).clone());
        }
        Scope { instance, slice: slice.clone(), start, domains }
    }

    /// Without the clauses of the invariant that take many gates. That allows more, but only where
    /// the model breaks them, and each path is replayed anyway.
    pub(crate) fn lightened(&self) -> Self {
        let (mut encoder, mut light) = (Encoder::new(self.instance), self.clone());
        Frame::new(&mut encoder, self.domains.iter().cloned()).enter(&mut encoder);
        light.slice.invariant.retain(|&index| {
            let before = encoder.circuit.size();
            encoder.condition(&self.instance.model.invariant[index]);
            encoder.circuit.size() - before <= MAX_LIGHT_GATES
        });
        light
    }

    /// Narrows the domains as far as can be proved. `known` gives values that a variable takes.
    pub fn tightened<'v, V: Iterator<Item = &'v Value>>(
        self,
        known: impl Fn(usize) -> V,
        budget: &mut Budget,
    ) -> Self {
        let (model, mut tight) = (&self.instance.model, self.clone());
        for (index, domain) in tight.domains.iter_mut().enumerate() {
            if let Some(declared) = domain.as_mut().filter(|it| !is_compact(it)) {
                let seen = known(index).map(|value| Domain::of_value(value, model));
                let seen = seen.reduce(|all, next| all.join(&next)).unwrap_or(Domain::Anything);
                *declared = declared.meet(&without_needless_sizes(&seen));
            }
        }
        let numbers = mentioned_numbers(self.instance);
        for round in 0.. {
            let Some(escapes) = tight.escapes(&self, budget) else { return self };
            if escapes.is_empty() {
                break;
            }
            for (index, value) in escapes {
                let (Some(domain), Some(declared)) =
                    (&mut tight.domains[index], &self.domains[index])
                else {
                    continue;
                };
                *domain = match value.filter(|_| round < LAST_ROUND) {
                    None => declared.clone(),
                    Some(value) => {
                        let joined = domain.join(&Domain::of_value(&value, model));
                        let widened = Widening { numbers: &numbers, round }.apply(domain, &joined);
                        declared.meet(&without_needless_sizes(&widened))
                    }
                };
            }
        }
        tight
    }

    /// The variables that a step can take out of their domains while it stays within `declared`,
    /// each with such a value if one is known. `None` if the budget ran out.
    fn escapes(
        &self,
        declared: &Scope,
        budget: &mut Budget,
    ) -> Option<Vec<(usize, Option<Value>)>> {
        let guessed =
            (0..self.domains.len()).filter(|&it| self.domains[it] != declared.domains[it]);
        let guessed = guessed.collect_vec();
        if guessed.is_empty() {
            return Some(Vec::new());
        }
        let (model, mut encoder) = (&self.instance.model, Encoder::new(self.instance));
        let (mut frame, keeps_invariant) = Frame::of_scope(&mut encoder, self);
        let mut steps: Vec<(Writes, Lit)> = Vec::new();
        if self.start.is_none() {
            let (writes, is_valid, _) = encoder.initialise();
            steps.push((writes, is_valid));
        }
        for &operation in &self.slice.operations {
            let call = frame.call(&mut encoder, operation);
            steps.push((call.writes.clone(), encoder.circuit.and(keeps_invariant, call.is_valid)));
        }
        let mut escapes = Vec::new();
        for (index, (writes, is_taken)) in guessed.into_iter().cartesian_product(&steps) {
            let Some(written) = writes.get(&model.variables[index]) else { continue };
            let mut within = |scope: &Scope| {
                encoder.circuit.is_within(written.as_ref()?, scope.domains[index].as_ref()?)
            };
            let Some((stays, is_declared)) = within(self).zip(within(declared)) else {
                escapes.push((index, None));
                continue;
            };
            let lits = [*is_taken, is_declared, !stays];
            match budget.lend(budget.0 / 4, |budget| encoder.solve(&lits, budget)) {
                Answer::Impossible => {}
                Answer::Found(()) => escapes.push((index, encoder.read(written.as_ref()?))),
                Answer::OutOfBudget if budget.is_spent() => return None,
                Answer::OutOfBudget => escapes.push((index, None)),
            }
        }
        Some(escapes)
    }
}

fn is_compact(domain: &Domain) -> bool {
    match domain {
        Domain::Int(range) => range.count().is_some_and(|count| count <= COMPACT),
        Domain::Pair(left, right) => is_compact(left) && is_compact(right),
        Domain::Set(set) => is_compact(&set.element),
        Domain::Record(fields) => fields.iter().all(|(_, field)| is_compact(field)),
        _ => true,
    }
}

/// A set with few candidates has a bit for each, and is not helped by a bound on its size.
fn without_needless_sizes(domain: &Domain) -> Domain {
    let Domain::Set(set) = domain else { return domain.clone() };
    let is_listed = set.element.count().is_some_and(|count| count <= COMPACT);
    Domain::set(set.element.clone(), Shape::Plain, set.max_len.filter(|_| !is_listed))
}

struct Widening<'n> {
    /// Ascending.
    numbers: &'n [i128],
    round: usize,
}

impl Widening<'_> {
    /// Moves each bound in which `after` exceeds `before` further out.
    fn apply(&self, before: &Domain, after: &Domain) -> Domain {
        match (before, after) {
            (Domain::Int(before), Domain::Int(after)) => Domain::Int(self.range(*before, *after)),
            (Domain::Pair(a, b), Domain::Pair(c, d)) => {
                Domain::pair(self.apply(a, c), self.apply(b, d))
            }
            (Domain::Record(before), Domain::Record(after)) => {
                let fields = before.iter().zip(after);
                Domain::Record(fields.map(|(a, b)| (b.0.clone(), self.apply(&a.1, &b.1))).collect())
            }
            (Domain::Set(before), Domain::Set(after)) => {
                let sizes = |len: Option<u64>| Range { min: Some(0), max: len.map(i128::from) };
                let size = self.range(sizes(before.capacity()), sizes(after.capacity())).max;
                let element = self.apply(&before.element, &after.element);
                Domain::set(element, Shape::Plain, size.and_then(|size| size.try_into().ok()))
            }
            _ => after.clone(),
        }
    }

    fn range(&self, before: Range, after: Range) -> Range {
        let numbers = self.numbers.iter().copied();
        let min =
            after.min.and_then(|min| self.next(numbers.clone().rev().filter(|&it| it <= min)));
        let max = after.max.and_then(|max| self.next(numbers.filter(|&it| it >= max)));
        Range {
            min: if after.min == before.min { after.min } else { min },
            max: if after.max == before.max { after.max } else { max },
        }
    }

    fn next(&self, mut outward: impl DoubleEndedIterator<Item = i128>) -> Option<i128> {
        match self.round {
            ..GENTLE_ROUNDS => outward.next(),
            GENTLE_ROUNDS => outward.next_back(),
            _ => None,
        }
    }
}

/// The numbers that the operations and constants mention, and their neighbours, ascending.
fn mentioned_numbers(instance: &Instance) -> Vec<i128> {
    let mut numbers = vec![0];
    let mut note = |part: &Expr| {
        let value = match part.kind() {
            ExprKind::Literal(value) => value,
            ExprKind::Symbol(symbol) => match instance.constant(*symbol) {
                Some(Constant::Value(value)) => value,
                _ => return,
            },
            _ => return,
        };
        if let Value::Int(number) = value {
            numbers.extend(number.to_i64().map(i128::from));
        }
    };
    for operation in &instance.model.operations {
        operation
            .body
            .walk(&mut |it| it.expressions().iter().for_each(|expr| expr.walk(&mut note)));
    }
    numbers.into_iter().flat_map(|it| [it - 1, it, it + 1]).sorted().dedup().collect()
}
