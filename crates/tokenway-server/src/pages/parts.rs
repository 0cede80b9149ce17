//! Small pieces that several pages share.

use std::str::FromStr;

use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use tokenway::{Error, ErrorCode, Instance, InstanceId, Summary, Task, Timestamp};

use super::{PAGE, PageResult, Visitor, no_such_page};

/// In UTC. The script puts it into the reader's own zone.
pub(super) fn moment(at: Timestamp) -> Markup {
    let to_the_minute: String = at.to_string().replace('T', " ").chars().take("2026-12-25 09:00".len()).collect();
    html! { time datetime=(at) { (to_the_minute) " UTC" } }
}

pub(super) fn status(instance: &Instance) -> Markup {
    html! {
        span class={ "badge " (instance.status) } { (instance.status) }
        @if !instance.incidents.is_empty() { " " span.badge.incident { "incident" } }
    }
}

/// `None` if the process shows nothing.
pub(super) fn summary(Summary { text, columns, rows, .. }: &Summary) -> Option<Markup> {
    (!text.is_empty() || !rows.is_empty()).then(|| {
        html! {
            @if !text.is_empty() { p.prose { (text) } }
            @if !rows.is_empty() {
                .scroll tabindex="0" role="group" aria-label="Summary table" {
                    table.table {
                        thead { tr { @for column in columns { th scope="col" { (column) } } } }
                        tbody { @for row in rows { tr { @for cell in row { td { (cell) } } } } }
                    }
                }
            }
        }
    })
}

pub(super) fn task_list(tasks: &[Task]) -> Markup {
    html! {
        ul.list {
            @for task in tasks {
                li {
                    div {
                        a.task.title href={ "/tasks/" (task.id) } { (task.name) }
                        @if let Some(description) = &task.description { p.clipped { (description) } }
                        p.muted {
                            (task.process) " · " (moment(task.created))
                            @if let Some(due) = task.due { " · due " (moment(due)) }
                        }
                    }
                    @if task.assignee.is_none() {
                        span.badge { "open to " (task.group.as_deref().unwrap_or("anyone")) }
                    }
                }
            }
        }
    }
}

/// Cuts a list that was read with one row to spare down to a page, and gives the links to other pages.
pub(super) fn pager<T>(visitor: &Visitor, rows: &mut Vec<T>, cursor: impl Fn(&T) -> String) -> Markup {
    let has_more = rows.len() > PAGE;
    rows.truncate(PAGE);
    let path = visitor.address.split('?').next().unwrap_or("/");
    let next = rows.last().filter(|_| has_more).map(|last| with_query(path, "after", &cursor(last)));
    let is_first = query(&visitor.address, "after").is_none();
    html! {
        @if next.is_some() || !is_first {
            nav.row aria-label="Pages" {
                @if !is_first { a.button href=(path) { "First page" } }
                @if let Some(next) = next { a.button href=(next) rel="next" { "Next page" } }
            }
        }
    }
}

pub(super) fn query(address: &str, name: &str) -> Option<String> {
    let (_, query) = address.split_once('?')?;
    form_urlencoded::parse(query.as_bytes()).find(|(found, _)| found == name).map(|(_, value)| value.into_owned())
}

pub(super) fn parsed_query<T: FromStr>(address: &str, name: &str) -> tokenway::Result<Option<T>> {
    let malformed = |_| Error::new(ErrorCode::InvalidInput, format!("the address has a malformed `{name}`"));
    query(address, name).map(|text| text.parse().map_err(malformed)).transpose()
}

pub(super) fn with_query(path: &str, name: &str, value: &str) -> String {
    format!("{path}?{}", form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish())
}

/// An id in a path. A malformed one names no page.
pub(super) fn path_id<T: FromStr>(text: &str) -> PageResult<T> {
    text.parse().map_err(|_| no_such_page())
}

pub(super) fn go_to_instance(id: InstanceId) -> Response {
    Redirect::to(&format!("/instances/{id}")).into_response()
}

/// Turns "not for this user" into `None`.
pub(super) fn if_visible<T>(result: tokenway::Result<T>) -> tokenway::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::Forbidden) => Ok(None),
        result => result.map(Some),
    }
}

/// One of the engine's messages, with a capital and a full stop.
pub(super) fn sentence(message: &str) -> String {
    let mut letters = message.chars();
    let capital: String = letters.next().into_iter().flat_map(char::to_uppercase).collect();
    let stop = if message.ends_with(['.', '!', '?']) { "" } else { "." };
    format!("{capital}{}{stop}", letters.as_str())
}
