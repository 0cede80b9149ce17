//! One person, or a worker: their account, keys, groups and tasks.

use axum::response::Response;
use maud::{Markup, html};
use tokenway::{Account, AccountKind, ApiKey, Directory, Engine, Reassigned};

use super::{groups, invalid, page, require_admin};
use crate::pages::commands::{self, Done, Sent, row_button, unknown_command};
use crate::pages::parts::{moment, person, query, sentence, with_query};
use crate::pages::password::check_length;
use crate::pages::{PageResult, Posted, Visitor};

/// A user id may be any text, which a path could not hold.
pub(super) fn address(user: &str) -> String {
    with_query("/admin/person", "user", user)
}

pub(super) async fn show(visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    commands::show(visitor, render).await
}

pub(super) async fn submit(posted: Posted) -> PageResult {
    require_admin(&posted.visitor)?;
    commands::submit(posted, run, render).await
}

fn user(visitor: &Visitor) -> tokenway::Result<String> {
    query(&visitor.address, "user").ok_or_else(|| invalid("the address names no user"))
}

fn run(visitor: &Visitor, engine: &Engine, sent: &Sent) -> tokenway::Result<Done> {
    let user = user(visitor)?;
    match sent.command() {
        "set-password" => {
            check_length(sent.text("password"))?;
            engine.set_password(&user, sent.text("password"))?;
            Ok(Done::Show(html! { "The password is set, and the account is signed out everywhere." }))
        }
        "issue-key" => {
            let ApiKey { key, .. } = engine.issue_key(&user)?;
            Ok(Done::Show(html! {
                @if let Some(key) = key {
                    p { "Copy the key now. It is not shown again." }
                    pre.pre.wrapped { (key) }
                } @else {
                    "That key has been shown already. Revoke it if it is lost."
                }
            }))
        }
        "revoke-key" => engine.revoke_key(&user, sent.text("id")).map(|()| Done::Stay),
        "remove-account" => engine.remove_account(&user).map(|_| Done::Stay),
        "reassign" => {
            let reassigned = engine.reassign(&user, &sent.person(&visitor.engine, "to")?)?;
            Ok(Done::Show(describe(&reassigned)))
        }
        _ => Err(unknown_command()),
    }
}

fn describe(Reassigned { assigned, refused, .. }: &Reassigned) -> Markup {
    html! {
        p { "Tasks that were assigned: " (assigned.len()) ". Refused: " (refused.len()) "." }
        @for refusal in refused {
            p { a href={ "/tasks/" (refusal.task) } { "A task" } " stays where it is. " (sentence(&refusal.reason)) }
        }
    }
}

fn render(visitor: &Visitor, sent: &Sent) -> tokenway::Result<Response> {
    let (engine, user) = (&visitor.engine, user(visitor)?);
    let account = engine.accounts()?.into_iter().find(|account| account.name == user);
    let is_worker = account.as_ref().is_some_and(|account| account.kind == AccountKind::Worker);
    let content = html! {
        p.muted.byline { "User id " code { (user) } }
        (sent.outcome())
        .pair {
            div.stack {
                @if let Some(account) = &account {
                    (account_card(visitor, account))
                    (keys_card(visitor, &engine.keys(&user)?))
                } @else {
                    section.card {
                        h2 { "Account" }
                        p { "There is none, so they cannot sign in. " a href="/admin/people" { "Add an account" } "." }
                    }
                }
            }
            @if !is_worker {
                div.stack { (tasks_card(visitor, &user, sent)) (groups_card(&engine.directory()?.groups(&user))) }
            }
        }
    };
    Ok(page(visitor, &person(visitor, &user), content))
}

/// Never holds what was typed before.
pub(super) fn password_input(label: &str, is_required: bool) -> Markup {
    html! {
        .field {
            label for="password" { (label) }
            input #password type="password" name="password" autocomplete="new-password" required[is_required];
        }
    }
}

fn account_card(visitor: &Visitor, account: &Account) -> Markup {
    let password = html! { (password_input("New password", true)) button.button { "Set the password" } };
    let removal = html! {
        p { "Its keys and sessions go with it. Its tasks and history stay." }
        button.button.danger { "Remove the account" }
    };
    html! {
        section.card {
            h2 { "Account " span.badge { (account.kind.as_str()) } }
            @if !account.has_password { p.muted { "It has no password." } }
            (commands::form(visitor, "set-password", password))
            details { summary { "Remove it…" } (commands::form(visitor, "remove-account", removal)) }
        }
    }
}

fn keys_card(visitor: &Visitor, keys: &[ApiKey]) -> Markup {
    html! {
        section.card {
            h2 { "API keys" }
            ul.list {
                @for key in keys {
                    li {
                        div { code { (key.id) } p.muted { "Issued " (moment(key.created)) } }
                        (row_button(visitor, "revoke-key", &key.id, "Revoke"))
                    }
                }
            }
            (commands::form(visitor, "issue-key", html! { button.button { "Issue a key" } }))
        }
    }
}

fn tasks_card(visitor: &Visitor, user: &str, sent: &Sent) -> Markup {
    let reassignment = html! {
        p.muted { "For someone who leaves. For someone who comes back, " a href="/admin/absences" { "name a deputy" } "." }
        (sent.picker("to", "Assign all their tasks to"))
        button.button { "Assign them" }
    };
    html! {
        section.card {
            h2 { "Tasks" }
            p { a href=(with_query("/admin/tasks", "user", user)) { "See their tasks" } }
            (commands::form(visitor, "reassign", reassignment))
        }
    }
}

fn groups_card(names: &[String]) -> Markup {
    html! {
        section.card {
            h2 { "Groups" }
            ul.list { @for name in names { li { a.title href=(groups::address(name)) { (name) } } } }
            @if names.is_empty() { p { "They are in none. " a href="/admin/groups" { "See the groups" } "." } }
        }
    }
}
