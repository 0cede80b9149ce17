//! An instance's history in words, newest first.

use std::collections::HashMap;

use maud::{Markup, html};
use tokenway::{Event, EventKind, HistoryQuery, Instance, InstanceId, NodeKind};

use super::Visitor;
use super::parts::{moment, parsed_query, person, query, with_moments, with_query, without_query};

const EVENTS_PER_PAGE: usize = 15;
/// Few enough that events with large values stay within the limit on a list.
const BATCH: usize = 2 * EVENTS_PER_PAGE;
/// A page may be short rather than look through a long stretch of routine steps.
const MOST_BATCHES: usize = 40;
/// In an address, asks for the routine steps too.
const STEPS: &str = "steps";
const BEFORE: &str = "before";

/// One page of it.
pub(super) struct History {
    instance: InstanceId,
    /// The kind of each of the process's nodes.
    kinds: HashMap<String, NodeKind>,
    shows_all: bool,
    events: Vec<Event>,
    /// What to ask for as `before`, to get the next page.
    earlier: Option<u64>,
}

impl History {
    /// The page that the visitor's address asks for.
    pub fn read(visitor: &Visitor, instance: &Instance) -> tokenway::Result<Self> {
        // Without the kinds, as for a process that cannot be read, every step is shown.
        let nodes = visitor.engine.graph(&instance.process).map(|graph| graph.nodes).unwrap_or_default();
        let mut page = Self {
            instance: instance.id,
            kinds: nodes.into_iter().map(|node| (node.id, node.kind)).collect(),
            shows_all: query(&visitor.address, STEPS).is_some(),
            events: Vec::new(),
            earlier: None,
        };
        let mut before = parsed_query(&visitor.address, BEFORE)?.unwrap_or(u64::MAX);
        for _ in 0..MOST_BATCHES {
            let query = HistoryQuery::new(instance.id).newest_first().before(before).limit(BATCH);
            let batch = visitor.engine.history(query)?;
            let is_last = batch.len() < BATCH;
            for event in batch {
                before = event.sequence;
                if !page.shows(&event) {
                    continue;
                }
                if page.events.len() == EVENTS_PER_PAGE {
                    return Ok(Self { earlier: Some(event.sequence + 1), ..page });
                }
                page.events.push(event);
            }
            if is_last {
                return Ok(page);
            }
        }
        Ok(Self { earlier: Some(before), ..page })
    }

    fn shows(&self, event: &Event) -> bool {
        match event.event {
            // The diagram shows which flows were taken.
            EventKind::FlowTaken => false,
            _ if self.shows_all || event.note.is_some() => true,
            EventKind::TaskCreated | EventKind::JobCreated | EventKind::JobTaken | EventKind::JobExtended => false,
            EventKind::NodeCompleted => event.user.is_some() || !self.is_routine(event),
            _ => true,
        }
    }

    /// Whether the node is one that the engine passes by itself.
    fn is_routine(&self, event: &Event) -> bool {
        use NodeKind::*;
        match self.kind_of(event) {
            Some(ExclusiveGateway | ParallelGateway | InclusiveGateway | ScriptTask | Subprocess) => true,
            Some(Start | End | Terminate) => event.values.is_empty(),
            _ => false,
        }
    }

    fn kind_of(&self, event: &Event) -> Option<NodeKind> {
        if event.instance != self.instance {
            return None;
        }
        self.kinds.get(event.node.as_ref()?).copied()
    }

    pub fn render(&self, visitor: &Visitor, shows_values: bool) -> Markup {
        let latest = without_query(&visitor.address, BEFORE);
        html! {
            ol.history { @for event in &self.events { (self.row(visitor, event, shows_values)) } }
            nav.row aria-label="Pages of the history" {
                @if latest != visitor.address { a.button href={ (latest) "#history" } { "Latest" } }
                @if let Some(end) = self.earlier {
                    a.button href={ (with_query(&latest, BEFORE, &end.to_string())) "#history" } { "Earlier" }
                }
                @if self.shows_all {
                    a.muted href={ (without_query(&latest, STEPS)) "#history" } { "Hide routine steps" }
                } @else {
                    a.muted href={ (with_query(&latest, STEPS, "all")) "#history" } { "Show every step" }
                }
            }
        }
    }

    fn row(&self, visitor: &Visitor, event: &Event, shows_values: bool) -> Markup {
        html! {
            li {
                div {
                    b { (self.subject(event)) } " " (happening(event.event))
                    @if event.event == EventKind::TaskDelegated {
                        @if let Some(user) = event.delegate.as_ref().or(event.assignee.as_ref()) { " to " (person(visitor, user)) }
                    } @else if let Some(assignee) = &event.assignee {
                        @if event.event == EventKind::TaskAssigned {
                            " to " (person(visitor, assignee))
                        } @else if event.assignee != event.user {
                            " for " (person(visitor, assignee))
                        }
                    }
                    @if let Some(user) = &event.user { " by " (person(visitor, user)) }
                    @if let Some(user) = &event.on_behalf_of { " on behalf of " (person(visitor, user)) }
                    (super::admin::matched_rules(visitor, event))
                    @if let Some(note) = &event.note { p.prose { (with_moments(note)) } }
                    @if let Some(reason) = &event.reason { p.prose { "Reason: " (reason) } }
                    @if let Some(message) = &event.message { p.muted { (message) } }
                    @if shows_values && !event.values.is_empty() {
                        p.muted {
                            @for (name, value) in &event.values { code { (name) " = " (value.to_json()) } " " }
                        }
                    }
                }
                span.muted { (moment(event.at)) }
            }
        }
    }

    fn subject<'e>(&self, event: &'e Event) -> &'e str {
        match event.name.as_ref().or(event.node.as_ref()) {
            Some(name) => name,
            None if event.instance == self.instance => "The instance",
            None => "A called process",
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
        EventKind::TaskDelegated => "delegated",
        EventKind::JobCreated => "offered to workers",
        EventKind::JobTaken => "taken",
        EventKind::JobExtended => "lease renewed",
        EventKind::JobFailed => "failed",
        EventKind::IncidentRaised => "stopped by an incident",
        EventKind::IncidentRetried => "retried",
        EventKind::VariablesSet => "had variables set",
        EventKind::InstanceMigrated => "migrated to another version",
        EventKind::TokenMoved => "was given a token",
        EventKind::NodeCompensated => "undone",
        EventKind::EscalationUncaught => "escalated, and nothing caught it",
        other => other.as_str(),
    }
}
