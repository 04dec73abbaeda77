//! A model, read as its settings say.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hil_b::{FormulaReader, Lowered};
use hil_model::{
    Bounds, Comparison, Constant, Diagnostic, Expr, Instance, Model, Rejected, did_you_mean,
};
use hil_search::{Chosen, choose_constants};
use hil_suite::oracle::{OracleFile, Policy};
use hil_target::mapping::Mapping;
use itertools::Itertools;
use toml::Spanned;

use crate::error::Error;
use crate::load::guidance::{Flags, Reader};
use crate::load::notation::Parsed;
use crate::load::sizes::max_sizes;
use crate::load::unused;
use crate::settings::Settings;
use crate::settings::model::ModelSettings;

pub struct Loaded {
    pub settings: Settings,
    pub own: ModelSettings,
    pub model: Model,
    pub warnings: Vec<Diagnostic>,
    /// Equations for the constants that the settings give values.
    pub fixed: Vec<Expr>,
    /// By the index of the operation.
    pub policies: BTreeMap<usize, Policy>,
    /// The operations of its abstractions that a refinement leaves out. They have no tests.
    pub missing_operations: Vec<String>,
    /// How many of the model's last operations are those of seen machines.
    pub inputs: usize,
    /// The model beside which its oracles are.
    pub oracles_of: PathBuf,
    /// That of each target which it has been fitted to. One with a harness has none.
    pub mappings: Vec<Option<Mapping>>,
}

impl Loaded {
    pub fn read(path: &Path, config: Option<&Path>, defaults: Bounds) -> Result<Loaded, Error> {
        let _span = tracing::info_span!("load", path = %path.display()).entered();
        let parsed = Parsed::read(path)?;
        let settings = Settings::find(config, path.parent().unwrap_or(path))?;
        let loaded = Loaded::new(path, parsed, settings, defaults)?;
        unused::check(&loaded.settings, &loaded.own, &loaded.model, path)?;
        tracing::info!(model = &*loaded.model.name, settings = ?loaded.settings.path(), "loaded");
        Ok(loaded)
    }

    pub(crate) fn new(
        path: &Path,
        parsed: Parsed,
        settings: Settings,
        defaults: Bounds,
    ) -> Result<Loaded, Error> {
        let own = settings.model(parsed.name())?;
        unused::check_notation(&settings, &parsed)?;
        let Lowered { mut model, inputs, warnings } = parsed.lower(&settings, &own, defaults)?;
        let missing_operations = missing_operations(&model);
        model.operations.extend_from_slice(&inputs);
        let fixed = fixed_constants(&settings, &own, &mut model)?;
        max_sizes(&settings, &own, &model)?;
        let policies = policies(&settings, &own, &model)?;
        // Mistakes in it are reported by every command, not only by those that make a suite.
        Reader::read(&settings, &own, &Flags::default(), &mut model.clone())?;
        Ok(Loaded {
            settings,
            own,
            model,
            warnings,
            fixed,
            policies,
            missing_operations,
            inputs: inputs.len(),
            oracles_of: path.to_owned(),
            mappings: Vec::new(),
        })
    }

    /// As ProB has it: nothing calls the operations of a seen machine.
    pub fn without_inputs(mut self) -> Loaded {
        let own = self.model.operations.len() - self.inputs;
        self.model.operations.truncate(own);
        self.policies.retain(|&operation, _| operation < own);
        Loaded { inputs: 0, ..self }
    }

    /// An earlier version of the model. It has these settings and oracles, unless it has its own.
    pub fn earlier(&self, path: &Path, defaults: Bounds) -> Result<Loaded, Error> {
        let found = |folder: Option<&Path>| {
            Settings::find(None, folder.unwrap_or(path)).map(|it| it.path().map(Path::to_owned))
        };
        // One that both would find is not the earlier version's own, and `--config` may replace it.
        let (own, shared) = (found(path.parent())?, found(self.oracles_of.parent())?);
        let own = own.filter(|own| Some(own) != shared.as_ref());
        let settings =
            Settings::find(own.as_deref().or(self.settings.path()), path.parent().unwrap_or(path))?;
        let mut earlier = Loaded::new(path, Parsed::read(path)?, settings, defaults)?;
        if !OracleFile::path_beside(path).exists() {
            earlier.oracles_of.clone_from(&self.oracles_of);
        }
        Ok(earlier)
    }

    /// The indices of these operations, or of all if there are no names.
    pub fn operations_named(&self, names: &[String]) -> Result<Vec<usize>, Diagnostic> {
        let known = || self.model.operations.iter().map(|operation| &*operation.name);
        let index = |name: &String| {
            self.model.operation_named(name).ok_or_else(|| {
                let help = did_you_mean(name, known())
                    .unwrap_or_else(|| format!("it has: {}", known().join(", ")));
                Diagnostic::error(format!("the model has no operation {name:?}")).help(help)
            })
        };
        if names.is_empty() {
            Ok((0..known().count()).collect())
        } else {
            names.iter().map(index).collect()
        }
    }

    /// Gives the constants values, picking some where the model and the settings leave a choice.
    pub fn choose(&self) -> Result<Chosen, Error> {
        let chosen = choose_constants(self.model.clone(), &self.fixed)
            .map_err(|error| self.model.sources.reject(error))?;
        let sizes = max_sizes(&self.settings, &self.own, &self.model)?;
        let hidden = self.own.hidden.iter().filter_map(|name| self.model.variable_named(name));
        let hidden = hidden.map(|index| self.model.variables[index]).collect();
        Ok(Chosen { instance: chosen.instance.with_max_sizes(sizes).with_hidden(hidden), ..chosen })
    }

