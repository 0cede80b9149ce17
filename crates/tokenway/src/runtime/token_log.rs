//! Tells `tracing` what tokens did: one event for each event in the history.
//!
//! Logs are read more widely than instances, so nothing that can come from a variable is written: no values, no
//! incident texts, and no users.

use std::collections::HashMap;

use tokenway_core::{Catalog, Effects, EventKind, InstanceId, Root, TokenId};
use tokenway_script::Name;
use tracing::Level;

const TARGET: &str = "tokenway::tokens";

/// Made before a commit, which uses up the effects, and written only if the commit succeeds.
pub(super) struct TokenLog(Vec<Move>);

struct Move {
    event: EventKind,
    instance: InstanceId,
    process: Option<Name>,
    version: u32,
    node: Option<Name>,
    token: Option<TokenId>,
    flow: Option<Name>,
}

impl TokenLog {
    /// `running` gives the processes of the instances that the command neither started nor ended, and is read only
    /// as far as needed. If no subscriber listens, the log is empty.
    pub fn new(root: InstanceId, effects: &Effects, mut running: impl Iterator<Item = (InstanceId, Name)>) -> Self {
        if !tracing::event_enabled!(target: TARGET, Level::DEBUG) {
            return Self(Vec::new());
        }
        let mut processes: HashMap<_, _> =
            effects.instances.iter().map(|record| (record.id, record.process.clone())).collect();
        let mut moves = Vec::new();
        for entry in &effects.history {
            while !processes.contains_key(&entry.instance)
                && let Some((instance, process)) = running.next()
            {
                processes.insert(instance, process);
            }
            moves.push(Move {
                event: entry.event,
                instance: entry.instance,
                process: processes.get(&entry.instance).cloned(),
                version: entry.version,
                node: entry.node.clone(),
                token: entry.token_id(root),
                flow: entry.detail.as_ref().and_then(|detail| detail.flow.clone()),
            });
        }
        Self(moves)
    }

    pub fn write(self) {
        for Move { event, instance, process, version, node, token, flow } in self.0 {
            tracing::debug!(
                target: TARGET,
                event = event.as_str(),
                %instance,
                process = process.as_deref(),
                version,
                node = node.as_deref(),
                token = token.map(tracing::field::display),
                flow = flow.as_deref(),
            );
        }
    }
}

/// The instances that are running in a root, each with its process's key.
pub(super) fn running_instances(catalog: &Catalog, root: &Root) -> impl Iterator<Item = (InstanceId, Name)> {
    root.tokens()
        .filter_map(|(_, token)| Some((token.as_instance()?.id, catalog.deployed(token.definition).key.clone())))
}
