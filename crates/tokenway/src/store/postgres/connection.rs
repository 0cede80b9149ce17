//! One blocking connection. It drives the asynchronous client itself, which lets it send many statements in one
//! round trip: a transaction takes two, whatever its size.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, maybe_done};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::Severity;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error as ClientError, Statement as Prepared};
use uuid::Uuid;

use super::settings::{Place, Settings};
use crate::store::Written;
use crate::store::sql::{Cell, Row, Statement};
use crate::{Error, Result};

/// The server takes no larger message.
const MAX_STATEMENT_BYTES: usize = 1_000_000_000;
const GOODBYE: Duration = Duration::from_millis(200);

/// Whatever the server's defaults are, commits are durable and each statement sees all that is committed.
const SET_UP: &str = "SELECT current_setting('server_encoding'),
    set_config('default_transaction_isolation', 'read committed', false),
    set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)";

type Parameters<'a> = Vec<&'a (dyn ToSql + Sync)>;
type Answer = std::result::Result<u64, ClientError>;

pub(super) struct Connection {
    // Declared before the driver, so that the driver finds it gone and says goodbye to the server.
    client: Client,
    driver: Driver,
    prepared: HashMap<String, Prepared>,
    place: Place,
    in_transaction: bool,
    dead: bool,
}

impl Connection {
    pub fn open(settings: &Settings) -> Result<Self> {
        let place = settings.place.clone();
        let runtime = Builder::new_current_thread().enable_all().build();
        let mut driver =
            Driver { runtime: Some(runtime.map_err(|error| place.error(&error.to_string()))?), task: None };
        let seconds = settings.patience.as_secs();
        let (client, task, encoding) = driver
            .run(async { timeout(settings.patience, connect(settings)).await })
            .map_err(|_| place.error(&format!("cannot connect: no answer within {seconds} seconds")))?
            .map_err(|error| place.error(&cause(&error)))?;
        driver.task = Some(task);
        let connection = Self { client, driver, prepared: HashMap::new(), place, in_transaction: false, dead: false };
        if encoding != "UTF8" {
            return Err(connection.place.error(&format!("the database's encoding is {encoding}; Tokenway needs UTF8")));
        }
        Ok(connection)
    }

    pub fn is_dead(&self) -> bool {
        self.dead || self.client.is_closed()
    }

    pub fn query(&mut self, sql: &str, parameters: &[Cell]) -> Result<Vec<Row>> {
        let (prepared, parameters) = self.bind(sql, parameters)?;
        let rows = self.driver.run(self.client.query(&prepared, &parameters));
        rows.and_then(|rows| rows.iter().map(cells).collect()).map_err(|error| self.failure(&error))
    }

    pub fn batch(&mut self, sql: &str) -> Result<()> {
        self.driver.run(self.client.batch_execute(sql)).map_err(|error| self.failure(&error))
    }

    /// Opens a transaction unless one is open, and runs statements in it. Gives the first guard that failed.
    pub fn begin(&mut self, statements: &[Statement]) -> Result<Written> {
        let begin = (!self.in_transaction).then_some("BEGIN");
        self.in_transaction = true;
        let guards = begin.iter().map(|_| None).chain(statements.iter().map(|statement| statement.guard));
        for (answer, guard) in self.send(begin, statements, None)?.into_iter().zip(guards) {
            if let (0, Some(outcome)) = (answer.map_err(|error| self.failure(&error))?, guard) {
                return Ok(outcome);
            }
        }
        Ok(Written::Done)
    }

    /// Runs the transaction's last statements and commits. If one fails, the server turns COMMIT into ROLLBACK.
    pub fn commit(&mut self, statements: &[Statement]) -> Result<()> {
        let answers = self.send(None, statements, Some("COMMIT"))?;
        let Some(error) = answers.into_iter().find_map(Answer::err) else {
            self.in_transaction = false;
            return Ok(());
        };
        let failure = self.failure(&error);
        if self.dead {
            return Err(self.place.error(&format!("{}; the change may or may not have been stored", cause(&error))));
        }
        Err(failure)
    }

    pub fn roll_back(&mut self) {
        if std::mem::take(&mut self.in_transaction) && !self.is_dead() {
            self.dead = self.batch("ROLLBACK").is_err();
        }
    }

    /// Sends everything before it waits for any answer.
    fn send(&mut self, before: Option<&str>, statements: &[Statement], after: Option<&str>) -> Result<Vec<Answer>> {
        // All are checked first: one that failed on this side would be left out, and the rest committed.
        let bound = statements.iter().map(|statement| self.bind(&statement.sql, &statement.parameters));
        let bound = bound.collect::<Result<Vec<_>>>()?;
        let client = &self.client;
        let plain = |sql| client.batch_execute(sql).map(|done| done.map(|()| 0)).boxed();
        let executions = bound.iter().map(|(prepared, parameters)| client.execute(prepared, parameters).boxed());
        let requests = before.map(plain).into_iter().chain(executions).chain(after.map(plain)).collect();
        Ok(self.driver.run(pipeline(requests)))
    }

