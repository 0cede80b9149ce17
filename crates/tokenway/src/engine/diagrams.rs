//! Diagrams of deployed processes and of instances.

use std::collections::HashMap;

use tokenway_core::{DefIx, InstanceId, Root, TokenIx};
use tokenway_draw::Overlay;

use super::Engine;
use super::coverage::Trail;
use crate::diagram::{Diagram, diagrams};
use crate::errors::Result;

/// Running children that are drawn along with an instance. Any other can be drawn by its own id.
const CHILDREN: usize = 20;
/// How many of the latest events the path taken is drawn from.
const TRAIL_EVENTS: usize = 5000;

impl Engine {
    /// Draws the latest version of a process: its top level, then each subprocess.
    pub fn draw_process(&self, key: &str) -> Result<Vec<Diagram>> {
        self.viewer()?;
        let catalog = &self.runtime.deployments()?.catalog;
        diagrams(&catalog[catalog.latest(key)?], None, &Overlay::default())
    }

    /// Draws an instance with its tokens, incidents and the path taken so far, but no values: its top level, its
    /// subprocesses, and then those of its first 20 running children. For its participants too.
    ///
    /// The path is that of the latest 5,000 events.
    pub fn draw(&self, id: InstanceId) -> Result<Vec<Diagram>> {
        let running = self.inspect(id, |_, root, top| running_pictures(root, top))?;
        let record = self.record(id)?;
        let catalog = &self.runtime.deployments()?.catalog;
        let mut pictures = match running {
            Some(pictures) => pictures,
            None => vec![Picture::new(id, catalog.version(&record.process, record.version)?)],
        };
        let mut followed = 0;
        self.read_history_backwards(record.root, id, 0, u64::MAX, |_, entry| {
            let picture = pictures.iter_mut().find(|picture| picture.instance == entry.instance);
            // What the rest of its root has done since is not a child's own history.
            if picture.is_some() || id == record.root {
                followed += 1;
            }
            if let Some(picture) = picture {
                picture.trail.follow(&catalog[picture.definition], entry);
            }
            Ok(followed < TRAIL_EVENTS)
        })?;
        let mut drawn = Vec::new();
        for Picture { instance, definition, overlay, trail } in pictures {
            let overlay = Overlay { nodes_taken: trail.nodes, flows_taken: trail.flows, ..overlay };
            drawn.extend(diagrams(&catalog[definition], Some(instance), &overlay)?);
        }
        Ok(drawn)
    }
}

/// What is drawn on the diagrams of one instance.
struct Picture {
    instance: InstanceId,
    definition: DefIx,
    overlay: Overlay,
    trail: Trail,
}

impl Picture {
    fn new(instance: InstanceId, definition: DefIx) -> Self {
        Self { instance, definition, overlay: Overlay::default(), trail: Trail::default() }
    }
}

/// The tokens and incidents of an instance and its children. Each counts at its node, and at the subprocesses and
/// calls around it.
fn running_pictures(root: &Root, top: TokenIx) -> Vec<Picture> {
    let tokens = root.subtree(top);
    let mut pictures = Vec::new();
    let mut places = HashMap::new();
    for &ix in &tokens {
        if let Some(instance) = root[ix].as_instance()
            && pictures.len() <= CHILDREN
        {
            places.insert(ix, pictures.len());
            pictures.push(Picture::new(instance.id, root[ix].definition));
        }
    }
    for &innermost in tokens.iter().filter(|&&ix| root[ix].is_innermost()) {
        for (ix, token) in root.lineage(innermost) {
            let is_drawn = ix == innermost || token.is_path_step();
            if is_drawn && let Some(&place) = places.get(&token.instance) {
                let overlay = &mut pictures[place].overlay;
                *overlay.tokens.entry(token.node).or_default() += 1;
                if root[innermost].incident.is_some() {
                    overlay.incidents.insert(token.node);
                }
            }
        }
    }
    pictures
}
