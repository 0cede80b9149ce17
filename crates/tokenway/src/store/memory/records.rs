//! In memory: records.

use std::collections::BTreeMap;

use super::Memory;
use crate::errors::Result;
use crate::store::{Expected, Receipt, RecordChange, RecordStore, Written};

/// By kind and id.
pub(super) type Records = BTreeMap<(String, String), RecordRow>;

pub(super) struct RecordRow {
    owner: String,
    value: String,
}

fn is_as_expected(records: &Records, change: &RecordChange) -> bool {
    let stored = records.get(&(change.kind.to_owned(), change.id.to_owned()));
    match change.expected {
        Expected::Anything => true,
        Expected::Nothing => stored.is_none(),
        Expected::Value(value) => stored.is_some_and(|row| row.value == value),
    }
}

impl RecordStore for Memory {
    fn record(&self, kind: &str, id: &str) -> Result<Option<String>> {
        self.read(|data| data.records.get(&(kind.to_owned(), id.to_owned())).map(|row| row.value.clone()))
    }

    fn records(&self, kind: &str, owner: &str) -> Result<Vec<(String, String)>> {
        self.read(|data| {
            let owned = data.records.iter().filter(|((found, _), row)| found == kind && row.owner == owner);
            owned.map(|((_, id), row)| (id.clone(), row.value.clone())).collect()
        })
    }

    fn change_mark(&self) -> Result<Option<String>> {
        self.read(|data| Some(data.writes.to_string()))
    }

    fn change_records(&self, changes: Vec<RecordChange>, receipt: Option<Receipt>) -> Result<Written> {
        self.write(|data| {
            if data.receipts.is_repeat(&receipt) {
                return Written::Repeated;
            }
            if !changes.iter().all(|change| is_as_expected(&data.records, change)) {
                return Written::Stale;
            }
            for change in changes {
                let key = (change.kind.to_owned(), change.id.to_owned());
                match change.value {
                    Some(value) => data.records.insert(key, RecordRow { owner: change.owner.to_owned(), value }),
                    None => data.records.remove(&key),
                };
            }
            data.receipts.add(receipt, None);
            Written::Done
        })
    }
}
