//! The states and transitions of a notation that has them, and which of them a call passes.

use std::collections::{BTreeMap, BTreeSet};

use crate::{EvalResult, Evaluator, Expr, Model, Name, Span, Value};

/// Empty for a notation that names no states. A point is known by its index in `all`.
#[derive(Clone, Debug, Default)]
pub struct Points {
    pub all: Vec<Point>,
    /// What the initialisation passes, in order.
    pub at_start: Vec<usize>,
    /// What each operation may pass, in order. A transition is followed by the states that it enters.
    pub passages: Vec<Vec<Passage>>,
    pub timeouts: Vec<Timeout>,
}

/// An operation that stands for the end of a delay.
#[derive(Clone, Debug)]
pub struct Timeout {
    pub operation: usize,
    /// Its timer runs while one of the variables with these indices is true.
    pub pending: Vec<usize>,
    /// Of those that one call passes, the last counts.
    pub starts: Vec<Start>,
}

/// One way in which a timer is started.
#[derive(Clone, Debug)]
pub struct Start {
    /// `None` is the initialisation.
    pub operation: Option<usize>,
    /// A predicate over the state before the call, and its parameters.
    pub condition: Expr,
    /// `None` if the model computes it.
    pub delay_us: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Point {
    pub name: Name,
    pub span: Span,
    /// The state that a transition starts from. A state has none.
    pub source: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Passage {
    pub point: usize,
    /// A predicate over the state before the call, and its parameters.
    pub condition: Expr,
}

/// Follows the points that are passed from a reset on.
#[derive(Clone, Debug, Default)]
pub struct Tour {
    last_transition: Option<usize>,
    /// By state, the transition that last entered it.
    entered_by: BTreeMap<usize, usize>,
}

impl Tour {
    /// If `point` is a transition, returns the one that led to its source: the two are a pair.
    pub fn pass(&mut self, points: &Points, point: usize) -> Option<usize> {
        let Some(source) = points.all[point].source else {
            self.entered_by.extend(self.last_transition.map(|transition| (point, transition)));
            return None;
        };
        self.last_transition = Some(point);
        self.entered_by.get(&source).copied()
    }
}

impl Points {
    /// Each transition that may enter a state, with each that starts from that state.
    pub fn pairs(&self) -> BTreeSet<(usize, usize)> {
        let mut entries = vec![BTreeSet::new(); self.all.len()];
        let passed = self.passages.iter().flatten().map(|passage| passage.point);
        let mut last_transition = None;
        for point in self.at_start.iter().copied().chain(passed) {
            match self.all[point].source {
                Some(_) => last_transition = Some(point),
                None => entries[point].extend(last_transition),
            }
        }
        let transitions = self.all.iter().enumerate();
        let sources = transitions.filter_map(|(index, point)| Some((index, point.source?)));
        sources
            .flat_map(|(second, source)| entries[source].iter().map(move |&first| (first, second)))
            .collect()
    }
}

impl Model {
    /// The points that a valid call passes from the state that `evaluator` has loaded, in order.
    pub fn points_passed(
        &self,
        evaluator: &mut Evaluator,
        operation: usize,
        arguments: &[Value],
    ) -> EvalResult<Vec<usize>> {
        evaluator.load(&self.operations[operation].parameters, arguments);
        let mut passed = Vec::new();
        for Passage { point, condition } in
            self.points.passages.get(operation).into_iter().flatten()
        {
            passed.extend(evaluator.holds(condition)?.then_some(point));
        }
        Ok(passed)
    }
}
