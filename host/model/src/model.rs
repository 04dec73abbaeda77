//! A whole model, with its inclusions flattened.

use std::ops::Index;
use std::sync::Arc;

use crate::{
    Action, ActionKind, Binder, Bounds, Comparison, Expr, ExprKind, Label, Name, Outcome, Points,
    Printer, Sources, Span, SymbolDomains, Type, Value, Variables,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SetId(pub u16);

impl SymbolId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One declaration of a name. Two declarations are two symbols, even where the names are equal.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: Name,
    pub role: Role,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Machine parameters are constants too.
    Constant,
    Variable,
    Parameter,
    Result,
    /// Bound by a quantifier or a choice.
    Bound,
    /// An assignable temporary.
    Local,
}

/// An enumerated set, or a deferred set whose elements have been given names.
#[derive(Clone, Debug)]
pub struct GivenSet {
    pub name: Name,
    pub elements: Vec<Name>,
    pub sizing: Sizing,
    pub span: Span,
}

/// Where the number of a set's elements comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sizing {
    Enumerated,
    /// The properties fix it.
    Stated,
    /// The settings do.
    Configured,
    /// One of ProB's preferences gives it, which is no part of what the model means.
    Preferred,
    Default,
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub name: Name,
    pub span: Span,
    pub parameters: Vec<SymbolId>,
    pub results: Vec<SymbolId>,
    pub body: Action,
    /// The parameters, under the conditions that enclose the whole body.
    pub inputs: Binder,
}

impl Operation {
    pub fn new(
        name: Name,
        span: Span,
        parameters: Vec<SymbolId>,
        results: Vec<SymbolId>,
        body: Action,
    ) -> Self {
        let inputs = Binder::new(parameters.clone(), &Expr::and(unwrap_conditions(&body).0, span));
        Operation { name, span, parameters, results, body, inputs }
    }

    /// The body without the conditions that are in [`inputs`](Self::inputs).
    pub fn inner_body(&self) -> &Action {
        unwrap_conditions(&self.body).1
    }
}

fn unwrap_conditions(mut action: &Action) -> (Vec<Expr>, &Action) {
    let mut conditions = Vec::new();
    while let ActionKind::Require(condition, body) | ActionKind::Guard(condition, body) =
        &action.kind
    {
        conditions.push(condition.clone());
        action = body;
    }
    (conditions, action)
}

/// One call, or the same call several times in a row, with the outcome that the last had.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceStep {
    /// The index in [`Model::operations`].
    pub operation: usize,
    pub arguments: Vec<Value>,
    pub outcome: Outcome,
    /// At least one. The calls before the last leave no choice of the next state.
    /// [`Stepper::repeat`](crate::Stepper::repeat) makes such a step.
    pub times: usize,
}

impl TraceStep {
    pub fn once(operation: usize, arguments: Vec<Value>, outcome: Outcome) -> TraceStep {
        TraceStep { operation, arguments, outcome, times: 1 }
    }

    /// How many calls `steps` stand for.
    pub fn count(steps: &[TraceStep]) -> usize {
        steps.iter().map(|step| step.times).sum()
    }

    /// Adds this to `steps`, as part of the last if that is the same call. That one must leave no
    /// choice of the next state.
    pub fn add_to(self, steps: &mut Vec<TraceStep>) {
        let is_same =
            |it: &mut TraceStep| (it.operation, &it.arguments) == (self.operation, &self.arguments);
        let earlier = steps.pop_if(is_same).map_or(0, |last| last.times);
        steps.push(TraceStep { times: earlier + self.times, ..self });
    }
}

/// A machine that the model refines. Its symbols are in the model's table, and a variable that
/// the refinement keeps is one symbol in both.
#[derive(Clone, Debug)]
pub struct Abstraction {
    pub name: Name,
    pub span: Span,
    /// Those that disappear in its refinement. They are in no state.
    pub variables: Vec<SymbolId>,
    pub invariant: Vec<Expr>,
    /// The conjuncts of its refinement's invariant that mention those variables.
    pub gluing: Vec<Expr>,
    pub initialisation: Action,
    /// Each shares its name, parameters and results with the operation that refines it.
    pub operations: Vec<Arc<Operation>>,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub name: Name,
    /// Where the top machine is named.
    pub span: Span,
    pub sources: Sources,
    pub bounds: Bounds,
    pub sets: Vec<GivenSet>,
    pub symbols: Vec<Symbol>,
    pub constants: Vec<SymbolId>,
    /// Conjuncts that constrain the constants.
    pub properties: Vec<Expr>,
    pub variables: Variables,
    /// Conjuncts, of every machine.
    pub invariant: Vec<Expr>,
    pub assertions: Vec<Expr>,
    pub initialisation: Action,
    /// The operations that can be called from outside.
    pub operations: Vec<Arc<Operation>>,
    /// What the model refines, then what that refines, and so on.
    pub abstractions: Vec<Abstraction>,
    /// The names that the author gave to parts of the text, in order of place. A label covers a
    /// whole predicate, substitution, operation or clause.
    pub labels: Vec<Label>,
    pub points: Points,
    pub domains: SymbolDomains,
}

impl Model {
    /// The index in [`operations`](Self::operations).
    pub fn operation_named(&self, name: &str) -> Option<usize> {
        self.operations.iter().position(|operation| &*operation.name == name)
    }

    /// The index in [`variables`](Self::variables), and so in a state.
    pub fn variable_named(&self, name: &str) -> Option<usize> {
        self.variables.iter().position(|&variable| &*self[variable].name == name)
    }

    /// The symbol that `clause` types: it is `x : S` or `x <: S`, and `S` never changes.
    pub fn typed_by(&self, clause: &Expr) -> Option<SymbolId> {
        let ExprKind::Compare(Comparison::Member | Comparison::Subset, subject, set) =
            clause.kind()
        else {
            return None;
        };
        subject.as_symbol().filter(|_| self.is_constant(set))
    }

    pub fn is_constant(&self, expr: &Expr) -> bool {
        expr.free_symbols().into_iter().all(|symbol| self[symbol].role == Role::Constant)
    }

    /// The labels that cover all of `span`.
    pub fn labels_over(&self, span: Span) -> impl Iterator<Item = &Label> {
        self.labels.iter().filter(move |label| label.span.contains(span))
    }

    pub fn printer(&self) -> Printer<'_> {
        Printer::new(self)
    }
}

impl Index<SymbolId> for Model {
    type Output = Symbol;

    fn index(&self, symbol: SymbolId) -> &Symbol {
        &self.symbols[symbol.index()]
    }
}

impl Index<SetId> for Model {
    type Output = GivenSet;

    fn index(&self, set: SetId) -> &GivenSet {
        &self.sets[usize::from(set.0)]
    }
}
