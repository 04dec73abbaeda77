//! Judges what was recorded elsewhere.
//!
//! A reader turns a file into [`Row`]s, which say as much or as little as was logged. [`check`]
//! follows them as the runner follows a target: it keeps the model's states that agree with every
//! row so far, and stops at the first that leaves none. Only a few rows are in memory at a time.
//!
//! | Module | Answers |
//! |---|---|
//! | `calls`, `invalid`, `proposals` | What can one call, perhaps only partly logged, do in one state? |
//! | `explain` | Which states can a row lead to? |
//! | `tracker` | Which states has the log led to? |
//! | `deadlines` | Has each outcome shown in time? |
//! | `objection`, `excerpt` | What is to be said of the row that nothing explains? |

mod calls;
mod check;
mod clock;
mod csv;
mod deadlines;
mod excerpt;
mod explain;
mod explanation;
mod invalid;
mod mapped;
mod numbers;
mod objection;
mod proposals;
mod readings;
mod row;
mod rules;
mod summary;
mod text;
mod tracker;
mod transition;

pub use self::check::{Checked, check};
pub use self::csv::{Csv, CsvOptions};
pub use self::deadlines::Punctuality;
pub use self::excerpt::Excerpt;
pub use self::mapped::Mapped;
pub use self::objection::{Details, Objection};
pub use self::row::{Call, Cause, Log, Row, Shown};
pub use self::rules::Rules;
