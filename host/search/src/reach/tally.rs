//! What each method has found and cost, for whoever tunes the searches.

use std::collections::BTreeMap;

use super::Search;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// Looks through the states that any method has come upon.
    Scan,
    /// Asks the diagrams and lemmas that are there already.
    Recall,
    Leap,
    Descent,
    Exploration,
    Diagrams,
    Counters,
    Filling,
    Guesses,
    Climb,
    Detour,
    Induction,
    Unrolling,
}

#[derive(Default)]
struct Score {
    paths: usize,
    proofs: usize,
    work: u64,
}

#[derive(Default)]
pub struct Tally(BTreeMap<Method, Score>);

impl Tally {
    pub fn note(&mut self, method: Method, result: Option<&Search>, work: u64) {
        let score = self.0.entry(method).or_default();
        score.paths += usize::from(matches!(result, Some(Search::Found(_))));
        score.proofs += usize::from(matches!(result, Some(Search::Unreachable(_))));
        score.work += work;
    }

    pub fn log(&self) {
        for (method, Score { paths, proofs, work }) in &self.0 {
            tracing::debug!(?method, paths, proofs, work, "searched");
        }
    }
}
