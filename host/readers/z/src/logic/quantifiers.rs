//! Builds quantifiers, without the symbols that an equation defines: the one-point rule.

use std::collections::{BTreeMap, BTreeSet};

use hil_model::{
    BinaryOp, Binder, Comparison, Expr, ExprKind, Name, Quantifier, Role, Span, SymbolId, Value,
};
use itertools::Itertools;

use super::forms::{all, any, empty_set, guards_first, implies, mentions, sides};
use super::formulas::{Formulas, Values};
use crate::types::Ty;

impl Formulas {
    /// Values that `conjuncts` force on some of `unknowns`, and that mention none of `excluded`.
    /// They can be substituted all at once.
    pub fn definitions(
        &mut self,
        conjuncts: &[Expr],
        unknowns: &[SymbolId],
        excluded: &[SymbolId],
    ) -> Values {
        let mut candidates = Vec::new();
        let mut fields: BTreeMap<SymbolId, BTreeMap<Name, Expr>> = BTreeMap::new();
        for (pattern, value) in conjuncts.iter().flat_map(sides) {
            self.match_pattern(pattern, value, &mut candidates);
            if let ExprKind::Field(record, name) = pattern.kind()
                && let Some(record) = record.as_symbol()
            {
                fields.entry(record).or_default().entry(name.clone()).or_insert(value.clone());
            }
        }
        for (record, fields) in fields {
            let Ty::Binding(needed) = self.types.solved(&self[record].ty) else { continue };
            if needed.len() == fields.len() {
                let whole = ExprKind::Record(fields.into_iter().collect());
                candidates.push((record, Expr::new(whole, self[record].span)));
            }
        }
        // Solving `n + 1 = e` for `n` is the last resort.
        for (sum, value) in conjuncts.iter().flat_map(sides) {
            let ExprKind::Binary(BinaryOp::Add, left, right) = sum.kind() else { continue };
            for (term, rest) in [(left, right), (right, left)] {
                candidates.extend(
                    term.as_symbol().map(|it| (it, value.binary(BinaryOp::Subtract, rest))),
                );
            }
        }
        let (mut values, mut used) = (Values::new(), BTreeSet::new());
        for (symbol, value) in candidates.into_iter().filter(|(it, _)| unknowns.contains(it)) {
            let free = value.free_symbols();
            let is_barred =
                |it: &SymbolId| *it == symbol || values.contains_key(it) || excluded.contains(it);
            if !values.contains_key(&symbol)
                && !used.contains(&symbol)
                && !free.iter().any(is_barred)
            {
                values.insert(symbol, value);
                used.extend(free);
            }
        }
        values
    }

    fn match_pattern(&mut self, pattern: &Expr, value: &Expr, all: &mut Vec<(SymbolId, Expr)>) {
        match pattern.kind() {
            ExprKind::Symbol(symbol) => all.push((*symbol, value.clone())),
            ExprKind::Record(fields) => {
                for (name, part) in fields {
                    let selected = self.select(value, name);
                    self.match_pattern(part, &selected, all);
                }
            }
            _ => {}
        }
    }

    /// The symbols that no equation defines, with the predicate and the body over those alone.
    fn one_point(
        &mut self,
        mut symbols: Vec<SymbolId>,
        mut predicate: Expr,
        mut body: Expr,
    ) -> (Vec<SymbolId>, Expr, Expr) {
        loop {
            let values = self.definitions(&predicate.conjuncts(), &symbols, &[]);
            if values.is_empty() || self.is_exhausted() {
                return (symbols, predicate, body);
            }
            symbols.retain(|symbol| !values.contains_key(symbol));
            [predicate, body] = [predicate, body].map(|part| self.substitute(&part, &values));
        }
    }

    /// The inside of a quantifier, over symbols that stand nowhere else.
    pub fn opened(&mut self, binder: &Binder, body: &Expr) -> (Vec<SymbolId>, Expr, Expr) {
        let symbols = binder.symbols().iter().map(|&it| self.copy(it, Role::Bound)).collect_vec();
        let copies = symbols.iter().map(|&symbol| self.mention(symbol));
        let values = binder.symbols().iter().copied().zip(copies).collect();
        (symbols, self.substitute(binder.predicate(), &values), self.substitute(body, &values))
    }

    /// The same formula, in which quantifiers that are written alike are equal.
    pub fn with_shared_binders(&mut self, expr: &Expr) -> Expr {
        self.weigh(expr);
        if self.is_exhausted() { expr.clone() } else { self.sharing(expr, &mut Vec::new()) }
    }

    fn sharing(&mut self, expr: &Expr, scope: &mut Vec<(SymbolId, SymbolId)>) -> Expr {
        let (span, outer) = (expr.span(), scope.len());
        match expr.kind() {
            ExprKind::Symbol(symbol) => {
                let bound = scope.iter().rfind(|(own, _)| own == symbol);
                Expr::symbol(bound.map_or(*symbol, |&(_, shared)| shared), span)
            }
            ExprKind::Quantified(quantifier, binder, body) => {
                for &own in binder.symbols() {
                    let key =
                        (scope.len(), self[own].name.clone(), self.types.in_model(&self[own].ty));
                    let shared = self
                        .shared
                        .get(&key)
                        .copied()
                        .unwrap_or_else(|| self.copy(own, Role::Bound));
                    self.shared.insert(key, shared);
                    scope.push((own, shared));
                }
                let [predicate, body] =
                    [binder.predicate(), body].map(|it| self.sharing(it, scope));
                let symbols = scope.drain(outer..).map(|(_, shared)| shared).collect();
                self.bound(*quantifier, symbols, &predicate, body, span)
            }
            _ => expr.map_operands(&mut |part| self.sharing(part, scope)),
        }
    }

