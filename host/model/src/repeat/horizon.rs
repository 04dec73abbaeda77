//! Evaluates for many calls at once, and finds how far ahead that is right.
//!
//! Each decision is taken as at the first call, and brings the horizon in to the first call at
//! which it would go the other way. `None` says that something is not linear, or is ill defined.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::line::Line;
use crate::{
    BinaryOp, Binder, Comparison, Evaluator, Expr, ExprKind, Instance, Integer, Quantifier,
    SymbolId, UnaryOp, Value,
};

/// The most solutions of quantifiers and turns of loops that are followed.
const MAX_TURNS: usize = 4_096;

pub struct Horizon<'a> {
    /// What has been evaluated holds for this many calls, which is at least one.
    pub calls: usize,
    pub(super) instance: &'a Instance,
    /// It has each symbol as it is at the first call.
    pub(super) evaluator: Evaluator<'a>,
    pub(super) lines: BTreeMap<SymbolId, Line>,
    turns: usize,
}

impl<'a> Horizon<'a> {
    pub fn new(instance: &'a Instance, evaluator: Evaluator<'a>, state: &[Line]) -> Self {
        let lines = BTreeMap::new();
        let mut horizon = Horizon { calls: usize::MAX, instance, evaluator, lines, turns: 0 };
        for (&variable, line) in instance.model.variables.iter().zip(state) {
            horizon.bind(variable, line.clone());
        }
        horizon
    }

    /// Returns the line that it had.
    pub fn bind(&mut self, symbol: SymbolId, line: Line) -> Option<Line> {
        self.evaluator.load(&[symbol], std::slice::from_ref(&line.now));
        self.lines.insert(symbol, line)
    }

    /// Runs `inside` with these symbols bound, later ones over earlier ones.
    pub(super) fn with<T>(
        &mut self,
        bindings: &[(SymbolId, Line)],
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let hidden = bindings.iter().map(|it| (it.0, self.bind(it.0, it.1.clone()))).collect_vec();
        let result = inside(self);
        for (symbol, line) in hidden.into_iter().rev() {
            match line {
                Some(line) => self.bind(symbol, line),
                None => self.lines.remove(&symbol),
            };
        }
        result
    }

    pub(super) fn take_turn(&mut self) -> Option<()> {
        self.turns += 1;
        (self.turns <= MAX_TURNS).then_some(())
    }

    /// Whether it mentions a symbol that is not steady.
    pub(super) fn varies(&self, expr: &Expr) -> bool {
        match expr.as_symbol() {
            Some(symbol) => self.lines.get(&symbol).is_some_and(|line| !line.is_steady()),
            None => expr.children().into_iter().any(|child| self.varies(child)),
        }
    }

    pub(super) fn stop_before(&mut self, call: &Integer) {
        let call = call.to_i64().and_then(|it| usize::try_from(it).ok());
        self.calls = self.calls.min(call.unwrap_or(usize::MAX));
    }

    /// `left <= right`, of integers.
    pub(super) fn is_at_most(&mut self, left: &Line, right: &Line) -> bool {
        let (room, closing) =
            (right.now.as_int() - left.now.as_int(), &left.slope() - &right.slope());
        let holds = room >= Integer::ZERO;
        if holds && closing > Integer::ZERO {
            self.stop_before(&(&(&room / &closing) + &Integer::ONE));
        } else if !holds && closing < Integer::ZERO {
            self.stop_before(&(&(&(&room + &Integer::ONE) / &closing) + &Integer::ONE));
        }
        holds
    }

    pub(super) fn are_equal(&mut self, left: &Line, right: &Line) -> Option<bool> {
        if left == right || (left.is_steady() && right.is_steady()) {
            return Some(left == right);
        }
        let (Value::Int(own), Value::Int(other)) = (&left.now, &right.now) else { return None };
        let (gap, closing) = (other - own, &left.slope() - &right.slope());
        if gap == Integer::ZERO {
            self.stop_before(&Integer::ONE);
        } else if closing != Integer::ZERO && &gap % &closing == Integer::ZERO {
            // A meeting that lies in the past has a negative number, and stops nothing.
            self.stop_before(&(&gap / &closing));
        }
        Some(gap == Integer::ZERO)
    }

