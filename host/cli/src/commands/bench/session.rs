//! What every command does that has one target for a while.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use clap::Args;
use hil_link::{Options, RigError, Target, TargetSettings};
use hil_model::{Diagnostic, Sources};
use hil_runner::Run;
use hil_triage::Triage;

use crate::commands::RIG_FAILED;
use crate::output::Output;

#[derive(Args)]
pub struct ShrinkArguments {
    /// How long to shrink failures on a target, all together. With 0s, nothing is run again
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = humantime::parse_duration)]
    shrink_time: std::time::Duration,
}

impl ShrinkArguments {
    /// Traces go to a folder beside the `store`. `replay` is the command for one, less its path.
    pub fn triage(&self, store: &Path, replay: String) -> Triage {
        let here = std::env::current_dir().unwrap_or_default();
        let folder = store.strip_prefix(here).unwrap_or(store).with_file_name("failures");
        Triage { time: self.shrink_time, folder, replay }
    }
}

/// Opens the target, lets `work` use it, and closes it. `run` learns which it was, and why the work
/// ended early if it did. Only a mistake in the settings is for the caller to report.
pub fn attend(
    (settings, link): (&TargetSettings, &Options),
    run: &mut Run,
    output: &Output,
    work: impl FnOnce(&mut Target, &mut Run) -> Result<(), RigError>,
) -> Result<Option<RigError>, Diagnostic> {
    let builds = settings.firmware.get(&link.machine).is_some_and(|it| it.build.is_some());
    let preparing = if builds { "building the firmware and starting" } else { "connecting to" };
    output.progress(&format!("{preparing} {}\n", hil_report::inert(&link.name)));
    (run.model, run.target_name) = (link.machine.clone(), link.name.clone());
    let outcome = hil_probe::open(settings, link.clone()).and_then(|mut target| {
        let started = Instant::now();
        run.target = Some(target.info().clone());
        let outcome = work(&mut target, run);
        run.duration = started.elapsed();
        outcome.and_then(|()| target.close().map(drop))
    });
    let Err(cause) = outcome else { return Ok(None) };
    let error = Diagnostic { help: cause.help(), ..Diagnostic::error(cause.to_string()) };
    run.interrupted = matches!(cause, RigError::Stopped);
    run.rig_error = (!run.interrupted).then(|| (error.message.clone(), error.help.clone()));
    if cause.is_settings() {
        return Err(error);
    }
    if !run.interrupted {
        output.diagnostics(&[error], &Sources::default());
    }
    Ok(Some(cause))
}

/// The first Ctrl-C or SIGTERM ends the run in good order. A second one does not wait for that.
pub fn stop_on_signal(output: &Output) -> Arc<AtomicBool> {
    let stop = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&stop);
    let handler = move || {
        if flag.swap(true, Ordering::Relaxed) {
            std::process::exit(RIG_FAILED.into());
        }
    };
    if let Err(cause) = ctrlc::set_handler(handler) {
        output.progress(&format!("warning: Ctrl-C will lose the results so far: {cause}\n"));
    }
    stop
}
