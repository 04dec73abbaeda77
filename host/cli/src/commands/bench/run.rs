//! `hil run`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use hil_model::Rejected;
use hil_run::rig::{BoardSettings, Rig};
use hil_run::runner::Filter;
use hil_run::store::Origin;

use crate::arguments::{ModelArguments, StrictArguments};
use crate::commands::rig::run_jobs;
use crate::commands::suite::{StrategyArguments, diff_with};
use crate::commands::{Status, load, usual_store};
use crate::job::{Job, ShrinkArguments};
use crate::output::Output;
use crate::progress::announce;
use crate::recording::{RecordArguments, Recording};
use crate::reports::ReportArguments;
use crate::rerun::command_line;
use crate::signals::stop_on_signal;
use crate::target::TargetArguments;

#[derive(Args)]
pub struct RunArguments {
    #[command(flatten)]
    pub model: ModelArguments,
    /// Run a stored suite, if it is for this model, instead of generating one
    #[arg(long, value_name = "FILE", conflicts_with = "strategy")]
    pub suite: Option<PathBuf>,
    #[command(flatten)]
    pub strategy: StrategyArguments,
    /// Run only the tests of this operation. May be repeated
    #[arg(long, value_name = "NAME")]
    pub operation: Vec<String>,
    /// Run only this test. May be repeated
    #[arg(long, value_name = "ID")]
    pub test: Vec<String>,
    /// Run only the tests that the change from this earlier model bears on, as `hil diff` finds them
    #[arg(long, value_name = "OLD", conflicts_with = "suite")]
    pub affected_since: Option<PathBuf>,
    /// Run invalid tests on a physical target too. They may move actuators in forbidden ways
    #[arg(long)]
    pub allow_invalid: bool,
    /// Run each test from a reset, in the order of the suite
    #[arg(long)]
    pub no_chain: bool,
    #[command(flatten)]
    pub strict: StrictArguments,
    #[command(flatten)]
    pub shrinking: ShrinkArguments,
    /// Show every test that does not pass, not only one for each finding
    #[arg(long, short)]
    pub verbose: bool,
    #[command(flatten)]
    pub target: TargetArguments,
    #[command(flatten)]
    pub reports: ReportArguments,
    #[command(flatten)]
    pub record: RecordArguments,
}

pub fn run(arguments: &RunArguments, config: Option<&Path>, output: &Output) -> Status {
    let store = usual_store(&arguments.model, config);
    Recording::new(Origin::Run, &arguments.record, store, &arguments.reports, output).of(
        |recording| {
            let project = load(&arguments.model, config, output)?;
            recording.head.is_strict = arguments.strict.or(project.settings.is_strict());
            let (mut target, link) =
                arguments.target.resolve(&project.settings, Some(&project.model.name))?;
            target.allow_invalid |= arguments.allow_invalid;
            let mut job =
                Job::new(project, arguments.suite.as_deref(), &arguments.strategy, output)?;
            job.options.is_chained &= !arguments.no_chain;
            output.progress(&hil_report::suite::totals(&job.instance.model, &job.suite));
            let filter = filter(arguments, &job)?;

            announce(&target, &link, output);
            let [rerun, replay] = commands(arguments, config);
            let triage = arguments.shrinking.triage(&recording.store, replay);
            let board = BoardSettings { name: link.name.clone(), target, rerun, triage };
            let rig = Rig {
                store: recording.store.clone(),
                needs_store: false,
                resumes: false,
                retries: 0,
                deadline: None,
                lock_wait: Duration::ZERO,
                stop: stop_on_signal(output),
            };
            let job = hil_run::rig::Job { filter, ..job.on_board(link, board) };
            run_jobs(&rig, vec![job], recording, |outcome| {
                output.result(
                    || hil_report::run::summary(outcome, arguments.verbose),
                    || hil_report::json::run(outcome),
                );
            })
        },
    )
}

fn filter(arguments: &RunArguments, job: &Job) -> Result<Filter, Rejected> {
    let Job { project, instance, interface, suite, options } = job;
    let diff = arguments.affected_since.as_ref().map(|old| {
        let new = hil_run::triage::Version { instance, interface: Some(interface), suite, options };
        diff_with(old, arguments.model.bounds, (project, new), &arguments.strategy)
    });
    Ok(Filter {
        operations: arguments.operation.clone(),
        tests: arguments.test.clone(),
        affected: diff.transpose()?.map(|diff| diff.affected),
    })
}

/// Those that run one test, less its id, and that replay a trace, less its path.
fn commands(arguments: &RunArguments, config: Option<&Path>) -> [String; 2] {
    let suite = ("--suite", arguments.suite.as_ref().map(|path| path.display().to_string()));
    let flags =
        [suite].into_iter().chain(arguments.strategy.words()).chain(arguments.target.words());
    let armed = if arguments.allow_invalid { " --allow-invalid" } else { "" };
    [
        format!("{}{armed} --test", command_line("run", &arguments.model, config, flags)),
        command_line("replay", &arguments.model, config, arguments.target.words().into_iter())
            + armed,
    ]
}
