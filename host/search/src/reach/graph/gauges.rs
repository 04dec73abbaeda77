//! Predicates as a graph knows them: each is evaluated once for each value of what it mentions.

use fixedbitset::FixedBitSet;
use hil_model::Expr;

use super::Graph;
use super::distance::{Arguments, gap};
use super::memo::Memo;
use crate::reach::context::Context;
use crate::store::Table;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GaugeId(usize);

pub struct Gauge {
    predicate: Expr,
    arguments: Option<Arguments>,
    gaps: Memo<u32>,
    /// The nodes in which it may hold, as far as they have been looked at.
    satisfying: FixedBitSet,
    /// For that, by the value of its only column.
    truths: Vec<Option<bool>>,
}

impl Graph {
    /// A gauge for a predicate over the state, or for one over `arguments` too.
    pub fn gauge(
        &mut self,
        context: &Context,
        predicate: &Expr,
        arguments: Option<Arguments>,
    ) -> GaugeId {
        let entry = self.gauges.entry(predicate.clone());
        let id = GaugeId(entry.index());
        entry.or_insert_with(|| Gauge {
            predicate: predicate.clone(),
            arguments,
            gaps: Memo::new(self.table.columns_of(&context.uses.variables_in(predicate))),
            satisfying: FixedBitSet::new(),
            truths: Vec::new(),
        });
        id
    }

    /// The columns that the gauge depends on.
    pub fn columns(&self, gauge: GaugeId) -> &[usize] {
        &self.gauges[gauge.0].gaps.columns
    }

    /// 0 if the predicate may hold, and otherwise how far it is from that.
    pub fn gap(&mut self, context: &mut Context, gauge: GaugeId, row: &[u32]) -> u32 {
        self.gauges[gauge.0].read(context, &self.table, row)
    }

    pub fn holds_at(&mut self, context: &mut Context, gauge: GaugeId, node: usize) -> bool {
        self.gauges[gauge.0].read(context, &self.table, self.nodes.state(node)) == 0
    }

    /// The nodes in which the predicate may hold, if it is cheap to tell that for all of them.
    pub fn satisfying(&mut self, context: &mut Context, gauge: GaugeId) -> Option<&FixedBitSet> {
        let gauge = &mut self.gauges[gauge.0];
        if gauge.gaps.columns.len() > 1 || gauge.arguments.is_some() {
            return None;
        }
        let known = gauge.satisfying.len();
        gauge.satisfying.grow(self.nodes.size());
        let Some(&column) = gauge.gaps.columns.first() else {
            let holds = gauge.read(context, &self.table, &[]) == 0;
            gauge.satisfying.set_range(.., holds);
            return Some(&gauge.satisfying);
        };
        let values = &mut self.by_column[column];
        values.extend((values.len()..self.nodes.size()).map(|node| self.nodes.state(node)[column]));
        for (node, &value) in values.iter().enumerate().skip(known) {
            if gauge.truths.len() <= value as usize {
                gauge.truths.resize(value as usize + 1, None);
            }
            let holds = gauge.truths[value as usize]
                .unwrap_or_else(|| gauge.read(context, &self.table, self.nodes.state(node)) == 0);
            gauge.truths[value as usize] = Some(holds);
            gauge.satisfying.set(node, holds);
        }
        Some(&gauge.satisfying)
    }
}

impl Gauge {
    fn read(&mut self, context: &mut Context, table: &Table, row: &[u32]) -> u32 {
        self.gaps.get(row, |columns| {
            table.load(&mut context.stepper.evaluator, row, columns);
            gap(&mut context.stepper.evaluator, &self.predicate, self.arguments.as_ref())
        })
    }
}
