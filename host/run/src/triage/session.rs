//! Shrinks and saves one failure of each cause, while the target is still at hand.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hil_link::RigError;
use hil_model::Model;

use crate::runner::{Shrunk, TestResult};
use crate::triage::shrink::shrink;
use crate::triage::{Player, Script, causes, prob2trace};

/// With more causes than this, the controller is too far from its model for more to help.
const MAX_SHRUNK: usize = 10;

#[derive(Clone, Debug)]
pub struct Triage {
    /// For all the failures together. With none, nothing is run again.
    pub time: Duration,
    /// Where the traces go.
    pub folder: PathBuf,
    /// The command that replays a trace, less its path.
    pub replay: String,
}

impl Triage {
    /// `report` has heard of what was shrunk even if the rig then fails.
    pub fn shrink_each(
        &self,
        player: &mut Player,
        results: &[TestResult],
        report: &mut dyn FnMut(Shrunk),
    ) -> Result<(), RigError> {
        let (started, mut causes) = (Instant::now(), causes(results));
        causes.truncate(MAX_SHRUNK);
        for (done, cause) in causes.iter().enumerate() {
            let (example, left) =
                (&results[cause.tests[0]], self.time.saturating_sub(started.elapsed()));
            if let Ok(script) = Script::of(player.instance, example)
                && !left.is_zero()
            {
                let path = self.path(&player.instance.model, &example.id);
                let triage = Triage { time: left / (causes.len() - done) as u32, ..self.clone() };
                report(triage.shrink(player, example, script, &path)?);
            }
        }
        Ok(())
    }

    /// Where the trace of the test with this id goes.
    pub fn path(&self, model: &Model, id: &str) -> PathBuf {
        let is_odd = |it: char| !it.is_alphanumeric() && !"-_".contains(it);
        let name = format!("{}-{id}", model.name).replace(is_odd, "_");
        self.folder.join(name).with_added_extension(prob2trace::EXTENSION)
    }

    /// `script` has failed with this `result`. What is left of it is saved at `path`.
    pub fn shrink(
        &self,
        player: &mut Player,
        result: &TestResult,
        script: Script,
        path: &Path,
    ) -> Result<Shrunk, RigError> {
        let (mut shrunk, walk) = shrink(player, result, script, self.time)?;
        let description =
            format!("{}: {}", result.id, shrunk.result.message.as_deref().unwrap_or_default());
        match player.save(&walk, &description, path) {
            Ok(()) => {
                let shown = path.display().to_string();
                shrunk.replay = Some(format!("{} {}", self.replay, shell_words::quote(&shown)));
                shrunk.trace = Some(shown);
            }
            Err(why) => shrunk.unsaved = Some(why),
        }
        Ok(shrunk)
    }
}
