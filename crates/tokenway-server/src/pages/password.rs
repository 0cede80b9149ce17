//! Changing one's own password.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::html;
use tokenway::{Error, ErrorCode};

use super::parts::{query, sentence};
use super::{PageResult, Posted, Visitor, session};

/// In characters. The command line sets any password.
const SHORTEST_PASSWORD: usize = 8;

pub(super) async fn show(visitor: Visitor) -> Response {
    page(&visitor, None)
}

pub(super) async fn submit(posted: Posted) -> PageResult {
    let [current, new, again] = ["current", "new", "again"].map(|name| posted.get(name).unwrap_or_default().to_owned());
    let visitor = posted.visitor;
    let changed = visitor.ask(move |Visitor { engine, account, app, .. }| {
        if new != again {
            return Err(Error::new(ErrorCode::InvalidInput, "the two new passwords differ"));
        }
        check_length(&new)?;
        engine.change_password(&account.name, &current, &new)?;
        // That has ended every session of the account, this one too.
        app.engine.open_session(&account.name)
    });
    match changed.await {
        Ok(token) => session::welcome(&visitor.app, &visitor.account.name, &token, "/password?changed=1").await,
        Err(error) if crate::status(&error) < StatusCode::INTERNAL_SERVER_ERROR => {
            Ok((crate::status(&error), page(&visitor, Some(&error))).into_response())
        }
        Err(error) => Err(error.into()),
    }
}

pub(super) fn check_length(password: &str) -> tokenway::Result<()> {
    if password.chars().count() >= SHORTEST_PASSWORD {
        return Ok(());
    }
    let message = format!("the new password must have at least {SHORTEST_PASSWORD} characters");
    Err(Error::new(ErrorCode::InvalidInput, message))
}

fn page(visitor: &Visitor, refusal: Option<&Error>) -> Response {
    let field = |name: &str, label: &str, kind: &str| {
        html! {
            .field {
                label for=(name) { (label) }
                input id=(name) type="password" name=(name) autocomplete=(kind) required autofocus[name == "current"];
            }
        }
    };
    let content = html! {
        h1 { "Change your password" }
        @if query(&visitor.address, "changed").is_some() {
            p.notice role="status" { "Your password is changed, and you are signed out everywhere else." }
        }
        form.card.sheet method="post" action="/password" {
            @if let Some(refusal) = refusal { p.error.summary role="alert" { (sentence(refusal.message())) } }
            (visitor.csrf_field())
            // Tells a password manager whose password this is.
            input hidden autocomplete="username" value=(visitor.account.name);
            (field("current", "Current password", "current-password"))
            (field("new", &format!("New password, of {SHORTEST_PASSWORD} or more characters"), "new-password"))
            (field("again", "New password again", "new-password"))
            button #submit.button.primary { "Change password" }
        }
    };
    visitor.page("Change your password", content)
}
