//! How a project's tests are run and judged.

use hil_model::{Instance, Rejected};
use hil_run::runner::RunOptions;
use hil_suite::Suite;
use hil_suite::oracle::{OracleFile, Oracles};

use crate::settings::Project;

impl Project {
    pub fn oracle_file(&self) -> Result<OracleFile, Rejected> {
        OracleFile::beside(&self.oracles_of)
    }

    /// The policies, and the oracles beside the model.
    pub fn run_options(&self, instance: &Instance, suite: &Suite) -> Result<RunOptions, Rejected> {
        Ok(RunOptions {
            oracles: Oracles::new(&self.oracle_file()?, instance, suite, &self.own.hidden)?,
            policies: self.policies.clone(),
            is_chained: self.own.chain.unwrap_or(true),
        })
    }

    /// The same where there is no suite. One is generated only if an entry speaks of a class.
    pub fn judging(&self, instance: &Instance) -> Result<RunOptions, Rejected> {
        if self.oracle_file()?.entries().all(|entry| entry.subject.class.is_none()) {
            return self.run_options(instance, &Suite::default());
        }
        let (instance, suite) = self.suite(instance)?;
        self.run_options(&instance, &suite)
    }
}
