//! The engineer's own firmware: projects from `hil init`, in C and in Rust.

mod c;
mod check_board;
mod data;
mod existing;
mod init;
mod injection;
mod install;
mod pins;
mod readings;
mod self_test;
mod time;
mod timing;
mod transfer;
mod watchdog;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use hil_tests::boards::repository;
use hil_tests::command::{Finished, hil};
use tempfile::TempDir;

const THUMB: &str = "thumbv6m-none-eabi";

/// `TARGET/libhil.a` for this computer and the micro:bit, as an archive has them.
static LIBRARIES: LazyLock<PathBuf> = LazyLock::new(|| {
    for target in ["native", THUMB] {
        hil_tests::native::library(target);
    }
    repository().join("target/libhil")
});

/// Projects in Rust share their built dependencies, and their own crates have the same names.
static TARGET_FOLDER: Mutex<()> = Mutex::new(());

#[track_caller]
fn succeed(command: &mut Command) -> Finished {
    Finished::from(command.output().expect("it starts")).exits(0)
}

/// A folder with a space in its name.
struct Project(
    TempDir,
    #[expect(dead_code, reason = "it is held")] Option<MutexGuard<'static, ()>>,
);

impl Project {
    fn empty() -> Self {
        Self(TempDir::with_prefix("my project ").unwrap(), None)
    }

    fn in_c(flags: &str) -> Self {
        Self::empty().init_c(flags)
    }

    fn init_c(self, flags: &str) -> Self {
        self.hil(&format!("init . --lang c {flags}")).exits(0);
        symlink(&*LIBRARIES, self.path().join("hil/lib")).unwrap();
        self
    }

    fn in_rust(flags: &str) -> Self {
        let project = Self::empty();
        project.hil(&format!("init . {flags}")).exits(0);
        project.borrowing_target()
    }

    fn borrowing_target(self) -> Self {
        let target = repository().join("target/projects");
        fs::create_dir_all(&target).unwrap();
        symlink(target, self.path().join("target")).unwrap();
        Self(self.0, Some(TARGET_FOLDER.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn hil(&self, arguments: &str) -> Finished {
        hil(self.path(), arguments)
    }

    #[track_caller]
    fn shell(&self, script: &str) -> Finished {
        succeed(Command::new("sh").args(["-ec", script]).current_dir(self.path()))
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[track_caller]
    fn edit(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "no {old:?} in {name}");
        self.write(name, &self.read(name).replacen(old, new, 1));
    }

    /// Adds to `hil.toml`.
    fn set(&self, tables: &str) {
        self.write("hil.toml", &format!("{}\n{tables}\n", self.read("hil.toml")));
    }
}

/// Every test passed, and there were at least so many.
#[track_caller]
fn check_passes(run: Finished, at_least: usize) {
    let run = run.exits(0).json();
    assert_eq!(run["passed"], run["tests"].as_array().unwrap().len(), "{run:#}");
    assert!(run["passed"].as_u64().unwrap() >= at_least as u64);
}

/// Some test failed, with no error, and each failure has all of `words` in it.
#[track_caller]
fn check_fails(run: Finished, words: &[&str]) {
    let run = run.exits(1).json();
    assert_eq!(run["errors"], 0, "{run:#}");
    for test in crate::tests(&run, "fail") {
        assert!(words.iter().all(|words| test.to_string().contains(words)), "{test:#}");
    }
}
