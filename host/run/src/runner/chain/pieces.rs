//! Cuts repeated steps where tests part, so that one test can go on from the middle of another's.

use std::collections::BTreeSet;

use hil_model::{State, Value};
use hil_suite::{Suite, Test};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::space::{Move, Space};
use crate::runner::test_run::{Intent, plan};

/// A step of up to this many calls is cut after each, as a test may come to any state on it.
const MAX_CUT_THROUGHOUT: usize = 256;

/// The same call in a row, from a state with these values in the variables that it mentions.
type Run = (Move, Vec<Value>);

/// For each run that has a long step, the numbers of calls after which a step of some test ends.
pub struct Cuts(FxHashMap<Run, BTreeSet<usize>>);

/// A step of a test, the run that it is part of, and how many calls of that come before it.
struct Placed {
    step: Intent,
    before: State,
    run: Run,
    offset: usize,
}

impl Cuts {
    pub fn new(space: &mut Space, suite: &Suite, tests: &[&Test]) -> Cuts {
        let mut cuts = FxHashMap::<Run, BTreeSet<usize>>::default();
        let has_long_step =
            |test: &&&Test| suite.calls(test).any(|call| call.times > MAX_CUT_THROUGHOUT);
        for test in tests.iter().filter(has_long_step) {
            for Placed { step, run, offset, .. } in placed(space, suite, test) {
                cuts.entry(run).or_default().insert(offset + step.times);
            }
        }
        Cuts(cuts)
    }

    /// The steps of `test` after its reset.
    pub fn pieces(&self, space: &mut Space, suite: &Suite, test: &Test) -> Vec<Intent> {
        if suite.calls(test).all(|call| call.times == 1) {
            return plan::along(&test.route, test, suite.classes[test.class].operation).collect();
        }
        let mut pieces = Vec::new();
        for Placed { step, mut before, run, offset } in placed(space, suite, test) {
            let ends = match self.0.get(&run).filter(|_| step.times > MAX_CUT_THROUGHOUT) {
                Some(cuts) => {
                    cuts.range(offset + 1..offset + step.times).map(|it| it - offset).collect()
                }
                None => (1..step.times).collect_vec(),
            };
            let mut made = 0;
            for end in ends {
                let Some(after) = space.after_calls(&before, run.0, end - made) else { break };
                pieces.push(Intent {
                    times: end - made,
                    planned: Some(after.clone()),
                    ..step.clone()
                });
                (before, made) = (after, end);
            }
            pieces.push(Intent { times: step.times - made, ..step });
        }
        pieces
    }
}

fn placed(space: &mut Space, suite: &Suite, test: &Test) -> Vec<Placed> {
    let (mut all, mut before) = (Vec::<Placed>::new(), test.route.start.clone());
    for step in plan::along(&test.route, test, suite.classes[test.class].operation) {
        let call = space.number(step.stimulus.as_ref().expect("a route has no reset"));
        let (run, offset) = match all.last().filter(|last| last.run.0 == call) {
            Some(last) => (last.run.clone(), last.offset + last.step.times),
            None => {
                let values = space.footprint(call).all.iter().map(|&it| before[it].clone());
                ((call, values.collect()), 0)
            }
        };
        let after = step.planned.clone().unwrap_or_else(|| before.clone());
        all.push(Placed { step, before: std::mem::replace(&mut before, after), run, offset });
    }
    all
}
