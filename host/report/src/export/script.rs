//! What a template is given. docs/reference/export.md describes each field.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use hil_bind::{Field, Signature};
use hil_model::{Model, Name};
use hil_run::runner::{Allowed, FixedStep, Runner};
use hil_suite::Test;
use itertools::Itertools;
use minijinja::value::{Enumerator, Object, ObjectRepr};
use minijinja::{Value, context};

use crate::export::code::{Coder, Probe, Row};
use crate::export::mapping::{Mapping, fill};

const DEFAULT_PERIOD_US: u32 = 1_000;

struct Describer<'a> {
    runner: Runner<'a>,
    model: &'a Model,
    mapping: &'a Mapping,
    coder: Coder<'a>,
    /// A cache: a suite has the same few values many times.
    known: HashMap<(Option<Name>, Name, hil_model::Value), Value>,
    /// What the steps so far have left expected.
    row: Row,
}

/// A list with an item for each call, which holds a repeated step only once.
#[derive(Debug)]
struct Steps {
    /// Each with the number of calls up to its end.
    runs: Vec<(Value, usize)>,
}

impl Steps {
    fn new(mut runs: Vec<(Value, usize)>) -> Steps {
        (1..runs.len()).for_each(|index| runs[index].1 += runs[index - 1].1);
        Steps { runs }
    }
}

impl Object for Steps {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let place = key.as_usize()?;
        Some(self.runs.get(self.runs.partition_point(|run| run.1 <= place))?.0.clone())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.runs.last().map_or(0, |run| run.1))
    }
}

pub fn describe(
    runner: Runner,
    mapping: &Mapping,
    tests: &[(&Test, Vec<FixedStep>)],
    left_out: &BTreeMap<&str, Vec<String>>,
) -> Value {
    let (model, contents) = (&*runner.instance.model, &mapping.contents);
    let mut coder = Coder::new(model, mapping);
    let is_timed = runner.interface.timing(None, false).is_some() || contents.wait.is_some();
    let (reset, wait) = (coder.reset(), is_timed.then(|| coder.wait()));
    let mut describer =
        Describer { runner, model, mapping, coder, known: HashMap::new(), row: Row::new() };
    let described: Value = tests.iter().map(|(test, steps)| describer.test(test, steps)).collect();
    let variables: Value =
        runner.interface.variables().iter().map(|it| describer.field(None, it)).collect();
    let Coder { probes, declarations, unsupported, .. } = describer.coder;
    let probe = |it: &Probe| {
        context! { name => &it.name, identifier => &it.identifier, code => &it.code, tolerance => it.tolerance, is_variable => it.is_variable }
    };
    let omitted = left_out
        .iter()
        .flat_map(|(&reason, ids)| ids.iter().map(move |id| context! { id, reason }));
    let steps = tests.iter().flat_map(|(_, steps)| steps);
    context! {
        model => &model.name,
        tests => described,
        left_out => omitted.collect::<Value>(),
        variables,
        can_refuse => mapping.can_refuse(),
        is_timed,
        period_us => contents.period_us.map_or(DEFAULT_PERIOD_US, u32::from),
        most_outcomes => steps.map(|step| step.allowed.len()).max(),
        c => context! {
            prelude => &contents.prelude,
            declarations => declarations.into_values().map(|it| it.1).collect::<Value>(),
            reset,
            wait,
            safe_state => contents.safe_state.clone(),
            probes => probes.values().map(probe).collect::<Value>(),
            unsupported => unsupported.into_iter().collect::<Value>(),
        },
    }
}

impl<'a> Describer<'a> {
    fn test(&mut self, test: &Test, steps: &[FixedStep]) -> Value {
        let (classes, body) = (&self.runner.suite.classes, test.route.preamble_calls() + 1);
        let class = |index: usize| {
            let predicate = self.model.printer().expr(&classes[index].predicate());
            context! { id => &classes[index].id, predicate }
        };
        let own: Value = test.classes().map(class).collect();
        self.row.clear();
        let role = |place: usize| match place {
            0 => "reset",
            _ if place < body => "preamble",
            _ if place == body => "body",
            _ => "identification",
        };
        let (mut made, mut runs) = (0, Vec::new());
        for step in steps {
            runs.push((self.step(role(made), step), step.times));
            made += step.times;
        }
        let run =
            |(step, times): &(Value, usize)| context! { step => step.clone(), times => *times };
        let (runs, steps): (Value, _) = (runs.iter().map(run).collect(), Steps::new(runs));
        let steps = Value::from_object(steps);
        let class = &classes[test.class];
        let operation = &self.model.operations[class.operation].name;
        context! { id => &test.id, operation, kind => class.kind.name(), classes => own, steps, runs }
    }

