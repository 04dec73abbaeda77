//! All that running a model's tests needs, but for a target.

use std::time::Duration;

use hil_bind::Interface;
use hil_link::LinkOptions;
use hil_model::{Diagnostic, Instance};
use hil_run::rig::BoardSettings;
use hil_run::runner::{Filter, RunOptions, Runner};
use hil_suite::{Kind, Suite};

use crate::context::Context;
use crate::error::Error;
use crate::generate::options::{GenerateOptions, SuiteSource};
use crate::generate::stages::generate_quietly;
use crate::load::Loaded;

pub struct Job {
    pub loaded: Loaded,
    pub instance: Instance,
    pub interface: Interface,
    pub suite: Suite,
    pub options: RunOptions,
}

impl Job {
    /// Generates or reads the suite, and warns of stale oracles.
    pub fn new(loaded: Loaded, source: &SuiteSource, context: &Context) -> Result<Job, Error> {
        let Job { loaded, instance, interface, .. } = Job::without_suite(loaded)?;
        let (instance, mut suite) = match source {
            SuiteSource::Stored(path) => loaded.stored_suite(path, &instance)?,
            SuiteSource::Generated(options) => loaded.suite(&instance, options, context)?,
        };
        let options = loaded.run_options(&instance, &suite)?;
        // No device can be sent an invalid argument that its registers cannot hold.
        suite.keep_carried(|test, class| {
            class.kind == Kind::Valid || loaded.can_carry(class.operation, &test.route.arguments)
        });
        let warning = |stale| {
            Diagnostic::warning(stale)
                .help("decide again with `hil oracle`, or use its `renew` or `remove`")
        };
        context.problems(options.oracles.warnings().into_iter().map(warning));
        Ok(Job { loaded, instance, interface, suite, options })
    }

    /// For calls that come from elsewhere. It has no oracles yet.
    pub fn without_suite(loaded: Loaded) -> Result<Job, Error> {
        let instance = loaded.fixed_instance()?;
        let interface = loaded.interface(&instance)?;
        let (suite, options) = Default::default();
        Ok(Job { loaded, instance, interface, suite, options })
    }

    /// Gives such a job its oracles. A suite is generated only if one of them speaks of a class.
    pub fn read_oracles(&mut self, context: &Context) -> Result<(), Error> {
        let Job { loaded, instance, .. } = &*self;
        self.options = if loaded.oracle_file()?.entries().all(|it| it.subject.class.is_none()) {
            loaded.run_options(instance, &Suite::default())?
        } else {
            let (instance, options) =
                loaded.suite_options(instance, &GenerateOptions::default(), Default::default())?;
            loaded.run_options(&instance, &generate_quietly(&instance, &options, context)?)?
        };
        Ok(())
    }

    pub fn runner(&self) -> Runner<'_> {
        let Job { instance, interface, suite, options, .. } = self;
        Runner { instance, interface, suite, options }
    }

    /// `link`, with what the model asks of the firmware.
    pub fn link(&self, link: LinkOptions) -> LinkOptions {
        let deadline = self.loaded.own.deadline_ms.map(|ms| Duration::from_millis(ms.get().into()));
        LinkOptions {
            interface_hash: self.interface.hash(),
            step_deadline: deadline.unwrap_or(link.step_deadline),
            ..link
        }
    }

    /// All its tests, on these boards.
    pub fn on(
        self,
        name: String,
        link: LinkOptions,
        boards: Vec<BoardSettings>,
    ) -> hil_run::rig::Job {
        let link = self.link(link);
        let Job { loaded, instance, interface, suite, options } = self;
        hil_run::rig::Job {
            name,
            instance,
            interface,
            suite,
            options,
            filter: Filter::default(),
            missing_operations: loaded.missing_operations,
            link,
            boards,
            is_spread: true,
        }
    }

    /// The same, on one.
    pub fn on_board(self, link: LinkOptions, board: BoardSettings) -> hil_run::rig::Job {
        let name = format!("{} on {}", self.instance.model.name, board.name);
        self.on(name, link, vec![board])
    }
}
