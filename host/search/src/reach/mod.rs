//! Finds a path to a goal, or proves that there is none.
//!
//! Each region of the model has one `Searcher`, whose methods take turns with growing shares of the
//! budget. What they find and prove is kept for the goals that follow.
//!
//! | Method | Finds | Proves |
//! |---|---|---|
//! | Exploration (`graph`) | shortest paths | when the slice is exhausted |
//! | Decision diagrams (the solver) | paths through many flags | for slices of flags and narrow numbers |
//! | Driving counters, descent and detours (`guided`) | long paths, such as counting | no |
//! | Unrolling (the solver) | paths that need the right wide arguments | no |
//! | Guessed comparisons (the solver) | no | what holds of wide numbers in each mode |
//! | Induction (the solver) | some paths | for slices of any size |
//! | First-order logic (`general`) | no | for sets of any size |

mod budgets;
mod context;
mod contradictions;
mod general;
mod graph;
mod guided;
mod implied;
mod member;
mod overflow;
mod regions;
mod searcher;
mod slice;
mod starts;
mod survey;
mod tally;
mod unbounded;

use std::collections::BTreeMap;
use std::rc::Rc;

use hil_model::{Diagnostic, Expr, Found, Instance, State};
use hil_solver::{Budget, CallSolver, Goal, Validity};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::budgets::Budgets;
use self::context::Context;
pub use self::general::Exclusion;
use self::implied::with_implied_conditions;
use self::regions::{Region, Regions};
use self::searcher::Searcher;
use self::starts::Starts;
pub use self::survey::Survey;
pub use self::unbounded::{Recheck, UnstatedBound};
use crate::Route;
use crate::tuning::{FAULTY_EXPLORATION, LAST_RESORT_EXPLORATION, QUERY_WORK};

pub enum Search {
    Found(Route),
    Unreachable(Proof),
    Unknown,
}

impl Search {
    pub fn route(self) -> Option<Route> {
        if let Search::Found(route) = self { Some(route) } else { None }
    }
}

pub enum Proof {
    /// By visiting this many states of the slice.
    AllStates(usize),
    /// By visiting those that are reached while the invariant holds.
    AllSoundStates,
    /// For paths on which the invariant holds.
    Induction,
}

/// How hard to try.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Only in and near the states that are known.
    Glance,
    Shallow,
    Full,
}

pub struct Reach<'a> {
    context: Context<'a>,
    starts: Starts,
    regions: Regions,
    searchers: BTreeMap<Rc<Region>, Searcher<'a>>,
    budgets: Budgets,
    expects_broken_states: bool,
    warnings: Vec<Diagnostic>,
    unbounded: Option<Box<Reach<'a>>>,
    /// What holds, for sets of every size, in all states that are reached while the invariant does.
    lemmas: FxHashSet<Expr>,
}

/// Another path to `goal`, for a controller that has left the planned path and is now in `state`.
pub fn find_route(instance: &Instance, state: &State, goal: &Goal) -> Option<Route> {
    Reach::new(instance, Starts::at(state), 1).find(goal, Depth::Shallow).route()
}

/// A call that meets `goal` in `state` itself.
pub fn member_at(instance: &Instance, state: &State, goal: &Goal) -> Option<Route> {
    let route = Reach::new(instance, Starts::at(state), 1).find(goal, Depth::Glance).route();
    route.filter(|route| route.preamble.is_empty())
}

impl<'a> Reach<'a> {
    fn new(instance: &'a Instance, starts: Starts, effort: u32) -> Self {
        let (context, operations) = (Context::new(instance), instance.model.operations.len());
        Reach {
            regions: Regions::new(context.uses),
            context,
            starts,
            searchers: BTreeMap::new(),
            budgets: Budgets::new(effort, operations),
            expects_broken_states: false,
            warnings: Vec::new(),
            unbounded: None,
            lemmas: FxHashSet::default(),
        }
    }

    pub fn from_initialisation(instance: &'a Instance, effort: u32) -> Result<Self, Diagnostic> {
        Ok(Reach::new(instance, Starts::initial(instance)?, effort))
    }

