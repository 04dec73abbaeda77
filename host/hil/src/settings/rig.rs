//! The `[rig]` table.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU32};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use hil_suite::Level;
use serde::Deserialize;
use toml::Spanned;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RigSettings {
    pub budget: Option<Period>,
    /// How often a failed test is run again on the same board.
    pub retries: u8,
    /// In place of the one for all commands.
    pub strict: Option<bool>,
    /// How long to wait for a board that another process has locked.
    pub lock_wait: Period,
    /// How many runs the store keeps. The default is all.
    pub keep: Option<NonZeroU32>,
    pub store: PathBuf,
    pub jobs: BTreeMap<Spanned<String>, JobSettings>,
}

impl Default for RigSettings {
    fn default() -> Self {
        RigSettings {
            budget: None,
            retries: 1,
            strict: None,
            lock_wait: Period(Duration::from_secs(600)),
            keep: None,
            store: PathBuf::from(".hil/runs.sqlite"),
            jobs: BTreeMap::new(),
        }
    }
}

/// A `[rig.jobs.NAME]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JobSettings {
    pub model: PathBuf,
    pub suite: Option<PathBuf>,
    pub level: Option<Level>,
    #[serde(default)]
    pub operations: Vec<String>,
    pub targets: Spanned<Vec<Spanned<String>>>,
    pub copies: Option<Spanned<NonZeroU8>>,
    pub spread: Option<bool>,
}

/// A length of time, written as `90s`, `45m` or `6h 30m`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Period(pub Duration);

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Period, String> {
        // To humantime, a capital M is a month.
        let period = humantime::parse_duration(&text.to_lowercase()).map(Period);
        period.or(Err("write a time with its unit, such as \"90s\", \"45m\" or \"6h 30m\"".into()))
    }
}

impl TryFrom<toml::Value> for Period {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Period, String> {
        value.as_str().unwrap_or_default().parse()
    }
}

impl JobSettings {
    pub fn is_spread(&self) -> bool {
        self.spread.unwrap_or(true)
    }
}
