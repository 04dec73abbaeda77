//! Makes a route of a function that blocks. It runs beside the server, which is never held up.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use hil::Error;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::shared::Shared;

/// The status comes by another connection. This header names the first that shows the work.
const STATUS_VERSION: &str = "hil-status-version";

pub type Routes = Router<Arc<Shared>>;
type Work<In, Out> = fn(&Arc<Shared>, In) -> Result<Out, Error>;

#[derive(Deserialize)]
pub struct Nothing {}

/// A `GET`, with its input in the query.
pub fn read<In, Out>(work: Work<In, Out>) -> MethodRouter<Arc<Shared>>
where
    In: DeserializeOwned + Send + 'static,
    Out: Serialize + 'static,
{
    get(move |State(shared), Query(input)| answer(work, shared, input))
}

/// A `POST`, with its input as JSON.
pub fn change<In, Out>(work: Work<In, Out>) -> MethodRouter<Arc<Shared>>
where
    In: DeserializeOwned + Send + 'static,
    Out: Serialize + 'static,
{
    post(move |State(shared), Json(input)| answer(work, shared, input))
}

async fn answer<In: Send + 'static, Out: Serialize + 'static>(
    work: Work<In, Out>,
    shared: Arc<Shared>,
    input: In,
) -> Response {
    let respond = move || match work(&shared, input) {
        Ok(output) => {
            let version = shared.status.borrow().version;
            ([(STATUS_VERSION, version)], Json(output)).into_response()
        }
        Err(error) => (StatusCode::UNPROCESSABLE_ENTITY, Json(error.json())).into_response(),
    };
    let ended = tokio::task::spawn_blocking(respond).await;
    ended.unwrap_or_else(|cause| {
        (StatusCode::INTERNAL_SERVER_ERROR, cause.to_string()).into_response()
    })
}
