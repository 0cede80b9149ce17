//! How a command flows: lock the root, bring it up to date, step it, work out the answer, and commit.
//!
//! The first try takes no lock in the database: the commit is refused if another engine was quicker. Later tries
//! hold the root, so that many people finishing tasks of one instance do not thrash.

use std::sync::Arc;
use std::time::Duration;

use tokenway_core::{self as core, Actor, Command, Context, Effects, Error, ErrorCode, InstanceId, InstanceRecord};
use tokenway_core::{Root, Status, WaitKind};

use super::memory_budget::{Reservation, SMALL_ROOT};
use super::outbox::FollowUp;
use super::root_cache::{CachedRoot, Patience};
use super::token_log::{TokenLog, running_instances};
use super::unreadable::Unreadable;
use super::{Deployments, Runtime, task_index};
use crate::errors::Result;
use crate::receipts::{Answer, Request, id_in_use, receipt};
use crate::request::InstanceQuery;
use crate::store::{Claim, Commit, Receipt, Store, StoredRoot, Written};

/// How long a reader waits for a busy root before it reads its own copy from the database.
const READ_PATIENCE: Duration = Duration::from_millis(100);
/// How long a command waits for a busy root, beyond the longest that the command before it may run.
const QUEUE_PATIENCE: Duration = Duration::from_secs(15);
/// How long a command keeps trying while other engines keep being quicker.
const WRITE_PATIENCE: Duration = Duration::from_secs(120);

/// What must also hold for a command to be committed.
#[derive(Default)]
pub(crate) struct Preconditions<'a> {
    /// Its id must be unused.
    pub request: Option<&'a Request>,
    /// It must not have been used up.
    pub claim: Option<Claim>,
    /// The command is one link too many in a chain of messages or timers, so its tokens stop with incidents.
    pub ends_chain: bool,
    /// They must still exist.
    pub files: Vec<core::FileId>,
}

impl<'a> Preconditions<'a> {
    pub fn of(request: Option<&'a Request>) -> Self {
        Self { request, ..Self::default() }
    }
}

pub(crate) struct Committed<T> {
    pub answer: T,
    pub follow_up: FollowUp,
}

/// How one try at a command ended, unless it was refused.
enum Attempt<T> {
    Done(T),
    LostRace,
}

/// A command that has run on a root, and is yet to be stored.
struct Change {
    root: InstanceId,
    /// The revision that it began from.
    revision: u64,
    effects: Effects,
    claim: Option<Claim>,
    needed_files: Vec<core::FileId>,
    receipt: Option<Receipt>,
}

impl Runtime {
    /// Looks at a root, which is `None` once it has ended.
    pub fn read<T>(&self, id: InstanceId, mut look: impl FnMut(&Context, Option<&Root>) -> Result<T>) -> Result<T> {
        let host = self.host();
        let mut look_at = |cached: &mut CachedRoot| {
            let deployments = self.refresh(&*self.store, &host.memory, id, cached)?;
            self.with_host(&host, &deployments, |context| look(context, cached.root.as_ref()))
        };
        if !self.store.keeps_roots() {
            return self.root_cache.lock(id, self.patience(), look_at).unwrap_or_else(|| Err(busy(id)));
        }
        let patience = Patience { time: READ_PATIENCE, ..self.patience() };
        let result = match self.root_cache.lock(id, patience, &mut look_at) {
            Some(result) => result,
            None => look_at(&mut CachedRoot::default()),
        };
        self.note_readability(id, result.as_ref().err());
        result
    }

    /// So that commands queued on one instance cannot use up their caller's threads.
    pub(super) fn patience(&self) -> Patience {
        let limits = &self.settings.limits;
        Patience { time: limits.run_time.saturating_add(QUEUE_PATIENCE), queue: limits.waiting_commands.max(1) }
    }

