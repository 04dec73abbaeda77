//! Standard output and standard error.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::{Mutex, MutexGuard};

use hil::{Diagnostics, Error};

pub struct Output {
    pub is_json: bool,
    /// Why some of the answer did not get out. That does not stop a run, which has a target to look after.
    failure: Mutex<Option<io::Error>>,
}

fn write(mut stream: impl Write, text: &str) -> io::Result<()> {
    stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
}

impl Output {
    pub fn new(is_json: bool) -> Output {
        Output { is_json, failure: Mutex::new(None) }
    }

    /// The command's answer, in the form that was asked for.
    pub fn result(&self, text: impl FnOnce() -> String, json: impl FnOnce() -> serde_json::Value) {
        self.answer(&if self.is_json { format!("{:#}\n", json()) } else { text() });
    }

    /// The same, for a command that goes on: its JSON is one line, which a program can wait for.
    pub fn result_line(&self, text: &str, json: serde_json::Value) {
        self.answer(&if self.is_json { format!("{json}\n") } else { format!("{text}\n") });
    }

    /// A part of the answer for people, which `--json` has in its own form.
    pub fn part(&self, text: &str) {
        if !self.is_json {
            self.answer(text);
        }
    }

    fn answer(&self, text: &str) {
        self.stream(|out| out.write_all(text.as_bytes()));
    }

    /// An answer that may be too long to hold whole.
    pub fn stream(&self, answer: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>) {
        let (mut failure, mut out) =
            (self.failure(), BufWriter::with_capacity(1 << 16, io::stdout()));
        *failure = failure.take().or_else(|| answer(&mut out).and_then(|()| out.flush()).err());
    }

    pub fn take_failure(&self) -> Result<(), Error> {
        let Some(cause) = self.failure().take() else { return Ok(()) };
        let help = "check the free space there, or that the program which reads it reads it all";
        Err(Error::new(format!("cannot write to standard output: {cause}"), help))
    }

    fn failure(&self) -> MutexGuard<'_, Option<io::Error>> {
        self.failure.lock().expect("nothing here panics")
    }

    /// Nobody needs this for the verdict, and there is nowhere to say that it is lost.
    pub fn progress(&self, text: &str) {
        let _ = write(io::stderr(), text);
    }

    pub fn diagnostics(&self, diagnostics: Diagnostics) {
        self.progress(&diagnostics.render(console::colors_enabled_stderr()));
    }
}
