//! Open incidents, and retrying one.

use axum::extract::Path;
use maud::{Markup, html};
use tokenway::{ErrorCode, Incident, IncidentId, IncidentKind, IncidentQuery, Retry, Value, Values};

use super::{instance_path, invalid, page, refused, require_admin, short};
use crate::pages::form::once;
use crate::pages::parts::{go_to_instance, pager, parsed_query, path_id};
use crate::pages::{PAGE, PageResult, Posted, Visitor};

pub(super) async fn list(visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    let after = parsed_query(&visitor.address, "after")?;
    let query = after.into_iter().fold(IncidentQuery::new().limit(PAGE + 1), IncidentQuery::after);
    let engine = visitor.engine.clone();
    let mut incidents = visitor.app.run(move || engine.incidents(query)).await?;
    let pages = pager(&visitor, &mut incidents, |incident| incident.id.to_string());
    let content = html! {
        @if incidents.is_empty() {
            p.card.empty {
                @if after.is_some() { "There are no more incidents." } @else { "There are no incidents." }
                " When a step fails, its token stops and is listed here until you retry it."
            }
        }
        @for incident in &incidents { section.card { (describe(&visitor, incident)) } }
        (pages)
    };
    Ok(page(&visitor, "Incidents", content))
}

/// An incident's place and cause, with the form that retries it.
pub(super) fn describe(visitor: &Visitor, incident: &Incident) -> Markup {
    if incident.kind == IncidentKind::Unreadable {
        return unreadable(visitor, incident);
    }
    html! {
        p {
            span.badge.incident { (incident.kind) } " at " code { (incident.node) } " in instance "
            a href=(instance_path(incident.instance)) { (short(incident.instance)) }
        }
        pre.pre.wrapped { (incident.message) }
        (form(visitor, incident.id, ""))
    }
}

/// Such an instance has no page of its own, and nothing to retry.
fn unreadable(visitor: &Visitor, incident: &Incident) -> Markup {
    html! {
        p { span.badge.incident { (incident.kind) } " instance " code { (incident.instance) } }
        pre.pre.wrapped { (incident.message) }
        details {
            summary { "End it…" }
            form method="post" action={ "/admin/instances/" (incident.instance) "/cancel" } {
                (visitor.csrf_field())
                (once::field())
                input type="hidden" name="force" value="true";
                p { "Its history stays, but its variables are lost. It cannot be undone." }
                button.button.danger { "Cancel the instance by force" }
            }
        }
    }
}

fn form(visitor: &Visitor, incident: IncidentId, values: &str) -> Markup {
    let id = format!("values-{incident}");
    html! {
        form method="post" action={ "/admin/incidents/" (incident) "/retry" } {
            (visitor.csrf_field())
            (once::field())
            div.field {
                label for=(id) { "Variables to set first, as a JSON object (optional)" }
                input id=(id) type="text" name="values" value=(values) placeholder=r#"{"amount": 700}"# spellcheck="false";
            }
            button.button.primary { "Retry" }
        }
    }
}

fn read_values(text: &str) -> tokenway::Result<Values> {
    if text.trim().is_empty() {
        return Ok(Values::new());
    }
    let value = Value::from_json(text).map_err(|error| invalid(format!("the variables are not JSON: {error}")))?;
    let not_an_object = || invalid(format!("the variables must be a JSON object, found {}", value.kind()));
    value.as_map().cloned().ok_or_else(not_an_object)
}

pub(super) async fn retry(Path(id): Path<String>, posted: Posted) -> PageResult {
    let visitor = &posted.visitor;
    require_admin(visitor)?;
    let (id, typed) = (path_id(&id)?, posted.get("values").unwrap_or_default());
    let (engine, text) = (once::engine(&posted), typed.to_owned());
    match visitor.app.run(move || engine.retry(Retry::new(id).values(read_values(&text)?))).await {
        Ok(instance) => Ok(go_to_instance(instance.id)),
        Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::Conflict) => Err(error.into()),
        Err(error) => Ok(refused(visitor, "Retry an incident", &error, form(visitor, id, typed))),
    }
}
