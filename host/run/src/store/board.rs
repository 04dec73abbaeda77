//! A board that takes part in a job, and what makes two boards identical.

use std::fs::File;
use std::io;
use std::path::Path;

use hil_bind::Interface;
use hil_link::{Image, LinkOptions, RigError, TargetInfo, TargetSettings};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::runner::{Closed, checked_only_at_rest};
use crate::store::Problem;

/// Hexadecimal digits by which a build is known to people.
const SHORT_ID: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Board {
    pub name: String,
    /// The command that runs one test on this board, less the test's id.
    pub rerun: String,
    /// `None` while only the board itself can say what it runs, and has not.
    pub setup: Option<Setup>,
    /// `None` until it has answered.
    pub info: Option<TargetInfo>,
    /// The clauses of the invariant that its control loop is held to only at rest.
    #[serde(default)]
    pub checked_only_at_rest: Vec<String>,
    /// Why it was given up.
    pub set_aside: Option<Problem>,
    /// Why it is not known to have been left in its safe state.
    #[serde(default)]
    pub unconfirmed: Option<Problem>,
    /// How its controller misbehaved outside any step.
    #[serde(default)]
    pub fault: Option<String>,
    /// Why it came to be restarted for each test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restarts: Option<String>,
}

/// All that two boards must share for a verdict on one to hold for the other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    pub firmware: Firmware,
    pub is_physical: bool,
    /// Invalid tests run on it.
    pub is_armed: bool,
    /// The digest of its mapping, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mapping: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Firmware {
    /// The image that the settings name. `hash` is its SHA-256.
    Image { hash: String, build_id: String, args: Vec<String> },
    /// Whatever the board held. For a device, its identity stands for the build id. It may be empty.
    Reported { build_id: String },
    /// The image could not be built or read.
    Unbuilt,
}

impl Board {
    /// Takes down what it has said of itself.
    pub fn open(&mut self, setup: Setup, info: TargetInfo, interface: &Interface) {
        self.checked_only_at_rest = checked_only_at_rest(interface, &info);
        (self.setup, self.info) = (Some(setup), Some(info));
    }

    /// Takes down how a session with it has ended. Nothing that a later one does clears that.
    pub fn close(&mut self, Closed { cause, unconfirmed, fault, restarts }: &Closed) {
        let loss = cause.as_ref().filter(|cause| !matches!(cause, RigError::Stopped));
        self.set_aside = self.set_aside.take().or(loss.or(unconfirmed.as_ref()).map(Problem::from));
        self.unconfirmed = self.unconfirmed.take().or(unconfirmed.as_ref().map(Problem::from));
        self.fault = self.fault.take().or(fault.clone());
        self.restarts = self.restarts.take().or(restarts.clone());
    }

    /// The firmware's build, for people.
    pub fn build(&self) -> String {
        let id = self.setup.as_ref().map_or("", |setup| setup.firmware.id());
        if id.is_empty() { "unknown".to_owned() } else { id.chars().take(SHORT_ID).collect() }
    }
}

impl Setup {
    pub fn new(target: &TargetSettings, firmware: Firmware) -> Setup {
        Setup {
            firmware,
            is_physical: target.is_physical(),
            is_armed: target.is_armed(),
            mapping: None,
        }
    }

    /// The same, with the mapping of `target` as it is now. Its path starts from `folder`.
    pub fn with_mapping(self, target: &TargetSettings, folder: &Path) -> Setup {
        let file = hil_target::mapping_file(target, folder).ok().flatten();
        Setup { mapping: file.map(|file| hil_model::digest(file.text())), ..self }
    }

    /// That of a board which has answered.
    pub fn read(
        target: &TargetSettings,
        link: &LinkOptions,
        info: &TargetInfo,
    ) -> Result<Setup, RigError> {
        let image = Firmware::read(target, &link.machine, &link.base_dir)?;
        let id = if info.build_id.is_empty() { &info.identity } else { &info.build_id };
        let reported = || Firmware::Reported { build_id: id.clone() };
        Ok(Setup::new(target, image.unwrap_or_else(reported)).with_mapping(target, &link.base_dir))
    }
}

impl Firmware {
    /// The image for `machine` as it is now, if the target names one.
    pub fn read(
        target: &TargetSettings,
        machine: &str,
        folder: &Path,
    ) -> Result<Option<Firmware>, RigError> {
        let Some(firmware) = target.firmware.get(machine) else { return Ok(None) };
        let Image { path, build_id } = Image::read(&target.image_path(firmware, folder))?;
        let mut hash = Sha256::new();
        File::open(&path)
            .and_then(|mut file| io::copy(&mut file, &mut hash))
            .map_err(|cause| RigError::Image { path, problem: cause.to_string() })?;
        Ok(Some(Firmware::Image {
            hash: format!("{:02x}", hash.finalize().iter().format("")),
            build_id: format!("{:02x}", build_id.iter().flatten().format("")),
            args: firmware.args.clone(),
        }))
    }

    /// The build id, or failing that the image's hash. It is empty if there is neither.
    pub fn id(&self) -> &str {
        match self {
            Firmware::Image { hash, build_id, .. } if build_id.is_empty() => hash,
            Firmware::Image { build_id, .. } | Firmware::Reported { build_id } => build_id,
            Firmware::Unbuilt => "",
        }
    }

    pub fn args(&self) -> &[String] {
        if let Firmware::Image { args, .. } = self { args } else { &[] }
    }
}
