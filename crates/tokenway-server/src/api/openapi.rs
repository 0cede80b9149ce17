//! The OpenAPI description of the table of routes.

use axum::http::Method;
use serde_json::{Value as Json, json};

use super::PREFIX;
use super::input::{Body, Fields};
use super::reply::{Refusal, Reply};
use super::route::{IDEMPOTENCY_KEY, LONGEST_IDEMPOTENCY_KEY, Route};
use super::schema::{Components, Property};

const REFUSALS: [(u16, &str); 9] = [
    (401, "`unauthenticated`: no key, or a wrong one"),
    (403, "`forbidden`: this caller may not"),
    (404, "`not_found`: there is no such thing, or the caller may not know of it"),
    (409, "`conflict`: the task is closed, the lease has passed, or the key is in use"),
    (413, "`limit`: something is too large"),
    (422, "`invalid_input` or `invalid_definition`: the request is refused as it is"),
    (429, "`limit`: the server is busy"),
    (500, "`internal`: a fault of Tokenway's"),
    (503, "`storage`: the database failed"),
];

pub(super) fn document(table: &[Route]) -> Json {
    let (mut paths, mut schemas) = (json!({}), Components::new());
    for route in table {
        paths[format!("{PREFIX}{}", route.path)][route.method.as_str().to_lowercase()] =
            (route.describe)(route, &mut schemas);
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Tokenway", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"key": []}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    })
}

pub(super) fn operation<P: Fields, Q: Fields, B: Body, R: Reply>(route: &Route, components: &mut Components) -> Json {
    let mut parameters: Vec<Json> = [("path", P::properties(components)), ("query", Q::properties(components))]
        .into_iter()
        .flat_map(|(place, properties)| properties.into_iter().map(move |property| parameter(place, property)))
        .collect();
    if route.method == Method::POST {
        let schema =
            json!({"type": "string", "minLength": 1, "maxLength": LONGEST_IDEMPOTENCY_KEY, "pattern": "^[ -~]+$"});
        let about = "Makes the request safe to repeat.";
        parameters.push(parameter("header", Property { name: IDEMPOTENCY_KEY, about, required: false, schema }));
    }
    let mut responses = json!({R::STATUS.as_str(): {"description": "Done", "content": R::content(components)}});
    for (status, description) in REFUSALS {
        responses[status.to_string()] = json!({"description": description, "content": Refusal::content(components)});
    }
    let mut operation = json!({
        "operationId": route.name,
        "summary": route.summary,
        "tags": [route.path.split('/').nth(1)],
        "parameters": parameters,
        "responses": responses,
    });
    if matches!(route.method, Method::POST | Method::PUT) {
        operation["requestBody"] = B::describe(components);
    }
    operation
}

fn parameter(place: &str, Property { name, about, required, schema }: Property) -> Json {
    // A parameter can be absent, but never null.
    let schema = schema.pointer("/anyOf/0").unwrap_or(&schema);
    json!({"name": name, "in": place, "description": about.trim(), "required": required, "schema": schema})
}
