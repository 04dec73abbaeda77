//! Linear sums.

use hil_model::{BinaryOp, Expr, ExprKind, UnaryOp, Value};

/// Longer sums are not reasoned about.
const MAX_TERMS: usize = 16;

/// A constant, plus multiples of expressions that are not looked into.
#[derive(Clone, Default, PartialEq)]
pub struct Sum {
    pub terms: Vec<(Expr, i128)>,
    pub constant: i128,
}

impl Sum {
    fn of(expr: &Expr) -> Option<Sum> {
        let constant = match expr.kind() {
            ExprKind::Literal(Value::Int(number)) => number.to_i128()?,
            ExprKind::Literal(Value::Element(_, index)) => (*index).into(),
            ExprKind::Literal(Value::Bool(holds)) => (*holds).into(),
            ExprKind::Unary(UnaryOp::Negate, operand) => return Sum::of(operand)?.times(-1),
            ExprKind::Binary(BinaryOp::Add, a, b) => return Sum::of(a)?.plus(&Sum::of(b)?),
            ExprKind::Binary(BinaryOp::Subtract, a, b) => return Sum::excess(a, b, 0),
            kind => {
                if let ExprKind::Binary(BinaryOp::Multiply, a, b) = kind {
                    match (Sum::of(a)?, Sum::of(b)?) {
                        (k, sum) | (sum, k) if k.terms.is_empty() => return sum.times(k.constant),
                        _ => {}
                    }
                }
                return Some(Sum { terms: vec![(expr.clone(), 1)], constant: 0 });
            }
        };
        Some(Sum { terms: Vec::new(), constant })
    }

    /// `high - low - gap`
    pub fn excess(high: &Expr, low: &Expr, gap: i128) -> Option<Sum> {
        Sum::of(high)?.plus(&Sum::of(low)?.times(-1)?)?.less(gap)
    }

    pub fn less(&self, amount: i128) -> Option<Sum> {
        Some(Sum { terms: self.terms.clone(), constant: self.constant.checked_sub(amount)? })
    }

    pub fn times(&self, factor: i128) -> Option<Sum> {
        let scaled =
            |(term, count): &(Expr, i128)| Some((term.clone(), count.checked_mul(factor)?));
        let terms = self.terms.iter().filter(|_| factor != 0).map(scaled).collect::<Option<_>>()?;
        Some(Sum { terms, constant: self.constant.checked_mul(factor)? })
    }

    pub fn plus(mut self, other: &Sum) -> Option<Sum> {
        for (term, count) in &other.terms {
            match self.terms.iter_mut().find(|(own, _)| own == term) {
                Some((_, own)) => *own = own.checked_add(*count)?,
                None => self.terms.push((term.clone(), *count)),
            }
        }
        self.terms.retain(|&(_, count)| count != 0);
        self.constant = self.constant.checked_add(other.constant)?;
        (self.terms.len() <= MAX_TERMS).then_some(self)
    }

    pub fn count(&self, wanted: &Expr) -> i128 {
        self.terms.iter().find(|(term, _)| term == wanted).map_or(0, |&(_, count)| count)
    }

    pub fn shares_a_term(&self, other: &Sum) -> bool {
        self.terms.iter().any(|(term, _)| other.count(term) != 0)
    }
}
