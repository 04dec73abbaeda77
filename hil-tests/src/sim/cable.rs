//! A serial cable around any link: slow, late, noisy, and liable to be pulled.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fastrand::Rng;
use hil_link::{Child, Exit, Link, Profile, RigError};

/// Bytes travel in groups of this many, so every frame arrives split.
const GROUP: usize = 8;

/// What can happen to a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Damage {
    LoseFrame,
    RepeatFrame,
    LoseByte,
    RepeatByte,
    FlipBit,
    /// A NUL cuts the frame in two.
    StrayNul,
    /// The application prints in the middle of the frame.
    Print,
    /// Any earlier reply, of any session, comes again. Requests are left alone.
    OldReply,
}

impl Damage {
    pub const ALL: [Self; 8] = [
        Self::LoseFrame,
        Self::RepeatFrame,
        Self::LoseByte,
        Self::RepeatByte,
        Self::FlipBit,
        Self::StrayNul,
        Self::Print,
        Self::OldReply,
    ];
}

/// Pulls a [`Cable`] from outside.
#[derive(Clone, Debug, Default)]
pub struct Plug(Arc<Mutex<Option<Duration>>>);

impl Plug {
    /// Nothing gets through for `time` from now, in either direction.
    pub fn pull_for(&self, time: Duration) {
        *self.0.lock().unwrap() = Some(time);
    }
}

/// A link behind a serial line. It runs on that link's clock, whether real or virtual.
pub struct Cable {
    far_end: Box<dyn Link>,
    down: Wire,
    up: Wire,
    damage: (f64, Vec<Damage>),
    longest_request: usize,
    random: Rng,
    replies: Vec<Vec<u8>>,
    plug: Plug,
    dead_until: Instant,
}

struct Wire {
    byte_time: Duration,
    delay: Duration,
    free_at: Instant,
    on_the_way: VecDeque<(Instant, Vec<u8>)>,
}

impl Wire {
    fn put(&mut self, now: Instant, bytes: &[u8]) {
        for group in bytes.chunks(GROUP) {
            self.free_at = self.free_at.max(now) + self.byte_time * group.len() as u32;
            self.on_the_way.push_back((self.free_at + self.delay, group.to_vec()));
        }
    }

    fn take(&mut self, now: Instant) -> Option<Vec<u8>> {
        Some(self.on_the_way.pop_front_if(|(at, _)| *at <= now)?.1)
    }

    fn next_arrival(&self) -> Option<Instant> {
        self.on_the_way.front().map(|&(at, _)| at)
    }
}

impl Cable {
    /// 115,200 baud, with replies 16 ms late: the worst of a USB adapter's latency timer.
    pub fn usb(far_end: impl Link + 'static) -> Self {
        Self::new(Box::new(far_end), 115_200, Duration::from_millis(16))
    }

    /// Ten bits to the byte at `baud`, with replies late by `reply_delay`.
    pub fn new(far_end: Box<dyn Link>, baud: u32, reply_delay: Duration) -> Self {
        let now = far_end.now();
        let byte_time = Duration::from_secs(10) / baud;
        let wire = |delay| Wire { byte_time, delay, free_at: now, on_the_way: VecDeque::new() };
        Self {
            far_end,
            down: wire(Duration::ZERO),
            up: wire(reply_delay),
            damage: (0.0, Vec::new()),
            longest_request: usize::MAX,
            random: Rng::with_seed(0),
            replies: Vec::new(),
            plug: Plug::default(),
            dead_until: now,
        }
    }

    /// Does one of `kinds` to a `share` of the frames in each direction.
    pub fn damaging(self, share: f64, kinds: &[Damage], seed: u64) -> Self {
        Self { damage: (share, kinds.to_vec()), random: Rng::with_seed(seed), ..self }
    }

    /// Loses every request of more than `bytes`, as a small receive buffer does.
    pub fn losing_frames_over(self, bytes: usize) -> Self {
        Self { longest_request: bytes, ..self }
    }

    /// Lets `plug` pull this cable.
    pub fn with_plug(self, plug: &Plug) -> Self {
        Self { plug: plug.clone(), ..self }
    }

    fn is_pulled(&mut self) -> bool {
        if let Some(time) = self.plug.0.lock().unwrap().take() {
            self.dead_until = self.now() + time;
            self.down.on_the_way.clear();
            self.up.on_the_way.clear();
        }
        self.now() < self.dead_until
    }

    fn mangle(&mut self, frame: &[u8], is_reply: bool) -> Vec<u8> {
        let (share, kinds) = &self.damage;
        let kinds: Vec<_> =
            (kinds.iter().copied()).filter(|&kind| is_reply || kind != Damage::OldReply).collect();
        if kinds.contains(&Damage::OldReply) {
            self.replies.push(frame.to_vec());
        }
        let damage = self.random.choice(kinds).filter(|_| self.random.f64() < *share);
        let at = self.random.usize(..frame.len());
        let (before, after) = frame.split_at(at);
        match damage {
            None => frame.to_vec(),
            Some(Damage::LoseFrame) => Vec::new(),
            Some(Damage::RepeatFrame) => frame.repeat(2),
            Some(Damage::LoseByte) => [before, &after[1..]].concat(),
            Some(Damage::RepeatByte) => [before, &after[..1], after].concat(),
            Some(Damage::FlipBit) => {
                [before, &[after[0] ^ (1 << self.random.u8(..8))], &after[1..]].concat()
            }
            Some(Damage::StrayNul) => [before, &[0], after].concat(),
            Some(Damage::Print) => [before, b"adc: 1023\r\n", after].concat(),
            Some(Damage::OldReply) => {
                [&self.replies[self.random.usize(..self.replies.len())], frame].concat()
            }
        }
    }
}

impl Link for Cable {
    fn description(&self) -> String {
        self.far_end.description()
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        if !self.is_pulled() && bytes.len() <= self.longest_request {
            let bytes = self.mangle(bytes, false);
            self.down.put(self.now(), &bytes);
        }
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        let until = self.now() + timeout;
        loop {
            let now = self.now();
            while let Some(bytes) = self.down.take(now) {
                self.far_end.send(&bytes)?;
            }
            if let Some(bytes) = self.up.take(now) {
                buffer[..bytes.len()].copy_from_slice(&bytes);
                return Ok(bytes.len());
            }
            if now >= until {
                return Ok(0);
            }
            let arrivals = [self.down.next_arrival(), self.up.next_arrival()];
            let wake_at = arrivals.into_iter().flatten().fold(until, Ord::min);
            let count = self.far_end.receive(buffer, wake_at - now)?;
            if !self.is_pulled() && count > 0 {
                let bytes = self.mangle(&buffer[..count], true);
                self.up.put(self.now(), &bytes);
            }
        }
    }

    fn profile(&self) -> Profile {
        Profile { byte_time: self.down.byte_time, ..self.far_end.profile() }
    }

    fn process(&mut self) -> Option<&mut Child> {
        self.far_end.process()
    }

    fn hang_up(&mut self) -> bool {
        self.far_end.hang_up()
    }

    fn exit(&mut self) -> Option<Exit> {
        self.far_end.exit()
    }

    fn reconnect(&mut self) -> Result<(), RigError> {
        self.far_end.reconnect()
    }

    fn reset(&mut self) -> Result<bool, RigError> {
        self.far_end.reset()
    }

    fn power_cycle(&mut self) -> Result<bool, RigError> {
        self.far_end.power_cycle()
    }

    fn take_logs(&mut self) -> Vec<String> {
        self.far_end.take_logs()
    }

    fn now(&self) -> Instant {
        self.far_end.now()
    }
}
