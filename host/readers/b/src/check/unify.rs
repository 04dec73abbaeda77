//! Types with unknowns in them, and their unification.

use std::rc::Rc;

use hil_model::{GivenSet, Name, SetId, Type};
use itertools::Itertools;

/// The most parts that a type may have. Sharing lets a short model spell an enormous type.
const MAX_TYPE_SIZE: usize = 2_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Unknown(usize),
    Bool,
    Int,
    String,
    Given(SetId),
    Pair(Rc<Ty>, Rc<Ty>),
    Set(Rc<Ty>),
    Record(Rc<[(Name, Ty)]>),
}

impl Ty {
    pub fn pair(left: &Ty, right: &Ty) -> Ty {
        Ty::Pair(Rc::new(left.clone()), Rc::new(right.clone()))
    }

    pub fn set(element: &Ty) -> Ty {
        Ty::Set(Rc::new(element.clone()))
    }

    pub fn relation(left: &Ty, right: &Ty) -> Ty {
        Ty::set(&Ty::pair(left, right))
    }

    pub fn sequence(item: &Ty) -> Ty {
        Ty::relation(&Ty::Int, item)
    }

    fn parts(&self) -> Vec<&Ty> {
        match self {
            Ty::Pair(left, right) => vec![left, right],
            Ty::Set(element) => vec![element],
            Ty::Record(fields) => fields.iter().map(|(_, field)| field).collect(),
            _ => Vec::new(),
        }
    }
}

impl From<&Type> for Ty {
    fn from(ty: &Type) -> Ty {
        match ty {
            Type::Bool => Ty::Bool,
            Type::Int => Ty::Int,
            Type::String => Ty::String,
            Type::Given(set) => Ty::Given(*set),
            Type::Pair(left, right) => Ty::pair(&Ty::from(&**left), &Ty::from(&**right)),
            Type::Set(element) => Ty::set(&Ty::from(&**element)),
            Type::Record(fields) => Ty::Record(
                fields.iter().map(|(name, field)| (name.clone(), field.into())).collect(),
            ),
        }
    }
}

/// What each unknown has turned out to be.
#[derive(Default)]
pub struct Unifier(Vec<Option<Ty>>);

impl Unifier {
    pub fn unknown(&mut self) -> Ty {
        self.0.push(None);
        Ty::Unknown(self.0.len() - 1)
    }

    /// The type with its outermost unknown replaced, if that is known by now.
    pub fn head<'t>(&'t self, mut ty: &'t Ty) -> &'t Ty {
        while let Ty::Unknown(index) = ty
            && let Some(known) = &self.0[*index]
        {
            ty = known;
        }
        ty
    }

    /// Makes two types equal, if they can be.
    pub fn unify(&mut self, left: &Ty, right: &Ty) -> bool {
        let mut pending = vec![(left.clone(), right.clone())];
        for _ in 0..MAX_TYPE_SIZE {
            let Some((left, right)) = pending.pop() else { return true };
            match (self.head(&left).clone(), self.head(&right).clone()) {
                (Ty::Unknown(left), Ty::Unknown(right)) if left == right => {}
                // The later unknown points at the earlier, which keeps chains short.
                (Ty::Unknown(left), Ty::Unknown(right)) => {
                    self.0[left.max(right)] = Some(Ty::Unknown(left.min(right)))
                }
                (Ty::Unknown(index), other) | (other, Ty::Unknown(index)) => {
                    if !self.is_free_of(&other, Some(index)) {
                        return false;
                    }
                    self.0[index] = Some(other);
                }
                (left, right) => {
                    let has_same_shape = match (&left, &right) {
                        (Ty::Pair(..), Ty::Pair(..)) | (Ty::Set(_), Ty::Set(_)) => true,
                        (Ty::Record(left), Ty::Record(right)) => {
                            left.iter().map(|it| &it.0).eq(right.iter().map(|it| &it.0))
                        }
                        _ => left == right,
                    };
                    if !has_same_shape {
                        return false;
                    }
                    pending.extend(
                        left.parts().into_iter().cloned().zip(right.parts().into_iter().cloned()),
                    );
                }
            }
        }
        false
    }

    /// Whether `ty` is within the size limit, and does not contain `unknown`.
    fn is_free_of(&self, ty: &Ty, unknown: Option<usize>) -> bool {
        let mut pending = vec![ty];
        for _ in 0..MAX_TYPE_SIZE {
            match pending.pop().map(|ty| self.head(ty)) {
                None => return true,
                Some(Ty::Unknown(index)) if Some(*index) == unknown => return false,
                Some(ty) => pending.extend(ty.parts()),
            }
        }
        false
    }

    /// Makes `BOOL` of whatever is still unknown in `ty`.
    pub fn complete(&mut self, ty: &Ty) {
        let mut pending = vec![ty.clone()];
        for _ in 0..MAX_TYPE_SIZE {
            match pending.pop().map(|ty| self.head(&ty).clone()) {
                None => return,
                Some(Ty::Unknown(index)) => self.0[index] = Some(Ty::Bool),
                Some(ty) => pending.extend(ty.parts().into_iter().cloned()),
            }
        }
    }

    /// The finished type, if nothing in it is unknown.
    pub fn finish(&self, ty: &Ty) -> Option<Type> {
        self.is_free_of(ty, None).then(|| self.resolve(ty))?
    }

    fn resolve(&self, ty: &Ty) -> Option<Type> {
        let boxed = |ty| self.resolve(ty).map(Box::new);
        Some(match self.head(ty) {
            Ty::Unknown(_) => return None,
            Ty::Bool => Type::Bool,
            Ty::Int => Type::Int,
            Ty::String => Type::String,
            Ty::Given(set) => Type::Given(*set),
            Ty::Pair(left, right) => Type::Pair(boxed(left)?, boxed(right)?),
            Ty::Set(element) => Type::Set(boxed(element)?),
            Ty::Record(fields) => Type::Record(
                fields
                    .iter()
                    .map(|(name, field)| Some((name.clone(), self.resolve(field)?)))
                    .collect::<Option<_>>()?,
            ),
        })
    }

    /// The type as B writes it, with `_` for what is unknown.
    pub fn describe(&self, ty: &Ty, sets: &[GivenSet]) -> String {
        if !self.is_free_of(ty, None) {
            return format!("a type of more than {MAX_TYPE_SIZE} parts");
        }
        let describe = |ty| self.describe(ty, sets);
        match self.head(ty) {
            Ty::Unknown(_) => "_".to_owned(),
            Ty::Bool => "BOOL".to_owned(),
            Ty::Int => "INTEGER".to_owned(),
            Ty::String => "STRING".to_owned(),
            Ty::Given(set) => sets[usize::from(set.0)].name.to_string(),
            Ty::Pair(left, right) if matches!(self.head(right), Ty::Pair(..)) => {
                format!("{} * ({})", describe(left), describe(right))
            }
            Ty::Pair(left, right) => format!("{} * {}", describe(left), describe(right)),
            Ty::Set(element) => format!("POW({})", describe(element)),
            Ty::Record(fields) => {
                format!(
                    "struct({})",
                    fields
                        .iter()
                        .map(|(name, field)| format!("{name} : {}", describe(field)))
                        .join(", ")
                )
            }
        }
    }
}
