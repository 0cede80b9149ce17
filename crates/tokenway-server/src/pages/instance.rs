//! An instance's page: where its tokens are, why they wait, and what has happened.

use axum::extract::Path;
use maud::{Markup, html};
use tokenway::{Diagram, ErrorCode, Event, HistoryQuery, Instance, InstanceId, Status, Task, TaskQuery, Token};

use super::demo::{self, Person};
use super::diagram::Levels;
use super::parts::{if_visible, moment, parsed_query, path_id, query, status, summary, task_list};
use super::{PAGE, PageResult, Visitor, admin, history, tokens};

struct Snapshot {
    /// The sequence number of the latest event.
    seen: u64,
    history: Vec<Event>,
    instance: Instance,
    parent: Option<Instance>,
    tokens: Vec<Token>,
    diagrams: Vec<Diagram>,
    own_tasks: Vec<Task>,
    /// Everybody's, for an admin.
    all_tasks: Vec<Task>,
    turns: Vec<Person>,
}

impl Snapshot {
    fn read(visitor: &Visitor, id: InstanceId, before: Option<u64>) -> tokenway::Result<Self> {
        let (engine, tasks) = (&visitor.engine, TaskQuery::new().instance(id).limit(PAGE));
        // History comes first, so that the event stream reports whatever changes while the rest is read.
        let latest = engine.history(HistoryQuery::new(id).newest_first().limit(1))?;
        let instance = engine.instance(id)?;
        Ok(Self {
            seen: latest.first().map_or(0, |event| event.sequence),
            history: history::read(engine, id, before)?,
            parent: instance.parent.map(|id| if_visible(engine.instance(id))).transpose()?.flatten(),
            instance,
            tokens: engine.tokens(id)?,
            diagrams: match engine.draw(id) {
                Err(error) if error.code() == ErrorCode::Limit => Vec::new(),
                drawn => drawn?,
            },
            own_tasks: visitor.personal().tasks(tasks.clone())?,
            turns: demo::whose_turn(visitor, &tasks)?,
            all_tasks: if visitor.is_admin() { engine.tasks(tasks)? } else { Vec::new() },
        })
    }
}

pub(super) async fn show(visitor: Visitor, Path(id): Path<String>) -> PageResult {
    let (id, before) = (path_id(&id)?, parsed_query(&visitor.address, "before")?);
    let now = visitor.ask(move |visitor| Snapshot::read(visitor, id, before)).await?;
    let (instance, seen) = (&now.instance, now.seen);
    let levels = Levels { instance: id, page: &visitor.address, diagrams: &now.diagrams, tokens: &now.tokens };
    let is_running = instance.status == Status::Running;
    let events = is_running.then(|| format!("/instances/{id}/events?seen={seen}"));
    let content = html! {
        #heading data-live data-events=[events] { (heading(instance, now.parent.as_ref())) }
        .pair {
            #mine data-live { @if is_running { section.card { (next_steps(&visitor, &now)) } } }
            #summary data-live {
                @if let Some(summary) = summary(&instance.summary) { section.card { h2 { "Summary" } (summary) } }
            }
        }
        section #diagram.card data-live aria-label="Diagram" {
            @if now.diagrams.is_empty() { p.muted { "This process is too large to draw." } }
            (levels.render(query(&visitor.address, "level").as_deref(), &now.own_tasks))
        }
        @if visitor.is_admin() {
            #administration data-live { (admin::instance_panel(&visitor, instance, &now.all_tasks)) }
        }
        .pair {
            #tokens data-live { @if is_running { section.card { h2 { "Tokens" } (tokens::render(&visitor, &levels)) } } }
            #history data-live {
                section.card { h2 { "History" } (history::render(id, &now.history, &now.diagrams, before)) }
            }
        }
    };
    Ok(visitor.page(&instance.name, content))
}

fn heading(instance: &Instance, parent: Option<&Instance>) -> Markup {
    html! {
        h1 { (instance.name) " " (status(instance)) }
        p.muted.byline {
            @if let Some(key) = &instance.key { (key) " · " }
            "Started " (moment(instance.started_at))
            @if let Some(user) = &instance.started_by { " by " (user) }
            @if let Some(ended) = instance.ended_at { " · ended " (moment(ended)) }
            " · version " (instance.version)
            @if let Some(parent) = parent { " · called by " a href={ "/instances/" (parent.id) } { (parent.name) } }
        }
    }
}

fn next_steps(visitor: &Visitor, now: &Snapshot) -> Markup {
    html! {
        @if now.own_tasks.is_empty() {
            h2 { "Nothing for you to do just now" }
            p.muted { "This page updates by itself, and your next task will appear here." }
            (demo::turn_buttons(visitor, &now.turns))
        } @else {
            h2 { "Your turn" }
            (task_list(&now.own_tasks))
        }
    }
}
