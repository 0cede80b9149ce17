//! Reading history. It is kept for each root, so a child's is picked out of its root's.

use std::collections::{HashMap, HashSet};

use tokenway_core::{Catalog, Entry, EventKind, InstanceId, Variables};
use tokenway_script::Name;

use super::Engine;
use crate::errors::Result;
use crate::request::HistoryQuery;
use crate::store::HistoryPart;
use crate::view::{self, Event};

/// How many entries are read at a time.
const BATCH: usize = 1024;
const FIRST_BATCH: usize = 64;

impl Engine {
    /// What has happened in an instance and its children, oldest first. A participant gets no values or
    /// incident texts.
    pub fn history(&self, query: impl Into<HistoryQuery>) -> Result<Vec<Event>> {
        let query: HistoryQuery = query.into();
        let instance = query.instance;
        if self.viewer()?.is_some() {
            self.inspect(instance, |_, _, _| ())?;
        }
        let root = self.record(instance)?.root;
        let family = if root == instance { None } else { Some(self.descendants(root, instance)?) };
        let limit = query.limit.unwrap_or(usize::MAX);
        let mut events = Vec::new();
        let mut budget = self.list_budget("events");
        let deployments = self.runtime.deployments()?;
        let mut processes = HashMap::new();
        let (after, before) = (query.after.unwrap_or(0), query.before.unwrap_or(u64::MAX));
        let mut collect = |sequence: u64, entry: &Entry| {
            if events.len() < limit && family.as_ref().is_none_or(|family| family.contains(&entry.instance)) {
                let (process, version) = self.process_of(entry, &mut processes)?;
                let name = node_name(&deployments.catalog, &process, version, entry);
                events.push(budget.admit(view::event(root, sequence, version, name, entry, self.caller.privileged))?);
            }
            Ok(events.len() < limit)
        };
        if query.newest_first {
            self.read_history_backwards(root, instance, after, before, collect)?;
        } else {
            let mut sequence = after;
            self.read_history(root, after, |entry| {
                sequence += 1;
                Ok(sequence < before && collect(sequence, entry)?)
            })?;
        }
        Ok(events)
    }

    /// Shows a root's entries between two sequence numbers to `visit`, newest first, for as long as it wants more.
    /// It goes no further back than the start of `instance`.
    pub(super) fn read_history_backwards(
        &self,
        root: InstanceId,
        instance: InstanceId,
        after: u64,
        before: u64,
        mut visit: impl FnMut(u64, &Entry) -> Result<bool>,
    ) -> Result<()> {
        let store = &self.runtime.store;
        let mut end = store.history_length(root)?.min(before.saturating_sub(1));
        // Most readers want only a few.
        let mut batch = FIRST_BATCH;
        while end > after {
            let skip = end.saturating_sub(batch as u64).max(after);
            let part = HistoryPart { root, skip, limit: (end - skip) as usize, newest_first: true };
            let wants_more = store.visit_history(part, &mut |sequence, entry| {
                let is_start = entry.instance == instance && entry.event == EventKind::InstanceStarted;
                Ok(visit(sequence, entry)? && !is_start)
            })?;
            if !wants_more {
                break;
            }
            end = skip;
            batch = BATCH;
        }
        Ok(())
    }

    /// The process and version that an event happened in. One that schema 1 stored names no version, and gets the
    /// one that its instance started on. `known` saves asking twice.
    pub(super) fn process_of(
        &self,
        entry: &Entry,
        known: &mut HashMap<InstanceId, (Name, u32)>,
    ) -> Result<(Name, u32)> {
        let (process, version) = match known.get(&entry.instance) {
            Some(found) if entry.version != 0 || found.1 != 0 => found.clone(),
            _ => {
                let record = self.record(entry.instance)?;
                // It takes a search through the history, so it stays 0 until an event needs it.
                let mut first = 0;
                if entry.version == 0 {
                    first = self.earlier_versions(&record)?.first().copied().unwrap_or(record.version);
                }
                known.insert(entry.instance, (record.process.clone(), first));
                (record.process, first)
            }
        };
        Ok((process, if entry.version == 0 { version } else { entry.version }))
    }

    /// The values that retries gave before the upgrade to schema 2.
    pub(super) fn retried_under_schema_1(&self, root: InstanceId) -> Result<Variables> {
        let mut given = Vec::new();
        self.read_history(root, 0, |entry| {
            let is_from_schema_1 = entry.version == 0;
            if is_from_schema_1
                && entry.event == EventKind::IncidentRetried
                && let Some(detail) = &entry.detail
            {
                given.extend(detail.values.iter().cloned());
            }
            Ok(is_from_schema_1)
        })?;
        Ok(given)
    }

    /// Shows a root's entries after the first `skip` to `visit`, for as long as it wants more.
    pub(super) fn read_history(
        &self,
        root: InstanceId,
        mut skip: u64,
        mut visit: impl FnMut(&Entry) -> Result<bool>,
    ) -> Result<()> {
        loop {
            let mut seen = 0;
            let part = HistoryPart { root, skip, limit: BATCH, newest_first: false };
            let wants_more = self.runtime.store.visit_history(part, &mut |_, entry| {
                seen += 1;
                visit(entry)
            })?;
            if !wants_more || seen < BATCH {
                return Ok(());
            }
            skip += BATCH as u64;
        }
    }

    /// An instance and all that it called.
    fn descendants(&self, root: InstanceId, top: InstanceId) -> Result<HashSet<InstanceId>> {
        let mut children: HashMap<InstanceId, Vec<InstanceId>> = HashMap::new();
        for (child, parent) in self.runtime.store.children(root)? {
            children.entry(parent).or_default().push(child);
        }
        let mut found = HashSet::new();
        let mut stack = vec![top];
        while let Some(instance) = stack.pop() {
            found.insert(instance);
            stack.extend(children.remove(&instance).unwrap_or_default());
        }
        Ok(found)
    }
}

/// What people call an event's node, if its process can be read.
pub(super) fn node_name(catalog: &Catalog, process: &str, version: u32, entry: &Entry) -> Option<String> {
    let id = entry.node.as_ref()?;
    let definition = &catalog[catalog.version(process, version).ok()?];
    Some(view::readable_name(definition, definition.find(id)?))
}
