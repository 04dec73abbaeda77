//! What is shown while the library works: a bar on a terminal, and plain lines elsewhere.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use hil::{Cancel, Error, Event, Observer, Outcome, Verdict};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::Output;
use crate::signals::cancel_on_signal;

/// The summary tells of the rest.
const FAILURES_SHOWN: usize = 5;
/// Without a terminal, there is a line for each tenth of the tests.
const LINES: usize = 10;

/// Often enough that a CI system does not take the job for hung.
const LINE_INTERVAL: Duration = Duration::from_secs(60);
const FIRST_LINE_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Default)]
pub struct Style {
    /// There may be many jobs and boards, so a line names its own.
    pub is_rig: bool,
    pub is_verbose: bool,
}

pub struct Progress {
    output: Arc<Output>,
    style: Style,
    cancel: Cancel,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Made when there is first something to count.
    bar: Option<ProgressBar>,
    failures: usize,
    tenths: usize,
    last_line: Option<Instant>,
    work: Option<Work>,
}

/// A computation that is taking a while.
struct Work {
    spinner: ProgressBar,
    /// How long after the spinner's start the next line is due.
    next_line: Duration,
}

impl Progress {
    pub fn new(output: Arc<Output>, style: Style, cancel: Cancel) -> Progress {
        Progress { output, style, cancel, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing here panics")
    }

    fn above_bar(&self, print: impl FnOnce(&Output)) {
        let state = self.state();
        match state.work.as_ref().map(|work| &work.spinner).or(state.bar.as_ref()) {
            Some(bar) => bar.suspend(|| print(&self.output)),
            None => print(&self.output),
        }
    }
}

impl Observer for Progress {
    fn notify(&self, event: Event) {
        let is_rig = self.style.is_rig;
        let line = match event {
            Event::Diagnostics(all) => return self.above_bar(|output| output.diagnostics(all)),
            Event::Output(text) => return self.output.part(text),
            Event::Connecting => return cancel_on_signal(self.cancel.clone(), &self.output),
            Event::Note(line) => Some(line.to_owned()),
            Event::Tested { job, board, result, is_retry: false }
                if result.verdict == Verdict::Fail =>
            {
                (self.state().count_failure() <= FAILURES_SHOWN).then(|| match is_rig {
                    true => hil_report::rig::event(job, board, &format!("{} fails", result.id)),
                    false => hil_report::result::headline(result) + "\n",
                })
            }
            Event::Progress { done, total } => {
                self.state().count_tests(done, total).filter(|_| is_rig || total > 4 * LINES)
            }
            Event::Soaking { steps } => self.state().count_steps(steps),
            Event::Working { task, done, total } => self.state().show_work(task, done, total),
            Event::Worked => return self.state().end_work(),
            _ => None,
        };
        if let Some(line) = line {
            self.above_bar(|output| output.progress(&line));
        }
    }

    fn present(&self, outcome: &Outcome) -> Result<(), Error> {
        self.state().bar = None;
        match self.output.is_json {
            true => self.output.stream(|out| outcome.write_json(out)),
            false => self.output.part(&outcome.summary(self.style.is_verbose)),
        }
        self.output.take_failure()
    }
}

impl State {
    fn test_bar(&mut self) -> &ProgressBar {
        let template = "{bar:32} {pos}/{len} {wide_msg}";
        self.bar.get_or_insert_with(|| styled(ProgressBar::no_length(), template))
    }

    fn count_failure(&mut self) -> usize {
        self.failures += 1;
        let message = format!("{} failed", self.failures);
        self.test_bar().set_message(message);
        self.failures
    }

    /// Returns the line that is due, where there is no bar to see.
    fn count_tests(&mut self, done: usize, total: usize) -> Option<String> {
        let earlier = std::mem::replace(&mut self.tenths, done * LINES / total);
        let is_due = self.tenths > earlier;
        let bar = self.test_bar();
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        (bar.is_hidden() && is_due)
            .then(|| format!("{done}/{total} tests, {} failed\n", self.failures))
    }

    /// The same for a computation. Its lines come ever less often.
    fn show_work(&mut self, task: &str, done: usize, total: Option<usize>) -> Option<String> {
        let text = match (done, total) {
            (0, None) => task.to_owned(),
            (_, None) => format!("{task}: {done}"),
            (_, Some(total)) => format!("{task}: {done}/{total}"),
        };
        let Work { spinner, next_line } = self.work.get_or_insert_with(|| Work {
            spinner: styled(ProgressBar::new_spinner(), "{spinner} {wide_msg}"),
            next_line: Duration::ZERO,
        });
        spinner.set_message(text.clone());
        spinner.tick();
        if !spinner.is_hidden() || spinner.elapsed() < *next_line {
            return None;
        }
        *next_line += (*next_line).clamp(FIRST_LINE_INTERVAL, LINE_INTERVAL);
        Some(format!("working: {text}\n"))
    }

    fn end_work(&mut self) {
        self.work = None;
    }

    /// The same for a soak.
    fn count_steps(&mut self, steps: u64) -> Option<String> {
        let template = "{spinner} {human_pos} steps in {elapsed_precise}";
        let bar = self.bar.get_or_insert_with(|| styled(ProgressBar::new_spinner(), template));
        bar.set_position(steps);
        if self.last_line.get_or_insert_with(Instant::now).elapsed() < LINE_INTERVAL {
            return None;
        }
        self.last_line = Some(Instant::now());
        bar.is_hidden().then(|| format!("{steps} steps\n"))
    }
}

/// It is cleared when it is dropped.
fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
