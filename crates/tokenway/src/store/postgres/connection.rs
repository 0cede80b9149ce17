//! One blocking connection. It drives the asynchronous client itself, which lets it send many statements in one
//! round trip: a transaction takes two, whatever its size.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, maybe_done};
use tokio::time::timeout;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Error as ClientError, Statement as Prepared};
use uuid::Uuid;

use super::deadlines;
use super::driver::Driver;
use super::error::Failure;
use super::session::Session;
use crate::store::Written;
use crate::store::sql::{Cell, Row, Statement};

/// The server takes no larger message.
const MAX_STATEMENT_BYTES: usize = 1_000_000_000;

type Parameters<'a> = Vec<&'a (dyn ToSql + Sync)>;
type Answer = Result<u64, ClientError>;

pub(super) struct Connection {
    /// `None` once it has proved useless.
    session: Option<Session>,
    driver: Driver,
    prepared: HashMap<String, Prepared>,
    /// How long the server may work on a request.
    limit: Duration,
    expires: Option<Instant>,
    in_transaction: bool,
}

impl Connection {
    pub fn new(driver: Driver, session: Session, expires: Option<Instant>) -> Self {
        let (prepared, limit) = (HashMap::new(), deadlines::STATEMENT);
        Self { session: Some(session), driver, prepared, limit, expires, in_transaction: false }
    }

    pub fn set_limit(&mut self, limit: Duration) {
        self.limit = limit;
    }

    pub fn is_dead(&self) -> bool {
        self.session.as_ref().is_none_or(|session| session.client.is_closed())
    }

    pub fn is_reusable(&self) -> bool {
        !self.is_dead() && self.expires.is_none_or(|expires| Instant::now() < expires)
    }

    pub fn query(&mut self, sql: &str, parameters: &[Cell]) -> Result<Vec<Row>, Failure> {
        let bytes = text_bytes(parameters);
        let (prepared, parameters) = self.bind(sql, parameters)?;
        let rows = self.wait(self.session()?.client.query(&prepared, &parameters), bytes);
        let rows = self.note(rows)?;
        Ok(rows.iter().map(cells).collect::<Result<_, _>>()?)
    }

    pub fn batch(&mut self, sql: &str) -> Result<(), Failure> {
        let outcome = self.wait(self.session()?.client.batch_execute(sql), 0);
        self.note(outcome)
    }

    /// Opens a transaction unless one is open, and runs statements in it. Gives the first guard that failed.
    pub fn begin(&mut self, statements: &[Statement]) -> Result<Written, Failure> {
        let begin = (!self.in_transaction).then_some("BEGIN");
        self.in_transaction = true;
        let guards = begin.iter().map(|_| None).chain(statements.iter().map(|statement| statement.guard));
        for (answer, guard) in self.send(begin, statements, None)?.into_iter().zip(guards) {
            if let (0, Some(outcome)) = (self.note(answer.map_err(Failure::from))?, guard) {
                return Ok(outcome);
            }
        }
        Ok(Written::Done)
    }

    /// Runs the transaction's last statements and commits. If one fails, the server turns COMMIT into ROLLBACK.
    pub fn commit(&mut self, statements: &[Statement]) -> Result<(), Failure> {
        // Until COMMIT is sent, a failure leaves no doubt.
        for statement in statements {
            self.prepare(&statement.sql)?;
        }
        let outcome = self.send(None, statements, Some("COMMIT")).and_then(|answers| {
            self.in_transaction = false;
            answers.into_iter().find_map(Answer::err).map_or(Ok(()), |error| Err(error.into()))
        });
        match self.note(outcome) {
            Err(failure) if failure.breaks_connection() => Err(Failure::UnknownOutcome(Box::new(failure))),
            outcome => outcome,
        }
    }

    /// Sends what follows the last guard only once the guards have passed, so that a loser takes no locks that the
    /// winner needs.
    pub fn transact(&mut self, statements: &[Statement]) -> Result<Written, Failure> {
        let guarded = statements.iter().rposition(|statement| statement.guard.is_some()).map_or(0, |last| last + 1);
        let (guards, rest) = statements.split_at(guarded);
        let outcome = self.begin(guards)?;
        match outcome {
            Written::Done => self.commit(rest)?,
            _ => self.roll_back(),
        }
        Ok(outcome)
    }

    pub fn roll_back(&mut self) {
        if std::mem::take(&mut self.in_transaction) && self.batch("ROLLBACK").is_err() {
            self.close();
        }
    }

