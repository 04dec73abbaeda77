//! The checks that need no board, on a made-up bench in a temporary folder.

use std::collections::BTreeMap;
use std::fs;

use hil_link::{PortInfo, TargetSettings};
use hil_target::doctor::{Devices, Report, examine};
use hil_target::probe::ProbeInfo;

/// Two adapters with one serial number and one with its own, and two probes with the same ids.
fn report(targets: &str) -> (Report, String) {
    let folder = tempfile::tempdir().unwrap();
    let port = |(name, serial): (&str, &str)| {
        let path = folder.path().join(name);
        fs::write(&path, "").unwrap();
        PortInfo { path, usb_serial: Some(serial.into()), ..PortInfo::default() }
    };
    let probe = |(serial, accessible): (&str, bool)| ProbeInfo {
        name: "J-Link".into(),
        selector: format!("1366:1015:{serial}"),
        accessible,
    };
    let devices = Devices {
        ports: [("tty0", "TWIN"), ("tty1", "TWIN"), ("tty2", "A7")].map(port).into(),
        probes: [("1", true), ("2", false)].map(probe).into(),
    };
    let targets: BTreeMap<String, TargetSettings> = toml::from_str(targets).unwrap();
    let report = examine(&devices, &targets, folder.path());
    let text = report.to_string().replace(&format!("{}/", folder.path().display()), "");
    (report, text)
}

#[track_caller]
fn check(target: &str, problem: &str, fix: &str) {
    let (report, text) = report(&format!("[t]\n{target}"));
    assert_eq!(report.problems(), 1, "{text}");
    let (_, from_problem) = text.split_once("PROBLEM  ").unwrap();
    let (message, from_fix) = from_problem.split_once("fix: ").unwrap();
    assert!(message.contains(problem) && from_fix.contains(fix), "{text}");
}

#[test]
fn a_sound_bench_is_listed_without_problems() {
    let (_, text) = report(
        "[t]\nusb_serial = 'A7'\nprobe = { chip = 'STM32F401RE', selector = '1366:1015:1' }",
    );
    let expected = "\
serial ports
  ok       tty0 (serial number TWIN)
  ok       tty1 (serial number TWIN)
  ok       tty2 (serial number A7)
debug probes
  ok       J-Link (1366:1015:1)
  note     no permission to open the probe J-Link (1366:1015:2)
           fix: install probe-rs's udev rules (https://probe.rs/docs/getting-started/probe-setup), \
join their group (`sudo usermod -aG plugdev $USER`), then log in and plug the probe in again
target t
  ok       tty2 is there, and you may open it
  ok       the probe J-Link (1366:1015:1) is there
no problems
";
    assert_eq!(text, expected);
}

#[test]
fn a_missing_or_ambiguous_port_comes_with_its_fix() {
    check("port = 'tty9'", "there is no serial port tty9", "present are tty0");
    check("usb_serial = 'B8'", "with the USB serial number B8", "check the cable");
    check("usb_serial = 'TWIN'", "several ports", "by-path");
}

#[test]
fn a_probe_that_cannot_be_used_comes_with_its_fix() {
    let probe = |selector| format!("probe = {{ chip = 'nRF52840_xxAA', selector = '{selector}' }}");
    check(&probe("1366:1015"), "several probes", "--probe");
    check(&probe("1366:1015:2"), "no permission", "udev");
    check(&probe("0483:374b"), "there is no debug probe 0483:374b", "cable");
    let misspelt = probe("1366:1015:1").replace("xxAA", "xxZZ");
    check(&misspelt, "it knows nRF52840_xxAA", "hil.toml");
}

#[test]
fn a_missing_tool_comes_with_its_fix() {
    check("qemu = ['./qemu', '{image}']", "cannot find `./qemu`", "install it");
    check("process = true\nfirmware.m.image = 'gone'", "there is no image gone", "`build`");
    // No toolchain ships this target's libraries.
    let build = "build = ['cargo', 'build', '--target', 'msp430-none-elf']";
    let target = format!("process = true\nfirmware.m = {{ image = 'x', {build} }}");
    check(&target, "msp430-none-elf is missing", "rustup target add msp430-none-elf");
    check("process = true\ndtr = true", "has no port", "[targets.t]");
}

#[test]
fn findings_serialise_and_stay_text() {
    let (report, text) = report("[\"a\\u001b[2J\"]\nport = 'tty0'");
    assert!(text.contains(r"target a\u{1b}[2J"), "{text}");
    let json = serde_json::to_value(report).unwrap();
    assert_eq!(json["findings"][4]["topic"], "debug probes");
    assert_eq!(json["findings"][4]["status"], "note");
}
