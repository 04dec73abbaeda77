//! Changes an oracle file, and keeps whatever else people have written in it.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use hil_model::{Diagnostic, Rejected};
use itertools::Itertools;
use toml_edit::{ArrayOfTables, Datetime, DocumentMut, InlineTable, Item, RawString, Table, Value};

use crate::oracle::file::FORMAT;
use crate::oracle::lock::lock;
use crate::oracle::{Decision, Entry, OracleFile};

const HEADING: &str = "# What the controller must do outside the model's preconditions.\n\
                       # `hil oracle` adds entries, and keeps comments and edits.\n";

/// Adds an entry, removes one, or puts one in the place of another.
#[derive(Clone, Debug)]
pub struct Change {
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let removed = self.old.iter().map(|entry| format!("removed {entry}"));
        write!(
            f,
            "{}",
            removed.chain(self.new.iter().map(|entry| format!("entered {entry}"))).format("\n")
        )
    }
}

impl OracleFile {
    /// Makes all of `changes` to the file as it is now, or none. Nothing that another writer has
    /// entered since this was read is lost: a change that would undo theirs is an error.
    pub fn change(&self, changes: &[Change]) -> Result<OracleFile, Rejected> {
        let failed = |cause: io::Error| {
            Diagnostic::error(format!("cannot write {}: {cause}", self.path.display()))
                .help("check the folder's permissions and the free space")
        };
        let _lock = lock(&self.path).map_err(failed)?;
        let bytes = std::fs::read(&self.path).map_err(failed)?;
        let (text, _, is_lossy) = encoding_rs::UTF_8.decode(&bytes);
        if is_lossy {
            let error = Diagnostic::error(format!("{} is not UTF-8", self.path.display()));
            return Err(error.help("save it as UTF-8, so that a change keeps all its text").into());
        }
        let mut edited = text.replace("\r\n", "\n").replace('\r', "\n");
        if edited.trim().is_empty() {
            edited = format!("{HEADING}format = {FORMAT}\n");
        }
        let mut current = OracleFile::parse(self.path.clone(), edited.as_bytes())?;
        for change in changes {
            edited = current.apply(change, &edited)?;
            current = OracleFile::parse(self.path.clone(), edited.as_bytes())?;
        }
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        replace(&self.path, &edited.replace('\n', line_end)).map_err(failed)?;
        Ok(current)
    }

    /// `text` is what this was parsed from.
    fn apply(&self, Change { old, new }: &Change, text: &str) -> Result<String, Rejected> {
        let unfit = |why: &str, help: &str| {
            Diagnostic::error(format!("cannot change {}: {why}", self.path.display())).help(help)
        };
        let position = |old: &Entry| {
            self.entries().position(|entry| entry == old).ok_or_else(|| {
                let why = format!("the entry for {} has been changed meanwhile", old.subject);
                unfit(&why, "see what it is now with `hil oracle list`, and try again")
            })
        };
        let position = old.as_ref().map(position).transpose()?;
        let mut others = (0..).zip(&self.entries).filter(|(index, _)| Some(*index) != position);
        if let Some(new) = new
            && let Some((_, (rival, span))) =
                others.find(|(_, (it, _))| it.subject.is_named_as(&new.subject))
        {
            let message =
                format!("{} has already decided {}", rival.signature.author, rival.subject);
            return Err(self.reject(
                message,
                *span,
                "to overrule that, use `hil oracle set --replace`",
            ));
        }
        let help = "write each entry as an `[[oracle]]` table";
        let mut document = text.parse::<DocumentMut>().map_err(|it| unfit(it.message(), help))?;
        let mut trailing = as_text(Some(document.trailing())).to_owned();
        let tables = document.entry("oracle").or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
        let tables = tables
            .as_array_of_tables_mut()
            .ok_or_else(|| unfit("`oracle` is an inline array", help))?;
        match (position.and_then(|index| tables.get_mut(index)), new) {
            (Some(table), Some(entry)) => fill(table, entry),
            (None, Some(entry)) => {
                let mut table = Table::new();
                // Comments at the end stay with what they follow.
                table.decor_mut().set_prefix(std::mem::take(&mut trailing) + "\n");
                fill(&mut table, entry);
                tables.push(table);
            }
            (_, None) => {
                position.into_iter().for_each(|index| remove(tables, index, &mut trailing))
            }
        }
        document.set_trailing(trailing);
        Ok(document.to_string())
    }
}

fn as_text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// The comments directly above an entry go with it. Those that a blank line sets apart stay.
fn remove(tables: &mut ArrayOfTables, index: usize, trailing: &mut String) {
    let removed = tables.remove(index);
    let above = as_text(removed.decor().prefix());
    let apart = above.rfind("\n\n").map_or("", |end| &above[..=end]);
    match tables.get_mut(index) {
        Some(next) => {
            let prefix = format!("{apart}{}", as_text(next.decor().prefix()));
            next.decor_mut().set_prefix(prefix);
        }
        None => trailing.insert_str(0, apart),
    }
}

/// A key that stays keeps its place and its comments.
fn fill(table: &mut Table, Entry { subject, decision, signature }: &Entry) {
    fn inline<'t>(pairs: impl IntoIterator<Item = (&'t String, &'t String)>) -> Value {
        InlineTable::from_iter(pairs.into_iter().map(|(name, text)| (name, Value::from(text))))
            .into()
    }
    let (values, holds) = match decision {
        Decision::Values { values, .. } => (Some(inline(values)), None),
        Decision::Predicate { holds, .. } => (None, Some(holds.into())),
        _ => (None, None),
    };
    let fields: [(&str, Option<Value>); 12] = [
        ("operation", Some((&subject.operation).into())),
        ("clause", Some((&subject.clause).into())),
        ("given", (!subject.given.is_empty()).then(|| inline(&subject.given))),
        ("class", subject.class.as_ref().map(|(id, _)| id.into())),
        ("predicate", subject.class.as_ref().map(|(_, predicate)| predicate.into())),
        ("decision", Some(decision.name().into())),
        ("reply", decision.reply().map(|reply| reply.name().into())),
        ("values", values),
        ("holds", holds),
        ("author", Some((&signature.author).into())),
        ("date", signature.date.parse::<Datetime>().ok().map(Value::from)),
        ("rationale", Some((&signature.rationale).into())),
    ];
    for (key, value) in fields {
        match (table.get_mut(key), value) {
            (Some(Item::Value(old)), Some(mut value)) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            (_, Some(value)) => drop(table.insert(key, Item::Value(value))),
            (_, None) => drop(table.remove(key)),
        }
    }
}

/// Readers, and a loss of power, find the old text or the new. A link stays a link.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize()?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(path.metadata()?.permissions())?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(io::Error::from)
}
