//! Which actions are armed, and who may fire them.

use tokenway_model::RoleRef;
use tokenway_script::{Name, Value};

use crate::roles::{check_role, excluded_users};
use crate::{Actor, Awaits, Context, Error, ErrorCode, Root, Token, TokenIx};

impl Token {
    pub fn is_armed_action(&self) -> bool {
        self.armed().is_some_and(|armed| matches!(armed.awaits, Awaits::Action))
    }
}

/// Those of an instance, oldest first, and then those of the instances that it has called.
pub fn armed_actions(root: &Root, top: TokenIx) -> Vec<TokenIx> {
    let mut triggers = root.subtree(top);
    triggers.retain(|&ix| root[ix].is_armed_action());
    triggers.sort_unstable_by_key(|&ix| (root[ix].instance, ix));
    triggers
}

/// The token whose variables an action sees. A boundary event stands beside its activity, and not in it.
pub(crate) fn action_scope(context: &Context, root: &Root, trigger: TokenIx) -> TokenIx {
    let token = &root[trigger];
    let is_boundary = context.catalog[token.definition][token.node].kind.host().is_some();
    if is_boundary { root[token.parent].parent } else { token.parent }
}

/// The one user whose action it is, unless it is a group's or nobody's.
pub(crate) fn action_holder(context: &Context, root: &Root, trigger: TokenIx) -> Option<Name> {
    let token = &root[trigger];
    let definition = &context.catalog[token.definition];
    let scope = action_scope(context, root, trigger);
    let role = match definition[token.node].role() {
        None => return root.lineage(trigger).filter_map(|(_, token)| token.as_instance()).last()?.started_by.clone(),
        Some(RoleRef::Item(name)) => return user_in(root.lookup(scope, name)?.1),
        Some(RoleRef::Declared(place)) => &definition.roles[*place],
    };
    let read = |name: &str| root.read(definition, token.instance, name);
    let mut user = None;
    if role.sticky || role.group.is_none() {
        user = user_in(&read(&role.id)?);
    }
    // As for a new task. It may read what is not there yet, and then gives nobody.
    let user = user.or_else(|| user_in(&role.user.as_ref()?.evaluate(&context.setting(), &read).ok()?))?;
    check_role(role, &user, context.directory, &|name| excluded_users(root, scope, name)).ok()?;
    Some(user)
}

fn user_in(value: &Value) -> Option<Name> {
    match value {
        Value::Text(user) if !user.trim().is_empty() => Some(user.clone()),
        _ => None,
    }
}

pub fn may_fire(context: &Context, root: &Root, trigger: TokenIx, actor: &Actor) -> Result<(), Error> {
    let forbidden = |why: String| Error::new(ErrorCode::Forbidden, why);
    let definition = &context.catalog[root[trigger].definition];
    let holder = action_holder(context, root, trigger);
    let is_holder = holder.is_some() && holder == actor.user;
    let (name, declared) = match definition[root[trigger].node].role() {
        None if actor.privileged || is_holder => return Ok(()),
        None => return Err(forbidden("the action is for whoever started the instance".to_owned())),
        Some(RoleRef::Item(name)) => (name, None),
        Some(RoleRef::Declared(place)) => (&definition.roles[*place].id, Some(&definition.roles[*place])),
    };
    let Some(user) = &actor.user else {
        return Err(Error::without_user(format!("the action is for the {name}, so it needs a user")));
    };
    match declared {
        _ if is_holder => Ok(()),
        Some(role) if holder.is_none() && role.group.is_some() => {
            let scope = action_scope(context, root, trigger);
            check_role(role, user, context.directory, &|name| excluded_users(root, scope, name)).map_err(forbidden)
        }
        _ => Err(forbidden(format!("the action is for the {name}, which {user} is not"))),
    }
}
