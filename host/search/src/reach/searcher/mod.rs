//! The searches of one slice, taking turns at one goal.

mod filling;
mod leaping;
mod methods;
mod replay;
mod shortening;
mod solvers;
mod variety;

use hil_model::Expr;
use std::rc::Rc;

use hil_solver::{Answer, Budget, Goal};

use self::filling::Count;
pub use self::methods::Attempt;
use self::solvers::Solvers;
use super::budgets::Budgets;
use super::context::Context;
use super::graph::{Graph, Measure};
use super::guided::CounterSearch;
use super::regions::Region;
use super::starts::Starts;
use super::tally::Method;
use super::{Depth, Search};
use crate::tuning::{
    COUNTER_PACE, DIAGRAM_PACE, DIAGRAM_QUERY_WORK, DIAGRAM_WORK_PER_OPERATION, EXHAUSTIVE_PACE,
    FEW_STATES, FILLING_PACE, FIRST_EXPLORATION, FIRST_EXPLORATION_OF_FEW, FIRST_SHARE,
    GUESSING_PACE, HEAD_START, MAX_SEEN, MEASURING_WORK, SAMPLING_PACE, SCAN_WORK, SHARE_GROWTH,
};

/// A method whose results serve all goals of a slice.
#[derive(Clone, Copy)]
enum Investment {
    Diagrams,
    Counters,
    Filling,
    Guesses,
    Exploration,
}

pub struct Searcher<'a> {
    graph: Graph,
    solvers: Solvers<'a>,
    counters: CounterSearch,
    /// Those that are still on their way to the top, once they have set out.
    fillings: Option<Vec<Count>>,
    /// What single goals have spent, and what each investment has had.
    spent: u64,
    invested: [u64; 5],
}

impl<'a> Searcher<'a> {
    pub fn new(context: &mut Context<'a>, region: &Rc<Region>, starts: &Starts) -> Self {
        let mut graph = Graph::new(context, &region.slice, &starts.states, Measure::Preamble);
        graph.is_listable &= region.boundary.is_empty();
        graph.explore(context, &mut Budget(FIRST_EXPLORATION));
        let (instance, mut variables) = (context.instance, region.slice.variables.iter());
        let count = |it: usize| instance.domain(instance.model.variables[it]).count();
        let states = variables.try_fold(1_u64, |all, &it| all.checked_mul(count(it)?));
        if states.is_some_and(|it| it <= FEW_STATES) && graph.sampled_operations().next().is_none()
        {
            graph.explore(context, &mut Budget(FIRST_EXPLORATION_OF_FEW));
        }
        Searcher {
            solvers: Solvers::new(context.instance, region, starts.given().cloned()),
            counters: CounterSearch::new(context, &graph),
            graph,
            fillings: None,
            spent: HEAD_START,
            invested: [0; 5],
        }
    }

    /// Whether the goal can be reached, if the diagrams are there and can tell.
    pub fn knows(&mut self, goal: &Goal) -> Option<bool> {
        let diagrams = self.solvers.diagrams()?;
        match diagrams.has(goal, &mut Budget(DIAGRAM_QUERY_WORK)) {
            Answer::Found(is_exact) => is_exact.then_some(true),
            Answer::Impossible => Some(false),
            Answer::OutOfBudget => None,
        }
    }

    /// Whether `predicate` holds in one of a sample of the known states that keep the invariant.
    pub fn has_seen(&self, context: &mut Context, predicate: &Expr) -> bool {
        let (sound, mut budget) = (&self.graph.sound, Budget(MEASURING_WORK));
        for node in sound.ones().step_by(sound.len().div_ceil(MAX_SEEN).max(1)) {
            if context.truth(&self.graph.state(node), predicate) == Some(true) {
                return true;
            }
            if !context.charge(1, &mut budget) {
                break;
            }
        }
        false
    }

    /// Whether some call is known to count far.
    pub fn has_counts(&self) -> bool {
        !self.graph.leaps.counts.is_empty()
    }

    /// Whether its states are few, and all known with all their calls.
    pub fn is_small(&self) -> bool {
        self.graph.is_exhausted()
            && self.graph.len() as u64 <= FEW_STATES
            && self.graph.sampled_operations().next().is_none()
    }

    /// Goes on until exploration has had `total` work in all.
    pub fn explore_up_to(&mut self, context: &mut Context, total: u64, stock: &mut Budget) {
        let invested = &mut self.invested[Investment::Exploration as usize];
        let due = total.saturating_sub(*invested);
        *invested += due;
        stock.lend(due, |budget| self.graph.explore(context, budget));
    }

