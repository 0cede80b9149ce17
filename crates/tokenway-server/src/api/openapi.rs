//! The OpenAPI description of the table of routes.

use axum::http::Method;
use serde_json::{Value as Json, json};

use super::PREFIX;
use super::reply::{Refusal, Reply};
use super::route::{IDEMPOTENCY_KEY, LONGEST_IDEMPOTENCY_KEY, Layout, Route};
use super::schema::Schemas;

const ABOUT: &str = "A request may do what its key's account may. What is said of the operator holds for an admin's \
    account. A participant is a user who started an instance, or may do or has done one of its tasks.";

const REFUSALS: [(u16, &str); 9] = [
    (401, "`unauthenticated`: no key, or a wrong one"),
    (403, "`forbidden`: this caller may not"),
    (404, "`not_found`: there is no such thing, or the caller may not know of it"),
    (409, "`conflict`: the task is closed, the lease has passed, the key or name is in use, or no admin would be left"),
    (413, "`limit`: something is too large"),
    (422, "`invalid_input`, `invalid_definition` or `decision_failed`: the request is refused as it is"),
    (429, "`limit`: the server is busy"),
    (500, "`internal`: a fault of Tokenway's"),
    (503, "`storage`: the database failed"),
];

pub(super) fn document(table: &[Route]) -> Json {
    let (mut paths, mut schemas) = (json!({}), Schemas::new());
    for route in table {
        let (path, method) = (format!("{PREFIX}{}", route.layout.path), route.layout.method.as_str().to_lowercase());
        paths[path][method] = operation(route, &mut schemas);
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Tokenway", "description": ABOUT, "version": env!("CARGO_PKG_VERSION")},
        "security": [{"key": []}],
        "paths": paths,
        "components": {
            "schemas": schemas.into_components(),
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    })
}

fn operation(route: &Route, schemas: &mut Schemas) -> Json {
    let Takes { mut parameters, body } = (route.takes)(&route.layout, schemas);
    if route.layout.method == Method::POST {
        let schema = json!({
            "description": "Makes the request safe to repeat.",
            "type": "string",
            "minLength": 1,
            "maxLength": LONGEST_IDEMPOTENCY_KEY,
            "pattern": "^[ -~]+$",
        });
        parameters.push(parameter("header", IDEMPOTENCY_KEY, false, &schema));
    }
    let mut operation = json!({
        "operationId": route.id,
        "summary": route.summary,
        "tags": [route.layout.path.split('/').nth(1)],
        "parameters": parameters,
        "responses": (route.responses)(schemas),
    });
    if let Some(body) = body {
        operation["requestBody"] = body;
    }
    operation
}

pub(super) fn responses<R: Reply>(schemas: &mut Schemas) -> Json {
    let mut responses = json!({R::STATUS.as_str(): {"description": "Done", "content": R::content(schemas)}});
    for (status, description) in REFUSALS {
        responses[status.to_string()] = json!({"description": description, "content": Refusal::content(schemas)});
    }
    responses
}

/// The parameters and the request body of an operation.
pub(super) struct Takes {
    pub parameters: Vec<Json>,
    pub body: Option<Json>,
}

impl Takes {
    /// Shares a struct's fields out between the path and the body or query, as they are read.
    pub fn fields(layout: &Layout, mut schema: Json) -> Self {
        let mut parameters = Vec::new();
        for (name, field) in &layout.parameters {
            parameters.push(parameter("path", name, true, &take_field(&mut schema, field)));
        }
        for field in layout.left_out {
            take_field(&mut schema, field);
        }
        if !layout.has_body() {
            parameters.extend(Self::query(&schema).parameters);
            return Self { parameters, body: None };
        }
        let required = schema["required"].as_array().is_some_and(|fields| !fields.is_empty());
        let body = json!({"required": required, "content": {"application/json": {"schema": schema}}});
        Self { parameters, body: Some(body) }
    }

    pub fn query(schema: &Json) -> Self {
        let mut parameters = Vec::new();
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let required = schema["required"].as_array().is_some_and(|fields| fields.contains(&json!(name)));
            parameters.push(parameter("query", name, required, field));
        }
        Self { parameters, body: None }
    }
}

fn take_field(schema: &mut Json, field: &str) -> Json {
    if let Some(Json::Array(required)) = schema.get_mut("required") {
        required.retain(|name| name != field);
    }
    let taken = schema["properties"].as_object_mut().and_then(|fields| fields.remove(field));
    taken.expect("a route names only fields of its input")
}

fn parameter(place: &str, name: &str, required: bool, field: &Json) -> Json {
    // A parameter can be absent, but never null.
    let mut schema = field.pointer("/anyOf/0").unwrap_or(field).clone();
    if let Some(kind) = schema.pointer("/type/0") {
        schema["type"] = kind.clone();
    }
    if let Some(schema) = schema.as_object_mut() {
        schema.remove("description");
    }
    let description = field["description"].as_str().unwrap_or_default();
    json!({"name": name, "in": place, "description": description, "required": required, "schema": schema})
}
