//! The targets of the repository's `hil.toml`, running any image from `boards/`.

use std::path::{Path, PathBuf};
use std::process::Command;

use hil_link::TargetSettings;
use toml::{Table, toml};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Board {
    Native,
    Microbit,
    /// Takes the images whose names end in `-rtt`.
    MicrobitProbe,
    Hifive1,
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("hil-tests is in the repository")
}

impl Board {
    /// The name of its target in the repository's `hil.toml`.
    pub fn target_name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Microbit => "microbit-qemu",
            Self::MicrobitProbe => "microbit-qemu-probe",
            Self::Hifive1 => "hifive1-qemu",
        }
    }

    /// Builds one of the board's own examples, or of `boards/fixtures`, and returns its path.
    pub fn image(self, name: &str) -> PathBuf {
        let (folder, triple) = match self {
            Self::Native => ("native", None),
            Self::Microbit | Self::MicrobitProbe => ("microbit", Some("thumbv6m-none-eabi")),
            Self::Hifive1 => ("hifive1", Some("riscv32imc-unknown-none-elf")),
        };
        let boards = repository().join("boards");
        let is_fixture = boards.join(format!("fixtures/examples/{name}.rs")).exists();
        let mut arguments = vec![format!("--example={name}")];
        arguments.extend(triple.map(|triple| format!("--target={triple}")));
        arguments.extend(name.ends_with("-rtt").then(|| "--features=rtt".to_owned()));
        let package = if is_fixture { "fixtures" } else { &format!("board-{folder}") };
        build(&boards, &boards.join("target"), package, &arguments);
        boards.join("target").join(triple.unwrap_or("")).join("release/examples").join(name)
    }

    /// The board's target, with `image` built and named as the firmware of `machine`.
    pub fn settings(self, machine: &str, image: &str) -> TargetSettings {
        self.table(machine, image).try_into().expect("hil.toml is valid")
    }

    /// The same as a `[targets.NAME]` table, for a `hil.toml` in any folder.
    pub fn toml(self, name: &str, machine: &str, image: &str) -> String {
        let targets = Table::from_iter([(name.to_owned(), self.table(machine, image).into())]);
        toml! { targets = targets }.to_string()
    }

    fn table(self, machine: &str, image: &str) -> Table {
        let text = std::fs::read_to_string(repository().join("hil.toml")).expect("it is there");
        let settings: Table = text.parse().expect("hil.toml is valid");
        let mut target = settings["targets"][self.target_name()].clone();
        let image = self.image(image).display().to_string();
        let firmware = Table::from_iter([(machine.to_owned(), toml! { image = image }.into())]);
        target["firmware"] = firmware.into();
        if self == Self::MicrobitProbe {
            // Not where scripts/setup puts it: a release build of hil would hold that folder's lock.
            let folder = repository().join("target/virtual-probe");
            build(repository(), &folder, "virtual-probe", &["--examples".to_owned()]);
            let server = folder.join("release/examples/virtual-probe");
            target["probe"]["server"][0] = server.display().to_string().into();
        }
        target.try_into().expect("a table")
    }
}

fn build(workspace: &Path, target_dir: &Path, package: &str, arguments: &[String]) {
    let output = Command::new(env!("CARGO"))
        .args(["build", "--release", "--package", package, "--target-dir"])
        .arg(target_dir)
        .args(arguments)
        .current_dir(workspace)
        .output()
        .expect("cargo runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
