//! Steps through a model by hand or by a script, and drives a target in step with it.

use std::io::Read;
use std::path::Path;

use hil_link::{LinkOptions, TargetSettings};
use hil_model::{Diagnostic, Instance, Model, Sources};
use hil_report::inert;
use hil_run::animate::{Blame, Request, Session, Vocabulary};
use hil_run::runner::{self, Closed, Lockstep};
use hil_run::store::{Conclusion, Problem};
use serde_json::json;

use crate::answer::Answer;
use crate::context::Context;
use crate::error::{Error, ErrorKind};
use crate::files::{read_file, write_file};
use crate::job::Job;
use crate::load::Loaded;
use crate::project::Project;
use crate::target::Target;

const MAX_SCRIPT_BYTES: u64 = 8 << 20;

/// For [`Project::animate`].
#[derive(Clone, Debug, Default)]
pub struct AnimateOptions {
    /// The target to drive in step with the model. The default is none.
    pub target: Target,
    /// Keep each command and its reply, for the answer's JSON.
    pub keeps_replies: bool,
}

/// Where an animation's commands come from.
pub enum Input<'a> {
    /// A script, which ends at its first failure.
    Script(&'a mut (dyn Read + Send)),
    /// A person. Only a failure of the controller or the rig counts.
    Prompt(Prompt),
}

/// Given the text of a prompt and the words to complete, it returns the lines that are typed.
pub type Prompt = fn(String, Vocabulary) -> Box<dyn Iterator<Item = String>>;

enum Commands {
    Script(String),
    Prompt(Prompt),
}

impl Project {
    /// Steps through the model. The replies come as [`Event::Output`](crate::Event::Output).
    pub fn animate(&self, input: Input, options: &AnimateOptions) -> Result<Answer, Error> {
        self.with_loaded(|loaded| {
            let commands = match input {
                Input::Script(script) => Commands::Script(read_script(script)?),
                Input::Prompt(prompt) => Commands::Prompt(prompt),
            };
            // A prompt would not notice the request. There a signal ends `hil`, and the harness takes over.
            let is_cancellable = matches!(commands, Commands::Script(_));
            let target = Some(&options.target).filter(|it| it.is_given());
            self.with_session(loaded, target, is_cancellable, |session, instance| {
                animate(session, &instance.model, commands, options, &self.context)
            })
        })
    }

    /// Does `work` on the model alone, or in step with a target that is made safe afterwards.
    pub(crate) fn with_session(
        &self,
        mut loaded: Loaded,
        target: Option<&Target>,
        is_cancellable: bool,
        work: impl FnOnce(Session, &Instance) -> Answer,
    ) -> Result<Answer, Error> {
        if let Some(target) = target {
            let target = loaded.resolve(target)?;
            let job = Job::without_suite(loaded)?;
            return on_target(job, target, is_cancellable, &self.context, work);
        }
        let instance = self.instance(&loaded)?;
        let session = Session::new(&instance, None);
        Ok(work(session.map_err(|it| instance.model.sources.reject(it))?, &instance))
    }
}

fn on_target(
    mut job: Job,
    (settings, link): (TargetSettings, LinkOptions),
    is_cancellable: bool,
    context: &Context,
    work: impl FnOnce(Session, &Instance) -> Answer,
) -> Result<Answer, Error> {
    job.read_oracles(context)?;
    let Job { instance, interface, .. } = &job;
    let model = &instance.model;
    let mut link = job.link(link);
    if is_cancellable {
        link.stop = context.connecting();
    }
    context.note(&format!("starting {}\n", inert(&link.name)));
    let mut answer = None;
    let closed = runner::Session::open(&settings, link, instance, interface).map_or_else(
        Closed::from,
        |target| {
            target.run(|target| {
                let pilot = Lockstep::new(instance, interface, &job.options, target);
                let session = Session::new(instance, Some(pilot));
                answer = Some(session.map(|it| work(it, instance)));
                Ok(())
            })
        },
    );
    if let Some(cause) = &closed.cause {
        let kind = if cause.is_settings() { ErrorKind::Rejected } else { ErrorKind::Rig };
        return Err(Error::of(kind, Problem::from(cause).into()));
    }
    let fault = closed
        .fault
        .map(|account| Diagnostic::error(format!("the controller failed as it ended: {account}")));
    let unconfirmed = closed.unconfirmed.as_ref().map(|cause| Problem::from(cause).into());
    context.problems(fault.iter().chain(&unconfirmed).cloned());
    let answer = answer.expect("the target was opened").map_err(|it| model.sources.reject(it))?;
    let exit_status = match answer.exit_status {
        0 if fault.is_some() => Conclusion::Failed.exit_status(),
        0 if unconfirmed.is_some() => Conclusion::NoVerdict.exit_status(),
        status => status,
    };
    Ok(Answer { exit_status, ..answer })
}

