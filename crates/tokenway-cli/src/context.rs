//! What every command is given: the global flags, and the database that they name.

use std::env;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use tokenway::{Builder, Engine, Error, ErrorCode, IncidentId, InstanceId, LeaseId, Result, TaskId, Timestamp};
use tokenway_script::Period;

use crate::output::{Output, shell_word};

pub struct Context {
    pub out: Output,
    pub now: Option<Timestamp>,
    pub db: Option<PathBuf>,
    pub user: Option<String>,
    pub request_id: Option<String>,
}

impl Context {
    fn engine_builder(&self) -> Builder {
        self.now.into_iter().fold(Engine::builder(), |builder, now| builder.clock(move || now))
    }

    pub fn time(&self) -> Timestamp {
        self.now.unwrap_or_else(Timestamp::now)
    }

    /// How long a period lasts if it begins now.
    pub fn duration(&self, period: &Period) -> Duration {
        let now = self.time();
        period.after(now).duration_since(now)
    }

    /// Opens the database, which makes it if it is new.
    pub fn open(&self) -> Result<Database> {
        let from_environment = || env::var_os("TOKENWAY_DB").filter(|it| !it.is_empty()).map(PathBuf::from);
        let place = self.db.clone().or_else(from_environment).unwrap_or_else(|| "tokenway.db".into());
        let text = place.to_string_lossy();
        let operator = match text.split_once("://") {
            None if !is_connection_string(&text) => self.engine_builder().sqlite(&place)?,
            Some(("postgres" | "postgresql", _)) => self.engine_builder().postgres(&text)?,
            // Not quoted, since it may hold a password.
            _ => {
                let message = "the database must be a file's path, or a URL that begins postgres:// or postgresql://";
                return Err(Error::new(ErrorCode::Storage, message));
            }
        };
        let caller = self.user.iter().try_fold(operator.clone(), |engine, user| engine.as_account(user))?;
        let engine = self.request_id.iter().fold(caller, |engine, id| engine.with_request_id(id));
        Ok(Database { engine, operator })
    }

    /// A command to suggest, on the same database. A URL is left for the reader to fill in, as it may hold a password.
    pub fn suggest(&self, arguments: &str, user: Option<&str>) -> String {
        let flag = |name: &str, value: &str| {
            format!(" --{name}{}{}", if value.starts_with('-') { '=' } else { ' ' }, shell_word(value))
        };
        let db = self.db.as_ref().map(|db| db.to_string_lossy());
        let db = db.map(|db| flag("db", if db.contains("://") { "URL" } else { &db }));
        let user = user.map(|user| flag("as", user));
        format!("tokenway{}{} {arguments}", db.unwrap_or_default(), user.unwrap_or_default())
    }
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
        text.trim()
            .parse()
            .or_else(|_| only_match(T::KIND, text, self.operator.ids_containing(T::KIND, text)?)?.parse())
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
