//! The web pages: HTML made on the server, which works without the script that makes it live.

mod absences;
mod actions;
mod admin;
mod assets;
mod commands;
mod demo;
mod diagram;
mod error;
mod files;
mod form;
mod frame;
mod handover;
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
use axum::response::{IntoResponse, Response};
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
        .route("/tasks/{id}/delegate", post(handover::delegate))
        .route("/absences", get(absences::show_own).post(absences::submit_own))
        .route("/instances", get(instances::list))
        .route("/instances/{id}", get(instance::show))
        .route("/instances/{id}/events", get(live::instance))
        .route("/files", post(files::upload))
        .route("/files/{id}", get(files::download))
        .route("/instances/{id}/actions/{node}", get(actions::show).post(actions::submit))
        .route("/assets/{name}", get(assets::serve))
        .merge(admin::routes())
        .fallback(async || no_such_page())
}

/// A refusal of a request that never reached its page.
pub(crate) fn refusal(error: Error) -> Response {
    PageError::from(error).into_response()
}

fn no_such_page() -> PageError {
    Error::new(ErrorCode::NotFound, "there is no page at this address").into()
}
