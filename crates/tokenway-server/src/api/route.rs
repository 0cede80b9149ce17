//! One route. Its handler's signature, `(caller, path, query, body) -> reply`, says both how a request is read and
//! how the route is described.

use axum::body::to_bytes;
use axum::extract::{FromRequestParts, Path, Query, Request, State};
use axum::http::{HeaderMap, Method, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, MethodRouter, on};
use serde_json::Value as Json;
use tokenway::{Account, Engine, Error, ErrorCode, Result};

use super::input::{Body, Fields, invalid, not_found};
use super::openapi::operation;
use super::reply::{Reply, refusal};
use super::schema::Components;
use crate::App;

pub(super) const IDEMPOTENCY_KEY: &str = "Idempotency-Key";
pub(super) const LONGEST_IDEMPOTENCY_KEY: usize = 255;

pub(super) struct Route {
    pub method: Method,
    pub path: &'static str,
    pub summary: &'static str,
    /// The handler's name, which is the operation's id.
    pub name: &'static str,
    pub describe: fn(&Route, &mut Components) -> Json,
    pub service: MethodRouter<App>,
}

macro_rules! methods {
    ($($name:ident: $method:ident),+) => {$(
        /// A route whose handler runs on the engine's threads.
        pub fn $name<P: Fields, Q: Fields, B: Body, R: Reply, H>(
            path: &'static str,
            handler: H,
            summary: &'static str,
        ) -> Self
        where
            H: Fn(&Engine, P, Q, B) -> Result<R> + Copy + Send + Sync + 'static,
        {
            let run = move |Caller { app, engine, .. }, path: P, query: Q, body: B| async move {
                app.run(move || handler(&engine, path, query, body)).await
            };
            Self { name: name_of::<H>(), ..Self::waiting(Method::$method, path, run, summary) }
        }
    )+};
}

impl Route {
    methods!(get: GET, post: POST, put: PUT, delete: DELETE);

    /// A route whose handler holds no thread while it waits.
    pub fn waiting<P: Fields, Q: Fields, B: Body, R: Reply, H, F>(
        method: Method,
        path: &'static str,
        handler: H,
        summary: &'static str,
    ) -> Self
    where
        H: Fn(Caller, P, Q, B) -> F + Copy + Send + Sync + 'static,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        let filter = MethodFilter::try_from(method.clone()).expect("the table has standard methods only");
        let service = on(filter, move |State(app): State<App>, request: Request| async move {
            answer(app, request, handler).await.unwrap_or_else(|error| refusal(&error))
        });
        Self { method, path, summary, name: name_of::<H>(), describe: operation::<P, Q, B, R>, service }
    }
}

fn name_of<H>() -> &'static str {
    std::any::type_name::<H>().rsplit("::").next().unwrap_or_default()
}

async fn answer<P: Fields, Q: Fields, B: Body, R: Reply, F: Future<Output = Result<R>>>(
    app: App,
    request: Request,
    handler: impl Fn(Caller, P, Q, B) -> F,
) -> Result<Response> {
    let (mut head, body) = request.into_parts();
    let mut caller = Caller::authenticate(app, bearer_key(&head.headers)?).await?;
    if head.method == Method::POST
        && let Some(id) = idempotency_key(&head.headers)?
    {
        caller.engine = caller.engine.with_request_id(id);
    }
    let Path(path) = Path::from_request_parts(&mut head, &())
        .await
        .map_err(|rejection| not_found(format!("nothing has this address. {}", rejection.body_text())))?;
    let Query(query) = Query::try_from_uri(&head.uri).map_err(|rejection| invalid(rejection.body_text()))?;
    // The guard has already limited and buffered it.
    let bytes = to_bytes(body, usize::MAX).await.map_err(|error| invalid(format!("in the body: {error}")))?;
    let reply = handler(caller, path, query, B::read(bytes)?).await?;
    Ok((R::STATUS, reply.write()).into_response())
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
        Ok(Self { app, account, engine, key })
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
