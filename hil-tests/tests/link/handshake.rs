//! Only the right firmware gets as far as a step.

use std::io;
use std::time::Instant;

use hil_harness::wire::frame::{self, Deframer, Sender};
use hil_link::{Image, LinkOptions, Profile, TargetSettings};
use hil_tests::sim::reset;

use super::*;

/// A port on which `answer` says what comes back for each frame, in virtual time.
struct Impostor<F> {
    answer: F,
    pending: Vec<u8>,
    now: Instant,
}

fn impostor<F: FnMut(&[u8]) -> Vec<u8> + Send>(answer: F) -> Impostor<F> {
    Impostor { answer, pending: Vec::new(), now: Instant::now() }
}

impl<F: FnMut(&[u8]) -> Vec<u8> + Send> Link for Impostor<F> {
    fn description(&self) -> String {
        "/dev/ttyUSB7".to_owned()
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.pending = (self.answer)(bytes);
        Ok(())
    }

    fn receive(&mut self, mut buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        if self.pending.is_empty() {
            self.now += timeout;
        }
        io::Write::write(&mut buffer, &std::mem::take(&mut self.pending))
    }

    fn profile(&self) -> Profile {
        Board::sound().profile()
    }

    fn now(&self) -> Instant {
        self.now
    }
}

fn session_of(request: &[u8]) -> [u8; 4] {
    let mut deframer = Deframer::<200>::new();
    request.iter().find_map(|&byte| deframer.push(byte)?.first_chunk().copied()).unwrap()
}

/// A valid frame for the session of `request`, with `body` after the session.
fn forge(request: &[u8], body: &[u8]) -> Vec<u8> {
    // An array has no length on the wire, and the padding is ignored.
    let mut reply = [0; 32];
    reply[..4].copy_from_slice(&session_of(request));
    reply[4..4 + body.len()].copy_from_slice(body);
    let mut out = vec![0; 64];
    let len = frame::encode(Sender::Target, &reply, &mut out).unwrap();
    out[..len].to_vec()
}

/// What a sound board says to `request`.
fn exchange(board: &mut Board, request: &[u8]) -> Vec<u8> {
    board.wait(SECOND / 100);
    board.send(request).unwrap();
    let mut reply = [0; 200];
    let len = board.receive(&mut reply, SECOND / 100).unwrap();
    reply[..len].to_vec()
}

#[track_caller]
fn assert_refused(result: Result<Client, RigError>, message: &str, help: &str) {
    let error = result.err().expect("the handshake succeeded");
    assert_says(&error, message);
    assert_says(error.help().unwrap(), help);
}

#[test]
fn a_silent_port() {
    assert_refused(
        open(impostor(|_| vec![])),
        "/dev/ttyUSB7 within 2.9 s: it is silent",
        "flashed",
    );
}

#[test]
fn a_port_that_echoes() {
    assert_refused(open(impostor(<[u8]>::to_vec)), "echoes", "looped");
}

#[test]
fn a_port_at_the_wrong_speed() {
    assert_refused(open(impostor(|_| vec![0xf8, 0, 0x80, 1])), "but no answer", "baud rate");
}

#[test]
fn a_console_in_place_of_the_harness() {
    let console = impostor(|_| b"unknown command\r\n".to_vec());
    assert_refused(open(console), "| unknown command", "no harness");
}

#[test]
fn another_protocol_version_whatever_follows_it() {
    let future = impostor(|hello| forge(hello, &[0, 9, 0xff, 0xff]));
    assert_refused(open(future), "protocol version 9, and this hil 1", "update hil");
}

#[test]
fn a_welcome_that_says_nothing_of_readings_is_from_a_loop_that_sends_none() {
    let board = impostor(|hello| {
        let session = session_of(hello);
        let (head, hash) = ([0_u8, 1], Counter::INTERFACE.hash.to_le_bytes());
        // No name or build id; timed; three frames of 112 bytes; no cause, record or crash text.
        let rest = [0_u8, 0, 0, 1, 112, 3, 0, 0, 0];
        let mut out = vec![0; 64];
        let len = frame::encode(Sender::Target, &(session, head, hash, rest), &mut out).unwrap();
        out[..len].to_vec()
    });
    let target = open(board).unwrap();
    assert!(target.info().is_timed && !target.info().sends_readings);
}

#[test]
fn a_welcome_with_no_buffers() {
    assert_refused(open(impostor(|hello| forge(hello, &[0, 1]))), "malformed welcome", "memory");
}

#[test]
fn another_interface() {
    let open = |machine: &str| {
        let options =
            LinkOptions { machine: machine.into(), interface_hash: 1, ..Counter::options() };
        Client::over(Box::new(Board::sound()), options)
    };
    assert_refused(open("counter"), "another interface", "hil bind");
    assert_refused(open("door"), "`counter` (0123456789abcdef), not `door`", "firmware for `door`");
}

