//! What the requests and the threads share.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};

use hil::interactive::{KnownTarget, Source};
use hil::oracle::Queue;
use hil::settings::Edit;
use hil::{Cancel, Context, Event, Observer, Outcome, Project, Suite, Target};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::watch;

use crate::status::Status;

/// For [`Workbench::bind`](crate::Workbench::bind).
pub struct Options {
    pub model: PathBuf,
    /// Cancelling it ends the workbench. Its observer is told only how a target was left then.
    pub context: Context,
    /// If it is given, it is offered first. Only a person at the page can arm it.
    pub target: Target,
    /// A VisB file in place of the model's own.
    pub picture: Option<PathBuf>,
    /// Who is offered as the signer of oracles.
    pub author: String,
    /// On 127.0.0.1. The default is any that is free.
    pub port: Option<u16>,
}

pub struct Shared {
    pub options: Options,
    pub status: watch::Sender<Status>,
    /// To the thread of the animation.
    pub requests: mpsc::Sender<Request>,
    pub reloading: Mutex<()>,
    held: Mutex<Held>,
}

/// What is too large for the status. Nobody works while holding it.
#[derive(Default)]
pub struct Held {
    pub source: Arc<Source>,
    /// Changes of the settings that are not saved.
    pub edits: Vec<Edit>,
    pub saved: Option<Arc<Suite>>,
    pub draft: Option<Arc<Suite>>,
    /// Of the saved suite.
    pub queue: Option<Arc<Queue>>,
    /// What stays the same from step to step, and what does not.
    pub animator: Value,
    pub animation: Value,
    /// Those that have led to its state.
    pub calls: Vec<String>,
    /// The last run, if it could not be stored.
    pub unstored: Option<Arc<Outcome>>,
}

/// For the animator. The sender is dropped once it is carried out.
pub struct Request(pub Action, pub mpsc::Sender<()>);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// A line as for `hil animate`.
    Execute(String),
    /// On the picture's element of this id.
    Click(String),
    /// Takes these calls as the history, with none of them made.
    Load(Vec<String>),
    Connect,
    /// Reads the model again, and goes on without a target.
    Restart,
}

impl Shared {
    pub fn new(options: Options, requests: mpsc::Sender<Request>) -> Shared {
        let (status, reloading, held) = Default::default();
        Shared { options, status, requests, reloading, held }
    }

    /// Whoever needs both takes this before the status.
    pub fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn source(&self) -> Arc<Source> {
        Arc::clone(&self.held().source)
    }

    /// The target that is picked, if it has a mapping. Only then do the tests depend on it.
    pub fn mapped_target(&self) -> Option<KnownTarget> {
        let (source, name) = (self.source(), self.status.borrow().target.clone()?);
        source.targets.iter().find(|it| it.name == name && it.mapping.is_some()).cloned()
    }

    /// Changes the status, and tells the pages.
    pub fn update<T>(&self, change: impl FnOnce(&mut Status) -> T) -> T {
        let mut result = None;
        self.status.send_modify(|status| {
            status.version += 1;
            result = Some(change(status));
        });
        result.expect("it has been called")
    }

    pub fn context(&self, cancel: Cancel, observer: impl Observer + 'static) -> Context {
        Context { cancel, observer: Arc::new(observer), ..self.options.context.clone() }
    }

    pub fn project_with(&self, context: Context) -> Project {
        Project::with_context(&self.options.model, context)
    }

    /// For calls that nobody follows.
    pub fn project(&self) -> Project {
        self.project_with(self.context(Cancel::default(), |_: Event| {}))
    }

    /// Returns what ends when the animator has done it.
    pub fn request(&self, action: Action) -> mpsc::Receiver<()> {
        let (sender, done) = mpsc::channel();
        // If the thread is gone, so is the sender.
        let _ = self.requests.send(Request(action, sender));
        done
    }

    /// For when the suite or the stored runs have changed.
    pub fn renew_queue(&self) {
        let mut held = self.held();
        held.queue = held.saved.clone().map(|suite| Arc::new(self.project().queue(suite)));
        self.update(|status| status.revisions.oracles += 1);
    }
}
