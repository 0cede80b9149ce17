//! Actions: the buttons on an instance's page, such as Withdraw, and the page of one that has a form.

use axum::extract::Path;
use axum::response::IntoResponse;
use maud::{Markup, html};
use tokenway::{Action, Error, ErrorCode, InstanceId};

use super::form::{Filled, Target, Typed, is_about_the_form, picker};
use super::parts::{go_to_instance, path_id, title_of};
use super::visitor::digest;
use super::{PageResult, Posted, Visitor};

/// One card for each action that the visitor may fire as themselves.
pub(super) fn cards(visitor: &Visitor, instance: InstanceId) -> tokenway::Result<Markup> {
    let mut cards = Vec::new();
    for action in visitor.personal().actions(instance).or_else(none_for_outsiders)? {
        let node = percent_encoding::utf8_percent_encode(&action.node, percent_encoding::NON_ALPHANUMERIC);
        let address = visitor.own_address(&format!("/instances/{instance}/actions/{node}"));
        let form = filled(visitor, instance, &action, Typed::default(), None)?.render_embedded(visitor, &address);
        cards.push(html! {
            div.action id={ "action-" (digest(&action.node)) } data-keep=(digest(&format!("{action:?}"))) {
                p.notice.closed role="status" hidden { "This can no longer be done. What you typed is still here." }
                @if action.form.fields.is_empty() && action.form.show.is_empty() {
                    (form)
                } @else {
                    details { summary.button { (action.name) "…" } .card { (form) } }
                }
            }
        });
    }
    Ok(html! { @for card in cards { (card) } })
}

/// An admin can look at an instance in which they take no part.
fn none_for_outsiders(error: Error) -> tokenway::Result<Vec<Action>> {
    if error.code() == ErrorCode::NotFound { Ok(Vec::new()) } else { Err(error) }
}

pub(super) async fn show(visitor: Visitor, Path((id, node)): Path<(String, String)>) -> PageResult {
    page(&visitor, path_id(&id)?, node, Typed::default(), None).await
}

pub(super) async fn submit(Path((id, node)): Path<(String, String)>, posted: Posted) -> PageResult {
    let (id, visitor) = (path_id(&id)?, &posted.visitor);
    let (target, typed) = (Target::Action(id, node.clone()), Typed::new(posted.fields.clone()));
    if typed.is_search() {
        return Ok(visitor.ask(move |visitor| picker::offer_for_field(visitor, &target, &typed)).await?);
    }
    if !typed.is_final() {
        return page(visitor, id, node, typed, None).await;
    }
    let given = typed.clone();
    match visitor.ask(move |visitor| target.submit(visitor, &given)).await {
        Ok(_) => Ok(go_to_instance(id)),
        Err(error) if is_about_the_form(&error) => page(visitor, id, node, typed, Some(error)).await,
        Err(error) => Err(error.into()),
    }
}

async fn page(visitor: &Visitor, id: InstanceId, node: String, typed: Typed, refusal: Option<Error>) -> PageResult {
    let answer = visitor.ask(move |visitor| {
        let Some(action) = visitor.engine.actions(id)?.into_iter().find(|action| action.node == node) else {
            return Err(refusal.unwrap_or_else(|| Error::new(ErrorCode::Conflict, "you cannot do this now")));
        };
        let form = filled(visitor, id, &action, typed, refusal)?;
        let content = html! {
            p.crumb { a href={ "/instances/" (id) } { (title_of(&visitor.engine.instance(id)?)) } }
            h1 { (action.name) }
            .card.sheet { (form.render(visitor)) }
        };
        Ok((form.status(), visitor.page(&action.name, content)).into_response())
    });
    Ok(answer.await?)
}

fn filled(
    visitor: &Visitor,
    instance: InstanceId,
    action: &Action,
    typed: Typed,
    refusal: Option<Error>,
) -> tokenway::Result<Filled> {
    let form = Filled::new(visitor, Target::Action(instance, action.node.clone()), &action.form, typed, refusal)?;
    Ok(form.named(&action.name))
}
