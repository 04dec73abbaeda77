//! Which classes and tests bear on each label of a model.

use std::collections::BTreeSet;

use hil_model::{Effect, Instance, Span};
use hil_suite::{Class, Status, Suite, Test};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::runner::{Line, Probes};

/// Of the text that a label covers.
const MAX_WORDS: usize = 40;

/// All the labels with one text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requirement {
    pub name: String,
    pub places: Vec<Line>,
    pub links: Vec<Link>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    /// The index in the snapshot's classes.
    pub class: usize,
    pub test: Option<String>,
}

pub fn trace(instance: &Instance, suite: &Suite) -> Vec<Requirement> {
    let model = &instance.model;
    if model.labels.is_empty() {
        return Vec::new();
    }
    let probes = Probes::new(instance);
    let exercised =
        suite.tests.iter().map(|it| exercised(instance, &probes, suite, it)).collect_vec();
    let tested: BTreeSet<usize> = suite.tests.iter().flat_map(Test::classes).collect();
    let place = |span: Span| {
        let text = model.sources.text(span).split_whitespace().take(MAX_WORDS).join(" ");
        Line { text, ..model.sources.place(span).into() }
    };
    let requirement = |(name, spans): (&String, Vec<Span>)| {
        let is_labelled = |span: &Span| spans.iter().any(|label| label.contains(*span));
        let tests = suite.tests.iter().zip(&exercised).filter(|it| it.1.iter().any(is_labelled));
        let of_tests = tests.flat_map(|(test, _)| {
            test.classes().map(|class| Link { class, test: Some(test.id.clone()) })
        });
        let clauses = model.invariant.iter().filter(|clause| is_labelled(&clause.span()));
        let mentioned: BTreeSet<_> = clauses.flat_map(hil_model::Expr::free_symbols).collect();
        let is_about = |class: &Class| {
            let operation = &model.operations[class.operation];
            // Without a member, there is no telling which parts of the operation a class would run.
            let may_bear = || {
                spans.iter().any(|&label| operation.span.contains(label))
                    || !operation.body.writes().is_disjoint(&mentioned)
            };
            [class.span, operation.span].iter().any(is_labelled)
                || (class.status == Status::Unknown && may_bear())
        };
        let untested = suite.classes.iter().positions(is_about).filter(|it| !tested.contains(it));
        let links = of_tests.chain(untested.map(|class| Link { class, test: None }));
        Requirement {
            name: name.clone(),
            places: spans.iter().map(|&span| place(span)).dedup().collect(),
            links: links.sorted_by_key(|link| link.class).collect(),
        }
    };
    let labels = model.labels.iter().map(|label| (&label.text, label.span)).into_group_map();
    // So that DOOR-2 comes before DOOR-10.
    let order = |name: &String| {
        (name.replace(|it: char| it.is_ascii_digit(), ""), name.len(), name.clone())
    };
    labels.into_iter().sorted_by_key(|(name, _)| order(name)).map(requirement).collect()
}

/// The parts of the model that a test's body puts to the test. A preamble is only the path there.
fn exercised(instance: &Instance, probes: &Probes, suite: &Suite, test: &Test) -> Vec<Span> {
    let (model, mut evaluator) = (&instance.model, instance.evaluator());
    let (class, route) = (&suite.classes[test.class], &test.route);
    let (operation, before) = (&model.operations[class.operation], route.last_state());
    let mut spans = vec![operation.span];
    evaluator.load_state(before);
    let Some(outcome) = route.outcome() else {
        if let Ok(Effect::Refused(clause) | Effect::Unspecified(clause)) =
            evaluator.call(operation, &route.arguments)
        {
            spans.push(clause);
        }
        spans.extend(test.classes().map(|class| suite.classes[class].span));
        return spans;
    };
    evaluator.load(&operation.parameters, &route.arguments);
    spans.extend(operation.inputs.conjuncts().iter().map(hil_model::Expr::span));
    spans.extend(probes.evaluated(class.operation, &route.arguments, before));
    // Of a choice, the controller may take another side than the one that is listed.
    if !operation.body.may_choose() {
        spans.extend(evaluator.assignments(&operation.body).into_iter().map(|(_, span)| span));
    }
    let changed = before.iter().zip(outcome.state.iter()).positions(|(old, new)| old != new);
    let changed: BTreeSet<_> = changed.map(|variable| model.variables[variable]).collect();
    let at_stake = model.invariant.iter().filter(|it| !it.free_symbols().is_disjoint(&changed));
    spans.extend(at_stake.map(hil_model::Expr::span));
    if route.preamble.is_empty() && !test.is_injected {
        model.initialisation.walk(&mut |action| spans.push(action.span));
    }
    spans
}
