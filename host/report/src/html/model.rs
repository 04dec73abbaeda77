//! The model in a report: its source with what was covered, its templates, and what has no test.

use std::collections::{HashMap, HashSet};

use hil_run::runner::{Point, PointKind, Verdict};
use hil_run::store::{ClassEntry, JobOutcome, SourceText, TemplateEntry};
use hil_suite::Status;
use itertools::Itertools;
use minijinja::value::Serde;
use minijinja::{Value, context};

/// The most uncovered points shown for one line, and the most lines shown of one file.
const MAX_MISSED: usize = 4;
const MAX_LINES: usize = 20_000;

pub fn describe(job: &JobOutcome) -> Value {
    let (snapshot, coverage) = (&job.snapshot, job.coverage.as_ref());
    let ratio = |(name, it): (&str, hil_run::runner::Ratio)| context! { name, covered => it.covered, total => it.total };
    let timed = coverage.into_iter().flat_map(|it| &it.by_operation).map(|it| {
        let best =
            it.round_trip_micros.iter().min().map(|&micros| format!("{:.2}", micros as f64 / 1e3));
        context! { name => &*it.name, calls => it.calls, best }
    });
    let untested = [Status::Unknown, Status::Unreachable, Status::Infeasible].map(|status| {
        let classes =
            snapshot.classes.iter().filter(|it| it.status == status && it.tests.is_empty());
        context! { status => status.name(), classes => Serde(classes.collect_vec()) }
    });
    context! {
        ratios => coverage.into_iter().flat_map(|it| it.ratios()).map(ratio).collect_vec(),
        operations => timed.collect_vec(),
        files => snapshot.files.iter().map(|file| source(job, file)).collect_vec(),
        trees => trees(job),
        untested => untested.to_vec(),
        caveats => snapshot.caveats.clone(),
        constants => Serde(&snapshot.constants),
        hidden => snapshot.hidden.clone(),
        policies => Serde(&snapshot.policies),
    }
}

fn source(job: &JobOutcome, SourceText { path, text }: &SourceText) -> Value {
    let points = job.coverage.iter().flat_map(|it| &it.points).filter(|it| it.file == *path);
    let by_line = points.into_group_map_by(|point| point.line);
    let failures = job.results.iter().filter(|result| result.verdict == Verdict::Fail);
    let blamed = failures
        .flat_map(|it| it.differences.iter().flat_map(|it| &it.assigned_at).chain(&it.model_line));
    let blamed: HashSet<usize> = blamed.filter(|it| it.file == *path).map(|it| it.line).collect();
    let line = |(text, number): (&str, usize)| {
        let points = by_line.get(&number).map_or(&[][..], Vec::as_slice);
        let missed = points.iter().filter(|point| point.hits == 0).collect_vec();
        let style = match missed.len() {
            _ if blamed.contains(&number) => "blamed",
            _ if points.is_empty() => "",
            0 => "covered",
            _ => "missed",
        };
        let more = missed.len().checked_sub(MAX_MISSED + 1).map(|it| format!("{} more", it + 1));
        context! {
            number, text, style, total => points.len(), covered => points.len() - missed.len(),
            missed => missed.iter().take(MAX_MISSED).map(|it| miss(it)).chain(more).join("; "),
        }
    };
    context! {
        path => &**path,
        lines => text.lines().zip(1..=MAX_LINES).map(line).collect_vec(),
        more => text.lines().count().saturating_sub(MAX_LINES),
    }
}

pub fn miss(Point { kind, text, .. }: &Point) -> String {
    let how = match kind {
        PointKind::True => "true",
        PointKind::False => "false",
        PointKind::State => "entered",
        PointKind::Branch | PointKind::Transition | PointKind::TransitionPair => "taken",
    };
    format!("never {how}: {text}")
}

/// A tested class shows the gravest verdict of its tests, and any other its status.
fn trees(job: &JobOutcome) -> Vec<Value> {
    let verdicts: HashMap<&str, Verdict> =
        job.results.iter().map(|it| (&*it.id, it.verdict)).collect();
    let standing = |class: &ClassEntry| {
        let own = class.tests.iter().filter_map(|test| verdicts.get(&**test));
        let gravest = own.min_by_key(|&&it| (it != Verdict::Fail, it == Verdict::Pass));
        gravest.map_or(if class.tests.is_empty() { class.status.name() } else { "not run" }, |it| {
            it.name()
        })
    };
    let standing =
        |template: &TemplateEntry| job.snapshot.classes.get(template.class?).map(standing);
    let mut by_operation = job.snapshot.templates.iter().into_group_map_by(|it| &it.operation);
    let tree = |name: &String| {
        let templates = by_operation.remove(name)?;
        let classes = templates.iter().unique_by(|it| it.class).filter_map(|it| standing(it));
        let counts = classes
            .sorted()
            .dedup_with_count()
            .map(|(count, standing)| context! { count, standing });
        let counts = counts.collect_vec();
        let row = |it: &&TemplateEntry| context! { id => &*it.id, depth => it.depth, strategy => &*it.strategy, conditions => &*it.conditions, standing => standing(it) };
        Some(context! { name => &**name, counts, rows => templates.iter().map(row).collect_vec() })
    };
    job.snapshot.templates.iter().map(|template| &template.operation).filter_map(tree).collect()
}
