//! Firing an action. Its form is worked out when it is asked for, since it may stay armed for a whole instance.

use tokenway_model::RoleRef;
use tokenway_script::{Name, Value, Values, shorten};

use super::{Actor, conflict};
use crate::actions::{action_scope, armed_actions, may_fire};
use crate::form::{Checked, Submission, evaluate_texts, preview_shown};
use crate::run::Run;
use crate::variables::{check_submission, find};
use crate::{Context, Error, ErrorCode, Form, Preview, Root, TokenIx};

/// The first action at this node that the actor may fire.
fn find_action(context: &Context, root: &Root, top: TokenIx, node: &str, actor: &Actor) -> Result<TokenIx, Error> {
    let mut refusal = None;
    for trigger in armed_actions(root, top) {
        if *context.catalog[root[trigger].definition][root[trigger].node].id == *node {
            match may_fire(context, root, trigger, actor) {
                Ok(()) => return Ok(trigger),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
    }
    if let Some(refusal) = refusal {
        return Err(refusal);
    }
    for ix in root.subtree(top) {
        let definition = &context.catalog[root[ix].definition];
        if definition.find(node).is_some_and(|found| definition[found].action().is_some()) {
            return Err(conflict(format!("the action `{node}` is not offered at this point")));
        }
    }
    Err(Error::new(ErrorCode::NotFound, format!("the instance has no action `{}`", shorten(node, 80))))
}

/// The declared role that firing the action fills.
fn filled_role<'a>(context: &'a Context, root: &Root, trigger: TokenIx) -> Option<&'a Name> {
    let definition = &context.catalog[root[trigger].definition];
    let RoleRef::Declared(place) = definition[root[trigger].node].role()? else { return None };
    Some(&definition.roles[*place].id)
}

/// An event subprocess's own variables do not exist until its start fires, so the form sees their first values.
fn first_value<'a>(context: &'a Context, root: &Root, trigger: TokenIx, name: &str) -> Option<&'a Value> {
    let definition = &context.catalog[root[trigger].definition];
    let scope = definition.scope(definition[root[trigger].node].parent);
    if scope.triggered_starts.contains(&root[trigger].node) { find(&scope.variables, name) } else { None }
}

/// The form sees whoever submits it as already in the action's role.
fn read_for_form(context: &Context, root: &Root, trigger: TokenIx, actor: &Actor, name: &str) -> Option<Value> {
    if let Some(value) = first_value(context, root, trigger, name) {
        return Some(value.clone());
    }
    if let Some(user) = &actor.user
        && filled_role(context, root, trigger).is_some_and(|role| **role == *name)
    {
        return Some(Value::Text(user.clone()));
    }
    root.read(&context.catalog[root[trigger].definition], action_scope(context, root, trigger), name)
}

pub fn action_form(context: &Context, root: &Root, trigger: TokenIx, actor: &Actor) -> Result<Form, Error> {
    let definition = &context.catalog[root[trigger].definition];
    let read = |name: &str| read_for_form(context, root, trigger, actor, name);
    match evaluate_texts(definition, &definition[root[trigger].node], &context.setting(), &read) {
        Ok(texts) => Ok(texts.form),
        Err(fault) => Err(Error::new(ErrorCode::InvalidDefinition, format!("the action's form fails: {fault}"))),
    }
}

fn check(context: &Context, root: &Root, trigger: TokenIx, actor: &Actor, values: &Values) -> Result<Checked, Error> {
    check_submission(values, context.limits)?;
    let token = &root[trigger];
    let definition = &context.catalog[token.definition];
    let scope = action_scope(context, root, trigger);
    let read = |name: &str| read_for_form(context, root, trigger, actor, name);
    let is_top_level = |name: &str| {
        first_value(context, root, trigger, name).is_none()
            && root.lookup(scope, name).is_none_or(|(owner, _)| owner == token.instance)
    };
    let source = definition[token.node].form();
    let submission =
        Submission { context, definition, source, read: &read, files: Some(&actor.files), is_top_level: &is_top_level };
    Ok(submission.check(action_form(context, root, trigger, actor)?, values))
}

pub fn preview_action(
    context: &Context,
    root: &Root,
    top: TokenIx,
    node: &str,
    actor: &Actor,
    values: &Values,
) -> Result<Preview, Error> {
    let trigger = find_action(context, root, top, node, actor)?;
    let mut checked = check(context, root, trigger, actor, values)?;
    if let Some(form) = context.catalog[root[trigger].definition][root[trigger].node].form() {
        let read = |name: &str| read_for_form(context, root, trigger, actor, name);
        preview_shown(&mut checked.form.show, form, &checked.values, &context.setting(), &read);
    }
    Ok(Preview { form: checked.form, problems: checked.problems, broken_early: checked.broken_early })
}

pub(super) fn act(run: &mut Run, top: TokenIx, node: &str, actor: &Actor, values: &Values) -> Result<(), Error> {
    let trigger = find_action(run.context, run.root, top, node, actor)?;
    let Checked { values, problems, .. } = check(run.context, run.root, trigger, actor, values)?;
    if !problems.is_empty() {
        return Err(problems.into());
    }
    run.admit_writes(action_scope(run.context, run.root, trigger), &values, 0)?;
    run.keep_files(&values);
    let form = action_form(run.context, run.root, trigger, actor)?;
    run.keep_files_of_action(&form, actor.user.as_ref());
    if let Some(user) = &actor.user {
        if let Some(role) = filled_role(run.context, run.root, trigger) {
            run.root.declare(run.root[trigger].instance, role, Value::Text(user.clone()));
        }
        run.add_participant(trigger, user);
    }
    run.fire_action(trigger, values, actor.user.clone());
    Ok(())
}
