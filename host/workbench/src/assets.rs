//! The page's files, which are in the binary as they are written. No request names a file on disk.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};

macro_rules! embedded {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../web/", $name)))),*] };
}

const FILES: &[(&str, &str)] = embedded![
    "animation/diagram.js",
    "animation/operations.js",
    "animation/picture.js",
    "animation/state.js",
    "animation/view.js",
    "dom.js",
    "header.js",
    "list.js",
    "main.js",
    "model/listing.js",
    "model/view.js",
    "oracles/form.js",
    "oracles/view.js",
    "route.js",
    "runs/overview.js",
    "runs/run.js",
    "runs/view.js",
    "server.js",
    "style.css",
    "tests/choices.js",
    "tests/explanation.js",
    "tests/view.js",
    "views.css",
    "widgets.js",
];

pub fn page(token: &str) -> Html<String> {
    // Naming every module here saves a round trip for each level of imports.
    let modules = FILES.iter().filter(|it| it.0.ends_with(".js"));
    let preloads: String = modules
        .map(|(name, _)| format!("<link rel=\"modulepreload\" href=\"TOKEN/{name}\">"))
        .collect();
    Html(
        include_str!("../web/index.html")
            .replace("<!-- modules -->", &preloads)
            .replace("TOKEN", token),
    )
}

pub async fn file(Path(name): Path<String>) -> Response {
    let kind = if name.ends_with(".js") { "text/javascript" } else { "text/css" };
    let headers = [(header::CONTENT_TYPE, format!("{kind}; charset=utf-8"))];
    match FILES.iter().find(|it| it.0 == name) {
        Some(&(_, text)) => (headers, text).into_response(),
        // The report's rules hold only within its parts.
        None if name == "report.css" => {
            (headers, format!(".report {{\n{}}}\n", hil_report::html::parts::STYLE)).into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
