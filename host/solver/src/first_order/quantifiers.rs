//! Witnesses and instances, for the quantifiers on which a solution rests.

use hil_model::Type;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Prover;
use super::sets::{Set, Test};
use super::terms::Term;
use crate::circuit::Gate;
use crate::lit::Lit;
use crate::symbolic::Symbolic;

/// That some element of a set passes a test. The set is unknown, a carrier or a range.
pub struct Existential {
    set: Term,
    test: Test,
    /// That its witness is such an element, which it implies.
    witness: Option<Lit>,
    /// Elements, each with that it is one, which implies it.
    instances: Vec<(Term, Lit)>,
}

impl Prover {
    pub(super) fn exists(&mut self, set: Term, test: Test) -> Lit {
        // The solver first tries inputs as true, and each witness brings more instances.
        let lit = !self.circuit.input();
        self.existentials
            .insert(lit, Existential { set, test, witness: None, instances: Vec::new() });
        lit
    }

    /// Adds what the last solution may have got wrong. Returns whether there is any such thing.
    pub(super) fn instantiate(&mut self) -> bool {
        let value = self.circuit.valuation();
        let reasons = self.reasons(&value);
        let (mut witnessed, mut instances) = (Vec::new(), Vec::new());
        for (&lit, it) in self.existentials.iter().filter(|(lit, _)| reasons.contains(&lit.gate()))
        {
            if value(lit) {
                witnessed.extend(it.witness.is_none().then_some(lit));
            } else {
                let elements = self.known_elements(it.set, &reasons, &value).into_iter();
                let new = elements.filter(|&element| it.instances.iter().all(|it| it.0 != element));
                instances.extend(new.map(|element| (lit, element)));
            }
        }
        for &lit in &witnessed {
            let ty = self.element_type(self.existentials[&lit].set);
            let element = self.fresh(&ty.expect("a set that is quantified over has a type"));
            let holds = self.instance(lit, element);
            self.circuit.require_any([!lit, holds]);
            self.existentials[&lit].witness = Some(holds);
        }
        for &(lit, element) in &instances {
            if self.effort(1).is_none() {
                break;
            }
            let holds = self.instance(lit, element);
            self.circuit.require_any([!holds, lit]);
            self.existentials[&lit].instances.push((element, holds));
        }
        !witnessed.is_empty() || !instances.is_empty()
    }

    fn instance(&mut self, lit: Lit, element: Term) -> Lit {
        let Existential { set, test, .. } = &self.existentials[&lit];
        let (test, is_member) = (test.clone(), self.has(*set, element));
        self.both(is_member, &test, element)
    }

    /// The gates whose values make the axioms true. The others could have any.
    fn reasons(&self, value: &impl Fn(Lit) -> bool) -> FxHashSet<usize> {
        let (mut reasons, mut pending) = (FxHashSet::default(), self.axioms.clone());
        while let Some(gate) = pending.pop().map(|lit| Lit::of_gate(lit.gate())) {
            match self.circuit.gate_of(gate).filter(|_| reasons.insert(gate.gate())) {
                Some(Gate::And(inputs)) if value(gate) => pending.extend(inputs),
                Some(Gate::And(inputs)) => pending.extend(inputs.iter().find(|&&it| !value(it))),
                Some(&Gate::Select([condition, then, otherwise])) => {
                    pending.extend([condition, if value(condition) { then } else { otherwise }])
                }
                Some(Gate::Input(_)) => match self.existentials.get(&!gate) {
                    Some(it) if value(!gate) => pending.extend(it.witness),
                    Some(it) => pending.extend(it.instances.iter().map(|it| it.1)),
                    None => {}
                },
                None => {}
            }
        }
        reasons
    }

    /// One term for each element that `set` has in the last solution, as far as there are terms.
    fn known_elements(
        &self,
        set: Term,
        reasons: &FxHashSet<usize>,
        value: &impl Fn(Lit) -> bool,
    ) -> Vec<Term> {
        let of_type = |ty: &Type| {
            let all = (0..self.nodes.len()).map(Term);
            let typed = all.filter(|&it| self.type_of(it).as_ref() == Some(ty));
            typed.unique_by(|&it| self.reading(it, value)).collect_vec()
        };
        match self.definition(set) {
            Set::Unknown(index) => (self.unknowns[*index].asked.iter())
                .filter(|(_, is_in)| value(*is_in) && reasons.contains(&is_in.gate()))
                .map(|&(element, _)| element)
                .collect(),
            Set::Range(min, max) => {
                let read = |term: Term| self.reading(term, value);
                let is_within = |it: &Term| {
                    min.is_none_or(|min| read(min) <= read(*it))
                        && max.is_none_or(|max| read(*it) <= read(max))
                };
                of_type(&Type::Int).into_iter().filter(is_within).collect()
            }
            Set::Carrier(ty) => of_type(ty),
            _ => unreachable!("other sets are defined by these"),
        }
    }
}