    pub fn instance(&self) -> &'a Instance {
        self.context.instance
    }

    pub fn warn(&mut self, warning: Diagnostic) {
        self.warnings.push(warning);
    }

    /// The ill-defined expressions that searches have met, then the rest.
    pub fn into_warnings(self) -> Vec<Diagnostic> {
        self.context.tally.log();
        self.unbounded.iter().for_each(|it| it.context.tally.log());
        [self.context.into_warnings(), self.warnings].concat()
    }

    /// Makes exploration go first, since only it can follow a model through states that break the invariant.
    pub fn expect_broken_states(&mut self) {
        self.expects_broken_states = true;
    }

    /// If `operation` is enabled only where the invariant is broken, lets its valid goals go there.
    pub fn admit_if_only_broken(&mut self, operation: usize) {
        let goal = Goal { operation, conditions: Vec::new(), call: Validity::Valid };
        if self.clash(&goal).is_none() && self.find(&goal, Depth::Full).route().is_some() {
            return;
        }
        self.context.only_when_broken.grow_and_insert(operation);
        let is_found = [FAULTY_EXPLORATION, LAST_RESORT_EXPLORATION].into_iter().any(|work| {
            let region = self.nearest(&goal);
            let (searcher, context, starts, budgets) = self.parts(region);
            searcher.explore_up_to(context, work * budgets.effort, &mut budgets.stock);
            searcher.attempt(context, starts, &goal).scan().and_then(Search::route).is_some()
        });
        self.context.only_when_broken.set(operation, is_found);
    }

    /// Whether every initial state satisfies `clause`, if that can be told.
    pub fn holds_at_start(&mut self, clause: &Expr) -> Option<bool> {
        let Found { values, complete } = &self.starts.states;
        let truths = values.iter().map(|state| self.context.truth(state, clause)).collect_vec();
        if truths.contains(&Some(false)) {
            self.expects_broken_states = true;
            return Some(false);
        }
        let is_proved = || {
            CallSolver::new(self.instance(), &[])
                .explain_start(&[], Some(clause), &mut Budget(QUERY_WORK))
                .is_impossible()
        };
        ((*complete && !truths.contains(&None)) || is_proved()).then_some(true)
    }

    /// Where to look, smallest first. Only a whole slice shows whether a path breaks the invariant.
    fn regions_for(&mut self, goal: &Goal) -> Vec<Rc<Region>> {
        let mut regions = self.regions.around(&self.context, goal);
        regions.split_off(if self.expects_broken_states { regions.len() - 1 } else { 0 })
    }

    fn nearest(&mut self, goal: &Goal) -> Rc<Region> {
        self.regions_for(goal).swap_remove(0)
    }

    fn parts(
        &mut self,
        region: Rc<Region>,
    ) -> (&mut Searcher<'a>, &mut Context<'a>, &Starts, &mut Budgets) {
        let Reach { context, starts, searchers, budgets, .. } = self;
        let searcher =
            searchers.entry(region).or_insert_with_key(|it| Searcher::new(context, it, starts));
        if self.expects_broken_states {
            let work = FAULTY_EXPLORATION * budgets.effort;
            searcher.explore_up_to(context, work, &mut budgets.stock);
        }
        (searcher, context, starts, budgets)
    }

    /// Whether a path to the goal is known, or quickly found.
    pub fn is_near(&mut self, goal: &Goal) -> bool {
        let region = self.nearest(goal);
        let known = (!self.context.needs_broken_state(goal) && !self.starts.are_none())
            .then(|| self.parts(region).0.knows(goal));
        known.flatten().unwrap_or_else(|| self.find(goal, Depth::Glance).route().is_some())
    }

    /// A path to a valid call, where looking through all states is quicker than asking the solver.
    pub fn look_up(&mut self, goal: &Goal) -> Option<Route> {
        let is_listed = goal.call == Validity::Valid
            && !self.starts.are_none()
            && !self.context.has_product[goal.operation];
        let region = is_listed.then(|| self.nearest(goal))?;
        let (searcher, context, starts, _) = self.parts(region);
        searcher.is_small().then(|| searcher.attempt(context, starts, goal).scan()?.route())?
    }

    pub fn find(&mut self, goal: &Goal, depth: Depth) -> Search {
        if self.starts.are_none() {
            return Search::Unreachable(Proof::AllStates(0));
        }
        // Other calls may get there sooner than a count that is too long, but seldom after a long search.
        let depth = match (depth, self.excess_calls(goal)) {
            (_, None) => depth,
            (Depth::Full, _) => Depth::Shallow,
            _ => Depth::Glance,
        };
        let goal = &with_implied_conditions(&self.instance().model, goal);
        let (regions, depth) = (self.regions_for(goal), self.budgets.depth_for(goal, depth));
        // The deeper the search, the further it goes from the goal's own region.
        let tried = if depth == Depth::Full { regions.len() } else { 1 + depth as usize };
        for (index, region) in regions.iter().enumerate().take(tried) {
            let depth = if index + 1 < regions.len() { depth.min(Depth::Shallow) } else { depth };
            let (searcher, context, starts, budgets) = self.parts(region.clone());
            let has_wider = index + 1 < regions.len().min(tried);
            match searcher.find(context, starts, goal, (depth, has_wider), budgets) {
                Search::Unknown => {}
                decided => return decided,
            }
        }
        Search::Unknown
    }

    /// How many calls of a count lead to the goal, if they are more than a path may have.
    pub fn excess_calls(&mut self, goal: &Goal) -> Option<u64> {
        if self.starts.are_none() {
            return None;
        }
        let (model, region) = (&self.instance().model, self.nearest(goal));
        let (searcher, context, starts, _) = self.parts(region);
        let goal = searcher.has_counts().then(|| with_implied_conditions(model, goal))?;
        searcher.attempt(context, starts, &goal).excess_calls()
    }

    /// The shortest path that the solver finds with fewer than `steps` before the goal's call.
    pub fn find_shorter(
        &mut self,
        goal: &Goal,
        steps: usize,
        budget: &mut Budget,
    ) -> Option<Route> {
        let region = self.nearest(goal);
        let (searcher, context, starts, _) = self.parts(region);
        searcher.attempt(context, starts, goal).shorter_than(steps, budget)
    }

    /// A member of `goal` that is drawn at random, and has other arguments or another state than
    /// each of `known`. The goal must have been found before.
    pub fn another(&mut self, goal: &Goal, known: &[Route], seed: u64) -> Option<Route> {
        self.regions_for(goal).into_iter().find_map(|region| {
            let searcher = self.searchers.get_mut(&region)?;
            searcher.attempt(&mut self.context, &self.starts, goal).another(known, seed)
        })
    }
}
