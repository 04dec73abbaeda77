//! What is plugged in, and what each target lacks.

use std::path::Path;

use hil_run::store::Conclusion;
use hil_target::doctor::{Devices, Report, examine, handshake};

use crate::answer::Answer;
use crate::context::Context;
use crate::error::Error;
use crate::load::Loaded;
use crate::project::Project;
use crate::settings::Settings;
use crate::stack::on_large_stack;
use crate::target::Target;
use crate::trial::try_mapping;

/// Lists ports and probes, and checks tools and permissions. With a `target` or a `model`, it also
/// checks the handshake, and that the firmware has the model's interface. A device with a
/// mapping gets one valid call of each operation instead.
pub fn doctor(model: Option<&Path>, target: &Target, context: &Context) -> Result<Answer, Error> {
    on_large_stack(|| {
        let report = match model {
            Some(path) => {
                with_model(Project::with_context(path, context.clone()).read()?, target, context)?
            }
            None => without_model(&Settings::find(context.config(), Path::new("."))?, target)?,
        };
        let conclusion =
            if report.problems() > 0 { Conclusion::NoVerdict } else { Conclusion::Passed };
        let (text, json) = (report.to_string(), serde_json::json!(report));
        Ok(Answer { text, json, exit_status: conclusion.exit_status() })
    })
}

fn with_model(mut loaded: Loaded, target: &Target, context: &Context) -> Result<Report, Error> {
    let (target, link) = loaded.resolve(target)?;
    let mut report = examine(&Devices::scan(), [(&link.name, &target)], &link.base_dir);
    report.findings.extend(match target.mapping {
        Some(_) => try_mapping(loaded, &target, link, context)?,
        None => {
            handshake(&target, link, Some(loaded.interface(&loaded.choose()?.instance)?.hash()))
        }
    });
    Ok(report)
}

fn without_model(settings: &Settings, target: &Target) -> Result<Report, Error> {
    if !target.is_given() {
        return Ok(examine(&Devices::scan(), settings.targets(), &settings.folder()));
    }
    let (target, link) = target.resolve(settings, None)?;
    if target.mapping.is_some() {
        return Err(Error::new("a mapping can be tried only with its model", "give the model too"));
    }
    let mut report = examine(&Devices::scan(), [(&link.name, &target)], &link.base_dir);
    report.findings.extend(handshake(&target, link, None));
    Ok(report)
}
