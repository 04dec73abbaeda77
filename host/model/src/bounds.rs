//! The bounds that a model does not state, and what in it depends on them.
//!
//! Tests need an end for every integer and a size for every set. A proof may rely on neither,
//! unless the model or the settings give it.

use std::collections::BTreeSet;

use crate::{
    Action, ActionKind, BinaryOp, Builtin, Domain, Domains, Expr, ExprKind, Instance, Model,
    Quantifier, Range, SetId, Sizing, SymbolId, Type, Value,
};

/// The bits of an `i64`, and of the widest integer that an `i128` can add to itself, without the sign.
const WORD_BITS: u32 = 63;
const MAX_BITS: u32 = 126;

/// The values of `MININT` and `MAXINT`, and the size of a deferred set that nothing else sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub min_int: i64,
    pub max_int: i64,
    pub set_size: u32,
    /// ProB's meaning: its preferences count, and the model is taken to state all these bounds.
    pub is_prob: bool,
    /// Whether the settings give `min_int` and `max_int`. Integers then end there.
    pub is_configured: [bool; 2],
    /// ProB's preferences, where they are narrower. They only decide the binding's types.
    pub preferred: Option<(i64, i64)>,
    /// Whether the reader has written `INT` for the integers that have no range.
    pub is_int_assumed: bool,
    /// In [`Instance::unbounded`], the bits of an integer that nothing bounds.
    pub horizon_bits: Option<u32>,
}

impl Bounds {
    pub const PROB: Bounds =
        Bounds { min_int: -1, max_int: 3, set_size: 2, is_prob: true, ..Bounds::DEFAULT };
    const DEFAULT: Bounds = Bounds {
        min_int: i32::MIN as i64,
        max_int: i32::MAX as i64,
        set_size: 3,
        is_prob: false,
        is_configured: [false; 2],
        preferred: None,
        is_int_assumed: false,
        horizon_bits: None,
    };

    /// With what the settings give.
    pub fn configured(self, min_int: Option<i64>, max_int: Option<i64>) -> Bounds {
        Bounds {
            min_int: min_int.unwrap_or(self.min_int),
            max_int: max_int.unwrap_or(self.max_int),
            is_configured: [min_int.is_some(), max_int.is_some()],
            ..self
        }
    }

    /// Where an integer that nothing bounds is known to end.
    pub fn stated(&self) -> Range {
        let [has_min, has_max] = self.is_configured.map(|it| it || self.is_prob);
        Range {
            min: has_min.then_some(self.min_int.into()),
            max: has_max.then_some(self.max_int.into()),
        }
    }

    /// Where the solver takes a variable that nothing bounds to end.
    pub fn horizon(&self) -> (i128, i128) {
        let size = 1 << self.horizon_bits.unwrap_or(WORD_BITS);
        (-size, size - 1)
    }

    /// Where it takes a parameter or a choice that nothing bounds to end.
    pub(crate) fn of_choices(&self) -> (i128, i128) {
        match self.horizon_bits {
            Some(_) => self.stated().closed(self.horizon()),
            None => (self.min_int.into(), self.max_int.into()),
        }
    }
}

impl Default for Bounds {
    fn default() -> Self {
        Bounds::DEFAULT
    }
}

impl Instance {
    /// The bounds with which no integer ends at an unstated `MININT` or `MAXINT`, unless these
    /// bounds already are such.
    pub(crate) fn open_bounds(&self) -> Option<Bounds> {
        let (model, own) = (&*self.model, self.model.bounds);
        if own.is_prob || own.horizon_bits.is_some() {
            return None;
        }
        let bits = (self.widest_number() + 2).clamp(WORD_BITS, MAX_BITS);
        let open = Bounds { horizon_bits: Some(bits), preferred: None, ..own };
        let is_cut = |it: &Domain| it.closed(own.of_choices()) != it.closed(open.of_choices());
        let mut differs = own.preferred.is_some() || bits > WORD_BITS;
        let mut domains = Domains::new(self);
        domains.narrow(&model.variables, &model.invariant);
        let mut choose = |symbols: &[SymbolId], conjuncts: &[Expr]| {
            domains.narrow(symbols, conjuncts);
            symbols.iter().any(|&symbol| is_cut(domains.get(symbol)))
        };
        if model.bounds.is_int_assumed {
            model.walk_expressions(&mut |it| {
                differs |= *it.kind() == ExprKind::Builtin(Builtin::Int)
            });
            return differs.then_some(open);
        }
        differs |= self.constants.is_empty() && choose(&model.constants, &model.properties);
        for operation in &model.operations {
            differs |= choose(&operation.parameters, operation.inputs.conjuncts());
        }
        for body in model.bodies() {
            body.walk(&mut |action| {
                if let ActionKind::Any(binder, _) = &action.kind {
                    differs = differs || choose(binder.symbols(), binder.conjuncts());
                }
            });
        }
        model.walk_expressions(&mut |expr| {
            if let ExprKind::Quantified(Quantifier::Exists, binder, _) = expr.kind() {
                differs = differs || choose(binder.symbols(), binder.conjuncts());
            }
        });
        differs.then_some(open)
    }

