//! Internal to Tokenway: use `tokenway serve`. Nothing here is a stable interface.
//!
//! The HTTP API and the web pages, over one `Engine`. Permissions are the library's: a request only ever gets the
//! handle of its own account.

mod api;
mod app;
mod guard;
mod listen;
mod metrics;
mod pages;

use std::net::TcpListener;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use tokenway::{Engine, Error, ErrorCode};

use app::App;

pub struct Settings {
    /// Anyone may be any account, without a password.
    pub demo: bool,
    /// Browsers reach it through TLS.
    pub secure_cookies: bool,
}

/// Serves, and fires timers, until the process is told to stop; then finishes the requests that have begun.
pub fn serve(engine: Engine, listener: TcpListener, settings: Settings) -> std::io::Result<()> {
    let _timers = engine.timer_thread();
    let app = App::new(engine, settings);
    let router = Router::new()
        .route("/healthz", get(health))
        .route("/metrics", get(metrics::report))
        .merge(api::routes())
        .merge(pages::routes())
        .layer(DefaultBodyLimit::disable())
        .layer(from_fn_with_state(app.clone(), guard::guard))
        .with_state(app.clone());
    tokio::runtime::Builder::new_multi_thread().enable_all().build()?.block_on(listen::listen(listener, router, app))
}

/// Healthy means that the database answers.
async fn health(State(app): State<App>) -> (StatusCode, &'static str) {
    let engine = app.engine.clone();
    match app.run(move || engine.display_name("")).await {
        Ok(_) => (StatusCode::OK, "ok\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "unavailable\n"),
    }
}

fn status(error: &Error) -> StatusCode {
    match error.code() {
        ErrorCode::InvalidDefinition | ErrorCode::InvalidInput => StatusCode::UNPROCESSABLE_ENTITY,
        ErrorCode::NotFound => StatusCode::NOT_FOUND,
        ErrorCode::Unauthenticated => StatusCode::UNAUTHORIZED,
        ErrorCode::Forbidden => StatusCode::FORBIDDEN,
        ErrorCode::Conflict => StatusCode::CONFLICT,
        ErrorCode::Limit if error.is_temporary_limit() => StatusCode::TOO_MANY_REQUESTS,
        ErrorCode::Limit => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorCode::Storage => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
