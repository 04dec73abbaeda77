//! Runs a suite on one target.

use std::path::PathBuf;
use std::time::Duration;

use hil_run::rig::{self, BoardSettings, Rig};
use hil_run::runner::Filter;
use hil_run::store::Origin;
use hil_run::triage::Version;

use crate::error::Error;
use crate::generate::options::SuiteSource;
use crate::job::Job;
use crate::outcome::{Layout, Outcome};
use crate::project::Project;
use crate::run::options::{StoreOptions, VerdictOptions};
use crate::run::recording::Recording;
use crate::target::{Target, announce};

/// For [`Project::run`]. The default is what `hil run MODEL` does.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// What to test.
    pub target: Target,
    /// The tests.
    pub suite: SuiteSource,
    /// Run only the tests of these operations.
    pub operations: Vec<String>,
    /// Run only the tests with these ids.
    pub tests: Vec<String>,
    /// Run only the tests that the change from this earlier model bears on.
    pub affected_since: Option<PathBuf>,
    /// Run each test from a reset, in the order of the suite.
    pub no_chain: bool,
    /// Strictness, shrinking and reports.
    pub verdict: VerdictOptions,
    /// The store, and shards.
    pub store: StoreOptions,
}

impl Project {
    /// Runs the tests on a target, after building its firmware if the settings say how.
    pub fn run(&self, options: &RunOptions) -> Result<Outcome, Error> {
        let (context, store) = (&self.context, self.store());
        Recording::new(Origin::Run, &options.store, store, &options.verdict, context).of(
            |recording| {
                let mut loaded = self.read()?;
                recording.set_strictness(loaded.settings.is_strict());
                let (target, link) = loaded.resolve(&options.target)?;
                let mut job = Job::new(loaded, &options.suite, context)?;
                job.options.is_chained &= !options.no_chain;
                context.note(&hil_report::suite::totals(&job.instance.model, &job.suite));
                let filter = self.filter(&job, options)?;

                announce(&target, &link, context);
                let board = BoardSettings {
                    name: link.name.clone(),
                    target,
                    rerun: self.rerun_command(&options.suite, &options.target),
                    triage: recording.triage(self.replay_command(&options.target)),
                };
                let rig = Rig {
                    store: recording.store.clone(),
                    needs_store: false,
                    resumes: false,
                    retries: 0,
                    deadline: None,
                    lock_wait: Duration::ZERO,
                    stop: context.connecting(),
                };
                recording.run(
                    &rig,
                    vec![rig::Job { filter, ..job.on_board(link, board) }],
                    Layout::Run,
                )
            },
        )
    }

    fn filter(&self, job: &Job, given: &RunOptions) -> Result<Filter, Error> {
        let Job { loaded, instance, interface, suite, options } = job;
        let affected = match (&given.affected_since, &given.suite) {
            (None, _) => None,
            (Some(old), SuiteSource::Generated(strategy)) => {
                let new = Version { instance, interface: Some(interface), suite, options };
                Some(self.changes_since(old, loaded, new, strategy)?.affected)
            }
            (Some(_), SuiteSource::Stored(_)) => {
                let message = "the tests that a change bears on cannot be found in a stored suite";
                return Err(Error::new(message, "generate the suite, or run all of it"));
            }
        };
        Ok(Filter { operations: given.operations.clone(), tests: given.tests.clone(), affected })
    }
}
