//! Roots whose stored state cannot be read. Whatever works through many roots skips such a one.
//!
//! The first engine to meet one logs it and opens an incident for it, whose id is the root's own. Once the root can be
//! read again, or has been ended by force, the incident is closed.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokenway_core::{Actor, Detail, Effects, Entry, Error, ErrorCode, EventKind, InstanceId, InstanceRecord};
use tokenway_core::{Status, Topic, Wait};
use tokenway_script::Timestamp;

use super::Runtime;
use super::token_log::TokenLog;
use crate::errors::{Result, caused, not_found};
use crate::receipts::{Answer, Request, id_in_use, receipt};
use crate::store::{Commit, StateWrite, StoredRoot, Written};

/// How long background work leaves an unreadable root alone before it looks again.
pub(super) const RECHECK_AFTER: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
#[error("the stored instance {root} is damaged: {source}; restore it, or end it with `cancel --force`")]
pub(super) struct Unreadable {
    pub root: InstanceId,
    pub source: Box<dyn std::error::Error + Send + Sync>,
}

impl Unreadable {
    pub fn incomplete(root: InstanceId) -> Self {
        Self { root, source: "some or all of its state is missing".into() }
    }
}

impl From<Unreadable> for Error {
    fn from(unreadable: Unreadable) -> Self {
        caused(ErrorCode::Storage, unreadable)
    }
}

/// Whether a `storage` error is about one instance that cannot be read, while the database itself works.
pub fn is_unreadable(error: &Error) -> bool {
    std::error::Error::source(error).is_some_and(|source| source.is::<Unreadable>())
}

pub(crate) fn unless_unreadable<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if is_unreadable(&error) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Those that this engine has met, each with the uptime at which it last tried to read it.
#[derive(Default)]
pub(crate) struct UnreadableRoots(Mutex<BTreeMap<InstanceId, Duration>>);

impl UnreadableRoots {
    pub fn ids(&self) -> Vec<InstanceId> {
        self.0.lock().keys().copied().collect()
    }

    pub fn contains(&self, root: InstanceId) -> bool {
        self.0.lock().contains_key(&root)
    }
}

impl Runtime {
    /// Takes note of how an access to a root has ended.
    pub(super) fn note_readability(&self, root: InstanceId, failure: Option<&Error>) {
        match failure {
            Some(error) if is_unreadable(error) => {
                if self.unreadable.0.lock().insert(root, self.environment.uptime()).is_none() {
                    tracing::error!(instance = %root, %error, "an instance cannot be read, and is skipped");
                    self.set_unreadable_incident(root, true);
                }
            }
            Some(error) if matches!(error.code(), ErrorCode::Storage | ErrorCode::Limit) => {}
            _ => {
                if self.unreadable.0.lock().remove(&root).is_some() {
                    self.set_unreadable_incident(root, false);
                }
            }
        }
    }

    pub fn set_unreadable_incident(&self, root: InstanceId, open: bool) {
        let waits = vec![Wait { id: root.into(), topic: Topic::Incident, due: 0, open }];
        if let Err(error) = self.store.commit(Commit::of(root, self.now(), Effects { waits, ..Effects::default() })) {
            tracing::warn!(instance = %root, %error, "the incident of an unreadable instance was not stored");
        }
    }

    /// Looks again at those not tried lately, which may have been restored or ended through another engine.
    pub(super) fn recheck_unreadable(&self) -> Result<()> {
        let known = self.unreadable.0.lock().clone();
        for (root, last_tried) in known {
            if self.elapsed(last_tried) >= RECHECK_AFTER {
                unless_unreadable(self.read(root, |_, _| Ok(())))?;
            }
        }
        Ok(())
    }

    /// Cancels a running root and its children without reading its state. `answer` is made from the root's record.
    pub fn abandon<T: Answer>(
        &self,
        root: InstanceId,
        actor: &Actor,
        request: Option<&Request>,
        answer: impl Fn(&InstanceRecord) -> Result<T>,
    ) -> Result<T> {
        let now = self.now();
        let has_ended = || Error::new(ErrorCode::Conflict, format!("the instance {root} has already ended"));
        let (revision, history_length) = match self.store.load(root, 0, 0)?.1 {
            StoredRoot::Changed { revision, history_length, .. }
            | StoredRoot::Incomplete { revision, history_length }
            | StoredRoot::TooLarge { revision, history_length, .. } => (revision, history_length),
            StoredRoot::Same | StoredRoot::Ended => return Err(has_ended()),
        };
        let mut effects = Effects::default();
        for (child, _) in self.store.children(root)? {
            if let Some(record) = self.store.instance(child)?
                && record.status == Status::Running
            {
                cancel_by_force(record, actor, now, &mut effects);
            }
        }
        let record = self.store.instance(root)?.ok_or_else(|| not_found("instance", root))?;
        // A root whose row is lost has no revision to guard the commit.
        if record.status != Status::Running {
            return Err(has_ended());
        }
        let answer = answer(cancel_by_force(record, actor, now, &mut effects))?;
        let log = TokenLog::new(root, &effects, std::iter::empty());

        let commit = Commit {
            revision,
            history_length,
            state: Some(StateWrite { drop_patches: true, ..StateWrite::default() }),
            closes_all_waits: true,
            receipt: receipt(request, &answer)?,
            ..Commit::of(root, now, effects)
        };
        match self.store.commit(commit)? {
            Written::Done => {}
            Written::Repeated => return Err(id_in_use()),
            Written::Stale | Written::KeyInUse | Written::Taken | Written::FileGone => {
                return Err(Error::new(
                    ErrorCode::Conflict,
                    format!("another engine has just changed the instance {root}"),
                ));
            }
        }
        self.unreadable.0.lock().remove(&root);
        log.write();
        Ok(answer)
    }
}

fn cancel_by_force<'a>(
    record: InstanceRecord,
    actor: &Actor,
    now: Timestamp,
    effects: &'a mut Effects,
) -> &'a InstanceRecord {
    let message = "ended by force: its state could not be read, so its variables are lost";
    effects.history.push(Entry {
        at: now,
        instance: record.id,
        version: record.version,
        token: 0,
        event: EventKind::InstanceCancelled,
        node: None,
        detail: Some(Box::new(Detail {
            user: actor.user.clone(),
            reason: actor.reason.clone(),
            message: Some(message.into()),
            ..Detail::default()
        })),
    });
    effects.instances.push(InstanceRecord { status: Status::Cancelled, ended_at: Some(now), ..record });
    &effects.instances[effects.instances.len() - 1]
}
