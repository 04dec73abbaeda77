//! All that running a model's tests needs, but for a target.

use std::path::Path;
use std::time::Duration;

use hil_bind::Interface;
use hil_generate::Suite;
use hil_model::{Diagnostic, Instance, Rejected, Sources};
use hil_runner::{Options, Runner};
use hil_settings::Project;

use crate::commands::suite::{StrategyArguments, read_suite};
use crate::output::Output;

pub struct Job {
    pub project: Project,
    pub instance: Instance,
    pub interface: Interface,
    pub suite: Suite,
    pub options: Options,
}

impl Job {
    /// Generates the suite unless one is `stored`, and warns of stale oracles.
    pub fn new(
        project: Project,
        stored: Option<&Path>,
        strategy: &StrategyArguments,
        output: &Output,
    ) -> Result<Job, Rejected> {
        let instance = project.pin_down()?;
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

    pub fn runner(&self) -> Runner<'_> {
        let Job { instance, interface, suite, options, .. } = self;
        Runner { instance, interface, suite, options }
    }

    pub fn adapt(&self, link: &mut hil_link::Options) {
        adapt(&self.project, &self.interface, link);
    }
}

/// As [`Job::adapt`], where there is no suite.
pub fn adapt(project: &Project, interface: &Interface, link: &mut hil_link::Options) {
    link.interface_hash = interface.hash();
    if let Some(deadline) = project.own.deadline_ms {
        link.step_deadline = Duration::from_millis(deadline.get().into());
    }
}
