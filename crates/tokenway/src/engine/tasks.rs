//! Listing and doing user tasks.

use tokenway_core::{self as core, Command, Context, Effects, Root, TokenIx, Topic, WaitKind, may_do};

use super::Engine;
use super::instances::running;
use super::transaction::Terms;
use crate::store::WaitQuery;
use crate::{Complete, Error, ErrorCode, Instance, InstanceId, Preview, Result, Task, TaskId, TaskQuery, view};

/// How many index entries are read at a time.
const BATCH: usize = 256;

/// Whether the token has a task that this viewer may do. The operator sees all.
pub(super) fn is_open_to(context: &Context, root: &Root, key: TokenIx, viewer: Option<&str>) -> bool {
    root[key].task().is_some_and(|task| viewer.is_none_or(|user| may_do(context, root, key, task, user).is_ok()))
}

impl Engine {
    /// Open tasks, in order of creation. A user gets those that they may do now.
    pub fn tasks(&self, query: TaskQuery) -> Result<Vec<Task>> {
        let (viewer, limit) = (self.viewer()?, query.limit.unwrap_or(usize::MAX));
        match query.instance {
            Some(instance) => self.tasks_of(instance, viewer, query.after, limit),
            None => self.indexed_tasks(viewer, query.after, limit),
        }
    }

    fn tasks_of(
        &self,
        instance: InstanceId,
        viewer: Option<&str>,
        after: Option<TaskId>,
        limit: usize,
    ) -> Result<Vec<Task>> {
        let root = match self.root_of_instance(instance) {
            // A user must not learn which instances exist.
            Err(error) if viewer.is_some() && error.code() == ErrorCode::NotFound => return Ok(Vec::new()),
            found => found?,
        };
        self.read(root, |context, root| {
            let Some((root, top)) = running(root, instance) else { return Ok(Vec::new()) };
            let open = root.waits(WaitKind::Task, after.map(Into::into));
            let wanted = open.filter(|&key| root.is_within(key, top) && is_open_to(context, root, key, viewer));
            wanted.take(limit).map(|key| view::task(context, root, key)).collect()
        })
    }

    fn indexed_tasks(&self, viewer: Option<&str>, after: Option<TaskId>, limit: usize) -> Result<Vec<Task>> {
        let known = self.known()?;
        let topics: Option<Vec<Topic>> = viewer.map(|user| {
            let mut groups = self.directory_in(&known).groups(user);
            groups.sort_unstable();
            groups.dedup();
            groups
                .into_iter()
                .map(|group| Topic::Group(group.into()))
                .chain([Topic::User(user.into()), Topic::Anyone])
                .collect()
        });
        let (mut tasks, mut after) = (Vec::new(), after.map(|task| (0, task.into())));
        while tasks.len() < limit {
            let wanted = BATCH.min(limit - tasks.len()).max(16);
            let found = self.shared.store.waits(&WaitQuery {
                topics: topics.as_deref(),
                after,
                due_by: i64::MAX,
                limit: wanted,
            })?;
            // The index cannot judge `except`, so each root has the last word.
            for same_root in found.chunk_by(|a, b| a.root == b.root) {
                let room = limit - tasks.len();
                if room == 0 {
                    break;
                }
                tasks.extend(self.read(same_root[0].root, |context, root| {
                    let Some(root) = root else { return Ok(Vec::new()) };
                    let open = same_root.iter().filter_map(|found| root.find_wait(WaitKind::Task, found.id));
                    let allowed = open.filter(|&key| is_open_to(context, root, key, viewer));
                    allowed.take(room).map(|key| view::task(context, root, key)).collect()
                })?);
            }
            if found.len() < wanted {
                break;
            }
            after = found.last().map(|last| (last.due, last.id));
        }
        Ok(tasks)
    }

    /// One open task. Another user's is `forbidden`, and a closed one is a `conflict`.
    pub fn task(&self, id: TaskId) -> Result<Task> {
        let viewer = self.viewer()?;
        self.read(self.root_of_wait("task", id)?, |context, root| {
            let root = root.ok_or_else(|| Command::Claim(id).too_late())?;
            let (key, task) = core::find_open(root, id)?;
            if let Some(user) = viewer {
                may_do(context, root, key, task, user).map_err(|why| Error::new(ErrorCode::Forbidden, why))?;
            }
            view::task(context, root, key)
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
        let Complete { task, values, .. } = &request;
        self.steer(self.root_of_wait("task", *task)?, Command::Complete { task: *task, values }, None)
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
        self.read(self.root_of_wait("task", request.task)?, |context, root| {
            let root = root.ok_or_else(|| Command::Claim(request.task).too_late())?;
            core::preview_task(context, root, &self.caller, request.task, &request.values)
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

    fn hand_over(&self, task: TaskId, command: Command) -> Result<Task> {
        self.viewer()?;
        let root = self.root_of_wait("task", task)?;
        let view =
            |context: &Context, root: &Root, _: &Effects| view::task(context, root, core::find_open(root, task)?.0);
        self.once(&command, |request| Ok(self.step(root, command, &Terms::of(request), view)?.0))
    }
}
