//! A program that uses the library has the command's guarantees.

use std::sync::Arc;

use hil::{Cancel, Conclusion, Context, Event, Project, RunOptions, Verdict};

use super::*;

fn project(folder: &Folder) -> Project {
    Project::new(folder.path().join("m.mch"))
}

fn with_junit(folder: &Folder) -> RunOptions {
    let mut options = RunOptions::default();
    options.verdict.reports.junit = Some(folder.path().join("j.xml"));
    options
}

#[test]
fn a_run_is_strict_by_default_and_is_stored() {
    let (folder, mut options) = (pump(""), RunOptions::default());
    let outcome = project(&folder).run(&options).unwrap();
    assert_eq!(outcome.conclusion(), Conclusion::Incomplete, "{outcome}");
    let stored = folder.hil("report --json").exits(1).json();
    assert_eq!(stored["needs_oracle"], outcome.count(Verdict::NeedsOracle));

    options.verdict.strict = Some(false);
    assert!(project(&folder).run(&options).unwrap().passed());
}

#[test]
fn a_physical_target_gets_invalid_calls_only_when_armed() {
    let (folder, mut options) = (pump(REFUSE), RunOptions::default());
    let mut board = on_a_port(&folder);
    let unarmed = project(&folder).run(&options).unwrap();
    assert!(!unarmed.passed() && unarmed.count(Verdict::Skipped) > 0, "{unarmed}");

    options.target.allow_invalid = true;
    let armed = project(&folder).run(&options).unwrap();
    assert!(armed.passed(), "{armed}");
    board.kill().and_then(|()| board.wait()).unwrap();
}

#[test]
fn a_model_that_no_longer_loads_leaves_no_pass_behind() {
    let folder = pump(REFUSE);
    let (project, options) = (project(&folder), with_junit(&folder));
    assert!(project.run(&options).unwrap().passed());
    assert!(!is_red(&folder.read("j.xml")));

    folder.edit("m.mch", "flow := rate", "flow := speed");
    assert!(project.run(&options).unwrap_err().to_string().contains("speed"));
    assert!(is_red(&folder.read("j.xml")));
    folder.hil("report").exits(2).says("speed");
}

#[test]
fn a_cancelled_run_does_not_pass_and_leaves_the_target_safe() {
    let (folder, cancel) = (pump(REFUSE), Cancel::default());
    folder.write("slow", "");
    let from_observer = cancel.clone();
    let observer = Arc::new(move |event: Event| {
        if let Event::Tested { .. } = event {
            from_observer.cancel();
        }
    });
    let context = Context { observer, cancel, ..Context::default() };
    let project = Project::with_context(folder.path().join("m.mch"), context);
    let mut options = with_junit(&folder);
    // Far more than the link has under way when the first result comes.
    let many = hil::GenerateOptions { scenarios: scenarios(), ..Default::default() };
    options.suite = hil::SuiteSource::Generated(many);

    let outcome = project.run(&options).unwrap();
    assert_eq!(outcome.conclusion(), Conclusion::NoVerdict, "{outcome}");
    assert!(!outcome.is_finished() && is_red(&folder.read("j.xml")));
    assert_eq!(folder.read("outputs"), "safe");

    assert!(project.run(&options).unwrap_err().is_cancelled());
    folder.hil("report").exits(3).says("the run was interrupted");
}

fn scenarios() -> Vec<String> {
    (1..=50).map(|rate| format!("pump({rate});").repeat(100)).collect()
}
