//! In memory: running roots, and commits.

use std::collections::HashMap;

use tokenway_core::{InstanceId, WaitKind};

use super::{Data, Memory};
use crate::errors::Result;
use crate::store::{Claim, Commit, RootStore, Stamp, StateWrite, Store, StoredRoot, Written};

/// Empty unless the store is shared.
pub(super) type Roots = HashMap<InstanceId, RootRow>;

#[derive(Default)]
pub(super) struct RootRow {
    revision: u64,
    history_length: u64,
    size: usize,
    inline: Option<String>,
    patches: Vec<String>,
}

impl RootStore for Memory {
    fn keeps_roots(&self) -> bool {
        self.link.is_some()
    }

    fn load(&self, root: InstanceId, revision: u64, largest: usize) -> Result<(Stamp, StoredRoot)> {
        self.read(|data| {
            let stored = match data.roots.get(&root) {
                None => StoredRoot::Ended,
                Some(row) if row.revision == revision => StoredRoot::Same,
                Some(&RootRow { revision, history_length, size, .. }) if size > largest => {
                    StoredRoot::TooLarge { revision, history_length, size }
                }
                Some(row) => StoredRoot::Changed {
                    revision: row.revision,
                    history_length: row.history_length,
                    patches: row.inline.iter().chain(&row.patches).cloned().collect(),
                },
            };
            (data.deployments.stamp(), stored)
        })
    }

    fn commit(&self, commit: Commit) -> Result<Written> {
        self.write(|data| {
            let outcome = data.check(&commit);
            if outcome == Written::Done {
                data.apply(commit);
            }
            outcome
        })
    }

    fn hold(&self, _: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()> {
        work(self);
        Ok(())
    }
}

impl Data {
    fn check(&self, commit: &Commit) -> Written {
        if self.receipts.is_repeat(&commit.receipt) {
            return Written::Repeated;
        }
        if commit.effects.instances.iter().any(|record| self.instances.has_rival_for_key(record)) {
            return Written::KeyInUse;
        }
        if commit.state.is_some() && self.roots.get(&commit.root).map_or(0, |row| row.revision) != commit.revision {
            return Written::Stale;
        }
        if !commit.needed_files.iter().all(|&id| self.files.contains(id)) {
            return Written::FileGone;
        }
        let is_unclaimed = match &commit.claim {
            None => true,
            Some(Claim::Message(id)) => self.outbox.contains(*id),
            Some(Claim::Schedule(id, next)) => {
                self.waits.schedules.get(id).map_or(0, |last| last.fired) + 1 == next.fired
            }
        };
        if is_unclaimed { Written::Done } else { Written::Taken }
    }

    fn apply(&mut self, commit: Commit) {
        if commit.closes_all_waits {
            self.waits.close_all_of(commit.root);
            self.tasks.remove_all_of(commit.root);
        }
        let Commit { root, history_length, state, effects, tasks, outbox, claim, receipt, .. } = commit;
        if let Some(state) = state {
            self.write_state(root, history_length + effects.history.len() as u64, state);
        }
        match claim {
            None => {}
            Some(Claim::Message(id)) => {
                self.outbox.remove(id);
            }
            Some(Claim::Schedule(id, next)) => {
                self.waits.schedules.insert(id, next);
            }
        }
        self.outbox.add(outbox);
        self.files.attach(root, effects.files);
        self.receipts.add(receipt, Some(root));
        for wait in effects.waits {
            if !wait.open && wait.topic.kind() == WaitKind::Task {
                self.tasks.remove(&wait.topic, wait.id.into());
            }
            self.waits.update(root, wait);
        }
        for row in tasks {
            self.tasks.put(row.task, row.process);
        }
        for record in effects.instances {
            self.instances.put(record);
        }
        self.instances.participants.extend(effects.participants);
        let added = self.instances.append_history(root, effects.history);
        self.feed.append(root, added);
    }

    fn write_state(&mut self, root: InstanceId, history_length: u64, state: StateWrite) {
        if state.has_ended() {
            self.roots.remove(&root);
            return;
        }
        let row = self.roots.entry(root).or_default();
        row.revision += 1;
        row.history_length = history_length;
        row.size = state.size;
        row.inline = state.inline;
        if state.drop_patches {
            row.patches.clear();
        }
        row.patches.extend(state.patch);
    }
}
