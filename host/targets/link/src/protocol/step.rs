//! Steps as bytes: for the wire, and for a suite that is built into firmware.

use hil_harness::self_test::Header;
use hil_harness::wire::{self, Timing, recording};
use serde::Serialize;

use super::diff;
use crate::{Action, Recorded, Step};

/// With no `edits`, the target reports its observation.
pub(super) fn encode(step: &Step, edits: Option<&[u8]>, is_timed: bool) -> Vec<u8> {
    let (action, arguments) = match &step.action {
        Action::Reset => (wire::Step::RESET, &[][..]),
        Action::Call { operation, arguments } => (u32::from(*operation) + 1, arguments.as_slice()),
        Action::Wait => (recording::WAIT, &[][..]),
    };
    if let Some(Recorded { cue, setup, .. }) = &step.terms.recorded {
        let (action, arguments) = match step.action {
            Action::Reset => (recording::BEGIN, &bytes(setup)[..]),
            _ => (action, arguments),
        };
        let arguments = &[&bytes(cue), arguments].concat();
        return bytes(&wire::Step { action, arguments, expect: edits });
    }
    let timing = step.terms.timing.unwrap_or(Timing::DEFAULT);
    let terms = is_timed.then(|| bytes(&wire::Terms { timing, tolerances: &tolerances(step) }));
    let arguments = &[&terms.unwrap_or_default(), arguments].concat();
    bytes(&wire::Step { action, arguments, expect: edits })
}

/// Encoded steps, end to end. The same call in a row is written once, if the target can repeat.
pub(super) struct Packed {
    pub bytes: Vec<u8>,
    can_repeat: bool,
    /// The last step: where it starts, its bytes as a single step, and how often it runs.
    last: Option<(usize, Vec<u8>, u32)>,
}

impl Packed {
    pub fn new(can_repeat: bool) -> Self {
        Packed { bytes: Vec::new(), can_repeat, last: None }
    }

    /// Adds a step unless the whole would be longer than `room`, and says whether it did.
    pub fn add(&mut self, step: Vec<u8>, room: usize) -> bool {
        let (action, rest) =
            postcard::take_from_bytes::<u32>(&step).expect("an action comes first");
        let (start, earlier) = match &self.last {
            Some((start, last, times)) if *last == step && *times < wire::Step::MAX_TIMES => {
                (*start, *times)
            }
            _ => (self.bytes.len(), 0),
        };
        let head = bytes(&(action + earlier * wire::Step::AGAIN));
        if start + head.len() + rest.len() > room {
            return false;
        }
        self.bytes.truncate(start);
        self.bytes.extend(head.iter().chain(rest));
        let may_repeat = self.can_repeat && action != wire::Step::RESET;
        self.last = may_repeat.then_some((start, step, earlier + 1));
        true
    }
}

/// Whether `observed` meets `expected`, within the step's tolerances.
pub(super) fn agrees(step: &Step, expected: &[u8], observed: &[u8]) -> bool {
    wire::tolerance::agrees(expected, observed, &tolerances(step))
}

fn tolerances(step: &Step) -> Vec<u8> {
    step.terms.tolerances.iter().flat_map(bytes).collect()
}

fn bytes(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("integers and bytes always serialise")
}

/// What `hil_harness::self_test` runs: a header, and then the bytes of each of `tests`. Every step
/// must have an expectation, and a tolerance needs timing.
pub fn built_in_suite(
    interface_hash: u64,
    needs_refusal: bool,
    tests: &[Vec<Step>],
) -> (Vec<u8>, Vec<Vec<u8>>) {
    let steps = || tests.iter().flatten();
    let is_timed = steps().any(|step| step.terms.timing.is_some());
    let steps = steps().count() as u32;
    let header = Header { version: wire::VERSION, interface_hash, is_timed, needs_refusal, steps };
    let mut previous = &[][..];
    let mut encoded = Vec::new();
    for test in tests {
        let mut packed = Packed::new(true);
        for step in test {
            let expected = step.expect.as_deref().expect("a board with no host cannot report");
            let edits = diff::edits(std::mem::replace(&mut previous, expected), expected, false);
            packed.add(encode(step, Some(&edits), is_timed), usize::MAX);
        }
        encoded.push(packed.bytes);
    }
    (bytes(&header), encoded)
}
