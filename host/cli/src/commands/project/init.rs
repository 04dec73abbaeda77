//! `hil init`.

use std::env;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hil::init::{Board, Example, Plan, Subject};
use hil_report::run::shell_word;
use serde_json::json;

use super::Language;
use crate::arguments::ModelArguments;
use crate::commands::{Status, choose, load};
use crate::output::Output;

#[derive(Args)]
pub struct InitArguments {
    /// The project's folder. No file in it is ever overwritten
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// A model that comes with its controller
    #[arg(long, default_value = "door", value_parser = one_of(Example::ALL, |it| it.name))]
    pub example: &'static Example,
    /// Your own model, which is copied with its settings, and gets a stub for glue
    #[arg(long, value_name = "FILE", conflicts_with = "example")]
    pub model: Option<PathBuf>,
    /// The firmware's language
    #[arg(long, default_value = "rust")]
    pub lang: Language,
    /// The board to build for, besides this computer
    #[arg(long, default_value = "microbit", value_parser = one_of(Board::ALL, |it| it.name))]
    pub board: &'static Board,
}

fn one_of<T: Sync>(
    all: &'static [T],
    name: fn(&T) -> &'static str,
) -> impl TypedValueParser<Value = &'static T> {
    let find = move |given: String| all.iter().find(|it| name(it) == given).expect("clap checked");
    PossibleValuesParser::new(all.iter().map(name)).map(find)
}

pub fn init(arguments: &InitArguments, config: Option<&Path>, output: &Output) -> Status {
    let InitArguments { folder, example, model, lang, board } = arguments;
    let write = |subject: Subject<'_>| {
        Plan { subject, language: (*lang).into(), board, libraries: libraries() }.write(folder)
    };
    let (written, remark) = match model {
        None => (write(Subject::Example(example))?, ""),
        Some(model) => {
            let project =
                load(&ModelArguments { model: model.clone(), bounds: None }, config, output)?;
            let interface = &project.interface(&choose(&project, output)?)?;
            // Formulas from the settings count as sources too.
            let read = project.model.sources.files().iter().map(|file| &*file.path);
            let files = [&**model].into_iter().chain(read.filter(|path| path.is_file())).collect();
            let subject = Subject::Own { interface, files, settings: project.settings.path() };
            (write(subject)?, "The glue is a stub, so tests fail until you fill in its TODOs.\n")
        }
    };
    let [folder, written] = [folder, &written].map(|path| path.to_string_lossy());
    let (place, model) = (shell_word(&folder), shell_word(&written));
    output.result(
        || format!("Wrote a project; its README.md says what is where.\n{remark}\n    cd {place}\n    hil run {model}\n"),
        || json!({ "folder": folder, "model": written }),
    );
    Ok(0)
}

/// An archive has `lib/hil` beside `bin/hil`.
fn libraries() -> PathBuf {
    let program = env::current_exe().and_then(|path| path.canonicalize()).unwrap_or_default();
    program.with_file_name("../lib/hil")
}
