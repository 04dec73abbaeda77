//! B as it is written, before names and types are known.

use hil_model::{Arrow, BinaryOp, Comparison, Integer, Label, Name, Quantifier, Span};

#[derive(Clone, Debug)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

/// An expression or a predicate. The type checker tells them apart.
#[derive(Clone, Debug)]
pub struct Term {
    pub kind: Box<TermKind>,
    pub span: Span,
}

impl Term {
    pub fn new(kind: TermKind, span: Span) -> Term {
        Term { kind: Box::new(kind), span }
    }

    pub fn is_predicate(&self) -> bool {
        use TermKind::*;
        match &*self.kind {
            Not(_) | And(_) | Or(_) | Substituted(..) => true,
            Infix(operator, ..) => {
                !matches!(operator, self::Infix::Binary(_) | self::Infix::Arrow(_))
            }
            Name(name) => matches!(&**name, "btrue" | "bfalse"),
            If(_, inner, _) | Quantified { quantifier: Quantifier::Let, body: Some(inner), .. } => {
                inner.is_predicate()
            }
            Quantified { quantifier, .. } => {
                matches!(quantifier, Quantifier::ForAll | Quantifier::Exists)
            }
            _ => false,
        }
    }
}

#[derive(Clone, Debug)]
pub enum TermKind {
    Name(Name),
    Number(Integer),
    String(Name),
    Negate(Term),
    Inverse(Term),
    Infix(Infix, Term, Term),
    /// Also `card(S)` and the like, whose names a model may use for its own ends.
    Apply(Term, Vec<Term>),
    Field(Term, Ident),
    Set(Vec<Term>),
    Sequence(Vec<Term>),
    Record(Vec<(Ident, Term)>),
    RecordSet(Vec<(Ident, Term)>),
    Bool(Term),
    If(Term, Term, Term),
    Quantified {
        quantifier: Quantifier,
        names: Vec<Ident>,
        predicate: Term,
        body: Option<Term>,
    },
    /// `[x := e] P`
    Substituted(Vec<Ident>, Vec<Term>, Term),
    Not(Term),
    And(Vec<Term>),
    Or(Vec<Term>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Infix {
    /// `Multiply` and `Subtract` stand for the operators on sets too.
    Binary(BinaryOp),
    Arrow(Arrow),
    Compare(Comparison),
    And,
    Or,
    Implies,
    Equivalent,
}

#[derive(Clone, Debug)]
pub struct Substitution {
    pub kind: Box<SubstitutionKind>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum SubstitutionKind {
    Assign(Vec<Term>, Vec<Term>),
    /// `x :: S`
    BecomesMember(Vec<Term>, Term),
    /// `x :( P )`
    BecomesSuchThat(Vec<Term>, Term),
    Call {
        receivers: Vec<Term>,
        operation: Ident,
        arguments: Vec<Term>,
    },
    /// Empty, it is `skip`.
    Parallel(Vec<Substitution>),
    Sequence(Vec<Substitution>),
    Choice(Vec<Substitution>),
    Precondition(Term, Substitution),
    Assert(Term, Substitution),
    /// A hint for a prover, which restricts nothing.
    Witness(Term, Substitution),
    If(Vec<(Term, Substitution)>, Option<Substitution>),
    /// Each arm has the set of its values.
    Case(Term, Vec<(Term, Substitution)>, Option<Substitution>),
    Select(Vec<(Term, Substitution)>, Option<Substitution>),
    /// `ANY` and `LET`.
    Any(Vec<Ident>, Term, Substitution),
    Var(Vec<Ident>, Substitution),
    While {
        condition: Term,
        body: Substitution,
        invariant: Term,
        variant: Term,
    },
}

#[derive(Debug)]
pub struct OperationSyntax {
    pub name: Ident,
    pub parameters: Vec<Ident>,
    pub results: Vec<Ident>,
    pub body: Substitution,
    /// The operations that the body calls.
    pub callees: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// `SEES` and `USES`.
    Sees,
    /// `INCLUDES` and `IMPORTS`.
    Includes,
    Extends,
    Refines,
}

/// A mention of another machine, such as `INCLUDES front.Door(3)`.
#[derive(Debug)]
pub struct Reference {
    pub relation: Relation,
    /// `front.`, or empty.
    pub prefix: String,
    pub machine: Ident,
    pub arguments: Vec<Term>,
    /// What a `file` pragma names.
    pub file: Option<Name>,
}

#[derive(Debug)]
pub struct SetSyntax {
    pub name: Ident,
    /// Empty for a deferred set.
    pub elements: Vec<Ident>,
}

#[derive(Debug, Default)]
pub struct Clauses {
    pub references: Vec<Reference>,
    pub promotes: Vec<Ident>,
    pub sets: Vec<SetSyntax>,
    pub constants: Vec<Ident>,
    pub variables: Vec<Ident>,
    /// Those of the variables that a refinement keeps without naming them.
    pub concrete_variables: Vec<Name>,
    pub values: Vec<(Ident, Term)>,
    pub constraints: Vec<Term>,
    pub properties: Vec<Term>,
    pub invariant: Vec<Term>,
    pub assertions: Vec<Term>,
    pub initialisation: Option<Substitution>,
    pub operations: Vec<OperationSyntax>,
    pub local_operations: Vec<OperationSyntax>,
}

#[derive(Debug)]
pub struct Machine {
    pub name: Ident,
    pub parameters: Vec<Ident>,
    pub clauses: Clauses,
    /// The definitions that set bounds, such as `SET_PREF_MAXINT` and `scope_S`.
    pub preferences: Vec<(Ident, Term)>,
    pub labels: Vec<Label>,
}
