//! Proves that an operation keeps a running total, as in `total = SIGMA(i).(i : dom(f) | f(i))`.
//!
//! SAT cannot see that two long sums have the same terms in another order. So here an equation
//! between such sums is a free choice. Each solution settles which terms the sums have, and where
//! an equation that it makes false is one that it makes true, rearranged, that becomes a lemma.

use hil_model::Instance;

use crate::encode::Encoder;
use crate::frame::Frame;
use crate::ledger::Ledger;
use crate::{Answer, Budget, Goal, Scope, Slice};

/// Whether this shows that no state of `slice` that keeps the invariant has such a call.
pub fn is_refuted_by_sums(
    instance: &Instance,
    slice: &Slice,
    goal: &Goal,
    budget: &mut Budget,
) -> bool {
    let mut encoder = Encoder::new(instance);
    encoder.circuit.ledger = Some(Ledger::default());
    let (mut frame, keeps_invariant) =
        Frame::of_scope(&mut encoder, &Scope::new(instance, slice, None));
    let lits = [frame.goal(&mut encoder, goal).0, vec![keeps_invariant]].concat();
    let ledger = encoder.circuit.ledger.take().unwrap_or_default();
    while ledger.has_equations() {
        match encoder.solve(&lits, budget) {
            Answer::Impossible => return true,
            Answer::OutOfBudget => break,
            Answer::Found(()) => match ledger.contradiction(&|lit| encoder.circuit.value(lit)) {
                Some(lits) => encoder.circuit.require_any(lits.into_iter().map(|lit| !lit)),
                None => break,
            },
        }
    }
    false
}
