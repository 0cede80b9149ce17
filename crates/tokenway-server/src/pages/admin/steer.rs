//! What an admin can do to one instance: see and set its variables, assign its tasks, and cancel it.

use axum::extract::Path;
use maud::{Markup, html};
use tokenway::{Cancel, Instance, InstanceId, SetVariables, Status, Task, Value};

use super::{incidents, instance_path, invalid, page, refused, require_admin};
use crate::pages::form::{People, Typed, once, picker};
use crate::pages::parts::{go_to_instance, path_id, person, title_of};
use crate::pages::{PageResult, Posted, Visitor};

/// The part of an instance's page that only admins get.
pub(in crate::pages) fn instance_panel(
    visitor: &Visitor,
    instance: &Instance,
    tasks: &[Task],
    shows_values: bool,
) -> Markup {
    let running = instance.status == Status::Running;
    html! {
        @if !instance.incidents.is_empty() {
            section.card {
                h2 { "Incidents" }
                @for incident in &instance.incidents { (incidents::describe(visitor, incident)) }
            }
        }
        section.card {
            h2 { "Variables" }
            @if !shows_values {
                p.muted { "Their values are hidden." }
            } @else if instance.variables.is_empty() {
                p.muted { "It has no variables." }
            } @else {
                div.field.scroll {
                    table.table {
                        thead { tr { th { "Name" } th { "Value" } } }
                        tbody {
                            @for (name, value) in &instance.variables {
                                tr { td { (name) } td { code { (value.to_json()) } } }
                            }
                        }
                    }
                }
            }
            @if running { (variable_form(visitor, instance.id, "", "")) }
        }
        @if !tasks.is_empty() {
            section.card {
                h2 { "Assign a task" }
                @for task in tasks { (assign_form(visitor, task, "")) }
            }
        }
        @if running {
            p { a.button.danger href={ "/admin/instances/" (instance.id) "/cancel" } { "Cancel this instance…" } }
        }
    }
}

fn variable_form(visitor: &Visitor, instance: InstanceId, name: &str, value: &str) -> Markup {
    html! {
        form.field method="post" action={ "/admin/instances/" (instance) "/variables" } {
            (visitor.csrf_field())
            (once::field())
            label for="variable-name" { "Set a variable" }
            div.item {
                input #variable-name name="name" value=(name) required placeholder="Name" autocapitalize="none";
                input name="value" value=(value) required aria-label="Value" placeholder="Value" autocapitalize="none";
                button.button { "Set" }
            }
            p.hint { r#"The value is JSON, such as 700, true or "some text"."# }
        }
    }
}

fn assign_form(visitor: &Visitor, task: &Task, user: &str) -> Markup {
    let id = format!("user-{}", task.id);
    html! {
        form method="post" action={ "/admin/tasks/" (task.id) "/assign" } {
            (visitor.csrf_field())
            (once::field())
            div.field {
                label for=(id) {
                    (task.name) " "
                    span.muted {
                        @match (&task.assignee, &task.group) {
                            (Some(assignee), _) => { "(with " (person(visitor, assignee)) ")" }
                            (None, Some(group)) => { "(offered to " (group) ")" }
                            (None, None) => "(offered to anyone)",
                        }
                    }
                }
                div.item {
                    .picker {
                        input id=(id) name="user" value=(user) required placeholder="Type a name" autocomplete="off";
                    }
                    button.button { "Assign" }
                }
            }
        }
    }
}

pub(super) async fn set(Path(id): Path<String>, posted: Posted) -> PageResult {
    let visitor = &posted.visitor;
    require_admin(visitor)?;
    let id = path_id(&id)?;
    let [name, typed] = ["name", "value"].map(|field| posted.get(field).unwrap_or_default().trim());
    let request = Value::from_json(typed)
        .map(|value| SetVariables::new(id).set(name, value))
        .map_err(|error| invalid(format!("the value is not JSON, in which text has double quotes: {error}")));
    let engine = once::engine(&posted);
    Ok(match visitor.app.run(move || engine.set(request?)).await {
        Ok(_) => go_to_instance(id),
        Err(error) => {
            refused(visitor, "Set a variable", &error, html! { (variable_form(visitor, id, name, typed)) (back(id)) })
        }
    })
}

pub(super) async fn assign(Path(id): Path<String>, posted: Posted) -> PageResult {
    let visitor = &posted.visitor;
    require_admin(visitor)?;
    let (id, typed) = (path_id(&id)?, posted.get("user").unwrap_or_default().trim());
    let form = Typed::new(posted.fields.clone());
    if form.is_search() {
        return Ok(visitor.ask(move |visitor| picker::offer_for_assigning(&visitor.engine, id, &form)).await?);
    }
    let (engine, typed) = (once::engine(&posted), typed.to_owned());
    let answer = visitor.ask(move |visitor| {
        let assigned = match People::load(&visitor.engine)?.resolve(&typed) {
            Ok(user) => engine.assign(id, user),
            Err(why) => Err(invalid(format!("this {why}"))),
        };
        let error = match assigned {
            Ok(task) => return Ok(go_to_instance(task.instance)),
            Err(error) => error,
        };
        let task = visitor.engine.task(id)?;
        let form = html! { (assign_form(visitor, &task, &typed)) (back(task.instance)) };
        Ok(refused(visitor, "Assign a task", &error, form))
    });
    Ok(answer.await?)
}

fn back(instance: InstanceId) -> Markup {
    html! { p { a href=(instance_path(instance)) { "Back to the instance" } } }
}

pub(super) async fn confirm_cancel(Path(id): Path<String>, visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    let (engine, id) = (visitor.engine.clone(), path_id(&id)?);
    let instance = visitor.app.run(move || engine.instance(id)).await?;
    if instance.status != Status::Running {
        return Ok(go_to_instance(id));
    }
    let content = html! {
        form.card method="post" action={ "/admin/instances/" (id) "/cancel" } {
            (visitor.csrf_field())
            (once::field())
            p {
                "This removes every token and open task of " strong { (title_of(&instance)) }
                " and of the instances that it called. It cannot be undone."
            }
            div.row {
                button #submit .button.danger { "Cancel the instance" }
                a.button href=(instance_path(id)) { "Keep it running" }
            }
        }
    };
    Ok(page(&visitor, "Cancel this instance?", content))
}

pub(super) async fn cancel(Path(id): Path<String>, posted: Posted) -> PageResult {
    require_admin(&posted.visitor)?;
    let (engine, id) = (once::engine(&posted), path_id(&id)?);
    let request = Cancel::new(id).force(posted.get("force") == Some("true"));
    posted.visitor.app.run(move || engine.cancel_with(request)).await?;
    Ok(go_to_instance(id))
}
