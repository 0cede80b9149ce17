//! Listing open incidents, and retrying many together.

use tokenway_core::{Command, Context, Effects, ErrorCode, FieldError, IncidentId, InstanceId};
use tokenway_core::{Root, TokenIx, Topic, WaitKind};
use tokenway_script::Values;

use super::Engine;
use super::instances::by_root;
use super::list_budget::ListBudget;
use crate::errors::Result;
use crate::receipts;
use crate::request::{IncidentQuery, RetryAll};
use crate::runtime::{Preconditions, is_unreadable};
use crate::store::{OpenWait, WaitQuery};
use crate::view::{self, Incident, RefusedIncident, Retried};

/// How many incidents are read at a time, where all must be looked at.
const BATCH: usize = 32;

impl Engine {
    /// The open incidents of all instances, oldest first. For the operator.
    pub fn incidents(&self, query: IncidentQuery) -> Result<Vec<Incident>> {
        self.require_operator("list incidents")?;
        if let Some(process) = &query.process {
            // A mistyped key must not pass for a process without incidents.
            let catalog = &self.runtime.deployments()?.catalog;
            if catalog.newest(process).is_none() {
                catalog.latest(process)?;
            }
        }
        loop {
            let unreadable = self.runtime.unreadable.ids();
            let incidents = self.list_incidents(&query)?;
            // Listing may have come upon an unreadable root, whose own incident belongs earlier in the list.
            if self.runtime.unreadable.ids().iter().all(|root| unreadable.contains(root)) {
                return Ok(incidents);
            }
        }
    }

    fn list_incidents(&self, query: &IncidentQuery) -> Result<Vec<Incident>> {
        let limit = query.limit.unwrap_or(usize::MAX);
        let mut after = query.after.map(|after| (0, after.into()));
        let mut incidents = Vec::new();
        let mut budget = self.list_budget("incidents");
        // Some may be closed meanwhile, so a page can take more than one look.
        while incidents.len() < limit {
            // A filter may pass over many.
            let wanted =
                (limit - incidents.len()).max(if query.process.is_some() || query.node.is_some() { BATCH } else { 0 });
            let open = self.runtime.store.waits(&WaitQuery { after, ..WaitQuery::on(&Topic::Incident, wanted) })?;
            let is_last = open.len() < wanted;
            after = open.last().map(|last| (last.due, last.id));
            for (root, waits) in by_root(open, |wait| wait.root) {
                incidents.extend(self.incidents_of(root, &waits, query, &mut budget)?);
            }
            if is_last {
                break;
            }
        }
        incidents.sort_unstable_by_key(|incident| incident.id);
        incidents.truncate(limit);
        Ok(incidents)
    }

    fn incidents_of(
        &self,
        id: InstanceId,
        waits: &[OpenWait],
        query: &IncidentQuery,
        budget: &mut ListBudget,
    ) -> Result<Vec<Incident>> {
        let found = self.runtime.read(id, |context, root| {
            let Some(root) = root else { return Ok(Vec::new()) };
            let tokens = waits.iter().filter_map(|wait| root.find_wait(WaitKind::Incident, wait.id));
            let tokens = tokens.filter(|&token| is_wanted(query, context, root, token));
            let incidents = tokens.filter_map(|token| view::incident(context, root, token, true));
            incidents.map(|incident| budget.admit(incident)).collect()
        });
        let is_listed_as_unreadable = waits.iter().any(|wait| InstanceId::from(wait.id) == id);
        match found {
            Err(error) if is_unreadable(&error) => {
                let is_shown = is_listed_as_unreadable && self.wants_unreadable(query, id)?;
                Ok(Vec::from_iter(is_shown.then(|| view::unreadable_incident(id, &error, true))))
            }
            Ok(incidents) if is_listed_as_unreadable => {
                self.runtime.set_unreadable_incident(id, false);
                Ok(incidents)
            }
            found => found,
        }
    }

    /// The root instances that this engine has found it cannot read. It does not ask the database, so it suits a
    /// metric; [`incidents`](Self::incidents) lists those that any engine has found, with the cause. For the operator.
    pub fn unreadable_instances(&self) -> Result<Vec<InstanceId>> {
        self.require_operator("list unreadable instances")?;
        Ok(self.runtime.unreadable.ids())
    }

