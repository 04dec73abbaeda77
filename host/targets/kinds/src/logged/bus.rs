//! A recording of a CAN bus, with the signals and the diagnosis on it.

use std::collections::BTreeMap;

use super::diagnosis::Diagnosis;
use super::dump::{Entry, Line, Recording};
use super::signals::Signals;
use super::traffic::{Format, Mistake, Stamped};
use crate::mapping::Mapping;
use crate::protocols::can::Can;
use crate::protocols::can::frame::Id;
use crate::protocols::uds::Uds;

pub struct BusLog<'a> {
    recording: Recording,
    /// The seconds so far, where each line has only those since the last.
    seconds: f64,
    only: Option<String>,
    /// Where each id that the mapping knows has been seen.
    channels: BTreeMap<Id, String>,
    signals: Vec<Signals<'a>>,
    diagnoses: Vec<Diagnosis<'a>>,
}

impl<'a> BusLog<'a> {
    pub fn new(mapping: &'a Mapping, only: Option<String>, starts_anywhere: bool) -> Self {
        BusLog {
            recording: Recording::default(),
            seconds: 0.0,
            only,
            channels: BTreeMap::new(),
            signals: mapping
                .speaking::<Can>()
                .map(|(number, can)| Signals::new(number, can, starts_anywhere))
                .collect(),
            diagnoses: mapping
                .speaking::<Uds>()
                .map(|(number, uds)| Diagnosis::new(number, uds))
                .collect(),
        }
    }

    pub fn is_start(text: &str) -> bool {
        let mut recording = Recording::default();
        text.lines().any(|line| matches!(recording.line(line.trim()), Line::Frame(_)))
    }
}

impl Format for BusLog<'_> {
    fn connections(&self) -> Vec<usize> {
        self.signals
            .iter()
            .map(|it| it.connection)
            .chain(self.diagnoses.iter().map(|it| it.connection))
            .collect()
    }

    fn line(&mut self, line: u64, text: &str, out: &mut dyn FnMut(Stamped)) -> Result<(), Mistake> {
        let (text, mut sum) = (text.trim(), None);
        if self.recording.is_relative {
            self.seconds +=
                text.split_whitespace().next().and_then(|it| it.parse().ok()).unwrap_or(0.0);
            sum = Some(format!("{:.6}", self.seconds));
        }
        let Entry { time, channel, frame } = match self.recording.line(text) {
            Line::Frame(entry) if self.only.as_ref().is_none_or(|it| it == entry.channel) => entry,
            Line::Frame(_) | Line::Other => return Ok(()),
            Line::Damaged => {
                let help = "complete the line, or remove it if the logger was cut off";
                return Err(("this is not a whole frame".to_owned(), help.to_owned()));
            }
        };
        let (time, mut is_known) = (sum.as_deref().unwrap_or(time), false);
        let mut out = |traffic| out(Stamped { line, time, traffic });
        self.signals.iter_mut().for_each(|it| is_known |= it.take(&frame, &mut out));
        self.diagnoses.iter_mut().for_each(|it| is_known |= it.take(&frame, &mut out));
        match is_known.then(|| self.channels.entry(frame.id).or_insert_with(|| channel.to_owned()))
        {
            Some(first) if first != channel => Err((
                format!("the id {} is on {first}, and on {channel} too", frame.id),
                "say which is the device's, with `--channel`".to_owned(),
            )),
            _ => Ok(()),
        }
    }
}
