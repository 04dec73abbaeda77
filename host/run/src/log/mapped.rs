//! Reads recorded traffic, through a mapping. A row is a line of the file.

use std::io::{BufRead, BufReader, Read};

use hil_model::Diagnostic;
use hil_target::logged::{LogSettings, Logged, LoggedCall, TrafficReader, What};
use hil_target::mapping::Mapping;

use crate::log::clock::{Clock, Unit};
use crate::log::row::{Call, Cause, Log, Row, Shown};
use crate::log::text::{Input, mistake, quoted, with_start};

pub struct Mapped<'a> {
    origin: String,
    input: BufReader<Input<'a>>,
    reader: TrafficReader<'a>,
    /// The index in a state of each of the mapping's variables.
    observable: &'a [usize],
    nothing: Shown,
    /// What may have happened before a reading.
    unlogged: Cause,
    clock: Clock,
    last_micros: Option<i64>,
    line: Vec<u8>,
    lines: u64,
    is_finished: bool,
}

impl<'a> Mapped<'a> {
    /// Messages call the log `origin`.
    pub fn open(
        mapping: &'a Mapping,
        observable: &'a [usize],
        origin: &str,
        input: impl Read + 'a,
        settings: &LogSettings,
    ) -> Result<Self, Diagnostic> {
        let (start, input) = with_start(origin, input)?;
        let reader = TrafficReader::new(mapping, &String::from_utf8_lossy(&start), settings);
        let reader = reader.map_err(|(cause, help)| mistake(origin, 1, cause, help))?;
        Ok(Mapped {
            origin: origin.to_owned(),
            input: BufReader::new(input),
            observable,
            nothing: vec![None; mapping.instance.model.variables.len()],
            unlogged: if reader.unlogged_operations().is_empty() {
                Cause::Nothing
            } else {
                Cause::Unknown
            },
            reader,
            clock: Clock::new(Unit::SECONDS),
            last_micros: None,
            line: Vec::new(),
            lines: 0,
            is_finished: false,
        })
    }

    pub fn reader(&self) -> &TrafficReader<'a> {
        &self.reader
    }

    fn read_line(&mut self) -> Result<bool, Diagnostic> {
        self.line.clear();
        self.input.get_mut().start_row();
        let count = self.input.read_until(b'\n', &mut self.line);
        let count = count.map_err(|it| {
            mistake(&self.origin, self.lines + 1, it, "check that the file is text")
        })?;
        self.lines += u64::from(count > 0);
        Ok(count > 0)
    }

    fn row(&mut self, Logged { line, time, what }: Logged) -> Result<Row, Diagnostic> {
        let micros = self.clock.micros(&time);
        let (mut state, mut defect) = (self.nothing.clone(), None);
        let call = |LoggedCall { operation, arguments, results, is_refused }| Call {
            operation,
            arguments,
            results,
            is_refused,
        };
        let cause = match what {
            What::Reset => Cause::Reset,
            What::Calls(calls) => Cause::Calls(calls.into_iter().map(call).collect()),
            What::Malformed(account) => {
                defect = Some(account);
                Cause::Nothing
            }
            What::Shown(values) => {
                if micros.is_some() && std::mem::replace(&mut self.last_micros, micros) > micros {
                    let help = "record the time of each line, and not the gap since the last";
                    return Err(mistake(
                        &self.origin,
                        line,
                        format!("the time goes back, to {}", quoted(&time)),
                        help,
                    ));
                }
                values
                    .into_iter()
                    .for_each(|(index, value)| state[self.observable[index]] = Some(value));
                self.unlogged.clone()
            }
        };
        self.last_micros.take_if(|_| cause == Cause::Reset);
        Ok(Row { number: line, line, stamp: time.into(), micros, cause, state, defect })
    }
}

impl Log for Mapped<'_> {
    fn next_row(&mut self) -> Result<Option<Row>, Diagnostic> {
        loop {
            if let Some(logged) = self.reader.pop() {
                return self.row(logged).map(Some);
            } else if self.is_finished {
                return Ok(None);
            } else if self.read_line()? {
                let pushed = self.reader.push(
                    self.lines,
                    String::from_utf8_lossy(&self.line).trim_end_matches(['\r', '\n']),
                );
                pushed.map_err(|(cause, help)| mistake(&self.origin, self.lines, cause, help))?;
            } else {
                self.reader.finish();
                self.is_finished = true;
            }
        }
    }

    fn count_rows(&mut self) -> u64 {
        while self.read_line().unwrap_or(false) {}
        self.lines
    }

    fn variables(&self) -> Vec<bool> {
        let mut variables = vec![false; self.nothing.len()];
        self.observable
            .iter()
            .zip(self.reader.variables())
            .for_each(|(&index, is)| variables[index] = is);
        variables
    }

    fn passed_over(&self) -> Vec<String> {
        self.reader.passed_over().to_vec()
    }
}
