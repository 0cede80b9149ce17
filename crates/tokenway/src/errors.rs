//! The refusals that several modules give.

use std::fmt::Display;

use tokenway_core::{Error, ErrorCode};

/// A result whose error is a refusal.
pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) fn not_found(kind: &str, id: impl Display) -> Error {
    Error::new(ErrorCode::NotFound, format!("there is no {kind} {id}"))
}

/// A refusal that says what an inner error says, and has it as its `source`.
pub(crate) fn caused(code: ErrorCode, cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::new(code, cause.to_string()).caused_by(cause)
}

pub(crate) fn bad_json(cause: serde_json::Error) -> Error {
    Error::new(ErrorCode::Internal, format!("cannot convert to or from JSON: {cause}")).caused_by(cause)
}

/// Losing a race for a timer, job or message is no failure: the winner has done the work.
pub(crate) fn unless_late<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.code() == ErrorCode::Conflict => Ok(None),
        Err(error) => Err(error),
    }
}
