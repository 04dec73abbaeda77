//! Whether a stored suite is still the one that the settings ask for.
//!
//! A suite records the settings that it was made under. One that does not is judged by its tests.

use std::collections::{BTreeMap, BTreeSet};

use hil_model::{Diagnostic, Instance, Outcome, Stepper, SymbolId, Value};
use hil_search::reach::{Depth, Reach};
use hil_suite::{
    Call, Class, Guidance, Kind, OperationGuidance, Origin, REGENERATE, Scenario, Status,
    StoredSuite, Suite, SuiteOptions, Test,
};
use itertools::Itertools;

use crate::faults;
use crate::mutation::{Divergence, Observer, stale_after};

/// As [`StoredSuite::load`], unless the settings behind `guidance` ask for other tests.
pub fn load_current(
    stored: &StoredSuite,
    origin: &str,
    instance: &Instance,
    guidance: &Guidance,
) -> Result<(Instance, Suite), Diagnostic> {
    let (instance, mut suite) = stored.load(origin, instance)?;
    let settings = suite.options.guidance.settings.take();
    suite.options.guidance = Guidance { settings: settings.clone(), ..guidance.clone() };
    let change = match settings.as_ref().zip(guidance.settings.as_ref()) {
        Some((then, now)) => changed_setting(then, now),
        None => Contents { instance: &instance, suite: &suite }.misfit()?,
    };
    if let Some(change) = change {
        let message = format!("{origin} was made under other settings: {change}");
        return Err(Diagnostic::error(message).help(REGENERATE));
    }
    if stored.has_model_faults() {
        // They are stored as text, for review.
        let mut reach = Reach::from_initialisation(&instance, suite.options.effort)?;
        suite.faults = faults::examine(&mut reach).faults();
    }
    Ok((instance, suite))
}

fn changed_setting(
    then: &BTreeMap<String, String>,
    now: &BTreeMap<String, String>,
) -> Option<String> {
    let shown = |value: Option<&String>| value.map_or("not set".to_owned(), |it| format!("{it:?}"));
    let keys = then.keys().merge(now.keys()).dedup();
    let changes = keys.filter(|&key| then.get(key) != now.get(key)).map(|key| {
        let (now, then) = (shown(now.get(key)), shown(then.get(key)));
        format!("`{}` is {now} now, and was {then}", key.escape_debug())
    });
    Some(changes.collect_vec().join("; ")).filter(|text| !text.is_empty())
}

/// A suite, with the guidance of the present settings.
struct Contents<'a> {
    instance: &'a Instance,
    suite: &'a Suite,
}

