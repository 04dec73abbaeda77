//! Ctrl-C, SIGTERM, a hang-up and the closing of a console end a run in good order.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use hil::{Cancel, Conclusion};

use crate::output::Output;

/// Signals within this time are one request. `timeout` signals a process and then its group, and
/// systemd may follow SIGTERM with SIGHUP.
const ONE_REQUEST: Duration = Duration::from_secs(1);

/// The first request cancels the run. A second one ends `hil` at once, and leaves the safe state to
/// the harness, which takes it when the host is gone.
pub fn cancel_on_signal(cancel: Cancel, output: &Output) {
    let first = OnceLock::new();
    let request = move || {
        cancel.cancel();
        if first.get_or_init(Instant::now).elapsed() > ONE_REQUEST {
            std::process::exit(Conclusion::NoVerdict.exit_status().into());
        }
    };
    if let Err(cause) = system::on_request(request) {
        output.progress(&format!("warning: Ctrl-C will lose the results so far: {cause}\n"))
    }
}

#[cfg(unix)]
mod system {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;

    pub fn on_request(request: impl Fn() + Send + 'static) -> std::io::Result<()> {
        // Under `nohup`, a hang-up is meant to do nothing.
        let wanted = [SIGINT, SIGTERM].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP));
        let mut signals = Signals::new(wanted)?;
        std::thread::spawn(move || signals.forever().for_each(|_| request()));
        Ok(())
    }

    fn is_ignored(signal: libc::c_int) -> bool {
        // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    }
}

/// Not the crate `ctrlc`, whose handler returns at once, so that a closed console would kill us.
#[cfg(windows)]
mod system {
    use std::sync::Mutex;

    use windows_sys::Win32::System::Console::{CTRL_CLOSE_EVENT, SetConsoleCtrlHandler};

    static REQUESTS: Mutex<Vec<Box<dyn Fn() + Send>>> = Mutex::new(Vec::new());

    pub fn on_request(request: impl Fn() + Send + 'static) -> std::io::Result<()> {
        REQUESTS.lock().expect("no request panics").push(Box::new(request));
        // SAFETY: the handler is a function, which lives as long as the process.
        match unsafe { SetConsoleCtrlHandler(Some(handle), true.into()) } {
            0 => Err(std::io::Error::last_os_error()),
            _ => Ok(()),
        }
    }

    extern "system" fn handle(event: u32) -> i32 {
        REQUESTS.lock().expect("no request panics").iter().for_each(|request| request());
        // After a close, a log-off or a shutdown, Windows ends the process when this returns, or
        // else after 5 s. That is the time for the safe state.
        if event >= CTRL_CLOSE_EVENT {
            std::thread::sleep(std::time::Duration::MAX);
        }
        true.into()
    }
}
