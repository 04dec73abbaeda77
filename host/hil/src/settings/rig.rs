//! The `[rig]` table.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU32};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use hil_link::TargetSettings;
use hil_model::{Diagnostic, Rejected, did_you_mean};
use hil_suite::Level;
use itertools::Itertools;
use serde::Deserialize;
use toml::Spanned;

use crate::settings::Settings;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RigSettings {
    pub budget: Option<Period>,
    /// How often a failed test is run again on the same board.
    pub retries: u8,
    /// In place of the one for all commands.
    pub strict: Option<bool>,
    /// How long to wait for a board that another process has locked.
    pub lock_wait: Period,
    /// How many runs the store keeps. The default is all.
    pub keep: Option<NonZeroU32>,
    store: PathBuf,
    jobs: BTreeMap<Spanned<String>, JobSettings>,
}

impl Default for RigSettings {
    fn default() -> Self {
        RigSettings {
            budget: None,
            retries: 1,
            strict: None,
            lock_wait: Period(Duration::from_secs(600)),
            keep: None,
            store: PathBuf::from(".hil/runs.sqlite"),
            jobs: BTreeMap::new(),
        }
    }
}

/// A `[rig.jobs.NAME]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JobSettings {
    pub model: PathBuf,
    pub suite: Option<PathBuf>,
    pub level: Option<Level>,
    #[serde(default)]
    pub operations: Vec<String>,
    targets: Spanned<Vec<Spanned<String>>>,
    copies: Option<Spanned<NonZeroU8>>,
    spread: Option<bool>,
}

/// One of a job's boards.
#[derive(Clone, Debug)]
pub struct JobBoard {
    /// The target's name, with a number if there are copies.
    pub name: String,
    pub target_name: String,
    pub target: TargetSettings,
}

/// A length of time, written as `90s`, `45m` or `6h 30m`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Period(pub Duration);

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Period, String> {
        // To humantime, a capital M is a month.
        let period = humantime::parse_duration(&text.to_lowercase()).map(Period);
        period.or(Err("write a time with its unit, such as \"90s\", \"45m\" or \"6h 30m\"".into()))
    }
}

impl TryFrom<toml::Value> for Period {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Period, String> {
        value.as_str().unwrap_or_default().parse()
    }
}

impl JobSettings {
    pub fn is_spread(&self) -> bool {
        self.spread.unwrap_or(true)
    }
}

impl Settings {
    /// Where runs are stored.
    pub fn store(&self) -> PathBuf {
        self.folder().join(&self.rig().store)
    }

    /// The same for the settings that [`find`](Self::find) gives. If those are wrong, it is the
    /// default beside them: a run that they stop must be stored too.
    pub fn store_of(explicit: Option<&Path>, folder: &Path) -> PathBuf {
        Settings::find(explicit, folder).map(|settings| settings.store()).unwrap_or_else(|_| {
            let file = Settings::locate(explicit, folder).unwrap_or_default();
            file.with_file_name(RigSettings::default().store)
        })
    }

    /// The jobs of these names, or else all, in the order of the file.
    pub fn jobs(&self, wanted: &[String]) -> Result<Vec<(&str, &JobSettings)>, Diagnostic> {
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

    pub fn boards(&self, job: &JobSettings) -> Result<Vec<JobBoard>, Rejected> {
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
