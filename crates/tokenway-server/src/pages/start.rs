//! Choosing a process, and its start form.

use axum::extract::Path;
use axum::response::IntoResponse;
use maud::html;
use tokenway::{Error, Start};

use super::form::{Filled, Typed, is_about_the_form};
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
    let typed = Typed::new(fields);
    if !typed.is_final() {
        return page(&visitor, key, typed, None).await;
    }
    let (start, given) = (Start::new(&key), typed.clone());
    let started = visitor.ask(move |Visitor { engine, .. }| {
        let form = engine.preview_start(start.clone())?.form;
        engine.start(start.values(given.values(&form)))
    });
    match started.await {
        Ok(instance) => Ok(go_to_instance(instance.id)),
        Err(error) if is_about_the_form(&error) => page(&visitor, key, typed, Some(error)).await,
        Err(error) => Err(error.into()),
    }
}

async fn page(visitor: &Visitor, key: String, typed: Typed, refusal: Option<Error>) -> PageResult {
    let read = visitor.ask(move |Visitor { engine, .. }| {
        let start = Start::new(&key);
        let values = typed.values(&engine.preview_start(start.clone())?.form);
        let form = engine.preview_start(start.values(values))?.form;
        Ok((engine.process(&key)?, Filled::new(engine, form, typed, refusal)?))
    });
    let (process, form) = read.await?;
    let content = html! {
        p.crumb { a href="/start" { "Start a process" } }
        h1 { (process.name) }
        .card.sheet {
            @if let Some(description) = &process.description { p.prose { (description) } }
            (form.render(visitor, &format!("/start/{}", process.process), "Start"))
        }
    };
    Ok((form.status(), visitor.page(&process.name, content)).into_response())
}
