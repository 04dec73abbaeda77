//! The flags that several commands share, and the library's options for them.

use std::ffi::OsString;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use hil::{GenerateOptions, Reports, Shard, StoreOptions, SuiteSource, Target, VerdictOptions};

#[derive(Args)]
pub struct ModelArguments {
    /// A B machine (.mch, .ref, .imp), a statechart (.scxml) or a Z specification (.tex)
    pub model: PathBuf,
    /// Use other defaults than 32-bit integers and deferred sets of 3
    #[arg(long)]
    pub bounds: Option<Bounds>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Bounds {
    /// ProB's: MININT -1, MAXINT 3, deferred sets of 2
    Prob,
}

#[derive(Args)]
pub struct StrictArguments {
    /// Exit with 1 for anything that is left open, whatever the settings say
    #[arg(long, conflicts_with = "no_strict")]
    strict: bool,
    /// Accept what is left open. It is still listed
    #[arg(long)]
    no_strict: bool,
}

impl StrictArguments {
    /// `None` leaves it to the settings.
    pub fn given(&self) -> Option<bool> {
        (self.strict || self.no_strict).then_some(self.strict)
    }
}

const HEADING: &str = "Which tests to make";

#[derive(Args)]
#[group(id = "strategy")]
pub struct StrategyArguments {
    /// Which set of strategies to use [default: standard]
    #[arg(long, help_heading = HEADING)]
    pub level: Option<Level>,
    /// Use these instead, as in `mcdc,cause-effect/dnf`, or for one operation `open: pairs`. May be repeated
    #[arg(long = "strategy", value_name = "[OP:]NAMES", help_heading = HEADING)]
    pub strategies: Vec<String>,
    /// Test an operation with a predicate true and with it false. May be repeated
    #[arg(long = "split", value_name = "OP:PREDICATE", help_heading = HEADING)]
    pub splits: Vec<String>,
    /// Test an operation with a predicate true. May be repeated
    #[arg(long = "purpose", value_name = "OP:PREDICATE", help_heading = HEADING)]
    pub purposes: Vec<String>,
    /// Test these calls from the initial state, as in `fill(3); draw(2)`. May be repeated
    #[arg(long = "scenario", value_name = "CALLS", help_heading = HEADING)]
    pub scenarios: Vec<String>,
    /// Test this many members of each valid class [default: 1, or 2 with --seed]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub members: Option<NonZeroU16>,
    /// Draw the further members and the walks from this seed [default: 0]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub seed: Option<u64>,
    /// Extend the guarantee to controllers with this many more states than the model [default: 0, or 1 when thorough]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub extra_states: Option<u8>,
    /// The most tests that one strategy adds to one operation [default: 256]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub max_classes: Option<NonZeroU32>,
    /// Multiply the work spent on a class before it is `unknown` [default: 1]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub effort: Option<NonZeroU16>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Level {
    /// Each choice, and each path through an operation
    Quick,
    /// Pairs of choices, boundaries, MC/DC, visible effects, the model's mutants, machine arithmetic, hidden state and random walks
    Standard,
    /// Also all combinations, the finest partitions, transition pairs, one extra state and evolved walks
    Thorough,
}

impl StrategyArguments {
    pub fn options(self) -> GenerateOptions {
        GenerateOptions {
            level: self.level.map(|level| match level {
                Level::Quick => hil::Level::Quick,
                Level::Standard => hil::Level::Standard,
                Level::Thorough => hil::Level::Thorough,
            }),
            strategies: self.strategies,
            splits: self.splits,
            purposes: self.purposes,
            scenarios: self.scenarios,
            members: self.members,
            seed: self.seed,
            extra_states: self.extra_states,
            max_classes: self.max_classes,
            effort: self.effort,
        }
    }

