//! Small JSON documents, each with a kind, an id and an owner. Accounts, keys and sessions are kept so.

use super::{Receipt, Written};
use crate::errors::Result;

pub(crate) struct RecordChange<'a> {
    pub kind: &'a str,
    pub id: &'a str,
    pub owner: &'a str,
    pub expected: Expected<'a>,
    /// `None` deletes it.
    pub value: Option<String>,
}

/// What a record must hold for a change to be made.
#[derive(Clone, Copy)]
pub(crate) enum Expected<'a> {
    Anything,
    Nothing,
    Value(&'a str),
}

pub(crate) trait RecordStore {
    fn record(&self, kind: &str, id: &str) -> Result<Option<String>>;

    /// The ids and values of one owner's records.
    fn records(&self, kind: &str, owner: &str) -> Result<Vec<(String, String)>>;

    /// Differs from the one before if anything at all has been written since, by any engine, and perhaps otherwise
    /// too. `None` if the store cannot tell.
    fn change_mark(&self) -> Result<Option<String>>;

    /// Makes all of these changes, or gives `Stale` if a record is not as expected.
    fn change_records(&self, changes: Vec<RecordChange>, receipt: Option<Receipt>) -> Result<Written>;
}
