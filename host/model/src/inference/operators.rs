//! The domain of each operator's result, given those of its operands.

use crate::{BinaryOp, Bounds, Builtin, Domain, Range, Shape, UnaryOp};

impl Builtin {
    /// The members, if this is a set of integers.
    pub fn range(self, bounds: &Bounds) -> Option<Range> {
        let (min_int, max_int) = (bounds.min_int.into(), bounds.max_int.into());
        match self {
            Builtin::Integer => Some(Range::ALL),
            Builtin::Natural => Some(Range::at_least(0)),
            Builtin::Natural1 => Some(Range::at_least(1)),
            Builtin::Int if bounds.is_int_assumed && bounds.horizon_bits.is_some() => {
                Some(bounds.stated())
            }
            Builtin::Int => Some(Range::new(min_int, max_int)),
            Builtin::Nat => Some(Range::new(0, max_int)),
            Builtin::Nat1 => Some(Range::new(1, max_int)),
            Builtin::Bool | Builtin::String | Builtin::MinInt | Builtin::MaxInt => None,
        }
    }
}

pub(super) fn plain(element: Domain) -> Domain {
    Domain::set(element, Shape::Plain, None)
}

/// The set of all values of `element`.
pub(super) fn whole(element: Domain) -> Domain {
    let len = element.count().unwrap_or(0);
    plain(element).at_least(len)
}

pub(super) fn sequence(item: Domain, max_len: Option<u64>) -> Domain {
    Domain::set(Domain::pair(Domain::Anything, item), Shape::Sequence, max_len)
}

pub(super) fn subsets_of(set: &Domain) -> Domain {
    Domain::set(set.element(), Shape::Plain, set.capacity())
}

pub(super) fn of_unary(operator: UnaryOp, operand: &Domain) -> Domain {
    use UnaryOp::*;
    let (element, capacity) = (operand.element(), operand.capacity());
    let (left, right) = element.sides();
    match operator {
        Negate => Domain::Int(arithmetic(BinaryOp::Subtract, Range::new(0, 0), operand.range())),
        Card | Size => Domain::Int(Range { min: Some(0), max: capacity.map(i128::from) }),
        Min | Max => element,
        Subsets | NonEmptySubsets | FiniteSubsets | NonEmptyFiniteSubsets => {
            plain(subsets_of(operand))
        }
        UnionOf | IntersectionOf => plain(element.element()),
        Dom => Domain::set(left, Shape::Plain, capacity),
        Ran => Domain::set(right, Shape::Plain, capacity),
        Inverse => Domain::set(Domain::pair(right, left), Shape::Plain, capacity),
        Identity => plain(Domain::pair(element.clone(), element)),
        Closure1 => plain(element),
        Sequences | NonEmptySequences => plain(sequence(element, None)),
        InjectiveSequences | NonEmptyInjectiveSequences | Permutations => {
            plain(sequence(element, capacity))
        }
        First | Last => right,
        Front | Tail | Reverse => sequence(right, capacity),
        ToFunction | ToRelation | Flatten => Domain::Anything,
    }
}

pub(super) fn of_binary(operator: BinaryOp, left: &Domain, right: &Domain) -> Domain {
    use BinaryOp::*;
    let item = |sequence: &Domain| sequence.element().sides().1;
    let longer = |by: Option<u64>, of: &Domain| of.capacity()?.checked_add(by?);
    match operator {
        Add | Subtract | Multiply | Divide | Modulo | Power => {
            Domain::Int(arithmetic(operator, left.range(), right.range()))
        }
        Maplet => Domain::pair(left.clone(), right.clone()),
        Interval => {
            let (first, last) = (left.range(), right.range());
            let narrowest = Range { min: first.max, max: last.min };
            plain(Domain::Int(Range { min: first.min, max: last.max }))
                .at_least(narrowest.count().unwrap_or(0))
        }
        Union | Override => Domain::set(
            left.element().join(&right.element()),
            Shape::Plain,
            longer(right.capacity(), left),
        ),
        Intersection => subsets_of(left).meet(&subsets_of(right)),
        Difference | RestrictRange | SubtractRange => subsets_of(left),
        RestrictDomain | SubtractDomain => subsets_of(right),
        Product => plain(Domain::pair(left.element(), right.element())),
        Compose => plain(Domain::pair(left.element().sides().0, item(right))),
        Apply => item(left),
        Image => Domain::set(item(left), Shape::Plain, left.capacity()),
        Concatenate => sequence(item(left).join(&item(right)), longer(right.capacity(), left)),
        Prepend => sequence(left.join(&item(right)), longer(Some(1), right)),
        Append => sequence(item(left).join(right), longer(Some(1), left)),
        Take | Drop => sequence(item(left), left.capacity()),
        DirectProduct | ParallelProduct | Iterate | FirstProjection | SecondProjection => {
            Domain::Anything
        }
    }
}

pub(super) fn arithmetic(operator: BinaryOp, left: Range, right: Range) -> Range {
    let with =
        |a: Option<i128>, b: Option<i128>, combine: fn(i128, i128) -> Option<i128>| combine(a?, b?);
    let is_natural = |range: Range| range.min.is_some_and(|min| min >= 0);
    let sign = if is_natural(left) && is_natural(right) { Range::at_least(0) } else { Range::ALL };
    match operator {
        BinaryOp::Add => Range {
            min: with(left.min, right.min, i128::checked_add),
            max: with(left.max, right.max, i128::checked_add),
        },
        BinaryOp::Subtract => Range {
            min: with(left.min, right.max, i128::checked_sub),
            max: with(left.max, right.min, i128::checked_sub),
        },
        BinaryOp::Multiply => {
            let corners = [
                (left.min, right.min),
                (left.min, right.max),
                (left.max, right.min),
                (left.max, right.max),
            ];
            let products = corners.map(|(a, b)| with(a, b, i128::checked_mul));
            let all = products
                .map(|product| Range { min: product, max: product })
                .into_iter()
                .reduce(Range::join);
            all.unwrap_or(Range::ALL).meet(sign)
        }
        BinaryOp::Divide => {
            let negated = arithmetic(BinaryOp::Subtract, Range::new(0, 0), left);
            let quotients =
                if is_natural(right) { left.join(Range::new(0, 0)) } else { left.join(negated) };
            quotients.meet(sign)
        }
        BinaryOp::Modulo => {
            Range { min: Some(0), max: with(right.max, Some(1), i128::checked_sub) }
        }
        _ => {
            let power =
                |base: i128, exponent: i128| base.max(1).checked_pow(exponent.try_into().ok()?);
            if is_natural(left) {
                Range { min: Some(0), max: with(left.max, right.max, power) }
            } else {
                Range::ALL
            }
        }
    }
}

/// Where a factor lies, given where the product and both factors do.
pub(super) fn factors(product: Range, own: Range, other: Range, is_square: bool) -> Range {
    let is_natural = |range: Range| range.min.is_some_and(|min| min >= 0);
    let never_negative = is_square || (is_natural(own) && is_natural(other));
    let ends = product.meet(if never_negative { Range::at_least(0) } else { Range::ALL }).ends();
    let Some(size) = ends.and_then(|(min, max)| Some(min.checked_abs()?.max(max.checked_abs()?)))
    else {
        return Range::ALL;
    };
    let size = match other.min.filter(|&min| min > 0) {
        _ if is_square => size.isqrt(),
        Some(least) => size / least,
        // Zero times anything is zero.
        None if other.contains(0) && product.contains(0) => return Range::ALL,
        None => size,
    };
    Range::new(-size, size)
}
