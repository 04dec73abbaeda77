//! The frames of a DBC file's messages, as traffic.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::traffic::{Sent, Traffic};
use crate::mapping::Address;
use crate::protocols::can::Can;
use crate::protocols::can::frame::Frame;
use crate::protocols::can::receiver::Receiver;

pub struct Signals<'a> {
    pub connection: usize,
    can: &'a Can,
    receiver: Receiver,
    /// The last bits of each signal that is sent cyclically. Only a change in them is a call.
    inputs: BTreeMap<(usize, usize), u64>,
    /// The actions that the last request may have been, and its count.
    unanswered: (Vec<usize>, Option<u64>),
}

impl<'a> Signals<'a> {
    pub fn new(connection: usize, can: &'a Can, starts_anywhere: bool) -> Self {
        let initial =
            can.usage.iter().filter(|_| !starts_anywhere).flat_map(|(&message, usage)| {
                usage
                    .initial
                    .iter()
                    .enumerate()
                    .map(move |(signal, &bits)| ((message, signal), bits))
            });
        Signals {
            connection,
            can,
            receiver: Receiver::default(),
            inputs: initial.collect(),
            unanswered: (Vec::new(), None),
        }
    }

    /// Says whether the mapping knows the frame's id.
    pub fn take(&mut self, frame: &Frame, out: &mut dyn FnMut(Traffic)) -> bool {
        let (can, connection) = (self.can, self.connection);
        let Some((&index, usage)) =
            can.usage.iter().find(|it| can.database.messages[*it.0].id == frame.id)
        else {
            return false;
        };
        let address = |index| Address { connection, index };
        if usage.is_sent {
            self.request(index, frame, out);
        } else if let Ok(news) = self.receiver.take(can, frame) {
            let (actions, count) = &self.unanswered;
            let reply = |&action: &usize| {
                Some((
                    address(action),
                    Ok(can.writes[action].answer.as_ref()?.decode(&can.database, frame, *count)?),
                ))
            };
            let replies = actions.iter().filter_map(reply).collect_vec();
            if !replies.is_empty() {
                self.unanswered.0.clear();
                out(Traffic::Answered(replies));
            }
            news.events
                .into_iter()
                .for_each(|(event, fields)| out(Traffic::Event(address(event), fields)));
            out(Traffic::Read(
                news.readings.into_iter().map(|(reading, raw)| (address(reading), raw)).collect(),
            ));
        }
        true
    }

    fn request(&mut self, index: usize, frame: &Frame, out: &mut dyn FnMut(Traffic)) {
        let (can, message, usage) =
            (self.can, &self.can.database.messages[index], &self.can.usage[&index]);
        if !usage.protection.is_whole(message, frame) {
            return;
        }
        let bits = (0..message.signals.len())
            .map(|signal| message.read(signal, &frame.data))
            .collect_vec();
        let has_changed = |(signal, now): (usize, &Option<u64>)| {
            now.is_some_and(|now| {
                self.inputs.insert((index, signal), now).is_some_and(|old| old != now)
            })
        };
        let changes = bits.iter().enumerate().map(has_changed).collect_vec();
        // One cyclic frame may make several calls. Those that change the same signal are one.
        let mut groups: BTreeMap<Option<usize>, Vec<Sent>> = BTreeMap::new();
        for (action, write) in can.writes.iter().enumerate().filter(|it| it.1.message == index) {
            let signals = || write.signals.iter().map(|it| it.0);
            let values =
                signals().map(|it| Some(message.signals[it].value(bits[it]?, true))).collect();
            let change = signals().filter(|&it| changes[it] && usage.period.is_some()).min();
            if let Some(values) =
                Option::filter(values, |_| change.is_some() || usage.period.is_none())
            {
                let at = Address { connection: self.connection, index: action };
                groups.entry(change).or_default().push(Sent {
                    at,
                    values,
                    has_reply: write.answer.is_some(),
                });
            }
        }
        if usage.period.is_none() {
            let actions = groups.entry(None).or_default().iter().map(|it| it.at.index).collect();
            self.unanswered = (actions, usage.protection.count(message, frame));
        }
        groups
            .into_values()
            .for_each(|sent| out(Traffic::Sent(format!("{} {frame}", message.name), sent)));
    }
}
