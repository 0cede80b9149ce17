//! The stored form of a root: JSON patches, of which the first holds everything.
//!
//! This is a released format. Add only fields that have defaults; anything else needs a migration. Nodes, flows and
//! processes are named by id, never by index.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokenway_model::NodeIx;
use tokenway_script::{Dice, Name, Timestamp, Value};

use crate::root::Change;
use crate::state::{Instance, Loop, Record};
use crate::token::NO_PARENT;
use crate::variables::put;
use crate::{Armed, Catalog, Error, Incident, InstanceId, Job, Root, State, Task, Token, TokenIx, Variables, find};

/// What is damaged in a stored root.
#[derive(Debug, thiserror::Error)]
pub enum RestoreError {
    #[error("{0}")]
    Json(#[from] serde_json::Error),
    #[error("it has no state")]
    Empty,
    #[error("a change names a token that is not there")]
    MissingToken,
    #[error("token {0} does not fit its process")]
    Misfit(TokenIx),
    #[error("the process of token {token} cannot be loaded: {source}")]
    Process { token: TokenIx, source: Error },
}

#[derive(Serialize, Deserialize)]
struct Patch {
    catalog_size: u32,
    dice: Dice,
    next_key: TokenIx,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tokens: Vec<StoredToken>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    removed: Vec<TokenIx>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    variables: Vec<(TokenIx, Name, Value)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    results: Vec<(TokenIx, u32, Value)>,
}

#[derive(Serialize, Deserialize)]
struct StoredToken {
    key: TokenIx,
    parent: TokenIx,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    node: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    via: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    index: Option<u32>,
    since: Timestamp,
    state: StoredState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    incident: Option<Box<Incident>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    variables: Variables,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredState {
    Instance {
        id: InstanceId,
        process: Name,
        version: u32,
        key: Option<Name>,
        started_by: Option<Name>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        stand_ins: Vec<(Name, Name)>,
    },
    Moving,
    Scope,
    Calling,
    Loop {
        items: Arc<[Value]>,
        results: Vec<Value>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        stand_ins: Vec<(Name, u32)>,
    },
    Join,
    Task(Box<Task>),
    Job(Box<Job>),
    Awaiting,
    Received(Box<[(Name, Value)]>),
    Armed(Box<Armed>),
    Completed(Box<Record>),
    Undoing(Box<Record>),
    Compensating {
        before: TokenIx,
    },
}

impl Root {
    /// From now on, remember what changes.
    fn track_changes(&mut self) {
        self.journal = Some(Vec::new());
    }

    /// All of the root.
    pub fn store_whole(&mut self, catalog: &Catalog) -> serde_json::Result<String> {
        self.track_changes();
        let tokens = self.tokens().map(|(ix, token)| store_token(catalog, ix, token)).collect();
        serde_json::to_string(&Patch { tokens, ..self.empty_patch() })
    }

    /// What has changed since it was last stored or restored.
    pub fn store_changes(&mut self, catalog: &Catalog) -> serde_json::Result<String> {
        let changes: BTreeSet<Change> = self.journal.take().into_iter().flatten().collect();
        self.track_changes();
        let mut patch = self.empty_patch();
        // A token that is stored whole, or removed, takes its parts with it.
        let for_part = |ix: TokenIx| if changes.contains(&Change::Token(ix)) { None } else { self.get(ix) };
        for change in &changes {
            match *change {
                Change::Token(ix) => match self.get(ix) {
                    Some(token) => patch.tokens.push(store_token(catalog, ix, token)),
                    None => patch.removed.push(ix),
                },
                Change::Variable(ix, ref name) => {
                    if let Some(value) = for_part(ix).and_then(|token| find(&token.variables, name)) {
                        patch.variables.push((ix, name.clone(), value.clone()));
                    }
                }
                Change::Result(ix, index) => {
                    if let Some(state) = for_part(ix).and_then(Token::as_loop) {
                        patch.results.push((ix, index, state.results[index as usize].clone()));
                    }
                }
            }
        }
        serde_json::to_string(&patch)
    }

    fn empty_patch(&self) -> Patch {
        Patch {
            catalog_size: self.catalog_size,
            dice: self.dice.clone(),
            next_key: self.next_ix,
            tokens: Vec::new(),
            removed: Vec::new(),
            variables: Vec::new(),
            results: Vec::new(),
        }
    }

