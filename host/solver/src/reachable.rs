//! All reachable states of a slice at once, as decision diagrams.
//!
//! A controller of a few dozen flags has too many states to list, and ways between them that are
//! hard for SAT. Its diagrams are small, and answer each goal exactly.

use std::collections::BTreeSet;

use hil_model::Instance;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::bdd::{Bdd, Diagrams, Fate, Variable};
use crate::circuit::{Gate, Lit};
use crate::encode::{Choices, Encoder};
use crate::frame::{Frame, same};
use crate::term::Term;
use crate::{Answer, Budget, Goal, ProposedPath, ProposedStep, Slice};

/// Diagrams of arithmetic grow exponentially with the width of a number.
const MAX_WORD_BITS: usize = 12;
const MAX_STATE_BITS: usize = 400;
/// Deeper state spaces are counting something, which other searches do better.
const MAX_RINGS: usize = 2_000;
/// Arguments and choices come before this variable. From it on, each bit of the state is
/// followed by that bit of the next state.
const STATE: Variable = 1 << 20;
const GOAL_WORK: Budget = Budget(100_000);

struct Transition {
    operation: usize,
    is_certain: bool,
    /// For each bit of the state.
    writes: Vec<bool>,
    /// Over the arguments and choices, the state, and the next value of what is written.
    with_inputs: Bdd,
    relation: Bdd,
    choices: Choices,
}

pub struct Reachable<'a> {
    encoder: Encoder<'a>,
    now: Frame,
    bits: Vec<Lit>,
    diagrams: Diagrams,
    /// The diagrams of the circuit's gates, and the variables of its inputs.
    converted: FxHashMap<Lit, Bdd>,
    variables: FxHashMap<Lit, Variable>,
    transitions: Vec<Transition>,
    initial: (Bdd, Choices),
    /// Ever larger sets of reached states. Those that certain steps reach come first.
    rings: Vec<Bdd>,
    /// For each ring but the first, the transition that leads into it from the one before.
    reached_by: Vec<usize>,
}

impl<'a> Reachable<'a> {
    /// `None` if the slice does not lend itself to diagrams, or `budget` is not enough.
    pub fn new(instance: &'a Instance, slice: &Slice, budget: Budget) -> Option<Self> {
        let mut encoder = Encoder::new(instance);
        let (now, keeps_invariant) = Frame::of_slice(&mut encoder, slice);
        let (next, _) = Frame::of_slice(&mut encoder, slice);
        let order = variable_order(instance, slice);
        let mut bits_of = |frame: &Frame| -> Option<Vec<Vec<Lit>>> {
            let bits = |&index: &usize| {
                frame.state[index]
                    .as_ref()
                    .filter(|it| is_narrow(it))
                    .map(|it| it.bits(&mut encoder.circuit, false))
            };
            order.iter().map(bits).collect()
        };
        let (grouped, next_bits) = (bits_of(&now)?, bits_of(&next)?.concat());
        let bits = Some(grouped.concat()).filter(|bits| bits.len() <= MAX_STATE_BITS)?;
        let mut this = Reachable {
            variables: bits.iter().interleave(&next_bits).copied().zip(STATE..).collect(),
            encoder,
            now,
            bits,
            diagrams: Diagrams::new(),
            converted: FxHashMap::default(),
            transitions: Vec::new(),
            initial: (Bdd::FALSE, Vec::new()),
            rings: Vec::new(),
            reached_by: Vec::new(),
        };
        this.diagrams.allow(budget);
        for &operation in &slice.operations {
            let call = this.now.call(&mut this.encoder, operation, true);
            let (mut lits, mut writes) = (vec![call.is_valid], Vec::new());
            for (&index, bits) in order.iter().zip(&grouped) {
                let written = call.writes.get(&instance.model.variables[index]);
                lits.extend(
                    written.map(|written| same(&mut this.encoder, &next.state[index], written)),
                );
                writes.extend(bits.iter().map(|_| written.is_some()));
            }
            let with_inputs = this.conjunction(&lits)?;
            let (is_certain, relation) = (
                !instance.model.operations[operation].body.may_choose(),
                this.without_inputs(with_inputs)?,
            );
            this.transitions.push(Transition {
                operation,
                is_certain,
                writes,
                with_inputs,
                relation,
                choices: call.choices.clone(),
            });
        }
        this.transitions.sort_by_key(|transition| !transition.is_certain);
        let (is_initial, choices) = this.now.is_initial(&mut this.encoder);
        this.initial = (this.conjunction(&[is_initial, keeps_invariant])?, choices);
        this.rings = vec![this.without_inputs(this.initial.0)?];
        let sound = this.conjunction(&[keeps_invariant])?;
        let sound = this.without_inputs(sound)?;
        this.spread(sound)?;
        Some(this)
    }

