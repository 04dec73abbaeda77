//! `hil self-test`.

use std::path::{Path, PathBuf};

use clap::Args;
use hil_run::runner::BuiltIn;
use serde_json::json;

use super::Language;
use super::bind::check_is_generated;
use crate::arguments::ModelArguments;
use crate::commands::suite::StrategyArguments;
use crate::commands::{Status, load};
use crate::job::Job;
use crate::output::{Output, is_current, write_file};

#[derive(Args)]
pub struct SelfTestArguments {
    #[command(flatten)]
    pub model: ModelArguments,
    /// The firmware's language
    #[arg(long, default_value = "rust")]
    pub lang: Language,
    /// The module or header to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Take a stored suite, if it is for this model, instead of generating one
    #[arg(long, value_name = "FILE", conflicts_with = "strategy")]
    pub suite: Option<PathBuf>,
    #[command(flatten)]
    pub strategy: StrategyArguments,
    /// Include calls that must be refused. They may move actuators in forbidden ways
    #[arg(long)]
    pub allow_invalid: bool,
    /// Write nothing, and exit with 1 unless FILE is current
    #[arg(long)]
    pub check: bool,
}

pub fn self_test(arguments: &SelfTestArguments, config: Option<&Path>, output: &Output) -> Status {
    let SelfTestArguments { model, lang, out, suite, strategy, allow_invalid, check } = arguments;
    let job = Job::new(load(model, config, output)?, suite.as_deref(), strategy, output)?;
    let BuiltIn { source, tests, bytes, invalid, open } =
        job.runner().built_in((*lang).into(), *allow_invalid)?;
    if !check {
        check_is_generated(out)?;
        write_file(out, &source)?;
    }
    let is_stale = *check && !is_current(out, &source);
    let state =
        if is_stale { "is out of date: run this again without `--check`" } else { "is current" };
    let mut text = format!("{} {state} ({tests} tests, {bytes} bytes of flash)\n", out.display());
    for (count, why) in
        [(invalid, "are invalid, and need `--allow-invalid`"), (open, "only a host can judge")]
    {
        text.extend((count > 0).then(|| format!("left out: {count} that {why}\n")));
    }
    output.result(
        || text,
        || json!({ "tests": tests, "bytes": bytes, "left_out": invalid + open, "current": !is_stale }),
    );
    Ok(is_stale.into())
}
