//! What can go wrong with PostgreSQL. No error holds a password, or the detail in which a server quotes users' data.

use std::time::Duration;

use tokio_postgres::error::{Severity, SqlState};

use super::tls::SetupError;
use crate::errors::caused;
use crate::{Error, ErrorCode};

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{message}")]
    Server { code: SqlState, message: String, ends_session: bool },
    #[error("{}", with_causes(.0))]
    Client(#[source] tokio_postgres::Error),
    #[error("cannot connect: {0}")]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Tls(#[from] SetupError),
    #[error("cannot connect: no answer within {} seconds", .0.as_secs_f32().round())]
    ConnectTimeout(Duration),
    #[error("no answer within {} seconds", .0.as_secs_f32().round())]
    NoAnswer(Duration),
    #[error("the connection was lost")]
    Lost,
    #[error("the server is not what target_session_attrs asks for: it is {0}")]
    Unsuitable(&'static str),
    #[error("{}", list(.0))]
    Hosts(Vec<(String, Failure)>),
    #[error("the database's encoding is {0}; Tokenway needs UTF8")]
    Encoding(String),
    #[error("all connections stayed busy for {} seconds", .0.as_secs())]
    Busy(Duration),
    #[error("another transaction has kept a lock for {} seconds; try again", .0.as_secs())]
    Locked(Duration),
    #[error("{0} bytes are too many to store at once")]
    TooLarge(usize),
    #[error("the tables do not have the column types expected by: {0}")]
    ColumnTypes(String),
    #[error("{0}; the change may or may not have been stored")]
    UnknownOutcome(#[source] Box<Failure>),
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(answer) = error.as_db_error() else { return Self::Client(error) };
        let ends_session = answer.parsed_severity() != Some(Severity::Error);
        Self::Server { code: answer.code().clone(), message: answer.message().to_owned(), ends_session }
    }
}

impl Failure {
    pub fn code(&self) -> Option<&SqlState> {
        match self {
            Self::Server { code, .. } => Some(code),
            _ => None,
        }
    }

    /// Another transaction was in the way, and this one has been undone.
    pub fn is_lock_conflict(&self) -> bool {
        matches!(self.code(), Some(&SqlState::LOCK_NOT_AVAILABLE | &SqlState::T_R_DEADLOCK_DETECTED))
    }

    /// Nothing was committed, and a new connection may do better, as after a restart or a failover.
    pub fn needs_new_connection(&self) -> bool {
        match self {
            Self::Server { code, ends_session, .. } => *ends_session || *code == SqlState::READ_ONLY_SQL_TRANSACTION,
            Self::Client(_) | Self::Lost => true,
            _ => false,
        }
    }

    /// It is not known what the server has done with the request.
    pub fn breaks_connection(&self) -> bool {
        match self {
            Self::Server { ends_session, .. } => *ends_session,
            Self::Client(_) | Self::Lost | Self::NoAnswer(_) | Self::UnknownOutcome(_) => true,
            _ => false,
        }
    }

    /// `place` names the hosts and ports.
    pub fn at(self, place: &str) -> Error {
        let message = format!("PostgreSQL at {place}: {self}").replace(char::is_control, " ");
        Error::new(ErrorCode::Storage, message).caused_by(self)
    }
}

fn with_causes(error: &tokio_postgres::Error) -> String {
    let chain = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

fn list(failures: &[(String, Failure)]) -> String {
    failures.iter().map(|(host, failure)| format!("{failure} ({host})")).collect::<Vec<_>>().join("; ")
}

/// It quotes nothing of the URL, because in a malformed one any part may be the password.
#[derive(Debug, thiserror::Error)]
pub(super) enum UrlError {
    #[error("{0}")]
    Shape(&'static str),
    #[error("invalid value for option `{0}`")]
    Value(&'static str),
    #[error("the option `{name}` must be {}", .values.join(" or "))]
    Choice { name: &'static str, values: &'static [&'static str] },
    #[error("the option `{0}` is not supported")]
    Unsupported(&'static str),
    #[error("it has an option that is not supported")]
    UnknownOption,
}

#[derive(Debug, thiserror::Error)]
#[error("the PostgreSQL URL is not valid: {0} (the form is postgres://USER@HOST:PORT/DATABASE?OPTION=VALUE)")]
struct InvalidUrl(#[source] UrlError);

impl From<UrlError> for Error {
    fn from(error: UrlError) -> Self {
        caused(ErrorCode::Storage, InvalidUrl(error))
    }
}
