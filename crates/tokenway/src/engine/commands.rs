//! Commands that start and steer instances.

use std::sync::atomic::Ordering;

use tokenway_core::{self as core, Command, Context, Effects, Root, StartRequest, Topic};
use tokenway_script::Dice;
use uuid::Uuid;

use super::requests::Request;
use super::transaction::Terms;
use super::{Engine, not_found};
use crate::{Error, ErrorCode, Instance, InstanceId, Preview, Result, Retry, SetVariables, Start, Summary, view};

/// Keys are indexed, and databases bound the size of an index entry.
const KEY_BYTES: usize = 500;

impl Engine {
    /// Starts an instance, and runs it until every token waits.
    #[tracing::instrument(level = "debug", skip_all, fields(process = ?request.process, user = ?self.caller.user))]
    pub fn start(&self, request: Start) -> Result<Instance> {
        self.viewer()?;
        if request.seed.is_some() {
            self.require_operator("give a seed")?;
        }
        let key = request.key.as_deref();
        if key.is_some_and(|key| key.is_empty() || key.len() > KEY_BYTES) {
            return Err(Error::new(ErrorCode::InvalidInput, format!("a key must have 1 to {KEY_BYTES} bytes")));
        }
        let Start { process, values, seed, .. } = &request;
        self.once(&("start", process, values, key, seed), |request| {
            let created = self.create(&Terms::of(request), |context| {
                let start = StartRequest { process, values, key, dice: &|| self.dice(*seed) };
                let (root, effects) = core::start(context, &self.caller, start)?;
                Ok((self.as_it_stands(context, &root, &effects, root.id)?, root, effects))
            });
            created.map(|(instance, topics)| self.after_mail(instance, topics, request))
        })
    }

    /// Delivers what a command sent or subscribed to. That may move the instance on again.
    fn after_mail(&self, instance: Instance, topics: Vec<Topic>, request: Option<&Request>) -> Instance {
        if topics.is_empty() || !self.route(topics).reached.contains(&instance.id) {
            return instance;
        }
        self.instance(instance.id).map_or(instance, |moved| self.amend(request, moved))
    }

    pub(super) fn dice(&self, seed: Option<u64>) -> Dice {
        let next = || Some(self.shared.settings.seed?.wrapping_add(self.shared.seeded.fetch_add(1, Ordering::Relaxed)));
        seed.or_else(next).map_or_else(|| Dice::from_key(rand::random()), Dice::from_seed)
    }

    /// The start's form, and what these values would be refused for. Starts nothing.
    pub fn preview_start(&self, request: Start) -> Result<Preview> {
        self.viewer()?;
        self.with_context(&*self.known()?, |context| {
            core::preview_start(context, &self.caller, &request.process, &request.values)
        })
    }

    /// Removes every token of an instance and of its children. For the operator.
    #[tracing::instrument(level = "debug", skip_all, fields(%instance))]
    pub fn cancel(&self, instance: InstanceId) -> Result<Instance> {
        self.require_operator("cancel an instance")?;
        self.steer(self.root_of_instance(instance)?, Command::Cancel(instance), None)
    }

    /// Resumes the step that an incident stopped, and returns the root instance. For the operator.
    #[tracing::instrument(level = "debug", skip_all, fields(incident = %request.incident))]
    pub fn retry(&self, request: Retry) -> Result<Instance> {
        self.require_operator("retry an incident")?;
        let Retry { incident, values } = &request;
        self.steer(self.root_of_wait("incident", *incident)?, Command::Retry { incident: *incident, values }, None)
    }

    /// Sets top-level variables of a running instance. For the operator.
    #[tracing::instrument(level = "debug", skip_all, fields(instance = %request.instance))]
    pub fn set(&self, request: SetVariables) -> Result<Instance> {
        self.require_operator("set variables")?;
        let SetVariables { instance, values } = &request;
        self.steer(self.root_of_instance(*instance)?, Command::Set { instance: *instance, values }, Some(*instance))
    }

    pub(super) fn root_of_wait(&self, kind: &str, id: impl Into<Uuid>) -> Result<InstanceId> {
        let id = id.into();
        match self.shared.recent.root_of(id) {
            Some(root) => Ok(root),
            None => self.shared.store.root_of(id)?.ok_or_else(|| not_found(kind, id)),
        }
    }

    /// Applies a command, and answers with the instance `shown`, or else the root.
    pub(super) fn steer(&self, root: InstanceId, command: Command, shown: Option<InstanceId>) -> Result<Instance> {
        self.once(&command, |request| {
            let view = |context: &Context, root: &Root, effects: &Effects| {
                self.as_it_stands(context, root, effects, shown.unwrap_or(root.id))
            };
            self.step(root, command, &Terms::of(request), view)
                .map(|(instance, topics)| self.after_mail(instance, topics, request))
        })
    }

    pub(super) fn as_it_stands(
        &self,
        context: &Context,
        root: &Root,
        effects: &Effects,
        id: InstanceId,
    ) -> Result<Instance> {
        let instance = match root.find_instance(id) {
            Some(key) => view::running_instance(context, root, key, self.caller.privileged),
            None => {
                let ended = effects
                    .instances
                    .iter()
                    .rfind(|record| record.id == id)
                    .ok_or_else(|| not_found("instance", id))?;
                view::ended_instance(context, ended, self.caller.privileged)?
            }
        };
        // A worker is no participant: it learns how its job's instance stands, and nothing of its content.
        Ok(if self.is_worker {
            Instance { summary: Summary::default(), key: None, started_by: None, ..instance }
        } else {
            instance
        })
    }
}