    fn signature(&self, operation: usize) -> &'a Signature {
        let (all, name) =
            (self.runner.interface.operations(), &self.model.operations[operation].name);
        &all[all.partition_point(|signature| signature.name < *name)]
    }

    fn step(&mut self, role: &str, step: &FixedStep) -> Value {
        let signature = step.call.as_ref().map(|call| self.signature(call.0));
        let operation = step.call.as_ref().map(|call| call.0);
        let timing = self.runner.interface.timing(operation, step.allowed.len() > 1);
        let timing =
            timing.or(self.mapping.contents.wait.as_ref().map(|_| hil_bind::Timing::DEFAULT));
        let timing = timing.map(|it| {
            context! { earliest_us => it.earliest_us, deadline_us => it.deadline_us, hold_us => it.hold_us }
        });
        let outcomes: Value = step.allowed.iter().map(|it| self.outcome(signature, it)).collect();
        let Some((signature, (operation, values))) = signature.zip(step.call.as_ref()) else {
            let bench = self.mapping.contents.reset.as_deref().unwrap_or("reset");
            let arguments = Vec::<Value>::new();
            return context! { role, operation => (), text => "reset", bench, code => (), arguments, timing, outcomes };
        };
        let named = signature.parameters.iter().zip(values);
        let arguments = named.clone().map(|(field, value)| {
            context! { name => &field.name, ..self.value(value) }
        });
        let argument = |name: &str| named.clone().find(|it| *it.0.name == *name);
        let bench = self.mapping.contents.operations.get(&*signature.name).map(|text| {
            fill(text.get_ref(), |name| {
                argument(name).map_or(format!("${{{name}}}"), |it| self.bench_value(it.1))
            })
        });
        let arguments: Value = arguments.collect();
        context! {
            role,
            operation => &signature.name,
            text => self.model.printer().call(*operation, values),
            bench => bench.unwrap_or(signature.name.to_string()),
            code => self.coder.call(signature, values),
            arguments,
            timing,
            outcomes,
        }
    }

    fn tolerance(&self, field: &Field) -> u32 {
        let margin = self.runner.interface.demands.margins.get(&field.name);
        margin.copied().filter(|_| field.ty.is_integer()).unwrap_or(0)
    }

    fn bench_value(&self, value: &hil_model::Value) -> String {
        let text = self.model.printer().literal(value);
        self.mapping.contents.values.get(text.as_str()).map_or(text, |it| it.get_ref().clone())
    }

    fn value(&self, value: &hil_model::Value) -> Value {
        context! { text => self.model.printer().value(value), value => self.bench_value(value) }
    }

    /// A variable, or a result of `operation`.
    fn field(&self, operation: Option<&Name>, field: &Field) -> Value {
        let contents = &self.mapping.contents;
        let table = operation.map_or(Some(&contents.variables), |it| contents.results.get(&**it));
        let bench =
            table.and_then(|it| it.get(&*field.name)).map_or(&*field.name, |it| it.get_ref());
        context! { name => &field.name, bench, tolerance => self.tolerance(field) }
    }

    fn check(
        &mut self,
        row: &mut Row,
        operation: Option<&Name>,
        field: &Field,
        value: &hil_model::Value,
    ) -> Value {
        let tolerance = self.tolerance(field);
        self.coder.expect(row, operation.map(|it| &**it), field, value, tolerance);
        let key = (operation.cloned(), field.name.clone(), value.clone());
        if !self.known.contains_key(&key) {
            let check = context! { ..self.field(operation, field), ..self.value(value) };
            self.known.insert(key.clone(), check);
        }
        self.known[&key].clone()
    }

    fn outcome(&mut self, signature: Option<&Signature>, shown: &Allowed) -> Value {
        let mut row = Row::new();
        // It comes before the results, which are not to be read after a refusal.
        if self.mapping.can_refuse() {
            let probe =
                self.coder.probe("(accepted)".to_owned(), 0, false, |_| "is_accepted".to_owned());
            row.extend(shown.is_accepted.map(|it| (probe, u8::from(it).to_string())));
        }
        let variables = self.runner.interface.variables().iter().zip(&shown.state);
        let state: Value =
            variables.map(|(field, value)| self.check(&mut row, None, field, value)).collect();
        let results = signature.into_iter().flat_map(|it| &it.results).zip(&shown.results);
        let operation = signature.map(|it| &it.name);
        let results: Value = results
            .filter_map(|(field, value)| {
                Some(self.check(&mut row, operation, field, value.as_ref()?))
            })
            .collect();
        let changed =
            self.row.keys().merge(row.keys()).dedup().filter(|it| self.row.get(it) != row.get(it));
        let change = |probe: &usize| {
            context! { probe => &self.coder.probes[*probe].identifier, code => row.get(probe).cloned() }
        };
        let changes: Value = changed.map(change).collect();
        self.row = row;
        context! { accepted => shown.is_accepted, state, results, changes }
    }
}
