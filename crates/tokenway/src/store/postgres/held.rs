//! A transaction that keeps a root's row locked while a command runs.

use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};

use parking_lot::Mutex;

use super::error::Failure;
use super::pool::Lease;
use super::{Postgres, deadlines};
use crate::store::sql::{Cell, Database, Dialect, Row, Statement};
use crate::store::{Store, Written};
use crate::{InstanceId, Result};

/// The lock only keeps a command from losing again; it is the revision that guards its commit. So if the
/// transaction is lost, the command goes on without it.
struct Held<'a> {
    database: &'a Postgres,
    /// Dropping it rolls back what was not committed.
    lease: Mutex<Option<Lease<'a>>>,
}

pub(super) fn hold(database: &Postgres, root: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()> {
    let sql = "SELECT 1 FROM tokenway_roots WHERE id = $1 FOR UPDATE".into();
    let lock = [Statement { sql, parameters: vec![root.into()], guard: None }];
    let (lease, _) = database.pool.run(|connection| connection.begin(&lock)).map_err(|it| database.explain(it))?;
    let held = &Held { database, lease: Mutex::new(Some(lease)) };
    std::thread::scope(|scope| {
        let (_working, done) = channel::<()>();
        // Scripts may run for longer than a transaction may be silent. A paused process sends no heartbeat.
        let heartbeat = std::thread::Builder::new().spawn_scoped(scope, move || {
            while done.recv_timeout(deadlines::HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                held.lease.lock().take_if(|lease| lease.batch("SELECT").is_err());
            }
        });
        heartbeat.map_err(|error| database.explain(error.into()))?;
        work(held);
        Ok(())
    })
}

fn can_be_repeated(failure: &Failure) -> bool {
    failure.is_lock_conflict() || failure.needs_new_connection()
}

impl Database for Held<'_> {
    fn dialect(&self) -> &'static Dialect {
        self.database.dialect()
    }

    fn query(&self, sql: &str, parameters: &[Cell]) -> Result<Vec<Row>> {
        let mut lease = self.lease.lock();
        if let Some(connection) = &mut *lease {
            let failure = match connection.query(sql, parameters) {
                Ok(rows) => return Ok(rows),
                Err(failure) => failure,
            };
            *lease = None;
            if !can_be_repeated(&failure) {
                return Err(self.database.explain(failure));
            }
        }
        self.database.query(sql, parameters)
    }

    fn transact(&self, statements: Vec<Statement>) -> Result<Written> {
        let lease = self.lease.lock().take();
        if let Some(mut connection) = lease {
            match connection.transact(&statements) {
                Err(failure) if can_be_repeated(&failure) => {}
                outcome => return self.database.note_write(outcome),
            }
        }
        self.database.transact(statements)
    }

    fn hold(&self, _: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()> {
        work(self);
        Ok(())
    }

    fn probe(&self) -> Result<()> {
        self.database.probe()
    }

    fn copy_to(&self, path: &Path) -> Result<()> {
        self.database.copy_to(path)
    }
}
