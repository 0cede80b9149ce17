//! Refusals: why a command changed nothing.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokenway_model::{Diagnostic, Severity};
use tokenway_script::printable;

use crate::{InstanceId, words};

words! {
    /// The kind of an [`Error`]: the same in Rust, on the command line and over HTTP.
    #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
    pub enum ErrorCode {
        /// A file does not load. See [`Error::diagnostics`].
        InvalidDefinition = "invalid_definition",
        /// Values are refused. See [`Error::fields`].
        InvalidInput = "invalid_input",
        /// There is no such process, instance, task, incident or job.
        NotFound = "not_found",
        /// There is no key or password, or a wrong one.
        Unauthenticated = "unauthenticated",
        /// This caller may not do that.
        Forbidden = "forbidden",
        /// Someone else was first: the task is closed, the lease has passed, or the key is in use.
        Conflict = "conflict",
        /// A stated limit is passed.
        Limit = "limit",
        /// The database failed. The command is either whole or absent.
        Storage = "storage",
        /// A fault of Tokenway's.
        Internal = "internal",
        /// A decision has no answer for these values: its rules break the hit policy, or a calculation fails.
        DecisionFailed = "decision_failed",
    }
}

/// Why one value was refused.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FieldError {
    /// The field's name. Empty for a rule that names no field.
    pub field: String,
    /// What is wrong, for programs: `required`, `type`, `min`, `rule` and so on.
    pub code: String,
    /// What is wrong, for people.
    pub message: String,
    /// The place inside a list or a record, as in `lines[1].amount`. Items are counted from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A file that is refused only because the engine has not looked it up yet.
    #[doc(hidden)]
    #[serde(skip)]
    pub unknown_file: Option<crate::FileId>,
}

impl FieldError {
    #[doc(hidden)]
    pub fn new(field: &str, code: &str, message: impl Into<String>) -> Self {
        Self { field: field.to_owned(), code: code.to_owned(), message: message.into(), path: None, unknown_file: None }
    }

    /// Makes a problem of a list's item one of the list.
    pub(crate) fn in_list(self, list: &str, place: usize) -> Self {
        let path = Some(format!("{list}[{place}]{}", self.steps()));
        let message = if self.is_in_record() { self.message } else { format!("item {} {}", place + 1, self.message) };
        Self { field: list.to_owned(), path, message, ..self }
    }

    /// Makes a problem of a record's field one of the record.
    pub(crate) fn in_record(self, record: &str) -> Self {
        let path = Some(format!("{record}.{}{}", self.field, self.steps()));
        Self { field: record.to_owned(), path, ..self }
    }

    /// The path after the field's name.
    fn steps(&self) -> &str {
        self.path.as_ref().and_then(|path| path.strip_prefix(&self.field)).unwrap_or_default()
    }

    fn is_in_record(&self) -> bool {
        self.steps().contains('.')
    }
}

/// A refused command. As JSON it is `{code, message, ...}`.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Error(Box<Refusal>);

/// It is only ever read, so a panic cannot leave it half changed.
type Cause = AssertUnwindSafe<Box<dyn std::error::Error + Send + Sync>>;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(inline))]
struct Refusal {
    code: ErrorCode,
    /// The cause, for people.
    message: String,
    /// Every refused value of an `invalid_input`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<FieldError>,
    /// Every finding of an `invalid_definition`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    diagnostics: Vec<Diagnostic>,
    /// The running instance that holds the key, for a `conflict` at a start.
    #[serde(skip_serializing_if = "Option::is_none")]
    instance: Option<InstanceId>,
    #[serde(skip)]
    source: Option<Arc<Cause>>,
    #[serde(skip)]
    is_temporary: bool,
    #[serde(skip)]
    needs_user: bool,
}

impl Error {
    /// An error with no details.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self(Box::new(Refusal {
            code,
            message: message.into(),
            fields: Vec::new(),
            diagnostics: Vec::new(),
            instance: None,
            source: None,
            is_temporary: false,
            needs_user: false,
        }))
    }

    /// A `limit` that asks the caller to come back later, and not to send less.
    #[doc(hidden)]
    pub fn temporary_limit(message: impl Into<String>) -> Self {
        let mut error = Self::new(ErrorCode::Limit, message);
        error.0.is_temporary = true;
        error
    }

    /// A `forbidden` that only says that the operator is nobody in particular.
    pub(crate) fn without_user(message: impl Into<String>) -> Self {
        let mut error = Self::new(ErrorCode::Forbidden, message);
        error.0.needs_user = true;
        error
    }

    /// The kind of error.
    pub fn code(&self) -> ErrorCode {
        self.0.code
    }

    /// The cause, for people.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Every refused value of an `invalid_input`.
    pub fn fields(&self) -> &[FieldError] {
        &self.0.fields
    }

    /// Every finding of an `invalid_definition`.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// The running instance that holds the key, for a `conflict` at a start.
    pub fn instance(&self) -> Option<InstanceId> {
        self.0.instance
    }

    /// Whether it is a `limit` that passes with time, such as that on failed sign-ins.
    pub fn is_temporary_limit(&self) -> bool {
        self.0.is_temporary
    }

    /// Whether it is `forbidden` because the operator asked for what only a user can do.
    pub fn needs_user(&self) -> bool {
        self.0.needs_user
    }

    #[doc(hidden)]
    pub fn about(mut self, instance: InstanceId) -> Self {
        self.0.instance = Some(instance);
        self
    }

    /// Keeps the error behind this one, for `source()`. It is no part of the message or the JSON.
    #[doc(hidden)]
    pub fn caused_by(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(AssertUnwindSafe(Box::new(source))));
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", printable(&self.0.message))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let AssertUnwindSafe(source) = self.0.source.as_deref()?;
        Some(source.as_ref())
    }
}

#[doc(hidden)]
impl From<Vec<FieldError>> for Error {
    fn from(fields: Vec<FieldError>) -> Self {
        let describe = |problem: &FieldError| match problem.field.as_str() {
            "" => problem.message.clone(),
            field if problem.is_in_record() => format!("{field}{}: {}", problem.steps(), problem.message),
            field => format!("{field}: {}", problem.message),
        };
        let mut error = Self::new(ErrorCode::InvalidInput, first_few(fields.iter().map(describe)));
        error.0.fields = fields;
        error
    }
}

#[doc(hidden)]
impl From<Vec<Diagnostic>> for Error {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        let errors = diagnostics.iter().filter(|found| found.severity == Severity::Error);
        let described =
            errors.map(|found| format!("{}:{}:{}: {}", found.file, found.line, found.column, found.message));
        let mut error = Self::new(ErrorCode::InvalidDefinition, first_few(described));
        error.0.diagnostics = diagnostics;
        error
    }
}

fn first_few(mut problems: impl Iterator<Item = String>) -> String {
    let shown = problems.by_ref().take(8).collect::<Vec<_>>().join("; ");
    match problems.count() {
        0 => shown,
        more => format!("{shown}; and {more} more"),
    }
}
