//! Listing and counting user tasks.

use std::collections::HashSet;

use tokenway_core::{Context, ErrorCode, InstanceId, Root, TokenIx, WaitKind};

use super::Engine;
use super::instances::{by_root, running};
use crate::Timestamp;
use crate::errors::Result;
use crate::request::{TaskOrder, TaskQuery};
use crate::runtime::{TaskCursor, TaskFilter, unless_unreadable};
use crate::store::{IndexedTask, TaskRank};
use crate::view::{self, Task};

/// Is given each task that is found, with its root, in no particular order.
type Visit<'a> = &'a mut dyn FnMut(&Context, &Root, TokenIx) -> Result<()>;

impl Engine {
    /// Open tasks, in order of creation unless the query has another. A user gets those that they may do now.
    pub fn tasks(&self, query: TaskQuery) -> Result<Vec<Task>> {
        // Each task has its own copy of its node's texts and form, so a list can be far larger than the instances behind it.
        let mut budget = self.list_budget("tasks");
        // Room for four, which a vector would begin with, is already a large and slow allocation.
        let mut tasks = Vec::with_capacity(2);
        self.find_tasks(&query, false, &mut |context, root, ix| {
            tasks.push(budget.admit(view::task(context, root, ix, self.caller.user.as_deref())?)?);
            Ok(())
        })?;
        tasks.sort_unstable_by_key(|task| (TaskRank::new(task.due, Some(task.priority)).key(query.sort), task.id));
        Ok(tasks)
    }

    /// For Tokenway's own pages: how many [`tasks`](Self::tasks) would give, mostly without loading their instances.
    #[doc(hidden)]
    pub fn count_tasks(&self, query: TaskQuery) -> Result<usize> {
        // The order that the index gives most cheaply.
        let order = if query.overdue { TaskOrder::Due } else { TaskOrder::Created };
        let query = if query.after.is_none() { query.sort(order) } else { query };
        self.find_tasks(&query, true, &mut |_, _, _| Ok(()))
    }

    /// For Tokenway's own pages: the key and name of each process that the caller has a task in, by name.
    #[doc(hidden)]
    pub fn processes_with_tasks(&self) -> Result<Vec<(String, String)>> {
        let (deployments, all) = (self.runtime.deployments()?, TaskQuery::new());
        let filter = TaskFilter::new(&self.runtime, &deployments, self.viewer()?, &all)?;
        let mut processes = Vec::new();
        for key in TaskCursor::new(&self.runtime, &filter)?.processes()? {
            let Ok(latest) = deployments.catalog.latest(&key) else { continue };
            // `except` may hide all of its tasks.
            if self.count_tasks(TaskQuery::new().process(&key).limit(1))? > 0 {
                processes.push((key, deployments.catalog[latest].title(None)));
            }
        }
        processes.sort_by_cached_key(|(_, name)| name.to_lowercase());
        Ok(processes)
    }

    /// For Tokenway's own pages: the time by this engine's clock.
    #[doc(hidden)]
    pub fn now(&self) -> Timestamp {
        self.runtime.now()
    }

    /// Gives their number. If `only_counts`, it does not visit those that the index is sure of.
    fn find_tasks(&self, query: &TaskQuery, only_counts: bool, visit: Visit) -> Result<usize> {
        let mut viewer = self.viewer()?;
        if query.stranded {
            self.require_operator("list stranded tasks")?;
        }
        if query.on_behalf {
            // An admin sees all tasks, but acts for others like anyone else.
            viewer = self.caller.user.as_deref();
        }
        // An instance's own list needs nothing of them for the operator, and reading the root refreshes them anyway.
        let is_root_enough = query.instance.is_some() && viewer.is_none() && !query.stranded;
        let deployments =
            if is_root_enough { self.runtime.cached_deployments() } else { self.runtime.deployments()? };
        self.require_known(&deployments)?;
        let filter = TaskFilter::new(&self.runtime, &deployments, viewer, query)?;
        match query.instance {
            Some(instance) => self.find_in_instance(instance, query, &filter, visit),
            None => self.find_in_index(&filter, query.limit.unwrap_or(usize::MAX), only_counts, visit),
        }
    }

    fn find_in_instance(
        &self,
        instance: InstanceId,
        query: &TaskQuery,
        filter: &TaskFilter,
        visit: Visit,
    ) -> Result<usize> {
        let root = match self.root_of_instance(instance) {
            // A user must not learn which instances exist.
            Err(error) if !self.caller.privileged && error.code() == ErrorCode::NotFound => return Ok(0),
            found => found?,
        };
        self.runtime.read(root, |context, root| {
            let Some((root, top)) = running(root, instance) else { return Ok(0) };
            let open: Box<dyn Iterator<Item = TokenIx>> = if query.sort == TaskOrder::Created {
                Box::new(root.waits(WaitKind::Task, query.after.map(Into::into)))
            } else {
                let position = |ix: TokenIx| root[ix].task().map(|task| filter.position(task));
                let mut later: Vec<TokenIx> =
                    root.waits(WaitKind::Task, None).filter(|&ix| position(ix) > filter.after).collect();
                later.sort_unstable_by_key(|&ix| position(ix));
                Box::new(later.into_iter())
            };
            let mut count = 0;
            for ix in open {
                if Some(count) == query.limit {
                    break;
                }
                if root.is_within(ix, top) && filter.wants(context, root, ix)? {
                    visit(context, root, ix)?;
                    count += 1;
                }
            }
            Ok(count)
        })
    }

    fn find_in_index(&self, filter: &TaskFilter, limit: usize, only_counts: bool, visit: Visit) -> Result<usize> {
        let mut cursor = TaskCursor::new(&self.runtime, filter)?;
        let mut unreadable = HashSet::new();
        let mut batch = Vec::new();
        let mut count = 0;
        while count < limit {
            let wanted = limit - count;
            if batch.is_empty() {
                batch = cursor.next_batch(wanted)?;
                if batch.is_empty() {
                    break;
                }
            }
            // No more than are wanted, so that no root is loaded for a task that is not shown.
            let next = batch.drain(..wanted.min(batch.len())).filter(|task| !unreadable.contains(&task.root));
            let (sure, unsure): (Vec<_>, Vec<_>) = next.partition(|task| only_counts && filter.is_sure_of(task));
            count += sure.len();
            for (root, same_root) in by_root(unsure, |task| task.root) {
                if let Some(found) = unless_unreadable(self.find_in_root(&same_root, filter, visit))? {
                    count += found;
                } else {
                    unreadable.insert(root);
                }
            }
        }
        Ok(count)
    }

    /// The root has the last word, since it may have moved on after the index was read.
    fn find_in_root(&self, same_root: &[IndexedTask], filter: &TaskFilter, visit: Visit) -> Result<usize> {
        self.runtime.read(same_root[0].root, |context, root| {
            let Some(root) = root else { return Ok(0) };
            let mut count = 0;
            for ix in same_root.iter().filter_map(|task| root.find_wait(WaitKind::Task, task.id)) {
                if filter.wants(context, root, ix)? {
                    visit(context, root, ix)?;
                    count += 1;
                }
            }
            Ok(count)
        })
    }
}
