//! What the observable variables did in the steps up to a failure.

use compact_str::CompactString;
use hil_model::{State, Value};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::runner::Difference;
use crate::runner::belief::Tracker;

/// As many moments as a page has room for.
pub const MOMENTS: usize = 16;

/// Each signal has a value for each moment. The last moment is after the step that failed, and each
/// earlier one is a step before. Variables that keep their right value throughout have no signal.
///
/// Each failure of a run has one, so it is kept small: a line for each signal, with tabs between
/// the name and the values. B text has neither.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Signals", into = "Signals")]
pub struct Timeline(Box<str>);

#[derive(Serialize, Deserialize)]
struct Signals {
    signals: Vec<Signal>,
}

impl Timeline {
    pub fn signals(&self) -> Vec<Signal> {
        let signal = |line: &str| {
            let mut parts = line.split('\t');
            let name = parts.next().unwrap_or_default().to_owned();
            Signal { name, values: parts.map(|it| (!it.is_empty()).then(|| it.into())).collect() }
        };
        self.0.split_terminator('\n').map(signal).collect()
    }
}

impl From<Signals> for Timeline {
    fn from(Signals { signals }: Signals) -> Timeline {
        let line = |Signal { name, values }: &Signal| {
            let values = values.iter().map(|it| it.as_deref().unwrap_or_default());
            [name.as_str()].into_iter().chain(values).join("\t")
        };
        Timeline(signals.iter().map(line).join("\n").into())
    }
}

impl From<Timeline> for Signals {
    fn from(timeline: Timeline) -> Signals {
        Signals { signals: timeline.signals() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signal {
    pub name: String,
    /// In B. There is none where the controller gave no answer.
    pub values: Vec<Option<CompactString>>,
}

impl Tracker<'_> {
    /// The controller has gone through `states`, and then showed `last`.
    pub fn timeline<'s>(
        &self,
        states: impl Iterator<Item = &'s State>,
        last: Option<&[Value]>,
        differences: &[Difference],
    ) -> Timeline {
        let (model, states) = (&self.instance.model, states.tail(MOMENTS - 1).collect_vec());
        let signal = |(place, &variable): (usize, &usize)| {
            let symbol = model.variables[variable];
            let name = &*model[symbol].name;
            let before = states.iter().map(|state| Some(&state[variable]));
            let values = before.chain([last.map(|last| &last[place])]);
            let is_wrong = differences.iter().any(|difference| difference.name == name);
            (is_wrong || !values.clone().flatten().all_equal()).then(|| Signal {
                name: name.to_owned(),
                values: values
                    .map(|value| Some(model.printer().value_of(symbol, value?).into()))
                    .collect(),
            })
        };
        let variables = self.interface.observable().iter().enumerate();
        Signals { signals: variables.filter_map(signal).collect() }.into()
    }
}
