//! What all handles of one engine share, and the work that is the same whoever asks for it. Nothing here knows of
//! permissions: `engine` checks those first.

mod bookmark;
#[cfg_attr(not(feature = "decisions"), path = "no_decisions.rs")]
mod decisions;
mod delivery;
mod deployments;
mod host;
mod job_claims;
mod memory_budget;
mod notifier;
mod outbox;
mod root_cache;
mod scheduler;
mod side_by_side;
mod starts;
mod sweep;
mod task_cursor;
mod task_filter;
mod task_index;
mod timers;
mod token_log;
mod transaction;
mod unreadable;
mod wait_cache;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokenway_core::{Context, Directory, InstanceId, Limits};
use tokenway_script::{Dice, Host, RandomSource, Timestamp};
use uuid::Uuid;

pub(crate) use bookmark::{Bookmark, Lease, RENEWAL};
#[cfg(feature = "decisions")]
pub(crate) use decisions::{decision_refusal, deployed_refusal};
pub(crate) use deployments::Deployments;
pub(crate) use task_cursor::TaskCursor;
pub(crate) use task_filter::TaskFilter;
pub(crate) use transaction::{Committed, Preconditions};
pub use unreadable::is_unreadable;
pub(crate) use unreadable::unless_unreadable;

use crate::environment::Environment;
use crate::errors::Result;
use crate::functions::Functions;
use crate::locks::NamedLocks;
use crate::store::Store;
use decisions::Decisions;
use host::CommandHost;
use job_claims::JobClaims;
use memory_budget::MemoryBudget;
use notifier::Notifier;
use root_cache::RootCache;
use unreadable::UnreadableRoots;
use wait_cache::WaitCache;

/// What the application has chosen.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub limits: Limits,
    pub seed: Option<u64>,
    pub random: Option<RandomSource>,
    pub functions: Functions,
    pub directory: Option<Arc<dyn Directory>>,
}

pub(crate) struct Runtime {
    pub settings: Settings,
    pub environment: Box<dyn Environment>,
    pub store: Box<dyn Store>,
    pub locks: NamedLocks,
    pub notifier: Notifier,
    pub job_claims: JobClaims,
    pub decisions: Decisions,
    pub unreadable: UnreadableRoots,
    /// How many threads are helping with others' work.
    helpers: AtomicUsize,
    deployments: Mutex<Arc<Deployments>>,
    memory_budget: Arc<MemoryBudget>,
    root_cache: RootCache,
    wait_cache: WaitCache,
    /// How many instances have had a seed from the settings.
    seeds_used: AtomicU64,
}

impl Runtime {
    pub fn new(settings: Settings, environment: Box<dyn Environment>, store: Box<dyn Store>) -> Self {
        Self {
            settings,
            environment,
            store,
            locks: NamedLocks::default(),
            notifier: Notifier::default(),
            job_claims: JobClaims::default(),
            decisions: Decisions::default(),
            unreadable: UnreadableRoots::default(),
            helpers: AtomicUsize::new(0),
            deployments: Mutex::default(),
            memory_budget: Arc::default(),
            root_cache: RootCache::default(),
            wait_cache: WaitCache::default(),
            seeds_used: AtomicU64::new(0),
        }
    }

    pub fn now(&self) -> Timestamp {
        self.environment.now()
    }

    /// The time since an earlier reading of [`Environment::uptime`].
    pub fn elapsed(&self, since: Duration) -> Duration {
        self.environment.uptime().saturating_sub(since)
    }

    /// Gives `work` all that the core needs from outside, with one reading of the clock.
    pub fn with_context<T>(&self, deployments: &Deployments, work: impl FnOnce(&Context) -> T) -> T {
        self.with_host(&self.host(), deployments, work)
    }

    /// For one command. It holds that command's share of the memory until it is dropped.
    fn host(&self) -> Rc<CommandHost> {
        Rc::new_cyclic(|this| CommandHost {
            memory: self.memory_budget.reservation(self.patience().time),
            functions: self.settings.functions.clone(),
            directory: RefCell::default(),
            setting: Cell::default(),
            this: this.clone(),
        })
    }

    fn with_host<T>(&self, host: &Rc<CommandHost>, deployments: &Deployments, work: impl FnOnce(&Context) -> T) -> T {
        host.directory.replace(Some(self.settings.directory.clone().unwrap_or_else(|| deployments.roster.clone())));
        let shared: Rc<dyn Host> = host.clone();
        // Started by the first step, so that a mere look at an instance reads no clock for it.
        let stopwatch = tokenway_script::Stopwatch::default();
        let context = Context {
            catalog: &deployments.catalog,
            decider: &self.decisions,
            directory: self.directory(deployments),
            absences: &deployments.absences,
            limits: &self.settings.limits,
            now: self.now(),
            new_id: &|| self.environment.new_id(),
            random: self.settings.random.as_ref(),
            host: &shared,
            stopwatch: &|| stopwatch.used(),
            ends_chain: false,
        };
        host.setting.set(Some((context.now, context.script_limits())));
        work(&context)
    }

    /// The random numbers of a new instance.
    pub fn dice(&self, seed: Option<u64>) -> Dice {
        match (seed, self.settings.seed) {
            (Some(seed), _) => Dice::from_seed(seed),
            (None, Some(first)) => Dice::from_seed(first.wrapping_add(self.seeds_used.fetch_add(1, Ordering::Relaxed))),
            (None, None) => Dice::from_key(self.environment.random_bytes()),
        }
    }

    /// The root of a task, incident or lease, open or closed.
    pub fn root_of_wait(&self, wait: Uuid) -> Result<Option<InstanceId>> {
        // A store in memory answers as fast as the cache would.
        if !self.store.keeps_roots() {
            return self.store.root_of(wait);
        }
        match self.wait_cache.root_of(wait) {
            Some(root) => Ok(Some(root)),
            None => self.store.root_of(wait),
        }
    }

    pub fn root_of_instance(&self, id: InstanceId) -> Result<Option<InstanceId>> {
        if self.root_cache.is_running(id) {
            return Ok(Some(id));
        }
        Ok(self.store.instance(id)?.map(|record| record.root))
    }
}
