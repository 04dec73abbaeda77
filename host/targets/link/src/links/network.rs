//! A serial port that a server such as `ser2net` offers over TCP.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use super::serial::{await_port, is_transient};
use super::telnet::Telnet;
use crate::{Link, LinkOptions, Profile, RigError, TargetSettings, printable};

/// How long a server may take to accept a connection, and again to agree on its terms.
const PATIENCE: Duration = Duration::from_secs(4);
/// How often to look, meanwhile, whether the run has been stopped.
const POLL: Duration = Duration::from_millis(50);
/// A server that hangs up after fewer bytes than this has probably said why.
const FAREWELL_BYTES: usize = 200;

pub(crate) struct Address {
    pub dialect: Dialect,
    /// `HOST:PORT`.
    pub endpoint: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Raw,
    Telnet,
    /// Telnet, through which the client sets the port's speed and lines.
    Rfc2217,
}

impl Address {
    /// `None` unless the port is an address. The error completes "the target ...".
    pub fn of(settings: &TargetSettings) -> Option<Result<Address, String>> {
        let port = settings.port.as_ref()?.to_str()?;
        let (scheme, endpoint) = port.split_once("://")?;
        let endpoint = endpoint.trim_end_matches('/').to_ascii_lowercase();
        let dialect = match scheme.to_ascii_lowercase().as_str() {
            // The second is pyserial's name, which labgrid's users know.
            "tcp" | "socket" => Some(Dialect::Raw),
            "telnet" => Some(Dialect::Telnet),
            "rfc2217" => Some(Dialect::Rfc2217),
            _ => None,
        };
        let is_whole = |(host, port): (&str, &str)| !host.is_empty() && port.parse::<u16>().is_ok();
        Some(match dialect {
            Some(dialect) if endpoint.rsplit_once(':').is_some_and(is_whole) => {
                Ok(Address { dialect, endpoint })
            }
            _ => Err(format!(
                "has the port {port:?}, which is not `tcp://`, `telnet://` or `rfc2217://` and HOST:PORT"
            )),
        })
    }
}

pub(super) struct NetworkLink {
    address: Address,
    settings: TargetSettings,
    options: LinkOptions,
    /// `None` while the server is away.
    connection: Option<Connection>,
}

struct Connection {
    stream: TcpStream,
    telnet: Option<Telnet>,
    /// The first data that came.
    opening: Vec<u8>,
}

impl NetworkLink {
    pub fn open(
        address: Address,
        settings: &TargetSettings,
        options: &LinkOptions,
    ) -> Result<Self, RigError> {
        let mut link = Self {
            address,
            settings: settings.clone(),
            options: options.clone(),
            connection: None,
        };
        link.connect()?;
        Ok(link)
    }

    fn connect(&mut self) -> Result<(), RigError> {
        let connection = self.dial().and_then(|connection| self.agree(connection));
        self.options.check_stop()?;
        self.connection = Some(connection.map_err(|cause| RigError::Unreachable {
            address: self.description(),
            problem: cause.to_string(),
        })?);
        Ok(())
    }

    fn dial(&self) -> io::Result<Connection> {
        let mut stream = Err(io::Error::other("the name has no address"));
        for address in self.address.endpoint.to_socket_addrs()? {
            stream = stream.or_else(|_| TcpStream::connect_timeout(&address, PATIENCE));
        }
        let stream = stream?;
        // Frames are small, and the next waits for the answer to this one.
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let dialect = self.address.dialect;
        let telnet = (dialect != Dialect::Raw).then(|| Telnet::new(dialect == Dialect::Rfc2217));
        Ok(Connection { stream, telnet, opening: Vec::new() })
    }

    fn agree(&self, mut connection: Connection) -> io::Result<Connection> {
        let name = match self.address.dialect {
            Dialect::Raw => return Ok(connection),
            Dialect::Telnet => "binary Telnet",
            Dialect::Rfc2217 => "RFC 2217",
        };
        if connection.await_answer(&self.options, Telnet::has_agreed)? != Some(true) {
            return Err(io::Error::other(format!("it does not agree to {name}")));
        }
        if let (Dialect::Rfc2217, Some(telnet)) = (self.address.dialect, &mut connection.telnet) {
            let baud = self.settings.baud_or_default();
            telnet.configure(&self.settings);
            if connection.await_answer(&self.options, |telnet| telnet.baud)? != Some(baud) {
                return Err(io::Error::other(format!("it does not set its port to {baud} baud")));
            }
        }
        Ok(connection)
    }

    fn connection(&mut self) -> io::Result<&mut Connection> {
        self.connection.as_mut().ok_or(ErrorKind::NotConnected.into())
    }
}

impl Connection {
    fn await_answer<T>(
        &mut self,
        options: &LinkOptions,
        answer: impl Fn(&Telnet) -> Option<T>,
    ) -> io::Result<Option<T>> {
        let started = Instant::now();
        loop {
            self.send(&[])?;
            let answer = self.telnet.as_ref().and_then(&answer);
            if answer.is_some() || started.elapsed() > PATIENCE || options.check_stop().is_err() {
                return Ok(answer);
            }
            self.receive(&mut [0; 256], POLL)?;
        }
    }

    /// Also sends what Telnet has to say.
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        let sent = match &mut self.telnet {
            None => self.stream.write_all(bytes),
            Some(telnet) => {
                telnet.send(bytes);
                self.stream.write_all(&std::mem::take(&mut telnet.outgoing))
            }
        };
        // If the server has hung up, `receive` says so once it has read the reason.
        sent.or_else(|error| if is_hang_up(&error) { Ok(()) } else { Err(error) })
    }

    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        // To a socket, a timeout of zero means none.
        self.stream.set_nonblocking(timeout.is_zero())?;
        self.stream.set_read_timeout(Some(timeout).filter(|timeout| !timeout.is_zero()))?;
        let read = self.stream.read(buffer);
        self.stream.set_nonblocking(false)?;
        let count = match read {
            Ok(0) => return Err(self.hang_up()),
            Err(error) if is_hang_up(&error) => return Err(self.hang_up()),
            Err(error) if is_transient(&error) => 0,
            read => read?,
        };
        let count =
            self.telnet.as_mut().map_or(count, |telnet| telnet.receive(&mut buffer[..count]));
        let room = FAREWELL_BYTES - self.opening.len();
        self.opening.extend(buffer[..count].iter().take(room));
        Ok(count)
    }

    /// `ser2net` says in plain words that a port is in use, or that its device is missing.
    fn hang_up(&self) -> io::Error {
        let words = self.opening.trim_ascii();
        let is_farewell = self.opening.len() < FAREWELL_BYTES && !words.contains(&0);
        io::Error::other(match words {
            [_, ..] if is_farewell => format!("the server hung up, saying: {}", printable(words)),
            _ => "the server hung up".to_owned(),
        })
    }
}

fn is_hang_up(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset)
}

impl Link for NetworkLink {
    fn description(&self) -> String {
        printable(
            self.settings.port.as_ref().map_or(&[], |port| port.as_os_str().as_encoded_bytes()),
        )
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.connection()?.send(bytes)
    }

    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        self.connection()?.receive(buffer, timeout)
    }

    fn profile(&self) -> Profile {
        Profile { byte_time: self.settings.byte_time(), ..Profile::default() }
    }

    fn reconnect(&mut self) -> Result<(), RigError> {
        self.connection = None;
        await_port(&self.options.clone(), || self.connect())
    }
}
