//! Finds a way to a goal, or proves that there is none.
//!
//! Each slice of the model has one `Searcher`, which takes turns among five methods with growing
//! shares of the budget. What they find and prove is kept for the goals that follow.
//!
//! | Method | Finds | Proves |
//! |---|---|---|
//! | Exploration (`graph`) | shortest ways | when the slice is exhausted |
//! | Decision diagrams (the solver) | ways through many flags | for slices of flags and narrow numbers |
//! | Guided search (`guided`) | long ways, such as counting | no |
//! | Unrolling (the solver) | ways that need the right wide arguments | no |
//! | Induction (the solver) | some ways | for slices of any size |

mod graph;
mod guided;
mod member;
mod searcher;
mod stepper;

use std::collections::BTreeMap;

use hil_model::{Diagnostic, Expr, Found, Instance, State};
use hil_solver::{Answer, Budget, CallSolver, Goal, Slice};
use itertools::Itertools;

use self::searcher::Searcher;
use self::stepper::Stepper;
pub use self::stepper::outcomes_with;
use crate::partition::slice;
use crate::{Class, Route};

/// One question to the solver about a single call.
pub const QUERY_WORK: u64 = 300_000;
/// What all of a model's searches may spend beyond their first turn, at effort 1.
const SHARED_WORK: u64 = 8_000_000;
/// What a goal may take before any turn is taken, at effort 1.
const GLANCE_WORK: u64 = 12_000;
/// Each method's share in each turn, at effort 1.
const SHARES: [u64; 4] = [8_000, 40_000, 200_000, 600_000];

pub enum Search {
    Found(Route),
    Unreachable(Proof),
    Unknown,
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
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Only in and near the states that are known.
    Glance,
    Shallow,
    Full,
}

/// Where ways begin.
struct Starts {
    states: Found<State>,
    /// Otherwise they begin at one given state.
    are_initial: bool,
}

pub struct Reach<'a> {
    stepper: Stepper<'a>,
    starts: Starts,
    /// By operation.
    slices: Vec<Slice>,
    searchers: BTreeMap<Slice, Searcher<'a>>,
    effort: u64,
    shared: Budget,
    expects_broken_states: bool,
}

/// Another way to `class`, for a controller that has left the planned path and is now in `state`.
pub fn find_route(instance: &Instance, state: &State, class: &Class) -> Option<Route> {
    let starts = Starts {
        states: Found { values: vec![state.clone()], complete: true },
        are_initial: false,
    };
    match Reach::new(Stepper::new(instance), starts, 1).find(&class.goal(), Depth::Shallow) {
        Search::Found(route) => Some(route),
        _ => None,
    }
}

impl<'a> Reach<'a> {
    fn new(stepper: Stepper<'a>, starts: Starts, effort: u32) -> Self {
        let (slices, effort) = (slice(&stepper.instance.model), u64::from(effort));
        Reach {
            stepper,
            starts,
            slices,
            searchers: BTreeMap::new(),
            effort,
            shared: Budget(SHARED_WORK * effort),
            expects_broken_states: false,
        }
    }

    pub fn from_initialisation(instance: &'a Instance, effort: u32) -> Result<Self, Diagnostic> {
        let mut evaluator = instance.evaluator();
        evaluator.breadth = stepper::BREADTH;
        let mut states = evaluator.initial_states();
        if !states.as_ref().is_ok_and(|found| found.complete || !found.values.is_empty()) {
            let proposal =
                CallSolver::new(instance, &[]).explain_start(&[], None, &mut Budget(QUERY_WORK));
            (evaluator.hints, evaluator.breadth) = (proposal.found().unwrap_or_default(), 1);
            states = evaluator.initial_states().map(|found| Found { complete: false, ..found });
        }
        let states = states.map_err(|error| error.diagnostic())?;
        if states.values.is_empty() {
            let error = Diagnostic::error("no initial state was found").at(instance.model.span);
            return Err(error.help("check that the conditions in the INITIALISATION can be met"));
        }
        Ok(Reach::new(Stepper::new(instance), Starts { states, are_initial: true }, effort))
    }

