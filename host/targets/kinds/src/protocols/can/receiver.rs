//! What the device's frames say. It does no I/O, and so reads recordings too.

use std::collections::BTreeMap;

use super::frame::{Frame, Id};
use super::plan::Can;
use crate::device::Fields;
use crate::mapping::Raw;

#[derive(Default)]
pub struct Receiver {
    /// The last count of each message that has a counter.
    counts: BTreeMap<Id, u64>,
    /// What the last frame had, for each event in a cyclic message.
    standing: BTreeMap<usize, Option<Fields>>,
}

#[derive(Default)]
pub struct News {
    /// Each with the number that the protocol gives it.
    pub readings: Vec<(usize, Raw)>,
    pub events: Vec<(usize, Fields)>,
}

/// Why a frame is no observation.
pub enum Rejection {
    Damaged,
    /// Its counter has not moved, so something has only repeated it.
    Stale,
}

impl Receiver {
    pub fn take(&mut self, can: &Can, frame: &Frame) -> Result<News, Rejection> {
        let mut news = News::default();
        for (&index, usage) in can.usage.iter().filter(|it| it.1.is_received) {
            let message = &can.database.messages[index];
            if message.id != frame.id {
                continue;
            } else if !usage.protection.is_whole(message, frame) {
                return Err(Rejection::Damaged);
            } else if let Some(count) = usage.protection.count(message, frame)
                && self.counts.insert(frame.id, count) == Some(count)
            {
                return Err(Rejection::Stale);
            }
            for (number, &((_, signal), snaps)) in
                can.readings.iter().enumerate().filter(|it| it.1.0.0 == index)
            {
                let bits = message.read(signal, &frame.data);
                news.readings
                    .extend(bits.map(|it| (number, message.signals[signal].value(it, snaps))));
            }
            for (number, event) in can.events.iter().enumerate().filter(|it| it.1.message == index)
            {
                let fields = event.decode(&can.database, frame);
                let is_old = usage.period.is_some()
                    && self.standing.insert(number, fields.clone()).as_ref() == Some(&fields);
                news.events.extend(fields.filter(|_| !is_old).map(|it| (number, it)));
            }
        }
        Ok(news)
    }

    /// A counter starts again with its device.
    pub fn forget_counts(&mut self) {
        self.counts.clear();
    }
}
