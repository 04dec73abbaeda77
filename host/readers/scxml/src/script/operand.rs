//! What ECMAScript's operators mean, as expressions of the model.

use hil_model::{BinaryOp, Comparison, Diagnostic, Expr, ExprKind, Integer, Span, Type};

use super::Scope;
use crate::chart::Reading;
use crate::terms::{all, any, arithmetic, compare, either, is_true, literal_integer, select};

pub struct Operand {
    pub form: Form,
    pub span: Span,
}

pub enum Form {
    Integer(Expr),
    /// A predicate.
    Boolean(Expr),
    /// `&&` or `||` of numbers: a condition, though its value would be one of the numbers.
    Truthy(Expr),
    /// `/` does not round, so this is no integer until something rounds it.
    Quotient(Expr, Expr),
    /// A field of `_event.data`, whose use decides its type.
    Field(String),
    EventName,
    String(String),
}

impl Operand {
    pub fn error(&self, message: &str, help: &str) -> Diagnostic {
        Diagnostic::error(message).at(self.span).help(help)
    }

    pub fn is_boolean(&self) -> bool {
        matches!(self.form, Form::Boolean(_) | Form::Truthy(_))
    }

    fn mismatch(&self, wanted: &str) -> Diagnostic {
        match self.form {
            Form::Quotient(..) => self.error(
                "`/` gives a fraction in ECMAScript, and data are integers",
                "round it, as in `Math.trunc(a / b)`, which is what C does",
            ),
            Form::String(_) | Form::EventName => self.error(
                "a string can only be compared with `_event.name`",
                "data are integers and booleans; use a number, or a state for each value",
            ),
            Form::Truthy(_) => self.error(
                "`&&` and `||` give one of their operands, which is a number here",
                "compare each number, as in `count != 0`",
            ),
            _ => self.error(
                &format!("{wanted} is needed here"),
                "data keep the type of their first value; convert with `n != 0` or `b ? 1 : 0`",
            ),
        }
    }

    pub fn integer(self, scope: &mut Scope) -> Result<Expr, Diagnostic> {
        match self.form {
            Form::Integer(expr) => Ok(expr),
            Form::Field(name) => Ok(scope.reading(Reading::Field(name), Type::Int, self.span)),
            _ => Err(self.mismatch("an integer")),
        }
    }

    pub fn boolean(self, scope: &mut Scope) -> Result<Expr, Diagnostic> {
        match self.form {
            Form::Boolean(predicate) => Ok(predicate),
            Form::Field(name) => {
                Ok(is_true(&scope.reading(Reading::Field(name), Type::Bool, self.span)))
            }
            _ => Err(self.mismatch("a boolean")),
        }
    }

    /// As a condition, in which any number but zero holds.
    pub fn truth(self, scope: &mut Scope) -> Result<Expr, Diagnostic> {
        match self.form {
            Form::Truthy(predicate) => Ok(predicate),
            Form::Integer(number) => {
                Ok(compare(Comparison::NotEqual, &number, &Expr::int(0_i64, self.span), self.span))
            }
            _ => self.boolean(scope),
        }
    }

    pub fn unary(self, operator: &str, at: Span, scope: &mut Scope) -> Result<Self, Diagnostic> {
        let span = Span { end: at.end.max(self.span.end), ..at };
        let int = |number: i64| Expr::int(number, span);
        let apply = |operator, left: &Expr, right: &Expr| arithmetic(operator, left, right, span);
        let minus = |expr: &Expr| apply(BinaryOp::Subtract, &int(0), expr);
        let form = match (operator, &self.form) {
            ("!", _) => Form::Boolean(self.truth(scope)?.negated()),
            ("-", Form::Quotient(top, bottom)) => Form::Quotient(minus(top), bottom.clone()),
            ("-", _) => Form::Integer(minus(&self.integer(scope)?)),
            ("Math.abs", _) => {
                let number = self.integer(scope)?;
                let is_negative = compare(Comparison::Less, &number, &int(0), span);
                Form::Integer(select(&is_negative, &minus(&number), &number))
            }
            ("Math.trunc" | "~~", Form::Quotient(top, bottom)) => {
                Form::Integer(apply(BinaryOp::Divide, top, bottom))
            }
            ("Math.floor", Form::Quotient(top, bottom)) => Form::Integer(floor(top, bottom, span)),
            ("Math.ceil", Form::Quotient(top, bottom)) => {
                Form::Integer(minus(&floor(&minus(top), bottom, span)))
            }
            // Halves round up.
            ("Math.round", Form::Quotient(top, bottom)) => {
                let twice = |expr| apply(BinaryOp::Multiply, &int(2), expr);
                Form::Integer(floor(
                    &apply(BinaryOp::Add, &twice(top), bottom),
                    &twice(bottom),
                    span,
                ))
            }
            ("~~", _) => return Err(self.bitwise()),
            _ => Form::Integer(self.integer(scope)?),
        };
        Ok(Operand { form, span })
    }

