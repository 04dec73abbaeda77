//! The programs, Rust targets and images that a target's settings name.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use hil_link::{TargetSettings, os};

use crate::doctor::Finding;

pub(crate) fn check(topic: &str, target: &TargetSettings, base: &Path) -> Vec<Finding> {
    let builds = || target.firmware.values().filter_map(|firmware| firmware.build.as_ref());
    let server = target.probe.as_ref().and_then(|probe| probe.server.as_ref());
    let others =
        [&target.qemu, &target.flash, &target.reset, &target.power_cycle, &target.port_command]
            .into_iter()
            .flatten();
    let programs: BTreeSet<_> =
        builds().chain(server).chain(others).filter_map(|argv| argv.first()).collect();
    let triples: BTreeSet<_> = builds().filter_map(|argv| cargo_target(argv)).collect();

    let programs = programs.into_iter().map(|program| match find_program(program, base) {
        Some(path) => Finding::ok(topic, &format!("`{program}` is {}", path.display())),
        None => Finding::problem(topic, &format!("cannot find `{program}`"), install(program)),
    });
    let triples = triples.into_iter().filter_map(|triple| {
        let message = |state| format!("the Rust target {triple} is {state}");
        Some(match has_rust_target(triple, base)? {
            true => Finding::ok(topic, &message("installed")),
            false => {
                Finding::problem(topic, &message("missing"), &format!("rustup target add {triple}"))
            }
        })
    });
    let unbuilt = target.firmware.values().filter(|firmware| firmware.build.is_none());
    let images = unbuilt.map(|firmware| {
        let image = firmware.image.display();
        match target.image_path(firmware, base).is_file() {
            true => Finding::ok(topic, &format!("the image {image} is there")),
            false => Finding::problem(
                topic,
                &format!("there is no image {image}"),
                "build it, or give its `build` command in hil.toml",
            ),
        }
    });
    programs.chain(triples).chain(images).collect()
}

fn find_program(program: &str, base: &Path) -> Option<PathBuf> {
    let folders = match program.contains(std::path::is_separator) {
        true => vec![base.to_owned()],
        false => env::split_paths(&env::var_os("PATH")?).collect(),
    };
    folders.into_iter().find_map(|folder| os::program(&folder.join(program)))
}

fn install(program: &str) -> &'static str {
    match program {
        "cargo" => "install Rust from https://rustup.rs",
        "qemu-system-arm" => "install QEMU; Debian's package is qemu-system-arm",
        "qemu-system-riscv32" => "install QEMU; Debian's package is qemu-system-misc",
        _ if program.ends_with("/virtual-probe") => "run scripts/setup, which builds it",
        _ => "install it, or correct the command in hil.toml",
    }
}

/// The `--target` of a cargo command.
fn cargo_target(argv: &[String]) -> Option<&str> {
    let mut words = argv.iter().map(String::as_str);
    words.next().filter(|&program| program == "cargo")?;
    let flag = words.find(|&word| word == "--target" || word.starts_with("--target="))?;
    flag.strip_prefix("--target=").or_else(|| words.next())
}

/// `None` if rustc cannot say. It runs in `base`, where a toolchain file may choose another rustc.
fn has_rust_target(triple: &str, base: &Path) -> Option<bool> {
    let mut rustc = Command::new("rustc");
    rustc.args(["--print=target-libdir", &format!("--target={triple}")]);
    let output = rustc.current_dir(Path::new(".").join(base)).output().ok()?;
    let folder = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| Path::new(folder.trim_end()).is_dir())
}
