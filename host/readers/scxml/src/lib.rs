//! Reads W3C SCXML statecharts into a [`Model`](hil_model::Model).
//!
//! [`parse`] turns the XML into a tree of states with typed expressions: `xml`, `read`, `script`.
//! [`Statechart::lower`] finds the chart's `events`, gives it variables (`layout`), and makes each
//! event an operation (`lower`) by running the standard's algorithm on symbolic values (`run`).

mod body;
mod chart;
pub mod drawing;
mod endless;
mod events;
mod feasibility;
mod layout;
mod lower;
mod names;
mod read;
mod run;
mod script;
mod terms;
mod xml;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use hil_b::{Lowered, ReadFile};
use hil_model::{Bounds, Diagnostic, Rejected, Sources, SymbolId, Type};
use itertools::Itertools;

use crate::chart::{Chart, Reading};
use crate::events::Events;

/// What the user decides about a chart from outside it.
#[derive(Clone, Debug, Default)]
pub struct ChartOptions {
    /// Gives the range of each integer that has none of its own.
    pub bounds: Bounds,
    /// By the names that [`Statechart::integers`] lists.
    pub ranges: BTreeMap<String, RangeInclusive<i64>>,
    /// Events that come from outside, besides those that the chart shows to.
    pub events: Vec<String>,
    /// In place of the usual limit on the work for one event.
    pub work: Option<u64>,
}

/// A chart that is free of mistakes.
pub struct Statechart {
    chart: Chart,
    sources: Sources,
}

pub fn parse(path: &Path, read_file: &ReadFile) -> Result<Statechart, Rejected> {
    let bytes = read_file(path).map_err(|cause| {
        Diagnostic::error(format!("cannot read {}: {cause}", path.display()))
            .help("give the path of a statechart, such as `wiper.scxml`")
    })?;
    let mut sources = Sources::default();
    let file = sources.add(path, &bytes);
    let document = xml::parse(&sources.file(file).text, file).map_err(|it| sources.reject(it))?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    match read::chart(xml::Element::root(&document, file), &stem) {
        Ok(chart) => Ok(Statechart { chart, sources }),
        Err(diagnostics) => Err(Rejected { diagnostics, sources }),
    }
}

impl Statechart {
    /// The chart's `name`, or else that of its file.
    pub fn name(&self) -> &str {
        &self.chart.name
    }

    pub fn listens_to(&self, event: &str) -> bool {
        events::is_name(event) && self.chart.transitions.iter().any(|it| it.listens_to(event))
    }

    /// What can be given a range: data, fields of `_event.data`, and `EVENT.FIELD`.
    pub fn integers(&self, options: &ChartOptions) -> Vec<String> {
        let chart = &self.chart;
        let is_integer = |symbol: SymbolId| chart[symbol].ty == Type::Int;
        let data = chart.data.iter().map(|data| data.symbol).filter(|&it| is_integer(it));
        let mut names = data.map(|symbol| chart[symbol].name.to_string()).collect_vec();
        let events = Events::of(chart, &options.events);
        for (&symbol, reading) in &chart.readings {
            if let (Reading::Field(field), true) = (reading, is_integer(symbol)) {
                names.push(field.clone());
                names.extend(events.inputs.keys().map(|event| format!("{event}.{field}")));
            }
        }
        names.into_iter().unique().collect()
    }

    pub fn lower(&self, options: &ChartOptions) -> Result<Lowered, Rejected> {
        events::check_sends(&self.chart, &options.events)
            .and_then(|()| lower::model(&self.chart, &self.sources, options))
            .map_err(|error| self.sources.reject(error))
    }
}