    fn bind<'a>(&mut self, sql: &str, cells: &'a [Cell]) -> Result<(Prepared, Parameters<'a>)> {
        if !self.prepared.contains_key(sql) {
            let prepared = self.driver.run(self.client.prepare(sql)).map_err(|error| self.failure(&error))?;
            self.prepared.insert(sql.to_owned(), prepared);
        }
        let prepared = self.prepared[sql].clone();
        let bytes: usize = cells.iter().map(|cell| if let Cell::Text(text) = cell { text.len() } else { 0 }).sum();
        if bytes > MAX_STATEMENT_BYTES {
            return Err(self.place.error(&format!("{bytes} bytes are too many to store at once")));
        }
        let parameters: Parameters = cells.iter().zip(prepared.params()).filter_map(parameter).collect();
        if parameters.len() != cells.len() || parameters.len() != prepared.params().len() {
            return Err(self.place.error(&format!("the tables do not have the column types expected by: {sql}")));
        }
        Ok((prepared, parameters))
    }

    fn failure(&mut self, error: &ClientError) -> Error {
        self.dead |= error.as_db_error().is_none_or(|error| error.parsed_severity() != Some(Severity::Error));
        self.place.error(&cause(error))
    }
}

async fn connect(settings: &Settings) -> std::result::Result<(Client, JoinHandle<()>, String), ClientError> {
    let Settings { config, tls, may_fall_back, .. } = settings;
    let (client, socket) = match config.connect(tls.clone()).await {
        Err(error) if *may_fall_back && error.to_string().contains("TLS handshake") => {
            config.clone().ssl_mode(SslMode::Disable).connect(tls.clone()).await?
        }
        other => other?,
    };
    // The socket's failure reaches the caller through the client.
    let task = tokio::spawn(socket.map(drop));
    let rows = client.query_typed(SET_UP, &[]).await?;
    let encoding = rows.first().map(|row| row.try_get(0)).transpose()?.unwrap_or_default();
    Ok((client, task, encoding))
}

async fn pipeline(requests: Vec<BoxFuture<'_, Answer>>) -> Vec<Answer> {
    let mut requests: Vec<_> = requests.into_iter().map(maybe_done).collect();
    // A request is queued when it is first polled, so this fixes the order.
    for request in &mut requests {
        request.now_or_never();
    }
    let mut answers = Vec::new();
    for mut request in requests {
        (&mut request).await;
        answers.extend(std::pin::Pin::new(&mut request).take_output());
    }
    answers
}

fn parameter<'a>((cell, kind): (&'a Cell, &Type)) -> Option<&'a (dyn ToSql + Sync)> {
    Some(match (cell, kind) {
        (Cell::Integer(integer), &Type::INT8) => integer,
        (Cell::Text(text), &Type::TEXT) => text,
        (Cell::Id(id), &Type::UUID) => id,
        (Cell::Null, &Type::INT8) => &None::<i64>,
        (Cell::Null, &Type::TEXT) => &None::<&str>,
        (Cell::Null, &Type::UUID) => &None::<Uuid>,
        _ => return None,
    })
}

fn cells(row: &tokio_postgres::Row) -> std::result::Result<Row, ClientError> {
    let cell = |(index, column): (usize, &tokio_postgres::Column)| {
        let cell = match *column.type_() {
            Type::INT8 => row.try_get::<_, Option<i64>>(index)?.map(Cell::Integer),
            Type::INT4 => row.try_get::<_, Option<i32>>(index)?.map(|integer| Cell::Integer(integer.into())),
            Type::UUID => row.try_get::<_, Option<Uuid>>(index)?.map(Cell::Id),
            _ => row.try_get::<_, Option<String>>(index)?.map(Cell::Text),
        };
        Ok(cell.unwrap_or(Cell::Null))
    };
    row.columns().iter().enumerate().map(cell).collect()
}

/// The server's message without its detail, which may quote users' data, or else the chain of causes.
fn cause(error: &ClientError) -> String {
    if let Some(error) = error.as_db_error() {
        return error.message().to_owned();
    }
    let chain = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// A runtime without threads of its own: the socket is served only while a caller waits for it.
struct Driver {
    runtime: Option<Runtime>,
    task: Option<JoinHandle<()>>,
}

impl Driver {
    fn run<T: Send>(&self, future: impl Future<Output = T> + Send) -> T {
        let runtime = self.runtime.as_ref().expect("the runtime is only taken on drop");
        if Handle::try_current().is_err() {
            return runtime.block_on(future);
        }
        // Tokio panics if a runtime is entered from within another, so this waits on a thread of its own.
        let joined = std::thread::scope(|scope| scope.spawn(|| runtime.block_on(future)).join());
        joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if let Some(task) = self.task.take() {
            self.run(async { drop(timeout(GOODBYE, task).await) });
        }
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
