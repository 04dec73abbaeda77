//! Records a device that has no clock of its own to tell, by the host's.

use std::time::{Duration, Instant};

use hil_bind::{Answer, Event, Malformed};
use hil_link::RigError;
use hil_model::Value;

use crate::recording::{Cue, Entry, Happening, Moment, Recording};
use crate::step::{Action, End};

/// The pause between two readings. A change is timed to within this and one reading.
const PAUSE: Duration = Duration::from_millis(2);
/// How often the state is read again because an event came meanwhile.
const REREADINGS: usize = 8;

/// Why a device has not done what it was asked.
#[derive(Debug)]
pub enum Setback {
    Ended(End),
    Malformed(Malformed),
    Rig(RigError),
}

impl From<RigError> for Setback {
    fn from(error: RigError) -> Setback {
        Setback::Rig(error)
    }
}

/// What a [`HostClock`] needs of a device.
pub trait Polled {
    /// Returns as soon as the device has answered. It does not wait for any outcome.
    fn act(&mut self, action: &Action) -> Result<Answer, Setback>;

    /// Reads the observable variables. It ends with [`End::Stopped`] if the run has been stopped.
    fn observe(&mut self) -> Result<Vec<Value>, Setback>;

    /// The events that have come since the last call, in order, during `act` and `observe` too.
    /// With none, it waits up to `patience` for one.
    fn events(&mut self, patience: Duration) -> Result<Vec<Event>, Setback> {
        std::thread::sleep(patience);
        Ok(Vec::new())
    }
}

/// Implements [`Target::record`](crate::Target::record) for a [`Polled`] device.
///
/// Each entry has the whole span in which it may have happened, so a slow link or a busy host
/// makes times less exact, and never wrong.
#[derive(Clone, Debug, Default)]
pub struct HostClock {
    reset_at: Option<Instant>,
    /// No event that is still to be taken came before this.
    quiet_us: u64,
    shown: Option<Vec<Value>>,
}

impl HostClock {
    pub fn record(&mut self, device: &mut impl Polled, cue: &Cue) -> Result<Recording, RigError> {
        let mut entries = Vec::new();
        let end = match self.follow(device, cue, &mut entries) {
            Ok(()) => End::Done,
            Err(Setback::Ended(end)) => end,
            Err(Setback::Malformed(malformed)) => {
                let at = Moment::at(self.now_us());
                entries.push(Entry { at, what: Happening::Malformed(malformed) });
                End::Done
            }
            Err(Setback::Rig(error)) => return Err(error),
        };
        Ok(Recording { entries, is_continuous: false, is_real_time: true, end, logs: Vec::new() })
    }

    fn follow(
        &mut self,
        device: &mut impl Polled,
        cue: &Cue,
        entries: &mut Vec<Entry>,
    ) -> Result<(), Setback> {
        let mut until_us = cue.until_us;
        if let Some(action) = &cue.action {
            until_us += self.act(device, action, entries)?;
        }
        let mut has_news = false;
        loop {
            let began_us = self.now_us();
            has_news |= self.read(device, entries)?;
            if began_us >= until_us || (has_news && cue.ends_early) {
                return Ok(());
            }
            let left = Duration::from_micros(until_us.saturating_sub(self.now_us()));
            has_news |= self.listen(device, left.min(PAUSE), entries)?;
        }
    }

    /// Returns when the device answered.
    fn act(
        &mut self,
        device: &mut impl Polled,
        action: &Action,
        entries: &mut Vec<Entry>,
    ) -> Result<u64, Setback> {
        if *action == Action::Reset {
            // They belong to a test that is over.
            device.events(Duration::ZERO)?;
        } else {
            self.listen(device, Duration::ZERO, entries)?;
        }
        let began = Instant::now();
        let answer = device.act(action)?;
        if *action == Action::Reset {
            *self = HostClock { reset_at: Some(began), ..HostClock::default() };
        }
        let at = Moment { earliest_us: self.micros(began), latest_us: self.now_us() };
        entries.push(Entry { at, what: Happening::Acted(answer) });
        Ok(at.latest_us)
    }

    /// Returns whether there were events.
    fn listen(
        &mut self,
        device: &mut impl Polled,
        patience: Duration,
        entries: &mut Vec<Entry>,
    ) -> Result<bool, Setback> {
        let began_us = self.now_us();
        let events = device.events(patience)?;
        let at = Moment { earliest_us: self.quiet_us, latest_us: self.now_us() };
        self.quiet_us = began_us;
        let has_any = !events.is_empty();
        entries.extend(events.into_iter().map(|it| Entry { at, what: Happening::Event(it) }));
        Ok(has_any)
    }

    /// Returns whether there were events, or the state has changed.
    fn read(
        &mut self,
        device: &mut impl Polled,
        entries: &mut Vec<Entry>,
    ) -> Result<bool, Setback> {
        for rereadings in 0..REREADINGS {
            let earliest_us = self.now_us();
            let state = device.observe()?;
            let at = Moment { earliest_us, latest_us: self.now_us() };
            // Nothing tells whether the state is the one before such an event, or after it.
            if !self.listen(device, Duration::ZERO, entries)? {
                let has_changed = self.shown.replace(state.clone()).as_ref() != Some(&state);
                entries.push(Entry { at, what: Happening::Shown(state) });
                return Ok(has_changed || rereadings > 0);
            }
        }
        Ok(true)
    }

    fn now_us(&self) -> u64 {
        self.micros(Instant::now())
    }

    fn micros(&self, instant: Instant) -> u64 {
        self.reset_at.map_or(0, |reset_at| (instant - reset_at).as_micros() as u64)
    }
}