    /// Sends everything before it waits for any answer.
    fn send(
        &mut self,
        before: Option<&str>,
        statements: &[Statement],
        after: Option<&str>,
    ) -> Result<Vec<Answer>, Failure> {
        // All are checked first: one that failed on this side would be left out, and the rest committed.
        let bound = statements.iter().map(|statement| self.bind(&statement.sql, &statement.parameters));
        let bound = bound.collect::<Result<Vec<_>, _>>()?;
        let client = &self.session()?.client;
        let plain = |sql| client.batch_execute(sql).map(|done| done.map(|()| 0)).boxed();
        let executions = bound.iter().map(|(prepared, parameters)| client.execute(prepared, parameters).boxed());
        let requests = before.map(plain).into_iter().chain(executions).chain(after.map(plain)).collect();
        let bytes = statements.iter().map(|statement| text_bytes(&statement.parameters)).sum();
        let answers = self.wait(pipeline(requests).map(Ok), bytes);
        self.note(answers)
    }

    fn prepare(&mut self, sql: &str) -> Result<Prepared, Failure> {
        if let Some(prepared) = self.prepared.get(sql) {
            return Ok(prepared.clone());
        }
        let prepared = self.wait(self.session()?.client.prepare(sql), 0);
        let prepared = self.note(prepared)?;
        self.prepared.insert(sql.to_owned(), prepared.clone());
        Ok(prepared)
    }

    fn bind<'a>(&mut self, sql: &str, cells: &'a [Cell]) -> Result<(Prepared, Parameters<'a>), Failure> {
        let prepared = self.prepare(sql)?;
        let bytes = text_bytes(cells);
        if bytes > MAX_STATEMENT_BYTES {
            return Err(Failure::TooLarge(bytes));
        }
        let parameters: Parameters = cells.iter().zip(prepared.params()).filter_map(parameter).collect();
        if parameters.len() != cells.len() || parameters.len() != prepared.params().len() {
            return Err(Failure::ColumnTypes(sql.to_owned()));
        }
        Ok((prepared, parameters))
    }

    fn session(&self) -> Result<&Session, Failure> {
        self.session.as_ref().ok_or(Failure::Lost)
    }

    /// `bytes` is the size of the request.
    fn wait<T: Send>(
        &self,
        answer: impl Future<Output = Result<T, ClientError>> + Send,
        bytes: usize,
    ) -> Result<T, Failure> {
        // At 10 MB a second.
        let upload = Duration::from_micros(bytes as u64 / 10);
        Ok(self.driver.run(self.session()?.wait(answer, upload, self.limit))??)
    }

    /// Gives the session up after a failure that leaves it useless.
    fn note<T>(&mut self, outcome: Result<T, Failure>) -> Result<T, Failure> {
        if outcome.as_ref().is_err_and(|failure| failure.breaks_connection() || failure.needs_new_connection()) {
            self.close();
        }
        outcome
    }

    fn close(&mut self) {
        let Some(Session { client, task, .. }) = self.session.take() else { return };
        // Finding the client gone, the task says goodbye to the server.
        drop(client);
        self.driver.run(async { drop(timeout(deadlines::GOODBYE, task).await) });
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}

fn text_bytes(cells: &[Cell]) -> usize {
    cells.iter().map(|cell| if let Cell::Text(text) = cell { text.len() } else { 0 }).sum()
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
        (Cell::Bytes(bytes), &Type::BYTEA) => bytes,
        (Cell::Null, &Type::INT8) => &None::<i64>,
        (Cell::Null, &Type::TEXT) => &None::<&str>,
        (Cell::Null, &Type::UUID) => &None::<Uuid>,
        _ => return None,
    })
}

fn cells(row: &tokio_postgres::Row) -> Result<Row, ClientError> {
    let cell = |(index, column): (usize, &tokio_postgres::Column)| {
        let cell = match *column.type_() {
            Type::INT8 => row.try_get::<_, Option<i64>>(index)?.map(Cell::Integer),
            Type::INT4 => row.try_get::<_, Option<i32>>(index)?.map(|integer| Cell::Integer(integer.into())),
            Type::BYTEA => row.try_get::<_, Option<Vec<u8>>>(index)?.map(Cell::Bytes),
            Type::UUID => row.try_get::<_, Option<Uuid>>(index)?.map(Cell::Id),
            _ => row.try_get::<_, Option<String>>(index)?.map(Cell::Text),
        };
        Ok(cell.unwrap_or(Cell::Null))
    };
    row.columns().iter().enumerate().map(cell).collect()
}
