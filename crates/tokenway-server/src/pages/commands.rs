//! Pages that have several small forms, each for one command. They post to the page itself, which shows a refusal
//! above what was typed.

use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use tokenway::{Engine, Error, ErrorCode};

use super::form::{People, Typed, once, picker};
use super::parts::sentence;
use super::visitor::first;
use super::{PageResult, Posted, Visitor};

/// Names the form that was sent.
const COMMAND: &str = "command";

/// What was sent to a page, and what came of it. Empty when the page is only being opened.
#[derive(Default)]
pub(super) struct Sent {
    fields: Vec<(String, String)>,
    refusal: Option<Error>,
    result: Option<Markup>,
}

pub(super) enum Done {
    /// Opens the same page again.
    Stay,
    GoTo(String),
    /// For a result that cannot be looked up later, such as a new key.
    Show(Markup),
}

type Run = fn(&Visitor, &Engine, &Sent) -> tokenway::Result<Done>;
type Render = fn(&Visitor, &Sent) -> tokenway::Result<Response>;

pub(super) async fn show(visitor: Visitor, render: Render) -> PageResult {
    Ok(visitor.ask(move |visitor| render(visitor, &Sent::default())).await?)
}

/// `run` gets a handle on which its one command is safe to repeat.
pub(super) async fn submit(posted: Posted, run: Run, render: Render) -> PageResult {
    let engine = once::engine(&posted);
    let sent = Sent { fields: posted.fields.clone(), ..Sent::default() };
    let answer = posted.visitor.ask(move |visitor| {
        let typed = Typed::new(sent.fields.clone());
        if typed.is_search() {
            return picker::offer_anyone(&visitor.engine, &typed);
        }
        match run(visitor, &engine, &sent) {
            Ok(Done::Stay) => Ok(Redirect::to(&visitor.address).into_response()),
            Ok(Done::GoTo(address)) => Ok(Redirect::to(&address).into_response()),
            Ok(Done::Show(result)) => render(visitor, &Sent { result: Some(result), ..Sent::default() }),
            Err(error) if crate::status(&error).is_server_error() => Err(error),
            Err(error) => {
                let status = crate::status(&error);
                Ok((status, render(visitor, &Sent { refusal: Some(error), ..sent })?).into_response())
            }
        }
    });
    Ok(answer.await?)
}

/// One of a page's forms.
pub(super) fn form(visitor: &Visitor, command: &str, content: Markup) -> Markup {
    html! {
        form.command method="post" action=(visitor.address) {
            (visitor.csrf_field())
            (once::field())
            input type="hidden" name=(COMMAND) value=(command);
            (content)
        }
    }
}

/// A form that is only a button, for one row of a list.
pub(super) fn row_button(visitor: &Visitor, command: &str, id: &str, label: &str) -> Markup {
    form(visitor, command, html! { input type="hidden" name="id" value=(id); button.button { (label) } })
}

pub(super) fn unknown_command() -> Error {
    Error::new(ErrorCode::InvalidInput, "this page has no such form")
}

impl Sent {
    pub fn command(&self) -> &str {
        self.text(COMMAND)
    }

    /// Exactly as it was typed.
    pub fn text(&self, name: &str) -> &str {
        first(&self.fields, name).unwrap_or_default()
    }

    /// The id of the person whom a picker names.
    pub fn person(&self, engine: &Engine, name: &str) -> tokenway::Result<String> {
        let typed = self.text(name);
        match People::load(engine)?.resolve(typed) {
            Ok(id) => Ok(id.to_owned()),
            Err(why) => Err(Error::new(ErrorCode::InvalidInput, format!("“{typed}” {why}"))),
        }
    }

    pub fn outcome(&self) -> Markup {
        html! {
            @if let Some(refusal) = &self.refusal { p.error.summary role="alert" { (sentence(refusal.message())) } }
            @if let Some(result) = &self.result { div.notice role="status" { (result) } }
        }
    }

    /// A labelled input of an HTML `kind`, which holds what was typed into it before a refusal.
    pub fn input(&self, kind: &str, name: &str, label: &str) -> Markup {
        html! {
            .field {
                label for=(name) { (label) }
                input id=(name) type=(kind) name=(name) value=(self.text(name)) required autocomplete="off"
                    autocapitalize="none";
            }
        }
    }

    pub fn picker(&self, name: &str, label: &str) -> Markup {
        html! {
            .field {
                label for=(name) { (label) }
                .picker {
                    input id=(name) name=(name) value=(self.text(name)) required placeholder="Type a name"
                        autocomplete="off";
                }
            }
        }
    }
}
