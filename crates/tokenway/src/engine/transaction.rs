//! How a command flows: lock the root, bring it up to date, step it, work out the answer, and commit.
//!
//! The first try takes no lock in the database: the commit is refused if another engine was quicker. Later tries
//! hold the root, so that many people finishing tasks of one instance do not thrash.

use std::cell::OnceCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;
use tokenway_core::{self as core, Command, Context, Effects, Root, Topic, WaitKind};
use uuid::Uuid;

use super::Engine;
use super::definitions::Known;
use super::mail::address;
use super::requests::{Request, receipt, repeated};
use crate::roots::Slot;
use crate::store::{Claim, Commit, Store, Stored, Written};
use crate::{Error, ErrorCode, InstanceId, InstanceQuery, Result, Status};

/// How long a reader waits for a busy root before it reads its own copy from the database.
const READ_PATIENCE: Duration = Duration::from_millis(100);
/// How long a command keeps trying while other engines keep being quicker.
const WRITE_PATIENCE: Duration = Duration::from_secs(120);

/// What must also hold for a command to be committed.
#[derive(Default)]
pub(super) struct Terms<'a> {
    pub request: Option<&'a Request>,
    pub claim: Option<Claim>,
    /// The command is one link too many in a chain of messages or timers, so its tokens stop with incidents.
    pub halts: bool,
}

impl<'a> Terms<'a> {
    pub fn of(request: Option<&'a Request>) -> Self {
        Self { request, ..Self::default() }
    }

    fn context<'c>(&self, context: &Context<'c>) -> Context<'c> {
        Context { ends_chain: self.halts, ..*context }
    }
}

/// A command's answer, and the topics on which there may now be mail to deliver.
type Committed<T> = (T, Vec<Topic>);

impl Engine {
    pub(super) fn with_context<T>(&self, known: &Known, work: impl FnOnce(&Context) -> T) -> T {
        let (settings, began) = (&self.shared.settings, OnceCell::new());
        // Timed from the first step, so that a mere look at an instance reads no clock for it.
        let stopwatch = || began.get_or_init(Instant::now).elapsed();
        work(&Context {
            catalog: &known.catalog,
            directory: self.directory_in(known),
            limits: &settings.limits,
            now: self.now(),
            new_id: &Uuid::now_v7,
            random: settings.random.as_ref(),
            stopwatch: &stopwatch,
            ends_chain: false,
        })
    }

    /// Makes the slot equal to what is stored.
    fn refresh(&self, store: &dyn Store, id: InstanceId, slot: &mut Slot) -> Result<Arc<Known>> {
        if !store.is_durable() {
            return Ok(self.last_known());
        }
        let (stamp, stored) = store.load(id, slot.revision)?;
        let known =
            Some(self.last_known()).filter(|known| known.stamp() == stamp).map_or_else(|| self.known_in(store), Ok)?;
        match stored {
            Stored::Same => {}
            Stored::Ended => *slot = Slot::default(),
            Stored::Changed { revision, patches } => {
                let damaged = |why| {
                    Error::new(ErrorCode::Storage, format!("the stored instance {id} is damaged: {why}")).caused_by(why)
                };
                *slot =
                    Slot::restored(Root::restore(id, &patches, &known.catalog).map_err(damaged)?, revision, &patches);
            }
        }
        Ok(known)
    }

    /// Looks at a root, which is `None` once it has ended.
    pub(super) fn read<T>(&self, id: InstanceId, look: impl FnOnce(&Context, Option<&Root>) -> Result<T>) -> Result<T> {
        let store = &*self.shared.store;
        self.shared.roots.with(id, store.is_durable().then_some(READ_PATIENCE), |slot| {
            let known = self.refresh(store, id, slot)?;
            self.with_context(&known, |context| look(context, slot.root.as_ref()))
        })
    }

