//! A process's instances on older versions: which could move to the latest, why the others cannot, and moving them.

use std::collections::BTreeMap;

use axum::response::Response;
use maud::{Markup, html};
use tokenway::{Engine, ErrorCode, InstanceId, InstanceQuery, Migrate, Migrated, Status};

use super::{instance_path, invalid, page, require_admin};
use crate::pages::commands::{self, Done, Sent};
use crate::pages::parts::{query, sentence, title_of, with_query};
use crate::pages::{PAGE, PageResult, Posted, Visitor};

/// How many instances are named for each reason.
const EXAMPLES: usize = 5;

pub(super) fn address(process: &str) -> String {
    with_query("/admin/versions", "process", process)
}

pub(super) async fn show(visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    commands::show(visitor, render).await
}

pub(super) async fn submit(posted: Posted) -> PageResult {
    require_admin(&posted.visitor)?;
    commands::submit(posted, migrate, render).await
}

/// For a version that has just been deployed, so that every running instance is on an older one.
pub(super) fn notice(engine: &Engine, process: &str) -> Markup {
    let running = InstanceQuery::new().process(process).status(Status::Running).limit(PAGE + 1);
    // The deployment stands even if they cannot be counted.
    let count = engine.instances(running).map_or(0, |instances| instances.len());
    html! {
        @if count > 0 {
            " Running instances on older versions: " @if count > PAGE { "over " (PAGE) } @else { (count) } ". "
            a href=(address(process)) { "See which can move" } "."
        }
    }
}

fn process(visitor: &Visitor) -> tokenway::Result<String> {
    query(&visitor.address, "process").ok_or_else(|| invalid("the address names no process"))
}

/// The migration that the address describes.
fn request(visitor: &Visitor) -> tokenway::Result<Migrate> {
    let mut request = Migrate::new(process(visitor)?);
    let renamed = query(&visitor.address, "map").unwrap_or_default();
    for pair in renamed.split(',').filter(|pair| !pair.trim().is_empty()) {
        let (old, new) = pair.split_once('=').ok_or_else(|| invalid(format!("write `{}` as old=new", pair.trim())))?;
        request = request.map(old.trim(), new.trim());
    }
    Ok(request)
}

/// To the version that the page was about, although another may have been deployed since.
fn migrate(visitor: &Visitor, engine: &Engine, sent: &Sent) -> tokenway::Result<Done> {
    let version = sent.text("version").parse().map_err(|_| invalid("the form names no version"))?;
    if visitor.engine.process(&process(visitor)?)?.version != version {
        return Err(invalid("a newer version has been deployed meanwhile, so look at what follows again"));
    }
    let Migrated { migrated, refused, .. } =
        engine.migrate(request(visitor)?.to(version).reason(sent.text("reason")))?;
    Ok(Done::Show(html! { "Moved to version " (version) ": " (migrated.len()) ". Refused: " (refused.len()) "." }))
}

fn render(visitor: &Visitor, sent: &Sent) -> tokenway::Result<Response> {
    let process = visitor.engine.process(&process(visitor)?)?;
    let trial = match request(visitor).and_then(|request| visitor.engine.migrate(request.dry_run(true))) {
        Err(error) if error.code() == ErrorCode::InvalidInput => {
            html! { p.error.summary role="alert" { (sentence(error.message())) } }
        }
        trial => describe(visitor, &trial?, process.version, sent),
    };
    let content = html! {
        p.muted.byline { "The latest is version " (process.version) "." }
        (sent.outcome())
        (trial)
        form.card method="get" action="/admin/versions" {
            input type="hidden" name="process" value=(process.process);
            .field {
                label for="map" { "Renamed nodes" }
                input #map name="map" value=[query(&visitor.address, "map")] placeholder="old=new, check=review"
                    autocapitalize="none" spellcheck="false";
                p.hint { "Other nodes are matched by their ids." }
            }
            button.button { "Look again" }
        }
    };
    Ok(page(visitor, &format!("Older instances of {}", process.name), content))
}

fn describe(visitor: &Visitor, Migrated { migrated, refused, .. }: &Migrated, version: u32, sent: &Sent) -> Markup {
    let mut by_reason: BTreeMap<&str, Vec<InstanceId>> = BTreeMap::new();
    for refusal in refused {
        by_reason.entry(&refusal.reason).or_default().push(refusal.instance);
    }
    let confirmation = html! {
        input type="hidden" name="version" value=(version);
        (sent.input("text", "reason", "Reason, for the history"))
        button #submit.button.primary { "Move them to version " (version) }
    };
    html! {
        @if migrated.is_empty() && refused.is_empty() { p.card.empty { "No running instance is on an older version." } }
        @if !migrated.is_empty() {
            section.card {
                h2 { "Can move: " (migrated.len()) }
                (examples(visitor, migrated))
                (commands::form(visitor, "migrate", confirmation))
            }
        }
        @for (reason, instances) in by_reason.iter().take(PAGE) {
            section.card {
                h2 { "Cannot move: " (instances.len()) }
                p.prose { (sentence(reason)) }
                (examples(visitor, instances))
            }
        }
        @if by_reason.len() > PAGE { p.muted { "There are " (by_reason.len() - PAGE) " more reasons." } }
    }
}

fn examples(visitor: &Visitor, instances: &[InstanceId]) -> Markup {
    html! {
        ul.list {
            @for &id in instances.iter().take(EXAMPLES) {
                @let title = visitor.engine.instance(id).map_or_else(|_| id.to_string(), |found| title_of(&found));
                li { a href=(instance_path(id)) { (title) } }
            }
            @if instances.len() > EXAMPLES { li.muted { "And " (instances.len() - EXAMPLES) " more." } }
        }
    }
}
