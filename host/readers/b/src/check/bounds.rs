//! Settles `MININT`, `MAXINT` and the sizes of deferred sets.

use std::collections::BTreeSet;

use hil_model::{
    Bounds, Comparison, Diagnostic, Evaluator, Expr, ExprKind, Model, Name, SetId, Sizing, UnaryOp,
    Value, did_you_mean,
};

use super::Checker;
use crate::ReadOptions;
use crate::syntax::{Machine, TermKind};

const MAX_SET_SIZE: i64 = 100_000;

/// Whether a definition of this name sets a bound, as it does in ProB.
pub fn is_preference(name: &str) -> bool {
    matches!(name, "SET_PREF_MININT" | "SET_PREF_MAXINT" | "SET_PREF_DEFAULT_SETSIZE")
        || name.starts_with("scope_")
}

/// The user's options come first, then what the model says, then the defaults.
pub(super) fn apply(
    checker: &mut Checker,
    model: &mut Model,
    top: &Machine,
    options: &ReadOptions,
) {
    let preference = |model: &Model, wanted: &str| {
        let (_, term) = top.preferences.iter().find(|(ident, _)| &*ident.name == wanted)?;
        if let TermKind::Set(elements) = &*term.kind {
            return Some(elements.len() as i64);
        }
        let mut blank = Checker::default();
        let (expr, _) = blank.expression(term);
        let is_closed = !blank.has_errors() && blank.symbols.is_empty();
        let number = is_closed
            .then(|| Evaluator::new(model).evaluate(&expr).ok())
            .flatten()
            .and_then(|value| match value {
                Value::Set(range) => Some(range.len() as i64),
                other => small(&other),
            });
        if number.is_none() {
            checker.error(
                format!("`{wanted}` is not a usable number"),
                term.span,
                "write a number that fits 64 bits, such as `2**31 - 1`",
            );
        }
        number
    };
    let errors = settle(model, options, preference);
    checker.diagnostics.extend(errors);
}

impl ReadOptions {
    /// Bounds a model from a notation that has no preferences of its own. Returns the errors.
    pub fn apply(&self, model: &mut Model) -> Vec<Diagnostic> {
        settle(model, self, |_, _| None)
    }
}

fn settle(
    model: &mut Model,
    options: &ReadOptions,
    mut preference: impl FnMut(&Model, &str) -> Option<i64>,
) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let own = options.defaults.configured(options.min_int, options.max_int);
    let min_int = options.min_int.or_else(|| preference(model, "SET_PREF_MININT"));
    let max_int = options.max_int.or_else(|| preference(model, "SET_PREF_MAXINT"));
    model.bounds = with_preferences(own, min_int, max_int);
    let default_size = preference(model, "SET_PREF_DEFAULT_SETSIZE");

    let deferred: Vec<SetId> = (0..)
        .map(SetId)
        .take(model.sets.len())
        .filter(|&set| model[set].sizing == Sizing::Default)
        .collect();
    let mut sizes = Vec::new();
    for &set in &deferred {
        let name = &model[set].name;
        let (exact, at_least) = stated_size(model, set);
        let from_options = options.set_sizes.get(&**name).map(|&size| size.into());
        let mut scope = || preference(model, &format!("scope_{name}"));
        let fallback = default_size.unwrap_or(options.defaults.set_size.into()).max(at_least);
        let sized = (from_options.map(|size| (size, Sizing::Configured)))
            .or(exact.map(|size| (size, Sizing::Stated)))
            .or_else(|| scope().or(default_size.and(Some(fallback))).zip(Some(Sizing::Preferred)));
        sizes.push(sized.unwrap_or((fallback, Sizing::Default)));
    }
    for (&set, (size, sizing)) in deferred.iter().zip(sizes) {
        if (1..=MAX_SET_SIZE).contains(&size) {
            name_elements(model, set, size, sizing);
        } else {
            let message = format!("`{}` cannot have {size} elements", model[set].name);
            let help = format!("a deferred set has from 1 to {MAX_SET_SIZE}");
            errors.push(Diagnostic::error(message).at(model[set].span).help(help));
        }
    }
    let names = || deferred.iter().map(|&set| &*model[set].name);
    for unknown in options.set_sizes.keys().filter(|name| !names().any(|known| known == *name)) {
        let error = Diagnostic::error(format!(
            "a size is set for `{unknown}`, which is not a deferred set of `{}`",
            model.name
        ));
        let help = did_you_mean(unknown, names())
            .unwrap_or_else(|| "remove it from `set_sizes` in hil.toml".to_owned());
        errors.push(error.at(model.span).help(help));
    }
    errors
}

