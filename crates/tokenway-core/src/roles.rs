//! Who may do a task.

use tokenway_model::{Definition, Role, RoleRef};
use tokenway_script::{Name, Value};

use crate::listed_users::ListedUser;
use crate::{Catalog, Context, Directory, Error, ErrorCode, FieldError, Root, Task, TokenIx};

pub(crate) fn check_known(directory: &dyn Directory, user: &str) -> Result<(), String> {
    if directory.allows_user(user) { Ok(()) } else { Err(format!("{user} is not in the directory")) }
}

/// Refuses a caller whom a closed directory does not have.
pub fn require_known(directory: &dyn Directory, user: &str) -> Result<(), Error> {
    check_known(directory, user).map_err(|why| Error::new(ErrorCode::Forbidden, why))
}

/// Refuses what a request gives as a user id, if it is blank or a closed directory does not have it.
pub fn check_named_user(directory: &dyn Directory, field: &str, user: &str) -> Result<(), Error> {
    if user.trim().is_empty() {
        return Err(vec![FieldError::new(field, "required", "is required")].into());
    }
    check_known(directory, user).map_err(|why| vec![FieldError::new(field, "unknown_user", why)].into())
}

/// Whether a role's `group` and `except` allow a user, and if not, why.
pub(crate) fn check_role(
    role: &Role,
    user: &str,
    directory: &dyn Directory,
    read: &dyn Fn(&str) -> Option<Value>,
) -> Result<(), String> {
    if let Some(group) = &role.group
        && !directory.is_member(user, group)
    {
        return Err(format!("{user} is not in the group {group}"));
    }
    check_known(directory, user)?;
    check_except(role, user, read)
}

fn check_except(role: &Role, user: &str, read: &dyn Fn(&str) -> Option<Value>) -> Result<(), String> {
    for name in &role.except {
        let Some(excluded) = read(name) else { continue };
        if users(&excluded).iter().any(|found| found.as_str() == Some(user)) {
            return Err(format!("{user} cannot be both {name} and {}", role.id));
        }
    }
    Ok(())
}

/// An `except` variable holds one user or a list of them.
fn users(value: &Value) -> &[Value] {
    value.as_list().unwrap_or(std::slice::from_ref(value))
}

pub fn declared_role<'a>(definition: &'a Definition, role: Option<&RoleRef>) -> Option<&'a Role> {
    match role? {
        RoleRef::Declared(place) => definition.roles.get(*place),
        RoleRef::Item(_) => None,
    }
}

/// The users that an `except` name rules out at a token. An inner variable adds to the top-level one of the same
/// name and does not hide it, so that no scope can lift an exclusion. Whoever has acted for one of them counts too.
pub(crate) fn excluded_users(root: &Root, ix: TokenIx, name: &str) -> Option<Value> {
    let variables = [root.lookup(ix, name), root.lookup(root[ix].instance, name)];
    let mut excluded: Vec<Value> =
        variables.into_iter().flatten().flat_map(|(_, value)| users(value)).cloned().collect();
    let named = excluded.len();
    for (stand_in, holder) in &root.instance_of(ix).stand_ins {
        if excluded[..named].iter().any(|user| user.as_str() == Some(holder)) {
            excluded.push(Value::Text(stand_in.clone()));
        }
    }
    Some(excluded.into())
}

/// The variables in the `except` of the task at this token, and in that of its role.
pub(crate) fn except_names<'a>(
    catalog: &'a Catalog,
    root: &Root,
    ix: TokenIx,
) -> impl Iterator<Item = &'a Name> + use<'a> {
    let definition = &catalog[root[ix].definition];
    let node = &definition[root[ix].node];
    declared_role(definition, node.role()).into_iter().flat_map(|role| &role.except).chain(&node.activity.except)
}

/// Whether the `except` of the task at this token, and that of its role, allow a user.
pub(crate) fn check_not_excepted(catalog: &Catalog, root: &Root, ix: TokenIx, user: &str) -> Result<(), String> {
    let definition = &catalog[root[ix].definition];
    let node = &definition[root[ix].node];
    let role = declared_role(definition, node.role());
    for name in except_names(catalog, root, ix) {
        let excluded = excluded_users(root, ix, name).unwrap_or_default();
        if !users(&excluded).iter().any(|found| found.as_str() == Some(user)) {
            continue;
        }
        return Err(match role {
            Some(role) if role.except.contains(name) => format!("{user} cannot be both {name} and {}", role.id),
            _ => format!("{user} counts as {name}, whom this task excepts"),
        });
    }
    Ok(())
}

/// What holds for everyone who has a part in a task's answer: its holder, and whoever acts for them.
pub(crate) fn check_eligible(context: &Context, root: &Root, ix: TokenIx, user: &str) -> Result<(), String> {
    check_known(context.directory, user)?;
    check_not_excepted(context.catalog, root, ix, user)?;
    match ListedUser::of(context.catalog, root, ix) {
        Some(listed) => listed.check_answer(user),
        None => Ok(()),
    }
}

/// Whether a user who has not been handed the task at this token could take it on.
pub(crate) fn check_newcomer(context: &Context, root: &Root, ix: TokenIx, user: &str) -> Result<(), String> {
    check_eligible(context, root, ix, user)?;
    match ListedUser::of(context.catalog, root, ix) {
        Some(listed) => listed.check_unengaged(user),
        None => Ok(()),
    }
}

/// The user whose task it is. An assignee who has left the role's group does not count, so the group has it again.
pub fn holder<'a>(directory: &dyn Directory, task: &'a Task) -> Option<&'a Name> {
    let assignee = task.assignee.as_ref()?;
    if let Some(group) = &task.group
        && !directory.is_member(assignee, group)
    {
        return None;
    }
    Some(assignee)
}

/// Whether a user may do the task at this token now, and if not, why.
pub fn may_do(context: &Context, root: &Root, ix: TokenIx, task: &Task, user: &str) -> Result<(), String> {
    acts_for(context, root, ix, task, user).map(drop)
}

/// Like [`may_do`], and gives the holder if the user would act on their behalf.
pub fn acts_for<'a>(
    context: &Context,
    root: &Root,
    ix: TokenIx,
    task: &'a Task,
    user: &str,
) -> Result<Option<&'a Name>, String> {
    let Some(holder) = holder(context.directory, task) else {
        if let Some(group) = &task.group
            && !context.directory.is_member(user, group)
        {
            return Err(format!("the task is for the group {group}, and {user} is not in it"));
        }
        if let Some(offer) = &task.offer
            && !offer.includes(context.directory, user)
        {
            return Err(format!("the task is for {}, and not for {user}", offer.describe()));
        }
        check_eligible(context, root, ix, user)?;
        return Ok(None);
    };
    if **holder == *user {
        check_eligible(context, root, ix, user)?;
        return Ok(None);
    }
    if task.delegate.as_deref() == Some(user) {
        check_eligible(context, root, ix, user)?;
    } else {
        let covered = context.absences.covered_by(user, context.directory, context.now);
        if !covered.contains(holder) && !task.delegate.as_ref().is_some_and(|delegate| covered.contains(delegate)) {
            return Err("the task is another user's".to_owned());
        }
        check_newcomer(context, root, ix, user)?;
    }
    check_eligible(context, root, ix, holder)?;
    Ok(Some(holder))
}
