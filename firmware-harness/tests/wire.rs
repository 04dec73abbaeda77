//! The bytes on the wire. If one of these tests has to change, so has `wire::VERSION`: flashed
//! boards still speak the old bytes.

use hil_harness::wire::frame::{self, Deframer, Sender};
use hil_harness::wire::*;

const SESSION: SessionId = SessionId([0xa1, 0xa2, 0xa3, 0xa4]);

fn bytes(hex: &str) -> Vec<u8> {
    hex.split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
}

macro_rules! pin {
    ($type:ty, $value:expr, $bytes:expr) => {{
        let (value, bytes): ($type, Vec<u8>) = ($value, $bytes);
        assert_eq!(postcard::to_slice(&value, &mut [0; 200]).unwrap(), bytes);
        assert_eq!(postcard::from_bytes::<$type>(&bytes).unwrap(), value);
    }};
}

#[track_caller]
fn request(command: Command<'_>, hex: &str) {
    pin!(Request<'_>, Request { session: SESSION, command }, bytes(&format!("a1 a2 a3 a4 {hex}")));
}

#[track_caller]
fn reply(answer: Answer<'_>, hex: &str) {
    pin!(Reply<'_>, Reply { session: SESSION, answer }, bytes(&format!("a1 a2 a3 a4 {hex}")));
}

fn framed(sender: Sender, message: &impl serde::Serialize) -> Vec<u8> {
    let mut out = vec![0; MAX_FRAME];
    let len = frame::encode(sender, message, &mut out).unwrap();
    out[..len].to_vec()
}

fn messages<const N: usize>(sender: Sender, stream: &[u8]) -> Vec<Vec<u8>> {
    let mut deframer = Deframer::<N>::new();
    let message = |&byte| Some(frame::verify(sender, deframer.push(byte)?)?.to_vec());
    stream.iter().filter_map(message).collect()
}

#[test]
fn requests() {
    request(Command::Hello { silence_ms: 2000, deadline_ms: 1000 }, "00 d0 0f e8 07");
    let steps = Command::Steps { stamp: 200, sequence: 300, steps: &[7, 8], is_watched: true };
    request(steps, "01 c8 ac 02 02 07 08 01");
    request(Command::Ping { stamp: 5 }, "02 05");
    request(Command::Close, "03");
    request(Command::Recall { offset: 32 }, "04 20");
    request(Command::Acknowledge { offset: 300 }, "05 ac 02");
}

#[test]
fn a_last_field_may_be_left_out() {
    let check = |hex: &str, command| {
        assert_eq!(postcard::from_bytes::<Command<'_>>(&bytes(hex)).unwrap(), command);
    };
    check("00 d0 0f", Command::Hello { silence_ms: 2000, deadline_ms: 0 });
    check(
        "01 05 02 01 07",
        Command::Steps { stamp: 5, sequence: 2, steps: &[7], is_watched: false },
    );
}

#[test]
fn readings() {
    let reading = Reading { step: 3, at_us: 300, is_glitch: true, observed: &[7, 8][..] };
    pin!(Reading<&[u8]>, reading, bytes("03 ac 02 01 02 07 08"));
    reply(Answer::Readings(Piece { oldest: 2, offset: 300, bytes: &[7] }), "04 02 ac 02 01 07");
}

#[test]
fn steps() {
    pin!(Step<'_>, Step { action: Step::RESET, arguments: &[], expect: None }, bytes("00 00 00"));
    let call = Step { action: 3, arguments: &[0x0e], expect: Some(&[0x42, 0x01]) };
    pin!(Step<'_>, call, bytes("03 01 0e 01 02 42 01"));
    let mut thrice = Step { action: 3 + 2 * Step::AGAIN, ..call };
    pin!(Step<'_>, thrice, bytes("83 80 10 01 0e 01 02 42 01"));
    assert_eq!((thrice.take_repeats(), thrice), (2, call));
}

#[test]
fn terms() {
    let timing = Timing { earliest_us: 0, deadline_us: 100_000, hold_us: 300 };
    pin!(Terms<'_>, Terms { timing, tolerances: &[2, 5] }, bytes("00 a0 8d 06 ac 02 02 02 05"));
    pin!(tolerance::Tolerance, tolerance::Tolerance { place: 2, margin: 5 }, bytes("02 05"));
}

#[test]
fn a_tolerance_covers_its_own_integer_and_no_other() {
    let encode = |numbers: &[i64]| -> Vec<u8> {
        let varint = |number| postcard::to_slice(number, &mut [0; 10]).unwrap().to_vec();
        numbers.iter().flat_map(varint).collect()
    };
    let agrees = |observed: &[i64]| {
        tolerance::agrees(&encode(&[1000, 62, -1, 7]), &encode(observed), &[1, 3, 2, 1])
    };
    assert!(agrees(&[1000, 65, 0, 7]), "though 65 takes a byte more");
    assert!(agrees(&[1000, 59, -2, 7]));
    assert!(!agrees(&[1000, 66, -1, 7]) && !agrees(&[1000, 62, 1, 7]));
    assert!(!agrees(&[1001, 62, -1, 7]) && !agrees(&[1000, 62, -1, 8]));
    assert!(!agrees(&[1000, 62, -1]) && !agrees(&[1000, 62, -1, 7, 0]));
    assert!(!agrees(&[1000, i64::MIN, -1, 7]));
}

#[test]
fn edits() {
    let previous = [[1, 2, 3, 4].as_slice(), &[0; 70]].concat();
    let observed = [[1, 9, 8, 3].as_slice(), &[0; 69], &[7]].concat();
    assert!(edits::produce(&previous, &bytes("41 09 80 08 c1 3f 46 07"), &observed));
    assert!(edits::produce(&[1, 2, 3], &bytes("00 02 01 ff"), &[3, 2, 2]), "additions");
    assert!(!edits::produce(&[1], &bytes("40"), &[1]), "an edit without its data");
    assert!(!edits::produce(&[1], &bytes("02"), &[1]), "an edit beyond the end");
}

#[test]
fn replies() {
    let welcome = Welcome {
        version: VERSION,
        interface_hash: 0x0102_0304_0506_0708,
        machine: b"door",
        build_id: &[0xb1, 0xb2],
        can_refuse: true,
        is_timed: false,
        frame_size: 112,
        window: 3,
        cause: Cause::Panic,
        last_step: Some(LastStep { session: SessionId([1, 2, 3, 4]), number: 9, returned: false }),
        crash_text_len: 40,
        sends_readings: true,
        can_repeat: true,
    };
    reply(
        Answer::Welcome(welcome),
        "00 01  08 07 06 05 04 03 02 01  04 64 6f 6f 72  02 b1 b2  01 00 70 03 06
         01 01 02 03 04 09 00  28 01 01",
    );
    for (state, hex) in [
        (State::Open, "00"),
        (State::Reported(&[7][..]), "01 01 07"),
        (State::Mismatch(&[7]), "02 01 07"),
        (State::Rejected(Reject::MalformedStep), "03 00"),
        (State::Rejected(Reject::UnknownOperation), "03 01"),
        (State::Rejected(Reject::BadArguments), "03 02"),
        (State::Rejected(Reject::ObservationTooLarge), "03 03"),
        (State::Closed, "04"),
        (State::Abandoned, "05"),
        (State::Untimely(&[7], Breach::Early, 300), "06 01 07 00 ac 02"),
        (State::Untimely(&[7], Breach::Late, 300), "06 01 07 01 ac 02"),
        (State::Untimely(&[7], Breach::Glitch, 300), "06 01 07 02 ac 02"),
    ] {
        let status = Status { stamp: 5, wanted: 2, passed: 300, state };
        reply(Answer::Status(status), &format!("01 05 02 ac 02 {hex}"));
    }
    reply(Answer::UnknownSession, "02");
    reply(Answer::CrashText { offset: 32, text: b"no" }, "03 20 02 6e 6f");
}

#[test]
fn causes() {
    use Cause::*;
    for (tag, cause) in (0..).zip([Unknown, PowerOn, BrownOut, Pin, Software, Watchdog, Panic]) {
        pin!(Cause, cause, vec![tag]);
    }
    pin!(Cause, Fault { pc: 0x1a2c }, bytes("07 ac 34"));
}

#[test]
fn a_whole_frame() {
    // A hello as far as `silence_ms`, which is the same in every version.
    let hello = (SESSION, 0_u8, 2000_u16);
    let stream = bytes("00 05 a1 a2 a3 a4 07 d0 0f 9b 10 c9 90 00");
    assert_eq!(framed(Sender::Host, &hello), stream);
    assert_eq!(messages::<16>(Sender::Host, &stream), [bytes("a1 a2 a3 a4 00 d0 0f")]);
    assert!(messages::<16>(Sender::Target, &stream).is_empty(), "an echo is no reply");
}

#[test]
fn frames_of_every_length_survive_and_fit_their_stated_size() {
    for len in 0..800 {
        for byte in [0, 0xff] {
            let payload = vec![byte; len];
            let stream = framed(Sender::Host, &payload.as_slice());
            let [message] = &messages::<1000>(Sender::Host, &stream)[..] else { panic!("{len}") };
            assert_eq!(postcard::from_bytes::<&[u8]>(message).unwrap(), payload);
            assert!(stream.len() <= frame::encoded_size(message.len()));
        }
    }
}

#[test]
fn a_damaged_or_oversized_frame_is_dropped_and_the_next_is_read() {
    let good = framed(Sender::Host, &[1_u8, 0, 3]);
    let check = |bad: &[u8]| {
        assert_eq!(messages::<16>(Sender::Host, &[bad, &good].concat()), [[1, 0, 3]], "{bad:x?}");
    };
    check(&framed(Sender::Host, &[9_u8; 13]));
    check(b"text with no delimiter");
    for bit in 0..good.len() * 8 {
        let mut flipped = framed(Sender::Host, &[2_u8, 0, 4]);
        flipped[bit / 8] ^= 1 << (bit % 8);
        check(&flipped);
    }
}

#[test]
fn the_longest_replies_fit_their_buffers() {
    let welcome = Answer::Welcome(Welcome {
        version: VERSION,
        interface_hash: u64::MAX,
        machine: &[b'x'; MAX_NAME],
        build_id: &[0xff; MAX_BUILD_ID],
        can_refuse: true,
        is_timed: true,
        frame_size: u16::MAX,
        window: u8::MAX,
        cause: Cause::Fault { pc: u32::MAX },
        last_step: Some(LastStep { session: SESSION, number: u32::MAX, returned: true }),
        crash_text_len: u8::MAX,
        sends_readings: true,
        can_repeat: true,
    });
    let size = |answer| framed(Sender::Target, &Reply { session: SESSION, answer }).len();
    assert!(size(welcome) <= MIN_FRAME);
    let observation = [0xff; 15_000];
    for len in [0, 80, 81, 128, 240, 15_000] {
        let state = State::Untimely(&observation[..len], Breach::Late, u32::MAX);
        let status = Status { stamp: 1, wanted: u32::MAX, passed: u32::MAX, state };
        assert!(size(Answer::Status(status)) <= frame_size(len, 0), "{len}");
    }
}
