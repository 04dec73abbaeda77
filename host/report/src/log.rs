//! What the check of a log has found.

use hil_run::log::{Checked, Excerpt, Objection};
use hil_run::runner::Signal;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::json::FORMAT;
use crate::result::{differences, line};
use crate::run::coverage::ratios;
use crate::text::{counted, inert, sectioned};

/// In characters: the widest column of the signals, and all of them with their names.
const MAX_COLUMN: usize = 24;
const WIDTH: usize = 100;
/// The most names in a list.
const MAX_NAMED: usize = 12;

pub struct Report<'a> {
    pub model: &'a str,
    /// The log's path.
    pub origin: &'a str,
    pub checked: &'a Checked,
}

impl Report<'_> {
    pub fn text(&self) -> String {
        let objection = self.checked.objection.iter().map(|(objection, excerpt)| {
            let sections = [
                ("call", Vec::from_iter(objection.call.clone())),
                ("then", vec![objection.message.clone()]),
                ("differs", differences(&objection.differences)),
                ("model", objection.model_line.iter().map(line).collect()),
                ("help", Vec::from_iter(objection.help.map(str::to_owned))),
            ];
            let place = format!("row {} ({}:{})", objection.row, self.origin, objection.line);
            format!("{place}\n{}\n{}\n", sectioned(&sections), signals(objection, excerpt))
        });
        let covered = format!("covered: {}", ratios(&self.checked.coverage));
        let headline = format!("{}: {}", self.checked.conclusion().headline(), self.summary());
        let lines = self.notes().into_iter().chain([covered, headline]).map(|line| line + "\n");
        inert(&objection.chain(lines).join(""))
    }

    pub fn json(&self) -> Value {
        let Checked { rows, objection, unlogged, passed_over, punctuality, coverage, .. } =
            self.checked;
        let (objection, excerpt) = objection.as_ref().map(|it| (&it.0, &it.1)).unzip();
        let row = |is_proved| objection.filter(|it| it.is_proved == is_proved).map(|it| it.row);
        json!({
            "format": FORMAT,
        "verdict": self.checked.conclusion().headline(),
        "exit_status": self.checked.conclusion().exit_status(),
            "rows": rows,
            "first_unexplained": row(true),
            "first_undecided": row(false),
            "finding": objection,
            "signals": excerpt,
            "not_logged": unlogged,
            "not_checked": passed_over,
            "deadlines": punctuality,
            "coverage": coverage,
        })
    }

    pub(crate) fn summary(&self) -> String {
        let (model, rows) = (self.model, self.checked.rows);
        match &self.checked.objection {
            Some((it, _)) if it.is_proved => {
                format!("{model} does not explain row {} of {rows}", it.row)
            }
            Some((it, _)) => {
                format!("it is not known whether {model} explains row {} of {rows}", it.row)
            }
            None if rows == 0 => format!("{} has no rows", self.origin),
            None if self.checked.judged == 0 => {
                format!("no row of {} has enough to judge", self.origin)
            }
            None => format!("{model} explains {}", counted(rows as usize, "row")),
        }
    }

    /// What the verdict does and does not rest on.
    pub(crate) fn notes(&self) -> Vec<String> {
        let Checked { unlogged, passed_over, punctuality, has_deadlines, .. } = self.checked;
        let list = |title: &str, names: &[String]| {
            let more =
                names.len().checked_sub(MAX_NAMED + 1).map(|it| format!("and {} more", it + 1));
            let names = names.iter().take(MAX_NAMED).chain(&more).join(", ");
            (!names.is_empty()).then(|| format!("{title}: {names}"))
        };
        let deadlines = match punctuality {
            None => {
                has_deadlines.then(|| "deadlines: not checked, as the log has no times".to_owned())
            }
            Some(it) => {
                let slowest = it.slowest_row.map(|row| {
                    format!(", the slowest after {} ms (row {row})", it.slowest_micros as f64 / 1e3)
                });
                let unseen =
                    (it.unseen > 0).then(|| format!("; {} never shown in full", it.unseen));
                let (slowest, unseen) = (slowest.unwrap_or_default(), unseen.unwrap_or_default());
                Some(format!(
                    "deadlines: {} in time{slowest}{unseen}",
                    counted(it.in_time as usize, "outcome")
                ))
            }
        };
        [list("not logged", unlogged), list("not checked", passed_over), deadlines]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// A column for each moment. A flag is a line that is high or low, and any other value stands where
/// it changes.
fn signals(objection: &Objection, Excerpt { rows, focus, signals }: &Excerpt) -> String {
    let row = |(at, row): (usize, &u64)| {
        Some(if at == *focus { format!("[{row}]") } else { row.to_string() })
    };
    let mut lines = vec![("row".to_owned(), rows.iter().enumerate().map(row).collect_vec())];
    for Signal { name, values } in signals {
        lines.push((name.clone(), values.iter().map(|it| it.as_deref().map(inert)).collect()));
        if let Some(difference) = objection.differences.iter().find(|it| it.name == *name) {
            let expected = |at| (at == *focus).then(|| difference.expected.clone());
            lines.push(("  expected".to_owned(), (0..rows.len()).map(expected).collect()));
        }
    }
    let is_flag = |text: &str| matches!(text, "TRUE" | "FALSE");
    let width = |at: usize| {
        let texts = lines.iter().filter_map(|it| it.1[at].as_deref()).filter(|it| !is_flag(it));
        texts.map(console::measure_text_width).fold(1, usize::max).min(MAX_COLUMN) + 2
    };
    let left = lines.iter().map(|it| console::measure_text_width(&it.0)).max().unwrap_or(0) + 2;
    let mut shown = 0..rows.len();
    while left + 2 + shown.clone().map(width).sum::<usize>() > WIDTH && shown.len() > 3 {
        // Most of what is shown comes before the row.
        match focus - shown.start > 2 * (shown.end - focus - 1) {
            true => shown.start += 1,
            false => shown.end -= 1,
        }
    }
    let line = |(index, (name, values)): (usize, &(String, Vec<Option<String>>))| {
        let is_variable = index > 0 && !["time", "call"].contains(&name.as_str());
        let cell = |at: usize| match values[at].as_deref() {
            None => " ".repeat(width(at)),
            Some("TRUE") => "▔".repeat(width(at)),
            Some("FALSE") => "▁".repeat(width(at)),
            Some(_)
                if is_variable
                    && at > shown.start
                    && at != *focus
                    && values[at] == values[at - 1] =>
            {
                format!("{:1$}", "·", width(at))
            }
            Some(text) => {
                let text = console::truncate_str(text, width(at) - 2, "…");
                console::pad_str(&text, width(at), console::Alignment::Left, None).into_owned()
            }
        };
        let name = console::pad_str(name, left, console::Alignment::Left, None);
        format!("  {name}{}", shown.clone().map(cell).join("")).trim_end().to_owned() + "\n"
    };
    lines.iter().enumerate().map(line).collect()
}
