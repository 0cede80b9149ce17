//! The web pages: HTML made on the server, which works without the script that makes it live.

mod admin;
mod assets;
mod demo;
mod diagram;
mod error;
mod files;
mod form;
mod frame;
mod history;
mod inbox;
mod instance;
mod instances;
mod legend;
mod live;
mod next_steps;
mod parts;
mod password;
mod session;
mod start;
mod summary;
mod task;
mod task_filters;
mod task_listing;
mod tokens;
mod visitor;

use axum::Router;
use axum::routing::{get, post};
use tokenway::{Error, ErrorCode};

use crate::App;
pub(crate) use demo::Sessions as DemoSessions;
use error::{PageError, PageResult};
use visitor::{Posted, Visitor};

/// Rows on one page of a list.
const PAGE: usize = 50;

pub(crate) fn routes() -> Router<App> {
    Router::new()
        .route("/", get(inbox::show))
        .route("/events", get(live::inbox))
        .route("/sign-in", get(session::show).post(session::sign_in))
        .route("/sign-out", post(session::sign_out))
        .route("/password", get(password::show).post(password::submit))
        .route("/switch-user", post(demo::switch))
        .route("/start", get(start::list))
        .route("/start/{process}", get(start::show).post(start::submit))
        .route("/tasks/{id}", get(task::show).post(task::submit))
        .route("/tasks/{id}/claim", post(task::claim))
        .route("/tasks/{id}/release", post(task::release))
        .route("/instances", get(instances::list))
        .route("/instances/{id}", get(instance::show))
        .route("/instances/{id}/events", get(live::instance))
        .route("/files", post(files::upload))
        .route("/files/{id}", get(files::download))
        .route("/assets/{name}", get(assets::serve))
        .merge(admin::routes())
        .fallback(async || no_such_page())
}

fn no_such_page() -> PageError {
    Error::new(ErrorCode::NotFound, "there is no page at this address").into()
}
