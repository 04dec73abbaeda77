//! The reader and the evaluator, from text to meaning.

mod dialects;
mod exploring;
mod formulas;
mod inputs;
mod machines;
mod mistakes;
mod needs_shared;
mod refinements;
mod repeating;
mod unassigned;

use std::io::ErrorKind;
use std::path::Path;

use hil_b::{Lowered, ReadOptions};
use hil_model::Rejected;

/// Reads the first of these machines. Each is in a file named after it.
fn read(machines: &[&str]) -> Result<Lowered, Rejected> {
    let file = |text: &str| {
        let name =
            text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).nth(1);
        format!("{}.mch", name.unwrap_or("M"))
    };
    let read_file = |path: &Path| {
        let found = machines.iter().find(|text| path == Path::new(&file(text)));
        found.map(|text| text.as_bytes().to_vec()).ok_or(ErrorKind::NotFound.into())
    };
    let defaults = hil_model::Bounds { is_prob: true, ..Default::default() };
    let options = ReadOptions { defaults, ..ReadOptions::default() };
    hil_b::parse(Path::new(&file(machines[0])), &read_file)?.lower(&options)
}

/// Runs `test` with the stack that the `hil` command has.
fn with_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 20).spawn(test).unwrap().join().unwrap();
}
