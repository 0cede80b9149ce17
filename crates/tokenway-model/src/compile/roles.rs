//! Roles, and the nodes that name them.

use std::collections::HashMap;

use tokenway_script::Name;

use super::Compiler;
use super::outline::Draft;
use super::scopes::Sight;
use crate::keys::{NodeType, ROLE};
use crate::report::{did_you_mean, shown};
use crate::shape::{Keys, one_or_many};
use crate::yaml::Node;
use crate::{Role, RoleRef};

/// How many of a role's inner `except` variables are looked up from each of its tasks.
const MOST_CHECKED: usize = 32;

#[derive(Default)]
pub(super) struct Roles<'a> {
    pub declared: Vec<Role>,
    places: HashMap<Name, usize>,
    /// For each role, the names in `except` that are not yet known to be visible to its tasks.
    exceptions: Vec<Vec<&'a Node>>,
    /// As written, for what is compiled once the variables are known.
    keys: Vec<Keys<'a>>,
    damaged: bool,
}

impl<'a> Compiler<'a> {
    pub(super) fn read_roles(&mut self, node: Option<&'a Node>) {
        let entries = self.report.entries(node, "`roles` to be a map, such as `{ clerk: { group: accounts } }`");
        if entries.is_none() {
            self.roles.damaged = true;
            self.names.damage(self.names.top());
        }
        for (key, role) in entries.unwrap_or_default() {
            let keys = self.report.keys(role, &ROLE, key.span);
            let mut exceptions: Vec<&Node> = one_or_many(keys.get("except")).iter().collect();
            exceptions.retain(|name| self.report.name(name, "a variable in `except`").is_some());
            let Some(id) = self.variable_key(key) else { continue };
            let role = Role {
                name: self.report.optional_text(&keys, "name"),
                group: self.report.optional_name(&keys, "group"),
                user: None,
                except: exceptions.iter().map(|name| name.as_key().into()).collect(),
                sticky: self.report.flag(&keys, "sticky", true),
                id,
            };
            self.roles.places.insert(role.id.clone(), self.roles.declared.len());
            self.roles.declared.push(role);
            self.roles.exceptions.push(exceptions);
            self.roles.keys.push(keys);
        }
    }

    pub(super) fn compile_role_users(&mut self) {
        let top_level = Sight::of(self.names.top());
        for (place, keys) in std::mem::take(&mut self.roles.keys).iter().enumerate() {
            self.roles.declared[place].user = self.expression(keys, "user", top_level);
        }
    }

    pub(super) fn task_exceptions(&mut self, draft: &Draft) -> Vec<Name> {
        let mut names = Vec::new();
        for node in one_or_many(draft.keys.get("except")) {
            if let Some(name) = self.report.name(node, "a variable in `except`") {
                self.check_variable(&name, draft.layers.inner, |_| node.span);
                names.push(name);
            }
        }
        names
    }

    /// Leaves, for each task to check, the `except` variables that only an inner scope declares.
    pub(super) fn check_exceptions(&mut self) {
        let top = self.names.top();
        let mut exceptions = std::mem::take(&mut self.roles.exceptions);
        for names in &mut exceptions {
            names.retain(|node| {
                let name = node.as_key();
                let inner = !self.names.allows(top, name) && self.names.is_declared_inside_a_node(name);
                if !inner {
                    self.check_variable(name, top, |_| node.span);
                }
                inner
            });
            names.truncate(MOST_CHECKED);
        }
        self.roles.exceptions = exceptions;
    }

    pub(super) fn role(&mut self, draft: &Draft) -> Option<RoleRef> {
        let Some(node) = draft.keys.get("role") else {
            if draft.kind == NodeType::UserTask
                && !self.roles.declared.is_empty()
                && !draft.keys.damaged
                && draft.keys.get("assign").is_none()
            {
                let message = format!("{} has no `role`, so anyone may do it", shown(&draft.id));
                self.report.warning("task_without_role", draft.span, message);
            }
            return None;
        };
        let name = self.report.name(node, "`role`")?;
        if self.names.items(draft.layers.item).any(|item| *item == name) {
            return Some(RoleRef::Item(name));
        }
        if let Some(&place) = self.roles.places.get(&name) {
            for exception in self.roles.exceptions[place].clone() {
                if self.strict && !self.names.allows(draft.layers.inner, exception.as_key()) {
                    let (role, variable) = (shown(&name), shown(exception.as_key()));
                    let message = format!("the role {role} has {variable} in `except`, which is not declared here");
                    self.report.error("unknown_variable", node.span, message);
                }
            }
            return Some(RoleRef::Declared(place));
        }
        if !self.roles.damaged && !draft.each.damaged {
            let known = self.names.items(draft.layers.item).chain(self.roles.declared.iter().map(|role| &role.id));
            let advice = match self.report.nearest(&name, known.map(|name| &**name)) {
                None => "; add it to `roles`".to_owned(),
                nearest => did_you_mean(nearest),
            };
            self.report.error("unknown_role", node.span, format!("there is no role {}{advice}", shown(&name)));
        }
        None
    }
}

pub(super) fn except_names(roles: &[Role], nodes: &[crate::Node]) -> Vec<Name> {
    let of_tasks = nodes.iter().flat_map(|node| &node.activity.except);
    let mut names: Vec<Name> = roles.iter().flat_map(|role| &role.except).chain(of_tasks).cloned().collect();
    names.sort_unstable();
    names.dedup();
    names
}
