//! Commands that start instances, and the operator's commands on them.

use std::borrow::Cow;

use tokenway_core::{
    self as core, Command, Context, Effects, Error, ErrorCode, InstanceId, KnownFiles, Preview, Root, StartRequest,
};

use super::Engine;
use super::submitted_files::allowed;
use crate::errors::{Result, not_found};
use crate::receipts::{self, Request};
use crate::request::{Cancel, Retry, SetVariables, Start};
use crate::runtime::{Committed, Preconditions, is_unreadable};
use crate::view::{self, Instance, Summary};

/// Business keys are indexed, and databases bound the size of an index entry.
const KEY_BYTES: usize = 500;
/// In characters.
const LONGEST_REASON: usize = 1000;

impl Engine {
    /// Starts an instance, and runs it until every token waits.
    #[tracing::instrument(level = "debug", skip_all, fields(process = ?request.process, user = ?self.caller.user))]
    pub fn start(&self, request: Start) -> Result<Instance> {
        self.viewer()?;
        let Start { process, seed, .. } = &request;
        let values = request.values.checked()?;
        if seed.is_some() {
            self.require_operator("give a seed")?;
        }
        let key = request.key.as_deref();
        if key.is_some_and(|key| key.is_empty() || key.len() > KEY_BYTES) {
            return Err(Error::new(ErrorCode::InvalidInput, format!("a key must have 1 to {KEY_BYTES} bytes")));
        }
        self.idempotent(&("start", process, values, key, seed), |request| {
            // The operator's values may go through no form.
            let (values, files) = if self.caller.privileged {
                self.vouch_for_files(values)?
            } else {
                (Cow::Borrowed(values), KnownFiles::new())
            };
            let committed = self.with_files(files, |actor| {
                let preconditions = Preconditions { files: allowed(&actor.files), ..Preconditions::of(request) };
                self.runtime.create(&preconditions, |context| {
                    let start = StartRequest { process, values: &values, key, dice: &|| self.runtime.dice(*seed) };
                    let (root, effects) = core::start(context, actor, start)?;
                    let instance = Box::new(self.instance_after(context, &root, &effects, root.id)?);
                    Ok((instance, root, effects))
                })
            })?;
            Ok(self.deliver_and_answer(committed.answer.id, committed, request))
        })
    }

    /// The start's form, and what these values would be refused for. Starts nothing.
    pub fn preview_start(&self, request: Start) -> Result<Preview> {
        self.viewer()?;
        self.preview_with_files(|actor| {
            self.runtime.with_context(&*self.runtime.deployments()?, |context| {
                core::preview_start(context, actor, &request.process, request.values.checked()?)
            })
        })
    }

    /// Removes every token of an instance and of its children. For the operator.
    pub fn cancel(&self, instance: InstanceId) -> Result<Instance> {
        self.cancel_with(Cancel::new(instance))
    }

    /// Like [`cancel`](Self::cancel), with options.
    #[tracing::instrument(level = "debug", skip_all, fields(instance = %request.instance))]
    pub fn cancel_with(&self, request: Cancel) -> Result<Instance> {
        self.require_operator("cancel an instance")?;
        let root = self.root_of_instance(request.instance)?;
        let command = Command::Cancel(request.instance);
        let engine = self.with_reason(request.reason.as_deref())?;
        match engine.run_command(root, command) {
            Err(error) if request.force && is_unreadable(&error) && root == request.instance => engine
                .idempotent(&command, |id| self.runtime.abandon(root, &engine.caller, id, |record| self.ended(record))),
            outcome => outcome,
        }
    }

    /// Resumes the step that an incident stopped, and returns the root instance. For the operator.
    #[tracing::instrument(level = "debug", skip_all, fields(incident = %request.incident))]
    pub fn retry(&self, request: Retry) -> Result<Instance> {
        self.require_operator("retry an incident")?;
        let root = self.root_of_wait("incident", request.incident)?;
        let given_before = &self.retried_under_schema_1(root)?;
        self.with_reason(request.reason.as_deref())?.run_command(
            root,
            Command::Retry { incident: request.incident, values: request.values.checked()?, given_before },
        )
    }