impl Contents<'_> {
    /// What shows that it was not made under these settings.
    fn misfit(&self) -> Result<Option<String>, Diagnostic> {
        let found = self.needless_injection().or_else(|| self.too_large());
        // A suite that `hil animate` has saved holds only what its author chose.
        if found.is_some() || !self.suite.tests.iter().any(|test| self.is_of_class(test)) {
            return Ok(found);
        }
        let found = (self.missing_injection())
            .or_else(|| self.unshown_variable())
            .or_else(|| self.missing_scenario());
        if found.is_some() {
            return Ok(found);
        }
        self.missing_from_fresh()?.map_or_else(|| self.false_claim(), |found| Ok(Some(found)))
    }

    fn guidance(&self) -> &Guidance {
        &self.suite.options.guidance
    }

    /// Whether it is the first test that the generator gave its class.
    fn is_of_class(&self, test: &Test) -> bool {
        test.id == self.suite.classes[test.class].id
    }

    fn is_left_out(&self, start: &str, end: &str) -> bool {
        self.suite.omissions.iter().any(|it| it.starts_with(start) && it.ends_with(end))
    }

    fn needless_injection(&self) -> Option<String> {
        let is_injected = self.suite.tests.iter().any(|test| test.is_injected);
        (is_injected && !self.guidance().injects)
            .then(|| "it injects states, and `binding.inject` is not set now".to_owned())
    }

    fn missing_injection(&self) -> Option<String> {
        let tested: BTreeSet<usize> = self.suite.tests.iter().flat_map(Test::classes).collect();
        let is_missing = |(index, class): &(usize, &Class)| {
            (class.status == Status::Unreachable && class.kind != Kind::BrokenInvariant)
                && !tested.contains(index)
                && !self.is_left_out(&class.id, "no state to inject was found")
        };
        let classes = self.suite.classes.iter().enumerate().filter(|_| self.guidance().injects);
        let (_, class) = classes.into_iter().find(is_missing)?;
        Some(format!("`binding.inject` is set now, and the class {:?} has no test", class.id))
    }

    /// The generator shows each operation's change of a hidden variable, or says that it cannot.
    fn unshown_variable(&self) -> Option<String> {
        let (model, suite) = (&self.instance.model, self.suite);
        let mut observer = Observer::new(self.instance, &self.guidance().hidden);
        let mut unshown = |&(&variable, operation): &(&usize, usize)| {
            let stale = |test| Some((test, stale_after(test, variable)?));
            let own =
                suite.tests.iter().filter(|it| suite.classes[it.class].operation == operation);
            let changing = own.filter(|test| !test.is_injected).filter_map(stale).collect_vec();
            let start = format!("{}: ", model.operations[operation].name);
            let end = format!("the hidden `{}`", model[model.variables[variable]].name);
            changing.iter().any(|(test, _)| self.is_of_class(test))
                && !self.is_left_out(&start, &end)
                && !changing.into_iter().any(|(test, wrong)| {
                    let later = suite.calls(test).skip(test.route.preamble.len() + 1);
                    matches!(observer.follow(wrong, later, None), Divergence::Shown)
                })
        };
        let mut pairs = self.guidance().hidden.iter().cartesian_product(0..model.operations.len());
        let (&variable, operation) = pairs.find(|pair| unshown(pair))?;
        Some(format!(
            "`hidden` lists `{}` now, and no test shows that `{}` changes it",
            model[model.variables[variable]].name, model.operations[operation].name
        ))
    }

    fn missing_scenario(&self) -> Option<String> {
        let (stepper, mut evaluator) =
            (Stepper::thorough(self.instance), self.instance.evaluator());
        let mut is_run = |scenario: &Scenario| {
            let wanted = scenario.calls.iter().flat_map(|it| std::iter::repeat_n(it, it.times));
            let count = scenario.calls.iter().map(|it| it.times).fold(0, usize::saturating_add);
            self.suite.tests.iter().filter(|test| test.steps() >= count).any(|test| {
                let made = self.suite.calls(test).flat_map(|call| {
                    let later = stepper.outcomes_along(call.before, call.operation, call.arguments);
                    let states = [call.before.clone()].into_iter().chain(later.map(|it| it.state));
                    states.take(call.times).map(move |before| (before, call))
                });
                made.zip(wanted.clone()).all(|((before, made), wanted)| {
                    evaluator.load_state(&before);
                    let arguments = wanted.arguments.iter().map(|it| evaluator.evaluate(it).ok());
                    made.operation == wanted.operation
                        && arguments.eq(made.arguments.iter().cloned().map(Some))
                })
            })
        };
        let missing = self.guidance().scenarios.iter().find(|it| !is_run(it))?;
        Some(format!("no test makes the calls of `scenarios.{}`", missing.name.escape_debug()))
    }

    /// Each value in the valid steps of `suite`, with its symbol.
    fn values<'s>(&'s self, suite: &'s Suite) -> impl Iterator<Item = (SymbolId, &'s Value)> {
        let model = &self.instance.model;
        let of_call = move |call: Call<'s>| {
            let (operation, Outcome { state, results }) =
                (&model.operations[call.operation], call.outcome?);
            let results = operation.results.iter().zip(results);
            let all = (operation.parameters.iter().zip(call.arguments))
                .chain(model.variables.iter().zip(state.iter()))
                .chain(results.filter_map(|(symbol, value)| Some((symbol, value.as_ref()?))));
            Some(all.map(|(&symbol, value)| (symbol, value)))
        };
        suite.tests.iter().flat_map(|test| suite.calls(test)).filter_map(of_call).flatten()
    }

    fn too_large(&self) -> Option<String> {
        let (symbol, _) =
            self.values(self.suite).find(|&(symbol, it)| !self.instance.has_room(symbol, it))?;
        let name = &self.instance.model[symbol].name;
        Some(format!("a test needs more room than `max_sizes.{name}` gives now"))
    }

    /// What only a fresh suite can show. That is made only where the settings call for it.
    fn missing_from_fresh(&self) -> Result<Option<String>, Diagnostic> {
        let rooms: BTreeMap<SymbolId, u64> = (0..self.instance.model.symbols.len() as u32)
            .filter_map(|it| Some((SymbolId(it), self.instance.room(SymbolId(it))?.capacity()?)))
            .collect();
        let operations = self.guidance().operations.clone();
        let is_plain = |it: &OperationGuidance| it.purposes.is_empty() && it.derivations.is_empty();
        if rooms.is_empty() && operations.values().all(is_plain) {
            return Ok(None);
        }
        let guidance = Guidance { operations, ..Guidance::default() };
        let options = SuiteOptions { guidance, ..self.suite.options.clone() };
        let fresh = crate::generate(self.instance, &options)?;
        Ok(self.missing_class(&fresh).or_else(|| self.too_small(&fresh, &rooms)))
    }

    /// One that a purpose or a split of the engineer's asks for.
    fn missing_class(&self, fresh: &Suite) -> Option<String> {
        fresh.templates.iter().find_map(|template| {
            let key = match template.origin {
                Origin::Purpose => "purposes",
                Origin::Split(_) => "derive",
                _ => return None,
            };
            let class = &fresh.classes[template.class?];
            let name = &self.instance.model.operations[class.operation].name;
            (class.status == Status::Tested
                && self.suite.classes.iter().all(|it| it.id != class.id))
            .then(|| format!("it lacks a class that `operations.{name}.{key}` asks for"))
        })
    }

    /// A set that `fresh` fills to the size in the settings, and this suite does not.
    fn too_small(&self, fresh: &Suite, rooms: &BTreeMap<SymbolId, u64>) -> Option<String> {
        let filled = |suite: &Suite| -> BTreeSet<SymbolId> {
            let is_full = |(symbol, value): &(SymbolId, &Value)| {
                rooms.get(symbol).is_some_and(|&room| value.as_set().len() as u64 == room)
            };
            self.values(suite).filter(is_full).map(|(symbol, _)| symbol).collect()
        };
        let symbol = *filled(fresh).difference(&filled(self.suite)).next()?;
        let name = &self.instance.model[symbol].name;
        Some(format!("no test fills the room that `max_sizes.{name}` gives now"))
    }

    /// A class that it calls impossible, and that has a test within the present bounds.
    fn false_claim(&self) -> Result<Option<String>, Diagnostic> {
        let mut reach = Reach::from_initialisation(self.instance, self.suite.options.effort)?;
        let is_false = |class: &&Class| {
            matches!(class.status, Status::Infeasible | Status::Unreachable)
                && class.kind != Kind::BrokenInvariant
                && reach.find(&class.goal(), Depth::Shallow).route().is_some()
        };
        Ok(self.suite.classes.iter().find(is_false).map(|class| {
            format!(
                "it calls the class {:?} {}, which `max_sizes`, `min_int` and `max_int` now allow",
                class.id,
                class.status.name()
            )
        }))
    }
}
