//! What a change of a model does.

use std::fmt::Write;

use hil_run::triage::{ClassChange, Diff, Edit, OracleChange};
use hil_suite::Suite;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::text::{conjunction_lines, counted, inert};

fn sign(edit: Edit) -> char {
    match edit {
        Edit::Added => '+',
        Edit::Altered => '~',
        Edit::Removed => '-',
    }
}

fn affected_tests<'s>(diff: &Diff, suite: &'s Suite) -> Vec<&'s str> {
    suite.tests.iter().map(|test| &*test.id).filter(|id| diff.affected.contains(*id)).collect()
}

/// `suite` is that of the new version.
pub fn text(diff: &Diff, suite: &Suite) -> String {
    let mut text = String::new();
    for (operation, changes) in &diff.classes.iter().chunk_by(|change| &change.operation) {
        let _ = writeln!(text, "{operation}\n{}", changes.map(class).join(""));
    }
    if !diff.oracles.is_empty() {
        let _ = writeln!(text, "oracles\n{}", diff.oracles.iter().map(oracle).join(""));
    }
    for what in &diff.general {
        let _ = writeln!(text, "changed for every test: {what}");
    }
    if diff.invariant {
        let _ = writeln!(text, "the invariant has changed");
    }
    if diff.regrouped > 0 {
        let classes = counted(diff.regrouped, "class");
        let _ = writeln!(
            text,
            "not listed: {classes} in only one suite, of which both models say the same"
        );
    }
    let count = |edit| diff.classes.iter().filter(|change| change.edit == edit).count();
    let [added, altered, removed] = [Edit::Added, Edit::Altered, Edit::Removed].map(count);
    let (oracles, tests) =
        (counted(diff.oracles.len(), "oracle"), counted(suite.tests.len(), "test"));
    let _ = writeln!(
        text,
        "classes: {added} added, {altered} altered, {removed} removed; {oracles} changed"
    );
    let _ = match affected_tests(diff, suite).len() {
        0 => writeln!(text, "none of {tests} is affected"),
        some => writeln!(
            text,
            "affected: {some} of {tests}, which `hil run NEW --affected-since OLD` runs"
        ),
    };
    let _ = match diff.interface.is_empty() {
        true => writeln!(text, "no reflash is needed: the interface is the same"),
        false => writeln!(text, "REFLASH, after `hil bind`: {}", diff.interface.join("; ")),
    };
    inert(&text)
}

fn class(change: &ClassChange) -> String {
    let ClassChange { edit, id, kind, status, .. } = change;
    let earlier = change.old_id.iter().map(|id| format!(", was {id}")).join("");
    let mut lines =
        vec![format!("  {} {id} ({}, {}){earlier}", sign(*edit), kind.name(), status.name())];
    if *edit != Edit::Altered {
        lines.extend(conjunction_lines(&change.predicate));
    }
    let or_nothing =
        |text: &str| if text.is_empty() { "nothing".to_owned() } else { text.to_owned() };
    let differences = change.differences.iter();
    lines
        .extend(differences.map(|it| {
            format!("{}: {}  ->  {}", it.what, or_nothing(&it.old), or_nothing(&it.new))
        }));
    lines.join("\n      ") + "\n"
}

fn oracle(OracleChange { edit, subject, old, new }: &OracleChange) -> String {
    format!("  {} {subject}: {}\n", sign(*edit), old.iter().chain(new).join("  ->  "))
}

pub fn json(diff: &Diff, suite: &Suite) -> Value {
    json!({
        "format": crate::json::FORMAT,
        "changed": !diff.is_empty(),
        "classes": diff.classes,
        "regrouped": diff.regrouped,
        "oracles": diff.oracles,
        "general": diff.general,
        "invariant": diff.invariant,
        "reflash": !diff.interface.is_empty(),
        "interface": diff.interface,
        "tests": suite.tests.len(),
        "affected_tests": affected_tests(diff, suite),
    })
}
