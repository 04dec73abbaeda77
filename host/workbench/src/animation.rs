//! The thread that holds the animator, and with it any target that is driven by hand.

use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hil::interactive::{Animator, Message};
use hil::{Answer, Cancel, Context, Error, Event};
use serde_json::{Value, json};

use crate::shared::{Action, Request, Shared};
use crate::status::{Notice, Purpose};
use crate::target::Claim;

/// How soon an idle target is made safe once it is stopped.
const POLL: Duration = Duration::from_millis(20);

/// What outlasts a change of the model or of the target.
struct Animation<'a> {
    shared: &'a Arc<Shared>,
    inbox: Receiver<Request>,
    calls: Vec<String>,
    position: usize,
    /// Whoever has asked for the next session, and waits until it is shown.
    waiting: Option<Sender<()>>,
    connects: bool,
}

pub fn serve(shared: &Arc<Shared>, inbox: Receiver<Request>) {
    let mut animation =
        Animation { shared, inbox, calls: Vec::new(), position: 0, waiting: None, connects: false };
    loop {
        match std::mem::take(&mut animation.connects) {
            true => animation.on_target(),
            false => animation.alone(),
        }
    }
}

impl Animation<'_> {
    fn alone(&mut self) {
        let context = self.shared.context(Cancel::default(), |_: Event| {});
        if let Err(error) = self.session(context, None) {
            self.publish(Some(Value::Null), error.json(), Vec::new());
            self.waiting = None;
            if let Ok(Request(_, done)) = self.inbox.recv() {
                self.waiting = Some(done);
            }
        }
    }

    fn on_target(&mut self) {
        let claim = match Claim::new(self.shared, Purpose::Animation) {
            Ok(claim) => claim,
            Err(error) => {
                let (purpose, text) = (Purpose::Animation, error.to_string());
                let notice = Notice { purpose, text, exit_status: error.exit_status(), run: None };
                return self.shared.update(|status| status.notice = Some(notice));
            }
        };
        let command = self.shared.project().command("animate", &[], Some(&claim.target));
        self.shared.update(|status| status.command = command);
        let (usual, last_problem) = (claim.context(), Arc::new(Mutex::new(String::new())));
        let problem = Arc::clone(&last_problem);
        let context = self.shared.context(claim.cancel.clone(), move |event: Event| {
            if let (Event::Diagnostics(all), Ok(mut problem)) = (event, problem.lock()) {
                *problem = all.to_string();
            }
            usual.observer.notify(event);
        });
        let (text, exit_status) = match self.session(context, Some(&claim)) {
            Ok(Answer { exit_status: 0, .. }) => {
                (format!("{} is in its safe state", claim.name), 0)
            }
            Ok(Answer { exit_status, .. }) => {
                (last_problem.lock().map(|it| it.clone()).unwrap_or_default(), exit_status)
            }
            Err(error) => (error.to_string(), error.exit_status()),
        };
        claim.end(text, exit_status, None);
    }

    fn session(&mut self, context: Context, claim: Option<&Claim>) -> Result<Answer, Error> {
        let (cancel, project) = (context.cancel.clone(), self.shared.project_with(context));
        let picture = self.shared.options.picture.as_deref();
        project
            .drive(claim.map(|it| &it.target), picture, |animator| self.animate(animator, &cancel))
    }

    /// Carries out requests until one needs another session, or the target is stopped.
    fn animate(&mut self, mut animator: Animator, cancel: &Cancel) {
        let message = animator.start(&self.calls, self.position);
        self.publish(Some(animator.setting()), view(&animator, message), made(&animator));
        self.waiting = None;
        while !cancel.is_cancelled() {
            let Request(action, done) = match self.inbox.recv_timeout(POLL) {
                // What was meant for a target that has been stopped is dropped.
                Ok(request) if !cancel.is_cancelled() => request,
                Ok(Request(Action::Connect, done)) => {
                    (self.connects, self.waiting) = (true, Some(done));
                    break;
                }
                Ok(_) | Err(_) => continue,
            };
            let message = match action {
                Action::Execute(line) => animator.execute(&line),
                Action::Click(element) => animator.click(&element),
                Action::Load(calls) => animator.start(&calls, 0),
                Action::Connect | Action::Restart => {
                    (self.connects, self.waiting) = (matches!(action, Action::Connect), Some(done));
                    break;
                }
            };
            (self.calls, self.position) = (animator.history().concat(), animator.position());
            self.publish(None, view(&animator, message), made(&animator));
        }
    }

    fn publish(&self, setting: Option<Value>, mut view: Value, made: Vec<String>) {
        let mut held = self.shared.held();
        self.shared.update(|status| {
            status.revisions.animator += u64::from(setting.is_some());
            status.revisions.animation += 1;
            view["revision"] = json!(status.revisions.animation);
        });
        held.animation = view;
        held.animator = setting.unwrap_or_else(|| held.animator.take());
        held.calls = made;
    }
}

/// The calls up to the current state.
fn made(animator: &Animator) -> Vec<String> {
    let [made, _] = animator.history();
    made
}

fn view(animator: &Animator, message: Option<Message>) -> Value {
    let mut view = animator.view();
    view["message"] = json!(message);
    view
}
