//! QEMU's UART and monitor on TCP ports of this computer: Windows has no pseudo-terminals.

use std::io;
pub(crate) use std::net::TcpStream as Socket;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};

pub(crate) struct QemuWiring {
    uart: SocketAddr,
    /// For the monitor, which connects to us.
    listener: TcpListener,
    monitor: SocketAddr,
}

impl QemuWiring {
    pub fn new() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let uart = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        Ok(Self { uart, monitor: listener.local_addr()?, listener })
    }

    /// The character devices `hil` and `hil-qmp`.
    pub fn devices(&self) -> [String; 2] {
        let socket = |id: &str, at: SocketAddr| {
            format!("socket,id={id},host={},port={},nodelay=on", at.ip(), at.port())
        };
        [socket("hil-qmp", self.monitor), socket("hil", self.uart) + ",server=on,wait=on"]
    }

    /// `None` until QEMU has said that it waits for a connection.
    pub fn port(&self, output: &str) -> Option<String> {
        output.contains("waiting for connection").then(|| format!("tcp://{}", self.uart))
    }

    /// `None` until QEMU has connected.
    pub fn monitor(&self) -> Option<Socket> {
        let (socket, _) = self.listener.accept().ok()?;
        socket.set_nonblocking(false).ok().map(|()| socket)
    }
}