#[test]
fn the_replies_of_an_earlier_run() {
    let (mut board, mut first) = (Board::sound(), None);
    let (sender, recorded) = std::sync::mpsc::channel();
    let tap = impostor(move |request| {
        let reply = exchange(&mut board, request);
        sender.send(reply.clone()).unwrap();
        reply
    });
    assert_eq!(verdict(&mut open(tap).unwrap(), &[reset()]), (1, End::Done));
    let tape = impostor(move |_| {
        first.get_or_insert_with(|| recorded.iter().flatten().collect::<Vec<_>>()).clone()
    });
    assert_refused(open(tape), "but no answer", "harness");
}

#[test]
fn a_half_duplex_line_that_echoes_and_answers_works() {
    let mut board = Board::sound();
    let line = impostor(move |request| [request, &exchange(&mut board, request)].concat());
    assert_eq!(verdict(&mut open(line).unwrap(), &Counter::test(1..5)), (5, End::Done));
}

#[test]
fn a_status_that_cannot_be_true_is_an_error_and_no_verdict() {
    // The tag of `Status`, a stamp, the batch wanted, the steps passed, and the state.
    for (status, words) in [
        (&[1, 1, 1, 9, 0][..], "never sent"),
        (&[1, 1, 1, 0, 2, 1, 0], "a mismatch where there is none"),
        (&[1, 1, 1, 2, 0], "passed a step that it was to report"),
    ] {
        let mut board = Some(Board::sound());
        let liar = impostor(move |request| match board.take() {
            Some(mut board) => exchange(&mut board, request),
            None => forge(request, status),
        });
        let steps = [reset(), hil_tests::sim::add(1, None)];
        assert_says(open(liar).unwrap().run(&steps, &mut |_| {}).unwrap_err(), words);
    }
}

fn attach(board: &Board, build_id: Option<&[u8]>) -> Result<Client, RigError> {
    let image = Image { path: "door.elf".into(), build_id: build_id.map(<[u8]>::to_vec) };
    let link = Box::new(board.clone());
    Client::attach(&TargetSettings::default(), link, Some(&image), Counter::options())
}

#[test]
fn firmware_other_than_the_image() {
    let board = unlucky(Hardware { build_id: b"\x01\x02", ..Hardware::default() }, Event::Hangs);
    assert_refused(attach(&board, Some(b"\x01\x03")), "another build: 0102, not 0103", "flash");
    assert_refused(attach(&Board::sound(), Some(b"\x01")), "one with no build id", "flash");
    assert_refused(attach(&board, None), "door.elf has no build id", "--build-id");
    assert_eq!(attach(&board, Some(b"\x01\x02")).unwrap().info().build_id, "0102");
}

#[test]
fn firmware_that_changes_at_a_reset() {
    let board = unlucky(Hardware { build_id: b"\x01", ..Hardware::default() }, Event::Hangs);
    let mut target = connect(&board);
    board.flash(b"\x02");
    assert_eq!(run(&mut target, &Counter::test([13])).end, End::Hung);
    assert_says(target.run(&[reset()], &mut |_| {}).unwrap_err(), "another build");
}

#[test]
fn a_board_that_resets_when_the_port_opens_and_boots_slowly() {
    let open = |boot, boot_ms| {
        let hardware = Hardware { boot, reset_line: false, ..Hardware::default() };
        let board = Board::new(hardware, Counter::default(), |_| None);
        let settings = TargetSettings { boot_ms, ..TargetSettings::default() };
        Client::attach(&settings, Box::new(Cable::usb(board)), None, Counter::options())
    };
    assert!(open(2 * SECOND, 0).is_ok());
    assert_refused(open(6 * SECOND, 0), "silent", "boot_ms");
    assert_eq!(verdict(&mut open(6 * SECOND, 6000).unwrap(), &[reset()]), (1, End::Done));
}

#[test]
fn a_board_left_hanging_by_an_earlier_run_is_reset() {
    let board = unlucky(Hardware::default(), Event::Hangs);
    let mut far_end = board.clone();
    let no_reset_line = impostor(move |request| exchange(&mut far_end, request));
    assert_eq!(run(&mut open(no_reset_line).unwrap(), &Counter::test([13])).end, End::Hung);
    assert_eq!(verdict(&mut connect(&board), &[reset()]), (1, End::Done));
}

#[test]
fn a_dead_board_is_given_up_within_ten_seconds_whatever_is_tried() {
    let hardware = Hardware { boot: 3600 * SECOND, power_switch: true, ..Hardware::default() };
    let board = Board::new(hardware, Counter::default(), |_| None);
    assert_refused(open(board.clone()), "silent", "powered");
    assert_eq!(board.journal(), [Call::ResetLine, Call::PowerCycle]);
    assert!(board.uptime() < 10 * SECOND);
}
