//! Roots whose stored state cannot be read.

use tokenway_core::{Error, ErrorCode, InstanceId, RestoreError};

use crate::errors::caused;

#[derive(Debug, thiserror::Error)]
#[error("the stored instance {root} is damaged: {source}")]
pub(crate) struct Unreadable {
    pub root: InstanceId,
    pub source: RestoreError,
}

impl From<Unreadable> for Error {
    fn from(unreadable: Unreadable) -> Self {
        caused(ErrorCode::Storage, unreadable)
    }
}

impl Unreadable {
    /// Whether it is this one root that has failed, and not the database.
    #[cfg_attr(not(any(feature = "sqlite", feature = "postgres")), allow(dead_code))]
    pub fn is_cause_of(error: &Error) -> bool {
        std::error::Error::source(error).is_some_and(|source| source.is::<Self>())
    }
}
