//! One decision, as a person states it.

use std::collections::BTreeMap;
use std::fmt;
use std::time::SystemTime;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// B text, by the name of a variable or a result.
pub type Values = IndexMap<String, String>;

/// What a call outside its precondition must do. Under each, a crash or a hang fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    /// Refuse, and change nothing.
    Refuse,
    /// Keep the invariant.
    Safe,
    /// Go on answering.
    Survive,
}

impl Policy {
    pub fn name(self) -> &'static str {
        match self {
            Policy::Refuse => "refuse",
            Policy::Safe => "safe",
            Policy::Survive => "survive",
        }
    }
}

/// Whether the controller takes a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reply {
    Accepted,
    Refused,
}

impl Reply {
    pub fn name(self) -> &'static str {
        match self {
            Reply::Accepted => "accepted",
            Reply::Refused => "refused",
        }
    }
}

/// Formulas are B text. Without a `reply`, the call may be accepted or refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Decision {
    Policy(Policy),
    /// These variables and results get these values, and no other variable changes.
    Values {
        values: Values,
        reply: Option<Reply>,
    },
    /// This holds afterwards. `x$0` is what `x` was before.
    Predicate {
        holds: String,
        reply: Option<Reply>,
    },
    /// The target restarts.
    Reset,
    /// The call is not to be made.
    Waive,
}

impl Decision {
    /// Its name in the file.
    pub fn name(&self) -> &'static str {
        match self {
            Decision::Policy(policy) => policy.name(),
            Decision::Values { .. } => "values",
            Decision::Predicate { .. } => "predicate",
            Decision::Reset => "reset",
            Decision::Waive => "waive",
        }
    }

    pub fn reply(&self) -> Option<Reply> {
        match self {
            Decision::Values { reply, .. } | Decision::Predicate { reply, .. } => *reply,
            _ => None,
        }
    }
}

/// Splits `NAME := B`, or `NAME = B`.
pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write NAME := B, as in `level := 100`")?;
    Ok((name.trim_end_matches(':').trim().to_owned(), value.trim().to_owned()))
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(reply) = self.reply() {
            write!(f, "{}, ", reply.name())?;
        }
        match self {
            Decision::Values { values, .. } if values.is_empty() => f.write_str("nothing changes"),
            Decision::Values { values, .. } => {
                let assignments = values.iter().map(|(name, value)| format!("{name} := {value}"));
                write!(f, "{}", assignments.format(" || "))
            }
            Decision::Predicate { holds, .. } => write!(f, "afterwards {holds}"),
            _ => f.write_str(self.name()),
        }
    }
}

/// The calls that an entry speaks about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Subject {
    pub operation: String,
    /// The clause of a precondition that the calls break.
    pub clause: String,
    /// What the names in the clause stood for. With its text, that is what the clause meant.
    pub given: BTreeMap<String, String>,
    /// For one class only: its id, and its predicate without the clauses that it keeps.
    pub class: Option<(String, String)>,
}

impl Subject {
    /// Whether both name the same clause or class, even if `given` differs.
    pub fn is_named_as(&self, other: &Subject) -> bool {
        self.operation == other.operation
            && match (&self.class, &other.class) {
                (None, None) => reads_as(&self.clause, &other.clause),
                (Some((id, predicate)), Some((other_id, other_predicate))) => {
                    id == other_id
                        || (reads_as(&self.clause, &other.clause)
                            && reads_as(predicate, other_predicate))
                }
                _ => false,
            }
    }
}

/// Whether two formulas are the same but for their spaces.
pub(crate) fn reads_as(one: &str, other: &str) -> bool {
    one.split_whitespace().flat_map(str::chars).eq(other.split_whitespace().flat_map(str::chars))
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.class {
            Some((id, predicate)) => write!(f, "class {id} (`{predicate}`)"),
            None => write!(f, "{} breaking `{}`", self.operation, self.clause),
        }
    }
}

/// Who decided, when and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub author: String,
    /// As `2026-03-31`.
    pub date: String,
    pub rationale: String,
}

impl Signature {
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let is_whole = !self.author.trim().is_empty() && !self.rationale.trim().is_empty();
        is_whole.then_some(()).ok_or("an entry needs an author and a rationale")
    }

    /// The day is that of UTC.
    pub fn today(author: &str, rationale: &str) -> Signature {
        let now = chrono::DateTime::<chrono::Utc>::from(SystemTime::now());
        Signature {
            author: author.trim().to_owned(),
            date: now.date_naive().to_string(),
            rationale: rationale.trim().to_owned(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Entry {
    pub subject: Subject,
    pub decision: Decision,
    pub signature: Signature,
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Signature { author, date, rationale } = &self.signature;
        write!(f, "{}: {} ({author}, {date}: {rationale})", self.subject, self.decision)
    }
}
