//! Instances and subprocesses: how they begin, complete and are cancelled.

use tokenway_model::{NodeIx, Scope};
use tokenway_script::{Name, Values};

use super::{Failure, Outcome, Run};
use crate::command::called_values;
use crate::token::{Instance, NOBODY, Step};
use crate::variables::put;
use crate::{DefIx, Detail, EventKind, IncidentKind, InstanceRecord, State, Status, Token, TokenIx, Variables};

pub(crate) struct NewInstance {
    /// The call's token, or nobody.
    pub caller: TokenIx,
    pub definition: DefIx,
    pub start: NodeIx,
    pub key: Option<Name>,
    pub user: Option<Name>,
    pub values: Variables,
    /// What the start's trigger brought, if it has one.
    pub received: Option<Variables>,
}

impl Run<'_> {
    pub fn open_instance(&mut self, new: NewInstance) -> TokenIx {
        let mut variables = self.context.catalog[new.definition].top.variables.clone();
        new.values.iter().for_each(|(name, value)| put(&mut variables, name, value.clone()));
        let parent = (new.caller != NOBODY).then(|| self.root.instance_of(new.caller));
        let id = parent.map_or(self.root.id, |_| (self.context.new_id)().into());
        let instance = Instance::new(id, parent, new.key, new.user.clone());
        let token = Token::new(new.caller, self.root.next_key, new.definition, new.start, self.context.now);
        let key = self.root.insert(Token { state: State::Instance(Box::new(instance)), variables, ..token });

        self.effects.instances.push(self.root.record(self.context.catalog, key));
        if let Some(user) = &new.user {
            self.admit(key, user);
        }
        let has_detail = new.user.is_some() || !new.values.is_empty();
        let detail = has_detail.then(|| Box::new(Detail { user: new.user, values: new.values, ..Detail::default() }));
        self.record(key, EventKind::InstanceStarted, detail);
        self.launch_start(key, new.start, new.received.map_or(State::Moving, |values| State::Received(values.into())));
        key
    }

    fn launch_start(&mut self, scope: TokenIx, start: NodeIx, state: State) {
        let step = if matches!(state, State::Received(_)) { Step::Receive } else { Step::Enter };
        self.launch(Token { state, ..self.token_in(scope, start) }, step);
    }

    /// Makes a user a participant of a token's instance, and of those that called it.
    pub fn admit(&mut self, key: TokenIx, user: &Name) {
        let instances = self.root.lineage(key).filter_map(|(_, token)| token.as_instance());
        self.effects.participants.extend(instances.map(|instance| (user.clone(), instance.id)));
    }

    pub(super) fn call(&mut self, key: TokenIx, process: &str) -> Outcome {
        let limit = self.context.limits.call_depth;
        if self.root.instance_of(key).depth >= limit {
            return Err(Failure::new(
                IncidentKind::Limit,
                format!("calls are nested {limit} deep, which is the limit"),
            ));
        }
        let input = self.evaluate_all(key, &self.node(key).activity.input)?;
        let input: Values = input.into_iter().map(|(name, value)| (name.to_string(), value)).collect();
        let refused = |error: crate::Error| {
            Failure::new(IncidentKind::Call, format!("cannot call `{process}`: {}", error.message()))
        };
        let definition = self.context.catalog.latest_as_of(process, self.root.catalog_size).map_err(refused)?;
        let (start, values) = called_values(self.context, &self.context.catalog[definition], input).map_err(refused)?;
        self.set_state(key, State::Calling);
        self.open_instance(NewInstance {
            caller: key,
            definition,
            start,
            key: None,
            user: None,
            values,
            received: None,
        });
        Ok(None)
    }

    pub(super) fn open_scope(&mut self, key: TokenIx, scope: &Scope) -> Outcome {
        let Some(&start) = scope.start.as_ref().or(scope.triggered_starts.first()) else {
            return Ok(Some(Step::Finish));
        };
        // An event subprocess hands what it received on to its start.
        let state = self.set_state(key, State::Scope);
        self.launch_start(key, start, state);
        Ok(None)
    }

    pub(super) fn terminate(&mut self, key: TokenIx) -> Outcome {
        self.record(key, EventKind::NodeCompleted, None);
        let scope = self.root.remove(key).parent;
        self.cancel_held(scope);
        self.complete_scope(scope);
        Ok(None)
    }

    /// A token has nowhere further to go.
    pub(super) fn consume(&mut self, key: TokenIx) {
        let scope = self.root.remove(key).parent;
        if self.root[scope].held == 0 {
            self.complete_scope(scope);
        }
    }

    fn complete_scope(&mut self, key: TokenIx) {
        self.disarm(key, true);
        if self.root[key].as_instance().is_none() {
            return self.resume(key, Step::Finish);
        }
        let caller = self.root[key].parent;
        if caller != NOBODY {
            // The call's `output` sees the child's variables in front of the caller's.
            for (name, value) in self.root[key].variables.clone() {
                self.root.declare(caller, &name, value);
            }
            self.resume(caller, Step::Finish);
        }
        self.end_instance(key, Status::Completed, None);
    }

    pub fn end_instance(&mut self, key: TokenIx, status: Status, user: Option<Name>) {
        let event =
            if status == Status::Completed { EventKind::InstanceCompleted } else { EventKind::InstanceCancelled };
        self.record(key, event, user.map(|user| Box::new(Detail { user: Some(user), ..Detail::default() })));
        self.disarm(key, false);
        let running = self.root.record(self.context.catalog, key);
        let variables = self.root.remove(key).variables;
        self.effects.instances.pop_if(|last| last.id == running.id);
        self.effects.instances.push(InstanceRecord { status, ended_at: Some(self.context.now), variables, ..running });
    }

    /// Cancels every token that this one holds.
    pub fn cancel_held(&mut self, key: TokenIx) {
        for child in self.root.held(key).collect::<Vec<_>>() {
            self.cancel(child);
        }
    }

    /// Removes a token with all that it holds, innermost first.
    pub(super) fn cancel(&mut self, top: TokenIx) {
        if self.root[top].as_instance().is_none() {
            self.stir(self.root[top].parent, self.definition(top), self.node(top).parent);
        }
        for key in self.root.subtree(top).into_iter().rev() {
            match &self.root[key].state {
                State::Armed(_) => {}
                State::Instance(_) => {
                    self.end_instance(key, Status::Cancelled, None);
                    continue;
                }
                State::Loop(_) => self.write_results(key),
                State::Task(task) => {
                    let detail = Detail { task: Some(task.id), ..Detail::default() };
                    self.record_with(key, EventKind::NodeCancelled, detail);
                }
                _ => self.record(key, EventKind::NodeCancelled, None),
            }
            self.root.remove(key);
        }
    }
}
