//! Sends a server its requests, one at a time.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use hil_link::{Link, RigError};
use itertools::Itertools;

use super::isotp::{Channel, Failure, Transport, single_frame};
use super::plan::Uds;
use super::service::{self, BUSY, Head, KEEP_ALIVE, PENDING, Response};
use crate::device::{Connection, Entry, Fault, Reply, Site, Transcript};
use crate::mapping::Raw;
use crate::protocols::can::bus::{REPLAYS, Received};
use crate::protocols::can::frame::{Frame, Id};
use crate::protocols::can::node::{Member, Schedule, lock};

/// A server may put a response off for so many times `pending_ms`, and be busy so often.
const MAX_DELAYS: u32 = 12;
/// P2, in which a server is to act.
const PAUSE: Duration = Duration::from_millis(50);
/// How long a server may take to restart.
const BOOT_LIMIT: Duration = Duration::from_secs(10);

pub struct Client {
    uds: Arc<Uds>,
    transport: Transport<Frames>,
    keep_alive: Arc<Mutex<KeepAlive>>,
    transcript: Transcript,
    is_in_session: bool,
}

struct Frames {
    member: Member,
    id: Id,
    /// Evidence against the line, since the request began.
    damage: Option<String>,
}

/// Tester present, while no request is under way.
struct KeepAlive {
    frame: Frame,
    period: Option<Duration>,
    due: Option<Instant>,
}

impl Client {
    pub fn open(uds: Arc<Uds>, site: &Site) -> Result<Client, RigError> {
        let frame = Frame::classic(uds.request_id, single_frame(&KEEP_ALIVE, uds.padding));
        let keep_alive =
            Arc::new(Mutex::new(KeepAlive { frame, period: uds.tester_present, due: None }));
        let member = uds.adapter.open(site)?.join(vec![uds.response_id], keep_alive.clone());
        let transport = Transport {
            patience: site.timeout.unwrap_or(member.node.timeout),
            channel: Frames { member, id: uds.request_id, damage: None },
            padding: uds.padding,
        };
        Ok(Client {
            uds,
            transport,
            keep_alive,
            transcript: site.transcript.clone(),
            is_in_session: false,
        })
    }

    /// Enters the mapping's session first, if the server may have left it.
    fn request(&mut self, head: &Head, data: &[u8]) -> Result<Response, Fault> {
        if let Some(session) = self.uds.session.filter(|_| !self.is_in_session)
            && let Response::Negative(code) = self.ask(&service::session(session), &[])?
        {
            return Err(Fault::Unexpected(format!(
                "session {session} is refused with {}",
                service::name(code)
            )));
        }
        self.is_in_session = true;
        self.ask(head, data)
    }

    /// Only a request that the server says it has not carried out is sent again.
    fn ask(&mut self, head: &Head, data: &[u8]) -> Result<Response, Fault> {
        lock(&self.keep_alive).due = None;
        let mut response = self.exchange(head, data);
        for _ in 0..MAX_DELAYS {
            if response == Ok(Response::Negative(BUSY)) {
                thread::sleep(PAUSE);
                response = self.exchange(head, data);
            }
        }
        lock(&self.keep_alive).due = self.uds.tester_present.map(|period| Instant::now() + period);
        response
    }

    fn exchange(&mut self, head: &Head, data: &[u8]) -> Result<Response, Fault> {
        let request = [&head.bytes, data].concat();
        self.transport.channel.member.drain()?;
        self.transport.channel.damage = None;
        self.transcript.add(Entry::Sent(spaced(&request)));
        self.transport.send(&request).map_err(|it| self.fault(it, &request))?;
        let limit = Instant::now() + self.transport.patience + self.uds.pending * MAX_DELAYS;
        let mut until = Instant::now() + self.transport.patience;
        while Instant::now() < limit {
            let message = self.transport.receive(until).map_err(|it| self.fault(it, &request))?;
            self.transcript.add(Entry::Received(spaced(&message)));
            match head.response(&message) {
                Some(Response::Negative(PENDING)) => {
                    until = Instant::now() + self.uds.pending + self.transport.patience
                }
                Some(response) => return Ok(response),
                None => {}
            }
        }
        Err(self.fault(Failure::Silence, &request))
    }