fn read_script(script: &mut dyn Read) -> Result<String, Diagnostic> {
    let mut bytes = Vec::new();
    let read = script.take(MAX_SCRIPT_BYTES + 1).read_to_end(&mut bytes);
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

fn animate(
    session: Session,
    model: &Model,
    commands: Commands,
    options: &AnimateOptions,
    context: &Context,
) -> Answer {
    let mut animation = Animation {
        session,
        context,
        is_script: matches!(commands, Commands::Script(_)),
        conclusion: Conclusion::Passed,
        replies: options.keeps_replies.then(Vec::new),
    };
    let mut goes_on = animation.line("start", ":reset");
    match commands {
        Commands::Script(script) => {
            for (number, line) in (1..).zip(script.lines()) {
                goes_on = goes_on && animation.line(&format!("script line {number}"), line);
            }
        }
        Commands::Prompt(prompt) => {
            context.output("`help` lists the commands, and Tab completes names\n");
            let mut lines = prompt(inert(&format!("{}> ", model.name)), Vocabulary::of(model));
            let mut shown = None;
            while goes_on {
                let position = animation.session.position();
                if shown.replace(position.clone()).is_none_or(|it| it != position) {
                    let enabled = animation.session.operations(None);
                    context.output(&inert(&format!("enabled:\n{enabled}")));
                }
                goes_on = lines.next().is_some_and(|line| animation.line("input", &line));
            }
        }
    }
    let Animation { session, conclusion, replies, .. } = animation;
    let mut json = session.json();
    if let Some(replies) = replies {
        json["commands"] = replies.into();
    }
    Answer { text: String::new(), json, exit_status: conclusion.exit_status() }
}

struct Animation<'a> {
    session: Session<'a>,
    context: &'a Context,
    is_script: bool,
    conclusion: Conclusion,
    replies: Option<Vec<serde_json::Value>>,
}

impl Animation<'_> {
    /// Returns whether the session goes on.
    fn line(&mut self, origin: &str, line: &str) -> bool {
        for command in hil_run::animate::split(line) {
            let reply = self.session.execute(origin, command).and_then(|mut reply| {
                if let Some(Request::Save(file)) = &reply.request {
                    reply.text = self.save(file)?;
                }
                Ok(reply)
            });
            for log in self.session.take_logs() {
                self.context.output(&format!("  | {log}\n"));
            }
            let (text, request, failure) = match reply {
                Ok(reply) => {
                    (Some(reply.text), reply.request, reply.fault.map(|it| (Blame::Model, it)))
                }
                Err(failure) => (None, None, Some((failure.blame, failure.diagnostic))),
            };
            self.context.output(&inert(text.as_deref().unwrap_or_default()));
            if let Some(replies) = &mut self.replies {
                let error = failure.as_ref().map(|(_, error)| &error.message);
                replies.push(json!({ "command": command, "output": text, "error": error }));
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
        self.context.diagnostics(&[error], self.session.sources());
        self.conclusion = match blame {
            Blame::Command if self.is_script => Conclusion::Rejected,
            Blame::Model if self.is_script => Conclusion::Failed,
            Blame::Controller => Conclusion::Failed,
            Blame::Rig if self.conclusion == Conclusion::Passed => Conclusion::NoVerdict,
            _ => self.conclusion,
        };
    }

    fn save(&self, file: &str) -> Result<String, Diagnostic> {
        let path = Path::new(file);
        let existing = path.exists().then(|| read_file(path)).transpose()?;
        let (text, id) = self.session.suite(file, existing.as_deref())?;
        write_file(path, &text)?;
        Ok(format!("saved {id}: run it with `hil run --suite {}`\n", hil_report::shell_word(file)))
    }
}
