//! Gives a target its cues, and shows the monitor what comes back.

use hil_bind::{Answer, Observation};
use hil_model::{Effect, State};
use hil_target::{
    Action, Cue, Divergence, End, Entry, Happening, Moment, Nonconformance, Reading, RigError,
    Target, Watch,
};

use super::account::{ms, spelled};
use super::blocking::Blocking;
use super::monitor::{Judged, Monitor};
use super::position::Call;
use super::rules::Rules;

/// The longest that a test may wait where the settings say nothing: by the harness's clock, and in real time.
const LONGEST_US: [u64; 2] = [3_600_000_000, 120_000_000];
/// A harness counts 32 bits of microseconds, so a longer wait is made in parts.
const LONGEST_CUE_US: u64 = 1 << 30;
/// So many of the last things that happened are shown with a failure.
const TRAIL: usize = 12;

/// Why a test goes no further.
pub enum Halt {
    Ended(End),
    /// A call came too late for the state that it was meant for. Another try may be in time.
    Missed(Divergence),
    Rig(RigError),
}

impl From<RigError> for Halt {
    fn from(error: RigError) -> Halt {
        Halt::Rig(error)
    }
}

/// All that is known of the controller since its last reset.
#[derive(Default)]
pub struct Observed {
    pub monitor: Monitor,
    pub blocking: Blocking,
    /// The index of the step that is under way.
    pub step: usize,
    pub now_us: u64,
    pub is_real_time: bool,
    /// Only our harness records so, and only it has a clock to give.
    pub is_continuous: bool,
    /// The operations of the events that have come before their steps.
    pub events: Vec<usize>,
    /// To the last action.
    pub answer: Option<Answer>,
    /// The last time at which a delay could end, even one that has been cancelled.
    pub delays_end_us: u64,
    acted_us: u64,
    trail: Vec<String>,
}

pub struct Watcher<'a> {
    pub target: &'a mut dyn Target,
    pub rules: Rules<'a>,
    pub observed: &'a mut Observed,
    /// Holds readings to the invariant.
    pub watch: Option<Watch>,
    pub logs: Vec<String>,
}

