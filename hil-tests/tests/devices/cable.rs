//! Lines between the host and a peer, which may be cut, damaged and slow.

use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serialport::{SerialPort, TTYPort};

/// How long the mappings of noisy lines wait for a reply. Outages and delays lie on both sides of it.
pub const TIMEOUT_MS: u64 = 400;

/// A pseudo-terminal: the end for this test, and the one that a program opens.
pub fn terminal() -> (TTYPort, TTYPort, PathBuf) {
    let (mut master, slave) = TTYPort::pair().unwrap();
    master.set_timeout(Duration::from_secs(3_600)).unwrap();
    let path = slave.name().unwrap().into();
    (master, slave, path)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Damage {
    /// A serial line flips bits, both ways.
    Bits,
    /// Under a checksum of its own, a transport can only lose the end of a reply.
    Ends,
}

/// One seed's troubles. It spares the first exchanges, so that each run gets under way.
pub struct Noise {
    random: fastrand::Rng,
    damage: Damage,
    /// The chunks at which something happens, last first.
    troubles: Vec<u32>,
    chunks: u32,
    cut_until: Instant,
}

pub enum Fate {
    Deliver(Duration),
    Lose,
    HangUp,
}

impl Noise {
    /// From one to three troubles, within the first `chunks`.
    pub fn new(seed: u64, damage: Damage, chunks: std::ops::Range<u32>) -> Noise {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut troubles: Vec<_> =
            (0..random.usize(1..=3)).map(|_| random.u32(chunks.clone())).collect();
        troubles.sort_by(|a, b| b.cmp(a));
        Noise { random, damage, troubles, chunks: 0, cut_until: Instant::now() }
    }

    pub fn none() -> Noise {
        Noise { troubles: Vec::new(), ..Noise::new(0, Damage::Bits, 0..1) }
    }

    pub fn befall(&mut self, bytes: &mut Vec<u8>, is_reply: bool) -> Fate {
        self.chunks += 1;
        let time = Duration::from_millis(self.random.u64(..2 * TIMEOUT_MS));
        if Instant::now() < self.cut_until {
            return Fate::Lose;
        }
        if self.troubles.pop_if(|next| *next <= self.chunks).is_none() {
            return Fate::Deliver(Duration::ZERO);
        }
        let place = self.random.usize(..bytes.len());
        match (self.random.u8(..5), self.damage) {
            (0, _) => return Fate::HangUp,
            (1, _) => {
                self.cut_until = Instant::now() + time;
                return Fate::Lose;
            }
            (2 | 3, Damage::Bits) => bytes[place] ^= 1 << self.random.u8(..8),
            (2 | 3, Damage::Ends) if is_reply => bytes.truncate(place),
            _ => return Fate::Deliver(time),
        }
        Fate::Deliver(Duration::ZERO)
    }
}

/// Passes on what `from` gives until it ends. `deliver` is given `None` to hang up.
pub fn pump(
    mut from: impl Read,
    noise: &Mutex<Noise>,
    is_reply: bool,
    mut deliver: impl FnMut(Option<&[u8]>),
) {
    let mut buffer = [0; 4096];
    loop {
        let mut bytes = match from.read(&mut buffer) {
            Ok(count @ 1..) => buffer[..count].to_vec(),
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            _ => return,
        };
        let fate = noise.lock().unwrap().befall(&mut bytes, is_reply);
        match fate {
            Fate::Deliver(delay) => {
                thread::sleep(delay);
                deliver(Some(&bytes));
            }
            Fate::Lose => {}
            Fate::HangUp => deliver(None),
        }
    }
}

/// Offers a peer's streams on a TCP port, as a serial server does. Returns its address.
pub fn serve(
    replies: impl Read + Send + 'static,
    mut requests: impl Write + Send + 'static,
    noise: Noise,
) -> String {
    let (listener, noise) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(noise)));
    let address = listener.local_addr().unwrap().to_string();
    let host = Arc::new(Mutex::new(None::<TcpStream>));
    let (to_host, reply_noise) = (host.clone(), noise.clone());
    thread::spawn(move || {
        pump(replies, &reply_noise, true, |bytes| {
            let mut host = to_host.lock().unwrap();
            let _ = host.as_mut().map(|it| bytes.map_or(Ok(()), |bytes| it.write_all(bytes)));
            let _ = host.take_if(|_| bytes.is_none()).map(|it| it.shutdown(Shutdown::Both));
        });
    });
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            stream.set_nodelay(true).unwrap();
            *host.lock().unwrap() = stream.try_clone().ok();
            pump(&stream, &noise, false, |bytes| match bytes {
                Some(bytes) => drop(requests.write_all(bytes)),
                None => drop(stream.shutdown(Shutdown::Both)),
            });
        }
    });
    address
}

/// The same for a peer that is on a TCP port itself.
pub fn forward(peer: &str, noise: Noise) -> String {
    let stream = TcpStream::connect(peer.trim_start_matches("tcp://")).unwrap();
    stream.set_nodelay(true).unwrap();
    format!("tcp://{}", serve(stream.try_clone().unwrap(), stream, noise))
}
