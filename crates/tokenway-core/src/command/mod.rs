//! Commands. Each is checked in full before anything is changed, so a refusal needs no rollback.

mod action;
mod handover;
mod outside;
mod refresh;
mod start;
mod task;

use std::time::Duration;

use tokenway_script::{Name, Values};
use uuid::Uuid;

pub use action::{action_form, preview_action};
pub use handover::{check_assignee, check_delegate};
pub use outside::{find_job, start_at};
pub(crate) use start::called_values;
pub use start::{StartRequest, preview_start, start};
pub use task::{find_open, preview_task, task_texts};

use crate::form::read_variable;
use crate::run::Run;
use crate::token::ROOT_INSTANCE;
use crate::variables::{check_submission, undeclared};
use crate::{Context, Detail, Effects, Error, ErrorCode, EventKind, IncidentId, InstanceId, Root, TokenIx};
use crate::{LeaseId, Status, TaskId, Variables, WaitKind};

/// Who gives a command. The operator is privileged and has no user; an admin has both.
#[derive(Debug, Clone, Default)]
pub struct Actor {
    pub user: Option<Name>,
    pub privileged: bool,
    pub files: crate::KnownFiles,
    /// Why they step in, for the history.
    pub reason: Option<Box<str>>,
}

/// Its JSON identifies a repeated request.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub enum Command<'a> {
    Complete {
        task: TaskId,
        values: &'a Values,
    },
    Claim(TaskId),
    Release(TaskId),
    Assign {
        task: TaskId,
        user: &'a str,
    },
    /// Assigns a task, if it is still `from`'s.
    Reassign {
        task: TaskId,
        from: &'a str,
        to: &'a str,
    },
    Delegate {
        task: TaskId,
        user: &'a str,
    },
    Cancel(InstanceId),
    Retry {
        incident: IncidentId,
        values: &'a Values,
        /// What retries gave under schema 1, whose state does not tell which inputs were corrected by name.
        #[serde(skip)]
        given_before: &'a Variables,
    },
    Set {
        instance: InstanceId,
        values: &'a Values,
        /// Left out when false, so that the request ids of earlier releases still match their repeats.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        refresh: bool,
    },
    Repair(crate::Repair<'a>),
    Act {
        instance: InstanceId,
        node: &'a str,
        values: &'a Values,
    },
    Fire {
        triggers: &'a [Uuid],
        values: &'a Variables,
    },
    TakeJob {
        listed_as: LeaseId,
        lease: Duration,
    },
    ExtendJob {
        lease: LeaseId,
        by: Duration,
    },
    FinishJob {
        lease: LeaseId,
        values: &'a Values,
    },
    FailJob {
        lease: LeaseId,
        error: Option<&'a str>,
        message: Option<&'a str>,
    },
}

impl<'a> Command<'a> {
    /// The values that it gives past any form.
    pub fn values_without_form(&mut self) -> Option<&mut &'a Values> {
        match self {
            Self::Retry { values, .. } | Self::Set { values, .. } | Self::FinishJob { values, .. } => Some(values),
            _ => None,
        }
    }

    /// The refusal when what it is about is over.
    pub fn too_late(&self) -> Error {
        conflict(match self {
            Self::Complete { task, .. }
            | Self::Claim(task)
            | Self::Release(task)
            | Self::Assign { task, .. }
            | Self::Reassign { task, .. }
            | Self::Delegate { task, .. } => {
                format!("the task {task} is already closed")
            }
            Self::Cancel(instance) | Self::Set { instance, .. } => format!("the instance {instance} has already ended"),
            Self::Retry { incident, .. } => format!("the incident {incident} is already closed"),
            Self::Act { instance, .. } => format!("the instance {instance} has already ended"),
            Self::Repair(repair) => format!("the instance {} has already ended", repair.instance),
            Self::ExtendJob { lease, .. } => return outside::lease_is_over(*lease),
            Self::Fire { .. } => "the trigger is no longer armed".to_owned(),
            Self::TakeJob { listed_as: lease, .. } | Self::FinishJob { lease, .. } | Self::FailJob { lease, .. } => {
                return outside::lease_is_over(*lease);
            }
        })
    }
}

