//! Connections, made on demand by the thread that needs one, so that a refusal comes at once and with its cause.

use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::connection::Connection;
use super::error::Failure;
use super::hosts::Hosts;
use super::semaphore::{Permit, Semaphore};
use super::{deadlines, session};

const MAX_CONNECTIONS: usize = 16;
/// How many of them may be used by callers who have already met a lock.
const MAX_LOCK_WAITERS: usize = 6;
const MAX_PAUSE: Duration = Duration::from_millis(500);

pub(super) struct Pool {
    pub hosts: Hosts,
    idle: Mutex<Vec<Connection>>,
    /// Kept apart for health checks.
    spare: Mutex<Option<Connection>>,
    leases: Semaphore,
    lock_waiters: Semaphore,
}

impl Pool {
    pub fn new(hosts: Hosts) -> Self {
        let (leases, lock_waiters) = (Semaphore::new(MAX_CONNECTIONS), Semaphore::new(MAX_LOCK_WAITERS));
        Self { hosts, idle: Mutex::default(), spare: Mutex::default(), leases, lock_waiters }
    }

    /// Leases a connection and takes a step on it. The step is repeated while it meets a lock, and once more if the
    /// connection proves useless, but never if it may have been committed.
    pub fn run<T>(&self, step: impl Fn(&mut Connection) -> Result<T, Failure>) -> Result<(Lease<'_>, T), Failure> {
        let began = Instant::now();
        let deadline = began + deadlines::LOCK;
        let mut outcome = self.try_once(&step);
        while outcome.as_ref().is_err_and(Failure::is_lock_conflict) {
            // Random, so that two who are in each other's way do not meet again.
            std::thread::sleep((began.elapsed() / 4).min(MAX_PAUSE).mul_f32(rand::random()));
            let permit = self.lock_waiters.acquire(deadline);
            if permit.is_none() || Instant::now() >= deadline {
                return Err(Failure::Locked(deadlines::LOCK));
            }
            if began.elapsed() > deadlines::STALLED_TRANSACTION
                && let Err(failure) = self.lease()?.batch(&session::end_stalled_transactions())
            {
                tracing::warn!(%failure, "cannot end the transactions of stalled engines");
            }
            outcome = self.try_once(&step);
        }
        outcome
    }

    fn try_once<T>(&self, step: impl Fn(&mut Connection) -> Result<T, Failure>) -> Result<(Lease<'_>, T), Failure> {
        let mut lease = self.lease()?;
        let mut outcome = step(&mut lease);
        if outcome.is_err() && lease.is_dead() {
            self.discard_idle();
        }
        if outcome.as_ref().is_err_and(Failure::needs_new_connection) {
            lease.connection = None;
            lease.connection = Some(self.hosts.connect(None)?);
            outcome = step(&mut lease);
        }
        Ok((lease, outcome?))
    }

    /// Takes a step that is safe to repeat, on a connection that nothing else uses, and is done by the deadline.
    pub fn run_apart(
        &self,
        limit: Duration,
        step: impl Fn(&mut Connection) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let deadline = Instant::now() + limit;
        let mut spare = self.spare.try_lock_until(deadline).ok_or(Failure::NoAnswer(limit))?;
        let mut kept = spare.take().filter(Connection::is_reusable);
        loop {
            let is_new = kept.is_none();
            let mut connection = kept.take().map_or_else(|| self.hosts.connect(Some(deadline)), Ok)?;
            connection.set_limit(deadline.saturating_duration_since(Instant::now()));
            match step(&mut connection) {
                Err(failure) if failure.needs_new_connection() && !is_new => {}
                outcome => {
                    *spare = Some(connection).filter(Connection::is_reusable);
                    return outcome;
                }
            }
        }
    }

    fn lease(&self) -> Result<Lease<'_>, Failure> {
        let permit = self.leases.acquire(Instant::now() + deadlines::POOL).ok_or(Failure::Busy(deadlines::POOL))?;
        let idle = self.idle.lock().pop();
        let connection = idle.filter(Connection::is_reusable).map_or_else(|| self.hosts.connect(None), Ok)?;
        Ok(Lease { pool: self, connection: Some(connection), _permit: permit })
    }

    /// What befell one connection has most likely befallen them all.
    fn discard_idle(&self) {
        let idle = std::mem::take(&mut *self.idle.lock());
        drop(idle);
        if let Some(mut spare) = self.spare.try_lock() {
            *spare = None;
        }
    }
}

/// A place in the pool. Its connection goes back outside any transaction, or not at all.
pub(super) struct Lease<'a> {
    pool: &'a Pool,
    connection: Option<Connection>,
    _permit: Permit<'a>,
}

impl Deref for Lease<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection.as_ref().expect("a lease is connected before it is handed out")
    }
}

impl DerefMut for Lease<'_> {
    fn deref_mut(&mut self) -> &mut Connection {
        self.connection.as_mut().expect("a lease is connected before it is handed out")
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take() else { return };
        connection.roll_back();
        if connection.is_dead() {
            self.pool.discard_idle();
        } else if connection.is_reusable() {
            self.pool.idle.lock().push(connection);
        }
    }
}
