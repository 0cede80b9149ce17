//! Instances, running or ended, with their participants and history.

use tokenway_core::{Entry, InstanceId, InstanceRecord, Participant};
use tokenway_script::Timestamp;
use uuid::Uuid;

use crate::errors::Result;
use crate::request::InstanceQuery;

pub(crate) type VisitRecord<'a> = &'a mut dyn FnMut(InstanceRecord) -> Result<()>;
/// Gets an entry with its sequence number, and says whether it wants more.
pub(crate) type VisitEntry<'a> = &'a mut dyn FnMut(u64, &Entry) -> Result<bool>;

/// The `limit` entries of a root's history that follow its first `skip`.
#[derive(Clone, Copy)]
pub(crate) struct HistoryPart {
    pub root: InstanceId,
    pub skip: u64,
    pub limit: usize,
    pub newest_first: bool,
}

impl HistoryPart {
    /// Visits those of `entries` that are in this part. `before` entries of the history precede them.
    pub(super) fn visit(self, before: u64, entries: &[Entry], visit: VisitEntry) -> Result<bool> {
        for step in 0..entries.len() {
            let place = if self.newest_first { entries.len() - 1 - step } else { step };
            let sequence = before + place as u64 + 1;
            let is_inside = sequence > self.skip && sequence - self.skip <= self.limit as u64;
            if is_inside && !visit(sequence, &entries[place])? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub(crate) trait InstanceStore {
    fn instance(&self, id: InstanceId) -> Result<Option<InstanceRecord>>;

    /// With participants, only the instances that one of them may see.
    /// Records may be large, so only a few are in memory at a time.
    fn visit_instances(&self, query: &InstanceQuery, seen_by: Option<&[Participant]>, visit: VisitRecord)
    -> Result<()>;

    /// The same all at once.
    fn instances(&self, query: &InstanceQuery, seen_by: Option<&[Participant]>) -> Result<Vec<InstanceRecord>> {
        let mut records = Vec::new();
        self.visit_instances(query, seen_by, &mut |record| {
            records.push(record);
            Ok(())
        })?;
        Ok(records)
    }

    /// Each child instance of a root, with its parent.
    fn children(&self, root: InstanceId) -> Result<Vec<(InstanceId, InstanceId)>>;

    fn is_participant(&self, participant: &Participant, instance: InstanceId) -> Result<bool>;

    /// Shows entries to `visit` for as long as it wants more, and says whether it still does. Large ones are not all
    /// in memory at once.
    fn visit_history(&self, part: HistoryPart, visit: VisitEntry) -> Result<bool>;

    /// A root's history without its first `skip` entries, all at once.
    fn history(&self, root: InstanceId, skip: u64, limit: usize) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        self.visit_history(HistoryPart { root, skip, limit, newest_first: false }, &mut |_, entry| {
            entries.push(entry.clone());
            Ok(true)
        })?;
        Ok(entries)
    }

    fn history_length(&self, root: InstanceId) -> Result<u64>;

    /// Deletes the roots that ended before then, with all that belongs to them, and counts them.
    fn purge(&self, before: Timestamp) -> Result<u64>;

    /// Ids of instances, or of waits of one kind, that hold these lower-case hexadecimal digits.
    fn ids_containing(&self, kind: &str, digits: &str, limit: usize) -> Result<Vec<Uuid>>;
}
