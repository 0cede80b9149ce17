//! A task's page: its form, beside the summary of its instance.

use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use maud::{Markup, html};
use tokenway::{Complete, Error, ErrorCode, Instance, Task, TaskId};

use super::form::{Filled, Typed, is_about_the_form};
use super::parts::{go_to_instance, if_visible, moment, path_id};
use super::summary::summary;
use super::{PageResult, Posted, Visitor};

pub(super) async fn show(visitor: Visitor, Path(id): Path<String>) -> PageResult {
    page(&visitor, path_id(&id)?, Typed::default(), None).await
}

pub(super) async fn submit(Path(id): Path<String>, Posted { visitor, fields, .. }: Posted) -> PageResult {
    let (id, typed) = (path_id(&id)?, Typed::new(fields));
    if !typed.is_final() {
        return page(&visitor, id, typed, None).await;
    }
    let given = typed.clone();
    let completed = visitor.ask(move |Visitor { engine, .. }| {
        let form = engine.task(id)?.form;
        engine.complete(Complete::new(id).values(given.values(&form)))
    });
    match completed.await {
        Ok(instance) => Ok(go_to_instance(instance.id)),
        Err(error) if is_about_the_form(&error) => page(&visitor, id, typed, Some(error)).await,
        Err(error) => Err(error.into()),
    }
}

pub(super) async fn claim(Path(id): Path<String>, Posted { visitor, .. }: Posted) -> PageResult {
    let id = path_id(&id)?;
    visitor.ask(move |visitor| visitor.engine.claim(id)).await?;
    Ok(Redirect::to(&format!("/tasks/{id}")).into_response())
}

pub(super) async fn release(Path(id): Path<String>, Posted { visitor, .. }: Posted) -> PageResult {
    let id = path_id(&id)?;
    visitor.ask(move |visitor| visitor.engine.release(id)).await?;
    Ok(Redirect::to("/").into_response())
}

async fn page(visitor: &Visitor, id: TaskId, typed: Typed, refusal: Option<Error>) -> PageResult {
    let read = visitor.ask(move |Visitor { engine, .. }| {
        let task = engine.task(id)?;
        let form = match engine.preview_task(Complete::new(id).values(typed.values(&task.form))) {
            // An admin may look at a task that is not theirs to do.
            Err(error) if error.code() == ErrorCode::Forbidden => task.form.clone(),
            preview => preview?.form,
        };
        let instances = lineage(engine, &task)?;
        Ok((task, instances, Filled::new(engine, form, typed, refusal)?))
    });
    let (task, instances, form) = read.await?;
    let verb = if task.form.fields.is_empty() { "Done" } else { "Submit" };
    let content = html! {
        p.crumb { a href="/" { "My tasks" } }
        h1 data-events={ "/instances/" (task.instance) "/events" } { (task.name) }
        .columns {
            .card {
                @if let Some(description) = &task.description {
                    p.prose { (description) }
                } @else if task.form.fields.is_empty() {
                    p.muted { "There is nothing to fill in. Say when it is done." }
                }
                (form.render(visitor, &format!("/tasks/{id}"), verb))
            }
            aside #about data-live {
                @for instance in &instances {
                    .card {
                        h2 { (instance.name) }
                        @if let Some(summary) = summary(&instance.summary) { (summary) }
                        p { a href={ "/instances/" (instance.id) } { "See the diagram and history" } }
                    }
                }
                .card { (ownership(visitor, &task)) }
            }
        }
    };
    Ok((form.status(), visitor.page(&task.name, content)).into_response())
}

/// A task's description and its form as it first is, for the instance's page. It is posted to `action`.
pub(super) fn fresh_form(visitor: &Visitor, task: &Task, action: &str) -> tokenway::Result<Markup> {
    let form = Filled::new(&visitor.engine, task.form.clone(), Typed::default(), None)?;
    Ok(html! {
        @if let Some(description) = &task.description { p.prose { (description) } }
        (form.render(visitor, action, if task.form.fields.is_empty() { "Done" } else { "Submit" }))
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
            form method="post" action={ "/tasks/" (task.id) "/" (action) } {
                (visitor.csrf_field())
                button.button id=(action) { (label) }
            }
        }
    };
    html! {
        p.muted {
            "Opened " (moment(task.created))
            @if let Some(due) = task.due { " · due " (moment(due)) }
        }
        @match &task.assignee {
            None => {
                p { "Open to " (task.group.as_deref().unwrap_or("anyone")) ". Claim it to keep it for yourself." }
                (button("claim", "Claim"))
            }
            Some(user) if *user == visitor.account.name => {
                p { "This task is yours." }
                // A role without a group is one person's, so there is nobody to give it back to.
                @if task.group.is_some() || task.role.is_none() { (button("release", "Release")) }
            }
            Some(user) => p { "Assigned to " (user) "." },
        }
    }
}
