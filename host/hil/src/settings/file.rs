//! The settings file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use hil_link::TargetSettings;
use hil_model::{Diagnostic, FileId, Sources, Span, did_you_mean};
use itertools::Itertools;
use serde::Deserialize;
use toml::Spanned;

use crate::error::Error;
use crate::settings::keys::Keys;
use crate::settings::model::ModelSettings;
use crate::settings::rig::RigSettings;

const FILE_NAME: &str = "hil.toml";
/// A file that names no format has this one.
const FORMAT: u32 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Contents {
    default_target: Option<String>,
    strict: Option<bool>,
    targets: BTreeMap<String, TargetSettings>,
    models: BTreeMap<Spanned<String>, ModelSettings>,
    rig: RigSettings,
    #[serde(rename = "format")]
    _format: Option<u32>,
}

/// A whole `hil.toml`, or the defaults where there is none.
#[derive(Debug, Default)]
pub struct Settings {
    path: Option<PathBuf>,
    contents: Contents,
    pub(crate) keys: Keys,
    sources: Sources,
    file: FileId,
}

impl Settings {
    /// Reads `explicit`, or else the nearest `hil.toml` in or above `folder`.
    pub fn find(explicit: Option<&Path>, folder: &Path) -> Result<Settings, Error> {
        Settings::locate(explicit, folder).map_or_else(|| Ok(Settings::default()), Settings::read)
    }

    fn locate(explicit: Option<&Path>, folder: &Path) -> Option<PathBuf> {
        explicit.map(Path::to_owned).or_else(|| {
            let folder = dunce::canonicalize(Path::new(".").join(folder)).ok()?;
            folder.ancestors().map(|folder| folder.join(FILE_NAME)).find(|path| path.is_file())
        })
    }

    /// The file that [`find`](Self::find) reads, or else the one to make in `folder`.
    pub(crate) fn file_for(explicit: Option<&Path>, folder: &Path) -> PathBuf {
        Settings::locate(explicit, folder).unwrap_or_else(|| folder.join(FILE_NAME))
    }

    fn read(path: PathBuf) -> Result<Settings, Error> {
        let bytes = hil_b::from_disk(&path).map_err(|cause| {
            Diagnostic::error(format!("cannot read {}: {cause}", path.display()))
                .help("give `--config` the path of a hil.toml")
        })?;
        Settings::parse(path, &bytes)
    }

    pub(crate) fn parse(path: PathBuf, bytes: &[u8]) -> Result<Settings, Error> {
        #[derive(Deserialize)]
        struct Header {
            format: Option<Spanned<u32>>,
        }
        let mut settings = Settings::default();
        settings.file = settings.sources.add(&path, bytes);
        let text = &settings.sources.file(settings.file).text;
        let malformed = |error: toml::de::Error| {
            let help =
                match error.message().contains("escape") || error.message().contains("unicode") {
                    true => r"put a path with backslashes in single quotes, as in 'C:\firmware'",
                    false => "docs/reference/settings.md lists the keys and their values",
                };
            settings.reject(error.message(), error.span().unwrap_or_default(), help)
        };
        let header: Header = toml::from_str(text).map_err(malformed)?;
        if let Some(format) = header.format.filter(|format| *format.get_ref() != FORMAT) {
            return Err(settings.reject(
                format!("this `hil` reads settings of format {FORMAT}"),
                format.span(),
                "use a later release",
            ));
        }
        let contents = toml::from_str(text).map_err(malformed)?;
        let keys = toml::from_str(text).map_err(malformed)?;
        Ok(Settings { path: Some(path), contents, keys, ..settings })
    }

    pub(crate) fn reject(
        &self,
        message: impl Into<String>,
        range: Range<usize>,
        help: impl Into<String>,
    ) -> Error {
        let span = Span { file: self.file, start: range.start as u32, end: range.end as u32 };
        self.sources.reject(Diagnostic::error(message).at(span).help(help)).into()
    }

