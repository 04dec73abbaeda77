//! What a controller did with an invalid call, in words that need no model to read.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::oracle::entry::{Decision, Policy, Reply, Values};

/// A call outside its precondition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InvalidCall {
    /// The clauses that are false.
    pub broken: Vec<String>,
    /// The variables that the operation depends on, before the call.
    pub state: Values,
    pub call: String,
    /// `None` if the call was not made.
    pub observed: Option<Behaviour>,
}

/// What a board did, and where and when that was seen.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub behaviour: Behaviour,
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Behaviour {
    Answered {
        /// `None` if the binding has no way to refuse.
        reply: Option<Reply>,
        results: Values,
        changes: Values,
        /// A clause of the invariant that is false afterwards.
        breaks: Option<String>,
    },
    /// It left a value that its type does not have.
    Malformed {
        how: String,
    },
    Restarted {
        how: String,
    },
    Crashed {
        how: String,
    },
    Hung,
}

impl Behaviour {
    /// The decision that this is right. There is none for a crash, a hang or a malformed value.
    pub fn as_decision(&self) -> Option<Decision> {
        match self {
            Behaviour::Answered { reply: Some(Reply::Refused), changes, .. }
                if changes.is_empty() =>
            {
                Some(Decision::Policy(Policy::Refuse))
            }
            Behaviour::Answered { reply, results, changes, .. } => {
                let values = results.clone().into_iter().chain(changes.clone()).collect();
                Some(Decision::Values { values, reply: *reply })
            }
            Behaviour::Restarted { .. } => Some(Decision::Reset),
            Behaviour::Malformed { .. } | Behaviour::Crashed { .. } | Behaviour::Hung => None,
        }
    }
}

/// Completes "the controller …".
impl fmt::Display for Behaviour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = |values: &Values| {
            values.iter().map(|(name, value)| format!("{name} = {value}")).join(", ")
        };
        match self {
            Behaviour::Answered { reply, results, changes, breaks } => {
                match reply {
                    Some(Reply::Refused) => f.write_str("refused")?,
                    _ if results.is_empty() => f.write_str("accepted the call")?,
                    _ => write!(f, "returned {}", listed(results))?,
                }
                match changes.is_empty() {
                    true => f.write_str(" and changed nothing")?,
                    false => write!(f, " and set {}", listed(changes))?,
                }
                breaks.iter().try_for_each(|it| write!(f, ", which breaks the invariant (`{it}`)"))
            }
            Behaviour::Malformed { how } => write!(f, "answered, but {how}"),
            Behaviour::Restarted { how } => write!(f, "did not answer: {how}"),
            Behaviour::Crashed { how } => write!(f, "crashed: {how}"),
            Behaviour::Hung => f.write_str("hung"),
        }
    }
}
