//! The stored form of a root: JSON patches, of which the first holds everything.
//!
//! This is a released format. Add only fields that have defaults; anything else needs a migration. Nodes, flows and
//! processes are named by id, never by index.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokenway_model::NodeIx;
use tokenway_script::{Dice, Name, Timestamp, Value};

use crate::root::Touch;
use crate::token::{Instance, Loop, NOBODY};
use crate::variables::put;
use crate::{Armed, Catalog, Incident, InstanceId, Job, Root, State, Task, Token, TokenIx, Variables, find};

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
    Instance { id: InstanceId, process: Name, version: u32, key: Option<Name>, started_by: Option<Name> },
    Moving,
    Scope,
    Calling,
    Loop { items: Arc<[Value]>, results: Vec<Value> },
    Join,
    Task(Box<Task>),
    Job(Box<Job>),
    Awaiting,
    Received(Box<[(Name, Value)]>),
    Armed(Box<Armed>),
}

impl Root {
    /// From now on, remember what changes.
    fn track_changes(&mut self) {
        self.journal = Some(Vec::new());
    }

    /// All of the root.
    pub fn store_whole(&mut self, catalog: &Catalog) -> serde_json::Result<String> {
        self.track_changes();
        let tokens = self.tokens().map(|(key, token)| store_token(catalog, key, token)).collect();
        serde_json::to_string(&Patch { tokens, ..self.empty_patch() })
    }

    /// What has changed since it was last stored or restored.
    pub fn store_changes(&mut self, catalog: &Catalog) -> serde_json::Result<String> {
        let touches: BTreeSet<Touch> = self.journal.replace(Vec::new()).into_iter().flatten().collect();
        let mut patch = self.empty_patch();
        for touch in &touches {
            let (Touch::Token(key) | Touch::Variable(key, _) | Touch::Result(key, _)) = *touch;
            match (touch, self.get(key)) {
                (Touch::Token(_), Some(token)) => patch.tokens.push(store_token(catalog, key, token)),
                (Touch::Token(_), None) => patch.removed.push(key),
                _ if touches.contains(&Touch::Token(key)) => {}
                (Touch::Variable(_, name), Some(token)) => {
                    patch
                        .variables
                        .extend(find(&token.variables, name).map(|value| (key, name.clone(), value.clone())));
                }
                (&Touch::Result(_, index), Some(Token { state: State::Loop(body), .. })) => {
                    patch.results.push((key, index, body.results[index as usize].clone()));
                }
                _ => {}
            }
        }
        serde_json::to_string(&patch)
    }

    fn empty_patch(&self) -> Patch {
        let (catalog_size, dice, next_key) = (self.catalog_size, self.dice.clone(), self.next_key);
        Patch { catalog_size, dice, next_key, tokens: vec![], removed: vec![], variables: vec![], results: vec![] }
    }

    /// Rebuilds a root from its patches, oldest first. The error says what is damaged.
    pub fn restore(id: InstanceId, patches: &[String], catalog: &Catalog) -> Result<Self, String> {
        let (mut tokens, mut latest) = (BTreeMap::new(), None);
        for text in patches {
            let mut patch: Patch = serde_json::from_str(text).map_err(|error| error.to_string())?;
            apply(&mut tokens, &mut patch).ok_or("a change names a token that is not there")?;
            latest = Some(patch);
        }
        let latest = latest.ok_or("it has no state")?;
        let mut root = Self::new(id, latest.catalog_size, latest.dice);
        for (key, stored) in tokens {
            root.next_key = key;
            let token =
                restore_token(&root, catalog, stored).ok_or_else(|| format!("token {key} does not fit its process"))?;
            root.insert(token);
        }
        root.next_key = root.next_key.max(latest.next_key);
        (root.changed_waits, root.maybe_stuck) = (Vec::new(), Vec::new());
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

fn store_token(catalog: &Catalog, key: TokenIx, token: &Token) -> StoredToken {
    let definition = &catalog[token.definition];
    let state = match &token.state {
        State::Instance(instance) => StoredState::Instance {
            id: instance.id,
            process: definition.key.clone(),
            version: catalog.deployed(token.definition).version,
            key: instance.key.clone(),
            started_by: instance.started_by.clone(),
        },
        State::Moving => StoredState::Moving,
        State::Scope => StoredState::Scope,
        State::Calling => StoredState::Calling,
        State::Loop(body) => StoredState::Loop { items: body.items.clone(), results: body.results.clone() },
        State::Join => StoredState::Join,
        State::Task(task) => StoredState::Task(task.clone()),
        State::Job(job) => StoredState::Job(job.clone()),
        State::Awaiting => StoredState::Awaiting,
        State::Received(values) => StoredState::Received(values.clone()),
        State::Armed(armed) => StoredState::Armed(armed.clone()),
    };
    StoredToken {
        key,
        parent: token.parent,
        node: token.as_instance().is_none().then(|| definition[token.node].id.clone()),
        via: token.via.map(|flow| definition[flow].id.clone()),
        index: token.index,
        since: token.since,
        state,
        incident: token.incident.clone(),
        variables: token.variables.clone(),
    }
}

/// A parent's key is below its children's, so it is already in `root`.
fn restore_token(root: &Root, catalog: &Catalog, stored: StoredToken) -> Option<Token> {
    let StoredToken { key, parent, node, via, index, since, state, incident, variables } = stored;
    let holder = root.get(parent);
    let mut place = holder.map(|holder| (holder.instance, holder.definition));
    let state = match state {
        StoredState::Instance { id, process, version, key: business_key, started_by } => {
            place =
                Some((key, catalog.version(&process, version).ok()?)).filter(|_| holder.is_some() || parent == NOBODY);
            let caller = holder.map(|_| root.instance_of(parent));
            State::Instance(Box::new(Instance::new(id, caller, business_key, started_by)))
        }
        StoredState::Moving => State::Moving,
        StoredState::Scope => State::Scope,
        StoredState::Calling => State::Calling,
        StoredState::Loop { items, results } => {
            let result_bytes = results.iter().map(Loop::weight).sum();
            State::Loop(Box::new(Loop { items, results, result_bytes }))
        }
        StoredState::Join => State::Join,
        StoredState::Task(task) => State::Task(task),
        StoredState::Job(job) => State::Job(job),
        StoredState::Awaiting => State::Awaiting,
        StoredState::Received(values) => State::Received(values),
        StoredState::Armed(armed) => State::Armed(armed),
    };
    let (instance, ix) = place?;
    let definition = &catalog[ix];
    let node = if instance == key { NodeIx(0) } else { definition.find(&node?)? };
    let via = match via {
        Some(id) => Some(*definition[node].incoming.iter().find(|&&flow| definition[flow].id == id)?),
        None => None,
    };
    Some(Token { via, index, state, incident, variables, ..Token::new(parent, instance, ix, node, since) })
}
