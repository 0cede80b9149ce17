//! The threads that call the engine, which blocks.
//!
//! They are plain threads and not tokio's blocking pool, in which the PostgreSQL driver would find itself inside a
//! runtime. They are started when needed, and end when idle.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, ThreadId};
use std::time::Duration;

use parking_lot::Mutex;
use tokenway::{Error, ErrorCode, Result};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::shares::PerKey;

/// Calls that run side by side while none is blocked. Those that wait for one commit together need a thread each.
const TURNS: usize = 64;
/// A call that takes longer is probably waiting for a lock, and passes its turn on.
const TURN_LENGTH: Duration = Duration::from_millis(50);
/// Their stacks take 800 MiB of address space.
const THREADS: usize = 400;
/// Well above the 200 commands that the engine lets wait for one instance.
const THREADS_PER_ACCOUNT: usize = 320;
const STACK_BYTES: usize = 2 << 20;
const IDLE_TIME: Duration = Duration::from_secs(10);

struct Call {
    work: Box<dyn FnOnce() + Send>,
    /// The right to a thread.
    permit: OwnedSemaphorePermit,
}

struct Gates {
    threads: Arc<Semaphore>,
    turns: Semaphore,
}

impl Gates {
    fn new(threads: usize) -> Self {
        Self { threads: Arc::new(Semaphore::new(threads)), turns: Semaphore::new(TURNS) }
    }
}

/// The last to have worked is the first to be used again, so that those not needed can end.
type Idle = Mutex<Vec<(ThreadId, mpsc::Sender<Call>)>>;

pub struct Threads {
    shared: Gates,
    /// An account queues at its own gates first, so its backlog never stands before another account's call.
    by_account: PerKey<Arc<str>, Gates>,
    idle: Arc<Idle>,
    queued: AtomicUsize,
}

impl Threads {
    pub fn new() -> Self {
        Self { shared: Gates::new(THREADS), by_account: PerKey::new(), idle: Arc::default(), queued: 0.into() }
    }

    pub fn queued(&self) -> usize {
        self.queued.load(Ordering::Relaxed)
    }

    pub async fn run<T: Send + 'static>(
        &self,
        account: &Arc<str>,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        const OPEN: &str = "the semaphores are never closed";
        let queued = Counted::new(&self.queued);
        let own = self.by_account.get_or(Arc::clone(account), || Gates::new(THREADS_PER_ACCOUNT));
        let own_thread = (Arc::clone(&own), Arc::clone(&own.threads).acquire_owned().await.expect(OPEN));
        let turn = (own.turns.acquire().await.expect(OPEN), self.shared.turns.acquire().await.expect(OPEN));
        let permit = Arc::clone(&self.shared.threads).acquire_owned().await.expect(OPEN);
        drop(queued);

        let (sender, mut answer) = oneshot::channel();
        // The call goes on if its client hangs up, so it is what keeps the account's permit.
        let work = Box::new(move || {
            let outcome = work();
            drop(own_thread);
            drop(sender.send(outcome));
        });
        self.start(Call { work, permit })?;
        let early = tokio::time::timeout(TURN_LENGTH, &mut answer).await;
        drop(turn);
        let answer = match early {
            Ok(answer) => answer,
            Err(_) => answer.await,
        };
        answer.unwrap_or_else(|_| Err(Error::new(ErrorCode::Internal, "the request failed unexpectedly")))
    }

    fn start(&self, call: Call) -> Result<()> {
        let waiting = self.idle.lock().pop();
        if let Some((_, thread)) = waiting {
            thread.send(call).expect("a thread ends only after it has taken itself off the list");
            return Ok(());
        }
        let idle = Arc::clone(&self.idle);
        if let Err(error) = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || work_off(call, &idle)) {
            tracing::warn!(%error, "cannot start a thread");
            return Err(Error::temporary_limit("the server has no thread to spare; try again shortly"));
        }
        Ok(())
    }
}

fn work_off(mut call: Call, idle: &Idle) {
    let id = thread::current().id();
    let (sender, calls) = mpsc::channel();
    loop {
        // A panic drops its call's answer, which the caller sees.
        drop(catch_unwind(AssertUnwindSafe(call.work)));
        idle.lock().push((id, sender.clone()));
        drop(call.permit);
        call = loop {
            if let Ok(next) = calls.recv_timeout(IDLE_TIME) {
                break next;
            }
            // If it is no longer listed, a call is on its way.
            let mut idle = idle.lock();
            if let Some(place) = idle.iter().position(|(listed, _)| *listed == id) {
                idle.remove(place);
                return;
            }
        };
    }
}

/// Adds one to a count for as long as it lives.
struct Counted<'a>(&'a AtomicUsize);

impl<'a> Counted<'a> {
    fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Ordering::Relaxed);
        Self(count)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