    /// Sets top-level variables of a running instance. For the operator.
    #[tracing::instrument(level = "debug", skip_all, fields(instance = %request.instance))]
    pub fn set(&self, request: SetVariables) -> Result<Instance> {
        self.require_operator("set variables")?;
        let instance = request.instance;
        let command = Command::Set { instance, values: request.values.checked()?, refresh: request.refresh };
        let root = self.root_of_instance(instance)?;
        self.with_reason(request.reason.as_deref())?.run_command_showing(root, command, instance)
    }

    /// A handle whose command records this reason. A blank one is none.
    pub(super) fn with_reason(&self, reason: Option<&str>) -> Result<Self> {
        let reason = reason.map(str::trim).filter(|reason| !reason.is_empty());
        if reason.is_some_and(|reason| reason.chars().count() > LONGEST_REASON) {
            let message = format!("a reason may have at most {LONGEST_REASON} characters");
            return Err(Error::new(ErrorCode::InvalidInput, message));
        }
        let mut engine = self.clone();
        engine.caller.reason = reason.map(Into::into);
        Ok(engine)
    }

    /// Applies a command, and answers with the root instance.
    pub(super) fn run_command(&self, root: InstanceId, command: Command) -> Result<Instance> {
        self.run_command_showing(root, command, root)
    }

    pub(super) fn run_command_showing(
        &self,
        root: InstanceId,
        command: Command,
        shown: InstanceId,
    ) -> Result<Instance> {
        // The view is large, and in a box it is not copied by each layer that hands it on.
        let answer = |context: &Context, root: &Root, effects: &Effects| {
            self.instance_after(context, root, effects, shown).map(Box::new)
        };
        self.idempotent(&command, |request| {
            let vouched_for;
            let mut command = command;
            let mut files = KnownFiles::new();
            if let Some(values) = command.values_without_form() {
                (vouched_for, files) = self.vouch_for_files(values)?;
                *values = &vouched_for;
            }
            let committed = self.with_files(files, |actor| {
                let preconditions = Preconditions { files: allowed(&actor.files), ..Preconditions::of(request) };
                self.runtime.step(root, actor, command, &preconditions, answer)
            })?;
            Ok(self.deliver_and_answer(root, committed, request))
        })
    }

    /// Delivers what a command sent or subscribed to. That may move the instance on again, and so change the answer.
    fn deliver_and_answer(
        &self,
        root: InstanceId,
        committed: Committed<Box<Instance>>,
        request: Option<&Request>,
    ) -> Instance {
        let Committed { answer, follow_up } = committed;
        if !self.runtime.deliver(follow_up).contains(&root) {
            return *answer;
        }
        // The command is done, so its first answer is better than a refusal.
        let Ok(mut moved_on) = self.instance_for_any_caller(answer.id) else { return *answer };
        self.hide_from_worker(&mut moved_on);
        receipts::amend(&*self.runtime.store, request, &moved_on);
        moved_on
    }

    /// An instance as a command has left it.
    pub(super) fn instance_after(
        &self,
        context: &Context,
        root: &Root,
        effects: &Effects,
        id: InstanceId,
    ) -> Result<Instance> {
        let sees_all = self.caller.privileged;
        let mut instance = match root.find_instance(id) {
            Some(token) => view::running_instance(context, root, token, sees_all),
            None => {
                let ended = effects.instances.iter().rfind(|record| record.id == id);
                view::ended_instance(context, ended.ok_or_else(|| not_found("instance", id))?, sees_all)?
            }
        };
        self.hide_from_worker(&mut instance);
        Ok(instance)
    }

    /// A worker is no participant: it learns how its job's instance stands, and nothing of its content.
    fn hide_from_worker(&self, instance: &mut Instance) {
        if self.is_worker {
            instance.summary = Summary::default();
            instance.title = None;
            instance.key = None;
            instance.started_by = None;
        }
    }
}
