//! Z's types, with unknowns in them, and what each is in the model.

use std::rc::Rc;

use hil_model::{BinaryOp, Expr, ExprKind, GivenSet, Name, SetId, Span, Type, UnaryOp, Value};
use itertools::Itertools;

/// The most parts that a type may have. Abbreviations let a short text spell an enormous type.
const MAX_PARTS: usize = 2_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Unknown(usize),
    Bool,
    Int,
    Given(SetId),
    Free(Rc<FreeType>),
    Set(Rc<Ty>),
    /// In the model, pairs that nest to the left.
    Tuple(Rc<[Ty]>),
    /// Sorted by name.
    Binding(Rc<[(Name, Ty)]>),
}

/// A free type with constructors. In the model, only some records of one type are its values.
#[derive(Debug, PartialEq)]
pub struct FreeType {
    pub name: Name,
    pub record: Type,
    pub values: Expr,
}

impl Ty {
    pub fn set(element: Ty) -> Ty {
        Ty::Set(Rc::new(element))
    }

    pub fn pair(left: Ty, right: Ty) -> Ty {
        Ty::Tuple([left, right].into())
    }

    pub fn relation(left: Ty, right: Ty) -> Ty {
        Ty::set(Ty::pair(left, right))
    }

    /// The one part, or the tuple of several.
    pub fn tuple(parts: Vec<Ty>) -> Ty {
        <[Ty; 1]>::try_from(parts).map_or_else(|parts| Ty::Tuple(parts.into()), |[only]| only)
    }

    fn parts(&self) -> Vec<&Ty> {
        match self {
            Ty::Set(element) => vec![element],
            Ty::Tuple(parts) => parts.iter().collect(),
            Ty::Binding(fields) => fields.iter().map(|(_, ty)| ty).collect(),
            _ => Vec::new(),
        }
    }

    fn has_form_of(&self, other: &Ty) -> bool {
        match (self, other) {
            (Ty::Set(_), Ty::Set(_)) => true,
            (Ty::Tuple(left), Ty::Tuple(right)) => left.len() == right.len(),
            (Ty::Binding(left), Ty::Binding(right)) => {
                left.iter().map(|(name, _)| name).eq(right.iter().map(|(name, _)| name))
            }
            _ => self == other,
        }
    }
}

#[derive(Default)]
pub struct Types {
    solutions: Vec<Option<Ty>>,
    pub sets: Vec<GivenSet>,
}

impl Types {
    pub fn unknown(&mut self) -> Ty {
        self.solutions.push(None);
        Ty::Unknown(self.solutions.len() - 1)
    }

