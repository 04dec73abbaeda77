//! The real models in `../shared`, beside the checkout, with what is recorded about each.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use crate::boards::repository;
use crate::command::{Finished, Folder, command};

pub struct Row {
    pub path: PathBuf,
    cells: BTreeMap<String, String>,
}

impl Row {
    pub fn name(&self) -> &str {
        &self.cells["path"]
    }

    /// `None` where it is empty.
    pub fn cell(&self, column: &str) -> Option<&str> {
        self.cells.get(column).map(String::as_str).filter(|cell| !cell.is_empty())
    }

    pub fn number(&self, column: &str) -> Option<f64> {
        self.cell(column)?.parse().ok()
    }

    /// `hil VERB MODEL --json FLAGS`.
    pub fn command(&self, verb: &str, flags: &str) -> Command {
        let model = shell_words::quote(self.path.to_str().expect("the manifest is text"));
        command(repository(), &format!("{verb} {model} --json {flags}"))
    }

    pub fn hil(&self, verb: &str, flags: &str) -> Finished {
        self.command(verb, flags).output().expect("hil starts").into()
    }
}

/// For a benchmark, which says so where it cannot run.
pub fn has_shared() -> bool {
    let is_there = repository().join("../shared").is_dir();
    if !is_there {
        println!("not run: needs ../shared");
    }
    is_there
}

/// The rows of a folder's manifest.
pub fn manifest(folder: &str) -> Vec<Row> {
    let folder = repository().join("../shared").join(folder);
    let text = std::fs::read_to_string(folder.join("manifest.tsv")).expect("../shared is there");
    let mut lines = text.lines().map(|line| line.split('\t').map(str::to_owned));
    let header = lines.next().expect("there is a header");
    let row = |cells: BTreeMap<String, String>| Row { path: folder.join(&cells["path"]), cells };
    lines.map(|cells| row(header.clone().zip(cells).collect())).collect()
}

/// A folder with the model and the settings of a case in `faults`, and the text of its glue.
pub fn fault(name: &str) -> (Folder, String) {
    let case = repository().join("../shared/faults").join(name);
    let read = |file| std::fs::read_to_string(case.join(file)).expect("../shared is there");
    let folder = Folder::empty();
    ["m.mch", "hil.toml"].into_iter().for_each(|file| folder.write(file, &read(file)));
    (folder, read("glue.c"))
}
