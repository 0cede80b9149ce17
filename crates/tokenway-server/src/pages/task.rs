//! A task's page: its form, beside the summary of its instance.

use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use tokenway::{Error, ErrorCode, Instance, Task, TaskId, TaskQuery};

use super::form::{Filled, Target, Typed, is_about_the_form, once, picker};
use super::parts::{go_to_instance, if_visible, moment, path_id, query, title_of, with_moments, with_query};
use super::session;
use super::summary::summary;
use super::task_listing::BACK;
use super::{PageResult, Posted, Visitor, handover};

pub(super) async fn show(visitor: Visitor, Path(id): Path<String>) -> PageResult {
    page(&visitor, path_id(&id)?, Typed::default(), None).await
}

pub(super) async fn submit(Path(id): Path<String>, Posted { visitor, fields, .. }: Posted) -> PageResult {
    let (id, typed) = (path_id(&id)?, Typed::new(fields));
    if typed.is_search() {
        return Ok(visitor.ask(move |visitor| picker::offer_for_field(visitor, &Target::Task(id), &typed)).await?);
    }
    if !typed.is_final() {
        return page(&visitor, id, typed, None).await;
    }
    let given = typed.clone();
    let completed = visitor.ask(move |visitor| Target::Task(id).submit(visitor, &given));
    match completed.await {
        Ok(instance) => Ok(visitor.ask(move |visitor| Ok(go_on(visitor, &instance))).await?),
        Err(error) if is_about_the_form(&error) => page(&visitor, id, typed, Some(error)).await,
        Err(error) if error.code() == ErrorCode::Conflict => closed(&visitor, id, error).await,
        Err(error) => Err(error.into()),
    }
}

/// Returns to the list that the task was opened from, unless the instance has the visitor's next task, as a game does.
fn go_on(visitor: &Visitor, instance: &Instance) -> Response {
    let Some(list) = list_of_origin(visitor) else { return go_to_instance(instance.id) };
    // The task is done, so a failure here must not pass for a refusal.
    let next = visitor.personal().tasks(TaskQuery::new().instance(instance.id).limit(1)).unwrap_or_default();
    if next.is_empty() { Redirect::to(&list).into_response() } else { go_to_instance(instance.id) }
}

/// The address of the list that the task was opened from, with its filters and page.
fn list_of_origin(visitor: &Visitor) -> Option<String> {
    query(&visitor.address, BACK).map(|list| session::local(Some(&list)).to_owned())
}

fn way_back(visitor: &Visitor) -> String {
    list_of_origin(visitor).unwrap_or_else(|| "/".to_owned())
}

/// An address that still knows the way back.
pub(super) fn keeping_place(visitor: &Visitor, address: &str) -> String {
    list_of_origin(visitor).map_or_else(|| address.to_owned(), |list| with_query(address, BACK, &list))
}

pub(super) async fn claim(Path(id): Path<String>, posted: Posted) -> PageResult {
    let id = path_id(&id)?;
    let engine = once::engine(&posted);
    posted.visitor.app.run(move || engine.claim(id)).await?;
    Ok(Redirect::to(&list_of_origin(&posted.visitor).unwrap_or_else(|| format!("/tasks/{id}"))).into_response())
}

pub(super) async fn release(Path(id): Path<String>, posted: Posted) -> PageResult {
    let id = path_id(&id)?;
    let engine = once::engine(&posted);
    posted.visitor.app.run(move || engine.release(id)).await?;
    Ok(Redirect::to(&way_back(&posted.visitor)).into_response())
}

