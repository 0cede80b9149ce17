//! Keeping the index of open tasks, and finding a user's tasks in it.

use std::collections::BTreeSet;

use tokenway_core::{Catalog, Directory, Effects, EventKind, InstanceId, Root, TaskId, TokenIx, Topic, WaitKind};
use tokenway_model::DEFAULT_PRIORITY;
use tokenway_script::Name;

use super::{Deployments, Runtime};
use crate::errors::Result;
use crate::store::{Audience, IndexedTask, TaskList, TaskRow};

/// How many roots are indexed in one transaction after an upgrade.
#[cfg(any(feature = "sqlite", feature = "postgres"))]
const REINDEX_BATCH: usize = 500;
/// The index holds up to this many users whom `except` rules out of one task.
const MOST_EXCEPTED: usize = 100;
/// The fewest and the most index entries that are read at a time.
const SMALLEST_BATCH: usize = 16;
const LARGEST_BATCH: usize = 256;
/// Reading one more list costs about as much as passing over this many hidden tasks.
const TASKS_PER_LIST: usize = 8;

fn task_row(catalog: &Catalog, root: &Root, ix: TokenIx) -> Option<TaskRow> {
    let task = root[ix].task()?;
    let excepted = root.excepted_users(catalog, ix, MOST_EXCEPTED).unwrap_or_default();
    let audience = Audience {
        assignee: task.assignee.clone(),
        delegate: task.delegate.clone(),
        group: task.group.clone(),
        excepted,
    };
    let process = catalog.deployed(root[ix].definition).key.clone();
    let priority = task.priority.unwrap_or(DEFAULT_PRIORITY);
    Some(TaskRow { task: IndexedTask { id: task.id, root: root.id, audience }, process, due: task.due, priority })
}

/// The open tasks that a command has made or changed.
pub(super) fn changed_tasks(catalog: &Catalog, root: &mut Root, effects: &Effects) -> Vec<TaskRow> {
    let mut tokens = root.take_changed_exclusions(catalog);
    for wait in effects.waits.iter().filter(|wait| wait.open) {
        tokens.extend(root.find_wait(WaitKind::Task, wait.id));
    }
    // Delegating leaves a task's wait as it is.
    for entry in effects.history.iter().filter(|entry| entry.event == EventKind::TaskDelegated) {
        tokens.extend(entry.detail.as_ref().and_then(|detail| root.find_wait(WaitKind::Task, detail.task?)));
    }
    tokens.sort_unstable();
    tokens.dedup();
    tokens.into_iter().filter_map(|ix| task_row(catalog, root, ix)).collect()
}

/// Goes through the tasks that one viewer may do, in order of creation, without loading any root.
pub(crate) struct TaskCursor<'a> {
    runtime: &'a Runtime,
    directory: &'a dyn Directory,
    /// `None` sees all tasks.
    viewer: Option<&'a str>,
    /// The viewer, and those whom they stand in for today.
    people: BTreeSet<Name>,
    lists: Vec<TaskList>,
    after: Option<TaskId>,
    /// How many tasks it has passed over.
    hidden: usize,
    /// At how many it will next try to leave the hidden ones out.
    refine_at: usize,
}

impl<'a> TaskCursor<'a> {
    pub fn new(
        runtime: &'a Runtime,
        deployments: &'a Deployments,
        viewer: Option<&'a str>,
        after: Option<TaskId>,
    ) -> Result<Self> {
        let directory = runtime.directory(deployments);
        let mut cursor = Self {
            runtime,
            directory,
            viewer,
            people: BTreeSet::new(),
            lists: Vec::new(),
            after,
            hidden: 0,
            refine_at: SMALLEST_BATCH,
        };
        let Some(user) = viewer else {
            cursor.lists.push(TaskList::All);
            return Ok(cursor);
        };
        cursor.people = runtime.covered_by(deployments, user);
        cursor.people.insert(user.into());
        cursor.lists.push(TaskList::Topic(Topic::Anyone));
        for person in &cursor.people {
            cursor.lists.extend([TaskList::Topic(Topic::User(person.clone())), TaskList::Delegated(person.clone())]);
        }
        let mut groups = directory.groups(user);
        groups.sort_unstable();
        groups.dedup();
        for group in groups {
            // The tasks of someone who has left the group are the group's again. An application's directory changes
            // without notice, so that is found out here and not stored.
            for audience in runtime.store.audiences(&group, true, usize::MAX)? {
                if audience.assignee.as_deref() != Some(user) && cursor.admits(&audience) {
                    cursor.lists.push(TaskList::Audience(audience));
                }
            }
            cursor.lists.push(TaskList::Topic(Topic::Group(group.into())));
        }
        Ok(cursor)
    }

