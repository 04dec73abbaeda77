//! Writes and reads a device's signals.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hil_link::{Link, RigError};
use itertools::Itertools;

use super::bus::{REPLAYS, Received};
use super::frame::Frame;
use super::node::{Member, lock};
use super::plan::Can;
use super::receiver::{Receiver, Rejection};
use super::sender::Sender;
use crate::device::{Connection, Entry, Fault, Notice, Reply, Site, Transcript};
use crate::mapping::Raw;

/// Receivers in vehicles commonly give a message up after as many cycles.
const STALE_CYCLES: u32 = 3;

pub struct Signals {
    can: Arc<Can>,
    member: Member,
    sender: Arc<Mutex<Sender>>,
    receiver: Receiver,
    transcript: Transcript,
    timeout: Duration,
    notices: Vec<Notice>,
    /// Evidence against the line, since the last request or reading began.
    damage: Option<String>,
    /// For each reading.
    arrivals: Vec<Arrivals>,
}

/// Measures a cycle time that the DBC file does not state.
#[derive(Clone, Default)]
struct Arrivals {
    span: Option<(Instant, Instant)>,
    gaps: u32,
}

impl Arrivals {
    fn note(&mut self, at: Instant) {
        self.gaps = self.gaps.saturating_add(self.span.is_some().into());
        self.span = Some((self.span.map_or(at, |it| it.0), at));
    }

    fn mean_gap(&self) -> Option<Duration> {
        self.span.and_then(|(first, last)| (last - first).checked_div(self.gaps))
    }
}

/// A frame that counts, with the values that it has for readings.
type Fresh = (Frame, Vec<(usize, Raw)>);

impl Signals {
    pub fn open(can: Arc<Can>, site: &Site) -> Result<Signals, RigError> {
        let sender = Arc::new(Mutex::new(Sender::new(Arc::clone(&can))));
        let received = can.usage.iter().filter(|it| it.1.is_received);
        let ids = received.map(|it| can.database.messages[*it.0].id).collect();
        let member = can.adapter.open(site)?.join(ids, sender.clone());
        Ok(Signals {
            timeout: site.timeout.unwrap_or(member.node.timeout),
            arrivals: vec![Arrivals::default(); can.readings.len()],
            can,
            member,
            sender,
            receiver: Receiver::default(),
            transcript: site.transcript.clone(),
            notices: Vec::new(),
            damage: None,
        })
    }

    fn take(&mut self, (at, received): (Instant, Received)) -> Result<Option<Fresh>, Fault> {
        let damage = match received {
            Received::Unsent(evidence) => return Err(Fault::Disturbed(evidence)),
            Received::Missed(evidence) => evidence,
            Received::Frame(frame) => match self.receiver.take(&self.can, &frame) {
                Err(Rejection::Stale) => return Ok(None),
                Err(Rejection::Damaged) => format!("{frame} has a wrong checksum"),
                Ok(news) => {
                    if !news.events.is_empty() {
                        self.transcript.add(Entry::Printed(self.describe(&frame)));
                    }
                    self.notices.extend(news.events.into_iter().map(|(event, fields)| Notice {
                        event,
                        fields,
                        at,
                    }));
                    news.readings.iter().for_each(|it| self.arrivals[it.0].note(at));
                    return Ok(Some((frame, news.readings)));
                }
            },
        };
        // A cyclic frame comes again, and an event does not.
        match self.can.events.is_empty() {
            true => self.damage = Some(damage),
            false => return Err(Fault::Disturbed(damage)),
        }
        Ok(None)
    }

    /// What has come so far is no answer, and no reading.
    fn catch_up(&mut self) -> Result<(), Fault> {
        self.member.drain()?.into_iter().try_for_each(|it| self.take(it).map(drop))?;
        self.damage = None;
        Ok(())
    }

    /// Offers each frame to `accept`, until that is content. After `limit`, only those that have come.
    fn wait<T>(
        &mut self,
        limit: Duration,
        mut accept: impl FnMut(&Self, Fresh) -> Option<T>,
    ) -> Result<Option<T>, Fault> {
        let until = Instant::now() + limit;
        while Instant::now() < until {
            let Some(received) = self.member.receive(until)? else { break };
            if let Some(found) = self.take(received)?.and_then(|fresh| accept(self, fresh)) {
                return Ok(Some(found));
            }
        }
        let mut found = None;
        for received in self.member.drain()? {
            let fresh = self.take(received)?;
            found = found.or_else(|| accept(self, fresh?));
        }
        Ok(found)
    }

    fn silence(&mut self, account: String) -> Fault {
        match self.damage.take() {
            Some(damage) => Fault::Disturbed(format!("{account}, and {damage}")),
            None => Fault::Silent(account),
        }
    }