    /// For a command that has `--suite` too.
    pub fn unless(self, stored: Option<PathBuf>) -> SuiteSource {
        stored.map_or_else(|| SuiteSource::Generated(self.options()), SuiteSource::Stored)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Target")]
pub struct TargetArguments {
    /// A target in hil.toml [default: its `default_target`]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["port", "chip"])]
    pub target: Option<String>,
    /// The serial port of a board, or an address such as tcp://HOST:PORT
    #[arg(long, value_name = "PATH")]
    pub port: Option<PathBuf>,
    /// The port's speed [default: 115200]
    #[arg(long, value_name = "N", requires = "port")]
    pub baud: Option<NonZeroU32>,
    /// The chip behind a debug probe, by its name in probe-rs. Frames go over RTT, or over `--port`
    #[arg(long, value_name = "NAME")]
    pub chip: Option<String>,
    /// The firmware to flash, unless it is there already
    #[arg(long, value_name = "ELF", requires = "chip")]
    pub flash: Option<PathBuf>,
    /// Which probe, where there are several
    #[arg(long, value_name = "VID:PID[:SERIAL]", requires = "chip")]
    pub probe: Option<String>,
    /// How to call and observe a device that has no harness
    #[arg(long, value_name = "FILE")]
    pub mapping: Option<PathBuf>,
    #[command(flatten)]
    pub force: ForceArguments,
}

#[derive(Args)]
pub struct ForceArguments {
    /// Hold the reset pin while the probe attaches, for firmware that sleeps or uses the debug pins
    #[arg(long)]
    pub under_reset: bool,
    /// Unlock a protected chip, which erases all of it
    #[arg(long)]
    pub allow_erase: bool,
}

impl TargetArguments {
    pub fn target(self, allow_invalid: bool) -> Target {
        let TargetArguments { target, port, baud, chip, flash, probe, mapping, force } = self;
        let ForceArguments { under_reset, allow_erase } = force;
        Target {
            name: target,
            port,
            baud,
            chip,
            flash,
            probe,
            mapping,
            under_reset,
            allow_erase,
            allow_invalid,
        }
    }
}

#[derive(Args)]
pub struct ShrinkArguments {
    /// How long to shrink failures on a target, all together. With 0s, nothing is run again
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = humantime::parse_duration)]
    shrink_time: Duration,
}

pub fn verdict(
    strict: StrictArguments,
    ShrinkArguments { shrink_time }: ShrinkArguments,
    reports: ReportArguments,
) -> VerdictOptions {
    VerdictOptions { strict: strict.given(), shrink_time, reports: reports.into() }
}

#[derive(Args)]
#[command(next_help_heading = "Shards and stored runs")]
pub struct RecordArguments {
    /// Run only the Ith of N equal shares of the tests. `hil report` merges them
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Where to store the run [default: .hil/runs.sqlite beside hil.toml]
    #[arg(long, value_name = "FILE")]
    store: Option<PathBuf>,
    /// A name for the run, such as a pipeline's number. Only shards of one label are merged
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
}

impl From<RecordArguments> for StoreOptions {
    fn from(RecordArguments { shard, store, label }: RecordArguments) -> Self {
        StoreOptions { path: store, shard, label }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportArguments {
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write the report, as one HTML file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write the matrix from requirement to class, test and verdict, as CSV
    #[arg(long, value_name = "FILE")]
    matrix: Option<PathBuf>,
}

impl From<ReportArguments> for Reports {
    fn from(ReportArguments { junit, html, matrix }: ReportArguments) -> Self {
        Reports { junit, html, matrix }
    }
}

/// For a command line that cannot be parsed. Any word in it may be misplaced, so only a file that
/// is a report is touched.
pub fn discard_old_reports(words: &[OsString]) {
    let words = Vec::from_iter(words.iter().map(|word| word.to_string_lossy()));
    let paths = |flag: &str| {
        let apart = words.windows(2).filter(|pair| pair[0] == flag).map(|pair| &*pair[1]);
        let joined = words.iter().filter_map(|word| word.strip_prefix(flag)?.strip_prefix('='));
        Vec::from_iter(apart.chain(joined).map(|path| Some(PathBuf::from(path))))
    };
    let none = Reports::default;
    paths("--junit").into_iter().for_each(|junit| Reports { junit, ..none() }.discard());
    paths("--html").into_iter().for_each(|html| Reports { html, ..none() }.discard());
    paths("--matrix").into_iter().for_each(|matrix| Reports { matrix, ..none() }.discard());
}

/// Parses the name of one of `all`.
pub fn one_of<T: Sync>(
    all: &'static [T],
    name: fn(&T) -> &'static str,
) -> impl TypedValueParser<Value = &'static T> {
    let find = move |given: String| all.iter().find(|it| name(it) == given).expect("clap checked");
    PossibleValuesParser::new(all.iter().map(name)).map(find)
}
