//! Makes the calls of a saved trace again.

use std::path::{Path, PathBuf};

use hil_model::{Diagnostic, Instance, did_you_mean};
use hil_run::rig::{BoardSettings, Replay};
use hil_run::store::{Origin, last_results};
use hil_run::triage::{Script, prob2trace};

use crate::error::Error;
use crate::files::read_file;
use crate::job::Job;
use crate::outcome::{Layout, Outcome};
use crate::project::Project;
use crate::run::options::{StoreOptions, VerdictOptions};
use crate::run::recording::Recording;
use crate::target::{Target, announce};

/// The calls to make again.
#[derive(Clone, Debug)]
pub enum Trace {
    /// A `.prob2trace` file, as hil or ProB saved it.
    File(PathBuf),
    /// The calls that a test made when it last ran.
    Test {
        /// The test's id.
        id: String,
        /// The store to find it in. The default is the settings'.
        store: Option<PathBuf>,
    },
}

/// For [`Project::replay`].
#[derive(Clone, Debug, Default)]
pub struct ReplayOptions {
    /// What to test.
    pub target: Target,
    /// If the calls fail, look for the fewest and simplest that still do.
    pub shrink: bool,
    /// Write the calls, or what is left of them, as a `.prob2trace` file.
    pub save: Option<PathBuf>,
    /// Strictness, shrinking and reports.
    pub verdict: VerdictOptions,
}

impl Project {
    /// Makes the calls of a trace on a target, and judges them.
    pub fn replay(&self, trace: &Trace, options: &ReplayOptions) -> Result<Outcome, Error> {
        let (context, store) = (&self.context, StoreOptions::default());
        Recording::new(Origin::Replay, &store, self.store(), &options.verdict, context).of(
            |recording| {
                let mut loaded = self.read()?;
                recording.set_strictness(loaded.settings.is_strict());
                let (target, mut link) = loaded.resolve(&options.target)?;
                let mut job = Job::without_suite(loaded)?;
                let read = match trace {
                    Trace::File(path) => from_file(path, &job.instance),
                    Trace::Test { id, store } => {
                        from_store(id, store.as_ref().unwrap_or(&recording.store), &job.instance)
                    }
                };
                let (id, script) =
                    read.map_err(|error| job.instance.model.sources.reject(error))?;
                if script.may_end_invalid {
                    job.read_oracles(&self.context)?;
                }
                link.stop = context.connecting();
                announce(&target, &link, context);

                let triage = recording.triage(self.replay_command(&options.target));
                let board =
                    BoardSettings { name: link.name.clone(), target, rerun: String::new(), triage };
                let replay =
                    Replay { id, script, shrinks: options.shrink, save: options.save.clone() };
                let record = job.on_board(link, board).replay(recording.head.clone(), replay);
                Ok(recording.save(record, Layout::Replay))
            },
        )
    }
}

/// The calls to make, and a name for them.
fn from_file(path: &Path, instance: &Instance) -> Result<(String, Script), Diagnostic> {
    let origin = path.display().to_string();
    if path.metadata().is_ok_and(|file| file.len() > prob2trace::MAX_BYTES) {
        let message = format!("{origin} has more than {} MiB", prob2trace::MAX_BYTES >> 20);
        return Err(Diagnostic::error(message).help("save a shorter trace"));
    }
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok((name, prob2trace::read(instance, &origin, &read_file(path)?)?))
}

fn from_store(id: &str, store: &Path, instance: &Instance) -> Result<(String, Script), Diagnostic> {
    let stored = last_results(store, &instance.model.name, None)?;
    let last = stored.iter().find(|last| last.result.id == id).ok_or_else(|| {
        let help = did_you_mean(id, stored.iter().map(|last| &*last.result.id));
        Diagnostic::error(format!("{} has no result of a test {id:?}", store.display()))
            .help(help.as_deref().unwrap_or("`hil report` names the tests that failed"))
    })?;
    Ok((id.to_owned(), Script::of(instance, &last.result)?))
}
