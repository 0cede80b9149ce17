//! What only the demo has: becoming any sample user without a password, and hints on whose turn it is.

mod window;

use maud::{Markup, html};
use tokenway::{AccountKind, Engine, Start, TaskQuery};

pub use window::Sessions;
pub(super) use window::{Window, lacks_a_person};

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
        p.muted { "For Greed, begin as Anna and pick two or more players." }
        p.muted { "You can play all sides on a game's page, or be somebody else in each window." }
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
    enter(&visitor.app, &visitor.window, user, session::local(posted.get("next"))).await
}

/// Makes the window this user's, and goes to the page if they may see it. The cookie is for windows opened later.
pub(super) async fn enter(app: &App, window: &Window, user: &str, next: &str) -> PageResult {
    let (shared, name, wanted) = (app.clone(), user.to_owned(), next.to_owned());
    let opened = app.run(move || {
        let token = session_of(&shared, &name)?;
        let (account, engine) = shared.engine.resume_session(&token)?;
        Ok((token, may_see(&engine, account.kind, &wanted)))
    });
    let (token, stays) = opened.await?;
    Ok(session::redirect(app, Some(&token), &window.address_for(if stays { next } else { "/" }, user)))
}

pub(super) fn session_of(app: &App, user: &str) -> tokenway::Result<String> {
    app.shared.demo_sessions.token_of(&app.engine, user)
}

/// The same request, as another person would have made it.
pub(super) fn visit_as(visitor: &Visitor, person: &Person) -> tokenway::Result<Visitor> {
    let session = session_of(&visitor.app, &person.id)?;
    let (account, engine) = visitor.app.engine.resume_session(&session)?;
    Ok(Visitor { engine, account, session, display_name: person.name.clone(), ..visitor.clone() })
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
                span.muted { "Continue as" }
                @for person in people {
                    button.button name="turn" value=(person.id) title={ "Continue as " (person.name) } {
                        (person.name) " →"
                    }
                }
            }
        }
    }
}

/// Changes between playing all sides in this window, and only one's own.
pub(super) fn sides_link(visitor: &Visitor) -> Markup {
    let other_way = Window { is_alone: !visitor.window.is_alone, ..visitor.window.clone() };
    html! {
        a.muted href=(other_way.address_for(&visitor.address, &visitor.account.name)) {
            @if other_way.is_alone { "Show only my own tasks" } @else { "Play all sides here" }
        }
    }
}
