//! Diagrams of deployed processes and of instances.

use std::collections::HashMap;

use tokenway_core::{DefIx, Root, State, TokenIx};
use tokenway_draw::Overlay;

use super::Engine;
use super::coverage::Trail;
use crate::diagram::diagrams;
use crate::{Diagram, InstanceId, Result};

/// Running children that are drawn along with an instance. Any other can be drawn by its own id.
const CHILDREN: usize = 20;

impl Engine {
    /// Draws the latest version of a process: its top level, then each subprocess.
    pub fn draw_process(&self, key: &str) -> Result<Vec<Diagram>> {
        self.viewer()?;
        let known = self.known()?;
        diagrams(&known.catalog[known.catalog.latest(key)?], None, &Overlay::default())
    }

    /// Draws an instance with its tokens, incidents and the path taken so far, but no values: its top level, its
    /// subprocesses, and then those of its first 20 running children. For its participants too.
    pub fn draw(&self, id: InstanceId) -> Result<Vec<Diagram>> {
        let running = self.inspect(id, |_, root, top| overlays(root, top))?;
        let (record, known) = (self.record(id)?, self.known()?);
        let ended = || Ok(vec![(id, known.catalog.version(&record.process, record.version)?, Overlay::default())]);
        let shown: Vec<(InstanceId, DefIx, Overlay)> = running.map_or_else(ended, Result::<_>::Ok)?;
        let mut trails: HashMap<InstanceId, (DefIx, Trail)> =
            shown.iter().map(|(id, ix, _)| (*id, (*ix, Trail::default()))).collect();
        self.read_history(record.root, 0, |entry| {
            if let Some((ix, trail)) = trails.get_mut(&entry.instance) {
                trail.follow(&known.catalog[*ix], entry);
            }
            true
        })?;
        let draw = |(id, ix, overlay): (InstanceId, DefIx, Overlay)| {
            let Trail { nodes, flows } = trails.remove(&id).map(|(_, trail)| trail).unwrap_or_default();
            diagrams(&known.catalog[ix], Some(id), &Overlay { nodes_taken: nodes, flows_taken: flows, ..overlay })
        };
        Ok(shown.into_iter().map(draw).collect::<Result<Vec<_>>>()?.concat())
    }
}

/// The tokens and incidents of an instance and its children. Each counts at its node, and at the subprocesses and
/// calls around it.
fn overlays(root: &Root, top: TokenIx) -> Vec<(InstanceId, DefIx, Overlay)> {
    let keys = root.subtree(top);
    let instances: Vec<TokenIx> =
        keys.iter().copied().filter(|&key| root[key].as_instance().is_some()).take(1 + CHILDREN).collect();
    let mut overlays: HashMap<TokenIx, Overlay> = instances.iter().map(|&key| (key, Overlay::default())).collect();
    for &key in keys.iter().filter(|&&key| root[key].is_innermost()) {
        let places = root
            .lineage(key)
            .filter(|(found, token)| *found == key || matches!(token.state, State::Scope | State::Calling));
        for (_, token) in places {
            if let Some(overlay) = overlays.get_mut(&token.instance) {
                *overlay.tokens.entry(token.node).or_default() += 1;
                overlay.incidents.extend(root[key].incident.as_ref().map(|_| token.node));
            }
        }
    }
    instances
        .into_iter()
        .map(|key| (root.instance_of(key).id, root[key].definition, overlays.remove(&key).unwrap_or_default()))
        .collect()
}
