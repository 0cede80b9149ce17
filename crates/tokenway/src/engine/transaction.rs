//! How a command flows: lock the root, bring it up to date, step it, work out the answer, and commit.
//!
//! The first try takes no lock in the database: the commit is refused if another engine was quicker. Later tries
//! hold the root, so that many people finishing tasks of one instance do not thrash.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;
use tokenway_core::{Context, Effects, Root};
use uuid::Uuid;

use super::Engine;
use super::definitions::Known;
use super::requests::{Request, repeated};
use crate::roots::Slot;
use crate::store::{Commit, StateWrite, Store, Stored, Written};
use crate::{Error, ErrorCode, InstanceId, InstanceQuery, Result, Status};

/// How long a reader waits for a busy root before it reads its own copy from the database.
const READ_PATIENCE: Duration = Duration::from_millis(100);
/// How long a command keeps trying while other engines keep being quicker.
const WRITE_PATIENCE: Duration = Duration::from_secs(120);

impl Engine {
    pub(super) fn with_context<T>(&self, known: &Known, work: impl FnOnce(&Context) -> T) -> T {
        let (settings, began) = (&self.shared.settings, Instant::now());
        work(&Context {
            catalog: &known.catalog,
            directory: self.directory_in(known),
            limits: &settings.limits,
            now: self.now(),
            new_id: Uuid::now_v7,
            random: settings.random.as_ref(),
            overdue: &|| began.elapsed() > settings.limits.run_time,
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
                let damaged =
                    |why: String| Error::new(ErrorCode::Storage, format!("the stored instance {id} is damaged: {why}"));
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

    /// Changes a root, which is `None` once it has ended. `change` must leave it untouched if it refuses.
    pub(super) fn write<T: Serialize>(
        &self,
        id: InstanceId,
        request: Option<&Request>,
        change: impl Fn(&Context, Option<&mut Root>) -> Result<(Result<T>, Effects)>,
    ) -> Result<T> {
        let attempt = |store: &dyn Store, slot: &mut Slot| {
            let known = self.refresh(store, id, slot)?;
            self.with_context(&known, |context| {
                // Until the commit it equals no stored revision, so after any failure it is read again.
                let revision = std::mem::take(&mut slot.revision);
                let (answer, effects) =
                    change(context, slot.root.as_mut()).inspect_err(|_| slot.revision = revision)?;
                let receipt =
                    request.zip(answer.as_ref().ok()).map(|(request, answer)| request.receipt(answer)).transpose()?;
                let commit =
                    Commit { root: id, at: context.now, revision, state: StateWrite::default(), effects, receipt };
                (commit_slot(store, context, slot, commit)? == Written::Done).then_some(answer).transpose()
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
        request: Option<&Request>,
        make: impl Fn(&Context) -> Result<(T, Root, Effects)>,
    ) -> Result<T> {
        loop {
            let mut holder = InstanceQuery::new().status(Status::Running);
            let answer = self.with_context(&*self.known()?, |context| {
                let (answer, root, effects) = make(context)?;
                if let Some((record, key)) =
                    effects.instances.first().and_then(|record| Some((record, record.key.as_deref()?)))
                {
                    holder = holder.clone().process(&*record.process).key(key);
                }
                let receipt = request.map(|request| request.receipt(&answer)).transpose()?;
                let commit = Commit {
                    root: root.id,
                    at: context.now,
                    revision: 0,
                    state: StateWrite::default(),
                    effects,
                    receipt,
                };
                // Locked before the commit makes its tasks visible.
                self.shared.roots.with(root.id, None, |slot| {
                    slot.root = Some(root);
                    let written = commit_slot(&*self.shared.store, context, slot, commit);
                    if !matches!(written, Ok(Written::Done)) {
                        *slot = Slot::default();
                    }
                    Ok::<_, Error>((written? == Written::Done).then_some(answer))
                })
            })?;
            if let Some(answer) = answer {
                return Ok(answer);
            }
            // The key was in use. If its holder has ended since, the start is tried again.
            if let Some(holder) = self.shared.store.instances(&holder, None)?.first() {
                let message = format!("the key is in use by the running instance {}", holder.id);
                return Err(Error::new(ErrorCode::Conflict, message).about(holder.id));
            }
        }
    }
}

fn commit_slot(store: &dyn Store, context: &Context, slot: &mut Slot, mut commit: Commit) -> Result<Written> {
    let after = commit.revision + commit.effects.history.len() as u64;
    // Every change is in the history, so without events there is nothing of the root to store.
    if after == commit.revision && commit.receipt.is_none() {
        slot.revision = after;
        return Ok(Written::Done);
    }
    if store.is_durable() && after > commit.revision {
        commit.state = slot.store(context.catalog)?;
    }
    match store.commit(commit)? {
        Written::Done => slot.revision = after,
        Written::Repeated => return Err(repeated()),
        refused => return Ok(refused),
    }
    Ok(Written::Done)
}
