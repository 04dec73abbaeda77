//! Each method's go at one goal. `None` says that it has not decided.

use fixedbitset::FixedBitSet;
use hil_solver::{Answer, Budget, Goal, Validity};
use itertools::Itertools;

use super::solvers::Solvers;
use crate::reach::context::Context;
use crate::reach::graph::Graph;
use crate::reach::guided::{CounterSearch, Heuristic};
use crate::reach::member::{Member, Target};
use crate::reach::starts::Starts;
use crate::reach::tally::Method;
use crate::reach::{Proof, Search};
use crate::tuning::{
    DETOUR_DEPTHS, DIAGRAM_QUERY_WORK, FINAL_SCAN_WORK, QUERY_WORK, SCAN_WORK, UNROLLING_DEPTHS,
};

pub struct Attempt<'s, 'a> {
    pub(super) graph: &'s mut Graph,
    pub(super) solvers: &'s mut Solvers<'a>,
    pub(super) context: &'s mut Context<'a>,
    pub(super) starts: &'s Starts,
    pub(super) target: Target<'s>,
    /// The nodes that are known to have no member.
    dismissed: FixedBitSet,
    /// The depths at which unrolling has not yet ruled the goal out.
    depths: Vec<usize>,
    /// Whether induction has proposed a path that the evaluator rejects, as it would again.
    is_misled: bool,
    /// Whether diagrams that leave nothing out have a path, so that this region has no proof.
    pub(super) is_reached_in_diagrams: bool,
    /// For one look through the known states.
    pub(super) scan_work: u64,
}

impl<'s, 'a> Attempt<'s, 'a> {
    pub(super) fn new(
        graph: &'s mut Graph,
        solvers: &'s mut Solvers<'a>,
        context: &'s mut Context<'a>,
        starts: &'s Starts,
        goal: &'s Goal,
    ) -> Self {
        Attempt {
            target: Target::new(context, graph, goal),
            graph,
            solvers,
            context,
            starts,
            dismissed: FixedBitSet::new(),
            depths: UNROLLING_DEPTHS.into(),
            is_misled: false,
            is_reached_in_diagrams: false,
            scan_work: SCAN_WORK,
        }
    }

    /// Uses what is known already, and the steps downhill from there.
    pub(super) fn glance(&mut self, budget: &mut Budget) -> Option<Search> {
        self.run(Method::Scan, budget, |this, _| this.scan())
            .or_else(|| self.run(Method::Recall, budget, Self::recall_proof))
            .or_else(|| budget.lend(budget.0 / 2, |it| self.run(Method::Leap, it, Self::leap)))
            .or_else(|| {
                budget.lend(budget.0 / 2, |it| self.run(Method::Descent, it, Self::descend))
            })
            .or_else(|| self.run(Method::Recall, budget, |this, _| this.consult_diagrams()))
    }

    /// Gives each method `share` of `budget`.
    pub(super) fn take_turn(&mut self, share: u64, budget: &mut Budget) -> Option<Search> {
        let mut turn = |method, go: fn(&mut Self, &mut Budget) -> Option<Search>| {
            budget.lend(share, |budget| self.run(method, budget, go))
        };
        turn(Method::Induction, Self::induct)
            .or_else(|| turn(Method::Detour, Self::detour))
            .or_else(|| turn(Method::Climb, Self::climb))
            .or_else(|| turn(Method::Unrolling, Self::unroll))
    }

    /// Gives `method` a go, and tallies it.
    pub(super) fn run(
        &mut self,
        method: Method,
        budget: &mut Budget,
        go: impl FnOnce(&mut Self, &mut Budget) -> Option<Search>,
    ) -> Option<Search> {
        let before = *budget;
        let result = go(self, budget);
        self.context.tally.note(method, result.as_ref(), before.0 - budget.0);
        result
    }

    pub(super) fn explore(&mut self, budget: &mut Budget) -> Option<Search> {
        self.graph.explore(self.context, budget);
        self.scan()
    }

