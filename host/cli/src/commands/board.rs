//! `hil check-board`.

use std::path::{Path, PathBuf};

use clap::Args;
use hil::Target;
use hil::init::{Board, BoardCheck};

use crate::arguments::ForceArguments;
use crate::arguments::one_of;
use crate::progress::Style;
use crate::terminal::{Status, Terminal};

#[derive(Args)]
pub struct CheckArguments {
    /// The kind of board. `microbit` is version 1
    #[arg(value_parser = one_of(Board::ALL, |it| it.name))]
    board: &'static Board,
    /// Its serial port, if its tests go over one
    #[arg(long, value_name = "PATH")]
    port: Option<PathBuf>,
    /// Which probe, where there are several
    #[arg(long, value_name = "VID:PID[:SERIAL]")]
    probe: Option<String>,
    /// Reach it as this target in hil.toml is reached
    #[arg(long, value_name = "NAME", conflicts_with_all = ["port", "probe"])]
    target: Option<String>,
    /// Check the emulated board, to see what a record looks like
    #[arg(long, conflicts_with_all = ["port", "probe", "target"])]
    emulated: bool,
    #[command(flatten)]
    force: ForceArguments,
    /// The record to write
    #[arg(long, value_name = "FILE", default_value = "board-check.json")]
    out: PathBuf,
}

pub fn check(arguments: CheckArguments, terminal: &Terminal) -> Status {
    let CheckArguments { board, port, probe, target: name, emulated, force, out } = arguments;
    let ForceArguments { under_reset, allow_erase } = force;
    let target = Target { name, port, probe, under_reset, allow_erase, ..Target::default() };
    let folder = Path::new(".hil").join(format!("check-{}", board.name));
    let check = BoardCheck { board, target, emulated, folder, record: out };
    terminal.answer(check.run(&terminal.context(None, Style::default()))?)
}
