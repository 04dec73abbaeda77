//! Expressions and predicates. A predicate is an expression whose value is a truth value.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::{
    Arrow, BinaryOp, Binder, Builtin, Comparison, Integer, Name, Quantifier, SetId, Span, SymbolId,
    UnaryOp, Value,
};

/// A shared, immutable tree. Equality and hashing ignore spans.
#[derive(Clone, Debug)]
pub struct Expr(Arc<(ExprKind, Span)>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    Literal(Value),
    Symbol(SymbolId),
    Builtin(Builtin),
    Given(SetId),
    Unary(UnaryOp, Expr),
    Binary(BinaryOp, Expr, Expr),
    Relations(Arrow, Expr, Expr),
    Set(Vec<Expr>),
    Sequence(Vec<Expr>),
    Record(Vec<(Name, Expr)>),
    RecordSet(Vec<(Name, Expr)>),
    Field(Expr, Name),
    /// `bool(P)`
    Bool(Expr),
    If(Expr, Expr, Expr),
    /// The body of `Exists` is true, and that of `Comprehension` is the tuple of its symbols.
    Quantified(Quantifier, Box<Binder>, Expr),
    Compare(Comparison, Expr, Expr),
    Not(Expr),
    /// Read left to right, stopping early; true when empty.
    And(Vec<Expr>),
    /// Read left to right, stopping early; false when empty.
    Or(Vec<Expr>),
    Implies(Expr, Expr),
    Equivalent(Expr, Expr),
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Expr {
        Expr(Arc::new((kind, span)))
    }

    pub fn kind(&self) -> &ExprKind {
        &self.0.0
    }

    pub fn span(&self) -> Span {
        self.0.1
    }

    pub fn literal(value: Value, span: Span) -> Expr {
        Expr::new(ExprKind::Literal(value), span)
    }

    pub fn int(number: impl Into<Integer>, span: Span) -> Expr {
        Expr::literal(Value::int(number), span)
    }

    pub fn symbol(symbol: SymbolId, span: Span) -> Expr {
        Expr::new(ExprKind::Symbol(symbol), span)
    }

    pub fn truth(holds: bool, span: Span) -> Expr {
        if holds { Expr::and([], span) } else { Expr::or([], span) }
    }

    pub fn binary(&self, operator: BinaryOp, right: &Expr) -> Expr {
        Expr::new(ExprKind::Binary(operator, self.clone(), right.clone()), self.span())
    }

    pub fn compare(&self, comparison: Comparison, right: &Expr) -> Expr {
        Expr::new(ExprKind::Compare(comparison, self.clone(), right.clone()), self.span())
    }

    /// `a |-> b |-> c`, of at least one part.
    pub fn tuple(parts: impl IntoIterator<Item = Expr>) -> Expr {
        let nested = parts.into_iter().reduce(|left, right| left.binary(BinaryOp::Maplet, &right));
        nested.expect("a tuple has a part")
    }

    pub fn and(parts: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
        let parts: Vec<Expr> = parts.into_iter().flat_map(|part| part.conjuncts()).collect();
        <[Expr; 1]>::try_from(parts)
            .map_or_else(|parts| Expr::new(ExprKind::And(parts), span), |[only]| only)
    }

    pub fn or(parts: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
        let parts: Vec<Expr> = parts.into_iter().filter(|part| !part.is_truth(false)).collect();
        <[Expr; 1]>::try_from(parts)
            .map_or_else(|parts| Expr::new(ExprKind::Or(parts), span), |[only]| only)
    }

    /// That each of `symbols` has its value.
    pub fn equations<'v>(
        symbols: &[SymbolId],
        values: impl IntoIterator<Item = &'v Value>,
        span: Span,
    ) -> Vec<Expr> {
        let equation = |(&symbol, value): (_, &Value)| {
            Expr::symbol(symbol, span)
                .compare(Comparison::Equal, &Expr::literal(value.clone(), span))
        };
        symbols.iter().zip(values).map(equation).collect()
    }

    pub fn exists(symbols: Vec<SymbolId>, predicate: Expr) -> Expr {
        let span = predicate.span();
        let binder = Box::new(Binder::new(symbols, &predicate));
        Expr::new(ExprKind::Quantified(Quantifier::Exists, binder, Expr::truth(true, span)), span)
    }

    /// The opposite predicate, as a person would write it.
    pub fn negated(&self) -> Expr {
        let kind = match self.kind() {
            ExprKind::Not(inner) => return inner.clone(),
            ExprKind::And(parts) if parts.is_empty() => ExprKind::Or(Vec::new()),
            ExprKind::Or(parts) => return Expr::and(parts.iter().map(Expr::negated), self.span()),
            ExprKind::Implies(left, right) => {
                return Expr::and([left.clone(), right.negated()], self.span());
            }
            ExprKind::Compare(comparison, left, right) => match (comparison, right.kind()) {
                (Comparison::Equal, ExprKind::Literal(Value::Bool(value))) => {
                    let opposite = Expr::literal(Value::Bool(!value), right.span());
                    ExprKind::Compare(Comparison::Equal, left.clone(), opposite)
                }
                _ => ExprKind::Compare(comparison.negated(), left.clone(), right.clone()),
            },
            _ => ExprKind::Not(self.clone()),
        };
        Expr::new(kind, self.span())
    }

    pub fn is_truth(&self, holds: bool) -> bool {
        matches!((self.kind(), holds), (ExprKind::And(parts), true) | (ExprKind::Or(parts), false) if parts.is_empty())
    }

    /// The value of a predicate that is plainly true or false.
    pub fn as_truth(&self) -> Option<bool> {
        [true, false].into_iter().find(|&holds| self.is_truth(holds))
    }

    /// That this predicate is true, or that it is false.
    pub fn with_truth(&self, holds: bool) -> Expr {
        if holds { self.clone() } else { self.negated() }
    }

    /// Whether both are one node of one tree, rather than equal.
    pub fn is_same_node(&self, other: &Expr) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn as_symbol(&self) -> Option<SymbolId> {
        match self.kind() {
            ExprKind::Symbol(symbol) => Some(*symbol),
            _ => None,
        }
    }

    pub fn conjuncts(&self) -> Vec<Expr> {
        match self.kind() {
            ExprKind::And(parts) => parts.iter().flat_map(Expr::conjuncts).collect(),
            _ => vec![self.clone()],
        }
    }

    pub fn children(&self) -> Vec<&Expr> {
        let mut children = Vec::new();
        self.for_each_child(|child| children.push(child));
        children
    }

    fn for_each_child<'a>(&'a self, visit: impl FnMut(&'a Expr)) {
        use ExprKind::*;
        match self.kind() {
            Literal(_) | Symbol(_) | Builtin(_) | Given(_) => {}
            Unary(_, only) | Field(only, _) | Bool(only) | Not(only) => {
                [only].into_iter().for_each(visit)
            }
            Binary(_, left, right)
            | Relations(_, left, right)
            | Compare(_, left, right)
            | Implies(left, right)
            | Equivalent(left, right) => [left, right].into_iter().for_each(visit),
            Set(parts) | Sequence(parts) | And(parts) | Or(parts) => parts.iter().for_each(visit),
            Record(fields) | RecordSet(fields) => fields.iter().map(|it| &it.1).for_each(visit),
            If(condition, then, otherwise) => {
                [condition, then, otherwise].into_iter().for_each(visit)
            }
            Quantified(_, binder, body) => binder.conjuncts().iter().chain([body]).for_each(visit),
        }
    }

    /// Calls `visit` on this expression and everything in it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.for_each_child(|child| child.walk(visit));
    }

    pub fn node_count(&self) -> usize {
        let mut count = 0;
        self.walk(&mut |_| count += 1);
        count
    }

    pub fn free_symbols(&self) -> BTreeSet<SymbolId> {
        let mut free = BTreeSet::new();
        self.add_free_symbols(&mut free);
        free
    }

    fn add_free_symbols(&self, free: &mut BTreeSet<SymbolId>) {
        if let ExprKind::Quantified(_, binder, _) = self.kind() {
            let mut inner = BTreeSet::new();
            self.for_each_child(|child| child.add_free_symbols(&mut inner));
            free.extend(inner.into_iter().filter(|symbol| !binder.symbols().contains(symbol)));
        } else {
            free.extend(self.as_symbol());
            self.for_each_child(|child| child.add_free_symbols(free));
        }
    }

    /// This node with the operands that `change` replaces, unless it replaces none. A quantifier
    /// has no operands.
    pub fn with_operands(&self, change: &mut dyn FnMut(&Expr) -> Option<Expr>) -> Option<ExprKind> {
        use ExprKind::*;
        let mut kind = match self.kind() {
            Quantified(..) => return None,
            other => other.clone(),
        };
        let mut is_changed = false;
        let visit = |operand: &mut Expr| {
            if let Some(new) = change(operand) {
                (*operand, is_changed) = (new, true);
            }
        };
        match &mut kind {
            Literal(_) | Symbol(_) | Builtin(_) | Given(_) | Quantified(..) => {}
            Unary(_, a) | Field(a, _) | Bool(a) | Not(a) => [a].into_iter().for_each(visit),
            Binary(_, a, b)
            | Relations(_, a, b)
            | Compare(_, a, b)
            | Implies(a, b)
            | Equivalent(a, b) => [a, b].into_iter().for_each(visit),
            If(a, b, c) => [a, b, c].into_iter().for_each(visit),
            Set(all) | Sequence(all) | And(all) | Or(all) => all.iter_mut().for_each(visit),
            Record(all) | RecordSet(all) => all.iter_mut().map(|(_, it)| it).for_each(visit),
        }
        is_changed.then_some(kind)
    }

    /// As [`with_operands`](Self::with_operands), replacing each.
    pub fn map_operands(&self, change: &mut dyn FnMut(&Expr) -> Expr) -> Expr {
        let kind = self.with_operands(&mut |operand| Some(change(operand)));
        kind.map_or_else(|| self.clone(), |kind| Expr::new(kind, self.span()))
    }

    /// Changes each of the [`children`](Self::children), a quantifier's too. It is the same node
    /// if they all are.
    pub fn map_children(&self, change: &mut dyn FnMut(&Expr) -> Expr) -> Expr {
        let mut changed: Vec<Expr> = self.children().into_iter().map(change).collect();
        if changed.iter().zip(self.children()).all(|(new, old)| new.is_same_node(old)) {
            return self.clone();
        }
        let ExprKind::Quantified(quantifier, binder, _) = self.kind() else {
            let mut changed = changed.into_iter();
            return self.map_operands(&mut |_| changed.next().expect("each operand is a child"));
        };
        let body = changed.pop().expect("the body is the last child");
        let predicate = Expr::and(changed, binder.predicate().span());
        let binder = Binder::new(binder.symbols().to_vec(), &predicate);
        Expr::new(ExprKind::Quantified(*quantifier, Box::new(binder), body), self.span())
    }

    /// Replaces, all at once, each free symbol for which `replacement` has an expression.
    pub fn substitute(&self, replacement: &dyn Fn(SymbolId) -> Option<Expr>) -> Expr {
        use ExprKind::*;
        let kind = match self.kind() {
            Literal(_) | Builtin(_) | Given(_) => return self.clone(),
            Symbol(symbol) => return replacement(*symbol).unwrap_or_else(|| self.clone()),
            Quantified(quantifier, binder, body) => {
                let unless_bound = |symbol| {
                    if binder.symbols().contains(&symbol) { None } else { replacement(symbol) }
                };
                let predicate = binder.predicate().substitute(&unless_bound);
                let binder = Binder::new(binder.symbols().to_vec(), &predicate);
                Quantified(*quantifier, Box::new(binder), body.substitute(&unless_bound))
            }
            other => self
                .with_operands(&mut |operand| Some(operand.substitute(replacement)))
                .unwrap_or_else(|| other.clone()),
        };
        Expr::new(kind, self.span())
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.is_same_node(other) || self.kind() == other.kind()
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind().hash(state);
    }
}
