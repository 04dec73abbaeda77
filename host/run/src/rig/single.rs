//! Work for one board that has no suite: a soak, or the replay of a trace. It ends in the same
//! record as any other run.

use std::path::PathBuf;
use std::time::Instant;

use hil_link::RigError;

use crate::rig::Job;
use crate::runner::{Closed, Session, TestResult, Verdict, Walk};
use crate::soak::{Plan, Soak, Tally};
use crate::store::{
    Attempt, Board, Ending, JobHead, JobRecord, Problem, Remark, RunHead, RunRecord, Setup,
    Snapshot, TestRecord,
};
use crate::triage::{Player, Script};

pub struct Soaked {
    pub record: RunRecord,
    pub tally: Tally,
    /// The limit under which the same seed comes as far again.
    pub steps_to_repeat: u64,
}

pub struct Replay {
    /// What its result is called.
    pub id: String,
    pub script: Script,
    /// If the calls fail, look for the fewest and simplest that still do.
    pub shrinks: bool,
    /// Where to write the calls, or what is left of them.
    pub save: Option<PathBuf>,
}

impl Job {
    /// Streams random walks at the first board. `progress` is told the number of steps so far.
    pub fn soak(&self, head: RunHead, plan: Plan, progress: &mut dyn FnMut(u64)) -> Soaked {
        let (mut soak, mut remarks) = (Soak::new(self.runner(), plan), Vec::new());
        let (mut record, closed) = self.on_first_board(head, "soak", |session| {
            soak.run(session, &self.link.stop, progress)?;
            let mut remark = |shrunk| remarks.push(Remark::Shrunk(Box::new(shrunk)));
            self.boards[0].triage.shrink_each(
                &mut self.player(session),
                &soak.results(),
                &mut remark,
            )
        });
        let job = &mut record.jobs[0];
        match (&job.boards[0].info, &closed.cause) {
            (None, Some(cause)) => soak.not_started(cause),
            (_, None) if soak.tally.count(Verdict::Fail) == 0 => {
                job.head.untested_operations = soak.untested_operations();
            }
            _ => {}
        }
        job.head.missing_operations.clone_from(&self.missing_operations);
        job.head.model_faults.extend(soak.model_fault());
        remarks.extend(soak.coverage.take().map(|it| Remark::Coverage(Box::new(it))));
        job.remarks = remarks;
        enter(job, soak.results());
        Soaked { record, steps_to_repeat: soak.steps_to_repeat(), tally: soak.tally }
    }

    /// Makes the calls of a script on the first board.
    pub fn replay(&self, head: RunHead, Replay { id, script, shrinks, save }: Replay) -> RunRecord {
        let (model, triage) = (&*self.instance.model, &self.boards[0].triage);
        let (mut result, mut remarks, mut unsaved) = (None, Vec::new(), None);
        let (mut record, closed) = self.on_first_board(head, "replay", |session| {
            let mut player = self.player(session);
            let walk = player.play(&script)?;
            let result = result.insert(walk.result(model, id.clone()));
            if shrinks && result.verdict == Verdict::Fail {
                let path = save.unwrap_or_else(|| triage.path(model, &id));
                let shrunk = triage.shrink(&mut player, result, script.clone(), &path)?;
                unsaved.clone_from(&shrunk.unsaved);
                remarks.push(Remark::Shrunk(shrunk.into()));
            } else if let Some(path) = &save {
                unsaved = player.save(&walk, &id, path).err();
            }
            Ok(())
        });
        let cut_short = |cause| {
            let mut walk = Walk::empty();
            walk.cut_short(cause);
            walk.result(model, id)
        };
        record.head.unwritten.extend(unsaved.map(|message| Problem { message, help: None }));
        let job = &mut record.jobs[0];
        job.head.model_faults.extend(script.model_fault(&self.instance));
        job.remarks = remarks;
        enter(
            job,
            result.or_else(|| closed.cause.as_ref().or(closed.unconfirmed.as_ref()).map(cut_short)),
        );
        record
    }

    fn player<'t>(&self, session: &'t mut Session) -> Player<'_, 't> {
        Player::new(&self.instance, &self.interface, &self.options, session)
    }

    /// Returns a record with one job, which has no results yet.
    fn on_first_board(
        &self,
        mut head: RunHead,
        what: &str,
        work: impl FnOnce(&mut Session) -> Result<(), RigError>,
    ) -> (RunRecord, Closed) {
        let (settings, link) = (&self.boards[0], self.link_to(&self.boards[0]));
        let mut board = Board { name: settings.name.clone(), ..Board::default() };
        let closed = Session::open(&settings.target, link, &self.instance, &self.interface)
            .map_or_else(Closed::from, |session| {
                session.run(|session| {
                    let setup = Setup::read(&settings.target, &self.link, session.info())?;
                    board.open(setup, session.info().clone(), &self.interface);
                    let started = Instant::now();
                    let worked = work(session);
                    head.duration = started.elapsed();
                    worked
                })
            });
        board.close(&closed);
        head.ending = match &closed.cause {
            None => Ending::Finished,
            Some(RigError::Stopped) => Ending::Interrupted,
            Some(_) => Ending::OutOfBoards,
        };
        head.rejection = closed.cause.as_ref().filter(|it| it.is_settings()).map(Problem::from);
        let job = JobRecord {
            head: JobHead::new(
                format!("{what} of {}", self.name),
                &self.instance.model,
                &self.options,
            ),
            boards: vec![board],
            snapshot: Snapshot::new(&self.runner()),
            ..JobRecord::default()
        };
        (RunRecord { head, jobs: vec![job] }, closed)
    }
}

/// Each result stands for a test that was attempted once.
fn enter(job: &mut JobRecord, results: impl IntoIterator<Item = TestResult>) {
    let test = |(position, result): (usize, TestResult)| TestRecord {
        position,
        unrun: TestResult { verdict: Verdict::Skipped, calls: Vec::new(), ..result.clone() },
        attempts: vec![Attempt { board: 0, result }],
    };
    job.tests = results.into_iter().enumerate().map(test).collect();
    job.head.selected = job.tests.len();
}
