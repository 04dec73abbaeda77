//! What a project in any language has, and how it gets onto the disk.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hil_bind::Language;
use hil_model::Diagnostic;
use indoc::formatdoc;
use itertools::Itertools;
use toml_edit::{Array, DocumentMut, Item, Key, Table, Value};

use crate::files::unwritable;
use crate::init::board::Board;
use crate::init::plan::{Files, Firmware, Plan};
use crate::init::{c, rust};

impl Plan<'_> {
    /// Writes the project, unless that would change a file, and returns the model's path in it.
    pub fn write(&self, folder: &Path) -> Result<PathBuf, Diagnostic> {
        let (Files(mut files), model) = self.files()?;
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
        Ok(model)
    }

    fn files(&self) -> Result<(Files, PathBuf), Diagnostic> {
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
        let model_files = self.subject.model_files()?;
        let model = model_files[0].0.clone();
        files.add("hil.toml", self.settings(&firmware)?);
        files.add("README.md", self.readme(&model, &firmware));
        files.add(".gitignore", ".hil/\nbuild/\ntarget/\n");
        files.0.extend(model_files);
        Ok((files, model))
    }

    fn settings(&self, firmware: &Firmware) -> Result<String, Diagnostic> {
        let machine = self.subject.machine();
        let mut models = Table::from_iter([(machine, self.subject.settings(self.language)?)]);
        models.set_implicit(true);
        let mut document = DocumentMut::new();
        document["models"] = Item::Table(models);
        let target = |name: &str, how: &str, (image, build): &(String, Vec<String>)| {
            formatdoc! {"

                [targets.{name}]
                {how}

                [targets.{name}.firmware.{}]
                image = {}
                build = {}
            ", Key::new(machine), Value::from(image), Array::from_iter(build)}
        };
        let native = target("native", "process = true", &firmware.native);
        let boards = self.board.targets.iter().map(|(suffix, how)| {
            target(&format!("{}{suffix}", self.board.name), how, &firmware.board)
        });
        let (models, boards) = (document.to_string(), boards.format(""));
        Ok(format!(
            "format = 1\ndefault_target = \"native\"\n\n{}\n{native}{boards}",
            models.trim()
        ))
    }

    fn readme(&self, model: &Path, Firmware { layout, needs, bind, .. }: &Firmware) -> String {
        let model = model.to_string_lossy().replace(char::is_control, "?");
        let model = shell_words::quote(&model);
        let board = self.board.name;
        let runs = self.board.targets.iter();
        let runs = runs.map(|(suffix, _)| format!("hil run {model} --target {board}{suffix}\n"));
        let runs = runs.format("");
        formatdoc! {"
            # Firmware under test

            The first command tests the controller on this computer. The board needs {needs}.

            ```sh
            hil run {model}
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

fn create(path: &Path, contents: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::File::create_new(path)?.write_all(contents)
}
