//! Which nodes and flows tokens have reached, worked out from history.

use std::collections::{BTreeMap, HashMap, HashSet};

use tokenway_core::{Catalog, DefIx, Entry, EventKind, records_flows};
use tokenway_model::{Definition, FlowIx, NodeIx};

use super::Engine;
use crate::errors::Result;
use crate::request::InstanceQuery;
use crate::view::Coverage;

/// The nodes and flows of one process that tokens have reached.
#[derive(Default)]
struct Reached {
    nodes: HashSet<NodeIx>,
    flows: HashSet<FlowIx>,
}

impl Reached {
    fn follow(&mut self, definition: &Definition, entry: &Entry) {
        let Some(ix) = entry.node.as_deref().and_then(|id| definition.find(id)) else { return };
        self.nodes.insert(ix);
        self.nodes.extend(definition[ix].parent);
        for flow in flows_taken(definition, ix, entry) {
            self.flows.insert(flow);
            self.nodes.insert(definition[flow].to);
        }
    }
}

/// The flows that a token took, going by one event of the node that it left.
pub(super) fn flows_taken(definition: &Definition, ix: NodeIx, entry: &Entry) -> Vec<FlowIx> {
    let node = &definition[ix];
    if entry.event == EventKind::NodeCompleted && !records_flows(definition, node) {
        return node.outgoing.clone();
    }
    let Some(named) = entry.detail.as_ref().and_then(|detail| detail.flow.as_ref()) else { return Vec::new() };
    node.outgoing.iter().copied().filter(|&flow| definition[flow].id == *named).collect()
}

impl Engine {
    /// For the latest version of each process, the nodes and flows that no instance has reached.
    ///
    /// It reads all history, so it is meant for tests. For the operator.
    pub fn coverage(&self) -> Result<Vec<Coverage>> {
        self.require_operator("see coverage")?;
        let store = &self.runtime.store;
        let records = store.instances(&InstanceQuery::new(), None)?;
        let catalog = &self.runtime.deployments()?.catalog;
        let mut by_process = BTreeMap::new();
        for key in catalog.keys() {
            by_process.insert(catalog.latest(key)?, Reached::default());
        }
        let by_id: HashMap<_, _> = records.iter().map(|record| (record.id, record)).collect();
        for root in records.iter().filter(|record| record.parent.is_none()) {
            for entry in store.history(root.id, 0, usize::MAX)? {
                let Some(record) = by_id.get(&entry.instance) else { continue };
                let version = if entry.version == 0 { record.version } else { entry.version };
                let definition = catalog.version(&record.process, version)?;
                if let Some(reached) = by_process.get_mut(&definition) {
                    reached.follow(&catalog[definition], &entry);
                }
            }
        }
        Ok(by_process.iter().map(|(&definition, reached)| missed(catalog, definition, reached)).collect())
    }
}

fn missed(catalog: &Catalog, ix: DefIx, reached: &Reached) -> Coverage {
    let definition = &catalog[ix];
    let nodes = (0..).zip(&definition.nodes).filter(|(place, _)| !reached.nodes.contains(&NodeIx(*place)));
    let flows = (0..).zip(&definition.flows).filter(|(place, _)| !reached.flows.contains(&FlowIx(*place)));
    Coverage {
        process: definition.key.to_string(),
        version: catalog.deployed(ix).version,
        missed_nodes: nodes.map(|(_, node)| node.id.to_string()).collect(),
        missed_flows: flows.map(|(_, flow)| flow.id.to_string()).collect(),
    }
}
