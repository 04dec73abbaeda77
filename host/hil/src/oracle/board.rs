//! What the board does in a class: as the last run found, or as it does now.

use std::path::Path;

use hil_link::RigError;
use hil_model::Diagnostic;
use hil_run::runner::{RunOptions, Runner, Session};
use hil_run::store::{LastResult, Problem, last_results};
use hil_suite::oracle::{Case, InvalidCall, Sighting};

use crate::context::Context;
use crate::error::Error;
use crate::job::Job;
use crate::target::Target;

/// Where to find out what the controller does.
#[derive(Clone, Debug, Default)]
pub struct BoardOptions {
    /// Run the case now, and do not take what the board did from the last run.
    pub now: bool,
    /// A physical one makes a call only `now`, and only if it is armed.
    pub target: Target,
}

/// Invalid calls with what came of them, and where that was seen. The newest come first.
#[derive(Default)]
pub struct Sightings(pub Vec<(InvalidCall, String)>);

impl Sightings {
    /// Those of the stored runs of `machine`, on `board` or on any.
    pub fn stored(store: &Path, machine: &str, board: Option<&str>) -> Result<Sightings, Error> {
        let recall = |LastResult { result, board, started, .. }| {
            Some((
                *result.invalid?,
                format!("{board}, in the run of {}", hil_report::rig::date(started)),
            ))
        };
        Ok(Sightings(last_results(store, machine, board)?.into_iter().filter_map(recall).collect()))
    }

    /// What was seen of the same call in the same state.
    pub fn of(&self, case: &Case) -> Option<Sighting> {
        self.0.iter().find_map(|(call, source)| {
            Some(Sighting { behaviour: case.call.seen_in(call)?.clone(), source: source.clone() })
        })
    }
}

pub struct Board<'a> {
    job: &'a Job,
    options: &'a BoardOptions,
    context: &'a Context,
    recalled: Sightings,
    /// Opened when it is first needed.
    target: Option<Result<Session, Diagnostic>>,
}

fn failure(cause: RigError) -> Diagnostic {
    Problem::from(&cause).into()
}

impl<'a> Board<'a> {
    pub fn new(
        job: &'a Job,
        options: &'a BoardOptions,
        context: &'a Context,
    ) -> Result<Self, Error> {
        let (settings, machine) = (&job.loaded.settings, &job.instance.model.name);
        let named =
            options.target.is_given().then(|| options.target.resolve(settings, Some(machine)));
        let board = named.transpose()?.map(|(_, link)| link.name);
        let recalled = Sightings::stored(&settings.store(), machine, board.as_deref())?;
        Ok(Board { job, options, context, recalled, target: None })
    }

    /// A physical target makes the call only if that is asked for, and only if it is armed.
    pub fn observe(&mut self, case: &Case, is_asked_for: bool) -> Result<Sighting, Diagnostic> {
        let Board { job, options, context, .. } = *self;
        let now = is_asked_for || options.now;
        if let Some(sighting) = self.recalled.of(case).filter(|_| !now) {
            return Ok(sighting);
        }
        let (settings, mut link) =
            options.target.resolve(&job.loaded.settings, Some(&job.instance.model.name))?;
        if settings.is_physical() && !(now && settings.is_armed()) {
            let message =
                format!("no run has made this call, and {} is a physical target", link.name);
            let help = match settings.is_armed() {
                true => "ask for it to be run: `r` at the prompt, or `--now`",
                false => "if the call is safe to make, give `--now --allow-invalid`",
            };
            return Err(Diagnostic::error(message).help(help));
        }
        if now {
            self.target.take_if(|target| target.is_err());
        }
        let target = self.target.get_or_insert_with(|| {
            context.note(&format!("starting {}\n", hil_report::inert(&link.name)));
            link.stop = context.cancel.flag();
            Session::open(&settings, job.link(link), &job.instance, &job.interface).map_err(failure)
        });
        let target = target.as_mut().map_err(|error| error.clone())?;
        let oracles = case.oracles.clone();
        let options = RunOptions { oracles, ..job.options.clone() };
        let sighting = Runner { options: &options, ..job.runner() }.observe(target, case.test);
        sighting.map_err(|cause| {
            self.target = None;
            failure(cause)
        })?
    }
}
