//! The commands for a model's author.

use std::io::{self, IsTerminal};
use std::num::{NonZeroU16, NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use clap::{Args, Subcommand};
use hil::{AnimateOptions, ExploreOptions, Input, ProveOptions};

use crate::arguments::{ModelArguments, StrictArguments, TargetArguments};
use crate::prompt;
use crate::terminal::{Status, Terminal};

#[derive(Subcommand)]
pub enum Command {
    /// Read a model, and report its mistakes
    Check(CheckArguments),
    /// Visit every reachable state, looking for deadlocks and a broken invariant
    Explore(ExploreArguments),
    /// Step through a model at a prompt, or by a script on standard input
    Animate(AnimateArguments),
}

impl Command {
    pub fn execute(self, terminal: &Terminal) -> Status {
        match self {
            Command::Check(arguments) => check(arguments, terminal),
            Command::Explore(arguments) => explore(arguments, terminal),
            Command::Animate(arguments) => animate(arguments, terminal),
        }
    }
}

#[derive(Args)]
pub struct CheckArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// Also prove that each operation keeps the invariant, or show a state from which it does not
    #[arg(long)]
    prove: bool,
    /// Multiply the work spent on a clause before it is `unknown`
    #[arg(long, value_name = "N", default_value = "1", requires = "prove")]
    effort: NonZeroU16,
    #[command(flatten)]
    strict: StrictArguments,
}

fn check(arguments: CheckArguments, terminal: &Terminal) -> Status {
    let project = terminal.project(arguments.model);
    let options = ProveOptions { effort: Some(arguments.effort), strict: arguments.strict.given() };
    terminal.answer(if arguments.prove { project.prove(&options)? } else { project.check()? })
}

#[derive(Args)]
pub struct ExploreArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// Stop at this many states
    #[arg(long, value_name = "N", default_value_t = ExploreOptions::MAX_STATES)]
    max_states: NonZeroU32,
    /// Stop when the states take this many megabytes
    #[arg(long, value_name = "MB", default_value_t = ExploreOptions::MAX_MEMORY)]
    max_memory: NonZeroU32,
    /// The answer is the same for any number [default: one for each core]
    #[arg(long, short = 'j', visible_alias = "jobs", value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Do not check the ASSERTIONS
    #[arg(long)]
    no_assertions: bool,
    /// Write the state space as a Graphviz graph
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
    /// In the graph, merge the states that agree on this expression or predicate. May be repeated
    #[arg(long, value_name = "FORMULA", requires = "dot")]
    project: Vec<String>,
}

fn explore(arguments: ExploreArguments, terminal: &Terminal) -> Status {
    let options = ExploreOptions {
        max_states: arguments.max_states,
        max_memory: arguments.max_memory,
        threads: arguments.threads,
        no_assertions: arguments.no_assertions,
        dot: arguments.dot,
        projection: arguments.project,
    };
    terminal.answer(terminal.project(arguments.model).explore(&options)?)
}

#[derive(Args)]
#[command(mut_arg("target", |it| it.help("Drive this target of hil.toml in step with the model")))]
pub struct AnimateArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// Send invalid calls to a physical target too. They may move actuators in forbidden ways
    #[arg(long)]
    allow_invalid: bool,
    #[command(flatten)]
    target: TargetArguments,
}

fn animate(arguments: AnimateArguments, terminal: &Terminal) -> Status {
    let (mut stdin, is_json) = (io::stdin(), terminal.output.is_json);
    let input = match stdin.is_terminal() && !is_json {
        true => Input::Prompt(prompt::lines),
        false => Input::Script(&mut stdin),
    };
    let target = arguments.target.target(arguments.allow_invalid);
    let options = AnimateOptions { target, keeps_replies: is_json };
    terminal.answer(terminal.project(arguments.model).animate(input, &options)?)
}
