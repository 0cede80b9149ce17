//! What can be wrong with the content of a database.

use tokenway_core::{Error, ErrorCode};

use crate::errors::caused;

#[derive(Debug, thiserror::Error)]
pub(crate) enum DataError {
    #[error("the database is damaged: {0} is missing")]
    Missing(&'static str),
    #[error("the database is damaged: {0}")]
    Json(#[source] serde_json::Error),
    #[error("the database has lost definitions; after restoring a backup, restart the engine")]
    LostDefinitions,
    #[cfg(feature = "sqlite")]
    #[error("the database has no Tokenway tables to back up")]
    NothingToCopy,
    #[error(
        "the database has schema version {found}, and this Tokenway knows only up to {known}; use a newer Tokenway"
    )]
    UnknownSchema { found: i64, known: i64 },
}

impl From<DataError> for Error {
    fn from(error: DataError) -> Self {
        caused(ErrorCode::Storage, error)
    }
}

pub(crate) fn storage_error(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Storage, message)
}
