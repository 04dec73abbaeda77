//! Pieces that all reports share.

use hil_model::{Model, Runs, TraceStep};
use itertools::Itertools;

/// A long list of calls shows this many at each end.
const CALLS_SHOWN: usize = 20;
/// Leaves room for a margin on a terminal of 100 columns.
const LINE_WIDTH: usize = 88;

/// `text` with whatever could steer a terminal escaped. Line ends stay.
pub fn inert(text: &str) -> String {
    text.split('\n').map(hil_link::escaped).join("\n")
}

/// `1 test`, `2 tests`, `3 classes`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match (count, noun.ends_with('s')) {
        (1, _) => "",
        (_, true) => "es",
        (_, false) => "s",
    };
    format!("{count} {noun}{ending}")
}

/// The first column is aligned left, and the others right.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().map(|row| console::measure_text_width(&row[column])).max().unwrap_or(0)
    };
    let widths = (0..rows.first().map_or(0, Vec::len)).map(width).collect_vec();
    let cell = |(column, text): (usize, &String)| {
        let alignment =
            if column == 0 { console::Alignment::Left } else { console::Alignment::Right };
        console::pad_str(text, widths[column], alignment, None).into_owned()
    };
    rows.iter()
        .map(|row| row.iter().enumerate().map(cell).join("  ").trim_end().to_owned() + "\n")
        .collect()
}

/// A long predicate, broken after its `&`s.
pub fn conjunction_lines(predicate: &str) -> Vec<String> {
    let join = |line: String, part: String| {
        if line.len() + part.len() <= LINE_WIDTH { Ok(line + &part) } else { Err((line, part)) }
    };
    predicate
        .split_inclusive(" & ")
        .map(str::to_owned)
        .coalesce(join)
        .map(|line| line.trim_end().to_owned())
        .collect()
}

/// Calls in order, with repeats counted and the middle of a long list left out.
pub fn call_list(calls: &[String]) -> Vec<String> {
    let mut lines = Runs::of_lines(calls).counted().collect_vec();
    if lines.len() > 2 * CALLS_SHOWN + 1 {
        let middle = CALLS_SHOWN..lines.len() - CALLS_SHOWN;
        lines.splice(middle.clone(), [format!("… {} more, which `--json` lists", middle.len())]);
    }
    lines
}

pub fn trace(model: &Model, steps: &[TraceStep]) -> String {
    let calls = model.printer().calls(steps).listed();
    ["INITIALISATION".to_owned()].into_iter().chain(call_list(&calls)).join("; ")
}

/// Lines under their titles. A title without any is left out.
pub fn sectioned(sections: &[(&str, Vec<String>)]) -> String {
    let section = |(title, lines): &(&str, Vec<String>)| {
        format!("  {title:<8} {}\n", lines.join("\n           "))
    };
    inert(&sections.iter().filter(|(_, lines)| !lines.is_empty()).map(section).join(""))
}

/// `word` as a POSIX shell reads it back.
pub fn shell_word(word: &str) -> String {
    shell_words::quote(word).into_owned()
}
