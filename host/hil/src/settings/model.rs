//! The `[models.NAME]` table, and those under it.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU32};

use hil_suite::oracle::Policy;
use hil_suite::{Chain, Level};
use itertools::Itertools;
use serde::Deserialize;
use toml::Spanned;

/// The keys that an option of `generate` can override.
pub const OPTIONS: [&str; 7] =
    ["level", "strategies", "members", "seed", "max_classes", "effort", "extra_states"];

/// A `[models.NAME]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// Numbers, booleans, or B text.
    pub constants: BTreeMap<Spanned<String>, Spanned<toml::Value>>,
    pub set_sizes: BTreeMap<String, u32>,
    pub max_sizes: BTreeMap<Spanned<String>, u32>,
    pub min_int: Option<i64>,
    pub max_int: Option<i64>,
    pub chart: ChartSettings,
    /// Variables that the firmware does not show.
    pub hidden: Vec<String>,
    pub binding: BindingSettings,
    pub level: Option<Level>,
    /// In place of the level's.
    pub strategies: Option<Vec<Chain>>,
    pub members: Option<NonZeroU16>,
    pub seed: Option<u64>,
    /// Calls, by name.
    pub scenarios: BTreeMap<String, Vec<Spanned<String>>>,
    pub max_classes: Option<NonZeroU32>,
    pub effort: Option<NonZeroU16>,
    pub extra_states: Option<u8>,
    /// How long one step may take on the target.
    pub deadline_ms: Option<NonZeroU32>,
    /// Whether tests go on from one another.
    pub chain: Option<bool>,
    /// The policy for calls outside a precondition.
    pub invalid: Option<Policy>,
    pub operations: BTreeMap<Spanned<String>, OperationSettings>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OperationSettings {
    pub strategies: Option<Spanned<Vec<Chain>>>,
    #[serde(default)]
    pub derive: Vec<Spanned<toml::Value>>,
    /// Predicates, by name.
    #[serde(default)]
    pub purposes: BTreeMap<String, Spanned<String>>,
    pub invalid: Option<Policy>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChartSettings {
    pub ranges: BTreeMap<Spanned<String>, Spanned<Vec<i64>>>,
    pub events: Vec<Spanned<String>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BindingSettings {
    pub timing: Option<TimingSettings>,
    pub tolerance: BTreeMap<Spanned<String>, u32>,
    /// Integers that the controller holds as floats.
    pub floats: BTreeMap<Spanned<String>, FloatSettings>,
    /// The glue can put the controller in any state.
    pub inject: bool,
}

/// The controller's value is the model's, times `scale`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FloatSettings {
    pub scale: f64,
    /// In the controller's units.
    pub tolerance: Option<f64>,
    #[serde(default, rename = "type")]
    pub width: FloatWidth,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FloatWidth {
    #[default]
    F32 = 32,
    F64 = 64,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TimingSettings {
    pub deadline_ms: Milliseconds,
    pub hold_ms: Milliseconds,
    pub reset: Times,
    pub operations: BTreeMap<Spanned<String>, Times>,
    /// The labels or texts of the invariant's clauses that may be false until the deadline.
    pub lagging: Vec<Spanned<String>>,
    /// The operation that stands for time.
    pub time: Option<Spanned<TickSettings>>,
    /// The controller's own operations: those that it reports, and those that it does not.
    pub events: Vec<Spanned<String>>,
    pub internal: Vec<Spanned<String>>,
    /// Those of either kind that need not happen.
    pub optional: Vec<Spanned<String>>,
    /// A statechart's timers run by themselves.
    pub delays: Option<Spanned<bool>>,
    pub tolerance_ms: Milliseconds,
    /// The longest that one test may wait.
    pub longest_ms: Milliseconds,
    /// Whether some tests start the harness's clock just before it wraps.
    pub wraps: Option<Spanned<bool>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TickSettings {
    pub operation: Spanned<String>,
    pub unit_ms: Spanned<f64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Times {
    /// The operation is the controller's own, and its times count from the last of these.
    pub after: Vec<Spanned<String>>,
    pub earliest_ms: Milliseconds,
    pub deadline_ms: Milliseconds,
    pub hold_ms: Milliseconds,
}

pub type Milliseconds = Option<Spanned<f64>>;

impl TimingSettings {
    /// Whether the model's time is kept beside the target's.
    pub(crate) fn keeps_time(&self) -> bool {
        self.time.is_some()
            || self.delays.as_ref().is_some_and(|it| *it.get_ref())
            || !(self.events.is_empty() && self.internal.is_empty())
            || self.operations.values().any(|times| !times.after.is_empty())
    }
}

impl ModelSettings {
    /// Whether time really passes, or the controller acts by itself.
    pub fn is_timed(&self) -> bool {
        self.binding.timing.as_ref().is_some_and(|it| it.keeps_time())
    }

    /// Those that decide which tests are made, by their keys. Constants, sizes of sets and the range
    /// of integers are part of the model. Deadlines, tolerances and policies apply only as tests run.
    pub fn bearing_on_tests(&self) -> BTreeMap<String, String> {
        let mut all = BTreeMap::new();
        let mut add = |key: String, items: Vec<String>| {
            all.extend((!items.is_empty()).then(|| (key, items.join(", "))));
        };
        fn texts<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
            items.into_iter().map(|item| item.to_string()).collect()
        }
        let options = [
            texts(self.level.map(|level| format!("{level:?}").to_lowercase())),
            texts(self.strategies.iter().flatten()),
            texts(self.members),
            texts(self.seed),
            texts(self.max_classes),
            texts(self.effort),
            texts(self.extra_states),
        ];
        OPTIONS.into_iter().zip(options).for_each(|(key, value)| add(key.into(), value));
        add("hidden".into(), texts(self.hidden.iter().sorted().dedup()));
        add("binding.timing".into(), texts(self.is_timed().then_some("time or events")));
        add("binding.inject".into(), texts(self.binding.inject.then_some(true)));
        for (name, size) in &self.max_sizes {
            add(format!("max_sizes.{name}"), texts([size]));
        }
        for (name, calls) in &self.scenarios {
            add(format!("scenarios.{name}"), texts(calls));
        }
        for (name, own) in &self.operations {
            let chains = own.strategies.iter().flat_map(|it| it.get_ref());
            add(format!("operations.{name}.strategies"), texts(chains));
            add(format!("operations.{name}.derive"), texts(&own.derive));
            for (purpose, predicate) in &own.purposes {
                add(format!("operations.{name}.purposes.{purpose}"), texts([predicate]));
            }
        }
        all
    }
}
