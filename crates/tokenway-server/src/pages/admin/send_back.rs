//! Sending an instance back: a choice among the places that are safe, and then the result, before it is confirmed.

use axum::response::Response;
use maud::{Markup, html};
use tokenway::{Engine, InstanceId, Move};

use super::{instance_path, invalid, page, require_admin};
use crate::pages::commands::{self, Done, Sent};
use crate::pages::parts::{parsed_query, query, sentence, title_of, with_query};
use crate::pages::{PageResult, Posted, Visitor};

pub(super) fn address(instance: InstanceId) -> String {
    format!("/admin/send-back?instance={instance}")
}

pub(super) async fn show(visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    commands::show(visitor, render).await
}

pub(super) async fn submit(posted: Posted) -> PageResult {
    require_admin(&posted.visitor)?;
    commands::submit(posted, send_back, render).await
}

fn instance(visitor: &Visitor) -> tokenway::Result<InstanceId> {
    parsed_query(&visitor.address, "instance")?.ok_or_else(|| invalid("the address names no instance"))
}

fn send_back(visitor: &Visitor, engine: &Engine, sent: &Sent) -> tokenway::Result<Done> {
    let to = query(&visitor.address, "to").ok_or_else(|| invalid("choose where to send it back to"))?;
    let id = instance(visitor)?;
    engine.move_tokens(Move::new(id).to(to).reason(sent.text("reason")))?;
    Ok(Done::GoTo(instance_path(id)))
}

fn render(visitor: &Visitor, sent: &Sent) -> tokenway::Result<Response> {
    let (engine, id) = (&visitor.engine, instance(visitor)?);
    let places = engine.places_to_send_back(id)?;
    let chosen = query(&visitor.address, "to").filter(|node| places.contains(node));
    // A process that is too large to draw has its ids shown.
    let diagrams = engine.draw(id).unwrap_or_default();
    let name_of = |place: &str| {
        let mut nodes = diagrams.iter().filter(|level| level.instance == Some(id)).flat_map(|level| &level.nodes);
        nodes.find(|node| node.node == place).map_or(place.to_owned(), |node| node.label.clone())
    };
    let content = html! {
        p.byline { a href=(instance_path(id)) { (title_of(&engine.instance(id)?)) } }
        (sent.outcome())
        .columns {
            section.card {
                h2 { "Where to" }
                p.muted {
                    @if places.is_empty() { "It has done no step that it can safely be sent back to." }
                    @else { "These are the steps that it has done, and from which it can neither deadlock nor double up." }
                }
                .row {
                    @for place in &places {
                        @let is_chosen = chosen.as_ref() == Some(place);
                        a.button.primary[is_chosen] href=(with_query(&visitor.address, "to", place))
                            aria-current=[is_chosen.then_some("true")] { (name_of(place)) }
                    }
                }
            }
            @if let Some(place) = &chosen { (result(visitor, Move::new(id).to(place), sent)?) }
        }
    };
    Ok(page(visitor, "Send it back", content))
}

fn result(visitor: &Visitor, request: Move, sent: &Sent) -> tokenway::Result<Markup> {
    let tokens = visitor.engine.preview_move(request)?;
    let confirmation = html! {
        p.muted { "Its variables stay as they are, and nothing that was done is undone." }
        (sent.input("text", "reason", "Reason, for the history"))
        button #submit.button.primary { "Send it back" }
    };
    Ok(html! {
        section.card {
            h2 { "The result" }
            @if tokens.is_empty() { p { "It would run to its end at once." } }
            ul.list {
                @for token in tokens.iter().take(crate::pages::PAGE) {
                    li data-token-node=(token.node) { div { b { (token.label) } p { (sentence(&token.explanation)) } } }
                }
            }
            (commands::form(visitor, "send-back", confirmation))
        }
    })
}
