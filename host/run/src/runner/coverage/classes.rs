//! The classes that steps lie in, whichever test they were made for.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use hil_model::{Evaluator, Expr, Instance, State, Value};
use hil_suite::{Class, Kind, Status, Suite, Test};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::runner::test_run::Confirmed;

/// The classes of one operation. They share most of their conditions.
#[derive(Default)]
struct Family<'a> {
    conditions: IndexSet<&'a Expr, FxBuildHasher>,
    /// The index of each in the suite, and those of its conditions.
    classes: Vec<(usize, Vec<usize>)>,
}

pub struct Classes<'a> {
    instance: &'a Instance,
    suite: &'a Suite,
    evaluator: Evaluator<'a>,
    /// By the index of the operation.
    families: Vec<Family<'a>>,
    hits: Vec<usize>,
    /// The sets of classes that valid steps have lain in, and which has come after which.
    sets: IndexSet<Vec<usize>, FxBuildHasher>,
    successions: BTreeSet<(usize, usize)>,
    last: Option<usize>,
}

fn can_be_covered(class: &Class) -> bool {
    class.kind != Kind::BrokenInvariant && matches!(class.status, Status::Tested | Status::Unknown)
}

impl<'a> Classes<'a> {
    pub fn new(instance: &'a Instance, suite: &'a Suite) -> Self {
        // A class of sequences says more than its predicate does, so only its own test covers it.
        let classes_of = |is_plain: bool| -> BTreeSet<usize> {
            let tests = suite.tests.iter().filter(|test| (test.essential == 0) == is_plain);
            tests.flat_map(Test::classes).collect()
        };
        let of_sequences = &classes_of(false) - &classes_of(true);
        let mut families =
            instance.model.operations.iter().map(|_| Family::default()).collect_vec();
        for (index, class) in suite.classes.iter().enumerate() {
            if can_be_covered(class) && !of_sequences.contains(&index) {
                let family = &mut families[class.operation];
                let conditions =
                    class.conditions.iter().map(|it| family.conditions.insert_full(it).0).collect();
                family.classes.push((index, conditions));
            }
        }
        Classes {
            instance,
            suite,
            evaluator: instance.evaluator(),
            families,
            hits: vec![0; suite.classes.len()],
            sets: IndexSet::default(),
            successions: BTreeSet::new(),
            last: None,
        }
    }

    fn containing(
        &mut self,
        operation: usize,
        arguments: &[Value],
        state: &State,
        kind: Kind,
    ) -> Vec<usize> {
        let (Family { conditions, classes }, evaluator) =
            (&self.families[operation], &mut self.evaluator);
        if classes.is_empty() {
            return Vec::new();
        }
        evaluator.load_state(state);
        evaluator.load(&self.instance.model.operations[operation].parameters, arguments);
        let mut truths = vec![None; conditions.len()];
        let mut holds = |&it: &usize| {
            *truths[it].get_or_insert_with(|| evaluator.holds(conditions[it]) == Ok(true))
        };
        let of_its_kind =
            classes.iter().filter(|(index, _)| self.suite.classes[*index].kind == kind);
        of_its_kind
            .filter(|(_, conditions)| conditions.iter().all(&mut holds))
            .map(|(index, _)| *index)
            .collect()
    }

    pub fn count(&mut self, step: &Confirmed) {
        let last = self.last.take();
        let Some((operation, arguments)) = &step.stimulus else { return };
        let kind = if step.after.is_some() { Kind::Valid } else { Kind::Invalid };
        let each = step
            .certain_states()
            .iter()
            .map(|state| self.containing(*operation, arguments, state, kind));
        let common =
            each.reduce(|all, own| all.into_iter().filter(|it| own.contains(it)).collect());
        let common = common.unwrap_or_default();
        common.iter().for_each(|&index| self.hits[index] += 1);
        self.last = (kind == Kind::Valid).then(|| self.sets.insert_full(common).0);
        self.successions.extend(last.zip(self.last));
    }

    pub fn lose_track(&mut self) {
        self.last = None;
    }

    pub fn count_pass(&mut self, test: &Test) {
        if test.essential > 0 {
            test.classes().for_each(|index| self.hits[index] += 1);
        }
    }

    pub fn hits(&self) -> impl Iterator<Item = (&Class, usize)> {
        self.suite
            .classes
            .iter()
            .zip(self.hits.iter().copied())
            .filter(|(class, _)| can_be_covered(class))
    }

    pub fn pairs(&self) -> usize {
        let sets = self.sets.iter().enumerate();
        let sets_by_class = sets
            .flat_map(|(set, classes)| classes.iter().map(move |&class| (class, set)))
            .into_group_map();
        let successors = |sets: Vec<usize>| {
            let later =
                sets.into_iter().flat_map(|set| self.successions.range((set, 0)..(set + 1, 0)));
            let mut classes = FixedBitSet::with_capacity(self.hits.len());
            later.flat_map(|&(_, set)| &self.sets[set]).for_each(|&class| classes.insert(class));
            classes.count_ones(..)
        };
        sets_by_class.into_values().map(successors).sum()
    }
}
