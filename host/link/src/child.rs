//! Child processes that cannot outlive `hil`.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::{Options, RigError, text};

/// How often to look whether a process has ended.
const POLL: Duration = Duration::from_millis(5);
/// How much of a program's output an error quotes: enough for a compiler's last diagnostic.
const TAIL_LINES: usize = 20;
const TAIL_BYTES: u64 = 16 * 1024;

/// A process in a group of its own, so that Ctrl-C reaches only `hil`, which can then make the
/// target safe. The whole group is killed when this is dropped, or when `hil` dies.
#[derive(Debug)]
pub struct Child {
    process: process::Child,
    /// The group's leader. It waits for a pipe that only `hil` holds, and which even `kill -9`
    /// closes. Unlike `PR_SET_PDEATHSIG`, that covers grandchildren and is not tied to a thread.
    guard: process::Child,
    output: Option<File>,
}

impl Child {
    /// Starts `argv` in `dir` with no input, keeping its [`output`](Self::output).
    pub fn start(argv: &[String], dir: &Path) -> Result<Self, RigError> {
        let (program, arguments) = argv.split_first().map_or(("", argv), |(p, a)| (p, a));
        let start = || {
            let output = tempfile::tempfile()?;
            // Whether a relative path starts from `current_dir` depends on the platform.
            let mut command = if program.contains('/') {
                Command::new(std::path::absolute(dir.join(program))?)
            } else {
                Command::new(program)
            };
            command.args(arguments).stdin(Stdio::null());
            command.stdout(output.try_clone()?).stderr(output.try_clone()?);
            let mut child = Self::spawn(command, dir)?;
            child.output = Some(output);
            Ok(child)
        };
        start().map_err(|cause| RigError::Spawn { program: program.to_owned(), cause })
    }

    /// Starts `command` in `dir`, with the streams that it has been given.
    pub(crate) fn spawn(mut command: Command, dir: &Path) -> io::Result<Self> {
        let mut guard = Command::new("/bin/sh")
            .args(["-c", "read _; kill -s KILL 0"])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        // The folder of a bare `hil.toml` is the empty path, which `chdir` refuses.
        command.current_dir(Path::new(".").join(dir));
        command.process_group(Pid::from_child(&guard).as_raw_pid());
        match command.spawn() {
            Ok(process) => Ok(Self { process, guard, output: None }),
            Err(error) => guard.wait().and(Err(error)),
        }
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
            file.read_exact_at(&mut bytes, start).ok()?;
            Some(text::tail(&bytes, TAIL_LINES))
        };
        self.output.as_ref().and_then(read).unwrap_or_default()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // The guard has not been waited for, so its id cannot have gone to another group.
        // Errors only say that the processes have gone already.
        let _ = kill_process_group(Pid::from_child(&self.guard), Signal::KILL);
        let _ = self.process.kill();
        let _ = self.process.wait();
        let _ = self.guard.wait();
    }
}

/// Runs a command from `hil.toml` to its end.
pub(crate) fn run(argv: &[String], limit: Duration, options: &Options) -> Result<(), RigError> {
    let mut child = Child::start(argv, &options.base_dir)?;
    let started = Instant::now();
    let outcome = loop {
        options.check_stop()?;
        match child.wait_for(POLL) {
            Some(status) if status.success() => return Ok(()),
            Some(status) => break format!("failed with {status}"),
            None if started.elapsed() > limit => {
                break format!("did not end within {} s", limit.as_secs());
            }
            None => {}
        }
    };
    Err(RigError::Command { command: argv.join(" "), outcome, output: child.output() })
}
