//! What a project in any language has, and how it gets onto the disk.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hil_bind::Language;
use hil_model::Diagnostic;
use indoc::formatdoc;
use itertools::Itertools;
use toml_edit::{Array, Value};

use crate::files::{is_current, unwritable, write_file};
use crate::init::board::Board;
use crate::init::merge::Merged;
use crate::init::plan::{Files, Firmware, Plan};
use crate::init::{c, rust};

const IGNORED: [&str; 3] = [".hil/", "build/", "target/"];

impl Files {
    /// Writes them all, unless that would change a file.
    pub fn write(self, folder: &Path) -> Result<(), Diagnostic> {
        let Files(mut files) = self;
        // Such as the model itself, or what an interrupted attempt has left.
        files.retain(|path, new| !fs::read(folder.join(path)).is_ok_and(|old| old == *new));
        let is_taken = |path: &&Path| {
            let found = folder.join(path).symlink_metadata();
            found.is_ok() && (files.contains_key(*path) || !folder.join(path).is_dir())
        };
        let taken = files.keys().flat_map(|path| path.ancestors()).filter(is_taken).unique();
        let taken = taken.map(|path| folder.join(path).display().to_string()).join(", ");
        if !taken.is_empty() {
            return Err(Diagnostic::error(format!("this would overwrite {taken}"))
                .help("nothing was written; give a new folder, such as one beside your sources"));
        }
        for (path, contents) in files {
            let path = folder.join(path);
            create(&path, &contents).map_err(|cause| unwritable(&path, &cause))?;
        }
        Ok(())
    }
}

impl Plan<'_> {
    /// Writes the project, and returns the model's path in it.
    pub fn write(&self, folder: &Path) -> Result<PathBuf, Diagnostic> {
        let (mut files, firmware) = self.firmware()?;
        let model_files = self.subject.model_files()?;
        let model = model_files[0].0.clone();
        files.0.extend(model_files);
        let (settings, targets) = self.settings(&folder.join("hil.toml"), &firmware)?;
        let readme = self.readme(&model, &firmware, &targets);
        let is_taken = fs::read(folder.join("README.md")).is_ok_and(|old| old != readme.as_bytes());
        files.add(if is_taken { "hil/README.md" } else { "README.md" }, readme);
        files.write(folder)?;
        for (name, text) in [("hil.toml", Some(settings)), (".gitignore", ignoring(folder))] {
            let path = folder.join(name);
            if let Some(text) = text.filter(|text| !is_current(&path, text)) {
                write_file(&path, &text)?;
            }
        }
        Ok(model)
    }

    pub fn firmware(&self) -> Result<(Files, Firmware), Diagnostic> {
        if !self.board.has_port_in(self.language) {
            let others = Board::ALL.iter().filter(|board| board.has_port_in(self.language));
            let others = others.map(|board| board.name).join(" or ");
            return Err(Diagnostic::error(format!("there is no C port for {}", self.board.name))
                .help(format!("start from {others}; docs/reference/c.md says what a port needs")));
        }
        let mut files = Files::default();
        files.copy("firmware-harness/", "hil/harness/");
        let firmware = match self.language {
            Language::Rust => rust::add(self, &mut files),
            Language::C => c::add(self, &mut files)?,
        };
        Ok((files, firmware))
    }

    /// The text for the `hil.toml` at `path`, and the names of the project's targets in it.
    pub fn settings(
        &self,
        path: &Path,
        firmware: &Firmware,
    ) -> Result<(String, Vec<String>), Diagnostic> {
        let (machine, mut merged) = (self.subject.machine(), Merged::read(path)?);
        merged.add_model(machine, self.subject.settings(self.language)?);
        let mut target = |name: &str, how: &str, (image, build): &(String, Vec<String>)| {
            let firmware =
                format!("image = {}\nbuild = {}\n", Value::from(image), Array::from_iter(build));
            merged.add_target(name, how, machine, &firmware)
        };
        let mut names = vec![target("native", "process = true", &firmware.native)];
        for (suffix, how) in self.board.targets {
            let how = how.replace("{port}", hil_link::os::USUAL_PORT);
            names.push(target(&format!("{}{suffix}", self.board.name), &how, &firmware.board));
        }
        Ok((merged.text(path)?, names))
    }

    fn readme(&self, model: &Path, firmware: &Firmware, targets: &[String]) -> String {
        let Firmware { layout, needs, bind, .. } = firmware;
        let model = model.to_string_lossy().replace(char::is_control, "?");
        let model = shell_words::quote(&model);
        let runs = targets.iter().map(|target| format!("hil run {model} --target {target}\n"));
        let runs = runs.format("");
        formatdoc! {"
            # Firmware under test

            The first command tests the controller on this computer. The board needs {needs}.

            ```sh
            {runs}```

            | Path | Holds |
            |---|---|
            | `hil.toml` | The model's settings, and the targets |
            {layout}
            | `hil/` | The harness, as it came with `hil` |

            After a change to the model's variables or to the signatures of its operations:

            ```sh
            hil bind {model} {bind}
            ```

            The harness obeys whoever reaches its port, so it must not ship. `hil check-release IMAGE`
            fails if an image holds it.
        "}
    }
}

/// The folder's `.gitignore` with what it lacks. `None` if it is there and is no text.
fn ignoring(folder: &Path) -> Option<String> {
    let path = folder.join(".gitignore");
    let old = if path.exists() { fs::read_to_string(path).ok()? } else { String::new() };
    let missing =
        IGNORED.iter().filter(|it| !old.lines().contains(*it)).map(|it| format!("{it}\n"));
    let gap = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
    Some(format!("{old}{gap}{}", missing.format("")))
}

fn create(path: &Path, contents: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::File::create_new(path)?.write_all(contents)
}
