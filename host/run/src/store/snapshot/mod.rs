//! What a report shows of a model and its suite, kept so that it needs neither.

mod requirements;

use std::collections::{BTreeMap, BTreeSet};

use hil_model::{Constant, Expr, FileId, Model};
use hil_suite::oracle::{Policy, Ruling};
use hil_suite::{Guarantee, Kind, Status, Suite};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::requirements::{Link, Requirement};
use crate::runner::Runner;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub files: Vec<SourceText>,
    /// In B, by name.
    pub constants: BTreeMap<String, String>,
    /// The variables that the firmware does not show.
    pub hidden: Vec<String>,
    pub classes: Vec<ClassEntry>,
    /// Each comes directly before the templates below it.
    pub templates: Vec<TemplateEntry>,
    /// What a limit left out, in words.
    pub caveats: Vec<String>,
    /// Of the whole suite.
    #[serde(default)]
    pub guarantee: Option<Guarantee>,
    pub oracles: Vec<OracleEntry>,
    /// By the name of the operation.
    pub policies: BTreeMap<String, Policy>,
    pub requirements: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceText {
    pub path: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassEntry {
    pub id: String,
    pub operation: String,
    pub kind: Kind,
    pub status: Status,
    pub predicate: String,
    pub reason: Option<String>,
    pub tests: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TemplateEntry {
    pub id: String,
    pub operation: String,
    pub depth: usize,
    pub strategy: String,
    /// What it adds to the template above it, which may be nothing.
    pub conditions: String,
    /// The index in [`Snapshot::classes`].
    pub class: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OracleEntry {
    pub subject: String,
    #[serde(flatten)]
    pub ruling: Ruling,
}

impl Snapshot {
    pub fn new(runner: &Runner) -> Snapshot {
        let Runner { instance, interface, suite, options } = *runner;
        let (model, printer) = (&*instance.model, instance.model.printer());
        let constant = |(&symbol, constant): (_, &Constant)| {
            let text = match constant {
                Constant::Value(value) => printer.literal(value),
                Constant::Formula(formula) => printer.expr(formula),
            };
            (printer.name(symbol).to_owned(), text)
        };
        let is_hidden = |(index, _): &(usize, _)| !interface.observable().contains(index);
        let hidden = model.variables.iter().enumerate().filter(is_hidden);
        let oracles = options.oracles.all().iter();
        let policies = options.policies.iter();
        Snapshot {
            files: files(model),
            constants: model.constants.iter().zip(&instance.constants).map(constant).collect(),
            hidden: hidden.map(|(_, &symbol)| printer.name(symbol).to_owned()).collect(),
            classes: classes(model, suite),
            templates: templates(model, suite),
            caveats: suite.omissions.iter().map(|it| format!("left out of {it}")).collect(),
            guarantee: suite.guarantee.clone().map(|it| {
                match it.is_complete && interface.has_margins() {
                    true => it.and("a fault that stays within the tolerances escapes that"),
                    false => it,
                }
            }),
            oracles: oracles
                .map(|it| OracleEntry {
                    subject: it.entry.subject.to_string(),
                    ruling: it.ruling(),
                })
                .collect(),
            policies: policies
                .map(|(&it, &policy)| (model.operations[it].name.to_string(), policy))
                .collect(),
            requirements: requirements::trace(instance, suite),
        }
    }
}

/// The model's own. Its sources also hold each formula that was read from settings or a suite.
fn files(model: &Model) -> Vec<SourceText> {
    let declared = model.variables.iter().chain(&model.constants).map(|&symbol| model[symbol].span);
    let spans = declared.chain(model.sets.iter().map(|set| set.span)).chain([model.span]);
    let mut files: BTreeSet<FileId> = spans.map(|span| span.file).collect();
    for operation in &model.operations {
        operation.body.walk(&mut |action| {
            files.extend(action.expressions().into_iter().map(|expr| expr.span().file));
        });
    }
    let files = files.into_iter().map(|file| model.sources.file(file));
    files
        .map(|it| SourceText { path: it.path.display().to_string(), text: it.text.clone() })
        .collect()
}

fn classes(model: &Model, suite: &Suite) -> Vec<ClassEntry> {
    let entry = |class: &hil_suite::Class| ClassEntry {
        id: class.id.clone(),
        operation: model.operations[class.operation].name.to_string(),
        kind: class.kind,
        status: class.status,
        predicate: model.printer().expr(&class.predicate()),
        reason: class.reason.clone(),
        tests: Vec::new(),
    };
    let mut classes = suite.classes.iter().map(entry).collect_vec();
    for test in &suite.tests {
        test.classes().for_each(|class| classes[class].tests.push(test.id.clone()));
    }
    classes
}

/// A class that no template leads to, as in a suite from a file, stands by itself.
fn templates(model: &Model, suite: &Suite) -> Vec<TemplateEntry> {
    let (children, mut entries) = (suite.children(), Vec::new());
    let text = |conditions: Vec<Expr>| match conditions.is_empty() {
        true => String::new(),
        false => model.printer().expr(&Expr::and(conditions, model.span)),
    };
    let roots = suite.templates.iter().positions(|template| template.parent.is_none());
    let mut waiting = roots.rev().map(|root| (root, 0)).collect_vec();
    while let Some((index, depth)) = waiting.pop() {
        let template = &suite.templates[index];
        entries.push(TemplateEntry {
            id: template.id.clone(),
            operation: model.operations[template.operation].name.to_string(),
            depth,
            strategy: template.origin.name().to_owned(),
            conditions: text(suite.own_conditions(template)),
            class: template.class,
        });
        waiting.extend(children[index].iter().rev().map(|&child| (child, depth + 1)));
    }
    let placed: BTreeSet<usize> = suite.templates.iter().filter_map(|it| it.class).collect();
    let unplaced = suite.classes.iter().enumerate().filter(|(index, _)| !placed.contains(index));
    entries.extend(unplaced.map(|(index, class)| TemplateEntry {
        id: class.id.clone(),
        operation: model.operations[class.operation].name.to_string(),
        depth: 0,
        strategy: class.kind.name().to_owned(),
        conditions: text(class.conditions.clone()),
        class: Some(index),
    }));
    entries
}
