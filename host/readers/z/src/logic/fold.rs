//! Z's own rules for one node whose parts are simple already: bindings, tuples and sets.

use hil_model::{
    BinaryOp, Binder, Comparison, Expr, ExprKind, Integer, Name, Quantifier, Span, SymbolId,
    UnaryOp, Value,
};

use super::forms::{SIMPLIFIER, all, any, empty_set, is_empty_set, is_whole};
use super::formulas::{Formulas, Values};

/// The value of each of `symbols`, if `tuple` is written with a part for each.
fn matched(symbols: &[SymbolId], tuple: &Expr) -> Option<Values> {
    match (symbols, tuple.kind()) {
        ([only], _) => Some(Values::from([(*only, tuple.clone())])),
        ([front @ .., last], ExprKind::Binary(BinaryOp::Maplet, left, right)) => {
            let mut values = matched(front, left)?;
            values.insert(*last, right.clone());
            Some(values)
        }
        _ => None,
    }
}

fn field<'f>(fields: &'f [(Name, Expr)], wanted: &str) -> Option<&'f Expr> {
    fields.iter().find(|(name, _)| &**name == wanted).map(|(_, value)| value)
}

impl Formulas {
    pub fn build(&mut self, kind: ExprKind, span: Span) -> Expr {
        self.spend(1);
        let folded = (!self.is_exhausted()).then(|| self.folded(&kind, span)).flatten();
        folded.unwrap_or_else(|| Expr::new(kind, span))
    }

    pub fn equal(&mut self, left: &Expr, right: &Expr, span: Span) -> Expr {
        self.build(ExprKind::Compare(Comparison::Equal, left.clone(), right.clone()), span)
    }

    pub fn member(&mut self, element: &Expr, set: &Expr, span: Span) -> Expr {
        self.build(ExprKind::Compare(Comparison::Member, element.clone(), set.clone()), span)
    }

    pub fn select(&mut self, record: &Expr, name: &Name) -> Expr {
        self.build(ExprKind::Field(record.clone(), name.clone()), record.span())
    }

    fn folded(&mut self, kind: &ExprKind, span: Span) -> Option<Expr> {
        use Comparison::{Equal, Member, NotEqual, NotMember, Subset};
        use ExprKind::*;
        Some(match kind {
            Not(inner) => Expr::new(inner.negated().kind().clone(), span),
            _ if let Some(folded) = SIMPLIFIER.fold(kind, span) => folded,
            Sequence(parts) if parts.is_empty() => empty_set(span),
            Field(record, name) => match record.kind() {
                Record(fields) => field(fields, name)?.clone(),
                _ => return None,
            },
            Compare(Equal, left, right) => self.equation(left, right, span)?,
            Compare(NotEqual, left, right) => self.equation(left, right, span)?.negated(),
            Compare(Member, element, set) => self.membership(element, set, span)?,
            Compare(NotMember, element, set) => self.membership(element, set, span)?.negated(),
            Compare(Subset, part, whole) if is_empty_set(part) || is_whole(whole) => {
                Expr::truth(true, span)
            }
            Unary(operator, operand) => match (operator, operand.kind()) {
                (UnaryOp::Negate, Literal(Value::Int(number))) => {
                    Expr::int(&Integer::ZERO - number, span)
                }
                (UnaryOp::Dom | UnaryOp::Ran, _) if is_empty_set(operand) => operand.clone(),
                (UnaryOp::Ran, Sequence(parts)) => Expr::new(Set(parts.clone()), span),
                (UnaryOp::UnionOf, Set(parts)) if parts.len() < 100 => {
                    parts.iter().cloned().reduce(|all, next| all.binary(BinaryOp::Union, &next))?
                }
                _ => return None,
            },
            Binary(BinaryOp::Apply, function, argument) => self.image(function, argument, span)?,
            _ => return None,
        })
    }

