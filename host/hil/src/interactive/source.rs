//! A project's files as they are now, mistakes included.

use std::path::{Path, PathBuf};

use hil_model::{Diagnostic, Model, SourceFile, Sources, Span, digest};
use hil_suite::oracle::OracleFile;
use hil_suite::{Chain, Level};
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use crate::interactive::picture;
use crate::interactive::scope::{Scope, folder_of};
use crate::load::Loaded;
use crate::project::Project;
use crate::settings::Settings;
use crate::settings::edit::without_choices;
use crate::stack::on_large_stack;
use crate::target::Target;

/// What [`Project::source`] finds.
#[derive(Debug, Default)]
pub struct Source {
    /// The machine's name, unless the model cannot be read.
    pub name: Option<String>,
    /// The text of the files, with their mistakes and requirements, and the choices of tests.
    pub json: Value,
    /// The files and folders in which a change may change this.
    pub watched: Vec<PathBuf>,
    /// Where the runs are.
    pub store: PathBuf,
    /// The first is the one to use unless another is picked.
    pub targets: Vec<KnownTarget>,
    /// For telling what has changed.
    pub versions: Versions,
}

/// Digests, each of which changes when the thing of its name may have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Versions {
    /// The suite.
    pub tests: String,
    /// What the model allows, and how its targets are reached.
    pub behaviour: String,
    /// The file of oracles.
    pub oracles: String,
    /// The VisB picture.
    pub picture: String,
}

/// A target that the model can be tested on.
#[derive(Clone, Debug, Serialize)]
pub struct KnownTarget {
    /// As reports name it.
    pub name: String,
    /// How to ask for it, unarmed.
    #[serde(skip)]
    pub target: Target,
    /// Whether it may drive real actuators.
    pub is_physical: bool,
    /// Whether it is an emulated board.
    pub is_emulated: bool,
    /// It is physical, and the settings arm it for invalid calls.
    pub is_always_armed: bool,
    /// That of a device. It may hide variables, and so change the tests.
    #[serde(skip)]
    pub mapping: Option<PathBuf>,
}

/// Of a file that may be missing.
pub fn version_of(path: &Path) -> String {
    digest(&String::from_utf8_lossy(&hil_b::from_disk(path).unwrap_or_default()))
}

impl Project {
    /// Reads all that it can. `given` is offered before the targets of the settings, and `picture`
    /// is a VisB file in place of the model's own.
    pub fn source(&self, given: &Target, picture: Option<&Path>) -> Source {
        let read = || {
            let loaded =
                Loaded::read(&self.path, self.context.config(), self.context.model_bounds());
            Ok(match &loaded {
                Ok(Loaded { model, warnings, .. }) => {
                    self.described(Some(model), warnings, &model.sources, given, picture)
                }
                Err(error) => {
                    let hil_model::Rejected { diagnostics, sources } = &error.rejected;
                    self.described(None, diagnostics, sources, given, picture)
                }
            })
        };
        on_large_stack(read).unwrap_or_default()
    }

    fn described(
        &self,
        model: Option<&Model>,
        diagnostics: &[Diagnostic],
        sources: &Sources,
        given: &Target,
        picture: Option<&Path>,
    ) -> Source {
        let (scope, settings_file) = (Scope::of(self, picture), self.settings_file());
        let (oracle_file, mut own) = (OracleFile::path_beside(&self.path), Sources::default());
        // A mistake in the settings points into those alone.
        for path in [&self.path, &settings_file] {
            hil_b::from_disk(path).into_iter().for_each(|bytes| _ = own.add(path, &bytes));
        }
        let (settings_text, model_text): (Vec<_>, Vec<_>) =
            own.files().iter().partition(|it| it.path == settings_file);
        // The sources also hold the formulas of the settings, under names that are no paths.
        let files = model_text.into_iter().chain(sources.files()).filter(|it| it.path.is_file());
        let files = files.unique_by(|it| &it.path).collect_vec();
        let settings_text = settings_text.first().map_or("", |it| &it.text);
        let table = settings_text.parse::<toml::Table>().unwrap_or_default();

        let texts = files.iter().map(|it| &it.text).join("\0");
        let picture_files = picture::files(&self.path, &texts, picture, &scope);
        let name = model.map(|it| it.name.to_string());
        let targets = self.known_targets(given, name.as_deref());
        let mappings = targets.iter().filter_map(|it| it.mapping.clone()).collect_vec();
        let texts = texts + &mappings.iter().map(|it| version_of(it)).join(" ");
        let versions = Versions {
            tests: digest(&format!("{texts}\0{settings_text}")),
            behaviour: digest(&format!("{texts}\0{}", without_choices(table.clone()))),
            oracles: version_of(&oracle_file),
            picture: picture_files.iter().map(|it| version_of(it)).join(" "),
        };
        let file = |SourceFile { path, text, .. }: &SourceFile| json!({ "path": path.display().to_string(), "text": scope.holds(path).then_some(text), "digest": digest(text) });
        let label =
            |it: &hil_model::Label| json!({ "name": it.text, "place": place(sources, it.span) });
        let json = json!({
            "name": name,
            "path": self.path.display().to_string(),
            "summary": model.map(hil_report::suite::outline),
            "files": files.iter().copied().map(file).collect_vec(),
            "diagnostics": diagnostics.iter().map(|it| diagnostic(it, sources)).collect_vec(),
            "requirements": model.iter().flat_map(|it| &it.labels).map(label).collect_vec(),
            "operations": model.iter().flat_map(|it| &it.operations).map(|it| &*it.name).collect_vec(),
            "targets": targets,
            "choices": self.choices(&table, name.as_deref().unwrap_or_default()),
            "commands": { "check": self.command("check", &[], None), "classes": self.command("classes", &[], None) },
        });
        let paths = files.iter().map(|it| it.path.clone()).chain(picture_files).chain(mappings);
        let others = [self.path.clone(), folder_of(&self.path).into(), settings_file, oracle_file];
        let watched = paths.chain(others).unique().collect();
        Source { name, json, watched, store: self.store(), targets, versions }
    }

