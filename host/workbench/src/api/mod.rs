//! The requests of the page. A `GET` changes nothing, and a `POST` takes JSON.

mod animation;
mod handler;
mod oracles;
mod runs;
mod tests;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Router, middleware};
use futures_util::stream;
use serde::Deserialize;
use serde_json::json;

use self::handler::{Routes, change, read};
use crate::guard::{self, Guard};
use crate::shared::Shared;
use crate::target::Page;
use crate::{assets, generation, target};

/// A run changes the status thousands of times a second.
const STATUS_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Deserialize)]
struct Pick {
    name: String,
    is_armed: bool,
}

pub fn router(shared: &Arc<Shared>, guard: Arc<Guard>) -> Router {
    let api = Routes::new()
        .route("/status", get(status))
        .route("/source", read(source))
        .route("/target", change(pick))
        .route("/stop", change(stop))
        .merge(animation::routes())
        .merge(oracles::routes())
        .merge(runs::routes())
        .merge(tests::routes());
    let page = assets::page(&guard.token);
    Router::new()
        .route("/", get(|| async { page }))
        .route(&format!("/{}/{{*name}}", guard.token), get(assets::file))
        .nest(&format!("/{}/api", guard.token), api)
        .with_state(Arc::clone(shared))
        .layer(middleware::from_fn_with_state(guard, guard::check))
}

fn source(shared: &Arc<Shared>, _: handler::Nothing) -> Result<serde_json::Value, hil::Error> {
    let mut source = shared.source().json.clone();
    source["author"] = json!(shared.options.author);
    Ok(source)
}

fn pick(shared: &Arc<Shared>, Pick { name, is_armed }: Pick) -> Result<(), hil::Error> {
    let mapping = || shared.mapped_target().and_then(|it| it.mapping);
    let before = mapping();
    target::pick(shared, &name, is_armed)?;
    if mapping() != before {
        generation::restart(shared);
    }
    Ok(())
}

fn stop(shared: &Arc<Shared>, _: handler::Nothing) -> Result<(), hil::Error> {
    shared.update(target::stop);
    Ok(())
}

/// The status now, and whenever it has changed. The stream's end tells that the page is gone.
async fn status(State(shared): State<Arc<Shared>>) -> Response {
    let mut changes = shared.status.subscribe();
    changes.mark_changed();
    let first = (Page::open(shared), changes, Duration::ZERO);
    let events = stream::unfold(first, |(page, mut changes, pause)| async move {
        tokio::time::sleep(pause).await;
        changes.changed().await.ok()?;
        let event = Event::default().json_data(&*changes.borrow_and_update()).ok()?;
        Some((Ok::<_, Infallible>(event), (page, changes, STATUS_INTERVAL)))
    });
    Sse::new(events).keep_alive(KeepAlive::default()).into_response()
}
