//! What the SQL store needs from a database. The statements themselves are the same for every database.

use std::borrow::Cow;
use std::path::Path;

use tokenway_core::InstanceId;
use uuid::Uuid;

use crate::errors::Result;
use crate::store::{Store, Written};

/// A parameter, or a cell of a result. Every integer column is 64 bits wide.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Cell {
    Null,
    Integer(i64),
    Text(String),
    Id(Uuid),
    Bytes(Vec<u8>),
}

pub(crate) type Row = Vec<Cell>;

/// SQL with parameters `$1`, `$2` and so on. There is a bounded number of different texts, so all can be kept prepared.
#[derive(Debug, Clone)]
pub(crate) struct Statement {
    pub sql: Cow<'static, str>,
    pub parameters: Vec<Cell>,
    /// If it changes no row, the transaction is rolled back with this outcome.
    pub guard: Option<Written>,
}

/// The few things that databases spell differently.
pub(crate) struct Dialect {
    /// The column type of a [`Cell::Id`].
    pub id_type: &'static str,
    /// The type of a primary key that the database numbers upward, in the order in which rows are inserted.
    pub serial_key: &'static str,
    /// What follows `CREATE TABLE (...)` for a table of small rows.
    pub small_rows: &'static str,
    /// The column `id` as 32 lower-case hexadecimal digits.
    pub id_digits: &'static str,
    /// What follows a `SELECT` that locks its rows, and leaves out those that others have locked.
    pub skip_locked: &'static str,
}

/// Every failure is a `storage` error that names its cause, and no password.
pub(crate) trait Database: Send + Sync {
    fn dialect(&self) -> &'static Dialect;

    /// Runs one statement that only reads, and sees all that has been committed.
    fn query(&self, sql: &str, parameters: &[Cell]) -> Result<Vec<Row>>;

    /// Something cheap to read that differs after every commit, if the database has such a thing.
    fn write_mark(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// Runs statements in order in one transaction, and answers once it is durable.
    fn transact(&self, statements: Vec<Statement>) -> Result<Written>;

    /// Calls `work` once, with a store on which nobody else can commit to this root until `work` has committed
    /// or returned, as far as the database allows that without holding up other roots. It is only used after
    /// a commit has lost a race.
    fn hold(&self, root: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()>;

    /// Commits a write that leaves nothing behind, within `PROBE_TIMEOUT`, and without waiting for other work.
    fn probe(&self) -> Result<()>;

    /// Writes one snapshot of the tables to a new SQLite file, while others go on writing.
    fn copy_to(&self, path: &Path) -> Result<()>;
}
