//! Finds the header of a table, and what each of its columns is.

use csv::{ByteRecord, ReaderBuilder};
use hil_model::{Diagnostic, Instance, Model, SymbolId, did_you_mean};
use itertools::Itertools;

use crate::log::clock::Unit;
use crate::log::text::{mistake, quoted, trimmed};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// Titles and a logger's notes may stand above the header.
const MAX_TITLE_ROWS: usize = 200;

const TIME: &str = "time";
const OPERATION: &str = "operation";
const REFUSED: &str = "refused";

/// What the user says of a table.
#[derive(Clone, Debug, Default)]
pub struct CsvOptions {
    /// A name, as a header would have it, and the heading of the column that holds it.
    pub columns: Vec<(String, String)>,
    /// The headings of columns to leave out.
    pub ignored: Vec<String>,
}

/// The index of each column that the table has.
pub struct Header {
    pub delimiter: u8,
    /// How many records there are, up to and with the header.
    pub depth: usize,
    pub headings: Vec<String>,
    pub time: Option<(usize, Unit)>,
    pub operation: Option<usize>,
    pub refused: Option<usize>,
    pub variables: Vec<Option<usize>>,
    /// For each operation: those of its parameters, and of its results.
    pub calls: Vec<[Vec<Option<usize>>; 2]>,
    /// The headings that mean nothing to the model.
    pub unknown: Vec<String>,
}

pub fn reader(delimiter: u8) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    builder
}

impl Header {
    /// The record of `start` that names the most, under any delimiter.
    pub fn find(
        instance: &Instance,
        origin: &str,
        start: &[u8],
        options: &CsvOptions,
    ) -> Result<Header, Diagnostic> {
        let names = Names::new(&instance.model, options);
        let records = DELIMITERS.into_iter().flat_map(|delimiter| {
            let records =
                reader(delimiter).from_reader(start).into_byte_records().map_while(Result::ok);
            records.take(MAX_TITLE_ROWS).enumerate().map(move |(index, it)| (delimiter, index, it))
        });
        let rank = |(_, index, record): &(u8, usize, ByteRecord)| {
            let known = headings(record).iter().filter(|it| names.of(it).is_some()).count();
            (std::cmp::Reverse(known), *index, std::cmp::Reverse(record.len()))
        };
        let Some((delimiter, index, record)) = records.min_by_key(rank) else {
            return Err(Diagnostic::error(format!("{origin} is empty")).help(names.advice()));
        };
        let (line, headings) =
            (record.position().map_or(1, csv::Position::line), headings(&record));
        let reject = |cause: String, help: String| mistake(origin, line, cause, help);
        let mut given = options.columns.iter().map(|it| &it.1).chain(&options.ignored);
        if let Some(heading) = given.find(|it| !headings.contains(it)) {
            let help =
                format!("the columns are: {}", headings.iter().map(|it| quoted(it)).join(", "));
            return Err(reject(format!("there is no column {}", quoted(heading)), help));
        } else if let Some((name, _)) = options.columns.iter().find(|it| names.of(&it.1).is_none())
        {
            let help =
                did_you_mean(name, names.all.iter().copied()).unwrap_or_else(|| names.advice());
            return Err(
                Diagnostic::error(format!("a column cannot be {}", quoted(name))).help(help)
            );
        }

        let meanings = headings.iter().map(|it| names.of(it)).collect_vec();
        if let Some(name) = meanings.iter().flatten().map(|it| it.0).duplicates().next() {
            let help = "remove or rename one of them, or leave it out with `--ignore`";
            return Err(reject(format!("two columns are `{name}`"), help.to_owned()));
        }
        let column = |name: &str| meanings.iter().position(|it| it.is_some_and(|it| it.0 == name));
        let model = &*instance.model;
        let columns =
            |symbols: &[SymbolId]| symbols.iter().map(|&it| column(&model[it].name)).collect_vec();
        let own = |name: &str| column(name).filter(|_| !names.is_of_model(name));
        let is_unknown = |(heading, meaning): &(&String, &Option<_>)| {
            meaning.is_none() && !heading.is_empty() && !options.ignored.contains(heading)
        };
        let header = Header {
            delimiter,
            depth: index + 1,
            time: own(TIME)
                .map(|at| (at, meanings[at].and_then(|it| it.1).unwrap_or(Unit::SECONDS))),
            operation: own(OPERATION),
            refused: own(REFUSED),
            variables: columns(&model.variables),
            calls: model
                .operations
                .iter()
                .map(|it| [columns(&it.parameters), columns(&it.results)])
                .collect(),
            unknown: headings
                .iter()
                .zip(&meanings)
                .filter(is_unknown)
                .map(|it| it.0.clone())
                .collect(),
            headings: headings.clone(),
        };

        // A column that is passed over is not checked, so it must be clear that it is no slip.
        let is_observable = |variable: SymbolId| instance.words(variable).is_some();
        let mut unlogged = model
            .variables
            .iter()
            .filter(|&&it| is_observable(it) && column(&model[it].name).is_none());
        let (unlogged, absent) =
            (unlogged.next(), names.all.iter().copied().filter(|it| column(it).is_none()));
        for heading in &header.unknown {
            let help = match (did_you_mean(heading, absent.clone()), unlogged) {
                (Some(slip), _) => format!("{slip} If not, leave it out with `--ignore`"),
                (None, Some(&variable)) => format!(
                    "`{0}` has no column; give `--column {0}=HEADING` if this is it, or else `--ignore HEADING`",
                    model[variable].name
                ),
                (None, None) => continue,
            };
            return Err(reject(format!("the model has nothing called {}", quoted(heading)), help));
        }
        let results = header.calls.iter().flat_map(|[_, results]| results);
        let has_values = header.variables.iter().chain(results).any(Option::is_some);
        match has_values || header.refused.is_some() {
            true => Ok(header),
            false => Err(reject("the header names nothing to check".to_owned(), names.advice())),
        }
    }
}

