//! What the settings and the flags say about which tests to make.

use std::collections::BTreeMap;

use hil_b::FormulaReader;
use hil_model::{Diagnostic, Expr, Model, did_you_mean};
use hil_suite::{Chain, Guidance, Scenario, ScenarioCall, Splitter, Step, Strategy};
use itertools::Itertools;
use serde::Deserialize;
use toml::Spanned;

use crate::error::Error;
use crate::settings::Settings;
use crate::settings::model::ModelSettings;

/// One step of a `derive` list, as a table. A bare name stands for `{ strategy = NAME }`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct StepTable {
    strategy: Option<String>,
    split: Option<Vec<String>>,
    within: Option<String>,
}

/// Guidance from the caller's options. Each but a scenario is `OPERATION: TEXT`.
#[derive(Default)]
pub struct Flags<'f> {
    /// Without an operation, a chain is for all of them.
    pub strategies: &'f [String],
    pub splits: &'f [String],
    pub purposes: &'f [String],
    pub scenarios: &'f [String],
}

/// Where a text comes from.
#[derive(Clone)]
enum Source {
    Settings(std::ops::Range<usize>),
    Flag(&'static str),
}

pub(crate) struct Reader<'r> {
    settings: &'r Settings,
    formulas: FormulaReader<'r>,
    pub guidance: Guidance,
    /// Those that flags give all operations.
    pub strategies: Option<Vec<Chain>>,
}

impl<'r> Reader<'r> {
    /// `model` gains the symbols that the predicates bind.
    pub fn read(
        settings: &'r Settings,
        own: &ModelSettings,
        flags: &Flags,
        model: &'r mut Model,
    ) -> Result<Self, Error> {
        // The binding says which of these names the model does not have.
        let hidden = own.hidden.iter().filter_map(|name| model.variable_named(name)).collect();
        let (injects, recorded) = (own.binding.inject, Some(own.bearing_on_tests()));
        let is_timed = own.is_timed();
        let guidance =
            Guidance { hidden, injects, is_timed, settings: recorded, ..Guidance::default() };
        let mut reader =
            Reader { settings, formulas: FormulaReader::new(model), guidance, strategies: None };
        reader.read_settings(own)?;
        reader.read_flags(flags)?;
        Ok(reader)
    }

    fn read_settings(&mut self, own: &ModelSettings) -> Result<(), Error> {
        for (name, table) in &own.operations {
            let model = self.formulas.model();
            let names = model.operations.iter().map(|it| &*it.name);
            let index = model
                .operation_named(name.get_ref())
                .ok_or_else(|| self.settings.unknown(name, "operation", names))?;
            let mut guidance = hil_suite::OperationGuidance::default();
            if let Some(chains) = &table.strategies {
                guidance.strategies = Some(self.for_one_operation(
                    chains.get_ref().clone(),
                    Source::Settings(chains.span()),
                )?);
            }
            if !table.derive.is_empty() {
                guidance.derivations.push(
                    table
                        .derive
                        .iter()
                        .map(|step| self.step(index, step))
                        .flatten_ok()
                        .try_collect()?,
                );
            }
            for (name, text) in &table.purposes {
                guidance.purposes.push((
                    name.clone(),
                    self.predicate(index, text.get_ref(), Source::Settings(text.span()))?,
                ));
            }
            self.guidance.operations.insert(index, guidance);
        }
        for (name, calls) in &own.scenarios {
            let calls =
                calls.iter().map(|call| (call.get_ref().as_str(), Source::Settings(call.span())));
            self.scenario(name.clone(), calls)?;
        }
        Ok(())
    }

    fn read_flags(&mut self, flags: &Flags) -> Result<(), Error> {
        let mut own: BTreeMap<usize, Vec<Chain>> = BTreeMap::new();
        for flag in flags.strategies {
            let source = Source::Flag("--strategy");
            let (operation, text) = match flag.contains(':') {
                true => {
                    self.for_operation(flag, &source).map(|(index, text)| (Some(index), text))?
                }
                false => (None, flag.as_str()),
            };
            let chains: Vec<Chain> =
                text.split(',').map(str::parse).try_collect().map_err(|why: String| {
                    self.reject(&source, why, "docs/reference/strategies.md describes them")
                })?;
            match operation {
                Some(index) => {
                    own.entry(index).or_default().extend(self.for_one_operation(chains, source)?)
                }
                None => self.strategies.get_or_insert_default().extend(chains),
            }
        }
        if self.strategies.is_some() {
            self.guidance.operations.values_mut().for_each(|it| it.strategies = None);
        }
        own.into_iter().for_each(|(index, chains)| {
            self.guidance.operations.entry(index).or_default().strategies = Some(chains)
        });
        let mut splits: BTreeMap<usize, Vec<Step>> = BTreeMap::new();
        for flag in flags.splits {
            let (index, text) = self.for_operation(flag, &Source::Flag("--split"))?;
            let predicate = self.predicate(index, text, Source::Flag("--split"))?;
            splits.entry(index).or_default().push(Step {
                splitter: Splitter::Predicates(vec![predicate.clone(), predicate.negated()]),
                within: None,
            });
        }
        splits.into_iter().for_each(|(index, steps)| {
            self.guidance.operations.entry(index).or_default().derivations.push(steps)
        });
        for flag in flags.purposes {
            let (index, text) = self.for_operation(flag, &Source::Flag("--purpose"))?;
            let predicate = self.predicate(index, text, Source::Flag("--purpose"))?;
            self.guidance
                .operations
                .entry(index)
                .or_default()
                .purposes
                .push((text.to_owned(), predicate));
        }
        for flag in flags.scenarios {
            let calls = flag.split(';').filter(|call| !call.trim().is_empty());
            self.scenario(
                flag.clone(),
                calls.map(|call| (call.trim(), Source::Flag("--scenario"))),
            )?;
        }
        Ok(())
    }

