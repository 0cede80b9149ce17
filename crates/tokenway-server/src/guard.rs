//! What every request passes through: a trace, a count, and the browser's security headers.

use std::net::IpAddr;
use std::time::Instant;

use axum::body::HttpBody;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokenway::{Error, ErrorCode, Result};
use tracing::Instrument;

use crate::connections::Connection;
use crate::{App, body, status};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub async fn guard(State(app): State<App>, request: Request, next: Next) -> Response {
    // The route's pattern and not its path, which would put ids and users' text into logs and metrics.
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let (method, began) = (request.method().clone(), Instant::now());
    let span = tracing::info_span!("request", %method, %route);
    let connection = Connection::of(&request);
    connection.set_unread_body(!request.body().is_end_stream());
    // Anyone can make a sign-in take long, so its connection may still have to give way.
    if route == "/sign-in" {
        connection.set_waiting();
    } else {
        connection.set_busy();
    }
    let accepted = request.headers().get(header::ACCEPT).and_then(|media| media.to_str().ok());
    let wants_a_page = !route.starts_with("/api/") && accepted.is_some_and(|media| media.contains("text/html"));
    let mut response = match admit(&app, request, next).instrument(span.clone()).await {
        Ok(response) => response,
        Err(error) if wants_a_page => crate::pages::refusal(error),
        Err(error) => refusal(&error),
    };
    span.in_scope(|| tracing::info!(status = response.status().as_u16(), elapsed = ?began.elapsed()));
    app.metrics.count(&method, route, response.status(), began.elapsed());

    let is_busy = response.status() == StatusCode::TOO_MANY_REQUESTS;
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    if is_busy {
        headers.entry(header::RETRY_AFTER).or_insert(HeaderValue::from_static("1"));
    }
    let is_stream = headers.get(header::CONTENT_TYPE).is_some_and(|media| media == "text/event-stream");
    if is_stream || connection.has_unread_body() {
        headers.insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    if !is_stream {
        connection.set_waiting();
    }
    response
}

async fn admit(app: &App, request: Request, next: Next) -> Result<Response> {
    if app.demo && !is_local(&request) {
        return Err(Error::new(ErrorCode::Forbidden, "the demo answers only to localhost"));
    }
    body::check_declared_size(&request)?;
    Ok(next.run(request).await)
}

/// The demo lets anyone be an admin, so a web page must not reach it by pointing its own name at loopback.
fn is_local(request: &Request) -> bool {
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or("localhost");
    let name = host.rsplit_once(':').filter(|(_, port)| !port.contains(']')).map_or(host, |(name, _)| name);
    name == "localhost" || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn refusal(error: &Error) -> Response {
    (status(error), axum::Json(serde_json::json!({ "error": error }))).into_response()
}
