//! Instances and subprocesses: how they begin, complete and are cancelled.

use tokenway_model::{NodeIx, Scope};
use tokenway_script::Name;

use super::{Failure, Outcome, Run};
use crate::command::called_values;
use crate::state::{Instance, Standing};
use crate::token::{NO_PARENT, Step};
use crate::variables::put;
use crate::{
    DefIx, Detail, EventKind, IncidentKind, InstanceRecord, State, Status, Token, TokenIx, Variables, find, size,
};

pub(crate) struct NewInstance {
    /// The call's token, or `NO_PARENT`.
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
        self.root.watch_except(&self.context.catalog[new.definition]);
        let mut variables = self.context.catalog[new.definition].top.variables.clone();
        for (name, value) in &new.values {
            put(&mut variables, name, value.clone());
        }
        let (id, parent) = if new.caller == NO_PARENT {
            (self.root.id, None)
        } else {
            ((self.context.new_id)().into(), Some(self.root.instance_of(new.caller)))
        };
        let instance = Instance::new(id, parent, new.key, new.user.clone());
        let token = Token::new(new.caller, self.root.next_ix, new.definition, new.start, self.context.now);
        let ix = self.root.insert(Token { state: State::Instance(Box::new(instance)), variables, ..token });

        self.effects.instances.push(self.root.record(self.context.catalog, ix));
        if let Some(user) = &new.user {
            self.add_participant(ix, user);
        }
        self.add_first_viewers(ix);
        self.root.note_first_title(&self.context.catalog[new.definition], ix);
        self.keep_files(&new.values);
        let mut detail = None;
        if new.user.is_some() || !new.values.is_empty() {
            detail = Some(Box::new(Detail { user: new.user, values: new.values, ..Detail::default() }));
        }
        self.record(ix, EventKind::InstanceStarted, detail);
        let state = match new.received {
            Some(values) => State::Received(values.into()),
            None => State::Moving,
        };
        self.spawn_start(ix, new.start, state);
        ix
    }

    fn spawn_start(&mut self, scope: TokenIx, start: NodeIx, state: State) {
        let step = if matches!(state, State::Received(_)) { Step::Receive } else { Step::Enter };
        self.spawn(Token { state, ..self.new_token_in(scope, start) }, step);
    }

    pub(super) fn call(&mut self, ix: TokenIx, process: &str) -> Outcome {
        let limit = self.context.limits.call_depth;
        if self.root.instance_of(ix).depth >= limit {
            return Err(Failure::new(
                IncidentKind::Limit,
                format!("calls are nested {limit} deep, which is the limit"),
            ));
        }
        let refused = |error: crate::Error| {
            Failure::new(IncidentKind::Call, format!("cannot call `{process}`: {}", error.message()))
        };
        let definition = self.context.catalog.latest_as_of(process, self.root.catalog_size).map_err(refused)?;
        let child = &self.context.catalog[definition];
        let input = self.values_for_child(ix, |name| !child.strict || find(&child.top.variables, name).is_some())?;
        let (start, values) = called_values(self.context, child, input).map_err(refused)?;
        let initial = size::of_variables(&self.context.catalog[definition].top.variables);
        self.check_room(2 * size::TOKEN + initial + size::of_variables(&values), 0)?;
        self.set_state(ix, State::Calling);
        self.open_instance(NewInstance {
            caller: ix,
            definition,
            start,
            key: None,
            user: None,
            values,
            received: None,
        });
        Ok(None)
    }

    pub(super) fn open_scope(&mut self, ix: TokenIx, scope: &Scope) -> Outcome {
        let Some(&start) = scope.start.as_ref().or(scope.triggered_starts.first()) else {
            return Ok(Some(Step::Finish));
        };
        // An event subprocess hands what it received on to its start.
        let state = self.set_state(ix, State::Scope);
        self.spawn_start(ix, start, state);
        Ok(None)
    }

    pub(super) fn terminate(&mut self, ix: TokenIx) -> Outcome {
        let note = self.note(ix, &[])?;
        self.record_completion(ix, note);
        let Token { parent: scope, node, .. } = self.root.remove(ix);
        self.cancel_held(scope);
        self.complete_scope(scope, node);
        Ok(None)
    }

    /// A token has nowhere further to go.
    pub(super) fn consume(&mut self, ix: TokenIx) {
        let Token { parent: scope, node, .. } = self.root.remove(ix);
        // Its last write may start an event subprocess.
        self.test_conditions();
        if self.root.get(scope).is_some_and(|scope| scope.held == 0) {
            self.complete_scope(scope, node);
        }
    }

    /// `last` is the node where its last token was.
    pub(super) fn complete_scope(&mut self, ix: TokenIx, last: NodeIx) {
        if self.root[ix].state.standing() == Standing::Undoing {
            return self.queue.push_back((ix, Step::Undo));
        }
        self.disarm_event_subprocesses(ix);
        if self.root[ix].as_instance().is_none() {
            return self.resume(ix, Step::Finish);
        }
        let caller = self.root[ix].parent;
        if caller != NO_PARENT {
            if let Some(dialect) = self.definition(caller).dialect {
                self.return_from_child(caller, ix, dialect);
            } else {
                // The call's `output` sees the child's variables in front of the caller's.
                for (name, value) in self.root[ix].variables.clone() {
                    self.root.declare(caller, &name, value);
                }
            }
            self.resume(caller, Step::Finish);
        }
        let last = &self.definition(ix)[last];
        let outcome = last.kind.ending().map(|_| last.id.clone());
        self.end_instance(ix, Status::Completed, None, outcome);
    }

    pub fn end_instance(&mut self, ix: TokenIx, status: Status, user: Option<Name>, outcome: Option<Name>) {
        self.add_named_viewers(ix);
        let event =
            if status == Status::Completed { EventKind::InstanceCompleted } else { EventKind::InstanceCancelled };
        self.record(ix, event, user.map(|user| Box::new(Detail { user: Some(user), ..Detail::default() })));
        self.disarm(ix);
        self.drop_records(ix);
        let running = self.root.record(self.context.catalog, ix);
        let Token { variables, size, .. } = self.root.remove(ix);
        self.effect_bytes += size;
        self.effects.instances.pop_if(|last| last.id == running.id);
        self.effects.instances.push(InstanceRecord {
            status,
            ended_at: Some(self.context.now),
            outcome,
            variables,
            ..running
        });
    }

    /// Cancels every token that this one holds.
    pub fn cancel_held(&mut self, ix: TokenIx) {
        for child in self.root.held(ix).collect::<Vec<_>>() {
            self.cancel(child);
        }
    }

    pub(super) fn cancel(&mut self, top: TokenIx) {
        match self.root[top].state {
            State::Completed(_) => {}
            State::Undoing(_) => self.interrupt_undoing(top),
            _ => self.remove_cancelled(top),
        }
    }

    /// Removes a token with all that it holds, innermost first.
    pub(super) fn remove_cancelled(&mut self, top: TokenIx) {
        if self.root[top].as_instance().is_none() {
            self.recheck_inclusive_joins(self.root[top].parent, self.definition(top), self.node(top).parent);
        }
        for ix in self.root.subtree(top).into_iter().rev() {
            match &self.root[ix].state {
                State::Armed(_) | State::Completed(_) => {}
                State::Undoing(_) => self.wake_throwers(ix),
                State::Instance(_) => {
                    self.end_instance(ix, Status::Cancelled, None, None);
                    continue;
                }
                // Other engines pass on nothing of a loop that is interrupted.
                State::Loop(_) if self.definition(ix).dialect.is_some() => {}
                State::Loop(_) => self.write_results(ix),
                State::Task(task) => {
                    let detail = Detail { task: Some(task.id), ..Detail::default() };
                    self.record_with(ix, EventKind::NodeCancelled, detail);
                    self.keep_assignee_as_participant(ix);
                }
                State::Moving
                | State::Received(_)
                | State::Scope
                | State::Calling
                | State::Join
                | State::Job(_)
                | State::Compensating { .. }
                | State::Awaiting => self.record(ix, EventKind::NodeCancelled, None),
            }
            self.root.remove(ix);
        }
    }
}
