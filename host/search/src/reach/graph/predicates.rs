//! Predicates as a graph knows them: each is evaluated once for each value of what it mentions.

use fixedbitset::FixedBitSet;
use hil_model::{Expr, ExprKind};

use super::Graph;
use super::distance::{Arguments, gap};
use super::memo::Memo;
use crate::reach::context::Context;
use crate::store::Table;
use crate::tuning::FEW_STATES;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PredicateId(usize);

pub struct CachedPredicate {
    expr: Expr,
    arguments: Option<Arguments>,
    has_quantifier: bool,
    gaps: Memo<u32>,
    /// The nodes in which it may hold, as far as they have been looked at.
    satisfying: FixedBitSet,
    /// For that, by the value of its only column.
    truths: Vec<Option<bool>>,
}

impl Graph {
    /// `predicate` is over the state, or over `arguments` too.
    pub fn cache_predicate(
        &mut self,
        context: &Context,
        predicate: &Expr,
        arguments: Option<Arguments>,
    ) -> PredicateId {
        let entry = self.predicates.entry(predicate.clone());
        let id = PredicateId(entry.index());
        entry.or_insert_with(|| CachedPredicate {
            expr: predicate.clone(),
            arguments,
            has_quantifier: has_quantifier(predicate),
            gaps: Memo::new(self.table.columns_of(&context.variables_in(predicate))),
            satisfying: FixedBitSet::new(),
            truths: Vec::new(),
        });
        id
    }

    /// The columns that the predicate depends on.
    pub fn columns(&self, predicate: PredicateId) -> &[usize] {
        &self.predicates[predicate.0].gaps.columns
    }

    /// 0 if the predicate may hold, and otherwise how far it is from that.
    pub fn gap(&mut self, context: &mut Context, predicate: PredicateId, row: &[u32]) -> u32 {
        self.predicates[predicate.0].read(context, &self.table, row)
    }

    pub fn holds_at(&mut self, context: &mut Context, predicate: PredicateId, node: usize) -> bool {
        self.predicates[predicate.0].read(context, &self.table, self.nodes.state(node)) == 0
    }

    /// The nodes in which the predicate may hold, if it is cheap to tell that for all of them.
    pub fn satisfying(
        &mut self,
        context: &mut Context,
        predicate: PredicateId,
    ) -> Option<&FixedBitSet> {
        let predicate = &mut self.predicates[predicate.0];
        let is_costly = predicate.has_quantifier && self.nodes.size() as u64 > FEW_STATES;
        if predicate.gaps.columns.len() > 1 || predicate.arguments.is_some() || is_costly {
            return None;
        }
        let known = predicate.satisfying.len();
        predicate.satisfying.grow(self.nodes.size());
        let Some(&column) = predicate.gaps.columns.first() else {
            let holds = predicate.read(context, &self.table, &[]) == 0;
            predicate.satisfying.set_range(.., holds);
            return Some(&predicate.satisfying);
        };
        let values = &mut self.by_column[column];
        values.extend((values.len()..self.nodes.size()).map(|node| self.nodes.state(node)[column]));
        for (node, &value) in values.iter().enumerate().skip(known) {
            if predicate.truths.len() <= value as usize {
                predicate.truths.resize(value as usize + 1, None);
            }
            let holds = predicate.truths[value as usize].unwrap_or_else(|| {
                let evaluator = &mut context.stepper.evaluator;
                self.table.load(evaluator, self.nodes.state(node), &[column]);
                !evaluator.refutes(&predicate.expr)
            });
            predicate.truths[value as usize] = Some(holds);
            predicate.satisfying.set(node, holds);
        }
        Some(&predicate.satisfying)
    }
}

impl CachedPredicate {
    fn read(&mut self, context: &mut Context, table: &Table, row: &[u32]) -> u32 {
        self.gaps.get(row, |columns| {
            table.load(&mut context.stepper.evaluator, row, columns);
            gap(&mut context.stepper.evaluator, &self.expr, self.arguments.as_ref())
        })
    }
}

fn has_quantifier(expr: &Expr) -> bool {
    matches!(expr.kind(), ExprKind::Quantified(..))
        || expr.children().into_iter().any(has_quantifier)
}
