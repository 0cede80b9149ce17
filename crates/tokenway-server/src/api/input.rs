//! What a request may hold, and how it is read.

use std::time::Duration;

use axum::body::Bytes;
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use serde_json::{Value as Json, json};
use tokenway::{Error, ErrorCode, Result, Roster, Timestamp, Value, Values};
use tokenway_script::Period;

use super::schema::{Components, Described, Property, object, plain};

const DEFAULT_PAGE: usize = 100;
const LARGEST_PAGE: usize = 1000;
/// A parser's message quotes the input, which may be megabytes long.
const MESSAGE_CHARACTERS: usize = 500;

/// A struct that is read from a path, a query or a JSON body.
pub(super) trait Fields: DeserializeOwned + Send + 'static {
    fn properties(components: &mut Components) -> Vec<Property>;
}

/// Declares structs with their [`Fields`], so that what is read is what is described.
macro_rules! input {
    ($($visibility:vis struct $name:ident {
        $($(#[doc = $about:literal])* $field_visibility:vis $field:ident $(or $alias:literal)?: $kind:ty),* $(,)?
    })+) => {$(
        #[derive(serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        $visibility struct $name { $($(#[serde(alias = $alias)])? $field_visibility $field: $kind),* }

        impl $crate::api::input::Fields for $name {
            fn properties(_components: &mut $crate::api::schema::Components) -> Vec<$crate::api::schema::Property> {
                vec![$($crate::api::schema::Property {
                    name: stringify!($field),
                    about: concat!($($about),*),
                    required: !<$kind as $crate::api::schema::Described>::OPTIONAL,
                    schema: <$kind as $crate::api::schema::Described>::schema(_components),
                }),*]
            }
        }
    )+};
}
pub(super) use input;

input! {
    pub(super) struct Nothing {}

    pub(super) struct WithValues {
        pub values: Option<Given>,
    }

    pub(super) struct Paging {
        pub limit: Option<Count>,
        /// The `next` of the page before.
        pub after: Option<String>,
    }

    pub(super) struct Level {
        /// The id of a subprocess, to draw its inside.
        pub subprocess: Option<String>,
    }
}

/// What a route takes as its body.
pub(super) trait Body: Sized + Send + 'static {
    fn read(bytes: Bytes) -> Result<Self>;

    /// An OpenAPI request body.
    fn describe(components: &mut Components) -> Json;
}

impl<T: Fields> Body for T {
    fn read(bytes: Bytes) -> Result<Self> {
        read_json(&bytes)
    }

    fn describe(components: &mut Components) -> Json {
        let properties = T::properties(components);
        let required = properties.iter().any(|property| property.required);
        let mut schema = object(properties);
        schema["additionalProperties"] = false.into();
        json!({"required": required, "content": {"application/json": {"schema": schema}}})
    }
}

impl Body for Roster {
    fn read(bytes: Bytes) -> Result<Self> {
        read_json(&bytes)
    }

    fn describe(components: &mut Components) -> Json {
        json!({"content": {"application/json": {"schema": Self::schema(components)}}})
    }
}

/// A process file, as it was sent.
pub(super) struct File(pub Bytes);

impl Body for File {
    fn read(bytes: Bytes) -> Result<Self> {
        Ok(Self(bytes))
    }

    fn describe(_: &mut Components) -> Json {
        let example = "process: hello\nnodes:\n  start: { type: start, next: done }\n  done: { type: end }\n";
        let text = json!({"schema": {"type": "string"}, "example": example});
        json!({"required": true, "description": "The file itself, under any content type", "content": {"text/plain": text}})
    }
}

/// Reads straight from the bytes, since a `serde_json::Value` on the way would round decimals.
fn read_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let bytes = match bytes.trim_ascii_start().first() {
        None => b"{}",
        Some(b'{') => bytes,
        // Serde would fill a struct from a list too.
        Some(_) => return Err(invalid("the body must be a JSON object")),
    };
    let mut reader = serde_json::Deserializer::from_slice(bytes);
    let body =
        serde_path_to_error::deserialize(&mut reader).map_err(|error| invalid(format!("in the body: {error}")))?;
    reader.end().map_err(|error| invalid(format!("in the body: {error}")))?;
    Ok(body)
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

/// Values by name, none of them given twice.
pub(super) struct Given(Values);

impl<'de> Deserialize<'de> for Given {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Map(values) => Ok(Self(Values::clone(&values))),
            other => Err(de::Error::custom(format!("expected an object, found {}", other.kind()))),
        }
    }
}

pub(super) fn given(values: Option<Given>) -> Values {
    values.map(|Given(values)| values).unwrap_or_default()
}

/// How many items are wanted.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "usize")]
pub(super) struct Count(pub usize);

impl TryFrom<usize> for Count {
    type Error = String;

    fn try_from(count: usize) -> Result<Self, String> {
        let is_allowed = (1..=LARGEST_PAGE).contains(&count);
        is_allowed.then_some(Self(count)).ok_or_else(|| format!("expected 1 to {LARGEST_PAGE}, found {count}"))
    }
}

pub(super) fn page_size(limit: Option<Count>) -> usize {
    limit.map_or(DEFAULT_PAGE, |Count(count)| count)
}

/// A switch in a query. Its name alone turns it on.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Switch(pub bool);

impl TryFrom<String> for Switch {
    type Error = std::str::ParseBoolError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(text.is_empty() || text.parse()?))
    }
}

/// A period, as long as it lasts from now.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Span(pub Duration);

impl TryFrom<String> for Span {
    type Error = <Period as std::str::FromStr>::Err;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let now = Timestamp::now();
        Ok(Self(text.parse::<Period>()?.after(now).duration_since(now)))
    }
}

plain! {
    Given => {"type": "object"};
    Count => {"type": "integer", "minimum": 1, "maximum": LARGEST_PAGE};
    Switch => {"type": "boolean"};
    Span => {"type": "string", "examples": ["1s", "PT2S"]};
}

/// Applies each of a builder's options that was given.
macro_rules! with {
    ($request:expr, $($option:ident: $value:expr),+ $(,)?) => {{
        let mut request = $request;
        $(if let Some(value) = $value {
            request = request.$option(value);
        })+
        request
    }};
}
pub(super) use with;