    /// What the settings say about the tests of `machine`, and what they could say.
    fn choices(&self, settings: &toml::Table, machine: &str) -> Value {
        let strategy = |chain: Chain| json!({ "name": chain.to_string(), "summary": chain.0.last().map(|it| it.summary()) });
        let levels = [Level::Quick, Level::Standard, Level::Thorough];
        let file = self.settings_file();
        let [model, folder] =
            [&*self.path, folder_of(&file)].map(|it| it.canonicalize().unwrap_or_default());
        json!({
            "file": file.display().to_string(),
            "model": model.strip_prefix(folder).unwrap_or(&model).display().to_string(),
            "saved": settings.get("models").and_then(|it| it.get(machine)),
            "levels": levels.map(|it| json!({ "name": it, "strategies": it.chains() })),
            "strategies": Chain::each_strategy().map(strategy).collect_vec(),
        })
    }

    fn known_targets(&self, given: &Target, machine: Option<&str>) -> Vec<KnownTarget> {
        let Ok(settings) = Settings::find(self.context.config(), folder_of(&self.path)) else {
            return Vec::new();
        };
        let usual = settings.target(None).map(|(name, _)| Target::named(name));
        // One that names firmware, and none for this machine, is for the project's other models.
        let named = settings.targets().iter().filter(|(_, it)| {
            it.firmware.is_empty() || machine.is_none_or(|name| it.firmware.contains_key(name))
        });
        let named = named.map(|(name, _)| Target::named(name)).collect_vec();
        let usual = usual.ok().filter(|usual| named.iter().any(|it| it.name == usual.name));
        let known = |target: Target| {
            let (own, link) = target.resolve(&settings, machine).ok()?;
            Some(KnownTarget {
                mapping: own.mapping.as_ref().map(|it| link.base_dir.join(it)),
                name: link.name,
                target,
                is_physical: own.is_physical(),
                is_emulated: own.is_emulated(),
                is_always_armed: own.is_physical() && own.is_armed(),
            })
        };
        let given = given.is_given().then(|| Target { allow_invalid: false, ..given.clone() });
        let all = given.into_iter().chain(usual).chain(named).filter_map(known);
        all.unique_by(|it| it.name.clone()).collect()
    }

    /// Fails if the model's file is not there, or `target` is given and the settings lack it.
    pub fn check_names(&self, target: &Target) -> Result<(), crate::Error> {
        crate::files::read_file(&self.path)?;
        if target.is_given() {
            target.resolve(&Settings::find(self.context.config(), folder_of(&self.path))?, None)?;
        }
        Ok(())
    }

    /// The command line `hil NAME MODEL`, with `flags` that each have a value, and the target.
    pub fn command(
        &self,
        name: &str,
        flags: &[(&'static str, &str)],
        target: Option<&Target>,
    ) -> String {
        let flags = flags.iter().map(|&(flag, value)| (flag, Some(value.to_owned()))).collect_vec();
        self.command_line(name, &flags, target.unwrap_or(&Target::default()))
    }
}

fn place(sources: &Sources, span: Span) -> Value {
    let place = sources.place(span);
    json!({ "file": place.path.display().to_string(), "line": place.line, "span": [span.start, span.end] })
}

fn diagnostic(diagnostic: &Diagnostic, sources: &Sources) -> Value {
    json!({
        "severity": if diagnostic.is_error() { "error" } else { "warning" },
        "message": diagnostic.message,
        "help": diagnostic.help,
        "place": diagnostic.labels.first().map(|it| place(sources, it.span)),
    })
}
