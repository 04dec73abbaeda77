//! All reachable states of a slice at once, as decision diagrams.
//!
//! A controller of a few dozen flags has too many states to list, and paths between them that are
//! hard for SAT. Its diagrams are small, and answer each goal exactly. A number that is too wide
//! for them is left out, and may then be anything: what is out of reach still is.

mod convert;
mod order;
mod paths;
mod transition;

use hil_model::Domain;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use self::convert::{excess_bits, is_held_whole};
use self::order::variable_order;
use self::transition::Transition;
use crate::bdd::{Bdd, Diagrams, Fate, Variable};
use crate::encode::{Choices, Encoder};
use crate::frame::Frame;
use crate::lit::Lit;
use crate::term::Term;
use crate::{Budget, PartialState, Scope};

/// Operations on diagrams recurse once for each bit.
const MAX_STATE_BITS: usize = 1_500;
/// A table of wide numbers keeps its other bits, if it has at most this many.
const MAX_KEY_BITS: usize = 32;
/// Deeper state spaces are counting something, which other searches do better.
const MAX_RINGS: usize = 20_000;
/// Arguments and choices come before this variable. From it on, each bit of the state is
/// followed by that bit of the next state.
const STATE: Variable = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Unfinished,
    Done,
    /// The diagrams have outgrown their room.
    Hopeless,
}

pub struct Reachable<'a> {
    scope: Scope<'a>,
    /// Whether nothing is left out.
    pub is_exact: bool,
    encoder: Encoder<'a>,
    now: Frame,
    next: Frame,
    keeps_invariant: Lit,
    /// The bits of the state in their order, each with the index of its variable.
    bits: Vec<(Lit, usize)>,
    diagrams: Diagrams,
    /// The diagrams of the circuit's gates: alone, and with their inputs within their ranges.
    converted: FxHashMap<Lit, Bdd>,
    confined: FxHashMap<Lit, Bdd>,
    too_large: FxHashSet<Lit>,
    /// Whether a gate reads a bit that is left out. It is empty if there are none.
    blurred: FxHashMap<Lit, bool>,
    variables: FxHashMap<Lit, Variable>,
    /// Those that leave the controller no choice come first.
    operations: Vec<usize>,
    transitions: Vec<Transition>,
    initial: (Bdd, Choices),
    sound: Bdd,
    /// Ever larger sets of reached states. Those that certain steps reach come first.
    rings: Vec<Bdd>,
    /// For each ring but the first, the transition that leads into it from the one before.
    reached_by: Vec<usize>,
    /// For each transition that is admitted so far, whether it may still lead to something new.
    is_pending: Vec<bool>,
}

impl<'a> Reachable<'a> {
    /// `None` if the slice does not lend itself to diagrams. Otherwise [`advance`](Self::advance) it.
    pub fn new(scope: &Scope<'a>) -> Option<Self> {
        let (instance, mut scope, mut is_exact) = (scope.instance, scope.lightened(), true);
        let mut trial = Encoder::new(instance);
        for (domain, &variable) in scope.domains.iter_mut().zip(&instance.model.variables) {
            let Some(term) = domain.as_ref().map(|domain| trial.input(domain)) else { continue };
            is_exact &= term.as_ref().is_some_and(is_held_whole);
            let sizes = term.map(|it| (it.bits(&mut trial.circuit, false), excess_bits(&it)));
            let is_table = matches!(instance.domain(variable), Domain::Set(_));
            let fits = |(all, excess): (Vec<Lit>, Vec<Lit>)| {
                excess.is_empty() || (is_table && all.len() <= excess.len() + MAX_KEY_BITS)
            };
            if !sizes.is_some_and(fits) {
                *domain = None;
            }
        }
        let mut encoder = Encoder::new(instance);
        let (now, keeps_invariant) = Frame::of_scope(&mut encoder, &scope);
        let next = Frame::new(&mut encoder, scope.domains.iter().cloned());
        let terms = now.terms().chain(next.terms());
        let excess = terms.flat_map(excess_bits).filter(|bit| bit.constant().is_none());
        let blurred: FxHashMap<Lit, bool> = excess.map(|bit| (bit, true)).collect();
        let order = variable_order(instance, &scope.slice);
        let [bits, next_bits] = [&now, &next].map(|frame| {
            let terms =
                order.iter().filter_map(|&index| Some((frame.term(index).as_ref()?, index)));
            let bits = terms.flat_map(|(term, index)| {
                term.bits(&mut encoder.circuit, false).into_iter().map(move |bit| (bit, index))
            });
            bits.filter(|(bit, _)| !blurred.contains_key(bit)).collect_vec()
        });
        let mut operations = scope.slice.operations.clone();
        operations.sort_by_key(|&index| instance.model.operations[index].body.may_choose());
        let is_suitable = bits.len() <= MAX_STATE_BITS && bits.len() == next_bits.len();
        is_suitable.then(|| Reachable {
            variables: bits.iter().interleave(&next_bits).map(|it| it.0).zip(STATE..).collect(),
            scope,
            is_exact,
            encoder,
            now,
            next,
            keeps_invariant,
            bits,
            diagrams: Diagrams::new(),
            converted: FxHashMap::default(),
            confined: FxHashMap::default(),
            too_large: FxHashSet::default(),
            blurred,
            operations,
            transitions: Vec::new(),
            initial: (Bdd::FALSE, Vec::new()),
            sound: Bdd::FALSE,
            rings: Vec::new(),
            reached_by: Vec::new(),
            is_pending: Vec::new(),
        })
    }

