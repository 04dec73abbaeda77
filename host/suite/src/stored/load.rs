//! Reads a stored suite back, and checks every step of it against the model.

use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::CompactString;
use hil_b::FormulaReader;
use hil_model::{
    Diagnostic, Effect, Evaluator, Expr, Instance, MAX_REPEAT, Model, Outcome, State, Stepper,
    SymbolId, TraceStep, Value,
};
use hil_search::{Expected, Route};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Expect, FORMAT, Role, StoredStep, StoredSuite, StoredTest, Values, constants};
use crate::{Class, Guarantee, Kind, Status, Suite, Test};

pub const REGENERATE: &str = "generate the suite again with `hil gen`, and review it";

impl StoredSuite {
    /// `origin` names the file in messages.
    pub fn from_json(origin: &str, bytes: &[u8]) -> Result<StoredSuite, Diagnostic> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
        let malformed =
            |error| Diagnostic::error(format!("{origin} is not a suite: {error}")).help(REGENERATE);
        let suite = serde_json::from_str::<StoredSuite>(&text);
        let format = match &suite {
            Ok(suite) => suite.format,
            Err(_) => serde_json::from_str::<Header>(&text).map_err(malformed)?.format,
        };
        if !(1..=FORMAT).contains(&format) {
            let error = Diagnostic::error(format!(
                "{origin} has format {format}, and this `hil` reads formats 1 to {FORMAT}"
            ));
            return Err(error.help("use the release of `hil` that wrote it, or a later one"));
        }
        suite.map_err(malformed)
    }

    /// The suite, and `instance` with the symbols that the suite's predicates bind.
    pub fn load(&self, origin: &str, instance: &Instance) -> Result<(Instance, Suite), Diagnostic> {
        let stale = |why: String| {
            Diagnostic::error(format!("{origin} does not fit the model: {why}")).help(REGENERATE)
        };
        if !self.is_for(&instance.model) {
            return Err(stale(
                self.changed_bound(&instance.model)
                    .unwrap_or_else(|| "the model has changed since it was generated".to_owned()),
            ));
        }
        let own = constants(instance);
        if let Some((name, value)) =
            own.iter().find(|(name, value)| self.constants.get(0, name) != Some(*value))
        {
            let stored = self.constants.get(0, name).unwrap_or("missing");
            return Err(stale(format!("`{name}` is {value} now, and {stored} in the suite")));
        }
        let mut model = Model::clone(&instance.model);
        let mut loader = Loader {
            origin,
            reader: FormulaReader::new(&mut model),
            instance,
            stepper: Stepper::thorough(instance),
            places: (instance.model.variables.iter().zip(0..))
                .map(|(&variable, place)| (&*instance.model[variable].name, place))
                .collect(),
            known: FxHashMap::default(),
        };
        let initial =
            self.initial.as_ref().map(|it| loader.state(it)).transpose().map_err(&stale)?;
        let classes: Vec<Class> =
            self.classes.iter().map(|class| loader.class(class)).try_collect().map_err(&stale)?;
        let by_id: BTreeMap<&str, usize> =
            classes.iter().map(|class| &*class.id).zip(0..).collect();
        let test = |test: &StoredTest| {
            loader
                .test(test, initial.as_ref(), &by_id, &classes)
                .map_err(|why| stale(format!("in test {:?}, {why}", test.id)))
        };
        let tests: Vec<Test> = self.tests.iter().map(test).try_collect()?;
        let mut suite = Suite {
            options: self.options(),
            classes,
            tests,
            omissions: self.left_out.clone(),
            ..Suite::default()
        };
        suite.options.guidance.settings.clone_from(&self.settings);
        // A reviewer may strike out a test. Its class then counts as not tested.
        let tested: Vec<usize> = suite.tests.iter().flat_map(Test::classes).sorted().collect();
        for (index, class) in suite.classes.iter_mut().enumerate() {
            if class.status == Status::Tested && tested.binary_search(&index).is_err() {
                (class.status, class.reason) =
                    (Status::Unknown, Some("its test was removed from the suite".to_owned()));
            }
        }
        suite.keep_what_is_carried(instance);
        suite.guarantee =
            self.guarantee.as_ref().map(|it| match it.tests == suite.tests_from_reset() {
                true => it.guarantee.clone(),
                false => Guarantee::none("tests were removed from the suite"),
            });
        if self.model.hash != instance.model.fingerprint() {
            let is_proved = |it: &&mut Class| it.status != Status::Tested;
            for class in suite.classes.iter_mut().filter(is_proved) {
                let reason = format!("the suite kept to ProB's preferences: {REGENERATE}");
                (class.status, class.reason) = (Status::Unknown, Some(reason));
            }
        }
        Ok((instance.with_model(Arc::new(model)), suite))
    }

    pub fn has_model_faults(&self) -> bool {
        !self.model_faults.is_empty()
    }

    /// The range of integers or the size of a set, if that is not as it was.
    fn changed_bound(&self, model: &Model) -> Option<String> {
        let integers = [
            ("`min_int`".to_owned(), self.model.min_int, model.bounds.min_int),
            ("`max_int`".to_owned(), self.model.max_int, model.bounds.max_int),
        ];
        let deferred = model.sets.iter().filter(|set| set.sizing != hil_model::Sizing::Enumerated);
        let sizes = deferred.filter_map(|set| {
            let (then, now) = (self.sets.get(&*set.name)?.len(), set.elements.len());
            Some((format!("the size of `{}` (`set_sizes`)", set.name), then as i64, now as i64))
        });
        let (what, then, now) = integers.into_iter().chain(sizes).find(|it| it.1 != it.2)?;
        Some(format!("{what} has changed since it was generated, from {then} to {now}"))
    }
}

