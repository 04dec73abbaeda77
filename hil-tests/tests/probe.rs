//! Unmodified probe-rs against an emulated micro:bit that outlives each debug session.

use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use hil_harness::wire::frame::{self, Sender};
use hil_harness::wire::{Command, Request, SessionId};
use hil_link::{Client, End, Image, Link, Log, Ran, RigError, TargetSettings};
use hil_target::probe::{Flashed, ProbeLink};
use hil_tests::boards::Board;
use hil_tests::script::{Script, closing_on_an_obstacle};
use tempfile::TempDir;
use virtual_probe::Quirk;

/// A board with a probe on it, as on a probed. QEMU ends with the test program.
struct ProbedBoard {
    folder: TempDir,
    serial_port: PathBuf,
    /// The probe's end of each session.
    cables: Receiver<UnixStream>,
}

impl ProbedBoard {
    fn new() -> Self {
        Self::with(Quirk::None)
    }

    fn with(quirk: Quirk) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let listener = UnixListener::bind(folder.path().join("probe")).unwrap();
        let ((port, serial_port), (cable, cables)) = (mpsc::channel(), mpsc::channel());
        thread::spawn(move || {
            let mut board = virtual_probe::Board::power_on_with(quirk).unwrap();
            port.send(board.serial_port().to_owned()).unwrap();
            for host in listener.incoming().map(Result::unwrap) {
                if cable.send(host.try_clone().unwrap()).is_err() {
                    break;
                }
                board.serve(&host).unwrap();
            }
        });
        Self { folder, serial_port: serial_port.recv().unwrap(), cables }
    }

    fn socket(&self) -> PathBuf {
        self.folder.path().join("probe")
    }

    /// As `--chip NAME --flash ELF --probe SELECTOR`.
    fn settings(&self, image: &str) -> TargetSettings {
        let selector = format!("20b7:9db1:unix:{}", self.socket().display());
        let (chip, image) = (virtual_probe::CHIP.into(), Board::Microbit.image(image));
        TargetSettings::behind_probe(chip, Some(selector), None).with_image("door", image)
    }

    /// The same with `--port PATH`.
    fn serial_settings(&self, image: &str) -> TargetSettings {
        TargetSettings { port: Some(self.serial_port.clone()), ..self.settings(image) }
    }

    fn flash(&self, image: &str) -> Flashed {
        let settings = self.serial_settings(image);
        let image = Image::read(&settings.firmware["door"].image).unwrap();
        ProbeLink::attach(&settings, &image, &door().options()).unwrap().flash().unwrap()
    }
}

impl Drop for ProbedBoard {
    /// One more session, which finds nobody to hand its cable to, ends the board's thread.
    fn drop(&mut self) {
        self.cables = mpsc::channel().1;
        let _ = UnixStream::connect(self.socket());
    }
}

fn door() -> Script {
    Script::new("door")
}

fn open(settings: &TargetSettings) -> Result<Client, RigError> {
    hil_target::probe::open(settings, door().options())
}

fn run(target: &mut Client, script: &Script) -> Ran {
    target.run(&script.steps, &mut |_| {}).unwrap()
}

#[track_caller]
fn assert_fails(settings: &TargetSettings, message: &str, help: &str) {
    let error = open(settings).err().expect("it must not open");
    assert!(error.to_string().contains(message), "{error}");
    assert!(error.help().unwrap().contains(help), "{:?}", error.help());
}

#[test]
fn flashing_is_skipped_only_when_the_very_image_is_there() {
    let probed = ProbedBoard::new();
    assert_eq!(probed.flash("door-rtt"), Flashed::Written);
    assert_eq!(probed.flash("door-rtt"), Flashed::AlreadyThere);
    assert_eq!(probed.flash("panics-rtt"), Flashed::Written);
    assert_eq!(probed.flash("door-rtt"), Flashed::Written);
}

#[test]
fn a_chip_that_cannot_be_read_while_blank_is_flashed() {
    let probed = ProbedBoard::with(Quirk::UnreadableWhileBlank);
    assert_eq!(probed.flash("door-rtt"), Flashed::Written);
    assert_eq!(probed.flash("door-rtt"), Flashed::AlreadyThere);
}

