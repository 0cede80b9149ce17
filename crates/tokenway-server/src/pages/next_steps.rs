//! The top of an instance's page: the tasks that can be done there and then.

use maud::{Markup, html};
use tokenway::{InstanceId, Task, TaskQuery};

use super::parts::{moment, person};
use super::task_listing::task_list;
use super::visitor::digest;
use super::{PAGE, Visitor, demo, task};

/// Further tasks are only listed.
const MOST_FORMS: usize = 5;

pub(super) fn render(visitor: &Visitor, instance: InstanceId, own_tasks: &[Task]) -> tokenway::Result<Markup> {
    if own_tasks.is_empty() {
        return others_turn(visitor, instance);
    }
    let (with_form, listed) = own_tasks.split_at(own_tasks.len().min(MOST_FORMS));
    Ok(html! {
        @for task in with_form { (card(visitor, task, "Your turn")?) }
        @if !listed.is_empty() { section.card { h2 { "Also yours to do" } (task_list(visitor, listed, None)) } }
    })
}

/// In the demo one person may play all sides, so the others' tasks can be answered here too.
fn others_turn(visitor: &Visitor, instance: InstanceId) -> tokenway::Result<Markup> {
    let query = TaskQuery::new().instance(instance).limit(PAGE);
    let people = demo::whose_turn(visitor, &query)?;
    let mut cards = Vec::new();
    let mut shown = Vec::new();
    if !visitor.window.is_alone {
        for person in &people {
            let other = demo::visit_as(visitor, person)?;
            for task in other.personal().tasks(query.clone())? {
                if shown.len() < MOST_FORMS && !shown.contains(&task.id) {
                    shown.push(task.id);
                    cards.push(card(&other, &task, &format!("{}'s turn", other.display_name))?);
                }
            }
        }
    }
    Ok(html! {
        @for card in &cards { (card) }
        @if cards.is_empty() {
            section.card {
                h2 { "Nothing for you to do just now" }
                p.muted { "This page updates by itself, and your next task will appear here." }
            }
        }
        @if !people.is_empty() { .sides { (demo::turn_buttons(visitor, &people)) (demo::sides_link(visitor)) } }
    })
}

/// A live update leaves the card alone for as long as its `data-keep` stays the same.
fn card(doer: &Visitor, task: &Task, whose: &str) -> tokenway::Result<Markup> {
    let address = doer.own_address(&format!("/tasks/{}", task.id));
    let stamp = digest(&format!("{task:?}{}", doer.session));
    Ok(html! {
        section.card.task-card id={ "task-" (task.id) } data-keep=(stamp) {
            p.turn { (whose) @if let Some(user) = &task.on_behalf_of { ", on behalf of " (person(doer, user)) } @if let Some(due) = task.due { span.muted { " · due " (moment(due)) } } }
            h2 { a.task href=(address) { (task.name) } }
            p.notice.closed role="status" hidden { "This task is no longer open to you. What you typed is still here." }
            (task::fresh_form(doer, task, &address)?)
        }
    })
}
