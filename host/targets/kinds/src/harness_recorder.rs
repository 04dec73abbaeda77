//! Turns cues into steps for our harness, and its entries into the model's values.

use hil_bind::{Answer, Defect, Interface, Malformed};
use hil_link::recording::{self, Kind, Setup};
use hil_link::{Recorded, Terms};

use crate::recording::{Cue, Entry, Happening, Moment, Recording};
use crate::step::{Action, End};

/// What the entries of one recording build on.
#[derive(Default)]
pub struct Recorder {
    now_us: u64,
    state: Vec<u8>,
    is_real_time: bool,
    /// The end of the last stall that was the controller's own doing. Nothing showed sooner.
    busy_until_us: u64,
}

impl Recorder {
    pub fn terms(&self, cue: &Cue, interface: &Interface) -> Terms {
        let tolerance_us = interface.demands.time.as_ref().map_or(0, |time| time.tolerance_us);
        // A few such gaps in a row still leave the controller within the tolerance.
        let gap_us = (tolerance_us / 4).try_into().unwrap_or(u32::MAX);
        let since_us = if cue.action.is_some() { 0 } else { self.now_us };
        let recorded = Recorded {
            cue: recording::Cue { until_us: cue.until_us as u32, ends_early: cue.ends_early },
            setup: Setup { clock_ms: cue.clock_ms, gap_us },
            longest_us: cue.until_us.saturating_sub(since_us),
        };
        Terms { recorded: Some(recorded), ..Terms::default() }
    }

    /// A board that `is_physical` has its processor to itself, so only the link can excuse a stall.
    pub fn read(
        &mut self,
        cue: &Cue,
        entries: &[hil_link::Entry],
        interface: &Interface,
        is_physical: bool,
    ) -> Recording {
        let reset = entries.iter().rposition(|entry| matches!(entry.kind, Kind::Reset { .. }));
        let entries = entries[reset.unwrap_or(0)..].iter();
        let entries =
            entries.filter_map(|it| self.entry(cue, it, interface, is_physical)).collect();
        let is_real_time = self.is_real_time;
        Recording { entries, is_continuous: true, is_real_time, end: End::Done, logs: Vec::new() }
    }

    fn entry(
        &mut self,
        cue: &Cue,
        &recording::Entry { at_us, span_us, kind, ref bytes }: &hil_link::Entry,
        interface: &Interface,
        is_physical: bool,
    ) -> Option<Entry> {
        if let Kind::Reset { is_real_time } = kind {
            *self = Recorder { is_real_time, ..Recorder::default() };
        }
        self.now_us += u64::from(at_us.wrapping_sub(self.now_us as u32));
        let since_us = self.now_us.saturating_sub(span_us.into());
        let earliest_us =
            if kind == Kind::Call { since_us } else { since_us.max(self.busy_until_us) };
        let what = match kind {
            Kind::Stall if is_physical => {
                self.busy_until_us = self.now_us;
                return None;
            }
            Kind::Stall | Kind::Holdup => Ok(Happening::Stalled),
            Kind::Reset { .. } => Ok(Happening::Acted(Answer::None)),
            Kind::Call => answer(cue, bytes, interface).map(Happening::Acted),
            Kind::Event(number) => {
                interface.decode_event(number as u16, bytes).map(Happening::Event)
            }
            Kind::State(kept) => {
                self.state.truncate(kept as usize);
                self.state.extend(bytes);
                interface.decode_state(&self.state).map(Happening::Shown)
            }
        };
        let at = Moment { earliest_us, latest_us: self.now_us };
        Some(Entry { at, what: what.unwrap_or_else(Happening::Malformed) })
    }
}

fn answer(cue: &Cue, bytes: &[u8], interface: &Interface) -> Result<Answer, Malformed> {
    match &cue.action {
        Some(Action::Call(operation, _)) => interface.decode_answer(Some(*operation), bytes),
        Some(Action::Inject(_)) => Ok(Interface::injection_answer(bytes)),
        _ => Err(Malformed { name: None, defect: Defect::Unreadable }),
    }
}
