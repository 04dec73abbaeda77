//! ProB's trace files. The calls are what counts: the model says what must come of them.

use std::time::SystemTime;

use hil_b::FormulaReader;
use hil_model::{
    Constant, Diagnostic, Evaluator, Instance, MAX_REPEAT, Model, Runs, State, Stepper, SymbolId,
    TraceStep, Value, split_count,
};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::runner::Call;
use crate::triage::Script;

pub const EXTENSION: &str = "prob2trace";
pub const MAX_BYTES: u64 = 256 << 20;
/// Format 6 differs from 5 only in that it may leave out what is empty.
const WRITTEN_FORMAT: u32 = 5;
const NEWEST_FORMAT: u32 = 6;
const SETUP: &str = "$setup_constants";
const INITIALISE: &str = "$initialise_machine";
/// The description of that transition, where the failure came before any call.
const ABOUT_RESET: &str = "The reset itself is under test.";
/// The format has no loops. A step of more calls than this is one transition, whose description
/// has the count after these words.
const MAX_WRITTEN_OUT: usize = 20_000;
const REPEATED: &str = "This stands for the same call";

type Texts = IndexMap<String, String>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    transition_list: Vec<Transition>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    format_version: Option<u32>,
}

#[derive(Deserialize)]
struct FirstMetadata {
    /// Tells it from a second trace, whose calls would go untested.
    #[serde(rename = "ProB CLI Version")]
    _version: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Transition {
    name: String,
    params: Option<Texts>,
    dest_state: Option<Texts>,
    description: Option<String>,
}

impl Transition {
    fn times(&self) -> Result<usize, Diagnostic> {
        let count = self.description.as_deref().filter(|it| it.starts_with(REPEATED));
        match count.map(split_count) {
            None | Some((_, 1)) => Ok(1),
            Some((_, times @ 1..=MAX_REPEAT)) => Ok(times),
            Some(_) => Err(Diagnostic::error("the count in its description is out of range")
                .help(format!("give one from 1 to {MAX_REPEAT}"))),
        }
    }
}

/// `origin` names the file in messages.
pub fn read(instance: &Instance, origin: &str, bytes: &[u8]) -> Result<Script, Diagnostic> {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    let File { transition_list, metadata } = parse(&text).map_err(|error| {
        Diagnostic::error(format!("{origin} is not a trace: {error}"))
            .help("give a .prob2trace file, as `hil` and ProB save them")
    })?;
    if let Some(format) = metadata.and_then(|it| it.format_version).filter(|&it| it > NEWEST_FORMAT)
    {
        let message =
            format!("{origin} has format {format}, and this `hil` reads up to {NEWEST_FORMAT}");
        return Err(Diagnostic::error(message).help("use a later release of `hil`"));
    }
    let mut model = Model::clone(&instance.model);
    let formulas = FormulaReader::new(&mut model);
    let (mut reader, mut calls) =
        (Reader { instance, formulas, known: Default::default() }, Runs::default());
    for (index, transition) in transition_list.iter().enumerate() {
        let read = match &*transition.name {
            SETUP if calls.is_empty() => reader.check_constants(transition),
            INITIALISE if calls.is_empty() => Ok(()),
            _ => reader.call(transition).and_then(|call| {
                calls.push(call, transition.times()?);
                Ok(())
            }),
        };
        read.map_err(|error| Diagnostic {
            message: format!("{origin}, transition {}: {}", index + 1, error.message),
            labels: Vec::new(),
            ..error
        })?;
    }
    let is_about_reset =
        transition_list.iter().any(|it| it.description.as_deref() == Some(ABOUT_RESET));
    Ok(Script { is_about_reset, ..Script::checked(instance, calls)? })
}

/// ProB's first format has a second object after the trace, which only says who wrote it and when.
fn parse(text: &str) -> serde_json::Result<File> {
    let mut json = serde_json::Deserializer::from_str(text);
    let file = File::deserialize(&mut json)?;
    if file.metadata.is_none() && json.end().is_err() {
        FirstMetadata::deserialize(&mut json)?;
    }
    json.end().map(|()| file)
}

struct Reader<'a> {
    instance: &'a Instance,
    formulas: FormulaReader<'a>,
    known: FxHashMap<(SymbolId, &'a str), Value>,
}

impl<'a> Reader<'a> {
    fn value(&mut self, symbol: SymbolId, text: &'a str) -> Result<Value, Diagnostic> {
        if let Some(value) = self.known.get(&(symbol, text)) {
            return Ok(value.clone());
        }
        let hil_model::Symbol { name, ty, .. } = &self.instance.model[symbol];
        let wrong = |why: String| {
            Diagnostic::error(format!("the value of `{name}` is wrong: {why}"))
                .help("write it as a B value of the type that the model gives it")
        };
        let expr = self.formulas.expression("trace", text, ty).map_err(|it| wrong(it.message))?;
        if !expr.free_symbols().is_empty() {
            return Err(wrong("it depends on a variable or a constant".to_owned()));
        }
        let value = Evaluator::new(self.formulas.model()).evaluate(&expr);
        let value = value.map_err(|error| wrong(error.to_string()))?;
        Ok(self.known.entry((symbol, text)).or_insert(value).clone())
    }