/// A preference is meant for animation, so only with ProB's meaning does it narrow the integers.
fn with_preferences(own: Bounds, min_int: Option<i64>, max_int: Option<i64>) -> Bounds {
    let preferred = (min_int.unwrap_or(own.min_int), max_int.unwrap_or(own.max_int));
    let (min_int, max_int) = match own.is_prob {
        true => preferred,
        false => (preferred.0.min(own.min_int), preferred.1.max(own.max_int)),
    };
    let preferred = Some(preferred).filter(|&it| it != (min_int, max_int));
    Bounds { min_int, max_int, preferred, ..own }
}

fn small(value: &Value) -> Option<i64> {
    if let Value::Int(number) = value { number.to_i64() } else { None }
}

/// The size that the properties fix for a set, and the least that they allow.
fn stated_size(model: &Model, set: SetId) -> (Option<i64>, i64) {
    let (mut exact, mut at_least) = (None, 1);
    for (left, comparison, right) in comparisons(model) {
        match (left.kind(), comparison, right.kind()) {
            (ExprKind::Unary(UnaryOp::Card, inner), ..)
                if *inner.kind() == ExprKind::Given(set) =>
            {
                match (comparison, number(model, right)) {
                    (Comparison::Equal, Some(size)) => exact = Some(size),
                    (Comparison::AtLeast, Some(size)) => at_least = at_least.max(size),
                    (Comparison::Greater, Some(size)) => {
                        at_least = at_least.max(size.saturating_add(1))
                    }
                    _ => {}
                }
            }
            // `S = {a, b, c}` with constants is how Event-B writes an enumeration.
            (ExprKind::Given(given), Comparison::Equal, ExprKind::Set(elements))
                if *given == set =>
            {
                exact = exact.or(Some(elements.len() as i64));
            }
            _ => {}
        }
    }
    (exact, at_least)
}

/// The properties that are comparisons, each way round.
fn comparisons(model: &Model) -> impl Iterator<Item = (&Expr, Comparison, &Expr)> {
    let both_ways = model.properties.iter().filter_map(|property| match property.kind() {
        ExprKind::Compare(comparison, left, right) => {
            Some([(left, *comparison, right), (right, comparison.mirrored()?, left)])
        }
        _ => None,
    });
    both_ways.flatten()
}

/// The value of an expression whose constants the properties equate with numbers.
fn number(model: &Model, expr: &Expr) -> Option<i64> {
    let definition = |symbol| {
        let defines = |(left, comparison, right): &(&Expr, Comparison, &Expr)| {
            left.as_symbol() == Some(symbol)
                && *comparison == Comparison::Equal
                && right.free_symbols().is_empty()
        };
        comparisons(model).find(defines).map(|(_, _, value)| value.clone())
    };
    let closed = expr.substitute(&definition);
    let mut needs_sizes = false;
    closed.walk(&mut |part| {
        needs_sizes |=
            matches!(part.kind(), ExprKind::Given(set) if model[*set].elements.is_empty())
    });
    if needs_sizes { None } else { small(&Evaluator::new(model).evaluate(&closed).ok()?) }
}

/// `DOOR1`, `DOOR2` and so on, as in ProB, unless the model uses one of those names itself.
fn name_elements(model: &mut Model, set: SetId, size: i64, sizing: Sizing) {
    let in_sets = model.sets.iter().flat_map(|set| set.elements.iter().chain([&set.name]));
    let taken: BTreeSet<&Name> =
        model.symbols.iter().map(|symbol| &symbol.name).chain(in_sets).collect();
    let mut stem = model[set].name.to_string();
    let elements = loop {
        let names: Vec<Name> = (1..=size).map(|number| format!("{stem}{number}").into()).collect();
        if !names.iter().any(|name| taken.contains(name)) {
            break names;
        }
        stem.push('_');
    };
    let set = &mut model.sets[usize::from(set.0)];
    set.elements = elements;
    set.sizing = sizing;
}
