//! Asks the old model about each step of the new suite, those of preambles too.

use hil_model::{Effect, Evaluator, Model, Operation, SymbolId};
use hil_suite::Call;

use super::Version;

/// What has become of one operation.
#[derive(Clone, Copy)]
enum Change<'a> {
    None,
    /// It may do something else than this old one did.
    Behaviour(&'a Operation),
    /// It is new, has another timing, or takes values that the old model cannot.
    Whole,
}

pub struct Steps<'a> {
    model: &'a Model,
    /// By the index of the new operation.
    changes: Vec<Change<'a>>,
    old: Evaluator<'a>,
    new: Evaluator<'a>,
}

impl<'a> Steps<'a> {
    pub fn new(old: Version<'a>, new: Version<'a>) -> Self {
        let (before, after) = (&*old.instance.model, &*new.instance.model);
        let are_alike = |then: &[SymbolId], now: &[SymbolId]| {
            let then = then.iter().map(|&it| (&before[it].name, &before[it].ty));
            then.eq(now.iter().map(|&it| (&after[it].name, &after[it].ty)))
        };
        let sets = |model: &'a Model| model.sets.iter().map(|set| &set.elements);
        let share_states =
            sets(before).eq(sets(after)) && are_alike(&before.variables, &after.variables);
        let change = |index: usize| {
            let now = &*after.operations[index];
            let Some(earlier) = before.operation_named(&now.name) else { return Change::Whole };
            let then = &*before.operations[earlier];
            if old.timing(Some(earlier)) != new.timing(Some(index)) {
                Change::Whole
            } else if before.signed(then) == after.signed(now)
                && old.given(then.body.reads()) == new.given(now.body.reads())
            {
                Change::None
            } else if share_states && are_alike(&then.parameters, &now.parameters) {
                Change::Behaviour(then)
            } else {
                Change::Whole
            }
        };
        Steps {
            model: after,
            changes: (0..after.operations.len()).map(change).collect(),
            old: old.instance.evaluator(),
            new: new.instance.evaluator(),
        }
    }

    /// Whether the two models may expect different things of `call`.
    pub fn differs(&mut self, call: Call) -> bool {
        let earlier = match self.changes[call.operation] {
            Change::None => return false,
            Change::Whole => return true,
            Change::Behaviour(earlier) => earlier,
        };
        let mut state = call.before.clone();
        for _ in 0..call.times {
            self.old.load_state(&state);
            self.new.load_state(&state);
            let then = self.old.call(earlier, call.arguments);
            match (then, self.new.call(&self.model.operations[call.operation], call.arguments)) {
                (Ok(Effect::Allowed(then)), Ok(Effect::Allowed(mut now)))
                    if then == now && now.complete =>
                {
                    state = now.values.swap_remove(0).state;
                }
                (Ok(Effect::Refused(_)), Ok(Effect::Refused(_)))
                | (Ok(Effect::Unspecified(_)), Ok(Effect::Unspecified(_))) => {}
                _ => return true,
            }
        }
        false
    }
}
