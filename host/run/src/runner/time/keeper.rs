//! A target that takes the model's steps, those of time and of the controller's own among them.

use std::sync::Arc;

use hil_bind::{Interface, Time};
use hil_target::{Action, End, Log, Ran, RigError, Step, Target, TargetInfo};

use super::pace::clock_ms;
use super::plan::{Executor, Plan};
use super::rules::{Memory, Rules};
use super::watcher::{Halt, Observed, Watcher};

/// How often a test is tried that has been [blocked](super::blocking), or whose call has come too
/// late. Each try sends that call twice as much sooner.
const TRIES: u32 = 6;

/// Every step that it passes has been judged, with all that the controller did meanwhile.
pub struct Timekeeper {
    target: Box<dyn Target>,
    interface: Arc<Interface>,
    time: Arc<Time>,
    is_armed: bool,
    memory: Memory,
    observed: Observed,
    plan: Plan,
    doubt: Option<String>,
    /// The steps since the last reset, which is the first.
    history: Vec<Step>,
    clock_ms: u32,
}

/// How far one try at the history came.
struct Attempt {
    passed: usize,
    halt: Option<Halt>,
    logs: Vec<String>,
    /// How much sooner than they must be its calls were sent.
    lead_us: u64,
}

impl Timekeeper {
    pub fn new(
        target: Box<dyn Target>,
        interface: &Interface,
        time: &Time,
        is_armed: bool,
    ) -> Self {
        Timekeeper {
            target,
            interface: Arc::new(interface.clone()),
            time: Arc::new(time.clone()),
            is_armed,
            memory: Memory::new(time),
            observed: Observed::default(),
            plan: Plan::default(),
            doubt: None,
            history: Vec::new(),
            clock_ms: 0,
        }
    }

    /// Runs the history from `start` on. Its last step has passed once nothing wrong has followed.
    fn attempt(
        &mut self,
        start: usize,
        clock_ms: u32,
        lead_us: u64,
        may_try_again: bool,
    ) -> Attempt {
        let can_refuse = self.target.info().can_refuse;
        let mut rules = Rules::new(&self.time, &self.interface, can_refuse, &mut self.memory);
        rules.doubt = self.doubt.take();
        let (target, observed) = (&mut *self.target, &mut self.observed);
        let watcher = Watcher { target, rules, observed, watch: None, logs: Vec::new() };
        let (plan, is_armed) = (&mut self.plan, self.is_armed);
        let mut executor = Executor { watcher, plan, is_armed, clock_ms, lead_us, may_try_again };
        let mut passed = start;
        let halt = follow(&mut executor, &self.history, &mut passed).err();
        let is_shown = !matches!(halt, None | Some(Halt::Ended(End::Reported(_))));
        let trail = if is_shown { executor.watcher.trail().to_vec() } else { Vec::new() };
        self.doubt = executor.watcher.rules.doubt;
        Attempt { passed, halt, logs: [executor.watcher.logs, trail].concat(), lead_us }
    }

    /// Runs the steps that have been added to the history from `start` on.
    fn run_test(&mut self, start: usize) -> Attempt {
        // What has been reported cannot be counted on to come again.
        let can_repeat = self.history[..start].iter().all(|step| step.expect.is_some());
        let mut tries_left = if can_repeat { TRIES - 1 } else { 0 };
        let mut attempt = self.attempt(start, self.clock_ms, 0, tries_left > 0);
        let mut lead_us =
            self.time.tolerance_us + self.time.tick.as_ref().map_or(0, |it| it.unit_us);
        while tries_left > 0 && matches!(attempt.halt, Some(Halt::Missed(_))) {
            // By the harness's clock nothing is left to chance.
            tries_left = if self.observed.is_real_time { tries_left - 1 } else { 0 };
            attempt = self.attempt(0, self.clock_ms, lead_us, tries_left > 0);
            lead_us *= 2;
        }
        if let Some(Halt::Ended(End::Nonconforming(_, how))) = &mut attempt.halt
            && can_repeat
            && self.clock_ms != 0
            && self.observed.is_continuous
        {
            let control = self.attempt(0, 0, 0, false);
            match control.halt {
                Some(Halt::Ended(End::Nonconforming(..))) => return control,
                None => {
                    let bits = if self.clock_ms > u16::MAX.into() { 32 } else { 16 };
                    how.account += &format!(
                        "\nthe harness's clock started at {} ms, to wrap in {bits} bits; from 0, the test passes",
                        self.clock_ms
                    );
                }
                Some(_) => {}
            }
        }
        if can_repeat { self.checked_for_blocking(attempt) } else { attempt }
    }

