//! Symbols bound by a predicate, with a plan for finding their values.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use crate::{BinaryOp, Builtin, Comparison, Expr, ExprKind, Quantifier, SymbolId, UnaryOp};

/// `x, y` such that `P`: the head of a quantifier or `ANY`, or the inputs of an operation.
#[derive(Clone, Debug)]
pub struct Binder {
    symbols: Vec<SymbolId>,
    predicate: Expr,
    conjuncts: Vec<Expr>,
    /// The conjuncts that mention none of the symbols.
    closed: Vec<usize>,
    stages: Vec<Stage>,
}

/// One loop of the search: draw candidates for a pattern, then test what has become decidable.
#[derive(Clone, Debug)]
pub struct Stage {
    /// A symbol, or a tuple of distinct symbols.
    pub pattern: Expr,
    pub symbols: Vec<SymbolId>,
    /// Where candidates can come from, best first, each with the index of its conjunct.
    pub origins: Vec<(usize, Origin)>,
    pub bounds: Vec<Bound>,
    pub checks: Vec<usize>,
}

#[derive(Clone, Debug)]
pub enum Origin {
    Equal(Expr),
    Member(Expr),
}

/// `pattern COMPARISON limit`, where the comparison is an ordering.
#[derive(Clone, Debug)]
pub struct Bound {
    pub comparison: Comparison,
    pub limit: Expr,
}

/// How many candidates an origin is likely to give.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Yield {
    One,
    Few,
    Exponential,
    AllIntegers,
    WholeType,
}

impl Binder {
    pub fn new(symbols: Vec<SymbolId>, predicate: &Expr) -> Binder {
        let conjuncts = predicate.conjuncts();
        let mut unbound: BTreeSet<SymbolId> = symbols.iter().copied().collect();
        let mut waiting: Vec<(usize, BTreeSet<SymbolId>)> =
            conjuncts.iter().map(Expr::free_symbols).enumerate().collect();
        let mut decidable = |unbound: &BTreeSet<SymbolId>| -> Vec<usize> {
            let ready = waiting.extract_if(.., |(_, needs)| needs.is_disjoint(unbound));
            ready.map(|(index, _)| index).collect()
        };
        let closed = decidable(&unbound);
        let facts: Vec<Fact> = conjuncts.iter().enumerate().flat_map(Fact::read).collect();
        let mut stages = Vec::new();
        while let Some(&fallback) = symbols.iter().find(|symbol| unbound.contains(symbol)) {
            let mut stage = Stage::best(&facts, &unbound, Expr::symbol(fallback, predicate.span()));
            unbound.retain(|symbol| !stage.symbols.contains(symbol));
            stage.checks = decidable(&unbound);
            stages.push(stage);
        }
        Binder { symbols, predicate: predicate.clone(), conjuncts, closed, stages }
    }

    pub fn symbols(&self) -> &[SymbolId] {
        &self.symbols
    }

    pub fn predicate(&self) -> &Expr {
        &self.predicate
    }

    pub fn conjuncts(&self) -> &[Expr] {
        &self.conjuncts
    }

    pub fn closed(&self) -> &[usize] {
        &self.closed
    }

    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }
}

impl Stage {
    /// The index of a conjunct that equates the pattern with a value, and that value.
    pub fn equation(&self) -> Option<(usize, &Expr)> {
        match self.origins.first()? {
            (conjunct, Origin::Equal(value)) => Some((*conjunct, value)),
            (_, Origin::Member(_)) => None,
        }
    }

    fn best(facts: &[Fact], unbound: &BTreeSet<SymbolId>, fallback: Expr) -> Stage {
        let usable: Vec<&Fact> = facts.iter().filter(|fact| fact.is_usable(unbound)).collect();
        let best = usable.iter().min_by_key(|fact| fact.yields());
        let pattern = best.map_or(fallback, |fact| fact.pattern.clone());
        let mut relevant: Vec<&Fact> =
            usable.into_iter().filter(|fact| fact.pattern == pattern).collect();
        relevant.sort_by_key(|fact| fact.yields());
        let (mut origins, mut bounds) = (Vec::new(), Vec::new());
        for &Fact { conjunct, comparison, ref other, .. } in relevant {
            match comparison {
                Comparison::Equal => origins.push((conjunct, Origin::Equal(other.clone()))),
                Comparison::Member => origins.push((conjunct, Origin::Member(other.clone()))),
                _ => bounds.push(Bound { comparison, limit: other.clone() }),
            }
        }
        let symbols = pattern_symbols(&pattern).unwrap_or_default();
        Stage { pattern, symbols, origins, bounds, checks: Vec::new() }
    }
}

