//! An instance's page: what one can do in it, where its tokens are, and what has happened.

use axum::extract::Path;
use axum::response::Response;
use maud::{Markup, html};
use tokenway::{ErrorCode, HistoryQuery, Instance, InstanceId, Status, TaskQuery};

use super::diagram::Levels;
use super::history::History;
use super::parts::{if_visible, moment, path_id, person, query, status, title_of, with_query, without_query};
use super::summary::summary;
use super::{PAGE, PageResult, Visitor, actions, admin, next_steps, tokens};

/// In an admin's address, asks for the values that may be secret.
const SECRETS: &str = "secrets";

pub(super) async fn show(visitor: Visitor, Path(id): Path<String>) -> PageResult {
    let id = path_id(&id)?;
    Ok(visitor.ask(move |visitor| page(visitor, id)).await?)
}

fn page(visitor: &Visitor, id: InstanceId) -> tokenway::Result<Response> {
    let (engine, tasks) = (&visitor.engine, TaskQuery::new().instance(id).limit(PAGE));
    // History comes first, so that the event stream reports whatever changes while the rest is read.
    let latest = engine.history(HistoryQuery::new(id).newest_first().limit(1))?;
    let seen = latest.first().map_or(0, |event| event.sequence);
    let instance = engine.instance(id)?;
    let is_running = instance.status == Status::Running;
    let events = is_running.then(|| format!("/instances/{id}/events?seen={seen}"));

    let (tokens, own_tasks) = (engine.tokens(id)?, visitor.personal().tasks(tasks)?);
    let diagrams = match engine.draw(id) {
        Err(error) if error.code() == ErrorCode::Limit => Vec::new(),
        drawn => drawn?,
    };
    let levels = Levels { instance: id, page: &visitor.address, diagrams: &diagrams, tokens: &tokens };
    let has_secrets = visitor.is_admin() && engine.may_hold_secrets(id)?;
    let shows_values = !has_secrets || asks_for_secrets(visitor);
    let history = History::read(visitor, &instance)?;

    let content = html! {
        #heading data-live data-events=[events] { (heading(visitor, &instance)?) }
        #actions data-live data-cards { @if is_running { (actions::cards(visitor, id)?) } }
        .pair {
            #mine data-live data-cards { @if is_running { (next_steps::render(visitor, id, &own_tasks)?) } }
            #summary data-live {
                @if let Some(summary) = summary(&instance.summary, visitor.notation) { section.card { h2 { "Summary" } (summary) } }
            }
        }
        section #diagram.card data-live aria-label="Diagram" {
            @if diagrams.is_empty() { p.muted { "This process is too large to draw." } }
            (levels.render(query(&visitor.address, "level").as_deref(), &own_tasks))
        }
        @if visitor.is_admin() {
            @if has_secrets { (secrets_switch(visitor, shows_values)) }
            #administration { (admin::instance_panel(visitor, &instance, shows_values)?) }
        }
        .pair {
            #tokens data-live { @if is_running { section.card { h2 { "Tokens" } (tokens::render(&levels)) } } }
            #history data-live { section.card { h2 { "History" } (history.render(visitor, shows_values)) } }
        }
    };
    Ok(visitor.page(&title_of(&instance), content))
}

fn heading(visitor: &Visitor, instance: &Instance) -> tokenway::Result<Markup> {
    let parent = match instance.parent {
        Some(id) => if_visible(visitor.engine.instance(id))?,
        None => None,
    };
    Ok(html! {
        h1 { (instance.title.as_ref().unwrap_or(&instance.name)) " " (status(instance)) }
        p.muted.byline {
            @if instance.title.is_some() { (instance.name) " · " }
            @if let Some(key) = &instance.key { (key) " · " }
            "Started " (moment(instance.started_at))
            @if let Some(user) = &instance.started_by { " by " (person(visitor, user)) }
            @if let Some(ended) = instance.ended_at { " · ended " (moment(ended)) }
            " · version " (instance.version)
            @if let Some(parent) = parent {
                " · called by " a href={ "/instances/" (parent.id) } { (title_of(&parent)) }
            }
        }
    })
}

pub(super) fn asks_for_secrets(visitor: &Visitor) -> bool {
    query(&visitor.address, SECRETS).is_some()
}

pub(super) fn with_secrets(address: &str) -> String {
    with_query(address, SECRETS, "shown")
}

/// An admin may be watching a game on a projector, so secret answers are not even sent until they ask.
fn secrets_switch(visitor: &Visitor, are_shown: bool) -> Markup {
    html! {
        p #secrets.notice {
            @if are_shown {
                "The variables and the history show secret answers. "
                a href={ (without_query(&visitor.address, SECRETS)) "#secrets" } { "Hide the values" }
            } @else {
                "This process takes secret answers, so its values are hidden. "
                a href={ (with_secrets(&visitor.address)) "#secrets" } { "Show the values" }
            }
        }
    }
}
