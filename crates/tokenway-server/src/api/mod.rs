//! The HTTP API. One table of routes gives both the router and the OpenAPI description, so they cannot differ.

mod accounts;
mod decisions;
mod feed;
mod files;
mod input;
mod instances;
mod merge;
mod openapi;
mod paging;
mod people;
mod processes;
mod repair;
mod reply;
mod route;
mod schema;
mod tasks;
mod workers;

use axum::Router;
use axum::body::Bytes;
use axum::http::{Method, StatusCode, header};
use axum::routing::{any, get};
use tokenway::{Error, ErrorCode};

use crate::App;
use reply::refusal;
use route::Route;

const PREFIX: &str = "/api/v1";

fn table() -> Vec<Route> {
    let mut table = processes::routes();
    table.extend(decisions::routes());
    table.extend(instances::routes());
    table.extend(repair::routes());
    table.extend(tasks::routes());
    table.extend(files::routes());
    table.extend(feed::routes());
    table.extend(workers::routes());
    table.extend(accounts::routes());
    table.extend(people::routes());
    table
}

/// Everything under `/api`.
pub(crate) fn routes() -> Router<App> {
    let table = table();
    let description = Bytes::from(openapi::document(&table).to_string());
    let describe = get(move || std::future::ready(([(header::CONTENT_TYPE, "application/json")], description.clone())));
    let wrong_method = async |method: Method| {
        let error = Error::new(ErrorCode::InvalidInput, format!("this route does not take {method}"));
        (StatusCode::METHOD_NOT_ALLOWED, refusal(&error))
    };
    let unknown = any(async || {
        refusal(&Error::new(ErrorCode::NotFound, format!("there is no such route; see {PREFIX}/openapi.json")))
    });
    let mut router = Router::new();
    for route in table {
        router = router.route(&format!("{PREFIX}{}", route.layout.path), route.into_service());
    }
    router
        .route(&format!("{PREFIX}/openapi.json"), describe)
        .method_not_allowed_fallback(wrong_method)
        .route("/api", unknown.clone())
        .route("/api/", unknown.clone())
        .route("/api/{*rest}", unknown)
}
