//! What all requests share: the engine, the threads that call it, and the bounds on waiting.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::Sender;
use tokenway::{Engine, Error, ErrorCode, Result};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot, watch};

use crate::Settings;
use crate::metrics::Metrics;

/// The engine blocks. Calls that wait for one commit together need a thread each.
const THREADS: usize = 64;
const QUEUED_CALLS: usize = 1024;
/// Long polls and event streams.
const HELD_OPEN: usize = 512;
/// Kibibytes of large request bodies in memory at once.
pub const BODY_BUDGET: usize = 256 * 1024;

type Call = Box<dyn FnOnce() + Send>;
pub type Permit = OwnedSemaphorePermit;

#[derive(Clone)]
pub struct App {
    /// The operator's. Only for finding out who a caller is.
    pub engine: Engine,
    pub demo: bool,
    pub secure_cookies: bool,
    pub metrics: Arc<Metrics>,
    pub bodies: Arc<Semaphore>,
    calls: Sender<Call>,
    held_open: Arc<Semaphore>,
    stopping: watch::Sender<bool>,
}

impl App {
    pub fn new(engine: Engine, Settings { demo, secure_cookies }: Settings) -> Self {
        let (calls, queue) = crossbeam_channel::bounded::<Call>(QUEUED_CALLS);
        for queue in std::iter::repeat_n(queue, THREADS) {
            // A panic drops its call's answer, which the caller sees.
            std::thread::spawn(move || queue.iter().for_each(|call| drop(catch_unwind(AssertUnwindSafe(call)))));
        }
        Self {
            engine,
            demo,
            secure_cookies,
            metrics: Arc::default(),
            bodies: Arc::new(Semaphore::new(BODY_BUDGET)),
            calls,
            held_open: Arc::new(Semaphore::new(HELD_OPEN)),
            stopping: watch::Sender::new(false),
        }
    }

    /// Calls the engine on one of its threads.
    pub async fn run<T: Send + 'static>(&self, call: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let ((sender, answer), span) = (oneshot::channel(), tracing::Span::current());
        let queued = self.calls.try_send(Box::new(move || drop(sender.send(span.in_scope(call)))));
        queued.map_err(|_| Error::temporary_limit("too many requests are waiting; try again shortly"))?;
        let answer =
            answer.await.unwrap_or_else(|_| Err(Error::new(ErrorCode::Internal, "the request failed unexpectedly")));
        // Where the database is, and what ails it, is for the log and not for every caller.
        answer.map_err(|error| match error.code() {
            ErrorCode::Storage => {
                tracing::error!(%error, "the database failed");
                Error::new(ErrorCode::Storage, "the database failed; a command may or may not have been stored")
            }
            _ => error,
        })
    }

    pub fn queued_calls(&self) -> usize {
        self.calls.len()
    }

    /// Keep it for as long as a long poll or an event stream lasts.
    pub fn hold_open(&self) -> Result<Permit> {
        Arc::clone(&self.held_open)
            .try_acquire_owned()
            .map_err(|_| Error::temporary_limit("too many long polls and event streams are open"))
    }

    /// Sleeps. False, and at once, if the server is stopping.
    pub async fn pause(&self, duration: Duration) -> bool {
        let mut stopping = self.stopping.subscribe();
        tokio::time::timeout(duration, stopping.wait_for(|&stopping| stopping)).await.is_err()
    }

    pub fn stop(&self) {
        self.stopping.send_replace(true);
    }
}
