//! Derives one operation's templates, and gives each class its status and its test.

mod bodies;
mod combinations;
mod derive;
mod feasibility;
mod invalid;
mod members;
mod settle;
mod wrapping;

use std::ops::Range;

use hil_model::{Diagnostic, Expr, Instance, Model, Operation, Span, watch};
use hil_search::reach::{Depth, Reach};
use hil_solver::{Goal, Validity};
use hil_suite::{Class, Kind, Origin, Step, Strategy, Suite, Template};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use self::bodies::Bodies;
use self::settle::Standing;
use crate::faults::Invariant;
use crate::partition::{Demand, Relevance, states_a_type};
use crate::strategy::Subject;

struct Planner<'p, 'a> {
    instance: &'a Instance,
    model: &'a Model,
    suite: &'p mut Suite,
    reach: &'p mut Reach<'a>,
    invariant: &'p Invariant,
    subject: &'p Subject<'a>,
    index: usize,
    operation: &'a Operation,
    relevance: Relevance,
    /// What every valid call satisfies.
    validity: Vec<Expr>,
    /// What is known of each class that has been looked at, by its id.
    standings: FxHashMap<String, Standing>,
    /// The ids of those whose proofs have been checked against the unstated bounds.
    rechecked: FxHashSet<String>,
    /// Of the valid tests, and of those that break the clause in hand.
    bodies: Bodies<'a>,
    /// The children that a step has given a template, so that chains which begin alike share them.
    splits: FxHashMap<(usize, Step), Vec<usize>>,
    /// How often the solver has given up on whether conditions contradict each other.
    unanswered: u64,
    /// How many optional classes each strategy has lost to the search budget.
    undecided: Vec<Origin>,
}

/// Returns the tested classes of the paths through the operation, if a strategy needs them.
pub fn add_operation<'a>(
    suite: &mut Suite,
    reach: &mut Reach<'a>,
    invariant: &Invariant,
    subject: &Subject<'a>,
) -> Result<Vec<usize>, Diagnostic> {
    let Subject { instance, model, operation, body, .. } = subject;
    watch::progress("planning operations", subject.index, Some(model.operations.len()));
    let guard = operation
        .inputs
        .conjuncts()
        .iter()
        .filter(|clause| !states_a_type(clause))
        .cloned()
        .collect_vec();
    let mut planner = Planner {
        instance,
        model,
        suite,
        reach,
        invariant,
        subject,
        index: subject.index,
        operation,
        relevance: Relevance::of(instance, subject.index),
        validity: guard.clone(),
        standings: FxHashMap::default(),
        rechecked: FxHashSet::default(),
        bodies: Bodies::new(instance, operation),
        splits: FxHashMap::default(),
        unanswered: 0,
        undecided: Vec::new(),
    };
    for span in body.skipped.iter().unique() {
        let line = model.sources.place(*span).line;
        planner.omit(format!("the condition on line {line} has no classes, as it depends on a loop or an earlier choice"));
    }
    let required =
        body.demands.iter().flat_map(|demand| planner.requirements(demand)).collect_vec();
    planner.validity.extend(required);
    let paths = planner.add_valid()?;
    planner.add_invalid(&[], &Demand { path: Default::default(), clauses: guard.clone() });
    body.demands.iter().for_each(|demand| planner.add_invalid(&guard, demand));
    planner.add_broken_invariants(&guard);
    planner.report_undecided();
    Ok(paths)
}

/// The indices of an operation's tests, while the suite has only those that were planned here.
pub fn tests_of(suite: &Suite, operation: usize) -> Range<usize> {
    let before = |end| suite.tests.partition_point(|it| suite.classes[it.class].operation < end);
    before(operation)..before(operation + 1)
}

impl Planner<'_, '_> {
    fn add_valid(&mut self) -> Result<Vec<usize>, Diagnostic> {
        let whole = self.class(Kind::Valid, self.validity.clone(), self.operation.span);
        let root = self.add_template(&whole, None, Origin::Root, "every valid call".to_owned());
        if !self.examine(&whole, Depth::Full).has_test() {
            self.make_class(root);
            return Ok(Vec::new());
        }
        let options = self.suite.options.clone();
        let (chains, first_class) = (options.chains_of(self.index), self.suite.classes.len());
        let own = options.guidance.operations.get(&self.index).cloned().unwrap_or_default();
        for steps in &own.derivations {
            let steps: Vec<Step> = steps.iter().map(|step| self.over_inputs(step)).try_collect()?;
            self.derive(root, &steps);
        }
        for (name, purpose) in &own.purposes {
            self.add_purpose(root, name, purpose)?;
        }
        for chain in chains.iter().filter(|chain| chain.0.iter().all(|it| it.splits_templates())) {
            self.derive(root, &chain.0.iter().map(|&it| it.into()).collect_vec());
        }
        let makes_sequences = chains
            .iter()
            .flat_map(|it| &it.0)
            .any(|it| !it.splits_templates() || *it == Strategy::Effects);
        let mut paths = Vec::new();
        if makes_sequences || !options.guidance.hidden.is_empty() {
            let leaves = self.derive(root, &[Strategy::CauseEffect.into()]);
            paths.extend(leaves.into_iter().filter_map(|leaf| self.suite.templates[leaf].class));
        }
        let is_tested = |class: &Class| class.status == hil_suite::Status::Tested;
        paths.retain(|&path| is_tested(&self.suite.classes[path]));
        if !self.suite.classes[first_class..].iter().any(is_tested) {
            paths.push(self.make_class(root));
        }
        self.add_members(first_class);
        Ok(paths.into_iter().unique().collect())
    }

    fn omit(&mut self, what: String) {
        let line = format!("{}: {what}", self.operation.name);
        if !self.suite.omissions.contains(&line) {
            self.suite.omissions.push(line);
        }
    }

    fn report_undecided(&mut self) {
        let undecided = std::mem::take(&mut self.undecided);
        if !undecided.is_empty() {
            let strategies = undecided.iter().unique().map(|it| it.name()).join(", ");
            self.omit(format!(
                "for {} further cases ({strategies}), the search found neither a test nor a proof",
                undecided.len()
            ));
        }
    }

    fn class(&self, kind: Kind, conditions: Vec<Expr>, span: Span) -> Class {
        Class::new(self.model, self.index, kind, conditions, span)
    }

    fn goal(&self, call: Validity, conditions: Vec<Expr>) -> Goal {
        Goal { operation: self.index, conditions, call }
    }

    fn add_template(
        &mut self,
        class: &Class,
        parent: Option<usize>,
        origin: Origin,
        aim: String,
    ) -> usize {
        self.suite.templates.push(Template {
            id: class.id.clone(),
            operation: self.index,
            kind: class.kind,
            conditions: class.conditions.clone(),
            parent,
            origin,
            aims: vec![(aim, class.span)],
            class: None,
        });
        self.suite.templates.len() - 1
    }
}
