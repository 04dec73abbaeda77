//! Generates for the models in `../shared/hard` and `../shared/hidden`, each beside the door.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use hil_tests::boards::repository;
use hil_tests::command::{Folder, command};
use hil_tests::corpus::has_shared;
use serde_json::Value;
use wait4::Wait4;

const MOST_DOORS: f64 = 10.0;
const MOST_MEGABYTES: f64 = 300.0;
const MEGABYTE: f64 = 1e6;

struct Cost {
    /// On a processor, which depends less on the machine's load than the time of day does.
    seconds: f64,
    megabytes: f64,
    unknown: u64,
}

fn measure(model: &Path) -> Cost {
    let folder = Folder::empty();
    let totals = std::fs::File::create(folder.path().join("totals")).expect("the folder is ours");
    let mut hil = command(repository(), "gen --json");
    hil.arg(model).arg("--out").arg(folder.path()).stdout(totals).stderr(Stdio::null());
    let used = hil.spawn().and_then(|mut hil| hil.wait4()).expect("hil runs");
    assert!(used.status.success(), "{}: {}", model.display(), used.status);
    let totals: Value = serde_json::from_str(&folder.read("totals")).expect("it prints JSON");
    Cost {
        seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        megabytes: used.rusage.maxrss as f64 / MEGABYTE,
        unknown: totals["classes"]["unknown"].as_u64().expect("it counts the classes"),
    }
}

fn models_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        folder.read_dir().expect("it is there").flatten().map(|it| it.path()).collect();
    paths.sort();
    let is_model = |path: &Path| path.extension().is_some_and(|it| it == "mch" || it == "scxml");
    let models = |path: PathBuf| match path.is_dir() {
        true => models_in(&path),
        false => Vec::from_iter(is_model(&path).then_some(path)),
    };
    paths.into_iter().flat_map(models).collect()
}

fn main() {
    if !has_shared() {
        return;
    }
    let door = [(); 3].map(|()| measure(&repository().join("models/door.mch")).seconds);
    let door = door.into_iter().fold(f64::MAX, f64::min);
    println!("{:<38} {door:>6.2} s", "baseline: the door");
    println!(
        "goal: at most {MOST_DOORS} times that and {MOST_MEGABYTES} MB, with no class unknown"
    );
    let shared = repository().join("../shared");
    for model in ["hard", "hidden"].iter().flat_map(|it| models_in(&shared.join(it))) {
        let Cost { seconds, megabytes, unknown } = measure(&model);
        let is_met = seconds <= door * MOST_DOORS && megabytes <= MOST_MEGABYTES && unknown == 0;
        println!(
            "{:<38} {seconds:>6.2} s {:>5.1} times {megabytes:>5.0} MB {unknown:>3} unknown  {}",
            model.strip_prefix(&shared).expect("it is in there").display(),
            seconds / door,
            if is_met { "met" } else { "MISSED" },
        );
    }
}
