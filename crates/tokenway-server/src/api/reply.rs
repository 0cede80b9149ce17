//! What a route may answer, and how it is written.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::{Value as Json, json};
use tokenway::{Diagram, Error, Result};

use super::input::{Level, Paging, not_found, page_size};
use super::schema::{Components, Described, view};

pub(super) trait Reply: Send + 'static {
    const STATUS: StatusCode = StatusCode::OK;

    fn write(self) -> Response;

    /// The OpenAPI content, by media type.
    fn content(components: &mut Components) -> Json;
}

impl<T: Serialize + Described + Send + 'static> Reply for T {
    fn write(self) -> Response {
        axum::Json(self).into_response()
    }

    fn content(components: &mut Components) -> Json {
        json!({"application/json": {"schema": T::schema(components)}})
    }
}

pub(super) struct Created<T>(pub T);

impl<T: Reply> Reply for Created<T> {
    const STATUS: StatusCode = StatusCode::CREATED;

    fn write(self) -> Response {
        self.0.write()
    }

    fn content(components: &mut Components) -> Json {
        T::content(components)
    }
}

pub(super) struct Done;

impl Reply for Done {
    const STATUS: StatusCode = StatusCode::NO_CONTENT;

    fn write(self) -> Response {
        ().into_response()
    }

    fn content(_: &mut Components) -> Json {
        json!({})
    }
}

pub(super) struct Svg(String);

impl Svg {
    pub fn pick(diagrams: impl IntoIterator<Item = Diagram>, Level { subprocess }: Level) -> Result<Self> {
        let found = diagrams.into_iter().find(|diagram| diagram.subprocess == subprocess);
        let missing = || not_found(format!("there is no subprocess {:?}", subprocess.unwrap_or_default()));
        found.map(|diagram| Self(diagram.svg)).ok_or_else(missing)
    }
}

impl Reply for Svg {
    fn write(self) -> Response {
        ([(header::CONTENT_TYPE, "image/svg+xml")], self.0).into_response()
    }

    fn content(_: &mut Components) -> Json {
        json!({"image/svg+xml": {}})
    }
}

/// Part of a list. `next` is the `after` of the following part, if there is one.
#[derive(Serialize)]
pub(super) struct Page<T> {
    items: Vec<T>,
    next: Option<String>,
}

impl<T> Page<T> {
    pub fn whole(items: Vec<T>) -> Self {
        Self { items, next: None }
    }

    /// Fetch one item more than `size`: that shows whether the list goes on.
    pub fn cut<C: ToString>(mut items: Vec<T>, size: usize, cursor: impl Fn(&T) -> C) -> Self {
        let goes_on = items.len() > size;
        items.truncate(size);
        Self { next: items.last().filter(|_| goes_on).map(|last| cursor(last).to_string()), items }
    }

    /// Pages a list that the library gives whole, in order of a unique text.
    pub fn sorted(mut items: Vec<T>, paging: Paging, cursor: impl Fn(&T) -> String) -> Self {
        items.retain(|item| paging.after.as_ref().is_none_or(|after| cursor(item) > *after));
        items.sort_by_cached_key(&cursor);
        Self::cut(items, page_size(paging.limit), cursor)
    }
}

impl<T: Described> Described for Page<T> {
    fn schema(components: &mut Components) -> Json {
        let properties = json!({"items": Vec::<T>::schema(components), "next": Option::<String>::schema(components)});
        json!({"type": "object", "properties": properties, "required": ["items", "next"]})
    }
}

#[derive(Serialize)]
pub(super) struct Refusal {
    error: Error,
}

view! { Refusal { error: Error } }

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
