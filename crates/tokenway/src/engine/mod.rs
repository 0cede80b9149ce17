//! The public handle. Each of its methods checks the caller's rights, and has `runtime` or `accounts` do the work.

mod absences;
#[cfg(feature = "accounts")]
mod accounts;
mod actions;
#[cfg(feature = "tokio")]
mod asynchronous;
mod background;
mod builder;
mod changes;
mod commands;
mod condition;
mod coverage;
#[cfg(feature = "decisions")]
mod decisions;
mod definitions;
#[cfg(feature = "draw")]
mod diagrams;
mod feed;
mod files;
mod handover;
mod history;
mod incidents;
mod instance_lists;
mod instances;
mod jobs;
mod list_budget;
mod maintenance;
mod messages;
mod migrate;
mod moves;
mod people;
mod postponed;
mod reminders;
mod requests;
mod rights;
mod secrets;
mod soundness;
mod stats;
mod submitted_files;
mod subscribers;
mod task_lists;
mod tasks;
#[cfg(feature = "draw")]
mod trail;
mod upkeep;

use std::fmt;
use std::sync::Arc;

use tokenway_core::{Actor, InstanceId};
use uuid::Uuid;

#[cfg(feature = "tokio")]
pub use asynchronous::AsyncWorker;
pub use background::{Background, JobFailure};
pub use builder::Builder;
pub use files::Download;
pub use people::Member;

use crate::errors::{Result, not_found};
use crate::runtime::Runtime;

/// A handle to a workflow engine. It is cheap to clone and may be shared between threads.
///
/// A new engine acts as the operator, who sees and manages everything but is nobody in particular, and so cannot
/// do what has a role. [`as_user`](Self::as_user) gives a handle that can do and see only what one user may.
#[derive(Clone)]
pub struct Engine {
    pub(crate) runtime: Arc<Runtime>,
    caller: Actor,
    /// A worker's account may do jobs and send messages and signals, and nothing else.
    is_worker: bool,
    /// It is an admin's view of their own work, which a closed directory does not refuse even if it lacks them.
    is_admins_own: bool,
    request_id: Option<Arc<str>>,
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
    /// Its calls block. From async code, make them through `call`, of the feature `tokio`.
    #[cfg(feature = "postgres")]
    pub fn postgres(url: impl AsRef<str>) -> Result<Self> {
        Self::builder().postgres(url)
    }

    /// Sets the clock, limits, random numbers or directory first.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn new(runtime: Runtime) -> Self {
        let operator = Actor { user: None, privileged: true, ..Actor::default() };
        Self { runtime: Arc::new(runtime), caller: operator, is_worker: false, is_admins_own: false, request_id: None }
    }

    /// A handle that can do and see only what this user may. Your application vouches for who the user is.
    ///
    /// A user's handle cannot become another user's: the handle that it gives is refused everything.
    #[must_use]
    pub fn as_user(&self, user: impl AsRef<str>) -> Self {
        let user = user.as_ref();
        let may_be_user = self.caller.privileged || self.caller.user.as_deref() == Some(user);
        let is_admins_own = self.caller.privileged && self.caller.user.as_deref() == Some(user);
        let user = if may_be_user && !user.trim().is_empty() { Some(user.into()) } else { None };
        Self { caller: Actor { user, privileged: false, ..Actor::default() }, is_admins_own, ..self.clone() }
    }

    /// `kind` says in the refusal what was looked for.
    fn root_of_wait(&self, kind: &str, id: impl Into<Uuid>) -> Result<InstanceId> {
        let id = id.into();
        self.runtime.root_of_wait(id)?.ok_or_else(|| not_found(kind, id))
    }

    fn root_of_instance(&self, id: InstanceId) -> Result<InstanceId> {
        self.runtime.root_of_instance(id)?.ok_or_else(|| not_found("instance", id))
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Engine").field("user", &self.caller.user).finish_non_exhaustive()
    }
}
