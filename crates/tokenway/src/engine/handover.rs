//! Delegating a task, and passing on all tasks of a user.

use tokenway_core::{self as core, Command, Context, Effects, ErrorCode, FieldError, Root, TaskId, Topic};

use super::Engine;
use super::people::check_length;
use crate::errors::Result;
use crate::receipts;
use crate::request::TaskOrder;
use crate::runtime::{Preconditions, is_unreadable};
use crate::store::{IndexedTask, TaskList, TaskSelection};
use crate::view::{Reassigned, RefusedTask, Task};

/// How many tasks are read from the index at a time.
const BATCH: usize = 256;

impl Engine {
    /// Lets a user do a task on behalf of its holder, who keeps it. For the holder or the operator.
    ///
    /// Delegating again replaces the delegate, and delegating to the holder takes the task back.
    #[tracing::instrument(level = "debug", skip_all, fields(%task, to = ?user))]
    pub fn delegate(&self, task: TaskId, user: &str) -> Result<Task> {
        check_length("user", user)?;
        self.hand_over(task, Command::Delegate { task, user })
    }

    /// For Tokenway's own pages: refuses a user as [`delegate`](Self::delegate) would. Changes nothing.
    #[doc(hidden)]
    pub fn check_delegation(&self, task: TaskId, user: &str) -> Result<()> {
        self.viewer()?;
        self.runtime.read(self.root_of_wait("task", task)?, |context, root| {
            let root = root.ok_or_else(|| Command::Claim(task).too_late())?;
            core::check_delegate(context, root, task, &self.caller, user).map(drop)
        })
    }

    /// Assigns each of one user's open tasks to another, in a transaction of its own. For the operator.
    #[tracing::instrument(level = "debug", skip_all, fields(?from, ?to))]
    pub fn reassign(&self, from: &str, to: &str) -> Result<Reassigned> {
        self.require_operator("reassign tasks")?;
        // A leaver may be gone from the directory already, so `from` need not be in it.
        if from.trim().is_empty() {
            return Err(vec![FieldError::new("from", "required", "is required")].into());
        }
        if from == to {
            return Err(vec![FieldError::new("to", "rule", "must be someone other than `from`")].into());
        }
        self.idempotent(&("reassign", from, to), |request| {
            core::check_named_user(self.runtime.directory(&*self.runtime.deployments()?), "to", to)?;
            let list = TaskList::Topic(Topic::User(from.into()));
            let mut outcome = Reassigned::default();
            let mut after = None;
            loop {
                let batch = self.runtime.store.tasks(&list, &TaskSelection::default(), after, BATCH)?;
                let Some(last) = batch.last() else { break };
                after = Some(last.position(TaskOrder::Created));
                for task in &batch {
                    self.reassign_one(task, from, to, &mut outcome)?;
                }
            }
            receipts::remember(&*self.runtime.store, request, outcome)
        })
    }

    fn reassign_one(&self, task: &IndexedTask, from: &str, to: &str, outcome: &mut Reassigned) -> Result<()> {
        let command = Command::Reassign { task: task.id, from, to };
        let no_answer = |_: &Context, _: &Root, _: &Effects| Ok(());
        match self.runtime.step(task.root, &self.caller, command, &Preconditions::default(), no_answer) {
            Ok(_) => outcome.assigned.push(task.id),
            // It was completed or handed on meanwhile.
            Err(error) if error.code() == ErrorCode::Conflict => {}
            Err(error) if error.code() == ErrorCode::Storage && !is_unreadable(&error) => return Err(error),
            Err(error) => outcome.refused.push(RefusedTask { task: task.id, reason: error.message().to_owned() }),
        }
        Ok(())
    }
}
