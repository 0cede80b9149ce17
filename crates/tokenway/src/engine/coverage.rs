//! Which nodes and flows tokens have reached, worked out from history.

use std::collections::{BTreeMap, HashMap, HashSet};

use tokenway_core::{Entry, records_flows};
use tokenway_model::{Definition, FlowIx, NodeIx};

use super::Engine;
use crate::{Coverage, EventKind, InstanceQuery, Result};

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
        for &flow in node.outgoing.iter().filter(|&&flow| all_taken || Some(&definition[flow].id) == named) {
            self.flows.insert(flow);
            self.nodes.insert(definition[flow].to);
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
        let records = self.shared.store.instances(&InstanceQuery::new(), None)?;
        let known = self.known()?;
        let mut trails = BTreeMap::new();
        for key in known.catalog.keys() {
            trails.insert(known.catalog.latest(key)?, Trail::default());
        }
        let versions =
            records.iter().map(|record| Ok((record.id, known.catalog.version(&record.process, record.version)?)));
        let versions = versions.collect::<Result<HashMap<_, _>>>()?;
        for record in records.iter().filter(|record| record.parent.is_none()) {
            for entry in self.shared.store.history(record.id, 0, usize::MAX)? {
                if let Some((&ix, trail)) = versions.get(&entry.instance).and_then(|ix| Some((ix, trails.get_mut(ix)?)))
                {
                    trail.follow(&known.catalog[ix], &entry);
                }
            }
        }
        let report = |(ix, trail): (_, Trail)| {
            let definition: &Definition = &known.catalog[ix];
            let nodes = (0..).zip(&definition.nodes).filter(|(place, _)| !trail.nodes.contains(&NodeIx(*place)));
            let flows = (0..).zip(&definition.flows).filter(|(place, _)| !trail.flows.contains(&FlowIx(*place)));
            Coverage {
                process: definition.key.to_string(),
                version: known.catalog.deployed(ix).version,
                missed_nodes: nodes.map(|(_, node)| node.id.to_string()).collect(),
                missed_flows: flows.map(|(_, flow)| flow.id.to_string()).collect(),
            }
        };
        Ok(trails.into_iter().map(report).collect())
    }
}
