//! What `hil gen` makes of a model, and what that takes.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::Deserialize;
use tempfile::TempDir;
use wait4::Wait4;

use crate::boards::repository;
use crate::command::{HIL, command};
use crate::corpus::Row;

/// Only a hang takes this long, however busy the machine.
const HANG: Duration = Duration::from_secs(600);
/// The limit where a slow model must not hold up hundreds of others.
const BRIEF: Duration = Duration::from_secs(15);
/// Rust's exit status for a panic.
const PANICKED: i32 = 101;
/// That of `timeout`, once it has had to end the command.
const TIMED_OUT: i32 = 124;
/// A generation is meant to take at most so many times the door's time, and so much memory.
const MOST_DOORS: f64 = 10.0;
const MOST_MEGABYTES: f64 = 300.0;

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
    /// On a processor, which depends less on the machine's load than the time of day does.
    pub time: Duration,
    pub megabytes: f64,
    /// `None` if it was ended by a signal.
    status: Option<i32>,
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
        let mut hil = Command::new("timeout");
        hil.arg(limit.as_secs().to_string())
            .arg(&*HIL)
            .arg("gen")
            .arg(model)
            .current_dir(repository());
        hil.args(flags.split_whitespace()).arg("--out").arg(folder.path());
        let used = hil.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let used = used.and_then(|mut hil| hil.wait4()).expect("hil runs");
        let (time, megabytes) =
            (used.rusage.utime + used.rusage.stime, used.rusage.maxrss as f64 / 1e6);
        Generation { time, megabytes, status: used.status.code(), folder }
    }

    /// The quickest of three for the door, which others are measured by. It is printed.
    pub fn baseline() -> Generation {
        let runs = [(); 3].map(|()| Generation::run(&repository().join("models/door.mch"), ""));
        let door = runs.into_iter().min_by_key(|it| it.time).expect("there are three");
        println!("baseline: the door takes {:.2?} and {:.0} MB", door.time, door.megabytes);
        door
    }

    /// Its time and memory, in words.
    pub fn cost(&self, door: &Generation) -> String {
        let (seconds, doors) = (self.time.as_secs_f64(), self.time.div_duration_f64(door.time));
        format!("{seconds:>6.2} s {doors:>5.1} times {:>4.0} MB", self.megabytes)
    }

    /// Whether it has given a suite within the goals for time and memory.
    pub fn is_cheap(&self, door: &Generation) -> bool {
        self.has_suite()
            && self.time <= door.time.mul_f64(MOST_DOORS)
            && self.megabytes <= MOST_MEGABYTES
    }

    pub fn has_timed_out(&self) -> bool {
        self.status == Some(TIMED_OUT)
    }

    pub fn has_suite(&self) -> bool {
        self.status == Some(0)
    }

    pub fn has_crashed(&self) -> bool {
        self.status.is_none_or(|status| status == PANICKED || status > TIMED_OUT)
    }

    fn classes(&self) -> Vec<Class> {
        let file = File::open(self.folder.path().join("suite.json")).expect("it was written");
        let suite: Suite = serde_json::from_reader(BufReader::new(file)).expect("it is a suite");
        suite.classes
    }

    /// Whether there is a suite with no class unknown, for whatever reason.
    pub fn has_decided_all(&self) -> bool {
        self.has_suite() && self.classes().iter().all(|class| class.status != "unknown")
    }

    /// Says what is missing: a suite, a status, or a valid test of one of `enabled`.
    pub fn shortfalls(&self, enabled: &BTreeSet<String>) -> Vec<String> {
        if self.has_timed_out() {
            return vec!["timed out".to_owned()];
        }
        if !self.has_suite() {
            return vec![format!("no suite (exit status {:?})", self.status)];
        }
        let classes = self.classes();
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
