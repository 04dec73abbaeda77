//! Sets, each defined by how to tell that it has an element, or some element of a kind.

use std::rc::Rc;

use hil_model::{Arrow, Name, Type, UnaryOp, Value};
use itertools::Itertools;

use super::Prover;
use super::binders::Closure;
use super::terms::{MAX_LISTED, Node, Term, pair_type};
use crate::lit::Lit;
use crate::symbolic::Symbolic;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Set {
    /// By its place among those.
    Unknown(usize),
    /// All values of a type.
    Carrier(Type),
    Range(Option<Term>, Option<Term>),
    Listed(Vec<Term>),
    Select(Lit, Term, Term),
    Union(Term, Term),
    UnionOf(Term),
    /// The elements of the first whose part is, or is not, in the second.
    Filter(Term, Part, bool, Term),
    /// That part of each element.
    Parts(Term, Part),
    /// Two parts of each element, as a pair.
    Pairs(Term, Part, Part),
    Product(Term, Term),
    Composition(Term, Term),
    /// The pairs of a sequence, with their places added to a number, or taken from it.
    Moved(Term, Term, bool),
    /// The pairs of what is a sequence wherever it is well defined, and its size.
    Sequence(Term, Term),
    /// The values of a quantifier's cases, and their type.
    Built(Closure, Option<Type>),
    /// Subsets or sequences.
    Space(UnaryOp, Term),
    Relations(Arrow, Term, Term),
    Records(Vec<(Name, Term)>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Whole,
    Left,
    Right,
}

/// A set of which nothing is known.
pub struct Unknown {
    element: Type,
    /// Those that it was asked about. Each answer holds unless an earlier element is the same.
    pub asked: Vec<(Term, Lit)>,
}

impl Unknown {
    pub fn new(element: Type) -> Unknown {
        Unknown { element, asked: Vec::new() }
    }
}

/// Asked again, it gets the same literal.
#[derive(PartialEq, Eq, Hash)]
pub enum Question {
    Has(Term, Term),
    IsSubset(Term, Term),
    /// Whether no two pairs have this part in common.
    IsUnique(Term, Part),
    HasTwo(Term),
}

/// A condition on an element.
pub type Test = Rc<dyn Fn(&mut Prover, Term) -> Lit>;

impl Prover {
    pub(super) fn set(&mut self, set: Set) -> Term {
        self.intern(Node::Set(set))
    }

    pub(super) fn definition(&self, set: Term) -> &Set {
        match &self.nodes[set.0] {
            Node::Set(set) => set,
            _ => unreachable!("it was typed as a set"),
        }
    }

    pub(super) fn carrier(&mut self, ty: &Type) -> Term {
        let values = match *ty {
            Type::Bool => vec![Value::Bool(false), Value::Bool(true)],
            Type::Given(set)
                if !self.model.is_unsized(set) && self.model[set].elements.len() <= MAX_LISTED =>
            {
                (0..self.model[set].elements.len() as u32)
                    .map(|it| Value::Element(set, it))
                    .collect()
            }
            _ => return self.set(Set::Carrier(ty.clone())),
        };
        let listed = values.iter().filter_map(|it| self.of_value(it)).collect();
        self.set(Set::Listed(listed))
    }

    pub(super) fn part(&self, element: Term, part: Part) -> Term {
        match part {
            Part::Whole => element,
            Part::Left => self.sides(element).0,
            Part::Right => self.sides(element).1,
        }
    }

    pub(super) fn ask(&mut self, question: Question, answer: impl FnOnce(&mut Self) -> Lit) -> Lit {
        self.answers.get(&question).copied().unwrap_or_else(|| {
            let lit = answer(self);
            *self.answers.entry(question).or_insert(lit)
        })
    }

    pub(super) fn has(&mut self, set: Term, element: Term) -> Lit {
        self.ask(Question::Has(set, element), |this| {
            let each = this.conditions_for(set, element);
            this.circuit.all(each)
        })
    }

    /// What must all hold for `set` to have `element`.
    fn conditions_for(&mut self, set: Term, element: Term) -> Vec<Lit> {
        match self.definition(set).clone() {
            Set::Unknown(index) => vec![self.is_in_unknown(index, element)],
            Set::Carrier(_) => Vec::new(),
            Set::Range(min, max) => {
                let is_below = min.map_or(Lit::FALSE, |min| self.less(element, min));
                vec![!is_below, !max.map_or(Lit::FALSE, |max| self.less(max, element))]
            }
            Set::Select(condition, then, otherwise) => {
                let [then, otherwise] = [then, otherwise].map(|it| self.has(it, element));
                vec![self.circuit.select(condition, then, otherwise)]
            }
            Set::Union(left, right) => {
                let either = [left, right].map(|it| self.has(it, element));
                vec![self.circuit.any(either)]
            }
            Set::Filter(source, part, is_inside, filter) => {
                let passes = self.has(filter, self.part(element, part)).is(is_inside);
                vec![self.has(source, element), passes]
            }
            Set::Product(left, right) => {
                let (first, second) = self.sides(element);
                vec![self.has(left, first), self.has(right, second)]
            }
            Set::Sequence(pairs, _) => vec![self.has(pairs, element)],
            Set::Built(closure, _) if let Some(holds) = self.is_solution(&closure, element) => {
                vec![holds]
            }
            Set::Space(space, base) => self.conditions_for_space(space, base, element),
            Set::Relations(arrow, from, to) => self.conditions_for_arrow(arrow, from, to, element),
            Set::Records(fields) => {
                fields.iter().map(|(name, it)| self.has(*it, self.field(element, name))).collect()
            }
            _ => vec![self.some(set, move |this, it| this.equal(it, element))],
        }
    }

    fn is_in_unknown(&mut self, index: usize, element: Term) -> Lit {
        // The solver first tries inputs as true, and small sets need few instances.
        let own = !self.circuit.input();
        let earlier = self.unknowns[index].asked.clone();
        self.unknowns[index].asked.push((element, own));
        earlier.into_iter().rev().fold(own, |otherwise, (other, answer)| {
            let is_same = self.equal(element, other);
            self.circuit.select(is_same, answer, otherwise)
        })
    }

    pub(super) fn conditions_for_arrow(
        &mut self,
        arrow: Arrow,
        from: Term,
        to: Term,
        relation: Term,
    ) -> Vec<Lit> {
        let mut each = Vec::new();
        for (part, all, is_unique, is_onto) in [
            (Part::Left, from, arrow.is_functional(), arrow.is_total()),
            (Part::Right, to, arrow.is_injective(), arrow.is_surjective()),
        ] {
            let used = self.set(Set::Parts(relation, part));
            each.push(self.is_subset(used, all));
            each.extend(is_unique.then(|| self.is_unique(relation, part)));
            each.extend(is_onto.then(|| self.is_subset(all, used)));
        }
        each
    }

    pub(super) fn is_unique(&mut self, relation: Term, part: Part) -> Lit {
        // Moving all places alike changes nothing, and sums are costly to compare.
        if let Set::Sequence(pairs, _) | Set::Moved(pairs, ..) = *self.definition(relation) {
            return self.is_unique(pairs, part);
        }
        let clash = move |this: &mut Self, one, other| {
            let shares = this.equal(this.part(one, part), this.part(other, part));
            let differs = !this.equal(one, other);
            this.circuit.and(shares, differs)
        };
        self.ask(Question::IsUnique(relation, part), |this| {
            !this.some_two(relation, relation, clash)
        })
    }

    pub(super) fn is_subset(&mut self, subset: Term, set: Term) -> Lit {
        if subset == set || matches!(self.definition(set), Set::Carrier(_)) {
            return Lit::TRUE;
        }
        if let (&Set::Range(Some(min), Some(max)), Set::Range(..)) =
            (self.definition(subset), self.definition(set))
        {
            let (is_empty, ends) = (self.less(max, min), [min, max].map(|it| self.has(set, it)));
            let has_ends = self.circuit.all(ends);
            return self.circuit.or(is_empty, has_ends);
        }
        let is_missing = move |this: &mut Self, it| !this.has(set, it);
        self.ask(Question::IsSubset(subset, set), |this| !this.some(subset, is_missing))
    }

    pub(super) fn is_empty(&mut self, set: Term) -> Lit {
        let nothing = self.set(Set::Listed(Vec::new()));
        self.is_subset(set, nothing)
    }

    /// Whether some element passes `test`.
    pub(super) fn some(
        &mut self,
        set: Term,
        test: impl Fn(&mut Self, Term) -> Lit + 'static,
    ) -> Lit {
        self.some_passes(set, Rc::new(test))
    }

    pub(super) fn some_two(
        &mut self,
        first: Term,
        second: Term,
        test: impl Fn(&mut Self, Term, Term) -> Lit + Clone + 'static,
    ) -> Lit {
        self.some(first, move |this, one| {
            let test = test.clone();
            this.some(second, move |this, other| test(this, one, other))
        })
    }

    pub(super) fn some_passes(&mut self, set: Term, test: Test) -> Lit {
        if self.effort(1).is_none() {
            return self.circuit.input();
        }
        match self.definition(set).clone() {
            Set::Unknown(_) | Set::Carrier(_) | Set::Range(..) => self.exists(set, test),
            Set::Listed(elements) => {
                let each = elements.into_iter().map(|it| test(self, it)).collect_vec();
                self.circuit.any(each)
            }
            Set::Select(condition, then, other) => {
                let [then, other] = [then, other].map(|it| self.some_passes(it, test.clone()));
                self.circuit.select(condition, then, other)
            }
            Set::Union(left, right) => {
                let either = [left, right].map(|it| self.some_passes(it, test.clone()));
                self.circuit.any(either)
            }
            Set::UnionOf(sets) => {
                self.some(sets, move |this, it| this.some_passes(it, test.clone()))
            }
            Set::Filter(source, part, is_inside, filter) => self.some(source, move |this, it| {
                let is_kept = this.has(filter, this.part(it, part)).is(is_inside);
                this.both(is_kept, &test, it)
            }),
            Set::Parts(source, part) => {
                self.some(source, move |this, it| test(this, this.part(it, part)))
            }
            Set::Pairs(source, left, right) => self.some(source, move |this, it| {
                let pair = this.pair(this.part(it, left), this.part(it, right));
                test(this, pair)
            }),
            Set::Product(left, right) => self.some_two(left, right, move |this, left, right| {
                let pair = this.pair(left, right);
                test(this, pair)
            }),
            Set::Composition(left, right) => {
                self.some_two(left, right, move |this, left, right| {
                    let ((from, reached), (left_from, to)) = (this.sides(left), this.sides(right));
                    let (is_joined, pair) = (this.equal(reached, left_from), this.pair(from, to));
                    this.both(is_joined, &test, pair)
                })
            }
            Set::Moved(pairs, base, is_added) => self.some(pairs, move |this, it| {
                let (place, item) = this.sides(it);
                let moved =
                    if is_added { this.add(base, place) } else { this.subtract(base, place) };
                let Some(place) = moved else { return this.circuit.input() };
                let pair = this.pair(place, item);
                test(this, pair)
            }),
            Set::Sequence(pairs, _) => self.some_passes(pairs, test),
            Set::Built(closure, _) => self.some_case(&closure, 0, test),
            Set::Space(..) | Set::Relations(..) | Set::Records(_) => {
                let Some(ty) = self.element_type(set) else { return self.circuit.input() };
                let all = self.carrier(&ty);
                let members = self.set(Set::Filter(all, Part::Whole, true, set));
                self.some_passes(members, test)
            }
        }
    }

    /// That `condition` holds and `element` passes `test`.
    pub(super) fn both(&mut self, condition: Lit, test: &Test, element: Term) -> Lit {
        let passes = if condition == Lit::FALSE { condition } else { test(self, element) };
        self.circuit.and(condition, passes)
    }

    pub(super) fn element_type(&self, set: Term) -> Option<Type> {
        let of = |set: &Term| self.element_type(*set);
        let of_part = |set, part| match (of(set)?, part) {
            (Type::Pair(left, _), Part::Left) => Some(*left),
            (Type::Pair(_, right), Part::Right) => Some(*right),
            (whole, _) => Some(whole),
        };
        Some(match self.definition(set) {
            Set::Unknown(index) => self.unknowns[*index].element.clone(),
            Set::Carrier(ty) => ty.clone(),
            Set::Range(..) => Type::Int,
            Set::Listed(elements) => elements.iter().find_map(|&it| self.type_of(it))?,
            Set::Select(_, left, right) | Set::Union(left, right) => {
                of(left).or_else(|| of(right))?
            }
            Set::UnionOf(sets) => match of(sets)? {
                Type::Set(element) => *element,
                _ => return None,
            },
            Set::Filter(source, ..) | Set::Moved(source, ..) | Set::Sequence(source, _) => {
                of(source)?
            }
            Set::Parts(source, part) => of_part(source, *part)?,
            Set::Pairs(source, left, right) => {
                pair_type(of_part(source, *left)?, of_part(source, *right)?)
            }
            Set::Product(left, right) => pair_type(of(left)?, of(right)?),
            Set::Composition(left, right) => {
                pair_type(of_part(left, Part::Left)?, of_part(right, Part::Right)?)
            }
            Set::Built(_, ty) => ty.clone()?,
            Set::Space(space, base) if space.is_powerset() => Type::Set(of(base)?.into()),
            Set::Space(_, base) => Type::Set(pair_type(Type::Int, of(base)?).into()),
            Set::Relations(_, from, to) => Type::Set(pair_type(of(from)?, of(to)?).into()),
            Set::Records(fields) => Type::Record(
                fields
                    .iter()
                    .map(|(name, it)| Some((name.clone(), of(it)?)))
                    .collect::<Option<_>>()?,
            ),
        })
    }
}
