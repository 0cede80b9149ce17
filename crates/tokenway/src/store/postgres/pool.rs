//! Connections, made on demand by the thread that needs one, so that a refusal comes at once and with its cause.

use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::connection::Connection;
use super::settings::Settings;
use crate::Result;

const MAX_CONNECTIONS: usize = 16;
const WAIT: Duration = Duration::from_secs(10);

pub(super) struct Pool {
    settings: Settings,
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Connection>,
    leased: usize,
}

impl Pool {
    pub fn new(settings: Settings) -> Self {
        Self { settings, state: Mutex::default(), returned: Condvar::new() }
    }

    pub fn lease(&self) -> Result<Lease<'_>> {
        let deadline = Instant::now() + WAIT;
        let mut state = self.state.lock();
        while state.leased == MAX_CONNECTIONS {
            if self.returned.wait_until(&mut state, deadline).timed_out() && state.leased == MAX_CONNECTIONS {
                let cause = format!("all {MAX_CONNECTIONS} connections stayed busy for {} seconds", WAIT.as_secs());
                return Err(self.settings.place.error(&cause));
            }
        }
        state.leased += 1;
        let mut lease = Lease { pool: self, connection: state.idle.pop() };
        drop(state);
        if lease.connection.is_none() {
            lease.connection = Some(Connection::open(&self.settings)?);
        }
        Ok(lease)
    }

    /// Leases a connection and takes a first step, which must commit nothing: if the connection proves dead,
    /// the step is taken once more on a new one.
    pub fn lease_with<T>(&self, step: impl Fn(&mut Connection) -> Result<T>) -> Result<(Lease<'_>, T)> {
        let mut lease = self.lease()?;
        let mut outcome = step(&mut lease);
        if outcome.is_err() && lease.is_dead() {
            // The idle ones most likely died with it.
            let idle = std::mem::take(&mut self.state.lock().idle);
            drop(idle);
            *lease = Connection::open(&self.settings)?;
            outcome = step(&mut lease);
        }
        Ok((lease, outcome?))
    }
}

/// A place in the pool. Its connection goes back outside any transaction, or not at all.
pub(super) struct Lease<'a> {
    pool: &'a Pool,
    connection: Option<Connection>,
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
        if let Some(connection) = &mut self.connection {
            connection.roll_back();
        }
        let usable = self.connection.take().filter(|connection| !connection.is_dead());
        let mut state = self.pool.state.lock();
        state.idle.extend(usable);
        state.leased -= 1;
        self.pool.returned.notify_one();
    }
}