    /// What `ty` stands for, at its outermost level.
    pub fn solved<'t>(&'t self, ty: &'t Ty) -> &'t Ty {
        let solution = |ty: &&'t Ty| match ty {
            Ty::Unknown(index) => self.solutions[*index].as_ref(),
            _ => None,
        };
        std::iter::successors(Some(ty), solution).last().unwrap_or(ty)
    }

    /// `ty` and everything in it, unless that is too much.
    fn contents<'t>(&'t self, ty: &'t Ty) -> Option<Vec<&'t Ty>> {
        let (mut all, mut next) = (vec![self.solved(ty)], 0);
        while let Some(&ty) = all.get(next).filter(|_| all.len() <= MAX_PARTS) {
            all.extend(ty.parts().into_iter().map(|part| self.solved(part)));
            next += 1;
        }
        (all.len() <= MAX_PARTS).then_some(all)
    }

    pub fn is_too_big(&self, ty: &Ty) -> bool {
        self.contents(ty).is_none()
    }

    /// Whether `ty` or a part of it passes `test`. One that is too big always does.
    pub fn has(&self, ty: &Ty, test: impl Fn(&Ty) -> bool) -> bool {
        self.contents(ty).is_none_or(|all| all.into_iter().any(test))
    }

    /// Makes two types equal, if they can be.
    pub fn unify(&mut self, left: &Ty, right: &Ty) -> bool {
        match (self.solved(left).clone(), self.solved(right).clone()) {
            (Ty::Unknown(left), Ty::Unknown(right)) => {
                if left != right {
                    self.solutions[left.max(right)] = Some(Ty::Unknown(left.min(right)));
                }
                true
            }
            (Ty::Unknown(index), ty) | (ty, Ty::Unknown(index)) => {
                let is_finite = !self.has(&ty, |part| *part == Ty::Unknown(index));
                self.solutions[index] = is_finite.then_some(ty);
                is_finite
            }
            (left, right) => {
                left.has_form_of(&right)
                    && !self.is_too_big(&left)
                    && left.parts().into_iter().zip(right.parts()).all(|(a, b)| self.unify(a, b))
            }
        }
    }

    /// What is still unknown makes no difference, as in `\emptyset = \emptyset`.
    pub fn in_model(&self, ty: &Ty) -> Type {
        match self.solved(ty) {
            Ty::Unknown(_) | Ty::Int => Type::Int,
            Ty::Bool => Type::Bool,
            Ty::Given(set) => Type::Given(*set),
            Ty::Free(free) => free.record.clone(),
            Ty::Set(element) => Type::Set(self.in_model(element).into()),
            Ty::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.in_model(part));
                parts
                    .reduce(|left, right| Type::Pair(left.into(), right.into()))
                    .unwrap_or(Type::Int)
            }
            Ty::Binding(fields) => Type::Record(
                fields.iter().map(|(name, ty)| (name.clone(), self.in_model(ty))).collect(),
            ),
        }
    }

    /// The set of all values of `ty`.
    pub fn carrier(&self, ty: &Ty, span: Span) -> Expr {
        let kind = match self.solved(ty) {
            Ty::Free(free) => return free.values.clone(),
            Ty::Set(element) => ExprKind::Unary(UnaryOp::Subsets, self.carrier(element, span)),
            Ty::Tuple(parts) => return product(parts.iter().map(|part| self.carrier(part, span))),
            Ty::Binding(fields) => ExprKind::RecordSet(
                fields.iter().map(|(name, ty)| (name.clone(), self.carrier(ty, span))).collect(),
            ),
            plain => return self.in_model(plain).carrier(span),
        };
        Expr::new(kind, span)
    }

    /// The type in Z's markup, with `_` for what is unknown.
    pub fn describe(&self, ty: &Ty) -> String {
        let operand = |ty: &Ty| match self.solved(ty) {
            Ty::Tuple(_) => format!("({})", self.describe(ty)),
            _ => self.describe(ty),
        };
        match self.solved(ty) {
            _ if self.is_too_big(ty) => format!("a type of more than {MAX_PARTS} parts"),
            Ty::Unknown(_) => "_".to_owned(),
            Ty::Bool => r"\bool".to_owned(),
            Ty::Int => r"\num".to_owned(),
            Ty::Given(set) => self.sets[usize::from(set.0)].name.to_string(),
            Ty::Free(free) => free.name.to_string(),
            Ty::Set(element) => format!(r"\power {}", operand(element)),
            Ty::Tuple(parts) => parts.iter().map(operand).join(r" \cross "),
            Ty::Binding(fields) => {
                let field = |(name, ty): &(Name, Ty)| format!("{name} : {}", self.describe(ty));
                format!("[{}]", fields.iter().map(field).join("; "))
            }
        }
    }
}

/// Of at least one set.
pub fn product(sets: impl IntoIterator<Item = Expr>) -> Expr {
    let nested = sets.into_iter().reduce(|left, right| left.binary(BinaryOp::Product, &right));
    nested.expect("a product has a factor")
}

/// The plainest value of a type.
pub fn plainest(ty: &Type, span: Span) -> Expr {
    let kind = match ty {
        Type::Bool => ExprKind::Literal(Value::Bool(false)),
        Type::Int | Type::String => return Expr::int(0_i64, span),
        Type::Given(set) => ExprKind::Literal(Value::Element(*set, 0)),
        Type::Pair(left, right) => return Expr::tuple([left, right].map(|ty| plainest(ty, span))),
        Type::Set(_) => ExprKind::Set(Vec::new()),
        Type::Record(fields) => ExprKind::Record(
            fields.iter().map(|(name, ty)| (name.clone(), plainest(ty, span))).collect(),
        ),
    };
    Expr::new(kind, span)
}