    /// Admits one transition at a time, and applies all that are admitted until nothing is new.
    /// Going breadth first would give shorter ways, but "within n steps" has a diagram many times
    /// the size of "ever, by these operations".
    fn spread(&mut self, mut sound: Bdd) -> Option<()> {
        for admitted in 1..=self.transitions.len() {
            let (mut index, mut fruitless) = (admitted - 1, 0);
            // The others are exhausted already, so one fruitless try of the newcomer settles it.
            let mut needed = 1;
            while fruitless < needed {
                let more = self.image(index, sound)?;
                fruitless += 1;
                if more != self.all() {
                    (self.rings.len() < MAX_RINGS).then(|| self.rings.push(more))?;
                    self.reached_by.push(index);
                    self.tidy(Some(&mut sound));
                    (fruitless, needed) = (0, admitted);
                }
                index = (index + 1) % admitted;
            }
        }
        Some(())
    }

    /// What is reached so far, and what one transition leads to from there.
    fn image(&mut self, index: usize, sound: Bdd) -> Option<Bdd> {
        let (all, Transition { writes, relation, .. }) = (self.all(), &self.transitions[index]);
        let fate = |variable: Variable| match variable - STATE {
            offset if offset % 2 == 1 => Fate::Renamed,
            offset if writes[offset as usize / 2] => Fate::Quantified,
            _ => Fate::Kept,
        };
        let image = self.diagrams.product(all, *relation, 2 + index as u32, &fate)?;
        let image = self.diagrams.and(image, sound)?;
        self.diagrams.or(all, image)
    }

    fn all(&self) -> Bdd {
        self.rings[self.rings.len() - 1]
    }

    fn tidy(&mut self, extra: Option<&mut Bdd>) {
        if self.diagrams.is_crowded() {
            let transitions =
                self.transitions.iter_mut().flat_map(|it| [&mut it.with_inputs, &mut it.relation]);
            self.diagrams.keep_only(
                transitions.chain(&mut self.rings).chain([&mut self.initial.0]).chain(extra),
            );
            self.converted.clear();
        }
    }

    fn without_inputs(&mut self, bdd: Bdd) -> Option<Bdd> {
        self.diagrams.product(bdd, Bdd::TRUE, 1, &|variable| {
            if variable < STATE { Fate::Quantified } else { Fate::Kept }
        })
    }

    /// That all of `lits` hold, and that the inputs they mention lie within their ranges.
    fn conjunction(&mut self, lits: &[Lit]) -> Option<Bdd> {
        let ranges = self.encoder.circuit.requirements_on(lits);
        lits.iter().chain(&ranges).try_fold(Bdd::TRUE, |all, &lit| {
            let next = self.convert(lit)?;
            self.diagrams.and(all, next)
        })
    }

    fn convert(&mut self, lit: Lit) -> Option<Bdd> {
        if let Some(&known) = self.converted.get(&lit) {
            return Some(known);
        }
        let bdd = match self.encoder.circuit.gate_of(lit).cloned() {
            None => self.convert(!lit).and_then(|positive| self.diagrams.not(positive)),
            Some(Gate::Input(_)) => {
                let next = self.variables.len() as Variable;
                self.diagrams.variable(*self.variables.entry(lit).or_insert(next))
            }
            Some(Gate::And(inputs)) => inputs.iter().try_fold(Bdd::TRUE, |all, &input| {
                self.convert(input).and_then(|it| self.diagrams.and(all, it))
            }),
            Some(Gate::Select([condition, then, otherwise])) => {
                let (condition, then, otherwise) =
                    (self.convert(condition)?, self.convert(then)?, self.convert(otherwise)?);
                self.diagrams.select(condition, then, otherwise)
            }
        }?;
        self.converted.insert(lit, bdd);
        Some(bdd)
    }

    /// The states, reachable or not, from which `goal` can be called.
    fn sources(&mut self, goal: &Goal) -> Option<Bdd> {
        self.diagrams.allow(GOAL_WORK);
        let (lits, _) = self.now.goal(&mut self.encoder, goal);
        let sources =
            self.conjunction(&lits).and_then(|with_inputs| self.without_inputs(with_inputs));
        if sources.is_none() {
            self.tidy(None);
        }
        sources
    }

    /// `Impossible` if no path through states that keep the invariant leads to `goal`.
    pub fn has(&mut self, goal: &Goal) -> Answer<()> {
        let Some(sources) = self.sources(goal) else { return Answer::OutOfBudget };
        self.diagrams
            .pick([self.all(), sources], &|_| None)
            .map_or(Answer::Impossible, |_| Answer::Found(()))
    }

    /// As [`has`](Self::has), with a way that leaves the controller no choice if there is one.
    pub fn path(&mut self, goal: &Goal) -> Answer<ProposedPath> {
        let Some(sources) = self.sources(goal) else { return Answer::OutOfBudget };
        let meet = |ring: &Bdd| self.diagrams.pick([*ring, sources], &|_| None);
        if meet(&self.all()).is_none() {
            return Answer::Impossible;
        }
        let depth = self.rings.partition_point(|ring| meet(ring).is_none());
        meet(&self.rings[depth])
            .and_then(|ones| self.trace_back(&ones))
            .map_or(Answer::OutOfBudget, Answer::Found)
    }