    pub fn attempt<'s>(
        &'s mut self,
        context: &'s mut Context<'a>,
        starts: &'s Starts,
        goal: &'s Goal,
    ) -> Attempt<'s, 'a> {
        Attempt::new(&mut self.graph, &mut self.solvers, context, starts, goal)
    }

    /// Looks at what is known, then gives the methods ever longer turns. With `has_wider`, a wider
    /// region has the goal next.
    pub fn find(
        &mut self,
        context: &mut Context<'a>,
        starts: &Starts,
        goal: &Goal,
        (depth, has_wider): (Depth, bool),
        budgets: &mut Budgets,
    ) -> Search {
        let Searcher { graph, solvers, counters, fillings, spent, invested } = self;
        let mut attempt = Attempt::new(graph, solvers, context, starts, goal);
        let (granted, glance) = (budgets.share(depth), budgets.share(Depth::Glance));
        let (mut budget, effort) = (granted, budgets.effort);
        if depth < Depth::Full {
            attempt.scan_work = SCAN_WORK.min(granted.0);
        }
        let mut invest = |attempt: &mut Attempt, pace: u64| {
            // Counters come first, as the solver guesses its ranges from the known states.
            let all = [
                Investment::Counters,
                Investment::Filling,
                Investment::Diagrams,
                Investment::Guesses,
                Investment::Exploration,
            ];
            all.into_iter().find_map(|it| {
                let (had, total) = (invested[it as usize], it.due(attempt.graph, pace, effort));
                // In big steps, as each is followed by a look at all that is known.
                if total <= had || (total < had * 2 && pace < u64::MAX) {
                    return None;
                }
                invested[it as usize] = total;
                budgets.stock.lend(total - had, |budget| match it {
                    Investment::Diagrams => {
                        attempt.run(Method::Diagrams, budget, Attempt::advance_diagrams)
                    }
                    Investment::Counters => attempt.run(Method::Counters, budget, |it, budget| {
                        it.drive_counters(counters, budget)
                    }),
                    Investment::Filling => {
                        attempt.run(Method::Filling, budget, |it, budget| it.fill(fillings, budget))
                    }
                    Investment::Guesses => attempt.run(Method::Guesses, budget, Attempt::guess),
                    Investment::Exploration => {
                        attempt.run(Method::Exploration, budget, Attempt::explore)
                    }
                })
            })
        };
        let mut decided = budget.lend(glance.0, |budget| {
            let known = attempt.glance(budget).or_else(|| invest(&mut attempt, *spent));
            known.or_else(|| attempt.run(Method::Climb, budget, Attempt::climb))
        });
        let mut share = FIRST_SHARE;
        while decided.is_none() && depth != Depth::Glance && !budget.is_spent() {
            // The diagrams' path has failed, so it takes calls from outside this region.
            if has_wider && attempt.is_reached_in_diagrams {
                break;
            }
            let before = budget;
            decided = attempt.take_turn(share.min(budget.0 / 4 + 1), &mut budget);
            *spent += before.0 - budget.0;
            decided = decided.or_else(|| invest(&mut attempt, *spent));
            if share > budget.0 {
                break;
            }
            share *= SHARE_GROWTH;
        }
        if depth == Depth::Full {
            decided = decided.or_else(|| invest(&mut attempt, u64::MAX));
        }
        match decided {
            Some(_) => budgets.succeeded(depth, granted.0 - budget.0),
            None => budgets.failed(goal, depth),
        }
        *spent += (granted.0 - budget.0).min(glance.0) / 4;
        decided.unwrap_or(Search::Unknown)
    }
}

impl Investment {
    /// The work that it is to have had in all, once single goals have spent `pace`. Sharing in
    /// proportion costs at most a constant factor, and either kind of method alone could fail.
    fn due(self, graph: &Graph, pace: u64, effort: u64) -> u64 {
        let (quarters, most) = match self {
            Investment::Diagrams => {
                let operations = graph.slice.operations.len() as u64;
                (DIAGRAM_PACE.0, DIAGRAM_PACE.1 + DIAGRAM_WORK_PER_OPERATION * operations)
            }
            Investment::Counters => COUNTER_PACE,
            Investment::Filling => FILLING_PACE,
            Investment::Guesses => GUESSING_PACE,
            Investment::Exploration if graph.is_listable => EXHAUSTIVE_PACE,
            Investment::Exploration => SAMPLING_PACE,
        };
        (pace.saturating_mul(quarters) / 4).min(most * effort)
    }
}
