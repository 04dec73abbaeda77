//! The steps since the last reset, kept for a replay in little memory however many they are.

use crate::{Step, Terms};

#[derive(Default)]
pub(crate) struct History {
    runs: Vec<Run>,
    last: Option<Step>,
}

/// One action so many times, with an expectation whose bytes each go up by the same every time.
struct Run {
    first: Step,
    increments: Vec<u8>,
    times: usize,
}

impl History {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn clear(&mut self) {
        *self = History::default();
    }

    pub fn push(&mut self, step: Step) {
        let increments = self.last.as_ref().and_then(|last| increments(last, &step));
        match self.runs.last_mut().zip(increments) {
            Some((run, increments)) if run.times == 1 || run.increments == increments => {
                (run.increments, run.times) = (increments, run.times + 1);
            }
            _ => self.runs.push(Run { first: step.clone(), increments: Vec::new(), times: 1 }),
        }
        self.last = Some(step);
    }

    pub fn steps(&self) -> impl Iterator<Item = Step> {
        self.runs.iter().flat_map(|run| {
            (0..run.times).map(|earlier| {
                let mut step = run.first.clone();
                for (byte, increment) in step.expect.iter_mut().flatten().zip(&run.increments) {
                    *byte = byte.wrapping_add(increment.wrapping_mul(earlier as u8));
                }
                step
            })
        })
    }
}

/// `None` if the two differ in more than the values of the bytes that they expect. A watch is
/// made anew for each step, and is the same for all that have one.
fn increments(one: &Step, next: &Step) -> Option<Vec<u8>> {
    let terms = |it: &Step| Terms { watch: None, ..it.terms.clone() };
    let (old, new) = one.expect.as_ref().zip(next.expect.as_ref())?;
    let is_alike = one.action == next.action
        && terms(one) == terms(next)
        && one.terms.watch.is_some() == next.terms.watch.is_some()
        && old.len() == new.len();
    is_alike.then(|| old.iter().zip(new).map(|(old, new)| new.wrapping_sub(*old)).collect())
}
