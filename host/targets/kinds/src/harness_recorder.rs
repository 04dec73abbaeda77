//! Turns cues into steps for our harness, and its entries into the model's values.

use hil_bind::{Answer, Defect, Interface, Malformed};
use hil_link::recording::{self, Kind, Setup};
use hil_link::{Client, Recorded, Terms};

use crate::recording::{Cue, Entry, Happening, Moment, Recording};
use crate::step::{Action, End};

/// What the entries of one recording build on.
#[derive(Default)]
pub struct Recorder {
    now_us: u64,
    state: Vec<u8>,
    is_real_time: bool,
    last_stall: Moment,
    /// What [`Client::time_without_core`] gave after the last recording.
    without_core_us: u64,
    /// By how much that had grown during it.
    held_up_us: u64,
    /// So much of the next stalls can be put down to the computer.
    excused_us: u64,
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

    pub fn read(
        &mut self,
        cue: &Cue,
        entries: &[hil_link::Entry],
        interface: &Interface,
        client: &Client,
    ) -> Recording {
        let reset = entries.iter().rposition(|entry| matches!(entry.kind, Kind::Reset { .. }));
        if let Some(Kind::Reset { is_real_time }) = reset.map(|at| entries[at].kind) {
            (self.now_us, self.is_real_time, self.last_stall) =
                (0, is_real_time, Moment::default());
        }
        if self.is_real_time {
            // A stall at the very end of a recording is reported in the next.
            let left_us = self.excused_us.min(self.held_up_us);
            self.held_up_us = self.held_up_us(client);
            self.excused_us = self.held_up_us.saturating_add(left_us);
        }
        let entries = entries[reset.unwrap_or(0)..].iter();
        let entries = entries.map(|it| self.entry(cue, it, interface)).collect();
        let is_real_time = self.is_real_time;
        Recording { entries, is_continuous: true, is_real_time, end: End::Done, logs: Vec::new() }
    }

    /// For how long the computer may have held the target up since the last recording.
    fn held_up_us(&mut self, client: &Client) -> u64 {
        match client.time_without_core().map(|it| it.as_micros() as u64) {
            Some(total_us) => {
                let before_us = std::mem::replace(&mut self.without_core_us, total_us);
                // A process that was started again counts from 0.
                total_us.checked_sub(before_us).unwrap_or(total_us)
            }
            None if client.info().physical => 0,
            None => u64::MAX,
        }
    }

    fn entry(
        &mut self,
        cue: &Cue,
        &recording::Entry { at_us, span_us, kind, ref bytes }: &hil_link::Entry,
        interface: &Interface,
    ) -> Entry {
        self.now_us += u64::from(at_us.wrapping_sub(self.now_us as u32));
        let what = match kind {
            Kind::Stall if u64::from(span_us) > self.excused_us => Ok(Happening::Blocked),
            Kind::Stall => {
                self.excused_us -= u64::from(span_us);
                Ok(Happening::Stalled)
            }
            Kind::Holdup => Ok(Happening::Stalled),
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
        let at = self.moment(kind, span_us);
        Entry { at, what: what.unwrap_or_else(Happening::Malformed) }
    }

    /// When the entry that has just been read may have happened.
    fn moment(&mut self, kind: Kind, span_us: u32) -> Moment {
        let earliest_us = self.now_us.saturating_sub(span_us.into());
        let at = Moment { earliest_us, latest_us: self.now_us };
        match kind {
            Kind::Stall | Kind::Holdup => self.last_stall = at,
            // The controller knows the time from its last cycle, which may have been before the stall.
            Kind::Call if earliest_us <= self.last_stall.latest_us => {
                return at.hull(self.last_stall);
            }
            _ => {}
        }
        at
    }
}

fn answer(cue: &Cue, bytes: &[u8], interface: &Interface) -> Result<Answer, Malformed> {
    match &cue.action {
        Some(Action::Call(operation, _)) => interface.decode_answer(Some(*operation), bytes),
        Some(Action::Inject(_)) => Ok(Interface::injection_answer(bytes)),
        _ => Err(Malformed { name: None, defect: Defect::Unreadable }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_straight_after_a_stall_may_count_from_before_it() {
        let mut recorder = Recorder { now_us: 54_000, ..Recorder::default() };
        recorder.moment(Kind::Stall, 3_000);
        assert_eq!(
            recorder.moment(Kind::Call, 0),
            Moment { earliest_us: 51_000, latest_us: 54_000 }
        );
        recorder.now_us = 55_000;
        assert_eq!(recorder.moment(Kind::Call, 0), Moment::at(55_000));
    }
}
