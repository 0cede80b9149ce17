//! What every request passes through: a bounded body, a trace, a count, and the browser's security headers.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokenway::{Error, ErrorCode, Result};
use tracing::Instrument;

use crate::{App, status};

/// A little above the library's limits on a submission and on a process file, so that those speak for themselves.
const BODY_BYTES: usize = 5 << 20;
const UPLOAD_BYTES: usize = 17 << 20;
/// A body up to this size is not counted against the shared budget.
const SMALL_BYTES: usize = 64 << 10;
const BODY_PATIENCE: Duration = Duration::from_secs(30);

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub async fn guard(State(app): State<App>, request: Request, next: Next) -> Response {
    // The route's pattern and not its path, which would put ids and users' text into logs and metrics.
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let (method, began) = (request.method().clone(), Instant::now());
    let span = tracing::info_span!("request", %method, %route);
    let mut response =
        admit(&app, request, next).instrument(span.clone()).await.unwrap_or_else(|error| refusal(&error));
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
    response
}

async fn admit(app: &App, request: Request, next: Next) -> Result<Response> {
    if app.demo && !is_local(&request) {
        return Err(Error::new(ErrorCode::Forbidden, "the demo answers only to localhost"));
    }
    let is_upload = ["/api/v1/processes", "/admin/deploy"].contains(&request.uri().path());
    let limit = if is_upload { UPLOAD_BYTES } else { BODY_BYTES };
    let too_large =
        || Error::new(ErrorCode::Limit, format!("the request's body is larger than the limit of {} MiB", limit >> 20));
    let (parts, body) = request.into_parts();
    let size = body.size_hint().exact().map_or(limit, |size| usize::try_from(size).unwrap_or(usize::MAX));
    if size > limit {
        return Err(too_large());
    }
    let share = if size <= SMALL_BYTES { 0 } else { (size >> 10) as u32 };
    let Ok(_room) = app.bodies.try_acquire_many(share) else {
        return Err(Error::temporary_limit("too many large requests are in progress; try again shortly"));
    };
    let too_slow =
        |_| Error::new(ErrorCode::Limit, format!("the request's body did not arrive within {BODY_PATIENCE:?}"));
    let bytes =
        tokio::time::timeout(BODY_PATIENCE, to_bytes(body, limit)).await.map_err(too_slow)?.map_err(|_| too_large())?;
    Ok(next.run(Request::from_parts(parts, Body::from(bytes))).await)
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
