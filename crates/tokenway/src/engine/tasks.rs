//! Listing and doing user tasks.

use std::collections::HashSet;

use tokenway_core::{self as core, Command, Context, Effects, Error, ErrorCode, InstanceId, Preview, Root, TaskId};
use tokenway_core::{TokenIx, WaitKind, may_do};

use super::Engine;
use super::instances::{by_root, running};
use super::list_budget::ListBudget;
use crate::errors::Result;
use crate::request::{Complete, TaskQuery};
use crate::runtime::{Preconditions, TaskCursor, unless_unreadable};
use crate::store::IndexedTask;
use crate::view::{self, Instance, Task};

/// Whether the token has a task that this viewer may do. The operator sees all.
pub(super) fn is_open_to(context: &Context, root: &Root, token: TokenIx, viewer: Option<&str>) -> bool {
    let Some(task) = root[token].task() else { return false };
    viewer.is_none_or(|user| may_do(context, root, token, task, user).is_ok())
}

/// Each task has its own copy of its node's texts and form, so a list can be far larger than the instances behind it.
fn show_all(
    context: &Context,
    root: &Root,
    tokens: impl Iterator<Item = TokenIx>,
    user: Option<&str>,
    budget: &mut ListBudget,
) -> Result<Vec<Task>> {
    tokens.map(|token| budget.admit(view::task(context, root, token, user)?)).collect()
}

impl Engine {
    /// Open tasks, in order of creation. A user gets those that they may do now.
    pub fn tasks(&self, query: TaskQuery) -> Result<Vec<Task>> {
        let limit = query.limit.unwrap_or(usize::MAX);
        match query.instance {
            Some(instance) => self.tasks_of_instance(instance, query.after, limit),
            None => self.tasks_from_index(query.after, limit),
        }
    }

    fn tasks_of_instance(&self, instance: InstanceId, after: Option<TaskId>, limit: usize) -> Result<Vec<Task>> {
        let viewer = self.known_viewer()?;
        let root = match self.root_of_instance(instance) {
            // A user must not learn which instances exist.
            Err(error) if viewer.is_some() && error.code() == ErrorCode::NotFound => return Ok(Vec::new()),
            found => found?,
        };
        self.runtime.read(root, |context, root| {
            let Some((root, top)) = running(root, instance) else { return Ok(Vec::new()) };
            let open = root.waits(WaitKind::Task, after.map(Into::into));
            let wanted = open.filter(|&token| root.is_within(token, top) && is_open_to(context, root, token, viewer));
            show_all(context, root, wanted.take(limit), self.caller.user.as_deref(), &mut self.list_budget("tasks"))
        })
    }

    fn tasks_from_index(&self, after: Option<TaskId>, limit: usize) -> Result<Vec<Task>> {
        let viewer = self.viewer()?;
        let deployments = self.runtime.deployments()?;
        self.require_known(&deployments)?;
        let mut cursor = TaskCursor::new(&self.runtime, &deployments, viewer, after)?;
        let mut tasks = Vec::new();
        let mut budget = self.list_budget("tasks");
        let mut unreadable = HashSet::new();
        let mut batch = Vec::new();
        while tasks.len() < limit {
            let wanted = limit - tasks.len();
            if batch.is_empty() {
                batch = cursor.next_batch(wanted)?;
                if batch.is_empty() {
                    break;
                }
            }
            // No more than are wanted, so that no root is loaded for a task that is not shown.
            let next = batch.drain(..wanted.min(batch.len())).filter(|task| !unreadable.contains(&task.root));
            for (root, same_root) in by_root(next, |task| task.root) {
                if let Some(shown) = unless_unreadable(self.show_tasks(&same_root, viewer, &mut budget))? {
                    tasks.extend(shown);
                } else {
                    unreadable.insert(root);
                }
            }
        }
        tasks.sort_unstable_by_key(|task| task.id);
        Ok(tasks)
    }

    /// The root has the last word, since it may have moved on after the index was read.
    fn show_tasks(
        &self,
        same_root: &[IndexedTask],
        viewer: Option<&str>,
        budget: &mut ListBudget,
    ) -> Result<Vec<Task>> {
        self.runtime.read(same_root[0].root, |context, root| {
            let Some(root) = root else { return Ok(Vec::new()) };
            let open = same_root.iter().filter_map(|task| root.find_wait(WaitKind::Task, task.id));
            let allowed = open.filter(|&token| is_open_to(context, root, token, viewer));
            show_all(context, root, allowed, self.caller.user.as_deref(), budget)
        })
    }

