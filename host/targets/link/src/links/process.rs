//! A controller that runs as a program on this computer.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use hil_harness::RECORDER_VARIABLE;
use tempfile::NamedTempFile;

use crate::os::{self, Grace, Input, Output};
use crate::{Child, Exit, Link, LinkOptions, Profile, RigError, sanitizer};

/// How long a process may take to end once it has closed its streams, core dump included.
pub(super) const DYING: Duration = Duration::from_secs(2);
/// How long it may take to notice that its input has ended, and to act on that.
const LEAVING: Duration = Duration::from_secs(2);
/// The longest step that is awaited after `hil` has died.
const LONGEST_STEP: Duration = Duration::from_secs(30);
/// One page, which is more than a recorder takes.
const RECORDER_BYTES: u64 = 4096;

/// A program that serves the protocol on its standard input and output.
#[derive(Debug)]
pub struct ProcessLink {
    program: PathBuf,
    args: Vec<String>,
    options: LinkOptions,
    /// The program maps this in place of the RAM that outlives a board's reset.
    recorder: NamedTempFile,
    /// `None` only between stopping one process and starting the next.
    running: Option<Running>,
}

#[derive(Debug)]
struct Running {
    child: Child,
    /// `None` once the host has hung up.
    input: Option<Input>,
    output: Output,
}

impl ProcessLink {
    /// Starts `program` in the folder of `hil.toml`.
    pub fn start(program: &Path, args: &[String], options: &LinkOptions) -> Result<Self, RigError> {
        let recorder = NamedTempFile::with_prefix("hil-recorder-")
            .and_then(|file| file.as_file().set_len(RECORDER_BYTES).map(|()| file))
            .map_err(|error| RigError::Other {
                message: format!("cannot make a file for the process's recorder: {error}"),
                help: Some("set TMPDIR to a folder that you can write to".to_owned()),
            })?;
        let mut link = Self {
            program: program.to_owned(),
            args: args.to_vec(),
            options: options.clone(),
            recorder,
            running: None,
        };
        link.reconnect()?;
        Ok(link)
    }

    fn spawn(&self) -> io::Result<Running> {
        let (stdin, input) = io::pipe()?;
        let (output, stdout) = io::pipe()?;
        let mut command = Command::new(&self.program);
        // One pipe for both streams keeps the logs in order with the frames. A backtrace would
        // push a panic's message out of the last lines, which are what a crash report quotes.
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stdout);
        command.args(&self.args).env("RUST_BACKTRACE", "0").envs(sanitizer::environment());
        command.env(RECORDER_VARIABLE, self.recorder.path());
        // A step may be running, and the safe state may take as long as one.
        let time = LEAVING + 2 * self.options.step_deadline.min(LONGEST_STEP);
        let grace = Grace { time, output: Some(output.try_clone()?) };
        let child = Child::spawn(command, &self.options.base_dir, grace)?;
        Ok(Running { child, input: Some(Input::new(input)?), output: Output::new(output)? })
    }

    fn running(&mut self) -> io::Result<&mut Running> {
        self.running.as_mut().ok_or(ErrorKind::NotConnected.into())
    }
}

impl Drop for ProcessLink {
    /// A program goes to its safe state at the end of its input, and writes out its code coverage.
    fn drop(&mut self) {
        if self.hang_up()
            && let Some(process) = self.process()
        {
            process.wait_for(LEAVING);
        }
    }
}

impl Link for ProcessLink {
    fn description(&self) -> String {
        let name = self.program.file_name().unwrap_or_default();
        format!("the process `{}`", name.display())
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self.running()?.input.as_mut().ok_or(ErrorKind::NotConnected)?.write_all(bytes) {
            // If the process has ended, `receive` says so once it has read its last words.
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::BrokenPipe) => {
                Ok(())
            }
            result => result,
        }
    }

    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        self.running()?.output.read(buffer, timeout)
    }

    fn profile(&self) -> Profile {
        Profile { starts_image: true, ..Profile::default() }
    }

    fn process(&mut self) -> Option<&mut Child> {
        Some(&mut self.running.as_mut()?.child)
    }

    fn hang_up(&mut self) -> bool {
        self.running.as_mut().and_then(|running| running.input.take()).is_some()
    }

    fn exit(&mut self) -> Option<Exit> {
        let status = self.process()?.wait_for(DYING)?;
        Some(Exit {
            outcome: format!("ended with {status}"),
            output: String::new(),
            crashed: !os::was_ended_from_outside(status),
        })
    }

    fn reconnect(&mut self) -> Result<(), RigError> {
        self.running = None;
        self.running = Some(self.spawn().map_err(|cause| RigError::Spawn {
            program: self.program.display().to_string(),
            cause,
        })?);
        Ok(())
    }

    fn reset(&mut self) -> Result<bool, RigError> {
        self.reconnect().map(|()| true)
    }
}
