//! A process group that ends soon after `hil` does, however `hil` ends.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use crate::os::Grace;

/// How long processes may clean up after SIGTERM: enough to finish a flash sector and let go of a probe.
const CLEANING_UP: Duration = Duration::from_secs(5);
/// How often to look whether they have. The guard's script has the same figure.
const POLL: Duration = Duration::from_millis(100);

/// The guard waits for a pipe that only `hil` holds, and which even `kill -9` closes. Unlike
/// `PR_SET_PDEATHSIG`, that covers grandchildren and is not tied to a thread. Its arguments are the
/// group, and the polls before SIGTERM and before SIGKILL.
const GUARD: &str = r#"
read _
cat <&1 >/dev/null &
end() {
    polls=$2
    while [ "$polls" -gt 0 ] && kill -s 0 -- "-$1"; do sleep 0.1; polls=$((polls - 1)); done
    kill -s "$3" -- "-$1"
}
end "$1" "$2" TERM && end "$1" "$3" KILL
kill -s KILL 0
"#;

/// Ctrl-C does not reach it, so `hil` can make the target safe. It is killed when this is dropped.
#[derive(Debug)]
pub(crate) struct Group {
    id: Pid,
    guard: Child,
}

impl Group {
    /// Starts `command` in a new group.
    pub fn spawn(mut command: Command, grace: Grace) -> io::Result<(Self, Child)> {
        // It holds the group open for a moment, so that the command never runs unguarded.
        let mut founder = shell("read _").spawn()?;
        let id = Pid::from_child(&founder);
        let polls = |time: Duration| (time.as_millis() / POLL.as_millis()).to_string();
        let mut guard = shell(GUARD);
        guard.args([id.as_raw_pid().to_string(), polls(grace.time), polls(CLEANING_UP)]);
        guard.stdout(grace.output.map_or(Stdio::null(), Stdio::from));
        let spawned = guard.spawn().and_then(|guard| {
            let group = Self { id, guard };
            Ok((group, command.process_group(id.as_raw_pid()).spawn()?))
        });
        founder.wait()?;
        spawned
    }

    /// Sends SIGTERM, and gives the group time to end. `member` is the process that was spawned.
    pub fn terminate(&self, member: &mut Child) {
        // An error only says that the processes have gone already.
        let _ = kill_process_group(self.id, Signal::TERM);
        let started = Instant::now();
        // Until it is waited for, a process that has ended still counts as a member.
        while (matches!(member.try_wait(), Ok(None)) || test_kill_process_group(self.id).is_ok())
            && started.elapsed() < CLEANING_UP
        {
            thread::sleep(POLL);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Errors only say that the processes have gone already.
        let _ = kill_process_group(self.id, Signal::KILL);
        let _ = self.guard.kill();
        let _ = self.guard.wait();
    }
}

/// A script that runs in a group of its own, with a pipe from `hil` for its input.
fn shell(script: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script, "hil-guard"]).process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell
}
