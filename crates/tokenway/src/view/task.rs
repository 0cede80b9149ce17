//! The view of a user task.

use serde::{Deserialize, Serialize};
use tokenway_core::{Context, Root, Texts, Token, TokenIx, acts_for, holder, task_texts};
use tokenway_model::{DEFAULT_PRIORITY, RoleRef};

use super::summary::TopLevel;
use super::text;
use crate::{Error, ErrorCode, Form, InstanceId, Result, Status, TaskId, Timestamp};

/// An open user task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Task {
    /// What to complete it by.
    pub id: TaskId,
    /// The instance that it is in, which may be a child.
    pub instance: InstanceId,
    /// That instance's title, or else that of its nearest caller that has one.
    #[serde(default)]
    pub instance_title: Option<String>,
    /// That instance's business key.
    #[serde(default)]
    pub instance_key: Option<String>,
    /// That instance's process.
    pub process: String,
    /// That process's name for people, or else its key.
    #[serde(default)]
    pub process_name: String,
    /// Its node's id.
    pub node: String,
    /// Its name with values filled in, or else its node's id.
    pub name: String,
    /// Its description with values filled in.
    pub description: Option<String>,
    /// Its role.
    pub role: Option<String>,
    /// The user whose task it is. Without one it is offered to its group, or with no group to anyone.
    pub assignee: Option<String>,
    /// Whom the assignee has asked to do it on their behalf.
    #[serde(default)]
    pub delegate: Option<String>,
    /// The assignee, if the user who asks would act for them, as their delegate or deputy.
    #[serde(default)]
    pub on_behalf_of: Option<String>,
    /// Its role's group, or the one group that it is offered to.
    pub group: Option<String>,
    /// Who may claim it, if it has `assign`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidate_users: Vec<String>,
    /// The groups whose members may too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidate_groups: Vec<String>,
    /// When it was opened.
    pub created: Timestamp,
    /// When it should be done. Nothing happens then: that takes a boundary timer.
    pub due: Option<Timestamp>,
    /// How urgent it is, from 0 to 100.
    #[serde(default = "default_priority")]
    pub priority: u8,
    /// What to ask the person.
    pub form: Form,
}

pub(crate) fn task(context: &Context, root: &Root, key: TokenIx, user: Option<&str>) -> Result<Task> {
    let token = &root[key];
    let task = token.task().ok_or_else(|| Error::new(ErrorCode::Internal, "a listed token has no task"))?;
    let definition = &context.catalog[token.definition];
    let node = &definition[token.node];
    let Texts { name, description, form } = task_texts(context, root, key, task)?;
    let assignee = holder(context.directory, task);
    let on_behalf_of = match (assignee, user) {
        (Some(assignee), Some(user)) if **assignee != *user => acts_for(context, root, key, task, user).unwrap_or(None),
        _ => None,
    };
    Ok(Task {
        id: task.id,
        instance: root.instance_of(key).id,
        instance_title: instance_title(context, root, key),
        instance_key: text(&root.instance_of(key).key),
        process: str::to_owned(&definition.key),
        process_name: definition.title(None),
        node: str::to_owned(&node.id),
        name,
        description,
        role: node.role().map(|role| match role {
            RoleRef::Declared(place) => str::to_owned(&definition.roles[*place].id),
            RoleRef::Item(name) => name.to_string(),
        }),
        assignee: assignee.map(|user| str::to_owned(user)),
        delegate: assignee.and(text(&task.delegate)),
        on_behalf_of: on_behalf_of.map(ToString::to_string),
        group: text(&task.group).or_else(|| only_group(task.offer.as_deref()?)),
        candidate_users: task.offer.iter().flat_map(|offer| &offer.users).map(ToString::to_string).collect(),
        candidate_groups: task.offer.iter().flat_map(|offer| &offer.groups).map(ToString::to_string).collect(),
        created: token.since,
        due: task.due,
        priority: task.priority.unwrap_or(DEFAULT_PRIORITY),
        form,
    })
}

fn only_group(offer: &tokenway_core::Offer) -> Option<String> {
    match (&offer.users[..], &offer.groups[..]) {
        ([], [group]) => Some(group.to_string()),
        _ => None,
    }
}

pub(crate) fn default_priority() -> u8 {
    DEFAULT_PRIORITY
}

fn instance_title(context: &Context, root: &Root, ix: TokenIx) -> Option<String> {
    let mut instances = root.lineage(ix).filter(|(_, token)| token.as_instance().is_some());
    instances.find_map(|(_, token)| own_title(context, token))
}

/// The title of the running instance that this token is.
pub(crate) fn own_title(context: &Context, instance: &Token) -> Option<String> {
    let definition = &context.catalog[instance.definition];
    TopLevel { context, definition, variables: &instance.variables, status: Status::Running }.title()
}
