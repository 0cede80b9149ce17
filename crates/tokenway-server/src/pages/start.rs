//! Choosing a process, and its start form.

use axum::extract::Path;
use axum::response::IntoResponse;
use maud::html;
use tokenway::Error;

use super::form::{Filled, Target, Typed, is_about_the_form, picker};
use super::parts::go_to_instance;
use super::{PageResult, Posted, Visitor};

pub(super) async fn list(visitor: Visitor) -> PageResult {
    let mut processes = visitor.ask(|visitor| visitor.personal().processes()).await?;
    processes.retain(|process| process.startable);
    let content = html! {
        h1 { "Start a process" }
        @if processes.is_empty() {
            .card.empty {
                h2 { "There is nothing for you to start" }
                p { "A process is listed here once an admin has deployed it, if your group may start it." }
            }
        }
        .tiles {
            @for process in &processes {
                a.card.tile href={ "/start/" (process.process) } {
                    h2 { (process.name) }
                    @if let Some(description) = &process.description { p.muted { (description) } }
                }
            }
        }
    };
    Ok(visitor.page("Start a process", content))
}

pub(super) async fn show(visitor: Visitor, Path(key): Path<String>) -> PageResult {
    page(&visitor, key, Typed::default(), None).await
}

pub(super) async fn submit(Path(key): Path<String>, Posted { visitor, fields, .. }: Posted) -> PageResult {
    let (target, typed) = (Target::Start(key.clone()), Typed::new(fields));
    if typed.is_search() {
        return Ok(visitor.ask(move |visitor| picker::offer_for_field(visitor, &target, &typed)).await?);
    }
    if !typed.is_final() {
        return page(&visitor, key, typed, None).await;
    }
    let given = typed.clone();
    let started = visitor.ask(move |visitor| target.submit(visitor, &given));
    match started.await {
        Ok(instance) => Ok(go_to_instance(instance.id)),
        Err(error) if is_about_the_form(&error) => page(&visitor, key, typed, Some(error)).await,
        Err(error) => Err(error.into()),
    }
}

async fn page(visitor: &Visitor, key: String, typed: Typed, refusal: Option<Error>) -> PageResult {
    let read = visitor.ask(move |visitor| {
        let target = Target::Start(key.clone());
        let blank = target.blank_form(&visitor.engine)?;
        Ok((visitor.engine.process(&key)?, Filled::new(visitor, target, &blank, typed, refusal)?))
    });
    let (process, form) = read.await?;
    let content = html! {
        p.crumb { a href="/start" { "Start a process" } }
        h1 { (process.name) }
        .card.sheet {
            @if let Some(description) = &process.description { p.prose { (description) } }
            (form.render(visitor))
        }
    };
    Ok((form.status(), visitor.page(&process.name, content)).into_response())
}
