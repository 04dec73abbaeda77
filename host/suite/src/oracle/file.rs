//! Reads `MODEL.oracles.toml`.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use hil_model::{Diagnostic, FileId, Rejected, Sources, Span};
use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;
use toml::value::Datetime;

use crate::oracle::{Decision, Entry, Policy, Reply, Signature, Subject};

/// A file that names no format has this one.
pub(crate) const FORMAT: u32 = 1;
const SEE_THE_MANUAL: &str = "docs/reference/oracles.md lists the keys and their values";

/// The entries of one file. Where there is no file, there are none.
#[derive(Clone, Debug, Default)]
pub struct OracleFile {
    pub(crate) path: PathBuf,
    pub(crate) sources: Sources,
    file: FileId,
    /// Each with the place of its `[[oracle]]`.
    pub(crate) entries: Vec<(Entry, Span)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    #[serde(rename = "format")]
    _format: Option<u32>,
    #[serde(default)]
    oracle: Vec<Spanned<Fields>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    operation: String,
    clause: String,
    #[serde(default)]
    given: BTreeMap<String, Formula>,
    class: Option<String>,
    predicate: Option<String>,
    decision: Name,
    reply: Option<Reply>,
    values: Option<IndexMap<String, Formula>>,
    holds: Option<String>,
    author: String,
    date: Datetime,
    rationale: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Name {
    Refuse,
    Safe,
    Survive,
    Values,
    Predicate,
    Reset,
    Waive,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "write a whole number, `true`, `false`, or B in quotes")]
enum Formula {
    Text(String),
    Number(i64),
    Truth(bool),
}

fn as_b((name, formula): (String, Formula)) -> (String, String) {
    match formula {
        Formula::Text(text) => (name, text),
        Formula::Number(number) => (name, number.to_string()),
        Formula::Truth(truth) => (name, truth.to_string().to_uppercase()),
    }
}

impl Fields {
    fn into_entry(self) -> Result<Entry, &'static str> {
        let Fields { operation, clause, reply, author, rationale, .. } = self;
        let decision = match (self.decision, self.values, self.holds, reply) {
            (Name::Refuse, None, None, None) => Decision::Policy(Policy::Refuse),
            (Name::Safe, None, None, None) => Decision::Policy(Policy::Safe),
            (Name::Survive, None, None, None) => Decision::Policy(Policy::Survive),
            (Name::Reset, None, None, None) => Decision::Reset,
            (Name::Waive, None, None, None) => Decision::Waive,
            (Name::Values, Some(values), None, _) => {
                Decision::Values { values: values.into_iter().map(as_b).collect(), reply }
            }
            (Name::Predicate, None, Some(holds), _) => Decision::Predicate { holds, reply },
            (Name::Values, ..) => return Err("this decision needs `values`, and takes no `holds`"),
            (Name::Predicate, ..) => {
                return Err("this decision needs `holds`, and takes no `values`");
            }
            _ => return Err("this decision takes no `values`, `holds` or `reply`"),
        };
        if self.class.is_some() != self.predicate.is_some() {
            return Err(
                "`class` and `predicate` go together; without them the entry is for the whole clause",
            );
        }
        let signature = Signature { author, date: self.date.to_string(), rationale };
        signature.check()?;
        let given = self.given.into_iter().map(as_b).collect();
        Ok(Entry {
            subject: Subject { operation, clause, given, class: self.class.zip(self.predicate) },
            decision,
            signature,
        })
    }
}

impl OracleFile {
    /// Reads the file that lies beside a model: `door.oracles.toml` for `door.mch`.
    pub fn beside(model: &Path) -> Result<OracleFile, Rejected> {
        OracleFile::read(OracleFile::path_beside(model))
    }

    pub fn path_beside(model: &Path) -> PathBuf {
        model.with_extension("oracles.toml")
    }

    pub(crate) fn read(path: PathBuf) -> Result<OracleFile, Rejected> {
        match hil_b::from_disk(&path) {
            Ok(bytes) => OracleFile::parse(path, &bytes),
            // A link that leads nowhere must not pass for a file without waivers.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {
                Ok(OracleFile { path, ..OracleFile::default() })
            }
            Err(cause) => {
                Err(Diagnostic::error(format!("cannot read {}: {cause}", path.display()))
                    .help("check the file and its permissions")
                    .into())
            }
        }
    }

    pub fn parse(path: PathBuf, bytes: &[u8]) -> Result<OracleFile, Rejected> {
        #[derive(Deserialize)]
        struct Header {
            format: Option<Spanned<u32>>,
        }
        let mut this = OracleFile { path, ..OracleFile::default() };
        this.file = this.sources.add(&this.path, bytes);
        let text = &this.sources.file(this.file).text;
        let malformed = |error: toml::de::Error| {
            let range = error.span().unwrap_or_default();
            let help = match this.sources.place(this.span(range.clone())).text {
                line if line.starts_with("<<<<<<<") => {
                    "finish the merge: most often both sides' entries are wanted"
                }
                _ if error.message().contains("escape") => {
                    r"put B with backslashes in single quotes, as in 'a \/ b'"
                }
                _ => SEE_THE_MANUAL,
            };
            this.reject(error.message(), this.span(range), help)
        };
        let Header { format } = toml::from_str(text).map_err(malformed)?;
        if let Some(format) = format.filter(|format| *format.get_ref() != FORMAT) {
            let message = format!("this `hil` reads oracle files of format {FORMAT}");
            return Err(this.reject(message, this.span(format.span()), "use a later release"));
        }
        let entry = |fields: Spanned<Fields>| {
            let span = this.span(fields.span());
            let entry = fields.into_inner().into_entry();
            entry.map(|entry| (entry, span)).map_err(|why| this.reject(why, span, SEE_THE_MANUAL))
        };
        let contents: Contents = toml::from_str(text).map_err(malformed)?;
        let entries = contents.oracle.into_iter().map(entry).collect::<Result<_, _>>()?;
        Ok(OracleFile { entries, ..this })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().map(|(entry, _)| entry)
    }

    fn span(&self, range: Range<usize>) -> Span {
        Span { file: self.file, start: range.start as u32, end: range.end as u32 }
    }

    pub(crate) fn reject(&self, message: impl Into<String>, span: Span, help: &str) -> Rejected {
        self.sources.reject(Diagnostic::error(message).at(span).help(help))
    }
}
