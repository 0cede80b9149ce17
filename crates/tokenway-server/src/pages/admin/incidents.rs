//! Open incidents, and retrying them.

use axum::extract::Path;
use axum::response::Response;
use maud::{Markup, html};
use tokenway::{
    ErrorCode, Incident, IncidentId, IncidentKind, IncidentQuery, Retry, RetryAll, Timestamp, Value, Values,
};

use super::{filter, instance_path, invalid, page, process_filter, reason_field, refused, require_admin};
use crate::pages::form::once;
use crate::pages::parts::{go_to_instance, moment, pager, parsed_query, path_id, sentence, title_of};
use crate::pages::{PAGE, PageResult, Posted, Visitor};

pub(super) async fn list(visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    Ok(visitor.ask(render).await?)
}

fn render(visitor: &Visitor) -> tokenway::Result<Response> {
    let after = parsed_query(&visitor.address, "after")?;
    let (process, node) = (filter(visitor, "process"), filter(visitor, "node"));
    let mut query = after.into_iter().fold(IncidentQuery::new().limit(PAGE + 1), IncidentQuery::after);
    if let Some(process) = &process {
        query = query.process(process);
    }
    if let Some(node) = &node {
        query = query.node(node);
    }
    let mut incidents = visitor.engine.incidents(query)?;
    let pages = pager(visitor, &mut incidents, |incident| incident.id.to_string());
    let content = html! {
        form.row method="get" action="/admin/incidents" {
            (process_filter(visitor, &visitor.engine.processes()?))
            input name="node" value=[&node] aria-label="Node" placeholder="Any node" autocapitalize="none";
            button.button { "Show" }
        }
        @if !incidents.is_empty() { (retry_all_form(visitor, process.as_deref(), node.as_deref())) } @else {
            p.card.empty {
                @if after.is_some() {
                    "There are no more incidents."
                } @else if process.is_some() || node.is_some() {
                    "No incident matches."
                } @else {
                    "There are no incidents."
                }
                " When a step fails, its token stops and is listed here until you retry it."
            }
        }
        @for incident in &incidents { section.card { (describe(visitor, incident)) } }
        (pages)
    };
    Ok(page(visitor, "Incidents", content))
}

fn retry_all_form(visitor: &Visitor, process: Option<&str>, node: Option<&str>) -> Markup {
    html! {
        details.card {
            summary { "Retry them all…" }
            form method="post" action="/admin/incidents/retry" {
                (visitor.csrf_field())
                (once::field())
                input type="hidden" name="process" value=[process];
                input type="hidden" name="node" value=[node];
                p {
                    "This retries every open incident"
                    @if let Some(process) = process { " of " code { (process) } }
                    @if let Some(node) = node { " at " code { (node) } }
                    " once, also those on other pages."
                }
                (reason_field("reason-for-all", ""))
                button.button.primary { "Retry all" }
            }
        }
    }
}

pub(super) async fn retry_all(posted: Posted) -> PageResult {
    let visitor = &posted.visitor;
    require_admin(visitor)?;
    let mut request = RetryAll::new().reason(posted.get("reason").unwrap_or_default());
    if let Some(process) = posted.get("process").filter(|process| !process.is_empty()) {
        request = request.process(process);
    }
    if let Some(node) = posted.get("node").filter(|node| !node.is_empty()) {
        request = request.node(node);
    }
    let engine = once::engine(&posted);
    let outcome = visitor.app.run(move || engine.retry_all(request)).await?;
    let content = html! {
        section.card {
            p role="status" { "Retried: " (outcome.retried.len()) ". Stopped again: " (outcome.raised.len()) "." }
            @for refused in &outcome.refused { p.error { (sentence(&refused.reason)) } }
            p { a href="/admin/incidents" { "Back to the incidents" } }
        }
    };
    Ok(page(visitor, "Retry incidents", content))
}

