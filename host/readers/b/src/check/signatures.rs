//! The types of B's operators.

use hil_model::{BinaryOp, Builtin, Comparison, UnaryOp};

use super::unify::{Ty, Unifier};

impl Unifier {
    pub fn of_builtin(builtin: Builtin) -> Ty {
        match builtin {
            Builtin::MinInt | Builtin::MaxInt => Ty::Int,
            Builtin::Bool => Ty::set(&Ty::Bool),
            Builtin::String => Ty::set(&Ty::String),
            _ => Ty::set(&Ty::Int),
        }
    }

    /// The operand's type and the result's.
    pub fn of_unary(&mut self, operator: UnaryOp) -> (Ty, Ty) {
        use UnaryOp::*;
        let (set, relation, sequence) = (Ty::set, Ty::relation, Ty::sequence);
        let (a, b) = (&self.unknown(), &self.unknown());
        match operator {
            Negate => (Ty::Int, Ty::Int),
            Inverse => (relation(a, b), relation(b, a)),
            Card => (set(a), Ty::Int),
            Min | Max => (set(&Ty::Int), Ty::Int),
            Subsets | NonEmptySubsets | FiniteSubsets | NonEmptyFiniteSubsets => {
                (set(a), set(&set(a)))
            }
            UnionOf | IntersectionOf => (set(&set(a)), set(a)),
            Dom => (relation(a, b), set(a)),
            Ran => (relation(a, b), set(b)),
            Identity => (set(a), relation(a, a)),
            Closure1 => (relation(a, a), relation(a, a)),
            ToFunction => (relation(a, b), relation(a, &set(b))),
            ToRelation => (relation(a, &set(b)), relation(a, b)),
            Sequences
            | NonEmptySequences
            | InjectiveSequences
            | NonEmptyInjectiveSequences
            | Permutations => (set(a), set(&sequence(a))),
            Size => (sequence(a), Ty::Int),
            First | Last => (sequence(a), a.clone()),
            Front | Tail | Reverse => (sequence(a), sequence(a)),
            Flatten => (sequence(&sequence(a)), sequence(a)),
        }
    }

    /// The operands' types and the result's.
    pub fn of_binary(&mut self, operator: BinaryOp) -> (Ty, Ty, Ty) {
        use BinaryOp::*;
        let (set, pair, relation, sequence) = (Ty::set, Ty::pair, Ty::relation, Ty::sequence);
        let (a, b, c, d) = (&self.unknown(), &self.unknown(), &self.unknown(), &self.unknown());
        match operator {
            Add | Subtract | Multiply | Divide | Modulo | Power => (Ty::Int, Ty::Int, Ty::Int),
            Maplet => (a.clone(), b.clone(), pair(a, b)),
            Interval => (Ty::Int, Ty::Int, set(&Ty::Int)),
            Union | Intersection | Difference => (set(a), set(a), set(a)),
            Product => (set(a), set(b), relation(a, b)),
            RestrictDomain | SubtractDomain => (set(a), relation(a, b), relation(a, b)),
            RestrictRange | SubtractRange => (relation(a, b), set(b), relation(a, b)),
            Override => (relation(a, b), relation(a, b), relation(a, b)),
            DirectProduct => (relation(a, b), relation(a, c), relation(a, &pair(b, c))),
            Compose => (relation(a, b), relation(b, c), relation(a, c)),
            ParallelProduct => (relation(a, b), relation(c, d), relation(&pair(a, c), &pair(b, d))),
            Iterate => (relation(a, a), Ty::Int, relation(a, a)),
            FirstProjection => (set(a), set(b), relation(&pair(a, b), a)),
            SecondProjection => (set(a), set(b), relation(&pair(a, b), b)),
            Apply => (relation(a, b), a.clone(), b.clone()),
            Image => (relation(a, b), set(a), set(b)),
            Concatenate => (sequence(a), sequence(a), sequence(a)),
            Prepend => (a.clone(), sequence(a), sequence(a)),
            Append => (sequence(a), a.clone(), sequence(a)),
            Take | Drop => (sequence(a), Ty::Int, sequence(a)),
        }
    }

    /// The operands' types.
    pub fn of_comparison(&mut self, comparison: Comparison) -> (Ty, Ty) {
        use Comparison::*;
        let a = self.unknown();
        match comparison {
            Equal | NotEqual => (a.clone(), a),
            Less | AtMost | Greater | AtLeast => (Ty::Int, Ty::Int),
            Member | NotMember => (a.clone(), Ty::set(&a)),
            Subset | NotSubset | StrictSubset | NotStrictSubset => (Ty::set(&a), Ty::set(&a)),
        }
    }
}