    pub fn test(&mut self, predicate: &Expr) -> Option<bool> {
        if !self.varies(predicate) {
            return self.evaluator.holds(predicate).ok();
        }
        Some(match predicate.kind() {
            ExprKind::Compare(how, left, right) => match how {
                Comparison::Subset
                | Comparison::NotSubset
                | Comparison::StrictSubset
                | Comparison::NotStrictSubset => {
                    self.unchanging(predicate)?.now == Value::Bool(true)
                }
                _ => self.compare(*how, left, right)?,
            },
            ExprKind::Not(inner) => !self.test(inner)?,
            ExprKind::And(parts) => !self.any_is(false, parts)?,
            ExprKind::Or(parts) => self.any_is(true, parts)?,
            ExprKind::Implies(left, right) => !self.test(left)? || self.test(right)?,
            ExprKind::Equivalent(left, right) => self.test(left)? == self.test(right)?,
            _ => self.line(predicate)?.now == Value::Bool(true),
        })
    }

    fn any_is(&mut self, wanted: bool, predicates: &[Expr]) -> Option<bool> {
        for predicate in predicates {
            if self.test(predicate)? == wanted {
                return Some(true);
            }
        }
        Some(false)
    }

    fn compare(&mut self, how: Comparison, left: &Expr, right: &Expr) -> Option<bool> {
        if matches!(how, Comparison::Member) {
            let element = self.line(left)?;
            return self.contains(right, &element);
        }
        if !matches!(how, Comparison::Equal | Comparison::AtMost | Comparison::AtLeast) {
            return self.compare(how.negated(), left, right).map(|holds| !holds);
        }
        let (left, right) = (self.line(left)?, self.line(right)?);
        match how {
            Comparison::AtMost => Some(self.is_at_most(&left, &right)),
            Comparison::AtLeast => Some(self.is_at_most(&right, &left)),
            _ => self.are_equal(&left, &right),
        }
    }

    pub fn line(&mut self, expr: &Expr) -> Option<Line> {
        use BinaryOp::*;
        use ExprKind::*;
        use UnaryOp::*;
        if !self.varies(expr) {
            return self.evaluator.evaluate(expr).ok().map(Line::steady);
        }
        let truth = |holds| Line::steady(Value::Bool(holds));
        match expr.kind() {
            Symbol(symbol) => self.lines.get(symbol).cloned(),
            Bool(predicate) => self.test(predicate).map(truth),
            Compare(..) | Not(_) | And(_) | Or(_) | Implies(..) | Equivalent(..) => {
                self.test(expr).map(truth)
            }
            If(condition, then, otherwise) => {
                let chosen = if self.test(condition)? { then } else { otherwise };
                self.line(chosen)
            }
            Quantified(quantifier, binder, body) => self.quantified(*quantifier, binder, body),
            Unary(extreme @ (Min | Max), set) => self.extreme(*extreme == Min, set),
            Binary(how @ (Divide | Modulo), left, right) => self.divide(*how, left, right),
            Binary(Multiply, ..) => self.linear(expr, |it| it.iter().any(Line::is_steady)),
            Binary(Apply, function, _) if self.varies(function) => {
                self.linear(expr, |it| it[1].is_steady())
            }
            Binary(RestrictDomain | SubtractDomain, _, function) if self.varies(function) => {
                self.linear(expr, |it| it[0].is_steady())
            }
            Set(_) => self.linear(expr, |it| it.iter().all(Line::is_steady) || is_function(it)),
            Unary(Negate | Dom | Card | Size | First | Last | Front | Tail | Reverse, _)
            | Binary(Add | Subtract | Maplet | Override | Concatenate | Prepend | Append, ..)
            | Sequence(_)
            | Record(_)
            | Field(..) => self.linear(expr, |_| true),
            _ => self.unchanging(expr),
        }
    }

