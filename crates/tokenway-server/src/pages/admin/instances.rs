//! Every instance, newest first, by process and status.

use axum::response::Response;
use maud::{Markup, html};
use tokenway::{Instance, InstanceQuery, Status};

use super::{instance_path, page, require_admin};
use crate::pages::parts::{self, moment, parsed_query, person, title_of};
use crate::pages::{PAGE, PageResult, Visitor};

pub(super) async fn list(visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    Ok(visitor.ask(render).await?)
}

fn render(visitor: &Visitor) -> tokenway::Result<Response> {
    let filter = |name| parts::query(&visitor.address, name).filter(|value| !value.is_empty());
    let (process, status, after) = (filter("process"), filter("status"), parsed_query(&visitor.address, "after")?);
    let mut query = InstanceQuery::new().newest_first().limit(PAGE + 1);
    if let Some(process) = &process {
        query = query.process(process);
    }
    if let Some(status) = &status {
        query = query.status(status.parse()?);
    }
    if let Some(after) = after {
        query = query.after(after);
    }
    let (processes, mut instances) = (visitor.engine.processes()?, visitor.engine.instances(query)?);
    let last_shown = (instances.len() > PAGE).then(|| instances[PAGE - 1].id);
    instances.truncate(PAGE);

    let filters = form_urlencoded::Serializer::new(String::new())
        .append_pair("process", process.as_deref().unwrap_or_default())
        .append_pair("status", status.as_deref().unwrap_or_default())
        .finish();
    let content = html! {
        (super::tasks::stranded_notice(visitor)?)
        form.row method="get" action="/admin" {
            select name="process" aria-label="Process" {
                option value="" { "Any process" }
                @for known in &processes {
                    option value=(known.process) selected[process.as_ref() == Some(&known.process)] { (known.name) }
                }
            }
            select name="status" aria-label="Status" {
                option value="" { "Any status" }
                @for word in [Status::Running, Status::Completed, Status::Cancelled].map(Status::as_str) {
                    option value=(word) selected[status.as_deref() == Some(word)] { (word) }
                }
            }
            button.button { "Show" }
        }
        @if !instances.is_empty() {
            div.card { ul.list { @for instance in &instances { (row(visitor, instance)) } } }
        } @else if processes.is_empty() {
            p.card.empty { "There is no process yet. " a href="/admin/deploy" { "Deploy one" } "." }
        } @else if process.is_some() || status.is_some() || after.is_some() {
            p.card.empty { "No instance matches. " a href="/admin" { "Show all" } "." }
        } @else {
            p.card.empty { "Nothing has been started yet. " a href="/start" { "Start a process" } "." }
        }
        p.row {
            @if after.is_some() { a.button href={ "/admin?" (filters) } { "Newest" } }
            @if let Some(last) = last_shown { a.button href={ "/admin?" (filters) "&after=" (last) } rel="next" { "Older" } }
        }
    };
    Ok(page(visitor, "All instances", content))
}

fn row(visitor: &Visitor, instance: &Instance) -> Markup {
    html! {
        li {
            div {
                a.title href=(instance_path(instance.id)) { (title_of(instance)) }
                p.muted {
                    "Version " (instance.version) " · started " (moment(instance.started_at))
                    @if let Some(parent) = instance.parent {
                        " by " a.above href=(instance_path(parent)) { "a call" }
                    } @else if let Some(user) = &instance.started_by {
                        " by " (person(visitor, user))
                    }
                }
            }
            span { (parts::status(instance)) }
        }
    }
}
