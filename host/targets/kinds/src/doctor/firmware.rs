//! Asks a target's firmware who it is.

use crate::probe::{Board, Claim};
use hil_link::{Greeting, Image, LinkOptions, RigError, TargetSettings, greet};

use crate::doctor::{Finding, Status, target_topic};

/// Builds the firmware of `options.machine`, starts or opens the target, and shakes hands.
/// The interface is compared if a model gave `interface_hash`; the one in `options` is ignored.
pub fn handshake(
    settings: &TargetSettings,
    options: LinkOptions,
    interface_hash: Option<u64>,
) -> Vec<Finding> {
    let topic = target_topic(&options.name);
    // A virtual probe's board is blank until it is flashed, and is gone afterwards.
    let is_virtual = settings.probe.as_ref().is_some_and(|probe| probe.server.is_some());
    let board = if is_virtual { Board::Flash } else { Board::LeaveAlone };
    let _claim = match Claim::take(&crate::probe::devices(settings, &options.base_dir)) {
        Ok(claim) => claim,
        Err(error) => return vec![Finding::of_error(&topic, &error)],
    };
    let greeted = crate::probe::connect(settings, &options, board).and_then(|(link, image)| {
        let name = link.description();
        let image = image.filter(|_| !link.profile().starts_image);
        Ok((name, image, greet(settings, link, options.clone())?))
    });
    let (link, image, greeting) = match greeted {
        Ok(greeted) => greeted,
        Err(error @ RigError::Silent { .. }) if can_flash(settings) && !is_virtual => {
            let fix = "the board may not have this image yet: `hil run` flashes it";
            return vec![Finding::problem(&topic, &error.to_string(), fix)];
        }
        Err(error) => return vec![Finding::of_error(&topic, &error)],
    };

    let mut findings = vec![Finding::ok(
        &topic,
        &format!(
            "{link} answers for `{}`, with {} frames of {} bytes",
            greeting.machine, greeting.window, greeting.frame_size
        ),
    )];
    if !greeting.crash_text.is_empty() {
        let message = format!("it last panicked at {}", greeting.crash_text);
        findings.push(Finding::new(&topic, Status::Note, &message, None));
    }
    findings.extend(interface_hash.map(|expected| match greeting.interface_hash {
        found if found == expected => Finding::ok(&topic, "its interface is the model's"),
        found => {
            let (machine, found_machine) = (options.machine, greeting.machine.clone());
            let error = RigError::WrongInterface { link, machine, expected, found_machine, found };
            Finding::of_error(&topic, &error)
        }
    }));
    findings.extend(image.map(|image| compare_build(&topic, settings, &image, &greeting)));
    findings
}

fn can_flash(target: &TargetSettings) -> bool {
    target.probe.is_some() || target.flash.is_some()
}

fn compare_build(topic: &str, target: &TargetSettings, image: &Image, found: &Greeting) -> Finding {
    let path = image.path.display();
    match &image.build_id {
        None => Finding::of_error(topic, &RigError::NoBuildId { path: image.path.clone() }),
        Some(id) if !found.build_id.is_empty() && id.starts_with(&found.build_id) => {
            Finding::ok(topic, &format!("it runs {path}"))
        }
        Some(_) => {
            let message = format!("it runs another build than {path}");
            match can_flash(target) {
                true => Finding::new(topic, Status::Note, &message, Some("`hil run` flashes it")),
                false => Finding::problem(topic, &message, "flash that image"),
            }
        }
    }
}
