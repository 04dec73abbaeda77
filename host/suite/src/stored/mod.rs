//! `suite.json`: a suite with its values as B text, made to be reviewed and kept.

mod load;
mod values;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::io;

use hil_model::{Constant, Instance, Model, State, SymbolId, Value};
use hil_search::Expected;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize, Serializer};

pub use self::load::REGENERATE;
use self::values::Values;
use crate::{Call, Guarantee, Kind, Status, Suite, SuiteOptions, Test};

/// Format 1 is one in which each test has its `initial`, and each step its whole state and one call.
const FORMAT: u32 = 2;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredSuite<Tests = Vec<StoredTest>> {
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    guarantee: Option<StoredGuarantee>,
    model_faults: Vec<StoredFault>,
    classes: Vec<StoredClass>,
    /// That of each test that has none of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    initial: Option<Values>,
    tests: Tests,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct StoredModel {
    name: String,
    hash: String,
    min_int: i64,
    max_int: i64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct StoredGuarantee {
    #[serde(flatten)]
    guarantee: Guarantee,
    /// How many it rests on. A reviewer may strike some out.
    tests: usize,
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
pub struct StoredTest {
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
    /// Whether it is never chained.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    from_reset: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    initial: Option<Values>,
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
    /// How often the call is made, if not once. The results and the state are those of the last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    repeat: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    results: Option<Values>,
    /// Results that the model leaves unassigned. `results` shows one value that they may have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    open_results: Vec<String>,
    /// The variables that differ from the step before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    state: Option<Values>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    expect: Option<Expect>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl<Tests> StoredSuite<Tests> {
    fn with_tests(instance: &Instance, suite: &Suite, tests: Tests) -> Self {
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
            trace: printer.calls(&fault.trace).listed(),
        };
        let set = |set: &hil_model::GivenSet| {
            (set.name.to_string(), set.elements.iter().map(ToString::to_string).collect())
        };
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
            guarantee: (suite.guarantee.clone())
                .map(|guarantee| StoredGuarantee { guarantee, tests: suite.tests_from_reset() }),
            model_faults: suite.faults.iter().map(fault).collect(),
            classes: suite.classes.iter().map(class).collect(),
            initial: usual_start(suite).map(|start| Values::of_state(model, None, start)),
            tests,
        }
    }
}

impl StoredSuite {
    pub fn new(instance: &Instance, suite: &Suite) -> StoredSuite {
        StoredSuite::with_tests(instance, suite, Tests { instance, suite }.iter().collect())
    }

    /// The text of its file.
    pub fn json(instance: &Instance, suite: &Suite) -> String {
        let stored = StoredSuite::with_tests(instance, suite, Tests { instance, suite });
        serde_json::to_string_pretty(&stored).expect("maps have text keys") + "\n"
    }

    /// Writes that text, and holds only one test of it at a time.
    pub fn write(instance: &Instance, suite: &Suite, mut out: impl io::Write) -> io::Result<()> {
        let stored = StoredSuite::with_tests(instance, suite, Tests { instance, suite });
        serde_json::to_writer_pretty(&mut out, &stored)?;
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
        Constant::Value(value) => printer.literal(value),
        Constant::Formula(formula) => printer.expr(formula),
    };
    let names = instance.model.constants.iter().map(|&symbol| printer.name(symbol).into());
    names.zip(instance.constants.iter().map(|it| text(it).into())).collect()
}

fn usual_start(suite: &Suite) -> Option<&State> {
    suite.tests.iter().find(|test| !test.is_injected).map(|test| &test.route.start)
}

/// The tests of a suite, which take their stored form as they are written.
#[derive(Clone, Copy)]
struct Tests<'a> {
    instance: &'a Instance,
    suite: &'a Suite,
}

impl Serialize for Tests<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'a> Tests<'a> {
    fn iter(self) -> impl Iterator<Item = StoredTest> + 'a {
        let usual = usual_start(self.suite);
        self.suite.tests.iter().map(move |test| self.test(test, usual))
    }

    fn test(self, test: &Test, usual: Option<&State>) -> StoredTest {
        let (model, classes, route) = (&*self.instance.model, &self.suite.classes, &test.route);
        let step = |(place, call): (usize, Call)| {
            let role = match place.cmp(&route.preamble.len()) {
                Ordering::Less => Role::Preamble,
                Ordering::Equal => Role::Body,
                Ordering::Greater => Role::Identification,
            };
            let is_refused = role == Role::Body && route.expected == Expected::Refusal;
            StoredStep { expect: is_refused.then_some(Expect::Refuse), ..self.step(role, call) }
        };
        let has_own_start = test.is_injected || usual != Some(&route.start);
        StoredTest {
            id: test.id.clone(),
            operation: model.operations[classes[test.class].operation].name.to_string(),
            kind: classes[test.class].kind,
            classes: test.classes().map(|it| classes[it].id.clone()).collect(),
            essential: test.essential,
            aim: test.aim.clone(),
            injected: test.is_injected,
            from_reset: test.is_from_reset,
            initial: has_own_start.then(|| Values::of_state(model, None, &route.start)),
            steps: self.suite.calls(test).enumerate().map(step).collect(),
        }
    }

    fn step(
        self,
        role: Role,
        Call { before, operation, arguments, outcome, times }: Call,
    ) -> StoredStep {
        let model = &*self.instance.model;
        let operation = &model.operations[operation];
        let results = outcome.into_iter().flat_map(|it| operation.results.iter().zip(&it.results));
        let shown = |(&symbol, value): (&SymbolId, &Option<Value>)| {
            value.clone().unwrap_or_else(|| self.instance.domain(symbol).simplest())
        };
        let shown: Vec<Value> = results.clone().map(shown).collect();
        let open = results.filter(|(_, value)| value.is_none());
        StoredStep {
            role,
            operation: operation.name.to_string(),
            arguments: Values::of(model, operation.parameters.iter().zip(arguments)),
            repeat: (times > 1).then_some(times),
            results: outcome.map(|_| Values::of(model, operation.results.iter().zip(&shown))),
            open_results: open.map(|(&symbol, _)| model[symbol].name.to_string()).collect(),
            state: outcome.map(|it| Values::of_state(model, Some(before), &it.state)),
            expect: None,
        }
    }
}
