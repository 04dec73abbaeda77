//! An animation that its caller drives step by step.

use std::path::Path;

use hil_model::{Diagnostic, Instance};
use hil_run::animate::{Blame, Failure, Session};
use hil_run::runner::Line;
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use crate::answer::Answer;
use crate::context::Context;
use crate::error::Error;
use crate::interactive::diagram::drawable;
use crate::interactive::picture::Picture;
use crate::interactive::scope::Scope;
use crate::project::Project;
use crate::target::Target;

/// How many steps the timing diagram shows, and how many pixels it may take for them.
const MOMENTS: usize = 12;
const SIGNALS_WIDTH: usize = 560;

/// A session of [`Project::drive`].
pub struct Animator<'a> {
    session: Session<'a>,
    instance: &'a Instance,
    context: &'a Context,
    picture: Option<Result<Picture, Diagnostic>>,
}

/// What came of a command.
#[derive(Clone, Debug, Serialize)]
pub struct Message {
    /// Whose fault it is that it failed: `command`, `model`, `controller` or `rig`.
    pub blame: Option<&'static str>,
    /// The answer, or what went wrong.
    pub text: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The line of the model that it is about.
    pub place: Option<Line>,
}

impl Project {
    /// Has `work` animate the model, in step with `target` if there is one. That is made safe when
    /// `work` returns, and the answer's exit status is 0 only if it has confirmed that.
    ///
    /// `picture` is a VisB file in place of the model's own. What the target prints comes as
    /// [`Event::Output`](crate::Event::Output).
    pub fn drive(
        &self,
        target: Option<&Target>,
        picture: Option<&Path>,
        work: impl FnOnce(Animator) + Send,
    ) -> Result<Answer, Error> {
        self.with_loaded(|loaded| {
            self.with_session(loaded, target, true, |session, instance| {
                let picture = Picture::of(&self.path, instance, picture, &Scope::of(self, picture));
                work(Animator { session, instance, context: &self.context, picture });
                Answer::new(String::new(), Value::Null)
            })
        })
    }
}

impl Animator<'_> {
    /// Resets a target, and makes `calls` the history. The model alone then stands after the first
    /// `position` of them. A target is given none before it is told to go forward.
    pub fn start(&mut self, calls: &[String], position: usize) -> Option<Message> {
        self.session.resume(calls, position);
        self.execute(":back 0").filter(|it| it.blame.is_some())
    }

    /// The calls that have been made, and those that have been undone.
    pub fn history(&self) -> [Vec<String>; 2] {
        self.session.calls()
    }

    /// How many have been made.
    pub fn position(&self) -> usize {
        self.session.position().0
    }

    /// Carries out a line as `hil animate` does, but writes no file. A move that succeeds has no
    /// message, since the view shows it.
    pub fn execute(&mut self, line: &str) -> Option<Message> {
        let mut last = None;
        for command in hil_run::animate::split(line) {
            let (before, reply) = (self.session.position(), self.session.execute("input", command));
            for log in self.session.take_logs() {
                self.context.output(&format!("{log}\n"));
            }
            match reply {
                Ok(reply) if reply.request.is_some() => {
                    let error = Diagnostic::error(format!("`{command}` is for `hil animate` only"));
                    return Some(self.message(error.help("keep the history as a scenario").into()));
                }
                Ok(_) if self.session.position() != before => last = None,
                Ok(reply) => {
                    let text = reply.text.trim_end().to_owned();
                    last = Some(Message { blame: None, text, help: None, place: None });
                }
                Err(failure) => return Some(self.message(failure)),
            }
        }
        last
    }

    /// Takes the first enabled call that a click on this element of the picture stands for.
    pub fn click(&mut self, element: &str) -> Option<Message> {
        let Some(Ok(picture)) = &self.picture else { return None };
        let mut failure = None;
        for event in picture.events_of(element).collect_vec() {
            match self.session.call_where(&event.operation, &event.predicates) {
                Ok(call) => return self.execute(&call),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        failure.map(|it| self.message(it))
    }

    fn message(&self, Failure { blame, diagnostic }: Failure) -> Message {
        let place = diagnostic.labels.first().map(|it| self.session.sources().place(it.span));
        Message {
            blame: Some(match blame {
                Blame::Command => "command",
                Blame::Model => "model",
                Blame::Controller => "controller",
                Blame::Rig => "rig",
            }),
            text: diagnostic.message,
            help: diagnostic.help,
            place: place.filter(|it| it.path.is_file()).map(Line::from),
        }
    }

    /// What does not change from step to step: the picture, and the variables that can be drawn.
    pub fn setting(&self) -> Value {
        let picture = self.picture.as_ref().map(|picture| match picture {
            Ok(picture) => picture.json(),
            Err(error) => json!({ "error": error.message, "help": error.help }),
        });
        let model = &self.instance.model;
        json!({ "picture": picture, "drawable": drawable(model), "is_chart": !model.points.all.is_empty() })
    }

    /// The state, the operations and the history, with the picture's attributes for the model and,
    /// where it shows another state, for the target.
    pub fn view(&self) -> Value {
        let (mut view, expected) = (self.session.view(), self.session.expected());
        if let Some(Ok(picture)) = &self.picture {
            let shown = expected.with(self.session.shown().iter().map(|(at, value)| (*at, value)));
            view["picture"] = picture.attributes(&expected);
            if shown != expected {
                view["board_picture"] = picture.attributes(&shown);
            }
        }
        let (first, signals) = self.session.signals(MOMENTS);
        let html = hil_report::html::parts::signals_html(first, &signals, SIGNALS_WIDTH);
        view["signals_html"] = html.into();
        view
    }
}
