//! `hil replay`.

use std::path::{Path, PathBuf};

use clap::Args;
use hil::settings::Project;
use hil_model::{Diagnostic, Instance, did_you_mean};
use hil_run::rig::{BoardSettings, Replay};
use hil_run::store::Origin;
use hil_run::triage::{Script, prob2trace};

use crate::arguments::{ModelArguments, StrictArguments};
use crate::commands::{Status, load, usual_store};
use crate::job::{Job, ShrinkArguments};
use crate::output::{Output, read_file};
use crate::progress::announce;
use crate::recording::{RecordArguments, Recording};
use crate::reports::ReportArguments;
use crate::rerun::command_line;
use crate::signals::stop_on_signal;
use crate::target::TargetArguments;

#[derive(Args)]
pub struct ReplayArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// A .prob2trace file, as hil or ProB saved it
    #[arg(required_unless_present = "test", conflicts_with = "test")]
    trace: Option<PathBuf>,
    /// Instead, the calls that this test made when it last ran
    #[arg(long, value_name = "ID")]
    test: Option<String>,
    /// The store to find that test in [default: .hil/runs.sqlite beside hil.toml]
    #[arg(long, value_name = "FILE", requires = "test")]
    store: Option<PathBuf>,
    /// If the calls fail, look for the fewest and simplest that still do
    #[arg(long)]
    shrink: bool,
    #[command(flatten)]
    shrinking: ShrinkArguments,
    /// Write the calls, or what is left of them, as a .prob2trace file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Make an invalid last call on a physical target too. It may move actuators in forbidden ways
    #[arg(long)]
    allow_invalid: bool,
    #[command(flatten)]
    strict: StrictArguments,
    #[command(flatten)]
    target: TargetArguments,
    #[command(flatten)]
    reports: ReportArguments,
}

pub fn replay(arguments: &ReplayArguments, config: Option<&Path>, output: &Output) -> Status {
    let store = usual_store(&arguments.model, config);
    Recording::new(Origin::Replay, &RecordArguments::default(), store, &arguments.reports, output)
        .of(|recording| {
            let project = load(&arguments.model, config, output)?;
            recording.head.is_strict = arguments.strict.or(project.settings.is_strict());
            let (mut target, mut link) =
                arguments.target.resolve(&project.settings, Some(&project.model.name))?;
            target.allow_invalid |= arguments.allow_invalid;
            let mut job = Job::without_suite(project)?;
            let (id, script) = script(arguments, &job.project, &job.instance)
                .map_err(|error| job.instance.model.sources.reject(error))?;
            if script.may_end_invalid {
                job.options = job.project.judging(&job.instance)?;
            }
            link.stop = stop_on_signal(output);
            announce(&target, &link, output);

            let armed = if arguments.allow_invalid { " --allow-invalid" } else { "" };
            let again = command_line(
                "replay",
                &arguments.model,
                config,
                arguments.target.words().into_iter(),
            );
            let triage = arguments.shrinking.triage(&recording.store, again + armed);
            let board =
                BoardSettings { name: link.name.clone(), target, rerun: String::new(), triage };
            let replay =
                Replay { id, script, shrinks: arguments.shrink, save: arguments.save.clone() };
            let record = job.on_board(link, board).replay(recording.head.clone(), replay);
            recording.save_and_conclude(record, |outcome| {
                output.result(
                    || hil_report::run::replayed(outcome),
                    || hil_report::json::run(outcome),
                );
            })
        })
}

/// The calls to make, and a name for them.
fn script(
    arguments: &ReplayArguments,
    project: &Project,
    instance: &Instance,
) -> Result<(String, Script), Diagnostic> {
    if let Some(path) = &arguments.trace {
        let origin = path.display().to_string();
        if path.metadata().is_ok_and(|file| file.len() > prob2trace::MAX_BYTES) {
            let message = format!("{origin} has more than {} MiB", prob2trace::MAX_BYTES >> 20);
            return Err(Diagnostic::error(message).help("save a shorter trace"));
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        return Ok((name, prob2trace::read(instance, &origin, &read_file(path)?)?));
    }
    let (id, store) = (arguments.test.clone().unwrap_or_default(), arguments.store.clone());
    let store = store.unwrap_or_else(|| project.settings.store());
    let stored = hil_run::store::last_results(&store, &instance.model.name, None)?;
    let last = stored.iter().find(|last| last.result.id == id).ok_or_else(|| {
        let help = did_you_mean(&id, stored.iter().map(|last| &*last.result.id));
        Diagnostic::error(format!("{} has no result of a test {id:?}", store.display()))
            .help(help.as_deref().unwrap_or("`hil report` names the tests that failed"))
    })?;
    Ok((id, Script::of(instance, &last.result)?))
}
