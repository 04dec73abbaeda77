//! The geometry of a timing diagram: a row for each variable, and a column for each step.

use std::fmt::Write;

use hil_run::runner::{Difference, Signal, TestResult};
use itertools::Itertools;
use minijinja::{Value, context};

/// In pixels. A character is that of the diagram's monospaced font.
const CHARACTER: usize = 7;
const ROW: usize = 26;
const WAVE: usize = 16;
const TOP: usize = 24;
const GAP: usize = 10;
const WIDTH: usize = 960;
const COLUMN: std::ops::RangeInclusive<usize> = 40..=130;
/// Longer names and values are cut, and shown whole under the pointer.
const MAX_NAME: usize = 36;

struct Grid {
    left: usize,
    column: usize,
}

pub fn of(result: &TestResult) -> Option<Value> {
    let signals = &result.timeline.as_ref()?.signals();
    let moments = signals.first()?.values.len();
    let label = |moment: usize| match (result.calls_made().len() + 1 + moment).checked_sub(moments)
    {
        Some(0) if result.injected.is_some() => "inject".to_owned(),
        Some(0) | None => "reset".to_owned(),
        Some(number) => number.to_string(),
    };
    let labels = (0..moments).map(label).collect_vec();
    draw(signals, &result.differences, "after step", &labels, moments.checked_sub(1)?)
}

/// `axis` says what the moments' `labels` are. The `differences` are those at the moment `focus`.
pub fn draw(
    signals: &[Signal],
    differences: &[Difference],
    axis: &str,
    labels: &[String],
    focus: usize,
) -> Option<Value> {
    draw_within(WIDTH, signals, differences, axis, labels, focus)
}

/// It is wider than `width` only if its columns need that.
pub fn draw_within(
    width: usize,
    signals: &[Signal],
    differences: &[Difference],
    axis: &str,
    labels: &[String],
    focus: usize,
) -> Option<Value> {
    let moments = labels.len();
    let longest = signals.iter().map(|signal| signal.name.chars().count()).max()?;
    let left = longest.clamp(9, MAX_NAME) * CHARACTER + 2 * GAP;
    let grid = Grid {
        left,
        column: (width.saturating_sub(left) / moments.max(1)).clamp(*COLUMN.start(), *COLUMN.end()),
    };
    let mut rows = Vec::new();
    for signal in signals {
        let difference = differences.iter().find(|it| it.name == signal.name);
        rows.push(grid.row(
            rows.len(),
            signal,
            if difference.is_some() { "wrong" } else { "seen" },
        ));
        if let Some(difference) = difference {
            let mut values = signal.values.clone();
            values.truncate(focus);
            values.push(Some(difference.expected.as_str().into()));
            rows.push(grid.row(
                rows.len(),
                &Signal { name: "expected".to_owned(), values },
                "expected",
            ));
        }
    }
    let step = |(moment, label): (usize, &String)| {
        context! { label => &**label, x => grid.x(moment), middle => grid.x(moment) + grid.column / 2 }
    };
    Some(context! {
        width => grid.x(moments) + 1,
        height => TOP + rows.len() * ROW,
        names_end => left - GAP,
        column => grid.column,
        steps => labels.iter().enumerate().map(step).collect_vec(),
        axis,
        focus,
        rows,
    })
}

fn cut(text: &str, room: usize) -> String {
    console::truncate_str(text, room, "…").into_owned()
}

impl Grid {
    fn x(&self, moment: usize) -> usize {
        self.left + moment * self.column
    }

    /// A flag is a line that is high or low. Any other value stands in a box for as long as it lasts.
    fn row(&self, index: usize, Signal { name, values }: &Signal, style: &str) -> Value {
        let top = TOP + index * ROW + (ROW - WAVE) / 2;
        let (middle, bottom) = (top + WAVE / 2, top + WAVE);
        let (mut path, mut labels, mut moment) = (String::new(), Vec::new(), 0);
        for (length, value) in values.iter().dedup_with_count() {
            let (from, to) = (self.x(moment), self.x(moment + length));
            moment += length;
            let _ = match value.as_deref() {
                None => Ok(()),
                Some(flag @ ("TRUE" | "FALSE")) => {
                    let level = if flag == "TRUE" { top } else { bottom };
                    write!(path, "{}{from} {level}H{to}", if path.is_empty() { 'M' } else { 'L' })
                }
                Some(text) => {
                    let shown = cut(text, (to - from - GAP) / CHARACTER);
                    labels.push(context! { x => (from + to) / 2, shown, text });
                    let (inner, outer) = (from + 4, to - 4);
                    write!(
                        path,
                        "M{from} {middle}L{inner} {top}H{outer}L{to} {middle}L{outer} {bottom}H{inner}Z"
                    )
                }
            };
        }
        context! { name => &**name, shown => cut(name, MAX_NAME), style, path, labels, y => middle + 4 }
    }
}
