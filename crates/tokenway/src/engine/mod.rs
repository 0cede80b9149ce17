//! The engine's handle: who is calling, and what all handles share.

#[cfg(feature = "accounts")]
mod accounts;
mod background;
mod commands;
mod coverage;
mod definitions;
#[cfg(feature = "draw")]
mod diagrams;
mod history;
mod instances;
mod jobs;
mod mail;
mod people;
mod requests;
#[cfg(feature = "accounts")]
mod sessions;
mod tasks;
mod timers;
mod transaction;
mod upkeep;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;
use tokenway_core::Actor;

use crate::recent::RecentWaits;
use crate::roots::Roots;
use crate::store::Store;
use crate::turns::Turns;
use crate::{Builder, Error, ErrorCode, Result, Timestamp};
#[cfg(feature = "accounts")]
pub use accounts::{Account, AccountKind, ApiKey, NewAccount};
use background::Wake;
pub use background::{Background, JobFailure};
use definitions::Known;
pub use people::Member;

/// A handle to a workflow engine. It is cheap to clone and may be shared between threads.
///
/// A new engine acts as the operator, who sees and manages everything but is nobody in particular, and so cannot
/// do what has a role. [`as_user`](Self::as_user) gives a handle that can do and see only what one user may.
#[derive(Clone)]
pub struct Engine {
    shared: Arc<Shared>,
    caller: Actor,
    /// A worker's account may do jobs and send mail, and nothing else.
    is_worker: bool,
    request_id: Option<Arc<str>>,
}

struct Shared {
    settings: Builder,
    store: Box<dyn Store>,
    known: Mutex<Arc<Known>>,
    roots: Roots,
    recent: RecentWaits,
    turns: Turns,
    wake: Wake,
    /// How many instances have had a seed from [`Builder::seed`].
    seeded: AtomicU64,
}

impl Engine {
    /// An engine that keeps everything in memory, with the default settings.
    pub fn in_memory() -> Self {
        Self::builder().in_memory()
    }

    /// An engine on an SQLite file, which is made on first use. Several processes may share it.
    #[cfg(feature = "sqlite")]
    pub fn sqlite(path: impl AsRef<std::path::Path>) -> Result<Self> {
        Self::builder().sqlite(path)
    }

    /// An engine on a PostgreSQL database, such as `postgres://user@host/name`. Any number of engines may share it.
    ///
    /// Its calls block, so keep them off an async runtime's own threads.
    #[cfg(feature = "postgres")]
    pub fn postgres(url: impl AsRef<str>) -> Result<Self> {
        Self::builder().postgres(url)
    }

    /// Sets the clock, limits, random numbers or directory first.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn new(settings: Builder, store: Box<dyn Store>) -> Self {
        let shared = Shared {
            settings,
            store,
            known: Mutex::default(),
            roots: Roots::default(),
            recent: RecentWaits::default(),
            turns: Turns::default(),
            wake: Wake::default(),
            seeded: AtomicU64::new(0),
        };
        Self {
            shared: Arc::new(shared),
            caller: Actor { user: None, privileged: true },
            is_worker: false,
            request_id: None,
        }
    }

    /// A handle that can do and see only what this user may. Your application vouches for who the user is.
    ///
    /// A user's handle cannot become another user's: the handle that it gives is refused everything.
    #[must_use]
    pub fn as_user(&self, user: impl AsRef<str>) -> Self {
        let user = user.as_ref();
        let may = self.caller.privileged || self.caller.user.as_deref() == Some(user);
        let user = (may && !user.trim().is_empty()).then(|| user.into());
        Self { caller: Actor { user, privileged: false }, ..self.clone() }
    }

    fn now(&self) -> Timestamp {
        self.shared.settings.clock.as_ref().map_or_else(Timestamp::now, |clock| clock())
    }

    /// The user whose view this is, or `None` for a caller who sees everything.
    fn viewer(&self) -> Result<Option<&str>> {
        match &self.caller {
            Actor { privileged: true, .. } => Ok(None),
            _ if self.is_worker => {
                Err(Error::new(ErrorCode::Forbidden, "a worker may only do jobs, and send messages and signals"))
            }
            Actor { user: Some(user), .. } => Ok(Some(user)),
            Actor { user: None, .. } => Err(Error::new(
                ErrorCode::Forbidden,
                "this handle has no user: the id was empty, or was another user's",
            )),
        }
    }

    fn require_worker(&self, action: &str) -> Result<()> {
        match self.is_worker || self.caller.privileged {
            true => Ok(()),
            false => {
                Err(Error::new(ErrorCode::Forbidden, format!("only a worker, an admin or the operator may {action}")))
            }
        }
    }

    fn require_operator(&self, action: &str) -> Result<()> {
        match self.viewer()? {
            None => Ok(()),
            Some(_) => Err(Error::new(ErrorCode::Forbidden, format!("only the operator or an admin may {action}"))),
        }
    }
}

/// Losing a race for a timer, job or letter is no failure: the winner has done the work.
fn unless_late<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.code() == ErrorCode::Conflict => Ok(None),
        result => result.map(Some),
    }
}

fn not_found(kind: &str, id: impl fmt::Display) -> Error {
    Error::new(ErrorCode::NotFound, format!("there is no {kind} {id}"))
}

impl fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Engine").field("user", &self.caller.user).finish_non_exhaustive()
    }
}
