//! Steps that repeat a call many times, so that a counter at a million is as near as one at ten.
//!
//! A leap only adds states that the calls do reach, so no proof rests on one.

use std::rc::Rc;

use hil_model::{Expr, ExprKind, Instance, Role, Stretch, SymbolId, Value};
use itertools::Itertools;

use super::{Graph, Step};
use crate::reach::context::{Context, Move};
use crate::tuning::{MAX_COUNTS, MAX_PATH_CALLS, MAX_THRESHOLDS, MIN_LEAP, STRETCH_WORK};

/// How often a comparison is followed from one truth to the other along a stretch.
const CHANGES_FOLLOWED: usize = 4;
/// The most arguments for which a condition is written out, as in `hours(pump) > 5000`.
const MAX_ARGUMENTS: u64 = 16;

/// A comparison that some operation makes of the slice's variables, with those that it mentions.
type Threshold = (Expr, Vec<usize>);

#[derive(Default)]
pub struct Leaps {
    thresholds: Option<Rc<[Threshold]>>,
    /// Nodes from which a call counts far.
    pub counts: Vec<(usize, Rc<Move>)>,
}

/// One call from a node, and the stretch that follows it. A row has only the variables of its
/// slice, so the others are right only once the operation has written them.
struct Count {
    call: Rc<Move>,
    stretch: Stretch,
    /// As many calls of the stretch as a path may have.
    most: usize,
}

impl Count {
    /// The calls of the stretch after which `predicate` first holds, if they are at most `most`.
    fn calls_until(&self, context: &mut Context, predicate: &Expr, most: usize) -> Option<usize> {
        let mut calls = 1;
        for _ in 0..=CHANGES_FOLLOWED * predicate.conjuncts().len() {
            if calls > most {
                break;
            }
            if context.truth(&self.stretch.outcome(calls).state, predicate) == Some(true) {
                return Some(calls);
            }
            calls = context.stepper.settled_for(&self.stretch, predicate, calls) + 1;
        }
        None
    }
}

impl Graph {
    /// If the path to `node` has begun to repeat a call: the steps to where that stops counting,
    /// and to either side of each threshold on the way.
    pub fn leaps(&mut self, context: &mut Context, node: usize) -> Vec<Step> {
        let Some(count) = self.repeated_call(node).and_then(|it| self.count(context, node, it))
        else {
            return Vec::new();
        };
        let Count { stretch, call, most } = &count;
        let is_known = |(_, known): &&(usize, Rc<Move>)| known.is_same_call(call);
        if self.leaps.counts.iter().filter(is_known).count() < MAX_COUNTS.0
            && self.leaps.counts.len() < MAX_COUNTS.1
        {
            self.leaps.counts.push((node, call.clone()));
        }
        let (first, second) = (stretch.outcome(1).state, stretch.outcome(2).state);
        let (thresholds, mut stops) =
            (self.thresholds(context), vec![stretch.times - 1, stretch.times]);
        let moves = |it: &&Threshold| it.1.iter().any(|&it| first[it] != second[it]);
        for (threshold, _) in thresholds.iter().filter(moves).take(MAX_THRESHOLDS) {
            let mut calls = 1;
            for _ in 0..CHANGES_FOLLOWED {
                calls = context.stepper.settled_for(stretch, threshold, calls) + 1;
                if calls > *most {
                    break;
                }
                stops.extend([calls - 1, calls]);
            }
        }
        let stops = stops.into_iter().filter(|it| (MIN_LEAP..=*most).contains(it));
        stops.sorted().dedup().map(|calls| self.leap(&count, calls)).collect()
    }

    /// Repeats `call` from `node` on until `predicate` holds, if it counts that far.
    pub fn leap_until(
        &mut self,
        context: &mut Context,
        node: usize,
        call: &Rc<Move>,
        predicate: &Expr,
    ) -> Option<usize> {
        let count = self.count(context, node, call.clone())?;
        let calls = count.calls_until(context, predicate, count.most)?;
        let step = self.leap(&count, calls);
        Some(self.add_step(context, node, step))
    }

    /// The fewest calls from the start after which a known count makes `predicate` true, however
    /// many they are.
    pub fn counted_calls(&self, context: &mut Context, predicate: &Expr) -> Option<u64> {
        let calls = |(node, call): &(usize, Rc<Move>)| {
            let count = self.count(context, *node, call.clone())?;
            let calls = count.calls_until(context, predicate, count.stretch.times)?;
            Some(self.cost(*node).saturating_add(1 + calls as u64))
        };
        self.leaps.counts.iter().filter_map(calls).min()
    }

