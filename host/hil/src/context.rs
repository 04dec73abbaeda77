//! What all calls share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hil_model::{Diagnostic, Sources};

use crate::cancel::Cancel;
use crate::error::Diagnostics;
use crate::event::{Event, Observer};

/// How models are read, who follows the work, and what cancels it.
#[derive(Clone)]
pub struct Context {
    /// The settings. The default is the nearest `hil.toml` in or above the model's folder.
    pub config: Option<PathBuf>,
    /// For what neither the model nor the settings bound.
    pub bounds: Bounds,
    /// The default shows nothing.
    pub observer: Arc<dyn Observer>,
    /// Keep a clone, to cancel with.
    pub cancel: Cancel,
    /// What starts the commands that reports give for running a test again. The default is `hil`.
    pub program: String,
}

/// The range of integers, and the size of deferred sets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bounds {
    /// 32-bit integers, and deferred sets of 3.
    #[default]
    Standard,
    /// ProB's: MININT -1, MAXINT 3, and deferred sets of 2.
    Prob,
}

impl Default for Context {
    fn default() -> Self {
        Context {
            config: None,
            bounds: Bounds::default(),
            observer: Arc::new(|_: Event| {}),
            cancel: Cancel::default(),
            program: "hil".to_owned(),
        }
    }
}

impl Context {
    pub(crate) fn config(&self) -> Option<&Path> {
        self.config.as_deref()
    }

    pub(crate) fn model_bounds(&self) -> hil_model::Bounds {
        match self.bounds {
            Bounds::Standard => hil_model::Bounds::default(),
            Bounds::Prob => hil_model::Bounds::PROB,
        }
    }

    pub(crate) fn note(&self, line: &str) {
        tracing::info!("{}", line.trim_end());
        self.observer.notify(Event::Note(line));
    }

    pub(crate) fn output(&self, text: &str) {
        self.observer.notify(Event::Output(text));
    }

    pub(crate) fn diagnostics(&self, all: &[Diagnostic], sources: &Sources) {
        if !all.is_empty() {
            let diagnostics = Diagnostics { all, sources };
            tracing::warn!("{diagnostics}");
            self.observer.notify(Event::Diagnostics(diagnostics));
        }
    }

    /// For those that point at no text.
    pub(crate) fn problems(&self, all: impl IntoIterator<Item = Diagnostic>) {
        self.diagnostics(&Vec::from_iter(all), &Sources::default());
    }

    /// Says that a target is about to be opened, and returns the flag that stops the work on it.
    pub(crate) fn connecting(&self) -> Arc<AtomicBool> {
        self.observer.notify(Event::Connecting);
        self.cancel.flag()
    }
}
