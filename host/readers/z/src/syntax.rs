//! Z as it is written. Expressions, predicates and schema expressions are one kind of tree, since
//! only the meaning of a name tells them apart.

use hil_model::{Integer, Name, Span};

/// A word with its strokes, such as `x'`, or the symbol of an operator, such as `\cup`.
#[derive(Clone, Debug)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Paragraph {
    GivenSets(Vec<Ident>),
    FreeType(Ident, Vec<Branch>),
    /// An abbreviation or a schema, with its generic parameters.
    Definition(Ident, Vec<Ident>, Term),
    /// `axdef`, or `gendef` with its generic parameters.
    Axioms(Vec<Ident>, SchemaText),
    Constraint(Term),
    Conjecture(Term),
}

/// A constant of a free type, or a constructor with its domain.
pub type Branch = (Ident, Option<Term>);

#[derive(Clone, Debug)]
pub struct SchemaText {
    pub declarations: Vec<Declaration>,
    pub predicate: Option<Term>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Declaration {
    Variables(Vec<Ident>, Term),
    Equal(Ident, Term),
    Inclusion(Term),
}

#[derive(Clone, Debug)]
pub struct Term {
    pub kind: Box<TermKind>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TermKind {
    /// With its generic parameters, where they are written. `\Delta S` is one name.
    Name(Name, Vec<Term>),
    Number(Integer),
    /// A function that is written as an operator.
    Operator(Ident, Vec<Term>),
    /// A relation that is written as an operator.
    Relation(Ident, Vec<Term>),
    Apply(Term, Term),
    Tuple(Vec<Term>),
    Product(Vec<Term>),
    Set(Vec<Term>),
    Sequence(Vec<Term>),
    Binding(Vec<(Ident, Term)>),
    /// A component by its name, or a part of a tuple by its number.
    Select(Term, Ident),
    Theta(Term),
    If(Term, Term, Term),
    Let(Vec<(Ident, Term)>, Term),
    Bound(Binding, SchemaText, Option<Term>),
    Not(Term),
    And(Vec<Term>),
    Or(Vec<Term>),
    Implies(Term, Term),
    Equivalent(Term, Term),
    Schema(SchemaText),
    Decorate(Term, Name),
    /// Each pair is the new name, then the old.
    Rename(Term, Vec<(Ident, Ident)>),
    Hide(Term, Vec<Ident>),
    Precondition(Term),
    Join(Join, Term, Term),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    ForAll,
    Exists,
    ExistsOne,
    Comprehension,
    Lambda,
    Mu,
}

/// The schema operators that hide what their operands share, or do not share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    Compose,
    Pipe,
    Project,
}

/// A comment such as `% hil: state Tank`.
#[derive(Clone, Debug)]
pub struct StatedRole {
    pub role: Role,
    pub schemas: Vec<Ident>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    State,
    Init,
    Operations,
}

impl Term {
    pub fn new(kind: TermKind, span: Span) -> Term {
        Term { kind: Box::new(kind), span }
    }

    /// Whether its form alone shows that it is no expression.
    pub fn is_logical(&self) -> bool {
        use TermKind::*;
        match &*self.kind {
            Relation(..) | Not(_) | And(_) | Or(_) | Implies(..) | Equivalent(..) => true,
            Bound(binding, ..) => binding.is_logical(),
            If(_, body, _) | Let(_, body) => body.is_logical(),
            _ => false,
        }
    }
}

impl Binding {
    pub fn is_logical(self) -> bool {
        matches!(self, Binding::ForAll | Binding::Exists | Binding::ExistsOne)
    }
}

/// A name without its last stroke, and that stroke.
pub fn split_stroke(name: &str) -> Option<(&str, &str)> {
    let len = match name.as_bytes() {
        [_, .., b'\'' | b'?' | b'!'] => 1,
        [_, .., b'_', b'0'..=b'9'] => 2,
        _ => return None,
    };
    Some(name.split_at(name.len() - len))
}
