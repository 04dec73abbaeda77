//! Turns what a search has found into a short route that the evaluator has confirmed.

use std::rc::Rc;

use hil_solver::{Answer, Budget, Goal, ProposedPath, Validity, Wanted};
use itertools::Itertools;

use super::Attempt;
use crate::reach::Search;
use crate::reach::context::Move;
use crate::reach::graph::Step;
use crate::reach::guided::Heuristic;
use crate::reach::member::{Member, hinted_call};
use crate::store::Row;
use crate::tuning::{
    MAX_SHORTENED, QUERY_WORK, SHORTCUT_DEPTHS, SHORTCUT_WORK, SHORTENED_END, SUSPICIOUS_REPEATS,
};
use crate::{Expected, Route, is_carried};

impl Attempt<'_, '_> {
    pub(super) fn path_from_start(
        &mut self,
        depth: usize,
        budget: &mut Budget,
    ) -> Answer<ProposedPath> {
        let wanted = Wanted { start: None, goal: self.target.goal, avoided: &[] };
        self.solvers.path(self.graph, wanted, depth, budget)
    }

    pub(super) fn path_from(
        &mut self,
        node: usize,
        goal: &Goal,
        depth: usize,
        budget: &mut Budget,
    ) -> Answer<ProposedPath> {
        let wanted = Wanted { start: Some(&self.graph.state(node)), goal, avoided: &[] };
        self.solvers.path(self.graph, wanted, depth, budget)
    }

    /// The shortest path that unrolling finds with fewer than `steps` before the goal's call.
    pub fn shorter_than(&mut self, steps: usize, budget: &mut Budget) -> Option<Route> {
        let path = (0..steps).find_map(|depth| self.path_from_start(depth, budget).found())?;
        self.follow(&path)?.route()
    }

    pub(super) fn follow(&mut self, path: &ProposedPath) -> Option<Search> {
        let end = self.replay_from_start(path)?;
        self.arrive(end)
    }

    fn replay_from_start(&mut self, path: &ProposedPath) -> Option<usize> {
        let start = self.starts.of(self.context.instance, path)?;
        let from = self.graph.add_start(self.context, &start);
        self.replay(from, path)
    }

    /// Makes the proposed steps in the evaluator, and adds them to the graph.
    pub(super) fn replay(&mut self, from: usize, path: &ProposedPath) -> Option<usize> {
        path.steps.iter().try_fold(from, |node, proposed| {
            let (operation, row) = (proposed.operation, self.graph.row(node).clone());
            let inputs = &self.context.instance.model.operations[operation].inputs;
            let state = self.graph.state(node);
            let call = hinted_call(self.context, &state, operation, inputs, &proposed.hints);
            let mut steps = Vec::new();
            if let Some(call) = call {
                steps = self.graph.steps(self.context, &row, &Rc::new(call));
            }
            // Arguments are proposed blindly where they depend on a variable that the solver left out.
            if steps.is_empty() {
                steps = self.graph.steps_of(self.context, &row, operation, &proposed.hints);
            }
            let misses =
                |it: &Step| self.graph.table.misses(&it.row, |at| proposed.state[at].as_ref());
            let step = steps.into_iter().min_by_key(misses)?;
            Some(self.graph.add_step(self.context, node, step))
        })
    }

    /// The route through `node`, if that has a member.
    pub(super) fn arrive(&mut self, node: usize) -> Option<Search> {
        let member = self.member_at(node)?;
        self.finish(node, member)
    }

    fn member_at(&mut self, node: usize) -> Option<Member> {
        let budget = &mut Budget(QUERY_WORK);
        self.graph.sound[node]
            .then(|| self.target.member_at(self.context, self.graph, node, budget).found())?
    }

    pub(super) fn finish(&mut self, node: usize, member: Member) -> Option<Search> {
        let (mut node, member) = self.shortcut(node).unwrap_or((node, member));
        if !self.graph.has_cheapest_path_to(node) {
            node = self.drop_steps(node, &member.call);
        }
        self.route(node, member.call).map(Search::Found)
    }

    /// A cheaper member than that at `node`, if the path there repeats an operation.
    fn shortcut(&mut self, node: usize) -> Option<(usize, Member)> {
        let path = Some(self.graph.path_to(node)).filter(|_| !self.graph.is_exhausted())?;
        let repeats = path.iter().map(|(_, call)| (call.operation, call.times));
        let repeats = repeats.into_grouping_map().sum().into_values().max();
        if repeats? < SUSPICIOUS_REPEATS {
            return None;
        }
        let heuristic = Heuristic::new(self.context, self.graph, &self.target);
        let downhill =
            heuristic.descend(self.context, self.graph, path[0].0, &mut Budget(SHORTCUT_WORK / 8));
        let mut best = self.cheaper(downhill, node);
        let to_beat = best.as_ref().map_or(node, |best| best.0);
        let steps: usize = self.graph.path_to(to_beat).iter().map(|(_, call)| call.times).sum();
        if self.graph.sampled_operations().next().is_some() {
            let budget = &mut Budget(SHORTCUT_WORK);
            let mut depths = SHORTCUT_DEPTHS.into_iter().filter(|depth| depth * 2 <= steps);
            let jump = depths.find_map(|depth| self.path_from_start(depth, budget).found());
            let end = jump.and_then(|jump| self.replay_from_start(&jump));
            best = end.and_then(|end| self.cheaper(end, to_beat)).or(best);
        }
        best
    }

