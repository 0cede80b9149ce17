//! The pages for admins: all instances, incidents, deploying, and steering one instance.

mod deploy;
mod incidents;
mod instances;
mod steer;

use axum::Router;
use axum::response::Response;
use axum::routing::{get, post};
use maud::{Markup, html};
use tokenway::{AccountKind, Error, ErrorCode, InstanceId};

pub(super) use steer::instance_panel;

use super::parts::sentence;
use super::{PageResult, Visitor};
use crate::App;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/admin", get(instances::list))
        .route("/admin/incidents", get(incidents::list))
        .route("/admin/incidents/{id}/retry", post(incidents::retry))
        .route("/admin/deploy", get(deploy::show).post(deploy::deploy))
        .route("/admin/processes/{key}", get(deploy::diagrams))
        .route("/admin/instances/{id}/variables", post(steer::set))
        .route("/admin/instances/{id}/cancel", get(steer::confirm_cancel).post(steer::cancel))
        .route("/admin/tasks/{id}/assign", post(steer::assign))
}

/// The library guards every command. This keeps others from pages that would be of no use to them.
fn require_admin(visitor: &Visitor) -> PageResult<()> {
    if visitor.account.kind == AccountKind::Admin {
        return Ok(());
    }
    Err(Error::new(ErrorCode::Forbidden, "this page is for admins").into())
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}

fn instance_path(id: InstanceId) -> String {
    format!("/instances/{id}")
}

/// Ids begin with the time, so their ends tell them apart best.
fn short(id: InstanceId) -> String {
    let id = id.to_string();
    id[id.len().saturating_sub(8)..].to_owned()
}

/// One of the pages that the tabs lead to, or a page below them.
fn page(visitor: &Visitor, title: &str, content: Markup) -> Response {
    let tabs = [("/admin", "All instances"), ("/admin/incidents", "Incidents"), ("/admin/deploy", "Deploy")];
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
