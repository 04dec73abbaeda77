//! The tests that a board can judge with no host.

use hil_bind::Language;
use hil_model::Diagnostic;
use hil_suite::Kind;

use crate::runner::Runner;
use crate::runner::belief::Abilities;
use crate::runner::test_run::TestRun;

/// A longer test would hold up the board's start for minutes.
const MAX_STEPS: usize = 1 << 20;

/// A suite as source for the firmware.
pub struct BuiltIn {
    pub source: String,
    pub tests: usize,
    /// What it takes of flash.
    pub bytes: usize,
    /// Left out, since they were not asked for.
    pub invalid: usize,
    /// Left out, since a step has no single outcome, or cannot be run.
    pub open: usize,
}

impl Runner<'_> {
    /// Has calls that are invalid, or that break the invariant, only if the board `is_armed`.
    pub fn built_in(&self, language: Language, is_armed: bool) -> Result<BuiltIn, Diagnostic> {
        if self.interface.demands.time.is_some() {
            return Err(Diagnostic::error("only `hil run` can judge time and events").help(
                "a self-test needs settings without them, and glue that takes them as calls",
            ));
        }
        if self.interface.has_margins() && self.interface.demands.timing.is_none() {
            return Err(Diagnostic::error(
                "with no host, only a control loop can apply a tolerance",
            )
            .help("give the glue a clock, and the settings a `binding.timing` table"));
        }
        let mut tracker = self.tracker(Abilities { can_refuse: true, is_armed });
        let (mut ids, mut scripts) = (Vec::new(), Vec::new());
        let (mut invalid, mut open, mut needs_refusal) = (0, 0, false);
        for test in &self.suite.tests {
            let is_invalid = self.suite.classes[test.class].kind != Kind::Valid || test.is_injected;
            if is_invalid && !is_armed {
                invalid += 1;
                continue;
            }
            let mut test_run = TestRun::new(*self, test);
            match test_run.next_steps(&mut tracker, MAX_STEPS) {
                (steps, true) if test_run.finding.is_none() => {
                    needs_refusal |= is_invalid;
                    ids.push(test.id.as_str());
                    scripts.push(steps);
                }
                _ => open += 1,
            }
        }
        if scripts.is_empty() {
            return Err(Diagnostic::error("no test can be built in")
                .help("each step must have one outcome; for other tests, use `hil run`"));
        }
        let (header, tests) = hil_target::built_in_suite(self.interface, needs_refusal, &scripts)
            .map_err(|too_wide| Diagnostic::error(too_wide.to_string()))?;
        let bytes = header.len() + tests.iter().map(Vec::len).sum::<usize>();
        let tests: Vec<_> = ids.into_iter().zip(tests).collect();
        let deadline_ms = self.interface.demands.deadline_ms;
        let source = hil_bind::self_test_source(language, &header, &tests, deadline_ms);
        Ok(BuiltIn { source, tests: tests.len(), bytes, invalid, open })
    }
}
