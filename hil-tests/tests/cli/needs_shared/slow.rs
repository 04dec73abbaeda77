//! `hil gen` on every real model.

use std::io::Write;

use hil_tests::boards::repository;
use hil_tests::command::Folder;
use hil_tests::corpus::manifest;
use hil_tests::generated::{Generation, enabled_operations};

/// The models on which the generator is known not to finish, by their paths in the manifest.
const MAY_TIME_OUT: &[&str] = &[];

#[test]
#[ignore = "needs ../shared, and is slow"]
fn every_real_controller_gets_a_complete_suite() {
    for row in manifest("corpus").iter().filter(|row| row.cell("tier") == Some("controller")) {
        let enabled = enabled_operations(row);
        for flags in ["--bounds prob", ""] {
            let generation = Generation::run(&row.path, flags);
            assert_eq!(generation.shortfalls(&enabled), [""; 0], "{} {flags}", row.name());
            assert_eq!(generation.unreadable_machines(), [""; 0], "{} {flags}", row.name());
        }
    }
}

#[test]
#[ignore = "needs ../shared, and is slow"]
fn no_real_model_makes_the_generator_crash() {
    let mut rows = manifest("corpus");
    rows.retain(|row| row.cell("tier") == Some("count"));
    let (mut crashed, mut timed_out) = (Vec::new(), Vec::new());
    for row in &rows {
        let generation = Generation::run(&row.path, "--bounds prob");
        crashed.extend(generation.has_crashed().then(|| row.name()));
        timed_out.extend(generation.has_timed_out().then(|| row.name()));
    }
    // The test harness hides what `eprintln!` writes in a test that passes.
    let (count, all) = (timed_out.len(), rows.len());
    let report = format!("{count} of {all} models timed out: {timed_out:?}\n");
    std::io::stderr().write_all(report.as_bytes()).unwrap();
    timed_out.retain(|name| !MAY_TIME_OUT.contains(name));
    assert!(
        crashed.is_empty() && timed_out.is_empty(),
        "crashed: {crashed:?}; timed out: {timed_out:?}"
    );
}

#[test]
#[ignore = "needs ../shared, and is slow"]
fn each_real_specification_gets_a_suite() {
    let (corpus, folder) = (repository().join("../shared/corpus-z"), Folder::with_models());
    assert!(corpus.is_dir());
    let mut files = vec![corpus];
    while let Some(path) = files.pop() {
        files.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
        if path.extension().is_some_and(|it| it == "tex") {
            let generated =
                folder.hil(&format!("gen '{}' --out suite --json", path.display())).exits(0);
            let has_no_start =
                folder.read("suite/suite.json").contains("the model has no initial state");
            assert!(generated.json()["tests"] != 0 || has_no_start, "{}", path.display());
        }
    }
}
