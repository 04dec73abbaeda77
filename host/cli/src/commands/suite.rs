//! The commands that make and examine a suite.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use hil::{Answer, Classes, MutateOptions, Project};

use crate::arguments::{Bounds, ModelArguments, StrategyArguments};
use crate::progress::Style;
use crate::terminal::{Status, Terminal};

#[derive(Subcommand)]
pub enum Command {
    /// Write the suite and the B test machines
    Gen(GenArguments),
    /// Show the template tree: each class with its status and its oracle
    Classes(ClassesArguments),
    /// Say why a test exists, or why a class has none
    Explain(ExplainArguments),
    /// Rate the suite against mutants of the model
    Mutate(MutateArguments),
    /// Show what a change of the model does to classes, expectations, oracles and the firmware
    Diff(DiffArguments),
}

impl Command {
    pub fn execute(self, terminal: &Terminal) -> Status {
        match self {
            Command::Gen(arguments) => generate(arguments, terminal),
            Command::Classes(arguments) => classes(arguments, terminal),
            Command::Explain(arguments) => explain(arguments, terminal),
            Command::Diff(arguments) => diff(arguments, terminal),
            Command::Mutate(arguments) => mutate(arguments, terminal),
        }
    }
}

#[derive(Args)]
pub struct GenArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// The folder for suite.json and the test machines
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    strategy: StrategyArguments,
    /// Write nothing, and exit with 1 unless the files in DIR are current
    #[arg(long)]
    check: bool,
    /// Explain every class that has no test, not only the first few
    #[arg(long)]
    explain: bool,
}

fn generate(arguments: GenArguments, terminal: &Terminal) -> Status {
    let (project, options) = (terminal.project(arguments.model), arguments.strategy.options());
    if arguments.check {
        return terminal.answer(project.check_suite(&arguments.out, &options)?);
    }
    let suite = project.generate(&options)?;
    let [json, valid, invalid] = suite.write(&arguments.out)?.map(|it| it.display().to_string());
    let mut answer = suite.summary(arguments.explain)?;
    answer.text += &format!("wrote {json}, {valid} and {invalid}\n");
    terminal.answer(answer)
}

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

fn classes(arguments: ClassesArguments, terminal: &Terminal) -> Status {
    let project = terminal.project(arguments.model);
    show(&project.classes(&arguments.operation, &arguments.strategy.options())?, terminal)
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

fn explain(arguments: ExplainArguments, terminal: &Terminal) -> Status {
    let context = terminal.context(arguments.bounds, Style::default());
    let project = match arguments.model {
        Some(model) => Project::with_context(model, context),
        None => Project::of_class(&arguments.id, context)?,
    };
    show(&project.explain(&arguments.id, &arguments.strategy.options())?, terminal)
}

fn show(classes: &Classes, terminal: &Terminal) -> Status {
    if terminal.output.is_json {
        let json = classes.json()?;
        terminal.output.result(String::new, || json);
    } else {
        terminal.output.part(&classes.text()?);
    }
    Ok(0)
}

#[derive(Args)]
pub struct MutateArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// Rate a stored suite, instead of generating one
    #[arg(long, value_name = "FILE", conflicts_with = "strategy")]
    suite: Option<PathBuf>,
    /// Also rate each strategy alone
    #[arg(long)]
    by_strategy: bool,
    /// Exit with 1 if the score is below this
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(..=100))]
    fail_under: Option<u8>,
    /// List the equivalent mutants too
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    strategy: StrategyArguments,
}

fn mutate(arguments: MutateArguments, terminal: &Terminal) -> Status {
    let options = MutateOptions {
        suite: arguments.strategy.unless(arguments.suite),
        by_strategy: arguments.by_strategy,
        fail_under: arguments.fail_under,
        lists_equivalent: arguments.verbose,
    };
    terminal.answer(terminal.project(arguments.model).mutate(&options)?)
}

#[derive(Args)]
pub struct DiffArguments {
    /// The model as it was. Where it has no settings or oracles of its own, it has those of MODEL
    old: PathBuf,
    #[command(flatten)]
    new: ModelArguments,
    #[command(flatten)]
    strategy: StrategyArguments,
    /// Exit with 1 if anything has changed
    #[arg(long)]
    check: bool,
}

fn diff(arguments: DiffArguments, terminal: &Terminal) -> Status {
    let project = terminal.project(arguments.new);
    let answer = project.diff(&arguments.old, &arguments.strategy.options())?;
    terminal.answer(if arguments.check { answer } else { Answer { exit_status: 0, ..answer } })
}
