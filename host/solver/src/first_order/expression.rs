//! Expressions as terms. One that has no encoding is an unknown of its type, if that can be told.

use hil_model::{
    BinaryOp, Builtin, Comparison, Constant, Expr, ExprKind, Name, SymbolId, Type, UnaryOp,
};

use super::Prover;
use super::sets::{Part, Set};
use super::terms::{Node, Term};
use crate::lit::Lit;
use crate::symbolic::Symbolic;
use crate::word::Word;

impl Prover {
    /// One that has no value yet gets its own, or else may have any.
    pub(super) fn symbol(&mut self, symbol: SymbolId) -> Term {
        if let Some(&known) = self.evaluation.value(symbol) {
            return known;
        }
        // Within its own formula, a constant is unknown.
        let own = match self.constants.remove(&symbol) {
            Some(Constant::Value(value)) => self.of_value(&value),
            Some(Constant::Formula(formula)) => self.ignoring_faults(|this| this.term(&formula)),
            None => None,
        };
        let term = own.unwrap_or_else(|| self.fresh(&self.model[symbol].ty.clone()));
        self.evaluation.set(symbol, Some(term));
        term
    }

    pub(super) fn build(&mut self, expr: &Expr) -> Option<Term> {
        use ExprKind::*;
        let node = match expr.kind() {
            Literal(value) => return self.of_value(value),
            Symbol(symbol) => return Some(self.symbol(*symbol)),
            Builtin(builtin) => return self.builtin(*builtin),
            Given(set) => return Some(self.carrier(&Type::Given(*set))),
            Unary(operator, operand) => return self.unary(*operator, operand, expr),
            Binary(operator, left, right) => return self.binary(*operator, [left, right], expr),
            Field(record, name) => return self.term(record).map(|it| self.field(it, name)),
            If(condition, then, otherwise) => {
                return self.conditional([condition, then, otherwise]);
            }
            Quantified(..) => return self.quantified(expr),
            Sequence(items) => return self.terms(items).map(|it| self.sequence(it)),
            Set(elements) => Node::Set(self::Set::Listed(self.terms(elements)?)),
            Record(fields) => Node::Record(self.fields(fields)?),
            RecordSet(fields) => {
                Node::Set(self::Set::Records(self.ignoring_faults(|this| this.fields(fields))?))
            }
            Relations(arrow, from, to) => {
                Node::Set(self::Set::Relations(*arrow, self.operand(from)?, self.operand(to)?))
            }
            Compare(comparison, left, right) => {
                let holds = self.compare(*comparison, left, right);
                Node::Scalar(Type::Bool, Word::of_lit(holds))
            }
            Bool(predicate) => Node::Scalar(Type::Bool, Word::of_lit(self.predicate(predicate))),
            Not(_) | And(_) | Or(_) | Implies(..) | Equivalent(..) => {
                Node::Scalar(Type::Bool, Word::of_lit(self.predicate(expr)))
            }
        };
        Some(self.intern(node))
    }

    fn terms(&mut self, exprs: &[Expr]) -> Option<Vec<Term>> {
        exprs.iter().map(|it| self.term(it)).collect()
    }

    fn fields(&mut self, fields: &[(Name, Expr)]) -> Option<Vec<(Name, Term)>> {
        fields.iter().map(|(name, it)| Some((name.clone(), self.term(it)?))).collect()
    }

    /// Of an operator on sets, which the evaluator may ask about one element and never list.
    fn operand(&mut self, expr: &Expr) -> Option<Term> {
        self.ignoring_faults(|this| this.term(expr))
    }

    fn builtin(&mut self, builtin: Builtin) -> Option<Term> {
        let bounds = self.model.bounds;
        Some(match builtin {
            Builtin::MinInt => self.number(bounds.min_int),
            Builtin::MaxInt => self.number(bounds.max_int),
            Builtin::Bool => self.carrier(&Type::Bool),
            Builtin::String => self.carrier(&Type::String),
            _ => {
                let range = builtin.range(&bounds)?;
                let [min, max] = [range.min, range.max].map(|end| end.map(|it| it as i64));
                let [min, max] = [min, max].map(|end| end.map(|it| self.number(it)));
                self.set(Set::Range(min, max))
            }
        })
    }

    fn compare(&mut self, comparison: Comparison, left: &Expr, right: &Expr) -> Lit {
        use Comparison::*;
        let second = match comparison {
            NotEqual | AtLeast | AtMost | NotMember | NotSubset | NotStrictSubset => {
                return !self.compare(comparison.negated(), left, right);
            }
            Subset | StrictSubset => Self::operand,
            _ => Self::term,
        };
        let (Some(first), Some(second)) = (self.term(left), second(self, right)) else {
            let truth = self.opaque(&left.compare(comparison, right), &Type::Bool);
            return self.word(truth).bit(0);
        };
        match comparison {
            Equal => self.equal(first, second),
            Less => self.less(first, second),
            Greater => self.less(second, first),
            Member => self.has(second, first),
            Subset => self.is_subset(first, second),
            _ => {
                let both = [self.is_subset(first, second), !self.is_subset(second, first)];
                self.circuit.all(both)
            }
        }
    }

    fn unary(&mut self, operator: UnaryOp, operand: &Expr, whole: &Expr) -> Option<Term> {
        use UnaryOp::*;
        let is_lazy = operator.is_space() || matches!(operator, Inverse | Identity);
        let operand = if is_lazy { self.operand(operand) } else { self.term(operand) }?;
        let set = match operator {
            Negate => {
                let zero = self.number(0);
                return self.subtract(zero, operand);
            }
            Card => return self.cardinality(operand),
            Min | Max => return self.extreme(operator == Max, operand, whole),
            Size | First | Last | Front | Tail | Reverse => {
                return self.on_sequence(operator, operand);
            }
            Closure1 => return self.type_of(operand).map(|ty| self.opaque(whole, &ty)),
            IntersectionOf | ToFunction | ToRelation | Flatten => return None,
            UnionOf => Set::UnionOf(operand),
            Dom => Set::Parts(operand, Part::Left),
            Ran => Set::Parts(operand, Part::Right),
            Inverse => Set::Pairs(operand, Part::Right, Part::Left),
            Identity => Set::Pairs(operand, Part::Whole, Part::Whole),
            _ => Set::Space(operator, operand),
        };
        Some(self.set(set))
    }

