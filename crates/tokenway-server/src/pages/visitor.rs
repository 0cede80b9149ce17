//! Who is asking for a page, and whether what they post came from our own pages.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, header};
use axum::response::Response;
use maud::{Markup, html};
use sha2::{Digest, Sha256};
use tokenway::{Account, AccountKind, Engine, Error, ErrorCode};

use super::demo::{self, Person, Window};
use super::form::Notation;
use super::{PageError, PageResult, frame, session};
use crate::shares::Share;
use crate::{App, body};

/// No field of a process's form can have this name.
pub(super) const CSRF_FIELD: &str = "csrf-token";

pub(super) const MOST_FIELDS: usize = 20_000;

/// Someone who is signed in.
#[derive(Clone)]
pub(crate) struct Visitor {
    /// Has exactly this account's rights.
    pub engine: Engine,
    pub account: Account,
    pub(super) app: App,
    pub(super) display_name: String,
    pub(super) notation: Notation,
    pub(super) session: String,
    /// The path and query that were asked for.
    pub(super) address: String,
    /// Whom the demo can switch to. Empty outside it.
    pub(super) people: Vec<Person>,
    /// Who the demo's window is. Nobody outside it.
    pub(super) window: Window,
}

impl Visitor {
    pub fn page(&self, title: &str, content: Markup) -> Response {
        frame::signed_in(self, title, content)
    }

    pub fn csrf_field(&self) -> Markup {
        html! { input type="hidden" name=(CSRF_FIELD) value=(self.csrf_token()); }
    }

    pub fn check_csrf(&self, token: &str) -> PageResult<()> {
        // Digests are compared, so the time that it takes says nothing about the token.
        if Sha256::digest(token) == Sha256::digest(self.csrf_token()) {
            return Ok(());
        }
        Err(Error::new(ErrorCode::Forbidden, "this form is from another session; open its page again").into())
    }

    /// Whether the token is from a page of this person, in any session. It proves less than [`Self::check_csrf`].
    pub(super) fn check_same_person(&self, token: &str) -> PageResult<()> {
        if token.starts_with(&digest(&self.account.name)) {
            return Ok(());
        }
        Err(Error::new(ErrorCode::Forbidden, "this form is somebody else's; open its page again").into())
    }

    /// Marks the person and the session. Derived, not stored, so that every server agrees on it.
    fn csrf_token(&self) -> String {
        digest(&self.account.name) + &digest(&format!("tokenway csrf {}", self.session))
    }

    /// An address that stays this visitor's, also when the demo shows it in somebody else's window.
    pub(super) fn own_address(&self, address: &str) -> String {
        if self.app.demo { self.window.address_for(address, &self.account.name) } else { address.to_owned() }
    }

    pub(super) fn is_admin(&self) -> bool {
        self.account.kind == AccountKind::Admin
    }

    /// The view of a plain user, since an admin's own handle lists everybody's tasks and instances.
    pub(super) fn personal(&self) -> Engine {
        if self.is_admin() { self.engine.as_user(&self.account.name) } else { self.engine.clone() }
    }

    /// Makes engine calls for this visitor, off the runtime's threads.
    pub(super) async fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Visitor) -> tokenway::Result<T> + Send + 'static,
    ) -> tokenway::Result<T> {
        let visitor = self.clone();
        self.app.run(move || work(&visitor)).await
    }
}

impl FromRequestParts<App> for Visitor {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> PageResult<Self> {
        let notation = Notation::of_request(&parts.headers);
        let is_reading = matches!(parts.method, Method::GET | Method::HEAD);
        if !is_reading {
            check_origin(&parts.headers)?;
        }
        let address = parts.uri.path_and_query().map_or("/", |address| address.as_str()).to_owned();
        // A task's or a start's form is posted to its own page. Other forms have none to return to.
        let is_page = is_reading || parts.uri.path().split('/').count() == 3;
        let sign_in = PageError::SignIn(if is_page { address.clone() } else { "/".to_owned() });
        let window = if app.demo { Window::of(parts) } else { Window::default() };
        let cookie = session::token(&parts.headers);
        if cookie.is_none() && window.user.is_none() {
            return Err(sign_in);
        }
        let shared = app.clone();
        let resumed = app.run(move || {
            let session = match &window.user {
                Some(user) => demo::session_of(&shared, user)?,
                None => cookie.unwrap_or_default(),
            };
            let (account, engine) = shared.engine.resume_session(&session)?;
            let display_name = engine.display_name(&account.name).unwrap_or_else(|_| account.name.clone());
            let app = shared.for_account(&account.name);
            Ok(Self {
                engine,
                account,
                display_name,
                notation,
                session,
                address,
                people: demo::people(&app)?,
                window,
                app,
            })
        });
        match resumed.await {
            Ok(visitor) if app.demo && demo::lacks_a_person(parts) => {
                Err(PageError::Moved(visitor.own_address(session::local(Some(&visitor.address)))))
            }
            Ok(visitor) => Ok(visitor),
            Err(error) if matches!(error.code(), ErrorCode::Unauthenticated | ErrorCode::NotFound) => Err(sign_in),
            Err(error) => Err(error.into()),
        }
    }
}

/// A form that a visitor posted from one of our pages.
pub(crate) struct Posted {
    pub visitor: Visitor,
    pub fields: Vec<(String, String)>,
    _room: Share,
}

impl Posted {
    pub fn get(&self, name: &str) -> Option<&str> {
        first(&self.fields, name)
    }
}

impl FromRequest<App> for Posted {
    type Rejection = PageError;

    async fn from_request(request: Request, app: &App) -> PageResult<Self> {
        let (mut parts, body) = request.into_parts();
        let visitor = Visitor::from_request_parts(&mut parts, app).await?;
        let request = Request::from_parts(parts, body);
        let (fields, room) = if body::is_multipart(&request) {
            super::files::read_fields(&visitor, request).await?
        } else {
            read_fields(&visitor.app, request).await?
        };
        let posted = Self { visitor, fields, _room: room };
        posted.visitor.check_csrf(posted.get(CSRF_FIELD).unwrap_or_default())?;
        Ok(posted)
    }
}

pub(super) async fn read_fields(app: &App, request: Request) -> PageResult<(Vec<(String, String)>, Share)> {
    let (body, room) = body::read(app, request).await?;
    let fields: Vec<_> = form_urlencoded::parse(&body).into_owned().take(MOST_FIELDS + 1).collect();
    if fields.len() > MOST_FIELDS {
        return Err(too_many_fields().into());
    }
    Ok((fields, room))
}

pub(super) fn too_many_fields() -> Error {
    Error::new(ErrorCode::Limit, format!("a form may hold at most {MOST_FIELDS} values"))
}

pub(super) fn first<'a>(fields: &'a [(String, String)], name: &str) -> Option<&'a str> {
    fields.iter().find(|(found, _)| found == name).map(|(_, value)| value.as_str())
}

/// Refuses what a browser posts for another site. A client that sends neither header is no browser.
pub(super) fn check_origin(headers: &HeaderMap) -> PageResult<()> {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let is_ours = match (text("sec-fetch-site"), text(header::ORIGIN.as_str())) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => origin.split_once("://").is_some_and(|(_, host)| Some(host) == text("host")),
        (None, None) => true,
    };
    if is_ours { Ok(()) } else { Err(Error::new(ErrorCode::Forbidden, "this form was sent from another site").into()) }
}

/// 128 bits of SHA-256, in hexadecimal.
pub(super) fn digest(text: &str) -> String {
    Sha256::digest(text).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}
