//! A suite that is compiled into the firmware, for a board with no host.

use serde::{Deserialize, Serialize};

use crate::Binding;
use crate::buffer::Storage;
use crate::observations::{Observations, Progress};
use crate::wire::{self, State, Step};

/// How a built-in suite begins. Its steps follow as they would go on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The [`wire::VERSION`] of the steps. It comes first in every version.
    pub version: u8,
    /// The hash of the interface that the suite is for.
    #[serde(with = "postcard::fixint::le")]
    pub interface_hash: u64,
    /// The steps carry [`wire::Terms`].
    pub is_timed: bool,
    /// Some step expects a refusal.
    pub needs_refusal: bool,
    /// How many steps follow, with each repeat counted.
    pub steps: u32,
}

/// What came of a self-test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Verdict {
    /// Every step passed, and there was at least one.
    Passed {
        /// How many tests that was.
        tests: u32,
    },
    /// The controller is wrong. No later step has run.
    Failed {
        /// The test's number, from 1. The suite's source file gives its id.
        test: u32,
        /// The call's number in the test, from 1, or 0 for the reset.
        step: u32,
    },
    /// The suite is damaged, or was written for another binding or another release of `hil`.
    Unfit,
}

/// Runs `suite`, which `hil self-test` wrote, and leaves the controller in its safe state.
///
/// `OBSERVATION` is the binding's `OBSERVATION_SIZE`. `tick` is called after every step and every
/// cycle, to feed a watchdog.
pub fn run<const OBSERVATION: usize>(
    suite: &[u8],
    binding: &mut impl Binding,
    tick: impl FnMut(),
) -> Verdict {
    run_on(&mut Observations::new([0; OBSERVATION], [0; OBSERVATION]), suite, binding, tick)
}

/// As [`run`], in buffers that the caller has made.
pub fn run_on<O: Storage>(
    observations: &mut Observations<O>,
    suite: &[u8],
    binding: &mut impl Binding,
    tick: impl FnMut(),
) -> Verdict {
    let interface = binding.interface();
    match postcard::take_from_bytes::<Header>(suite) {
        Ok((header, steps))
            if header.version == wire::VERSION
                && header.interface_hash == interface.hash
                && header.is_timed == binding.is_timed()
                && (interface.can_refuse || !header.needs_refusal) =>
        {
            observations.observed.len = 0;
            let verdict = run_steps(observations, header.steps, steps, binding, tick);
            binding.safe_state();
            verdict.unwrap_or(Verdict::Unfit)
        }
        _ => Verdict::Unfit,
    }
}

fn run_steps<O: Storage>(
    observations: &mut Observations<O>,
    count: u32,
    mut bytes: &[u8],
    binding: &mut impl Binding,
    mut tick: impl FnMut(),
) -> Option<Verdict> {
    let (mut test, mut number) = (0_u32, 0_u32);
    let (mut step, mut repeats) =
        (Step { action: Step::RESET, arguments: &[], expect: None }, 0_u32);
    for _ in 0..count {
        if let Some(fewer) = repeats.checked_sub(1) {
            repeats = fewer;
        } else {
            (step, bytes) = postcard::take_from_bytes(bytes).ok()?;
            repeats = step.take_repeats();
        }
        (test, number) = match step.action {
            Step::RESET => (test.wrapping_add(1), 0),
            _ if test == 0 => return None,
            _ => (test, number.wrapping_add(1)),
        };
        let mut is_first = true;
        let state = loop {
            let progress = binding.run(&step, observations, core::mem::take(&mut is_first)).ok()?;
            tick();
            if let Progress::Ended(state) = progress {
                break state;
            }
        };
        match state {
            State::Open => {}
            State::Mismatch(()) | State::Untimely(..) => {
                return Some(Verdict::Failed { test, step: number });
            }
            _ => return None,
        }
    }
    (test > 0 && repeats == 0 && bytes.is_empty()).then_some(Verdict::Passed { tests: test })
}
