//! What a log says, whatever its format.

use compact_str::CompactString;
use hil_model::{Diagnostic, Model, Value};
use itertools::Itertools;

/// A value for each variable, parameter or result, in the model's order, where the log has one.
pub type Shown = Vec<Option<Value>>;

/// A file that is being read.
pub trait Log {
    fn next_row(&mut self) -> Result<Option<Row>, Diagnostic>;

    /// Reads to the end without making sense of it, and says how many rows the file has.
    fn count_rows(&mut self) -> u64;

    /// For each variable, whether a row can have its value.
    fn variables(&self) -> Vec<bool>;

    /// What the file has had so far that means nothing to the model, such as a column.
    fn passed_over(&self) -> Vec<String>;
}

#[derive(Clone, Debug)]
pub struct Row {
    /// From 1.
    pub number: u64,
    pub line: u64,
    /// The time, as it is written.
    pub stamp: CompactString,
    /// From any origin. It never decreases, except at a reset.
    pub micros: Option<i64>,
    pub cause: Cause,
    pub state: Shown,
    /// Why what the device has said here stands for nothing in the model.
    pub defect: Option<String>,
}

/// What has happened since the row before.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// The row is only a reading.
    Nothing,
    Reset,
    /// One of these. There are several where the log does not tell them apart.
    Calls(Vec<Call>),
    /// Any call, or none.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// The index in the model's operations.
    pub operation: usize,
    pub arguments: Shown,
    pub results: Shown,
    pub is_refused: Option<bool>,
}

impl Call {
    /// A call of which only the operation is known.
    pub fn of(model: &Model, operation: usize) -> Call {
        let called = &model.operations[operation];
        Call {
            operation,
            arguments: vec![None; called.parameters.len()],
            results: vec![None; called.results.len()],
            is_refused: None,
        }
    }

    /// A refusal has no results.
    pub(super) fn may_be_refused(&self) -> bool {
        self.is_refused.unwrap_or_else(|| self.results.iter().all(Option::is_none))
    }

    /// As in `open(left, ?)`.
    pub(super) fn text(&self, model: &Model) -> String {
        let (name, printer) = (&model.operations[self.operation].name, model.printer());
        let argument = |it: &Option<Value>| it.as_ref().map_or("?".into(), |it| printer.value(it));
        match &self.arguments[..] {
            [] => name.to_string(),
            arguments => format!("{name}({})", arguments.iter().map(argument).join(", ")),
        }
    }
}

impl Cause {
    /// `None` if the log names no call.
    pub(super) fn text(&self, model: &Model) -> Option<String> {
        match self {
            Cause::Nothing | Cause::Unknown => None,
            Cause::Reset => Some("reset".to_owned()),
            Cause::Calls(calls) => Some(calls.iter().map(|call| call.text(model)).join(" or ")),
        }
    }
}

/// Lays the values of `newer` over those of `shown`.
pub(super) fn update(shown: &mut [Option<Value>], newer: &[Option<Value>]) {
    for (old, new) in shown.iter_mut().zip(newer).filter(|(_, new)| new.is_some()) {
        old.clone_from(new);
    }
}

/// Takes from `older` what `shown` lacks.
pub(super) fn fill_gaps(shown: &mut [Option<Value>], older: &[Option<Value>]) {
    for (own, old) in shown.iter_mut().zip(older).filter(|(own, _)| own.is_none()) {
        own.clone_from(old);
    }
}

pub(super) fn is_blank(shown: &[Option<Value>]) -> bool {
    shown.iter().all(Option::is_none)
}
