//! Joins a command to the library: the global flags, and where its answer goes.

use std::path::PathBuf;
use std::sync::Arc;

use hil::{Answer, Cancel, Context, Error, Outcome, Project};

use crate::arguments::{Bounds, ModelArguments};
use crate::output::Output;
use crate::progress::{Progress, Style};

/// The exit status.
pub type Status = Result<u8, Error>;

pub struct Terminal {
    config: Option<PathBuf>,
    pub output: Arc<Output>,
}

impl Terminal {
    pub fn new(config: Option<PathBuf>, is_json: bool) -> Terminal {
        Terminal { config, output: Arc::new(Output::new(is_json)) }
    }

    pub fn context(&self, bounds: Option<Bounds>, style: Style) -> Context {
        let (cancel, program) = (Cancel::default(), std::env::args_os().next());
        Context {
            config: self.config.clone(),
            bounds: bounds.map_or(hil::Bounds::Standard, |Bounds::Prob| hil::Bounds::Prob),
            observer: Arc::new(Progress::new(Arc::clone(&self.output), style, cancel.clone())),
            cancel,
            program: program.map_or("hil".to_owned(), |it| it.to_string_lossy().into_owned()),
        }
    }

    pub fn project(&self, ModelArguments { model, bounds }: ModelArguments) -> Project {
        Project::with_context(model, self.context(bounds, Style::default()))
    }

    pub fn answer(&self, Answer { text, json, exit_status }: Answer) -> Status {
        self.output.result(|| text, || json);
        Ok(exit_status)
    }
}

/// For an outcome, which [`Progress`] has printed.
pub fn concluded(outcome: Outcome) -> Status {
    let status = outcome.conclusion().exit_status();
    // The process is about to end, which frees a large run much faster.
    std::mem::forget(outcome);
    Ok(status)
}