fn headings(record: &ByteRecord) -> Vec<String> {
    record
        .iter()
        .map(|cell| trimmed(cell).trim_start_matches(['#', ' ']).trim_matches('"').to_owned())
        .collect()
}

/// All that a column can be.
struct Names<'a> {
    model: &'a Model,
    options: &'a CsvOptions,
    /// The model's come first, and the three of any log last.
    all: Vec<&'a str>,
}

impl<'a> Names<'a> {
    fn new(model: &'a Model, options: &'a CsvOptions) -> Self {
        let of_calls =
            model.operations.iter().flat_map(|it| it.parameters.iter().chain(&it.results));
        let own = model.variables.iter().chain(of_calls).map(|&it| &*model[it].name).unique();
        Names { model, options, all: own.chain([TIME, OPERATION, REFUSED]).collect() }
    }

    fn is_of_model(&self, name: &str) -> bool {
        self.all[..self.all.len() - 3].contains(&name)
    }

    /// The name that a heading stands for, and the unit of time in it.
    fn of(&self, heading: &str) -> Option<(&'a str, Option<Unit>)> {
        if self.options.ignored.iter().any(|it| it == heading) {
            return None;
        }
        let given = self.options.columns.iter().find(|it| it.1 == heading);
        let text = given.map_or(heading, |it| &it.0);
        let (bare, unit) =
            match text.strip_suffix([')', ']']).and_then(|it| it.rsplit_once(['(', '['])) {
                Some((bare, unit)) => (bare.trim(), Some(unit.trim())),
                None => (text, None),
            };
        let plain = |name: &str| name.to_lowercase().replace([' ', '-'], "_");
        let (exact, wanted) = (self.all.iter().find(|it| **it == bare), plain(bare));
        let loose = || self.all.iter().filter(|it| plain(it) == wanted).unique().exactly_one().ok();
        let (name, unit) = match exact.or_else(loose) {
            Some(&name) => (name, unit),
            None => {
                let (stem, suffix) = wanted.rsplit_once(['_', '/']).unzip();
                let suffix = suffix.and_then(Unit::named);
                let is_time = [TIME, "timestamp", "datetime"]
                    .contains(&stem.filter(|_| suffix.is_some()).unwrap_or(&wanted));
                return (is_time && !self.is_of_model(TIME))
                    .then(|| (TIME, suffix.or(unit.and_then(Unit::named))));
            }
        };
        // A column that is given for a name takes the place of one that has it.
        let is_replaced = given.is_none() && self.options.columns.iter().any(|it| it.0 == name);
        (!is_replaced).then(|| (name, unit.and_then(Unit::named)))
    }

    fn advice(&self) -> String {
        let variables = self.model.variables.iter().map(|&it| &self.model[it].name).join(", ");
        format!(
            "a table's header names variables of the model ({variables}); for any other log, give `--mapping`"
        )
    }
}
