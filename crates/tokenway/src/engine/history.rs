//! Reading history. It is kept for each root, so a child's is picked out of its root's.

use std::collections::{HashMap, HashSet};

use tokenway_core::Entry;

use super::Engine;
use crate::{Event, HistoryQuery, InstanceId, Result, view};

/// How many entries are read at a time.
const BATCH: usize = 1024;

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
        self.read_history(root, sequence, |entry| {
            sequence += 1;
            if events.len() < limit && family.as_ref().is_none_or(|family| family.contains(&entry.instance)) {
                events.push(view::event(sequence, entry, self.caller.privileged));
            }
            events.len() < limit
        })?;
        Ok(events)
    }

    /// Shows a root's entries after the first `skip` to `visit`, for as long as it wants more.
    pub(super) fn read_history(
        &self,
        root: InstanceId,
        mut skip: u64,
        mut visit: impl FnMut(&Entry) -> bool,
    ) -> Result<()> {
        loop {
            let entries = self.shared.store.history(root, skip, BATCH)?;
            if !entries.iter().all(&mut visit) || entries.len() < BATCH {
                return Ok(());
            }
            skip += BATCH as u64;
        }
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
