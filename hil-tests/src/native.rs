//! Controllers of a few lines of C, run as processes on this computer.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::boards::repository;
use crate::command::{Finished, Folder};

/// What every glue starts with.
const PRELUDE: &str = "#define _POSIX_C_SOURCE 200809L
#define HIL_GLUE_IMPLEMENTATION
#include \"binding.h\"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
";

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| library("native"));

/// Builds `target/libhil/TARGET/libhil.a`, as an archive of `hil` has it.
pub fn library(target: &str) -> PathBuf {
    let path = repository().join("target/libhil").join(target).join("libhil.a");
    let mut build = Command::new(repository().join("firmware-harness/c/build.sh"));
    Finished::from(build.arg(target).arg(&path).output().expect("it starts")).exits(0);
    path
}

impl Folder {
    /// Holds the machine `m` as `m.mch`, and a `hil.toml` with the target `native` and the job `m`.
    /// `settings` go under `[models.m]`.
    pub fn with_machine(machine: &str, settings: &str) -> Folder {
        let folder = Folder::empty();
        folder.write("m.mch", machine);
        let target = "[targets.native]\nprocess = true\nfirmware.m.image = 'fw'";
        let job = "[rig.jobs.m]\nmodel = 'm.mch'\ntargets = ['native']";
        folder.write("hil.toml", &format!("[models.m]\n{settings}\n{target}\n{job}\n"));
        folder
    }

    /// The same, with its firmware built from `glue`.
    pub fn with_controller(machine: &str, settings: &str, glue: &str) -> Folder {
        let folder = Folder::with_machine(machine, settings);
        folder.compile("m.mch", glue, &[]);
        folder
    }

    /// Binds `model`, and builds `fw` from `glue` with these flags for the compiler.
    #[track_caller]
    pub fn compile(&self, model: &str, glue: &str, flags: &[&str]) {
        self.hil(&format!("bind {model} --lang c --out binding.h")).exits(0);
        self.write("glue.c", &format!("{PRELUDE}{glue}\n"));
        let mut compiler = Command::new("cc");
        compiler.args(flags).arg("-I").arg(repository().join("firmware-harness/c"));
        compiler.arg("glue.c").arg(repository().join("boards/c/ports/native/main.c"));
        compiler.arg(&*LIBRARY).args(["-o", "fw"]).current_dir(self.path());
        Finished::from(compiler.output().expect("there is a C compiler")).exits(0);
    }
}
