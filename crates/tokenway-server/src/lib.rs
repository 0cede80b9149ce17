//! Internal to Tokenway: use `tokenway serve`. Nothing here is a stable interface.
//!
//! The HTTP API and the web pages, over one `Engine`. Permissions are the library's: a request only ever gets the
//! handle of its own account.

mod api;
mod app;
mod body;
mod connections;
pub mod csv;
mod download;
mod guard;
mod guesses;
mod health;
mod listen;
#[cfg(feature = "mail")]
mod mail;
mod metrics;
mod pages;
mod shares;
mod socket;
mod threads;
mod watcher;
#[cfg(feature = "webhooks")]
mod webhook;

use std::net::TcpListener;
use std::sync::mpsc;
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use tokenway::{Background, Engine, Error, ErrorCode};

use app::App;
#[cfg(feature = "mail")]
pub use mail::Mailer;
#[cfg(feature = "webhooks")]
pub use webhook::Webhook;

/// For the timer thread and the database to close, once the requests are done.
const CLOSE_PATIENCE: Duration = Duration::from_secs(2);
/// These only move bytes and make pages, and each takes address space.
const MOST_NETWORK_THREADS: usize = 16;

pub struct Settings {
    /// Anyone may be any account, without a password.
    pub demo: bool,
    /// Browsers reach it through TLS.
    pub secure_cookies: bool,
}

/// Serves, and fires timers, until the process is told to stop; then finishes the requests that have begun.
pub fn serve(engine: Engine, listener: TcpListener, settings: Settings) -> std::io::Result<()> {
    serve_with(engine, listener, settings, Vec::new())
}

/// Like [`serve`], and stops these readers of the feed at the end, without waiting long for one that hangs.
pub fn serve_with(
    engine: Engine,
    listener: TcpListener,
    settings: Settings,
    readers: Vec<Background>,
) -> std::io::Result<()> {
    let timers = engine.timer_thread();
    let capacity = connections::capacity();
    let app = App::new(engine, settings, capacity);
    let router = Router::new()
        .route("/healthz", get(health::report))
        .route("/metrics", get(metrics::report))
        .merge(api::routes())
        .merge(pages::routes())
        .layer(from_fn_with_state(app.clone(), guard::guard))
        .with_state(app.clone());
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_NETWORK_THREADS);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    runtime.spawn(watcher::watch(app.clone()));
    let outcome = runtime.block_on(listen::listen(listener, router, app.clone(), capacity));

    // Closing may wait for a database that does not answer. What is cut short was not acknowledged, and is done again.
    let (done, closed) = mpsc::channel();
    std::thread::spawn(move || {
        drop((runtime, timers, readers, app));
        let _ = done.send(());
    });
    if closed.recv_timeout(CLOSE_PATIENCE).is_err() {
        tracing::warn!("the timers, the readers of the feed or the database did not close in time");
    }
    outcome
}

fn status(error: &Error) -> StatusCode {
    match error.code() {
        ErrorCode::InvalidDefinition | ErrorCode::InvalidInput | ErrorCode::DecisionFailed => {
            StatusCode::UNPROCESSABLE_ENTITY
        }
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
