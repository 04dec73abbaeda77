//! A control loop's outputs against their deadlines, cycle by cycle, and the built-in self-test.

use hil_harness::self_test::{self, Header, Verdict};
use hil_harness::wire::Breach::{Early, Glitch, Late};
use hil_harness::wire::edits::{INSERT, REPLACE};
use hil_harness::wire::frame::{self, Deframer, Sender};
use hil_harness::wire::{
    self, Answer, Command, Reply, Request, SessionId, State, Step, Terms, Timing,
};
use hil_harness::{
    Arguments, Binding, Clock, ControlLoop, Firmware, Harness, Interface, Observation,
    Observations, Progress, Reject, Timed, Watchable,
};

/// Its output is 0 after a reset. After a call it follows a trace, one digit for each 10 ms.
#[derive(Default)]
struct Scope {
    trace: &'static str,
    at: Option<usize>,
    /// The board's clock, which moves on every third poll.
    board_us: Option<u32>,
    polls: usize,
    now_ms: u32,
    is_safe: bool,
}

impl Binding for Scope {
    fn interface(&self) -> Interface {
        Interface { machine: "scope", hash: 7, can_refuse: false }
    }

    fn reset(&mut self, out: &mut Observation<'_>) -> Result<(), Reject> {
        self.at = None;
        self.observe(out)
    }

    fn call(&mut self, _: u16, _: Arguments<'_>, out: &mut Observation<'_>) -> Result<(), Reject> {
        self.at = Some(0);
        self.observe(out)?;
        out.put_answer(&Ok(9_u8))
    }

    fn safe_state(&mut self) {
        self.is_safe = true;
    }
}

impl ControlLoop for Scope {
    fn cycle(&mut self, now_ms: u32) {
        (self.polls, self.now_ms) = (self.polls + 1, now_ms);
        if self.board_us.is_none() || self.polls.is_multiple_of(3) {
            self.at = self.at.map(|at| at + 1);
            self.board_us = self.board_us.map(|us| us.wrapping_add(10_000));
        }
    }

    fn clock(&mut self) -> Clock {
        self.board_us.map_or(Clock::Harness { period_us: 10_000 }, |now_us| Clock::Board { now_us })
    }
}

impl Watchable for Scope {
    fn observe(&mut self, out: &mut Observation<'_>) -> Result<(), Reject> {
        let digit = |at: usize| self.trace.as_bytes()[at.min(self.trace.len() - 1)] - b'0';
        out.put(&i32::from(self.at.map_or(0, digit)))
    }
}

/// Earliest 20 ms, deadline 40 ms, hold 30 ms.
fn terms(tolerances: &[u8]) -> Vec<u8> {
    let timing = Timing { earliest_us: 20_000, deadline_us: 40_000, hold_us: 30_000 };
    encode(&Terms { timing, tolerances })
}

fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_slice(value, &mut [0; 64]).unwrap().to_vec()
}

/// A reset, and a call that expects this output and the answer 9.
fn steps(expected: Option<u8>, tolerances: &[u8]) -> [Vec<u8>; 2] {
    let edits = expected.map(|output| [REPLACE, 2 * output, INSERT, 0, INSERT, 9]);
    let expect = edits.as_ref().map(|edits| &edits[..]);
    [
        encode(&Step { action: Step::RESET, arguments: &terms(&[]), expect: Some(&[INSERT, 0]) }),
        encode(&Step { action: 1, arguments: &terms(tolerances), expect }),
    ]
}

/// How the call ends, and after how many cycles, which is the same by either clock.
#[track_caller]
fn watch(trace: &'static str, expected: Option<u8>, tolerances: &[u8]) -> (State<()>, usize) {
    let [own, board] = [None, Some(u32::MAX - 95_000)].map(|board_us| {
        let mut binding = Timed::new(Scope { trace, board_us, ..Scope::default() });
        let mut observations = Observations::new([0; 3], [0; 3]);
        let [reset, call] = steps(expected, tolerances).map(|bytes| {
            let step = postcard::from_bytes(&bytes).unwrap();
            let ended =
                (0..100).find_map(|poll| match binding.run(&step, &mut observations, poll == 0) {
                    Ok(Progress::Ended(state)) => Some(state),
                    progress => progress.map(|_| None).unwrap(),
                });
            ended.unwrap()
        });
        assert_eq!(reset, State::Open);
        (call, binding.inner.at.unwrap())
    });
    assert_eq!(own, board);
    own
}

#[test]
fn an_outcome_passes_from_its_earliest_time_to_its_deadline() {
    assert_eq!(watch("01", Some(1), &[]).0, State::Untimely((), Early, 10_000));
    assert_eq!(watch("001", Some(1), &[]), (State::Open, 5));
    assert_eq!(watch("00001", Some(1), &[]), (State::Open, 7));
    assert_eq!(watch("000001", Some(1), &[]).0, State::Untimely((), Late, 40_000));
    assert_eq!(watch("1", Some(1), &[]).0, State::Untimely((), Early, 0));
}

