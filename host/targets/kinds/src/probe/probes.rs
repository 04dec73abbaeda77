//! The debug probes of this computer, and which of them is meant.

use std::fmt;

use hil_link::{RigError, printable};
use probe_rs::probe::list::{Accessibility, Lister, ProbeListItem};
use probe_rs::probe::{DebugProbeSelector, Probe};

use crate::probe::errors::{cannot_open, forbidden, rig_error};

/// A probe that is present.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProbeInfo {
    /// Its product name.
    pub name: String,
    /// What selects it: `VID:PID:SERIAL`.
    pub selector: String,
    /// Whether this user may open it.
    pub accessible: bool,
}

impl ProbeInfo {
    /// Whether `VID:PID` or `VID:PID:SERIAL` selects this probe.
    pub fn matches(&self, selector: &str) -> bool {
        let parse = str::parse::<DebugProbeSelector>;
        let (Ok(own), Ok(wanted)) = (parse(&self.selector), parse(selector)) else { return false };
        (wanted.vendor_id, wanted.product_id) == (own.vendor_id, own.product_id)
            && (wanted.interface.is_none() || wanted.interface == own.interface)
            && wanted.serial_number.is_none_or(|it| it == own.serial_number.unwrap_or_default())
    }
}

impl fmt::Display for ProbeInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.selector)
    }
}

impl From<&ProbeListItem> for ProbeInfo {
    fn from(item: &ProbeListItem) -> Self {
        Self {
            name: printable(item.info.identifier.as_bytes()),
            selector: printable(DebugProbeSelector::from(&item.info).to_string().as_bytes()),
            accessible: item.accessibility == Accessibility::Accessible,
        }
    }
}

/// Lists the probes without opening any.
pub fn list_probes() -> Vec<ProbeInfo> {
    Lister::new().list_all_with_access().iter().map(ProbeInfo::from).collect()
}

/// Insists on exactly one of the probes that `selector` matches, and never guesses: the other
/// probe may be on a board whose actuators must not move.
pub fn choose_probe<'a>(
    matching: &'a [ProbeInfo],
    selector: Option<&str>,
) -> Result<&'a ProbeInfo, RigError> {
    match matching {
        [only] if only.accessible => Ok(only),
        [only] => Err(forbidden(&format!("the probe {only}"))),
        [] => Err(rig_error(
            match selector {
                Some(selector) => format!("there is no debug probe {selector}"),
                None => "there is no debug probe".to_owned(),
            },
            "check its cable, which must carry data; `hil doctor` lists the probes",
        )),
        [first, others @ ..] => {
            let names: Vec<_> = matching.iter().map(ProbeInfo::to_string).collect();
            let help = match others.iter().all(|other| other.selector == first.selector) {
                true => "their serial numbers are the same too, so unplug all but one",
                false => "name one with `--probe VID:PID:SERIAL`, or `probe.selector` in hil.toml",
            };
            Err(rig_error(format!("several probes could be meant: {}", names.join(", ")), help))
        }
    }
}

/// Opens the one probe that `selector` matches. Also returns what selects that very probe.
pub(crate) fn open_probe(
    selector: Option<&DebugProbeSelector>,
) -> Result<(Probe, DebugProbeSelector), RigError> {
    let listed = Lister::new().list_with_access(selector);
    let matching: Vec<_> = listed.iter().map(ProbeInfo::from).collect();
    let chosen = choose_probe(&matching, selector.map(ToString::to_string).as_deref())?;
    let info = &listed[0].info;
    let probe = info.open().map_err(|error| cannot_open(&format!("the probe {chosen}"), &error))?;
    Ok((probe, info.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn st_link(serial: &str) -> ProbeInfo {
        let selector = format!("0483:374b:{serial}");
        ProbeInfo { name: "ST-LINK".into(), selector, accessible: true }
    }

    fn check(matching: &[ProbeInfo], message: &str, help: &str) {
        let error = choose_probe(matching, Some("0483:374b")).unwrap_err();
        assert_eq!(error.to_string(), message);
        assert!(error.help().unwrap().contains(help), "{:?}", error.help());
    }

    #[test]
    fn one_probe_is_taken() {
        assert_eq!(choose_probe(&[st_link("A")], None).unwrap(), &st_link("A"));
    }

    #[test]
    fn two_probes_with_the_same_ids_are_never_guessed_between() {
        let both = "several probes could be meant: ST-LINK (0483:374b:A), ST-LINK (0483:374b:B)";
        check(&[st_link("A"), st_link("B")], both, "--probe VID:PID:SERIAL");
        check(&[st_link("A"), st_link("A")], &both.replace(":B", ":A"), "unplug all but one");
    }

    #[test]
    fn a_missing_or_forbidden_probe_comes_with_its_fix() {
        check(&[], "there is no debug probe 0483:374b", "cable");
        let forbidden = ProbeInfo { accessible: false, ..st_link("A") };
        check(&[forbidden], "no permission to open the probe ST-LINK (0483:374b:A)", "udev");
    }
}
