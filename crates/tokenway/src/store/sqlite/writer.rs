//! Group commit. Callers queue their transactions; whoever is first commits the whole queue with one sync, answers
//! the others, and hands the lead to the next in line. There is no background thread.

use std::path::PathBuf;
use std::sync::mpsc::{SyncSender, sync_channel};

use parking_lot::Mutex;
use rusqlite::Connection;

use super::{explain, open, prepare};
use crate::Result;
use crate::store::Written;
use crate::store::sql::{Statement, storage_error};

pub(super) struct Writer {
    path: PathBuf,
    /// Opened for the first write, and again after a failure.
    connection: Mutex<Option<Connection>>,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    jobs: Vec<Job>,
    has_leader: bool,
    /// Whether the latest commit failed.
    has_failed: bool,
}

struct Job {
    statements: Vec<Statement>,
    caller: SyncSender<Reply>,
}

enum Reply {
    Lead,
    Answer(Result<Written>),
}

impl Writer {
    pub fn new(path: PathBuf) -> Self {
        Self { path, connection: Mutex::new(None), queue: Mutex::default() }
    }

    pub fn commit(&self, statements: Vec<Statement>) -> Result<Written> {
        let (caller, replies) = sync_channel(1);
        let mut queue = self.queue.lock();
        queue.jobs.push(Job { statements, caller });
        let leads = !std::mem::replace(&mut queue.has_leader, true);
        drop(queue);
        if leads {
            self.lead();
        }
        loop {
            match replies.recv() {
                Ok(Reply::Lead) => self.lead(),
                Ok(Reply::Answer(answer)) => return answer,
                Err(_) => return Err(storage_error("the database's writer has failed")),
            }
        }
    }

    pub fn has_failed(&self) -> bool {
        self.queue.lock().has_failed
    }

    pub fn forget_failure(&self) {
        self.queue.lock().has_failed = false;
    }

    fn lead(&self) {
        let jobs = std::mem::take(&mut self.queue.lock().jobs);
        let outcomes = self.write(&jobs).map_err(|error| explain(&self.path, error));
        let mut queue = self.queue.lock();
        queue.has_failed = outcomes.is_err();
        queue.has_leader = queue.jobs.first().is_some_and(|next| next.caller.send(Reply::Lead).is_ok());
        drop(queue);
        for (place, job) in jobs.iter().enumerate() {
            let answer = outcomes.as_ref().map(|outcomes| outcomes[place]).map_err(Clone::clone);
            // A caller waits until it is answered, so sending cannot fail.
            let _ = job.caller.send(Reply::Answer(answer));
        }
    }

    /// On any failure the connection is dropped, which rolls back.
    fn write(&self, jobs: &[Job]) -> rusqlite::Result<Vec<Written>> {
        let mut kept = self.connection.lock();
        let connection = kept.take().map_or_else(|| open::connect(&self.path, false), Ok)?;
        execute(&connection, "BEGIN IMMEDIATE")?;
        let outcomes = jobs.iter().map(|job| run(&connection, &job.statements)).collect::<rusqlite::Result<_>>()?;
        execute(&connection, "COMMIT")?;
        *kept = Some(connection);
        Ok(outcomes)
    }
}

fn execute(connection: &Connection, sql: &str) -> rusqlite::Result<()> {
    connection.prepare_cached(sql)?.execute([]).map(drop)
}

fn run(connection: &Connection, statements: &[Statement]) -> rusqlite::Result<Written> {
    // A savepoint copies every page that it covers, and a failing first statement leaves nothing to undo.
    let needs_savepoint = statements.iter().skip(1).any(|statement| statement.guard.is_some());
    if needs_savepoint {
        execute(connection, "SAVEPOINT job")?;
    }
    let mut outcome = Written::Done;
    for statement in statements {
        let changed =
            prepare(connection, &statement.sql)?.execute(rusqlite::params_from_iter(&statement.parameters))?;
        if let Some(refusal) = statement.guard.filter(|_| changed == 0) {
            outcome = refusal;
            break;
        }
    }
    if needs_savepoint {
        if outcome != Written::Done {
            execute(connection, "ROLLBACK TO job")?;
        }
        execute(connection, "RELEASE job")?;
    }
    Ok(outcome)
}