    /// The attempt, unless it needed to be excused for a stall, and so does every other at that step.
    fn checked_for_blocking(&mut self, mut attempt: Attempt) -> Attempt {
        let Some((step, mut end)) = self.excused_failure(&attempt) else { return attempt };
        for _ in 1..TRIES {
            attempt = self.attempt(0, self.clock_ms, attempt.lead_us, false);
            match self.excused_failure(&attempt) {
                Some(again) if again.0 == step => end = again.1,
                _ => return attempt,
            }
        }
        Attempt { passed: step, halt: Some(Halt::Ended(end)), ..attempt }
    }

    fn excused_failure(&mut self, attempt: &Attempt) -> Option<(usize, End)> {
        let is_excused =
            matches!(attempt.halt, None | Some(Halt::Missed(_) | Halt::Ended(End::Diverged(_))));
        self.observed.blocking.failure.take().filter(|_| is_excused)
    }
}

fn follow(executor: &mut Executor, steps: &[Step], passed: &mut usize) -> Result<(), Halt> {
    // Someone who makes one call at a time has not come to the end of a test.
    let is_whole = steps.len() - *passed > 1;
    while *passed < steps.len() {
        executor.watcher.observed.step = *passed;
        let report = executor.step(&steps[*passed..], passed)?;
        match steps.get(*passed + 1) {
            Some(next) => executor.pause_before(next)?,
            None => {
                executor.await_due()?;
                if is_whole && report.is_none() {
                    executor.finish()?;
                }
            }
        }
        if let Some(observation) = report {
            return Err(Halt::Ended(End::Reported(Ok(observation))));
        }
        *passed += 1;
    }
    Ok(())
}

impl Target for Timekeeper {
    fn info(&self) -> &TargetInfo {
        self.target.info()
    }

    fn run(&mut self, steps: &[Step], progress: &mut dyn FnMut(usize)) -> Result<Ran, RigError> {
        let mut ran = Ran { passed: 0, end: End::Done, logs: Vec::new() };
        for test in steps.chunk_by(|_, next| next.action != Action::Reset) {
            if test[0].action == Action::Reset {
                self.history.clear();
                self.clock_ms = clock_ms(&self.time, &self.interface, test);
            }
            let start = self.history.len();
            self.history.extend_from_slice(test);
            let Attempt { passed, halt, logs, .. } = self.run_test(start);
            ran.logs.extend(logs.into_iter().map(|text| Log { step: ran.passed, text }));
            ran.passed += passed.saturating_sub(start);
            progress(ran.passed);
            ran.end = match halt {
                None => continue,
                Some(Halt::Rig(error)) => return Err(error),
                Some(Halt::Ended(end)) => end,
                Some(Halt::Missed(divergence)) => End::Diverged(divergence),
            };
            if !matches!(ran.end, End::Reported(_) | End::Stopped) {
                // The verdict stands. If the target is lost, its next use or its closing says so.
                let _ = self.target.make_safe();
            }
            break;
        }
        Ok(ran)
    }

    fn restart(&mut self) -> Result<bool, RigError> {
        self.target.restart()
    }

    fn make_safe(&mut self) -> Result<(), RigError> {
        self.target.make_safe()
    }

    fn close(self: Box<Self>) -> Result<Option<String>, RigError> {
        self.target.close()
    }
}