    fn cheaper(&mut self, node: usize, other: usize) -> Option<(usize, Member)> {
        (self.graph.cost(node) < self.graph.cost(other))
            .then(|| Some((node, self.member_at(node)?)))?
    }

    /// Leaves out each step, and each part of a leap, without which `last` is still a member at the end.
    fn drop_steps(&mut self, mut node: usize, last: &Move) -> usize {
        let mut path = self.graph.path_to(node);
        let first = if path.len() > MAX_SHORTENED { path.len() - SHORTENED_END } else { 0 };
        for dropped in (first..path.len()).rev() {
            let cost = self.graph.cost(node);
            if dropped < path.len()
                && let Some(end) = (self.redo(&path[dropped..], 0, node, last))
                    .or_else(|| self.shorten_leap(&path[dropped..], node, last))
                && self.graph.cost(end) < cost
            {
                (node, path) = (end, self.graph.path_to(end));
            }
        }
        node
    }

    /// Bisects for the fewest calls that will do in place of the first step of `path`.
    fn shorten_leap(
        &mut self,
        path: &[(usize, Rc<Move>)],
        end: usize,
        last: &Move,
    ) -> Option<usize> {
        let (mut too_few, mut enough) = (0, Some(path[0].1.times - 1).filter(|&it| it > 0)?);
        self.retrace(path, enough, end, last)?;
        while too_few + 1 < enough {
            let middle = too_few.midpoint(enough);
            match self.retrace(path, middle, end, last) {
                Some(_) => enough = middle,
                None => too_few = middle,
            }
        }
        self.redo(path, enough, end, last)
    }

    /// As [`retrace`](Self::retrace), and adds the steps to the graph.
    fn redo(
        &mut self,
        path: &[(usize, Rc<Move>)],
        times: usize,
        end: usize,
        last: &Move,
    ) -> Option<usize> {
        let steps = self.retrace(path, times, end, last)?.into_iter();
        Some(steps.fold(path[0].0, |node, it| self.graph.add_step(self.context, node, it)))
    }

    /// Follows `path` to `end` with its first call made so many `times`, if that still leads to a member.
    fn retrace(
        &mut self,
        path: &[(usize, Rc<Move>)],
        times: usize,
        end: usize,
        last: &Move,
    ) -> Option<Vec<Step>> {
        let (mut row, mut steps): (Row, _) = (self.graph.row(path[0].0).clone(), Vec::new());
        let first = (times > 0).then(|| path[0].1.repeated(times));
        let calls = first.iter().chain(path[1..].iter().map(|(_, call)| call));
        let planned = path.iter().skip(if times > 0 { 1 } else { 2 }).map(|it| it.0).chain([end]);
        for (call, planned) in calls.zip(planned) {
            let outcomes = self.graph.steps(self.context, &row, call).into_iter();
            let planned = self.graph.row(planned);
            let misses = |step: &Step| step.row.iter().zip(planned).filter(|(a, b)| a != b).count();
            let step = outcomes.min_by_key(misses)?;
            row.clone_from(&step.row);
            steps.push(step);
        }
        if self.target.on_state.iter().any(|it| self.graph.gap(self.context, it.1, &row) > 0) {
            return None;
        }
        self.target.confirm(self.context, &self.graph.table.state(&row), last.clone()).found()?;
        Some(steps)
    }

    /// The evaluator's own account of the path to `node` and of `call` there.
    pub(super) fn route(&mut self, node: usize, call: Move) -> Option<Route> {
        let (start, preamble) = self.graph.trace(self.context, node)?;
        let is_for_a_test = !matches!(self.target.goal.call, Validity::Breaking(_));
        if is_for_a_test && !preamble.iter().all(|step| is_carried(self.context.instance, step)) {
            return None;
        }
        let preamble = self.context.stepper.fold(&start, &preamble);
        let state = preamble.last().map_or(&start, |step| &step.outcome.state);
        let Member { call, mut expected } =
            self.target.confirm(self.context, state, call).found()?;
        if let Expected::Outcome(outcome) = &mut expected {
            self.context.share(&mut outcome.state);
        }
        // It took a search to make this call, and later goals may need its effect.
        if self.graph.slice.operations.contains(&call.operation) && !self.graph.is_exhausted() {
            self.graph.repeat(self.context, node, &[Rc::new(call.clone())]);
        }
        Some(Route { start, preamble, arguments: call.arguments, expected })
    }
}