    pub fn instance(&self) -> &'a Instance {
        self.stepper.instance
    }

    /// The ill-defined expressions that searches have met.
    pub fn into_warnings(self) -> Vec<Diagnostic> {
        self.stepper.into_warnings()
    }

    /// Makes exploration go first, since only it can follow a model through states that break the invariant.
    pub fn expect_broken_states(&mut self) {
        self.expects_broken_states = true;
    }

    /// Whether every initial state satisfies `clause`, if that can be told.
    pub fn holds_at_start(&mut self, clause: &Expr) -> Option<bool> {
        let Found { values, complete } = &self.starts.states;
        let truths = values.iter().map(|state| self.stepper.truth(state, clause)).collect_vec();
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

    /// The goal with the invariant of its slice added, and how the solver knows that.
    fn within_invariant(&mut self, goal: &Goal) -> (Goal, Vec<hil_solver::Condition>) {
        let clauses = self.slices[goal.operation]
            .invariant
            .iter()
            .map(|&index| &self.stepper.instance.model.invariant[index]);
        let goal = Goal {
            conditions: goal.conditions.iter().chain(clauses).cloned().collect(),
            ..goal.clone()
        };
        let conditions = self.stepper.solver(goal.operation).conditions(&goal);
        (goal, conditions)
    }

    /// Whether no state that keeps the invariant, reachable or not, has such a call.
    pub fn is_contradictory(&mut self, goal: &Goal, budget: &mut Budget) -> bool {
        let (_, conditions) = self.within_invariant(goal);
        self.stepper.solver(goal.operation).solve(&conditions, budget) == Answer::Impossible
    }

    /// If the goal is contradictory, the clauses that clash. `None` among them is the call's validity.
    pub fn clash(&mut self, goal: &Goal) -> Option<Vec<Option<Expr>>> {
        let ((goal, conditions), mut budget) =
            (self.within_invariant(goal), Budget(QUERY_WORK / 10 * self.effort));
        let solver = self.stepper.solver(goal.operation);
        let clash = solver
            .solve(&conditions, &mut budget)
            .is_impossible()
            .then(|| solver.clash(&conditions, &mut budget))?;
        Some(clash.into_iter().map(|index| goal.conditions.get(index).cloned()).collect())
    }

    /// Whether a way to the goal is known, or quickly found.
    pub fn is_near(&mut self, goal: &Goal) -> bool {
        let known = self
            .searchers
            .get_mut(&self.slices[goal.operation])
            .and_then(|searcher| searcher.knows(goal));
        known.unwrap_or_else(|| matches!(self.find(goal, Depth::Glance), Search::Found(_)))
    }

    pub fn find(&mut self, goal: &Goal, depth: Depth) -> Search {
        let slice = &self.slices[goal.operation];
        let searcher = self
            .searchers
            .entry(slice.clone())
            .or_insert_with(|| Searcher::new(&mut self.stepper, slice, &self.starts));
        if self.expects_broken_states {
            searcher.explore_up_to(&mut self.stepper, SHARES[2] * self.effort);
        }
        let mut attempt = searcher.attempt(&mut self.stepper, &self.starts, goal);
        if let Some(decided) = attempt.glance(&mut Budget(GLANCE_WORK * self.effort)) {
            return decided;
        }
        let turns = match depth {
            Depth::Glance => 0,
            Depth::Shallow => 2,
            Depth::Full => SHARES.len(),
        };
        for (turn, share) in SHARES[..turns].iter().map(|share| share * self.effort).enumerate() {
            let mut own = Budget(u64::MAX);
            let budget = if turn == 0 { &mut own } else { &mut self.shared };
            if let Some(decided) =
                (!budget.is_spent()).then(|| attempt.take_turn(share, budget)).flatten()
            {
                return decided;
            }
        }
        Search::Unknown
    }
}