    fn extreme(&mut self, is_max: bool, set: Term, whole: &Expr) -> Option<Term> {
        let beats = move |this: &mut Self, one, other| match is_max {
            true => this.less(other, one),
            false => this.less(one, other),
        };
        if let Set::Listed(elements) = self.definition(set).clone()
            && let Some((&first, rest)) = elements.split_first()
        {
            return rest.iter().try_fold(first, |best, &it| {
                let is_better = beats(self, it, best);
                self.select_term(is_better, it, best)
            });
        }
        let best = match *self.definition(set) {
            Set::Range(Some(min), Some(max)) => {
                if is_max {
                    max
                } else {
                    min
                }
            }
            _ => self.opaque(whole, &Type::Int),
        };
        let both = [self.has(set, best), !self.some(set, move |this, it| beats(this, it, best))];
        let is_best = self.circuit.all(both);
        self.fault_unless(is_best);
        Some(best)
    }

    fn binary(&mut self, operator: BinaryOp, operands: [&Expr; 2], whole: &Expr) -> Option<Term> {
        use BinaryOp::*;
        let mut evaluated = || operands.map(|it| self.term(it));
        match operator {
            Add | Subtract | Multiply | Divide | Modulo | Power => {
                let [left, right] = evaluated();
                if let (Divide | Modulo, Some(divisor)) = (operator, right) {
                    let is_zero = self.circuit.words_equal(&self.word(divisor), &Word::small(0));
                    self.fault_unless(!is_zero);
                }
                let result = left.zip(right).and_then(|it| self.arithmetic(operator, it.0, it.1));
                Some(result.unwrap_or_else(|| self.opaque(whole, &Type::Int)))
            }
            Maplet | Apply | Concatenate | Prepend | Append | Take | Drop => {
                let [left, right] = evaluated();
                match operator {
                    Maplet => Some(self.pair(left?, right?)),
                    Apply => self.apply(left?, right?),
                    _ => self.on_sequences(operator, left?, right?),
                }
            }
            _ => {
                let [left, right] = operands.map(|it| self.operand(it));
                let set = self.on_sets(operator, left?, right?)?;
                Some(self.set(set))
            }
        }
    }

    /// `None` unless it is linear, or constant.
    fn arithmetic(&mut self, operator: BinaryOp, left: Term, right: Term) -> Option<Term> {
        use BinaryOp::*;
        let (first, second) = (self.word(left), self.word(right));
        let constant = |word: &Word| (word.min == word.max).then_some(word.min);
        let result = match (operator, constant(&first), constant(&second)) {
            (Add, ..) => return self.add(left, right),
            (Subtract, ..) => return self.subtract(left, right),
            (Multiply, Some(_), _) | (Multiply, _, Some(_)) => {
                self.circuit.multiply(&first, &second)
            }
            (Divide, _, Some(1..)) => self.circuit.divide(&first, &second).map(|it| it.0),
            (Modulo, _, Some(1..)) => self.circuit.divide(&first, &second).map(|it| it.1),
            (Power, Some(base), Some(exponent)) => {
                Word::constant(base.checked_pow(exponent.try_into().ok()?)?)
            }
            _ => None,
        };
        self.integer(result)
    }

    fn on_sets(&mut self, operator: BinaryOp, left: Term, right: Term) -> Option<Set> {
        use BinaryOp::*;
        Some(match operator {
            Interval => Set::Range(Some(left), Some(right)),
            Union => Set::Union(left, right),
            Product => Set::Product(left, right),
            Compose => Set::Composition(left, right),
            Intersection => Set::Filter(left, Part::Whole, true, right),
            Difference => Set::Filter(left, Part::Whole, false, right),
            RestrictDomain => Set::Filter(right, Part::Left, true, left),
            SubtractDomain => Set::Filter(right, Part::Left, false, left),
            RestrictRange => Set::Filter(left, Part::Right, true, right),
            SubtractRange => Set::Filter(left, Part::Right, false, right),
            Image => Set::Parts(self.set(Set::Filter(left, Part::Left, true, right)), Part::Right),
            Override => {
                let keys = self.set(Set::Parts(right, Part::Left));
                Set::Union(self.set(Set::Filter(left, Part::Left, false, keys)), right)
            }
            FirstProjection | SecondProjection => {
                let part = if operator == FirstProjection { Part::Left } else { Part::Right };
                Set::Pairs(self.set(Set::Product(left, right)), Part::Whole, part)
            }
            _ => return None,
        })
    }

    /// Some image of `key`, if it has any.
    pub(super) fn apply(&mut self, function: Term, key: Term) -> Option<Term> {
        let keys = self.set(Set::Parts(function, Part::Left));
        let is_key = self.has(keys, key);
        self.fault_unless(is_key);
        if let Some(&known) = self.applications.get(&(function, key)) {
            return Some(known);
        }
        let Type::Pair(_, ty) = self.element_type(function)? else { return None };
        let image = self.fresh(&ty);
        self.applications.insert((function, key), image);
        let pair = self.pair(key, image);
        let is_image = self.has(function, pair);
        let holds = self.circuit.implies(is_key, is_image);
        self.axiom(holds);
        Some(image)
    }
}
