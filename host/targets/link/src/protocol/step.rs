//! Steps as bytes: for the wire, and for a suite that is built into firmware.

use hil_harness::self_test::Header;
use hil_harness::wire::{self, Timing};
use serde::Serialize;

use super::diff;
use crate::{Action, Step};

/// With no `edits`, the target reports its observation.
pub(super) fn encode(step: &Step, edits: Option<&[u8]>, is_timed: bool) -> Vec<u8> {
    let (action, arguments) = match &step.action {
        Action::Reset => (wire::Step::RESET, &[][..]),
        Action::Call { operation, arguments } => (u32::from(*operation) + 1, arguments.as_slice()),
    };
    let timing = step.terms.timing.unwrap_or(Timing::DEFAULT);
    let terms = is_timed.then(|| bytes(&wire::Terms { timing, tolerances: &tolerances(step) }));
    let arguments = &[&terms.unwrap_or_default(), arguments].concat();
    bytes(&wire::Step { action, arguments, expect: edits })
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
        let steps = test.iter().flat_map(|step| {
            let expected = step.expect.as_deref().expect("a board with no host cannot report");
            let edits = diff::edits(std::mem::replace(&mut previous, expected), expected);
            encode(step, Some(&edits), is_timed)
        });
        encoded.push(steps.collect());
    }
    (bytes(&header), encoded)
}
