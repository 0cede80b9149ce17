//! Doing user tasks.

use tokenway_core::{self as core, Command, Context, Effects, Error, ErrorCode, Preview, Root, TaskId};
use tokenway_core::{TokenIx, may_do};

use super::Engine;
use crate::errors::Result;
use crate::request::Complete;
use crate::runtime::Preconditions;
use crate::view::{self, Instance, Task};

/// Whether the token has a task that this viewer may do. The operator sees all.
pub(super) fn is_open_to(context: &Context, root: &Root, token: TokenIx, viewer: Option<&str>) -> bool {
    let Some(task) = root[token].task() else { return false };
    viewer.is_none_or(|user| may_do(context, root, token, task, user).is_ok())
}

impl Engine {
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
        let root = self.root_of_wait("task", request.task)?;
        self.preview_with_files(|actor| {
            self.runtime.read(root, |context, root| {
                let root = root.ok_or_else(|| Command::Claim(request.task).too_late())?;
                core::preview_task(context, root, actor, request.task, request.values.checked()?)
            })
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
