//! Finds the values that satisfy a [`Binder`], by following its plan.

use std::ops::ControlFlow::{self, Break, Continue};

use itertools::Itertools;

use super::spaces::{Members, simple_values};
use super::{EvalError, EvalResult, Evaluator, Problem};
use crate::{
    Binder, Comparison, Constant, Domain, Domains, Expr, ExprKind, Origin, Quantifier, Range, Role,
    Stage, Type, Value,
};

/// How many of the first members stand for a set that is too big to try in full.
const SAMPLE_LEN: usize = 8;
/// These stand for all strings. The later ones are for a parameter with little room.
const SAMPLE_STRINGS: [&str; 5] = ["Ab 9z", "Zy", "a", "b", ""];
/// A constant that is a wider interval than this is kept as a formula.
const MAX_LISTED_CONSTANT: u64 = 1 << 12;
/// So is a lambda with more arguments than this, such as an operator on two bytes.
const MAX_LISTED_RULE: u64 = 1 << 15;

/// How much of the search space was seen. Later variants override earlier ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Coverage {
    Complete,
    /// All of it, once unbounded integers end at a stated `MININT` and `MAXINT`.
    Clipped,
    Sampled,
    Stopped,
}

/// Solutions, and whether they are all that there are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found<T> {
    pub values: Vec<T>,
    pub complete: bool,
}

type Visit<'v, 'a> = dyn FnMut(&mut Evaluator<'a>) -> EvalResult<ControlFlow<()>> + 'v;

struct Search<'s, 'v, 'a> {
    binder: &'s Binder,
    breadth: usize,
    visit: &'s mut Visit<'v, 'a>,
    coverage: Coverage,
}

impl<'a> Evaluator<'a> {
    /// The values of the binder's symbols, for each solution.
    pub fn solutions(&mut self, binder: &Binder) -> EvalResult<Found<Vec<Value>>> {
        self.begin();
        self.collect_solutions(binder, self.breadth)
    }

    /// The first `limit` ways to give the constants values that satisfy the properties and `extra`.
    pub fn constants(&mut self, extra: &[Expr], limit: usize) -> EvalResult<Found<Vec<Constant>>> {
        self.begin();
        let model = self.model;
        let conjuncts = extra.iter().chain(&model.properties).cloned();
        let binder = Binder::new(model.constants.clone(), &Expr::and(conjuncts, model.span));
        let mut values = Vec::new();
        let coverage = self.for_each(&binder, self.breadth, &mut |this| {
            values.push(
                model
                    .constants
                    .iter()
                    .filter_map(|symbol| this.slots[symbol.index()].clone())
                    .collect(),
            );
            Ok(if values.len() < limit { Continue(()) } else { Break(()) })
        })?;
        Ok(Found { values, complete: coverage <= Coverage::Clipped })
    }

    pub(super) fn collect_solutions(
        &mut self,
        binder: &Binder,
        breadth: usize,
    ) -> EvalResult<Found<Vec<Value>>> {
        let mut values = Vec::new();
        let coverage = self.for_each(binder, breadth, &mut |this| {
            values.push(this.chosen(binder)?);
            Ok(if values.len() > breadth { Break(()) } else { Continue(()) })
        })?;
        Ok(Found { values, complete: coverage <= Coverage::Clipped })
    }

    pub(super) fn chosen(&mut self, binder: &Binder) -> EvalResult<Vec<Value>> {
        let value = |&symbol: &crate::SymbolId| {
            let unassigned =
                || Problem::Unassigned(self.model[symbol].name.clone()).at(self.model[symbol].span);
            self.current(symbol).cloned().ok_or_else(unassigned)
        };
        binder.symbols().iter().map(value).collect()
    }

    /// Calls `visit` with the binder's symbols set to each solution in turn.
    pub(super) fn for_each(
        &mut self,
        binder: &Binder,
        breadth: usize,
        visit: &mut Visit<'_, 'a>,
    ) -> EvalResult<Coverage> {
        let Some(is_sure) = self.check(binder, binder.closed().iter())? else {
            return Ok(Coverage::Complete);
        };
        let mut search = Search { binder, breadth, visit, coverage: Coverage::Complete };
        let flow = self
            .scoped(binder.symbols(), |this| this.descend(&mut search, binder.stages(), is_sure))?;
        Ok(if flow.is_break() { Coverage::Stopped } else { search.coverage })
    }