/// Applies a command, and runs until every token waits.
pub fn step(context: &Context, root: &mut Root, actor: &Actor, command: Command) -> Result<Effects, Error> {
    let mut run = Run::new(context, root);
    let live = |ix: Option<TokenIx>| ix.ok_or_else(|| command.too_late());
    match command {
        Command::Complete { task, values } => task::complete(&mut run, task, actor, values)?,
        Command::Claim(task) => handover::claim(&mut run, task, actor)?,
        Command::Release(task) => handover::release(&mut run, task, actor)?,
        Command::Assign { task, user } => handover::assign(&mut run, task, actor, user)?,
        Command::Reassign { task, from, to } => handover::reassign(&mut run, task, actor, from, to)?,
        Command::Delegate { task, user } => handover::delegate(&mut run, task, actor, user)?,
        Command::Cancel(instance) => {
            let ix = live(run.root.find_instance(instance))?;
            cancel(&mut run, ix, actor)?;
        }
        Command::Set { instance, values, refresh } => {
            let ix = live(run.root.find_instance(instance))?;
            if refresh {
                refresh::set_and_refresh(&mut run, ix, actor, values)?;
            } else {
                set(&mut run, ix, actor, values, EventKind::VariablesSet)?;
            }
        }
        Command::Act { instance, node, values } => {
            let top = live(run.root.find_instance(instance))?;
            action::act(&mut run, top, node, actor, values)?;
        }
        Command::Repair(repair) => {
            let (copy, effects) = crate::repaired(context, run.root, actor, repair)?;
            *run.root = copy;
            return Ok(effects);
        }
        Command::Fire { triggers, values } => outside::fire(&mut run, triggers, values)?,
        Command::TakeJob { listed_as, lease } => {
            let (ix, job) = find_job(run.root, listed_as)?;
            if job.due > context.now {
                return Err(command.too_late());
            }
            run.lease_job(ix, context.now.saturating_add(lease), actor.user.clone());
        }
        Command::ExtendJob { lease, by } => {
            let ix = outside::find_leased(run.root, lease)?;
            run.extend_lease(ix, context.now.saturating_add(by), actor.user.clone());
        }
        Command::FinishJob { lease, values } => {
            let ix = outside::find_leased(run.root, lease)?;
            check_submission(values, context.limits)?;
            let values = crate::variables(values);
            run.admit_job_result(ix, &values)?;
            run.finish_job(ix, values, actor.user.clone());
        }
        Command::FailJob { lease, error, message } => {
            let ix = outside::find_leased(run.root, lease)?;
            run.fail_job(ix, error, message, actor.user.clone());
        }
        Command::Retry { incident, values, given_before } => {
            let ix = live(run.root.find_wait(WaitKind::Incident, incident))?;
            set(&mut run, ix, actor, values, EventKind::IncidentRetried)?;
            run.retry(ix, values, given_before);
        }
    }
    Ok(run.run_until_waiting())
}

fn conflict(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Conflict, message)
}

fn forbidden(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Forbidden, message)
}

fn cancel(run: &mut Run, ix: TokenIx, actor: &Actor) -> Result<(), Error> {
    if ix != ROOT_INSTANCE {
        let root = run.root.id;
        let message = format!("a called instance cannot be cancelled alone; cancel {root}, which it is part of");
        return Err(conflict(message).about(root));
    }
    run.cancel_held(ix);
    run.end_instance(ix, Status::Cancelled, actor.user.clone(), None);
    run.give_reason(actor.reason.as_deref());
    Ok(())
}

/// Sets variables as one token sees them.
fn set(run: &mut Run, ix: TokenIx, actor: &Actor, values: &Values, event: EventKind) -> Result<(), Error> {
    check_submission(values, run.context.limits)?;
    let definition = &run.context.catalog[run.root[ix].definition];
    let missing = run.missing_results(ix);
    let mut known = run.root.visible_names(ix);
    known.extend(&missing);
    let mut problems = undeclared(definition, values, &known);
    let mut values = crate::variables(values);
    for (name, value) in &mut values {
        let Some((owner, current)) = run.root.lookup(ix, name) else { continue };
        match read_variable(definition, run.root[owner].at_node(), name, Some(current), value) {
            Ok(read) => *value = read,
            Err(problem) => problems.push(problem),
        }
    }
    if !problems.is_empty() {
        return Err(problems.into());
    }
    run.admit_writes(ix, &values, 0)?;
    run.keep_files(&values);

    for (name, value) in &values {
        if missing.contains(&&**name) {
            run.root.declare(ix, name, value.clone());
        } else {
            run.root.write(ix, name, value.clone());
        }
    }
    run.record_with(ix, event, Detail { user: actor.user.clone(), values, ..Detail::default() });
    run.give_reason(actor.reason.as_deref());
    Ok(())
}
