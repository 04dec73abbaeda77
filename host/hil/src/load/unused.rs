//! Settings and oracles that are meant for a model, and that nothing would ever read.
//!
//! A deadline or a waiver that is lost in silence changes verdicts, so each is an error.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hil_model::{Diagnostic, Model, did_you_mean};
use hil_suite::oracle::OracleFile;
use itertools::Itertools;
use toml::Spanned;

use crate::error::Error;
use crate::load::lookup::{entries, is_model, models_in, not_among};
use crate::load::notation::Parsed;
use crate::settings::Settings;
use crate::settings::keys::{Key, is_empty};
use crate::settings::model::ModelSettings;

/// For a model that has no settings, and is to run on a board. Those of the current folder are not
/// its own, and must not be taken to be if they would judge the board more strictly.
pub fn check_unread(machine: &str) -> Result<(), Diagnostic> {
    let Ok(here) = Settings::find(None, Path::new(".")) else { return Ok(()) };
    let mut keys = ["binding", "deadline_ms"].into_iter();
    let Some((key, path)) = keys.find_map(|it| here.keys.setting(machine, it)).zip(here.path())
    else {
        return Ok(());
    };
    let message = format!(
        "{} sets `{key}` for `{machine}`, but is not above the model, and so is not read",
        path.display()
    );
    Err(Diagnostic::error(message).help("name it with `--config`, or run from another folder"))
}

/// Refuses the settings that only another notation has.
pub(crate) fn check_notation(settings: &Settings, parsed: &Parsed) -> Result<(), Error> {
    let (name, message, help) = match parsed {
        Parsed::Chart(_) => {
            ("set_sizes", "a statechart has no deferred sets", "bound its data with `chart.ranges`")
        }
        _ => ("chart", "this model is no statechart", "state the ranges in the model itself"),
    };
    let key = settings.keys.setting(parsed.name(), name);
    key.map_or(Ok(()), |key| Err(settings.reject(message, key.span(), help)))
}

/// `path` is that of the model.
pub(crate) fn check(
    settings: &Settings,
    own: &ModelSettings,
    model: &Model,
    path: &Path,
) -> Result<(), Error> {
    let folder = Path::new(".").join(path.parent().unwrap_or(path));
    let survey = Survey { settings, own, model, name: &model.name, folder };
    survey.model_tables()?;
    survey.part_tables()?;
    survey.firmware_tables()?;
    survey.hidden()?;
    survey.oracle_files(path)
}

struct Survey<'a> {
    settings: &'a Settings,
    own: &'a ModelSettings,
    model: &'a Model,
    /// The model's name and folder.
    name: &'a str,
    folder: PathBuf,
}

