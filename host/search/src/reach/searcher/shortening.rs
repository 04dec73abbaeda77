//! Shortens a path that a search has found. One that was made for other goals has many idle steps.

use std::rc::Rc;

use hil_solver::Budget;
use itertools::Itertools;

use super::Attempt;
use crate::reach::context::Move;
use crate::reach::graph::Step;
use crate::reach::guided::Heuristic;
use crate::reach::member::Member;
use crate::tuning::{
    MAX_RETRACED, MAX_SHORTENED, SHORTCUT_DEPTHS, SHORTCUT_WORK, SHORTENED_END, SUSPICIOUS_REPEATS,
};

/// A call on a path, with the nodes before and after it.
#[derive(Clone)]
struct Leg {
    from: usize,
    call: Rc<Move>,
    to: usize,
}

impl Attempt<'_, '_> {
    /// A cheaper member than that at `node`, if the path there repeats an operation.
    pub(super) fn shortcut(&mut self, node: usize) -> Option<(usize, Member)> {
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
    pub(super) fn drop_steps(&mut self, mut node: usize, last: &Move) -> usize {
        let mut path = self.legs_to(node);
        while path.len() > MAX_SHORTENED
            && let Some(end) = self.drop_stretch(&path, last)
        {
            (node, path) = (end, self.legs_to(end));
        }
        let first = if path.len() > MAX_SHORTENED { path.len() - SHORTENED_END } else { 0 };
        for dropped in (first..path.len()).rev() {
            let cost = self.graph.cost(node);
            if let Some(leg) = path.get(dropped)
                && let Some(end) = (self.redo(leg.from, &path[dropped + 1..], last))
                    .or_else(|| self.shorten_leap(&path[dropped..], last))
                && self.graph.cost(end) < cost
            {
                (node, path) = (end, self.legs_to(end));
            }
        }
        node
    }

    fn legs_to(&self, node: usize) -> Vec<Leg> {
        let path = self.graph.path_to(node);
        let ends = path.iter().skip(1).map(|it| it.0).chain([node]).collect_vec();
        path.into_iter().zip(ends).map(|((from, call), to)| Leg { from, call, to }).collect()
    }

    /// The end of a cheaper path that lacks a stretch of `path`, the longest first.
    fn drop_stretch(&mut self, path: &[Leg], last: &Move) -> Option<usize> {
        let cost = self.graph.cost(path.last()?.to);
        let counts = (1..).map(|it| 1 << it).take_while(|it| it * path.len() <= MAX_RETRACED);
        let mut stretches = counts.flat_map(|count| (0..count).rev().map(move |it| (it, count)));
        stretches.find_map(|(index, count)| {
            let [first, next] = [index, index + 1].map(|it| it * path.len() / count);
            let end = self.redo(path[first].from, &path[next..], last)?;
            (self.graph.cost(end) < cost).then_some(end)
        })
    }

    /// Bisects for the fewest calls that will do in place of the first leg of `path`.
    fn shorten_leap(&mut self, path: &[Leg], last: &Move) -> Option<usize> {
        let (leap, rest) = path.split_first()?;
        let with = |times| {
            let shorter = Leg { call: leap.call.repeated(times), ..leap.clone() };
            [&[shorter], rest].concat()
        };
        let (mut too_few, mut enough) = (0, Some(leap.call.times - 1).filter(|&it| it > 0)?);
        self.retrace(leap.from, &with(enough), last)?;
        while too_few + 1 < enough {
            let middle = too_few.midpoint(enough);
            match self.retrace(leap.from, &with(middle), last) {
                Some(_) => enough = middle,
                None => too_few = middle,
            }
        }
        self.redo(leap.from, &with(enough), last)
    }

    /// As [`retrace`](Self::retrace), and adds the steps to the graph.
    fn redo(&mut self, from: usize, path: &[Leg], last: &Move) -> Option<usize> {
        let steps = self.retrace(from, path, last)?.into_iter();
        Some(steps.fold(from, |node, it| self.graph.add_step(self.context, node, it)))
    }

    /// Makes the calls of `path` from another node on, if that still leads to a member.
    fn retrace(&mut self, from: usize, path: &[Leg], last: &Move) -> Option<Vec<Step>> {
        let (mut row, mut steps) = (self.graph.row(from).clone(), Vec::new());
        for leg in path {
            let outcomes = self.graph.steps(self.context, &row, &leg.call).into_iter();
            let planned = self.graph.row(leg.to);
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
}