    /// One open task. Another user's is `forbidden`, and a closed one is a `conflict`.
    pub fn task(&self, id: TaskId) -> Result<Task> {
        let viewer = self.viewer()?;
        self.runtime.read(self.root_of_wait("task", id)?, |context, root| {
            let root = root.ok_or_else(|| Command::Claim(id).too_late())?;
            let (key, task) = core::find_open(root, id)?;
            if let Some(user) = viewer {
                may_do(context, root, key, task, user).map_err(|why| Error::new(ErrorCode::Forbidden, why))?;
            }
            view::task(context, root, key, self.caller.user.as_deref())
        })
    }

    /// Completes a task, and runs until every token waits.
    ///
    /// Returns the root instance as it now stands, also for a task of a called process, so that no new incident
    /// is hidden. Refused values change nothing, and [`Error::fields`] lists every problem.
    #[tracing::instrument(level = "debug", skip_all, fields(task = %request.task, user = ?self.caller.user))]
    pub fn complete(&self, request: Complete) -> Result<Instance> {
        self.viewer()?;
        if request.dry_run {
            return self.try_completing(request);
        }
        let (task, values) = (request.task, request.values.checked()?);
        self.run_command(self.root_of_wait("task", task)?, Command::Complete { task, values })
    }

    /// Refuses the values as `complete` would, and otherwise gives the root instance as it stands.
    fn try_completing(&self, request: Complete) -> Result<Instance> {
        let task = request.task;
        let problems = self.preview_task(request)?.problems;
        if !problems.is_empty() {
            return Err(problems.into());
        }
        let mut instance = self.instance(self.task(task)?.instance)?;
        while let Some(parent) = instance.parent {
            instance = self.instance(parent)?;
        }
        Ok(instance)
    }

    /// A task's form, and what these values would be refused for. Changes nothing.
    pub fn preview_task(&self, request: Complete) -> Result<Preview> {
        self.viewer()?;
        self.runtime.read(self.root_of_wait("task", request.task)?, |context, root| {
            let root = root.ok_or_else(|| Command::Claim(request.task).too_late())?;
            core::preview_task(context, root, &self.caller, request.task, request.values.checked()?)
        })
    }

    /// Makes a task this user's alone.
    #[tracing::instrument(level = "debug", skip_all, fields(%task, user = ?self.caller.user))]
    pub fn claim(&self, task: TaskId) -> Result<Task> {
        self.hand_over(task, Command::Claim(task))
    }

    /// Returns a task to its group.
    #[tracing::instrument(level = "debug", skip_all, fields(%task, user = ?self.caller.user))]
    pub fn release(&self, task: TaskId) -> Result<Task> {
        self.hand_over(task, Command::Release(task))
    }

    /// Gives a task to a user whom its role's `group` and `except` allow. For the operator.
    #[tracing::instrument(level = "debug", skip_all, fields(%task, to = ?user))]
    pub fn assign(&self, task: TaskId, user: &str) -> Result<Task> {
        self.require_operator("assign a task")?;
        self.hand_over(task, Command::Assign { task, user })
    }

    /// For Tokenway's own pages: refuses a user as [`assign`](Self::assign) would. Changes nothing.
    #[doc(hidden)]
    pub fn check_assignment(&self, task: TaskId, user: &str) -> Result<()> {
        self.require_operator("assign a task")?;
        self.runtime.read(self.root_of_wait("task", task)?, |context, root| {
            let root = root.ok_or_else(|| Command::Claim(task).too_late())?;
            core::check_assignee(context, root, core::find_open(root, task)?.0, user)
        })
    }

    /// For Tokenway's own pages: the root instance of a task, open or closed.
    #[doc(hidden)]
    pub fn instance_of_task(&self, task: TaskId) -> Result<Instance> {
        self.instance(self.root_of_wait("task", task)?)
    }

    pub(super) fn hand_over(&self, task: TaskId, command: Command) -> Result<Task> {
        self.viewer()?;
        let root = self.root_of_wait("task", task)?;
        let answer = |context: &Context, root: &Root, _: &Effects| {
            let (token, _) = core::find_open(root, task)?;
            view::task(context, root, token, self.caller.user.as_deref())
        };
        self.idempotent(&command, |request| {
            Ok(self.runtime.step(root, &self.caller, command, &Preconditions::of(request), answer)?.answer)
        })
    }
}
