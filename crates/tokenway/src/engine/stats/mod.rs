//! Counting and measuring the instances of a process, in one pass over their records, histories and tokens.

mod arrivals;
mod histogram;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use tokenway_core::{Catalog, ErrorCode, InstanceId, InstanceRecord, Status};
use tokenway_model::Definition;
use tokenway_script::Name;

use self::arrivals::Arrivals;
use self::histogram::Histogram;
use super::Engine;
use super::instance_lists::passes;
use crate::errors::Result;
use crate::request::{InstanceQuery, StatsQuery};
use crate::runtime::unless_unreadable;
use crate::view::{Durations, NodeStats, Stats};

#[derive(Default)]
struct Totals {
    stats: Stats,
    durations: Histogram,
    nodes: BTreeMap<Name, NodeTotals>,
}

#[derive(Default)]
struct NodeTotals {
    durations: Histogram,
    waiting: u64,
    time: Duration,
}

/// The instances of one root that are counted, with the version of each.
type Family = HashMap<InstanceId, u32>;

impl Engine {
    /// How many instances of a process run and have ended, how long they took, and where work waits. For the operator.
    ///
    /// It reads the history of each instance once. What has been purged does not count.
    pub fn stats(&self, query: StatsQuery) -> Result<Stats> {
        self.require_operator("see statistics")?;
        let StatsQuery { process, since } = query;
        let catalog = &self.runtime.deployments()?.catalog;
        let latest = &catalog[catalog.latest(&process)?];
        let wanted = InstanceQuery { since, ..InstanceQuery::new().process(&process) };
        let mut totals = Totals::default();
        // The children of one root share its history, so all are measured when the first is met.
        let mut measured = HashSet::new();
        self.scan_instances(&wanted, None, |record| {
            totals.count(&record);
            if measured.remove(&record.id) {
                return Ok(true);
            }
            let mut family = Family::from([(record.id, record.version)]);
            let mut is_running = record.status == Status::Running;
            if record.parent.is_some() {
                for (child, _) in self.runtime.store.children(record.root)? {
                    if child > record.id
                        && !measured.contains(&child)
                        && let Some(sibling) = self.runtime.store.instance(child)?
                        && passes(&wanted, &sibling)
                    {
                        is_running |= sibling.status == Status::Running;
                        family.insert(child, sibling.version);
                        measured.insert(child);
                    }
                }
            }
            self.measure_history(catalog, &record, &family, &mut totals)?;
            if is_running {
                self.count_waiting(record.root, &family, &mut totals)?;
            }
            Ok(true)
        })?;
        Ok(totals.into_stats(latest))
    }

    fn measure_history(
        &self,
        catalog: &Catalog,
        first: &InstanceRecord,
        family: &Family,
        totals: &mut Totals,
    ) -> Result<()> {
        let mut arrivals: HashMap<InstanceId, Arrivals> = HashMap::new();
        let read = self.read_history(first.root, 0, |entry| {
            let Some(&own_version) = family.get(&entry.instance) else { return Ok(true) };
            let version = if entry.version == 0 { own_version } else { entry.version };
            let definition = catalog.version(&first.process, version).ok().map(|ix| &catalog[ix]);
            if let Some(arrival) = arrivals.entry(entry.instance).or_default().follow(definition, entry)
                && let Some(node) = &entry.node
            {
                let (node, spent) = (totals.nodes.entry(node.clone()).or_default(), entry.at.duration_since(arrival));
                node.durations.add(spent);
                node.time = node.time.saturating_add(spent);
            }
            Ok(true)
        });
        match read {
            // It was purged meanwhile.
            Err(error) if error.code() == ErrorCode::NotFound => Ok(()),
            read => read,
        }
    }

    fn count_waiting(&self, root: InstanceId, family: &Family, totals: &mut Totals) -> Result<()> {
        let counted = self.runtime.read(root, |context, root| {
            let Some(root) = root else { return Ok(()) };
            for (ix, token) in root.tokens() {
                if (token.is_innermost() || token.is_path_step()) && family.contains_key(&root.instance_of(ix).id) {
                    let id = &context.catalog[token.definition][token.node].id;
                    let node = totals.nodes.entry(id.clone()).or_default();
                    node.waiting += 1;
                    node.time = node.time.saturating_add(context.now.duration_since(token.since));
                }
            }
            Ok(())
        });
        unless_unreadable(counted).map(drop)
    }
}

impl Totals {
    fn count(&mut self, record: &InstanceRecord) {
        match record.status {
            Status::Running => self.stats.running += 1,
            Status::Completed => {
                self.stats.completed += 1;
                if let Some(ended) = record.ended_at {
                    self.durations.add(ended.duration_since(record.started_at));
                }
            }
            _ => self.stats.cancelled += 1,
        }
        if let Some(outcome) = &record.outcome {
            *self.stats.outcomes.entry(outcome.to_string()).or_default() += 1;
        }
    }

    fn into_stats(mut self, latest: &Definition) -> Stats {
        let mut nodes = Vec::new();
        for node in &latest.nodes {
            nodes.push(self.nodes.remove(&node.id).unwrap_or_default().into_stats(&node.id));
        }
        nodes.extend(self.nodes.into_iter().map(|(id, totals)| totals.into_stats(&id)));
        Stats { duration: self.durations.durations(), nodes, process: latest.key.to_string(), ..self.stats }
    }
}

impl NodeTotals {
    fn into_stats(self, id: &str) -> NodeStats {
        let Durations { median, p90 } = self.durations.durations();
        let completed = self.durations.count;
        NodeStats { node: id.to_owned(), completed, waiting: self.waiting, median, p90, total: self.time }
    }
}
