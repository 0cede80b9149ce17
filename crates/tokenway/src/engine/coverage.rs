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
pub(super) struct Trail {
    pub nodes: HashSet<NodeIx>,
    pub flows: HashSet<FlowIx>,
}

impl Trail {
    pub fn follow(&mut self, definition: &Definition, entry: &Entry) {
        let Some(ix) = entry.node.as_deref().and_then(|id| definition.find(id)) else { return };
        let node = &definition[ix];
        let named = entry.detail.as_ref().and_then(|detail| detail.flow.as_ref());
        let all_taken = entry.event == EventKind::NodeCompleted && !records_flows(definition, node);
        self.nodes.insert(ix);
        for &flow in &node.outgoing {
            if all_taken || Some(&definition[flow].id) == named {
                self.flows.insert(flow);
                self.nodes.insert(definition[flow].to);
            }
        }
        self.nodes.extend(node.parent);
    }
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
        let mut trails = BTreeMap::new();
        for key in catalog.keys() {
            trails.insert(catalog.latest(key)?, Trail::default());
        }
        let mut definitions = HashMap::new();
        for record in &records {
            definitions.insert(record.id, catalog.version(&record.process, record.version)?);
        }
        for root in records.iter().filter(|record| record.parent.is_none()) {
            for entry in store.history(root.id, 0, usize::MAX)? {
                if let Some(definition) = definitions.get(&entry.instance)
                    && let Some(trail) = trails.get_mut(definition)
                {
                    trail.follow(&catalog[*definition], &entry);
                }
            }
        }
        Ok(trails.iter().map(|(&definition, trail)| missed(catalog, definition, trail)).collect())
    }
}

fn missed(catalog: &Catalog, ix: DefIx, trail: &Trail) -> Coverage {
    let definition = &catalog[ix];
    let nodes = (0..).zip(&definition.nodes).filter(|(place, _)| !trail.nodes.contains(&NodeIx(*place)));
    let flows = (0..).zip(&definition.flows).filter(|(place, _)| !trail.flows.contains(&FlowIx(*place)));
    Coverage {
        process: definition.key.to_string(),
        version: catalog.deployed(ix).version,
        missed_nodes: nodes.map(|(_, node)| node.id.to_string()).collect(),
        missed_flows: flows.map(|(_, flow)| flow.id.to_string()).collect(),
    }
}
