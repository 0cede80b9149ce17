//! Instances, running or ended, with their participants and history.

use tokenway_core::{Entry, InstanceId, InstanceRecord};
use tokenway_script::Timestamp;
use uuid::Uuid;

use crate::errors::Result;
use crate::request::InstanceQuery;

pub(crate) trait InstanceStore {
    fn instance(&self, id: InstanceId) -> Result<Option<InstanceRecord>>;

    /// With a user, only the instances that they have acted in.
    fn instances(&self, query: &InstanceQuery, user: Option<&str>) -> Result<Vec<InstanceRecord>>;

    /// Each child instance of a root, with its parent.
    fn children(&self, root: InstanceId) -> Result<Vec<(InstanceId, InstanceId)>>;

    fn has_acted(&self, user: &str, instance: InstanceId) -> Result<bool>;

    /// A root's history without its first `skip` entries.
    fn history(&self, root: InstanceId, skip: u64, limit: usize) -> Result<Vec<Entry>>;

    fn history_length(&self, root: InstanceId) -> Result<u64>;

    /// Deletes the roots that ended before then, with all that belongs to them, and counts them.
    fn purge(&self, before: Timestamp) -> Result<u64>;

    /// Ids of instances, or of waits of one kind, that hold these lower-case hexadecimal digits.
    fn ids_containing(&self, kind: &str, digits: &str, limit: usize) -> Result<Vec<Uuid>>;
}
