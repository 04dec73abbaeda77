//! The harness alone, against a host that keeps no rules. `hil-tests` has it with the real host.

mod timed;

use hil_harness::wire::frame::{self, Deframer, Sender};
use hil_harness::wire::{Answer, Command, Reply, Request, SessionId, State};
use hil_harness::{
    Arguments, Binding, Firmware, Harness, Interface, Observation, Port, Recorder, Reject,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const HELLO: Command<'_> = Command::Hello { silence_ms: 1000, deadline_ms: 5000 };
/// A reset, and two calls of operation 0, each expecting an empty observation.
const THREE_STEPS: Command<'_> = Command::Steps {
    stamp: 1,
    sequence: 0,
    steps: &[0, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0],
    is_watched: false,
};

/// Notes `r`eset, `c`all and `s`afe state. Operation `n` observes `n` bytes.
#[derive(Default)]
struct Trace(String);

impl Binding for Trace {
    fn interface(&self) -> Interface {
        let machine = "a machine whose name is far too long for a welcome to carry whole";
        Interface { machine, hash: 1, can_refuse: false }
    }

    fn reset(&mut self, _: &mut Observation<'_>) -> Result<(), Reject> {
        self.0.push('r');
        Ok(())
    }

    fn call(&mut self, n: u16, _: Arguments<'_>, out: &mut Observation<'_>) -> Result<(), Reject> {
        self.0.push('c');
        (0..n).try_for_each(|_| out.put(&7_u8))
    }

    fn safe_state(&mut self) {
        self.0.push('s');
    }
}

/// A port that moves one byte at a time.
#[derive(Default)]
struct Uart {
    input: std::collections::VecDeque<u8>,
    output: Vec<u8>,
    jammed: bool,
}

impl Port for Uart {
    fn read(&mut self, buffer: &mut [u8]) -> usize {
        self.input.pop_front().map(|byte| buffer[0] = byte).iter().len()
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        let count = usize::from(!self.jammed);
        self.output.extend(&bytes[..count]);
        count
    }
}

struct Rig {
    harness: Harness,
    uart: Uart,
    trace: Trace,
    now_ms: u32,
}

impl Rig {
    fn new() -> Self {
        let recorder: &Recorder = Box::leak(Box::default());
        recorder.panic_at(&"é/".repeat(40), 7, "long ".repeat(40));
        let firmware =
            Firmware { recorder: Some(recorder), build_id: &[9; 32], ..Default::default() };
        // The clock wraps during each test.
        let now_ms = u32::MAX - 100;
        Self {
            harness: Harness::new(firmware),
            uart: Uart::default(),
            trace: Trace::default(),
            now_ms,
        }
    }

    fn send(&mut self, session: u8, command: Command<'_>) {
        let request = Request { session: SessionId([session; 4]), command };
        let mut out = [0; 300];
        let len = frame::encode(Sender::Host, &request, &mut out).unwrap();
        self.feed(&out[..len]);
    }

    fn feed(&mut self, bytes: &[u8]) {
        self.uart.input.extend(bytes);
        while self.harness.serve(&mut self.uart, &mut self.trace, self.now_ms)
            && !(self.uart.jammed && self.uart.input.is_empty())
        {}
    }

    fn wait(&mut self, ms: u32) {
        for _ in 0..ms / 10 {
            self.now_ms = self.now_ms.wrapping_add(10);
            self.feed(&[]);
        }
    }