    /// ProB may list what an `ANY` chooses among the parameters. That is the controller's to choose.
    fn call(
        &mut self,
        Transition { name, params, .. }: &'a Transition,
    ) -> Result<Call, Diagnostic> {
        let model = &*self.instance.model;
        let operation = model.operation_named(name).ok_or_else(|| {
            let help = hil_model::did_you_mean(name, model.operations.iter().map(|it| &*it.name));
            Diagnostic::error(format!("`{}` has no operation {name:?}", model.name))
                .help(help.as_deref().unwrap_or("give the model that the trace was made for"))
        })?;
        let argument = |&parameter: &SymbolId| {
            let key = &*model[parameter].name;
            let text = params.as_ref().and_then(|params| params.get(key)).ok_or_else(|| {
                Diagnostic::error(format!("`{key}` of `{name}` has no value"))
                    .help("give it under `params`; `preds` are not solved")
            })?;
            self.value(parameter, text)
        };
        Ok((operation, model.operations[operation].parameters.iter().map(argument).try_collect()?))
    }

    fn check_constants(&mut self, transition: &'a Transition) -> Result<(), Diagnostic> {
        let (instance, model) = (self.instance, &*self.instance.model);
        for (&symbol, constant) in model.constants.iter().zip(&instance.constants) {
            let name = &*model[symbol].name;
            if let Constant::Value(own) = constant
                && let Some(text) = transition.dest_state.as_ref().and_then(|all| all.get(name))
                && self.value(symbol, text)? != *own
            {
                let own = model.printer().value_of(symbol, own);
                return Err(Diagnostic::error(format!("`{name}` is {text} there, and {own} here"))
                    .help("make the trace with the constants that the controller is built with"));
            }
        }
        Ok(())
    }
}

/// `steps` lead on from `start`. The model gives no outcome to the `others`, which follow them.
pub(crate) fn write(
    instance: &Instance,
    start: Option<&State>,
    steps: &[TraceStep],
    others: &[Call],
    description: &str,
) -> String {
    let (model, printer) = (&*instance.model, instance.model.printer());
    let names = |symbols: &[SymbolId]| symbols.iter().map(|&it| &*model[it].name).collect_vec();
    let texts = |symbols: &[SymbolId], values: &mut dyn Iterator<Item = Option<&Value>>| -> Texts {
        let named = names(symbols).into_iter().zip(values);
        named.filter_map(|(name, it)| Some((name.to_owned(), printer.value(it?)))).collect()
    };
    let transition = |name: &str,
                      [params, results, changed]: [Texts; 3],
                      kept: Vec<&str>,
                      description: &str| {
        json!({
            "name": name, "params": params, "results": results, "destState": changed,
            "destStateNotChanged": kept, "preds": [], "postconditions": [], "description": description,
        })
    };
    let opening = |name, state, about| {
        transition(name, [Texts::new(), Texts::new(), state], Vec::new(), about)
    };
    let mut constants = instance.constants.iter().map(|constant| match constant {
        Constant::Value(value) => Some(value),
        Constant::Formula(_) => None,
    });
    let mut list = Vec::new();
    if !model.constants.is_empty() {
        list.push(opening(SETUP, texts(&model.constants, &mut constants), ""));
    }
    let initial = start.into_iter().flatten();
    let about = if steps.is_empty() && others.is_empty() { ABOUT_RESET } else { "" };
    list.push(opening(INITIALISE, texts(&model.variables, &mut initial.map(Some)), about));
    let (stepper, mut before) = (Stepper::thorough(instance), start.cloned().unwrap_or_default());
    let befores = start.into_iter().chain(steps.iter().map(|step| &step.outcome.state));
    let written_out = steps.iter().zip(befores).flat_map(|(step, before)| match step.times {
        2..=MAX_WRITTEN_OUT => stepper.expand(before, step).collect(),
        _ => vec![step.clone()],
    });
    for TraceStep { operation, arguments, outcome, times } in written_out {
        let operation = &model.operations[operation];
        let mut changes =
            outcome.state.iter().zip(before.iter()).map(|(new, old)| (new != old).then_some(new));
        let changed = texts(&model.variables, &mut changes);
        let kept =
            names(&model.variables).into_iter().filter(|it| !changed.contains_key(*it)).collect();
        let params = texts(&operation.parameters, &mut arguments.iter().map(Some));
        let results = texts(&operation.results, &mut outcome.results.iter().map(Option::as_ref));
        let about = if times > 1 { format!("{REPEATED}, {times} times") } else { String::new() };
        list.push(transition(&operation.name, [params, results, changed], kept, &about));
        before = outcome.state;
    }
    for (operation, arguments) in others {
        let operation = &model.operations[*operation];
        let params = texts(&operation.parameters, &mut arguments.iter().map(Some));
        let parts = [params, Texts::new(), Texts::new()];
        list.push(transition(
            &operation.name,
            parts,
            Vec::new(),
            "The model gives this call no outcome.",
        ));
    }
    let file = json!({
        "description": description,
        "transitionList": list,
        "variableNames": names(&model.variables),
        "constantNames": names(&model.constants),
        "setNames": model.sets.iter().map(|set| &*set.name).collect_vec(),
        "machineOperationInfos": {},
        "globalIdentifierTypes": {},
        "metadata": {
            "fileType": "Trace",
            "formatVersion": WRITTEN_FORMAT,
            "savedAt": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            "creator": concat!("hil ", env!("CARGO_PKG_VERSION")),
            "proB2KernelVersion": null,
            "proBCliVersion": null,
            "modelName": &*model.name,
        },
    });
    format!("{file:#}\n")
}
