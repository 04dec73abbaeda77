//! Changes the keys of `hil.toml` that choose tests, and keeps all else as it was written.

use std::path::Path;

use hil_model::Diagnostic;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use toml::Value;
use toml_edit::{DocumentMut, Item, RawString, Table};

const BOM: &str = "\u{feff}";

/// Gives one key another value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    /// From the top of the file, as in `["models", "door", "level"]`.
    pub key: Vec<String>,
    /// The value that was seen there. If the file has a third by now, the edit is refused.
    pub was: Option<Value>,
    /// `None` removes the key.
    pub value: Option<Value>,
}

impl Edit {
    /// No other key can be edited, so no edit arms a target or names a command.
    fn chooses_tests(&self) -> bool {
        matches!(
            self.key.iter().map(String::as_str).collect_vec()[..],
            ["models", _, "level" | "strategies"]
                | ["models", _, "scenarios", _]
                | ["models", _, "operations", _, "strategies" | "derive"]
                | ["models", _, "operations", _, "purposes", _]
                | ["rig", "jobs", _]
        )
    }

    fn dotted_key(&self) -> String {
        self.key.iter().map(toml_edit::Key::new).join(".")
    }

    /// As a line of TOML.
    pub fn line(&self) -> String {
        match &self.value {
            Some(value) => format!("{} = {value}", self.dotted_key()),
            None => format!("# no {}", self.dotted_key()),
        }
    }
}

/// `bytes` are those of the settings at `path`, which are empty if there are none yet.
pub fn apply(path: &Path, bytes: &[u8], edits: &[Edit]) -> Result<String, Diagnostic> {
    let unfit = |why: &str, help: &str| {
        Diagnostic::error(format!("cannot change {}: {why}", path.display())).help(help)
    };
    let original = str::from_utf8(bytes)
        .map_err(|_| unfit("it is not UTF-8", "save it as UTF-8, so that all its text is kept"))?;
    let mut text = original.trim_start_matches(BOM).replace("\r\n", "\n").replace('\r', "\n");
    if text.trim().is_empty() {
        text = "format = 1\n".to_owned();
    }
    let malformed = |why: &str| unfit(why, "correct the file first");
    let before = Value::Table(text.parse().map_err(|it: toml::de::Error| malformed(it.message()))?);
    let mut document = text.parse::<DocumentMut>().map_err(|it| malformed(it.message()))?;
    for edit in edits {
        let key = edit.dotted_key();
        if !edit.chooses_tests() {
            return Err(unfit(&format!("`{key}` chooses no tests"), "set it in an editor"));
        }
        let now = edit.key.iter().try_fold(&before, |table, name| table.get(name));
        if now != edit.was.as_ref() && now != edit.value.as_ref() {
            let help = "discard the change, and make it again on what the file says now";
            return Err(unfit(&format!("`{key}` has been changed meanwhile"), help));
        }
        set(document.as_item_mut(), &edit.key, edit.value.as_ref())
            .ok_or_else(|| malformed(&format!("what holds `{key}` is no table")))?;
    }
    let line_end = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let bom = if original.starts_with(BOM) { BOM } else { "" };
    Ok(bom.to_owned() + &document.to_string().replace('\n', line_end))
}

fn set(holder: &mut Item, key: &[String], value: Option<&Value>) -> Option<()> {
    let ((name, below), table) = (key.split_first()?, holder.as_table_like_mut()?);
    match (table.get_mut(name), value) {
        (None, None) => {}
        (Some(inner), _) if !below.is_empty() => set(inner, below, value)?,
        (None, _) if !below.is_empty() => {
            let mut inner = Table::new();
            inner.set_implicit(true);
            table.insert(name, Item::Table(inner));
            set(table.get_mut(name)?, below, value)?;
        }
        (Some(Item::Value(old)), Some(value)) => replace(old, value),
        (_, Some(value @ Value::Table(_))) => {
            table.insert(name, Item::Table(Item::Value(written(value)).into_table().ok()?));
        }
        (_, Some(value)) => drop(table.insert(name, Item::Value(written(value)))),
        (Some(_), None) => remove(holder, name)?,
    }
    Some(())
}

fn written(value: &Value) -> toml_edit::Value {
    value.to_string().parse().expect("a value prints as TOML")
}

/// The items that stay in a list keep their lines and comments.
fn replace(old: &mut toml_edit::Value, new: &Value) {
    if let (Some(list), Some(items)) = (old.as_array_mut(), new.as_array()) {
        let mut rest = items.iter().peekable();
        list.retain(|kept| {
            let kept = kept.clone().decorated("", "").to_string().parse::<Value>();
            rest.next_if(|&next| kept.as_ref() == Ok(next)).is_some()
        });
        return rest.for_each(|item| push(list, written(item)));
    }
    let decor = old.decor().clone();
    *old = written(new);
    *old.decor_mut() = decor;
}

/// In a list whose `]` has a line of its own, so does the item, after any comment on the last.
fn push(list: &mut toml_edit::Array, item: toml_edit::Value) {
    let trailing = list.trailing().as_str().unwrap_or_default().to_owned();
    match trailing.rsplit_once('\n') {
        Some((comments, indent)) => {
            list.push_formatted(item.decorated(format!("{comments}\n{indent}    "), ""));
            list.set_trailing(format!("\n{indent}"));
        }
        None => list.push(item),
    }
}

/// The key's comments go to the one after it, or else above the table.
fn remove(holder: &mut Item, name: &str) -> Option<()> {
    let text = |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or("").to_owned();
    let table = holder.as_table_like_mut()?;
    let later = table.iter().skip_while(|it| it.0 != name).skip(1);
    let next = later.filter(|it| it.1.is_value()).map(|it| it.0.to_owned()).next();
    let (above, removed) = (text(table.key(name)?.leaf_decor().prefix()), table.remove(name)?);
    let after = text(removed.as_value().and_then(|it| it.decor().suffix()));
    let comments = above.lines().chain([&*after]).map(str::trim).filter(|it| !it.is_empty());
    let comments: String = comments.map(|it| format!("{it}\n")).collect();
    if comments.is_empty() {
        return Some(());
    }
    if let Some(next) = next {
        let mut next = table.key_mut(&next)?;
        let prefix = comments + &text(next.leaf_decor().prefix());
        next.leaf_decor_mut().set_prefix(prefix);
    } else if let Some(table) = holder.as_table_mut() {
        let prefix = text(table.decor().prefix()) + &comments;
        table.decor_mut().set_prefix(prefix);
    }
    Some(())
}

/// All that the settings say, less what only chooses tests.
pub fn without_choices(mut settings: toml::Table) -> toml::Table {
    fn tables(value: Option<&mut Value>) -> impl Iterator<Item = &mut toml::Table> {
        let all = value.and_then(Value::as_table_mut).into_iter().flatten();
        all.filter_map(|(_, it)| it.as_table_mut())
    }
    fn prune(table: &mut toml::Table) {
        table.retain(|_, value| {
            value.as_table_mut().is_none_or(|inner| {
                prune(inner);
                !inner.is_empty()
            })
        });
    }
    settings.retain(|key, _| !["format", "rig"].contains(&key));
    for model in tables(settings.get_mut("models")) {
        model.retain(|key, _| !["level", "strategies", "scenarios"].contains(&key));
        tables(model.get_mut("operations")).for_each(|it| it.retain(|key, _| key == "invalid"));
    }
    prune(&mut settings);
    settings
}
