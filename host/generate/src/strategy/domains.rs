//! Domain propagation: the cases that each operator treats differently, as cases of the call.

use hil_model::{BinaryOp, Comparison, Domain, Expr, ExprKind, SymbolId, Type, UnaryOp, Value};
use itertools::Itertools;

use super::{Child, Need, Parent, Subject};
use crate::partition::logic::{all, is_predicate, shifted, simplified};
use crate::tuning::{MAX_TRIED_VALUES, MAX_VALUE_COMBINATIONS};

impl Subject<'_> {
    pub(super) fn operator_domains(&self, parent: &Parent) -> Vec<Child> {
        let mut children = Vec::new();
        for (site, part) in self.parts(parent) {
            let mut add = |cases: Vec<Vec<Expr>>, aim: String| {
                let child = |case: Vec<Expr>| {
                    let mut child = Child::at(site, &part, &case, aim.clone());
                    child.options.truncate(1);
                    Child { need: Need::Wanted, ..child }
                };
                children.extend(cases.into_iter().filter(|case| !case.is_empty()).map(child));
            };
            if !crate::partition::states_a_type(&part.expr) {
                add(
                    self.rows(self.small_inputs(&part.expr)),
                    format!("a row of the table of {}", self.text(&part.expr)),
                );
            }
            for term in operators(&part.expr).into_iter().filter(|it| !self.model.is_constant(it)) {
                let cases = self
                    .standard_partition(term)
                    .into_iter()
                    .filter_map(|case| self.open_part(case));
                add(cases.collect(), format!("a case of {}", self.text(term)));
            }
        }
        children
    }

    /// The conjuncts that depend on the call, unless one of the others is false.
    fn open_part(&self, case: Vec<Expr>) -> Option<Vec<Expr>> {
        let first = case.first()?.clone();
        let conjuncts = all(case.iter().map(simplified), &first).conjuncts();
        let (fixed, open): (Vec<Expr>, Vec<Expr>) =
            conjuncts.into_iter().partition(|it| self.model.is_constant(it));
        (fixed.is_empty()
            || self.instance.evaluator().holds(&Expr::and(fixed, first.span())) == Ok(true))
        .then_some(open)
    }

    /// The inputs of `expr` that have few values. A number counts only as the key of a table.
    fn small_inputs(&self, expr: &Expr) -> Vec<SymbolId> {
        let keys = self.keys(expr);
        let symbols = expr
            .free_symbols()
            .into_iter()
            .filter(|it| self.model[*it].ty != Type::Int || keys.contains(it));
        symbols
            .filter(|&it| self.values(it).is_some())
            .sorted_by_key(|&it| &self.model[it].name)
            .collect()
    }

    fn keys(&self, expr: &Expr) -> Vec<SymbolId> {
        let key = |term: &Expr| match term.kind() {
            ExprKind::Binary(BinaryOp::Apply | BinaryOp::Image, _, key) => key.free_symbols(),
            ExprKind::Compare(Comparison::Member | Comparison::NotMember, key, set)
                if !matches!(
                    set.kind(),
                    ExprKind::Binary(BinaryOp::Interval, ..) | ExprKind::Builtin(_)
                ) =>
            {
                key.free_symbols()
            }
            _ => Default::default(),
        };
        let keys = operators(expr).into_iter().flat_map(key).unique();
        keys.filter(|&it| self.values(it).is_some())
            .sorted_by_key(|&it| &self.model[it].name)
            .collect()
    }

    /// The conditions that pick each entry of the tables in `expr`. Without a table, one empty one.
    pub(super) fn table_entries(&self, expr: &Expr) -> Vec<Vec<Expr>> {
        let is_lookup = |it: &&Expr| matches!(it.kind(), ExprKind::Binary(BinaryOp::Apply, ..));
        let lookup = operators(expr).into_iter().find(is_lookup);
        self.rows(lookup.map(|it| self.keys(it)).unwrap_or_default())
    }

    fn values(&self, symbol: SymbolId) -> Option<Vec<Value>> {
        self.is_input(symbol).then(|| self.instance.domain(symbol).values(MAX_TRIED_VALUES))?
    }

    fn rows(&self, symbols: Vec<SymbolId>) -> Vec<Vec<Expr>> {
        let equations = |symbol: SymbolId| {
            let (name, values) = (self.name(symbol), self.values(symbol).unwrap_or_default());
            values
                .into_iter()
                .map(|it| name.compare(Comparison::Equal, &Expr::literal(it, name.span())))
                .collect_vec()
        };
        let columns = symbols.into_iter().map(equations).collect_vec();
        match columns.iter().map(Vec::len).fold(1, usize::saturating_mul) {
            ..=MAX_VALUE_COMBINATIONS => columns.into_iter().multi_cartesian_product().collect(),
            _ => columns.into_iter().flatten().map(|equation| vec![equation]).collect(),
        }
    }

    /// The first and last key of a function that changes, and the values that it can give.
    fn lookup_cases(&self, lookup: &Expr, function: &Expr, key: &Expr) -> Vec<Vec<Expr>> {
        if self.model.is_constant(function) {
            return Vec::new();
        }
        let (keys, domain, span) =
            (unary(UnaryOp::Dom, function), self.domain_of(lookup), lookup.span());
        let has_several =
            unary(UnaryOp::Card, &keys).compare(Comparison::Greater, &Expr::int(1_i64, span));
        let end =
            |which| vec![has_several.clone(), key.compare(Comparison::Equal, &unary(which, &keys))];
        let ends = matches!(self.domain_of(key), Domain::Int(_))
            .then(|| [UnaryOp::Min, UnaryOp::Max].map(end));
        let extremes = || {
            domain
                .range()
                .ends()
                .into_iter()
                .flat_map(|(min, max)| [min, max])
                .map(Value::int)
                .collect()
        };
        let values = domain.values(MAX_TRIED_VALUES).unwrap_or_else(extremes);
        let gives = |value| vec![lookup.compare(Comparison::Equal, &Expr::literal(value, span))];
        ends.into_iter().flatten().chain(values.into_iter().map(gives)).collect()
    }

    fn standard_partition(&self, term: &Expr) -> Vec<Vec<Expr>> {
        use {BinaryOp::*, Comparison::*, UnaryOp::*};
        let is = |subject: &Expr, comparison, number: i64| {
            subject.compare(comparison, &Expr::int(number, term.span()))
        };
        let orders =
            |a: &Expr, b: &Expr| [Less, Equal, Greater].map(|it| vec![a.compare(it, b)]).to_vec();
        let sizes = |measure, it: &Expr| {
            let size = unary(measure, it);
            vec![vec![is(&size, Equal, 0)], vec![is(&size, Equal, 1)], vec![is(&size, Greater, 1)]]
        };
        match term.kind() {
            ExprKind::Binary(Union | Intersection | Difference, a, b) => overlaps(a, b),
            ExprKind::Compare(Subset | NotSubset | StrictSubset | NotStrictSubset, a, b) => {
                overlaps(a, b)
            }
            ExprKind::Binary(Override, a, b) => overlaps(&side(Dom, a), &side(Dom, b)),
            ExprKind::Binary(RestrictDomain | SubtractDomain, set, relation)
            | ExprKind::Binary(Image, relation, set) => overlaps(&side(Dom, relation), set),
            ExprKind::Binary(RestrictRange | SubtractRange, relation, set) => {
                overlaps(&side(Ran, relation), set)
            }
            ExprKind::Binary(Compose, a, b) => overlaps(&side(Ran, a), &side(Dom, b)),
            ExprKind::Binary(Divide | Modulo, a, b) => {
                let remainder = a.binary(Modulo, b);
                let beyond = |last: Expr| {
                    vec![is(b, Greater, 0), a.compare(Greater, b), remainder.compare(Equal, &last)]
                };
                let inexact = a.binary(Divide, b).binary(Multiply, b).compare(NotEqual, a);
                vec![
                    vec![is(a, Equal, 0)],
                    vec![is(a, Greater, 0), a.compare(Less, b)],
                    vec![a.compare(Equal, b)],
                    beyond(Expr::int(0_i64, term.span())),
                    beyond(Expr::int(1_i64, term.span())),
                    beyond(shifted(b, -1)),
                    vec![is(a, Less, 0), inexact.clone()],
                    vec![is(b, Less, 0), inexact],
                ]
            }
            ExprKind::Binary(Subtract, a, b) => orders(a, b),
            ExprKind::Binary(Add | Multiply, a, b) => {
                let signs = |it: &Expr| [is(it, Less, 0), is(it, Equal, 0), is(it, Greater, 2)];
                let can_vary = |it: &Expr| !self.model.is_constant(it);
                match [a, b].into_iter().filter(|it| can_vary(it)).collect_vec()[..] {
                    [only] => signs(only).map(|sign| vec![sign]).into(),
                    _ => signs(a)
                        .into_iter()
                        .cartesian_product(signs(b))
                        .map(|(a, b)| vec![a, b])
                        .collect(),
                }
            }
            ExprKind::Unary(Min | Max, set) => match set.kind() {
                ExprKind::Set(members) => {
                    members.iter().tuple_combinations().flat_map(|(a, b)| orders(a, b)).collect()
                }
                _ => sizes(Card, set),
            },
            ExprKind::Unary(Card | Dom | Ran, set) => sizes(Card, set),
            ExprKind::Unary(Size | First | Last | Front | Tail | Reverse, items)
            | ExprKind::Binary(Append | Take | Drop, items, _)
            | ExprKind::Binary(Prepend, _, items) => sizes(Size, items),
            ExprKind::Binary(Concatenate, a, b) => sizes(Size, a)
                .into_iter()
                .cartesian_product(sizes(Size, b))
                .map(|(a, b)| [a, b].concat())
                .collect(),
            ExprKind::Binary(Apply, function, key) => self.lookup_cases(term, function, key),
            _ => Vec::new(),
        }
    }
}

