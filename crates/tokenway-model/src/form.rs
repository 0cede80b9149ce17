//! A form as its file defines it, before limits and texts are worked out for one task.

use regex::Regex;
use serde::{Deserialize, Serialize};
use tokenway_script::{Code, Name};

use crate::{Labelled, Span, Template};

#[derive(Debug)]
pub struct Form {
    pub fields: Vec<Field>,
    pub rules: Vec<Rule>,
    pub show: Labelled,
    pub submit: Option<Template>,
}

impl Form {
    pub fn has_field(&self, name: &str) -> bool {
        self.fields.iter().any(|field| *field.name == *name)
    }
}

/// What a form field holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FieldType {
    /// Any text.
    Text,
    /// A whole number.
    Integer,
    /// An exact decimal number.
    Decimal,
    /// Yes or no.
    Boolean,
    /// A day, held as `2026-12-25`.
    Date,
    /// A moment, held in UTC as `2026-12-25T09:00:00Z`.
    Datetime,
    /// One of the field's options.
    Choice,
    /// A user id.
    User,
    /// Several values.
    List,
    /// A map, with a value for each of the field's own fields.
    Record,
    /// An uploaded file, held as `{id, name, size, type}`.
    File,
}

/// A well-known shape of text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TextFormat {
    /// An email address.
    Email,
    /// A web address.
    Url,
}

#[derive(Debug)]
pub struct Field {
    /// The field under `of` has the name of its list.
    pub name: Name,
    pub kind: FieldType,
    pub label: Option<Template>,
    pub help: Option<Template>,
    pub default: Option<Template>,
    pub secret: bool,
    pub required: bool,
    pub when: Option<Code>,
    pub min: Option<Template>,
    pub max: Option<Template>,
    pub min_length: Option<Template>,
    pub max_length: Option<Template>,
    /// As written, and compiled to match the whole value.
    pub pattern: Option<(String, Regex)>,
    pub format: Option<TextFormat>,
    pub multiline: bool,
    /// Gives a list of values or of `{value, label}`.
    pub options: Option<Template>,
    pub group: Option<Name>,
    pub of: Option<Box<Field>>,
    /// Those of a record.
    pub fields: Vec<Field>,
    /// The endings, such as `.pdf`, and the media types that a file may have, in lower case. Empty allows all.
    pub accept: Vec<String>,
    pub unique: bool,
    pub buttons: bool,
    /// For true and for false, or none.
    pub labels: Vec<Template>,
    pub span: Span,
}

impl Field {
    /// Whether it, or any field inside it, is secret.
    #[doc(hidden)]
    pub fn has_secret(&self) -> bool {
        self.secret || self.of.as_deref().into_iter().chain(&self.fields).any(Field::has_secret)
    }
}

#[derive(Debug)]
pub struct Rule {
    pub check: Code,
    pub message: Option<Template>,
    pub fields: Vec<Name>,
    pub span: Span,
}
