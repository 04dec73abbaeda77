//! Lets through only what the workbench's own page sends.
//!
//! The token keeps out other users of this computer. `Host` keeps out a site whose name has been
//! made to lead here, and `Origin` one that has got hold of the token. There is no cookie, since a
//! browser would send it to every port.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

const TOKEN_BYTES: usize = 16;
/// Only our own scripts run, and nothing is loaded from elsewhere. Pictures have styles of their own.
const POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; \
    style-src 'self' 'unsafe-inline'; img-src data:; font-src data:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub struct Guard {
    port: u16,
    /// The page has it in its query, and all that the page loads at the start of its path.
    pub token: String,
    launch_code: String,
    is_launched: AtomicBool,
}

fn secret() -> io::Result<String> {
    let mut bytes = [0; TOKEN_BYTES];
    getrandom::fill(&mut bytes).map_err(|cause| io::Error::other(cause.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// It takes as long wherever they differ.
fn is_secret(given: Option<&str>, secret: &str) -> bool {
    given.is_some_and(|given| {
        let difference = given.bytes().zip(secret.bytes()).fold(0, |sum, (a, b)| sum | (a ^ b));
        given.len() == secret.len() && difference == 0
    })
}

fn parameter<'u>(uri: &'u Uri, name: &str) -> Option<&'u str> {
    uri.query()?.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

impl Guard {
    pub fn new(port: u16) -> io::Result<Guard> {
        Ok(Guard { port, token: secret()?, launch_code: secret()?, is_launched: false.into() })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    pub fn launch_url(&self) -> String {
        format!("http://127.0.0.1:{}/?launch={}", self.port, self.launch_code)
    }

    fn is_from_here(&self, headers: &HeaderMap) -> bool {
        let text = |name| headers.get(name).map(|it: &HeaderValue| it.to_str().unwrap_or_default());
        let is_own = |host: &&str| {
            let (name, port) = host.split_once(':').unwrap_or((host, "80"));
            ["127.0.0.1", "localhost"].contains(&name) && port.parse() == Ok(self.port)
        };
        text(header::HOST).filter(is_own).is_some_and(|host| {
            text(header::ORIGIN).is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
        })
    }

    /// The answer, if the request goes no further.
    fn intercept(&self, request: &Request) -> Option<Response> {
        let uri = request.uri();
        let given =
            if uri.path() == "/" { parameter(uri, "token") } else { uri.path().split('/').nth(1) };
        if !self.is_from_here(request.headers()) {
            Some(
                (StatusCode::FORBIDDEN, "This request is not from the workbench's page.\n")
                    .into_response(),
            )
        } else if is_secret(given, &self.token) {
            None
        } else if is_secret(parameter(uri, "launch"), &self.launch_code)
            && !self.is_launched.swap(true, Ordering::Relaxed)
        {
            Some(Redirect::to(&self.url()).into_response())
        } else {
            Some(
                (
                    StatusCode::FORBIDDEN,
                    "Open the whole address that `hil workbench` has printed.\n",
                )
                    .into_response(),
            )
        }
    }
}

pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.intercept(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    response
        .headers_mut()
        .extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