    fn trace_back(&mut self, ones: &[Variable]) -> Option<ProposedPath> {
        let is_one = |ones: &[Variable], bit: usize| ones.contains(&(STATE + 2 * bit as Variable));
        let mut state = (0..self.bits.len()).map(|bit| is_one(ones, bit)).collect_vec();
        let mut steps = Vec::new();
        loop {
            let is_state =
                |variable: Variable| Some(state[variable.checked_sub(STATE)? as usize / 2]);
            let first = self.rings.partition_point(|&ring| {
                self.diagrams.pick([ring, Bdd::TRUE], &is_state).is_none()
            });
            let Some(&index) = first.checked_sub(1).and_then(|before| self.reached_by.get(before))
            else {
                break;
            };
            let transition = &self.transitions[index];
            let leads_there = |variable: Variable| {
                is_state(variable).filter(|_| {
                    variable % 2 == 1 || !transition.writes[(variable - STATE) as usize / 2]
                })
            };
            let source =
                |ring: Bdd, relation: Bdd| self.diagrams.pick([ring, relation], &leads_there);
            let earliest = self.rings[..first]
                .partition_point(|&ring| source(ring, transition.relation).is_none());
            let ones = source(self.rings[..first].get(earliest).copied()?, transition.with_inputs)?;
            self.show(&state, &[]);
            let after = self.now.read(&self.encoder);
            for bit in self.transitions[index].writes.iter().positions(|&is_written| is_written) {
                state[bit] = is_one(&ones, bit);
            }
            self.show(&state, &ones);
            let Transition { operation, choices, .. } = &self.transitions[index];
            steps.push(ProposedStep {
                operation: *operation,
                hints: self.encoder.read_hints(choices),
                state: after,
            });
        }
        steps.reverse();
        let ones = self.diagrams.pick([self.initial.0, Bdd::TRUE], &|variable| {
            Some(state[variable.checked_sub(STATE)? as usize / 2])
        })?;
        self.show(&state, &ones);
        Some(ProposedPath {
            start: self.now.read(&self.encoder),
            start_hints: self.encoder.read_hints(&self.initial.1),
            steps,
        })
    }

    /// Makes this the circuit's last solution, so that values can be read from it.
    fn show(&mut self, state: &[bool], ones: &[Variable]) {
        let inputs = self
            .variables
            .iter()
            .filter(|&(_, variable)| *variable < STATE && ones.contains(variable))
            .map(|(&lit, _)| lit);
        let bits = self.bits.iter().zip(state).filter(|&(_, &is_one)| is_one).map(|(&bit, _)| bit);
        self.encoder.circuit.set_solution(inputs.chain(bits));
    }
}

fn is_narrow(term: &Term) -> bool {
    match term {
        Term::Int(word) | Term::Element(_, word) => word.bits().len() <= MAX_WORD_BITS,
        Term::Pair(pair) => is_narrow(&pair.0) && is_narrow(&pair.1),
        Term::Record(fields) => fields.iter().all(|(_, field)| is_narrow(field)),
        Term::Set(members) => members
            .iter()
            .all(|(_, element)| element.read(&Lit::constant).is_some() || is_narrow(element)),
        Term::Bool(_) | Term::String(_) => true,
    }
}

/// Diagrams stay small when variables that act together are close. Each moves, again and again,
/// to the mean of the centres of the operations and clauses that mention it (Aloul's FORCE).
fn variable_order(instance: &Instance, slice: &Slice) -> Vec<usize> {
    const ROUNDS: usize = 20;
    let model = &instance.model;
    let operations = slice
        .operations
        .iter()
        .map(|&index| &model.operations[index].body)
        .map(|body| &body.reads() | &body.writes());
    let mentions = operations
        .chain(slice.invariant.iter().map(|&index| model.invariant[index].free_symbols()));
    let members = |symbols: BTreeSet<_>| {
        slice
            .variables
            .iter()
            .copied()
            .filter(|&it| symbols.contains(&model.variables[it]))
            .collect_vec()
    };
    let groups = mentions.map(members).filter(|group| group.len() > 1).collect_vec();
    let mut order = slice.variables.clone();
    for _ in 0..ROUNDS {
        let places: FxHashMap<usize, usize> =
            order.iter().copied().zip((0..).step_by(1_000)).collect();
        let centres = groups
            .iter()
            .map(|group| group.iter().map(|it| places[it]).sum::<usize>() / group.len())
            .collect_vec();
        order.sort_by_cached_key(|variable| {
            let pulls = groups
                .iter()
                .zip(&centres)
                .filter(|(group, _)| group.contains(variable))
                .map(|(_, &centre)| centre)
                .collect_vec();
            pulls.iter().sum::<usize>().checked_div(pulls.len()).unwrap_or(places[variable])
        });
    }
    order
}
