//! What a change of the model does to its tests.

use std::path::Path;

use hil_bind::Interface;
use hil_model::Instance;
use hil_run::runner::RunOptions;
use hil_run::triage::{Diff, Version};
use hil_suite::Suite;

use crate::answer::Answer;
use crate::context::Context;
use crate::error::Error;
use crate::generate::options::GenerateOptions;
use crate::generate::stages::generate_quietly;
use crate::load::Loaded;
use crate::project::Project;

/// One of the two models. It need not be one that firmware can be bound to.
struct Side {
    instance: Instance,
    interface: Option<Interface>,
    suite: Suite,
    options: RunOptions,
}

impl Side {
    fn new(
        loaded: &Loaded,
        instance: &Instance,
        given: &GenerateOptions,
        context: &Context,
    ) -> Result<Side, Error> {
        let (instance, options) = loaded.suite_options(instance, given, Default::default())?;
        let suite = generate_quietly(&instance, &options, context)?;
        let interface = loaded.interface(&instance).ok();
        let options = loaded.run_options(&instance, &suite)?;
        Ok(Side { instance, interface, suite, options })
    }

    fn version(&self) -> Version<'_> {
        let Side { instance, interface, suite, options } = self;
        Version { instance, interface: interface.as_ref(), suite, options }
    }
}

impl Project {
    /// What has changed since the model `old`, in classes, expectations, oracles and the firmware.
    /// The exit status is 1 if anything has.
    pub fn diff(&self, old: &Path, options: &GenerateOptions) -> Result<Answer, Error> {
        self.with_loaded(|loaded| {
            let new = Side::new(&loaded, &self.instance(&loaded)?, options, &self.context)?;
            let (model, suite) = (&new.instance.model, &new.suite);
            self.context.diagnostics(&hil_report::suite::warnings(model, suite), &model.sources);
            let diff = self.changes_since(old, &loaded, new.version(), options)?;
            let text = hil_report::diff::text(&diff, suite);
            Ok(Answer::new(text, hil_report::diff::json(&diff, suite)).failing_if(!diff.is_empty()))
        })
    }

    pub(crate) fn changes_since(
        &self,
        old: &Path,
        loaded: &Loaded,
        new: Version,
        options: &GenerateOptions,
    ) -> Result<Diff, Error> {
        self.context.cancel.check()?;
        let earlier = loaded.earlier(old, self.context.model_bounds())?;
        let old = Side::new(&earlier, &earlier.choose()?.instance, options, &self.context)?;
        Ok(Diff::new(old.version(), new)?)
    }
}
