//! The open connections, and which of them gives way when there is no room for a new one.
//!
//! Behind a proxy all callers have one address, so that is not asked. The connection that has kept the server waiting
//! longest goes: for its headers, for its next request, or to read its answer.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use axum::extract::Request;
use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};

const MOST: usize = 2048;
/// Of the limit on open files, for the database and the rest.
#[cfg(unix)]
const OTHER_FILES: u64 = 224;

/// Raises the limit on open files as far as allowed, and says how many connections fit in it.
#[cfg(unix)]
pub fn capacity() -> usize {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    const WANTED: u64 = 2 * MOST as u64;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let mut files = current.unwrap_or(WANTED);
    let allowed = maximum.unwrap_or(WANTED).min(WANTED);
    if files < allowed && setrlimit(Resource::Nofile, Rlimit { current: Some(allowed), maximum }).is_ok() {
        files = allowed;
    }
    files.saturating_sub(OTHER_FILES).clamp(16, MOST as u64) as usize
}

#[cfg(not(unix))]
pub fn capacity() -> usize {
    MOST
}

pub struct Connection {
    /// `None` while the server works for it.
    waiting_since: Mutex<Option<Instant>>,
    has_unread_body: AtomicBool,
    shed: Notify,
}

impl Connection {
    pub fn of(request: &Request) -> Arc<Self> {
        Arc::clone(request.extensions().get().expect("the listener gives each request its connection"))
    }

    pub fn set_busy(&self) {
        *self.waiting_since.lock() = None;
    }

    pub fn set_waiting(&self) {
        *self.waiting_since.lock() = Some(Instant::now());
    }

    pub fn set_unread_body(&self, is_unread: bool) {
        self.has_unread_body.store(is_unread, Ordering::Relaxed);
    }

    pub fn has_unread_body(&self) -> bool {
        self.has_unread_body.load(Ordering::Relaxed)
    }

    /// Waits until it has to give way.
    pub async fn shed(&self) {
        self.shed.notified().await;
    }
}

type Open = Mutex<HashMap<u64, Arc<Connection>>>;

pub struct Connections {
    room: Arc<Semaphore>,
    open: Arc<Open>,
    admitted: u64,
}

/// A connection's place, which is free again when this is dropped.
pub struct Place {
    pub connection: Arc<Connection>,
    number: u64,
    open: Arc<Open>,
    _room: OwnedSemaphorePermit,
}

impl Connections {
    pub fn new(capacity: usize) -> Self {
        Self { room: Arc::new(Semaphore::new(capacity)), open: Arc::default(), admitted: 0 }
    }

    /// `None` if the server is working for every open connection.
    pub async fn admit(&mut self) -> Option<Place> {
        if self.room.available_permits() == 0 {
            self.longest_waiting()?.shed.notify_one();
        }
        let room = Arc::clone(&self.room).acquire_owned().await.ok()?;
        let connection = Arc::new(Connection {
            waiting_since: Mutex::new(Some(Instant::now())),
            has_unread_body: AtomicBool::new(false),
            shed: Notify::new(),
        });
        self.admitted += 1;
        self.open.lock().insert(self.admitted, Arc::clone(&connection));
        Some(Place { connection, number: self.admitted, open: Arc::clone(&self.open), _room: room })
    }

    fn longest_waiting(&self) -> Option<Arc<Connection>> {
        let open = self.open.lock();
        let waiting = open.values().filter_map(|connection| Some(((*connection.waiting_since.lock())?, connection)));
        waiting.min_by_key(|(since, _)| *since).map(|(_, connection)| Arc::clone(connection))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.open.lock().remove(&self.number);
    }
}
