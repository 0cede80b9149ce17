//! Instances, their incidents and their history.

use console::style;
use tokenway::{Event, FeedEvent, Incident, IncidentKind, Instance, InstanceId, Status};

use super::{dim, hint, listing, moment, sections, short, short_styled, summary};
use crate::Context;
use crate::output::{counted, inline};

/// Such as "Expense approval 4f1c09ab: running".
pub fn title(instance: &Instance) -> String {
    format!(
        "{} {}: {}{}",
        style(name(instance)).bold(),
        short_styled(instance.id),
        status(instance),
        named_outcome(instance)
    )
}

/// Its process's name, with its own title if it has one.
pub fn name(instance: &Instance) -> String {
    match &instance.title {
        Some(title) => format!("{} ({})", inline(&instance.name), inline(title)),
        None => inline(&instance.name),
    }
}

/// Such as " (Refused)", to follow the status. Empty unless it came to an end that has a name.
pub fn named_outcome(instance: &Instance) -> String {
    match &instance.outcome {
        Some(outcome) if outcome.name != outcome.node => format!(" ({})", inline(&outcome.name)),
        _ => String::new(),
    }
}

fn status(instance: &Instance) -> String {
    let word = instance.status.to_string();
    let styled = match (instance.status, instance.incidents.len()) {
        (Status::Running, 0) => style(word).yellow(),
        (Status::Running, count) => style(format!("{word}, {}", counted(count, "incident"))).red(),
        (Status::Completed, _) => style(word).green(),
        _ => style(word).dim(),
    };
    styled.to_string()
}

pub fn list(instances: &[Instance]) -> String {
    let row = |it: &Instance| {
        [
            short_styled(it.id),
            inline(&it.process),
            it.version.to_string(),
            it.title.as_ref().map(inline).unwrap_or_default(),
            status(it),
            it.outcome.as_ref().map(|outcome| inline(&outcome.name)).unwrap_or_default(),
            it.key.as_ref().map(inline).unwrap_or_default(),
            it.parent.map(short).unwrap_or_default(),
            moment(it.started_at),
            it.started_by.as_ref().map(inline).unwrap_or_default(),
        ]
    };
    let headings =
        ["Instance", "Process", "Version", "Title", "Status", "Outcome", "Key", "Called by", "Started (UTC)", "By"];
    listing(headings, instances.iter().map(row))
}

pub fn details(context: &Context, instance: &Instance) -> String {
    let starter = instance.started_by.as_ref().map(|user| format!(" by {user}")).unwrap_or_default();
    let facts = [
        ("Id", Some(instance.id.to_string())),
        ("Process", Some(format!("{}, version {}", instance.process, instance.version))),
        ("Key", instance.key.clone()),
        ("Called by", instance.parent.map(short)),
        ("Started", Some(format!("{} UTC{starter}", moment(instance.started_at)))),
        ("Ended", instance.ended_at.map(|time| format!("{} UTC", moment(time)))),
        ("Outcome", instance.outcome.as_ref().map(|outcome| outcome.name.clone())),
    ];
    let facts: String = facts
        .into_iter()
        .filter_map(|(name, fact)| Some(format!("\n  {:<10} {}", style(name).dim(), inline(fact?))))
        .collect();
    let variables = instance.variables.iter().map(|(name, value)| [inline(name), inline(value.to_json())]);
    let next = (instance.status == Status::Running).then(|| {
        hint("Where it waits", &context.suggest(&format!("tokens {}", short(instance.id)), context.user.as_deref()))
    });
    sections([
        format!("{}{facts}", title(instance)),
        summary(&instance.summary),
        listing(["Variable", "Value"], variables),
        incidents(context, instance),
        next.unwrap_or_default(),
    ])
}

pub fn incidents(context: &Context, instance: &Instance) -> String {
    incidents_in(context, Some(instance.id), &instance.incidents)
}

/// Each row names its instance, unless that is the one being `shown`.
pub fn incidents_in(context: &Context, shown: Option<InstanceId>, incidents: &[Incident]) -> String {
    let Some(first) = incidents.first() else { return String::new() };
    let row = |it: &Incident| {
        let instance = if shown == Some(it.instance) { String::new() } else { short(it.instance) };
        [short_styled(it.id), instance, inline(&it.node), style(it.kind).red().to_string(), inline(&it.message)]
    };
    let table = listing(["Incident", "Instance", "Node", "Kind", "Cause"], incidents.iter().map(row));
    if first.kind == IncidentKind::Unreadable && context.user.is_none() {
        let command = context.suggest(&format!("cancel {} --force", short(first.instance)), None);
        return sections([table, hint("To end it, unless you can restore it", &command)]);
    }
    let who =
        if context.user.is_some() { "The operator can resume it" } else { "To resume, with --set for what was wrong" };
    sections([table, hint(who, &context.suggest(&format!("retry {}", short(first.id)), None))])
}

pub fn history(instance: InstanceId, events: &[Event]) -> String {
    let row = |it: &Event| {
        let is_routine = it.flow.is_some();
        [
            it.sequence.to_string(),
            moment(it.at),
            if it.instance == instance { String::new() } else { short_styled(it.instance) },
            if is_routine { dim(it.event) } else { it.event.to_string() },
            it.node.as_ref().map(inline).unwrap_or_default(),
            it.user.as_ref().map(inline).unwrap_or_default(),
            event_details(it),
        ]
    };
    listing(["#", "At (UTC)", "Child", "Event", "Node", "User", "Details"], events.iter().map(row))
}

/// One page of the feed. Only the first has headings.
pub fn feed(events: &[FeedEvent], is_first: bool) -> String {
    let row = |it: &FeedEvent| {
        [
            dim(it.cursor),
            moment(it.at),
            inline(&it.process),
            short_styled(it.instance),
            it.event.to_string(),
            it.node.as_ref().map(inline).unwrap_or_default(),
            it.user.as_ref().map(inline).unwrap_or_default(),
            event_details(it),
        ]
    };
    let headings = ["Cursor", "At (UTC)", "Process", "Instance", "Event", "Node", "User", "Details"];
    listing(headings, events.iter().map(row)).lines().skip(usize::from(!is_first)).collect::<Vec<_>>().join("\n")
}

fn matched_rules(it: &Event) -> Option<String> {
    Some(format!("{} version {}, rules {:?}", it.decision.as_ref()?, it.decision_version?, it.rules.as_ref()?))
}

fn event_details(it: &Event) -> String {
    let values = it.values.iter().map(|(name, value)| format!("{name}={}", value.to_json()));
    let assignee = it.assignee.as_ref().map(|user| format!("for {user}"));
    let details: Vec<_> = it
        .flow
        .clone()
        .into_iter()
        .chain(assignee)
        .chain(it.delegate.as_ref().map(|user| format!("to {user}")))
        .chain(it.on_behalf_of.as_ref().map(|user| format!("on behalf of {user}")))
        .chain(matched_rules(it))
        .chain(it.note.clone())
        .chain(it.reason.as_ref().map(|reason| format!("reason: {reason}")))
        .chain(it.message.clone())
        .chain(values)
        .collect();
    inline(details.join(", "))
}
