//! `hil workbench`: serves the page, and opens it.

use std::path::PathBuf;

use clap::Args;
use hil_workbench::{Options, Workbench};
use serde_json::json;

use crate::arguments::{ModelArguments, TargetArguments};
use crate::commands::oracle::author;
use crate::progress::Style;
use crate::signals::cancel_on_signal;
use crate::terminal::{Status, Terminal};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
    /// Only print the page's address
    #[arg(long)]
    no_open: bool,
    /// The TCP port on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "PORT")]
    listen: Option<u16>,
    /// A picture in VisB's JSON format [default: the model's VISB_JSON_FILE, or MODEL.visb.json]
    #[arg(long, value_name = "FILE")]
    visb: Option<PathBuf>,
    /// Who signs the oracles [default: git's `user.name`, or else the login name]
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    #[command(flatten)]
    target: TargetArguments,
}

pub fn serve(arguments: Arguments, terminal: &Terminal) -> Status {
    let ModelArguments { model, bounds } = arguments.model;
    let (context, output) = (terminal.context(bounds, Style::default()), &terminal.output);
    cancel_on_signal(context.cancel.clone(), output);
    let workbench = Workbench::bind(Options {
        model,
        context,
        target: arguments.target.target(false),
        picture: arguments.visb,
        author: author(arguments.author.as_deref()).unwrap_or_default(),
        port: arguments.listen,
    })?;
    let url = workbench.url();
    output.result_line(&url, json!({ "url": url }));
    output.take_failure()?;
    output.progress(
        "the workbench is at this address until Ctrl-C; whoever has it can drive the targets\n",
    );
    if !arguments.no_open && open::that_detached(workbench.launch_url()).is_err() {
        output.progress("no browser could be started: open the address in one\n");
    }
    workbench.serve()
}
