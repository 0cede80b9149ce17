//! Starting, watching and mending instances.

use serde::Serialize;
use tokenway::{Engine, Event, HistoryQuery, Incident, IncidentId, IncidentQuery, Instance, InstanceId, InstanceQuery};
use tokenway::{Error, ErrorCode, Result, Retry, SetVariables, Start, Status, Tick, Timestamp, Token, TokenId};

use super::input::{Count, Given, Level, Nothing, WithValues, given, input, page_size, with};
use super::reply::{Created, Page, Svg};
use super::schema::view;

input! {
    pub(super) struct At {
        id: InstanceId,
    }

    pub(super) struct AtIncident {
        id: IncidentId,
    }

    pub(super) struct Starting {
        process: String,
        values: Option<Given>,
        /// A business key. One running instance of a process holds it at a time.
        key: Option<String>,
        /// Makes its random numbers repeatable. For admins.
        seed: Option<u64>,
    }

    pub(super) struct Filter {
        process: Option<String>,
        status: Option<Status>,
        /// A business key.
        key: Option<String>,
        limit: Option<Count>,
        /// The `next` of the page before.
        after: Option<InstanceId>,
    }

    pub(super) struct HistoryPaging {
        limit: Option<Count>,
        /// The last `sequence` seen, which is the `next` of the page before.
        after: Option<u64>,
    }

    pub(super) struct TokenPaging {
        limit: Option<Count>,
        /// The `next` of the page before.
        after: Option<TokenId>,
    }

    pub(super) struct IncidentPaging {
        limit: Option<Count>,
        /// The `next` of the page before.
        after: Option<IncidentId>,
    }

    pub(super) struct Purging {
        before: Timestamp,
    }
}

#[derive(Serialize)]
pub(super) struct Purged {
    purged: u64,
}

view! { Purged { purged: u64 } }

pub(super) fn start(engine: &Engine, _: Nothing, _: Nothing, body: Starting) -> Result<Created<Instance>> {
    let request = Start::new(body.process).values(given(body.values));
    engine.start(with!(request, key: body.key, seed: body.seed)).map(Created)
}

pub(super) fn list_instances(engine: &Engine, _: Nothing, filter: Filter, _: Nothing) -> Result<Page<Instance>> {
    let size = page_size(filter.limit);
    let query = InstanceQuery::new().limit(size + 1);
    let query = with!(query, process: filter.process, status: filter.status, key: filter.key, after: filter.after);
    Ok(Page::cut(engine.instances(query)?, size, |instance| instance.id))
}

pub(super) fn get_instance(engine: &Engine, at: At, _: Nothing, _: Nothing) -> Result<Instance> {
    engine.instance(at.id)
}

pub(super) fn list_tokens(engine: &Engine, at: At, paging: TokenPaging, _: Nothing) -> Result<Page<Token>> {
    let mut tokens = engine.tokens(at.id)?;
    if let Some(after) = paging.after {
        // Tokens are in the order of their tree, in which one that has gone has no place.
        let gone = || Error::new(ErrorCode::Conflict, format!("the token {after} has gone; list from the start"));
        let last = tokens.iter().position(|token| token.id == after).ok_or_else(gone)?;
        tokens.drain(..=last);
    }
    Ok(Page::cut(tokens, page_size(paging.limit), |token| token.id))
}

pub(super) fn list_history(engine: &Engine, at: At, paging: HistoryPaging, _: Nothing) -> Result<Page<Event>> {
    let size = page_size(paging.limit);
    let query = with!(HistoryQuery::new(at.id).limit(size + 1), after: paging.after);
    Ok(Page::cut(engine.history(query)?, size, |event| event.sequence))
}

pub(super) fn draw_instance(engine: &Engine, at: At, level: Level, _: Nothing) -> Result<Svg> {
    Svg::pick(engine.draw(at.id)?.into_iter().filter(|diagram| diagram.instance == Some(at.id)), level)
}

pub(super) fn cancel(engine: &Engine, at: At, _: Nothing, _: Nothing) -> Result<Instance> {
    engine.cancel(at.id)
}

pub(super) fn set_variables(engine: &Engine, at: At, _: Nothing, body: WithValues) -> Result<Instance> {
    engine.set(SetVariables::new(at.id).values(given(body.values)))
}

pub(super) fn list_incidents(
    engine: &Engine,
    _: Nothing,
    paging: IncidentPaging,
    _: Nothing,
) -> Result<Page<Incident>> {
    let size = page_size(paging.limit);
    let query = with!(IncidentQuery::new().limit(size + 1), after: paging.after);
    Ok(Page::cut(engine.incidents(query)?, size, |incident| incident.id))
}

pub(super) fn retry(engine: &Engine, at: AtIncident, _: Nothing, body: WithValues) -> Result<Instance> {
    engine.retry(Retry::new(at.id).values(given(body.values)))
}

pub(super) fn purge(engine: &Engine, _: Nothing, _: Nothing, body: Purging) -> Result<Purged> {
    Ok(Purged { purged: engine.purge(body.before)? })
}

pub(super) fn tick(engine: &Engine, _: Nothing, _: Nothing, _: Nothing) -> Result<Tick> {
    engine.tick()
}