    /// Some more tasks, about as many as `wanted`. None at all means that there are no more.
    pub fn next_batch(&mut self, wanted: usize) -> Result<Vec<IndexedTask>> {
        while !self.lists.is_empty() {
            let size = wanted.max(self.hidden).clamp(SMALLEST_BATCH, LARGEST_BATCH);
            let mut batch = self.read(size)?;
            let count = batch.len();
            batch.retain(|task| self.admits(&task.audience));
            self.hidden += count - batch.len();
            if self.hidden >= self.refine_at {
                self.refine()?;
            }
            if !batch.is_empty() {
                return Ok(batch);
            }
        }
        Ok(Vec::new())
    }

    /// What `may_do` in the core would say, as far as the index knows.
    fn admits(&self, audience: &Audience) -> bool {
        let Some(user) = self.viewer else { return true };
        if audience.excepted.iter().any(|excepted| **excepted == *user) {
            return false;
        }
        let is_in_group =
            |user: &str| audience.group.as_ref().is_none_or(|group| self.directory.is_member(user, group));
        match &audience.assignee {
            Some(assignee) if is_in_group(assignee) => {
                let is_delegated = audience.delegate.as_ref().is_some_and(|delegate| self.people.contains(delegate));
                (self.people.contains(assignee) || is_delegated) && !audience.excepted.contains(assignee)
            }
            _ => is_in_group(user),
        }
    }

    /// The next tasks of all lists together. Lists that have no more are dropped.
    fn read(&mut self, size: usize) -> Result<Vec<IndexedTask>> {
        let mut tasks = Vec::new();
        let mut ends = Vec::new();
        for list in &self.lists {
            let found = self.runtime.store.tasks(list, self.after, size)?;
            ends.push((found.len() < size, found.last().map(|task| task.id)));
            tasks.extend(found);
        }
        tasks.sort_unstable_by_key(|task| task.id);
        // One that moved between two lists meanwhile is there twice.
        tasks.dedup_by_key(|task| task.id);
        tasks.truncate(size);
        self.after = tasks.last().map(|task| task.id).or(self.after);
        for (place, (is_whole, last)) in ends.into_iter().enumerate().rev() {
            if is_whole && last <= self.after {
                self.lists.remove(place);
            }
        }
        Ok(tasks)
    }

    /// Where `except` hides many of a group's tasks, it is cheaper to read only the audiences that admit the viewer. That
    /// is a list for each, so it is done only if they are few beside the tasks that were passed over.
    fn refine(&mut self) -> Result<()> {
        let most = self.hidden / TASKS_PER_LIST;
        self.refine_at = 2 * self.hidden;
        for list in std::mem::take(&mut self.lists) {
            if let TaskList::Topic(Topic::Group(group)) = &list {
                let mut audiences = self.runtime.store.audiences(group, false, most + 1)?;
                if audiences.len() <= most {
                    audiences.retain(|audience| self.admits(audience));
                    self.lists.extend(audiences.into_iter().map(TaskList::Audience));
                    continue;
                }
            }
            self.lists.push(list);
        }
        Ok(())
    }
}

impl Runtime {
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
                // The tasks of one that cannot be read stay as the migration has listed them.
                tasks.extend(super::unless_unreadable(self.all_tasks(root))?.unwrap_or_default());
            }
            self.store.reindex(&roots, tasks)?;
        }
    }

    #[cfg_attr(not(any(feature = "sqlite", feature = "postgres")), allow(dead_code))]
    fn all_tasks(&self, id: InstanceId) -> Result<Vec<TaskRow>> {
        self.read(id, |context, root| {
            let Some(root) = root else { return Ok(Vec::new()) };
            Ok(root.waits(WaitKind::Task, None).filter_map(|ix| task_row(context.catalog, root, ix)).collect())
        })
    }
}
