//! A target that is restarted before each reset, once it has been told to.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hil_target::{Action, Cue, End, Log, Ran, Recording, RigError, Step, Target, TargetInfo};

pub struct Restarting {
    pub target: Box<dyn Target>,
    pub is_on: Arc<AtomicBool>,
}

impl Restarting {
    fn before(&mut self, action: Option<&Action>) -> Result<(), RigError> {
        if action != Some(&Action::Reset) || !self.is_on.load(Relaxed) || self.target.restart()? {
            return Ok(());
        }
        Err(RigError::Settings {
            target: self.info().name.clone(),
            problem: "has `restart = \"always\"`, which needs a probe, or a `reset` or `power_cycle` command"
                .to_owned(),
        })
    }
}

impl Target for Restarting {
    fn info(&self) -> &TargetInfo {
        self.target.info()
    }

    fn run(&mut self, steps: &[Step], progress: &mut dyn FnMut(usize)) -> Result<Ran, RigError> {
        if !self.is_on.load(Relaxed) {
            return self.target.run(steps, progress);
        }
        let mut all = Ran { passed: 0, end: End::Done, logs: Vec::new() };
        for test in steps.chunk_by(|_, next| next.action != Action::Reset) {
            self.before(Some(&test[0].action))?;
            let first = all.passed;
            let ran = self.target.run(test, &mut |passed| progress(first + passed))?;
            all.logs.extend(ran.logs.into_iter().map(|log| Log { step: first + log.step, ..log }));
            (all.passed, all.end) = (first + ran.passed, ran.end);
            progress(all.passed);
            if all.end != End::Done {
                break;
            }
        }
        Ok(all)
    }

    fn record(&mut self, cue: &Cue) -> Result<Recording, RigError> {
        self.before(cue.action.as_ref())?;
        self.target.record(cue)
    }

    fn restart(&mut self) -> Result<bool, RigError> {
        self.target.restart()
    }

    fn make_safe(&mut self) -> Result<(), RigError> {
        self.target.make_safe()
    }

    fn close(self: Box<Self>) -> Result<Option<String>, RigError> {
        self.target.close()
    }
}
