//! Expressions as terms.

use hil_model::{BinaryOp, Builtin, Expr, ExprKind, UnaryOp};

use super::Encoder;
use crate::lit::Lit;
use crate::symbolic::Symbolic;
use crate::term::{MAX_ELEMENTS, Members, Term};
use crate::word::Word;

/// The largest exponent that is multiplied out.
const MAX_EXPONENT: i128 = 64;

impl Encoder<'_> {
    pub(super) fn word(&mut self, expr: &Expr) -> Option<Word> {
        Some(self.term(expr)?.word().clone())
    }

    pub(super) fn set(&mut self, expr: &Expr) -> Option<Members> {
        let set = self.term(expr)?;
        self.members(&set)
    }

    pub(super) fn members(&mut self, set: &Term) -> Option<Members> {
        let members = self.circuit.members(set)?;
        self.effort(members.len())?;
        Some(members)
    }

    pub(super) fn build(&mut self, expr: &Expr) -> Option<Term> {
        use ExprKind::*;
        let bounds = self.instance.model.bounds;
        Some(match expr.kind() {
            Literal(value) => Term::of_value(value)?,
            Symbol(symbol) => self.evaluation.value(*symbol)?.clone(),
            Builtin(self::Builtin::MinInt) => Term::Int(Word::small(bounds.min_int)),
            Builtin(self::Builtin::MaxInt) => Term::Int(Word::small(bounds.max_int)),
            Builtin(_) | Given(_) | Relations(..) | RecordSet(_) => return None,
            Unary(UnaryOp::Negate, operand) => {
                let operand = self.word(operand)?;
                Term::Int(self.circuit.subtract(&Word::small(0), &operand)?)
            }
            Unary(operator, _) if operator.is_space() => return None,
            Unary(operator, operand) => self.unary(*operator, operand)?,
            Binary(operator, left, right) => self.binary(*operator, left, right)?,
            Set(parts) => {
                let members: Option<Vec<_>> =
                    parts.iter().map(|part| Some((Lit::TRUE, self.term(part)?))).collect();
                Term::Set(self.circuit.set(members?)?)
            }
            Sequence(parts) => {
                let item = |(index, part)| {
                    Some((Lit::TRUE, Term::pair(&Term::Int(Word::small(index)), &self.term(part)?)))
                };
                Term::Set((1..).zip(parts).map(item).collect::<Option<_>>()?)
            }
            Record(fields) => Term::Record(
                fields
                    .iter()
                    .map(|(name, field)| Some((name.clone(), self.term(field)?)))
                    .collect::<Option<_>>()?,
            ),
            Field(record, name) => self.term(record)?.field(name)?.clone(),
            If(condition, then, otherwise) => self.conditional([condition, then, otherwise])?,
            Quantified(quantifier, binder, body) => {
                self.ignoring_faults(|this| this.quantified(*quantifier, binder, body))?
            }
            Compare(comparison, left, right) => {
                Term::Bool(self.compare(*comparison, left, right)?)
            }
            Bool(predicate) => Term::Bool(self.predicate(predicate)),
            Not(_) | And(_) | Or(_) | Implies(..) | Equivalent(..) => {
                Term::Bool(self.predicate(expr))
            }
        })
    }

    fn unary(&mut self, operator: UnaryOp, operand: &Expr) -> Option<Term> {
        use UnaryOp::*;
        if operator == Card
            && let Some(table) = self.table_of_keys(operand)
        {
            return Some(Term::Int(table.size.clone()));
        }
        match (operator, &self.term(operand)?) {
            (Card | Size, Term::Table(table)) => Some(Term::Int(table.size.clone())),
            (First | Last | Front | Tail | Reverse, sequence) => {
                self.on_sequence(operator, sequence)
            }
            (_, set) => {
                let members = self.members(set)?;
                self.on_set(operator, &members)
            }
        }
    }

    fn binary(&mut self, operator: BinaryOp, left: &Expr, right: &Expr) -> Option<Term> {
        use BinaryOp::*;
        Some(match operator {
            Add | Subtract | Multiply | Divide | Modulo | Power => {
                let (left, right) = (self.word(left)?, self.word(right)?);
                Term::Int(self.arithmetic(operator, &left, &right)?)
            }
            Product if let Some(table) = self.fill(left, right) => table,
            Maplet => Term::pair(&self.term(left)?, &self.term(right)?),
            Interval => {
                let (min, max) = (self.word(left)?, self.word(right)?);
                Term::Set(self.integers_between(&min, &max)?)
            }
            Apply => {
                let key = self.term(right)?;
                let images = self.related(left, &key)?;
                self.only(&images)?
            }
            Intersection => Term::Set(
                self.keep(left, right, true, |it| it)
                    .or_else(|| self.keep(right, left, true, |it| it))?,
            ),
            Difference => Term::Set(self.keep(left, right, false, |it| it)?),
            RestrictDomain | SubtractDomain => {
                Term::Set(self.keep(right, left, operator == RestrictDomain, Term::left)?)
            }
            RestrictRange | SubtractRange => {
                Term::Set(self.keep(left, right, operator == RestrictRange, Term::right)?)
            }
            Iterate => return None,
            Image => {
                let pairs = self.keep(left, right, true, Term::left)?;
                self.on_set(UnaryOp::Ran, &pairs)?
            }
            _ => {
                let (left, right) = (self.term(left)?, self.term(right)?);
                if matches!(operator, Concatenate | Prepend | Append | Take | Drop) {
                    return self.on_sequences(operator, &left, &right);
                }
                if operator == Override
                    && let Some(table) = self.override_large(&left, &right)
                {
                    return Some(table);
                }
                let (left, right) = (self.circuit.members(&left)?, self.circuit.members(&right)?);
                Term::Set(self.combine(operator, &left, &right)?)
            }
        })
    }

    fn arithmetic(&mut self, operator: BinaryOp, left: &Word, right: &Word) -> Option<Word> {
        use BinaryOp::*;
        self.is_nonlinear |=
            !matches!(operator, Add | Subtract) && left.min != left.max && right.min != right.max;
        match operator {
            Add => self.circuit.add(left, right),
            Subtract => self.circuit.subtract(left, right),
            Multiply => self.circuit.multiply(left, right),
            Divide | Modulo => {
                let is_zero = self.circuit.words_equal(right, &Word::small(0));
                self.fault_unless(!is_zero);
                let (quotient, remainder) = self.circuit.divide(left, right)?;
                if operator == Divide {
                    return Some(quotient);
                }
                self.fault_unless(!left.sign());
                self.fault_unless(!right.sign());
                Some(remainder)
            }
            _ if right.max > MAX_EXPONENT => None,
            _ => {
                self.fault_unless(!right.sign());
                self.is_nonlinear |= left.min != left.max;
                let (mut power, mut result) = (Word::small(1), Word::small(1));
                for exponent in 1..=right.max {
                    power = self.circuit.multiply(&power, left)?;
                    let is_it = self.circuit.words_equal(right, &Word::constant(exponent)?);
                    result = self.circuit.select_word(is_it, &power, &result)?;
                }
                Some(result)
            }
        }
    }

    pub(super) fn integers_between(&mut self, min: &Word, max: &Word) -> Option<Members> {
        if max.max - min.min >= MAX_ELEMENTS as i128 {
            return None;
        }
        let member = |number| {
            let word = Word::constant(number)?;
            Some((self.circuit.is_between(&word, min, max), Term::Int(word)))
        };
        (min.min..=max.max).map(member).collect()
    }

    /// The members of `set` whose `part` is, or is not, in `filter`.
    fn keep(
        &mut self,
        set: &Expr,
        filter: &Expr,
        inside: bool,
        part: fn(&Term) -> &Term,
    ) -> Option<Members> {
        let set = self.set(set)?;
        let tests = self.contains_each(filter, set.iter().map(|(_, element)| part(element)))?;
        let kept = |((guard, element), test): (&(Lit, Term), Lit)| {
            (self.circuit.and(*guard, test.is(inside)), element.clone())
        };
        let members: Vec<_> = set.iter().zip(tests).map(kept).collect();
        self.circuit.set(members)
    }

    /// The one value among `candidates`. None, or several, is a fault.
    pub(super) fn only(&mut self, candidates: &[(Lit, Term)]) -> Option<Term> {
        let exists = self.circuit.any(candidates.iter().map(|&(guard, _)| guard));
        self.fault_unless(exists);
        let value = self.circuit.first_present(candidates)?;
        let is_alone = self.circuit.is_subset(candidates, &[(Lit::TRUE, value.clone())])?;
        self.fault_unless(is_alone);
        Some(value)
    }
}
