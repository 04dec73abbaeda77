//! How suites fare against the model's mutants.

use std::fmt::Write;

use hil_generate::{Fate, Mutant, Score, StrategyScore};
use hil_model::Model;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::text::{counted, inert, table};

fn owner(model: &Model, mutant: &Mutant) -> String {
    mutant.operation.map_or("INITIALISATION".to_owned(), |it| model.operations[it].name.to_string())
}

fn source_line<'m>(model: &'m Model, mutant: &Mutant) -> &'m str {
    let span = mutant.old.span();
    model
        .sources
        .file(span.file)
        .text
        .lines()
        .nth(model.sources.place(span).line - 1)
        .unwrap_or_default()
        .trim()
}

/// Rounded down, so that a survivor never shows as 100%.
fn percent(score: &Score, kills: usize) -> String {
    format!("{:.1}%", (score.percent(kills) * 10.0).floor() / 10.0)
}

pub fn summary(model: &Model, score: &Score, lists_equivalent: bool) -> String {
    let mut text = String::new();
    for (mutant, fate) in &score.mutants {
        let word = match fate {
            Fate::Survived => "survived",
            Fate::Equivalent if lists_equivalent => "equivalent",
            _ => continue,
        };
        let (place, change) = (model.sources.place(mutant.old.span()), mutant.describe(model));
        let _ = writeln!(
            text,
            "{word}: {place}, in {}: {change}\n    {}",
            owner(model, mutant),
            source_line(model, mutant)
        );
    }
    let [killed, equivalent, survived] =
        [Fate::Killed, Fate::Equivalent, Fate::Survived].map(|it| score.count(it));
    let (total, share) = (counted(score.mutants.len(), "mutant"), percent(score, killed));
    inert(&format!(
        "{text}{}: {total}: {killed} killed, {survived} survived, {equivalent} proved equivalent; the score is {share}\n",
        model.name
    ))
}

pub fn comparison(score: &Score, strategies: &[StrategyScore]) -> String {
    let header = [
        "strategy",
        "tests",
        "distinct steps",
        "kills",
        "score",
        "only it",
        "most like",
        "in common",
    ];
    let row = |own: &StrategyScore| {
        let others = || strategies.iter().filter(|it| it.chain != own.chain);
        let nearest = others().min_by_key(|it| it.kills.symmetric_difference_count(&own.kills));
        let kills = own.kills.count_ones(..);
        let counts = [own.tests, own.steps, kills].map(|it| it.to_string());
        let rest = [
            percent(score, kills),
            own.kills_alone(strategies).to_string(),
            nearest.map_or(String::new(), |it| it.chain.to_string()),
            nearest.map_or(String::new(), |it| it.kills.intersection_count(&own.kills).to_string()),
        ];
        [own.chain.to_string()].into_iter().chain(counts).chain(rest).collect()
    };
    table(
        &[header.map(str::to_owned).into()]
            .into_iter()
            .chain(strategies.iter().map(row))
            .collect_vec(),
    ) + "\n"
}

pub fn json(model: &Model, score: &Score, strategies: &[StrategyScore]) -> Value {
    let listed = |wanted: Fate| {
        let mutant = |(mutant, _): &(Mutant, Fate)| {
            let place = model.sources.place(mutant.old.span()).to_string();
            json!({ "place": place, "operation": owner(model, mutant), "change": mutant.describe(model), "source": source_line(model, mutant) })
        };
        score.mutants.iter().filter(|it| it.1 == wanted).map(mutant).collect_vec()
    };
    let strategy = |own: &StrategyScore| {
        let common = strategies
            .iter()
            .map(|it| (it.chain.to_string(), json!(it.kills.intersection_count(&own.kills))));
        json!({
            "strategy": own.chain, "tests": own.tests, "steps": own.steps, "killed": own.kills.count_ones(..),
            "killed_alone": own.kills_alone(strategies), "overlap": common.collect::<serde_json::Map<_, _>>(),
        })
    };
    json!({
        "format": crate::json::FORMAT,
        "mutants": score.mutants.len(),
        "killed": score.count(Fate::Killed),
        "equivalent": score.count(Fate::Equivalent),
        "survived": score.count(Fate::Survived),
        "score": score.percent(score.count(Fate::Killed)),
        "survivors": listed(Fate::Survived),
        "equivalents": listed(Fate::Equivalent),
        "strategies": strategies.iter().map(strategy).collect_vec(),
    })
}
