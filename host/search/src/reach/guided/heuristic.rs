//! How far any state is from one goal, and the steps that lead downhill.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use hil_model::{Expr, ExprKind, Type, Value};
use hil_solver::{Budget, Hints};
use itertools::Itertools;

use crate::reach::context::Context;
use crate::reach::graph::{Graph, PredicateId, Step};
use crate::reach::member::Target;
use crate::store::PathFinder;
use crate::tuning::{MAX_LANDMARKS, MAX_MEASURED, MEASURING_WORK, MISS, USUAL_WEIGHT};

#[derive(Clone)]
pub struct Heuristic {
    /// The hardest first.
    subgoals: Vec<Subgoal>,
    landmarks: Hints,
}

#[derive(Clone)]
struct Subgoal {
    /// `None` if it is about the arguments too.
    condition: Option<Expr>,
    predicate: PredicateId,
    /// Grows as fewer known states satisfy the condition, since what is rare is hard to bring about.
    weight: u64,
}

impl Heuristic {
    pub fn new(context: &mut Context, graph: &mut Graph, target: &Target) -> Heuristic {
        let on_state = target.on_state.iter().map(|(it, predicate)| (Some(it.clone()), *predicate));
        let on_arguments =
            target.argument_predicate(context, graph).map(|predicate| (None, predicate));
        let known = graph.len();
        let subgoal = |(condition, predicate)| {
            let rarity =
                graph.satisfying(context, predicate).map(|it| known / (it.count_ones(..) + 1));
            let weight = rarity.map_or(USUAL_WEIGHT, |it| 1 + u64::from(it.max(1).ilog2()));
            Subgoal { condition, predicate, weight }
        };
        let mut subgoals = on_state.chain(on_arguments).map(subgoal).collect_vec();
        subgoals.sort_by_key(|subgoal| Reverse(subgoal.weight));
        Heuristic { subgoals, landmarks: landmarks(context, graph, target) }
    }

    /// Known nodes to set out from: one that meets the hardest conditions, one that meets the
    /// easiest, in case those have to come first, and a start.
    pub fn seeds(&self, context: &mut Context, graph: &mut Graph) -> Vec<usize> {
        let hardest = self.nearest(context, graph, self.subgoals.iter(), |cost| cost);
        let easiest = self.nearest(context, graph, self.subgoals.iter().rev(), |cost| cost);
        hardest.into_iter().chain(easiest).chain(graph.sound.minimum()).unique().collect()
    }

    /// A node that is as near as any, and as deep as can be: counters that the goal does not
    /// mention may have to run out first.
    pub fn deep_seed(&self, context: &mut Context, graph: &mut Graph) -> Option<usize> {
        self.nearest(context, graph, self.subgoals.iter(), |cost| u64::MAX - cost)
    }

