//! A directory that is simply a list of groups.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use tokenway_model::{DirectoryFile, FileLimits, Source};

use crate::{Directory, Result};

/// A [`Directory`] held as a list of groups.
///
/// ```
/// use tokenway::{Directory, Roster};
///
/// let roster = Roster::new().group("managers", ["boris", "vera"]).user("boris", "Boris Petrov");
/// assert!(roster.is_member("vera", "managers"));
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemars", schemars(description = "The members of each group, and the names of users."))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Roster {
    /// The user ids in each group.
    groups: BTreeMap<String, BTreeSet<String>>,
    /// The name to show for each user id.
    users: BTreeMap<String, String>,
}

impl Roster {
    /// Nobody is in any group.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a YAML file such as `{groups: {managers: [boris, vera]}, users: {boris: Boris Petrov}}`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(Source::read(path.as_ref(), &FileLimits::default()).map_err(|diagnostic| vec![diagnostic])?)
    }

    /// Reads the same from text.
    pub fn load_str(text: &str) -> Result<Self> {
        Self::load_bytes(text.as_bytes())
    }

    /// Reads the same from the content of a file: UTF-8, or UTF-16 with its byte order mark.
    pub fn load_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(Source::decode("<text>", bytes, &FileLimits::default()).map_err(|diagnostic| vec![diagnostic])?)
    }

    fn read(source: Source) -> Result<Self> {
        let file = DirectoryFile::read(&source)?;
        let mut roster = Self { groups: BTreeMap::new(), users: file.users };
        for (name, members) in file.groups {
            roster = roster.group(name, members);
        }
        Ok(roster)
    }

    /// Everyone who has a name or is in a group, by id.
    pub fn user_ids(&self) -> Vec<&str> {
        let ids: BTreeSet<&String> = self.users.keys().chain(self.groups.values().flatten()).collect();
        ids.into_iter().map(String::as_str).collect()
    }

    /// Puts users in a group.
    pub fn group(mut self, name: impl Into<String>, members: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.groups.entry(name.into()).or_default().extend(members.into_iter().map(Into::into));
        self
    }

    /// Gives a user a name to be shown by.
    pub fn user(mut self, id: impl Into<String>, name: impl Into<String>) -> Self {
        self.users.insert(id.into(), name.into());
        self
    }
}

impl Directory for Roster {
    fn groups(&self, user: &str) -> Vec<String> {
        self.groups.iter().filter(|(_, members)| members.contains(user)).map(|(name, _)| name.clone()).collect()
    }

    fn members(&self, group: &str) -> Vec<String> {
        self.groups.get(group).into_iter().flatten().cloned().collect()
    }

    fn is_member(&self, user: &str, group: &str) -> bool {
        self.groups.get(group).is_some_and(|members| members.contains(user))
    }

    fn display_name(&self, user: &str) -> Option<String> {
        self.users.get(user).cloned()
    }
}
