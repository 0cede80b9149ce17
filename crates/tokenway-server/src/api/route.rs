//! One route. Its handler's signature, `(engine, input) -> reply`, says both how a request is read and how the route
//! is described. So an `Engine` method that takes a request is a handler as it is.

use std::sync::Arc;

use axum::extract::{FromRequestParts, RawPathParams, Request, State};
use axum::http::{HeaderMap, Method, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, MethodRouter, on};
use serde_json::Value as Json;
use tokenway::{Account, Engine, Error, ErrorCode, Result};

use super::input::{BadRequest, Input, Parts, invalid};
use super::openapi::{self, Takes};
use super::reply::{Reply, refusal};
use super::schema::Schemas;
use crate::shares::Share;
use crate::{App, body};

pub(super) const IDEMPOTENCY_KEY: &str = "Idempotency-Key";
pub(super) const LONGEST_IDEMPOTENCY_KEY: usize = 255;

/// Where a route is, and where each field of its input comes from.
pub(super) struct Layout {
    pub method: Method,
    pub path: String,
    /// Each parameter of the path, with the field that it fills.
    pub parameters: Vec<(&'static str, &'static str)>,
    /// Fields of the input that this route does not take.
    pub left_out: &'static [&'static str],
}

impl Layout {
    /// In `POST /tasks/{id:task}/complete`, the parameter `id` fills the field `task`. `{name}` fills `name`.
    fn parse(address: &'static str) -> Self {
        let (method, template) = address.split_once(' ').expect("an address begins with its method");
        let (mut path, mut parameters) = (String::new(), Vec::new());
        for segment in template.split('/').skip(1) {
            if let Some(parameter) = segment.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
                let (name, field) = parameter.split_once(':').unwrap_or((parameter, parameter));
                parameters.push((name, field));
                path += &format!("/{{{name}}}");
            } else {
                path += &format!("/{segment}");
            }
        }
        Self { method: method.parse().expect("an address begins with its method"), path, parameters, left_out: &[] }
    }

    pub fn has_body(&self) -> bool {
        matches!(self.method, Method::POST | Method::PUT)
    }
}

pub(super) struct Route {
    pub layout: Layout,
    /// The operation's id. Generated clients name their functions by it, so it never changes.
    pub id: &'static str,
    pub summary: &'static str,
    pub takes: fn(&Layout, &mut Schemas) -> Takes,
    pub responses: fn(&mut Schemas) -> Json,
    service: Box<dyn FnOnce(Arc<Layout>) -> MethodRouter<App>>,
}

impl Route {
    /// A route whose handler runs on the engine's threads.
    pub fn new<I: Input, R: Reply>(
        address: &'static str,
        id: &'static str,
        handler: fn(&Engine, I) -> Result<R>,
        summary: &'static str,
    ) -> Self {
        let run =
            move |Caller { app, engine, .. }, input: I| async move { app.run(move || handler(&engine, input)).await };
        Self::waiting(address, id, run, summary)
    }

    /// A route whose handler holds no thread while it waits.
    pub fn waiting<I: Input, R: Reply, F: Future<Output = Result<R>> + Send + 'static>(
        address: &'static str,
        id: &'static str,
        handler: impl Fn(Caller, I) -> F + Copy + Send + Sync + 'static,
        summary: &'static str,
    ) -> Self {
        let service = Box::new(move |layout: Arc<Layout>| {
            let filter = MethodFilter::try_from(layout.method.clone()).expect("the table has standard methods only");
            on(filter, move |State(app): State<App>, request: Request| async move {
                answer(app, &layout, request, handler).await.unwrap_or_else(|error| refusal(&error))
            })
        });
        let layout = Layout::parse(address);
        Self { layout, id, summary, takes: I::describe, responses: openapi::responses::<R>, service }
    }

    /// Refuses these optional fields of the input, which mean nothing to this route.
    pub fn without(mut self, fields: &'static [&'static str]) -> Self {
        self.layout.left_out = fields;
        self
    }

    pub fn into_service(self) -> MethodRouter<App> {
        (self.service)(Arc::new(self.layout))
    }
}

async fn answer<I: Input, R: Reply, F: Future<Output = Result<R>>>(
    app: App,
    layout: &Layout,
    request: Request,
    handler: impl Fn(Caller, I) -> F,
) -> Result<Response> {
    let (caller, parts, _room) = admit(app, layout, request).await?;
    let app = caller.app.clone();
    let reply = handler(caller, I::read(&parts)?).await?;
    let response = (R::STATUS, reply.write()).into_response();
    if layout.method == Method::GET { body::count_answer(&app, response).await } else { Ok(response) }
}

/// Finds out who is calling, and takes the request apart.
async fn admit(app: App, layout: &Layout, request: Request) -> Result<(Caller, Parts<'_>, Share)> {
    let (mut head, body) = request.into_parts();
    let mut caller = Caller::authenticate(app, bearer_key(&head.headers)?).await?;
    if head.method == Method::POST
        && let Some(id) = idempotency_key(&head.headers)?
    {
        caller.engine = caller.engine.with_request_id(id);
    }
    let texts = RawPathParams::from_request_parts(&mut head, &()).await.map_err(BadRequest::from)?;
    let mut path = Vec::new();
    for ((_, field), (_, text)) in layout.parameters.iter().zip(&texts) {
        path.push((*field, text.to_owned()));
    }
    let query = head.uri.query().unwrap_or_default().to_owned();
    let (body, room) = body::read(&caller.app, Request::from_parts(head, body)).await?;
    Ok((caller, Parts { layout, path, query, body }, room))
}

/// Whoever holds a good key.
pub(super) struct Caller {
    pub app: App,
    pub account: Account,
    /// Has exactly the account's rights.
    pub engine: Engine,
    pub key: String,
}

impl Caller {
    async fn authenticate(app: App, key: String) -> Result<Self> {
        let (operator, shown) = (app.engine.clone(), key.clone());
        let (account, engine) = app.run(move || operator.authenticate(&shown)).await?;
        Ok(Self { app: app.for_account(&account.name), account, engine, key })
    }
}

fn bearer_key(headers: &HeaderMap) -> Result<String> {
    let credentials = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    match credentials {
        Some((scheme, key)) if scheme.eq_ignore_ascii_case("bearer") => Ok(key.trim().to_owned()),
        _ => Err(Error::new(ErrorCode::Unauthenticated, "send an API key, as `Authorization: Bearer KEY`")),
    }
}

fn idempotency_key(headers: &HeaderMap) -> Result<Option<&str>> {
    let Some(value) = headers.get(IDEMPOTENCY_KEY) else { return Ok(None) };
    match value.to_str() {
        Ok(id) if (1..=LONGEST_IDEMPOTENCY_KEY).contains(&id.len()) && !id.contains('\t') => Ok(Some(id)),
        _ => Err(invalid(format!("an {IDEMPOTENCY_KEY} is 1 to {LONGEST_IDEMPOTENCY_KEY} printable ASCII characters"))),
    }
}