#[test]
fn a_locked_chip_is_erased_only_with_consent_and_only_to_flash_it() {
    let (probed, options) = (ProbedBoard::with(Quirk::Locked), door().options());
    let mut settings = probed.settings("door-rtt");
    settings.probe.as_mut().unwrap().chip = "nRF52832_xxAA".into();
    let image = Image::read(&settings.firmware["door"].image).unwrap();
    assert_fails(&settings, "is locked", "--allow-erase");

    settings.probe.as_mut().unwrap().allow_erase = true;
    let looking = || ProbeLink::attach(&settings, &image, &options).map(drop);
    assert!(looking().unwrap_err().to_string().contains("is locked"));
    ProbeLink::attach_to_flash(&settings, &image, &options).unwrap();
    looking().unwrap();
}

#[test]
fn a_chip_whose_debug_pins_are_taken_is_reached_under_reset() {
    let probed = ProbedBoard::with(Quirk::TakesDebugPins);
    let mut settings = probed.settings("door-rtt");
    assert_fails(&settings, "cannot reach", "--under-reset");
    settings.probe.as_mut().unwrap().under_reset = true;
    assert_eq!(run(&mut open(&settings).unwrap(), &door().call("set_speed 7")).end, End::Done);
}

#[test]
fn a_port_that_comes_back_only_after_flashing_is_awaited() {
    let probed = ProbedBoard::new();
    let (port, asked) = (probed.folder.path().join("ttyACM0"), probed.folder.path().join("asked"));
    // It is away when it is first tried, and there from then on.
    let script = r#"[ ! -e "$1" ] || ln -sf "$2" "$3"; touch "$1"; echo "$3""#;
    let paths = [&asked, &probed.serial_port, &port].map(|path| path.display().to_string());
    let command = [&["sh", "-c", script, "sh"].map(String::from)[..], &paths].concat();
    let settings = TargetSettings { port_command: Some(command), ..probed.settings("door") };
    assert_eq!(run(&mut open(&settings).unwrap(), &door().call("set_speed 7")).end, End::Done);
}

#[test]
fn other_firmware_with_the_same_interface_is_replaced() {
    let probed = ProbedBoard::new();
    probed.flash("door-rtt");
    let mut target = open(&probed.settings("panics-rtt")).unwrap();
    assert!(target.info().physical, "nothing says that this board is emulated");
    assert!(matches!(run(&mut target, &closing_on_an_obstacle()).end, End::Crashed(_)));
}

#[test]
fn a_port_that_leads_to_another_board_than_the_probe_is_noticed() {
    let (flashed, other) = (ProbedBoard::new(), ProbedBoard::new());
    other.flash("panics");
    let crossed =
        TargetSettings { port: Some(other.serial_port.clone()), ..flashed.settings("door") };
    assert_fails(&crossed, "is another build", "flash the image");
}

#[test]
fn serial_carries_the_frames_while_the_probe_flashes_and_resets() {
    let probed = ProbedBoard::new();
    let mut target = open(&probed.serial_settings("locks-up")).unwrap();
    let ran = run(&mut target, &closing_on_an_obstacle());
    assert_eq!(ran.end, End::Hung);
    assert!(ran.logs.iter().any(|log| log.text.contains("wait_for_the_doorway")), "{ran:?}");
    assert_eq!(run(&mut target, &door().call("set_speed 7")).end, End::Done);
}

/// A frame that was written to the block of the last run would be wiped with it, and not answered.
#[test]
fn a_stale_rtt_block_is_not_taken_for_a_live_one() {
    let probed = ProbedBoard::new();
    let settings = TargetSettings { boot_ms: 60_000, ..probed.settings("boots-slowly-rtt") };
    let image = Image::read(&settings.firmware["door"].image).unwrap();
    let mut probe = ProbeLink::attach(&settings, &image, &door().options()).unwrap();
    probe.flash().unwrap();

    probe.reset().unwrap();
    let ping = Request { session: SessionId([1; 4]), command: Command::Ping { stamp: 0 } };
    let mut bytes = [0; 64];
    let len = frame::encode(Sender::Host, &ping, &mut bytes).unwrap();
    probe.send(&bytes[..len]).unwrap();
    assert_ne!(probe.receive(&mut bytes, Duration::from_secs(60)).unwrap(), 0);
}

