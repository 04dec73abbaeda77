//! All that running a model's tests needs, but for a target.

use std::path::Path;
use std::time::Duration;

use clap::Args;
use hil::settings::Project;
use hil_bind::Interface;
use hil_model::{Diagnostic, Instance, Rejected, Sources};
use hil_run::rig::BoardSettings;
use hil_run::runner::{Filter, RunOptions, Runner};
use hil_run::triage::Triage;
use hil_suite::Suite;

use crate::commands::suite::{StrategyArguments, read_suite};
use crate::output::Output;

#[derive(Args)]
pub struct ShrinkArguments {
    /// How long to shrink failures on a target, all together. With 0s, nothing is run again
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = humantime::parse_duration)]
    shrink_time: Duration,
}

impl ShrinkArguments {
    /// Traces go to a folder beside the `store`. `replay` is the command for one, less its path.
    pub fn triage(&self, store: &Path, replay: String) -> Triage {
        let here = std::env::current_dir().unwrap_or_default();
        let folder = store.strip_prefix(here).unwrap_or(store).with_file_name("failures");
        Triage { time: self.shrink_time, folder, replay }
    }
}

pub struct Job {
    pub project: Project,
    pub instance: Instance,
    pub interface: Interface,
    pub suite: Suite,
    pub options: RunOptions,
}

impl Job {
    /// Generates the suite unless one is `stored`, and warns of stale oracles.
    pub fn new(
        project: Project,
        stored: Option<&Path>,
        strategy: &StrategyArguments,
        output: &Output,
    ) -> Result<Job, Rejected> {
        let instance = project.fixed_instance()?;
        let interface = project.interface(&instance)?;
        let (instance, suite) = match stored {
            Some(path) => {
                project.stored_suite(&read_suite(path)?, &path.display().to_string(), &instance)?
            }
            None => strategy.suite(&project, instance, output)?,
        };
        let options = project.run_options(&instance, &suite)?;
        let warning = |stale| {
            Diagnostic::warning(stale)
                .help("decide again with `hil oracle`, or use its `renew` or `remove`")
        };
        let warnings: Vec<_> = options.oracles.warnings().into_iter().map(warning).collect();
        output.diagnostics(&warnings, &Sources::default());
        Ok(Job { project, instance, interface, suite, options })
    }

    /// For calls that come from elsewhere. It has no oracles yet.
    pub fn without_suite(project: Project) -> Result<Job, Rejected> {
        let instance = project.fixed_instance()?;
        let interface = project.interface(&instance)?;
        Ok(Job {
            project,
            instance,
            interface,
            suite: Suite::default(),
            options: RunOptions::default(),
        })
    }

    pub fn runner(&self) -> Runner<'_> {
        let Job { instance, interface, suite, options, .. } = self;
        Runner { instance, interface, suite, options }
    }

    /// `link`, with what the model asks of the firmware.
    pub fn link(&self, link: hil_link::LinkOptions) -> hil_link::LinkOptions {
        let deadline =
            self.project.own.deadline_ms.map(|ms| Duration::from_millis(ms.get().into()));
        hil_link::LinkOptions {
            interface_hash: self.interface.hash(),
            step_deadline: deadline.unwrap_or(link.step_deadline),
            ..link
        }
    }

    /// All its tests, on these boards.
    pub fn on(
        self,
        name: String,
        link: hil_link::LinkOptions,
        boards: Vec<BoardSettings>,
    ) -> hil_run::rig::Job {
        let link = self.link(link);
        let Job { project, instance, interface, suite, options } = self;
        hil_run::rig::Job {
            name,
            instance,
            interface,
            suite,
            options,
            filter: Filter::default(),
            missing_operations: project.missing_operations,
            link,
            boards,
            is_spread: true,
        }
    }

    /// The same, on one.
    pub fn on_board(self, link: hil_link::LinkOptions, board: BoardSettings) -> hil_run::rig::Job {
        let name = format!("{} on {}", self.instance.model.name, board.name);
        self.on(name, link, vec![board])
    }
}
