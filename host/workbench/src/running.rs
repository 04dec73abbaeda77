//! Runs tests and replays on the target, each on a thread.

use std::sync::Arc;
use std::thread;

use hil::{Error, Outcome, Project, ReplayOptions, RunOptions, Target, Trace};
use serde::Deserialize;

use crate::shared::Shared;
use crate::status::Purpose;
use crate::target::Claim;

/// With neither, it is the whole suite.
#[derive(Deserialize)]
pub struct Selection {
    #[serde(default)]
    operations: Vec<String>,
    #[serde(default)]
    tests: Vec<String>,
}

pub fn run(shared: &Arc<Shared>, Selection { operations, tests }: Selection) -> Result<(), Error> {
    let claim = Claim::taking_over(shared, Purpose::Run)?;
    let flags = operations.iter().map(|it| ("--operation", &**it));
    let flags = Vec::from_iter(flags.chain(tests.iter().map(|it| ("--test", &**it))));
    let command = shared.project().command("run", &flags, Some(&claim.target));
    start(shared, claim, command, move |project, target| {
        project.run(&RunOptions { target, operations, tests, ..RunOptions::default() })
    });
    Ok(())
}

pub fn replay(shared: &Arc<Shared>, trace: Trace) -> Result<(), Error> {
    let claim = Claim::taking_over(shared, Purpose::Run)?;
    let command = |flags| shared.project().command("replay", flags, Some(&claim.target));
    let command = match &trace {
        Trace::File(path) => {
            format!("{} {}", command(&[]), hil_report::shell_word(&path.to_string_lossy()))
        }
        Trace::Test { id, .. } => command(&[("--test", id)]),
    };
    start(shared, claim, command, move |project, target| {
        project.replay(&trace, &ReplayOptions { target, ..ReplayOptions::default() })
    });
    Ok(())
}

fn start(
    shared: &Arc<Shared>,
    claim: Claim,
    command: String,
    work: impl FnOnce(Project, Target) -> Result<Outcome, Error> + Send + 'static,
) {
    shared.update(|status| {
        status.log(&format!("$ {command}"));
        status.command = command;
    });
    let shared = Arc::clone(shared);
    thread::spawn(move || {
        let ended = work(shared.project_with(claim.context()), claim.target.clone());
        let (text, exit_status, number) = match &ended {
            Ok(outcome) => {
                (outcome.headline(), outcome.conclusion().exit_status(), Some(outcome.number()))
            }
            Err(error) => (error.to_string(), error.exit_status(), None),
        };
        shared.held().unstored = ended.ok().filter(|it| it.number() == 0).map(Arc::new);
        shared.update(|status| status.revisions.runs += 1);
        shared.renew_queue();
        claim.end(text, exit_status, number);
    });
}
