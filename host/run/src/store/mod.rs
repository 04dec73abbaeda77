//! Stored runs and their history.
//!
//! The store holds only facts, and only ever adds to them: what was planned, which boards took
//! part, and each attempt at a test. Verdicts are worked out from those by [`Outcome::of`], in the
//! same way for a run that has just ended, one that was killed, and one from last year. So every
//! planned test has exactly one verdict, and no retry can overwrite an earlier result.

mod board;
mod choice;
mod conclusion;
mod database;
mod history;
mod journal;
mod merge;
mod outcome;
mod overview;
mod plan;
mod problem;
mod read;
mod record;
mod shard;
mod snapshot;

pub use board::{Board, Firmware, Setup};
pub use choice::Choice;
pub use conclusion::{Conclusion, Reason};
pub use database::{Store, StoreError};
pub use history::{Change, Finding, JobHistory, JobRun, Sighting};
pub use journal::{Journal, RunLock};
pub use merge::merge;
pub use outcome::{JobOutcome, Outcome, Trail, Try};
pub use overview::Summary;
pub use plan::{Document, Plan};
pub use problem::Problem;
pub use read::{LastResult, last_results};
pub use record::{
    Attempt, Ending, JobHead, JobRecord, Origin, Remark, RunHead, RunRecord, TestRecord,
};
pub use shard::Shard;
pub use snapshot::{
    ClassEntry, Link, OracleEntry, Requirement, Snapshot, SourceText, TemplateEntry,
};