    /// The nearest of the nodes that meet as many of `subgoals`, in order, as they can. Among
    /// equals, the one whose cost has the least `rank`.
    fn nearest<'b>(
        &self,
        context: &mut Context,
        graph: &mut Graph,
        subgoals: impl Iterator<Item = &'b Subgoal>,
        rank: fn(u64) -> u64,
    ) -> Option<usize> {
        let mut nodes: FixedBitSet = graph.sound.clone();
        for subgoal in subgoals {
            if let Some(meeting) = graph.satisfying(context, subgoal.predicate)
                && !meeting.is_disjoint(&nodes)
            {
                nodes.intersect_with(meeting);
            }
        }
        let stride = nodes.count_ones(..).div_ceil(MAX_MEASURED).max(1);
        let first = nodes.ones().min_by_key(|&node| rank(graph.cost(node)));
        let (mut budget, mut best) = (Budget(MEASURING_WORK), None);
        for node in first.into_iter().chain(nodes.ones().step_by(stride)) {
            let estimate = self.estimate(context, graph, &graph.row(node).clone());
            best = best.into_iter().chain([(estimate, rank(graph.cost(node)), node)]).min();
            if !context.charge(0, &mut budget) {
                break;
            }
        }
        best.map(|(.., node)| node)
    }

    pub fn estimate(&self, context: &mut Context, graph: &mut Graph, row: &[u32]) -> u64 {
        let missed = |subgoal: &Subgoal| match graph.gap(context, subgoal.predicate, row) {
            0 => 0,
            gap => subgoal.weight * MISS + u64::from(gap),
        };
        self.subgoals.iter().map(missed).sum()
    }

    /// The conditions that hold in `node` and the hardest one that does not, if there is one.
    pub fn next_conditions(
        &self,
        context: &mut Context,
        graph: &mut Graph,
        node: usize,
    ) -> Option<Vec<Expr>> {
        let conditions =
            self.subgoals.iter().filter_map(|it| Some((it.condition.clone()?, it.predicate)));
        let (met, missed): (Vec<_>, Vec<_>) =
            conditions.partition(|&(_, predicate)| graph.holds_at(context, predicate, node));
        let next = missed.into_iter().next()?;
        Some(met.into_iter().chain([next]).map(|(condition, _)| condition).collect())
    }

    /// Takes certain steps for as long as one leads nearer the goal.
    pub fn descend(
        &self,
        context: &mut Context,
        graph: &mut Graph,
        mut node: usize,
        budget: &mut Budget,
    ) -> usize {
        let mut remaining = self.estimate(context, graph, &graph.row(node).clone());
        while remaining > 0
            && !budget.is_spent()
            && let Some((left, step)) = self.best_step(context, graph, node, remaining, budget)
        {
            let (call, is_counting) = ([step.call.clone()], remaining - left < MISS / 2);
            let next = graph.add_step(context, node, step);
            if !graph.sound[next] {
                break;
            }
            (node, remaining) = (next, left);
            while is_counting
                && context.charge(2, budget)
                && let Some(next) = graph.repeat(context, node, &call)
                && let left = self.estimate(context, graph, &graph.row(next).clone())
                && left < remaining
            {
                (node, remaining) = (next, left);
            }
        }
        node
    }

    /// A node that meets all conditions, looked for among the nearest first. It takes one call of
    /// each operation that has many: their arguments are mostly data, which only multiplies states.
    /// If it can, that call passes a number that the goal wants to find stored.
    pub fn search(
        &self,
        context: &mut Context,
        graph: &mut Graph,
        start: usize,
        budget: &mut Budget,
    ) -> Option<usize> {
        let wanted = self.wanted_number(context, graph, start);
        let hints = self.landmarks.keys().map(|&it| (it, Vec::from_iter(wanted.clone()))).collect();
        let (mut finder, sampled) =
            (PathFinder::new(start), graph.sampled_operations().collect_vec());
        while context.charge(1, budget) && !graph.is_full() {
            let from = finder.pop()?;
            let (node, row) = (*finder.state(from), graph.row(*finder.state(from)).clone());
            for operation in graph.slice.operations.clone() {
                let mut steps = graph.steps_of(context, &row, operation, &hints);
                context.charge(steps.len() as u64, budget);
                if sampled.contains(&operation) {
                    steps.sort_by_key(|step| {
                        wanted.as_ref().is_none_or(|it| !step.call.arguments.contains(it))
                    });
                    steps.truncate(1);
                }
                for step in steps {
                    let estimate = self.estimate(context, graph, &step.row);
                    match graph.add_step(context, node, step) {
                        next if !graph.sound[next] => {}
                        next if estimate == 0 => return Some(next),
                        next => finder.push_estimated(from, (), next, |_| estimate),
                    }
                }
            }
        }
        None
    }

    /// A number that would meet the hardest condition on one integer that `node` misses.
    fn wanted_number(
        &self,
        context: &mut Context,
        graph: &mut Graph,
        node: usize,
    ) -> Option<Value> {
        let (model, state) = (&context.instance.model, graph.state(node));
        self.subgoals.iter().filter_map(|it| it.condition.as_ref()).find_map(|condition| {
            let &[variable] = &context.variables_in(condition)[..] else { return None };
            let is_missed = model[model.variables[variable]].ty == Type::Int
                && context.truth(&state, condition) == Some(false);
            let mut numbers = self.landmarks.values().next().filter(|_| is_missed)?.iter();
            numbers
                .find(|it| context.truth(&state.with([(variable, *it)]), condition) == Some(true))
                .cloned()
        })
    }

    /// The first that meets a further condition, or else the one that gets nearest to that.
    fn best_step(
        &self,
        context: &mut Context,
        graph: &mut Graph,
        node: usize,
        remaining: u64,
        budget: &mut Budget,
    ) -> Option<(u64, Step)> {
        let row = graph.row(node).clone();
        let missed = self.subgoals.iter().filter(|it| graph.gap(context, it.predicate, &row) > 0);
        let missed = missed.collect_vec().into_iter();
        let writers = missed.flat_map(|it| graph.writers(graph.columns(it.predicate))).unique();
        let mut best: Option<(u64, Step)> = None;
        for operation in writers.collect_vec() {
            let steps = graph.steps_of(context, &row, operation, &self.landmarks);
            context.charge(1 + steps.len() as u64, budget);
            for step in steps.into_iter().filter(|step| step.is_certain && step.row != row) {
                let left = self.estimate(context, graph, &step.row);
                if left < best.as_ref().map_or(remaining, |best| best.0) {
                    best = Some((left, step));
                }
                if !context.charge(0, budget) {
                    return best;
                }
            }
            if best.as_ref().is_some_and(|(left, _)| remaining - left >= MISS / 2) {
                break;
            }
        }
        best
    }
}

/// The numbers that the goal mentions and their neighbours, as candidates for integer parameters.
fn landmarks(context: &Context, graph: &Graph, target: &Target) -> Hints {
    let model = &context.instance.model;
    let mut numbers = Vec::new();
    for (condition, _) in &target.on_state {
        condition.walk(&mut |part| {
            if let ExprKind::Literal(Value::Int(number)) = part.kind() {
                numbers.extend(number.to_i64().map(i128::from));
            }
        });
    }
    let numbers = numbers.into_iter().flat_map(|it| [it, it + 1, it - 1]).unique();
    let numbers = numbers.take(MAX_LANDMARKS).map(Value::int).collect_vec();
    let operations = graph.slice.operations.iter().filter(|_| !numbers.is_empty());
    let parameters = operations.flat_map(|&operation| &model.operations[operation].parameters);
    parameters.filter(|&&it| model[it].ty == Type::Int).map(|&it| (it, numbers.clone())).collect()
}
