//! How a request becomes a route's input.

use std::collections::BTreeMap;

use axum::body::Bytes;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::json;
use serde_path_to_error::Segment;
use tokenway::{Error, ErrorCode};

use super::merge::Merged;
use super::openapi::Takes;
use super::route::Layout;
use super::schema::Schemas;

/// A parser's message quotes the input, which may be megabytes long.
const MESSAGE_CHARACTERS: usize = 500;

/// Why a request cannot be read.
#[derive(Debug, thiserror::Error)]
pub(super) enum BadRequest {
    #[error("nothing has this address. {0}")]
    Undecodable(#[from] axum::extract::rejection::RawPathParamsRejection),
    #[error("nothing has this address: its {field} is malformed")]
    Path { field: String, source: serde_urlencoded::de::Error },
    #[error("in the query: {0}")]
    Query(#[from] serde_path_to_error::Error<serde_urlencoded::de::Error>),
    #[error("in the body: {0}")]
    Body(#[from] serde_path_to_error::Error<serde_json::Error>),
    #[error("in the body: {0}")]
    AfterBody(#[from] serde_json::Error),
    #[error("the body must be a JSON object")]
    NotAnObject,
    #[error("the body is empty, and would erase all that is stored here; to do that, send a field that is empty")]
    WouldErase,
}

impl From<BadRequest> for Error {
    fn from(problem: BadRequest) -> Self {
        let error = match problem {
            BadRequest::Undecodable(_) | BadRequest::Path { .. } => not_found(problem.to_string()),
            _ => invalid(problem.to_string()),
        };
        error.caused_by(problem)
    }
}

/// The parts of a request that an input is read from.
pub(super) struct Parts<'a> {
    pub layout: &'a Layout,
    /// Each field that the path fills, with its text.
    pub path: Vec<(&'static str, String)>,
    pub query: String,
    pub body: Bytes,
}

/// What a handler takes.
pub(super) trait Input: Sized + Send + 'static {
    fn read(parts: &Parts) -> Result<Self, BadRequest>;

    fn describe(layout: &Layout, schemas: &mut Schemas) -> Takes;
}

/// A struct is read from the path, and from the body or else the query. The other of those two must be empty.
impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for T {
    fn read(parts: &Parts) -> Result<Self, BadRequest> {
        check_path::<T>(&parts.path)?;
        let (path, left_out) = (&parts.path[..], parts.layout.left_out);
        if parts.layout.has_body() {
            read_query::<Nothing>(&parts.query)?;
            let mut rest = json_reader(&parts.body)?;
            let input = serde_path_to_error::deserialize(Merged { path, left_out, rest: &mut rest })?;
            rest.end()?;
            Ok(input)
        } else {
            let input = serde_path_to_error::deserialize(Merged { path, left_out, rest: query_reader(&parts.query) })?;
            read_body::<Nothing>(&parts.body)?;
            Ok(input)
        }
    }

    fn describe(layout: &Layout, schemas: &mut Schemas) -> Takes {
        Takes::fields(layout, schemas.of_input::<T>())
    }
}

/// The input of a route that takes none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(description = "")]
pub(super) struct Nothing {}

/// One of the library's requests, and the stricter bounds that a server puts on some of its fields. `Bounds` is read
/// from the same text, and ignores the other fields.
pub(super) struct Bounded<T, Bounds>(pub T, pub Bounds);

impl<T, Bounds> Input for Bounded<T, Bounds>
where
    T: DeserializeOwned + JsonSchema + Send + 'static,
    Bounds: DeserializeOwned + JsonSchema + Send + 'static,
{
    fn read(parts: &Parts) -> Result<Self, BadRequest> {
        let request = T::read(parts)?;
        let bounds = if parts.layout.has_body() { read_body(&parts.body)? } else { read_query(&parts.query)? };
        Ok(Self(request, bounds))
    }

    fn describe(layout: &Layout, schemas: &mut Schemas) -> Takes {
        let mut schema = schemas.of_input::<T>();
        for (name, bounded) in schemas.of_input::<Bounds>()["properties"].as_object().into_iter().flatten() {
            schema["properties"][name] = bounded.clone();
        }
        Takes::fields(layout, schema)
    }
}

/// A body that replaces all that is stored. It must have a field, so that a forgotten body erases nothing.
pub(super) struct Replacement<T>(pub T);

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for Replacement<T> {
    fn read(parts: &Parts) -> Result<Self, BadRequest> {
        read_query::<Nothing>(&parts.query)?;
        let fields: BTreeMap<String, Option<IgnoredAny>> = read_body(&parts.body)?;
        if fields.values().all(Option::is_none) {
            return Err(BadRequest::WouldErase);
        }
        read_body(&parts.body).map(Self)
    }

    fn describe(_: &Layout, schemas: &mut Schemas) -> Takes {
        let mut schema = schemas.of_input::<T>();
        schema["minProperties"] = 1.into();
        let body = json!({"required": true, "content": {"application/json": {"schema": schema}}});
        Takes { parameters: Vec::new(), body: Some(body) }
    }
}

/// A process file as it was sent, with the query's options.
pub(super) struct Upload<Options>(pub Bytes, pub Options);

impl<Options: DeserializeOwned + JsonSchema + Send + 'static> Input for Upload<Options> {
    fn read(parts: &Parts) -> Result<Self, BadRequest> {
        Ok(Self(parts.body.clone(), read_query(&parts.query)?))
    }

    fn describe(_: &Layout, schemas: &mut Schemas) -> Takes {
        let example = "process: hello\nnodes:\n  start: { type: start, next: done }\n  done: { type: end }\n";
        let content = json!({"text/plain": {"schema": {"type": "string"}, "example": example}});
        let body =
            json!({"required": true, "description": "The file itself, under any content type", "content": content});
        Takes { body: Some(body), ..Takes::query(&schemas.of_input::<Options>()) }
    }
}

/// A malformed id names nothing, whatever else is wrong with the request. So the path is tried alone first.
fn check_path<T: DeserializeOwned>(path: &[(&'static str, String)]) -> Result<(), BadRequest> {
    let alone = Merged { path, left_out: &[], rest: query_reader("") };
    let Err(error) = serde_path_to_error::deserialize::<_, T>(alone) else { return Ok(()) };
    match error.path().iter().next() {
        Some(Segment::Map { key }) => Err(BadRequest::Path { field: key.clone(), source: error.into_inner() }),
        // The struct as a whole lacks the fields that the body has yet to bring.
        _ => Ok(()),
    }
}

fn read_query<T: DeserializeOwned>(query: &str) -> Result<T, BadRequest> {
    Ok(serde_path_to_error::deserialize(query_reader(query))?)
}

fn read_body<T: DeserializeOwned>(body: &[u8]) -> Result<T, BadRequest> {
    let mut reader = json_reader(body)?;
    let read = serde_path_to_error::deserialize(&mut reader)?;
    reader.end()?;
    Ok(read)
}

fn query_reader(query: &str) -> serde_urlencoded::Deserializer<'_> {
    serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()))
}

fn json_reader(body: &[u8]) -> Result<serde_json::Deserializer<serde_json::de::SliceRead<'_>>, BadRequest> {
    match body.trim_ascii_start().first() {
        None => Ok(serde_json::Deserializer::from_slice(b"{}")),
        Some(b'{') => Ok(serde_json::Deserializer::from_slice(body)),
        // Serde would fill a struct from a list too.
        Some(_) => Err(BadRequest::NotAnObject),
    }
}

pub(super) fn invalid(message: impl AsRef<str>) -> Error {
    Error::new(ErrorCode::InvalidInput, shortened(message.as_ref()))
}

pub(super) fn not_found(message: impl AsRef<str>) -> Error {
    Error::new(ErrorCode::NotFound, shortened(message.as_ref()))
}

fn shortened(message: &str) -> String {
    match message.char_indices().nth(MESSAGE_CHARACTERS) {
        Some((end, _)) => format!("{}…", &message[..end]),
        None => message.to_owned(),
    }
}
