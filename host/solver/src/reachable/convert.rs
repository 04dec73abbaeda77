//! Turns gates into diagrams.
//!
//! Wide numbers inside a set are *blurred*: their bits have no variable, and a gate that
//! reads one has the diagram of where it may be true. So the keys of a table count, whatever it holds.

use super::Reachable;
use crate::bdd::{Bdd, Variable};
use crate::circuit::Gate;
use crate::lit::Lit;
use crate::term::Term;
use crate::word::Word;

/// Diagrams of arithmetic grow exponentially with the width of the numbers. So a variable may hold
/// any count of small ones, but only this many bits of larger ones.
const MAX_WIDE_BITS: usize = 12;
const MAX_SMALL_BITS: usize = 5;

/// The bits of a variable that diagrams cannot hold.
pub fn excess_bits(term: &Term) -> Vec<Lit> {
    let mut words = term.words();
    if let Term::Table(table) = term {
        // A length counts, whatever the items are.
        words.retain(|it| *it != table.size || it.bits().len() > MAX_WIDE_BITS + 1);
    }
    let wide = words.iter().map(Word::bits).filter(|it| it.len() > MAX_SMALL_BITS);
    let bits: Vec<Lit> = wide.flatten().copied().collect();
    if bits.len() > MAX_WIDE_BITS { bits } else { Vec::new() }
}

pub fn is_held_whole(term: &Term) -> bool {
    term.is_whole() && excess_bits(term).is_empty()
}

impl Reachable<'_> {
    /// Where all of `lits` may hold, with the inputs that they mention within their ranges.
    pub(super) fn conjunction(&mut self, lits: &[Lit]) -> Option<Bdd> {
        lits.iter().try_fold(Bdd::TRUE, |all, &lit| {
            if !self.confined.contains_key(&lit) {
                let ranges = self.encoder.circuit.requirements_on(&[lit]);
                let confined = self.convert_all(&[&[lit], &ranges[..]].concat())?;
                self.confined.insert(lit, confined);
            }
            self.diagrams.and(all, self.confined[&lit])
        })
    }

    fn convert_all(&mut self, lits: &[Lit]) -> Option<Bdd> {
        lits.iter().try_fold(Bdd::TRUE, |all, &lit| {
            let next = self.convert(lit)?;
            self.diagrams.and(all, next)
        })
    }

    fn convert(&mut self, lit: Lit) -> Option<Bdd> {
        if let Some(&known) = self.converted.get(&lit) {
            return Some(known);
        }
        let bdd = match self.encoder.circuit.gate_of(lit).cloned() {
            _ if self.is_blurred(lit) => self.convert_blurred(lit),
            None => self.convert(!lit).and_then(|positive| self.diagrams.not(positive)),
            Some(Gate::Input(_)) => {
                let next = self.variables.len() as Variable;
                self.diagrams.variable(*self.variables.entry(lit).or_insert(next))
            }
            Some(Gate::And(inputs)) => self.convert_all(&inputs),
            Some(Gate::Select([condition, then, otherwise])) => {
                let (condition, then, otherwise) =
                    (self.convert(condition)?, self.convert(then)?, self.convert(otherwise)?);
                self.diagrams.select(condition, then, otherwise)
            }
        }?;
        self.converted.insert(lit, bdd);
        Some(bdd)
    }

    /// Such a gate may be true and false in one state, so its negation is converted by itself.
    fn convert_blurred(&mut self, lit: Lit) -> Option<Bdd> {
        let (gate, is_positive) = self.gate(lit);
        let cases: Vec<Vec<Lit>> = match gate {
            Gate::Input(_) => return Some(Bdd::TRUE),
            Gate::And(inputs) if is_positive => vec![inputs.to_vec()],
            Gate::And(inputs) => inputs.iter().map(|&input| vec![!input]).collect(),
            Gate::Select([condition, then, otherwise]) => vec![
                vec![condition, then.is(is_positive)],
                vec![!condition, otherwise.is(is_positive)],
            ],
        };
        cases.iter().try_fold(Bdd::FALSE, |any, case| {
            let next = self.convert_all(case)?;
            self.diagrams.or(any, next)
        })
    }

    fn is_blurred(&mut self, lit: Lit) -> bool {
        if self.blurred.is_empty() {
            return false;
        }
        if let Some(&known) = self.blurred.get(&lit).or(self.blurred.get(&!lit)) {
            return known;
        }
        let is_blurred = self.gate(lit).0.inputs().iter().any(|&input| self.is_blurred(input));
        self.blurred.insert(lit, is_blurred);
        is_blurred
    }

    /// With whether `lit` is its output, and not the negation of that.
    fn gate(&self, lit: Lit) -> (Gate, bool) {
        let own = self.encoder.circuit.gate_of(lit);
        let gate = own.or(self.encoder.circuit.gate_of(!lit)).expect("one of the two is positive");
        (gate.clone(), own.is_some())
    }
}