    /// Goes on from where the last budget ran out. Goals can be asked about once it is done.
    pub fn advance(&mut self, budget: &mut Budget) -> Progress {
        self.diagrams.allow(*budget);
        let done = self.build().and_then(|()| self.spread());
        *budget = self.diagrams.budget_left();
        match done {
            Some(()) => Progress::Done,
            None if self.diagrams.is_full() || self.rings.len() >= MAX_RINGS => Progress::Hopeless,
            None => Progress::Unfinished,
        }
    }

    fn build(&mut self) -> Option<()> {
        while let Some(&operation) = self.operations.get(self.transitions.len()) {
            let transition = self.transition(operation)?;
            self.transitions.push(transition);
            self.tidy();
        }
        if self.rings.is_empty() {
            let sound = self.conjunction(&[self.keeps_invariant])?;
            self.sound = self.without_inputs(sound)?;
            let (is_initial, choices) = self.now.is_initial(&mut self.encoder, &self.scope);
            let initial = self.conjunction(&[is_initial])?;
            self.initial = (self.diagrams.and(initial, self.sound)?, choices);
            self.rings = vec![self.without_inputs(self.initial.0)?];
        }
        Some(())
    }

    /// Admits one transition at a time, and applies all that are admitted until nothing is new.
    /// Going breadth first would give shorter paths, but "within n steps" has a diagram many times
    /// the size of "ever, by these operations".
    fn spread(&mut self) -> Option<()> {
        loop {
            let admitted = self.is_pending.len();
            let after = self.reached_by.last().map_or(0, |last| last + 1);
            let Some(index) = (after..admitted).chain(0..after).find(|&it| self.is_pending[it])
            else {
                if admitted == self.transitions.len() {
                    return Some(());
                }
                self.is_pending.push(true);
                continue;
            };
            let more = self.image(index)?;
            self.is_pending[index] = false;
            if more != self.all() {
                (self.rings.len() < MAX_RINGS).then(|| self.rings.push(more))?;
                self.reached_by.push(index);
                // The states stay closed under a transition that commutes with this one.
                for (is_pending, other) in self.is_pending.iter_mut().zip(&self.transitions) {
                    *is_pending |= other.interferes_with(&self.transitions[index]);
                }
            }
            self.tidy();
        }
    }

    fn all(&self) -> Bdd {
        self.rings[self.rings.len() - 1]
    }

    /// The variables that the diagrams hold whole, in the circuit's last solution.
    fn read_state(&self) -> PartialState {
        let whole =
            |term: &Option<Term>| self.encoder.read(term.as_ref().filter(|it| is_held_whole(it))?);
        (0..self.encoder.instance.model.variables.len())
            .map(|it| whole(self.now.term(it)))
            .collect()
    }

    fn tidy(&mut self) {
        if self.diagrams.is_crowded() {
            let transitions =
                self.transitions.iter_mut().flat_map(|it| [&mut it.with_inputs, &mut it.relation]);
            self.diagrams.keep_only(
                transitions.chain(&mut self.rings).chain([&mut self.initial.0, &mut self.sound]),
            );
            self.converted.clear();
            self.confined.clear();
        }
    }

    fn without_inputs(&mut self, bdd: Bdd) -> Option<Bdd> {
        self.diagrams.product(bdd, Bdd::TRUE, 1, &|variable| {
            if variable < STATE { Fate::Quantified } else { Fate::Kept }
        })
    }
}
