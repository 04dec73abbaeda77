//! Streams random walks at a target.

use std::num::{NonZeroU32, NonZeroU64};
use std::sync::Arc;
use std::time::Duration;

use hil_run::rig::{BoardSettings, Soaked};
use hil_run::soak::Plan;
use hil_run::store::Origin;

use crate::error::Error;
use crate::event::Event;
use crate::job::Job;
use crate::outcome::{Layout, Outcome};
use crate::project::Project;
use crate::run::options::{StoreOptions, VerdictOptions};
use crate::run::recording::Recording;
use crate::stack::Deep;
use crate::target::{Target, announce};

const DEFAULT_TIME: Duration = Duration::from_secs(60);

/// For [`Project::soak`].
#[derive(Clone, Debug, Default)]
pub struct SoakOptions {
    /// What to test. A soak makes no invalid call.
    pub target: Target,
    /// How long to go on. The default is a minute, unless `steps` is given.
    pub time: Option<Duration>,
    /// Stop after this many calls.
    pub steps: Option<NonZeroU64>,
    /// Make the calls that this seed made before. The default is a new one.
    pub seed: Option<u64>,
    /// The most calls between two resets.
    pub walk_steps: Option<NonZeroU32>,
    /// Strictness, shrinking and reports.
    pub verdict: VerdictOptions,
}

impl SoakOptions {
    /// The default of `walk_steps`.
    pub const WALK_STEPS: u32 = 10_000;
    /// More than this is taken as this: a walk is kept in memory, in case it fails.
    pub const MAX_WALK_STEPS: u32 = 1_000_000;
}

impl Project {
    /// Streams random walks at a target, until one fails or a limit is reached.
    pub fn soak(&self, options: &SoakOptions) -> Result<Outcome, Error> {
        let length = options.walk_steps.map_or(SoakOptions::WALK_STEPS, NonZeroU32::get);
        let length = length.min(SoakOptions::MAX_WALK_STEPS);
        let plan = Plan {
            // Short enough to type, and exact in any reader of JSON.
            seed: options.seed.unwrap_or_else(|| fastrand::u32(..).into()),
            time: options.time.or(options.steps.is_none().then_some(DEFAULT_TIME)),
            steps: options.steps.map(NonZeroU64::get),
            length: length as usize,
            steered_length: options.walk_steps.map_or(usize::MAX, |_| length as usize),
        };
        let unarmed = Target { allow_invalid: false, ..options.target.clone() };
        let (context, store) = (&self.context, StoreOptions::default());
        Recording::new(Origin::Soak, &store, self.store(), &options.verdict, context).of(
            |recording| {
                let mut loaded = self.read()?;
                recording.set_strictness(loaded.settings.is_strict());
                let (target, mut link) = loaded.resolve(&unarmed)?;
                let job = Job::without_suite(loaded)?;
                link.stop = context.connecting();
                context.note(&format!("seed {}\n", plan.seed));
                announce(&target, &link, context);
                let triage = recording.triage(self.replay_command(&unarmed));
                let board =
                    BoardSettings { name: link.name.clone(), target, rerun: String::new(), triage };
                let job = job.on_board(link, board);
                let mut progress = |steps| context.observer.notify(Event::Soaking { steps });
                let Soaked { record, tally, steps_to_repeat } =
                    job.soak(recording.head.clone(), plan, &mut progress);

                let numbers = [
                    ("--seed", Some(plan.seed)),
                    ("--steps", Some(steps_to_repeat)),
                    ("--walk-steps", options.walk_steps.map(|_| length.into())),
                ];
                let flags = numbers.map(|(flag, number)| (flag, number.map(|it| it.to_string())));
                let again = self.command_line("soak", &flags, &unarmed);
                let model = Deep::new(Arc::clone(&job.instance.model));
                Ok(recording.save(record, Layout::Soak { model, tally, seed: plan.seed, again }))
            },
        )
    }
}