/// `expr` and the terms in it, short of other conditions and of what a quantifier binds.
fn operators(expr: &Expr) -> Vec<&Expr> {
    if matches!(expr.kind(), ExprKind::Quantified(..)) {
        return Vec::new();
    }
    let inner = expr.children().into_iter().filter(|it| !is_predicate(it)).flat_map(operators);
    [expr].into_iter().chain(inner).collect()
}

fn unary(operator: UnaryOp, operand: &Expr) -> Expr {
    Expr::new(ExprKind::Unary(operator, operand.clone()), operand.span())
}

/// `dom` or `ran` of a relation.
fn side(which: UnaryOp, relation: &Expr) -> Expr {
    let of_pair = |pair: &Expr| match pair.kind() {
        ExprKind::Binary(BinaryOp::Maplet, left, right) => {
            Some(if which == UnaryOp::Dom { left } else { right }.clone())
        }
        _ => None,
    };
    let listed = if let ExprKind::Set(pairs) = relation.kind() {
        pairs.iter().map(of_pair).collect()
    } else {
        None
    };
    listed.map_or_else(
        || unary(which, relation),
        |members| Expr::new(ExprKind::Set(members), relation.span()),
    )
}

/// The ways in which two sets can lie to each other.
fn overlaps(a: &Expr, b: &Expr) -> Vec<Vec<Expr>> {
    use Comparison::*;
    let nothing = Expr::literal(Value::set([]), a.span());
    let is_empty = |set: &Expr| match set.kind() {
        ExprKind::Set(members) => Expr::truth(members.is_empty(), set.span()),
        _ => set.compare(Equal, &nothing),
    };
    let has_some = |set: &Expr| is_empty(set).negated();
    let common = a.binary(BinaryOp::Intersection, b);
    vec![
        vec![is_empty(a), is_empty(b)],
        vec![is_empty(a), has_some(b)],
        vec![has_some(a), is_empty(b)],
        vec![has_some(a), has_some(b), is_empty(&common)],
        vec![has_some(a), a.compare(StrictSubset, b)],
        vec![has_some(b), b.compare(StrictSubset, a)],
        vec![has_some(a), a.compare(Equal, b)],
        vec![has_some(&common), a.compare(NotSubset, b), b.compare(NotSubset, a)],
    ]
}
