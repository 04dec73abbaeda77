//! What is plugged in, and what each target lacks.

use std::path::Path;

use hil_run::store::Conclusion;
use hil_target::doctor::{Devices, examine, handshake};

use crate::answer::Answer;
use crate::context::Context;
use crate::error::Error;
use crate::project::Project;
use crate::settings::Settings;
use crate::stack::on_large_stack;
use crate::target::Target;

/// Lists ports and probes, and checks tools and permissions. With a `target` or a `model`, it also
/// checks the handshake, and that the firmware has the model's interface.
pub fn doctor(model: Option<&Path>, target: &Target, context: &Context) -> Result<Answer, Error> {
    on_large_stack(|| {
        let (machine, hash, settings) = match model {
            Some(path) => {
                let loaded = Project::with_context(path, context.clone()).read()?;
                let hash = loaded.interface(&loaded.choose()?.instance)?.hash();
                (Some(loaded.model.name.to_string()), Some(hash), loaded.settings)
            }
            None => (None, None, Settings::find(context.config(), Path::new("."))?),
        };
        let report = if machine.is_some() || target.is_given() {
            let (target, link) = target.resolve(&settings, machine.as_deref())?;
            let mut report = examine(&Devices::scan(), [(&link.name, &target)], &link.base_dir);
            report.findings.extend(handshake(&target, link, hash));
            report
        } else {
            examine(&Devices::scan(), settings.targets(), &settings.folder())
        };
        let conclusion =
            if report.problems() > 0 { Conclusion::NoVerdict } else { Conclusion::Passed };
        let (text, json) = (report.to_string(), serde_json::json!(report));
        Ok(Answer { text, json, exit_status: conclusion.exit_status() })
    })
}