/// What a conjunct implies about a pattern: `pattern COMPARISON other`.
struct Fact {
    conjunct: usize,
    pattern: Expr,
    symbols: Vec<SymbolId>,
    comparison: Comparison,
    other: Expr,
    needs: BTreeSet<SymbolId>,
}

impl Fact {
    fn read((conjunct, predicate): (usize, &Expr)) -> Vec<Fact> {
        let fact = |(pattern, comparison, other): (Expr, Comparison, Expr)| {
            let symbols = pattern_symbols(&pattern)?;
            Some(Fact {
                conjunct,
                pattern,
                symbols,
                comparison,
                needs: other.free_symbols(),
                other,
            })
        };
        implications(predicate).into_iter().filter_map(fact).collect()
    }

    fn is_usable(&self, unbound: &BTreeSet<SymbolId>) -> bool {
        let is_needed =
            |symbol: &SymbolId| unbound.contains(symbol) && !self.defines_recursively(*symbol);
        self.symbols.iter().all(|symbol| unbound.contains(symbol))
            && !self.needs.iter().any(is_needed)
    }

    /// As in `factorial = %n.(… factorial(n - 1) …)`.
    fn defines_recursively(&self, symbol: SymbolId) -> bool {
        let is_rule = matches!(self.other.kind(), ExprKind::Quantified(Quantifier::Lambda, ..));
        is_rule && self.comparison == Comparison::Equal && self.symbols == [symbol]
    }

    fn yields(&self) -> Yield {
        match (self.comparison, self.other.kind()) {
            (Comparison::Equal, _) => Yield::One,
            (Comparison::Member, ExprKind::Builtin(Builtin::Bool)) => Yield::Few,
            (
                Comparison::Member,
                ExprKind::Builtin(Builtin::Int | Builtin::Nat | Builtin::Nat1),
            ) => Yield::AllIntegers,
            (Comparison::Member, ExprKind::Builtin(_)) => Yield::WholeType,
            (Comparison::Member, ExprKind::Unary(UnaryOp::Dom | UnaryOp::Ran, _)) => Yield::Few,
            (
                Comparison::Member,
                ExprKind::Relations(..) | ExprKind::Unary(..) | ExprKind::Quantified(..),
            ) => Yield::Exponential,
            (Comparison::Member, _) => Yield::Few,
            _ => Yield::AllIntegers,
        }
    }
}

/// Comparisons that follow from `predicate`, turned so that a pattern may stand on the left.
fn implications(predicate: &Expr) -> Vec<(Expr, Comparison, Expr)> {
    let span = predicate.span();
    match predicate.kind() {
        ExprKind::Compare(Comparison::Member, left, right) => memberships(left, right),
        ExprKind::Quantified(Quantifier::Exists, binder, _) => images(binder),
        ExprKind::Compare(Comparison::Subset | Comparison::StrictSubset, left, right) => {
            let subsets = Expr::new(ExprKind::Unary(UnaryOp::Subsets, right.clone()), span);
            vec![(left.clone(), Comparison::Member, subsets)]
        }
        ExprKind::Compare(comparison, left, right) if *comparison != Comparison::NotEqual => {
            let Some(mirrored) = comparison.mirrored() else { return Vec::new() };
            [isolations(left, *comparison, right), isolations(right, mirrored, left)].concat()
        }
        // `x = 1 or x = 2`, whatever else each side says.
        ExprKind::Or(alternatives) => {
            let sets = |alternative: &Expr| -> Vec<(Expr, Expr)> {
                let all = alternative.conjuncts().into_iter().flat_map(|part| implications(&part));
                all.filter_map(|(pattern, comparison, other)| match comparison {
                    Comparison::Equal => {
                        Some((pattern, Expr::new(ExprKind::Set(vec![other]), span)))
                    }
                    Comparison::Member => Some((pattern, other)),
                    _ => None,
                })
                .collect()
            };
            let merged = alternatives.iter().map(sets).reduce(|left, right| {
                let join = |(pattern, set): (Expr, Expr)| {
                    let (_, more) = right.iter().find(|(other, _)| *other == pattern)?;
                    Some((pattern, set.binary(BinaryOp::Union, more)))
                };
                left.into_iter().filter_map(join).collect()
            });
            let member = |(pattern, set)| (pattern, Comparison::Member, set);
            merged.into_iter().flatten().map(member).collect()
        }
        _ => Vec::new(),
    }
}