    /// Applies a command to a root. `answer` is worked out before the commit, so that it can be stored with it.
    pub fn step<T: Answer>(
        &self,
        id: InstanceId,
        actor: &Actor,
        command: Command,
        preconditions: &Preconditions,
        answer: impl Fn(&Context, &Root, &Effects) -> Result<T>,
    ) -> Result<Committed<T>> {
        let host = self.host();
        let try_step = |store: &dyn Store, cached: &mut CachedRoot| {
            let deployments = self.refresh(store, &host.memory, id, cached)?;
            self.with_host(&host, &deployments, |context| {
                let context = &Context { ends_chain: preconditions.ends_chain, ..*context };
                let Some(root) = &mut cached.root else { return Err(command.too_late()) };
                // Until the commit it equals no stored revision, so after any failure it is read again.
                let revision = std::mem::take(&mut cached.revision);
                let effects = match core::step(context, root, actor, command) {
                    Ok(effects) => effects,
                    Err(refusal) => {
                        cached.revision = revision;
                        return Err(refusal);
                    }
                };
                // The root has changed by now, so it is committed even if no answer can be given.
                let answer = answer(context, root, &effects);
                let receipt = match &answer {
                    Ok(answer) => receipt(preconditions.request, answer)?,
                    Err(_) => None,
                };
                let change = Change {
                    root: id,
                    revision,
                    effects,
                    claim: preconditions.claim.clone(),
                    needed_files: preconditions.files.clone(),
                    receipt,
                };
                match self.commit(store, &host.memory, context, cached, change)? {
                    Attempt::Done(follow_up) => Ok(Attempt::Done(Committed { answer: answer?, follow_up })),
                    Attempt::LostRace => Ok(Attempt::LostRace),
                }
            })
        };
        let result = self.root_cache.lock(id, self.patience(), |cached| match try_step(&*self.store, cached)? {
            Attempt::Done(committed) => Ok(committed),
            Attempt::LostRace => self.retry_holding(id, |store| try_step(store, cached)),
        });
        let result = result.unwrap_or_else(|| Err(busy(id)));
        if self.store.keeps_roots() {
            self.note_readability(id, result.as_ref().err());
        }
        result
    }

    fn retry_holding<T>(&self, id: InstanceId, mut attempt: impl FnMut(&dyn Store) -> Result<Attempt<T>>) -> Result<T> {
        let began = self.environment.uptime();
        while self.elapsed(began) < WRITE_PATIENCE {
            let mut outcome = Ok(Attempt::LostRace);
            self.store.hold(id, &mut |store| outcome = attempt(store))?;
            if let Attempt::Done(done) = outcome? {
                return Ok(done);
            }
        }
        Err(Error::new(ErrorCode::Storage, format!("other engines keep changing the instance {id}; try again")))
    }

    /// Stores the new root that `start` makes.
    pub fn create<T: Answer>(
        &self,
        preconditions: &Preconditions,
        start: impl Fn(&Context) -> Result<(T, Root, Effects)>,
    ) -> Result<Committed<T>> {
        loop {
            let mut same_key = None;
            let host = self.host();
            let attempt = self.with_host(&host, &*self.deployments()?, |context| {
                let context = &Context { ends_chain: preconditions.ends_chain, ..*context };
                let (answer, root, effects) = start(context)?;
                same_key = effects.instances.first().and_then(running_with_same_key);
                let receipt = receipt(preconditions.request, &answer)?;
                let change = Change {
                    root: root.id,
                    revision: 0,
                    effects,
                    claim: preconditions.claim.clone(),
                    needed_files: preconditions.files.clone(),
                    receipt,
                };
                Ok::<_, Error>((answer, self.commit_new(context, &host.memory, root, change)?))
            })?;
            if let (answer, Attempt::Done(follow_up)) = attempt {
                return Ok(Committed { answer, follow_up });
            }
            // The key was in use. If its holder has ended since, the start is tried again.
            if let Some(query) = same_key
                && let Some(holder) = self.store.instances(&query, None)?.first()
            {
                let message = format!("the key is in use by the running instance {}", holder.id);
                return Err(Error::new(ErrorCode::Conflict, message).about(holder.id));
            }
        }
    }

    fn commit_new(
        &self,
        context: &Context,
        memory: &Reservation,
        root: Root,
        change: Change,
    ) -> Result<Attempt<FollowUp>> {
        // Locked before the commit makes its tasks visible.
        let id = root.id;
        // The closure is handed on by value, so it only borrows what is large.
        let mut root = Some(root);
        let attempt = self.root_cache.lock(id, self.patience(), |cached| {
            cached.root = root.take();
            let attempt = self.commit(&*self.store, memory, context, cached, change);
            if !matches!(attempt, Ok(Attempt::Done(_))) {
                *cached = CachedRoot::default();
            }
            attempt
        });
        attempt.unwrap_or_else(|| Err(busy(id)))
    }