    /// The bits of the largest number that the model mentions.
    fn widest_number(&self) -> u32 {
        let (model, mut evaluator, mut bits) = (&*self.model, self.evaluator(), 0);
        model.walk_expressions(&mut |expr| {
            let is_number = match expr.kind() {
                ExprKind::Literal(Value::Int(_)) => true,
                ExprKind::Symbol(symbol) => model[*symbol].ty == Type::Int,
                ExprKind::Binary(operator, ..) => {
                    matches!(operator, BinaryOp::Power | BinaryOp::Multiply)
                }
                _ => false,
            };
            if is_number && let Ok(Value::Int(number)) = evaluator.evaluate(expr) {
                bits = bits.max(number.bits());
            }
        });
        bits.min(MAX_BITS.into()) as u32
    }
}

impl Model {
    fn bodies(&self) -> impl Iterator<Item = &Action> {
        self.operations.iter().map(|it| &it.body).chain([&self.initialisation])
    }

    fn walk_expressions<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        let clauses = self.properties.iter().chain(&self.invariant).chain(&self.assertions);
        clauses.for_each(|clause| clause.walk(visit));
        self.bodies().for_each(|body| walk_action(body, visit));
    }

    /// Whether `set` is deferred, and neither the model nor the settings state its size.
    pub fn is_unsized(&self, set: SetId) -> bool {
        matches!(self[set].sizing, Sizing::Default | Sizing::Preferred) && !self.bounds.is_prob
    }

    fn all_unsized_sets(&self) -> Vec<SetId> {
        (0..).map(SetId).take(self.sets.len()).filter(|&it| self.is_unsized(it)).collect()
    }

    /// The constants whose values may go with the size of such a set, and the properties that
    /// are about either.
    pub fn open_constants(&self) -> (BTreeSet<SymbolId>, Vec<&Expr>) {
        let sets = self.all_unsized_sets();
        let has_set = |&symbol: &SymbolId| sets.iter().any(|&set| self[symbol].ty.mentions(set));
        let mut open: BTreeSet<SymbolId> = self.constants.iter().copied().filter(has_set).collect();
        let mentions = |it| (it, Mentions::of(std::slice::from_ref(it), None));
        let (mut rest, mut properties): (Vec<_>, _) =
            (self.properties.iter().map(mentions).collect(), Vec::new());
        while let Some(next) = rest.iter().position(|(_, it)| {
            sets.iter().any(|set| it.sets.contains(set)) || !it.symbols.is_disjoint(&open)
        }) {
            let (property, _) = rest.remove(next);
            open.extend(property.free_symbols());
            properties.push(property);
        }
        (open, properties)
    }

    /// The deferred sets of no stated size on which a proof about `predicates` and `action` may
    /// depend. One about reachable states also depends on all that writes their variables.
    pub fn unsized_sets(
        &self,
        predicates: &[Expr],
        action: Option<&Action>,
        is_about_reachable: bool,
    ) -> Vec<SetId> {
        let mut sets = self.all_unsized_sets();
        if sets.is_empty() {
            return sets;
        }
        // Each part of the model, with the symbols through which it bears on others.
        let clause = |it: &Expr| (it.free_symbols(), Mentions::of(std::slice::from_ref(it), None));
        let mut parts: Vec<_> = self.properties.iter().chain(&self.invariant).map(clause).collect();
        if is_about_reachable {
            let starts = match &self.initialisation.kind {
                ActionKind::Parallel(parts) => parts,
                _ => std::slice::from_ref(&self.initialisation),
            };
            let writers = self.operations.iter().map(|it| &it.body).chain(starts);
            parts.extend(writers.map(|it| (it.writes(), Mentions::of(&[], Some(it)))));
        }
        let mut all = Mentions::of(predicates, action);
        while let Some(next) = parts.iter().position(|(links, _)| !links.is_disjoint(&all.symbols))
        {
            let (_, more) = parts.swap_remove(next);
            all.symbols.extend(more.symbols);
            all.sets.extend(more.sets);
        }
        sets.retain(|set| {
            all.sets.contains(set) || all.symbols.iter().any(|&it| self[it].ty.mentions(*set))
        });
        sets
    }
}

fn walk_action<'a>(action: &'a Action, visit: &mut impl FnMut(&'a Expr)) {
    action.walk(&mut |inner| inner.expressions().into_iter().for_each(|it| it.walk(visit)));
}

#[derive(Default)]
struct Mentions {
    symbols: BTreeSet<SymbolId>,
    sets: BTreeSet<SetId>,
}

impl Mentions {
    fn of(predicates: &[Expr], action: Option<&Action>) -> Mentions {
        let mut all = Mentions::default();
        let mut note = |expr: &Expr| match expr.kind() {
            ExprKind::Symbol(symbol) => all.symbols.extend([symbol]),
            ExprKind::Given(set) => all.sets.extend([set]),
            _ => {}
        };
        predicates.iter().for_each(|it| it.walk(&mut note));
        action.into_iter().for_each(|it| walk_action(it, &mut note));
        all
    }
}