    /// Whether `call` takes one path through its operation so many more `times` from `node` on.
    pub fn counts_on(&self, context: &mut Context, node: usize, call: &Move, times: usize) -> bool {
        self.count(context, node, call.repeated(1)).is_some_and(|it| it.stretch.times >= times)
    }

    /// The step of a call that is made several times.
    pub(super) fn repeated_step(
        &mut self,
        context: &mut Context,
        row: &[u32],
        call: &Rc<Move>,
    ) -> Option<Step> {
        let Move { operation, arguments, times, .. } = &**call;
        context.extra_work += STRETCH_WORK;
        let step = context.stepper.repeat(&self.table.state(row), *operation, arguments, *times)?;
        Some(Step {
            call: call.clone(),
            row: self.table.row(&step.outcome.state),
            is_certain: true,
        })
    }

    /// The call that the path ends with, if it has been made 2, 4, 8… times. A short stretch may
    /// have to pass before a long one starts.
    fn repeated_call(&self, node: usize) -> Option<Rc<Move>> {
        let last = &self.nodes.path_back(node).next()?.1;
        let run = self.nodes.path_back(node).take(2 * MIN_LEAP + 1);
        let times = run.take_while(|(_, it)| it.times == 1 && it.is_same_call(last)).count();
        (times > 1 && times.is_power_of_two()).then(|| last.repeated(1))
    }

    fn count(&self, context: &mut Context, node: usize, call: Rc<Move>) -> Option<Count> {
        let room = MAX_PATH_CALLS.checked_sub(self.cost(node).saturating_add(1))? as usize;
        let (stepper, Move { operation, arguments, .. }) = (&mut context.stepper, &*call);
        let first = stepper.step(&self.state(node), *operation, arguments)?;
        context.extra_work += STRETCH_WORK;
        let stretch = stepper.stretch(&first.outcome.state, *operation, arguments)?;
        let most = stretch.times.min(room);
        (most >= MIN_LEAP && !stretch.is_idle()).then_some(Count { call, stretch, most })
    }

    fn leap(&mut self, Count { call, stretch, .. }: &Count, calls: usize) -> Step {
        let row = self.table.row(&stretch.outcome(calls).state);
        Step { call: call.repeated(1 + calls), row, is_certain: true }
    }

    fn thresholds(&mut self, context: &Context) -> Rc<[Threshold]> {
        let (model, slice) = (&context.instance.model, &self.slice);
        let all = || {
            let mut comparisons = Vec::new();
            for operation in &model.operations {
                operation.body.walk(&mut |action| {
                    for expr in action.expressions() {
                        expr.walk(&mut |it| {
                            comparisons
                                .extend(matches!(it.kind(), ExprKind::Compare(..)).then_some(it))
                        });
                    }
                });
            }
            let own = comparisons
                .into_iter()
                .unique()
                .flat_map(|it| for_each_argument(context.instance, it));
            own.map(|it| (it.clone(), context.variables_in(&it)))
                .filter(|(_, variables)| variables.iter().all(|it| slice.variables.contains(it)))
                .collect()
        };
        self.leaps.thresholds.get_or_insert_with(all).clone()
    }
}

/// `condition` as predicates over the state alone, one for each value of its parameters. There are
/// none if those are many.
pub fn for_each_argument(instance: &Instance, condition: &Expr) -> Vec<Expr> {
    let role = |symbol: SymbolId| instance.model[symbol].role;
    let mut open = condition.free_symbols();
    open.retain(|&it| !matches!(role(it), Role::Variable | Role::Constant));
    let mut all = vec![condition.clone()];
    for symbol in open {
        let most = MAX_ARGUMENTS / all.len().max(1) as u64;
        let values =
            (role(symbol) == Role::Parameter).then(|| instance.domain(symbol).values(most));
        let with = |(condition, value): (&Expr, &Value)| {
            condition.substitute(&|it| {
                (it == symbol).then(|| Expr::literal(value.clone(), condition.span()))
            })
        };
        all =
            all.iter().cartesian_product(&values.flatten().unwrap_or_default()).map(with).collect();
    }
    all
}
