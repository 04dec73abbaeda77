//! QEMU's micro:bit, driven through its gdbstub and its qtest socket.
//!
//! The gdbstub stops the core on any input, whereas a probe reads memory from a running one. That
//! is why memory goes through qtest.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::{Signal, set_parent_process_death_signal};

/// The bytes in one memory access.
#[derive(Clone, Copy)]
pub enum Width {
    Byte = 1,
    Half = 2,
    Word = 4,
}

impl Width {
    fn qtest_suffix(self) -> char {
        match self {
            Self::Byte => 'b',
            Self::Half => 'w',
            Self::Word => 'l',
        }
    }
}

struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        // Either fails only if QEMU has gone already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Qemu {
    _process: KillOnDrop,
    gdb: BufReader<UnixStream>,
    qtest: BufReader<UnixStream>,
    serial_port: PathBuf,
}

impl Qemu {
    /// Starts QEMU with its core stopped and its flash blank.
    pub fn start() -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let gdb = UnixListener::bind(folder.path().join("gdb"))?;
        let qtest = UnixListener::bind(folder.path().join("qtest"))?;
        let mut command = Command::new("qemu-system-arm");
        command
            .args(["-machine", "microbit", "-accel", "tcg", "-S"])
            .args(["-nodefaults", "-display", "none", "-serial", "pty"])
            .args(["-gdb", "unix:gdb", "-qtest", "unix:qtest"])
            .args(["-qtest-log", "none"])
            .current_dir(&folder)
            .stdin(Stdio::null())
            .stdout(Stdio::piped());
        // SAFETY: the closure makes one system call, which is safe between fork and exec.
        unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
        let mut process =
            KillOnDrop(command.spawn().map_err(|error| {
                io::Error::other(format!("cannot start qemu-system-arm: {error}"))
            })?);

        let mut qemu = Self {
            serial_port: announced_pty(&mut process.0)?,
            _process: process,
            gdb: BufReader::new(gdb.accept()?.0),
            qtest: BufReader::new(qtest.accept()?.0),
        };
        // The stub gives out single registers only to a client that has asked for their layout.
        qemu.gdb_request("qXfer:features:read:target.xml:0,fff")?;
        Ok(qemu)
    }

    pub fn serial_port(&self) -> &Path {
        &self.serial_port
    }

    pub fn read(&mut self, address: u32, width: Width) -> io::Result<u32> {
        let reply = self.qtest_request(format!("read{} {address:#x}\n", width.qtest_suffix()))?;
        u32::from_str_radix(reply.trim_start_matches("0x"), 16).map_err(io::Error::other)
    }

    pub fn write(&mut self, address: u32, width: Width, value: u32) -> io::Result<()> {
        let suffix = width.qtest_suffix();
        self.qtest_request(format!("write{suffix} {address:#x} {value:#x}\n")).map(drop)
    }

    pub fn register(&mut self, number: u32) -> io::Result<u32> {
        let reply = self.gdb_request(&format!("p{number:x}"))?;
        let mut bytes = [0; 4];
        hex::decode_to_slice(reply, &mut bytes).map_err(io::Error::other)?;
        Ok(u32::from_le_bytes(bytes))
    }

    pub fn set_register(&mut self, number: u32, value: u32) -> io::Result<()> {
        self.gdb_order(&format!("P{number:x}={}", hex::encode(value.to_le_bytes())))
    }

    pub fn insert_breakpoint(&mut self, address: u32) -> io::Result<()> {
        self.gdb_order(&format!("Z0,{address:x},2"))
    }

    pub fn remove_breakpoint(&mut self, address: u32) -> io::Result<()> {
        self.gdb_order(&format!("z0,{address:x},2"))
    }

    /// Resets the chip. The core must be stopped, and stays so.
    pub fn reset(&mut self) -> io::Result<()> {
        self.gdb_order(&format!("qRcmd,{}", hex::encode("system_reset")))
    }

    pub fn step(&mut self) -> io::Result<()> {
        self.gdb_request("s").map(drop)
    }

    pub fn resume(&mut self) -> io::Result<()> {
        self.gdb_send("c")
    }

    /// Stops a core that was resumed, unless a breakpoint has just done so.
    pub fn stop(&mut self) -> io::Result<()> {
        const INTERRUPT: u8 = 0x03;
        self.gdb.get_mut().write_all(&[INTERRUPT])?;
        self.gdb_receive().map(drop)
    }

    /// Whether a core that was resumed has reached a breakpoint.
    pub fn has_stopped(&mut self) -> io::Result<bool> {
        self.gdb.get_ref().set_nonblocking(true)?;
        let waiting = self.gdb.fill_buf().map(drop);
        self.gdb.get_ref().set_nonblocking(false)?;
        match waiting {
            Ok(()) => self.gdb_receive().map(|_| true),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn qtest_request(&mut self, request: String) -> io::Result<String> {
        self.qtest.get_mut().write_all(request.as_bytes())?;
        let mut reply = String::new();
        self.qtest.read_line(&mut reply)?;
        match reply.strip_prefix("OK") {
            Some(value) => Ok(value.trim().to_owned()),
            None => Err(unexpected(&request, &reply)),
        }
    }

    fn gdb_order(&mut self, request: &str) -> io::Result<()> {
        match self.gdb_request(request)?.as_str() {
            "OK" => Ok(()),
            reply => Err(unexpected(request, reply)),
        }
    }

    fn gdb_request(&mut self, request: &str) -> io::Result<String> {
        self.gdb_send(request)?;
        self.gdb_receive()
    }

    fn gdb_send(&mut self, request: &str) -> io::Result<()> {
        let checksum = request.bytes().fold(0, u8::wrapping_add);
        let packet = format!("${request}#{checksum:02x}");
        self.gdb.get_mut().write_all(packet.as_bytes())?;
        let mut acknowledgement = [0];
        self.gdb.read_exact(&mut acknowledgement)
    }

    fn gdb_receive(&mut self) -> io::Result<String> {
        let (mut body, mut checksum) = (Vec::new(), [0; 2]);
        self.gdb.skip_until(b'$')?;
        self.gdb.read_until(b'#', &mut body)?;
        self.gdb.read_exact(&mut checksum)?;
        self.gdb.get_mut().write_all(b"+")?;
        body.pop();
        String::from_utf8(body).map_err(io::Error::other)
    }
}

/// Reads "char device redirected to /dev/pts/N (label serial0)".
fn announced_pty(qemu: &mut Child) -> io::Result<PathBuf> {
    let mut line = String::new();
    if let Some(output) = &mut qemu.stdout {
        BufReader::new(output).read_line(&mut line)?;
    }
    let device = line.split_whitespace().find(|word| word.starts_with('/'));
    device.map(PathBuf::from).ok_or_else(|| unexpected("-serial pty", &line))
}

fn unexpected(request: &str, reply: &str) -> io::Error {
    io::Error::other(format!("QEMU answered {request:?} with {reply:?}"))
}
