//! What a route may answer, and how it is written.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value as Json, json};
use tokenway::{Diagram, Error, Result};

use super::input::not_found;
use super::schema::Schemas;

pub(super) trait Reply: Send + 'static {
    const STATUS: StatusCode = StatusCode::OK;

    fn write(self) -> Response;

    /// The OpenAPI content, by media type.
    fn content(schemas: &mut Schemas) -> Json;
}

impl<T: Serialize + JsonSchema + Send + 'static> Reply for T {
    fn write(self) -> Response {
        axum::Json(self).into_response()
    }

    fn content(schemas: &mut Schemas) -> Json {
        json!({"application/json": {"schema": schemas.of_answer::<T>()}})
    }
}

pub(super) struct Created<T>(pub T);

impl<T: Reply> Reply for Created<T> {
    const STATUS: StatusCode = StatusCode::CREATED;

    fn write(self) -> Response {
        self.0.write()
    }

    fn content(schemas: &mut Schemas) -> Json {
        T::content(schemas)
    }
}

pub(super) struct Done;

impl Reply for Done {
    const STATUS: StatusCode = StatusCode::NO_CONTENT;

    fn write(self) -> Response {
        ().into_response()
    }

    fn content(_: &mut Schemas) -> Json {
        json!({})
    }
}

pub(super) struct Svg(String);

impl Svg {
    /// The inside of a subprocess, or else the top level.
    pub fn pick(diagrams: Vec<Diagram>, subprocess: Option<String>) -> Result<Self> {
        match diagrams.into_iter().find(|diagram| diagram.subprocess == subprocess) {
            Some(diagram) => Ok(Self(diagram.svg)),
            None => Err(not_found(format!("there is no subprocess {:?}", subprocess.unwrap_or_default()))),
        }
    }
}

impl Reply for Svg {
    fn write(self) -> Response {
        ([(header::CONTENT_TYPE, "image/svg+xml")], self.0).into_response()
    }

    fn content(_: &mut Schemas) -> Json {
        json!({"image/svg+xml": {}})
    }
}

/// A refused request has changed nothing, unless the code is `storage`.
#[derive(Serialize, JsonSchema)]
pub(super) struct Refusal {
    error: Error,
}

pub(super) fn refusal(error: &Error) -> Response {
    let status = crate::status(error);
    let mut response = (status, axum::Json(Refusal { error: error.clone() })).into_response();
    let advice = match status {
        StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
        StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, HeaderValue::from_static("1"))),
        _ => None,
    };
    response.headers_mut().extend(advice);
    response
}
