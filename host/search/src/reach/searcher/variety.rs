//! Further members of a goal, drawn at random from all over it.

use fastrand::Rng;
use hil_solver::{Budget, Wanted};
use itertools::Itertools;

use super::Attempt;
use crate::Route;
use crate::tuning::{DRAW_DEPTH, DRAW_LEEWAY, MEMBER_DRAW_WORK, MEMBER_DRAWS};

/// The same on any machine, which a range of `usize` is not.
fn below(rng: &mut Rng, count: usize) -> usize {
    rng.u64(..count as u64) as usize
}

impl Attempt<'_, '_> {
    /// A member that differs from all of `known` in its arguments, or in a variable that matters to it.
    pub fn another(&mut self, known: &[Route], seed: u64) -> Option<Route> {
        let (rng, variables) = (&mut Rng::with_seed(seed), self.target.decisive.clone());
        let is_new = |route: &Route| {
            let has_its_state = |other: &Route| {
                variables.iter().all(|&it| other.last_state()[it] == route.last_state()[it])
            };
            !known.iter().any(|other| other.arguments == route.arguments && has_its_state(other))
        };
        (0..MEMBER_DRAWS).find_map(|_| self.draw(rng, &mut Budget(MEMBER_DRAW_WORK)).filter(is_new))
    }

    fn draw(&mut self, rng: &mut Rng, budget: &mut Budget) -> Option<Route> {
        let base = self.random_node(rng, budget)?;
        let further = budget.lend(budget.0 / 2, |budget| self.random_steps(base, rng, budget));
        further.into_iter().chain([base]).find_map(|node| {
            let member = self.target.random_member(self.context, self.graph, node, rng, budget)?;
            self.route(node, member.call)
        })
    }

    /// A known node that has a member.
    fn random_node(&mut self, rng: &mut Rng, budget: &mut Budget) -> Option<usize> {
        let (cheapest, _) = self.cheapest_member().found()?;
        let limit = self.graph.cost(cheapest).saturating_mul(2).saturating_add(DRAW_LEEWAY);
        let candidates = self.candidates();
        let mut nodes = candidates.ones().filter(|&it| self.graph.cost(it) <= limit).collect_vec();
        while !nodes.is_empty() && !budget.is_spent() {
            let node = nodes.swap_remove(below(rng, nodes.len()));
            if self.target.member_at(self.context, self.graph, node, budget).found().is_some() {
                return Some(node);
            }
        }
        Some(cheapest)
    }

    /// The known states hold only a few values of a wide variable. The solver can reach any.
    fn random_steps(&mut self, from: usize, rng: &mut Rng, budget: &mut Budget) -> Option<usize> {
        if self.graph.is_exhausted() {
            return None;
        }
        let mut scattered = self.target.decisive.clone();
        scattered.sort_by_cached_key(|_| rng.u64(..));
        let (start, avoided) = (self.graph.state(from), self.solvers.choosers.clone());
        let wanted = Wanted { start: Some(&start), goal: self.target.goal, avoided: &avoided };
        let unrolling = self.solvers.unrolling(self.graph, DRAW_DEPTH, *budget)?;
        let path =
            unrolling.steered_path(wanted, &scattered, &mut || rng.bool(), budget).found()?;
        self.replay(from, &path).filter(|&node| self.graph.sound[node])
    }
}