    fn bitwise(&self) -> Diagnostic {
        let help = "`~~(a / b)` and `(a / b) | 0` round a quotient; keep flags as booleans";
        self.error("operators on bits are not supported", help)
    }

    pub fn binary(
        self,
        operator: &str,
        right: Self,
        scope: &mut Scope,
    ) -> Result<Self, Diagnostic> {
        let span = self.span.to(right.span);
        let form = match operator {
            "&&" | "||" => {
                let has_number = [&self, &right]
                    .iter()
                    .any(|it| matches!(it.form, Form::Integer(_) | Form::Truthy(_)));
                let parts = [self.truth(scope)?, right.truth(scope)?];
                let both = if operator == "&&" { all(parts, span) } else { any(parts, span) };
                if has_number { Form::Truthy(both) } else { Form::Boolean(both) }
            }
            "|" => match &right.form {
                Form::Integer(it) if literal_integer(it) == Some(&Integer::ZERO) => {
                    return self.unary("~~", span, scope);
                }
                _ => return Err(Operand { span, ..right }.bitwise()),
            },
            "==" | "===" => Form::Boolean(self.comparison(Comparison::Equal, right, scope)?),
            "!=" | "!==" => {
                Form::Boolean(self.comparison(Comparison::Equal, right, scope)?.negated())
            }
            _ => match Comparison::from_text(operator) {
                Some(ordering) => Form::Boolean(self.comparison(ordering, right, scope)?),
                None => calculate(operator, self.integer(scope)?, right.integer(scope)?, span),
            },
        };
        Ok(Operand { form, span })
    }

    fn comparison(
        self,
        how: Comparison,
        right: Self,
        scope: &mut Scope,
    ) -> Result<Expr, Diagnostic> {
        let (span, is_equality) = (self.span.to(right.span), how == Comparison::Equal);
        let is_positive = |expr: &Expr| literal_integer(expr).is_some_and(|it| *it > Integer::ZERO);
        let times = |left: &Expr, right: &Expr| arithmetic(BinaryOp::Multiply, left, right, span);
        Ok(match (&self.form, &right.form) {
            (Form::EventName, Form::String(name)) | (Form::String(name), Form::EventName)
                if is_equality =>
            {
                is_true(&scope.reading(Reading::EventIs(name.clone()), Type::Bool, span))
            }
            (Form::Quotient(top, bottom), _) if is_positive(bottom) => {
                compare(how, top, &times(&right.integer(scope)?, bottom), span)
            }
            (_, Form::Quotient(top, bottom)) if is_positive(bottom) => {
                compare(how, &times(&self.integer(scope)?, bottom), top, span)
            }
            _ if is_equality && (self.is_boolean() || right.is_boolean()) => {
                let (left, right) = (self.boolean(scope)?, right.boolean(scope)?);
                either(&left, &right, &right.negated())
            }
            _ => compare(how, &self.integer(scope)?, &right.integer(scope)?, span),
        })
    }

    /// `self ? then : otherwise`
    pub fn choose(
        self,
        then: Self,
        otherwise: Self,
        scope: &mut Scope,
    ) -> Result<Self, Diagnostic> {
        let span = self.span.to(otherwise.span);
        let condition = self.truth(scope)?;
        let form = match then.is_boolean() || otherwise.is_boolean() {
            true => {
                Form::Boolean(either(&condition, &then.boolean(scope)?, &otherwise.boolean(scope)?))
            }
            false => {
                Form::Integer(select(&condition, &then.integer(scope)?, &otherwise.integer(scope)?))
            }
        };
        Ok(Operand { form, span })
    }
}

fn calculate(operator: &str, left: Expr, right: Expr, span: Span) -> Form {
    let extreme = |how| select(&compare(how, &left, &right, span), &left, &right);
    Form::Integer(match operator {
        "/" => return Form::Quotient(left, right),
        "Math.min" => extreme(Comparison::AtMost),
        "Math.max" => extreme(Comparison::AtLeast),
        "+" => arithmetic(BinaryOp::Add, &left, &right, span),
        "-" => arithmetic(BinaryOp::Subtract, &left, &right, span),
        "*" => arithmetic(BinaryOp::Multiply, &left, &right, span),
        // Unlike B's `mod`, this takes negative numbers. It is told apart when the chart is run.
        _ => Expr::new(ExprKind::Binary(BinaryOp::Modulo, left, right), span),
    })
}

/// The model's division rounds toward zero.
fn floor(top: &Expr, bottom: &Expr, span: Span) -> Expr {
    let (zero, one) = (Expr::int(0_i64, span), Expr::int(1_i64, span));
    let quotient = arithmetic(BinaryOp::Divide, top, bottom, span);
    let back = arithmetic(BinaryOp::Multiply, &quotient, bottom, span);
    let was_rounded_up = either(
        &compare(Comparison::Greater, bottom, &zero, span),
        &compare(Comparison::Greater, &back, top, span),
        &compare(Comparison::Less, &back, top, span),
    );
    select(&was_rounded_up, &arithmetic(BinaryOp::Subtract, &quotient, &one, span), &quotient)
}
