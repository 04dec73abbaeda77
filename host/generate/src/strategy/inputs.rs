//! Partitions by the shape of the inputs: zero-one-many, and permutation.

use hil_model::{Comparison, Expr, Type};
use itertools::Itertools;

use super::{Child, Need, Parent, Subject};
use crate::partition::logic::{all, any};
use crate::tuning::{MAX_COLLECTIONS, MAX_ORDERED};

impl Subject<'_> {
    /// The integer parameters, and variables too where those are fewer than `wanted`.
    fn numbers(&self, wanted: usize) -> Vec<Expr> {
        let numbers =
            self.inputs().into_iter().filter(|&it| self.model[it].ty == Type::Int).collect_vec();
        let parameters = numbers.iter().filter(|it| self.operation.parameters.contains(it)).count();
        let count = if parameters < wanted { MAX_ORDERED } else { parameters.min(MAX_ORDERED) };
        numbers.into_iter().take(count).map(|it| self.name(it)).collect()
    }

    pub(super) fn zero_one_many(&self, parent: &mut Parent) -> Vec<Child> {
        use Comparison::*;
        let is = |subject: &Expr, comparison, number: i64| {
            subject.compare(comparison, &Expr::int(number, subject.span()))
        };
        let amounts = |it: &Expr| {
            [is(it, Less, 0), is(it, Equal, 0), is(it, Equal, 1), is(it, Greater, 1)]
                .map(|it| vec![it])
                .into()
        };
        let collections = self.inputs().into_iter().filter(|&it| self.model[it].ty != Type::Int);
        let sizes = collections.filter_map(|it| self.measure(it)).take(MAX_COLLECTIONS);
        let mut factors: Vec<Vec<Vec<Expr>>> = sizes.map(|(size, _)| amounts(&size)).collect();
        match &self.numbers(1)[..] {
            [] => {}
            [only] => factors.push(amounts(only)),
            numbers @ [first, ..] => {
                let zero = |it: &Expr| is(it, Equal, 0);
                let only = |it: &Expr| {
                    all(
                        numbers
                            .iter()
                            .map(|other| is(other, if other == it { Equal } else { NotEqual }, 0)),
                        it,
                    )
                };
                let both = |(a, b): (&Expr, &Expr)| all([zero(a), zero(b)], a);
                factors.push(vec![
                    numbers.iter().map(|it| is(it, NotEqual, 0)).collect(),
                    vec![any(numbers.iter().map(only), first)],
                    vec![any(numbers.iter().tuple_combinations().map(both), first)],
                ]);
            }
        }
        let child = |row| Child::new(row, "none, one or many", self.operation.span, Need::Expected);
        super::product(&factors, parent).into_iter().map(child).collect()
    }

    pub(super) fn permutation(&self, parent: &mut Parent) -> Vec<Child> {
        let numbers = self.numbers(2);
        let mut orders = Vec::new();
        for order in numbers.iter().enumerate().permutations(numbers.len()) {
            // Equal numbers stand in the order of their declaration, so that each order comes once.
            let links = order.into_iter().tuple_windows().map(|((first, low), (second, high))| {
                let tie = (first < second).then(|| low.compare(Comparison::Equal, high));
                [low.compare(Comparison::Less, high)].into_iter().chain(tie).collect_vec()
            });
            orders.extend(links.multi_cartesian_product());
        }
        let child = |order| {
            Child::new(order, "an order of the inputs", self.operation.span, Need::Expected)
        };
        orders.into_iter().filter(|order| (parent.allows)(order)).map(child).collect()
    }
}
