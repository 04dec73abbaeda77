//! Runs the jobs of `hil.toml` on all their boards at once.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hil_link::LinkOptions;
use hil_model::{Diagnostic, Severity};
use hil_run::rig::{self, BoardSettings, Rig};
use hil_run::runner::Filter;
use hil_run::store::{Origin, Store};

use crate::context::Context;
use crate::error::Error;
use crate::generate::options::{GenerateOptions, SuiteSource};
use crate::job::Job;
use crate::outcome::{Layout, Outcome};
use crate::project::Project;
use crate::run::options::{StoreOptions, VerdictOptions};
use crate::run::recording::Recording;
use crate::settings::Settings;
use crate::settings::jobs::JobBoard;
use crate::settings::rig::JobSettings;
use crate::target::Target;

/// For [`run_rig`]. What is left out here comes from `[rig]` in the settings.
#[derive(Clone, Debug, Default)]
pub struct RigOptions {
    /// The jobs to run. The default is all.
    pub jobs: Vec<String>,
    /// Finish the last run of these jobs. If that is finished, start a new one.
    pub resume: bool,
    /// Stop after this long. What is not run by then cannot pass.
    pub budget: Option<Duration>,
    /// How often to run a failed test again. It stays failed, but may prove flaky.
    pub retries: Option<u8>,
    /// Arms physical targets for invalid calls. They may move actuators in forbidden ways.
    pub allow_invalid: bool,
    /// Strictness, shrinking and reports.
    pub verdict: VerdictOptions,
    /// The store, and shards.
    pub store: StoreOptions,
}

/// Runs the jobs under `[rig.jobs]` on all their boards at once. The settings are the context's,
/// or the nearest in or above the current folder.
pub fn run_rig(options: &RigOptions, context: &Context) -> Result<Outcome, Error> {
    let (started, here) = (Instant::now(), Path::new("."));
    let store = Settings::store_of(context.config(), here);
    Recording::new(Origin::Rig, &options.store, store, &options.verdict, context).of(|recording| {
        let settings = Settings::find(context.config(), here)?;
        let (own, chosen) = (settings.rig(), settings.jobs(&options.jobs)?);
        recording.set_strictness(own.strict.unwrap_or(settings.is_strict()));
        let all = settings.jobs(&[])?.into_iter().map(|(name, _)| name.to_owned());
        recording.head.jobs_left_out =
            all.filter(|name| chosen.iter().all(|it| it.0 != name)).collect();
        // A slip in the last job should not wait for the suites of the others.
        let boards: Vec<_> =
            chosen.iter().map(|(_, job)| settings.boards(job)).collect::<Result<_, _>>()?;
        let config = context.config.clone().unwrap_or_else(|| settings.folder().join("hil.toml"));
        let jobs = Jobs { config, options, recording, context };
        let jobs =
            chosen.into_iter().zip(boards).map(|((name, it), boards)| jobs.job(name, it, boards));
        let jobs = jobs.collect::<Result<_, _>>()?;

        let budget = options.budget.or(own.budget.map(|it| it.0));
        let rig = Rig {
            store: recording.store.clone(),
            needs_store: true,
            resumes: options.resume,
            retries: options.retries.unwrap_or(own.retries).into(),
            deadline: budget.and_then(|budget| started.checked_add(budget)),
            lock_wait: own.lock_wait.0,
            stop: context.connecting(),
        };
        let outcome = recording.run(&rig, jobs, Layout::Rig);
        if let Some(Err(error)) = own.keep.map(|keep| Store::open(&rig.store)?.forget(keep.get())) {
            context.problems([Diagnostic { severity: Severity::Warning, ..error.into() }]);
        }
        outcome
    })
}

/// What the jobs of one run share.
struct Jobs<'a> {
    config: PathBuf,
    options: &'a RigOptions,
    recording: &'a Recording<'a>,
    context: &'a Context,
}

impl Jobs<'_> {
    fn job(
        &self,
        name: &str,
        settings: &JobSettings,
        boards: Vec<JobBoard>,
    ) -> Result<rig::Job, Error> {
        let Jobs { config, options, recording, context } = self;
        let allow_invalid = options.allow_invalid;
        let in_folder = |path: &PathBuf| config.parent().unwrap_or(config).join(path);
        let own_context = Context { config: Some(config.clone()), ..Context::clone(context) };
        let project = Project::with_context(in_folder(&settings.model), own_context);
        let mut loaded = project.read()?;
        // The job's level replaces the model's, and unlike `--level` leaves its `strategies` alone.
        loaded.own.level = settings.level.or(loaded.own.level);
        let folder = loaded.settings.folder();
        boards.iter().try_for_each(|board| loaded.fit(&board.target, &folder))?;
        let stored = settings.suite.as_ref().map(in_folder).map(SuiteSource::Stored);
        let job = Job::new(loaded, &stored.clone().unwrap_or_default(), context)?;
        context.note(&hil_report::suite::totals(&job.instance.model, &job.suite));

        let level = GenerateOptions { level: settings.level, ..GenerateOptions::default() };
        let suite = stored.unwrap_or(SuiteSource::Generated(level));
        let board = |JobBoard { name, target_name, mut target }| {
            target.allow_invalid |= allow_invalid;
            let named = Target { allow_invalid, ..Target::named(target_name) };
            let triage = recording.triage(project.replay_command(&named));
            BoardSettings { name, target, rerun: project.rerun_command(&suite, &named), triage }
        };
        let link = LinkOptions {
            base_dir: job.loaded.settings.folder(),
            machine: job.instance.model.name.to_string(),
            ..LinkOptions::default()
        };
        Ok(rig::Job {
            filter: Filter { operations: settings.operations.clone(), ..Filter::default() },
            is_spread: settings.is_spread(),
            ..job.on(name.to_owned(), link, boards.into_iter().map(board).collect())
        })
    }
}
