//! Handing a task over. Delegating comes first, since it leaves the task and its role with their holder.

use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use maud::{Markup, html};
use tokenway::{Engine, Error, ErrorCode, Task, TaskId};

use super::form::{People, Typed, once, picker};
use super::parts::{go_to_instance, path_id, person, sentence};
use super::{PageResult, Posted, Visitor, admin};

type Command = fn(&Engine, TaskId, &str) -> tokenway::Result<Task>;
type Check = fn(&Engine, TaskId, &str) -> tokenway::Result<()>;

pub(super) async fn delegate(Path(id): Path<String>, posted: Posted) -> PageResult {
    hand_over(path_id(&id)?, posted, Engine::delegate, Engine::check_delegation).await
}

pub(super) async fn assign(Path(id): Path<String>, posted: Posted) -> PageResult {
    admin::require_admin(&posted.visitor)?;
    hand_over(path_id(&id)?, posted, Engine::assign, Engine::check_assignment).await
}

async fn hand_over(id: TaskId, posted: Posted, command: Command, check: Check) -> PageResult {
    let (engine, typed) = (once::engine(&posted), Typed::new(posted.fields.clone()));
    let name = posted.get("user").unwrap_or_default().to_owned();
    let answer = posted.visitor.ask(move |visitor| {
        if typed.is_search() {
            return picker::offer_for_handing_over(&visitor.engine, id, &typed, check);
        }
        let handed = match People::load(&visitor.engine)?.resolve(&name) {
            Ok(user) => command(&engine, id, user),
            Err(why) => Err(Error::new(ErrorCode::InvalidInput, format!("this {why}"))),
        };
        let error = match handed {
            Ok(task) if visitor.is_admin() => return Ok(go_to_instance(task.instance)),
            Ok(_) => return Ok(Redirect::to(&format!("/tasks/{id}")).into_response()),
            Err(error) => error,
        };
        let task = visitor.engine.task(id)?;
        let content = html! {
            p.crumb { a href={ "/tasks/" (id) } { (task.name) } }
            h1 { "Hand the task over" }
            section.card.sheet {
                p.error.summary role="alert" { (sentence(error.message())) }
                (form(visitor, &task, &name))
            }
        };
        Ok((crate::status(&error), visitor.page("Hand the task over", content)).into_response())
    });
    Ok(answer.await?)
}

/// Empty for a visitor who cannot hand this task over.
pub(super) fn form(visitor: &Visitor, task: &Task, typed: &str) -> Markup {
    let is_holder = task.assignee.as_ref() == Some(&visitor.account.name);
    if !is_holder && !visitor.is_admin() {
        return html! {};
    }
    let (delegate, assign) = (format!("/tasks/{}/delegate", task.id), format!("/admin/tasks/{}/assign", task.id));
    let input = format!("user-{}", task.id);
    html! {
        form.handover method="post" action=(if task.assignee.is_some() { &delegate } else { &assign }) {
            (visitor.csrf_field())
            (once::field())
            .field {
                label for=(input) { "Hand it over to" }
                .item {
                    .picker {
                        input id=(input) name="user" value=(typed) required placeholder="Type a name" autocomplete="off";
                    }
                    button.button { @if task.assignee.is_some() { "Delegate" } @else { "Assign" } }
                }
                @if let Some(holder) = &task.assignee {
                    p.hint {
                        @if is_holder { "They do it on your behalf." }
                        @else { "They do it on behalf of " (person(visitor, holder)) "." }
                        @if visitor.is_admin() {
                            " To make the task and its role theirs: " button.link formaction=(assign) { "assign instead" }
                        }
                    }
                }
            }
        }
        @if let (Some(holder), Some(_)) = (&task.assignee, &task.delegate) {
            form method="post" action=(delegate) {
                (visitor.csrf_field())
                (once::field())
                button.button name="user" value=(holder) { "End the delegation" }
            }
        }
    }
}

/// Whom a task is with, as a sentence.
pub(super) fn whereabouts(visitor: &Visitor, task: &Task) -> Markup {
    html! {
        @match (&task.on_behalf_of, &task.assignee) {
            (Some(user), _) => { "You do this on behalf of " (person(visitor, user)) "." }
            (None, Some(user)) if *user == visitor.account.name => "This task is yours.",
            (None, Some(user)) => { "Assigned to " (person(visitor, user)) "." }
            (None, None) => { "Open to " (open_to(task)) "." }
        }
        @if let Some(user) = task.delegate.as_ref().filter(|user| **user != visitor.account.name) {
            " Delegated to " (person(visitor, user)) "."
        }
    }
}

/// Who may claim a task.
pub fn open_to(task: &Task) -> String {
    let candidates = [&task.candidate_users[..], &task.candidate_groups[..]].concat();
    match &task.group {
        Some(group) => group.clone(),
        None if candidates.is_empty() => "anyone".to_owned(),
        None => candidates.join(", "),
    }
}
