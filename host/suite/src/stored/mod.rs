//! `suite.json`: a suite with its values as B text, made to be reviewed and kept.

mod load;
mod values;

use std::collections::BTreeMap;
use std::io;

use hil_model::{Constant, Instance, Model, TraceStep, Value};
use hil_search::Expected;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use self::load::REGENERATE;
use self::values::{Values, Writer};
use crate::{Kind, Status, Suite, SuiteOptions, Test};

const FORMAT: u32 = 1;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredSuite {
    format: u32,
    model: StoredModel,
    #[serde(flatten)]
    options: SuiteOptions,
    /// Those of `hil.toml` that bear on the tests. Not every suite of format 1 records them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    settings: Option<BTreeMap<String, String>>,
    constants: Values,
    /// The elements of each set, the names given to those of deferred sets included.
    sets: IndexMap<String, Vec<String>>,
    left_out: Vec<String>,
    model_faults: Vec<StoredFault>,
    classes: Vec<StoredClass>,
    tests: Vec<StoredTest>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct StoredModel {
    name: String,
    hash: String,
    min_int: i64,
    max_int: i64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct StoredFault {
    clause: String,
    trace: Vec<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct StoredClass {
    id: String,
    operation: String,
    kind: Kind,
    predicate: String,
    status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct StoredTest {
    id: String,
    operation: String,
    kind: Kind,
    classes: Vec<String>,
    /// How many of the preamble's last steps must run directly before the body.
    #[serde(default, skip_serializing_if = "is_zero")]
    essential: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    aim: Option<String>,
    /// Whether `initial` is injected after the reset.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    injected: bool,
    initial: Values,
    steps: Vec<StoredStep>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    Preamble,
    Body,
    Identification,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Expect {
    Refuse,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct StoredStep {
    role: Role,
    operation: String,
    arguments: Values,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    results: Option<Values>,
    /// Results that the model leaves unassigned. `results` shows one value that they may have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    open_results: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    state: Option<Values>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    expect: Option<Expect>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl StoredSuite {
    pub fn new(instance: &Instance, suite: &Suite) -> StoredSuite {
        let (model, printer) = (&*instance.model, instance.model.printer());
        let class = |class: &crate::Class| StoredClass {
            id: class.id.clone(),
            operation: model.operations[class.operation].name.to_string(),
            kind: class.kind,
            predicate: printer.expr(&class.predicate()),
            status: class.status,
            reason: class.reason.clone(),
        };
        let fault = |fault: &crate::ModelFault| StoredFault {
            clause: printer.expr(&fault.clause),
            trace: fault
                .trace
                .iter()
                .map(|step| printer.call(step.operation, &step.arguments))
                .collect(),
        };
        let set = |set: &hil_model::GivenSet| {
            (set.name.to_string(), set.elements.iter().map(ToString::to_string).collect())
        };
        let mut writer = Writer::new(model);
        let hil_model::Bounds { min_int, max_int, .. } = model.bounds;
        StoredSuite {
            format: FORMAT,
            model: StoredModel {
                name: model.name.to_string(),
                hash: model.fingerprint(),
                min_int,
                max_int,
            },
            options: SuiteOptions { guidance: Default::default(), ..suite.options.clone() },
            settings: suite.options.guidance.settings.clone(),
            constants: constants(instance),
            sets: model.sets.iter().map(set).collect(),
            left_out: suite.omissions.clone(),
            model_faults: suite.faults.iter().map(fault).collect(),
            classes: suite.classes.iter().map(class).collect(),
            tests: suite
                .tests
                .iter()
                .map(|test| stored_test(instance, suite, test, &mut writer))
                .collect(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("maps have text keys") + "\n"
    }

    /// The same text, which for a large model is better not held whole.
    pub fn write_json(&self, mut out: impl io::Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut out, self)?;
        writeln!(out)
    }

    /// The options with which it was generated.
    pub fn options(&self) -> SuiteOptions {
        self.options.clone()
    }

    /// The value that a setting had when it was generated.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.as_ref()?.get(key).map(String::as_str)
    }

    /// Whether it says all that `fresh` says. It need not record the settings.
    pub fn is_same_as(&self, fresh: StoredSuite) -> bool {
        let settings = fresh.settings.filter(|_| self.settings.is_some());
        *self == StoredSuite { settings, ..fresh }
    }

    /// Whether it was generated from a model that says what `model` says.
    pub fn is_for(&self, model: &Model) -> bool {
        // A suite of format 1 may have been made within ProB's preferences.
        let narrow = |(min_int, max_int)| {
            let bounds = hil_model::Bounds { min_int, max_int, ..model.bounds };
            Model { bounds, ..model.clone() }.fingerprint() == self.model.hash
        };
        self.model.hash == model.fingerprint() || model.bounds.preferred.is_some_and(narrow)
    }
}

fn constants(instance: &Instance) -> Values {
    let printer = instance.model.printer();
    let text = |constant: &Constant| match constant {
        Constant::Value(value) => printer.value(value),
        Constant::Formula(formula) => printer.expr(formula),
    };
    let names = instance.model.constants.iter().map(|&symbol| printer.name(symbol).into());
    names.zip(instance.constants.iter().map(|it| text(it).into())).collect()
}

fn stored_test(instance: &Instance, suite: &Suite, test: &Test, writer: &mut Writer) -> StoredTest {
    let (model, class) = (&*instance.model, &suite.classes[test.class]);
    let initial = writer.state(&test.route.start);
    let mut step = |role,
                    operation: usize,
                    arguments: &[Value],
                    outcome: Option<&hil_model::Outcome>| {
        let operation = &model.operations[operation];
        let results = || {
            outcome.into_iter().flat_map(|outcome| operation.results.iter().zip(&outcome.results))
        };
        let shown: Vec<Value> = results()
            .map(|(&symbol, value)| {
                value.clone().unwrap_or_else(|| instance.domain(symbol).simplest())
            })
            .collect();
        StoredStep {
            role,
            operation: operation.name.to_string(),
            arguments: writer.values(&operation.parameters, arguments),
            results: outcome.map(|_| writer.values(&operation.results, &shown)),
            open_results: results()
                .filter(|(_, value)| value.is_none())
                .map(|(&symbol, _)| model[symbol].name.to_string())
                .collect(),
            state: outcome.map(|outcome| writer.state(&outcome.state)),
            expect: None,
        }
    };
    let route = &test.route;
    let body = match &route.expected {
        Expected::Outcome(outcome) => {
            step(Role::Body, class.operation, &route.arguments, Some(outcome))
        }
        invalid => StoredStep {
            expect: (*invalid == Expected::Refusal).then_some(Expect::Refuse),
            ..step(Role::Body, class.operation, &route.arguments, None)
        },
    };
    let mut valid = |role, steps: &[TraceStep]| {
        steps
            .iter()
            .map(|it| step(role, it.operation, &it.arguments, Some(&it.outcome)))
            .collect::<Vec<_>>()
    };
    StoredTest {
        id: test.id.clone(),
        operation: body.operation.clone(),
        kind: class.kind,
        classes: test.classes().map(|it| suite.classes[it].id.clone()).collect(),
        essential: test.essential,
        aim: test.aim.clone(),
        injected: test.is_injected,
        initial,
        steps: valid(Role::Preamble, &route.preamble)
            .into_iter()
            .chain([body])
            .chain(valid(Role::Identification, &test.identification))
            .collect(),
    }
}
