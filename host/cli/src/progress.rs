//! What is shown while tests run: a bar on a terminal, and plain lines elsewhere.

use hil_model::Sources;
use hil_report::rig::event;
use hil_run::rig::Event;
use hil_run::runner::Verdict;
use hil_run::store::Origin;
use indicatif::{ProgressBar, ProgressStyle};

use crate::output::Output;

/// The summary tells of the rest.
const FAILURES_SHOWN: usize = 5;
/// Without a terminal, there is a line for each tenth of the tests.
const LINES: usize = 10;

pub struct Progress<'a> {
    output: &'a Output,
    bar: ProgressBar,
    /// `hil run` has one board, and says less.
    is_single: bool,
    resumes: bool,
    failures: usize,
    tenths: usize,
}

impl<'a> Progress<'a> {
    pub fn new(output: &'a Output, origin: Origin, resumes: bool) -> Self {
        let style = ProgressStyle::with_template("{bar:32} {pos}/{len} {wide_msg}")
            .expect("the template is well formed");
        let bar = ProgressBar::no_length()
            .with_style(style)
            .with_finish(indicatif::ProgressFinish::AndClear);
        Progress { output, bar, is_single: origin == Origin::Run, resumes, failures: 0, tenths: 0 }
    }

    pub fn show(&mut self, news: Event) {
        let line = match news {
            Event::SetAside { board, .. } if self.is_single => {
                let errors = Vec::from_iter(board.set_aside.clone().map(Into::into));
                return self.bar.suspend(|| self.output.diagnostics(&errors, &Sources::default()));
            }
            Event::Building { .. } | Event::Started { .. } | Event::Ready { .. }
                if self.is_single =>
            {
                return;
            }
            Event::Building { job, board } => event(job, board, "building the firmware"),
            Event::Started { run } if run.resumptions > 0 => format!("resuming run {}\n", run.id),
            Event::Started { run } if self.resumes => {
                format!("no run of these jobs is unfinished; starting run {}\n", run.id)
            }
            Event::Started { run } => format!("starting run {}\n", run.id),
            Event::Waiting { job, board } => {
                event(job, board, "waiting, as another hil has locked it")
            }
            Event::Ready { job, board } => {
                event(job, &board.name, &format!("ready, with build {}", board.build()))
            }
            Event::SetAside { job, board } => {
                let cause = board.set_aside.as_ref().map_or("", |cause| &cause.message);
                event(job, &board.name, &format!("set aside: {cause}"))
            }
            Event::Attempted { job, board, result, is_retry: false }
                if result.verdict == Verdict::Fail =>
            {
                self.failures += 1;
                self.bar.set_message(format!("{} failed", self.failures));
                if self.failures > FAILURES_SHOWN {
                    return;
                }
                match self.is_single {
                    true => hil_report::run::headline(result) + "\n",
                    false => event(job, &board.name, &format!("{} fails", result.id)),
                }
            }
            Event::Attempted { .. } => return,
            Event::Progress { done, total } => {
                self.bar.set_length(total as u64);
                self.bar.set_position(done as u64);
                let earlier = std::mem::replace(&mut self.tenths, done * LINES / total);
                let is_brief = self.is_single && total <= 4 * LINES;
                if !self.bar.is_hidden() || self.tenths <= earlier || is_brief {
                    return;
                }
                format!("{done}/{total} tests, {} failed\n", self.failures)
            }
        };
        self.bar.suspend(|| self.output.progress(&line));
    }
}

/// Before one board is opened, which may take as long as a build.
pub fn announce(target: &hil_link::TargetSettings, link: &hil_link::LinkOptions, output: &Output) {
    let builds = target.firmware.get(&link.machine).is_some_and(|it| it.build.is_some());
    let preparing = if builds { "building the firmware and starting" } else { "connecting to" };
    output.progress(&format!("{preparing} {}\n", hil_report::inert(&link.name)));
}
