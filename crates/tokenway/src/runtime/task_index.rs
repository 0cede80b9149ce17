//! Keeping the index of open tasks, and finding a user's tasks in it.

use tokenway_core::{Directory, Effects, InstanceId, Root, TaskId, TokenIx, Topic, WaitKind};

use super::Runtime;
use crate::errors::Result;
use crate::store::{Audience, IndexedTask, TaskList};

/// How many roots are indexed in one transaction after an upgrade.
#[cfg(any(feature = "sqlite", feature = "postgres"))]
const REINDEX_BATCH: usize = 500;

fn indexed(root: &Root, token: TokenIx) -> Option<IndexedTask> {
    let task = root[token].task()?;
    let audience = Audience { assignee: task.assignee.clone(), group: task.group.clone() };
    Some(IndexedTask { id: task.id, root: root.id, audience })
}

/// The open tasks that a command has made or changed.
pub(super) fn changed_tasks(root: &Root, effects: &Effects) -> Vec<IndexedTask> {
    let mut tasks = Vec::new();
    for wait in &effects.waits {
        if wait.open
            && let Some(token) = root.find_wait(WaitKind::Task, wait.id)
        {
            tasks.extend(indexed(root, token));
        }
    }
    tasks.sort_unstable_by_key(|task| task.id);
    tasks.dedup();
    tasks
}

impl Runtime {
    /// The lists that hold all tasks which a user may do. They may hold others too.
    pub fn task_lists(&self, directory: &dyn Directory, user: &str) -> Result<Vec<TaskList>> {
        let mut lists = vec![TaskList::Topic(Topic::User(user.into())), TaskList::Topic(Topic::Anyone)];
        let mut groups = directory.groups(user);
        groups.sort_unstable();
        groups.dedup();
        for group in groups {
            // The tasks of someone who has left the group are the group's again. An application's directory changes
            // without notice, so that is found out here and not stored.
            for audience in self.store.assigned_audiences(&group)? {
                if audience.assignee.as_ref().is_some_and(|assignee| !directory.is_member(assignee, &group)) {
                    lists.push(TaskList::Audience(audience));
                }
            }
            lists.push(TaskList::Topic(Topic::Group(group.into())));
        }
        Ok(lists)
    }

    /// The first tasks of several lists together, in order of creation.
    pub fn first_tasks(&self, lists: &[TaskList], after: Option<TaskId>, limit: usize) -> Result<Vec<IndexedTask>> {
        let mut tasks = Vec::new();
        for list in lists {
            tasks.extend(self.store.tasks(list, after, limit)?);
        }
        tasks.sort_unstable_by_key(|task| task.id);
        // One that moved between two lists meanwhile is there twice.
        tasks.dedup_by_key(|task| task.id);
        tasks.truncate(limit);
        Ok(tasks)
    }

    /// Finishes an upgrade of the database, by filling the index from the roots. Any number of engines may do so at
    /// once, and one that is stopped halfway leaves the rest to the next.
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    pub fn reindex_tasks(&self) -> Result<()> {
        loop {
            let roots = self.store.roots_to_reindex(REINDEX_BATCH)?;
            if roots.is_empty() {
                return Ok(());
            }
            let mut tasks = Vec::new();
            for &root in &roots {
                match self.all_tasks(root) {
                    Ok(found) => tasks.extend(found),
                    // The migration has listed its tasks as far as it could.
                    Err(error) if super::unreadable::Unreadable::is_cause_of(&error) => tracing::error!(%error),
                    Err(error) => return Err(error),
                }
            }
            self.store.reindex(&roots, tasks)?;
        }
    }

    #[cfg_attr(not(any(feature = "sqlite", feature = "postgres")), allow(dead_code))]
    fn all_tasks(&self, id: InstanceId) -> Result<Vec<IndexedTask>> {
        self.read(id, |_, root| {
            let Some(root) = root else { return Ok(Vec::new()) };
            Ok(root.waits(WaitKind::Task, None).filter_map(|token| indexed(root, token)).collect())
        })
    }
}