    fn fault(&mut self, failure: Failure<Fault>, request: &[u8]) -> Fault {
        let request = spaced(request);
        match (failure, self.transport.channel.damage.take()) {
            (Failure::Channel(fault), _) => fault,
            (_, Some(damage)) => {
                Fault::Disturbed(format!("`{request}` has no response, and {damage}"))
            }
            (Failure::Silence, None) => {
                Fault::Silent(format!("no response to `{request}` came in time"))
            }
            (Failure::Broken(cause), None) => {
                Fault::Unexpected(format!("after `{request}`, {cause}"))
            }
        }
    }

    /// A server responds to a reset first, and then restarts.
    fn await_restart(&mut self) -> Result<(), Fault> {
        let started = Instant::now();
        loop {
            thread::sleep(PAUSE);
            match self.synchronise() {
                Err(Fault::Silent(_) | Fault::Disturbed(_)) if started.elapsed() < BOOT_LIMIT => {}
                result => return result,
            }
        }
    }

    fn identifier(&mut self, identifier: u16) -> Result<Vec<u8>, Fault> {
        match self.request(&service::read(identifier), &[])? {
            Response::Positive(data) => Ok(data),
            Response::Negative(code) => Err(Fault::Unexpected(format!(
                "reading {identifier:#06X} is refused with {}",
                service::name(code)
            ))),
        }
    }
}

impl Connection for Client {
    fn description(&self) -> String {
        format!(
            "UDS at {} through {}",
            self.uds.request_id,
            self.transport.channel.member.node.description()
        )
    }

    /// A server responds in order, so nothing older can follow its response to this.
    fn synchronise(&mut self) -> Result<(), Fault> {
        self.is_in_session = false;
        match self.ask(&service::tester_present(), &[])? {
            Response::Negative(BUSY) => Err(Fault::Silent("the server stays busy".to_owned())),
            _ => Ok(()),
        }
    }

    fn release(&mut self) -> Result<(), Fault> {
        self.is_in_session = false;
        Ok(())
    }

    fn act(&mut self, action: usize, values: &[Raw]) -> Result<Reply, Fault> {
        let uds = Arc::clone(&self.uds);
        let request = &uds.requests[action];
        let response =
            self.request(&request.head, &request.encode(values).map_err(Fault::Unexpected)?)?;
        if request.head.is_reset() && matches!(response, Response::Positive(_)) {
            self.await_restart()?;
        }
        request.decode(&response).map_err(Fault::Unexpected)
    }

    fn read(&mut self, readings: &[usize]) -> Result<Vec<Raw>, Fault> {
        let (uds, mut values) = (Arc::clone(&self.uds), vec![Raw::Int(0); readings.len()]);
        let wanted = || readings.iter().map(|&reading| &uds.readings[reading]);
        for identifier in wanted().map(|it| it.0).unique() {
            let data = self.identifier(identifier)?;
            let too_short =
                || Fault::Unexpected(format!("{identifier:#06X} has only `{}`", spaced(&data)));
            for (value, (_, field)) in
                values.iter_mut().zip(wanted()).filter(|it| it.1.0 == identifier)
            {
                *value = field.decode(&data).ok_or_else(too_short)?;
            }
        }
        Ok(values)
    }

    fn is_checked(&self) -> bool {
        self.transport.channel.member.node.is_checked()
    }

    fn replays(&self) -> usize {
        REPLAYS
    }

    fn link(&mut self) -> Option<&mut dyn Link> {
        None
    }

    fn reconnect(&mut self) -> Result<(), RigError> {
        self.transport.channel.member.node.reopen()
    }
}

impl Channel for Frames {
    type Error = Fault;

    fn send(&mut self, data: Vec<u8>) -> Result<(), Fault> {
        self.member.node.send(&Frame::classic(self.id, data))
    }

    fn receive(&mut self, deadline: Instant) -> Result<Option<Vec<u8>>, Fault> {
        // What was waiting at the deadline counts, but a flood must not put it off for ever.
        let limit = deadline + self.member.node.timeout;
        while let Some((_, received)) = self.member.receive(deadline)?.filter(|it| it.0 < limit) {
            match received {
                Received::Frame(frame) => return Ok(Some(frame.data)),
                Received::Missed(evidence) => self.damage = Some(evidence),
                Received::Unsent(evidence) => return Err(Fault::Disturbed(evidence)),
            }
        }
        Ok(None)
    }
}

impl Schedule for KeepAlive {
    fn due(&mut self, now: Instant) -> (Vec<Frame>, Option<Instant>) {
        let is_due = self.due.is_some_and(|due| due <= now);
        if is_due {
            self.due = self.period.map(|period| now + period);
        }
        (is_due.then(|| self.frame.clone()).into_iter().collect(), self.due)
    }
}

fn spaced(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).join(" ")
}
