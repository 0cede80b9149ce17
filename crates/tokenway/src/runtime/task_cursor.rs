//! Finding tasks in the index, without loading any root.

use std::collections::BTreeSet;

use tokenway_core::Topic;
use tokenway_script::Name;

use super::{Runtime, TaskFilter};
use crate::errors::Result;
use crate::store::{Audience, IndexedTask, TaskList, TaskPosition};

/// The fewest and the most index entries that are read at a time.
const SMALLEST_BATCH: usize = 16;
const LARGEST_BATCH: usize = 1024;
/// Reading one more list costs about as much as passing over this many hidden tasks.
const TASKS_PER_LIST: usize = 8;

/// Goes through the tasks that a filter admits, in its order.
pub(crate) struct TaskCursor<'a> {
    runtime: &'a Runtime,
    filter: &'a TaskFilter<'a>,
    lists: Vec<TaskList>,
    after: Option<TaskPosition>,
    /// How many tasks it has read, and how many of those it has passed over.
    seen: usize,
    hidden: usize,
    /// At how many it will next try to leave the hidden ones out.
    refine_at: usize,
}

/// The lists that the wanted tasks can be in.
fn lists(runtime: &Runtime, filter: &TaskFilter) -> Result<Vec<TaskList>> {
    let query = filter.query;
    let of_person = |person: Name| [TaskList::Topic(Topic::User(person.clone())), TaskList::Delegated(person)];
    if let Some(assignee) = &query.assignee {
        return Ok(of_person(assignee.as_str().into()).into());
    }
    let Some(user) = filter.viewer else {
        return Ok(if query.on_behalf { Vec::new() } else { vec![TaskList::All] });
    };
    let mut lists = Vec::new();
    if !query.unassigned {
        lists.push(TaskList::Delegated(user.into()));
        lists.extend(filter.covered.iter().cloned().flat_map(of_person));
    }
    if query.on_behalf {
        return Ok(lists);
    }
    if !query.unassigned {
        lists.push(TaskList::Topic(Topic::User(user.into())));
    }
    lists.push(TaskList::Topic(Topic::Anyone));
    for group in BTreeSet::from_iter(filter.directory.groups(user)) {
        // The tasks of someone who has left the group are the group's again. An application's directory changes
        // without notice, so that is found out here and not stored.
        for audience in runtime.store.audiences(&group, true, usize::MAX)? {
            if filter.holder(&audience).is_none() && filter.admits(&audience) {
                lists.push(TaskList::Audience(audience));
            }
        }
        lists.push(TaskList::Topic(Topic::Group(group.into())));
    }
    Ok(lists)
}

impl<'a> TaskCursor<'a> {
    pub fn new(runtime: &'a Runtime, filter: &'a TaskFilter<'a>) -> Result<Self> {
        let lists = lists(runtime, filter)?;
        Ok(Self { runtime, filter, lists, after: filter.after, seen: 0, hidden: 0, refine_at: SMALLEST_BATCH })
    }

    /// The keys of the processes that it may have tasks of.
    pub fn processes(&self) -> Result<BTreeSet<String>> {
        let mut keys = BTreeSet::new();
        for list in &self.lists {
            keys.extend(self.runtime.store.task_processes(list)?);
        }
        Ok(keys)
    }

    /// Some more tasks, about as many as `wanted`. None at all means that there are no more.
    pub fn next_batch(&mut self, wanted: usize) -> Result<Vec<IndexedTask>> {
        while !self.lists.is_empty() {
            let mut batch = self.read(wanted.max(self.seen).clamp(SMALLEST_BATCH, LARGEST_BATCH))?;
            let count = batch.len();
            batch.retain(|task| self.filter.admits(&task.audience));
            self.seen += count;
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

    /// The next tasks of all lists together. Lists that have no more are dropped.
    fn read(&mut self, size: usize) -> Result<Vec<IndexedTask>> {
        let selection = &self.filter.selection;
        let position = |task: &IndexedTask| task.position(selection.order);
        let mut tasks = Vec::new();
        let mut ends = Vec::new();
        for list in &self.lists {
            let found = self.runtime.store.tasks(list, selection, self.after, size)?;
            ends.push((found.len() < size, found.last().map(position)));
            tasks.extend(found);
        }
        tasks.sort_unstable_by_key(position);
        // A task can be in two lists.
        tasks.dedup_by_key(|task| task.id);
        tasks.truncate(size);
        self.after = tasks.last().map(position).or(self.after);
        for (place, (is_whole, last)) in ends.into_iter().enumerate().rev() {
            if is_whole && last <= self.after {
                self.lists.remove(place);
            }
        }
        Ok(tasks)
    }

    /// Where the filter hides many of a list's tasks, it is cheaper to read only the audiences that it admits. That is a
    /// list for each, so it is done only if they are few beside the tasks that were passed over.
    fn refine(&mut self) -> Result<()> {
        let most = self.hidden / TASKS_PER_LIST;
        self.refine_at = 2 * self.hidden;
        for list in std::mem::take(&mut self.lists) {
            let audiences = match &list {
                TaskList::All => self.runtime.store.all_audiences(most)?,
                TaskList::Topic(Topic::Group(group)) => Some(self.runtime.store.audiences(group, false, most + 1)?),
                _ => None,
            };
            match audiences {
                Some(mut audiences) if audiences.len() <= most => {
                    audiences.retain(|audience| self.filter.admits(audience));
                    self.lists.extend(audiences.into_iter().map(Audience::list));
                }
                _ => self.lists.push(list),
            }
        }
        self.lists.sort_unstable();
        self.lists.dedup();
        Ok(())
    }
}
