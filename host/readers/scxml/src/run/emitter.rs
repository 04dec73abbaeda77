//! What all runs of one operation share: its symbols, and what is known of the state before it.

use std::collections::BTreeMap;

use hil_model::{
    Binder, Comparison, Diagnostic, Expr, ExprKind, Quantifier, Role, Span, Symbol, SymbolId, Type,
};
use hil_solver::Budget;
use indexmap::IndexMap;
use itertools::Itertools;

use crate::feasibility::Feasibility;
use crate::layout::{Layout, typing};
use crate::names::Names;
use crate::terms::{boolean, is_true};

/// No further microstep is made once an operation has this many. Planning a `LET` is quadratic.
const MAX_DEFINITIONS: usize = 3_000;

pub struct Emitter<'a> {
    pub layout: &'a Layout<'a>,
    pub symbols: &'a mut Vec<Symbol>,
    pub feasibility: Feasibility,
    /// The solver's work that is left for the whole chart.
    pub budget: &'a mut Budget,
    /// The first reason for which the chart cannot be a model.
    pub error: Option<Diagnostic>,
    /// By field of `_event.data`, each with its type and range.
    pub parameters: BTreeMap<String, (SymbolId, Expr)>,
    /// The results that hold what sent events carry, by event and name.
    pub payloads: BTreeMap<(String, String), SymbolId>,
    event: &'a str,
    names: Names,
    /// Symbols that stand for long expressions. Each mentions only those before it.
    definitions: IndexMap<SymbolId, Expr>,
}

impl<'a> Emitter<'a> {
    pub fn new(
        layout: &'a Layout<'a>,
        event: &'a str,
        symbols: &'a mut Vec<Symbol>,
        budget: &'a mut Budget,
    ) -> Self {
        let mut feasibility = Feasibility::new();
        // An integer's range is not taken for granted, as the chart may be one that leaves it.
        for &variable in &layout.variables {
            match symbols[variable.index()].ty {
                Type::Bool => feasibility.confine(variable, 0, 1),
                Type::Given(set) => {
                    feasibility.confine(
                        variable,
                        0,
                        layout.sets[usize::from(set.0)].elements.len() as i128 - 1,
                    );
                }
                _ => {}
            }
        }
        let (parameters, payloads, definitions) = Default::default();
        let names = layout.names.clone();
        Emitter {
            layout,
            symbols,
            feasibility,
            budget,
            error: None,
            parameters,
            payloads,
            event,
            names,
            definitions,
        }
    }

    pub fn add(&mut self, name: &str, kind: &str, role: Role, ty: Type, span: Span) -> SymbolId {
        self.symbols.push(Symbol { name: self.names.derived(name, kind), role, ty, span });
        SymbolId(self.symbols.len() as u32 - 1)
    }

    pub fn fail(&mut self, error: Diagnostic) {
        self.error.get_or_insert(error);
    }

    pub fn is_full(&self) -> bool {
        self.definitions.len() >= MAX_DEFINITIONS
    }

    pub fn parameter(&mut self, field: &str, ty: &Type, span: Span) -> Expr {
        if !self.parameters.contains_key(field) {
            let symbol = self.add(field, "in", Role::Parameter, ty.clone(), span);
            let range = self.layout.stated_range(&[&format!("{}.{field}", self.event), field]);
            let stated = self.layout.options.bounds.stated();
            let (min, max) = match ty {
                Type::Bool => (0, 1),
                _ => range
                    .map_or(stated.closed((i64::MIN.into(), i64::MAX.into())), |(min, max)| {
                        (min.into(), max.into())
                    }),
            };
            self.feasibility.confine(symbol, min, max);
            let typing = typing(symbol, &self.symbols[symbol.index()], range);
            self.parameters.insert(field.to_owned(), (symbol, typing));
        }
        self.used_as(self.parameters[field].0, ty, span)
    }

    pub fn payload(&mut self, event: &str, name: &str, ty: &Type, span: Span) -> SymbolId {
        let key = (event.to_owned(), name.to_owned());
        let symbol = match self.payloads.get(&key) {
            Some(&symbol) => symbol,
            None => self.add(&format!("{event}_{name}"), "out", Role::Result, ty.clone(), span),
        };
        self.payloads.insert(key, symbol);
        self.used_as(symbol, ty, span);
        symbol
    }

    fn used_as(&mut self, symbol: SymbolId, ty: &Type, span: Span) -> Expr {
        let first = &self.symbols[symbol.index()];
        if first.ty != *ty {
            let error =
                Diagnostic::error("this is a boolean in one place and an integer in another");
            let error = error.at(span).label(first.span, "the other");
            self.fail(error.help("use it in one way; an integer becomes a condition with `!= 0`"));
        }
        Expr::symbol(symbol, span)
    }

    /// A symbol that stands for `value`.
    pub fn define(&mut self, name: &str, ty: Type, value: Expr) -> Expr {
        let (name, span) = (format!("{name}_{}", self.definitions.len() + 1), value.span());
        let symbol = self.add(&name, "let", Role::Bound, ty, span);
        self.feasibility.define(symbol, value.clone());
        self.definitions.insert(symbol, value);
        Expr::symbol(symbol, span)
    }

    /// Binds the defined symbols among `used`, and those that they need. `None` if there are none.
    pub fn binder(&self, used: impl IntoIterator<Item = SymbolId>, span: Span) -> Option<Binder> {
        let (mut pending, mut needed) = (used.into_iter().collect_vec(), BTreeMap::new());
        while let Some(symbol) = pending.pop() {
            if let Some(value) = self.definitions.get(&symbol)
                && needed.insert(symbol, value).is_none()
            {
                pending.extend(value.free_symbols());
            }
        }
        let equation = |(&symbol, &value): (&SymbolId, &&Expr)| {
            Expr::symbol(symbol, value.span()).compare(Comparison::Equal, value)
        };
        let equations = Expr::and(needed.iter().map(equation), span);
        (!needed.is_empty()).then(|| Binder::new(needed.into_keys().collect(), &equations))
    }

    /// The predicate together with the definitions that it needs.
    pub fn closed(&mut self, predicate: &Expr) -> Expr {
        let span = predicate.span();
        let Some(binder) = self.binder(predicate.free_symbols(), span) else {
            return predicate.clone();
        };
        self.budget.spend((binder.symbols().len() as u64).pow(2) / 8);
        let body = boolean(predicate.clone());
        is_true(&Expr::new(ExprKind::Quantified(Quantifier::Let, binder.into(), body), span))
    }
}
