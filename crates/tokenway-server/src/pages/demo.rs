//! What only the demo has: becoming any sample user without a password, and hints on whose turn it is.

use maud::{Markup, html};
use tokenway::{AccountKind, Engine, Start, TaskQuery};

use super::{PageResult, Posted, Visitor, frame, no_such_page, session};
use crate::App;

#[derive(Debug, Clone)]
pub(super) struct Person {
    id: String,
    name: String,
}

/// Everyone whom a visitor may become: nobody, outside the demo.
pub(super) fn people(app: &App) -> tokenway::Result<Vec<Person>> {
    if !app.demo {
        return Ok(Vec::new());
    }
    let humans = app.engine.accounts()?.into_iter().filter(|account| account.kind != AccountKind::Worker);
    humans.map(|account| Ok(Person { name: app.engine.display_name(&account.name)?, id: account.name })).collect()
}

pub(super) async fn welcome(app: &App, next: &str) -> PageResult {
    let shared = app.clone();
    let mut people = app.run(move || people(&shared)).await?;
    people.sort_by_key(|person| (person.id != "host", person.id == "admin"));
    let content = html! {
        h1 { "Welcome to the demo" }
        p { "Choose who to be. There is no password, and you can switch at the top of any page." }
        p.muted { "To play Colonel Blotto, begin as the host and start a game between Anna and Boris." }
        p.muted { "For Greed, begin as Anna and give the players as anna and boris." }
        form.people method="post" action="/sign-in" {
            input type="hidden" name="next" value=(next);
            @for person in &people {
                button.button.primary[person.id == "host"] name="user" value=(person.id) { (person.name) }
            }
        }
    };
    Ok(frame::bare("Welcome", content))
}

pub(super) async fn switch(posted: Posted) -> PageResult {
    let visitor = &posted.visitor;
    if !visitor.app.demo {
        return Err(no_such_page());
    }
    let user = posted.get("user").or(posted.get("turn")).unwrap_or_default();
    let response = enter(&visitor.app, user, session::local(posted.get("next"))).await?;
    visitor.ask(|visitor| visitor.app.engine.sign_out(&visitor.session)).await?;
    Ok(response)
}

/// Opens a session for the user, and goes to the page if they may see it.
pub(super) async fn enter(app: &App, user: &str, next: &str) -> PageResult {
    let (operator, user, wanted) = (app.engine.clone(), user.to_owned(), next.to_owned());
    let opened = app.run(move || {
        let token = operator.open_session(&user)?;
        let (account, engine) = operator.resume_session(&token)?;
        Ok((token, may_see(&engine, account.kind, &wanted)))
    });
    let (token, stays) = opened.await?;
    Ok(session::redirect(app, Some(&token), if stays { next } else { "/" }))
}

fn may_see(engine: &Engine, kind: AccountKind, address: &str) -> bool {
    let path: Vec<&str> = address.split('?').next().unwrap_or_default().split('/').skip(1).collect();
    match path[..] {
        ["" | "start" | "instances"] => true,
        ["start", process] => engine.preview_start(Start::new(process)).is_ok(),
        ["tasks", id] => id.parse().and_then(|id| engine.task(id)).is_ok(),
        ["instances", id] => id.parse().and_then(|id| engine.instance(id)).is_ok(),
        ["admin", ..] => kind == AccountKind::Admin,
        _ => false,
    }
}

pub(super) fn switcher(visitor: &Visitor) -> Markup {
    html! {
        form #switch.switch method="post" action="/switch-user" {
            (visitor.csrf_field())
            input type="hidden" name="next" value=(visitor.address);
            label.muted for="switch-user" { "Demo user" }
            select #switch-user name="user" autocomplete="off" {
                @for person in &visitor.people {
                    option value=(person.id) selected[person.id == visitor.account.name] { (person.name) }
                }
            }
            button.button { "Switch" }
        }
    }
}

/// The other people who have one of these tasks to do.
pub(super) fn whose_turn(visitor: &Visitor, tasks: &TaskQuery) -> tokenway::Result<Vec<Person>> {
    let mut found = Vec::new();
    for person in visitor.people.iter().filter(|person| person.id != visitor.account.name) {
        if !visitor.app.engine.as_user(&person.id).tasks(tasks.clone().limit(1))?.is_empty() {
            found.push(person.clone());
        }
    }
    Ok(found)
}

pub(super) fn turn_buttons(visitor: &Visitor, people: &[Person]) -> Markup {
    html! {
        @if !people.is_empty() {
            form.row.turns method="post" action="/switch-user" {
                (visitor.csrf_field())
                input type="hidden" name="next" value=(visitor.address);
                span.muted { "Whose turn it is:" }
                @for person in people {
                    button.button name="turn" value=(person.id) title={ "Continue as " (person.name) } {
                        (person.name) " →"
                    }
                }
            }
        }
    }
}
