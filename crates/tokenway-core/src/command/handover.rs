//! Changing whose a task is, or who does it for them.

use tokenway_script::Name;

use super::task::{find_open, role_target};
use super::{Actor, conflict, forbidden};
use crate::roles::{acts_for, check_eligible, check_named_user, check_newcomer, check_role};
use crate::roles::{declared_role, excluded_users, holder};
use crate::run::Run;
use crate::{Context, Detail, Error, EventKind, Root, State, Task, TaskId, TokenIx};

/// A deputy or delegate may only complete a task.
fn require_own_right(run: &Run, ix: TokenIx, task: &Task, user: &str, verb: &str) -> Result<(), Error> {
    match acts_for(run.context, run.root, ix, task, user).map_err(forbidden)? {
        Some(holder) => Err(forbidden(format!("the task is {holder}'s; {user} may do it for them, but not {verb} it"))),
        None => Ok(()),
    }
}

pub(super) fn claim(run: &mut Run, id: TaskId, actor: &Actor) -> Result<(), Error> {
    let (ix, task) = find_open(run.root, id)?;
    let Some(user) = &actor.user else {
        return Err(Error::without_user("claiming needs a user; the operator can assign instead"));
    };
    require_own_right(run, ix, task, user, "claim")?;
    set_assignee(run, ix, actor, Some(user.clone()), EventKind::TaskClaimed);
    Ok(())
}

pub(super) fn release(run: &mut Run, id: TaskId, actor: &Actor) -> Result<(), Error> {
    let (ix, task) = find_open(run.root, id)?;
    // A holder whom `except` has since ruled out may still give the task back.
    if let Some(user) = &actor.user
        && !actor.privileged
        && (holder(run.context.directory, task) != Some(user) || !run.context.directory.allows_user(user))
    {
        require_own_right(run, ix, task, user, "release")?;
    }
    if task.group.is_none() && role_target(run.context, run.root, ix).is_some() {
        return Err(forbidden("the task cannot be released, because its role has no group to return it to"));
    }
    let token = &run.root[ix];
    if task.offer.is_none() && run.context.catalog[token.definition][token.node].assignment().is_some() {
        return Err(forbidden("the task cannot be released, because it has no candidates to return it to"));
    }
    set_assignee(run, ix, actor, None, EventKind::TaskReleased);
    Ok(())
}

pub(super) fn assign(run: &mut Run, id: TaskId, actor: &Actor, user: &str) -> Result<(), Error> {
    let (ix, _) = find_open(run.root, id)?;
    check_assignee(run.context, run.root, ix, user)?;
    set_assignee(run, ix, actor, Some(user.into()), EventKind::TaskAssigned);
    Ok(())
}

pub(super) fn reassign(run: &mut Run, id: TaskId, actor: &Actor, from: &str, to: &str) -> Result<(), Error> {
    if find_open(run.root, id)?.1.assignee.as_deref() != Some(from) {
        return Err(conflict(format!("the task is no longer {from}'s")));
    }
    assign(run, id, actor, to)
}

/// Whether the task at this token can be given to a user.
pub fn check_assignee(context: &Context, root: &Root, ix: TokenIx, user: &str) -> Result<(), Error> {
    check_named_user(context.directory, "user", user)?;
    let definition = &context.catalog[root[ix].definition];
    if let Some(role) = declared_role(definition, definition[root[ix].node].role()) {
        check_role(role, user, context.directory, &|name| excluded_users(root, ix, name)).map_err(forbidden)?;
    }
    check_newcomer(context, root, ix, user).map_err(forbidden)
}

/// Whether the actor can delegate a task to a user. Gives its new delegate, which is none if that is its holder.
pub fn check_delegate(
    context: &Context,
    root: &Root,
    id: TaskId,
    actor: &Actor,
    user: &str,
) -> Result<Option<Name>, Error> {
    let (ix, task) = find_open(root, id)?;
    let holder = match holder(context.directory, task) {
        Some(holder) if actor.privileged || actor.user.as_ref() == Some(holder) => holder,
        Some(_) => return Err(forbidden("only the task's holder, an admin or the operator may delegate it")),
        None if actor.privileged => return Err(conflict("the task has no holder to act for; assign it instead")),
        None => return Err(forbidden("only a task's holder may delegate it, and this one has none; claim it first")),
    };
    check_named_user(context.directory, "user", user)?;
    if **holder == *user {
        return Ok(None);
    }
    check_eligible(context, root, ix, holder).map_err(forbidden)?;
    check_newcomer(context, root, ix, user).map_err(forbidden)?;
    Ok(Some(user.into()))
}

pub(super) fn delegate(run: &mut Run, id: TaskId, actor: &Actor, user: &str) -> Result<(), Error> {
    let delegate = check_delegate(run.context, run.root, id, actor, user)?;
    let (ix, task) = find_open(run.root, id)?;
    if task.delegate == delegate {
        return Ok(());
    }
    let detail = Detail {
        user: actor.user.clone(),
        task: Some(id),
        assignee: task.assignee.clone(),
        delegate: delegate.clone(),
        ..Detail::default()
    };
    run.root.update(ix, |token| {
        if let State::Task(task) = &mut token.state {
            task.delegate = delegate;
        }
    });
    run.record_with(ix, EventKind::TaskDelegated, detail);
    Ok(())
}

pub(super) fn set_assignee(run: &mut Run, ix: TokenIx, actor: &Actor, assignee: Option<Name>, event: EventKind) {
    let Some(task) = run.root[ix].task() else { return };
    if task.assignee == assignee {
        return;
    }
    let detail =
        Detail { user: actor.user.clone(), task: Some(task.id), assignee: assignee.clone(), ..Detail::default() };
    // Whoever gives a task back by themselves has chosen to leave.
    if event != EventKind::TaskReleased || task.assignee != actor.user {
        run.keep_assignee_as_participant(ix);
    }
    run.root.update(ix, |token| {
        if let State::Task(task) = &mut token.state {
            task.assignee = assignee;
            task.handed_over = true;
            task.delegate = None;
        }
    });
    run.record_with(ix, event, detail);
}