    fn stale_after(&self, reading: usize) -> Duration {
        let usage = &self.can.usage[&self.can.readings[reading].0.0];
        usage
            .stale_after
            .unwrap_or(self.timeout + self.stated_cycle(reading).unwrap_or_default() * STALE_CYCLES)
    }

    /// A multiplexed signal is taken to share its message with the others in turn.
    fn stated_cycle(&self, reading: usize) -> Option<Duration> {
        let (index, signal) = self.can.readings[reading].0;
        let signals = &self.can.database.messages[index].signals;
        let pages = signals.iter().filter_map(|it| it.multiplexer.as_ref()).unique().count();
        let turns = if signals[signal].multiplexer.is_some() { pages } else { 1 };
        Some(self.can.usage[&index].period? * turns as u32)
    }

    /// As in `Status 101#2A00`.
    fn describe(&self, frame: &Frame) -> String {
        let message = self.can.database.messages.iter().find(|it| it.id == frame.id);
        format!("{} {frame}", message.map_or("", |it| &it.name))
    }
}

impl Connection for Signals {
    fn description(&self) -> String {
        format!("CAN through {}", self.member.node.description())
    }

    fn synchronise(&mut self) -> Result<(), Fault> {
        self.member.drain()?;
        self.receiver.forget_counts();
        self.notices.clear();
        self.read(&(0..self.can.readings.len()).collect_vec()).map(drop)
    }

    fn release(&mut self) -> Result<(), Fault> {
        let frames = lock(&self.sender).release();
        frames.iter().for_each(|frame| self.transcript.add(Entry::Sent(self.describe(frame))));
        self.member.node.flush()
    }

    fn act(&mut self, action: usize, values: &[Raw]) -> Result<Reply, Fault> {
        let can = Arc::clone(&self.can);
        let (write, changes) =
            (&can.writes[action], can.encode(action, values).map_err(Fault::Unexpected)?);
        self.catch_up()?;
        let request = lock(&self.sender).write(write.message, &changes);
        self.transcript.add(Entry::Sent(self.describe(&request)));
        self.member.node.flush()?;
        let Some(answer) = &write.answer else { return Ok(Reply::Accepted(Vec::new())) };
        let count = can.usage[&write.message]
            .protection
            .count(&can.database.messages[write.message], &request);
        let reply = self.wait(self.timeout, |this, (frame, _)| {
            let reply = answer.decode(&can.database, &frame, count)?;
            this.transcript.add(Entry::Received(this.describe(&frame)));
            Some(reply)
        })?;
        let (name, limit) = (&can.database.messages[answer.accepted.message].name, self.timeout);
        reply
            .ok_or_else(|| self.silence(format!("no {name} answered {request} within {limit:.1?}")))
    }

    fn read(&mut self, readings: &[usize]) -> Result<Vec<Raw>, Fault> {
        self.catch_up()?;
        let Some(limit) = readings.iter().map(|&it| self.stale_after(it)).max() else {
            return Ok(Vec::new());
        };
        let mut values = vec![None; readings.len()];
        let whole = self.wait(limit, |this, (frame, news)| {
            for (place, reading) in readings.iter().enumerate() {
                let Some((_, value)) = news.iter().find(|it| it.0 == *reading) else { continue };
                values[place] = Some((value.clone(), this.describe(&frame)));
            }
            values.iter().cloned().collect::<Option<Vec<_>>>()
        })?;
        let Some(whole) = whole else {
            let stale = readings.iter().zip(&values).filter(|it| it.1.is_none());
            let names =
                stale.map(|it| self.can.database.full_name(self.can.readings[*it.0].0)).join(", ");
            return Err(self.silence(format!("no fresh {names} came within {limit:.1?}")));
        };
        whole
            .iter()
            .map(|it| &it.1)
            .unique()
            .for_each(|it| self.transcript.add(Entry::Received(it.clone())));
        Ok(whole.into_iter().map(|it| it.0).collect())
    }

    fn listen(&mut self, time: Duration) -> Result<Vec<Notice>, Fault> {
        self.wait(time, |_, _| None::<()>)?;
        Ok(std::mem::take(&mut self.notices))
    }

    fn cycle(&self) -> Duration {
        let cycle =
            |reading: usize| self.stated_cycle(reading).or(self.arrivals[reading].mean_gap());
        (0..self.arrivals.len()).filter_map(cycle).max().unwrap_or_default()
    }

    /// Any node may acknowledge a frame, so nothing shows that the device has had it.
    fn is_checked(&self) -> bool {
        false
    }

    fn replays(&self) -> usize {
        REPLAYS
    }

    fn link(&mut self) -> Option<&mut dyn Link> {
        None
    }

    fn reconnect(&mut self) -> Result<(), RigError> {
        self.member.node.reopen()
    }
}
