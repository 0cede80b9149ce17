//! An instance's history in words, newest first.

use std::collections::HashMap;

use maud::{Markup, html};
use tokenway::{Diagram, Engine, Event, EventKind, HistoryQuery, InstanceId};

use super::parts::moment;

const EVENTS_PER_PAGE: usize = 15;

/// The page of events before the given sequence number, or else the latest, and one more if there is one.
pub(super) fn read(engine: &Engine, instance: InstanceId, before: Option<u64>) -> tokenway::Result<Vec<Event>> {
    // Few enough that events with large values stay within the limit on a list.
    const BATCH: usize = 2 * EVENTS_PER_PAGE;
    let mut before = before.unwrap_or(u64::MAX);
    let mut events = Vec::new();
    loop {
        let batch = engine.history(HistoryQuery::new(instance).newest_first().before(before).limit(BATCH))?;
        let is_last = batch.len() < BATCH;
        before = batch.last().map_or(0, |event| event.sequence);
        // The diagram shows which flows were taken.
        events.extend(batch.into_iter().filter(|event| event.event != EventKind::FlowTaken));
        if is_last || events.len() > EVENTS_PER_PAGE {
            events.truncate(EVENTS_PER_PAGE + 1);
            return Ok(events);
        }
    }
}

/// Shows what [`read`] gave.
pub(super) fn render(instance: InstanceId, events: &[Event], diagrams: &[Diagram], before: Option<u64>) -> Markup {
    let mut names = HashMap::new();
    for diagram in diagrams {
        for node in &diagram.nodes {
            names.insert((diagram.instance, &node.node), &node.name);
        }
    }
    let shown = events.iter().take(EVENTS_PER_PAGE);
    let earlier = events.get(EVENTS_PER_PAGE).map(|event| event.sequence + 1);
    html! {
        ol.history {
            @for event in shown {
                li {
                    div {
                        @if let Some(node) = &event.node {
                            b { (names.get(&(Some(event.instance), node)).unwrap_or(&node)) }
                        } @else {
                            b { @if event.instance == instance { "The instance" } @else { "A called process" } }
                        }
                        " " (happening(event.event))
                        @if let Some(assignee) = event.assignee.as_ref().filter(|_| event.assignee != event.user) {
                            @if event.event == EventKind::TaskAssigned { " to " } @else { " for " } (assignee)
                        }
                        @if let Some(user) = &event.user { " by " (user) }
                        @if let Some(message) = &event.message { p.muted { (message) } }
                        @if !event.values.is_empty() {
                            p.muted {
                                @for (name, value) in &event.values { code { (name) " = " (value.to_json()) } " " }
                            }
                        }
                    }
                    span.muted { (moment(event.at)) }
                }
            }
        }
        @if earlier.is_some() || before.is_some() {
            nav.row aria-label="Pages of the history" {
                @if before.is_some() { a.button href={ "/instances/" (instance) "#history" } { "Latest" } }
                @if let Some(end) = earlier {
                    a.button href={ "/instances/" (instance) "?before=" (end) "#history" } { "Earlier" }
                }
            }
        }
    }
}

fn happening(kind: EventKind) -> &'static str {
    match kind {
        EventKind::InstanceStarted => "started",
        EventKind::InstanceCompleted | EventKind::NodeCompleted => "completed",
        EventKind::InstanceCancelled | EventKind::NodeCancelled => "cancelled",
        EventKind::TaskCreated => "opened",
        EventKind::TaskClaimed => "claimed",
        EventKind::TaskReleased => "released",
        EventKind::TaskAssigned => "assigned",
        EventKind::JobCreated => "offered to workers",
        EventKind::JobTaken => "taken",
        EventKind::JobFailed => "failed",
        EventKind::IncidentRaised => "stopped by an incident",
        EventKind::IncidentRetried => "retried",
        EventKind::VariablesSet => "had variables set",
        other => other.as_str(),
    }
}