    fn reject(
        &self,
        source: &Source,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Error {
        match source {
            Source::Settings(range) => self.settings.reject(message, range.clone(), help),
            Source::Flag(flag) => {
                Diagnostic::error(format!("in `{flag}`, {}", message.into())).help(help).into()
            }
        }
    }

    /// A mistake in B text is shown in that text, which is named after its place.
    fn origin(&self, source: &Source) -> String {
        match source {
            Source::Settings(range) => self.settings.place(range.clone()),
            Source::Flag(flag) => (*flag).to_owned(),
        }
    }

    fn for_operation<'t>(&self, flag: &'t str, source: &Source) -> Result<(usize, &'t str), Error> {
        let (name, text) =
            flag.split_once(':').map_or((flag, ""), |(name, text)| (name.trim(), text.trim()));
        let model = self.formulas.model();
        let index = model.operation_named(name).filter(|_| !text.is_empty()).ok_or_else(|| {
            let help = did_you_mean(
                name,
                model.operations.iter().map(|it| &*it.name).filter(|it| *it != name),
            );
            self.reject(
                source,
                format!("{flag:?} is not an operation's name, a colon and a text"),
                help.unwrap_or("write it like this: 'open: speed = 0'".to_owned()),
            )
        })?;
        Ok((index, text))
    }

    fn for_one_operation(&self, chains: Vec<Chain>, source: Source) -> Result<Vec<Chain>, Error> {
        match chains.iter().find(|chain| chain.0.iter().any(|it| it.is_walk())) {
            Some(walks) => Err(self.reject(
                &source,
                format!("`{walks}` calls all operations"),
                "choose it for the whole model",
            )),
            None => Ok(chains),
        }
    }

    fn predicate(&mut self, operation: usize, text: &str, source: Source) -> Result<Expr, Error> {
        let (origin, results) =
            (self.origin(&source), self.formulas.model().operations[operation].results.clone());
        let predicate =
            self.formulas.with(&results, |formulas| formulas.predicate(&origin, text, operation));
        predicate.map_err(|error| self.formulas.model().sources.reject(error).into())
    }

    fn step(
        &mut self,
        operation: usize,
        written: &Spanned<toml::Value>,
    ) -> Result<Vec<Step>, Error> {
        const HELP: &str = r#"write "dnf", { strategy = "dnf", within = "x > 0" } or { split = ["x = 0", "x > 0"] }"#;
        let source = Source::Settings(written.span());
        let table = match written.get_ref().clone() {
            toml::Value::String(name) => {
                StepTable { strategy: Some(name), split: None, within: None }
            }
            table => table
                .try_into()
                .map_err(|error: toml::de::Error| self.reject(&source, error.message(), HELP))?,
        };
        let within = table
            .within
            .map(|text| self.predicate(operation, &text, source.clone()))
            .transpose()?;
        let splitters = match (table.strategy, table.split) {
            (Some(name), None) => {
                let Chain(chain) =
                    name.parse().map_err(|why: String| self.reject(&source, why, HELP))?;
                if !chain.iter().copied().all(Strategy::splits_templates) {
                    return Err(self.reject(
                        &source,
                        format!("`{name}` makes sequences, not templates"),
                        "list it under `strategies`",
                    ));
                }
                chain.into_iter().map(Splitter::Strategy).collect()
            }
            (None, Some(parts)) if !parts.is_empty() => {
                vec![Splitter::Predicates(
                    parts
                        .iter()
                        .map(|text| self.predicate(operation, text, source.clone()))
                        .try_collect()?,
                )]
            }
            _ => {
                return Err(self.reject(
                    &source,
                    "a step has either a `strategy`, or a `split` into predicates",
                    HELP,
                ));
            }
        };
        Ok(splitters
            .into_iter()
            .map(|splitter| Step { splitter, within: within.clone() })
            .collect())
    }

    fn scenario<'t>(
        &mut self,
        name: String,
        texts: impl Iterator<Item = (&'t str, Source)>,
    ) -> Result<(), Error> {
        let mut calls = Vec::new();
        for (text, source) in texts {
            let (call, times) = hil_model::split_count(text);
            let read = self.formulas.step(&self.origin(&source), call);
            let (operation, arguments) =
                read.map_err(|error| self.formulas.model().sources.reject(error))?;
            calls.push(ScenarioCall { operation, arguments, times, text: text.to_owned() });
        }
        self.guidance.scenarios.push(Scenario { name, calls });
        Ok(())
    }
}
