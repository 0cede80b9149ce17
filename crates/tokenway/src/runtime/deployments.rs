//! The engine's copy of the definitions and the directory, which keeps up with what other engines deploy.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use tokenway_core::{Absences, Catalog, Directory};
use tokenway_script::Name;

use super::Runtime;
use crate::errors::Result;
use crate::receipts::{Answer, Request, id_in_use, receipt};
use crate::roster::Roster;
use crate::store::{DirectoryChange, Stamp, Store, Updates, Written};

/// The definitions and the directory, as they were stored at one moment.
#[derive(Default)]
pub(crate) struct Deployments {
    pub catalog: Catalog,
    pub roster: Arc<Roster>,
    pub absences: Arc<Absences>,
    directory_version: u64,
    /// Worked out at the first tick.
    pub(super) timer_starts: OnceLock<Vec<super::starts::TimerStart>>,
}

impl Deployments {
    pub fn stamp(&self) -> Stamp {
        Stamp { definitions: self.catalog.size(), directory: self.directory_version }
    }

    fn updated(&self, updates: Updates) -> Self {
        let mut catalog = self.catalog.clone();
        for deployed in updates.definitions {
            catalog.push(deployed);
        }
        let (directory_version, roster, absences) = match updates.directory {
            Some((version, roster, absences)) => (version, Arc::new(roster), Arc::new(Absences::new(absences))),
            None => (self.directory_version, Arc::clone(&self.roster), Arc::clone(&self.absences)),
        };
        Self { catalog, roster, absences, directory_version, timer_starts: OnceLock::new() }
    }
}

impl Runtime {
    /// The application's directory, or else the stored one.
    pub fn directory<'a>(&'a self, deployments: &'a Deployments) -> &'a dyn Directory {
        self.settings.directory.as_deref().unwrap_or(&*deployments.roster)
    }

    /// The users whom a viewer stands in for today.
    pub fn covered_by(&self, deployments: &Deployments, viewer: &str) -> BTreeSet<Name> {
        deployments.absences.covered_by(viewer, self.directory(deployments), self.now())
    }

    /// Stores what `change` makes of the directory or the absences. It runs again if another engine was quicker.
    pub fn change_directory<T: Answer>(
        &self,
        request: Option<&Request>,
        change: impl Fn(&Deployments) -> Result<(DirectoryChange, T)>,
    ) -> Result<T> {
        loop {
            let before = self.deployments()?;
            let (changed, answer) = change(&before)?;
            match self.store.change_directory(before.directory_version, changed, receipt(request, &answer)?)? {
                Written::Done => {
                    // An engine in memory reads it back only when asked to.
                    self.deployments()?;
                    return Ok(answer);
                }
                Written::Repeated => return Err(id_in_use()),
                Written::Stale | Written::KeyInUse | Written::Taken | Written::FileGone => {}
            }
        }
    }

    /// As this engine last read them.
    pub fn cached_deployments(&self) -> Arc<Deployments> {
        Arc::clone(&self.deployments.lock())
    }

    /// As they are in the store now.
    pub fn deployments(&self) -> Result<Arc<Deployments>> {
        self.deployments_in(&*self.store)
    }

    pub(super) fn deployments_in(&self, store: &dyn Store) -> Result<Arc<Deployments>> {
        loop {
            let before = self.cached_deployments();
            let updates = store.updates_since(before.stamp())?;
            if updates.definitions.is_empty() && updates.directory.is_none() {
                return Ok(before);
            }
            let after = Arc::new(before.updated(updates));
            // Only one thread's catalog may grow, since running roots point into it.
            let mut current = self.deployments.lock();
            if Arc::ptr_eq(&current, &before) {
                *current = Arc::clone(&after);
                return Ok(after);
            }
        }
    }
}
