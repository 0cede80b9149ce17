//! Who may do a task.

use tokenway_model::{Definition, Role, RoleRef};
use tokenway_script::{Name, Value};

use crate::{Context, Directory, Root, Task, TokenIx};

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
/// name and does not hide it, so that no scope can lift an exclusion.
pub(crate) fn excluded_users(root: &Root, ix: TokenIx, name: &str) -> Option<Value> {
    let variables = [root.lookup(ix, name), root.lookup(root[ix].instance, name)];
    Some(variables.into_iter().flatten().flat_map(|(_, value)| users(value)).cloned().collect())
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
    if let Some(holder) = holder(context.directory, task) {
        if **holder != *user {
            return Err("the task is another user's".to_owned());
        }
    } else if let Some(group) = &task.group
        && !context.directory.is_member(user, group)
    {
        return Err(format!("the task is for the group {group}, and {user} is not in it"));
    }
    let definition = &context.catalog[root[ix].definition];
    let Some(role) = declared_role(definition, definition[root[ix].node].role()) else { return Ok(()) };
    check_except(role, user, &|name| excluded_users(root, ix, name))
}
