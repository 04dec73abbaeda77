//! A chart as it is drawn: one flat diagram for each state that has a choice of children.

use std::iter::successors;

use hil_model::{Name, Span};
use itertools::Itertools;

use crate::chart::{Chart, ROOT, StateId};
use crate::layout::Layout;
use crate::{ChartOptions, Statechart};

/// A compound state with several children.
pub struct Region {
    /// The ids from the outermost state down to this one. The chart itself has none.
    pub path: Vec<String>,
    /// The model's variable that says which child is active. Its elements are in their order.
    pub variable: Name,
    pub children: Vec<String>,
    pub initial: Option<usize>,
    pub arrows: Vec<Arrow>,
}

/// A transition, between the children that it starts and ends in.
pub struct Arrow {
    /// `None` if it starts from the region's own state, and so from any child.
    pub from: Option<usize>,
    pub to: usize,
    /// Empty for an eventless one.
    pub events: String,
    pub is_guarded: bool,
    pub span: Span,
}

impl Statechart {
    /// In document order.
    pub fn regions(&self, options: &ChartOptions) -> Vec<Region> {
        let (chart, layout) = (&self.chart, Layout::of(&self.chart, options));
        let region = |(&index, region): (&StateId, &crate::layout::Region)| {
            let (state, id) = (&chart.states[index], |it: StateId| chart.states[it].id.clone());
            let path = lineage(chart, index).filter(|&it| it != ROOT).map(id).collect_vec();
            Region {
                path: path.into_iter().rev().collect(),
                variable: layout.symbols[region.variable.index()].name.clone(),
                children: state.children.iter().copied().map(id).collect(),
                initial: state.default_targets.first().and_then(|&it| child(chart, index, it)),
                arrows: arrows(chart, index),
            }
        };
        layout.regions.iter().map(region).collect()
    }
}

/// The state, and then its ancestors.
fn lineage(chart: &Chart, state: StateId) -> impl Iterator<Item = StateId> {
    successors(Some(state), |&it| chart.states[it].parent)
}

/// The place of the region's child that is `state`, or holds it.
fn child(chart: &Chart, region: StateId, state: StateId) -> Option<usize> {
    let children = &chart.states[region].children;
    lineage(chart, state).find_map(|it| children.iter().position(|&child| child == it))
}

fn arrows(chart: &Chart, region: StateId) -> Vec<Arrow> {
    let mut arrows = Vec::new();
    for transition in &chart.transitions {
        let (source, from) = (transition.source, child(chart, region, transition.source));
        let is_loop = chart.states[source].parent == Some(region)
            && transition.targets.iter().all(|&it| it == source);
        let targets = transition.targets.iter().filter_map(|&it| child(chart, region, it));
        let targetless = from.filter(|_| transition.targets.is_empty());
        // One that stays within a child is drawn in that child's own diagram.
        let is_drawn = |&to: &usize| match from {
            Some(from) => from != to || is_loop,
            None => source == region,
        };
        let events = transition.descriptors.iter().map(|it| if it.is_empty() { "*" } else { it });
        arrows.extend(targets.chain(targetless).unique().filter(is_drawn).map(|to| Arrow {
            from,
            to,
            events: events.clone().join(" "),
            is_guarded: !transition.condition.is_truth(true),
            span: transition.span,
        }));
    }
    arrows
}
