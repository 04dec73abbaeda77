//! What has been found out about one row.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use hil_model::{Expr, Found, State, Value};
use rustc_hash::FxBuildHasher;

use crate::log::transition::{Question, Transition, Validity};
use crate::runner::{Belief, Confirmed};

/// A belief that is cheap to clone and to hash.
#[derive(Clone, PartialEq, Eq)]
pub struct Tracked(u64, Rc<Belief>);

impl Tracked {
    pub fn new(belief: Belief) -> Tracked {
        Tracked(FxBuildHasher.hash_one(&belief.values), Rc::new(belief))
    }
}

impl Hash for Tracked {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl Deref for Tracked {
    type Target = Belief;

    fn deref(&self) -> &Belief {
        &self.1
    }
}

pub struct Explanation {
    /// If there is no state in it, nothing explains the row; or, unless it is complete, nothing
    /// that was tried.
    pub after: Tracked,
    pub taken: Taken,
    /// A clause of the invariant that the model itself has broken.
    pub broken: Option<Expr>,
}

impl Explanation {
    pub fn is_found(&self) -> bool {
        !self.after.values.is_empty()
    }

    pub fn is_refuted(&self) -> bool {
        !self.is_found() && self.after.complete
    }
}

/// The step that the controller has taken, as far as coverage may count on it.
pub enum Taken {
    Nothing,
    Reset,
    Certain(Confirmed),
    /// With the operations that are known to explain it.
    Uncertain(Vec<usize>),
}

/// Collects the calls that explain a row.
#[derive(Default)]
pub struct Witnesses {
    /// It is explained without any, too.
    may_be_none: bool,
    operations: Vec<usize>,
    first: Option<(Vec<Value>, bool)>,
    before: Vec<State>,
    arguments_vary: bool,
    validity_varies: bool,
}

impl Witnesses {
    pub fn new(may_be_none: bool) -> Witnesses {
        Witnesses { may_be_none, ..Witnesses::default() }
    }

    /// If `is_exhaustive`, all other transitions that answer the question are added too.
    pub fn add(&mut self, question: Question, transition: &Transition, is_exhaustive: bool) {
        if !self.operations.contains(&question.call.operation) {
            self.operations.push(question.call.operation);
        }
        if self.before.last() != Some(question.state) {
            self.before.push(question.state.clone());
        }
        let is_valid = transition.validity == Validity::Valid;
        let first = self.first.get_or_insert_with(|| (transition.arguments.clone(), is_valid));
        let is_guess = !is_exhaustive && question.call.arguments.iter().any(Option::is_none);
        self.arguments_vary |= is_guess || first.0 != transition.arguments;
        self.validity_varies |= first.1 != is_valid;
    }

    /// `untried` are the operations that may explain the row by transitions that were not found.
    pub fn taken(self, untried: &[usize], knew_all_states: bool, after: &Belief) -> Taken {
        match (&self.operations[..], self.first) {
            ([], _) if untried.is_empty() => Taken::Nothing,
            (&[operation], Some((arguments, is_valid)))
                if !self.may_be_none
                    && !self.validity_varies
                    && untried.iter().all(|&it| it == operation) =>
            {
                // From no certain state, only the operation is counted.
                let complete = knew_all_states && !self.arguments_vary && untried.is_empty();
                Taken::Certain(Confirmed {
                    stimulus: Some((operation, arguments)),
                    before: Found { values: self.before, complete },
                    after: is_valid.then(|| after.clone()),
                })
            }
            _ => Taken::Uncertain(self.operations),
        }
    }
}
