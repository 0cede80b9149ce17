//! Forms as people see them: texts, limits and options worked out.

mod evaluate;
mod file;
mod record;
mod show;
mod submit;
mod validate;
mod variable_type;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tokenway_model::{FieldType, TextFormat};
use tokenway_script::Value;

pub(crate) use evaluate::{evaluate_form, evaluate_texts, is_fixed};
pub use show::evaluate_shown;
pub(crate) use show::{preview_shown, preview_start_shown};
pub(crate) use submit::{Checked, Submission};
pub(crate) use variable_type::read_variable;

use crate::FieldError;

/// What a person is asked. With no fields it is a notice to acknowledge.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Form {
    /// The fields, in order.
    pub fields: Vec<Field>,
    /// Values to read while filling it in, in order. In a [`Preview`] they follow the values given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub show: Vec<Shown>,
    /// The label of the button that submits it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub submit: Option<String>,
}

/// A value that a form or a summary shows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Shown {
    /// What to call it.
    pub label: String,
    /// Null if there is nothing to show now.
    pub value: Value,
}

/// One question of a [`Form`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Field {
    /// The name to give its value under.
    pub name: String,
    /// What it holds. In JSON this is `type`.
    #[serde(rename = "type")]
    #[cfg_attr(feature = "schemars", schemars(description = "What it holds."))]
    pub kind: FieldType,
    /// What to call it: its name, unless the process gives a label.
    pub label: String,
    /// A hint for the person.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// Used when the field is left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    /// Whether to hide what is typed.
    pub secret: bool,
    /// Whether it needs a value when it applies.
    pub required: bool,
    /// Whether it has a `when`.
    pub conditional: bool,
    /// Whether its `when` holds: in a [`Preview`] for the values given, and otherwise for the defaults.
    pub applies: bool,
    /// The least number or earliest date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min: Option<Value>,
    /// The greatest number or latest date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max: Option<Value>,
    /// The fewest characters or items.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_length: Option<u64>,
    /// The most characters or items.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_length: Option<u64>,
    /// A regular expression for the whole text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// A shape that the text must have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<TextFormat>,
    /// Whether to offer several lines.
    pub multiline: bool,
    /// What a choice offers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<Choice>,
    /// The group that a user must be in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// What each item of a list must satisfy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<Box<Field>>,
    /// A record's own fields, in order. What depends on the record's earlier fields is not worked out here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
    /// The endings, such as `.pdf`, and the media types, such as `image/*`, that a file may have. Empty allows all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accept: Vec<String>,
    /// For Tokenway's own interfaces: in a [`Preview`], the fields of its records that depend on other answers, as
    /// they stand for the values given, by path.
    #[doc(hidden)]
    #[serde(skip)]
    pub by_path: BTreeMap<String, Field>,
    /// Whether a list refuses repeats.
    pub unique: bool,
    /// Whether each answer is a button that submits the form.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub buttons: bool,
    /// What a boolean calls true, and then false. Empty for plain yes and no.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
}

impl Field {
    /// For Tokenway's own interfaces: whether it, or any field inside it, passes the test.
    #[doc(hidden)]
    pub fn has_any(&self, test: &dyn Fn(&Field) -> bool) -> bool {
        test(self) || self.of.as_deref().into_iter().chain(&self.fields).any(|inner| inner.has_any(test))
    }
}

/// One option of a choice.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Choice {
    /// What the variable gets.
    pub value: Value,
    /// What the person sees.
    pub label: String,
}

/// A form as it stands with some values given. Nothing has been changed.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Preview {
    /// The form, with conditions and limits worked out for those values.
    pub form: Form,
    /// What submitting them would be refused for. Empty if they would be taken.
    pub problems: Vec<FieldError>,
    /// For Tokenway's own pages: the rules that are broken already, while other fields are still refused.
    #[doc(hidden)]
    #[serde(skip)]
    pub broken_early: Vec<FieldError>,
}
