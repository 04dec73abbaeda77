//! ProB's own parser, which `scripts/setup-tests --full` installs.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::boards::repository;
use crate::command::Finished;

/// The B machines in `folder`.
pub fn machines_in(folder: &Path) -> Vec<PathBuf> {
    let files = folder.read_dir().expect("it is there").flatten().map(|entry| entry.path());
    files.filter(|path| path.extension().is_some_and(|it| it == "mch")).collect()
}

/// Why the parser refuses a machine, for each that it does.
pub fn refusals(machines: &[PathBuf]) -> Vec<String> {
    let mut java = Command::new("java");
    // The parser recurses along each chain of `&`.
    java.args(["-Xss256m", "-cp", "target/prob-parser/*", "hil-tests/ParseWithProB.java"]);
    java.args(machines).env("LC_ALL", "C.UTF-8").current_dir(repository());
    let said = Finished::from(java.output().expect("Java is installed")).exits(0).stdout;
    assert_eq!(said.lines().count(), machines.len(), "{said}");
    said.lines().filter(|line| *line != "accepted").map(str::to_owned).collect()
}
