//! Random charts behave as they do in Qt's SCXML interpreter, which `scripts/setup-tests` installs.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use hil_model::{ActionKind, Model};
use hil_scxml::ChartOptions;
use itertools::Itertools;

use crate::random::{self, DATA, Random};
use crate::{Running, lower};

const EVENTS: usize = 30;
/// In many of these charts, raised events feed back into each other. Those are refused sooner here.
const WORK: u64 = 500_000;

fn output(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|why| panic!("{command:?}: {why}; run scripts/setup-tests"));
    assert!(
        output.status.success(),
        "{}; run scripts/setup-tests",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn build_peer(folder: &Path) -> PathBuf {
    let flags = output(Command::new("pkg-config").args(["--cflags", "--libs", "Qt5Core"]));
    let (source, peer) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/charts/peer.cpp"), folder.join("peer"));
    output(
        Command::new("c++")
            .args(["-fPIC", source, "-o"])
            .arg(&peer)
            .args(flags.split_whitespace())
            .arg("-lQt5Scxml"),
    );
    peer
}

/// One line of the peer's, with the states that the model has no variable for taken out.
fn normal(line: &str, model: &Model) -> String {
    let (states, data, sent, logged) = line.split('|').collect_tuple().unwrap();
    let is_element =
        |id: &&str| model.sets.iter().any(|set| set.elements.iter().any(|it| **it == **id));
    let states = states.split(' ').filter(is_element).sorted().join(" ");
    format!("{states}|{}|{sent}|{}", data.replace("-0", "0"), logged.split(' ').sorted().join(" "))
}

fn line(running: &Running, sent: &[String], passed: &[usize]) -> String {
    let model = &running.instance.model;
    let datum = |name| match model.variable_named(name) {
        Some(_) => running.get(name).to_lowercase(),
        None => if name == "flag" { "false" } else { "0" }.to_owned(),
    };
    let label = |&point: &usize| match model.points.all[point].source {
        Some(_) => format!("t{point}"),
        None => model.points.all[point].name.to_string(),
    };
    let (states, data) =
        (running.active().into_iter().sorted().join(" "), DATA.map(datum).join(" "));
    format!("{states}|{data}|{}|{}", sent.join(" "), passed.iter().map(label).sorted().join(" "))
}

fn agree(seeds: Range<u64>) {
    let folder = tempfile::tempdir().unwrap();
    let peer = build_peer(folder.path());
    let (mut compared, mut merged, mut steps, mut refused) = (0, 0, 0, 0);
    for seed in seeds.clone() {
        let mut random = Random(seed);
        let text = random::chart(&mut random);
        let model = match lower(
            text.as_bytes(),
            &ChartOptions { work: Some(WORK), ..ChartOptions::default() },
        ) {
            Ok(lowered) => lowered.model,
            // The peer would hang.
            Err(rejected) if rejected.diagnostics[0].message.contains("come to rest") => {
                continue;
            }
            Err(rejected) if rejected.diagnostics[0].message.contains("too intricate") => {
                refused += 1;
                continue;
            }
            Err(rejected) => panic!("seed {seed}: {:?}\n{text}", rejected.diagnostics),
        };
        let mut running = Running::new(model);
        let model = running.instance.model.clone();
        let mut ours = vec![line(&running, &[], &model.points.at_start)];
        let path = folder.path().join("chart.scxml");
        let mut job = vec![path.display().to_string()];
        for _ in 0..EVENTS * usize::from(!model.operations.is_empty()) {
            let event = random.pick(&model.operations).name.to_string();
            let Some(step) = running.fire(&event, &[]) else { break };
            ours.push(line(&running, &step.sent, &step.passed));
            steps += usize::from(!step.passed.is_empty());
            job.push(event);
        }
        std::fs::write(&path, &text).unwrap();
        let theirs = output(Command::new(&peer).arg(job.join(",")));
        let mut theirs = theirs.lines().map(|it| normal(it, &model)).collect_vec();
        // A model has no results at the start.
        theirs[0] = theirs[0]
            .split('|')
            .enumerate()
            .map(|(at, it)| if at == 2 { "" } else { it })
            .join("|");
        for (step, (ours, theirs)) in ours.iter().zip_eq(&theirs).enumerate() {
            assert_eq!(ours, theirs, "seed {seed}, after {:?}\n{text}", &job[1..=step]);
        }
        compared += 1;
        merged += usize::from(model.operations.iter().any(|it| {
            !matches!(it.body.kind, ActionKind::If(..)) && it.body.children().len() > 1
                || matches!(it.body.kind, ActionKind::Any(..))
        }));
    }
    println!(
        "{compared} charts agree, {merged} of them with merged cases, in {steps} steps that take a transition; {refused} are too intricate"
    );
    assert!(compared * 2 > seeds.count() && merged * 10 > compared && steps > 5 * compared);
}

#[test]
fn random_charts_run_as_in_qt() {
    agree(0..100);
}

#[test]
#[ignore = "slow: 500 charts"]
fn many_random_charts_run_as_in_qt() {
    agree(100..600);
}
