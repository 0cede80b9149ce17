//! Opening a user task: who gets it, and what it shows.

use tokenway_model::{RoleRef, Template};
use tokenway_script::{Fault, Name, Timestamp, Value};

use super::{Failure, Outcome, Run};
use crate::form::{is_fixed, work_out_texts};
use crate::roles::{excepted, objection};
use crate::timer::period;
use crate::{Detail, EventKind, IncidentKind, State, Task, TokenIx};

fn user_in(value: Option<Value>) -> Option<Name> {
    match value {
        Some(Value::Text(user)) if !user.trim().is_empty() => Some(user),
        _ => None,
    }
}

impl Run<'_> {
    pub(super) fn open_task(&mut self, key: TokenIx, role: Option<&RoleRef>, due: Option<&Template>) -> Outcome {
        let (definition, node) = (self.definition(key), self.node(key));
        let (assignee, group) = role.map(|role| self.audience(key, role)).transpose()?.unwrap_or_default();
        let texts = match is_fixed(node) {
            true => None,
            false => Some(Box::new(work_out_texts(definition, node, &self.setting, &self.reader(key))?)),
        };
        let due = due.map(|due| self.due(key, due)).transpose()?.flatten();
        let task = Task { id: (self.context.new_id)().into(), assignee, group, due, texts };
        let detail = Detail { task: Some(task.id), assignee: task.assignee.clone(), ..Detail::default() };
        self.record_with(key, EventKind::TaskCreated, detail);
        self.root.edit(key).since = self.context.now;
        self.set_state(key, State::Task(Box::new(task)));
        Ok(None)
    }

    /// A time, or a duration from now. Null is no due time.
    fn due(&self, key: TokenIx, template: &Template) -> Result<Option<Timestamp>, Fault> {
        let value = self.fill_in(key, template)?;
        let from_now = |_| period("due", &value).map(|period| period.after(self.context.now));
        (!value.is_null()).then(|| value.to_string().parse().or_else(from_now)).transpose()
    }

    /// The assignee and the group.
    fn audience(&self, key: TokenIx, role: &RoleRef) -> Result<(Option<Name>, Option<Name>), Failure> {
        let nobody = |why: String| Failure::new(IncidentKind::Role, format!("the task has nobody to go to: {why}"));
        let role = match role {
            RoleRef::Declared(place) => &self.definition(key).roles[*place],
            RoleRef::Item(name) => {
                let user = user_in(self.reader(key)(name)).ok_or_else(|| nobody(format!("`{name}` holds no user")))?;
                return Ok((Some(user), None));
            }
        };
        let read = |name: &str| excepted(self.root, key, name);
        let holder =
            user_in(self.reader(self.root[key].instance)(&role.id)).filter(|_| role.sticky || role.group.is_none());
        let why_not = match &holder {
            Some(user) => objection(role, user, self.context.directory, &read),
            None => Some(format!("`{}` holds no user", role.id)),
        };
        match (why_not, &role.group) {
            (None, group) => Ok((holder, group.clone())),
            (Some(_), Some(group)) => Ok((None, Some(group.clone()))),
            (Some(why), None) => Err(nobody(format!("{why}, and the role has no group"))),
        }
    }
}