    fn equation(&mut self, left: &Expr, right: &Expr, span: Span) -> Option<Expr> {
        use ExprKind::*;
        let fieldwise = |record: &Expr, other: &Expr| match (record.kind(), other.kind()) {
            (Record(fields), Record(_)) => Some(fields.clone()),
            (Record(fields), _) => {
                let is_taken =
                    |(name, it): &(Name, Expr)| *it.kind() == Field(other.clone(), name.clone());
                fields.iter().any(is_taken).then(|| fields.clone())
            }
            _ => None,
        };
        Some(match (left.kind(), right.kind()) {
            (Binary(BinaryOp::Maplet, a, b), Binary(BinaryOp::Maplet, c, d)) => {
                all([self.equal(a, c, span), self.equal(b, d, span)], span)
            }
            _ => {
                let fields = fieldwise(left, right).or_else(|| fieldwise(right, left))?;
                let agrees = |(name, _): &(Name, Expr)| {
                    let [left, right] = [left, right].map(|side| self.select(side, name));
                    self.equal(&left, &right, span)
                };
                all(fields.iter().map(agrees), span)
            }
        })
    }

    fn membership(&mut self, element: &Expr, set: &Expr, span: Span) -> Option<Expr> {
        use ExprKind::*;
        Some(match (element.kind(), set.kind()) {
            _ if is_whole(set) => Expr::truth(true, span),
            (_, Set(parts)) if parts.len() <= 1 || matches!(element.kind(), Literal(_)) => {
                any(parts.iter().map(|part| self.equal(element, part, span)), span)
            }
            (Binary(BinaryOp::Maplet, a, b), Binary(BinaryOp::Product, left, right)) => {
                all([self.member(a, left, span), self.member(b, right, span)], span)
            }
            (Record(values), RecordSet(sets)) => {
                let pairs = values.iter().zip(sets);
                all(pairs.map(|((_, value), (_, set))| self.member(value, set, span)), span)
            }
            (Record(_), Binary(BinaryOp::Union, left, right)) if is_free_type(set) => {
                any([left, right].map(|part| self.member(element, part, span)), span)
            }
            (_, Quantified(Quantifier::Comprehension, binder, _)) => {
                self.substitute(binder.predicate(), &matched(binder.symbols(), element)?)
            }
            (_, Quantified(Quantifier::Union, binder, sets)) => {
                let (symbols, predicate, sets) = self.opened(binder, sets);
                let is_inside = self.member(element, &sets, span);
                self.exists(symbols, all([predicate, is_inside], span), span)
            }
            (_, Unary(side @ (UnaryOp::Dom | UnaryOp::Ran), function)) => {
                let (binder, body) = as_lambda(function)?;
                if *side == UnaryOp::Dom {
                    let argument = matched(binder.symbols(), element)?;
                    return Some(self.substitute(binder.predicate(), &argument));
                }
                let (symbols, predicate, body) = self.opened(binder, body);
                let gives = self.equal(element, &body, span);
                self.exists(symbols, all([gives, predicate], span), span)
            }
            _ => return None,
        })
    }

    fn image(&mut self, function: &Expr, argument: &Expr, span: Span) -> Option<Expr> {
        use ExprKind::*;
        match (function.kind(), argument.kind()) {
            (Quantified(Quantifier::Lambda, binder, body), _) => {
                let values = matched(binder.symbols(), argument)?;
                let is_defined = self.substitute(binder.predicate(), &values).is_truth(true);
                is_defined.then(|| self.substitute(body, &values))
            }
            (Unary(UnaryOp::Inverse, function), _) => {
                let (binder, body) = as_lambda(function)?;
                let (symbols, predicate, body) = self.opened(binder, body);
                let tuple = Expr::tuple(symbols.iter().map(|&symbol| self.mention(symbol)));
                let gives = self.equal(argument, &body, span);
                Some(self.the(symbols, all([gives, predicate], span), tuple, span))
            }
            (Binary(side, ..), Binary(BinaryOp::Maplet, left, right)) => match side {
                BinaryOp::FirstProjection => Some(left.clone()),
                BinaryOp::SecondProjection => Some(right.clone()),
                _ => None,
            },
            _ => None,
        }
    }
}

fn as_lambda(function: &Expr) -> Option<(&Binder, &Expr)> {
    match function.kind() {
        ExprKind::Quantified(Quantifier::Lambda, binder, body) => Some((binder, body)),
        _ => None,
    }
}

fn is_free_type(set: &Expr) -> bool {
    match set.kind() {
        ExprKind::Binary(BinaryOp::Union, left, right) => is_free_type(left) && is_free_type(right),
        kind => matches!(kind, ExprKind::RecordSet(_)),
    }
}