    pub fn exists(&mut self, symbols: Vec<SymbolId>, predicate: Expr, span: Span) -> Expr {
        let (mut symbols, predicate, body) =
            self.one_point(symbols, predicate, Expr::truth(true, span));
        self.weigh(&predicate);
        if self.is_exhausted() {
            return body;
        }
        // No type is empty, so a symbol that nothing mentions has a value.
        let free = predicate.free_symbols();
        symbols.retain(|symbol| free.contains(symbol));
        let (inner, outer): (Vec<Expr>, Vec<Expr>) =
            predicate.conjuncts().into_iter().partition(|it| mentions(it, &symbols));
        let has_equations = |conjunct: &&Expr| {
            let cases = conjunct.children().into_iter().flat_map(Expr::conjuncts).collect_vec();
            matches!(conjunct.kind(), ExprKind::Or(_))
                && !self.definitions(&cases, &symbols, &[]).is_empty()
        };
        let rest = match inner.iter().filter(has_equations).exactly_one().ok() {
            _ if inner.is_empty() => body,
            Some(disjunction) => {
                let case = |case: &Expr| {
                    let chosen = inner.iter().map(|it| if it == disjunction { case } else { it });
                    self.exists(symbols.clone(), all(chosen.cloned(), span), span)
                };
                any(disjunction.children().into_iter().map(case), disjunction.span())
            }
            None => self.bound(Quantifier::Exists, symbols, &all(inner, span), body, span),
        };
        all(outer.into_iter().chain([rest]), span)
    }

    pub fn quantified(
        &mut self,
        quantifier: Quantifier,
        symbols: Vec<SymbolId>,
        predicate: Expr,
        body: Expr,
        span: Span,
    ) -> Expr {
        use Quantifier::*;
        if quantifier == Exists {
            return self.exists(symbols, predicate, span);
        }
        if quantifier == Lambda {
            return self.bound(quantifier, symbols, &predicate, body, span);
        }
        let (rest, condition, value) =
            self.one_point(symbols.clone(), predicate.clone(), body.clone());
        let is_decided = condition.is_truth(false) || rest.is_empty();
        let only_if = |set| ExprKind::If(condition.clone(), set, empty_set(span));
        match quantifier {
            ForAll if is_decided || value.is_truth(true) => implies(condition, value, span),
            Union if is_decided => self.build(only_if(value), span),
            Comprehension if is_decided => {
                self.build(only_if(Expr::new(ExprKind::Set(vec![value]), span)), span)
            }
            Let if rest.is_empty() && condition.is_truth(true) => value,
            ForAll | Union => self.bound(quantifier, rest, &condition, value, span),
            _ => self.bound(quantifier, symbols, &predicate, body, span),
        }
    }

    /// `\{ symbols | predicate @ element \}`
    pub fn set_of(
        &mut self,
        symbols: Vec<SymbolId>,
        predicate: Expr,
        element: Expr,
        span: Span,
    ) -> Expr {
        let parts = symbols.iter().map(|&symbol| self.mention(symbol));
        if !symbols.is_empty() && element == Expr::tuple(parts) {
            return self.quantified(Quantifier::Comprehension, symbols, predicate, element, span);
        }
        let singleton = Expr::new(ExprKind::Set(vec![element]), span);
        self.quantified(Quantifier::Union, symbols, predicate, singleton, span)
    }

    /// `(\mu symbols | predicate @ value)`, which is ill defined unless there is just one.
    pub fn the(
        &mut self,
        symbols: Vec<SymbolId>,
        predicate: Expr,
        value: Expr,
        span: Span,
    ) -> Expr {
        let definitions = self.definitions(&predicate.conjuncts(), &symbols, &symbols);
        if !symbols.is_empty() && definitions.len() == symbols.len() {
            // The evaluator finds each symbol by a plain equation, and not by a pattern.
            let equation = |(&symbol, value): (&SymbolId, &Expr)| {
                self.mention(symbol).compare(Comparison::Equal, value)
            };
            let equations = definitions.iter().map(equation).collect_vec();
            let condition = self.substitute(&predicate, &definitions);
            let predicate = all(equations.into_iter().chain([condition]), span);
            return self.quantified(Quantifier::Let, symbols, predicate, value, span);
        }
        let key = Expr::literal(Value::Bool(true), span);
        let pair = key.binary(BinaryOp::Maplet, &value);
        self.set_of(symbols, predicate, pair, span).binary(BinaryOp::Apply, &key)
    }

    fn bound(
        &mut self,
        quantifier: Quantifier,
        symbols: Vec<SymbolId>,
        predicate: &Expr,
        body: Expr,
        span: Span,
    ) -> Expr {
        self.weigh(predicate);
        self.spend(symbols.len() * (symbols.len() + predicate.children().len()) / 4);
        if self.is_exhausted() {
            return body;
        }
        let binder = Binder::new(symbols, &Expr::and(guards_first(predicate), predicate.span()));
        Expr::new(ExprKind::Quantified(quantifier, binder.into(), body), span)
    }
}
