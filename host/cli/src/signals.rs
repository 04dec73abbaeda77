//! Ctrl-C, SIGTERM and a hang-up end a run in good order.

use std::time::{Duration, Instant};

use hil::{Cancel, Conclusion};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::output::Output;

/// Signals within this time are one request. `timeout` signals a process and then its group, and
/// systemd may follow SIGTERM with SIGHUP.
const ONE_REQUEST: Duration = Duration::from_secs(1);

/// The first request cancels the run. A second one ends `hil` at once, and leaves the safe state to
/// the harness, which takes it when the host is gone.
pub fn cancel_on_signal(cancel: Cancel, output: &Output) {
    // Under `nohup`, a hang-up is meant to do nothing.
    let wanted = [SIGINT, SIGTERM].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP));
    match Signals::new(wanted) {
        Ok(mut signals) => {
            std::thread::spawn(move || {
                let mut first = None;
                for _ in signals.forever() {
                    cancel.cancel();
                    if first.get_or_insert_with(Instant::now).elapsed() > ONE_REQUEST {
                        std::process::exit(Conclusion::NoVerdict.exit_status().into());
                    }
                }
            });
        }
        Err(cause) => {
            output.progress(&format!("warning: Ctrl-C will lose the results so far: {cause}\n"))
        }
    }
}

fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
