//! Looks for counter-examples among all the states that keep the invariant, reachable or not.

use hil_model::{Expr, Instance};
use itertools::Itertools;

use crate::encode::{Choices, Encoder};
use crate::frame::{Frame, same};
use crate::lit::Lit;
use crate::symbolic::Symbolic;
use crate::term::Term;
use crate::{Answer, Budget, Hints, PartialState};

/// How many proposals are made for one claim.
const PROPOSALS: usize = 8;

/// Operations are given by their indices.
#[derive(Clone, Copy, Debug)]
pub enum Claim<'e> {
    /// This holds.
    Holds(&'e Expr),
    /// This holds after every valid call.
    Keeps(usize, &'e Expr),
    /// Every call that meets the operation's conditions is valid. For an operation that can block
    /// further in, that is simply false. This claim can be refuted, but never proved.
    IsDefined(usize),
}

pub struct Refuter<'a> {
    encoder: Encoder<'a>,
    frame: Frame,
    invariant: Lit,
}

impl<'a> Refuter<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        let (model, mut encoder) = (&instance.model, Encoder::new(instance));
        let domains = model.variables.iter().map(|&it| Some(instance.domain(it).clone()));
        let frame = Frame::new(&mut encoder, domains);
        frame.enter(&mut encoder);
        let clauses = model.invariant.iter().map(|it| encoder.condition(it).0).collect_vec();
        Refuter { invariant: encoder.circuit.all(clauses), encoder, frame }
    }

    /// The first proposal of a state, arguments and choices that `confirm` makes something of.
    /// `Impossible` proves the claim.
    pub fn refute<T>(
        &mut self,
        claim: Claim,
        budget: &mut Budget,
        mut confirm: impl FnMut(&PartialState, &Hints) -> Option<T>,
    ) -> Answer<T> {
        let (refutation, choices) = self.negation(claim);
        let state = self.frame.terms();
        let terms = state.chain(choices.iter().map(|(_, term)| term)).cloned().collect_vec();
        let mut lits = vec![self.invariant, refutation];
        for proposal in 0..PROPOSALS {
            match self.encoder.solve(&lits, budget) {
                Answer::Found(()) => self.encoder.steer(terms.iter(), &lits, &mut || false, budget),
                // A proposal that was set aside may have differed only in what has no encoding.
                Answer::Impossible if proposal == 0 && !matches!(claim, Claim::IsDefined(_)) => {
                    return Answer::Impossible;
                }
                _ => break,
            }
            let hints = self.encoder.read_hints(&choices);
            let state = self.frame.state.values().map(|term| self.encoder.read(term.as_ref()?));
            if let Some(confirmed) = confirm(&state.collect(), &hints) {
                return Answer::Found(confirmed);
            }
            let values = terms.iter().map(|term| self.encoder.read(term)).collect_vec();
            let is_repeated = |(term, value): (&Term, &Option<_>)| {
                let value = value.as_ref().and_then(Term::of_value);
                same(&mut self.encoder, &Some(term.clone()), &value)
            };
            let each = terms.iter().zip(&values).map(is_repeated).collect_vec();
            lits.push(!self.encoder.circuit.all(each));
        }
        Answer::OutOfBudget
    }

    fn negation(&mut self, claim: Claim) -> (Lit, Choices) {
        let encoder = &mut self.encoder;
        let fails = |encoder: &mut Encoder, predicate| {
            let (holds, is_defined, _) = encoder.checked(|it| it.predicate(predicate));
            !encoder.circuit.and(holds, is_defined)
        };
        match claim {
            Claim::Holds(predicate) => {
                self.frame.enter(encoder);
                (fails(encoder, predicate), Choices::new())
            }
            Claim::Keeps(operation, predicate) => {
                let call = self.frame.call(encoder, operation);
                let breaks = encoder.after(&call.writes, |it| fails(it, predicate));
                (encoder.circuit.and(call.is_valid, breaks), call.choices.clone())
            }
            Claim::IsDefined(operation) => {
                let call = self.frame.call(encoder, operation);
                let inputs = &encoder.instance.model.operations[operation].inputs;
                let (holds, is_defined, _) = encoder.checked(|it| it.predicate(inputs.predicate()));
                let is_let_in = encoder.circuit.or(holds, !is_defined);
                (encoder.circuit.and(is_let_in, !call.is_valid), call.choices.clone())
            }
        }
    }
}
