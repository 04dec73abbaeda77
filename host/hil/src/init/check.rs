//! Tries a board with firmware of our own, before it is trusted with a controller.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hil_bind::{Interface, Language};
use hil_link::{FirmwareSettings, Image, LinkOptions, RigError, TargetSettings, list_ports};
use hil_model::{Diagnostic, Model};
use hil_run::store::Conclusion;
use hil_target::doctor::{self, Build, Devices, Finding, Report};
use hil_target::probe::{Claim, devices};
use itertools::Itertools;
use serde_json::json;

use crate::answer::Answer;
use crate::context::Context;
use crate::error::Error;
use crate::files::{is_current, write_file};
use crate::init::plan::Plan;
use crate::init::subject::Subject;
use crate::init::{Board, embedded};
use crate::project::Project;
use crate::settings::Settings;
use crate::target::Target;

/// The version of the record.
const FORMAT: u32 = 1;
const MACHINE: &str = "board_check";

/// What `hil check-board` does. It replaces whatever firmware the board has.
#[derive(Clone, Debug)]
pub struct BoardCheck {
    /// The kind of board.
    pub board: &'static Board,
    /// With a `name`, the board is reached as that target of `hil.toml` is. Otherwise it is reached
    /// as in a new project, with this `port` and `probe`.
    pub target: Target,
    /// Check the emulated board, and not a physical one.
    pub emulated: bool,
    /// Where the firmware is built. Its files are overwritten.
    pub folder: PathBuf,
    /// Where the record goes.
    pub record: PathBuf,
}

impl BoardCheck {
    /// Flashes a correct and a faulty firmware, and checks the link, the safe state, the reset and
    /// the watchdog. The exit status is 3 unless all of them work.
    pub fn run(&self, context: &Context) -> Result<Answer, Error> {
        let (path, own) = (self.folder.join("board_check.mch"), self.folder.join("hil.toml"));
        write_file(&path, embedded::text("boards/check/board_check.mch"))?;
        write_file(&own, "format = 1\n")?;
        let project =
            Project::with_context(&path, Context { config: Some(own.clone()), ..context.clone() });
        project.with_loaded(|loaded| {
            let interface = loaded.interface(&project.instance(&loaded)?)?;
            self.write_project(&path, &interface)?;
            let settings = Settings::find(Some(&own), &self.folder)?;
            let (target, link) = self.reach(&settings, context)?;
            let link = LinkOptions {
                interface_hash: interface.hash(),
                stop: context.connecting(),
                ..link
            };
            let mut report = doctor::examine(&Devices::scan(), [], &link.base_dir);
            let checked =
                self.check(&settings, (&target, &link), (&loaded.model, &interface), context);
            report.findings.extend(checked?);
            self.conclude(&report, &target)
        })
    }

    /// Leaves alone what is current, so that cargo does too.
    fn write_project(&self, model: &Path, interface: &Interface) -> Result<(), Diagnostic> {
        let subject = Subject::Own { interface, files: vec![model], settings: None };
        let plan = Plan {
            subject,
            language: Language::Rust,
            board: self.board,
            libraries: PathBuf::new(),
        };
        let (mut files, firmware) = plan.firmware()?;
        files.add("hil.toml", plan.settings(&self.folder.join("hil.toml"), &firmware)?.0);
        files.0.iter().try_for_each(|(path, bytes)| {
            let (path, text) = (self.folder.join(path), String::from_utf8_lossy(bytes));
            if is_current(&path, &text) { Ok(()) } else { write_file(&path, &text) }
        })
    }

    fn reach(
        &self,
        own: &Settings,
        context: &Context,
    ) -> Result<(TargetSettings, LinkOptions), Error> {
        let (Target { name, port, probe, .. }, board) = (&self.target, self.board.name);
        if name.is_some() {
            let settings = Settings::find(context.config(), Path::new("."))?;
            return Ok(self.target.resolve(&settings, Some(MACHINE))?);
        }
        let name = if self.emulated { format!("{board}-qemu") } else { board.to_owned() };
        let mut target = own.targets().get(&name).cloned().ok_or_else(|| {
            Error::new(format!("no emulator has a {board}"), "leave out `--emulated`")
        })?;
        match (&mut target.port, port) {
            (Some(usual), Some(given)) => usual.clone_from(given),
            (Some(_), None) => {
                let present = list_ports().iter().map(|port| format!("\n  {port}")).join("");
                let message = format!("a {board} is tested over its serial port");
                return Err(Error::new(message, format!("name that with `--port`{present}")));
            }
            (None, Some(_)) => {
                return Err(Error::new(format!("{name} needs no port"), "leave out `--port`"));
            }
            (None, None) => {}
        }
        target.probe.iter_mut().for_each(|it| it.selector.clone_from(probe));
        self.target.force(&mut target)?;
        Ok((target, LinkOptions { name, machine: MACHINE.to_owned(), ..LinkOptions::default() }))
    }

    fn check(
        &self,
        own: &Settings,
        (target, link): (&TargetSettings, &LinkOptions),
        subject: (&Model, &Interface),
        context: &Context,
    ) -> Result<Vec<Finding>, Error> {
        let stopped_by = |error: RigError| vec![Finding::of_error("preparing", &error)];
        let _claim = match Claim::take(&devices(target, &link.base_dir)) {
            Ok(claim) => claim,
            Err(error) => return Ok(stopped_by(error)),
        };
        let mut findings = Vec::new();
        for (build, word) in [(Build::Correct, "correct"), (Build::Faulty, "faulty")] {
            context.note(&format!("building and checking the {word} firmware\n"));
            let switch = format!("IS_FAULTY: bool = {}", build == Build::Faulty);
            let glue =
                embedded::text("boards/check/glue.rs").replace("IS_FAULTY: bool = false", &switch);
            write_file(&self.folder.join("glue/src/board_check.rs"), &glue)?;
            let building = LinkOptions { base_dir: self.folder.clone(), ..link.clone() };
            let image = match Image::build(&own.targets()[self.board.name], &building) {
                Ok(image) => image.expect("a new project names its firmware").path,
                Err(error) => return Ok([findings, stopped_by(error)].concat()),
            };
            let firmware =
                [(MACHINE.to_owned(), FirmwareSettings { image, ..Default::default() })].into();
            let target = TargetSettings { firmware, ..target.clone() };
            findings.extend(doctor::check_board(build, (&target, link), subject));
        }
        Ok(findings)
    }

    fn conclude(&self, report: &Report, target: &TargetSettings) -> Result<Answer, Error> {
        let (board, passed) = (self.board.name, report.problems() == 0);
        let json = json!({
            "format": FORMAT,
            "hil": env!("CARGO_PKG_VERSION"),
            "system": format!("{OS} {ARCH}"),
            "time": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            "board": board,
            "emulated": target.is_emulated(),
            "passed": passed,
            "findings": report.findings,
        });
        write_file(&self.record, &format!("{json:#}\n"))?;
        let emulated = if target.is_emulated() { " (emulated)" } else { "" };
        let text =
            format!("{report}the record of this {board}{emulated} is {}\n", self.record.display());
        let conclusion = if passed { Conclusion::Passed } else { Conclusion::NoVerdict };
        Ok(Answer { text, json, exit_status: conclusion.exit_status() })
    }
}
