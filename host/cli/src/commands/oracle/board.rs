//! What the board does in a class: as the last run found, or as it does now.

use hil_link::RigError;
use hil_model::{Diagnostic, Rejected};
use hil_run::runner::{RunOptions, Runner, Session};
use hil_run::store::{LastResult, Problem, last_results};
use hil_suite::oracle::{Case, InvalidCall, Sighting};

use super::arguments::BoardArguments;
use crate::job::Job;
use crate::output::Output;

pub struct Board<'a> {
    job: &'a Job,
    arguments: &'a BoardArguments,
    output: &'a Output,
    /// The invalid calls of stored runs, newest first, and what came of them.
    recalled: Vec<(InvalidCall, String)>,
    /// Opened when it is first needed.
    target: Option<Result<Session, Diagnostic>>,
}

fn failure(cause: RigError) -> Diagnostic {
    Problem::from(&cause).into()
}

impl<'a> Board<'a> {
    pub fn new(
        job: &'a Job,
        arguments: &'a BoardArguments,
        output: &'a Output,
    ) -> Result<Self, Rejected> {
        let (settings, machine) = (&job.project.settings, &job.instance.model.name);
        let named =
            arguments.target.is_named().then(|| arguments.target.resolve(settings, Some(machine)));
        let board = named.transpose()?.map(|(_, link)| link.name);
        let stored =
            last_results(&settings.store(), machine, board.as_deref()).map_err(Diagnostic::from)?;
        let recall = |LastResult { result, board, started, .. }| {
            Some((
                result.invalid?,
                format!("{board}, in the run of {}", hil_report::rig::date(started)),
            ))
        };
        let recalled = stored.into_iter().filter_map(recall).collect();
        Ok(Board { job, arguments, output, recalled, target: None })
    }

    /// What a stored run saw of the same call in the same state.
    fn recall(&self, case: &Case) -> Option<Sighting> {
        self.recalled.iter().find_map(|(call, source)| {
            Some(Sighting { behaviour: case.call.seen_in(call)?.clone(), source: source.clone() })
        })
    }

    /// A physical target makes the call only `now`, and only if it is armed.
    pub fn observe(&mut self, case: &Case, now: bool) -> Result<Sighting, Diagnostic> {
        if let Some(sighting) = self.recall(case).filter(|_| !now) {
            return Ok(sighting);
        }
        let Board { job, arguments, output, .. } = *self;
        let (mut settings, link) =
            arguments.target.resolve(&job.project.settings, Some(&job.instance.model.name))?;
        settings.allow_invalid |= arguments.allow_invalid;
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
            output.progress(&format!("starting {}\n", hil_report::inert(&link.name)));
            Session::open(&settings, job.link(link), &job.interface).map_err(failure)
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
