//! What all requests share: the engine, the threads that call it, and the budgets that accounts draw on.

use std::sync::Arc;
use std::time::Duration;

use tokenway::{Engine, Error, ErrorCode, Result};
use tokio::sync::watch;

use crate::Settings;
use crate::guesses::Guesses;
use crate::health::Prober;
use crate::metrics::Metrics;
use crate::pages::DemoSessions;
use crate::shares::{Budget, Share};
use crate::threads::Threads;
use crate::watcher::Watcher;

/// Calls of the engine, running or waiting, and bodies that are arriving.
const REQUESTS: usize = 1024;
/// Large bodies of requests and answers in memory at once.
const BODY_BYTES: usize = 256 << 20;

#[derive(Clone)]
pub struct App {
    /// The operator's. Only for finding out who a caller is.
    pub engine: Engine,
    pub demo: bool,
    pub secure_cookies: bool,
    pub metrics: Arc<Metrics>,
    pub shared: Arc<Shared>,
    /// Whose share this handle draws on. Empty until the caller is known.
    account: Arc<str>,
}

pub struct Shared {
    pub demo_sessions: DemoSessions,
    pub guesses: Guesses,
    pub prober: Prober,
    pub watcher: Watcher,
    threads: Threads,
    requests: Arc<Budget>,
    bodies: Arc<Budget>,
    held_open: Arc<Budget>,
    stopping: watch::Sender<bool>,
}

impl App {
    pub fn new(engine: Engine, Settings { demo, secure_cookies }: Settings, connections: usize) -> Self {
        let shared = Shared {
            demo_sessions: DemoSessions::default(),
            guesses: Guesses::new(),
            prober: Prober::start(),
            watcher: Watcher::new(),
            threads: Threads::new(),
            requests: Budget::new(REQUESTS, "requests are waiting"),
            bodies: Budget::new(BODY_BYTES, "large requests are in progress"),
            held_open: Budget::new(connections / 2, "long polls and event streams are open"),
            stopping: watch::Sender::new(false),
        };
        Self { engine, demo, secure_cookies, metrics: Arc::default(), shared: Arc::new(shared), account: "".into() }
    }

    /// A handle that draws on this account's share of each limit.
    pub fn for_account(&self, name: &str) -> Self {
        Self { account: name.into(), ..self.clone() }
    }

    /// Calls the engine on one of its threads.
    pub async fn run<T: Send + 'static>(&self, call: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let _share = self.count_request()?;
        self.run_uncounted(call).await
    }

    /// For a long poll or an event stream, which has been counted as that.
    pub async fn run_uncounted<T: Send + 'static>(
        &self,
        call: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let span = tracing::Span::current();
        let answer = self.shared.threads.run(&self.account, move || span.in_scope(call)).await;
        // Where the database is, and what ails it, is for the log and not for every caller.
        answer.map_err(|error| match error.code() {
            ErrorCode::Storage if tokenway::is_unreadable(&error) => Error::new(
                ErrorCode::Storage,
                "the instance is damaged and cannot be read; an admin finds the cause among the incidents",
            ),
            ErrorCode::Storage => {
                tracing::error!(%error, "the database failed");
                Error::new(ErrorCode::Storage, "the database failed; a command may or may not have been stored")
            }
            _ => error,
        })
    }

    pub fn queued_calls(&self) -> usize {
        self.shared.threads.queued()
    }

    /// Every request begins without an account, so those that have none are never refused: they only queue.
    pub fn count_request(&self) -> Result<Share> {
        self.shared.requests.take(&self.account, usize::from(!self.account.is_empty()))
    }

    /// Keep it for as long as a body is in memory.
    pub fn room_for_body(&self, bytes: usize) -> Result<Share> {
        self.shared.bodies.take(&self.account, bytes)
    }

    /// Keep it for as long as a long poll or an event stream lasts.
    pub fn hold_open(&self) -> Result<Share> {
        self.shared.held_open.take(&self.account, 1)
    }

    /// Sleeps. False, and at once, if the server is stopping.
    pub async fn pause(&self, duration: Duration) -> bool {
        tokio::time::timeout(duration, self.stopping()).await.is_err()
    }

    /// Waits until the server is told to stop.
    pub async fn stopping(&self) {
        let _ = self.shared.stopping.subscribe().wait_for(|&stopping| stopping).await;
    }

    pub fn stop(&self) {
        self.shared.stopping.send_replace(true);
    }
}
