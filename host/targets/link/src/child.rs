//! Child processes that cannot outlive `hil` for long.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{self, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::os::{self, Grace, Group};
use crate::{LinkOptions, RigError, text};

/// How often to look whether a process has ended.
const POLL: Duration = Duration::from_millis(5);
/// How much of a program's output an error quotes: enough for a compiler's last diagnostic.
const TAIL_LINES: usize = 20;
const TAIL_BYTES: u64 = 16 * 1024;
/// How long an emulator runs on after `hil` has died: twice the silence that makes its firmware safe.
const EMULATOR_GRACE: Duration = Duration::from_secs(4);

/// A process in a group of its own, which is killed when this is dropped, and ended when `hil` dies.
#[derive(Debug)]
pub struct Child {
    process: process::Child,
    group: Group,
    output: Option<File>,
}

impl Child {
    /// Starts `argv` in `dir` with no input, keeping its [`output`](Self::output).
    pub fn start(argv: &[String], dir: &Path) -> Result<Self, RigError> {
        Self::start_with(argv, dir, Grace::default())
    }

    /// The same for an emulator, whose firmware gets time for its safe state if `hil` dies.
    pub fn start_emulator(argv: &[String], dir: &Path) -> Result<Self, RigError> {
        Self::start_with(argv, dir, Grace { time: EMULATOR_GRACE, output: None })
    }

    fn start_with(argv: &[String], dir: &Path, grace: Grace) -> Result<Self, RigError> {
        let (program, arguments) = argv.split_first().map_or(("", argv), |(p, a)| (p, a));
        let start = || {
            let output = tempfile::tempfile()?;
            // Whether a relative path starts from `current_dir` depends on the platform.
            let mut command = if program.contains(std::path::is_separator) {
                Command::new(std::path::absolute(dir.join(program))?)
            } else {
                Command::new(program)
            };
            command.args(arguments).stdin(Stdio::null());
            command.stdout(output.try_clone()?).stderr(output.try_clone()?);
            let mut child = Self::spawn(command, dir, grace)?;
            child.output = Some(output);
            Ok(child)
        };
        start().map_err(|cause| RigError::Spawn { program: program.to_owned(), cause })
    }

    /// Starts `command` in `dir`, with the streams that it has been given.
    pub(crate) fn spawn(mut command: Command, dir: &Path, grace: Grace) -> io::Result<Self> {
        // The folder of a bare `hil.toml` is the empty path, which `chdir` refuses.
        command.current_dir(Path::new(".").join(dir));
        let (group, process) = Group::spawn(command, grace)?;
        Ok(Self { process, group, output: None })
    }

    pub(crate) fn id(&self) -> u32 {
        self.process.id()
    }

    /// Waits up to `limit` for the process to end.
    pub fn wait_for(&mut self, limit: Duration) -> Option<ExitStatus> {
        let started = Instant::now();
        loop {
            let status = self.process.try_wait().ok().flatten();
            if status.is_some() || started.elapsed() >= limit {
                return status;
            }
            thread::sleep(POLL);
        }
    }

    /// The last lines that the process has printed.
    pub fn output(&self) -> String {
        let read = |file: &File| {
            let len = file.metadata().ok()?.len();
            let start = len.saturating_sub(TAIL_BYTES);
            let mut bytes = vec![0; (len - start) as usize];
            let count = os::read_at(file, &mut bytes, start).ok()?;
            Some(text::tail(&bytes[..count], TAIL_LINES))
        };
        self.output.as_ref().and_then(read).unwrap_or_default()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Errors only say that the process has gone already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Runs a command from `hil.toml` to its end. One that must be cut short may clean up first.
pub(crate) fn run(argv: &[String], limit: Duration, options: &LinkOptions) -> Result<(), RigError> {
    output_of(argv, limit, options).map(drop)
}

/// The same, for the last lines that it prints.
pub(crate) fn output_of(
    argv: &[String],
    limit: Duration,
    options: &LinkOptions,
) -> Result<String, RigError> {
    options.check_stop()?;
    let mut child = Child::start(argv, &options.base_dir)?;
    let started = Instant::now();
    let outcome = loop {
        options.check_stop().inspect_err(|_| child.group.terminate(&mut child.process))?;
        match child.wait_for(POLL) {
            Some(status) if status.success() => return Ok(child.output()),
            Some(status) => break format!("failed with {status}"),
            None if started.elapsed() > limit => {
                child.group.terminate(&mut child.process);
                break format!("did not end within {} s", limit.as_secs());
            }
            None => {}
        }
    };
    Err(RigError::Command { command: argv.join(" "), outcome, output: child.output() })
}
