//! What people do with a user task.

use tokenway_model::RoleRef;
use tokenway_script::{Name, Value, Values};

use super::{Actor, Command, forbidden};
use crate::form::{Checked, Submission, evaluate_texts, preview_shown};
use crate::roles::{check_role, declared_role, excluded_users, holder, may_do};
use crate::run::Run;
use crate::token::Step;
use crate::variables::check_submission;
use crate::{
    Context, Detail, Error, ErrorCode, EventKind, FieldError, Preview, Root, State, Task, TaskId, Texts, TokenIx,
    WaitKind,
};

pub fn find_open(root: &Root, id: TaskId) -> Result<(TokenIx, &Task), Error> {
    let open = root.find_wait(WaitKind::Task, id).and_then(|ix| Some((ix, root[ix].task()?)));
    open.ok_or_else(|| Command::Claim(id).too_late())
}

pub fn task_texts(context: &Context, root: &Root, ix: TokenIx, task: &Task) -> Result<Texts, Error> {
    if let Some(texts) = &task.texts {
        return Ok(Texts::clone(texts));
    }
    let definition = &context.catalog[root[ix].definition];
    evaluate_texts(definition, &definition[root[ix].node], &context.setting(), &|_| None)
        .map_err(|fault| Error::new(ErrorCode::InvalidDefinition, format!("the task's form fails: {fault}")))
}

/// The token that holds the variable of a task's role, and its name.
fn role_target<'a>(context: &'a Context, root: &Root, ix: TokenIx) -> Option<(TokenIx, &'a Name)> {
    let token = &root[ix];
    let definition = &context.catalog[token.definition];
    match definition[token.node].role()? {
        RoleRef::Declared(place) => Some((token.instance, &definition.roles[*place].id)),
        RoleRef::Item(name) => Some((root.lookup(ix, name)?.0, name)),
    }
}

fn check(
    context: &Context,
    root: &Root,
    id: TaskId,
    actor: &Actor,
    values: &Values,
) -> Result<(TokenIx, Checked), Error> {
    let (ix, task) = find_open(root, id)?;
    let role = role_target(context, root, ix);
    match (&actor.user, role, &task.assignee) {
        (Some(user), ..) => may_do(context, root, ix, task, user).map_err(forbidden)?,
        (None, Some((_, role)), _) => {
            return Err(Error::without_user(format!("the task is for the {role}, so it needs a user")));
        }
        (None, None, Some(assignee)) => return Err(forbidden(format!("the task is {assignee}'s"))),
        (None, None, None) => {}
    }
    check_submission(values, context.limits)?;
    let token = &root[ix];
    let definition = &context.catalog[token.definition];
    let read = |name: &str| read_for_form(context, root, ix, actor, name);
    let is_top_level = |name: &str| root.lookup(ix, name).is_none_or(|(owner, _)| owner == token.instance);
    let source = definition[token.node].form();
    let submission = Submission { context, definition, source, read: &read, is_top_level: &is_top_level };
    Ok((ix, submission.check(task_texts(context, root, ix, task)?.form, values)))
}

/// The form sees whoever submits it as already in the task's role.
fn read_for_form(context: &Context, root: &Root, ix: TokenIx, actor: &Actor, name: &str) -> Option<Value> {
    if let Some((owner, role)) = role_target(context, root, ix)
        && **role == *name
        && root.lookup(ix, name).is_some_and(|(found, _)| found == owner)
    {
        return actor.user.clone().map(Value::Text);
    }
    root.read(&context.catalog[root[ix].definition], ix, name)
}

pub fn preview_task(
    context: &Context,
    root: &Root,
    actor: &Actor,
    id: TaskId,
    values: &Values,
) -> Result<Preview, Error> {
    let (ix, mut checked) = check(context, root, id, actor, values)?;
    let definition = &context.catalog[root[ix].definition];
    if let Some(form) = definition[root[ix].node].form() {
        let read = |name: &str| read_for_form(context, root, ix, actor, name);
        preview_shown(&mut checked.form.show, form, &checked.values, &context.setting(), &read);
    }
    Ok(Preview { form: checked.form, problems: checked.problems, broken_early: checked.broken_early })
}

pub(super) fn complete(run: &mut Run, id: TaskId, actor: &Actor, values: &Values) -> Result<(), Error> {
    let (ix, Checked { values, problems, .. }) = check(run.context, run.root, id, actor, values)?;
    if !problems.is_empty() {
        return Err(problems.into());
    }
    run.admit_writes(ix, &values, run.root[ix].size)?;
    for (name, value) in &values {
        run.root.write(ix, name, value.clone());
    }
    if let Some(user) = &actor.user {
        if let Some((owner, role)) = role_target(run.context, run.root, ix) {
            run.root.declare(owner, role, Value::Text(user.clone()));
        }
        run.add_participant(ix, user);
    }
    run.set_state(ix, State::Moving);
    run.submitted = Some(Box::new(Detail { user: actor.user.clone(), task: Some(id), values, ..Detail::default() }));
    run.advance(ix, Step::Finish);
    Ok(())
}

pub(super) fn claim(run: &mut Run, id: TaskId, actor: &Actor) -> Result<(), Error> {
    let (ix, task) = find_open(run.root, id)?;
    let Some(user) = &actor.user else {
        return Err(Error::without_user("claiming needs a user; the operator can assign instead"));
    };
    may_do(run.context, run.root, ix, task, user).map_err(forbidden)?;
    set_assignee(run, ix, actor, Some(user.clone()), EventKind::TaskClaimed);
    Ok(())
}

pub(super) fn release(run: &mut Run, id: TaskId, actor: &Actor) -> Result<(), Error> {
    let (ix, task) = find_open(run.root, id)?;
    // A holder whom `except` has since ruled out may still give the task back.
    if let Some(user) = &actor.user
        && !actor.privileged
        && holder(run.context.directory, task) != Some(user)
    {
        may_do(run.context, run.root, ix, task, user).map_err(forbidden)?;
    }
    if task.group.is_none() && role_target(run.context, run.root, ix).is_some() {
        return Err(forbidden("the task cannot be released, because its role has no group to return it to"));
    }
    set_assignee(run, ix, actor, None, EventKind::TaskReleased);
    Ok(())
}

pub(super) fn assign(run: &mut Run, id: TaskId, actor: &Actor, user: &str) -> Result<(), Error> {
    let (ix, _) = find_open(run.root, id)?;
    if user.trim().is_empty() {
        return Err(vec![FieldError::new("user", "required", "is required")].into());
    }
    check_assignee(run.context, run.root, ix, user)?;
    set_assignee(run, ix, actor, Some(user.into()), EventKind::TaskAssigned);
    Ok(())
}

/// Whether the role of the task at this token allows a user.
pub fn check_assignee(context: &Context, root: &Root, ix: TokenIx, user: &str) -> Result<(), Error> {
    let definition = &context.catalog[root[ix].definition];
    let Some(role) = declared_role(definition, definition[root[ix].node].role()) else { return Ok(()) };
    check_role(role, user, context.directory, &|name| excluded_users(root, ix, name)).map_err(forbidden)
}

fn set_assignee(run: &mut Run, ix: TokenIx, actor: &Actor, assignee: Option<Name>, event: EventKind) {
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
        }
    });
    run.record_with(ix, event, detail);
}
