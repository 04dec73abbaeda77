//! What a step of a walk is worth: the features of the model that it covers.

use hil_model::{State, TraceStep, Value};
use hil_suite::{Class, Kind, Status};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::tuning::EXACT_NUMBERS;
use crate::walk::flowgraph::{Branch, Flowgraph};

#[derive(PartialEq, Eq, Hash)]
enum Feature {
    Branch(Branch),
    /// The numbers of two branches that are taken one directly after the other.
    Pair(usize, usize),
    /// The index in the suite.
    Class(usize),
    /// A variable has come to a value of some order of size. That needs no test of its own, but
    /// rewards the way to a full queue or a late timeout, where there are branches to be won.
    Foothold(usize, i64),
}

/// Gives each feature a number, in the order in which they are met.
pub struct Fitness<'s> {
    classes: &'s [Class],
    features: IndexSet<Feature, FxBuildHasher>,
}

impl<'s> Fitness<'s> {
    pub fn new(classes: &'s [Class]) -> Self {
        Fitness { classes, features: IndexSet::default() }
    }

    /// Whether it is worth a place in the suite.
    pub fn is_goal(&self, feature: usize) -> bool {
        !matches!(self.features[feature], Feature::Foothold(..))
    }

    /// The features of a step, with its branch first. `previous` is the branch of the step before.
    pub fn of(
        &mut self,
        graph: &mut Flowgraph,
        before: &State,
        step: &TraceStep,
        previous: Option<usize>,
    ) -> Vec<usize> {
        let mut number = |feature| self.features.insert_full(feature).0;
        let branch = number(Feature::Branch(graph.branch(before, step)));
        let mut features = vec![branch];
        features.extend(previous.map(|previous| number(Feature::Pair(previous, branch))));

        let evaluator = graph.inspect(before, step);
        for (index, class) in self.classes.iter().enumerate() {
            if (class.operation, class.kind) == (step.operation, Kind::Valid)
                && matches!(class.status, Status::Tested | Status::Unknown)
                && class.conditions.iter().all(|it| evaluator.holds(it) == Ok(true))
            {
                features.push(number(Feature::Class(index)));
            }
        }
        for (index, (old, new)) in before.iter().zip(step.outcome.state.iter()).enumerate() {
            if order_of(old) != order_of(new) {
                features.push(number(Feature::Foothold(index, order_of(new))));
            }
        }
        features
    }
}

/// Small numbers are told apart exactly, and large ones by their length in bits.
fn order_of(value: &Value) -> i64 {
    let order = |number: i64| match number.saturating_abs() {
        ..=EXACT_NUMBERS => number,
        size => number.signum() * (EXACT_NUMBERS + i64::from(size.ilog2())),
    };
    match value {
        Value::Bool(truth) => (*truth).into(),
        Value::Int(number) => number.to_i64().map_or(0, order),
        Value::Element(_, index) => order((*index).into()),
        Value::Set(set) => order(set.len() as i64),
        Value::String(_) | Value::Pair(_) | Value::Record(_) => 0,
    }
}
