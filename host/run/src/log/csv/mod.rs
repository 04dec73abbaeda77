//! Reads a table, as loggers and spreadsheets save it.

mod header;
mod values;

use std::borrow::Cow;
use std::io::Read;

use csv::ByteRecord;
use hil_model::{Diagnostic, Model, SymbolId, Type, Value, did_you_mean};
use itertools::Itertools;
use rustc_hash::FxHashMap;

pub use self::header::CsvOptions;
use self::header::Header;
use self::values::{Complaint, Values};
use crate::log::clock::Clock;
use crate::log::numbers::Marks;
use crate::log::row::{Call, Cause, Log, Row, Shown, is_blank};
use crate::log::rules::Rules;
use crate::log::text::{Input, mistake, quoted, trimmed, with_start};

/// What stands for a reset, unless it is the name of an operation.
const RESETS: [&str; 4] = ["reset", "INITIALISATION", "INITIALIZATION", "$initialise_machine"];

pub struct Csv<'a> {
    origin: String,
    model: &'a Model,
    reader: csv::Reader<Input<'a>>,
    header: Header,
    values: Values<'a>,
    operations: FxHashMap<&'a str, usize>,
    /// Times are read only if there are deadlines.
    clock: Option<Clock>,
    last_micros: i64,
    record: ByteRecord,
    rows: u64,
}

impl<'a> Csv<'a> {
    /// Messages call the log `origin`.
    pub fn open(
        rules: Rules<'a>,
        origin: &str,
        input: impl Read + 'a,
        options: &CsvOptions,
    ) -> Result<Self, Diagnostic> {
        let (model, (start, input)) = (rules.model(), with_start(origin, input)?);
        if start.starts_with(b"PK\x03\x04") {
            let error =
                Diagnostic::error(format!("{origin} is a workbook or an archive, not text"));
            return Err(error.help("save the sheet as CSV"));
        }
        let header = Header::find(rules.instance, origin, &start, options)?;
        let marks = if header.delimiter == b',' { Marks::English } else { Marks::Unknown };
        let mut csv = Csv {
            origin: origin.to_owned(),
            model,
            reader: header::reader(header.delimiter).from_reader(input),
            values: Values::new(rules.instance, marks),
            operations: model.operations.iter().map(|it| &*it.name).zip(0..).collect(),
            clock: header.time.filter(|_| rules.has_deadlines()).map(|it| Clock::new(it.1)),
            header,
            last_micros: i64::MIN,
            record: ByteRecord::new(),
            rows: 0,
        };
        (0..csv.header.depth).try_for_each(|_| csv.read_record().map(drop))?;
        Ok(csv)
    }

    fn read_record(&mut self) -> Result<bool, Diagnostic> {
        let line = self.reader.position().line();
        self.reader.get_mut().start_row();
        let help = "check that the file is whole, and that each quote in it is closed";
        self.reader
            .read_byte_record(&mut self.record)
            .map_err(|it| mistake(&self.origin, line, it, help))
    }

