//! The facts about a state that lemmas are made of.
//!
//! Single bits of a wide number say little, and a proof in them needs a lemma for each. So there
//! are also the comparisons that the model and the goals make, and a proof is first tried with
//! those in place of the bits (Cimatti's implicit predicate abstraction).

use hil_model::{Expr, ExprKind, Role, SymbolId};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::Scope;
use crate::encode::Encoder;
use crate::frame::Frame;
use crate::lit::Lit;
use crate::symbolic::Symbolic;
use crate::term::Term;
use crate::word::Word;

/// The bits of a number that has more, its sign included, are details.
const MAX_COARSE_BITS: usize = 5;
/// Each makes every question to the solver a little slower.
const MAX_PREDICATES: usize = 160;

#[derive(Clone, Copy)]
pub struct Feature {
    pub now: Lit,
    pub next: Lit,
    /// A step must change a feature whose watch is on. This says "from outside the cube" with no
    /// clause to retract afterwards, of which thousands would slow the solver down.
    pub watch: Lit,
    pub is_detail: bool,
}

pub struct Features {
    pub all: Vec<Feature>,
    /// That a watched feature changes.
    pub changes: Lit,
    /// Of both frames.
    state_bits: FxHashSet<Lit>,
    details: FxHashSet<Lit>,
    tried: FxHashSet<Expr>,
    predicates: usize,
}

impl Features {
    /// `None` if the frames differ in shape, as when the circuit outgrew its limit between them.
    pub fn new(encoder: &mut Encoder, scope: &Scope, frames: [&Frame; 2]) -> Option<Features> {
        let terms = frames.map(|frame| frame.terms().collect_vec());
        let [now, next] = terms.each_ref().map(|terms| {
            terms.iter().flat_map(|term| term.bits(&mut encoder.circuit, false)).collect_vec()
        });
        let [wide, next_wide] = terms.each_ref().map(|terms| wide_words(terms));
        let magnitudes = wide.iter().flat_map(|word| word.bits().iter().rev().skip(1).copied());
        let mut features = (now.len() == next.len()).then(|| Features {
            all: Vec::new(),
            changes: Lit::FALSE,
            state_bits: now.iter().chain(&next).copied().collect(),
            details: magnitudes.collect(),
            tried: FxHashSet::default(),
            predicates: 0,
        })?;
        for (now, next) in now.into_iter().zip(next) {
            features.add(encoder, [now, next]);
        }
        for (now, next) in wide.into_iter().zip(next_wide) {
            let is_zero = [now, next].map(|it| encoder.circuit.words_equal(&it, &Word::small(0)));
            features.add(encoder, is_zero);
        }
        for &operation in &scope.slice.operations {
            scope.instance.model.operations[operation].body.walk(&mut |action| {
                action.expressions().iter().for_each(|it| features.learn(encoder, frames, it));
            });
        }
        Some(features)
    }

    pub fn has_details(&self) -> bool {
        !self.details.is_empty()
    }

    /// Adds the comparisons in `expr` that are about the details of a state, and about nothing else.
    pub fn learn(&mut self, encoder: &mut Encoder, frames: [&Frame; 2], expr: &Expr) {
        expr.walk(&mut |part| {
            if matches!(part.kind(), ExprKind::Compare(..))
                && self.has_details()
                && self.predicates < MAX_PREDICATES
                && self.tried.insert(part.clone())
                && let Some(lits) = self.fact(encoder, frames, part)
                && encoder.circuit.support(&lits[..1]).iter().any(|bit| self.details.contains(bit))
            {
                self.predicates += usize::from(self.add(encoder, lits));
            }
        });
    }

    /// The truth of `predicate` in both frames, if the state alone decides it.
    pub fn fact(
        &self,
        encoder: &mut Encoder,
        frames: [&Frame; 2],
        predicate: &Expr,
    ) -> Option<[Lit; 2]> {
        let model = &encoder.instance.model;
        let is_of_state =
            |symbol: SymbolId| matches!(model[symbol].role, Role::Variable | Role::Constant);
        let lits = predicate.free_symbols().into_iter().all(is_of_state).then(|| {
            frames.map(|frame| {
                frame.enter(encoder);
                encoder.checked(|it| it.predicate(predicate)).0
            })
        })?;
        // With a free choice in it, it would not be the same fact in both frames.
        encoder
            .circuit
            .support(&lits)
            .iter()
            .all(|bit| self.state_bits.contains(bit))
            .then_some(lits)
    }

    /// Returns whether it is new.
    fn add(&mut self, encoder: &mut Encoder, [now, next]: [Lit; 2]) -> bool {
        if now.constant().is_some() || self.all.iter().any(|it| it.now == now || it.now == !now) {
            return false;
        }
        let circuit = &mut encoder.circuit;
        let (watch, stays) = (circuit.input(), circuit.same(now, next));
        let changes = circuit.and(watch, !stays);
        self.changes = circuit.or(self.changes, changes);
        self.all.push(Feature { now, next, watch, is_detail: self.details.contains(&now) });
        true
    }
}

fn wide_words(terms: &[&Term]) -> Vec<Word> {
    let words = terms.iter().flat_map(|term| term.words());
    words.filter(|word| word.bits().len() > MAX_COARSE_BITS).collect()
}
