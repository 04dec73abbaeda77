//! The rows round the one at which a check has stopped.

use std::collections::VecDeque;

use hil_model::Model;
use itertools::Itertools;
use serde::Serialize;

use crate::log::objection::Objection;
use crate::log::row::{Cause, Row, fill_gaps};
use crate::runner::{MOMENTS, Signal};

/// So many of the moments come after that row, and are looked for in so many rows.
pub const LATER: usize = 4;
pub const ROWS_AHEAD: usize = 10_000;

/// Each list has an entry for each moment. A row that repeats the one before is no moment.
#[derive(Clone, Debug, Serialize)]
pub struct Excerpt {
    pub rows: Vec<u64>,
    /// The index of the row that is objected to.
    pub focus: usize,
    /// The times and the calls, if the log has them, and the variables that change or are wrong.
    pub signals: Vec<Signal>,
}

/// Keeps the last rows in which something happened. A value is held until another is logged.
#[derive(Default)]
pub struct Recorder {
    rows: VecDeque<Row>,
}

impl Recorder {
    /// Says whether the row is kept.
    pub fn record(&mut self, mut row: Row, is_wanted: bool) -> bool {
        if let Some(last) = self.rows.back() {
            fill_gaps(&mut row.state, &last.state);
            let is_call = matches!(row.cause, Cause::Reset | Cause::Calls(_));
            if !(is_wanted || is_call || row.state != last.state) {
                return false;
            }
        }
        // The objection may be to a row that lies some changes back.
        if self.rows.len() > 2 * MOMENTS + row.state.len() {
            self.rows.pop_front();
        }
        self.rows.push_back(row);
        true
    }

    pub fn excerpt(&self, model: &Model, objection: &Objection) -> Excerpt {
        let focus = self.rows.iter().position(|row| row.number >= objection.row).unwrap_or(0);
        let first = (focus + 1 + LATER).saturating_sub(MOMENTS);
        let rows = self.rows.iter().take(focus + 1 + LATER).skip(first).collect_vec();
        let signal = |name: &str, value: &dyn Fn(&Row) -> Option<String>| Signal {
            name: name.to_owned(),
            values: rows.iter().map(|row| value(row).map(Into::into)).collect(),
        };
        let headings = [
            signal("time", &|row| Some(row.stamp.to_string()).filter(|it| !it.is_empty())),
            signal("call", &|row| row.cause.text(model)),
        ];
        let variables = model.variables.iter().enumerate().map(|(index, &variable)| {
            signal(&model[variable].name, &|row| {
                Some(model.printer().value_of(variable, row.state[index].as_ref()?))
            })
        });
        let is_telling = |signal: &Signal| {
            objection.differences.iter().any(|it| it.name == signal.name)
                || !signal.values.iter().flatten().all_equal()
        };
        let headings = headings.into_iter().filter(|it| it.values.iter().any(Option::is_some));
        Excerpt {
            rows: rows.iter().map(|row| row.number).collect(),
            focus: focus - first,
            signals: headings.chain(variables.filter(is_telling)).collect(),
        }
    }
}
