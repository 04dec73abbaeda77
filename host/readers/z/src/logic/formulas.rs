//! The symbols of a specification's formulas, substitution, and the budget for building them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use hil_model::{Diagnostic, Expr, ExprKind, Name, Role, Span, SymbolId, Type};

use crate::types::{Ty, Types};

/// Nodes built or copied for one paragraph or operation, and for the whole specification.
/// Each schema may double the one before, so a short text can stand for a vast formula.
const MAX_WORK_AT_ONCE: usize = 2_000_000;
const MAX_WORK: usize = 20_000_000;
const MAX_DEPTH: usize = 2_000;

pub type Values = BTreeMap<SymbolId, Expr>;

/// A symbol whose type may still be unknown.
#[derive(Clone)]
pub struct Draft {
    pub name: Name,
    pub role: Role,
    pub ty: Ty,
    pub span: Span,
}

#[derive(Default)]
pub struct Formulas {
    pub types: Types,
    pub symbols: Vec<Draft>,
    /// By the number of symbols that are bound around them, their name and their type.
    pub(super) shared: HashMap<(usize, Name, Type), SymbolId>,
    work: usize,
    work_before: usize,
}

impl std::ops::Index<SymbolId> for Formulas {
    type Output = Draft;

    fn index(&self, symbol: SymbolId) -> &Draft {
        &self.symbols[symbol.index()]
    }
}

impl Formulas {
    pub fn declare(&mut self, name: Name, role: Role, ty: Ty, span: Span) -> SymbolId {
        self.spend(1);
        self.symbols.push(Draft { name, role, ty, span });
        SymbolId(self.symbols.len() as u32 - 1)
    }

    /// Another symbol like `symbol`.
    pub fn copy(&mut self, symbol: SymbolId, role: Role) -> SymbolId {
        let Draft { name, ty, span, .. } = self[symbol].clone();
        self.declare(name, role, ty, span)
    }

    pub fn mention(&self, symbol: SymbolId) -> Expr {
        Expr::symbol(symbol, self[symbol].span)
    }

    /// Starts on the next paragraph or operation.
    pub fn renew_budget(&mut self) {
        self.work_before = self.work;
    }

    /// Whether the budget is spent. Formulas built after that are wrong, and must be discarded.
    pub fn is_exhausted(&self) -> bool {
        self.work > MAX_WORK || self.work - self.work_before > MAX_WORK_AT_ONCE
    }

    pub fn within_limits(&self, span: Span) -> Result<(), Diagnostic> {
        if !self.is_exhausted() {
            return Ok(());
        }
        Err(Diagnostic::error("this is too big, once its schemas and definitions are expanded")
            .at(span)
            .help("use fewer copies of each schema, or split the specification"))
    }

    pub fn spend(&mut self, work: usize) {
        self.work += work.min(MAX_WORK);
    }

    /// Charges the budget for one more copy of `expr`.
    pub fn weigh(&mut self, expr: &Expr) {
        let mut pending = vec![(expr, 0)];
        while let Some((expr, depth)) = pending.pop().filter(|_| !self.is_exhausted()) {
            self.spend(if depth > MAX_DEPTH { MAX_WORK } else { 1 });
            pending.extend(expr.children().into_iter().map(|child| (child, depth + 1)));
        }
    }

    /// Replaces free symbols, all at once, and simplifies what that changes.
    pub fn substitute(&mut self, expr: &Expr, values: &Values) -> Expr {
        values.values().for_each(|value| self.weigh(value));
        if self.is_exhausted() || values.is_empty() {
            return expr.clone();
        }
        let exposed = values.values().flat_map(Expr::free_symbols).collect();
        self.replace(expr, values, &exposed).unwrap_or_else(|| expr.clone())
    }

    /// `None` if nothing changes. A quantifier must not capture the `exposed` symbols.
    fn replace(
        &mut self,
        expr: &Expr,
        values: &Values,
        exposed: &BTreeSet<SymbolId>,
    ) -> Option<Expr> {
        self.spend(1);
        match expr.kind() {
            _ if self.is_exhausted() => None,
            ExprKind::Symbol(symbol) => {
                let value = values.get(symbol)?;
                self.weigh(value);
                Some(value.as_symbol().map_or(value.clone(), |it| Expr::symbol(it, expr.span())))
            }
            ExprKind::Quantified(quantifier, binder, body) => {
                self.weigh(expr);
                let value = |symbol| Some((symbol, values.get(&symbol)?.clone()));
                let mut inner: Values = expr.free_symbols().into_iter().filter_map(value).collect();
                if inner.is_empty() {
                    return None;
                }
                let mut symbols = binder.symbols().to_vec();
                for symbol in symbols.iter_mut().filter(|symbol| exposed.contains(symbol)) {
                    let captured = std::mem::replace(symbol, self.copy(*symbol, Role::Bound));
                    inner.insert(captured, self.mention(*symbol));
                }
                let [predicate, body] = [binder.predicate(), body].map(|part| {
                    self.replace(part, &inner, exposed).unwrap_or_else(|| part.clone())
                });
                Some(self.quantified(*quantifier, symbols, predicate, body, expr.span()))
            }
            _ => {
                let kind = expr.with_operands(&mut |part| self.replace(part, values, exposed))?;
                Some(self.build(kind, expr.span()))
            }
        }
    }
}
