//! Reads VisB's JSON, with its includes followed and its loops unrolled.

use std::path::{Path, PathBuf};

use hil_model::Diagnostic;
use itertools::Itertools;
use serde_json::{Map, Value};

use crate::files::unreadable;
use crate::interactive::scope::{Scope, folder_of};

const MAX_INCLUDES: usize = 16;
const MAX_ENTRIES: usize = 50_000;

pub type Entry = Map<String, Value>;

#[derive(Default)]
pub struct VisB {
    /// All that were read, or tried to be.
    pub files: Vec<PathBuf>,
    pub svg: Option<String>,
    pub svg_box: Option<Value>,
    /// In each list, those of an included file come first.
    pub definitions: Vec<Entry>,
    pub objects: Vec<Entry>,
    pub items: Vec<Entry>,
    pub events: Vec<Entry>,
}

/// A number or a truth is as good as its text.
pub fn text(entry: &Entry, key: &str) -> Option<String> {
    entry.get(key).map(plain)
}

pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl VisB {
    pub fn read(&mut self, path: &Path, scope: &Scope) -> Result<(), Diagnostic> {
        let wrong = |why: String| {
            let error = Diagnostic::error(format!("{}: {why}", path.display()));
            error.help("docs/reference/workbench.md describes the format")
        };
        if self.files.len() > MAX_INCLUDES {
            return Err(wrong("it includes itself, or too many files".to_owned()));
        }
        let (is_top, contents) = (self.files.is_empty(), self.contents(path, scope)?);
        let file: Entry = serde_json::from_str(&contents).map_err(|it| wrong(it.to_string()))?;
        let named =
            |key| text(&file, key).filter(|it| !it.is_empty()).map(|it| folder_of(path).join(it));
        named("include").iter().try_for_each(|included| self.read(included, scope))?;
        if is_top {
            self.svg = named("svg").map(|svg| self.contents(&svg, scope)).transpose()?;
            self.svg_box = file.get("svg_box").cloned();
        }
        for (key, list) in [
            ("definitions", &mut self.definitions),
            ("svg_objects", &mut self.objects),
            ("items", &mut self.items),
            ("events", &mut self.events),
        ] {
            let entries = file.get(key).cloned().map(serde_json::from_value::<Vec<Entry>>);
            let entries =
                entries.transpose().map_err(|_| wrong(format!("`{key}` is no list of objects")))?;
            let is_kept = |it: &Entry| text(it, "ignore").is_none_or(|it| it == "false");
            for entry in entries.into_iter().flatten().filter(is_kept) {
                list.extend(unrolled(entry, MAX_ENTRIES - list.len()).map_err(&wrong)?);
            }
        }
        Ok(())
    }

    fn contents(&mut self, path: &Path, scope: &Scope) -> Result<String, Diagnostic> {
        self.files.push(path.to_owned());
        if path.exists() && !(scope.holds(path) && path.is_file()) {
            let error = Diagnostic::error(format!("{} is no file of the project", path.display()));
            return Err(error.help("put it in or below the folder of the model or of hil.toml"));
        }
        let bytes = hil_b::from_disk(path).map_err(|cause| unreadable(path, &cause))?;
        let mut sources = hil_model::Sources::default();
        let file = sources.add(path, &bytes);
        Ok(sources.file(file).text.clone())
    }
}

/// One copy for each turn of its `for` and its `repeat`, whose values stand in for `%0`, `%1`, ….
fn unrolled(mut entry: Entry, room: usize) -> Result<Vec<Entry>, String> {
    let counted = match entry.remove("for") {
        None => vec![Vec::new()],
        Some(range) => {
            let bound = |key: &str| range.get(key).map(plain)?.trim().parse::<i64>().ok();
            let step = range.get("step").map_or(Some(1), |_| bound("step")).filter(|&it| it > 0);
            let (Some(from), Some(to), Some(step)) = (bound("from"), bound("to"), step) else {
                return Err("a `for` needs whole numbers as `from`, `to` and any `step`".to_owned());
            };
            (from..=to)
                .step_by(step as usize)
                .take(room + 1)
                .map(|it| vec![it.to_string()])
                .collect()
        }
    };
    let row = |row: &Value| {
        row.as_array().map_or_else(|| vec![plain(row)], |it| it.iter().map(plain).collect())
    };
    let listed = match entry.remove("repeat") {
        None => vec![Vec::new()],
        Some(Value::Array(rows)) => rows.iter().map(row).collect(),
        Some(_) => return Err("a `repeat` is a list".to_owned()),
    };
    if counted.len().saturating_mul(listed.len()) > room {
        return Err(format!("its loops give more than {MAX_ENTRIES} entries"));
    }
    let turns =
        counted.iter().cartesian_product(&listed).map(|(one, other)| [&one[..], other].concat());
    Ok(turns.map(|values| filled_entry(&entry, &values)).collect())
}

fn filled_entry(entry: &Entry, values: &[String]) -> Entry {
    entry.iter().map(|(key, value)| (key.clone(), filled(value, values))).collect()
}

fn filled(value: &Value, values: &[String]) -> Value {
    match value {
        Value::String(text) => {
            // From the last, so that `%1` does not take the start of `%10`.
            let marks = values.iter().enumerate().rev();
            marks.fold(text.clone(), |text, (at, it)| text.replace(&format!("%{at}"), it)).into()
        }
        Value::Array(items) => items.iter().map(|it| filled(it, values)).collect(),
        Value::Object(entry) => filled_entry(entry, values).into(),
        other => other.clone(),
    }
}