    #[track_caller]
    fn last_answer_is(&self, expected: impl Fn(Answer<'_>) -> bool) {
        let mut deframer = Deframer::<300>::new();
        let bodies = self.uart.output.iter().filter_map(|&b| deframer.push(b).map(<[u8]>::to_vec));
        let body = bodies.last().unwrap();
        let message = frame::verify(Sender::Target, &body).unwrap();
        let reply: Reply<'_> = postcard::from_bytes(message).unwrap();
        assert!(expected(reply.answer), "{reply:?}");
    }

    #[track_caller]
    fn state_is(&self, passed: u32, state: State<&[u8]>) {
        self.last_answer_is(
            |a| matches!(a, Answer::Status(s) if (s.passed, s.state) == (passed, state)),
        );
    }
}

fn after_three_steps() -> Rig {
    let mut rig = Rig::new();
    rig.send(1, HELLO);
    rig.send(1, THREE_STEPS);
    rig.state_is(3, State::Open);
    rig
}

#[test]
fn nothing_runs_outside_a_session() {
    let mut rig = Rig::new();
    rig.wait(5000);
    assert!(rig.uart.output.is_empty());
    rig.send(1, THREE_STEPS);
    rig.last_answer_is(|answer| answer == Answer::UnknownSession);
    assert_eq!(rig.trace.0, "");
}

#[test]
fn a_repeated_hello_and_batch_run_nothing_twice() {
    let mut rig = after_three_steps();
    rig.send(1, HELLO);
    rig.send(1, THREE_STEPS);
    rig.state_is(3, State::Open);
    assert_eq!(rig.trace.0, "rcc");
}

#[test]
fn the_hosts_deadline_is_there_for_a_watchdog() {
    let mut rig = Rig::new();
    assert_eq!(rig.harness.deadline_ms(), 0);
    rig.send(1, HELLO);
    assert_eq!(rig.harness.deadline_ms(), 5000);
}

#[test]
fn a_new_host_finds_the_outputs_safe() {
    let mut rig = after_three_steps();
    rig.send(2, HELLO);
    rig.send(2, THREE_STEPS);
    assert_eq!(rig.trace.0, "rccsrcc");
}

#[test]
fn neither_noise_nor_a_stranger_keeps_a_session_alive() {
    let mut rig = after_three_steps();
    rig.wait(900);
    rig.feed(b"\0noise\0");
    rig.send(2, Command::Ping { stamp: 0 });
    assert_eq!(rig.trace.0, "rcc");
    rig.wait(200);
    assert_eq!(rig.trace.0, "rccs");
    rig.send(1, Command::Steps { stamp: 2, sequence: 1, steps: &[0, 0, 0], is_watched: false });
    rig.state_is(3, State::Abandoned);
    assert_eq!(rig.trace.0, "rccs");
}

#[test]
fn a_port_that_takes_no_more_bytes_does_not_keep_the_outputs_live() {
    let mut rig = after_three_steps();
    rig.uart.jammed = true;
    rig.send(1, Command::Ping { stamp: 2 });
    rig.wait(1100);
    assert_eq!(rig.trace.0, "rccs");
}

#[test]
fn what_cannot_be_run_or_observed_is_rejected() {
    for (steps, reject) in [
        (&[][..], Reject::MalformedStep),
        (&[1, 9, 0], Reject::MalformedStep),
        (&[0x81, 0x80, 0x04, 0, 0], Reject::UnknownOperation),
        (&[66, 0, 0], Reject::ObservationTooLarge),
    ] {
        let mut rig = after_three_steps();
        rig.send(1, Command::Steps { stamp: 2, sequence: 1, steps, is_watched: false });
        rig.state_is(3, State::Rejected(reject));
        assert!(rig.trace.0.ends_with('s'));
    }
}

#[test]
fn long_names_and_crash_texts_are_cut_to_fit() {
    let mut rig = Rig::new();
    rig.send(1, HELLO);
    rig.last_answer_is(|answer| {
        matches!(answer, Answer::Welcome(welcome)
            if (welcome.machine.len(), welcome.build_id.len(), welcome.crash_text_len) == (32, 20, 128))
    });
    rig.send(1, Command::Recall { offset: 45 });
    rig.last_answer_is(|answer| {
        matches!(answer, Answer::CrashText { text, .. } if text.starts_with("é/:7: long".as_bytes()))
    });
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn random_bytes_run_nothing_and_do_no_harm(noise in vec(any::<u8>(), 0..2000)) {
        let mut rig = Rig::new();
        rig.send(1, HELLO);
        rig.feed(&noise);
        prop_assert_eq!(&rig.trace.0, "");
        rig.send(1, THREE_STEPS);
        rig.state_is(3, State::Open);
    }

    /// Random bytes seldom get past the checksum, so these have a good one. Small values make
    /// likely tags, lengths and sequence numbers.
    #[test]
    fn random_requests_leave_it_working_and_safe(
        requests in vec((0..6_u8, 0..3_u32, vec(prop_oneof![9 => 0..3_u8, 1 => any::<u8>()], 0..120)), 0..20),
    ) {
        let mut rig = Rig::new();
        for (index, (kind, number, bytes)) in (0..).zip(&requests) {
            let command = match kind {
                0 => Command::Hello { silence_ms: bytes.len() as u16, deadline_ms: *number },
                1 => Command::Recall { offset: 2 * bytes.len() as u8 },
                _ => Command::Steps { stamp: index, sequence: *number, steps: bytes, is_watched: true },
            };
            rig.send(index / 4, HELLO);
            rig.send(index / 4, command);
            rig.wait(10 * number);
        }
        rig.wait(1100);
        prop_assert!(rig.trace.0.is_empty() || rig.trace.0.ends_with('s'));
        rig.send(99, HELLO);
        rig.send(99, THREE_STEPS);
        rig.state_is(3, State::Open);
    }
}
