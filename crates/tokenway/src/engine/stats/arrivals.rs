//! When a token came to the node that it completes. The history says so only for tasks and jobs; for other nodes it is
//! when the node before was completed.

use std::collections::HashMap;

use tokenway_core::{Entry, EventKind, TaskId};
use tokenway_model::{Definition, Node};
use tokenway_script::{Name, Timestamp};

/// Follows the history of one instance.
#[derive(Default)]
pub(super) struct Arrivals {
    opened: HashMap<Work, Timestamp>,
    /// The node that each token last completed, and when.
    by_token: HashMap<u32, (Name, Timestamp)>,
    /// When each node was last completed, by any token.
    by_node: HashMap<Name, Timestamp>,
}

#[derive(PartialEq, Eq, Hash)]
enum Work {
    Task(TaskId),
    /// By its node too, since schema 1 stored no tokens.
    Job(u32, Name),
}

impl Arrivals {
    /// For an event that completes a node, gives the time of the token's arrival there.
    pub fn follow(&mut self, definition: Option<&Definition>, entry: &Entry) -> Option<Timestamp> {
        let id = entry.node.as_ref()?;
        let task = entry.detail.as_ref().and_then(|detail| detail.task);
        let work = task.map_or_else(|| Work::Job(entry.token, id.clone()), Work::Task);
        match entry.event {
            // A job that is retried after an incident is created again, but has waited all along.
            EventKind::TaskCreated | EventKind::JobCreated => {
                self.opened.entry(work).or_insert(entry.at);
                None
            }
            EventKind::NodeCancelled => {
                self.opened.remove(&work);
                self.by_token.remove(&entry.token);
                None
            }
            EventKind::NodeCompleted => {
                let node = definition.and_then(|definition| Some((definition, &definition[definition.find(id)?])));
                let opened = self.opened.remove(&work);
                let arrival =
                    opened.or_else(|| node.and_then(|(definition, node)| self.left_for(definition, node, entry)));
                self.by_node.insert(id.clone(), entry.at);
                let goes_on = node.is_some_and(|(_, node)| !node.outgoing.is_empty() && !node.loops());
                if goes_on && entry.token != 0 {
                    self.by_token.insert(entry.token, (id.clone(), entry.at));
                } else {
                    self.by_token.remove(&entry.token);
                }
                Some(arrival.unwrap_or(entry.at))
            }
            _ => None,
        }
    }

    fn left_for(&self, definition: &Definition, node: &Node, entry: &Entry) -> Option<Timestamp> {
        let mut before: Vec<&Name> = node.incoming.iter().map(|&flow| &definition[definition[flow].from].id).collect();
        if let Some((last, at)) = self.by_token.get(&entry.token)
            && before.contains(&last)
        {
            return Some(*at);
        }
        // The token is new: a branch of a split, an item of a loop, or an event subprocess.
        if node.activity.repeat.is_some() || node.activity.each.as_ref().is_some_and(|each| each.sequential) {
            before.push(&node.id);
        }
        if let Some(inside) = node.kind.inside() {
            before.extend(inside.triggered_starts.iter().map(|&start| &definition[start].id));
        }
        before.into_iter().filter_map(|id| self.by_node.get(id)).max().copied()
    }
}
