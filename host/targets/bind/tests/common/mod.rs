#![allow(dead_code, reason = "each test program uses some of these")]

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hil_b::{ReadFile, ReadOptions};
use hil_model::{Evaluator, Instance};

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..").join(path)
}

pub fn from_file(path: &Path) -> Instance {
    instance(path, &hil_b::from_disk)
}

pub fn from_text(text: &str) -> Instance {
    instance(Path::new("m.mch"), &|_| Ok(text.into()))
}

fn instance(path: &Path, read: &ReadFile) -> Instance {
    let lowered =
        hil_b::parse(path, read).and_then(|project| project.lower(&ReadOptions::default()));
    let model = lowered.unwrap_or_else(|rejected| panic!("{:#?}", rejected.diagnostics)).model;
    let constants = Evaluator::new(&model).constants(&[], 1).unwrap().values.remove(0);
    Instance::new(Arc::new(model), constants)
}
