//! This computer as a node on a bus. Several connections may share one.
//!
//! Whoever waits for a frame also sends those that are due. In between, a thread does both, so
//! that cyclic frames go on while the host is busy with something else.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use hil_link::RigError;

use super::bus::{Bus, Received};
use super::frame::{Frame, Id};
use crate::device::Fault;

/// How long a frame may lie in the adapter before it is given its time.
const LONGEST_NAP: Duration = Duration::from_millis(5);
/// Some seconds of a full bus.
const MAX_QUEUED: usize = 20_000;

/// Frames that are sent by themselves.
pub trait Schedule: Send {
    /// Those that are due, and when the next is.
    fn due(&mut self, now: Instant) -> (Vec<Frame>, Option<Instant>);
}

pub struct Node {
    state: Arc<Mutex<State>>,
    is_closing: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
    /// How long a reply may take.
    pub timeout: Duration,
}

/// One connection's end of a node.
pub struct Member {
    pub node: Arc<Node>,
    number: usize,
}

struct State {
    bus: Box<dyn Bus>,
    /// It stands until the adapter is opened again.
    fault: Option<Fault>,
    inboxes: Vec<Inbox>,
}

struct Inbox {
    ids: Vec<Id>,
    queue: VecDeque<(Instant, Received)>,
    schedule: Arc<Mutex<dyn Schedule>>,
}

pub fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Node {
    pub fn new(bus: Box<dyn Bus>, timeout: Duration) -> Node {
        let state = Arc::new(Mutex::new(State { bus, fault: None, inboxes: Vec::new() }));
        let is_closing = Arc::new(AtomicBool::new(false));
        let (own, is_over) = (Arc::clone(&state), Arc::clone(&is_closing));
        let thread = thread::spawn(move || {
            while !is_over.load(Ordering::Relaxed) {
                let next = lock(&own).serve(Instant::now()).unwrap_or(None);
                let nap =
                    next.map_or(LONGEST_NAP, |it| it.saturating_duration_since(Instant::now()));
                thread::sleep(nap.min(LONGEST_NAP));
            }
        });
        Node { state, is_closing, thread: Some(thread), timeout }
    }

    /// The member receives the frames that have one of `ids`.
    pub fn join(self: Arc<Node>, ids: Vec<Id>, schedule: Arc<Mutex<dyn Schedule>>) -> Member {
        let number = {
            let inboxes = &mut lock(&self.state).inboxes;
            inboxes.push(Inbox { ids, queue: VecDeque::new(), schedule });
            inboxes.len() - 1
        };
        Member { node: self, number }
    }

    pub fn description(&self) -> String {
        lock(&self.state).bus.description()
    }

    pub fn is_checked(&self) -> bool {
        lock(&self.state).bus.is_checked()
    }

    pub fn send(&self, frame: &Frame) -> Result<(), Fault> {
        lock(&self.state).with_bus(|bus| bus.send(frame))
    }

    /// Sends what is due.
    pub fn flush(&self) -> Result<(), Fault> {
        lock(&self.state).serve(Instant::now()).map(drop)
    }

    pub fn reopen(&self) -> Result<(), RigError> {
        let mut state = lock(&self.state);
        state.bus.reopen().map(|()| state.fault = None)
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.is_closing.store(true, Ordering::Relaxed);
        self.thread.take().map(JoinHandle::join);
    }
}

impl Member {
    /// What has come next, and when. `None` at `until`; but what has come by then counts, even if
    /// this computer was too busy to look.
    pub fn receive(&self, until: Instant) -> Result<Option<(Instant, Received)>, Fault> {
        loop {
            let (mut state, is_last) = (lock(&self.node.state), Instant::now() >= until);
            if state.inboxes[self.number].queue.is_empty() {
                state.serve(until)?;
            }
            match state.inboxes[self.number].queue.pop_front() {
                None if !is_last => {}
                next => return Ok(next),
            }
        }
    }

    /// All that has come so far.
    pub fn drain(&self) -> Result<VecDeque<(Instant, Received)>, Fault> {
        let mut state = lock(&self.node.state);
        state.serve(Instant::now())?;
        Ok(std::mem::take(&mut state.inboxes[self.number].queue))
    }
}

impl State {
    fn with_bus<T>(
        &mut self,
        work: impl FnOnce(&mut dyn Bus) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.fault.clone().map_or(Ok(()), Err)?;
        work(&mut *self.bus).inspect_err(|fault| self.fault = Some(fault.clone()))
    }

    /// Sends what is due, and takes what has come, or else the first thing to come by `until`.
    /// Returns when the next frame is due.
    fn serve(&mut self, until: Instant) -> Result<Option<Instant>, Fault> {
        let (now, mut next) = (Instant::now(), None);
        for number in 0..self.inboxes.len() {
            let (frames, due) = lock(&self.inboxes[number].schedule).due(now);
            frames.iter().try_for_each(|frame| self.with_bus(|bus| bus.send(frame)))?;
            next = next.into_iter().chain(due).min();
        }
        let mut patience =
            next.map_or(until, |it: Instant| it.min(until)).saturating_duration_since(now);
        for _ in 0..MAX_QUEUED {
            let Some(received) = self.with_bus(|bus| bus.receive(std::mem::take(&mut patience)))?
            else {
                break;
            };
            self.inboxes.iter_mut().for_each(|inbox| inbox.add(&received));
        }
        Ok(next)
    }
}

impl Inbox {
    fn add(&mut self, received: &Received) {
        if matches!(received, Received::Frame(frame) if !self.ids.contains(&frame.id)) {
            return;
        }
        if self.queue.len() == MAX_QUEUED {
            self.queue.pop_front();
            self.queue[0].1 = Received::Missed("more frames came than could be kept".to_owned());
        }
        self.queue.push_back((Instant::now(), received.clone()));
    }
}
