//! The deployed processes and the directory.

use std::sync::Arc;

use tokenway_core::{Absence, Deployed};

use super::{Receipt, Written};
use crate::errors::Result;
use crate::roster::Roster;

/// How much of the definitions and the directory an engine has read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub definitions: u32,
    pub directory: u64,
}

/// What has been deployed since a [`Stamp`].
#[derive(Default)]
pub(crate) struct Updates {
    pub definitions: Vec<Arc<Deployed>>,
    /// The directory and the absences, with the version that they share, if either has changed.
    pub directory: Option<(u64, Roster, Vec<Absence>)>,
}

/// What replaces a part of the stored directory.
pub(crate) enum DirectoryChange {
    Roster(Roster),
    Absences(Vec<Absence>),
}

pub(crate) trait DeploymentStore {
    fn updates_since(&self, stamp: Stamp) -> Result<Updates>;

    /// Appends definitions, if there are still exactly `count`.
    fn deploy(&self, count: u32, definitions: Vec<Deployed>, receipt: Option<Receipt>) -> Result<Written>;

    fn set_directory(&self, roster: &Roster) -> Result<()>;

    /// Makes a change, if the directory is still at this version.
    fn change_directory(&self, version: u64, change: DirectoryChange, receipt: Option<Receipt>) -> Result<Written>;
}
