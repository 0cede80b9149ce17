//! "My tasks", the first page.

use axum::response::Response;
use maud::html;
use tokenway::TaskQuery;

use super::demo::{self, Person};
use super::parts::with_query;
use super::task_listing::TaskListing;
use super::visitor::digest;
use super::{PageResult, Visitor};

pub(super) struct Inbox {
    listing: TaskListing,
    turns: Vec<Person>,
}

impl Inbox {
    /// The page of tasks that the visitor's address asks for.
    pub fn read(visitor: &Visitor) -> tokenway::Result<Self> {
        let user = Some(visitor.account.name.as_str());
        let listing = TaskListing::read(&visitor.engine, user, TaskQuery::new(), &visitor.address)?;
        let turns = if listing.is_empty() { demo::whose_turn(visitor, &TaskQuery::new())? } else { Vec::new() };
        Ok(Self { listing, turns })
    }

    /// Differs when the page would.
    pub fn stamp(&self) -> String {
        digest(&format!("{}{:?}", self.listing.stamp(), self.turns))
    }
}

pub(super) async fn show(visitor: Visitor) -> PageResult {
    Ok(visitor.ask(page).await?)
}

fn page(visitor: &Visitor) -> tokenway::Result<Response> {
    let inbox = Inbox::read(visitor)?;
    // The stream watches the same filters and page.
    let events = with_query(&visitor.address.replacen('/', "/events", 1), "seen", &inbox.stamp());
    let if_empty = html! {
        h2 { "Nothing is waiting for you" }
        p { "New tasks appear here as soon as they are yours to do." }
        (demo::turn_buttons(visitor, &inbox.turns))
        @if inbox.turns.is_empty() { a.button.primary href="/start" { "Start a process" } }
    };
    let content = html! {
        h1 data-events=(events) { "My tasks" }
        (inbox.listing.render(visitor, if_empty)?)
    };
    Ok(visitor.page("My tasks", content))
}