    /// For an operator that adds or scales integers, or only moves them about, if the lines of
    /// its operands are `fit`.
    fn linear(&mut self, expr: &Expr, fit: impl Fn(&[Line]) -> bool) -> Option<Line> {
        let operands: Option<Vec<Line>> =
            expr.children().into_iter().map(|operand| self.line(operand)).collect();
        let operands = operands.filter(|it| fit(it))?;
        let mut value = |side: fn(&Line) -> &Value| {
            let mut literals =
                operands.iter().map(|it| Expr::literal(side(it).clone(), expr.span()));
            let mut literal = |_: &Expr| literals.next().expect("each operand is a child");
            self.evaluator.evaluate(&expr.map_operands(&mut literal)).ok()
        };
        Line::through(value(|it| &it.now)?, value(|it| &it.next)?)
    }

    /// For any other operator, if its operands are steady after all.
    fn unchanging(&mut self, expr: &Expr) -> Option<Line> {
        for operand in expr.children() {
            if self.varies(operand) && !self.line(operand)?.is_steady() {
                return None;
            }
        }
        self.evaluator.evaluate(expr).ok().map(Line::steady)
    }

    fn extreme(&mut self, is_least: bool, set: &Expr) -> Option<Line> {
        let lines: Vec<Line> = match set.kind() {
            ExprKind::Set(parts) => parts.iter().map(|it| self.line(it)).collect::<Option<_>>()?,
            ExprKind::Unary(UnaryOp::Ran, function) => {
                self.line(function)?.entries().map(|entry| entry.1).collect()
            }
            _ => {
                let set = Some(self.line(set)?).filter(Line::is_steady)?;
                set.now.as_set().iter().cloned().map(Line::steady).collect()
            }
        };
        let order = |a: &&Line, b: &&Line| (&a.now, &a.next).cmp(&(&b.now, &b.next));
        let best = if is_least { lines.iter().min_by(order) } else { lines.iter().max_by(order) }?;
        for other in &lines {
            let (low, high) = if is_least { (best, other) } else { (other, best) };
            self.is_at_most(low, high);
        }
        Some(best.clone())
    }

    /// The quotient is on a line if the divisor divides the slope. If not, it is kept steady.
    fn divide(&mut self, how: BinaryOp, left: &Expr, right: &Expr) -> Option<Line> {
        let (dividend, divisor) = (self.line(left)?, self.line(right)?);
        let (by, zero) = (divisor.now.as_int(), Line::steady(Value::int(0_i64)));
        if !divisor.is_steady() || *by <= Integer::ZERO || !self.is_at_most(&zero, &dividend) {
            return None;
        }
        let first = dividend.now.as_int() / by;
        let is_whole = &dividend.slope() % by == Integer::ZERO;
        let second = if is_whole { &first + &(&dividend.slope() / by) } else { first.clone() };
        let rest = |of: &Value, quotient: &Integer| Value::Int(of.as_int() - &(quotient * by));
        let remainder =
            Line { now: rest(&dividend.now, &first), next: rest(&dividend.next, &second) };
        self.is_at_most(&zero, &remainder);
        self.is_at_most(&divisor, &remainder);
        let quotient = Line { now: Value::Int(first), next: Value::Int(second) };
        Some(if how == BinaryOp::Divide { quotient } else { remainder })
    }

