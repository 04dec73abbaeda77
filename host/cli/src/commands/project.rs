//! The commands that set up firmware for testing, and `hil` itself.

use std::path::{Path, PathBuf};
use std::{env, fs};

use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand, ValueEnum};
use clap_complete::Shell;
use hil::init::{Board, Example, NewMapping, NewProject};
use hil::{BindOptions, Error, SelfTestOptions};
use hil_report::shell_word;
use serde_json::json;

use crate::arguments::{ModelArguments, StrategyArguments, one_of};
use crate::terminal::{Status, Terminal};

#[derive(Subcommand)]
pub enum Command {
    /// Write a project that builds and runs, from an example or from your model
    Init(InitArguments),
    /// Write the interface that the firmware implements
    Bind(BindArguments),
    /// Write a suite that is compiled into the firmware, for a board with no host
    SelfTest(Box<SelfTestArguments>),
    /// Check that a firmware image holds none of the harness
    CheckRelease(ReleaseArguments),
    /// Replace a board's firmware with ours, and check its link, reset, watchdog and safe state
    CheckBoard(super::board::CheckArguments),
    /// Print a shell's completions
    Completions(CompletionsArguments),
    /// Write the man pages
    #[command(hide = true)]
    Man(ManArguments),
}

impl Command {
    /// `cli` describes all commands.
    pub fn execute(self, terminal: &Terminal, cli: fn() -> clap::Command) -> Status {
        match self {
            Command::Init(arguments) => init(arguments, terminal),
            Command::Bind(arguments) => bind(arguments, terminal),
            Command::SelfTest(arguments) => self_test(*arguments, terminal),
            Command::CheckRelease(it) => terminal.answer(hil::check_release(&it.image)?),
            Command::CheckBoard(arguments) => super::board::check(arguments, terminal),
            Command::Completions(arguments) => completions(arguments.shell, cli(), terminal),
            Command::Man(arguments) => man(&arguments.out, cli(), terminal),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Rust,
    C,
}

impl From<Language> for hil::Language {
    fn from(language: Language) -> Self {
        match language {
            Language::Rust => Self::Rust,
            Language::C => Self::C,
        }
    }
}

#[derive(Args)]
pub struct InitArguments {
    /// The project's folder. A hil.toml in it is added to, and no file is overwritten
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// A model that comes with its controller
    #[arg(long, default_value = "door", value_parser = one_of(Example::ALL, |it| it.name))]
    example: &'static Example,
    /// Your own model, which is copied with its settings, and gets a stub for glue
    #[arg(long, value_name = "FILE", conflicts_with = "example")]
    model: Option<PathBuf>,
    /// The firmware's language
    #[arg(long, default_value = "rust")]
    lang: Language,
    /// The board to build for, besides this computer. `microbit` is version 1
    #[arg(long, default_value = "microbit", value_parser = one_of(Board::ALL, |it| it.name))]
    board: &'static Board,
    /// Write only a mapping, for a device that has no harness
    #[arg(long, requires = "model", conflicts_with_all = ["lang", "board"], value_parser = PossibleValuesParser::new(NewMapping::PROTOCOLS))]
    protocol: Option<String>,
    /// Write a mapping for `memory`, with the names of this firmware's variables
    #[arg(long, value_name = "FILE", requires = "model", conflicts_with_all = ["lang", "board"])]
    elf: Option<PathBuf>,
    /// The folder has firmware in C with its own build: write only hil/, for that build to include
    #[arg(long, requires = "model", conflicts_with_all = ["board", "protocol", "elf"])]
    existing: bool,
    /// Write a mapping for `can`, with the names of this file's signals
    #[arg(long, value_name = "FILE", requires = "model", conflicts_with_all = ["lang", "board", "elf", "existing"])]
    dbc: Option<PathBuf>,
}

fn init(arguments: InitArguments, terminal: &Terminal) -> Status {
    let InitArguments { folder, example, model, lang, board, protocol, elf, existing, dbc } =
        arguments;
    let protocol = protocol.or(dbc.as_ref().map(|_| "can".into()));
    if let Some((model, protocol)) =
        model.clone().zip(protocol.or(elf.as_ref().map(|_| "memory".into())))
    {
        return init_mapping(&NewMapping { folder, protocol, elf, dbc }, model, terminal);
    }
    let new = NewProject { folder, language: lang.into(), board, libraries: libraries() };
    let (written, remark) = match model {
        None => (new.write_example(example)?, ""),
        Some(model) if existing => {
            new.add_to_firmware(
                &terminal.project(ModelArguments { model: model.clone(), bounds: None }),
            )?;
            let text = "Wrote hil/. Fill in hil/glue.c, and add one of these to your build:\n\n    \
                        include hil/hil.mk\n    add_subdirectory(hil)\n\n\
                        docs/reference/c.md has the rest, under \"Firmware that you have\".\n";
            let json = || json!({ "folder": new.folder.to_string_lossy(), "model": model.to_string_lossy() });
            terminal.output.result(|| text.to_owned(), json);
            return Ok(0);
        }
        Some(model) => (
            new.write_own(&terminal.project(ModelArguments { model, bounds: None }))?,
            "The glue is a stub, so tests fail until you fill in its TODOs.\n",
        ),
    };
    let [folder, written] = [&new.folder, &written].map(|path| path.to_string_lossy());
    let (place, model) = (shell_word(&folder), shell_word(&written));
    terminal.output.result(
        || format!("Wrote a project; its README.md says what is where.\n{remark}\n    cd {place}\n    hil run {model}\n"),
        || json!({ "folder": folder, "model": written }),
    );
    Ok(0)
}

fn init_mapping(new: &NewMapping, model: PathBuf, terminal: &Terminal) -> Status {
    let written =
        new.write(&terminal.project(ModelArguments { model: model.clone(), bounds: None }))?;
    let [model, written] = [&model, &written].map(|path| path.to_string_lossy());
    let way = match &*new.protocol {
        "memory" => " --chip CHIP",
        "program" => "",
        _ => " --port PORT",
    };
    let command =
        format!("hil doctor {}{way} --mapping {}", shell_word(&model), shell_word(&written));
    terminal.output.result(
        || format!("Wrote a mapping. Put the device's own words in it, and try them:\n\n    {command}\n"),
        || json!({ "folder": new.folder.to_string_lossy(), "model": model, "mapping": written }),
    );
    Ok(0)
}

/// An archive has `lib/hil` beside `bin/hil`.
fn libraries() -> PathBuf {
    let program = env::current_exe().and_then(dunce::canonicalize).unwrap_or_default();
    program.with_file_name("../lib/hil")
}

#[derive(Args)]
pub struct BindArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// The firmware's language
    #[arg(long, default_value = "rust")]
    lang: Language,
    /// The module or header to write, or its folder. A header gets hil.h beside it [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write a stub of the glue here, unless the file exists [default for C: glue.c beside the header]
    #[arg(long, value_name = "FILE", requires = "out")]
    glue: Option<PathBuf>,
    /// Write nothing, and exit with 1 unless FILE is current
    #[arg(long, requires = "out")]
    check: bool,
}

fn bind(arguments: BindArguments, terminal: &Terminal) -> Status {
    let BindArguments { model, lang, out, glue, check } = arguments;
    terminal.answer(terminal.project(model).bind(lang.into(), &BindOptions { out, glue, check })?)
}

#[derive(Args)]
pub struct SelfTestArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// The firmware's language
    #[arg(long, default_value = "rust")]
    lang: Language,
    /// The module or header to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Take a stored suite, if it is for this model, instead of generating one
    #[arg(long, value_name = "FILE", conflicts_with = "strategy")]
    suite: Option<PathBuf>,
    #[command(flatten)]
    strategy: StrategyArguments,
    /// Include calls that must be refused. They may move actuators in forbidden ways
    #[arg(long)]
    allow_invalid: bool,
    /// Write nothing, and exit with 1 unless FILE is current
    #[arg(long)]
    check: bool,
}

