//! In memory: the deployed processes and the directory.

use std::sync::Arc;

use tokenway_core::{Absence, Deployed};

use super::Memory;
use crate::errors::Result;
use crate::roster::Roster;
use crate::store::{DeploymentStore, DirectoryChange, Receipt, Stamp, Updates, Written};

#[derive(Default)]
pub(super) struct Deployments {
    definitions: Vec<Arc<Deployed>>,
    directory: Roster,
    absences: Vec<Absence>,
    directory_version: u64,
}

impl Deployments {
    pub fn stamp(&self) -> Stamp {
        Stamp { definitions: self.definitions.len() as u32, directory: self.directory_version }
    }
}

impl DeploymentStore for Memory {
    fn updates_since(&self, stamp: Stamp) -> Result<Updates> {
        self.read(|data| {
            let stored = &data.deployments;
            let mut updates = Updates::default();
            updates.definitions.extend(stored.definitions.iter().skip(stamp.definitions as usize).cloned());
            if stored.directory_version != stamp.directory {
                updates.directory = Some((stored.directory_version, stored.directory.clone(), stored.absences.clone()));
            }
            updates
        })
    }

    fn deploy(&self, count: u32, definitions: Vec<Deployed>, receipt: Option<Receipt>) -> Result<Written> {
        self.write(|data| {
            if data.receipts.is_repeat(&receipt) {
                return Written::Repeated;
            }
            if data.deployments.definitions.len() != count as usize {
                return Written::Stale;
            }
            data.deployments.definitions.extend(definitions.into_iter().map(Arc::new));
            data.receipts.add(receipt, None);
            Written::Done
        })
    }

    fn change_directory(&self, version: u64, change: DirectoryChange, receipt: Option<Receipt>) -> Result<Written> {
        self.write(|data| {
            if data.receipts.is_repeat(&receipt) {
                return Written::Repeated;
            }
            if data.deployments.directory_version != version {
                return Written::Stale;
            }
            match change {
                DirectoryChange::Roster(roster) => data.deployments.directory = roster,
                DirectoryChange::Absences(absences) => data.deployments.absences = absences,
            }
            data.deployments.directory_version += 1;
            data.receipts.add(receipt, None);
            Written::Done
        })
    }

    fn set_directory(&self, roster: &Roster) -> Result<()> {
        self.write(|data| {
            data.deployments.directory = roster.clone();
            data.deployments.directory_version += 1;
        })
    }
}
