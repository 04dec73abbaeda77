//! `hil animate`.

use std::io::{self, IsTerminal, Read};
use std::path::Path;

use clap::Args;
use hil_model::{Diagnostic, Sources};
use hil_report::inert;
use hil_run::animate::{Blame, Request, Session};
use hil_run::runner::{Closed, Pilot};
use hil_run::store::Problem;
use serde_json::json;

use super::prompt::Prompt;
use crate::arguments::ModelArguments;
use crate::commands::{RIG_FAILED, Status, choose, load};
use crate::job::Job;
use crate::output::{Output, write_file};
use crate::signals::stop_on_signal;
use crate::target::TargetArguments;

const MAX_SCRIPT_BYTES: u64 = 8 << 20;

#[derive(Args)]
#[command(mut_arg("target", |it| it.help("Drive this target of hil.toml in step with the model")))]
pub struct AnimateArguments {
    #[command(flatten)]
    pub model: ModelArguments,
    /// Send invalid calls to a physical target too. They may move actuators in forbidden ways
    #[arg(long)]
    pub allow_invalid: bool,
    #[command(flatten)]
    pub target: TargetArguments,
}

pub fn animate(arguments: &AnimateArguments, config: Option<&Path>, output: &Output) -> Status {
    let project = load(&arguments.model, config, output)?;
    let script = (!io::stdin().is_terminal() || output.is_json).then(read_script).transpose()?;
    if arguments.target.is_named() {
        return on_target(arguments, Job::without_suite(project)?, script, output);
    }
    let instance = choose(&project, output)?;
    let session = Session::new(&instance, None).map_err(|it| project.model.sources.reject(it))?;
    Ok(converse(session, &instance.model, script, output))
}

fn on_target(
    arguments: &AnimateArguments,
    job: Job,
    script: Option<String>,
    output: &Output,
) -> Status {
    let Job { project, instance, interface, .. } = &job;
    let options = project.judging(instance)?;
    let (mut settings, link) =
        arguments.target.resolve(&project.settings, Some(&project.model.name))?;
    settings.allow_invalid |= arguments.allow_invalid;
    let mut link = job.link(link);
    // A prompt would not notice the request. There a signal ends `hil`, and the harness takes over.
    if script.is_some() {
        link.stop = stop_on_signal(output);
    }
    output.progress(&format!("starting {}\n", inert(&link.name)));
    let mut status = None;
    let closed = hil_run::runner::Session::open(&settings, link, interface).map_or_else(
        Closed::from,
        |target| {
            target.run(|target| {
                let session =
                    Session::new(instance, Some(Pilot::new(instance, interface, &options, target)));
                status =
                    Some(session.map(|session| converse(session, &instance.model, script, output)));
                Ok(())
            })
        },
    );
    if let Some(cause) = &closed.cause {
        let error = Diagnostic::from(Problem::from(cause));
        if cause.is_settings() {
            return Err(error.into());
        }
        output.diagnostics(std::slice::from_ref(&error), &Sources::default());
        output.result(String::new, || hil_report::json::rejection(&error.into()));
    }
    let fault = closed
        .fault
        .map(|account| Diagnostic::error(format!("the controller failed as it ended: {account}")));
    let unconfirmed = closed.unconfirmed.as_ref().map(|cause| Problem::from(cause).into());
    output.diagnostics(
        &Vec::from_iter(fault.iter().chain(&unconfirmed).cloned()),
        &Sources::default(),
    );
    Ok(match status.transpose().map_err(|it| instance.model.sources.reject(it))? {
        Some(0) if fault.is_some() => 1,
        Some(status) if status != 0 || unconfirmed.is_none() => status,
        _ => RIG_FAILED,
    })
}

