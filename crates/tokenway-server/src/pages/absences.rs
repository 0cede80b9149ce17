//! Absences and deputies: one's own, or for an admin everybody's.

use axum::response::Response;
use maud::{Markup, html};
use tokenway::{Absence, Engine, NewAbsence};

use super::commands::{self, Done, Sent, row_button, unknown_command};
use super::parts::person;
use super::{PageResult, Posted, Visitor, admin};

pub(super) async fn show_own(visitor: Visitor) -> PageResult {
    commands::show(visitor, render_own).await
}

pub(super) async fn submit_own(posted: Posted) -> PageResult {
    commands::submit(posted, run, render_own).await
}

pub(super) async fn show_all(visitor: Visitor) -> PageResult {
    admin::require_admin(&visitor)?;
    commands::show(visitor, render_all).await
}

pub(super) async fn submit_any(posted: Posted) -> PageResult {
    admin::require_admin(&posted.visitor)?;
    commands::submit(posted, run, render_all).await
}

fn run(visitor: &Visitor, engine: &Engine, sent: &Sent) -> tokenway::Result<Done> {
    let add = |user: &str| {
        let deputy = sent.person(&visitor.engine, "deputy")?;
        engine.add_absence(NewAbsence::new(user, sent.text("from"), sent.text("to"), deputy))
    };
    match sent.command() {
        "add" => add(&visitor.account.name)?,
        "add-for" => add(&sent.person(&visitor.engine, "user")?)?,
        "remove" => engine.remove_absence(sent.text("id").parse()?)?,
        _ => return Err(unknown_command()),
    };
    Ok(Done::Stay)
}

fn render_own(visitor: &Visitor, sent: &Sent) -> tokenway::Result<Response> {
    let mut absences = visitor.engine.absences()?;
    absences.retain(|absence| [&absence.user, &absence.deputy].contains(&&visitor.account.name));
    let content = html! {
        h1 { "Absences" }
        (sent.outcome())
        .columns {
            section.card {
                h2 { "I will be away" }
                p.muted { "On these days your deputy may do your tasks too, on your behalf." }
                (commands::form(visitor, "add", fields(sent)))
            }
            (list(visitor, absences))
        }
    };
    Ok(visitor.page("Absences", content))
}

fn render_all(visitor: &Visitor, sent: &Sent) -> tokenway::Result<Response> {
    let form = html! { (sent.picker("user", "Who is away")) (fields(sent)) };
    let content = html! {
        (sent.outcome())
        .columns {
            (list(visitor, visitor.engine.absences()?))
            section.card { h2 { "Add an absence" } (commands::form(visitor, "add-for", form)) }
        }
    };
    Ok(admin::page(visitor, "All absences", content))
}

fn fields(sent: &Sent) -> Markup {
    html! {
        (sent.input("date", "from", "First day"))
        (sent.input("date", "to", "Last day"))
        (sent.picker("deputy", "Deputy"))
        button #submit.button.primary { "Add the absence" }
    }
}

/// The latest come first, so that past ones sink to the end.
fn list(visitor: &Visitor, mut absences: Vec<Absence>) -> Markup {
    absences.sort_by(|a, b| b.to.cmp(&a.to));
    html! {
        section.card {
            h2 { "Recorded absences" }
            @if absences.is_empty() { p.muted { "There are none." } }
            ul.list {
                @for absence in &absences {
                    li {
                        div {
                            b { (person(visitor, &absence.user)) } ", " (absence.from) " to " (absence.to)
                            p.muted { "Deputy: " (person(visitor, &absence.deputy)) }
                        }
                        @if visitor.is_admin() || absence.user == visitor.account.name {
                            (row_button(visitor, "remove", &absence.id.to_string(), "Remove"))
                        }
                    }
                }
            }
        }
    }
}
