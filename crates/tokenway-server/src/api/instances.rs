//! Starting, watching and mending instances.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokenway::{Action, Error, ErrorCode, Result, Start, Tick, Timestamp, Token, TokenId};
use tokenway::{Engine, Event, HistoryQuery, Incident, IncidentQuery, Instance, InstanceId, InstanceQuery};

use super::input::{Bounded, Nothing};
use super::paging::{Count, Page, Paged};
use super::reply::{Created, Svg};
use super::route::Route;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::new("POST /instances", "start", start, "Start an instance"),
        Route::new("GET /instances", "list_instances", list_instances, "List instances, oldest first"),
        Route::new("GET /instances/{id:instance}", "get_instance", get_instance, "Show an instance"),
        Route::new("GET /instances/{id:instance}/tokens", "list_tokens", list_tokens, "List where it waits, and why"),
        Route::new(
            "GET /instances/{id:instance}/history",
            "list_history",
            list_history,
            "List what has happened in it",
        ),
        Route::new(
            "GET /instances/{id:instance}/diagram.svg",
            "draw_instance",
            draw_instance,
            "Draw it with its tokens",
        ),
        Route::new("POST /instances/{id:instance}/cancel", "cancel", Engine::cancel_with, "Cancel an instance (admin)"),
        Route::new(
            "POST /instances/{id:instance}/set",
            "set_variables",
            Engine::set,
            "Set top-level variables (admin)",
        ),
        Route::new("GET /instances/{id:instance}/actions", "list_actions", list_actions, "List the caller's actions"),
        Route::new("POST /instances/{id:instance}/actions/{node}", "act", Engine::act, "Fire an action"),
        Route::new(
            "POST /instances/{id:instance}/actions/{node}/preview",
            "preview_action",
            Engine::preview_action,
            "Show an action's form as it is with these values",
        ),
        Route::new("GET /incidents", "list_incidents", list_incidents, "List open incidents (admin)"),
        Route::new("POST /incidents/{id:incident}/retry", "retry", Engine::retry, "Resume a stopped token (admin)"),
        Route::new("POST /incidents/retry", "retry_all", Engine::retry_all, "Retry many incidents, each once (admin)"),
        Route::new("POST /purge", "purge", purge, "Delete instances that ended before a time (admin)"),
        Route::new("POST /tick", "tick", tick, "Fire the timers that are due (admin)"),
    ]
}

fn start(engine: &Engine, request: Start) -> Result<Created<Instance>> {
    engine.start(request).map(Created)
}

fn list_instances(engine: &Engine, Bounded(query, size): Paged<InstanceQuery>) -> Result<Page<Instance>> {
    Ok(Page::cut(engine.instances(query.limit(size.to_fetch()))?, size, |instance| instance.id))
}

fn list_history(engine: &Engine, Bounded(query, size): Paged<HistoryQuery>) -> Result<Page<Event>> {
    Ok(Page::cut(engine.history(query.limit(size.to_fetch()))?, size, |event| event.sequence))
}

fn list_incidents(engine: &Engine, Bounded(query, size): Paged<IncidentQuery>) -> Result<Page<Incident>> {
    Ok(Page::cut(engine.incidents(query.limit(size.to_fetch()))?, size, |incident| incident.id))
}

#[derive(Deserialize, JsonSchema)]
struct OneInstance {
    /// The instance's id.
    instance: InstanceId,
}

fn get_instance(engine: &Engine, OneInstance { instance }: OneInstance) -> Result<Instance> {
    engine.instance(instance)
}

fn list_actions(engine: &Engine, OneInstance { instance }: OneInstance) -> Result<Page<Action>> {
    engine.actions(instance).map(Page::whole)
}

#[derive(Deserialize, JsonSchema)]
struct TokenQuery {
    /// The instance's id.
    instance: InstanceId,
    /// The most to give. 100 by default.
    limit: Option<Count>,
    /// The `next` of the page before.
    after: Option<TokenId>,
}

fn list_tokens(engine: &Engine, query: TokenQuery) -> Result<Page<Token>> {
    let mut tokens = engine.tokens(query.instance)?;
    if let Some(after) = query.after {
        // Tokens are in the order of their tree, in which one that has gone has no place.
        let Some(last) = tokens.iter().position(|token| token.id == after) else {
            return Err(Error::new(ErrorCode::Conflict, format!("the token {after} has gone; list from the start")));
        };
        tokens.drain(..=last);
    }
    Ok(Page::cut(tokens, query.limit.into(), |token| token.id))
}

#[derive(Deserialize, JsonSchema)]
struct Level {
    /// The instance's id.
    instance: InstanceId,
    /// The id of a subprocess, to draw its inside.
    subprocess: Option<String>,
}

fn draw_instance(engine: &Engine, Level { instance, subprocess }: Level) -> Result<Svg> {
    let mut diagrams = engine.draw(instance)?;
    diagrams.retain(|diagram| diagram.instance == Some(instance));
    Svg::pick(diagrams, subprocess)
}

#[derive(Deserialize, JsonSchema)]
struct Purge {
    /// The instances that ended before this time are deleted, with their history.
    before: Timestamp,
}

/// What a purge did.
#[derive(Serialize, JsonSchema)]
struct Purged {
    /// How many instances were deleted.
    purged: u64,
}

fn purge(engine: &Engine, Purge { before }: Purge) -> Result<Purged> {
    Ok(Purged { purged: engine.purge(before)? })
}

fn tick(engine: &Engine, _: Nothing) -> Result<Tick> {
    engine.tick()
}
