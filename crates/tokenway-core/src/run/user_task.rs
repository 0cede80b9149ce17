//! Opening a user task: what it shows, and when it is due.

use tokenway_model::{FieldType, HIGHEST_PRIORITY, RoleRef, Template, read_as};
use tokenway_script::{Fault, Setting, Timestamp};

use super::candidates::Candidates;
use super::{Outcome, Run};
use crate::form::{evaluate_texts, is_fixed};
use crate::timer::end_of_delay;
use crate::{Detail, EventKind, State, Task, TokenIx, size};

impl Run<'_> {
    pub(super) fn open_task(
        &mut self,
        ix: TokenIx,
        role: Option<&RoleRef>,
        due: Option<&Template>,
        priority: Option<&Template>,
    ) -> Outcome {
        let candidates = self.candidates(ix, role)?;
        // The task's texts may name the role's new user.
        let replaced = self.fill_role(ix, &candidates);
        let outcome = self.create_task(ix, candidates, due, priority);
        if outcome.is_err()
            && let Some((role, value)) = replaced
        {
            self.root.declare(self.root[ix].instance, &role, value);
        }
        outcome
    }

    fn create_task(
        &mut self,
        ix: TokenIx,
        Candidates { assignee, group, offer, .. }: Candidates,
        due: Option<&Template>,
        priority: Option<&Template>,
    ) -> Outcome {
        let (definition, node) = (self.definition(ix), self.node(ix));
        let mut texts = None;
        if !is_fixed(node) {
            texts = Some(Box::new(evaluate_texts(definition, node, &self.setting, &self.reader(ix))?));
        }
        let due = match due {
            Some(due) => self.due(ix, due, self.context.now)?,
            None => None,
        };
        let priority = match priority {
            Some(priority) => self.priority(ix, priority)?,
            None => None,
        };
        let id = (self.context.new_id)().into();
        let task = Task { id, assignee, handed_over: false, delegate: None, group, offer, due, priority, texts };
        let detail = Detail { task: Some(task.id), assignee: task.assignee.clone(), ..Detail::default() };
        let state = State::Task(Box::new(task));
        self.check_room(size::of_state(&state), 0)?;
        self.record_with(ix, EventKind::TaskCreated, detail);
        self.root.edit(ix).since = self.context.now;
        self.set_state(ix, state);
        Ok(None)
    }

    /// A time, or a duration from `created`. Null is no due time.
    pub(super) fn due(&self, ix: TokenIx, template: &Template, created: Timestamp) -> Result<Option<Timestamp>, Fault> {
        let value = template.evaluate(&Setting { now: created, ..self.context.setting() }, &self.reader(ix))?;
        if value.is_null() {
            return Ok(None);
        }
        if let Ok(time) = value.to_string().parse() {
            return Ok(Some(time));
        }
        Ok(Some(end_of_delay("due", &value, created, &self.setting.calendar())?))
    }

    /// Null is the default.
    pub(super) fn priority(&self, ix: TokenIx, template: &Template) -> Result<Option<u8>, Fault> {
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
}