impl Watcher<'_> {
    pub fn longest_us(&self) -> u64 {
        self.rules.time.longest_us.unwrap_or(LONGEST_US[usize::from(self.observed.is_real_time)])
    }

    /// Takes an action, and watches until its outcome is there and has held.
    pub fn act(&mut self, action: &Action, planned: &[State], clock_ms: u32) -> Result<(), Halt> {
        if *action == Action::Reset {
            (*self.observed, self.rules.doubt) = (Observed::default(), None);
        }
        let timing = self.rules.timing(action.operation());
        let until_us = u64::from(timing.deadline_us) + u64::from(timing.hold_us);
        self.record(
            Cue { action: Some(action.clone()), until_us, ends_early: false, clock_ms },
            planned,
        )
    }

    /// Lets time pass until so long after the reset, or by one cycle at least.
    pub fn wait(&mut self, until_us: u64, ends_early: bool) -> Result<(), Halt> {
        if until_us > self.longest_us() {
            let account = format!(
                "the test would take {}, and may take {}; bound the time in the model, or raise \
                 `longest_ms` under `binding.timing`",
                ms(until_us),
                ms(self.longest_us())
            );
            return Err(Halt::Ended(End::Diverged(Divergence::Undecided(account))));
        }
        loop {
            let now_us = self.observed.now_us;
            let part_us = until_us.clamp(now_us + 1, now_us + LONGEST_CUE_US);
            self.record(Cue { action: None, until_us: part_us, ends_early, clock_ms: 0 }, &[])?;
            if part_us >= until_us || self.observed.now_us < part_us {
                return Ok(());
            }
        }
    }

    /// What has happened last, with its times.
    pub fn trail(&self) -> &[String] {
        let trail = &self.observed.trail;
        &trail[trail.len().saturating_sub(TRAIL)..]
    }

    fn record(&mut self, mut cue: Cue, planned: &[State]) -> Result<(), Halt> {
        loop {
            let recording = self.target.record(&cue)?;
            self.logs.extend(recording.logs.into_iter().map(|log| log.text));
            self.observed.is_real_time = recording.is_real_time;
            self.observed.is_continuous = recording.is_continuous;
            for entry in recording.entries {
                self.take(entry, cue.action.as_ref(), planned, recording.is_continuous)?;
            }
            if recording.end != End::Done {
                return Err(Halt::Ended(recording.end));
            }
            let Observed { monitor, now_us, .. } = &*self.observed;
            let Some(until_us) = monitor.unsettled_until_us(&self.rules) else { return Ok(()) };
            cue =
                Cue { action: None, until_us: until_us.max(*now_us) + 1, ends_early: true, ..cue };
        }
    }

    fn take(
        &mut self,
        Entry { at, what }: Entry,
        action: Option<&Action>,
        planned: &[State],
        is_continuous: bool,
    ) -> Result<(), Halt> {
        self.observed.now_us = self.observed.now_us.max(at.latest_us);
        let judged = match (what, action) {
            (Happening::Malformed(malformed), _) => Err(End::Mismatch(Err(malformed))),
            (Happening::Stalled, _) => {
                let Observed { monitor, blocking, .. } = &mut *self.observed;
                let both = blocking.monitor.iter_mut().chain([monitor]);
                both.for_each(|it| it.stall(&self.rules, at));
                Ok(())
            }
            (Happening::Blocked, _) => {
                let Observed { monitor, blocking, .. } = &mut *self.observed;
                let excusing = (!self.target.info().physical).then_some(monitor);
                blocking.note(at, excusing.as_deref());
                excusing.into_iter().for_each(|it| it.stall(&self.rules, at));
                Ok(())
            }
            (Happening::Acted(answer), Some(action)) => self.acted(action, answer, at, planned),
            (Happening::Acted(_), None) => {
                Err(End::Rejected("the target acted unasked".to_owned()))
            }
            (Happening::Event(event), _) => {
                self.note(at, spelled(&self.rules, &event));
                self.observed.events.push(event.operation);
                self.judge(at, |monitor, rules, at| monitor.event(rules, &event, at))
            }
            (Happening::Shown(view), _) => self.shown(view, at, is_continuous),
        };
        let Observed { monitor, delays_end_us, .. } = &mut *self.observed;
        *delays_end_us = monitor.delays_end_us(&mut self.rules).unwrap_or(0).max(*delays_end_us);
        judged.map_err(Halt::Ended)
    }

    fn acted(
        &mut self,
        action: &Action,
        answer: Answer,
        at: Moment,
        planned: &[State],
    ) -> Result<(), End> {
        (self.observed.answer, self.observed.acted_us) = (Some(answer.clone()), at.latest_us);
        let states = match action {
            Action::Reset => self.rules.initial_states(),
            Action::Inject(_) if answer == Answer::Refused => {
                return Err(End::Mismatch(Ok(self.observation())));
            }
            Action::Inject(state) => vec![state.clone()],
            &Action::Call(operation, ref arguments) => {
                self.note(at, self.rules.model.printer().call(operation, arguments));
                let is_meant_invalid = planned.iter().any(|state| {
                    matches!(
                        self.rules.effect(state, operation, arguments),
                        Some(Effect::Unspecified(_))
                    )
                });
                let call =
                    Call { operation, arguments: arguments.clone(), answer, at, is_meant_invalid };
                return self.judge(at, |monitor, rules, _| monitor.call(rules, call.clone()));
            }
        };
        // Its timers start when the controller is up, which may take until the reset's deadline.
        let at = at.hull(at.after(self.rules.timing(None).deadline_us.into()));
        self.observed.monitor = Monitor::new(&mut self.rules, states, at);
        self.observed.blocking.monitor = None;
        Ok(())
    }

    fn shown(
        &mut self,
        view: Vec<hil_model::Value>,
        at: Moment,
        is_continuous: bool,
    ) -> Result<(), End> {
        let (model, printer) = (self.rules.model, self.rules.model.printer());
        let variables = self.rules.interface.observable().iter().map(|&at| model.variables[at]);
        let changed = itertools::izip!(variables, &self.observed.monitor.view, &view)
            .filter(|(_, before, after)| before != after)
            .map(|(it, _, value)| format!("{} = {}", model[it].name, printer.value_of(it, value)))
            .collect::<Vec<_>>();
        if !changed.is_empty() {
            self.note(at, changed.join(", "));
        }
        self.judge(at, |monitor, rules, at| monitor.reading(rules, &view, at, is_continuous))?;
        if self.observed.monitor.is_transient() && self.watch.as_ref().is_some_and(|it| !it(&view))
        {
            let at_us = at.latest_us.saturating_sub(self.observed.acted_us);
            let (observed, at_us) = (Ok(self.observation()), at_us.try_into().unwrap_or(u32::MAX));
            return Err(End::Forbidden(Reading { observed, at_us, glitch: None }));
        }
        Ok(())
    }

    /// Has each monitor judge something that has happened.
    fn judge(
        &mut self,
        at: Moment,
        judge: impl Fn(&mut Monitor, &mut Rules, Moment) -> Judged,
    ) -> Result<(), End> {
        let narrowed = self.observed.blocking.narrowed(at);
        let at = if self.target.info().physical { narrowed } else { at };
        judge(&mut self.observed.monitor, &mut self.rules, at).map_err(|how| self.failed(how))?;
        let Some(mut second) = self.observed.blocking.monitor.take() else { return Ok(()) };
        match judge(&mut second, &mut self.rules, narrowed) {
            Ok(()) => self.observed.blocking.monitor = Some(second),
            Err(mut how) => {
                self.observed.blocking.explain(&mut how);
                self.observed.blocking.failure = Some((self.observed.step, self.failed(how)));
            }
        }
        Ok(())
    }

    fn note(&mut self, at: Moment, what: String) {
        let trail = &mut self.observed.trail;
        if trail.len() == 2 * TRAIL {
            trail.drain(..TRAIL);
        }
        trail.push(format!("at {}: {what}", ms(at.latest_us)));
    }

    fn observation(&self) -> Observation {
        let Observed { monitor, answer, .. } = &*self.observed;
        let state = match monitor.positions.first() {
            Some(position) if monitor.view.is_empty() => self.rules.view(&position.state),
            _ => monitor.view.clone(),
        };
        Observation { state, answer: answer.clone().unwrap_or(Answer::None) }
    }

    /// It is no failure if the model may allow more than has been found.
    fn failed(&self, how: Box<Nonconformance>) -> End {
        match &self.rules.doubt {
            None => End::Nonconforming(Ok(self.observation()), how),
            Some(doubt) => {
                End::Diverged(Divergence::Undecided(format!("{}; but {doubt}", how.account)))
            }
        }
    }
}
