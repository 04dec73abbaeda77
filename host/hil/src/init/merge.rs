//! Adds a project's settings to a `hil.toml` that is there, and changes nothing that it says.

use std::fmt::Write;
use std::path::Path;

use hil_model::Diagnostic;
use itertools::Itertools;
use toml::{Table, Value};
use toml_edit::{DocumentMut, Item, Key};

use crate::files::unreadable;

/// A `hil.toml` that is being added to.
pub struct Merged {
    /// As the user wrote it.
    text: String,
    settings: Table,
    /// What goes before that text, and after it.
    head: String,
    tail: String,
}

impl Merged {
    /// Starts from the file at `path`, if there is one.
    pub fn read(path: &Path) -> Result<Merged, Diagnostic> {
        let text = match path.is_file() {
            true => std::fs::read_to_string(path).map_err(|cause| unreadable(path, &cause))?,
            false => String::new(),
        };
        let settings = text.parse::<Table>().map_err(|cause| {
            Diagnostic::error(format!("cannot add to {}: {cause}", path.display()))
                .help("nothing was written; correct the file first")
        })?;
        let head = if text.is_empty() { "format = 1\n" } else { "" }.to_owned();
        Ok(Merged { text, settings, head, tail: String::new() })
    }

    fn get(&self, table: &str, name: &str) -> Option<&Value> {
        self.settings.get(table)?.get(name)
    }

    /// A machine that has settings keeps them as they are.
    pub fn add_model(&mut self, machine: &str, settings: Item) {
        if self.get("models", machine).is_none() {
            let mut models = toml_edit::Table::from_iter([(machine, settings)]);
            models.set_implicit(true);
            let mut document = DocumentMut::new();
            document["models"] = Item::Table(models);
            let _ = write!(self.tail, "\n{}\n", document.to_string().trim());
        }
    }

    /// Adds a target that is reached as `how` says, with this `firmware` for `machine`. Returns its
    /// name, which is `wanted` unless another target has that.
    pub fn add_target(&mut self, wanted: &str, how: &str, machine: &str, firmware: &str) -> String {
        let tables = |name: &str| {
            let own = format!("\n[targets.{name}]\n{how}\n");
            [own, format!("\n[targets.{name}.firmware.{}]\n{firmware}", Key::new(machine))]
        };
        let names = (2..).map(|number| format!("{wanted}-{number}"));
        let is_ours_or_free = |name: &String| {
            let ours = tables(name).concat().parse::<Table>().ok();
            let ours = ours.as_ref().map(|it| &it["targets"][name]);
            self.get("targets", name).is_none_or(|theirs| Some(theirs) == ours)
        };
        let name = [wanted.to_owned()].into_iter().chain(names).find(is_ours_or_free);
        let name = name.expect("the numbers have no end");
        if self.get("targets", &name).is_none() {
            self.keep_default_target(&name);
            self.tail += &tables(&name).concat();
        }
        name
    }

    /// An only target is the default, and stays so when it is joined by a `new` one.
    fn keep_default_target(&mut self, new: &str) {
        if self.settings.contains_key("default_target") || self.head.contains("default_target") {
            return;
        }
        let targets = self.settings.get("targets").and_then(Value::as_table);
        if let Ok(only) = targets.into_iter().flat_map(Table::keys).at_most_one() {
            let name = Value::from(only.map_or(new, String::as_str));
            let _ = writeln!(self.head, "default_target = {name}");
        }
    }

    /// The whole file, with the byte order mark and the line ends that it had.
    pub fn text(&self, path: &Path) -> Result<String, Diagnostic> {
        let body = self.text.trim_start_matches('\u{feff}');
        let mark = &self.text[..self.text.len() - body.len()];
        let end = if body.contains("\r\n") { "\r\n" } else { "\n" };
        let is_open = !(body.is_empty() || body.ends_with('\n') || self.tail.is_empty());
        let [head, tail] = [&self.head, &self.tail].map(|it| it.replace('\n', end));
        let text = format!("{mark}{head}{body}{}{tail}", if is_open { end } else { "" });
        text.parse::<Table>().map(|_| text.clone()).map_err(|cause| {
            Diagnostic::error(format!("cannot add to {}: {}", path.display(), cause.message()))
                .help("nothing was written; write `models` and `targets` as tables with headings")
        })
    }
}
