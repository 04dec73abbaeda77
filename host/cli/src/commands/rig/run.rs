//! `hil rig`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use hil::settings::Settings;
use hil::settings::rig::{JobBoard, JobSettings, Period};
use hil_model::{Diagnostic, Rejected, Severity, Sources};
use hil_run::rig::{BoardSettings, Failure, Finished, Rig};
use hil_run::runner::Filter;
use hil_run::store::{Ending, Origin, Outcome, Store};

use crate::arguments::{Bounds, ModelArguments, StrictArguments};
use crate::commands::suite::StrategyArguments;
use crate::commands::{RIG_FAILED, Status, load};
use crate::job::{Job, ShrinkArguments};
use crate::output::Output;
use crate::progress::Progress;
use crate::recording::{RecordArguments, Recording};
use crate::reports::ReportArguments;
use crate::rerun::command_line;
use crate::signals::stop_on_signal;

#[derive(Args)]
pub struct RigArguments {
    /// The jobs to run [default: all under `[rig.jobs]`]
    #[arg(value_name = "JOB")]
    jobs: Vec<String>,
    /// Finish the last run of these jobs. If that is finished, start a new one
    #[arg(long)]
    resume: bool,
    /// Stop after this long, such as 45m or 6h. What is not run by then cannot pass
    #[arg(long, value_name = "TIME")]
    budget: Option<Period>,
    /// How often to run a failed test again. It stays failed, but may prove flaky [default: 1]
    #[arg(long, value_name = "N")]
    retries: Option<u8>,
    #[command(flatten)]
    strict: StrictArguments,
    /// Run invalid tests on physical targets too. They may move actuators in forbidden ways
    #[arg(long)]
    allow_invalid: bool,
    /// Use other defaults than 32-bit integers and deferred sets of 3
    #[arg(long)]
    bounds: Option<Bounds>,
    #[command(flatten)]
    shrinking: ShrinkArguments,
    /// Show every test that does not pass, not only one for each finding
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    reports: ReportArguments,
    #[command(flatten)]
    record: RecordArguments,
}

pub fn rig(arguments: &RigArguments, config: Option<&Path>, output: &Output) -> Status {
    let (started, here) = (Instant::now(), Path::new("."));
    let store = Settings::store_of(config, here);
    Recording::new(Origin::Rig, &arguments.record, store, &arguments.reports, output).of(
        |recording| {
            let settings = Settings::find(config, here)?;
            let config = config.map_or_else(|| settings.folder().join("hil.toml"), Path::to_owned);
            let (own, chosen) = (settings.rig(), settings.jobs(&arguments.jobs)?);
            recording.head.is_strict =
                arguments.strict.or(own.strict.unwrap_or(settings.is_strict()));
            let all = settings.jobs(&[])?.into_iter().map(|(name, _)| name.to_owned());
            recording.head.jobs_left_out =
                all.filter(|name| chosen.iter().all(|it| it.0 != name)).collect();
            // A slip in the last job should not wait for the suites of the others.
            let boards: Vec<_> =
                chosen.iter().map(|(_, job)| settings.boards(job)).collect::<Result<_, _>>()?;
            let mut jobs = Vec::new();
            for ((name, job), boards) in chosen.into_iter().zip(boards) {
                jobs.push(self::job(arguments, &config, name, job, boards, recording)?);
            }

            let rig = Rig {
                store: recording.store.clone(),
                needs_store: true,
                resumes: arguments.resume,
                retries: arguments.retries.unwrap_or(own.retries).into(),
                deadline: arguments
                    .budget
                    .or(own.budget)
                    .and_then(|budget| started.checked_add(budget.0)),
                lock_wait: own.lock_wait.0,
                stop: stop_on_signal(output),
            };
            let status = run_jobs(&rig, jobs, recording, |outcome| {
                output.result(
                    || hil_report::rig::summary(outcome, arguments.verbose),
                    || hil_report::json::rig(outcome),
                );
                if outcome.runs[0].ending != Ending::Finished {
                    output.progress("the same command with `--resume` finishes this run\n");
                }
            });
            if let Some(Err(error)) =
                own.keep.map(|keep| Store::open(&rig.store)?.forget(keep.get()))
            {
                let warning = Diagnostic { severity: Severity::Warning, ..error.into() };
                output.diagnostics(&[warning], &Sources::default());
            }
            status
        },
    )
}

/// `show` prints the outcome.
pub fn run_jobs(
    rig: &Rig,
    jobs: Vec<hil_run::rig::Job>,
    recording: &mut Recording,
    show: impl FnOnce(&Outcome),
) -> Status {
    let output = recording.output;
    let mut progress = Progress::new(output, recording.head.origin, rig.resumes);
    let finished = rig.run(&mut recording.head, jobs, &mut |event| progress.show(event));
    drop(progress);
    match finished {
        Ok(Finished { record, stored }) => recording.conclude(record, stored, show),
        Err(Failure::Refused(error)) => Err(error.into()),
        Err(Failure::Broken(error)) => {
            recording.head.unwritten.push(error.clone().into());
            recording.stop_short();
            let rejected = Rejected::from(error);
            output.diagnostics(&rejected.diagnostics, &rejected.sources);
            output.result(String::new, || hil_report::json::rejection(&rejected));
            Ok(RIG_FAILED)
        }
    }
}

fn job(
    arguments: &RigArguments,
    config: &Path,
    name: &str,
    settings: &JobSettings,
    boards: Vec<JobBoard>,
    recording: &Recording,
) -> Result<hil_run::rig::Job, Rejected> {
    let output = recording.output;
    let in_folder = |path: &PathBuf| config.parent().unwrap_or(config).join(path);
    let model = ModelArguments { model: in_folder(&settings.model), bounds: arguments.bounds };
    let stored = settings.suite.as_ref().map(in_folder);
    let mut project = load(&model, Some(config), output)?;
    project.own.level = settings.level.or(project.own.level);
    let job = Job::new(project, stored.as_deref(), &StrategyArguments::default(), output)?;
    output.progress(&hil_report::suite::totals(&job.instance.model, &job.suite));

    let level = settings.level.filter(|_| stored.is_none());
    let suite = [
        ("--suite", stored.map(|path| path.display().to_string())),
        ("--level", level.map(|level| format!("{level:?}").to_lowercase())),
    ];
    let board = |JobBoard { name, target_name, mut target }| {
        target.allow_invalid |= arguments.allow_invalid;
        let command = |name, own: &[(&'static str, Option<String>)]| {
            let flags = own.iter().cloned().chain([("--target", Some(target_name.clone()))]);
            let armed = if arguments.allow_invalid { " --allow-invalid" } else { "" };
            command_line(name, &model, Some(config), flags) + armed
        };
        let triage = arguments.shrinking.triage(&recording.store, command("replay", &[]));
        BoardSettings { name, target, rerun: command("run", &suite) + " --test", triage }
    };
    let link = hil_link::LinkOptions {
        base_dir: job.project.settings.folder(),
        machine: job.instance.model.name.to_string(),
        ..Default::default()
    };
    Ok(hil_run::rig::Job {
        filter: Filter { operations: settings.operations.clone(), ..Filter::default() },
        is_spread: settings.is_spread(),
        ..job.on(name.to_owned(), link, boards.into_iter().map(board).collect())
    })
}