#[test]
fn firmware_that_never_starts_is_found_where_it_is_stuck() {
    let probed = ProbedBoard::new();
    let mut settings = probed.settings("door-rtt");
    // The reset handler's first instruction becomes a branch to itself.
    let image = &mut settings.firmware.get_mut("door").unwrap().image;
    let mut elf = std::fs::read(&image).unwrap();
    let start = offset_of_entry_point(&elf);
    elf[start..start + 2].copy_from_slice(&0xe7fe_u16.to_le_bytes());
    *image = probed.folder.path().join("never-starts");
    std::fs::write(image, elf).unwrap();
    assert_fails(&settings, "did not set up RTT within 3s of a reset; it is in Reset", "boot_ms");
}

fn offset_of_entry_point(elf: &[u8]) -> usize {
    use object::{Object, ObjectSection};
    let file = object::File::parse(elf).unwrap();
    let text = file.section_by_name(".text").unwrap();
    (text.file_range().unwrap().0 + (file.entry() & !1) - text.address()) as usize
}

#[test]
fn an_image_without_rtt_needs_a_port() {
    assert_fails(&ProbedBoard::new().settings("door"), "has no RTT to carry frames", "--port");
}

#[test]
fn an_image_for_another_chip_or_no_elf_at_all_is_refused() {
    let probed = ProbedBoard::new();
    let with_image = |image| {
        let mut settings = probed.serial_settings("door");
        settings.firmware.get_mut("door").unwrap().image = image;
        settings
    };
    assert_fails(&with_image(Board::Hifive1.image("door")), "does not suit nRF51822", "linked");
    let text = hil_tests::boards::repository().join("hil.toml");
    assert_fails(&with_image(text), "it is not an ELF file", "image");
}

#[test]
fn a_missing_probe_is_named() {
    let probed = ProbedBoard::new();
    let mut settings = probed.settings("door-rtt");
    settings.probe.as_mut().unwrap().selector.as_mut().unwrap().push_str("-unplugged");
    assert_fails(&settings, "cannot open the probe Glasgow", "cable");
}

#[test]
fn a_probe_that_another_program_holds_is_reported_as_busy() {
    let probed = ProbedBoard::new();
    let _debugger = UnixStream::connect(probed.socket()).unwrap();
    assert_fails(&probed.settings("door-rtt"), "busy", "close the debugger");
}

#[test]
fn a_probe_unplugged_between_tests_is_found_again_and_blames_no_step() {
    let probed = ProbedBoard::new();
    let mut target = open(&probed.settings("door-rtt")).unwrap();
    probed.cables.recv().unwrap().shutdown(Shutdown::Both).unwrap();
    let script = door().walk(1, 100);
    let first = run(&mut target, &script);
    assert!(matches!(first.end, End::Done | End::Interrupted(_)), "{first:?}");
    assert_eq!(run(&mut target, &script).end, End::Done);
}

#[test]
fn a_probe_unplugged_during_flashing_is_given_up() {
    let probed = ProbedBoard::new();
    let settings = probed.settings("door-rtt");
    let image = Image::read(&settings.firmware["door"].image).unwrap();
    let mut probe = ProbeLink::attach(&settings, &image, &door().options()).unwrap();
    // probe-rs can still write, and waits for ever for an answer.
    probed.cables.recv().unwrap().shutdown(Shutdown::Write).unwrap();
    let error = probe.flash().unwrap_err();
    assert!(error.to_string().contains("the probe has stopped answering"), "{error}");
}

#[test]
fn logs_are_decoded_and_go_to_the_test_that_caused_them() {
    let probed = ProbedBoard::new();
    let script = door().call("set_speed 7").call("set_speed 8").reset().reset().call("set_speed 9");
    let ran = run(&mut open(&probed.settings("logs-rtt")).unwrap(), &script);
    assert_eq!(ran.end, End::Done);
    let line = |Log { step, text }: &Log| (*step, text.split(':').next().unwrap().to_owned());
    let expected = [(0, 7), (0, 8), (4, 9)]
        .map(|(reset, kmh)| (reset, format!("ERROR speed is {kmh} km/h (faults.rs")));
    assert_eq!(ran.logs.iter().map(line).collect::<Vec<_>>(), expected);
}

#[test]
fn a_flood_of_logs_loses_lines_and_says_so_but_changes_no_verdict() {
    let probed = ProbedBoard::new();
    let script = door().walk(1, 600);
    let ran = run(&mut open(&probed.settings("floods-logs-rtt")).unwrap(), &script);
    assert_eq!((ran.end, ran.passed), (End::Done, 600));
    assert!(ran.logs.iter().any(|log| log.text.starts_with("ERROR speed is")));
    assert!(ran.logs.iter().any(|log| log.text.contains("the log buffer overflowed")));
}
