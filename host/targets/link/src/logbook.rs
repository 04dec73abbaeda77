//! Sorts what a target prints by the step that it belongs to.

use std::collections::VecDeque;

use hil_harness::wire::LOG_MARKER;

use crate::{Log, printable, sanitizer};

/// Lines kept of one run: a few megabytes. In a flood the newest are kept, being nearest the end.
const MAX_LINES: usize = 20_000;
/// Lines quoted as the last words of a target: a panic's place and message, and some context.
const LAST_WORDS: usize = 5;

#[derive(Default)]
pub(crate) struct Logbook {
    lines: VecDeque<Log>,
    dropped: usize,
    /// The session's number for step 0 of the run.
    first: u32,
    /// The first step that has not been seen to pass.
    step: usize,
    /// The reset that the last marker among the link's own logs announced.
    marked: Option<usize>,
    last_words: VecDeque<String>,
    /// The first line of the first sanitizer's report for which nothing has failed yet.
    pub sanitizer_report: Option<String>,
}

impl Logbook {
    pub fn start_at(&mut self, first: u32) {
        (self.first, self.step, self.marked) = (first, 0, None);
    }

    /// The target has answered, and `passed` steps of the run have passed.
    pub fn answered(&mut self, passed: usize) {
        self.step = passed;
        self.last_words.clear();
    }

    /// A line from between the frames. A status precedes each reset, so its test is known.
    pub fn print(&mut self, line: String) {
        if self.sanitizer_report.is_none() && sanitizer::is_report(&line) {
            self.sanitizer_report = Some(line.clone());
        }
        // `hil` itself turns backtraces off, so this advice from Rust would lead nowhere.
        if !line.starts_with("note: run with `RUST_BACKTRACE") {
            if self.last_words.len() == LAST_WORDS {
                self.last_words.pop_front();
            }
            self.last_words.push_back(line.clone());
            self.add(self.step, line);
        }
    }

    /// A line from another channel, which may run ahead of the frames or behind them.
    pub fn log(&mut self, line: &str) {
        let marker = line.split_once(LOG_MARKER);
        match marker.and_then(|(_, number)| number.trim().parse::<u32>().ok()) {
            Some(number) => self.marked = Some(number.saturating_sub(self.first) as usize),
            None => self.add(self.marked.unwrap_or(self.step), printable(line.as_bytes())),
        }
    }

    fn add(&mut self, step: usize, text: String) {
        if self.lines.len() == MAX_LINES {
            self.lines.pop_front();
            self.dropped += 1;
        }
        self.lines.push_back(Log { step, text });
    }

    /// Takes what the target has printed since it last answered.
    pub fn last_words(&mut self) -> String {
        Vec::from(std::mem::take(&mut self.last_words)).join("\n")
    }

    pub fn take(&mut self) -> Vec<Log> {
        let dropped = std::mem::take(&mut self.dropped);
        if let Some(oldest) = self.lines.front().filter(|_| dropped > 0) {
            self.lines.push_front(Log {
                step: oldest.step,
                text: format!("({dropped} earlier lines were dropped)"),
            });
        }
        self.start_at(0);
        std::mem::take(&mut self.lines).into()
    }
}
