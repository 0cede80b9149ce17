//! Which tasks a query wants: as far as the index knows, and for certain, once the root is loaded.

use std::collections::BTreeSet;

use tokenway_core::{Context, Directory, Root, Task, TaskId, TokenIx, holder, may_do};
use tokenway_script::Name;

use super::{Deployments, Runtime};
use crate::errors::{Result, not_found};
use crate::request::{TaskOrder, TaskQuery};
use crate::search::Search;
use crate::store::{Audience, IndexedTask, TaskPosition, TaskRank, TaskSelection};
use crate::view;

pub(crate) struct TaskFilter<'a> {
    pub(super) query: &'a TaskQuery,
    /// `None` sees all tasks.
    pub(super) viewer: Option<&'a str>,
    pub(super) directory: &'a dyn Directory,
    pub(super) selection: TaskSelection,
    /// Those whom the viewer stands in for today.
    pub(super) covered: BTreeSet<Name>,
    /// Everyone in the stored directory, if stranded tasks are wanted. Nobody has left a directory that lists no one.
    listed: BTreeSet<&'a str>,
    pub after: Option<TaskPosition>,
}

impl<'a> TaskFilter<'a> {
    pub fn new(
        runtime: &'a Runtime,
        deployments: &'a Deployments,
        viewer: Option<&'a str>,
        query: &'a TaskQuery,
    ) -> Result<Self> {
        let selection = TaskSelection {
            process: query.process.clone(),
            due_by: query.overdue.then(|| runtime.now().unix_micros()),
            search: query.search.as_deref().map(Search::new).transpose()?.unwrap_or_default(),
            order: query.sort,
        };
        let mut listed = BTreeSet::new();
        if query.stranded && runtime.settings.directory.is_none() {
            listed.extend(deployments.roster.user_ids());
        }
        Ok(Self {
            query,
            viewer,
            directory: runtime.directory(deployments),
            selection,
            covered: viewer.map(|user| runtime.covered_by(deployments, user)).unwrap_or_default(),
            listed,
            after: query.after.map(|task| position_of(runtime, task, query.sort)).transpose()?,
        })
    }

    pub fn position(&self, task: &Task) -> TaskPosition {
        TaskPosition { key: TaskRank::new(task.due, task.priority).key(self.query.sort), id: task.id }
    }

    fn is_in_group(&self, audience: &Audience, user: &str) -> bool {
        audience.group.as_ref().is_none_or(|group| self.directory.is_member(user, group))
    }

    pub(super) fn holder<'b>(&self, audience: &'b Audience) -> Option<&'b str> {
        audience.assignee.as_deref().filter(|assignee| self.is_in_group(audience, assignee))
    }

    fn is_present(&self, user: &str) -> bool {
        self.directory.allows_user(user) && (self.listed.is_empty() || self.listed.contains(user))
    }

    /// The filters on who holds a task.
    fn wants_holder(&self, holder: Option<&str>, delegate: Option<&str>) -> bool {
        let assignee = self.query.assignee.as_deref();
        if holder.is_none() {
            return assignee.is_none() && !self.query.on_behalf;
        }
        if self.query.unassigned || (self.query.on_behalf && (self.viewer.is_none() || self.viewer == holder)) {
            return false;
        }
        assignee.is_none() || assignee == holder || assignee == delegate
    }

    /// Whether tasks for this audience may be wanted.
    pub(super) fn admits(&self, audience: &Audience) -> bool {
        let (holder, delegate) = (self.holder(audience), audience.delegate.as_deref());
        if !self.wants_holder(holder, delegate) || (self.query.stranded && !self.may_be_stranded(audience)) {
            return false;
        }
        // What `may_do` in the core would say.
        let Some(user) = self.viewer else { return true };
        if audience.excepts(user) {
            return false;
        }
        let Some(holder) = holder else {
            let is_offered = audience.offer.as_ref().is_none_or(|offer| offer.includes(self.directory, user));
            return is_offered && self.is_in_group(audience, user);
        };
        let acts_as = |person: &str| person == user || self.covered.contains(person);
        (acts_as(holder) || delegate.is_some_and(acts_as)) && !audience.excepts(holder)
    }

    /// Whether a delegate or deputy can step in is left to the root.
    fn may_be_stranded(&self, audience: &Audience) -> bool {
        let can_do = |user: &str| self.is_present(user) && !audience.excepts(user);
        match (self.holder(audience), &audience.group) {
            _ if audience.excepts_many => true,
            (Some(holder), _) => !can_do(holder),
            (None, Some(group)) => !self.directory.members(group).iter().any(|member| can_do(member)),
            (None, None) => {
                audience.offer.as_ref().is_some_and(|it| !it.people(self.directory).iter().any(|it| can_do(it)))
            }
        }
    }

    /// Whether a task that is admitted can be counted without a look at its root.
    pub fn is_sure_of(&self, task: &IndexedTask) -> bool {
        if task.is_unsure || self.query.stranded {
            return false;
        }
        let Some(user) = self.viewer else { return true };
        // Only the root knows whether a stand-in has already answered for someone else.
        !task.audience.excepts_many && self.holder(&task.audience).is_none_or(|holder| holder == user)
    }

    /// Whether the task at this token is wanted.
    pub fn wants(&self, context: &Context, root: &Root, ix: TokenIx) -> Result<bool> {
        let Some(task) = root[ix].task() else { return Ok(false) };
        let process = &context.catalog.deployed(root[ix].definition).key;
        let is_wanted = self.selection.admits(process, TaskRank::new(task.due, task.priority))
            && self.wants_holder(holder(context.directory, task).map(|user| &**user), task.delegate.as_deref())
            && self.viewer.is_none_or(|user| may_do(context, root, ix, task, user).is_ok())
            && (!self.query.stranded || self.is_stranded(context, root, ix, task));
        if !is_wanted || self.selection.search.words.is_empty() {
            return Ok(is_wanted);
        }
        let shown = view::task(context, root, ix, None)?;
        let texts =
            [Some(&shown.name), shown.description.as_ref(), shown.instance_title.as_ref(), shown.instance_key.as_ref()];
        Ok(self.selection.search.matches(texts.into_iter().flatten().map(String::as_str)))
    }

    fn is_stranded(&self, context: &Context, root: &Root, ix: TokenIx, task: &Task) -> bool {
        let can_do = |user: &str| self.is_present(user) && may_do(context, root, ix, task, user).is_ok();
        match (holder(context.directory, task), &task.group) {
            (Some(holder), _) => {
                let deputies = context.absences.all().iter().map(|absence| absence.deputy.as_str());
                ![&**holder].into_iter().chain(task.delegate.as_deref()).chain(deputies).any(can_do)
            }
            (None, Some(group)) => !context.directory.members(group).iter().any(|member| can_do(member)),
            (None, None) => {
                task.offer.as_ref().is_some_and(|it| !it.people(context.directory).iter().any(|it| can_do(it)))
            }
        }
    }
}

fn position_of(runtime: &Runtime, id: TaskId, order: TaskOrder) -> Result<TaskPosition> {
    let rank = match order {
        TaskOrder::Created => TaskRank::PLAIN,
        _ => runtime.store.task_rank(id)?.ok_or_else(|| not_found("task", uuid::Uuid::from(id)))?,
    };
    Ok(TaskPosition { key: rank.key(order), id })
}
