//! What a pass of a whole suite proves about a controller.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guarantee {
    /// Whether every controller that meets the assumptions, and passes, conforms to the model.
    #[serde(rename = "complete")]
    pub is_complete: bool,
    /// One sentence: what is proved under which assumptions, or why nothing is.
    pub statement: String,
}

impl Guarantee {
    /// `calls` is how many stand for all, where those are too many to try.
    pub fn complete(
        states: usize,
        extra_states: usize,
        calls: Option<usize>,
        refuses: bool,
    ) -> Self {
        let calls = calls.map_or("valid calls".to_owned(), |count| {
            format!("the {count} calls that stand for its classes of arguments")
        });
        let (most, model) = match extra_states {
            0 => (states, "as many as the model".to_owned()),
            extra => (states + extra, format!("{extra} more than the model")),
        };
        let refusals = if refuses { ", changes nothing when it refuses a call," } else { "" };
        let noun = if most == 1 { "state" } else { "states" };
        let statement = format!(
            "A pass proves that the controller answers as the model does to every sequence of {calls}, if it is deterministic{refusals} and has at most {most} {noun}, {model}."
        );
        Guarantee { is_complete: true, statement }
    }

    pub fn none(reason: &str) -> Self {
        let statement = format!("A pass does not rule out every fault, as {reason}.");
        Guarantee { is_complete: false, statement }
    }

    /// Adds a clause to the sentence.
    pub fn and(mut self, clause: &str) -> Self {
        self.statement = format!("{}; {clause}.", self.statement.trim_end_matches('.'));
        self
    }
}
