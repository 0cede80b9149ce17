//! What people do with a user task.

use tokenway_model::RoleRef;
use tokenway_script::{Name, Value, Values};

use super::{Actor, Command, forbidden};
use crate::form::{Checked, Submission, work_out_texts};
use crate::roles::{declared_role, excepted, may_do, objection};
use crate::run::Run;
use crate::token::Step;
use crate::variables::check_submission;
use crate::{
    Context, Detail, Error, ErrorCode, EventKind, FieldError, Preview, Root, State, Task, TaskId, Texts, TokenIx,
    WaitKind,
};

pub fn find_open(root: &Root, id: TaskId) -> Result<(TokenIx, &Task), Error> {
    let open = root.find_wait(WaitKind::Task, id).and_then(|key| Some((key, root[key].task()?)));
    open.ok_or_else(|| Command::Claim(id).too_late())
}

pub fn task_texts(context: &Context, root: &Root, key: TokenIx, task: &Task) -> Result<Texts, Error> {
    if let Some(texts) = &task.texts {
        return Ok(Texts::clone(texts));
    }
    let definition = &context.catalog[root[key].definition];
    work_out_texts(definition, &definition[root[key].node], &context.setting(), &|_| None)
        .map_err(|fault| Error::new(ErrorCode::InvalidDefinition, format!("the task's form fails: {fault}")))
}

/// The token that holds the variable of a task's role, and its name.
fn role_target<'a>(context: &'a Context, root: &Root, key: TokenIx) -> Option<(TokenIx, &'a Name)> {
    let token = &root[key];
    let definition = &context.catalog[token.definition];
    match definition[token.node].role()? {
        RoleRef::Declared(place) => Some((token.instance, &definition.roles[*place].id)),
        RoleRef::Item(name) => Some((root.lookup(key, name)?.0, name)),
    }
}

fn check(
    context: &Context,
    root: &Root,
    id: TaskId,
    actor: &Actor,
    values: &Values,
) -> Result<(TokenIx, Checked), Error> {
    let (key, task) = find_open(root, id)?;
    let role = role_target(context, root, key);
    match (&actor.user, role, &task.assignee) {
        (Some(user), ..) => may_do(context, root, key, task, user).map_err(forbidden)?,
        (None, Some((_, role)), _) => {
            return Err(Error::without_user(format!("the task is for the {role}, so it needs a user")));
        }
        (None, None, Some(assignee)) => return Err(forbidden(format!("the task is {assignee}'s"))),
        (None, None, None) => {}
    }
    check_submission(values, context.limits)?;
    let token = &root[key];
    let definition = &context.catalog[token.definition];
    let read = |name: &str| match role {
        Some((owner, role)) if **role == *name && root.lookup(key, name).is_some_and(|found| found.0 == owner) => {
            actor.user.clone().map(Value::Text)
        }
        _ => root.read(definition, key, name),
    };
    let is_top_level = |name: &str| root.lookup(key, name).is_none_or(|(owner, _)| owner == token.instance);
    let source = definition[token.node].form();
    let submission = Submission { context, definition, source, read: &read, is_top_level: &is_top_level };
    Ok((key, submission.check(task_texts(context, root, key, task)?.form, values)))
}

pub fn preview_task(
    context: &Context,
    root: &Root,
    actor: &Actor,
    id: TaskId,
    values: &Values,
) -> Result<Preview, Error> {
    let (_, checked) = check(context, root, id, actor, values)?;
    Ok(Preview { form: checked.form, problems: checked.problems })
}

pub(super) fn complete(run: &mut Run, id: TaskId, actor: &Actor, values: &Values) -> Result<(), Error> {
    let (key, Checked { values, problems, .. }) = check(run.context, run.root, id, actor, values)?;
    if !problems.is_empty() {
        return Err(problems.into());
    }
    values.iter().for_each(|(name, value)| run.root.write(key, name, value.clone()));
    if let Some(user) = &actor.user {
        if let Some((owner, role)) = role_target(run.context, run.root, key) {
            run.root.declare(owner, role, Value::Text(user.clone()));
        }
        run.admit(key, user);
    }
    run.set_state(key, State::Moving);
    run.submitted = Some(Box::new(Detail { user: actor.user.clone(), task: Some(id), values, ..Detail::default() }));
    run.drive(key, Step::Finish);
    Ok(())
}

pub(super) fn claim(run: &mut Run, id: TaskId, actor: &Actor) -> Result<(), Error> {
    let (key, task) = find_open(run.root, id)?;
    let user = actor
        .user
        .as_ref()
        .ok_or_else(|| Error::without_user("claiming needs a user; the operator can assign instead"))?;
    may_do(run.context, run.root, key, task, user).map_err(forbidden)?;
    hand_over(run, key, actor, Some(user.clone()), EventKind::TaskClaimed);
    Ok(())
}

pub(super) fn release(run: &mut Run, id: TaskId, actor: &Actor) -> Result<(), Error> {
    let (key, task) = find_open(run.root, id)?;
    // An assignee whom `except` has since ruled out may still give the task back.
    if let Some(user) = actor.user.as_ref().filter(|_| !actor.privileged && task.assignee != actor.user) {
        may_do(run.context, run.root, key, task, user).map_err(forbidden)?;
    }
    if task.group.is_none() && role_target(run.context, run.root, key).is_some() {
        return Err(forbidden("the task cannot be released, because its role has no group to return it to"));
    }
    hand_over(run, key, actor, None, EventKind::TaskReleased);
    Ok(())
}

pub(super) fn assign(run: &mut Run, id: TaskId, actor: &Actor, user: &str) -> Result<(), Error> {
    let (key, _) = find_open(run.root, id)?;
    if user.trim().is_empty() {
        return Err(vec![FieldError::new("user", "required", "is required")].into());
    }
    let definition = &run.context.catalog[run.root[key].definition];
    if let Some(role) = declared_role(definition, definition[run.root[key].node].role()) {
        let read = |name: &str| excepted(run.root, key, name);
        objection(role, user, run.context.directory, &read).map_or(Ok(()), |why| Err(forbidden(why)))?;
    }
    hand_over(run, key, actor, Some(user.into()), EventKind::TaskAssigned);
    Ok(())
}

fn hand_over(run: &mut Run, key: TokenIx, actor: &Actor, assignee: Option<Name>, event: EventKind) {
    let changed = run.root.update(key, |token| match &mut token.state {
        State::Task(task) if task.assignee != assignee => {
            task.assignee.clone_from(&assignee);
            Some(task.id)
        }
        _ => None,
    });
    if changed.is_some() {
        run.record_with(key, event, Detail { user: actor.user.clone(), task: changed, assignee, ..Detail::default() });
    }
}
