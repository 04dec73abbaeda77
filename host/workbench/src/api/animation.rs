//! The requests of the view Animation.

use std::sync::Arc;

use hil::Error;
use hil::settings::Edit;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::handler::{Nothing, Routes, change, read};
use crate::shared::{Action, Shared};
use crate::{drawing, files, target};

pub fn routes() -> Routes {
    Routes::new()
        .route("/animator", read(|it, Nothing {}| Ok(it.held().animator.clone())))
        .route(
            "/animation",
            read(|it, Nothing {}| Ok(it.held().animation.clone())).merge(change(act)),
        )
        .route("/disconnect", change(disconnect))
        .route("/scenario", change(keep))
        .route("/diagrams", read(diagrams))
}

/// Answers with the view after it, which saves the page a round trip.
fn act(shared: &Arc<Shared>, action: Action) -> Result<Value, Error> {
    let _ = shared.request(action).recv();
    Ok(shared.held().animation.clone())
}

fn disconnect(shared: &Arc<Shared>, _: Nothing) -> Result<(), Error> {
    target::disconnect(shared);
    Ok(())
}

#[derive(Deserialize)]
struct Scenario {
    name: String,
}

/// Saves the calls so far to the settings. A scenario of the same name is never replaced.
fn keep(shared: &Arc<Shared>, Scenario { name }: Scenario) -> Result<(), Error> {
    let (source, calls, name) = (shared.source(), shared.held().calls.clone(), name.trim());
    if calls.is_empty() || name.is_empty() {
        return Err(Error::new(
            "a scenario needs a name and a step",
            "take a step, and type a name",
        ));
    }
    if !source.json["choices"]["saved"]["scenarios"][name].is_null() {
        return Err(Error::new(
            format!("there is a scenario `{name}` already"),
            "type another name",
        ));
    }
    let key = ["models", source.name.as_deref().unwrap_or_default(), "scenarios", name];
    let project = shared.project();
    project.save(&[Edit {
        key: key.map(str::to_owned).into(),
        was: None,
        value: Some(calls.clone().into()),
    }])?;
    let command = project.command("run", &[("--scenario", &calls.join("; "))], None);
    shared.update(|status| status.command = command);
    files::reload(shared);
    Ok(())
}

#[derive(Deserialize)]
struct Subject {
    variable: Option<String>,
}

fn diagrams(shared: &Arc<Shared>, Subject { variable }: Subject) -> Result<Value, Error> {
    let all = shared.project().diagrams(variable.as_deref())?;
    Ok(json!(Vec::from_iter(all.into_iter().map(drawing::laid_out))))
}
