//! The searches of one slice, taking turns at one goal.

mod replay;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use hil_model::State;
use hil_solver::{
    Answer, Budget, Goal, Induction, ProposedPath, Reachable, Slice, Unrolling, Validity,
};
use itertools::Itertools;

use super::graph::Graph;
use super::guided::Compass;
use super::member::Target;
use super::stepper::Stepper;
use super::{Proof, Search, Starts};

/// Exploration before the first goal. It exhausts small slices, and so finds their shortest ways.
const FIRST_EXPLORATION: u64 = 12_000;
/// Exploration is shared by all goals, so in each turn it goes on to this many times the share.
const EXPLORATION_FACTOR: u64 = 4;
const DIAGRAM_WORK: Budget = Budget(4_000_000);
const UNROLLING_DEPTHS: [usize; 6] = [0, 1, 3, 7, 15, 31];
/// How far the solver looks for a way round, where no single step leads nearer the goal.
const DETOUR_DEPTHS: [usize; 2] = [3, 7];

pub struct Searcher<'a> {
    graph: Graph,
    explored: u64,

    /// Built when first needed. The inner `None` says that the slice does not lend itself to it.
    reachable: Option<Option<Reachable<'a>>>,
    induction: Option<Induction<'a>>,
    /// By depth. One solver for all depths would make each as slow as the deepest.
    unrollings: BTreeMap<usize, Unrolling<'a>>,
}

pub struct Attempt<'s, 'a> {
    searcher: &'s mut Searcher<'a>,
    stepper: &'s mut Stepper<'a>,
    starts: &'s Starts,
    target: Target<'s>,
    /// The depths at which unrolling has not yet ruled the goal out.
    depths: Vec<usize>,
}

impl<'a> Searcher<'a> {
    pub fn new(stepper: &mut Stepper<'a>, slice: &Slice, starts: &Starts) -> Self {
        let graph = Graph::new(stepper, slice, &starts.states);
        let mut searcher = Searcher {
            graph,
            explored: 0,

            reachable: None,
            induction: None,
            unrollings: BTreeMap::new(),
        };
        searcher.explore_up_to(stepper, FIRST_EXPLORATION);
        searcher
    }

    /// Goes on until exploration has had `total` work in all. Returns how much that took.
    pub fn explore_up_to(&mut self, stepper: &mut Stepper, total: u64) -> u64 {
        let allowed = total.saturating_sub(self.explored);
        let mut budget = Budget(allowed);
        self.graph.explore(stepper, &mut budget);
        self.explored += allowed;
        allowed - budget.0
    }

    /// Whether the goal can be reached, if the diagrams are there and can tell.
    pub fn knows(&mut self, goal: &Goal) -> Option<bool> {
        match self.reachable.as_mut()?.as_mut()?.has(goal) {
            Answer::OutOfBudget => None,
            answer => Some(!answer.is_impossible()),
        }
    }

    pub fn attempt<'s>(
        &'s mut self,
        stepper: &'s mut Stepper<'a>,
        starts: &'s Starts,
        goal: &'s Goal,
    ) -> Attempt<'s, 'a> {
        Attempt {
            target: Target::new(stepper, goal),
            searcher: self,
            stepper,
            starts,
            depths: UNROLLING_DEPTHS.into(),
        }
    }
}

impl Attempt<'_, '_> {
    /// Uses what is known already, and looks a little way beyond it.
    pub fn glance(&mut self, budget: &mut Budget) -> Option<Search> {
        let share = budget.0;
        self.scan(&mut Budget(share * 10)).or_else(|| self.consult_diagrams()).or_else(|| {
            let is_ruled_out = self
                .searcher
                .induction
                .as_mut()
                .is_some_and(|it| it.rules_out(self.target.goal, &mut Budget(share)));
            if is_ruled_out {
                Some(Search::Unreachable(Proof::Induction))
            } else {
                self.climb(budget)
            }
        })
    }

    /// Gives each method `share` of `budget`.
    pub fn take_turn(&mut self, share: u64, budget: &mut Budget) -> Option<Search> {
        type Method<A> = fn(&mut A, &mut Budget) -> Option<Search>;
        let methods: [(Method<Self>, u64); 5] = [
            (Self::induct, 1),
            (Self::climb, 1),
            (Self::unroll, 1),
            (Self::guide, 1),
            (Self::explore, EXPLORATION_FACTOR),
        ];
        methods
            .into_iter()
            .find_map(|(method, shares)| budget.lend(shares * share, |budget| method(self, budget)))
    }

    fn explore(&mut self, budget: &mut Budget) -> Option<Search> {
        let spent = self.searcher.explore_up_to(self.stepper, budget.0);
        let decided = self.scan(budget);
        budget.spend(spent);
        decided
    }

