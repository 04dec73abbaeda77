//! What `hil gen` makes of a model, and what that takes.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde::Deserialize;
use tempfile::TempDir;

use crate::boards::repository;
use crate::command::command;
use crate::corpus::Row;

/// Only a hang takes this long, however busy the machine.
const HANG: Duration = Duration::from_secs(600);
/// The limit where a slow model must not hold up hundreds of others.
const BRIEF: Duration = Duration::from_secs(40);
/// Rust's exit status for a panic.
const PANICKED: i32 = 101;

#[derive(Deserialize)]
struct Suite {
    classes: Vec<Class>,
}

#[derive(Deserialize)]
struct Class {
    operation: String,
    kind: String,
    status: String,
    reason: Option<String>,
}

impl Class {
    /// One that is ruled out within a bound that the model does not state is rightly `unknown`.
    fn is_undecided(&self) -> bool {
        let rests_on_a_bound = |reason: &String| reason.contains("the model does not state");
        self.status == "unknown" && !self.reason.as_ref().is_some_and(rests_on_a_bound)
    }
}

pub struct Generation {
    pub time: Duration,
    /// `None` if it was stopped, or ended by a signal.
    status: Option<i32>,
    pub has_timed_out: bool,
    folder: TempDir,
}

impl Generation {
    pub fn run(model: &Path, flags: &str) -> Generation {
        Generation::stopped_after(HANG, model, flags)
    }

    pub fn run_briefly(model: &Path, flags: &str) -> Generation {
        Generation::stopped_after(BRIEF, model, flags)
    }

    fn stopped_after(limit: Duration, model: &Path, flags: &str) -> Generation {
        let folder = TempDir::new().expect("there is a temporary folder");
        let mut hil = command(repository(), &format!("gen {flags}"));
        hil.arg(model).arg("--out").arg(folder.path()).stdout(Stdio::null()).stderr(Stdio::null());
        let (started, mut hil) = (Instant::now(), hil.spawn().expect("hil starts"));
        while hil.try_wait().expect("it is ours").is_none() && started.elapsed() < limit {
            std::thread::sleep(Duration::from_millis(2));
        }
        let time = started.elapsed();
        hil.kill().expect("it is ours");
        let status = hil.wait().expect("it is ours").code();
        Generation { time, status, has_timed_out: time >= limit, folder }
    }

    pub fn has_suite(&self) -> bool {
        self.status == Some(0)
    }

    pub fn has_crashed(&self) -> bool {
        self.status.map_or(!self.has_timed_out, |status| status == PANICKED)
    }

    /// Says what is missing: a suite, a status, or a valid test of one of `enabled`.
    pub fn shortfalls(&self, enabled: &BTreeSet<String>) -> Vec<String> {
        if self.has_timed_out {
            return vec!["timed out".to_owned()];
        }
        if !self.has_suite() {
            return vec![format!("no suite (exit status {:?})", self.status)];
        }
        let file = File::open(self.folder.path().join("suite.json")).expect("it was written");
        let Suite { classes } =
            serde_json::from_reader(BufReader::new(file)).expect("it is a suite");
        let unknown = classes.iter().filter(|class| class.is_undecided()).count();
        let is_tested = |name: &String| {
            classes
                .iter()
                .any(|it| it.operation == *name && it.kind == "valid" && it.status == "tested")
        };
        let untested = enabled.iter().filter(|name| !is_tested(name));
        let untested = untested.map(|name| format!("`{name}` has no valid test"));
        (unknown > 0)
            .then(|| format!("{unknown} classes are unknown"))
            .into_iter()
            .chain(untested)
            .collect()
    }

    /// Why `hil check` refuses a test machine, for each that it does.
    pub fn unreadable_machines(&self) -> Vec<String> {
        let files =
            self.folder.path().read_dir().expect("it is there").flatten().map(|it| it.path());
        let refusal = |path: std::path::PathBuf| {
            let checked = command(repository(), "check").arg(path).output().expect("hil starts");
            (!checked.status.success())
                .then(|| String::from_utf8_lossy(&checked.stderr).into_owned())
        };
        files
            .filter(|path| path.extension().is_some_and(|it| it == "mch"))
            .filter_map(refusal)
            .collect()
    }
}

/// The operations that are enabled somewhere in the state space that the row records.
pub fn enabled_operations(row: &Row) -> BTreeSet<String> {
    let options = hil_b::ReadOptions { defaults: hil_model::Bounds::PROB, ..Default::default() };
    let lowered = hil_b::parse(&row.path, &hil_b::from_disk).and_then(|it| it.lower(&options));
    let never = &row.hil("explore", "--bounds prob").json()["never_enabled"];
    let is_enabled =
        |name: &String| never.as_array().is_some_and(|it| !it.contains(&name.as_str().into()));
    let operations = lowered.iter().flat_map(|lowered| &lowered.model.operations);
    operations.map(|operation| operation.name.to_string()).filter(is_enabled).collect()
}
