//! Refusals: why a command changed nothing.

use serde::{Deserialize, Serialize};
use tokenway_model::{Diagnostic, Severity};
use tokenway_script::printable;

use crate::{InstanceId, words};

words! {
    /// The kind of an [`Error`]: the same in Rust, on the command line and over HTTP.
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
    }
}

/// Why one value was refused.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FieldError {
    /// The field's name. Empty for a rule that names no field.
    pub field: String,
    /// What is wrong, for programs: `required`, `type`, `min`, `rule` and so on.
    pub code: String,
    /// What is wrong, for people.
    pub message: String,
}

impl FieldError {
    pub(crate) fn new(field: &str, code: &str, message: impl Into<String>) -> Self {
        Self { field: field.to_owned(), code: code.to_owned(), message: message.into() }
    }
}

/// A refused command. As JSON it is `{code, message, ...}`.
#[derive(Debug, Clone, thiserror::Error, Serialize)]
#[error("{}", printable(&.0.message))]
pub struct Error(Box<Refusal>);

#[derive(Debug, Clone, Serialize)]
struct Refusal {
    code: ErrorCode,
    message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<FieldError>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    diagnostics: Vec<Diagnostic>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instance: Option<InstanceId>,
}

impl Error {
    /// An error with no details.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Refusal { code, message, fields: Vec::new(), diagnostics: Vec::new(), instance: None }))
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

    #[doc(hidden)]
    pub fn about(mut self, instance: InstanceId) -> Self {
        self.0.instance = Some(instance);
        self
    }
}

#[doc(hidden)]
impl From<Vec<FieldError>> for Error {
    fn from(fields: Vec<FieldError>) -> Self {
        let describe = |problem: &FieldError| match problem.field.as_str() {
            "" => problem.message.clone(),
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