    /// Retries each incident that is open now, once, in a transaction of its own. For the operator.
    #[tracing::instrument(level = "debug", skip_all, fields(process = ?request.process, node = ?request.node))]
    pub fn retry_all(&self, request: RetryAll) -> Result<Retried> {
        self.require_operator("retry incidents")?;
        let RetryAll { process, node, reason } = request;
        let engine = self.with_reason(reason.as_deref())?;
        if let Some(node) = &node {
            self.require_node(process.as_deref(), node)?;
        }
        engine.idempotent(&("retry_all", &process, &node, &reason), |request| {
            let query = IncidentQuery { process: process.clone(), node: node.clone(), ..IncidentQuery::new() };
            let mut outcome = Retried::default();
            // All are found before any is retried, or one that comes again would be met again.
            for incident in self.incident_ids(query)? {
                match engine.retry_one(incident) {
                    Ok(raised) => {
                        outcome.retried.push(incident);
                        outcome.raised.extend(raised);
                    }
                    // It was closed meanwhile, perhaps by one of these retries.
                    Err(error) if matches!(error.code(), ErrorCode::Conflict | ErrorCode::NotFound) => {}
                    Err(error) if error.code() == ErrorCode::Storage && !is_unreadable(&error) => return Err(error),
                    Err(error) => {
                        outcome.refused.push(RefusedIncident { incident, reason: error.message().to_owned() })
                    }
                }
            }
            receipts::remember(&*self.runtime.store, request, outcome)
        })
    }

    /// A mistyped id must not pass for a node without incidents.
    fn require_node(&self, process: Option<&str>, node: &str) -> Result<()> {
        let catalog = &self.runtime.deployments()?.catalog;
        if let Some(process) = process {
            catalog.latest(process)?;
        }
        for key in catalog.keys().filter(|key| process.is_none_or(|process| process == *key)) {
            if catalog.versions(key).any(|definition| definition.find(node).is_some()) {
                return Ok(());
            }
        }
        let whose = process.map_or("any process".to_owned(), |process| format!("`{process}`"));
        Err(vec![FieldError::new("node", "unknown", format!("no version of {whose} has a node `{node}`"))].into())
    }

    fn incident_ids(&self, query: IncidentQuery) -> Result<Vec<IncidentId>> {
        let mut ids = Vec::new();
        loop {
            let batch = self.incidents(IncidentQuery { after: ids.last().copied(), ..query.clone() }.limit(BATCH))?;
            ids.extend(batch.iter().map(|incident| incident.id));
            if batch.len() < BATCH {
                return Ok(ids);
            }
        }
    }

    /// Gives the incidents that the retry has raised.
    fn retry_one(&self, incident: IncidentId) -> Result<Vec<IncidentId>> {
        let root = self.root_of_wait("incident", incident)?;
        let given_before = &self.retried_under_schema_1(root)?;
        let command = Command::Retry { incident, values: &Values::new(), given_before };
        let raised = |_: &Context, root: &Root, effects: &Effects| {
            let opened = effects.waits.iter().filter(|wait| wait.open);
            let stopped = opened.filter(|wait| root.find_wait(WaitKind::Incident, wait.id).is_some());
            Ok(stopped.map(|wait| IncidentId::from(wait.id)).collect::<Vec<_>>())
        };
        let committed = self.runtime.step(root, &self.caller, command, &Preconditions::default(), raised)?;
        self.runtime.deliver(committed.follow_up);
        Ok(committed.answer)
    }

    /// For Tokenway's own pages: the variables as an incident's token sees them. Empty once it is closed.
    #[doc(hidden)]
    pub fn incident_variables(&self, incident: IncidentId) -> Result<Values> {
        self.require_operator("see values")?;
        self.runtime.read(self.root_of_wait("incident", incident)?, |_, root| {
            let mut visible = Values::new();
            let Some(root) = root else { return Ok(visible) };
            let Some(ix) = root.find_wait(WaitKind::Incident, incident) else { return Ok(visible) };
            for (_, scope) in root.lineage(ix).take_while(|(_, token)| token.instance == root[ix].instance) {
                for (name, value) in &scope.variables {
                    visible.entry(name.to_string()).or_insert_with(|| value.clone());
                }
            }
            Ok(visible)
        })
    }

    /// An instance that cannot be read is at no node, but its record tells its process.
    fn wants_unreadable(&self, query: &IncidentQuery, root: InstanceId) -> Result<bool> {
        match (&query.process, &query.node) {
            (_, Some(_)) => Ok(false),
            (Some(process), None) => Ok(*self.record(root)?.process == **process),
            (None, None) => Ok(true),
        }
    }
}

fn is_wanted(query: &IncidentQuery, context: &Context, root: &Root, ix: TokenIx) -> bool {
    let definition = &context.catalog[root[ix].definition];
    query.process.as_deref().is_none_or(|process| *process == *definition.key)
        && query.node.as_deref().is_none_or(|node| *node == *definition[root[ix].node].id)
}
