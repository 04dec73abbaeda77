//! The Z reader, from LaTeX to meaning.

mod calculus;
mod mistakes;
mod needs_shared;
mod relations;
mod shapes;
mod toolkit;
mod unicode;

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use hil_b::{Lowered, ReadOptions};
use hil_model::{Action, ActionKind, Evaluator, Instance, Model, Printer, Rejected};
use itertools::Itertools;

/// Reads the first of these files.
fn read_files(files: &[(&str, &[u8])]) -> Result<Lowered, Rejected> {
    let read_file = |path: &Path| {
        let found = files.iter().find(|(name, _)| path == Path::new(name));
        found.map(|(_, bytes)| bytes.to_vec()).ok_or(ErrorKind::NotFound.into())
    };
    hil_z::parse(Path::new(files[0].0), &read_file)?.lower(&ReadOptions::default())
}

fn read(document: &str) -> Result<Lowered, Rejected> {
    read_files(&[("spec.tex", document.as_bytes())])
}

fn zed(paragraphs: &str) -> String {
    format!("\\begin{{zed}} {paragraphs} \\end{{zed}}\n")
}

fn model(document: &str) -> Model {
    read(document).unwrap_or_else(|it| panic!("{document}\n{:#?}", it.diagnostics)).model
}

/// With the first values of the constants that fit.
fn instance(document: &str) -> Instance {
    let model = model(document);
    let found =
        Evaluator::new(&model).constants(&[], 1).unwrap_or_else(|it| panic!("{document}\n{it}"));
    Instance::new(Arc::new(model), found.values[0].clone())
}

/// An action in B, on one line.
fn written(printer: &Printer, action: &Action) -> String {
    let inner = |action| written(printer, action);
    match &action.kind {
        ActionKind::Assign(target, value) => {
            format!("{} := {}", printer.name(*target), printer.expr(value))
        }
        ActionKind::Parallel(parts) if parts.is_empty() => "skip".to_owned(),
        ActionKind::Parallel(parts) => parts.iter().map(inner).join(" || "),
        ActionKind::Require(condition, body) => {
            format!("PRE {} THEN {} END", printer.expr(condition), inner(body))
        }
        ActionKind::Guard(condition, body) => {
            format!("SELECT {} THEN {} END", printer.expr(condition), inner(body))
        }
        ActionKind::Choice(parts) => format!("CHOICE {} END", parts.iter().map(inner).join(" OR ")),
        ActionKind::Any(binder, body) => {
            format!("ANY {} THEN {} END", printer.expr(binder.predicate()), inner(body))
        }
        ActionKind::If(arms, otherwise) => {
            let mut arms =
                arms.iter().map(|(it, arm)| format!("{} THEN {}", printer.expr(it), inner(arm)));
            format!("IF {} ELSE {} END", arms.join(" ELSIF "), inner(otherwise))
        }
        _ => unreachable!("Z has no such action"),
    }
}

/// The body of each operation, by its name.
fn bodies(model: &Model) -> Vec<String> {
    let operations = model.operations.iter();
    operations.map(|it| format!("{} = {}", it.name, written(&model.printer(), &it.body))).collect()
}

/// Runs `test` with the stack that the `hil` command has.
fn with_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 20).spawn(test).unwrap().join().unwrap();
}
