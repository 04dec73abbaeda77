//! The serial port code, on pseudo-terminals and in real time.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use hil_harness::{Firmware, Harness};
use hil_link::{LinkOptions, PortInfo, SerialLink, TargetSettings};
use hil_tests::sim::{add, reset};
use serialport::{SerialPort, TTYPort};

use super::*;

/// A counter behind a pseudo-terminal, which vanishes when this is dropped.
struct Adapter {
    path: PathBuf,
    unplugged: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Adapter {
    fn plug_in(mut counter: Counter) -> Self {
        let (mut master, slave) = TTYPort::pair().unwrap();
        master.set_timeout(Duration::from_millis(5)).unwrap();
        let path = slave.name().unwrap().into();
        let unplugged = Arc::new(AtomicBool::new(false));
        let gone = Arc::clone(&unplugged);
        let thread = thread::spawn(move || {
            let _keeps_the_master_readable = slave;
            let mut harness: Harness = Harness::new(Firmware::default());
            let (started, mut buffer) = (Instant::now(), [0; 512]);
            while !gone.load(Ordering::Relaxed) {
                let count = master.read(&mut buffer).unwrap_or(0);
                harness.receive(&buffer[..count]);
                while harness.poll(&mut counter, started.elapsed().as_millis() as u32) {
                    let _ = master.write_all(harness.outgoing());
                    harness.sent(harness.outgoing().len());
                }
            }
        });
        Self { path, unplugged, thread: Some(thread) }
    }

    fn listed_as(&self, serial: &str) -> PortInfo {
        PortInfo { path: self.path.clone(), usb_serial: Some(serial.into()), ..PortInfo::default() }
    }

    fn settings(&self) -> TargetSettings {
        TargetSettings::serial(&self.path, None)
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        self.unplugged.store(true, Ordering::Relaxed);
        self.thread.take().unwrap().join().unwrap();
    }
}

/// A busy computer may starve the adapter's thread, which is no hang.
fn patient() -> LinkOptions {
    LinkOptions { step_deadline: 20 * SECOND, ..Counter::options() }
}

fn by_serial(serial: &str) -> TargetSettings {
    TargetSettings { usb_serial: Some(serial.into()), ..TargetSettings::default() }
}

fn refusal(settings: &TargetSettings, ports: Vec<PortInfo>) -> String {
    let error = SerialLink::open_among(settings, &patient(), move || ports.clone()).err().unwrap();
    format!("{error}; {}", error.help().unwrap())
}

#[test]
fn a_port_is_physical_and_its_session_outlasts_a_long_think() {
    let adapter = Adapter::plug_in(Counter::default());
    let mut target = Client::open(&adapter.settings(), patient()).unwrap();
    assert!(target.info().physical);
    assert_eq!(verdict(&mut target, &Counter::test(1..=100)), (101, End::Done));
    thread::sleep(3 * SECOND);
    assert_eq!(verdict(&mut target, &[add(1, Some(5051))]), (1, End::Done));
    target.close().unwrap();
}

#[test]
fn a_missing_port_lists_those_that_are_present() {
    let folder = tempfile::tempdir().unwrap();
    let adapter = Adapter::plug_in(Counter::default());
    let present = format!("present are {} (serial number A1)", adapter.path.display());
    for settings in [TargetSettings::serial(folder.path().join("tty"), None), by_serial("B2")] {
        let refusal = refusal(&settings, vec![adapter.listed_as("A1")]);
        assert_says(&refusal, "there is no serial port");
        assert_says(&refusal, &present);
    }
}

#[test]
fn a_busy_port() {
    let adapter = Adapter::plug_in(Counter::default());
    let _first = Client::open(&adapter.settings(), patient()).unwrap();
    assert_says(refusal(&adapter.settings(), vec![]), "is busy");
}

#[test]
fn a_file_that_is_no_port() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_says(refusal(&TargetSettings::serial(file.path(), None), vec![]), "as a serial port");
}

/// A pseudo-terminal has no modem lines, which shows that they are asked for.
#[test]
fn dtr_and_rts_are_set_or_the_port_is_refused() {
    let adapter = Adapter::plug_in(Counter::default());
    let dtr = TargetSettings { dtr: Some(false), ..adapter.settings() };
    assert_says(refusal(&dtr, vec![]), "cannot set DTR");
    let rts = TargetSettings { rts: Some(true), ..adapter.settings() };
    assert_says(refusal(&rts, vec![]), "cannot set RTS");
}

#[test]
fn two_adapters_with_one_serial_number_are_told_apart_by_path() {
    let sound = Adapter::plug_in(Counter::default());
    let faulty = Adapter::plug_in(Counter::miscounting(1));
    let ports = vec![faulty.listed_as("0001"), sound.listed_as("0001")];
    assert_says(refusal(&by_serial("0001"), ports.clone()), "/dev/serial/by-path");

    let mut link =
        SerialLink::open_among(&sound.settings(), &patient(), move || ports.clone()).unwrap();
    link.reconnect().unwrap();
    let mut target = Client::over(Box::new(link), patient()).unwrap();
    assert_eq!(verdict(&mut target, &Counter::test([1])), (2, End::Done));
}

#[test]
fn a_port_that_returns_under_another_name_is_found_again() {
    for named_by_path in [false, true] {
        let [before, after] = [(); 2].map(|()| Adapter::plug_in(Counter::default()));
        let other = Adapter::plug_in(Counter::miscounting(1));
        let ports = Arc::new(Mutex::new(vec![other.listed_as("B2"), before.listed_as("A1")]));
        let list = Arc::clone(&ports);
        let settings = if named_by_path { before.settings() } else { by_serial("A1") };
        let link =
            SerialLink::open_among(&settings, &patient(), move || list.lock().unwrap().clone());
        let mut target = Client::over(Box::new(link.unwrap()), patient()).unwrap();
        assert_eq!(verdict(&mut target, &[reset()]), (1, End::Done));

        ports.lock().unwrap().pop();
        drop(before);
        thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(SECOND / 4);
                ports.lock().unwrap().push(after.listed_as("A1"));
            });
            assert_interrupted(&run(&mut target, &Counter::test([1])).end, "went away");
        });
        assert_eq!(verdict(&mut target, &Counter::test([1])), (2, End::Done));
    }
}
