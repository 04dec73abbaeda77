//! The jobs of a rig, and their boards.

use hil_link::TargetSettings;
use hil_model::{Diagnostic, did_you_mean};
use itertools::Itertools;

use crate::error::Error;
use crate::settings::file::Settings;
use crate::settings::rig::JobSettings;

/// One of a job's boards.
#[derive(Clone, Debug)]
pub struct JobBoard {
    /// The target's name, with a number if there are copies.
    pub name: String,
    pub target_name: String,
    pub target: TargetSettings,
}

impl Settings {
    /// The jobs of these names, or else all, in the order of the file.
    pub(crate) fn jobs(&self, wanted: &[String]) -> Result<Vec<(&str, &JobSettings)>, Diagnostic> {
        let jobs = self.rig().jobs.iter().sorted_by_key(|(name, _)| name.span().start);
        let jobs = jobs.map(|(name, job)| (name.get_ref().as_str(), job)).collect_vec();
        let names = || jobs.iter().map(|(name, _)| *name);
        if jobs.is_empty() {
            let help = "add `[rig.jobs.NAME]` with a `model` and its `targets` (see docs/reference/rigs.md)";
            return Err(
                Diagnostic::error("no hil.toml in or above this folder has a job").help(help)
            );
        }
        if let Some(unknown) = wanted.iter().find(|wanted| !names().contains(wanted.as_str())) {
            let help = did_you_mean(unknown, names());
            let help = help.unwrap_or_else(|| format!("the jobs are: {}", names().join(", ")));
            return Err(Diagnostic::error(format!("there is no job {unknown:?}")).help(help));
        }
        let is_wanted = |name| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name);
        Ok(jobs.iter().copied().filter(|&(name, _)| is_wanted(name)).collect())
    }

    pub(crate) fn boards(&self, job: &JobSettings) -> Result<Vec<JobBoard>, Error> {
        let (names, known) = (job.targets.get_ref(), || self.targets().keys().map(String::as_str));
        if names.is_empty() {
            let help = "name at least one `[targets.NAME]`";
            return Err(self.reject("this job has no target", job.targets.span(), help));
        }
        if let Some(twice) = names.iter().duplicates_by(|name| name.get_ref()).next() {
            let help = "name it once; `copies` runs several of a process or an emulator";
            return Err(self.reject("this target is named twice", twice.span(), help));
        }
        let mut boards = Vec::new();
        for listed in names {
            let name = listed.get_ref();
            let target = self.targets().get(name).ok_or_else(|| {
                let help = did_you_mean(name, known());
                let help = help.unwrap_or_else(|| format!("describe it under `[targets.{name}]`"));
                self.reject("there is no target of this name", listed.span(), help)
            })?;
            let board =
                |own| JobBoard { name: own, target_name: name.clone(), target: target.clone() };
            let is_virtual = target.probe.as_ref().is_none_or(|probe| probe.server.is_some());
            match &job.copies {
                Some(copies) if copies.get_ref().get() > 1 => {
                    if target.has_port() || !is_virtual {
                        let message = format!("there is only one `{name}`");
                        let help = "give each board on a port or probe a target of its own";
                        return Err(self.reject(message, copies.span(), help));
                    }
                    boards
                        .extend((1..=copies.get_ref().get()).map(|n| board(format!("{name}#{n}"))));
                }
                _ => boards.push(board(name.clone())),
            }
        }
        Ok(boards)
    }
}