    /// Looks through the known states, cheapest first.
    fn scan(&mut self, budget: &mut Budget) -> Option<Search> {
        let graph = &mut self.searcher.graph;
        let mut candidates = graph.sound.clone();
        for condition in &self.target.on_state {
            candidates.intersect_with(graph.satisfying(self.stepper, condition));
        }
        self.stepper.evaluator.take_steps();
        let mut queue: BinaryHeap<_> =
            candidates.ones().map(|node| Reverse((graph.cost(node), node))).collect();
        let mut is_conclusive = true;
        while let Some(Reverse((_, node))) = queue.pop() {
            let state = self.searcher.graph.state(node).clone();
            match self.target.member(self.stepper, &state, budget) {
                Answer::Found(member) => return self.route(node, member).map(Search::Found),
                Answer::Impossible => {}
                Answer::OutOfBudget => is_conclusive = false,
            }
            if budget.is_spent() {
                return None;
            }
        }
        let graph = &self.searcher.graph;
        let proof = if graph.is_exhausted() {
            Proof::AllStates(graph.len())
        } else {
            Proof::AllSoundStates
        };
        (is_conclusive && graph.is_exhausted_while_sound()).then_some(Search::Unreachable(proof))
    }

    fn consult_diagrams(&mut self) -> Option<Search> {
        let Searcher { graph, reachable, .. } = &mut *self.searcher;
        let build = || Reachable::new(self.stepper.instance, &graph.slice, DIAGRAM_WORK);
        let reachable =
            self.starts.are_initial.then(|| reachable.get_or_insert_with(build))?.as_mut()?;
        match reachable.path(self.target.goal) {
            Answer::Found(path) => self.follow(&path),
            Answer::Impossible => Some(Search::Unreachable(Proof::AllSoundStates)),
            Answer::OutOfBudget => None,
        }
    }

    /// Goes downhill from the nearest known state, and has the solver find a way round each obstacle.
    fn climb(&mut self, budget: &mut Budget) -> Option<Search> {
        if self.searcher.graph.is_exhausted() {
            return None;
        }
        let mut compass = Compass::new(self.stepper, &mut self.searcher.graph, &self.target);
        let from = *compass.seeds.first()?;
        let (mut state, mut edges) = (self.searcher.graph.state(from).clone(), Vec::new());
        loop {
            edges.extend(compass.descend(self.stepper, &self.searcher.graph, &state, budget));
            state = edges.last().map_or(state, |edge| edge.state.clone());
            let stage = match compass.next_stage(self.stepper, &state) {
                Some(conditions) => {
                    Goal { conditions, call: Validity::Invalid, ..self.target.goal.clone() }
                }
                None if self.target.member(self.stepper, &state, budget).found().is_some() => {
                    return self.arrive(from, edges);
                }
                None => self.target.goal.clone(),
            };
            let path = DETOUR_DEPTHS
                .into_iter()
                .find_map(|depth| self.path(Some(&state), &stage, depth, budget).found())?;
            let detour = self.replay(state, &path)?;
            state = detour.last()?.state.clone();
            edges.extend(detour);
        }
    }

    fn guide(&mut self, budget: &mut Budget) -> Option<Search> {
        let graph = Some(&mut self.searcher.graph).filter(|graph| !graph.is_exhausted())?;
        let mut compass = Compass::new(self.stepper, graph, &self.target);
        let (from, edges) = compass.search(self.stepper, graph, &mut self.target, budget)?;
        self.arrive(from, edges)
    }

    fn induct(&mut self, budget: &mut Budget) -> Option<Search> {
        let Searcher { graph, induction, .. } = &mut *self.searcher;
        let induction = self.starts.are_initial.then(|| {
            induction.get_or_insert_with(|| Induction::new(self.stepper.instance, &graph.slice))
        })?;
        match induction.path(self.target.goal, budget) {
            Answer::Found(path) => self.follow(&path),
            Answer::Impossible => Some(Search::Unreachable(Proof::Induction)),
            Answer::OutOfBudget => None,
        }
    }

    fn unroll(&mut self, budget: &mut Budget) -> Option<Search> {
        let start = (!self.starts.are_initial).then(|| &self.starts.states.values[0]);
        let share = budget.0 / 2;
        for depth in self.depths.clone() {
            let answer =
                budget.lend(share, |budget| self.path(start, self.target.goal, depth, budget));
            // If the evaluator rejects a proposal, it would reject the next one too.
            if answer != Answer::OutOfBudget {
                self.depths.retain(|&deeper| deeper > depth);
            }
            if let Answer::Found(path) = answer {
                return self.follow(&path);
            }
        }
        None
    }

    /// Prefers a path on which the controller has no choice.
    fn path(
        &mut self,
        start: Option<&State>,
        goal: &Goal,
        depth: usize,
        budget: &mut Budget,
    ) -> Answer<ProposedPath> {
        let (instance, Searcher { graph, unrollings, .. }) =
            (self.stepper.instance, &mut *self.searcher);
        let unrolling =
            unrollings.entry(depth).or_insert_with(|| Unrolling::new(instance, &graph.slice));
        let mut path = |avoided: &[usize]| {
            unrolling.path(start.map(|it| &it[..]), goal, depth, avoided, budget)
        };
        let chooses = |operation: &usize| instance.model.operations[*operation].body.may_choose();
        path(&[]).map(|any| match any.steps.iter().any(|step| chooses(&step.operation)) {
            true => path(&graph.slice.operations.iter().copied().filter(chooses).collect_vec())
                .found()
                .unwrap_or(any),
            false => any,
        })
    }
}
