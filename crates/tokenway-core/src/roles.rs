//! Who may do a task.

use tokenway_model::{Definition, Role, RoleRef};
use tokenway_script::{Name, Value};

use crate::{Context, Directory, Root, Task, TokenIx};

/// Why a role's `group` and `except` do not allow a user, or `None` if they do.
pub(crate) fn objection(
    role: &Role,
    user: &str,
    directory: &dyn Directory,
    read: &dyn Fn(&str) -> Option<Value>,
) -> Option<String> {
    if let Some(group) = role.group.as_ref().filter(|group| !directory.is_member(user, group)) {
        return Some(format!("{user} is not in the group {group}"));
    }
    exclusion(role, user, read).map(|other| format!("{user} cannot be both {other} and {}", role.id))
}

/// The `except` variable that holds this user.
fn exclusion<'a>(role: &'a Role, user: &str, read: &dyn Fn(&str) -> Option<Value>) -> Option<&'a Name> {
    let is_user = |value: &Value| value.as_str() == Some(user);
    let holds_user = |value: Value| value.as_list().map_or_else(|| is_user(&value), |users| users.iter().any(is_user));
    role.except.iter().find(|name| read(name).is_some_and(holds_user))
}

pub fn declared_role<'a>(definition: &'a Definition, role: Option<&RoleRef>) -> Option<&'a Role> {
    match role? {
        RoleRef::Declared(place) => definition.roles.get(*place),
        RoleRef::Item(_) => None,
    }
}

/// The users that an `except` name rules out at a token. An inner variable adds to the top-level one of the same
/// name and does not hide it, so that no scope can lift an exclusion.
pub(crate) fn excepted(root: &Root, key: TokenIx, name: &str) -> Option<Value> {
    let values = [key, root[key].instance].into_iter().filter_map(|from| Some(root.lookup(from, name)?.1));
    Some(values.flat_map(|value| value.as_list().unwrap_or(std::slice::from_ref(value))).cloned().collect())
}

/// Whether a user may do the task at this token now, and if not, why.
pub fn may_do(context: &Context, root: &Root, key: TokenIx, task: &Task, user: &str) -> Result<(), String> {
    match (&task.assignee, &task.group) {
        (Some(assignee), _) if **assignee != *user => return Err("the task is another user's".to_owned()),
        (None, Some(group)) if !context.directory.is_member(user, group) => {
            return Err(format!("the task is for the group {group}, and {user} is not in it"));
        }
        _ => {}
    }
    let definition = &context.catalog[root[key].definition];
    let Some(role) = declared_role(definition, definition[root[key].node].role()) else { return Ok(()) };
    match exclusion(role, user, &|name| excepted(root, key, name)) {
        Some(other) => Err(format!("{user} cannot be both {other} and {}", role.id)),
        None => Ok(()),
    }
}
