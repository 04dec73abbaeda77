//! The value of an expression, and the truth of a predicate.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;

use super::enumerate::Coverage;
use super::{EvalResult, Evaluator, MAX_SET_LEN, Problem, SCANNED_PER_STEP, operators};
use crate::{
    BinaryOp, Binder, Builtin, Comparison, Expr, ExprKind, Integer, Quantifier, Set, Span, UnaryOp,
    Value,
};

impl Evaluator<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> EvalResult<Value> {
        use ExprKind::*;
        let span = expr.span();
        self.steps += 1;
        Ok(match expr.kind() {
            Literal(value) => value.clone(),
            Symbol(symbol) if let Some(value) = self.current(*symbol) => value.clone(),
            Symbol(symbol) => match self.formula(expr) {
                Some(formula) => self.unfolding(span, |this| this.value(&formula))?,
                None => return Err(Problem::Unassigned(self.model[*symbol].name.clone()).at(span)),
            },
            Builtin(self::Builtin::MinInt) => Value::int(self.model.bounds.min_int),
            Builtin(self::Builtin::MaxInt) => Value::int(self.model.bounds.max_int),
            Builtin(_) | Given(_) | Relations(..) | RecordSet(_) => {
                Value::Set(self.list_space(expr)?)
            }
            Unary(operator, operand) => self.unary(*operator, operand, expr)?,
            Binary(operator, left, right) => self.binary(*operator, left, right, expr)?,
            Set(parts) => Value::set(self.values(parts)?),
            Sequence(parts) => Value::sequence(self.values(parts)?),
            Record(fields) => {
                let fields =
                    fields.iter().map(|(name, field)| Ok((name.clone(), self.value(field)?)));
                Value::Record(Arc::new(fields.collect::<EvalResult<_>>()?))
            }
            Field(record, name) => self.value(record)?.field(name).clone(),
            If(condition, then, otherwise) => {
                let chosen = if self.test(condition)? { then } else { otherwise };
                self.value(chosen)?
            }
            Quantified(quantifier, binder, body) => {
                self.quantified(*quantifier, binder, body, span)?
            }
            Bool(predicate) => Value::Bool(self.test(predicate)?),
            Compare(..) | Not(_) | And(_) | Or(_) | Implies(..) | Equivalent(..) => {
                Value::Bool(self.test(expr)?)
            }
        })
    }

    pub(super) fn values(&mut self, exprs: &[Expr]) -> EvalResult<Vec<Value>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    pub(super) fn int(&mut self, expr: &Expr) -> EvalResult<Integer> {
        self.view(expr, |value| value.as_int().clone())
    }

    pub(super) fn set(&mut self, expr: &Expr) -> EvalResult<Set> {
        self.view(expr, |value| value.as_set().clone())
    }

    /// Looks at the value of `expr`. A literal or a symbol is not copied for that.
    #[inline]
    pub(super) fn view<T>(&mut self, expr: &Expr, look: impl FnOnce(&Value) -> T) -> EvalResult<T> {
        let seen = match self.peek(expr) {
            Some(value) => look(value),
            None => return Ok(look(&self.value(expr)?)),
        };
        self.steps += 1;
        Ok(seen)
    }

    pub(super) fn test(&mut self, predicate: &Expr) -> EvalResult<bool> {
        self.steps += 1;
        Ok(match predicate.kind() {
            ExprKind::Compare(comparison, left, right) => self.compare(*comparison, left, right)?,
            ExprKind::Not(inner) => !self.test(inner)?,
            ExprKind::And(parts) => !self.any_is(false, parts)?,
            ExprKind::Or(parts) => self.any_is(true, parts)?,
            ExprKind::Implies(left, right) => !self.test(left)? || self.test(right)?,
            ExprKind::Equivalent(left, right) => self.test(left)? == self.test(right)?,
            _ => self.value(predicate)? == Value::Bool(true),
        })
    }

    fn any_is(&mut self, wanted: bool, predicates: &[Expr]) -> EvalResult<bool> {
        for predicate in predicates {
            if self.test(predicate)? == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The value of a literal or a symbol, without copying it.
    #[inline]
    pub(super) fn peek<'v>(&'v self, expr: &'v Expr) -> Option<&'v Value> {
        match expr.kind() {
            ExprKind::Literal(value) => Some(value),
            ExprKind::Symbol(symbol) => self.current(*symbol),
            _ => None,
        }
    }

    fn compare(&mut self, comparison: Comparison, left: &Expr, right: &Expr) -> EvalResult<bool> {
        use Comparison::*;
        Ok(match comparison {
            Equal => self.equal(left, right)?,
            Less => self.int(left)? < self.int(right)?,
            Greater => self.int(left)? > self.int(right)?,
            Member => {
                let element = self.value(left)?;
                self.contains(right, &element)?
            }
            Subset => self.is_subset(left, right)?,
            StrictSubset => {
                let subset = self.set(left)?;
                self.contains_all(right, subset.iter())? && !self.has_len(right, subset.len())?
            }
            NotEqual | AtLeast | AtMost | NotMember | NotSubset | NotStrictSubset => {
                !self.compare(comparison.negated(), left, right)?
            }
        })
    }

    fn equal(&mut self, left: &Expr, right: &Expr) -> EvalResult<bool> {
        if let (Some(left), Some(right)) = (self.peek(left), self.peek(right)) {
            return Ok(left == right);
        }
        // A constant that is kept as a formula equals that formula, however big it is.
        if self.formula(left).as_ref() == Some(right) || self.formula(right).as_ref() == Some(left)
        {
            return Ok(true);
        }
        let left = self.value(left)?;
        self.view(right, |right| left == *right)
    }

    fn unary(&mut self, operator: UnaryOp, operand: &Expr, whole: &Expr) -> EvalResult<Value> {
        use UnaryOp::*;
        if operator.is_space() {
            return self.list_space(whole).map(Value::Set);
        }
        if matches!(operator, Card | Min | Max)
            && let Some((min, max)) = self.interval(operand)?.and_then(|range| range.ends())
            && min <= max
        {
            return Ok(match operator {
                Min => Value::int(min),
                Max => Value::int(max),
                _ => Value::Int(&(&Integer::from(max) - &min.into()) + &Integer::ONE),
            });
        }
        let operand = self.value(operand)?;
        if matches!(operator, Size | First | Last) {
            self.steps += operand.as_set().len() as u64 / SCANNED_PER_STEP;
        }
        self.built(operators::unary(operator, &operand), whole.span())
    }

    fn binary(
        &mut self,
        operator: BinaryOp,
        left: &Expr,
        right: &Expr,
        whole: &Expr,
    ) -> EvalResult<Value> {
        use BinaryOp::*;
        let span = whole.span();
        // Where one operand only filters the other, it need not be listed, and may be infinite.
        let kept = match operator {
            Apply => {
                let argument = self.value(right)?;
                return self.apply(left, &argument, span);
            }
            Image => {
                let keys = match self.set(right) {
                    Err(error) if error.is_limit() => {
                        self.keep(left, right, true, |pair| pair.as_pair().0)?.domain()
                    }
                    keys => keys?,
                };
                let images: Vec<_> =
                    keys.iter().map(|key| self.related(left, key)).collect::<EvalResult<_>>()?;
                images.into_iter().flatten().collect()
            }
            Intersection => match self.keep(left, right, true, |element| element) {
                Err(error) if error.is_limit() => {
                    self.keep(right, left, true, |element| element)?
                }
                kept => kept?,
            },
            Difference => self.keep(left, right, false, |element| element)?,
            RestrictDomain | SubtractDomain => {
                self.keep(right, left, operator == RestrictDomain, |pair| pair.as_pair().0)?
            }
            RestrictRange | SubtractRange => {
                self.keep(left, right, operator == RestrictRange, |pair| pair.as_pair().1)?
            }
            Interval => self.list_space(whole)?,
            _ => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                return self.built(operators::binary(operator, &left, &right), span);
            }
        };
        Ok(Value::Set(kept))
    }

    /// The elements of `set` whose `part` is, or is not, in `filter`.
    fn keep(
        &mut self,
        set: &Expr,
        filter: &Expr,
        inside: bool,
        part: fn(&Value) -> &Value,
    ) -> EvalResult<Set> {
        let set = self.set(set)?;
        self.spend(set.len(), filter.span())?;
        let filter = self.listed_if_cheaper(filter)?;
        let mut kept = Vec::with_capacity(set.len());
        for element in set.iter() {
            if self.contains(&filter, part(element))? == inside {
                kept.push(element.clone());
            }
        }
        Ok(if kept.len() == set.len() { set } else { Set::from_ascending(kept) })
    }

    fn built(&mut self, result: Result<Value, Problem>, span: Span) -> EvalResult<Value> {
        let value = result.map_err(|problem| problem.at(span))?;
        if let Value::Set(set) = &value {
            self.spend(set.len(), span)?;
        }
        Ok(value)
    }

    fn apply(&mut self, function: &Expr, argument: &Value, span: Span) -> EvalResult<Value> {
        fn only(images: &[Value], span: Span) -> EvalResult<&Value> {
            let how = match images {
                [image] => return Ok(image),
                [] => "a function is applied outside its domain",
                _ => "a relation is applied where it has several values",
            };
            Err(Problem::IllDefined(how).at(span))
        }
        match self.peek(function) {
            Some(Value::Set(pairs)) => Ok(only(pairs.at(argument), span)?.as_pair().1.clone()),
            _ => only(&self.related(function, argument)?, span).cloned(),
        }
    }

    fn quantified(
        &mut self,
        quantifier: Quantifier,
        binder: &Binder,
        body: &Expr,
        span: Span,
    ) -> EvalResult<Value> {
        use Quantifier::*;
        let mut bodies = Vec::new();
        let coverage = self.for_each(binder, MAX_SET_LEN, &mut |this| {
            let body = this.value(body)?;
            match quantifier {
                Exists => return Ok(Break(())),
                ForAll if body == Value::Bool(false) => return Ok(Break(())),
                ForAll => {}
                _ if bodies.len() == MAX_SET_LEN => return Err(Problem::TooBig.at(span)),
                Lambda => {
                    let key = this.chosen(binder)?.into_iter().reduce(Value::pair);
                    bodies.extend(key.map(|key| Value::pair(key, body)));
                }
                _ => bodies.push(body),
            }
            Ok(Continue(()))
        })?;
        let numbers = bodies.iter().map(Value::as_int);
        Ok(match (quantifier, coverage) {
            (_, Coverage::Stopped) => Value::Bool(quantifier == Exists),
            (Exists | ForAll, Coverage::Complete | Coverage::Clipped) => {
                Value::Bool(quantifier == ForAll)
            }
            (_, Coverage::Clipped | Coverage::Sampled) => return Err(Problem::TooBig.at(span)),
            (Comprehension | Lambda, _) => Value::set(bodies),
            (Sum, _) => Value::Int(numbers.fold(Integer::ZERO, |sum, term| &sum + term)),
            (Product, _) => {
                let multiply =
                    |product, factor| operators::binary(BinaryOp::Multiply, &product, factor);
                self.built(bodies.iter().try_fold(Value::Int(Integer::ONE), multiply), span)?
            }
            (Union, _) => {
                self.built(operators::unary(UnaryOp::UnionOf, &Value::set(bodies)), span)?
            }
            (Intersection, _) => {
                self.built(operators::unary(UnaryOp::IntersectionOf, &Value::set(bodies)), span)?
            }
            (Let, _) => {
                bodies.pop().ok_or_else(|| Problem::IllDefined("a LET has no solution").at(span))?
            }
        })
    }
}
