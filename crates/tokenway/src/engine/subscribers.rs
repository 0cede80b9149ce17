//! Threads that run an application's closure for each event of the feed.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use tokenway_core::{Error, ErrorCode};

use super::feed::OnGap;
use super::jobs::POLL;
use super::{Background, Engine};
use crate::errors::{Result, caused};
use crate::runtime::{Bookmark, Lease, RENEWAL};
use crate::view::FeedEvent;

/// The most events that are handled under one lease.
const BATCH: usize = 500;

const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
const LONGEST_NAME: usize = 200;

type Failure = Box<dyn std::error::Error + Send + Sync>;

impl Engine {
    /// Starts a thread that runs `handle` for each event of the [feed](Self::events), at least once and in order.
    /// For the operator.
    ///
    /// The name keeps its place in the database, and a new name begins with the first event. Of the subscribers with one
    /// name, in any engines, one runs at a time. If `handle` fails or panics, it gets the same event again after a pause
    /// that doubles from 0.1 s to a minute. No command waits for it.
    ///
    /// ```
    /// # use tokenway::{Engine, Start};
    /// # let engine = Engine::in_memory();
    /// # engine.load_str("{process: claim, nodes: {a: {type: start, next: b}, b: {type: end}}}")?;
    /// let (sender, receiver) = std::sync::mpsc::channel();
    /// let subscriber = engine.subscribe("audit", move |event| {
    ///     sender.send(format!("{} {}", event.process, event.event))?;
    ///     Ok(())
    /// })?;
    /// engine.start(Start::new("claim"))?;
    /// assert_eq!(receiver.recv().unwrap(), "claim instance_started");
    /// # Ok::<(), tokenway::Error>(())
    /// ```
    pub fn subscribe(
        &self,
        name: impl Into<String>,
        handle: impl FnMut(&FeedEvent) -> Result<(), Box<dyn std::error::Error + Send + Sync>> + Send + 'static,
    ) -> Result<Background> {
        let bookmark = self.bookmark(name.into())?;
        bookmark.begin_at(&self.runtime, self.beginning_of_feed()?)?;
        Ok(self.run_subscriber(bookmark, Box::new(handle)))
    }

    /// Like [`subscribe`](Self::subscribe), but a new name skips what has happened so far. A known name keeps its place.
    pub fn subscribe_from_now(
        &self,
        name: impl Into<String>,
        handle: impl FnMut(&FeedEvent) -> Result<(), Box<dyn std::error::Error + Send + Sync>> + Send + 'static,
    ) -> Result<Background> {
        let bookmark = self.bookmark(name.into())?;
        bookmark.begin_at(&self.runtime, self.end_of_feed()?)?;
        Ok(self.run_subscriber(bookmark, Box::new(handle)))
    }

    fn bookmark(&self, name: String) -> Result<Bookmark> {
        self.require_operator("subscribe to events")?;
        if name.trim().is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control) {
            let message = format!("a subscriber's name is 1 to {LONGEST_NAME} bytes of printable text");
            return Err(Error::new(ErrorCode::InvalidInput, message));
        }
        Ok(Bookmark::new(&self.runtime, name))
    }

    fn run_subscriber(&self, mut bookmark: Bookmark, handle: Handle) -> Background {
        self.in_background(move |engine, stop| {
            let mut subscriber = Subscriber { engine, stop, handle, backoff: FIRST_BACKOFF };
            while !stop.load(Ordering::Relaxed) {
                let pause = subscriber.round(&mut bookmark).unwrap_or_else(|error| {
                    tracing::warn!(%error, subscriber = bookmark.name, "a subscriber failed, and will try again");
                    subscriber.back_off()
                });
                subscriber.sleep(pause);
            }
        })
    }
}

type Handle = Box<dyn FnMut(&FeedEvent) -> Result<(), Failure> + Send>;

struct Subscriber<'a> {
    engine: &'a Engine,
    stop: &'a AtomicBool,
    handle: Handle,
    /// The pause after the next failure.
    backoff: Duration,
}

impl Subscriber<'_> {
    /// Handles the next events, unless another subscriber is doing so. Says how long to sleep before the next round.
    fn round(&mut self, bookmark: &mut Bookmark) -> Result<Duration, Failure> {
        let engine = self.engine;
        let Some(reading) = bookmark.read_if_free(&engine.runtime)? else { return Ok(POLL) };
        let events = engine.read_feed(reading.cursor(), Some(BATCH), OnGap::Mark)?;
        let Some(first) = events.first() else {
            self.backoff = FIRST_BACKOFF;
            return Ok(POLL);
        };
        let Some(lease) = bookmark.take(&engine.runtime, &reading)? else { return Ok(POLL) };
        if first.follows_gap {
            tracing::error!(subscriber = bookmark.name, "events were purged before a subscriber had handled them");
        }
        let outcome = while_renewing(&lease, || self.handle_each(&events, &lease));
        // Also after a failure, since a subscriber in another engine may do better.
        lease.release()?;
        outcome?;
        // One that has caught up lets events gather, so that it writes seldom however many commands there are.
        Ok(if events.len() < BATCH { POLL } else { Duration::ZERO })
    }

    fn handle_each(&mut self, events: &[FeedEvent], lease: &Lease) -> Result<(), Failure> {
        for event in events {
            if self.stop.load(Ordering::Relaxed) || !lease.is_safe() {
                break;
            }
            match catch_unwind(AssertUnwindSafe(|| (self.handle)(event))) {
                Ok(outcome) => outcome?,
                Err(_) => return Err("its closure panicked".into()),
            }
            lease.advance(event.cursor);
            self.backoff = FIRST_BACKOFF;
        }
        Ok(())
    }

    fn back_off(&mut self) -> Duration {
        let pause = self.backoff;
        self.backoff = LONGEST_BACKOFF.min(pause * 2);
        pause
    }

    /// Dropping the [`Background`] wakes it.
    fn sleep(&self, pause: Duration) {
        let runtime = &self.engine.runtime;
        let began = runtime.environment.uptime();
        while !self.stop.load(Ordering::Relaxed) {
            let Some(left) = pause.checked_sub(runtime.elapsed(began)).filter(|left| !left.is_zero()) else { break };
            std::thread::park_timeout(left);
        }
    }
}

/// Keeps the lease however long `work` takes.
fn while_renewing(lease: &Lease, work: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
    std::thread::scope(|scope| {
        let (_working, done) = channel::<()>();
        let renewals = std::thread::Builder::new().spawn_scoped(scope, move || {
            while done.recv_timeout(RENEWAL) == Err(RecvTimeoutError::Timeout) {
                if let Err(error) = lease.renew() {
                    tracing::warn!(%error, "a subscriber's lease was not renewed");
                }
            }
        });
        renewals.map_err(|error| caused(ErrorCode::Internal, error))?;
        work()
    })
}