    /// Makes the cached root equal to what is stored.
    fn refresh(
        &self,
        store: &dyn Store,
        memory: &Reservation,
        id: InstanceId,
        cached: &mut CachedRoot,
    ) -> Result<Arc<Deployments>> {
        if !store.keeps_roots() {
            return Ok(self.cached_deployments());
        }
        let (mut stamp, mut stored) = store.load(id, cached.revision, SMALL_ROOT)?;
        while let StoredRoot::TooLarge { size, .. } = stored {
            *cached = CachedRoot::default();
            memory.grow_to(size)?;
            // It may have grown meanwhile.
            (stamp, stored) = store.load(id, 0, size.saturating_mul(2))?;
        }
        let mut deployments = self.cached_deployments();
        if deployments.stamp() != stamp {
            deployments = self.deployments_in(store)?;
        }
        match stored {
            StoredRoot::Same | StoredRoot::TooLarge { .. } => {}
            StoredRoot::Ended => *cached = CachedRoot::default(),
            StoredRoot::Incomplete { .. } => return Err(Unreadable::incomplete(id).into()),
            StoredRoot::Changed { revision, history_length, patches } => {
                let root = Root::restore(id, &patches, &deployments.catalog)
                    .map_err(|source| Unreadable { root: id, source: source.into() })?;
                *cached = CachedRoot::restored(root, revision, history_length, &patches);
            }
        }
        Ok(deployments)
    }

    fn commit(
        &self,
        store: &dyn Store,
        memory: &Reservation,
        context: &Context,
        cached: &mut CachedRoot,
        change: Change,
    ) -> Result<Attempt<FollowUp>> {
        let Change { root, revision, mut effects, claim, needed_files, receipt } = change;
        let has_changed = !effects.history.is_empty() || cached.root.as_ref().is_some_and(Root::has_unstored_changes);
        if !has_changed && claim.is_none() && receipt.is_none() {
            cached.revision = revision;
            return Ok(Attempt::Done(FollowUp::default()));
        }
        let mut state = None;
        if has_changed && store.keeps_roots() {
            memory.grow_to(cached.size_to_write())?;
            state = Some(cached.state_to_write(context.catalog)?);
        }
        let (mut tasks, mut titles) = (Vec::new(), Vec::new());
        if let Some(root) = &mut cached.root {
            (tasks, titles) = task_index::changes(context, root, &effects, store.searches());
        }
        let outbox = self.address_thrown(store, context, root, &mut effects)?;
        let follow_up = FollowUp::new(&outbox, &effects.waits);
        let makes_work =
            effects.waits.iter().any(|wait| wait.open && matches!(wait.topic.kind(), WaitKind::Timer | WaitKind::Job));
        let history_length = cached.history_length;
        let new_events = effects.history.len() as u64;
        if store.keeps_roots() {
            self.wait_cache.update(root, &effects.waits);
        }
        let running = cached.root.iter().flat_map(|root| running_instances(context.catalog, root));
        let log = TokenLog::new(root, &effects, running);

        // Every transaction then takes its locks in the same order.
        effects.files.sort_unstable();
        let commit = Commit {
            needed_files,
            revision,
            history_length,
            state,
            tasks,
            titles,
            outbox,
            claim,
            receipt,
            ..Commit::of(root, context.now, effects)
        };
        match store.commit(commit)? {
            Written::Done => {}
            Written::Stale | Written::KeyInUse => return Ok(Attempt::LostRace),
            Written::Repeated => return Err(id_in_use()),
            Written::FileGone => {
                let message = "a file was removed while it was being submitted; upload it again";
                return Err(Error::new(ErrorCode::InvalidInput, message));
            }
            Written::Taken => return Err(Error::new(ErrorCode::Conflict, "another engine has already done this")),
        }
        cached.revision = revision + u64::from(has_changed);
        cached.history_length += new_events;
        log.write();
        if makes_work {
            self.notifier.notify_all();
        }
        Ok(Attempt::Done(follow_up))
    }

    /// Shows each root in the cache to `look`.
    #[cfg(test)]
    pub fn for_each_cached_root(&self, look: impl FnMut(&Root)) {
        self.root_cache.for_each(look);
    }
}

fn busy(root: InstanceId) -> Error {
    Error::temporary_limit(format!("too many commands are waiting for the instance {root}, or for too long; try again"))
}

fn running_with_same_key(record: &InstanceRecord) -> Option<InstanceQuery> {
    let key = record.key.as_deref()?;
    Some(InstanceQuery::new().process(&*record.process).key(key).status(Status::Running).limit(1))
}
