//! What the solver knows about one slice. Each part is built when it is first needed.

use std::collections::BTreeMap;
use std::rc::Rc;

use hil_model::{Instance, State};
use hil_solver::{
    Answer, Budget, Induction, Progress, ProposedPath, Reachable, Scope, Unrolling, Wanted,
};
use itertools::Itertools;

use crate::reach::graph::Graph;
use crate::reach::regions::Region;
use crate::tuning::TIGHTENING_WORK;

pub struct Solvers<'a> {
    instance: &'a Instance,
    start: Option<State>,
    region: Rc<Region>,
    /// For proofs, in which the region's boundary may be anything, and for paths, in which it may not.
    scopes: [Option<Scope<'a>>; 2],
    /// The inner `None` says that the slice does not lend itself to it.
    diagrams: Option<Option<(Reachable<'a>, Progress)>>,
    induction: Option<Option<Induction<'a>>>,
    unrollings: BTreeMap<usize, Unrolling<'a>>,
    /// The operations whose outcome the controller may choose.
    pub choosers: Vec<usize>,
}

impl<'a> Solvers<'a> {
    pub fn new(instance: &'a Instance, region: &Rc<Region>, start: Option<State>) -> Self {
        let chooses = |&operation: &usize| instance.model.operations[operation].body.may_choose();
        Solvers {
            instance,
            start,
            region: region.clone(),
            scopes: [None, None],
            diagrams: None,
            induction: None,
            unrollings: BTreeMap::new(),
            choosers: region.slice.operations.iter().copied().filter(chooses).collect_vec(),
        }
    }

    fn scope(&mut self, graph: &Graph, is_for_proofs: bool) -> &Scope<'a> {
        let has_boundary = !is_for_proofs && !self.region.boundary.is_empty();
        self.scopes[usize::from(has_boundary)].get_or_insert_with(|| {
            let slice =
                if has_boundary { self.region.slice.clone() } else { self.region.interior() };
            Scope::new(self.instance, &slice, self.start.clone())
                .tightened(|variable| graph.table.values_of(variable), &mut Budget(TIGHTENING_WORK))
        })
    }

    /// The diagrams, if they are finished.
    pub fn diagrams(&mut self) -> Option<&mut Reachable<'a>> {
        let (diagrams, progress) = self.diagrams.as_mut()?.as_mut()?;
        (*progress == Progress::Done).then_some(diagrams)
    }

    /// Whether they are finished, and leave nothing out.
    pub fn has_exact_diagrams(&mut self) -> bool {
        self.diagrams().is_some_and(|it| it.is_exact)
    }

    pub fn advance_diagrams(&mut self, graph: &Graph, budget: &mut Budget) {
        if self.diagrams.is_none() {
            let diagrams = Reachable::new(self.scope(graph, true));
            self.diagrams = Some(diagrams.map(|it| (it, Progress::Unfinished)));
        }
        if let Some(Some((diagrams, progress @ Progress::Unfinished))) = &mut self.diagrams {
            *progress = diagrams.advance(budget);
            if *progress == Progress::Hopeless {
                self.diagrams = Some(None);
            }
        }
    }

    /// The lemmas so far, if there has been an induction.
    pub fn lemmas(&mut self) -> Option<&mut Induction<'a>> {
        self.induction.as_mut()?.as_mut()
    }

    pub fn induction(&mut self, graph: &Graph) -> Option<&mut Induction<'a>> {
        if self.induction.is_none() {
            self.induction = Some(Induction::new(self.scope(graph, true)));
        }
        self.lemmas()
    }

    /// `None` if it would be too large for `budget` to get anywhere in it.
    pub fn unrolling(
        &mut self,
        graph: &Graph,
        depth: usize,
        budget: Budget,
    ) -> Option<&mut Unrolling<'a>> {
        if !self.unrollings.contains_key(&depth) {
            if depth > 1 && self.unrolling(graph, 1, budget)?.size() * depth as u64 / 8 > budget.0 {
                return None;
            }
            let unrolling = Unrolling::new(self.scope(graph, false), depth);
            self.unrollings.insert(depth, unrolling);
        }
        self.unrollings.get_mut(&depth)
    }

    /// A path of at most `depth` steps, if possible one on which the controller has no choice.
    pub fn path(
        &mut self,
        graph: &Graph,
        wanted: Wanted,
        depth: usize,
        budget: &mut Budget,
    ) -> Answer<ProposedPath> {
        let avoided = &self.choosers.clone();
        let Some(unrolling) = self.unrolling(graph, depth, *budget) else {
            return Answer::OutOfBudget;
        };
        unrolling.path(wanted, budget).map(|any| {
            let has_choice = any.steps.iter().any(|step| avoided.contains(&step.operation));
            let certain = has_choice.then(|| unrolling.path(Wanted { avoided, ..wanted }, budget));
            certain.and_then(Answer::found).unwrap_or(any)
        })
    }
}
