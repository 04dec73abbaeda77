//! Commands that a report gives for doing something again.

use std::path::Path;

use clap::ValueEnum;
use hil_report::run::shell_word;

use crate::arguments::ModelArguments;

/// `hil NAME MODEL`, with what decides how the model is read, and those `flags` that have a value.
pub fn command_line(
    name: &str,
    model: &ModelArguments,
    config: Option<&Path>,
    flags: impl Iterator<Item = (&'static str, Option<String>)>,
) -> String {
    let bounds = model.bounds.and_then(|it| Some(it.to_possible_value()?.get_name().to_owned()));
    let reading =
        [("--config", config.map(|path| path.display().to_string())), ("--bounds", bounds)];
    let flag =
        |(flag, value): (&str, Option<String>)| Some(format!(" {flag} {}", shell_word(&value?)));
    let flags: String = reading.into_iter().chain(flags).filter_map(flag).collect();
    let program = std::env::args_os()
        .next()
        .map_or("hil".to_owned(), |program| shell_word(&program.to_string_lossy()));
    format!("{program} {name} {}{flags}", shell_word(&model.model.to_string_lossy()))
}
