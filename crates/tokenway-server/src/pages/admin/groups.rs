//! The directory's groups, and who is in each.

use axum::response::Response;
use maud::{Markup, html};
use tokenway::{Directory, Engine};

use super::{page, person, require_admin};
use crate::pages::commands::{self, Done, Sent, row_button, unknown_command};
use crate::pages::form::search_people;
use crate::pages::parts::{query, with_query};
use crate::pages::{PAGE, PageResult, Posted, Visitor};

pub(super) fn address(group: &str) -> String {
    with_query("/admin/groups", "group", group)
}

pub(super) async fn show(visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    commands::show(visitor, render).await
}

pub(super) async fn submit(posted: Posted) -> PageResult {
    require_admin(&posted.visitor)?;
    commands::submit(posted, run, render).await
}

fn run(visitor: &Visitor, engine: &Engine, sent: &Sent) -> tokenway::Result<Done> {
    let group = query(&visitor.address, "group").unwrap_or_else(|| sent.text("group").trim().to_owned());
    let _changed = match sent.command() {
        "add" => engine.add_member(&group, &sent.person(&visitor.engine, "user")?)?,
        "remove" => engine.remove_member(&group, sent.text("id"))?,
        _ => return Err(unknown_command()),
    };
    Ok(Done::GoTo(address(&group)))
}

fn render(visitor: &Visitor, sent: &Sent) -> tokenway::Result<Response> {
    let group = query(&visitor.address, "group");
    let addition = html! {
        @if group.is_none() { (sent.input("text", "group", "Group, new or not")) }
        (sent.picker("user", "Person"))
        button.button.primary { "Add to the group" }
    };
    let content = html! {
        (sent.outcome())
        .columns {
            div { @if let Some(group) = &group { (members(visitor, group)?) } @else { (all_groups(visitor)?) } }
            section.card {
                h2 { "Add a member" }
                (commands::form(visitor, "add", addition))
                p.muted { "Loading a directory file replaces all groups." }
            }
        }
    };
    Ok(page(visitor, &group.map_or("Groups".to_owned(), |name| format!("Group {name}")), content))
}

fn all_groups(visitor: &Visitor) -> tokenway::Result<Markup> {
    let roster = visitor.engine.directory()?;
    let names = roster.group_names();
    Ok(html! {
        section.card {
            @if names.is_empty() { p.muted { "There are no groups yet." } }
            ul.list {
                @for name in names {
                    li { a.title href=(address(name)) { (name) } span.badge { (roster.members(name).len()) } }
                }
            }
        }
    })
}

fn members(visitor: &Visitor, group: &str) -> tokenway::Result<Markup> {
    let (members, text) = (visitor.engine.members(group)?, query(&visitor.address, "search").unwrap_or_default());
    let found = search_people(&members, &text);
    Ok(html! {
        @if members.len() > PAGE {
            form.row method="get" action="/admin/groups" role="search" {
                input type="hidden" name="group" value=(group);
                input type="search" name="search" value=(text) aria-label="Name" placeholder="Name";
                button.button { "Search" }
            }
        }
        section.card {
            @if found.is_empty() { p.muted { "Nobody is listed here." } }
            ul.list {
                @for member in found.iter().take(PAGE) {
                    li {
                        a href=(person::address(&member.id)) { (member.name) }
                        (row_button(visitor, "remove", &member.id, "Remove"))
                    }
                }
            }
            @if found.len() > PAGE { p.muted.footnote { (found.len() - PAGE) " more. Search to find them." } }
        }
    })
}
