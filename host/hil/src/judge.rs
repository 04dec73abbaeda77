//! How a model's tests are judged.

use hil_model::Instance;
use hil_run::runner::RunOptions;
use hil_suite::Suite;
use hil_suite::oracle::{OracleFile, Oracles};

use crate::error::Error;
use crate::load::Loaded;

impl Loaded {
    pub fn oracle_file(&self) -> Result<OracleFile, Error> {
        Ok(OracleFile::beside(&self.oracles_of)?)
    }

    /// The policies, and the oracles beside the model.
    pub fn run_options(&self, instance: &Instance, suite: &Suite) -> Result<RunOptions, Error> {
        Ok(RunOptions {
            oracles: Oracles::new(&self.oracle_file()?, instance, suite, &self.own.hidden)?,
            policies: self.policies.clone(),
            is_chained: self.own.chain.unwrap_or(true),
        })
    }
}
