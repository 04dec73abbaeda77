//! The states, transitions and transition pairs that steps have passed, where a model names them.

use std::collections::BTreeMap;

use hil_model::{Instance, Tour};
use itertools::Itertools;

use super::{Point, PointKind};
use crate::runner::test_run::Confirmed;

pub struct Chart<'a> {
    instance: &'a Instance,
    tour: Tour,
    /// By the index of the point.
    hits: Vec<usize>,
    pairs: BTreeMap<(usize, usize), usize>,
}

impl<'a> Chart<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        let points = &instance.model.points;
        let pairs = points.pairs().into_iter().map(|pair| (pair, 0)).collect();
        Chart { instance, tour: Tour::default(), hits: vec![0; points.all.len()], pairs }
    }

    pub fn count(&mut self, step: &Confirmed) {
        let (model, mut evaluator) = (&self.instance.model, self.instance.evaluator());
        let passed = match &step.stimulus {
            None => {
                self.tour = Tour::default();
                model.points.at_start.clone()
            }
            Some(_) if step.after.is_none() => Vec::new(),
            Some((operation, arguments)) => {
                let each = step.certain_states().iter().map(|state| {
                    evaluator.load_state(state);
                    model.points_passed(&mut evaluator, *operation, arguments).ok()
                });
                // Where the way is not certain, nothing counts, and no pair reaches across it.
                each.into_iter().all_equal_value().ok().flatten().unwrap_or_else(|| {
                    self.tour = Tour::default();
                    Vec::new()
                })
            }
        };
        for point in passed {
            self.hits[point] += 1;
            if let Some(first) = self.tour.pass(&model.points, point) {
                self.pairs.entry((first, point)).and_modify(|hits| *hits += 1);
            }
        }
    }

    pub fn lose_track(&mut self) {
        self.tour = Tour::default();
    }

    pub fn hits(&self) -> impl Iterator<Item = usize> {
        self.hits.iter().chain(self.pairs.values()).copied()
    }

    pub fn points(&self) -> Vec<Point> {
        let (model, all) = (&self.instance.model, &self.instance.model.points.all);
        let single = all.iter().zip(&self.hits).map(|(point, &hits)| {
            let kind = point.source.map_or(PointKind::State, |_| PointKind::Transition);
            Point::new(model, kind, point.name.to_string(), point.span, hits)
        });
        let pairs = self.pairs.iter().map(|(&(first, second), &hits)| {
            let text = format!("{}, then {}", all[first].name, all[second].name);
            Point::new(model, PointKind::TransitionPair, text, all[second].span, hits)
        });
        single.chain(pairs).collect()
    }
}
