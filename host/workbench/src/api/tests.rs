//! The requests of the view Tests. It shows the suite of the unsaved edits, if there is one.

use std::sync::Arc;

use hil::{Error, Suite};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::handler::{Nothing, Routes, change, read};
use crate::shared::Shared;
use crate::{files, generation};

pub fn routes() -> Routes {
    Routes::new()
        .route("/tests", read(|it, Nothing {}| shown(it).ok().map(|it| it.rows()).transpose()))
        .route("/tests/explanation", read(|it, Subject { id }| shown(it)?.explanation(&id)))
        .route("/tests/machine", read(machine))
        .route("/tests/generate", change(generate))
        .route("/tests/cancel", change(cancel))
        .route("/edits", read(edits).merge(change(generation::add_edit)))
        .route("/edits/save", change(save))
        .route("/edits/discard", change(discard))
}

fn shown(shared: &Shared) -> Result<Arc<Suite>, Error> {
    let held = shared.held();
    let suite = held.draft.clone().or(held.saved.clone());
    suite.ok_or_else(|| Error::new("there are no tests yet", "wait until they are generated"))
}

#[derive(Deserialize)]
struct Subject {
    id: String,
}

#[derive(Deserialize)]
struct Machine {
    valid: bool,
}

fn machine(shared: &Arc<Shared>, Machine { valid }: Machine) -> Result<Value, Error> {
    let (name, text) = shown(shared)?.machine(valid)?;
    Ok(
        json!({ "name": name, "text": text, "command": shared.project().command("gen", &[("--out", "tests")], None) }),
    )
}

fn generate(shared: &Arc<Shared>, _: Nothing) -> Result<(), Error> {
    generation::restart(shared);
    Ok(())
}

fn cancel(shared: &Arc<Shared>, _: Nothing) -> Result<(), Error> {
    shared.update(generation::cancel);
    Ok(())
}

fn edits(shared: &Arc<Shared>, _: Nothing) -> Result<Value, Error> {
    let held = shared.held();
    Ok(held
        .edits
        .iter()
        .map(|it| json!({ "key": it.key, "value": it.value, "line": it.line() }))
        .collect())
}

fn save(shared: &Arc<Shared>, _: Nothing) -> Result<(), Error> {
    let (project, edits) = (shared.project(), shared.held().edits.clone());
    if !edits.is_empty() {
        project.save(&edits)?;
    }
    generation::change_edits(shared, |unsaved| unsaved.retain(|it| !edits.contains(it)));
    files::reload(shared);
    Ok(())
}

fn discard(shared: &Arc<Shared>, _: Nothing) -> Result<(), Error> {
    generation::change_edits(shared, Vec::clear);
    Ok(())
}
