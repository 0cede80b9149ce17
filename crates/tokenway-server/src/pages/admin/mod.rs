//! The pages for admins: all instances and tasks, incidents, people, deploying, and steering one instance.

mod decision;
mod deploy;
mod groups;
mod incidents;
mod instances;
mod people;
mod person;
mod process;
mod send_back;
mod steer;
mod tasks;
mod versions;

use std::str::FromStr;

use axum::Router;
use axum::response::Response;
use axum::routing::{get, post};
use maud::{Markup, html};
use tokenway::{AccountKind, Error, ErrorCode, InstanceId, Process};

pub(super) use decision::matched_rules;
pub(super) use steer::instance_panel;

use super::parts::{query, sentence};
use super::{PageResult, Visitor, absences, handover};
use crate::App;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/admin", get(instances::list))
        .route("/admin/instances.csv", get(instances::export))
        .route("/admin/incidents", get(incidents::list))
        .route("/admin/incidents/retry", post(incidents::retry_all))
        .route("/admin/incidents/{id}/retry", post(incidents::retry))
        .route("/admin/deploy", get(deploy::show).post(deploy::deploy))
        .route("/admin/processes/{key}", get(process::show))
        .route("/admin/decisions/{key}", get(decision::show))
        .route("/admin/instances/{id}/variables", post(steer::set))
        .route("/admin/instances/{id}/cancel", get(steer::confirm_cancel).post(steer::cancel))
        .route("/admin/tasks/{id}/assign", post(handover::assign))
        .route("/admin/tasks", get(tasks::list))
        .route("/admin/send-back", get(send_back::show).post(send_back::submit))
        .route("/admin/versions", get(versions::show).post(versions::submit))
        .route("/admin/people", get(people::show).post(people::submit))
        .route("/admin/person", get(person::show).post(person::submit))
        .route("/admin/groups", get(groups::show).post(groups::submit))
        .route("/admin/absences", get(absences::show_all).post(absences::submit_any))
}

/// The library guards every command. This keeps others from pages that would be of no use to them.
pub(super) fn require_admin(visitor: &Visitor) -> PageResult<()> {
    if visitor.account.kind == AccountKind::Admin {
        return Ok(());
    }
    Err(Error::new(ErrorCode::Forbidden, "this page is for admins").into())
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}

/// A filter in the address. A form sends those that were left empty too.
fn filter(visitor: &Visitor, name: &str) -> Option<String> {
    query(&visitor.address, name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn parsed_filter<T: FromStr>(visitor: &Visitor, name: &str) -> tokenway::Result<Option<T>> {
    let malformed = |_| invalid(format!("the address has a malformed `{name}`"));
    filter(visitor, name).map(|text| text.parse().map_err(malformed)).transpose()
}

fn process_filter(visitor: &Visitor, processes: &[Process]) -> Markup {
    let chosen = filter(visitor, "process");
    html! {
        select name="process" aria-label="Process" {
            option value="" { "Any process" }
            @for known in processes {
                option value=(known.process) selected[chosen.as_ref() == Some(&known.process)] { (known.name) }
            }
        }
    }
}

/// `id` must be the only one on its page.
fn reason_field(id: &str, typed: &str) -> Markup {
    html! {
        div.field {
            label for=(id) { "Reason, which participants see in the history (optional)" }
            input id=(id) type="text" name="reason" value=(typed) maxlength="1000";
        }
    }
}

fn instance_path(id: InstanceId) -> String {
    format!("/instances/{id}")
}

/// One of the pages that the tabs lead to, or a page below them.
pub(super) fn page(visitor: &Visitor, title: &str, content: Markup) -> Response {
    let tabs = [
        ("/admin", "All instances"),
        ("/admin/tasks", "All tasks"),
        ("/admin/incidents", "Incidents"),
        ("/admin/people", "People"),
        ("/admin/groups", "Groups"),
        ("/admin/absences", "All absences"),
        ("/admin/deploy", "Deploy"),
    ];
    let content = html! {
        nav.row aria-label="Administration" {
            @for (path, name) in tabs {
                a.button.primary[name == title] href=(path) aria-current=[(name == title).then_some("page")] { (name) }
            }
        }
        h1 { (title) }
        (content)
    };
    visitor.page(title, content)
}

/// Says why a form was refused, and shows it again as it was typed.
fn refused(visitor: &Visitor, title: &str, error: &Error, form: Markup) -> Response {
    let content = html! { section.card { p.error.summary role="alert" { (sentence(error.message())) } (form) } };
    let mut response = page(visitor, title, content);
    *response.status_mut() = crate::status(error);
    response
}