    /// For a `key` that should be one of the model's `known` names.
    pub(crate) fn unknown<'n>(
        &self,
        key: &Spanned<String>,
        what: &str,
        known: impl Iterator<Item = &'n str> + Clone,
    ) -> Error {
        let listed = || match known.clone().join(", ") {
            none if none.is_empty() => "it has none".to_owned(),
            all => format!("it has: {all}"),
        };
        let help = did_you_mean(key.get_ref(), known.clone()).unwrap_or_else(listed);
        self.reject(format!("the model has no {what} of this name"), key.span(), help)
    }

    /// `hil.toml, line 12`.
    pub(crate) fn place(&self, range: Range<usize>) -> String {
        let span = Span { file: self.file, start: range.start as u32, end: range.end as u32 };
        format!("{FILE_NAME}, line {}", self.sources.place(span).line)
    }

    /// The folder that paths in the file start from.
    pub fn folder(&self) -> PathBuf {
        let parent = self
            .path
            .as_deref()
            .and_then(Path::parent)
            .filter(|parent| !parent.as_os_str().is_empty());
        parent.unwrap_or(Path::new(".")).to_owned()
    }

    /// Where runs are stored.
    pub fn store(&self) -> PathBuf {
        self.folder().join(&self.rig().store)
    }

    /// The same for the settings that [`find`](Self::find) gives. If those are wrong, it is the
    /// default beside them: a run that they stop must be stored too.
    pub(crate) fn store_of(explicit: Option<&Path>, folder: &Path) -> PathBuf {
        Settings::find(explicit, folder).map(|settings| settings.store()).unwrap_or_else(|_| {
            let file = Settings::locate(explicit, folder).unwrap_or_default();
            file.with_file_name(RigSettings::default().store)
        })
    }

    /// Whether anything that is left open keeps a verdict from being a pass.
    pub fn is_strict(&self) -> bool {
        self.contents.strict.unwrap_or(true)
    }

    pub(crate) fn rig(&self) -> &RigSettings {
        &self.contents.rig
    }

    pub(crate) fn targets(&self) -> &BTreeMap<String, TargetSettings> {
        &self.contents.targets
    }

    /// The file, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The target of this name, or else the default one, or else the only one.
    pub(crate) fn target(
        &self,
        name: Option<&str>,
    ) -> Result<(String, TargetSettings), Diagnostic> {
        let Contents { targets, default_target, .. } = &self.contents;
        let Some(path) = self.path.as_ref().filter(|_| !targets.is_empty()) else {
            let help = "give `--port PATH` for a board that is already flashed, or describe a target in hil.toml (see docs/reference/targets.md)";
            return Err(Diagnostic::error(
                "no hil.toml in or above the model's folder describes a target",
            )
            .help(help));
        };
        let choices = format!("give `--target` one of: {}", targets.keys().join(", "));
        let only = targets.keys().exactly_one().ok().map(String::as_str);
        let Some(name) = name.or(default_target.as_deref()).or(only) else {
            return Err(Diagnostic::error(format!(
                "{} has several targets and no `default_target`",
                path.display()
            ))
            .help(choices));
        };
        targets.get(name).map(|target| (name.to_owned(), target.clone())).ok_or_else(|| {
            let help = did_you_mean(name, targets.keys().map(String::as_str)).unwrap_or(choices);
            Diagnostic::error(format!("{} has no target {name:?}", path.display())).help(help)
        })
    }

    pub(crate) fn model(&self, machine: &str) -> Result<ModelSettings, Error> {
        let models = &self.contents.models;
        match (
            models.get(machine),
            models.keys().find(|key| key.get_ref().eq_ignore_ascii_case(machine)),
        ) {
            (Some(settings), _) => Ok(settings.clone()),
            (None, None) => Ok(ModelSettings::default()),
            (None, Some(key)) => {
                let help = format!(
                    "write `[models.{machine}]`; if these are for another machine, add that table too"
                );
                Err(self.reject(
                    format!("the machine is named `{machine}`, and capitals matter"),
                    key.span(),
                    help,
                ))
            }
        }
    }
}
