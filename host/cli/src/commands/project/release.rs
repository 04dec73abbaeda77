//! `hil check-release`.

use std::path::PathBuf;

use clap::Args;
use hil_report::inert;
use serde_json::json;

use crate::commands::Status;
use crate::output::{Output, read_file};

#[derive(Args)]
pub struct ReleaseArguments {
    /// An ELF, Intel HEX or .bin file. Exits with 1 if it holds the harness
    pub image: PathBuf,
}

pub fn check(ReleaseArguments { image }: &ReleaseArguments, output: &Output) -> Status {
    let traces = hil::init::release::traces(image, &read_file(image)?)?;
    let name = inert(&image.to_string_lossy());
    output.result(
        || match traces.is_empty() {
            true => format!("{name} holds none of the harness\n"),
            false => {
                format!("{name} holds the harness, and must not ship: {}\n", traces.join("; "))
            }
        },
        || json!({ "clean": traces.is_empty(), "traces": traces }),
    );
    Ok((!traces.is_empty()).into())
}
