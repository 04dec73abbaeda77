//! Agreement with the recorded answers in `../shared`, beside the checkout.

mod slow;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hil_b::ReadOptions;
use hil_model::{Bounds, Model};
use hil_search::explore::explore;

type Row = BTreeMap<String, String>;

fn manifest(folder: &str) -> Vec<(PathBuf, Row)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../../shared").join(folder);
    let text = std::fs::read_to_string(folder.join("manifest.tsv")).expect("../shared is there");
    let mut lines = text.lines().map(|line| line.split('\t').map(str::to_owned));
    let header = lines.next().unwrap();
    lines
        .map(|cells| header.clone().zip(cells).collect())
        .map(|row: Row| (folder.join(&row["path"]), row))
        .collect()
}

fn load(path: &Path, defaults: Bounds) -> Option<Model> {
    let project = hil_b::parse(path, &hil_b::from_disk).ok()?;
    Some(project.lower(&ReadOptions { defaults, ..ReadOptions::default() }).ok()?.model)
}

#[track_caller]
fn check_figures(model: &Model, row: &Row) {
    let found = explore(model, &[], &Default::default())
        .unwrap_or_else(|error| panic!("{}: {error}", row["path"]));
    let figures = [
        ("states", found.states.to_string()),
        ("transitions", found.transitions.to_string()),
        ("deadlock", found.deadlock.is_some().to_string()),
        ("invariant_violated", found.violation.is_some().to_string()),
    ];
    for (column, figure) in figures.iter().filter(|(column, _)| row.contains_key(*column)) {
        assert_eq!(*figure, row[*column], "{column} of {}", row["path"]);
    }
    assert!(found.is_complete(), "{}", row["path"]);
}

#[test]
#[ignore = "needs ../shared"]
fn every_quirk_gives_its_answer() {
    for (path, row) in manifest("quirks") {
        let model = load(&path, Bounds::default());
        assert_eq!(model.is_some().to_string(), row["loads"], "{}", row["path"]);
        model
            .iter()
            .filter(|_| !row["states"].is_empty())
            .for_each(|model| check_figures(model, &row));
    }
}

fn check_corpus(tier: &'static str) {
    crate::with_stack(move || {
        for (path, row) in manifest("corpus").into_iter().filter(|(_, row)| row["tier"] == tier) {
            let model = load(&path, Bounds::PROB)
                .unwrap_or_else(|| panic!("{} does not load", row["path"]));
            if tier != "load" {
                check_figures(&model, &row);
            }
        }
    });
}

#[test]
#[ignore = "needs ../shared"]
fn the_corpus_loads() {
    check_corpus("load");
}

#[test]
#[ignore = "needs ../shared"]
fn the_controllers_have_the_state_spaces_that_prob_finds() {
    check_corpus("controller");
}