    /// Applies a command to a root. `answer` is worked out before the commit, so that it can be stored with it.
    pub(super) fn step<T: Serialize>(
        &self,
        id: InstanceId,
        command: Command,
        terms: &Terms,
        answer: impl Fn(&Context, &Root, &Effects) -> Result<T>,
    ) -> Result<Committed<T>> {
        let attempt = |store: &dyn Store, slot: &mut Slot| {
            let known = self.refresh(store, id, slot)?;
            self.with_context(&known, |context| {
                let root = slot.root.as_mut().ok_or_else(|| command.too_late())?;
                // Until the commit it equals no stored revision, so after any failure it is read again.
                let revision = std::mem::take(&mut slot.revision);
                let effects = core::step(&terms.context(context), root, &self.caller, command)
                    .inspect_err(|_| slot.revision = revision)?;
                let answer = answer(context, root, &effects);
                let commit = Commit::new(id, context.now, revision, effects);
                let topics = self.commit(store, context, slot, commit, terms, answer.as_ref().ok())?;
                topics.map(|topics| answer.map(|answer| (answer, topics))).transpose()
            })
        };
        self.shared.roots.with(id, None, |slot| {
            let (mut answer, mut began) = (attempt(&*self.shared.store, slot)?, None);
            loop {
                if let Some(answer) = answer {
                    return Ok(answer);
                }
                if began.get_or_insert_with(Instant::now).elapsed() > WRITE_PATIENCE {
                    return Err(Error::new(
                        ErrorCode::Storage,
                        format!("other engines keep changing the instance {id}; try again"),
                    ));
                }
                let mut outcome = Ok(None);
                self.shared.store.hold(id, &mut |store| outcome = attempt(store, slot))?;
                answer = outcome?;
            }
        })
    }

    pub(super) fn create<T: Serialize>(
        &self,
        terms: &Terms,
        make: impl Fn(&Context) -> Result<(T, Root, Effects)>,
    ) -> Result<Committed<T>> {
        loop {
            let mut holder = InstanceQuery::new().status(Status::Running).limit(1);
            let committed = self.with_context(&*self.known()?, |context| {
                let (answer, root, effects) = make(&terms.context(context))?;
                if let Some((record, key)) =
                    effects.instances.first().and_then(|record| Some((record, record.key.as_deref()?)))
                {
                    holder = holder.clone().process(&*record.process).key(key);
                }
                let commit = Commit::new(root.id, context.now, 0, effects);
                // Locked before the commit makes its tasks visible.
                self.shared.roots.with(root.id, None, |slot| {
                    slot.root = Some(root);
                    let topics = self.commit(&*self.shared.store, context, slot, commit, terms, Some(&answer));
                    if !matches!(topics, Ok(Some(_))) {
                        *slot = Slot::default();
                    }
                    Ok::<_, Error>(topics?.map(|topics| (answer, topics)))
                })
            })?;
            if let Some(committed) = committed {
                return Ok(committed);
            }
            // The key was in use. If its holder has ended since, the start is tried again.
            if let Some(holder) = self.shared.store.instances(&holder, None)?.first() {
                let message = format!("the key is in use by the running instance {}", holder.id);
                return Err(Error::new(ErrorCode::Conflict, message).about(holder.id));
            }
        }
    }

    /// Gives `None` if it lost a race that is worth running again.
    fn commit(
        &self,
        store: &dyn Store,
        context: &Context,
        slot: &mut Slot,
        mut commit: Commit,
        terms: &Terms,
        answer: Option<&impl Serialize>,
    ) -> Result<Option<Vec<Topic>>> {
        let after = commit.revision + commit.effects.history.len() as u64;
        commit.claim.clone_from(&terms.claim);
        commit.receipt = answer.map_or(Ok(None), |answer| receipt(terms.request, answer))?;
        // Every change is in the history, so without events there is nothing of the root to store.
        if after == commit.revision && commit.receipt.is_none() {
            slot.revision = after;
            return Ok(Some(Vec::new()));
        }
        if store.is_durable() && after > commit.revision {
            commit.state = slot.store(context.catalog)?;
        }
        for sent in std::mem::take(&mut commit.effects.sent) {
            commit.letters.extend(address(store, context.catalog, context.now, Some(commit.root), sent)?);
        }
        let opened = || commit.effects.waits.iter().filter(|wait| wait.open).map(|wait| &wait.topic);
        let wakes = opened().any(|topic| matches!(topic.kind(), WaitKind::Timer | WaitKind::Job));
        let subscribed = opened().filter(|topic| topic.kind() == WaitKind::Message);
        let mut topics: Vec<Topic> =
            commit.letters.iter().map(|letter| &letter.topic).chain(subscribed).cloned().collect();
        topics.dedup();

        self.shared.recent.note(commit.root, &commit.effects.waits);
        match store.commit(commit)? {
            Written::Done => slot.revision = after,
            Written::Stale | Written::KeyInUse => return Ok(None),
            Written::Repeated => return Err(repeated()),
            Written::Taken => return Err(Error::new(ErrorCode::Conflict, "another engine has already done this")),
        }
        if wakes {
            self.shared.wake.all();
        }
        Ok(Some(topics))
    }
}
