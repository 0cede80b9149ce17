//! Starting an instance: who may, and with which values.

use tokenway_model::{Definition, Node, NodeIx};
use tokenway_script::{Dice, Name, Value, Values};

use super::{Actor, forbidden};
use crate::form::{Checked, Submission, evaluate_form, preview_start_shown, read_variable};
use crate::roles::{check_role, declared_role, require_known};
use crate::run::{NewInstance, Run};
use crate::token::NO_PARENT;
use crate::variables::{check_submission, find, undeclared, undeclared_value, variables};
use crate::{Context, Effects, Error, ErrorCode, FieldError, Form, KnownFiles, Preview, Root, Variables};

pub struct StartRequest<'a> {
    pub process: &'a str,
    pub values: &'a Values,
    pub key: Option<&'a str>,
    /// Asked only if the start is accepted, so that a refusal uses up no seed.
    pub dice: &'a dyn Fn() -> Dice,
}

pub fn start(context: &Context, actor: &Actor, request: StartRequest) -> Result<(Root, Effects), Error> {
    let definition = context.catalog.latest(request.process)?;
    let (start, checked) = check_start(context, &context.catalog[definition], actor, request.values)?;
    if !checked.problems.is_empty() {
        return Err(checked.problems.into());
    }
    let mut root = Root::new((context.new_id)().into(), context.catalog.size(), (request.dice)());
    let mut run = Run::new(context, &mut root);

    run.open_instance(NewInstance {
        caller: NO_PARENT,
        definition,
        start,
        key: request.key.map(Name::from),
        user: actor.user.clone(),
        values: checked.values,
        received: None,
    });
    let effects = run.run_until_waiting();
    Ok((root, effects))
}

pub fn preview_start(context: &Context, actor: &Actor, process: &str, values: &Values) -> Result<Preview, Error> {
    let definition = &context.catalog[context.catalog.latest(process)?];
    let (start, mut checked) = check_start(context, definition, actor, values)?;
    if let Some(form) = definition[start].form() {
        let read = |name: &str| read_before_start(definition, &checked.values, name);
        checked.form.show = preview_start_shown(form, &context.setting(), &read);
    }
    Ok(Preview { form: checked.form, problems: checked.problems, broken_early: checked.broken_early })
}

fn plain_start(definition: &Definition) -> Result<NodeIx, Error> {
    definition.top.start.ok_or_else(|| forbidden(format!("`{}` is only started by its triggers", definition.key)))
}

fn check_start(
    context: &Context,
    definition: &Definition,
    actor: &Actor,
    values: &Values,
) -> Result<(NodeIx, Checked), Error> {
    if let Some(user) = &actor.user
        && !actor.privileged
    {
        require_known(context.directory, user)?;
    }
    if !definition.startable {
        return Err(forbidden(format!("`{}` is only started by a call from another process", definition.key)));
    }
    let start = plain_start(definition)?;
    let node = &definition[start];
    check_submission(values, context.limits)?;
    let role = declared_role(definition, node.role());
    let starter = match (role, &actor.user) {
        (None, _) => None,
        (Some(role), Some(user)) => Some((role.id.clone(), Value::Text(user.clone()))),
        (Some(role), None) => {
            return Err(Error::without_user(format!(
                "`{}` is started by its {}, so it needs a user",
                definition.key, role.id
            )));
        }
    };
    let mut checked = if node.form().is_some() {
        check_start_form(context, definition, node, starter.as_slice(), values, Some(&actor.files))?
    } else if actor.privileged {
        check_operator_values(definition, values)
    } else if definition.dialect.is_some() {
        check_start_form(context, definition, node, starter.as_slice(), values, Some(&actor.files))?
    } else {
        refuse_all(definition, values)
    };
    if let (Some(role), Some(user)) = (role, &actor.user) {
        let read = |name: &str| find(&checked.values, name).or_else(|| find(&definition.top.variables, name)).cloned();
        check_role(role, user, context.directory, &read).map_err(forbidden)?;
    }
    checked.values.extend(starter);
    Ok((start, checked))
}

/// Where the start has no form, the operator may set any top-level variable.
fn check_operator_values(definition: &Definition, given: &Values) -> Checked {
    let mut problems = undeclared_at_top(definition, given);
    let mut values = variables(given);
    for (name, value) in &mut values {
        match read_variable(definition, None, name, None, value) {
            Ok(read) => *value = read,
            Err(problem) => problems.push(problem),
        }
    }
    Checked { form: Form::default(), values, problems, broken_early: Vec::new() }
}

/// Where the start has no form, a user may give nothing.
fn refuse_all(definition: &Definition, given: &Values) -> Checked {
    let mut problems = Vec::new();
    for name in given.keys() {
        let message = format!(
            "cannot be given: `{}` has no start form, so only the operator or an admin can start it with values",
            definition.key
        );
        problems.push(FieldError::new(name, "unknown", message));
    }
    Checked { form: Form::default(), values: Vec::new(), problems, broken_early: Vec::new() }
}

fn undeclared_at_top(definition: &Definition, values: &Values) -> Vec<FieldError> {
    if values.is_empty() {
        return Vec::new();
    }
    let known: Vec<&str> = definition.top.variables.iter().map(|(name, _)| &**name).collect();
    undeclared(definition, values, &known)
}

fn read_before_start(definition: &Definition, known: &[(Name, Value)], name: &str) -> Option<Value> {
    let value = find(known, name).or_else(|| find(&definition.top.variables, name));
    value.cloned().or_else(|| undeclared_value(definition))
}

/// `known` are variables that are set already, apart from the form.
fn check_start_form(
    context: &Context,
    definition: &Definition,
    node: &Node,
    known: &[(Name, Value)],
    values: &Values,
    files: Option<&KnownFiles>,
) -> Result<Checked, Error> {
    let read = |name: &str| read_before_start(definition, known, name);
    let form = evaluate_form(definition, node.form(), &context.setting(), &read).map_err(|fault| {
        Error::new(ErrorCode::InvalidDefinition, format!("the start form of `{}` fails: {fault}", definition.key))
    })?;
    let submission =
        Submission { context, definition, source: node.form(), read: &read, files, is_top_level: &|_| true };
    Ok(submission.check(form, values))
}

/// A call may set any declared variable, but what the start's form asks for must pass that form.
pub(crate) fn called_values(
    context: &Context,
    definition: &Definition,
    input: Values,
) -> Result<(NodeIx, Variables), Error> {
    let start = plain_start(definition)?;
    // Other engines show a start's form only to people.
    if definition.dialect.is_some() {
        return Ok((start, variables(&input)));
    }
    let node = &definition[start];
    let is_field = |name: &str| node.form().is_some_and(|form| form.has_field(name));
    let (fields, others): (Values, Values) = input.into_iter().partition(|(name, _)| is_field(name));
    let problems = undeclared_at_top(definition, &others);
    if !problems.is_empty() {
        return Err(problems.into());
    }
    let mut values = variables(&others);
    let checked = check_start_form(context, definition, node, &values, &fields, None)?;
    if !checked.problems.is_empty() {
        return Err(checked.problems.into());
    }
    values.extend(checked.values);
    Ok((start, values))
}
