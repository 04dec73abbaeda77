//! The requests of the view Oracles.

use std::sync::Arc;

use hil::Error;
use hil::oracle::{Queue, Ruling};
use serde::Deserialize;
use serde_json::Value;

use crate::api::handler::{Nothing, Routes, change, read};
use crate::files;
use crate::shared::Shared;
use crate::status::Purpose;
use crate::target::Claim;

pub fn routes() -> Routes {
    Routes::new()
        .route("/oracles", read(|it, Nothing {}| queue(it).ok().map(|it| it.list()).transpose()))
        .route(
            "/oracles/decide",
            change(|it, ruling: Ruling| changed(it, queue(it)?.decide(&ruling)?)),
        )
        .route("/oracles/remove", change(remove))
        .route("/oracles/observe", change(observe))
}

fn queue(shared: &Shared) -> Result<Arc<Queue>, Error> {
    let queue = shared.held().queue.clone();
    queue.ok_or_else(|| Error::new("there are no tests yet", "wait until they are generated"))
}

/// Answers with the list as it is now.
fn changed(shared: &Arc<Shared>, command: String) -> Result<Value, Error> {
    shared.update(|status| status.command = command);
    files::reload(shared);
    queue(shared)?.list()
}

#[derive(Deserialize)]
struct Entry {
    index: usize,
    version: String,
}

fn remove(shared: &Arc<Shared>, Entry { index, version }: Entry) -> Result<Value, Error> {
    changed(shared, queue(shared)?.remove(index, &version)?)
}

#[derive(Deserialize)]
struct Case {
    class: String,
}

fn observe(shared: &Arc<Shared>, Case { class }: Case) -> Result<Value, Error> {
    let (queue, claim) = (queue(shared)?, Claim::taking_over(shared, Purpose::Observation)?);
    let command =
        shared.project().command("oracle show", &[("--class", &class)], Some(&claim.target));
    queue.observe(&class, &claim.target, &claim.context())?;
    shared.update(|status| status.revisions.oracles += 1);
    changed(shared, command + " --now")
}
