//! Working out again what waits in an instance: its tasks, its message keys, and the inputs of its jobs.
//!
//! Planning writes only variables, which a checkpoint can take back. Applying the plan cannot fail.

use tokenway_model::{NodeKind, Role, RoleRef, Trigger};
use tokenway_script::{Fault, Name, Value, Values};

use super::{Failure, Run};
use crate::actions::action_scope;
use crate::form::{evaluate_texts, is_fixed};
use crate::roles::{check_not_excepted, declared_role};
use crate::root::Checkpoint;
use crate::token::InputTimes;
use crate::{Awaits, Error, ErrorCode, IncidentKind, State, Task, TokenIx, WaitKind, find, size};

/// What is to change in one token.
pub(crate) enum Refreshed {
    Task(Box<Task>),
    /// A job's inputs are variables, and are written already. This says when each was evaluated.
    Job(InputTimes),
    Subscription(Awaits),
}

impl<'a> Run<'a> {
    /// The roles of open tasks that hold just what their `user` gives, and so should follow it.
    pub fn worked_out_roles(&self, instance: TokenIx) -> Vec<&'a Role> {
        let definition = self.definition(instance);
        let mut roles: Vec<&Role> = Vec::new();
        for ix in self.root.waits(WaitKind::Task, None).filter(|&ix| self.root[ix].instance == instance) {
            if let Some(role) = declared_role(definition, self.node(ix).role())
                && !roles.iter().any(|found| found.id == role.id)
            {
                roles.push(role);
            }
        }
        roles.retain(|role| match self.work_out_user(instance, role) {
            Ok(Some(user)) => self.reader(instance)(&role.id) == Some(Value::Text(user)),
            Ok(None) | Err(_) => false,
        });
        roles
    }

    /// `given` has been written. Called instances are left alone, since they see none of their caller's variables.
    pub fn plan_refresh(
        &mut self,
        instance: TokenIx,
        given: &Values,
        worked_out: &[&Role],
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<(TokenIx, Refreshed)>, Error> {
        let mut changed_roles: Vec<&str> = given.keys().map(String::as_str).collect();
        for role in worked_out.iter().filter(|role| !given.contains_key(&*role.id)) {
            let user = self.work_out_user(instance, role).map_err(|failure| refusal(&role.id, failure))?;
            let user = user.map_or(Value::Null, Value::Text);
            if self.reader(instance)(&role.id).as_ref() != Some(&user) {
                self.root.declare(instance, &role.id, user);
                changed_roles.push(&role.id);
            }
        }
        let mut changes = Vec::new();
        let (mut added, mut freed) = (0, 0);
        for ix in self.root.subtree(instance) {
            // A stopped token gets the new values when it is retried.
            if self.root[ix].instance != instance || self.root[ix].incident.is_some() || ix == instance {
                continue;
            }
            let id = &self.node(ix).id;
            let planned = self.plan_token(ix, given, &changed_roles, checkpoint);
            let Some(change) = planned.map_err(|failure| refusal(id, failure))? else { continue };
            freed += size::of_state(&self.root[ix].state);
            added += match &change {
                Refreshed::Task(task) => size::of_task(task),
                Refreshed::Job(_) => size::of_state(&self.root[ix].state),
                Refreshed::Subscription(awaits) => size::of_awaits(awaits),
            };
            self.check_room(added, freed).map_err(|fault| refusal(id, fault.into()))?;
            self.announce_growth(added);
            changes.push((ix, change));
        }
        Ok(changes)
    }

    fn plan_token(
        &mut self,
        ix: TokenIx,
        given: &Values,
        changed_roles: &[&str],
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Refreshed>, Failure> {
        let limit = self.context.limits.run_time;
        if (self.context.stopwatch)() > limit {
            return Err(Fault::Limit(format!("ran for {limit:?}, which is the limit")).into());
        }
        let token = &self.root[ix];
        if let Some(task) = token.task() {
            let task = task.clone();
            checkpoint.save(self.root, ix);
            self.copy_fields_again(ix)?;
            self.evaluate_input_again(ix, given)?;
            return Ok(Some(Refreshed::Task(Box::new(self.refreshed_task(ix, task, changed_roles)?))));
        }
        // A job whose lease has run out waits for its next worker.
        if token.job().is_some_and(|job| !job.is_leased || job.due <= self.context.now) {
            checkpoint.save(self.root, ix);
            return Ok(Some(Refreshed::Job(self.evaluate_input_again(ix, given)?)));
        }
        if let Some(Awaits::Message(name, old_key)) = token.armed().map(|armed| &armed.awaits)
            && let Some(Trigger::Message { key: key @ Some(_), .. }) = self.node(ix).event().map(|event| &event.trigger)
        {
            let key = self.message_key(action_scope(self.context, self.root, ix), key.as_ref())?;
            if key != *old_key {
                return Ok(Some(Refreshed::Subscription(Awaits::Message(name.clone(), key))));
            }
        }
        Ok(None)
    }

    /// A task's own fields began as copies of the outer variables by their names.
    fn copy_fields_again(&mut self, ix: TokenIx) -> Result<(), Fault> {
        let (parent, index) = (self.root[ix].parent, self.root[ix].index);
        let item = index.map(|index| self.iteration_variables(parent, index)).unwrap_or_default();
        for name in &self.node(ix).activity.local_fields {
            let outer = self.reader(parent)(name);
            if let Some(outer) = outer
                && find(&item, name).is_none()
                && !self.is_input(ix, name)
            {
                self.replace_local(ix, name, outer)?;
            }
        }
        Ok(())
    }

    /// With the clock as it was, so that only variables make a difference. An input that a retry gave directly stays,
    /// unless it reads what is given now.
    fn evaluate_input_again(&mut self, ix: TokenIx, given: &Values) -> Result<InputTimes, Fault> {
        let mut times = Vec::new();
        let earlier = self.input_times(ix);
        for (name, code) in self.node(ix).local_input() {
            let then = match earlier.iter().find(|(found, _)| found == name) {
                Some((_, then)) => *then,
                None if code.uses().iter().any(|used| given.contains_key(&*used.name)) => self.context.now,
                None => continue,
            };
            let value = self.evaluate_input(ix, code, then, &Values::new())?;
            self.replace_local(ix, name, value)?;
            times.push((name.clone(), then));
        }
        Ok(times.into())
    }

    fn replace_local(&mut self, ix: TokenIx, name: &Name, value: Value) -> Result<(), Fault> {
        self.check_room(size::of_value(&value), find(&self.root[ix].variables, name).map_or(0, size::of_value))?;
        self.root.declare(ix, name, value);
        Ok(())
    }

    fn refreshed_task(&mut self, ix: TokenIx, mut task: Task, changed_roles: &[&str]) -> Result<Task, Failure> {
        let (definition, node) = (self.definition(ix), self.node(ix));
        let NodeKind::UserTask { due, priority, .. } = &node.kind else { return Ok(task) };
        if !self.keeps_holder(ix, &task, changed_roles) {
            let candidates = self.candidates(ix, node.role())?;
            self.fill_role(ix, &candidates);
            if task.assignee != candidates.assignee {
                task.delegate = None;
            }
            task.assignee = candidates.assignee;
            task.offer = candidates.offer;
            task.handed_over = false;
        }
        if !is_fixed(node) {
            task.texts = Some(Box::new(evaluate_texts(definition, node, &self.setting, &self.reader(ix))?));
        }
        if let Some(due) = due {
            task.due = self.due(ix, due, self.root[ix].since)?;
        }
        if let Some(priority) = priority {
            task.priority = self.priority(ix, priority)?;
        }
        Ok(task)
    }

    /// What people have arranged by claiming or assigning stands, unless the role has changed or `except` forbids it.
    fn keeps_holder(&self, ix: TokenIx, task: &Task, changed_roles: &[&str]) -> bool {
        let is_allowed = |user: &Name| check_not_excepted(self.context.catalog, self.root, ix, user).is_ok();
        let may_keep = task.assignee.as_ref().is_none_or(is_allowed);
        let role = match self.node(ix).role() {
            None if self.node(ix).assignment().is_some() => return may_keep && task.handed_over,
            None => return may_keep,
            // The list of an `each` is not worked out again.
            Some(RoleRef::Item(_)) => return true,
            Some(RoleRef::Declared(place)) => &self.definition(ix).roles[*place],
        };
        // Schema 1 did not store `handed_over`, but only a claim gives a holder whom the role does not name.
        let names_nobody = !role.sticky || self.reader(self.root[ix].instance)(&role.id).is_none_or(|it| it.is_null());
        let was_claimed = task.assignee.is_some() && role.group.is_some() && role.user.is_none() && names_nobody;
        may_keep && (task.handed_over || was_claimed) && !changed_roles.contains(&&*role.id)
    }

    pub fn apply_refresh(&mut self, ix: TokenIx, change: Refreshed) {
        match change {
            Refreshed::Task(task) => {
                self.set_state(ix, State::Task(task));
                // Its wait may be the same, but the index also holds its texts, due time and priority.
                let wait = self.root[ix].wait();
                self.root.changed_waits.extend(wait);
            }
            Refreshed::Job(times) => self.keep_input_times(ix, times),
            // Under a new id, so that a message on its way to the old key cannot fire it.
            Refreshed::Subscription(awaits) => {
                let old = self.root.remove(ix);
                self.add_trigger(old.parent, old.node, awaits);
            }
        }
    }
}

fn refusal(place: &str, failure: Failure) -> Error {
    let code = if failure.kind == IncidentKind::Limit { ErrorCode::Limit } else { ErrorCode::InvalidInput };
    Error::new(code, format!("nothing was set, because `{place}` cannot be refreshed: {}", failure.message))
}