/// `element : set`, and what that says about each side of a pair.
fn memberships(element: &Expr, set: &Expr) -> Vec<(Expr, Comparison, Expr)> {
    let mut all = vec![(element.clone(), Comparison::Member, set.clone())];
    if let ExprKind::Binary(BinaryOp::Maplet, left, right) = element.kind() {
        let side = |operator| Expr::new(ExprKind::Unary(operator, set.clone()), set.span());
        all.extend(memberships(left, &side(UnaryOp::Dom)));
        all.extend(memberships(right, &side(UnaryOp::Ran)));
    }
    all
}

/// From `#x.(P & y = e)`, that `y` is among the values of `e`.
fn images(binder: &Binder) -> Vec<(Expr, Comparison, Expr)> {
    let span = binder.predicate.span();
    let image = |(pattern, comparison, other): (Expr, Comparison, Expr)| {
        let outer = pattern.as_symbol().filter(|symbol| !binder.symbols.contains(symbol))?;
        let values = match comparison {
            Comparison::Equal => Expr::new(ExprKind::Set(vec![other]), span),
            Comparison::Member => other,
            _ => return None,
        };
        let confines = |part: &&Expr| {
            let is_bound =
                |side: &Expr| side.as_symbol().is_some_and(|it| binder.symbols.contains(&it));
            let is_tuple = |side: &Expr| {
                pattern_symbols(side)
                    .is_some_and(|all| all.iter().any(|it| binder.symbols.contains(it)))
            };
            matches!(part.kind(), ExprKind::Compare(_, left, right) if is_tuple(left) || is_bound(right))
                && !part.free_symbols().contains(&outer)
        };
        let independent = binder.conjuncts.iter().filter(confines);
        let inner = Binder::new(binder.symbols.clone(), &Expr::and(independent.cloned(), span));
        let union = ExprKind::Quantified(Quantifier::Union, Box::new(inner), values);
        Some((pattern, Comparison::Member, Expr::new(union, span)))
    };
    // Looking into nested quantifiers too would take exponential time.
    let comparisons =
        binder.conjuncts.iter().filter(|part| matches!(part.kind(), ExprKind::Compare(..)));
    comparisons.flat_map(implications).filter_map(image).collect()
}

/// Solves `left COMPARISON right` for each term of a sum on the left.
fn isolations(left: &Expr, comparison: Comparison, right: &Expr) -> Vec<(Expr, Comparison, Expr)> {
    use BinaryOp::{Add, Subtract};
    match (left.kind(), comparison.mirrored()) {
        (ExprKind::Binary(Add, first, second), _) => [
            isolations(first, comparison, &right.binary(Subtract, second)),
            isolations(second, comparison, &right.binary(Subtract, first)),
        ]
        .concat(),
        (ExprKind::Binary(Subtract, first, second), Some(mirrored)) => [
            isolations(first, comparison, &right.binary(Add, second)),
            isolations(second, mirrored, &first.binary(Subtract, right)),
        ]
        .concat(),
        _ => vec![(left.clone(), comparison, right.clone())],
    }
}

fn pattern_symbols(pattern: &Expr) -> Option<Vec<SymbolId>> {
    match pattern.kind() {
        ExprKind::Symbol(symbol) => Some(vec![*symbol]),
        ExprKind::Binary(BinaryOp::Maplet, left, right) => {
            let (left, right) = (pattern_symbols(left)?, pattern_symbols(right)?);
            left.iter().all(|symbol| !right.contains(symbol)).then(|| [left, right].concat())
        }
        _ => None,
    }
}

impl PartialEq for Binder {
    fn eq(&self, other: &Self) -> bool {
        self.symbols == other.symbols && self.predicate == other.predicate
    }
}

impl Eq for Binder {}

impl Hash for Binder {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.symbols, &self.predicate).hash(state);
    }
}
