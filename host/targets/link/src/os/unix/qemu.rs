//! QEMU's UART on a pseudo-terminal, as a real board's would be, and its monitor on a Unix socket.

use std::io;
pub(crate) use std::os::unix::net::UnixStream as Socket;
use std::path::PathBuf;

use tempfile::TempDir;

pub(crate) struct QemuWiring(TempDir);

impl QemuWiring {
    pub fn new() -> io::Result<Self> {
        tempfile::tempdir().map(Self)
    }

    fn socket(&self) -> PathBuf {
        self.0.path().join("qmp")
    }

    /// The character devices `hil` and `hil-qmp`.
    pub fn devices(&self) -> [String; 2] {
        // QEMU looks for a reader on its pty as it builds the board, and then only once a second.
        // `wait=on` holds it back until the pty is open, which saves that second.
        let path = self.socket().to_string_lossy().replace(',', ",,");
        ["pty,id=hil".to_owned(), format!("socket,id=hil-qmp,server=on,wait=on,path={path}")]
    }

    /// Finds the path in "char device redirected to /dev/pts/3 (label hil)", once QEMU has said it.
    pub fn port(&self, output: &str) -> Option<String> {
        let (before, _) = output.split_once(" (label hil)")?;
        Some(before.rsplit(' ').next()?.to_owned())
    }

    /// `None` until QEMU offers it.
    pub fn monitor(&self) -> Option<Socket> {
        Socket::connect(self.socket()).ok()
    }
}
