//! The frames that `hil` sends: once, or cyclically with the values last written.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;

use super::frame::Frame;
use super::node::Schedule;
use super::plan::Can;

pub struct Sender {
    can: Arc<Can>,
    /// By the index of the message.
    outputs: BTreeMap<usize, Output>,
    /// They go out before any other.
    urgent: Vec<Frame>,
}

struct Output {
    bits: Vec<u64>,
    /// The settings of its multiplexers, which take turns.
    pages: Vec<Vec<(usize, u64)>>,
    count: u64,
    due: Option<Instant>,
}

impl Sender {
    pub fn new(can: Arc<Can>) -> Sender {
        let sent = can.usage.iter().filter(|it| it.1.is_sent).map(|(&message, usage)| {
            let writes =
                can.writes.iter().filter(|it| it.message == message && !it.page.is_empty());
            let pages = writes.map(|it| it.page.clone()).unique().collect();
            let due = usage.is_background.then(Instant::now);
            (message, Output { bits: usage.initial.clone(), pages, count: 0, due })
        });
        Sender { outputs: sent.collect(), can, urgent: Vec::new() }
    }

    /// Queues a frame with these bits in its signals, and returns it.
    pub fn write(&mut self, message: usize, changes: &[(usize, u64)]) -> Frame {
        let (usage, output) =
            (&self.can.usage[&message], self.outputs.get_mut(&message).expect("it is sent"));
        if usage.period.is_none() {
            output.bits.clone_from(&usage.initial);
        }
        output.due = usage.period.map(|period| Instant::now() + period);
        let frame = output.frame(&self.can, message, changes);
        self.urgent.push(frame.clone());
        frame
    }

    /// Queues each cyclic message with its initial values, and returns the frames.
    pub fn release(&mut self) -> Vec<Frame> {
        let (can, mut frames) = (Arc::clone(&self.can), Vec::new());
        for (&message, usage) in can.usage.iter().filter(|it| it.1.is_sent && it.1.period.is_some())
        {
            let initial = usage.initial.iter().copied().enumerate().collect_vec();
            let pages = self.outputs[&message].pages.clone();
            for page in pages.iter().pad_using(1, |_| const { &Vec::new() }) {
                frames.push(self.write(message, &[&initial[..], page].concat()));
            }
        }
        frames
    }
}

impl Output {
    fn frame(&mut self, can: &Can, index: usize, changes: &[(usize, u64)]) -> Frame {
        changes.iter().for_each(|&(signal, bits)| self.bits[signal] = bits);
        let message = &can.database.messages[index];
        let mut frame = message.frame(&self.bits);
        can.usage[&index].protection.seal(message, &mut frame, self.count);
        self.count += 1;
        frame
    }
}

impl Schedule for Sender {
    fn due(&mut self, now: Instant) -> (Vec<Frame>, Option<Instant>) {
        let mut frames = std::mem::take(&mut self.urgent);
        for (&message, output) in &mut self.outputs {
            let Some((due, period)) =
                output.due.zip(self.can.usage[&message].period).filter(|it| it.0 <= now)
            else {
                continue;
            };
            let page = output.pages.get(output.count as usize % output.pages.len().max(1)).cloned();
            frames.push(output.frame(&self.can, message, &page.unwrap_or_default()));
            // After a stall, the frames that were missed are not made up for.
            output.due = Some(if due + period > now { due + period } else { now + period });
        }
        (frames, self.outputs.values().filter_map(|output| output.due).min())
    }
}
