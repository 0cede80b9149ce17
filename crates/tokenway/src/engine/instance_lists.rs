//! Listing instances. The store finds them by process, status and key; the other filters look at each in turn.

use tokenway_core::{InstanceRecord, Participant};

use super::Engine;
use super::instances::groups_of;
use crate::errors::Result;
use crate::request::InstanceQuery;
use crate::search::Search;
use crate::view::Instance;

/// How many records are read at a time.
const BATCH: usize = 512;

impl Engine {
    /// Instances, in order of starting.
    pub fn instances(&self, query: InstanceQuery) -> Result<Vec<Instance>> {
        let seen_by = self.as_participants()?;
        let search = Search::new(query.search.as_deref().unwrap_or_default())?;
        let condition = query.condition.as_deref().map(|text| self.condition(text, &query)).transpose()?;
        let limit = query.limit.unwrap_or(usize::MAX);
        let mut instances = Vec::new();
        let mut budget = self.list_budget("instances");
        self.scan_instances(&query, seen_by.as_deref(), |record| {
            let instance = self.listed(&record)?;
            let mut is_wanted =
                search.matches([&instance.title, &instance.key].into_iter().flatten().map(String::as_str));
            if is_wanted && let Some(condition) = &condition {
                is_wanted = self.meets(&instance, condition)?;
            }
            if is_wanted {
                instances.push(budget.admit(instance)?);
            }
            Ok(instances.len() < limit)
        })?;
        Ok(instances)
    }

    /// The caller and their groups, or `None` for a caller who sees everything.
    fn as_participants(&self) -> Result<Option<Vec<Participant>>> {
        let Some(user) = self.viewer()? else { return Ok(None) };
        let deployments = self.runtime.deployments()?;
        self.require_known(&deployments)?;
        let mut participants = groups_of(self.runtime.directory(&deployments), user);
        participants.push(Participant::User(user.into()));
        Ok(Some(participants))
    }

    /// Shows `visit` each record that passes the filters which a record can answer, for as long as it wants more. The
    /// query's limit only says how many to read first.
    pub(super) fn scan_instances(
        &self,
        query: &InstanceQuery,
        seen_by: Option<&[Participant]>,
        mut visit: impl FnMut(InstanceRecord) -> Result<bool>,
    ) -> Result<()> {
        let mut size = query.limit.unwrap_or(BATCH).min(BATCH);
        let mut after = query.after;
        let mut wants_more = size > 0;
        while wants_more {
            let batch = InstanceQuery { after, limit: Some(size), ..query.clone() };
            let mut read = 0;
            self.runtime.store.visit_instances(&batch, seen_by, &mut |record| {
                read += 1;
                after = Some(record.id);
                if wants_more && passes(query, &record) {
                    wants_more = visit(record)?;
                }
                Ok(())
            })?;
            if read < size {
                break;
            }
            size = BATCH;
        }
        Ok(())
    }
}

pub(super) fn passes(query: &InstanceQuery, record: &InstanceRecord) -> bool {
    query.process.as_deref().is_none_or(|process| *process == *record.process)
        && query.version.is_none_or(|version| version == record.version)
        && query.started_by.as_deref().is_none_or(|user| record.started_by.as_deref() == Some(user))
        && query.since.is_none_or(|since| record.started_at >= since)
}