    /// Rebuilds a root from its patches, oldest first.
    pub fn restore(id: InstanceId, patches: &[String], catalog: &Catalog) -> Result<Self, RestoreError> {
        let mut tokens = BTreeMap::new();
        let mut latest = None;
        for text in patches {
            let mut patch: Patch = serde_json::from_str(text)?;
            apply(&mut tokens, &mut patch).ok_or(RestoreError::MissingToken)?;
            latest = Some(patch);
        }
        let latest = latest.ok_or(RestoreError::Empty)?;
        let mut root = Self::new(id, latest.catalog_size, latest.dice);
        for (ix, stored) in tokens {
            root.next_ix = ix;
            let token = restore_token(&root, catalog, stored)?;
            if token.as_instance().is_some() {
                root.watch_except(&catalog[token.definition]);
                root.watch_viewers(&catalog[token.definition]);
                root.watch_title(&catalog[token.definition]);
            }
            let (definition, is_trigger) = (&catalog[token.definition], token.armed().is_some());
            root.insert(token);
            if is_trigger {
                root.watch_condition(definition, ix, false);
            }
        }
        if root.has_ended() {
            return Err(RestoreError::Empty);
        }
        root.next_ix = root.next_ix.max(latest.next_key);
        root.changed_waits = Vec::new();
        root.maybe_stuck = Vec::new();
        root.track_changes();
        Ok(root)
    }
}

fn apply(tokens: &mut BTreeMap<TokenIx, StoredToken>, patch: &mut Patch) -> Option<()> {
    tokens.extend(patch.tokens.drain(..).map(|token| (token.key, token)));
    for key in &patch.removed {
        tokens.remove(key);
    }
    for (key, name, value) in patch.variables.drain(..) {
        put(&mut tokens.get_mut(&key)?.variables, &name, value);
    }
    for (key, index, value) in patch.results.drain(..) {
        let StoredState::Loop { results, .. } = &mut tokens.get_mut(&key)?.state else { return None };
        *results.get_mut(index as usize)? = value;
    }
    Some(())
}

fn store_token(catalog: &Catalog, ix: TokenIx, token: &Token) -> StoredToken {
    let definition = &catalog[token.definition];
    let state = match &token.state {
        State::Instance(instance) => StoredState::Instance {
            id: instance.id,
            process: definition.key.clone(),
            version: catalog.deployed(token.definition).version,
            key: instance.key.clone(),
            started_by: instance.started_by.clone(),
            stand_ins: instance.stand_ins.clone(),
        },
        State::Moving => StoredState::Moving,
        State::Scope => StoredState::Scope,
        State::Calling => StoredState::Calling,
        State::Loop(body) => StoredState::Loop {
            items: body.items.clone(),
            results: body.results.clone(),
            stand_ins: body.stand_ins.clone(),
        },
        State::Join => StoredState::Join,
        State::Task(task) => StoredState::Task(task.clone()),
        State::Job(job) => StoredState::Job(job.clone()),
        State::Awaiting => StoredState::Awaiting,
        State::Received(values) => StoredState::Received(values.clone()),
        State::Armed(armed) => StoredState::Armed(armed.clone()),
        State::Completed(record) => StoredState::Completed(record.clone()),
        State::Undoing(record) => StoredState::Undoing(record.clone()),
        State::Compensating { before } => StoredState::Compensating { before: *before },
    };
    StoredToken {
        key: ix,
        parent: token.parent,
        node: token.at_node().map(|node| definition[node].id.clone()),
        via: token.via.map(|flow| definition[flow].id.clone()),
        index: token.index,
        since: token.since,
        state,
        incident: token.incident.clone(),
        variables: token.variables.clone(),
    }
}

/// A parent's index is below its children's, so it is already in `root`.
fn restore_token(root: &Root, catalog: &Catalog, stored: StoredToken) -> Result<Token, RestoreError> {
    let StoredToken { key: ix, parent, node, via, index, since, state, incident, variables } = stored;
    let misfit = || RestoreError::Misfit(ix);
    if parent != NO_PARENT && root.get(parent).is_none() {
        return Err(misfit());
    }
    let token = if let StoredState::Instance { process, version, .. } = &state {
        let definition =
            catalog.version(process, *version).map_err(|source| RestoreError::Process { token: ix, source })?;
        Token::new(parent, ix, definition, NodeIx(0), since)
    } else {
        let Token { instance, definition, .. } = *root.get(parent).ok_or_else(misfit)?;
        let node = node.and_then(|id| catalog[definition].find(&id)).ok_or_else(misfit)?;
        Token::new(parent, instance, definition, node, since)
    };
    let definition = &catalog[token.definition];
    let via = match via {
        Some(id) => {
            Some(*definition[token.node].incoming.iter().find(|&&flow| definition[flow].id == id).ok_or_else(misfit)?)
        }
        None => None,
    };
    Ok(Token { via, index, state: restore_state(root, parent, state), incident, variables, ..token })
}

fn restore_state(root: &Root, parent: TokenIx, state: StoredState) -> State {
    match state {
        StoredState::Instance { id, key, started_by, stand_ins, .. } => {
            let caller = if parent == NO_PARENT { None } else { Some(root.instance_of(parent)) };
            State::Instance(Box::new(Instance { stand_ins, ..Instance::new(id, caller, key, started_by) }))
        }
        StoredState::Moving => State::Moving,
        StoredState::Scope => State::Scope,
        StoredState::Calling => State::Calling,
        StoredState::Loop { items, results, stand_ins } => {
            let result_bytes = results.iter().map(Loop::json_size).sum();
            State::Loop(Box::new(Loop { items, results, result_bytes, stand_ins, tally: None }))
        }
        StoredState::Join => State::Join,
        StoredState::Task(task) => State::Task(task),
        StoredState::Job(job) => State::Job(job),
        StoredState::Awaiting => State::Awaiting,
        StoredState::Received(values) => State::Received(values),
        StoredState::Armed(armed) => State::Armed(armed),
        StoredState::Completed(record) => State::Completed(record),
        StoredState::Undoing(record) => State::Undoing(record),
        StoredState::Compensating { before } => State::Compensating { before },
    }
}
