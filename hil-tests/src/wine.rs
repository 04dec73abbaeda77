//! The archive for Windows, run under Wine.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::boards::repository;
use crate::command::Finished;

pub const TRIPLE: &str = "x86_64-pc-windows-gnu";
pub const COMPILER: &str = "x86_64-w64-mingw32-gcc";

/// `hil.exe`, unpacked in a folder with a space in its name. `HIL_WINDOWS_ZIP` saves building it.
pub static HIL_EXE: LazyLock<PathBuf> = LazyLock::new(|| {
    let archive = std::env::var("HIL_WINDOWS_ZIP").unwrap_or_else(|_| {
        let mut package = Command::new(repository().join("scripts/package"));
        succeed(package.arg("--windows")).stdout.trim().to_owned()
    });
    let folder = repository().join("target/windows tools");
    succeed(Command::new("unzip").args(["-qo", &archive, "-d"]).arg(&folder));
    folder.join(Path::new(&archive).file_stem().expect("it is a file")).join("bin/hil.exe")
});

/// Wine's drive C and its devices.
pub static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let prefix = repository().join("target/wine");
    let library = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
    if !library.exists() {
        // What Wine leaves running would hold a pipe open.
        let mut boot = wine_in(&prefix);
        boot.arg("wineboot").stdout(Stdio::null()).stderr(Stdio::null());
        assert!(boot.status().expect("Wine is installed").success());
        succeed(compile("bcryptprimitives", &library).arg("-shared"));
    }
    prefix
});

#[track_caller]
pub fn succeed(command: &mut Command) -> Finished {
    Finished::from(command.output().expect("it starts")).exits(0)
}

/// Compiles one of the helpers in `hil-tests/windows`.
pub fn compile(name: &str, out: &Path) -> Command {
    let mut compiler = Command::new(COMPILER);
    compiler.arg(repository().join(format!("hil-tests/windows/{name}.c"))).arg("-o").arg(out);
    compiler
}

fn wine_in(prefix: &Path) -> Command {
    let mut wine = Command::new("wine");
    wine.env("WINEPREFIX", prefix).env("WINEDEBUG", "-all").env("LC_ALL", "C.UTF-8");
    // Or it would offer to download .NET and a browser, and add to the user's menus.
    wine.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=").stdin(Stdio::null());
    wine
}

pub fn wine(folder: &Path, program: &Path) -> Command {
    let mut wine = wine_in(&PREFIX);
    wine.arg(program).current_dir(folder);
    wine
}

/// `arguments` are split as a shell splits them.
pub fn command(folder: &Path, arguments: &str) -> Command {
    let mut hil = wine(folder, &HIL_EXE);
    hil.args(shell_words::split(arguments).expect("quotes are closed"));
    hil
}

pub fn hil(folder: &Path, arguments: &str) -> Finished {
    command(folder, arguments).output().expect("Wine starts").into()
}

/// Builds one of the examples of `package` in `boards/` as a program for Windows.
pub fn image(package: &str, name: &str) -> PathBuf {
    // Packaging installs the Rust target.
    LazyLock::force(&HIL_EXE);
    let (mut cargo, boards) = (Command::new(env!("CARGO")), repository().join("boards"));
    cargo.args(["build", "--release", "--target-dir=target", "--target", TRIPLE]);
    succeed(cargo.args(["--package", package, "--example", name]).current_dir(&boards));
    boards.join(format!("target/{TRIPLE}/release/examples/{name}.exe"))
}