struct Loader<'a> {
    origin: &'a str,
    reader: FormulaReader<'a>,
    instance: &'a Instance,
    stepper: Stepper<'a>,
    /// Of the variables in a state, by name.
    places: FxHashMap<&'a str, usize>,
    /// The same few values stand in a suite over and over.
    known: FxHashMap<(SymbolId, CompactString), Value>,
}

/// A stored step: its last call, and those before it.
struct Read {
    operation: usize,
    arguments: Vec<Value>,
    expected: Expected,
    earlier: Option<TraceStep>,
}

impl Loader<'_> {
    fn operation(&self, name: &str) -> Result<usize, String> {
        self.instance
            .model
            .operation_named(name)
            .ok_or_else(|| format!("there is no operation {name:?}"))
    }

    fn class(&mut self, stored: &super::StoredClass) -> Result<Class, String> {
        let operation = self.operation(&stored.operation)?;
        let predicate = self.reader.predicate(self.origin, &stored.predicate, operation);
        let conditions = predicate
            .map_err(|error| format!("in class {:?}, {}", stored.id, error.message))?
            .conjuncts();
        let (id, span) = (stored.id.clone(), self.instance.model.operations[operation].span);
        Ok(Class {
            id,
            operation,
            kind: stored.kind,
            conditions,
            status: stored.status,
            reason: stored.reason.clone(),
            span,
        })
    }

    fn value(&mut self, symbol: SymbolId, text: &str) -> Result<Value, String> {
        let (key, ty) = ((symbol, text.into()), &self.instance.model[symbol].ty);
        if let Some(value) = self.known.get(&key) {
            return Ok(value.clone());
        }
        let expr: Expr =
            self.reader.expression(self.origin, text, ty).map_err(|error| error.message)?;
        let value = Evaluator::new(self.reader.model())
            .evaluate(&expr)
            .map_err(|error| error.to_string())?;
        self.known.insert(key, value.clone());
        Ok(value)
    }

    fn values(&mut self, symbols: &[SymbolId], stored: &Values) -> Result<Vec<Value>, String> {
        let value = |(place, &symbol): (usize, &SymbolId)| {
            let name = &self.instance.model[symbol].name;
            let text = stored.get(place, name).ok_or_else(|| format!("`{name}` has no value"))?;
            self.value(symbol, text).map_err(|why| format!("the value of `{name}` is wrong: {why}"))
        };
        symbols.iter().enumerate().map(value).collect()
    }

    fn state(&mut self, stored: &Values) -> Result<State, String> {
        Ok(self.values(&self.instance.model.variables, stored)?.into_iter().collect())
    }

    fn state_after(&mut self, before: &State, changes: &Values) -> Result<State, String> {
        let mut values = Vec::new();
        for (name, text) in changes.iter() {
            let place = self.places.get(name).copied();
            let place = place.ok_or_else(|| format!("there is no variable {name:?}"))?;
            let value = (self.value(self.instance.model.variables[place], text))
                .map_err(|why| format!("the value of `{name}` is wrong: {why}"))?;
            values.push((place, value));
        }
        Ok(before.with(values.iter().map(|(place, value)| (*place, value))))
    }

    fn test(
        &mut self,
        stored: &StoredTest,
        initial: Option<&State>,
        by_id: &BTreeMap<&str, usize>,
        classes: &[Class],
    ) -> Result<Test, String> {
        let known = |id: &String| by_id.get(&**id).copied().ok_or("its class is not in the suite");
        let own: Vec<usize> = stored.classes.iter().map(known).try_collect()?;
        let (&class, also) = own.split_first().ok_or("it has no class")?;
        let bodies = stored.steps.iter().positions(|step| step.role == Role::Body);
        let body = bodies.exactly_one().map_err(|_| "it does not have exactly one body")?;
        let start = stored.initial.as_ref().map(|own| self.state(own)).transpose()?;
        let start = start.or_else(|| initial.cloned()).ok_or("it has no `initial`")?;
        let mut state = start.clone();
        let mut preamble = self.valid_steps(&mut state, &stored.steps[..body])?;
        let mut essential = stored.essential.min(preamble.len());
        let Read { operation, arguments, expected, earlier } =
            self.step(&mut state, &stored.steps[body])?;
        // A body is one call. Those before it are as much the point of the test.
        essential += usize::from(earlier.is_some());
        preamble.extend(earlier);
        let is_valid = matches!(expected, Expected::Outcome(_));
        if own.iter().any(|&it| {
            operation != classes[it].operation || is_valid != (classes[it].kind == Kind::Valid)
        }) {
            return Err("its body is not in its class".to_owned());
        }
        let later = &stored.steps[body + 1..];
        if expected == Expected::Unspecified && !later.is_empty() {
            return Err("steps follow a call about which the model promises nothing".to_owned());
        }
        Ok(Test {
            id: stored.id.clone(),
            class,
            also: also.to_vec(),
            aim: stored.aim.clone(),
            is_injected: stored.injected,
            is_from_reset: stored.from_reset,
            essential,
            identification: self.valid_steps(&mut state, later)?,
            route: Route { start, preamble, arguments, expected },
        })
    }

    fn valid_steps(
        &mut self,
        state: &mut State,
        stored: &[StoredStep],
    ) -> Result<Vec<TraceStep>, String> {
        let valid = |step: &StoredStep| {
            let Read { operation, arguments, expected: Expected::Outcome(outcome), .. } =
                self.step(state, step)?
            else {
                return Err(format!(
                    "the call of `{}` is invalid, and is not the body",
                    step.operation
                ));
            };
            Ok(TraceStep { operation, arguments, outcome, times: step.repeat.unwrap_or(1) })
        };
        stored.iter().map(valid).collect()
    }

    /// All calls of a step but its last, if it has several.
    fn earlier_calls(
        &mut self,
        state: &State,
        (operation, arguments): (usize, &[Value]),
        repeat: usize,
    ) -> Result<Option<TraceStep>, String> {
        let model = &*self.instance.model;
        let times = match repeat {
            1 => return Ok(None),
            2..=MAX_REPEAT => repeat - 1,
            _ => return Err(format!("`repeat` is {repeat}, and must be from 1 to {MAX_REPEAT}")),
        };
        let outcome =
            self.stepper.after_calls(state, &model.operations[operation], arguments, times);
        let outcome = outcome.ok_or_else(|| {
            let call = model.printer().call(operation, arguments);
            format!("{call} is not valid, with one next state, {times} times before its last")
        })?;
        Ok(Some(TraceStep { operation, arguments: arguments.to_vec(), outcome, times }))
    }

    /// Reads a step, checks it in `state`, and moves that on.
    fn step(&mut self, state: &mut State, stored: &StoredStep) -> Result<Read, String> {
        let (model, index) = (&*self.instance.model, self.operation(&stored.operation)?);
        let operation = &model.operations[index];
        let arguments = self.values(&operation.parameters, &stored.arguments)?;
        let expected = match (&stored.state, &stored.results, stored.expect) {
            (Some(changes), Some(results), _) => {
                let is_fixed = |&symbol: &SymbolId| {
                    !stored.open_results.iter().any(|open| **open == *model[symbol].name)
                };
                let results =
                    self.values(&operation.results, results)?.into_iter().zip(&operation.results);
                let results =
                    results.map(|(value, symbol)| is_fixed(symbol).then_some(value)).collect();
                Expected::Outcome(Outcome { state: self.state_after(state, changes)?, results })
            }
            (_, _, Some(Expect::Refuse)) => Expected::Refusal,
            _ => Expected::Unspecified,
        };
        let earlier = self.earlier_calls(state, (index, &arguments), stored.repeat.unwrap_or(1))?;
        let before = earlier.as_ref().map_or(&*state, |it| &it.outcome.state).clone();
        *state = if let Expected::Outcome(it) = &expected { &it.state } else { &before }.clone();
        let agrees = match (self.stepper.effect(&before, index, &arguments), &expected) {
            (Ok(Effect::Allowed(outcomes)), Expected::Outcome(outcome)) => {
                !outcomes.complete || outcomes.values.contains(outcome)
            }
            (Ok(Effect::Refused(_)), Expected::Refusal)
            | (Ok(Effect::Unspecified(_)), Expected::Unspecified) => true,
            (effect, _) => effect.is_err_and(|error| error.is_limit()),
        };
        match agrees {
            true => Ok(Read { operation: index, arguments, expected, earlier }),
            false => Err(format!(
                "the model says otherwise about {}",
                model.printer().call(index, &arguments)
            )),
        }
    }
}
