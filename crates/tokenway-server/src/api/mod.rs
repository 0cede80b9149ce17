//! The HTTP API. The table here gives both the router and the OpenAPI description, so they cannot differ.

mod accounts;
mod input;
mod instances;
mod openapi;
mod processes;
mod reply;
mod route;
mod schema;
mod tasks;
mod views;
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

#[rustfmt::skip]
fn table() -> Vec<Route> {
    vec![
        Route::post("/processes", processes::deploy, "Deploy a process file (admin)"),
        Route::get("/processes", processes::list_processes, "List processes; for a user, those that they may start"),
        Route::get("/processes/{process}", processes::get_process, "Show the latest version of a process"),
        Route::post("/processes/{process}/preview", processes::preview_start, "Show the start form, and try values"),
        Route::get("/processes/{process}/diagram.svg", processes::draw_process, "Draw a process"),

        Route::post("/instances", instances::start, "Start an instance"),
        Route::get("/instances", instances::list_instances, "List instances, oldest first"),
        Route::get("/instances/{id}", instances::get_instance, "Show an instance"),
        Route::get("/instances/{id}/tokens", instances::list_tokens, "List where it waits, and why"),
        Route::get("/instances/{id}/history", instances::list_history, "List what has happened in it"),
        Route::get("/instances/{id}/diagram.svg", instances::draw_instance, "Draw it with its tokens"),
        Route::post("/instances/{id}/cancel", instances::cancel, "Cancel an instance (admin)"),
        Route::post("/instances/{id}/set", instances::set_variables, "Set top-level variables (admin)"),
        Route::get("/incidents", instances::list_incidents, "List open incidents (admin)"),
        Route::post("/incidents/{id}/retry", instances::retry, "Resume a stopped token (admin)"),
        Route::post("/purge", instances::purge, "Delete instances that ended before a time (admin)"),
        Route::post("/tick", instances::tick, "Fire the timers that are due (admin)"),

        Route::get("/tasks", tasks::list_tasks, "List open tasks; for a user, those that they may do"),
        Route::get("/tasks/{id}", tasks::get_task, "Show an open task with its form"),
        Route::post("/tasks/{id}/complete", tasks::complete, "Complete a task, or only try its values"),
        Route::post("/tasks/{id}/preview", tasks::preview_task, "Show the form as it is with these values"),
        Route::post("/tasks/{id}/claim", tasks::claim, "Make a task one's own"),
        Route::post("/tasks/{id}/release", tasks::release, "Return a task to its group"),
        Route::post("/tasks/{id}/assign", tasks::assign, "Give a task to a user (admin)"),

        Route::post("/messages", workers::send_message, "Send a message to one receiver (worker)"),
        Route::post("/signals", workers::send_signal, "Send a signal to all that wait for it (worker)"),
        Route::waiting(Method::POST, "/jobs/take", workers::take_jobs, "Lease jobs, waiting for one if asked (worker)"),
        Route::post("/jobs/{lease}/finish", workers::finish_job, "Finish a job with its results (worker)"),
        Route::post("/jobs/{lease}/fail", workers::fail_job, "Give a job up, or throw an error (worker)"),

        Route::waiting(Method::GET, "/me", accounts::me, "Show whose key this is"),
        Route::get("/directory", accounts::get_directory, "Show the groups and names (admin)"),
        Route::put("/directory", accounts::set_directory, "Replace the groups and names (admin)"),
        Route::get("/groups/{group}/members", accounts::list_members, "List the members of a group"),
        Route::post("/users", accounts::add_user, "Add an account (admin)"),
        Route::get("/users", accounts::list_users, "List accounts (admin)"),
        Route::delete("/users/{name}", accounts::remove_user, "Remove an account and its keys (admin)"),
        Route::put("/users/{name}/password", accounts::set_password, "Change one's own password, or set anyone's (admin)"),
        Route::post("/users/{name}/keys", accounts::issue_key, "Issue an API key, which is shown once (admin)"),
        Route::get("/users/{name}/keys", accounts::list_keys, "List an account's keys (admin)"),
        Route::delete("/users/{name}/keys/{id}", accounts::revoke_key, "Revoke a key (admin)"),
    ]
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
    table
        .into_iter()
        .fold(Router::new(), |router, route| router.route(&format!("{PREFIX}{}", route.path), route.service))
        .route(&format!("{PREFIX}/openapi.json"), describe)
        .method_not_allowed_fallback(wrong_method)
        .route("/api", unknown.clone())
        .route("/api/", unknown.clone())
        .route("/api/{*rest}", unknown)
}