    /// `None` if a conjunct is false; otherwise whether all were true. A conjunct is tested as
    /// early as it can be, where one that precedes it may yet rule out its being ill defined.
    fn check<'c>(
        &mut self,
        binder: &Binder,
        conjuncts: impl Iterator<Item = &'c usize>,
    ) -> EvalResult<Option<bool>> {
        let mut is_sure = true;
        for &index in conjuncts {
            match self.test_conjunct(&binder.conjuncts()[index]) {
                Ok(true) => {}
                Ok(false) if is_sure => return Ok(None),
                Ok(false) => break,
                Err(error) if *error.problem() == Problem::OutOfWork => return Err(error),
                Err(_) => is_sure = false,
            }
        }
        Ok(Some(is_sure))
    }

    fn descend(
        &mut self,
        search: &mut Search<'_, '_, 'a>,
        stages: &[Stage],
        is_sure: bool,
    ) -> EvalResult<ControlFlow<()>> {
        let binder = search.binder;
        let Some((stage, rest)) = stages.split_first() else {
            let is_solution = is_sure || self.satisfies(binder)?;
            return if is_solution { (search.visit)(self) } else { Ok(Continue(())) };
        };
        let deeper = |this: &mut Self, search: &mut Search<'_, '_, 'a>, met: Option<usize>| {
            this.spend(1, stage.pattern.span())?;
            match this.check(binder, stage.checks.iter().filter(|&&index| Some(index) != met))? {
                Some(still_sure) => this.descend(search, rest, is_sure && still_sure),
                None => Ok(Continue(())),
            }
        };
        if let Some(formula) = self.defining_formula(stage) {
            *self.slot(stage.symbols[0]) = Some(Constant::Formula(formula));
            return deeper(self, search, None);
        }
        if let Some((conjunct, other)) = stage.equation()
            && let Ok(value) = self.value(other)
        {
            self.bind(&stage.pattern, value);
            // An equation that was solved for the pattern says more than this.
            let is_all = matches!(binder.conjuncts()[conjunct].kind(),
                ExprKind::Compare(Comparison::Equal, left, right) if (left, right) == (&stage.pattern, other));
            return deeper(self, search, is_all.then_some(conjunct));
        }
        for candidate in self.candidates(search, stage)?.values {
            self.bind(&stage.pattern, candidate);
            if deeper(self, search, None)?.is_break() {
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    }

    /// Tests the predicate from left to right.
    fn satisfies(&mut self, binder: &Binder) -> EvalResult<bool> {
        let mut truths = binder.conjuncts().iter().map(|conjunct| self.test_conjunct(conjunct));
        truths.find(|truth| *truth != Ok(true)).unwrap_or(Ok(true))
    }

    /// The type of a constant that is kept as a formula cannot be checked by listing it, and is taken on trust.
    fn test_conjunct(&mut self, conjunct: &Expr) -> EvalResult<bool> {
        match conjunct.kind() {
            ExprKind::Compare(Comparison::Member | Comparison::Subset, constant, _)
                if self.formula(constant).is_some() && self.model.properties.contains(conjunct) =>
            {
                Ok(true)
            }
            _ => self.test(conjunct),
        }
    }

    /// The expression to keep in place of a constant's value, if that is too big or recursive.
    fn defining_formula(&mut self, stage: &Stage) -> Option<Expr> {
        let symbol = stage
            .pattern
            .as_symbol()
            .filter(|&symbol| self.model[symbol].role == Role::Constant)?;
        let (Type::Set(_), Some((_, Origin::Equal(formula)))) =
            (&self.model[symbol].ty, stage.origins.first())
        else {
            return None;
        };
        let is_wide = |range: Range| range.count().is_none_or(|count| count > MAX_LISTED_CONSTANT);
        let is_unlistable = formula.free_symbols().contains(&symbol)
            || self.interval(formula).is_ok_and(|range| range.is_some_and(is_wide))
            || self.rule_len(formula) > MAX_LISTED_RULE
            || self.value(formula).is_err_and(|error| *error.problem() == Problem::TooBig);
        is_unlistable.then(|| formula.clone())
    }

    /// For a lambda over ranges of integers, the number of its arguments; or else 0.
    fn rule_len(&mut self, formula: &Expr) -> u64 {
        let ExprKind::Quantified(Quantifier::Lambda, binder, _) = formula.kind() else { return 0 };
        let len = |conjunct: &Expr| match conjunct.kind() {
            ExprKind::Compare(Comparison::Member, key, set) if key.as_symbol().is_some() => {
                self.interval(set).ok().flatten().and_then(Range::count).unwrap_or(0)
            }
            _ => 0,
        };
        let is_only_typed = binder.conjuncts().len() == binder.symbols().len();
        binder.conjuncts().iter().map(len).fold(is_only_typed.into(), u64::saturating_mul)
    }

    fn bind(&mut self, pattern: &Expr, value: Value) {
        match pattern.kind() {
            ExprKind::Binary(_, left, right) => {
                self.bind(left, value.as_pair().0.clone());
                self.bind(right, value.as_pair().1.clone());
            }
            ExprKind::Symbol(symbol) => *self.slot(*symbol) = Some(Constant::Value(value)),
            _ => unreachable!("a pattern is a tuple of symbols"),
        }
    }

    /// Values for the stage's pattern, among which are all its solutions unless `coverage` says otherwise.
    fn candidates(
        &mut self,
        search: &mut Search<'_, '_, 'a>,
        stage: &Stage,
    ) -> EvalResult<Members> {
        for (condition, value) in &stage.cases {
            if self.test(condition) == Ok(true)
                && let Ok(value) = self.value(value)
            {
                return Ok(Members::listed(vec![value]));
            }
        }
        let mut range = Range::ALL;
        let mut fewest: Option<Members> = None;
        let mut failure: Option<EvalError> = None;
        for (_, origin) in &stage.origins {
            let members = match origin {
                Origin::Equal(value) => self.value(value).map(|value| Members::listed(vec![value])),
                Origin::Member(set) => match self.interval(set) {
                    Ok(Some(interval)) => {
                        range = range.meet(interval);
                        continue;
                    }
                    _ => self.members(set, false),
                },
            };
            match members {
                Ok(members) if members.at_most <= 1 => return Ok(members),
                Ok(members) => {
                    fewest =
                        fewest.into_iter().chain([members]).min_by_key(|members| members.at_most)
                }
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        let is_integer =
            stage.pattern.as_symbol().is_some_and(|symbol| self.model[symbol].ty == Type::Int);
        let mut range = is_integer.then(|| range.meet(self.bounds_of(stage)));
        if let Some(open) =
            range.filter(|it| it.ends().is_none() && fewest.is_none() && stage.is_entangled)
        {
            range = Some(open.meet(self.implied_range(search.binder, stage)));
        }
        let integers = range.and_then(Range::ends).map(|(min, max)| Members::integers(min, max));
        let members = match fewest.into_iter().chain(integers).min_by_key(|members| members.at_most)
        {
            Some(members) => members,
            None => self.unconstrained(search, stage, range, failure)?,
        };
        if members.at_most <= search.breadth {
            return Ok(members);
        }
        search.coverage = Coverage::Sampled;
        self.sampled = Some(stage.pattern.clone());
        Ok(self.sample(stage, members, range))
    }

    fn bounds_of(&mut self, stage: &Stage) -> Range {
        stage.bounds.iter().fold(Range::ALL, |range, bound| {
            let limit = self.int(&bound.limit).ok().and_then(|limit| limit.to_i128());
            range.meet(match bound.comparison {
                Comparison::AtMost => Range { min: None, max: limit },
                Comparison::AtLeast => Range { min: limit, max: None },
                Comparison::Less => {
                    Range { min: None, max: limit.map(|limit| limit.saturating_sub(1)) }
                }
                _ => Range { min: limit.map(|limit| limit.saturating_add(1)), max: None },
            })
        })
    }

    /// What all the conjuncts together imply about an integer, given the symbols chosen so far.
    fn implied_range(&mut self, binder: &Binder, stage: &Stage) -> Range {
        let stages = binder.stages().iter().skip_while(|other| !std::ptr::eq(*other, stage));
        let open = stages.flat_map(|stage| &stage.symbols).copied().collect_vec();
        let mut domains = Domains::of_types(self.model);
        for symbol in binder.predicate().free_symbols() {
            if let Some(value) = self.current(symbol) {
                domains.set(symbol, &Domain::of_value(value, self.model));
            }
        }
        domains.narrow(&open, binder.conjuncts());
        self.steps += self.model.symbols.len() as u64;
        domains.get(stage.symbols[0]).range()
    }

    /// Candidates for a pattern that no finite set is known to hold.
    fn unconstrained(
        &mut self,
        search: &mut Search<'_, '_, 'a>,
        stage: &Stage,
        range: Option<Range>,
        failure: Option<EvalError>,
    ) -> EvalResult<Members> {
        let is_finite = (stage.symbols.iter())
            .all(|&it| Domain::of_type(&self.model[it].ty, self.model).count().is_some());
        if !is_finite {
            if let Some(error) = failure.filter(|error| !error.is_limit()) {
                return Err(error);
            }
            search.coverage = search.coverage.max(Coverage::Clipped);
        }
        if let Some(range) = range {
            let (min, max) = range.clipped(&self.model.bounds);
            let members = Members::integers(min, max);
            let is_endless = range.meet(self.model.bounds.stated()).ends().is_none();
            return Ok(if is_endless {
                Members { at_most: usize::MAX, ..members }
            } else {
                members
            });
        }
        let symbol = stage.pattern.as_symbol().map(|symbol| &self.model[symbol]);
        if symbol.is_some_and(|it| it.ty == Type::String && it.role == Role::Parameter) {
            let values = SAMPLE_STRINGS.into_iter().map(|it| Value::String(it.to_owned().into()));
            return Ok(Members { at_most: usize::MAX, values: Box::new(values) });
        }
        let stated = stage.origins.iter().filter_map(|(_, origin)| match origin {
            Origin::Member(set) => Some(set.clone()),
            Origin::Equal(_) => None,
        });
        let whole_type = stage
            .pattern
            .substitute(&|symbol| Some(self.model[symbol].ty.carrier(stage.pattern.span())));
        let sets = stated.chain([as_product(&whole_type)]).collect_vec();
        Ok(sets.iter().find_map(|set| self.members(set, true).ok()).unwrap_or_else(|| {
            let simple = symbol.map_or(Vec::new(), |it| simple_values(&it.ty, self.model));
            Members { at_most: usize::MAX, values: Box::new(simple.into_iter()) }
        }))
    }

    fn sample(&self, stage: &Stage, members: Members, range: Option<Range>) -> Members {
        let hints = stage.pattern.as_symbol().and_then(|symbol| self.hints.get(&symbol));
        let landmarks = range.into_iter().flat_map(|range| {
            let (min, max) = range.clipped(&self.model.bounds);
            let whole = range.meet(self.model.bounds.stated());
            let numbers = [0, 1, 2, 3, -1, min, min.saturating_add(1), max.saturating_sub(1), max];
            numbers
                .into_iter()
                .filter(|&number| (min..=max).contains(&number) || whole.contains(number))
                .sorted_by_key(|number| number.unsigned_abs())
        });
        let first = members.values.take(if range.is_some() { 1 } else { SAMPLE_LEN });
        let all =
            hints.into_iter().flatten().cloned().chain(landmarks.map(Value::int)).chain(first);
        Members::listed(all.unique().collect())
    }
}

/// `A |-> B` as `A * B`.
fn as_product(tuple: &Expr) -> Expr {
    match tuple.kind() {
        ExprKind::Binary(crate::BinaryOp::Maplet, left, right) => {
            as_product(left).binary(crate::BinaryOp::Product, &as_product(right))
        }
        _ => tuple.clone(),
    }
}
