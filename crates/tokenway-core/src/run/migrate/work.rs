//! A token's variables, task and job across a migration.

use tokenway_model::{Definition, Node, NodeIx, NodeKind, RoleRef, Template};
use tokenway_script::{Name, Value};

use super::{Versions, if_changed};
use crate::form::{evaluate_texts, is_fixed};
use crate::run::{Failure, Run};
use crate::token::Step;
use crate::variables::{own_names, scope_variables};
use crate::{Error, IncidentKind, State, TokenIx, declared_role, find};

/// A task's role, and that role's group.
fn audience<'a>(definition: &'a Definition, node: &'a Node) -> (Option<&'a Name>, Option<&'a Name>) {
    match (node.role(), declared_role(definition, node.role())) {
        (_, Some(role)) => (Some(&role.id), role.group.as_ref()),
        (Some(RoleRef::Item(name)), None) => (Some(name), None),
        (_, None) => (None, None),
    }
}

/// A task's `assign`, as it is written.
fn assignment(node: &Node) -> Option<[Option<&str>; 3]> {
    let assign = node.assignment()?;
    Some([&assign.user, &assign.users, &assign.groups].map(|code| Some(code.as_ref()?.source())))
}

impl Run<'_> {
    /// The token has its new place, and those around it have their new variables.
    pub(super) fn carry_work(&mut self, versions: &Versions, ix: TokenIx, was_at: NodeIx) -> Result<(), Error> {
        let old = &versions.old[was_at];
        let refuse = |failure: Failure| versions.refuse(was_at, failure.message);
        self.carry_variables(ix, old).map_err(refuse)?;
        self.carry_task(versions, ix, old).map_err(refuse)?;
        self.carry_job(ix, old).map_err(refuse)
    }

    /// Declares those that the token does not have.
    pub(super) fn add_variables(&mut self, ix: TokenIx, variables: &[(Name, Value)]) {
        for (name, value) in variables {
            if find(&self.root[ix].variables, name).is_none() {
                self.root.declare(ix, name, value.clone());
            }
        }
    }

    fn carry_variables(&mut self, ix: TokenIx, old: &Node) -> Result<(), Failure> {
        let (new, token) = (self.node(ix), &self.root[ix]);
        let (parent, stopped_at) = (token.parent, token.stopped_at());
        let is_running = matches!(stopped_at, None | Some(Step::Begin | Step::Work | Step::Receive | Step::Finish));
        if !is_running || token.as_loop().is_some() {
            return Ok(());
        }
        let item = token.index.map(|index| self.iteration_variables(parent, index)).unwrap_or_default();
        self.drop_variables(ix, old)?;
        self.add_variables(ix, &item);
        if stopped_at == Some(Step::Begin) {
            return Ok(());
        }

        // Work that is under way elsewhere has already taken its inputs.
        let token = &self.root[ix];
        let is_untaken = token.job().is_some_and(|job| !job.is_leased);
        let can_change = is_untaken || token.task().is_some() || stopped_at == Some(Step::Work);
        for (name, code) in new.local_input() {
            let is_same = old.local_input().iter().any(|(was, before)| was == name && before.source() == code.source());
            if find(&self.root[ix].variables, name).is_some() && (is_same || !can_change) {
                continue;
            }
            let read = |name: &str| find(&item, name).cloned().or_else(|| self.reader(parent)(name));
            let value = code.evaluate(&self.setting, &read);
            let value = value.map_err(|fault| Failure::from(fault).at(&format!("the input `{name}`")))?;
            self.root.declare(ix, name, value);
        }
        self.add_variables(ix, scope_variables(new));
        for name in &new.activity.local_fields {
            let outer = self.reader(ix)(name).unwrap_or_default();
            self.add_variables(ix, &[(name.clone(), outer)]);
        }
        Ok(())
    }

    /// What a node no longer has for itself must not hide an outer variable of that name.
    fn drop_variables(&mut self, ix: TokenIx, old: &Node) -> Result<(), Failure> {
        let kept = own_names(self.node(ix));
        for name in own_names(old).into_iter().filter(|name| !kept.contains(name)) {
            let Some(value) = find(&self.root[ix].variables, name) else { continue };
            let is_written = find(scope_variables(old), name).is_some_and(|first| first != value);
            if is_written && self.root.lookup(self.root[ix].parent, name).is_some_and(|(_, outer)| outer != value) {
                let message = format!("its variable `{name}` is an outer one there, so its value would be lost");
                return Err(Failure::new(IncidentKind::Values, message));
            }
            self.root.forget(ix, name);
        }
        Ok(())
    }

    fn carry_task(&mut self, versions: &Versions, ix: TokenIx, old: &Node) -> Result<(), Failure> {
        let new = self.node(ix);
        let (
            Some(mut task),
            NodeKind::UserTask { due: old_due, priority: old_priority, .. },
            NodeKind::UserTask { role, due, priority, .. },
        ) = (self.root[ix].task().cloned(), &old.kind, &new.kind)
        else {
            return Ok(());
        };
        let (role_id, group) = audience(versions.new, new);
        if (role_id, group) != audience(versions.old, old) || assignment(new) != assignment(old) {
            self.keep_assignee_as_participant(ix);
            task.group = group.cloned();
            task.offer = if new.assignment().is_some() { self.candidates(ix, None)?.offer } else { None };
            if task.assignee.is_none() {
                let candidates = self.candidates(ix, role.as_ref())?;
                self.fill_role(ix, &candidates);
                task.assignee = candidates.assignee;
            }
        }

        let texts = |definition, node| evaluate_texts(definition, node, &self.setting, &self.reader(ix));
        if is_fixed(new) {
            task.texts = None;
        } else if task.texts.is_none() {
            task.texts = Some(Box::new(texts(versions.new, new)?));
        } else if let Some(changed) = if_changed(texts(versions.old, old), texts(versions.new, new))? {
            task.texts = Some(Box::new(changed));
        }
        match (old_due, due) {
            (_, None) => task.due = None,
            (None, Some(due)) => task.due = self.due(ix, due, self.root[ix].since)?,
            (Some(_), Some(_)) => {}
        }
        let priority_by = |template: &Option<Template>| template.as_ref().map_or(Ok(None), |it| self.priority(ix, it));
        if let Some(changed) = if_changed(priority_by(old_priority), priority_by(priority))? {
            task.priority = changed;
        }
        self.set_state(ix, State::Task(Box::new(task)));
        Ok(())
    }

    fn carry_job(&mut self, ix: TokenIx, old: &Node) -> Result<(), Failure> {
        let (Some(mut job), NodeKind::ServiceTask { job: old_kind, .. }, NodeKind::ServiceTask { job: kind, .. }) =
            (self.root[ix].job().cloned(), &old.kind, &self.node(ix).kind)
        else {
            return Ok(());
        };
        let Some(kind) = if_changed(self.evaluate_template(ix, old_kind), self.evaluate_template(ix, kind))? else {
            return Ok(());
        };
        job.kind = kind.to_string().into();
        if job.kind.is_empty() {
            return Err(Failure::new(IncidentKind::Script, "the `job` type is empty"));
        }
        self.set_state(ix, State::Job(Box::new(job)));
        Ok(())
    }
}
