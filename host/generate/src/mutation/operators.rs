//! What can stand in place of an expression by mistake. Each replacement has the same type.

use std::cmp::Reverse;

use hil_model::{
    BinaryOp, Comparison, Expr, ExprKind, Model, Quantifier, Role, SymbolId, Type, UnaryOp, Value,
};
use itertools::Itertools;

use crate::partition::logic::shifted;
use crate::tuning::{CONFUSED_ELEMENTS, CONFUSED_NAMES, MAX_THINNED};

pub struct Mutator<'a> {
    pub model: &'a Model,
    /// The names that have a value throughout.
    pub inputs: Vec<SymbolId>,
    pub is_number: &'a dyn Fn(&Expr) -> bool,
}

impl Mutator<'_> {
    pub fn replacements(&self, expr: &Expr) -> Vec<Expr> {
        use ExprKind::*;
        let span = expr.span();
        let made = |kind| Expr::new(kind, span);
        let truths = || [true, false].map(|truth| Expr::truth(truth, span));
        match expr.kind() {
            Literal(Value::Bool(truth)) => vec![Expr::literal(Value::Bool(!truth), span)],
            Literal(Value::Int(_)) => vec![shifted(expr, 1), shifted(expr, -1)],
            Literal(Value::Element(set, index)) => {
                let count = self.model[*set].elements.len() as u32;
                let others = (1..count.min(CONFUSED_ELEMENTS + 1))
                    .map(|step| Value::Element(*set, (index + step) % count));
                others.map(|it| Expr::literal(it, span)).collect()
            }
            Symbol(symbol) => self.for_name(*symbol, expr),
            Compare(comparison, left, right) => {
                let others = self
                    .for_comparison(*comparison, left)
                    .into_iter()
                    .map(|it| made(Compare(it, left.clone(), right.clone())));
                others.chain([expr.negated()]).chain(truths()).collect()
            }
            Quantified(Quantifier::Exists | Quantifier::ForAll, ..) => truths().into(),
            And(parts) if parts.len() > 1 => vec![made(Or(parts.clone()))],
            Or(parts) if parts.len() > 1 => vec![made(And(parts.clone()))],
            Not(inner) => vec![inner.clone()],
            Equivalent(left, right) => vec![
                made(Implies(left.clone(), right.clone())),
                made(Implies(right.clone(), left.clone())),
            ],
            Unary(UnaryOp::Negate | UnaryOp::Reverse, operand) => vec![operand.clone()],
            Unary(operator, operand) => {
                let same =
                    matches!(operator, UnaryOp::Front | UnaryOp::Tail).then(|| operand.clone());
                opposite(*operator)
                    .map(|it| made(Unary(it, operand.clone())))
                    .into_iter()
                    .chain(same)
                    .collect()
            }
            Binary(operator, left, right) => for_binary(*operator, left, right),
            Set(members) if (2..=MAX_THINNED).contains(&members.len()) => members
                .iter()
                .cloned()
                .combinations(members.len() - 1)
                .map(|rest| made(Set(rest)))
                .collect(),
            _ => Vec::new(),
        }
    }

    fn for_name(&self, symbol: SymbolId, expr: &Expr) -> Vec<Expr> {
        let (own, span) = (&self.model[symbol], expr.span());
        let mut others = match own.ty {
            _ if own.role == Role::Bound => return Vec::new(),
            Type::Int => vec![shifted(expr, 1), shifted(expr, -1)],
            _ => Vec::new(),
        };
        if self.inputs.contains(&symbol) {
            let alike =
                self.inputs.iter().filter(|&&it| it != symbol && self.model[it].ty == own.ty);
            let likeness = |&it: &SymbolId| {
                let name = &self.model[it].name;
                (Reverse((strsim::sorensen_dice(name, &own.name) * 1e3) as u32), name, it)
            };
            others.extend(
                alike.map(likeness).k_smallest(CONFUSED_NAMES).map(|it| Expr::symbol(it.2, span)),
            );
        }
        others
    }

    fn for_comparison(&self, comparison: Comparison, left: &Expr) -> Vec<Comparison> {
        use Comparison::*;
        match comparison {
            Less => vec![AtMost, Greater, NotEqual],
            Greater => vec![AtLeast, Less, NotEqual],
            AtMost => vec![Less, AtLeast, Equal],
            AtLeast => vec![Greater, AtMost, Equal],
            Equal if (self.is_number)(left) => vec![AtMost, AtLeast],
            NotEqual if (self.is_number)(left) => vec![Less, Greater],
            Subset => vec![StrictSubset],
            StrictSubset => vec![Subset],
            NotSubset => vec![NotStrictSubset],
            NotStrictSubset => vec![NotSubset],
            _ => Vec::new(),
        }
    }
}

fn opposite(operator: UnaryOp) -> Option<UnaryOp> {
    use UnaryOp::*;
    let pairs = [(Min, Max), (First, Last), (Front, Tail)];
    pairs
        .into_iter()
        .flat_map(|(a, b)| [(a, b), (b, a)])
        .find(|pair| pair.0 == operator)
        .map(|pair| pair.1)
}

fn for_binary(operator: BinaryOp, left: &Expr, right: &Expr) -> Vec<Expr> {
    use BinaryOp::*;
    let with =
        |operators: &[BinaryOp]| operators.iter().map(|&it| left.binary(it, right)).collect_vec();
    let (swapped, left_alone, right_alone) =
        (right.binary(operator, left), left.clone(), right.clone());
    let (operators, others): (&[BinaryOp], _) = match operator {
        Add => (&[Subtract, Multiply], vec![left_alone, right_alone]),
        Subtract => (&[Add, Divide], vec![left_alone, swapped]),
        Multiply => (&[Add, Divide], vec![left_alone, right_alone]),
        Divide => (&[Multiply, Modulo], vec![left_alone]),
        Modulo => (&[Divide, Add], vec![left_alone]),
        Power => (&[Multiply], vec![]),
        Union => (&[Intersection, Difference], vec![left_alone, right_alone]),
        Intersection => (&[Union], vec![left_alone, right_alone]),
        Difference => (&[Union, Intersection], vec![left_alone]),
        Override | Concatenate => (&[], vec![left_alone, right_alone, swapped]),
        RestrictDomain => (&[SubtractDomain], vec![right_alone]),
        SubtractDomain => (&[RestrictDomain], vec![right_alone]),
        RestrictRange => (&[SubtractRange], vec![left_alone]),
        SubtractRange => (&[RestrictRange], vec![left_alone]),
        Append => (&[], vec![right.binary(Prepend, left), left_alone]),
        Prepend => (&[], vec![right.binary(Append, left), right_alone]),
        Take => (&[Drop], vec![left_alone]),
        Drop => (&[Take], vec![left_alone]),
        _ => (&[], vec![]),
    };
    [with(operators), others].concat()
}
