//! What an admin can do to one instance: see and set its variables, hand its tasks over, and cancel it.

use axum::extract::Path;
use maud::{Markup, html};
use tokenway::{Cancel, Instance, InstanceId, SetVariables, Status, TaskQuery, Value};

use super::{incidents, instance_path, invalid, page, reason_field, refused, require_admin, send_back};
use crate::pages::form::once;
use crate::pages::parts::{go_to_instance, path_id, title_of};
use crate::pages::visitor::digest;
use crate::pages::{PageResult, Posted, Visitor, handover};

/// Further tasks are handed over on their own pages.
const MOST_TASKS: usize = 12;

/// The part of an instance's page that only admins get. Each piece is live by itself, so that typing in one holds up
/// no other.
pub(in crate::pages) fn instance_panel(
    visitor: &Visitor,
    instance: &Instance,
    shows_values: bool,
) -> tokenway::Result<Markup> {
    let is_running = instance.status == Status::Running;
    let tasks = visitor.engine.tasks(TaskQuery::new().instance(instance.id).limit(MOST_TASKS + 1))?;
    Ok(html! {
        #incidents data-live data-cards {
            @for incident in &instance.incidents {
                section.card id={ "incident-" (incident.id) } data-keep="incident" {
                    h2 { "Incident" }
                    (incidents::describe(visitor, incident))
                }
            }
        }
        section.card {
            h2 { "Variables" }
            #variables data-live { (variables(instance, shows_values)) }
            #set-variable data-live { @if is_running { (variable_form(visitor, instance.id, ["", "", ""], false)) } }
        }
        #open-tasks .tiles data-live data-cards {
            @for task in tasks.iter().take(MOST_TASKS) {
                section.card id={ "holder-" (task.id) } data-keep=(digest(&format!("{task:?}"))) {
                    h2 { a href={ "/tasks/" (task.id) } { (task.name) } }
                    p.muted { (handover::whereabouts(visitor, task)) }
                    (handover::form(visitor, task, ""))
                }
            }
        }
        #ending .row data-live {
            @if tasks.len() > MOST_TASKS { a.button href={ "/admin/tasks?instance=" (instance.id) } { "All its tasks" } }
            @if is_running { a.button href=(send_back::address(instance.id)) { "Send it back…" } }
            // A called instance ends only with its root.
            @if is_running && instance.parent.is_none() {
                a.button.danger href={ "/admin/instances/" (instance.id) "/cancel" } { "Cancel this instance…" }
            }
        }
    })
}

fn variables(instance: &Instance, shows_values: bool) -> Markup {
    html! {
        @if !shows_values {
            p.muted { "Their values are hidden." }
        } @else if instance.variables.is_empty() {
            p.muted { "It has no variables." }
        } @else {
            div.field.scroll tabindex="0" role="group" aria-label="Variables" {
                table.table {
                    thead { tr { th { "Name" } th { "Value" } } }
                    tbody {
                        @for (name, value) in &instance.variables { tr { td { (name) } td { code { (value.to_json()) } } } }
                    }
                }
            }
        }
    }
}

fn variable_form(
    visitor: &Visitor,
    instance: InstanceId,
    [name, value, reason]: [&str; 3],
    was_refused: bool,
) -> Markup {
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
            p.hint { r#"The value is JSON, such as 700, true or "some text". "# "Open tasks, message keys and jobs not yet taken follow it." }
            (reason_field("variable-reason", reason))
            // What waits may be the very thing that cannot be worked out until more is set.
            @if was_refused { button.button name="refresh" value="false" { "Set it, and leave what waits as it is" } }
        }
    }
}

pub(super) async fn set(Path(id): Path<String>, posted: Posted) -> PageResult {
    let visitor = &posted.visitor;
    require_admin(visitor)?;
    let id = path_id(&id)?;
    let [name, typed, reason] = ["name", "value", "reason"].map(|field| posted.get(field).unwrap_or_default().trim());
    let request = Value::from_json(typed)
        .map(|value| {
            SetVariables::new(id).set(name, value).refresh(posted.get("refresh") != Some("false")).reason(reason)
        })
        .map_err(|error| invalid(format!("the value is not JSON, in which text has double quotes: {error}")));
    let engine = once::engine(&posted);
    Ok(match visitor.app.run(move || engine.set(request?)).await {
        Ok(_) => go_to_instance(id),
        Err(error) => refused(
            visitor,
            "Set a variable",
            &error,
            html! { (variable_form(visitor, id, [name, typed, reason], true)) (back(id)) },
        ),
    })
}

fn back(instance: InstanceId) -> Markup {
    html! { p { a href=(instance_path(instance)) { "Back to the instance" } } }
}

pub(super) async fn confirm_cancel(Path(id): Path<String>, visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    let (engine, id) = (visitor.engine.clone(), path_id(&id)?);
    let instance = visitor.app.run(move || engine.instance(id)).await?;
    if instance.status != Status::Running || instance.parent.is_some() {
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
            (reason_field("reason", ""))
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
    let request =
        Cancel::new(id).force(posted.get("force") == Some("true")).reason(posted.get("reason").unwrap_or_default());
    posted.visitor.app.run(move || engine.cancel_with(request)).await?;
    Ok(go_to_instance(id))
}