    fn quantified(&mut self, quantifier: Quantifier, binder: &Binder, body: &Expr) -> Option<Line> {
        let solutions = self.solutions(binder)?;
        let bodies = solutions.iter().map(|solution| self.with(solution, |this| this.line(body)));
        let mut bodies: Vec<Line> = bodies.collect::<Option<_>>()?;
        let truth = |holds| Some(Line::steady(Value::Bool(holds)));
        let both = |make: &dyn Fn(&mut dyn Iterator<Item = Value>) -> Value| {
            let now = make(&mut bodies.iter().map(|it| it.now.clone()));
            Line::through(now, make(&mut bodies.iter().map(|it| it.next.clone())))
        };
        match quantifier {
            Quantifier::Exists => truth(!bodies.is_empty()),
            Quantifier::ForAll => truth(bodies.iter().all(|it| it.now == Value::Bool(true))),
            Quantifier::Sum => {
                both(&|terms| Value::Int(terms.fold(Integer::ZERO, |sum, it| &sum + it.as_int())))
            }
            Quantifier::Comprehension if bodies.iter().all(Line::is_steady) => {
                both(&|elements| Value::set(elements))
            }
            Quantifier::Lambda if solutions.iter().flatten().all(|it| it.1.is_steady()) => {
                let key = |solution: &Vec<(SymbolId, Line)>| {
                    let of = |symbol| solution.iter().find(|it| it.0 == symbol).map(|it| &it.1.now);
                    binder.symbols().iter().filter_map(|&it| of(it).cloned()).reduce(Value::pair)
                };
                let keys: Vec<Value> = solutions.iter().map(key).collect::<Option<_>>()?;
                both(&|images| {
                    Value::set(
                        keys.iter().zip(images).map(|(key, it)| Value::pair(key.clone(), it)),
                    )
                })
            }
            Quantifier::Let if bodies.len() == 1 => bodies.pop(),
            _ => None,
        }
    }

    /// Each symbol must be given by an equation, or be a member of a steady set.
    pub(super) fn solutions(&mut self, binder: &Binder) -> Option<Vec<Vec<(SymbolId, Line)>>> {
        self.solutions_for(binder, binder.symbols())
    }

    fn solutions_for(
        &mut self,
        binder: &Binder,
        open: &[SymbolId],
    ) -> Option<Vec<Vec<(SymbolId, Line)>>> {
        if open.is_empty() {
            return Some(Vec::from_iter(self.test(binder.predicate())?.then(Vec::new)));
        }
        let source = |wanted: Comparison| {
            binder.conjuncts().iter().find_map(|conjunct| {
                let ExprKind::Compare(how, left, right) = conjunct.kind() else { return None };
                let symbol = left.as_symbol().filter(|it| *how == wanted && open.contains(it))?;
                let is_known = right.free_symbols().iter().all(|it| !open.contains(it));
                is_known.then_some((wanted, symbol, right))
            })
        };
        let (how, symbol, from) =
            source(Comparison::Equal).or_else(|| source(Comparison::Member))?;
        let candidates = match (how, self.line(from)?) {
            (Comparison::Equal, value) => vec![value],
            (_, set) if !set.is_steady() || set.now.as_set().len() > MAX_TURNS => return None,
            (_, set) => set.now.as_set().iter().cloned().map(Line::steady).collect(),
        };
        let others = open.iter().copied().filter(|&it| it != symbol).collect_vec();
        let mut solutions = Vec::new();
        for candidate in candidates {
            self.take_turn()?;
            let own = [(symbol, candidate)];
            let rest = self.with(&own, |this| this.solutions_for(binder, &others))?;
            solutions.extend(rest.iter().map(|rest| [&own[..], rest].concat()));
        }
        Some(solutions)
    }
}

/// Whether these are pairs whose left sides are steady, and all different.
fn is_function(elements: &[Line]) -> bool {
    let key = |line: &Line| match (&line.now, &line.next) {
        (Value::Pair(now), Value::Pair(next)) if now.0 == next.0 => Some(now.0.clone()),
        _ => None,
    };
    let keys: Option<Vec<Value>> = elements.iter().map(key).collect();
    keys.is_some_and(|keys| keys.iter().all_unique())
}