    pub(super) fn drive_counters(
        &mut self,
        counters: &mut CounterSearch,
        budget: &mut Budget,
    ) -> Option<Search> {
        let known = Some(self.graph.len()).filter(|_| !self.graph.is_exhausted())?;
        counters.advance(self.context, self.graph, budget);
        if self.graph.len() == known {
            return None;
        }
        self.scan()
            .or_else(|| self.leap(&mut Budget(SCAN_WORK)))
            .or_else(|| self.descend(&mut Budget(SCAN_WORK)))
    }

    pub(super) fn advance_diagrams(&mut self, budget: &mut Budget) -> Option<Search> {
        if self.solvers.diagrams().is_some() {
            return None;
        }
        self.solvers.advance_diagrams(self.graph, budget);
        self.consult_diagrams()
    }

    /// The nodes that are not ruled out by what is cheap to tell for all of them at once.
    pub(super) fn candidates(&mut self) -> FixedBitSet {
        let mut candidates = self.graph.sound.clone();
        if self.context.needs_broken_state(self.target.goal) {
            candidates.insert_range(..);
        }
        for (_, predicate) in &self.target.on_state {
            if let Some(satisfying) = self.graph.satisfying(self.context, *predicate) {
                candidates.intersect_with(satisfying);
            }
        }
        candidates
    }

    pub fn scan(&mut self) -> Option<Search> {
        match self.cheapest_member() {
            Answer::Found((node, member)) => self.finish(node, member),
            Answer::Impossible if self.graph.is_exhausted() && self.graph.sound.is_full() => {
                Some(Search::Unreachable(Proof::AllStates(self.graph.len())))
            }
            Answer::Impossible => Some(Search::Unreachable(Proof::AllSoundStates)),
            Answer::OutOfBudget => None,
        }
    }

    /// Looks through the known states. `Impossible` only if they are all that keep the invariant.
    pub(super) fn cheapest_member(&mut self) -> Answer<(usize, Member)> {
        let is_final = self.graph.is_exhausted_while_sound();
        let mut budget = Budget(if is_final { FINAL_SCAN_WORK } else { self.scan_work });
        let mut candidates = self.candidates();
        self.dismissed.grow(self.graph.len());
        candidates.difference_with(&self.dismissed);
        self.context.stepper.evaluator.take_steps();
        let (mut best, mut is_conclusive): (Option<(usize, Member)>, _) = (None, true);
        for node in candidates.ones() {
            if best.as_ref().is_some_and(|best| self.graph.cost(best.0) <= self.graph.cost(node)) {
                continue;
            }
            match self.target.member_at(self.context, self.graph, node, &mut budget) {
                Answer::Found(member) => best = Some((node, member)),
                Answer::Impossible => self.dismissed.insert(node),
                Answer::OutOfBudget => is_conclusive = false,
            }
            if budget.is_spent() {
                is_conclusive = false;
                break;
            }
        }
        let otherwise =
            if is_conclusive && is_final { Answer::Impossible } else { Answer::OutOfBudget };
        best.map_or(otherwise, Answer::Found)
    }

    fn recall_proof(&mut self, budget: &mut Budget) -> Option<Search> {
        let (goal, mut query) = (self.target.goal, Budget(DIAGRAM_QUERY_WORK));
        if self.solvers.diagrams().is_some_and(|it| it.has(goal, &mut query).is_impossible()) {
            return Some(Search::Unreachable(Proof::AllSoundStates));
        }
        let lemmas = self.solvers.lemmas()?;
        let is_ruled_out = budget.lend(budget.0 / 2, |budget| lemmas.rules_out(goal, budget));
        is_ruled_out.then_some(Search::Unreachable(Proof::Induction))
    }

    fn consult_diagrams(&mut self) -> Option<Search> {
        match self.solvers.diagrams()?.path(self.target.goal, &mut Budget(DIAGRAM_QUERY_WORK)) {
            Answer::Found((path, is_exact)) => {
                self.is_reached_in_diagrams = is_exact;
                self.follow(&path)
            }
            Answer::Impossible => Some(Search::Unreachable(Proof::AllSoundStates)),
            Answer::OutOfBudget => None,
        }
    }