#[test]
fn an_outcome_must_stay_for_the_hold_time_and_no_longer() {
    assert_eq!(watch("0011101", Some(1), &[]).0, State::Untimely((), Glitch, 50_000));
    assert_eq!(watch("00111101", Some(1), &[]).0, State::Open);
}

#[test]
fn a_state_that_must_not_change_is_watched_past_the_deadline() {
    assert_eq!(watch("0", Some(0), &[]), (State::Open, 7));
    assert_eq!(watch("000000010", Some(0), &[]).0, State::Untimely((), Glitch, 70_000));
}

#[test]
fn an_open_outcome_is_what_stands_at_the_deadline_if_it_stays() {
    assert_eq!(watch("01235", None, &[]), (State::Reported(()), 7));
    assert_eq!(watch("012356", None, &[]).0, State::Untimely((), Glitch, 50_000));
}

#[test]
fn noise_within_the_tolerance_is_no_glitch() {
    assert_eq!(watch("004654", Some(5), &[0, 1]).0, State::Open);
    assert_eq!(watch("004674", Some(5), &[0, 1]).0, State::Untimely((), Glitch, 40_000));
}

#[test]
fn the_recorder_vouches_for_no_step_whose_readings_the_host_may_lack() {
    let last_step = |is_watched| {
        let recorder = Some(&*Box::leak(Box::default()));
        let mut harness: Harness = Harness::new(Firmware { recorder, ..Firmware::default() });
        let mut binding = Timed::new(Scope { trace: "021", ..Scope::default() });
        let mut exchange = |session, command| {
            let (request, mut out) =
                (Request { session: SessionId([session; 4]), command }, [0; 112]);
            let len = frame::encode(Sender::Host, &request, &mut out).unwrap();
            harness.receive(&out[..len]);
            let mut last = Vec::new();
            while harness.poll(&mut binding, 0) {
                last = harness.outgoing().to_vec();
                harness.sent(last.len());
            }
            last
        };
        let steps = [steps(Some(1), &[]).concat(), steps(None, &[])[1].clone()].concat();
        exchange(1, super::HELLO);
        exchange(1, Command::Steps { stamp: 1, sequence: 0, steps: &steps, is_watched });
        let mut deframer = Deframer::<112>::new();
        let welcome = exchange(2, super::HELLO);
        let body =
            welcome.iter().find_map(|&byte| deframer.push(byte).map(<[u8]>::to_vec)).unwrap();
        match postcard::from_bytes::<Reply<'_>>(&body).unwrap().answer {
            Answer::Welcome(welcome) => welcome.last_step.unwrap().number,
            answer => panic!("{answer:?}"),
        }
    };
    assert_eq!((last_step(false), last_step(true)), (2, u32::MAX));
}

const HEADER: Header = Header {
    version: wire::VERSION,
    interface_hash: 7,
    is_timed: true,
    needs_refusal: false,
    steps: 2,
};

fn self_test(trace: &'static str, header: Header, steps: &[Vec<u8>]) -> (Verdict, Scope) {
    let mut binding = Timed::new(Scope { trace, ..Scope::default() });
    let suite = [encode(&header), steps.concat()].concat();
    (self_test::run::<3>(&suite, &mut binding, || ()), binding.inner)
}

#[test]
fn a_self_test_names_the_step_that_fails_and_ends_safe() {
    let steps = steps(Some(1), &[]);
    let (verdict, scope) = self_test("001", HEADER, &steps);
    assert_eq!((verdict, scope.is_safe), (Verdict::Passed { tests: 1 }, true));
    assert_eq!(scope.now_ms, 70 + 50, "the harness's clock runs through both steps");
    let (verdict, scope) = self_test("0", HEADER, &steps);
    assert_eq!((verdict, scope.is_safe), (Verdict::Failed { test: 1, step: 1 }, true));
}

#[test]
fn a_self_test_that_proves_nothing_never_passes() {
    let both = steps(Some(1), &[]);
    for (header, steps) in [
        (Header { version: wire::VERSION + 1, ..HEADER }, &both[..]),
        (Header { interface_hash: 8, ..HEADER }, &both),
        (Header { is_timed: false, ..HEADER }, &both),
        (Header { needs_refusal: true, ..HEADER }, &both),
        (Header { steps: 1, ..HEADER }, &both),
        (Header { steps: 1, ..HEADER }, &both[1..]),
        (Header { steps: 0, ..HEADER }, &[]),
        (HEADER, &both[..1]),
        (HEADER, &steps(None, &[])),
    ] {
        assert_eq!(self_test("001", header, steps).0, Verdict::Unfit, "{header:?}");
    }
}
