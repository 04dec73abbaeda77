//! `hil` as users install it, with no checkout beside it.

use std::path::Path;
use std::process::Command;

use hil_tests::boards::repository;

use super::{Project, check_passes, succeed};

/// The system's tools, and so no `cargo` from rustup.
const BARE_PATH: &str = "/usr/bin:/bin";

/// Makes the door's project with `hil`, and runs it on each of `targets`.
fn check_door(hil: &Path, language: &str, path: &str, targets: &[&str]) {
    let project = Project::empty();
    let run = |arguments: &str| {
        let mut command = Command::new(hil);
        succeed(command.args(arguments.split(' ')).env("PATH", path).current_dir(project.path()))
    };
    run(&format!("init . --example door --lang {language}"));
    for target in targets {
        check_passes(run(&format!("run door.mch --json --target {target}")), 300);
    }
}

#[test]
fn there_are_completions_and_man_pages() {
    let project = Project::empty();
    for shell in ["bash", "zsh", "fish"] {
        project.hil(&format!("completions {shell}")).exits(0).says("check-release");
    }
    project.hil("man --out man").exits(0);
    assert!(project.read("man/hil.1").contains(".TH hil 1"));
    assert!(project.read("man/hil-init.1").contains("example"));
}

#[test]
#[ignore = "builds the library for every target, and a project from nothing"]
fn from_the_archive_both_languages_pass_and_c_needs_no_cargo() {
    let home = Project::empty();
    succeed(Command::new(repository().join("scripts/package")).arg(home.path()));
    home.shell(
        "mkdir 'my tools' bin; tar -xzf hil-*.tar.gz -C 'my tools' --strip-components=1
         ln -s \"$PWD/my tools/bin/hil\" bin/hil
         cd 'my tools'; test -s share/man/man1/hil.1; test -s share/bash-completion/completions/hil",
    );
    let exported =
        home.shell("nm --format=just-symbols -g --defined-only */lib/hil/*/libhil.a").stdout;
    assert_eq!(exported.lines().filter(|name| *name == "hil_poll").count(), 6);
    assert!(exported.lines().all(|name| name.starts_with("hil_")), "{exported}");

    let hil = home.path().join("bin/hil");
    home.shell(&format!("PATH={BARE_PATH}; if command -v cargo; then exit 1; fi"));
    check_door(&hil, "c", BARE_PATH, &["native", "microbit-qemu"]);
    check_door(&hil, "rust", env!("PATH"), &["native"]);
}

/// It installs what is committed. `target/from-git` keeps the dependencies for the next time.
#[test]
#[ignore = "builds hil from nothing"]
fn from_a_git_url_both_languages_pass() {
    let home = Project::empty();
    let url = format!("file://{}", repository().display()).replace(' ', "%20");
    let mut install = Command::new(env!("CARGO"));
    install.args(["install", "--locked", "--git", &url, "--root"]).arg(home.path());
    succeed(install.arg("--target-dir").arg(repository().join("target/from-git")));
    for language in ["c", "rust"] {
        check_door(&home.path().join("bin/hil"), language, env!("PATH"), &["native"]);
    }
}