/// The variables as the stopped token sees them, with those of its subprocess, item or task.
fn variables(visitor: &Visitor, incident: &Incident) -> Markup {
    let is_asked_for = crate::pages::instance::asks_for_secrets(visitor);
    if !is_asked_for && visitor.engine.may_hold_secrets(incident.instance).unwrap_or(true) {
        let address = crate::pages::instance::with_secrets(&instance_path(incident.instance));
        return html! {
            p.muted {
                "Its variables may hold secret answers. "
                a href={ (address) "#incident-" (incident.id) } { "Show its variables" }
            }
        };
    }
    html! {
        @match visitor.engine.incident_variables(incident.id) {
            Ok(values) if values.is_empty() => {}
            Ok(values) => details.field {
                summary { "Its variables" }
                @for (name, value) in &values { p { code { (name) " = " (shortened(value.to_json())) } } }
            },
            Err(error) => p.muted { (sentence(error.message())) },
        }
    }
}

/// A page lists many incidents, and a value may have megabytes.
fn shortened(text: String) -> String {
    const LONGEST: usize = 500;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// An incident's place and cause, with the form that retries it. It calls the engine.
pub(super) fn describe(visitor: &Visitor, incident: &Incident) -> Markup {
    if incident.kind == IncidentKind::Unreadable {
        return unreadable(visitor, incident);
    }
    let title = visitor.engine.instance(incident.instance).map(|instance| title_of(&instance));
    html! {
        p {
            span.badge.incident { (incident.kind) } " at " code { (incident.node) } " in "
            a href=(instance_path(incident.instance)) { (title.as_deref().unwrap_or("an instance")) }
            @if let Some(at) = raised_at(incident.id) { span.muted { " · " (moment(at)) } }
        }
        pre.pre.wrapped { (incident.message) }
        (variables(visitor, incident))
        (form(visitor, incident.id, "", ""))
    }
}

/// An id begins with the time of its making.
fn raised_at(incident: IncidentId) -> Option<Timestamp> {
    let (seconds, nanoseconds) = uuid::Uuid::from(incident).get_timestamp()?.to_unix();
    Some(Timestamp::from_unix_micros(i64::try_from(seconds).ok()? * 1_000_000 + i64::from(nanoseconds / 1000)))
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
                (reason_field(&format!("reason-{}", incident.id), ""))
                button.button.danger { "Cancel the instance by force" }
            }
        }
    }
}

fn form(visitor: &Visitor, incident: IncidentId, values: &str, reason: &str) -> Markup {
    let id = format!("values-{incident}");
    html! {
        form method="post" action={ "/admin/incidents/" (incident) "/retry" } {
            (visitor.csrf_field())
            (once::field())
            div.field {
                label for=(id) { "Variables to set first, as a JSON object (optional)" }
                input id=(id) type="text" name="values" value=(values) placeholder=r#"{"amount": 700}"# spellcheck="false";
            }
            (reason_field(&format!("reason-{incident}"), reason))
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
    let reason = posted.get("reason").unwrap_or_default().to_owned();
    let answer = visitor.ask(move |visitor| {
        // To the millisecond, like the time in an id.
        let began = Timestamp::from_unix_micros(visitor.engine.now().unix_micros() / 1000 * 1000);
        let instance = match read_values(&text)
            .and_then(|values| engine.retry(Retry::new(id).values(values).reason(&reason)))
        {
            Ok(instance) => instance,
            Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::Conflict) => return Err(error),
            Err(error) => return Ok(refused(visitor, "Retry an incident", &error, form(visitor, id, &text, &reason))),
        };
        let is_new = |incident: &&Incident| raised_at(incident.id).is_some_and(|at| at >= began);
        let Some(again) = instance.incidents.iter().find(is_new) else { return Ok(go_to_instance(instance.id)) };
        let content = html! {
            p.error.summary role="alert" { "It was retried, and has stopped again." }
            section.card { (describe(visitor, again)) }
        };
        Ok(page(visitor, "Retry an incident", content))
    });
    Ok(answer.await?)
}