async fn page(visitor: &Visitor, id: TaskId, typed: Typed, refusal: Option<Error>) -> PageResult {
    let read = visitor.ask(move |visitor| {
        let task = visitor.engine.task(id)?;
        let form = Filled::new(visitor, Target::Task(id), &task.form, typed, refusal)?;
        Ok((lineage(&visitor.engine, &task)?, ownership(visitor, &task), form, task))
    });
    let (instances, ownership, form, task) = match read.await {
        Err(error) if error.code() == ErrorCode::Conflict => return closed(visitor, id, error).await,
        read => read?,
    };
    let content = html! {
        p.crumb { a href=(way_back(visitor)) { "My tasks" } }
        h1 data-events={ "/instances/" (task.instance) "/events" } { (task.name) }
        .columns {
            .card {
                @if let Some(description) = &task.description {
                    p.prose { (with_moments(description)) }
                } @else if task.form.fields.is_empty() {
                    p.muted { "There is nothing to fill in. Say when it is done." }
                }
                (form.render(visitor))
            }
            aside #about data-live {
                @for instance in &instances {
                    .card {
                        h2 { (title_of(instance)) }
                        @if let Some(summary) = summary(&instance.summary, visitor.notation) { (summary) }
                        p { a href={ "/instances/" (instance.id) } { "See the diagram and history" } }
                    }
                }
                .card { (ownership) }
            }
        }
    };
    Ok((form.status(), visitor.page(&task.name, content)).into_response())
}

/// Leads on to the instance, for those who may see it.
async fn closed(visitor: &Visitor, id: TaskId, conflict: Error) -> PageResult {
    let read = visitor.ask(move |visitor| {
        let is_closed = visitor.engine.task(id).is_err_and(|error| error.code() == ErrorCode::Conflict);
        Ok((is_closed, if_visible(visitor.engine.instance_of_task(id))?))
    });
    let (true, instance) = read.await? else { return Err(conflict.into()) };
    let content = html! {
        h1 { "This task is closed" }
        p { "The task has already been done, or it was withdrawn." }
        p.row {
            @if let Some(instance) = &instance {
                a.button.primary href={ "/instances/" (instance.id) } { "Go to " (title_of(instance)) }
            }
            a.button href=(way_back(visitor)) { "Go to my tasks" }
        }
    };
    Ok((crate::status(&conflict), visitor.page("This task is closed", content)).into_response())
}

/// A task's description and its form as it first is, for the instance's page. It is posted to `action`.
pub(super) fn fresh_form(visitor: &Visitor, task: &Task, action: &str) -> tokenway::Result<Markup> {
    let form = Filled::new(visitor, Target::Task(task.id), &task.form, Typed::default(), None)?;
    Ok(html! {
        @if let Some(description) = &task.description { p.prose { (with_moments(description)) } }
        (form.render_embedded(visitor, action))
    })
}

/// The task's instance, then those that called it, as far as the visitor may see them.
fn lineage(engine: &tokenway::Engine, task: &Task) -> tokenway::Result<Vec<Instance>> {
    let (mut instances, mut next) = (Vec::new(), Some(task.instance));
    while let Some(instance) = next.map(|id| if_visible(engine.instance(id))).transpose()?.flatten() {
        next = instance.parent;
        instances.push(instance);
    }
    Ok(instances)
}

fn ownership(visitor: &Visitor, task: &Task) -> Markup {
    let button = |action: &str, label: &str| {
        html! {
            form method="post" action=(keeping_place(visitor, &format!("/tasks/{}/{action}", task.id))) {
                (visitor.csrf_field())
                (once::field())
                button.button id=(action) { (label) }
            }
        }
    };
    html! {
        p.muted {
            "Opened " (moment(task.created))
            @if let Some(due) = task.due { " · due " (moment(due)) }
        }
        p {
            (handover::whereabouts(visitor, task))
            @if task.assignee.is_none() { " Claim it to keep it for yourself." }
        }
        @match &task.assignee {
            None => (button("claim", "Claim")),
            // A role without a group is one person's, so there is nobody to give it back to.
            Some(user) if *user == visitor.account.name && (task.group.is_some() || task.role.is_none()) => {
                (button("release", "Release"))
            }
            Some(_) => {}
        }
        (handover::form(visitor, task, ""))
    }
}
