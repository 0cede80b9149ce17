//! Previewing and completing a user task.

use tokenway_model::RoleRef;
use tokenway_script::{Fault, Name, Value, Values};

use super::{Actor, Command, forbidden};
use crate::form::{Checked, Submission, evaluate_form, evaluate_texts, preview_shown};
use crate::roles::{acts_for, check_not_excepted};
use crate::run::Run;
use crate::token::Step;
use crate::variables::{check_submission, undeclared_value};
use crate::{Context, Detail, Error, ErrorCode, Form, Preview, Root, State, Task, TaskId, Texts, TokenIx, WaitKind};

pub fn find_open(root: &Root, id: TaskId) -> Result<(TokenIx, &Task), Error> {
    let open = root.find_wait(WaitKind::Task, id).and_then(|ix| Some((ix, root[ix].task()?)));
    open.ok_or_else(|| Command::Claim(id).too_late())
}

pub fn task_texts(context: &Context, root: &Root, ix: TokenIx, task: &Task) -> Result<Texts, Error> {
    if let Some(texts) = &task.texts {
        return Ok(Texts::clone(texts));
    }
    let definition = &context.catalog[root[ix].definition];
    evaluate_texts(definition, &definition[root[ix].node], &context.setting(), &|_| None).map_err(form_fails)
}

/// The fields of a task's form, without the texts and values around them, which no check reads.
fn form_to_check(context: &Context, root: &Root, ix: TokenIx, task: &Task) -> Result<Form, Error> {
    if let Some(texts) = &task.texts {
        return Ok(Form { fields: texts.form.fields.clone(), ..Form::default() });
    }
    let definition = &context.catalog[root[ix].definition];
    let Some(form) = definition[root[ix].node].form() else { return Ok(Form::default()) };
    evaluate_form(definition, Some(form), &context.setting(), &|_| undeclared_value(definition)).map_err(form_fails)
}

fn form_fails(fault: Fault) -> Error {
    Error::new(ErrorCode::InvalidDefinition, format!("the task's form fails: {fault}"))
}

/// The token that holds the variable of a task's role, and its name.
pub(super) fn role_target<'a>(context: &'a Context, root: &Root, ix: TokenIx) -> Option<(TokenIx, &'a Name)> {
    let token = &root[ix];
    let definition = &context.catalog[token.definition];
    match definition[token.node].role()? {
        RoleRef::Declared(place) => Some((token.instance, &definition.roles[*place].id)),
        RoleRef::Item(name) => Some((root.lookup(ix, name)?.0, name)),
    }
}

/// Whose answer it is if the actor completes the task: their own, or that of the holder for whom they act.
fn answering_user(
    context: &Context,
    root: &Root,
    ix: TokenIx,
    task: &Task,
    actor: &Actor,
) -> Result<Option<Name>, Error> {
    match (&actor.user, role_target(context, root, ix), &task.assignee) {
        // An admin may do what the operator may, without being in a closed directory.
        (Some(admin), None, None) if actor.privileged && task.offer.is_none() => {
            check_not_excepted(context.catalog, root, ix, admin).map_err(forbidden)?;
            Ok(Some(admin.clone()))
        }
        (Some(user), ..) => {
            let holder = acts_for(context, root, ix, task, user).map_err(forbidden)?;
            Ok(Some(holder.unwrap_or(user).clone()))
        }
        (None, Some((_, role)), _) => {
            Err(Error::without_user(format!("the task is for the {role}, so it needs a user")))
        }
        (None, None, Some(assignee)) => Err(forbidden(format!("the task is {assignee}'s"))),
        (None, None, None) => Ok(None),
    }
}

fn check(
    context: &Context,
    root: &Root,
    ix: TokenIx,
    user: Option<&Name>,
    files: &crate::KnownFiles,
    values: &Values,
    form: Form,
) -> Checked {
    let token = &root[ix];
    let definition = &context.catalog[token.definition];
    let read = |name: &str| read_for_form(context, root, ix, user, name);
    let is_top_level = |name: &str| root.lookup(ix, name).is_none_or(|(owner, _)| owner == token.instance);
    let source = definition[token.node].form();
    let submission =
        Submission { context, definition, source, read: &read, files: Some(files), is_top_level: &is_top_level };
    submission.check(form, values)
}

/// The form sees the answering user as already in the task's role.
fn read_for_form(context: &Context, root: &Root, ix: TokenIx, user: Option<&Name>, name: &str) -> Option<Value> {
    if let Some((owner, role)) = role_target(context, root, ix)
        && **role == *name
        && root.lookup(ix, name).is_some_and(|(found, _)| found == owner)
    {
        return user.cloned().map(Value::Text);
    }
    let definition = &context.catalog[root[ix].definition];
    root.read(definition, ix, name).or_else(|| undeclared_value(definition))
}

pub fn preview_task(
    context: &Context,
    root: &Root,
    actor: &Actor,
    id: TaskId,
    values: &Values,
) -> Result<Preview, Error> {
    let (ix, task) = find_open(root, id)?;
    let user = answering_user(context, root, ix, task, actor)?;
    check_submission(values, context.limits)?;
    let form = task_texts(context, root, ix, task)?.form;
    let mut checked = check(context, root, ix, user.as_ref(), &actor.files, values, form);
    let definition = &context.catalog[root[ix].definition];
    if let Some(form) = definition[root[ix].node].form() {
        let read = |name: &str| read_for_form(context, root, ix, user.as_ref(), name);
        preview_shown(&mut checked.form.show, form, &checked.values, &context.setting(), &read);
    }
    Ok(Preview { form: checked.form, problems: checked.problems, broken_early: checked.broken_early })
}

pub(super) fn complete(run: &mut Run, id: TaskId, actor: &Actor, values: &Values) -> Result<(), Error> {
    let (ix, task) = find_open(run.root, id)?;
    let user = answering_user(run.context, run.root, ix, task, actor)?;
    check_submission(values, run.context.limits)?;
    let form = form_to_check(run.context, run.root, ix, task)?;
    let Checked { values, problems, .. } = check(run.context, run.root, ix, user.as_ref(), &actor.files, values, form);
    if !problems.is_empty() {
        return Err(problems.into());
    }
    run.admit_writes(ix, &values, run.root[ix].size)?;
    run.keep_files(&values);
    run.keep_files_shown(ix, actor.user.as_ref());
    let dialect = run.context.catalog[run.root[ix].definition].dialect;
    let are_private = dialect.is_some_and(|dialect| run.keeps_results_private(ix, dialect));
    for (name, value) in &values {
        if are_private {
            run.root.declare(ix, name, value.clone());
        } else {
            run.root.write(ix, name, value.clone());
        }
    }
    let on_behalf_of = if user == actor.user { None } else { user.clone() };
    if let (Some(stand_in), Some(holder)) = (&actor.user, &on_behalf_of) {
        run.root.note_stand_in(run.context.catalog, ix, stand_in, holder);
        run.root.note_answer(run.context.catalog, ix, stand_in);
        run.add_participant(ix, stand_in);
    }
    if let Some(user) = &user {
        run.root.note_answer(run.context.catalog, ix, user);
        if let Some((owner, role)) = role_target(run.context, run.root, ix) {
            run.root.declare(owner, role, Value::Text(user.clone()));
        }
        run.add_participant(ix, user);
    }
    run.set_state(ix, State::Moving);
    run.submitted =
        Some(Box::new(Detail { user: actor.user.clone(), on_behalf_of, task: Some(id), values, ..Detail::default() }));
    run.advance(ix, Step::Finish);
    Ok(())
}
