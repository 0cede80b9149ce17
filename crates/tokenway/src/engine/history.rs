//! Reading history. It is kept for each root, so a child's is picked out of its root's.

use std::collections::{HashMap, HashSet};

use super::Engine;
use crate::{Event, HistoryQuery, InstanceId, Result, view};

/// How many entries are read at a time.
const BATCH: usize = 4096;

impl Engine {
    /// What has happened in an instance and its children, oldest first. A participant gets no values or
    /// incident texts.
    pub fn history(&self, query: impl Into<HistoryQuery>) -> Result<Vec<Event>> {
        let HistoryQuery { instance, limit, after } = query.into();
        if self.viewer()?.is_some() {
            self.inspect(instance, |_, _, _| ())?;
        }
        let root = self.record(instance)?.root;
        let family = (root != instance).then(|| self.descendants(root, instance)).transpose()?;
        let (mut events, mut sequence, limit) = (Vec::new(), after.unwrap_or(0), limit.unwrap_or(usize::MAX));
        while events.len() < limit {
            let wanted = if family.is_some() { BATCH } else { limit - events.len() };
            let entries = self.shared.store.history(root, sequence, wanted)?;
            for entry in &entries {
                sequence += 1;
                if family.as_ref().is_none_or(|family| family.contains(&entry.instance)) {
                    events.push(view::event(sequence, entry, self.caller.privileged));
                }
            }
            if entries.len() < wanted {
                break;
            }
        }
        events.truncate(limit);
        Ok(events)
    }

    /// An instance and all that it called.
    fn descendants(&self, root: InstanceId, top: InstanceId) -> Result<HashSet<InstanceId>> {
        let mut children: HashMap<InstanceId, Vec<InstanceId>> = HashMap::new();
        for (child, parent) in self.shared.store.family(root)? {
            children.entry(parent).or_default().push(child);
        }
        let (mut found, mut stack) = (HashSet::new(), vec![top]);
        while let Some(instance) = stack.pop() {
            found.insert(instance);
            stack.extend(children.remove(&instance).unwrap_or_default());
        }
        Ok(found)
    }
}
