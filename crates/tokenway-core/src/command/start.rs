//! Starting an instance: who may, and with which values.

use tokenway_model::{Definition, Node, NodeIx};
use tokenway_script::{Dice, Name, Value, Values};

use super::{Actor, forbidden};
use crate::form::{Checked, Submission, work_out};
use crate::roles::{declared_role, objection};
use crate::run::{NewInstance, Run};
use crate::token::NOBODY;
use crate::variables::{check_submission, declared, find};
use crate::{Context, Effects, Error, ErrorCode, Form, Preview, Root, Variables};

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
    let (key, user) = (request.key.map(Name::from), actor.user.clone());
    run.open_instance(NewInstance {
        caller: NOBODY,
        definition,
        start,
        key,
        user,
        values: checked.values,
        received: None,
    });
    let effects = run.settle();
    Ok((root, effects))
}

pub fn preview_start(context: &Context, actor: &Actor, process: &str, values: &Values) -> Result<Preview, Error> {
    let (_, checked) = check_start(context, &context.catalog[context.catalog.latest(process)?], actor, values)?;
    Ok(Preview { form: checked.form, problems: checked.problems })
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
    let mut checked = if node.form().is_none() && actor.privileged {
        let (values, problems) = match any_declared(definition, values) {
            Ok(values) => (values, Vec::new()),
            Err(problems) => (Vec::new(), problems),
        };
        Checked { form: Form::default(), values, problems }
    } else {
        through_form(context, definition, node, starter.as_slice(), values)?
    };
    if let (Some(role), Some(user)) = (role, &actor.user) {
        let read = |name: &str| find(&checked.values, name).or_else(|| find(&definition.top.variables, name)).cloned();
        objection(role, user, context.directory, &read).map_or(Ok(()), |why| Err(forbidden(why)))?;
    }
    checked.values.extend(starter);
    Ok((start, checked))
}

fn any_declared(definition: &Definition, values: &Values) -> Result<Variables, Vec<crate::FieldError>> {
    if values.is_empty() {
        return Ok(Vec::new());
    }
    declared(definition, values, &definition.top.variables.iter().map(|(name, _)| &**name).collect::<Vec<_>>())
}

/// `known` are variables that are set already, apart from the form.
fn through_form(
    context: &Context,
    definition: &Definition,
    node: &Node,
    known: &[(Name, Value)],
    values: &Values,
) -> Result<Checked, Error> {
    let read = |name: &str| {
        let value = find(known, name).or_else(|| find(&definition.top.variables, name));
        value.cloned().or_else(|| (!definition.strict).then_some(Value::Null))
    };
    let form = work_out(definition, node.form(), &context.setting(), &read).map_err(|fault| {
        Error::new(ErrorCode::InvalidDefinition, format!("the start form of `{}` fails: {fault}", definition.key))
    })?;
    Ok(Submission { context, definition, source: node.form(), read: &read, is_top_level: &|_| true }
        .check(form, values))
}

/// A call may set any declared variable, but what the start's form asks for must pass that form.
pub(crate) fn called_values(
    context: &Context,
    definition: &Definition,
    input: Values,
) -> Result<(NodeIx, Variables), Error> {
    let start = plain_start(definition)?;
    let node = &definition[start];
    let is_field = |name: &str| node.form().is_some_and(|form| form.fields.iter().any(|field| *field.name == *name));
    let (fields, others): (Values, Values) = input.into_iter().partition(|(name, _)| is_field(name));
    let mut values = any_declared(definition, &others)?;
    let checked = through_form(context, definition, node, &values, &fields)?;
    if !checked.problems.is_empty() {
        return Err(checked.problems.into());
    }
    values.extend(checked.values);
    Ok((start, values))
}
