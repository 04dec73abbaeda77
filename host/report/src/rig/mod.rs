//! The results of a rig or of stored runs, and their history.

pub mod history;
pub(crate) mod text;

use std::time::{Duration, SystemTime};

use hil_run::store::{JobOutcome, Trail};

pub use self::text::{event, summary};

/// The last second that has a year of four digits.
const LAST_DATE: u64 = 253_402_300_799;

/// Seconds since 1970, as a time in UTC.
pub fn date(seconds: u64) -> String {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.min(LAST_DATE));
    humantime::format_rfc3339_seconds(time).to_string()
}

/// A line for each attempt, where there is more to say than the final verdict.
pub(crate) fn attempt_lines(job: &JobOutcome, trail: &Trail) -> Vec<String> {
    let tries = trail.tries.iter();
    let is_eventful = trail.tries.len() > job.pools || !trail.blamed.is_empty();
    let line = |attempt: &hil_run::store::Try| {
        let why = attempt.message.as_deref().and_then(|message| message.lines().next());
        let why = why.map(|why| format!(": {why}")).unwrap_or_default();
        format!("{} on {}{why}", attempt.verdict.name(), job.boards[attempt.board].name)
    };
    tries.filter(|_| is_eventful).map(line).collect()
}
