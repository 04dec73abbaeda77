//! Serial ports and debug probes: which are there, and whether a target's are among them.

use std::io::ErrorKind;
use std::path::Path;
use std::slice;

use crate::probe::{ProbeInfo, choose_probe};
use hil_link::{PortInfo, RigError, TargetSettings, os};

use crate::doctor::{Finding, Status};

const PORTS: &str = "serial ports";
const PROBES: &str = "debug probes";

/// What is plugged in.
#[derive(Clone, Debug, Default)]
pub struct Devices {
    pub ports: Vec<PortInfo>,
    pub probes: Vec<ProbeInfo>,
}

impl Devices {
    pub fn scan() -> Self {
        Self { ports: hil_link::list_ports(), probes: crate::probe::list_probes() }
    }

    pub(crate) fn findings(&self) -> Vec<Finding> {
        let ports = self.ports.iter().map(|port| (port.to_string(), self.usable(&port.path)));
        let probes = self
            .probes
            .iter()
            .map(|probe| (probe.to_string(), choose_probe(slice::from_ref(probe), None).map(drop)));
        [list(PORTS, ports), list(PROBES, probes)].concat()
    }

    pub(crate) fn check(&self, topic: &str, target: &TargetSettings, base: &Path) -> Vec<Finding> {
        let port = match (&target.port, &target.usb_serial) {
            // To connect could reset the board, or throw another user off the port.
            _ if let Some(address) = target.network_address() => {
                Some(Ok(format!("its port is served by {address}, which only a handshake tries")))
            }
            (Some(path), _) => Some(self.port_at(&os::port_path(base, path))),
            (_, Some(serial)) => Some(self.port_with(serial)),
            _ => None,
        };
        let probe = target.probe.iter().filter(|probe| probe.server.is_none()).map(|probe| {
            let selector = probe.selector.as_deref();
            let matching = self.probes.iter().filter(|it| selector.is_none_or(|s| it.matches(s)));
            let matching: Vec<_> = matching.cloned().collect();
            choose_probe(&matching, selector).map(|probe| format!("the probe {probe} is there"))
        });
        let chip =
            target.probe.iter().filter_map(|probe| crate::probe::check_settings(probe).err());
        let fix = "correct `probe` in hil.toml";
        let finding = |outcome: Result<String, RigError>| match outcome {
            Ok(message) => Finding::ok(topic, &message),
            Err(error) => Finding::of_error(topic, &error),
        };
        let settings = chip.map(|problem| Finding::problem(topic, &format!("it {problem}"), fix));
        settings.chain(port.into_iter().chain(probe).map(finding)).collect()
    }

    fn port_with(&self, serial: &str) -> Result<String, RigError> {
        let has_serial = |port: &&PortInfo| port.usb_serial.as_deref() == Some(serial);
        match self.ports.iter().filter(has_serial).collect::<Vec<_>>().as_slice() {
            [only] => self.port_at(&only.path),
            [] => Err(self.missing(format!("with the USB serial number {serial}"))),
            several => Err(RigError::PortAmbiguous {
                serial: serial.to_owned(),
                ports: several.iter().map(ToString::to_string).collect(),
            }),
        }
    }

    fn port_at(&self, path: &Path) -> Result<String, RigError> {
        self.usable(path).map(|()| format!("{} is there, and you may open it", path.display()))
    }

    fn usable(&self, path: &Path) -> Result<(), RigError> {
        let port = path.display().to_string();
        os::check_port(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => self.missing(port),
            ErrorKind::PermissionDenied => RigError::PortForbidden { port },
            _ => RigError::PortUnusable { port, problem: error.to_string() },
        })
    }

    fn missing(&self, port: String) -> RigError {
        RigError::PortMissing {
            port,
            present: self.ports.iter().map(ToString::to_string).collect(),
        }
    }
}

/// A device that cannot be used is a problem only for a target that names it.
fn list(
    topic: &str,
    devices: impl Iterator<Item = (String, Result<(), RigError>)>,
) -> Vec<Finding> {
    let mut findings: Vec<_> = devices
        .map(|(device, usable)| match usable {
            Ok(()) => Finding::ok(topic, &device),
            Err(error) => Finding { status: Status::Note, ..Finding::of_error(topic, &error) },
        })
        .collect();
    if findings.is_empty() {
        let fix = "if one is plugged in, try another cable: some carry only power";
        findings.push(Finding::new(topic, Status::Note, "none found", Some(fix)));
    }
    findings
}
