//! Every instance, newest first, with filters and as CSV.

use axum::http::header;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use tokenway::{Error, ErrorCode, Instance, InstanceQuery, Process, Status};

use super::{filter, instance_path, page, parsed_filter, process_filter, require_admin};
use crate::csv;
use crate::pages::parts::{self, moment, person, sentence, title_of, with_query};
use crate::pages::{PAGE, PageResult, Visitor};

/// The filters that are folded away until one is used.
const FURTHER_FILTERS: [&str; 4] = ["version", "started_by", "since", "where"];
/// An export is made in memory. The command line has no such limit.
const LARGEST_EXPORT: usize = 32 << 20;

pub(super) async fn list(visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    Ok(visitor.ask(render).await?)
}

fn asked_for(visitor: &Visitor) -> tokenway::Result<InstanceQuery> {
    let mut query = InstanceQuery::new().newest_first();
    if let Some(process) = filter(visitor, "process") {
        query = query.process(process);
    }
    if let Some(status) = filter(visitor, "status") {
        query = query.status(status.parse()?);
    }
    if let Some(text) = filter(visitor, "search") {
        query = query.search(text);
    }
    if let Some(version) = parsed_filter(visitor, "version")? {
        query = query.version(version);
    }
    if let Some(user) = filter(visitor, "started_by") {
        query = query.started_by(user);
    }
    if let Some(time) = parsed_filter(visitor, "since")? {
        query = query.since(time);
    }
    if let Some(condition) = filter(visitor, "where") {
        query = query.condition(condition);
    }
    Ok(query)
}

/// A path with the visitor's filters.
fn filtered(visitor: &Visitor, path: &str) -> String {
    let mut address = path.to_owned();
    for name in ["process", "status", "search"].into_iter().chain(FURTHER_FILTERS) {
        if let Some(value) = filter(visitor, name) {
            address = with_query(&address, name, &value);
        }
    }
    address
}

fn render(visitor: &Visitor) -> tokenway::Result<Response> {
    let (processes, after) = (visitor.engine.processes()?, parsed_filter(visitor, "after")?);
    let query = asked_for(visitor).map(|query| after.into_iter().fold(query.limit(PAGE + 1), InstanceQuery::after));
    let mut instances = match query.and_then(|query| visitor.engine.instances(query)) {
        Err(error) if error.code() == ErrorCode::InvalidInput => {
            let content = html! {
                p.error.summary role="alert" { (sentence(error.message())) }
                (filters(visitor, &processes))
            };
            return Ok((crate::status(&error), page(visitor, "All instances", content)).into_response());
        }
        found => found?,
    };
    let last_shown = (instances.len() > PAGE).then(|| instances[PAGE - 1].id);
    instances.truncate(PAGE);

    let newest = filtered(visitor, "/admin");
    let chosen = processes.iter().find(|known| filter(visitor, "process").as_ref() == Some(&known.process));
    let content = html! {
        (super::tasks::stranded_notice(visitor)?)
        (filters(visitor, &processes))
        @if !instances.is_empty() {
            div.card { ul.list { @for instance in &instances { (row(visitor, instance)) } } }
        } @else if processes.is_empty() {
            p.card.empty { "There is no process yet. " a href="/admin/deploy" { "Deploy one" } "." }
        } @else if newest != "/admin" || after.is_some() {
            p.card.empty { "No instance matches. " a href="/admin" { "Show all" } "." }
        } @else {
            p.card.empty { "Nothing has been started yet. " a href="/start" { "Start a process" } "." }
        }
        p.row {
            @if after.is_some() { a.button href=(newest) { "Newest" } }
            @if let Some(last) = last_shown {
                a.button href=(with_query(&newest, "after", &last.to_string())) rel="next" { "Older" }
            }
            @if !instances.is_empty() { a.button href=(filtered(visitor, "/admin/instances.csv")) download { "Export as CSV" } }
            @if let Some(process) = chosen { a.button href={ "/admin/processes/" (process.process) } { "Statistics" } }
        }
    };
    Ok(page(visitor, "All instances", content))
}

fn filters(visitor: &Visitor, processes: &[Process]) -> Markup {
    let typed = |name| filter(visitor, name);
    html! {
        form.field method="get" action="/admin" {
            div.row {
                input type="search" name="search" value=[typed("search")] aria-label="Search" placeholder="Title or key";
                (process_filter(visitor, processes))
                select name="status" aria-label="Status" {
                    option value="" { "Any status" }
                    @for word in [Status::Running, Status::Completed, Status::Cancelled].map(Status::as_str) {
                        option value=(word) selected[typed("status").as_deref() == Some(word)] { (word) }
                    }
                }
                button.button { "Show" }
            }
            details open[FURTHER_FILTERS.into_iter().any(|name| typed(name).is_some())] {
                summary { "More filters" }
                div.tiles {
                    div.field {
                        label for="version" { "Version" }
                        input #version type="number" min="1" name="version" value=[typed("version")];
                    }
                    div.field {
                        label for="started-by" { "Started by (user id)" }
                        input #started-by name="started_by" value=[typed("started_by")] autocapitalize="none";
                    }
                    div.field {
                        label for="since" { "Started since (UTC)" }
                        input #since type="date" name="since" value=[typed("since")];
                    }
                    div.field {
                        label for="where" { "Condition on variables" }
                        input #where name="where" value=[typed("where")] placeholder="amount > 500"
                            autocapitalize="none" spellcheck="false";
                    }
                }
            }
        }
    }
}

pub(super) async fn export(visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"instances.csv\""),
    ];
    Ok((headers, visitor.ask(as_csv).await?).into_response())
}

fn as_csv(visitor: &Visitor) -> tokenway::Result<String> {
    let mut query = asked_for(visitor)?.limit(PAGE);
    // Without the byte order mark, Excel does not read the file as UTF-8.
    let mut text = format!("\u{feff}{}", csv::row(csv::INSTANCE_COLUMNS));
    while text.len() <= LARGEST_EXPORT {
        let instances = visitor.engine.instances(query.clone())?;
        text.extend(instances.iter().map(csv::instance_row));
        let Some(last) = instances.get(PAGE - 1) else { return Ok(text) };
        query = query.after(last.id);
    }
    let advice = "narrow the list, or use `tokenway instances --csv`";
    Err(Error::new(ErrorCode::Limit, format!("an export may have at most {} MiB; {advice}", LARGEST_EXPORT >> 20)))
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
