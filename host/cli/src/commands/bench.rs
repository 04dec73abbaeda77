//! The commands for one board on the bench.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use hil::{Project, ReplayOptions, RunOptions, SoakOptions, Trace};

use crate::arguments::{
    Bounds, ModelArguments, RecordArguments, ReportArguments, ShrinkArguments, StrategyArguments,
    StrictArguments, TargetArguments, verdict,
};
use crate::progress::Style;
use crate::terminal::{Status, Terminal, concluded};

#[derive(Subcommand)]
pub enum Command {
    /// Run the tests on a target
    Run(Box<RunArguments>),
    /// Stream random walks at a target, until one fails or the time is up
    Soak(Box<SoakArguments>),
    /// Make the calls of a saved failure again, or those of any .prob2trace file
    Replay(Box<ReplayArguments>),
    /// List ports and probes, and check tools, permissions and the handshake
    Doctor(Box<DoctorArguments>),
}

impl Command {
    pub fn execute(self, terminal: &Terminal) -> Status {
        match self {
            Command::Run(arguments) => run(*arguments, terminal),
            Command::Soak(arguments) => soak(*arguments, terminal),
            Command::Replay(arguments) => replay(*arguments, terminal),
            Command::Doctor(arguments) => doctor(*arguments, terminal),
        }
    }
}

#[derive(Args)]
pub struct RunArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// Run a stored suite, if it is for this model, instead of generating one
    #[arg(long, value_name = "FILE", conflicts_with = "strategy")]
    suite: Option<PathBuf>,
    #[command(flatten)]
    strategy: StrategyArguments,
    /// Run only the tests of this operation. May be repeated
    #[arg(long, value_name = "NAME")]
    operation: Vec<String>,
    /// Run only this test. May be repeated
    #[arg(long, value_name = "ID")]
    test: Vec<String>,
    /// Run only the tests that the change from this earlier model bears on, as `hil diff` finds them
    #[arg(long, value_name = "OLD", conflicts_with = "suite")]
    affected_since: Option<PathBuf>,
    /// Run invalid tests on a physical target too. They may move actuators in forbidden ways
    #[arg(long)]
    allow_invalid: bool,
    /// Run each test from a reset, in the order of the suite
    #[arg(long)]
    no_chain: bool,
    #[command(flatten)]
    strict: StrictArguments,
    #[command(flatten)]
    shrinking: ShrinkArguments,
    /// Show every test that does not pass, not only one for each finding
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    target: TargetArguments,
    #[command(flatten)]
    reports: ReportArguments,
    #[command(flatten)]
    record: RecordArguments,
}

fn run(arguments: RunArguments, terminal: &Terminal) -> Status {
    let ModelArguments { model, bounds } = arguments.model;
    let context = terminal.context(bounds, Style { is_rig: false, is_verbose: arguments.verbose });
    let options = RunOptions {
        target: arguments.target.target(arguments.allow_invalid),
        suite: arguments.strategy.unless(arguments.suite),
        operations: arguments.operation,
        tests: arguments.test,
        affected_since: arguments.affected_since,
        no_chain: arguments.no_chain,
        verdict: verdict(arguments.strict, arguments.shrinking, arguments.reports),
        store: arguments.record.into(),
    };
    concluded(Project::with_context(model, context).run(&options)?)
}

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
    #[arg(long, value_name = "N", default_value_t = SoakOptions::WALK_STEPS, value_parser = clap::value_parser!(u32).range(1..=i64::from(SoakOptions::MAX_WALK_STEPS)))]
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

fn soak(arguments: SoakArguments, terminal: &Terminal) -> Status {
    let options = SoakOptions {
        target: arguments.target.target(false),
        time: arguments.time,
        steps: arguments.steps,
        seed: arguments.seed,
        walk_steps: NonZeroU32::new(arguments.walk_steps),
        verdict: verdict(arguments.strict, arguments.shrinking, arguments.reports),
    };
    concluded(terminal.project(arguments.model).soak(&options)?)
}

#[derive(Args)]
pub struct ReplayArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// A .prob2trace file, as hil or ProB saved it
    #[arg(required_unless_present = "test", conflicts_with = "test")]
    trace: Option<PathBuf>,
    /// Instead, the calls that this test made when it last ran
    #[arg(long, value_name = "ID")]
    test: Option<String>,
    /// The store to find that test in [default: .hil/runs.sqlite beside hil.toml]
    #[arg(long, value_name = "FILE", requires = "test")]
    store: Option<PathBuf>,
    /// If the calls fail, look for the fewest and simplest that still do
    #[arg(long)]
    shrink: bool,
    #[command(flatten)]
    shrinking: ShrinkArguments,
    /// Write the calls, or what is left of them, as a .prob2trace file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Make an invalid last call on a physical target too. It may move actuators in forbidden ways
    #[arg(long)]
    allow_invalid: bool,
    #[command(flatten)]
    strict: StrictArguments,
    #[command(flatten)]
    target: TargetArguments,
    #[command(flatten)]
    reports: ReportArguments,
}

fn replay(arguments: ReplayArguments, terminal: &Terminal) -> Status {
    let trace = match arguments.trace {
        Some(path) => Trace::File(path),
        None => Trace::Test { id: arguments.test.unwrap_or_default(), store: arguments.store },
    };
    let options = ReplayOptions {
        target: arguments.target.target(arguments.allow_invalid),
        shrink: arguments.shrink,
        save: arguments.save,
        verdict: verdict(arguments.strict, arguments.shrinking, arguments.reports),
    };
    concluded(terminal.project(arguments.model).replay(&trace, &options)?)
}

#[derive(Args)]
pub struct DoctorArguments {
    /// A model, whose interface the firmware must have
    model: Option<PathBuf>,
    /// Use other defaults than 32-bit integers and deferred sets of 3
    #[arg(long, requires = "model")]
    bounds: Option<Bounds>,
    #[command(flatten)]
    target: TargetArguments,
}

fn doctor(arguments: DoctorArguments, terminal: &Terminal) -> Status {
    let DoctorArguments { model, bounds, target } = arguments;
    let context = terminal.context(bounds, Style::default());
    terminal.answer(hil::doctor(model.as_deref(), &target.target(false), &context)?)
}