    /// `None` if there is nothing left to steer towards.
    pub(super) fn heuristic(&mut self) -> Option<(Heuristic, Vec<usize>)> {
        if self.graph.is_exhausted() {
            return None;
        }
        let heuristic = Heuristic::new(self.context, self.graph, &self.target);
        let seeds = heuristic.seeds(self.context, self.graph);
        Some((heuristic, seeds))
    }

    /// Goes downhill from the nearest known states, then from the deepest.
    fn descend(&mut self, budget: &mut Budget) -> Option<Search> {
        let (heuristic, seeds) = self.heuristic()?;
        let mut from = |this: &mut Self, seed| {
            let end = heuristic.descend(this.context, this.graph, seed, budget);
            this.arrive(end)
        };
        seeds.iter().find_map(|&seed| from(self, seed)).or_else(|| {
            let deepest = heuristic.deep_seed(self.context, self.graph);
            from(self, deepest.filter(|it| !seeds.contains(it))?)
        })
    }

    /// Goes downhill from the nearest known state, and has the solver find a path round each obstacle.
    pub(super) fn climb(&mut self, budget: &mut Budget) -> Option<Search> {
        let (heuristic, seeds) = self.heuristic()?;
        let mut node = *seeds.first()?;
        loop {
            node = heuristic.descend(self.context, self.graph, node, budget);
            let goal = match heuristic.next_conditions(self.context, self.graph, node) {
                Some(conditions) => {
                    Goal { conditions, call: Validity::Invalid, ..self.target.goal.clone() }
                }
                None => match self.arrive(node) {
                    None => self.target.goal.clone(),
                    found => return found,
                },
            };
            let mut detours = DETOUR_DEPTHS.into_iter();
            let path = detours.find_map(|it| self.path_from(node, &goal, it, budget).found());
            node = self.replay(node, &path?).filter(|&it| it != node && self.graph.sound[it])?;
        }
    }

    /// Searches round the nearest known state, and round the deepest.
    fn detour(&mut self, budget: &mut Budget) -> Option<Search> {
        let (heuristic, seeds) = self.heuristic()?;
        let deepest = heuristic.deep_seed(self.context, self.graph);
        let (starts, share) = (seeds.first().copied().into_iter().chain(deepest), budget.0 / 2);
        starts.dedup().find_map(|start| {
            let end =
                budget.lend(share, |it| heuristic.search(self.context, self.graph, start, it));
            self.arrive(end?)
        })
    }

    /// Proves guesses that serve all goals, once induction has been tried for one.
    pub(super) fn guess(&mut self, budget: &mut Budget) -> Option<Search> {
        let is_new =
            !self.solvers.has_exact_diagrams() && self.solvers.lemmas()?.prove_guesses(budget);
        is_new.then(|| self.recall_proof(&mut Budget(QUERY_WORK)))?
    }

    fn induct(&mut self, budget: &mut Budget) -> Option<Search> {
        let induction = (!self.is_misled && !self.is_reached_in_diagrams)
            .then(|| self.solvers.induction(self.graph))??;
        match induction.path(self.target.goal, budget) {
            Answer::Found(path) => {
                self.is_misled = true;
                self.follow(&path)
            }
            Answer::Impossible => Some(Search::Unreachable(Proof::Induction)),
            Answer::OutOfBudget => None,
        }
    }

    fn unroll(&mut self, budget: &mut Budget) -> Option<Search> {
        while let Some(&depth) = self.depths.first() {
            match self.path_from_start(depth, budget) {
                Answer::Found(path) => {
                    // If the evaluator rejects a proposal, it would reject the next one too.
                    self.depths.remove(0);
                    return self.follow(&path);
                }
                Answer::Impossible => drop(self.depths.remove(0)),
                Answer::OutOfBudget => break,
            }
        }
        None
    }
}