fn self_test(arguments: SelfTestArguments, terminal: &Terminal) -> Status {
    let SelfTestArguments { model, lang, out, suite, strategy, allow_invalid, check } = arguments;
    let options = SelfTestOptions { suite: strategy.unless(suite), allow_invalid, check };
    terminal.answer(terminal.project(model).self_test(lang.into(), &out, &options)?)
}

#[derive(Args)]
pub struct ReleaseArguments {
    /// An ELF, Intel HEX or .bin file. Exits with 1 if it holds the harness
    image: PathBuf,
}

#[derive(Args)]
pub struct CompletionsArguments {
    shell: Shell,
}

fn completions(shell: Shell, mut cli: clap::Command, terminal: &Terminal) -> Status {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut cli, "hil", &mut script);
    let script = String::from_utf8_lossy(&script);
    terminal.output.result(|| script.to_string(), || json!({ "script": script }));
    Ok(0)
}

#[derive(Args)]
pub struct ManArguments {
    /// The folder for hil.1, and for a page on each command
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

fn man(out: &Path, cli: clap::Command, terminal: &Terminal) -> Status {
    let written = fs::create_dir_all(out).and_then(|()| clap_mangen::generate_to(cli, out));
    written.map_err(|cause| {
        let help = "check the path, its permissions and the free space";
        Error::new(format!("cannot write to {}: {cause}", out.display()), help)
    })?;
    terminal.output.result(String::new, || json!({}));
    Ok(0)
}
