//! Small pieces that several pages share.

use std::str::FromStr;

use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use tokenway::{Error, ErrorCode, Instance, InstanceId, Timestamp};

use super::{PAGE, PageResult, Visitor, no_such_page};

/// In UTC. The script puts it into the reader's own zone.
pub(super) fn moment(at: Timestamp) -> Markup {
    let to_the_minute: String = at.to_string().replace('T', " ").chars().take("2026-12-25 09:00".len()).collect();
    html! { time datetime=(at) { (to_the_minute) " UTC" } }
}

/// A process's text, in which each time that stands as a word of its own is a [`moment`].
pub(super) fn with_moments(text: &str) -> Markup {
    let ends_word = |letter: char| letter.is_whitespace() || ",;()[]".contains(letter);
    html! {
        @for piece in text.split_inclusive(ends_word) {
            @let word = piece.trim_end_matches(ends_word).trim_end_matches(['.', ':', '!', '?']);
            @match word.strip_suffix('Z').and_then(|_| word.parse::<Timestamp>().ok()) {
                Some(at) => { (moment(at)) (piece[word.len()..]) }
                None => (piece),
            }
        }
    }
}

pub(super) fn status(instance: &Instance) -> Markup {
    html! {
        span class={ "badge " (instance.status) } {
            (instance.status)
            // An end without a name would only show its id.
            @if let Some(outcome) = instance.outcome.as_ref().filter(|end| end.name != end.node) { ": " (outcome.name) }
        }
        @if !instance.incidents.is_empty() { " " span.badge.incident { "incident" } }
    }
}

/// The process's name, with whatever tells this instance from others.
pub(super) fn title_of(instance: &Instance) -> String {
    let parts = [Some(&instance.name), instance.title.as_ref(), instance.key.as_ref()];
    parts.into_iter().flatten().cloned().collect::<Vec<_>>().join(" · ")
}

/// A user's name for people. It calls the engine, so it belongs inside [`Visitor::ask`].
pub(super) fn person(visitor: &Visitor, user: &str) -> String {
    visitor.engine.display_name(user).unwrap_or_else(|_| user.to_owned())
}

/// Cuts a list that was read with one row to spare down to a page, and gives the links to other pages.
pub(super) fn pager<T>(visitor: &Visitor, rows: &mut Vec<T>, cursor: impl Fn(&T) -> String) -> Markup {
    let has_more = rows.len() > PAGE;
    rows.truncate(PAGE);
    let path = &without_query(&visitor.address, "after");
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

/// The address with this value for the name, in place of any other.
pub(super) fn with_query(address: &str, name: &str, value: &str) -> String {
    let address = without_query(address, name);
    let separator = if address.contains('?') { '&' } else { '?' };
    let pair = form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish();
    format!("{address}{separator}{pair}")
}

pub(super) fn without_query(address: &str, name: &str) -> String {
    let Some((path, query)) = address.split_once('?') else { return address.to_owned() };
    let others: Vec<&str> = query.split('&').filter(|pair| pair.split('=').next() != Some(name)).collect();
    if others.is_empty() { path.to_owned() } else { format!("{path}?{}", others.join("&")) }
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