fn read_script() -> Result<String, Diagnostic> {
    let mut bytes = Vec::new();
    let read = io::stdin().take(MAX_SCRIPT_BYTES + 1).read_to_end(&mut bytes);
    read.map_err(|cause| Diagnostic::error(format!("cannot read the script: {cause}")))?;
    if bytes.len() as u64 > MAX_SCRIPT_BYTES {
        let error =
            Diagnostic::error(format!("the script is larger than {} MiB", MAX_SCRIPT_BYTES >> 20));
        return Err(error.help("write `step, N times` for what is repeated"));
    }
    let mut sources = Sources::default();
    let file = sources.add(Path::new(""), &bytes);
    Ok(sources.file(file).text.clone())
}

/// A script ends at its first failure. At the prompt, only the controller's and the rig's count.
fn converse(
    session: Session,
    model: &hil_model::Model,
    script: Option<String>,
    output: &Output,
) -> u8 {
    let mut talk =
        Talk { session, output, is_script: script.is_some(), status: 0, replies: Vec::new() };
    let mut goes_on = talk.line("start", ":reset");
    if let Some(script) = script {
        let _ = goes_on
            && (1..)
                .zip(script.lines())
                .all(|(number, line)| talk.line(&format!("script line {number}"), line));
    } else {
        output.part("`help` lists the commands, and Tab completes names\n");
        let (mut prompt, mut shown) = (Prompt::new(model), None);
        while goes_on {
            let position = talk.session.position();
            if shown.replace(position.clone()).is_none_or(|it| it != position) {
                output.part(&inert(&format!("enabled:\n{}", talk.session.operations(None))));
            }
            goes_on = prompt.read().is_some_and(|line| talk.line("input", &line));
        }
    }
    let Talk { session, status, replies, .. } = talk;
    output.result(String::new, || {
        let mut json = session.json();
        json["commands"] = replies.into();
        json
    });
    status
}

struct Talk<'a> {
    session: Session<'a>,
    output: &'a Output,
    is_script: bool,
    status: u8,
    /// For `--json`.
    replies: Vec<serde_json::Value>,
}

impl Talk<'_> {
    /// Returns whether the session goes on.
    fn line(&mut self, origin: &str, line: &str) -> bool {
        for command in hil_run::animate::split(line) {
            let reply = self.session.execute(origin, command).and_then(|mut reply| {
                if let Some(Request::Save(file)) = &reply.request {
                    reply.text = self.save(file)?;
                }
                Ok(reply)
            });
            self.session
                .take_logs()
                .iter()
                .for_each(|log| self.output.part(&format!("  | {log}\n")));
            let (text, request, failure) = match reply {
                Ok(reply) => {
                    (Some(reply.text), reply.request, reply.fault.map(|it| (Blame::Model, it)))
                }
                Err(failure) => (None, None, Some((failure.blame, failure.diagnostic))),
            };
            self.output.part(&inert(text.as_deref().unwrap_or_default()));
            if self.output.is_json {
                let error = failure.as_ref().map(|(_, error)| &error.message);
                self.replies.push(json!({ "command": command, "output": text, "error": error }));
            }
            if let Some((blame, error)) = failure {
                self.report(origin, blame, error);
            }
            if text.is_none() || request == Some(Request::Quit) {
                return text.is_none() && !self.is_script;
            }
        }
        true
    }

    fn report(&mut self, origin: &str, blame: Blame, mut error: Diagnostic) {
        if self.is_script {
            error.message = format!("{origin}: {}", error.message);
        }
        self.output.diagnostics(&[error], self.session.sources());
        self.status = match blame {
            Blame::Command if self.is_script => 2,
            Blame::Model if self.is_script => 1,
            Blame::Controller => 1,
            Blame::Rig if self.status == 0 => RIG_FAILED,
            _ => self.status,
        };
    }

    fn save(&self, file: &str) -> Result<String, Diagnostic> {
        let path = Path::new(file);
        let existing = path.exists().then(|| crate::output::read_file(path)).transpose()?;
        let (text, id) = self.session.suite(file, existing.as_deref())?;
        write_file(path, &text)?;
        Ok(format!(
            "saved {id}: run it with `hil run --suite {}`\n",
            hil_report::run::shell_word(file)
        ))
    }
}
