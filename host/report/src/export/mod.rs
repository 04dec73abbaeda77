//! Writes a suite as scripts for benches that cannot host the harness.
//!
//! The runner says which steps stand for each test. `script` describes them in the bench's words,
//! which come from a [`Mapping`], and a [`Template`] makes text of that. A test that no fixed list
//! of steps can judge is left out, and said to be.

mod code;
mod mapping;
mod parts;
mod script;
mod template;

use std::collections::BTreeMap;

use hil_model::{Diagnostic, Rejected};
use hil_run::runner::Runner;
use itertools::Itertools;
pub use mapping::Mapping;
pub use template::{Format, Template, csv_cell};

const UNAVAILABLE: &str = "the bench cannot make one of its calls";

pub struct Export {
    pub text: String,
    pub tests: usize,
    pub steps: usize,
    /// The ids of the tests, by the reason.
    pub left_out: BTreeMap<&'static str, Vec<String>>,
}

/// Fails if no test is left, since a script without tests would pass.
pub fn export(
    runner: Runner,
    mapping: &Mapping,
    template: &Template,
    is_armed: bool,
) -> Result<Export, Rejected> {
    let model = &runner.instance.model;
    mapping.check(runner.interface, model)?;
    let (mut tests, mut left_out) = (Vec::new(), BTreeMap::<_, Vec<String>>::new());
    for test in &runner.suite.tests {
        let steps =
            runner.fixed_steps(test, mapping.can_refuse(), is_armed).map_err(|it| it.reason());
        let is_possible = |step: &hil_run::runner::FixedStep| {
            step.call.as_ref().is_none_or(|call| mapping.offers(&model.operations[call.0].name))
        };
        match steps {
            Ok(steps) if steps.iter().all(is_possible) => tests.push((test, steps)),
            other => left_out
                .entry(other.err().unwrap_or(UNAVAILABLE))
                .or_default()
                .push(test.id.clone()),
        }
    }
    if tests.is_empty() {
        let help = match left_out.is_empty() {
            true => "the suite is empty: `hil gen --explain` says why".to_owned(),
            false => left_out.keys().join("; "),
        };
        return Err(Diagnostic::error("no test can be written as a script").help(help).into());
    }
    let steps = tests.iter().flat_map(|(_, steps)| steps).map(|step| step.times).sum();
    let text = template.render(script::describe(runner, mapping, &tests, &left_out), steps)?;
    Ok(Export { text, tests: tests.len(), steps, left_out })
}

impl Export {
    pub fn count_left_out(&self) -> usize {
        self.left_out.values().map(Vec::len).sum()
    }

    pub fn summary(&self) -> String {
        let reason =
            |(reason, ids): (&&str, &Vec<String>)| format!("{} left out: {reason}\n", ids.len());
        format!(
            "{} tests, {} steps\n{}",
            self.tests,
            self.steps,
            self.left_out.iter().map(reason).join("")
        )
    }
}
