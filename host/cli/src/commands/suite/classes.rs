//! `hil classes` and `hil explain`.

use std::path::{Path, PathBuf};

use clap::Args;
use hil_generate::Inspector;
use hil_model::{Diagnostic, Instance, Rejected, did_you_mean};
use hil_report::tree::Tree;
use hil_suite::Suite;

use super::StrategyArguments;
use crate::arguments::{Bounds, ModelArguments};
use crate::commands::{Status, choose, load};
use crate::output::Output;

#[derive(Args)]
pub struct ClassesArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// Show only this operation. May be repeated
    #[arg(long, value_name = "NAME")]
    operation: Vec<String>,
    #[command(flatten)]
    strategy: StrategyArguments,
}

#[derive(Args)]
#[command(allow_missing_positional = true)]
pub struct ExplainArguments {
    /// The model [default: the one in this project that has the id's operation]
    model: Option<PathBuf>,
    /// The id of a class, a template or a test, or the start of one
    id: String,
    /// Use other defaults than 32-bit integers and deferred sets of 3
    #[arg(long)]
    bounds: Option<Bounds>,
    #[command(flatten)]
    strategy: StrategyArguments,
}

fn tree<'t, 'a>(instance: &'a Instance, suite: &'t Suite) -> Result<Tree<'t, 'a>, Rejected> {
    let inspector = Inspector::new(instance, suite.options.effort)
        .map_err(|it| instance.model.sources.reject(it))?;
    Ok(Tree::new(&instance.model, suite, inspector))
}

pub fn classes(arguments: &ClassesArguments, config: Option<&Path>, output: &Output) -> Status {
    let project = load(&arguments.model, config, output)?;
    let operations = project.operations_named(&arguments.operation)?;
    let (instance, suite) =
        arguments.strategy.suite(&project, choose(&project, output)?, output)?;
    let mut tree = tree(&instance, &suite)?;
    match output.is_json {
        true => output.result(String::new, || tree.json(&operations)),
        false => output.part(
            &(tree.text(&operations) + "\n" + &hil_report::suite::totals(&instance.model, &suite)),
        ),
    }
    Ok(0)
}

pub fn explain(arguments: &ExplainArguments, config: Option<&Path>, output: &Output) -> Status {
    let id = arguments.id.as_str();
    let model =
        arguments.model.clone().map_or_else(|| hil::settings::model_with_class(id, config), Ok)?;
    let project = load(&ModelArguments { model, bounds: arguments.bounds }, config, output)?;
    let (instance, suite) =
        arguments.strategy.suite(&project, choose(&project, output)?, output)?;
    let mut tree = tree(&instance, &suite)?;
    let matches: Vec<_> = tree.ids().filter(|it| it.0.starts_with(id)).collect();
    let subject = match matches[..] {
        [(first, subject), ..] if matches.iter().all(|it| it.0.starts_with(first)) => subject,
        [] => {
            let help = did_you_mean(id, tree.ids().map(|it| it.0));
            let help = help.unwrap_or(
                "give the flags that the suite was made with; `hil classes` lists the ids"
                    .to_owned(),
            );
            return Err(Diagnostic::error(format!("the suite has no class or test {id:?}"))
                .help(help)
                .into());
        }
        _ => {
            return Err(Diagnostic::error(format!("{} ids start with {id:?}", matches.len()))
                .help("give more of the id")
                .into());
        }
    };
    match output.is_json {
        true => output.result(String::new, || tree.explanation_json(subject)),
        false => output.part(&tree.explanation(subject)),
    }
    Ok(0)
}