    /// Passes over empty rows, comments, units, and the header where a logger has started again.
    fn find_row(&mut self) -> Result<bool, Diagnostic> {
        while self.read_record()? {
            let (cells, headings) = (|| self.record.iter().map(trimmed), &self.header.headings);
            let first = cells().next().unwrap_or_default();
            let is_comment = first.starts_with("# ")
                || (first.starts_with('#') && self.record.len() < headings.len());
            let is_unit =
                |it: &str| it.starts_with(['[', '(']) && it.ends_with([']', ')']) && it.len() > 2;
            let has_units = self.rows == 0
                && self.header.time.is_some_and(|it| is_unit(&cell(&self.record, Some(it.0))));
            if !(is_comment
                || has_units
                || cells().all(|it| it.is_empty() || (self.rows == 0 && it == "-"))
                || cells().eq(headings.iter().map(String::as_str)))
            {
                self.rows += 1;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn row(&mut self, line: u64) -> Result<Row, Complaint> {
        self.check_length()?;
        let (model, record) = (self.model, &self.record);
        let state =
            read(&mut self.values, model, record, &model.variables, &self.header.variables)?;
        let cause = self.cause()?;
        let stamp = cell(&self.record, self.header.time.map(|it| it.0));
        let micros = self.clock.as_mut().map(|clock| {
            clock.micros(&stamp).ok_or_else(|| {
                let help =
                    "write seconds, a number with its unit, or a time of day with its seconds";
                (format!("{} is not a time", quoted(&stamp)), help.to_owned())
            })
        });
        let micros = micros.transpose()?;
        let last = std::mem::replace(&mut self.last_micros, micros.unwrap_or(i64::MIN));
        if self.last_micros < last && cause != Cause::Reset {
            let help = "sort the rows by time; where the controller has restarted, the operation is `reset`";
            return Err((format!("the time goes back, to {}", quoted(&stamp)), help.to_owned()));
        }
        Ok(Row {
            number: self.rows,
            line,
            stamp: stamp.as_ref().into(),
            micros,
            cause,
            state,
            defect: None,
        })
    }

    /// Cells that have slipped into other columns would be misread.
    fn check_length(&self) -> Result<(), Complaint> {
        let (cells, columns) = (self.record.len(), self.header.headings.len());
        let help = if self.record.iter().skip(columns).any(|it| !trimmed(it).is_empty()) {
            "put a value in quotes if it has the delimiter in it"
        } else if self.header.variables.iter().flatten().any(|&column| column >= cells) {
            "complete the row, or remove it if the logger was cut off"
        } else {
            return Ok(());
        };
        Err((format!("the header has {columns} cells, and this row {cells}"), help.to_owned()))
    }

    fn cause(&mut self) -> Result<Cause, Complaint> {
        let text = cell(&self.record, self.header.operation).into_owned();
        let (name, arguments) = match text.strip_suffix(')').and_then(|it| it.split_once('(')) {
            Some((name, arguments)) => (name.trim_end(), Some(arguments)),
            None => (&*text, None),
        };
        let is_named = |it: &str| it.eq_ignore_ascii_case(name);
        let loosely =
            || self.model.operations.iter().positions(|it| is_named(&it.name)).exactly_one().ok();
        match self.operations.get(name).copied().or_else(loosely) {
            Some(operation) => Ok(Cause::Calls(vec![self.call(operation, arguments)?])),
            None if self.header.operation.is_none() || name == "?" => self.unnamed_call(),
            None if matches!(name, "" | "-" | "$setup_constants") => Ok(Cause::Nothing),
            None if RESETS.into_iter().any(is_named) => Ok(Cause::Reset),
            None => {
                let names = || self.model.operations.iter().map(|it| &*it.name);
                let help = did_you_mean(name, names())
                    .unwrap_or_else(|| format!("it has: {}", names().join(", ")));
                Err((format!("the model has no operation {}", quoted(name)), help))
            }
        }
    }

    fn call(&mut self, operation: usize, arguments: Option<&str>) -> Result<Call, Complaint> {
        let (model, record, values) = (self.model, &self.record, &mut self.values);
        let (called, [parameters, results]) =
            (&model.operations[operation], &self.header.calls[operation]);
        let is_refused = values.cell(&cell(record, self.header.refused), &Type::Bool)?;
        let mut call = Call {
            operation,
            arguments: read(values, model, record, &called.parameters, parameters)?,
            results: read(values, model, record, &called.results, results)?,
            is_refused: is_refused.map(|it| it == Value::Bool(true)),
        };
        if let Some(text) = arguments {
            let types = called.parameters.iter().map(|&it| &model[it].ty).collect_vec();
            for (own, written) in call.arguments.iter_mut().zip(values.arguments(text, &types)?) {
                if own.is_some() && written.is_some() && *own != written {
                    let message = "an argument in the call differs from that in its column";
                    return Err((message.to_owned(), "give each argument once".to_owned()));
                }
                *own = own.take().or(written);
            }
        }
        Ok(call)
    }

    /// A row with an argument, a result or an answer had a call that has them.
    fn unnamed_call(&mut self) -> Result<Cause, Complaint> {
        let is_filled = |column: &Option<usize>| !cell(&self.record, *column).is_empty();
        let has_cells = |columns: &[Vec<Option<usize>>; 2]| columns.iter().flatten().any(is_filled);
        let is_answered =
            is_filled(&self.header.refused) && !self.header.calls.iter().any(has_cells);
        let operations =
            self.header.calls.iter().positions(|it| is_answered || has_cells(it)).collect_vec();
        let (mut calls, complaints): (Vec<_>, Vec<_>) =
            operations.into_iter().map(|it| self.call(it, None)).partition_result();
        calls.retain(|it| {
            it.is_refused.is_some() || !is_blank(&it.arguments) || !is_blank(&it.results)
        });
        match (calls.is_empty(), complaints.into_iter().next()) {
            (false, _) => Ok(Cause::Calls(calls)),
            (true, Some(complaint)) => Err(complaint),
            (true, None) => Ok(Cause::Unknown),
        }
    }
}

impl Log for Csv<'_> {
    fn next_row(&mut self) -> Result<Option<Row>, Diagnostic> {
        if !self.find_row()? {
            return Ok(None);
        }
        let line = self.record.position().map_or(0, csv::Position::line);
        self.row(line).map(Some).map_err(|(cause, help)| mistake(&self.origin, line, cause, help))
    }

    fn count_rows(&mut self) -> u64 {
        while self.find_row().unwrap_or(false) {}
        self.rows
    }

    fn variables(&self) -> Vec<bool> {
        self.header.variables.iter().map(Option::is_some).collect()
    }

    fn passed_over(&self) -> Vec<String> {
        self.header.unknown.iter().map(|it| format!("the column {}", quoted(it))).collect()
    }
}

fn cell(record: &ByteRecord, column: Option<usize>) -> Cow<'_, str> {
    column.and_then(|it| record.get(it)).map(trimmed).unwrap_or_default()
}

fn read<'a>(
    values: &mut Values<'a>,
    model: &'a Model,
    record: &ByteRecord,
    symbols: &[SymbolId],
    columns: &[Option<usize>],
) -> Result<Shown, Complaint> {
    let mut shown = Vec::with_capacity(symbols.len());
    for (symbol, &column) in symbols.iter().map(|&it| &model[it]).zip(columns) {
        let value = values.cell(&cell(record, column), &symbol.ty);
        shown.push(
            value.map_err(|(cause, help)| (format!("under `{}`, {cause}", symbol.name), help))?,
        );
    }
    Ok(shown)
}
