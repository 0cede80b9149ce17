//! Opening a user task: who gets it, and what it shows.

use tokenway_model::{FieldType, HIGHEST_PRIORITY, RoleRef, Template, read_as};
use tokenway_script::{Fault, Name, Timestamp, Value};

use super::{Failure, Outcome, Run};
use crate::form::{evaluate_texts, is_fixed};
use crate::roles::{check_role, excluded_users};
use crate::timer::period;
use crate::{Detail, EventKind, IncidentKind, State, Task, TokenIx, size};

fn user_in(value: Option<Value>) -> Option<Name> {
    match value {
        Some(Value::Text(user)) if !user.trim().is_empty() => Some(user),
        _ => None,
    }
}

impl Run<'_> {
    pub(super) fn open_task(
        &mut self,
        ix: TokenIx,
        role: Option<&RoleRef>,
        due: Option<&Template>,
        priority: Option<&Template>,
    ) -> Outcome {
        let (definition, node) = (self.definition(ix), self.node(ix));
        let (assignee, group) = match role {
            Some(role) => self.candidates(ix, role)?,
            None => (None, None),
        };
        let mut texts = None;
        if !is_fixed(node) {
            texts = Some(Box::new(evaluate_texts(definition, node, &self.setting, &self.reader(ix))?));
        }
        let due = match due {
            Some(due) => self.due(ix, due)?,
            None => None,
        };
        let priority = match priority {
            Some(priority) => self.priority(ix, priority)?,
            None => None,
        };
        let task = Task { id: (self.context.new_id)().into(), assignee, group, due, priority, texts };
        let detail = Detail { task: Some(task.id), assignee: task.assignee.clone(), ..Detail::default() };
        let state = State::Task(Box::new(task));
        self.check_room(size::of_state(&state), 0)?;
        self.record_with(ix, EventKind::TaskCreated, detail);
        self.root.edit(ix).since = self.context.now;
        self.set_state(ix, state);
        Ok(None)
    }

    /// A time, or a duration from now. Null is no due time.
    fn due(&self, ix: TokenIx, template: &Template) -> Result<Option<Timestamp>, Fault> {
        let value = self.evaluate_template(ix, template)?;
        if value.is_null() {
            return Ok(None);
        }
        if let Ok(time) = value.to_string().parse() {
            return Ok(Some(time));
        }
        Ok(Some(period("due", &value)?.after(self.context.now)))
    }

    /// Null is the default.
    fn priority(&self, ix: TokenIx, template: &Template) -> Result<Option<u8>, Fault> {
        let value = self.evaluate_template(ix, template)?;
        if value.is_null() {
            return Ok(None);
        }
        let whole = read_as(FieldType::Integer, &value).ok().and_then(|whole| u8::try_from(whole.as_i64()?).ok());
        match whole {
            Some(priority) if priority <= HIGHEST_PRIORITY => Ok(Some(priority)),
            _ => {
                let found = if value.as_decimal().is_some() { value.to_string() } else { value.kind().to_owned() };
                Err(Fault::Failed(format!(
                    "`priority` must be a whole number from 0 to {HIGHEST_PRIORITY}, found {found}"
                )))
            }
        }
    }

    /// The assignee and the group.
    fn candidates(&self, ix: TokenIx, role: &RoleRef) -> Result<(Option<Name>, Option<Name>), Failure> {
        let nobody = |why: String| Failure::new(IncidentKind::Role, format!("the task has nobody to go to: {why}"));
        let role = match role {
            RoleRef::Declared(place) => &self.definition(ix).roles[*place],
            RoleRef::Item(name) => {
                let user = user_in(self.reader(ix)(name)).ok_or_else(|| nobody(format!("`{name}` holds no user")))?;
                return Ok((Some(user), None));
            }
        };
        if !role.sticky && role.group.is_some() {
            return Ok((None, role.group.clone()));
        }
        let read = |name: &str| excluded_users(self.root, ix, name);
        let why_not = match user_in(self.reader(self.root[ix].instance)(&role.id)) {
            Some(user) => match check_role(role, &user, self.context.directory, &read) {
                Ok(()) => return Ok((Some(user), role.group.clone())),
                Err(why) => why,
            },
            None => format!("`{}` holds no user", role.id),
        };
        if role.group.is_none() {
            return Err(nobody(format!("{why_not}, and the role has no group")));
        }
        Ok((None, role.group.clone()))
    }
}
