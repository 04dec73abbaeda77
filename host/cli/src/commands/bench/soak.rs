//! `hil soak`.

use std::num::NonZeroU64;
use std::path::Path;
use std::time::Duration;

use clap::Args;
use hil_run::rig::{BoardSettings, Soaked};
use hil_run::soak::Plan;
use hil_run::store::Origin;

use super::ticker::Ticker;
use crate::arguments::{ModelArguments, StrictArguments};
use crate::commands::{Status, load, usual_store};
use crate::job::{Job, ShrinkArguments};
use crate::output::Output;
use crate::progress::announce;
use crate::recording::{RecordArguments, Recording};
use crate::reports::ReportArguments;
use crate::rerun::command_line;
use crate::signals::stop_on_signal;
use crate::target::TargetArguments;

const DEFAULT_TIME: Duration = Duration::from_secs(60);
const WALK_STEPS: u32 = 10_000;
/// A walk is kept in memory, in case it fails.
const MAX_WALK_STEPS: i64 = 1_000_000;

#[derive(Args)]
pub struct SoakArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// How long to go on, such as 90s, 10m or 8h [default: 1m, unless `--steps` is given]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time: Option<Duration>,
    /// Stop after this many calls
    #[arg(long, value_name = "N")]
    steps: Option<NonZeroU64>,
    /// Make the calls that this seed made before [default: a new one, which is printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The most calls between two resets
    #[arg(long, value_name = "N", default_value_t = WALK_STEPS, value_parser = clap::value_parser!(u32).range(1..=MAX_WALK_STEPS))]
    walk_steps: u32,
    #[command(flatten)]
    shrinking: ShrinkArguments,
    #[command(flatten)]
    strict: StrictArguments,
    #[command(flatten)]
    target: TargetArguments,
    #[command(flatten)]
    reports: ReportArguments,
}

fn duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(Duration::ZERO) => Err("a soak of no time would test nothing".to_owned()),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}

pub fn soak(arguments: &SoakArguments, config: Option<&Path>, output: &Output) -> Status {
    let plan = Plan {
        // Short enough to type, and exact in any reader of JSON.
        seed: arguments.seed.unwrap_or_else(|| fastrand::u32(..).into()),
        time: arguments.time.or(arguments.steps.is_none().then_some(DEFAULT_TIME)),
        steps: arguments.steps.map(NonZeroU64::get),
        length: arguments.walk_steps as usize,
    };
    let command = |name, own: &[(&'static str, Option<String>)]| {
        let flags = own.iter().cloned().chain(arguments.target.words());
        command_line(name, &arguments.model, config, flags)
    };
    let store = usual_store(&arguments.model, config);
    Recording::new(Origin::Soak, &RecordArguments::default(), store, &arguments.reports, output).of(
        |recording| {
            let project = load(&arguments.model, config, output)?;
            recording.head.is_strict = arguments.strict.or(project.settings.is_strict());
            let (target, mut link) =
                arguments.target.resolve(&project.settings, Some(&project.model.name))?;
            let job = Job::without_suite(project)?;
            link.stop = stop_on_signal(output);
            output.progress(&format!("seed {}\n", plan.seed));
            announce(&target, &link, output);
            let triage = arguments.shrinking.triage(&recording.store, command("replay", &[]));
            let board =
                BoardSettings { name: link.name.clone(), target, rerun: String::new(), triage };
            let (job, mut ticker) = (job.on_board(link, board), Ticker::new(output));
            let Soaked { record, tally, steps_to_repeat } =
                job.soak(recording.head.clone(), plan, &mut |steps| ticker.show(steps));
            ticker.finish();

            let length =
                (arguments.walk_steps != WALK_STEPS).then_some(arguments.walk_steps.into());
            let numbers = [
                ("--seed", Some(plan.seed)),
                ("--steps", Some(steps_to_repeat)),
                ("--walk-steps", length),
            ];
            let again =
                command("soak", &numbers.map(|(flag, it)| (flag, it.map(|it| it.to_string()))));
            let model = &job.instance.model;
            recording.save_and_conclude(record, |outcome| {
                output.result(
                    || hil_report::soak::summary(outcome, model, &tally, &again),
                    || hil_report::soak::json(outcome, model, &tally, plan.seed),
                );
            })
        },
    )
}
