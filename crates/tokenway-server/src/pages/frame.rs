//! What is around every page: the document's head, and the navigation.

use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

use super::{Visitor, assets, demo};

pub(super) fn signed_in(visitor: &Visitor, title: &str, content: Markup) -> Response {
    let section = visitor.address.split(['/', '?']).nth(1).unwrap_or_default();
    let section = if section == "tasks" { "" } else { section };
    let link = |to: &str, label: &str| {
        html! { a href={ "/" (to) } aria-current=[(to == section).then_some("page")] { (label) } }
    };
    let header = html! {
        nav aria-label="Main" {
            (link("", "My tasks"))
            (link("start", "Start"))
            (link("instances", "My instances"))
            (link("absences", "Absences"))
            @if visitor.is_admin() { (link("admin", "Admin")) }
        }
        .account {
            @if visitor.app.demo {
                (demo::switcher(visitor))
            } @else {
                span.muted { (visitor.display_name) }
                a.quiet href="/password" { "Password" }
            }
            form method="post" action="/sign-out" { (visitor.csrf_field()) button.quiet { "Sign out" } }
        }
    };
    let main = html! {
        main #main data-user=(visitor.account.name) {
            p #stale.notice role="status" hidden {
                "Things have moved on, and this page is out of date. "
                a href=(visitor.address) { "Open it again" } " or " a href="/" { "go to my tasks" } "."
            }
            p #offline.notice role="status" hidden {
                "The connection to the server is lost, so this page may be out of date. Trying again…"
            }
            (content)
        }
    };
    document(title, header, main)
}

/// A single card, for someone who may not be signed in.
pub(super) fn bare(title: &str, content: Markup) -> Response {
    document(title, html! {}, html! { main #main.narrow { .card { (content) } } })
}

fn document(title: &str, header: Markup, main: Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Tokenway" }
                link rel="icon" href="data:,";
                link rel="stylesheet" href=(assets::address("tokenway.css"));
                script defer src=(assets::address("tokenway.js")) {}
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.top { .bar { a.brand href="/" { "Tokenway" } (header) } }
                (main)
            }
        }
    };
    Html(page.into_string()).into_response()
}
