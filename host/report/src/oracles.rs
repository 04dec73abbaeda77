//! Invalid classes and the decisions on them, for people and for programs.

use std::collections::BTreeMap;

use hil_model::{Diagnostic, Model};
use hil_suite::oracle::{
    Case, Change, Entry, Oracle, Policy, Review, Ruling, Sighting, Signature, Standing,
};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::json::FORMAT;
use crate::text::{call_list, conjunction_lines, counted, inert, sectioned};

/// The policies of the settings, by the index of the operation.
type Policies = BTreeMap<usize, Policy>;

pub(crate) fn ruling(ruling: &Ruling) -> String {
    let Signature { author, date, rationale } = &ruling.signature;
    let stale = if ruling.stale.is_some() { "stale: " } else { "" };
    format!("{}: {stale}{} ({author}, {date}: {rationale})", ruling.place, ruling.decision)
}

/// All that a person needs to decide a class.
pub fn case(model: &Model, case: &Case, sighting: &Result<Sighting, Diagnostic>) -> String {
    let printer = model.printer();
    let calls = printer.calls(&case.test.route.preamble).listed();
    let broken = case
        .applicable
        .broken
        .iter()
        .map(|it| format!("{} ({})", it.text, model.sources.place(it.span)));
    let board = match sighting {
        Ok(Sighting { behaviour, source }) => vec![behaviour.to_string(), format!("({source})")],
        Err(error) => [format!("not known: {}", error.message)]
            .into_iter()
            .chain(error.help.clone())
            .collect(),
    };
    let oracle =
        |oracle: &&Oracle| [ruling(&oracle.ruling())].into_iter().chain(oracle.stale.clone());
    sectioned(&[
        ("class", conjunction_lines(&printer.expr(&case.class.predicate()))),
        ("breaks", broken.collect()),
        ("steps", [vec!["reset".to_owned()], call_list(&calls)].concat()),
        (
            "state",
            case.call.state.iter().map(|(name, value)| format!("{name} = {value}")).collect(),
        ),
        ("call", vec![case.call.call.clone()]),
        ("board", board),
        ("oracle", case.applicable.oracles.iter().flat_map(oracle).collect()),
    ])
}

pub fn case_json(
    model: &Model,
    case: &Case,
    policies: &Policies,
    sighting: Option<&Sighting>,
) -> Value {
    json!({
        "id": case.class.id,
        "operation": &*model.operations[case.class.operation].name,
        "predicate": model.printer().expr(&case.class.predicate()),
        "broken": case.call.broken,
        "state": case.call.state,
        "call": case.call.call,
        "standing": standing(case, policies),
        "policy": policy(case, policies),
        "oracles": case.applicable.oracles.iter().map(|oracle| oracle.ruling()).collect_vec(),
        "observed": sighting.map(|it| &it.behaviour),
        "observed_by": sighting.map(|it| &it.source),
    })
}

fn policy(case: &Case, policies: &Policies) -> Option<Policy> {
    policies.get(&case.class.operation).copied().filter(|_| case.standing() == Standing::Undecided)
}

/// As the next run will find it.
fn standing(case: &Case, policies: &Policies) -> &'static str {
    policy(case, policies).map_or(case.standing(), |_| Standing::Decided).name()
}

pub fn list(review: &Review, policies: &Policies) -> String {
    let (cases, mut lines) = (review.cases(), Vec::new());
    for (broken, group) in &cases.iter().chunk_by(|case| (case.class.operation, &case.call.broken))
    {
        let name = &review.instance.model.operations[broken.0].name;
        lines.push(format!("{name} breaking `{}`", broken.1.join("` and `")));
        for case in group {
            let verdict = match (case.standing(), policy(case, policies)) {
                (_, Some(policy)) => format!("{} (the policy in hil.toml)", policy.name()),
                (Standing::Decided, _) => case
                    .applicable
                    .current()
                    .map(|it| it.entry.decision.to_string())
                    .unique()
                    .join("; "),
                (standing, _) => standing.name().to_uppercase(),
            };
            lines.push(format!("  {}  {verdict}", case.class.id));
        }
    }
    for oracle in review.oracles.all() {
        match (&oracle.stale, uses(oracle, &cases)) {
            (Some(change), _) => {
                lines.push(format!("{}: STALE, as {change}\n  {}", oracle.place, oracle.entry))
            }
            (None, 0) => lines.push(format!(
                "{}: no test of this suite needs it\n  {}",
                oracle.place, oracle.entry
            )),
            _ => {}
        }
    }
    inert(&lines.into_iter().map(|line| line + "\n").join("")) + &totals(review, policies)
}

fn uses(oracle: &Oracle, cases: &[Case]) -> usize {
    cases
        .iter()
        .filter(|case| case.applicable.oracles.iter().any(|it| it.place == oracle.place))
        .count()
}

fn counts(cases: &[Case], policies: &Policies) -> [(&'static str, usize); 3] {
    [Standing::Decided, Standing::Undecided, Standing::Stale].map(|it| {
        (it.name(), cases.iter().filter(|case| standing(case, policies) == it.name()).count())
    })
}

pub fn totals(review: &Review, policies: &Policies) -> String {
    let cases = review.cases();
    let counts = counts(&cases, policies).map(|(name, count)| format!("{count} {name}")).join(", ");
    let (oracles, path) =
        (counted(review.oracles.all().len(), "oracle"), review.file.path().display());
    inert(&format!(
        "{} outside a precondition: {counts}; {oracles} in {path}\n",
        counted(cases.len(), "class")
    ))
}

pub fn list_json(review: &Review, policies: &Policies) -> Value {
    let (model, cases) = (&review.instance.model, review.cases());
    let oracle = |oracle: &Oracle| {
        let mut fields = entry_json(&oracle.entry);
        fields["place"] = json!(oracle.place);
        fields["stale"] = json!(oracle.stale);
        fields["classes"] = json!(uses(oracle, &cases));
        fields
    };
    let mut list = json!({
        "format": FORMAT,
        "file": review.file.path().display().to_string(),
        "classes": cases.iter().map(|case| case_json(model, case, policies, None)).collect_vec(),
        "entries": review.oracles.all().iter().map(oracle).collect_vec(),
    });
    counts(&cases, policies).into_iter().for_each(|(name, count)| list[name] = count.into());
    list
}

fn entry_json(Entry { subject, decision, signature }: &Entry) -> Value {
    json!({
        "operation": subject.operation,
        "clause": subject.clause,
        "class": subject.class.as_ref().map(|(id, _)| id),
        "decision": decision.name(),
        "summary": decision.to_string(),
        "author": signature.author,
        "date": signature.date,
        "rationale": signature.rationale,
    })
}

pub fn changes(changes: &[Change]) -> String {
    inert(&changes.iter().map(|change| format!("{change}\n")).join(""))
}

pub fn changes_json(changes: &[Change]) -> Value {
    json!({
        "format": FORMAT,
        "removed": changes.iter().flat_map(|change| &change.old).map(entry_json).collect_vec(),
        "entered": changes.iter().flat_map(|change| &change.new).map(entry_json).collect_vec(),
    })
}

/// The classes that `hil oracle show` was asked about.
pub fn shown_json(classes: Vec<Value>) -> Value {
    json!({ "format": FORMAT, "classes": classes })
}
