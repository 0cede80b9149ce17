//! What every command is given: the global flags, and the database that they name.

use std::env;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use tokenway::{Builder, Engine, Error, ErrorCode, Period, Result, Timestamp};
use tokenway::{IncidentId, InstanceId, LeaseId, TaskId};

use crate::output::{Output, shell_word};

pub struct Context {
    pub out: Output,
    pub now: Option<Timestamp>,
    pub db: Option<PathBuf>,
    pub user: Option<String>,
    pub request_id: Option<String>,
}

/// Where the database is.
pub enum Address {
    File(PathBuf),
    Url(String),
}

impl Context {
    pub fn engine_builder(&self) -> Builder {
        match self.now {
            Some(now) => Engine::builder().clock(move || now),
            None => Engine::builder(),
        }
    }

    pub fn time(&self) -> Timestamp {
        self.now.unwrap_or_else(Timestamp::now)
    }

    /// How long a period lasts if it begins now.
    pub fn duration(&self, period: &Period) -> Duration {
        period.length_from(self.time())
    }

    pub fn address(&self) -> Result<Address> {
        let from_environment = || env::var_os("TOKENWAY_DB").filter(|it| !it.is_empty()).map(PathBuf::from);
        let place = self.db.clone().or_else(from_environment).unwrap_or_else(|| "tokenway.db".into());
        let text = place.to_string_lossy().into_owned();
        match text.split_once("://") {
            None if !is_connection_string(&text) => Ok(Address::File(place)),
            Some(("postgres" | "postgresql", _)) => Ok(Address::Url(text)),
            // Not quoted, since it may hold a password.
            _ => {
                let message = "the database must be a file's path, or a URL that begins postgres:// or postgresql://";
                Err(Error::new(ErrorCode::Storage, message))
            }
        }
    }

    /// Opens the database, which makes it if it is new.
    pub fn open(&self) -> Result<Database> {
        let operator = match self.address()? {
            Address::File(path) => self.engine_builder().sqlite(path)?,
            Address::Url(url) => self.engine_builder().postgres(url)?,
        };
        let mut engine = match &self.user {
            Some(user) => operator.as_account(user)?,
            None => operator.clone(),
        };
        if let Some(id) = &self.request_id {
            engine = engine.with_request_id(id);
        }
        Ok(Database { engine, operator })
    }

    /// A command to suggest, on the same database. A URL is left for the reader to fill in, as it may hold a password.
    pub fn suggest(&self, arguments: &str, user: Option<&str>) -> String {
        let mut command = "tokenway".to_owned();
        if let Some(db) = &self.db {
            let db = db.to_string_lossy();
            command += &flag("db", if db.contains("://") { "URL" } else { &db });
        }
        if let Some(user) = user {
            command += &flag("as", user);
        }
        format!("{command} {arguments}")
    }
}

fn flag(name: &str, value: &str) -> String {
    // After a space, such a value would be taken for another flag.
    let separator = if value.starts_with('-') { '=' } else { ' ' };
    format!(" --{name}{separator}{}", shell_word(value))
}

/// PostgreSQL's other notation, such as `host=db password=secret`, must not become a file's name.
fn is_connection_string(text: &str) -> bool {
    text.split_once('=')
        .is_some_and(|(key, _)| ["host", "hostaddr", "dbname", "user", "password", "port"].contains(&key.trim()))
}

pub struct Database {
    /// Acts as the caller.
    pub engine: Engine,
    /// Only for looking up ids. What the caller may do with one is still for `engine` to say.
    operator: Engine,
}

pub trait Id: FromStr<Err = Error> {
    const KIND: &str;
}

impl Id for InstanceId {
    const KIND: &str = "instance";
}

impl Id for TaskId {
    const KIND: &str = "task";
}

impl Id for IncidentId {
    const KIND: &str = "incident";
}

impl Id for LeaseId {
    const KIND: &str = "job";
}

impl Database {
    /// The id that `text` is, or is a unique part of.
    pub fn id<T: Id>(&self, text: &str) -> Result<T> {
        if let Ok(id) = text.trim().parse() {
            return Ok(id);
        }
        let candidates = self.operator.ids_containing(T::KIND, text)?;
        only_match(T::KIND, text, candidates)?.parse()
    }
}

/// The one id among those that hold `part`.
pub fn only_match(kind: &str, part: &str, mut ids: Vec<String>) -> Result<String> {
    if ids.len() > 1 {
        ids.truncate(10);
        let message = format!("`{part}` is ambiguous; give more of the {kind}'s id. Among those that fit:");
        return Err(Error::new(ErrorCode::InvalidInput, format!("{message}\n  {}", ids.join("\n  "))));
    }
    ids.pop().ok_or_else(|| Error::new(ErrorCode::NotFound, format!("there is no {kind} with `{part}` in its id")))
}
