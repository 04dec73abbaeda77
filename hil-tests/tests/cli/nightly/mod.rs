//! `hil rig`, `hil report` and `hil history`.

mod boards;
mod examples;
mod locks;
mod ports;
mod reports;
mod resume;
mod settings;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr, Command};

use hil_link::TargetSettings;
use hil_target::probe::Claim;
use hil_tests::boards::{Board, repository};
use hil_tests::command::{Finished, Folder, command};
use serde_json::{Value, json};

use crate::rig::eventually;
use crate::tests;

/// The only operation in which the panic shows.
const CLOSING: &str = "operations = ['simultaneous_closing_all_doors_right']";

/// A project with one job, `nightly`, for `machine` on `targets`. `job` goes into its table.
fn project(machine: &str, targets: &[(&str, String)], job: &str) -> Folder {
    let folder = Folder::with_models();
    let names: Vec<_> = targets.iter().map(|(name, _)| name).collect();
    let tables: String =
        targets.iter().map(|(name, keys)| format!("[targets.{name}]\n{keys}\n")).collect();
    let model = format!("[models.{machine}]\n{}", crate::REFUSE);
    let job = format!("[rig.jobs.nightly]\nmodel = '{machine}.mch'\ntargets = {names:?}\n{job}");
    folder.write("hil.toml", &format!("{model}\n{tables}[rig]\n{job}\n"));
    folder
}

/// The keys of a target that runs one of `boards/` as a process.
fn native(machine: &str, image: &str) -> String {
    format!("process = true\nfirmware.{machine}.image = {:?}\n", Board::Native.image(image))
}

/// The keys of a target that runs `./firmware` as a process.
fn scripted(machine: &str) -> String {
    format!("process = true\nfirmware.{machine}.image = 'firmware'\n")
}

/// Makes `./firmware` a shell script.
fn write_firmware(folder: &Folder, script: &str) {
    // Another thread's fork could hold a file that this process wrote open, and so busy.
    folder.write("firmware.txt", &format!("#!/bin/sh\n{script}\n"));
    let mut install = Command::new("install");
    assert!(
        install
            .args(["firmware.txt", "firmware"])
            .current_dir(folder.path())
            .status()
            .unwrap()
            .success()
    );
}

fn exec(image: &str) -> String {
    format!("exec {:?}", Board::Native.image(image))
}

/// A `hil` that is running, with its locks in its own folder.
struct Running {
    hil: Child,
    progress: Lines<BufReader<ChildStderr>>,
}

impl Running {
    fn start(folder: &Folder, arguments: &str) -> Running {
        let mut hil =
            command(folder.path(), arguments).env("HIL_LOCK_DIR", folder.path()).spawn().unwrap();
        Running { progress: BufReader::new(hil.stderr.take().unwrap()).lines(), hil }
    }

    #[track_caller]
    fn until(mut self, words: &str) -> Running {
        let mut said = Vec::new();
        let mut lines =
            self.progress.by_ref().map(Result::unwrap).inspect(|it| said.push(it.clone()));
        let is_found = lines.any(|line| line.contains(words));
        assert!(is_found, "no {words:?} in {said:#?}");
        self
    }

    fn signal(self, name: &str) -> Running {
        assert!(signal(name, &self.hil.id().to_string()));
        self
    }

    fn kill(mut self) {
        self.hil.kill().unwrap();
        self.hil.wait().unwrap();
    }

    fn finish(self) -> Finished {
        let Running { hil, progress } = self;
        let stderr = std::thread::spawn(|| progress.map(|line| line.unwrap() + "\n").collect());
        let finished = Finished::from(hil.wait_with_output().unwrap());
        Finished { stderr: stderr.join().unwrap(), ..finished }
    }
}

fn signal(name: &str, process: &str) -> bool {
    Command::new("kill").args(["-s", name, process]).output().unwrap().status.success()
}

/// Holds the `lock = name` of a target, as another `hil` would.
fn hold(folder: &Folder, name: &str) -> Claim {
    let target = TargetSettings { lock: Some(name.to_owned()), ..TargetSettings::default() };
    Claim::take_in(folder.path(), &hil_target::probe::devices(&target, folder.path())).unwrap()
}

/// Each test's verdict, and whether it is flaky. No test may have two.
#[track_caller]
fn verdicts(job: &Value) -> BTreeMap<String, (String, bool)> {
    let all = job["tests"].as_array().unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let verdict =
        |test: &Value| (text(&test["id"]), (text(&test["verdict"]), test["flaky"] == true));
    let verdicts: BTreeMap<_, _> = all.iter().map(verdict).collect();
    assert_eq!(verdicts.len(), all.len());
    verdicts
}

/// The names of the boards that have something under `key`.
fn named<'a>(job: &'a Value, key: &str) -> Vec<&'a str> {
    let has = |board: &&Value| !matches!(board[key], Value::Null | Value::Bool(false));
    job["boards"]
        .as_array()
        .unwrap()
        .iter()
        .filter(has)
        .map(|it| it["name"].as_str().unwrap())
        .collect()
}

#[track_caller]
fn check_junit(folder: &Folder, name: &str) {
    let mut xmllint = Command::new("xmllint");
    xmllint.args(["--noout", "--schema"]).arg(repository().join("hil-tests/junit.xsd")).arg(name);
    Finished::from(
        xmllint.current_dir(folder.path()).output().expect("scripts/setup installs xmllint"),
    )
    .exits(0);
}
