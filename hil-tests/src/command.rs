//! The `hil` command, run as a user runs it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;

use crate::boards::{Board, repository};

/// The binary that `scripts/setup` builds, brought up to date.
pub static HIL: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--release", "--target-dir", "target", "--bin", "hil"]);
    assert!(cargo.current_dir(repository()).status().expect("cargo runs").success());
    repository().join("target/release/hil")
});

/// What a command left behind.
#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("hil prints UTF-8");
        let status = output.status.code().expect("hil ends by itself");
        // Whether these come depends on how busy the machine is.
        let stderr = text(output.stderr);
        let lines = stderr.split_inclusive('\n').filter(|line| !line.starts_with("working: "));
        Finished { status, stdout: text(output.stdout), stderr: lines.collect() }
    }
}

impl Finished {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let all = format!("{}\n{}", self.stdout, self.stderr);
        assert!(all.contains(words), "no {words:?} in:\n{all}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect("standard output is one JSON object")
    }
}

/// `arguments` are split as a shell splits them.
pub fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(&*HIL);
    command.args(shell_words::split(arguments).expect("quotes are closed")).current_dir(folder);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn hil(folder: &Path, arguments: &str) -> Finished {
    command(folder, arguments).output().expect("hil starts").into()
}

/// A user's folder, with a space in its name.
pub struct Folder(TempDir);

impl Folder {
    pub fn empty() -> Folder {
        Folder(TempDir::with_prefix("my bench ").expect("there is a temporary folder"))
    }

    /// With a copy of the example models.
    pub fn with_models() -> Folder {
        let folder = Folder::empty();
        for entry in repository().join("models").read_dir().expect("it is there").flatten() {
            std::fs::copy(entry.path(), folder.path().join(entry.file_name()))
                .expect("it is a file");
        }
        folder
    }

    /// Its only target runs `image` as `machine`. `settings` go under `[models.MACHINE]`.
    pub fn with_target(board: Board, machine: &str, image: &str, settings: &str) -> Folder {
        let (folder, target) = (Folder::with_models(), board.toml("bench", machine, image));
        folder.write("hil.toml", &format!("[models.{machine}]\n{settings}\n{target}"));
        folder
    }

    /// Holds `Coupled.mch`; see [`coupled`](crate::coupled).
    pub fn with_coupled_model(seed: u64) -> Folder {
        let (folder, (top, rules)) = (Folder::with_models(), crate::coupled::machines(seed));
        folder.write("Coupled.mch", &top);
        folder.write("Rules.mch", &rules);
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).expect("the file is there")
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path().join(name), text).expect("the folder is writable");
    }

    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "no {old:?} in {name}");
        self.write(name, &self.read(name).replacen(old, new, 1));
    }

    pub fn hil(&self, arguments: &str) -> Finished {
        hil(self.path(), arguments)
    }
}
