//! Everyone who is known, and adding an account.

use std::collections::BTreeMap;

use axum::response::Response;
use maud::{Markup, html};
use tokenway::{AccountKind, Engine, Member, NewAccount};

use super::person::{address, password_input};
use super::{invalid, page, require_admin};
use crate::pages::commands::{self, Done, Sent};
use crate::pages::form::search_people;
use crate::pages::parts::query;
use crate::pages::password::check_length;
use crate::pages::{PAGE, PageResult, Posted, Visitor};

const KINDS: [(AccountKind, &str); 3] = [
    (AccountKind::User, "User: does tasks"),
    (AccountKind::Admin, "Admin: may do everything"),
    (AccountKind::Worker, "Worker: a program that takes jobs"),
];

pub(super) async fn show(visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    commands::show(visitor, render).await
}

pub(super) async fn submit(posted: Posted) -> PageResult {
    require_admin(&posted.visitor)?;
    commands::submit(posted, add_account, render).await
}

fn add_account(_: &Visitor, engine: &Engine, sent: &Sent) -> tokenway::Result<Done> {
    let kind = KINDS.iter().find(|(kind, _)| kind.as_str() == sent.text("kind"));
    let (kind, _) = kind.ok_or_else(|| invalid("choose the kind of account"))?;
    let mut account = NewAccount::new(sent.text("name").trim()).kind(*kind);
    let password = sent.text("password");
    if !password.is_empty() {
        check_length(password)?;
        account = account.password(password);
    }
    Ok(Done::GoTo(address(&engine.add_account(account)?.name)))
}

fn render(visitor: &Visitor, sent: &Sent) -> tokenway::Result<Response> {
    let engine = &visitor.engine;
    let accounts: BTreeMap<String, AccountKind> =
        engine.accounts()?.into_iter().map(|account| (account.name, account.kind)).collect();
    let (people, text) = (engine.people()?, query(&visitor.address, "search").unwrap_or_default());
    let found = search_people(&people, &text);
    let workers: Vec<&String> =
        accounts.iter().filter(|(_, kind)| **kind == AccountKind::Worker).map(|(name, _)| name).collect();
    let content = html! {
        (sent.outcome())
        .columns {
            div {
                form.row method="get" action="/admin/people" role="search" {
                    input type="search" name="search" value=(text) aria-label="Name or user id" placeholder="Name or user id";
                    button.button { "Search" }
                }
                section.card {
                    @if found.is_empty() { p.muted { "Nobody has that name." } }
                    ul.list { @for person in found.iter().take(PAGE) { (row(person, accounts.get(&person.id))) } }
                    @if found.len() > PAGE { p.muted.footnote { (found.len() - PAGE) " more. Search to find them." } }
                }
            }
            div {
                section.card { h2 { "Add an account" } (commands::form(visitor, "add", account_fields(sent))) }
                @if !workers.is_empty() {
                    section.card {
                        h2 { "Workers" }
                        ul.list { @for name in workers { li { a.title href=(address(name)) { (name) } } } }
                    }
                }
            }
        }
    };
    Ok(page(visitor, "People", content))
}

fn row(person: &Member, account: Option<&AccountKind>) -> Markup {
    html! {
        li {
            div {
                a.title href=(address(&person.id)) { (person.name) }
                @if person.name != person.id { " " span.muted { (person.id) } }
            }
            span.badge { (account.map_or("no account", |kind| kind.as_str())) }
        }
    }
}

fn account_fields(sent: &Sent) -> Markup {
    html! {
        (sent.input("text", "name", "User id, as in the directory"))
        .field {
            label for="kind" { "Kind" }
            select #kind name="kind" {
                @for (kind, label) in KINDS {
                    option value=(kind.as_str()) selected[kind.as_str() == sent.text("kind")] { (label) }
                }
            }
        }
        (password_input("Password, unless it will use keys only", false))
        button.button.primary { "Add the account" }
    }
}