impl Survey<'_> {
    fn has_table(&self) -> bool {
        self.settings.keys.models.contains_key(self.name)
    }

    fn has_firmware(&self, machine: &str) -> bool {
        self.settings.targets().values().any(|target| target.firmware.contains_key(machine))
    }

    /// The models that the settings may serve: those of jobs, and those below the model, below the
    /// settings, or below the folder that holds both.
    fn models(&self) -> impl Iterator<Item = PathBuf> {
        let jobs = self.settings.jobs(&[]).unwrap_or_default();
        let of_jobs = jobs.into_iter().map(|(_, job)| self.settings.folder().join(&job.model));
        let [own, shared] = [self.folder.clone(), self.settings.folder()]
            .map(|folder| folder.canonicalize().unwrap_or(folder));
        let common = own.ancestors().find(|it| shared.starts_with(it) && it.parent().is_some());
        let common = common.map(Path::to_owned);
        let folders = [own, shared].into_iter().chain(common).unique();
        of_jobs.chain(folders.flat_map(|folder| models_in(&folder, usize::MAX))).unique()
    }

    /// The first of `named` whose name no machine has.
    fn stray<'k>(&self, named: &[(&'k str, &'k Key)]) -> Option<(&'k str, &'k Key)> {
        let strays = not_among(named.iter().map(|it| it.0).collect(), self.models());
        named.iter().copied().filter(|it| strays.contains(it.0)).min_by_key(|it| it.1.span().start)
    }

    fn model_tables(&self) -> Result<(), Error> {
        // Where this model is named rightly, firmware is enough to show that another one exists.
        let is_named = self.has_table() || self.has_firmware(self.name);
        let tables = self.settings.keys.models.iter();
        let tables = tables.filter(|(_, table)| !self.has_table() || !table.values().all(is_empty));
        let named = tables.map(|(key, _)| (key.get_ref().as_str(), key));
        let doubtful =
            named.filter(|&(name, _)| name != self.name && !(is_named && self.has_firmware(name)));
        let Some((stray, key)) = self.stray(&doubtful.collect_vec()) else { return Ok(()) };
        let names = self.models().filter_map(|it| Some(Parsed::read(&it).ok()?.name().to_owned()));
        let names: BTreeSet<String> = names.chain([self.name.to_owned()]).collect();
        let likely = did_you_mean(stray, names.iter().map(String::as_str));
        let help = format!(
            "{} A table has the name of its machine, not of its file. One for a machine that is kept elsewhere needs a job or a `firmware` table as well",
            likely.unwrap_or_else(|| format!("did you mean `{}`?", self.name))
        );
        let message = format!(
            "no machine is named `{}`, so nothing has these settings",
            stray.escape_debug()
        );
        Err(self.settings.reject(message, key.span(), help))
    }

    /// A table for a machine that is only ever tested as a part of this model.
    fn part_tables(&self) -> Result<(), Error> {
        if self.has_table() || !self.has_firmware(self.name) {
            return Ok(());
        }
        let files = self.model.sources.files().iter().skip(1);
        let parts = files.filter_map(|file| file.path.file_stem()?.to_str());
        let mut untested = parts.filter(|part| !self.has_firmware(part));
        let Some((key, _)) = untested.find_map(|it| self.settings.keys.models.get_key_value(it))
        else {
            return Ok(());
        };
        let message = format!("`{}` does not take over the settings of `{key}`", self.name);
        let help = format!(
            "write `[models.{}]`; if these are for `{key}` alone, add that table too",
            self.name
        );
        Err(self.settings.reject(message, key.span(), help))
    }

    /// A board for which no firmware is named is tested with whatever it holds.
    fn firmware_tables(&self) -> Result<(), Error> {
        let is_unserved = |target: &str| {
            let target = &self.settings.targets()[target];
            (target.has_port() || target.probe.is_some())
                && !target.firmware.contains_key(self.name)
        };
        let targets = self.settings.keys.targets.iter().filter(|(name, _)| is_unserved(name));
        let keys = targets.flat_map(|(_, target)| target.firmware.keys());
        let named = keys.flat_map(|key| key.get_ref().split(',').map(move |it| (it.trim(), key)));
        let doubtful = named.filter(|it| !self.settings.keys.models.contains_key(it.0));
        let Some((stray, key)) = self.stray(&doubtful.collect_vec()) else { return Ok(()) };
        let message =
            format!("no machine is named `{}`, so nothing has this firmware", stray.escape_debug());
        let help = format!(
            "did you mean `{}`? Firmware for a machine that is kept elsewhere needs a job or a `[models]` table as well",
            self.name
        );
        Err(self.settings.reject(message, key.span(), help))
    }

    fn hidden(&self) -> Result<(), Error> {
        let model = self.model;
        let stray = self.own.hidden.iter().find(|it| model.variable_named(it).is_none());
        let Some((stray, key)) = stray.zip(self.settings.keys.setting(self.name, "hidden")) else {
            return Ok(());
        };
        let known = model.variables.iter().map(|&variable| &*model[variable].name);
        let mut error =
            self.settings.unknown(&Spanned::new(key.span(), stray.clone()), "variable", known);
        error.rejected.diagnostics[0].message =
            format!("cannot hide `{}`: {} has no such variable", stray.escape_debug(), self.name);
        Err(error)
    }

    /// Where the model has no oracles, a file of them that no model reads is likely its own.
    fn oracle_files(&self, model: &Path) -> Result<(), Error> {
        let wanted = OracleFile::path_beside(model);
        if wanted.exists() {
            return Ok(());
        }
        let name_of = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
        let stem = model.file_stem().unwrap_or_default().display().to_string();
        let is_named_for_it = |path: &PathBuf| {
            let name = name_of(path);
            let start = name.split('.').next().unwrap_or_default();
            [&stem, self.name].iter().any(|it| it.eq_ignore_ascii_case(start))
        };
        let is_unread = |path: &PathBuf| {
            let mut models = entries(path.parent().unwrap_or(path)).filter(|it| is_model(it));
            !models.any(|model| OracleFile::path_beside(&model) == *path)
        };
        let holds_oracles = |path: &PathBuf| {
            let name = name_of(path).to_lowercase();
            let has_entry = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains("[[oracle]]");
            name.contains("oracle")
                && name.ends_with(".toml")
                && path.is_file()
                && hil_b::from_disk(path).is_ok_and(has_entry)
        };
        let beside_settings = self.settings.path().map(|_| entries(&self.settings.folder()));
        let mut near = entries(&self.folder)
            .chain(beside_settings.into_iter().flatten().filter(is_named_for_it));
        let Some(stray) = near.find(|it| holds_oracles(it) && is_unread(it)) else { return Ok(()) };
        let error = Diagnostic::error(format!("no model reads the oracles in {}", stray.display()));
        let help = format!("those of this model belong in {}", wanted.display());
        Err(error.help(help).into())
    }
}