    /// The model as a board was built for it. That is never guessed.
    pub fn fixed_instance(&self) -> Result<Instance, Error> {
        let chosen = self.choose()?;
        let diagnostics = self.guesses(&chosen).collect_vec();
        if diagnostics.is_empty() {
            Ok(chosen.instance)
        } else {
            Err(Rejected { diagnostics, sources: self.model.sources.clone() }.into())
        }
    }

    /// An error for each value that was picked, which says how to set it.
    pub fn guesses(&self, chosen: &Chosen) -> impl Iterator<Item = Diagnostic> {
        let (model, machine) = (&self.model, &self.model.name);
        let constants = chosen.guessed_constants.iter().map(move |&symbol| {
            let (name, span) = (&model[symbol].name, model[symbol].span);
            let value = match chosen.instance.constant(symbol) {
                Some(Constant::Value(value)) => model.printer().value(value),
                _ => String::new(),
            };
            let key = if name.contains('.') { format!("{name:?}") } else { name.to_string() };
            let help = format!("give the controller's value under `[models.{machine}.constants]` in hil.toml, such as `{key} = {value:?}`");
            Diagnostic::error(format!("the tests depend on `{name}`, and the model does not fix its value")).at(span).help(help)
        });
        let sets = chosen.guessed_sets.iter().map(move |&set| {
            let (name, size) = (&model[set].name, model[set].elements.len());
            let help = format!("give the controller's size under `[models.{machine}.set_sizes]` in hil.toml, such as `{name} = {size}`");
            Diagnostic::error(format!("the tests depend on `{name}`, and the model does not fix its size")).at(model[set].span).help(help)
        });
        constants.chain(sets)
    }
}

fn missing_operations(model: &Model) -> Vec<String> {
    let refined = model.abstractions.iter().flat_map(|it| &it.operations).map(|it| &*it.name);
    refined.filter(|name| model.operation_named(name).is_none()).unique().map_into().collect()
}

fn fixed_constants(
    settings: &Settings,
    own: &ModelSettings,
    model: &mut Model,
) -> Result<Vec<Expr>, Error> {
    let mut reader = FormulaReader::new(model);
    let equation = |(name, value): (&Spanned<String>, &Spanned<toml::Value>)| {
        let model = reader.model();
        let Some(&symbol) =
            model.constants.iter().find(|&&symbol| *model[symbol].name == **name.get_ref())
        else {
            return Err(settings.unknown(
                name,
                "constant or parameter",
                model.constants.iter().map(|&symbol| &*model[symbol].name),
            ));
        };
        let help = "write a whole number, `true`, `false`, or B in quotes, such as \"{1, 2}\"";
        let text = match value.get_ref() {
            toml::Value::String(text) => text.clone(),
            toml::Value::Integer(number) => number.to_string(),
            toml::Value::Boolean(truth) => truth.to_string().to_uppercase(),
            _ => return Err(settings.reject("this is no B value", value.span(), help)),
        };
        let ty = model[symbol].ty.clone();
        let expr = reader.expression(&format!("hil.toml, {}", name.get_ref()), &text, &ty);
        let expr = expr.map_err(|error| {
            settings.reject(error.message, value.span(), error.help.as_deref().unwrap_or(help))
        })?;
        if !reader.model().is_constant(&expr) {
            return Err(settings.reject(
                "a constant cannot depend on a variable",
                value.span(),
                help,
            ));
        }
        Ok(Expr::symbol(symbol, expr.span()).compare(Comparison::Equal, &expr))
    };
    own.constants.iter().map(equation).collect()
}

fn policies(
    settings: &Settings,
    own: &ModelSettings,
    model: &Model,
) -> Result<BTreeMap<usize, Policy>, Error> {
    let names = model.operations.iter().map(|operation| &*operation.name);
    if let Some(name) =
        own.operations.keys().find(|name| model.operation_named(name.get_ref()).is_none())
    {
        return Err(settings.unknown(name, "operation", names));
    }
    let policy = |(index, name): (usize, &str)| {
        Some((index, own.operations.get(name).and_then(|it| it.invalid).or(own.invalid)?))
    };
    Ok(names.enumerate().filter_map(policy).collect())
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind;

    use super::*;

    #[test]
    fn an_operation_that_any_refinement_leaves_out_is_missing() {
        let read = |path: &Path| match path.to_str() {
            Some("A.mch") => Ok("MACHINE A VARIABLES a INVARIANT a : BOOL INITIALISATION a := TRUE
                OPERATIONS kept = skip; lost = a := TRUE; back = a := FALSE END"
                .into()),
            Some("B.ref") => Ok("REFINEMENT B REFINES A END".into()),
            Some("C.ref") => Ok("REFINEMENT C REFINES B OPERATIONS back = skip END".into()),
            _ => Err(ErrorKind::NotFound.into()),
        };
        let parsed = hil_b::parse(Path::new("C.ref"), &read).unwrap();
        let model = parsed.lower(&hil_b::ReadOptions::default()).unwrap().model;
        assert_eq!(missing_operations(&model), ["lost"]);
    }
}
