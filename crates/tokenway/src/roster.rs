//! A directory that is simply a list of groups.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use tokenway_model::{DirectoryFile, FileLimits, Source, user_problem};

use crate::{Calendar, Directory, FieldError, Result, Value, Values};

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
#[cfg_attr(feature = "schemars", schemars(description = "The members of each group, and what is known of each user."))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Roster {
    /// The time zone and the working time.
    #[serde(skip_serializing_if = "Option::is_none")]
    calendar: Option<Calendar>,
    /// The user ids in each group.
    groups: BTreeMap<String, BTreeSet<String>>,
    /// For each user id, the name to show, or a map of `name`, `email`, `manager` and any other facts.
    users: BTreeMap<String, Value>,
    /// Whether any other user id is refused.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    closed: bool,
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
    #[doc(hidden)]
    pub fn load_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(Source::decode("<text>", bytes, &FileLimits::default()).map_err(|diagnostic| vec![diagnostic])?)
    }

    fn read(source: Source) -> Result<Self> {
        Ok(Self::from_file(DirectoryFile::read(&source)?))
    }

    #[doc(hidden)]
    pub fn from_file(file: DirectoryFile) -> Self {
        let mut roster =
            Self { calendar: file.calendar, groups: BTreeMap::new(), users: file.users, closed: file.closed };
        for (name, members) in file.groups {
            roster = roster.group(name, members);
        }
        roster
    }

    /// Everyone who has a name or is in a group, by id.
    pub fn user_ids(&self) -> Vec<&str> {
        let ids: BTreeSet<&String> = self.users.keys().chain(self.groups.values().flatten()).collect();
        ids.into_iter().map(String::as_str).collect()
    }

    /// Sets the time zone and the working time.
    ///
    /// ```
    /// use tokenway::{Calendar, Directory, Roster};
    ///
    /// let calendar = Calendar::new().zone("Europe/Berlin")?.hours("08:00-17:00")?.holiday("2026-01-06")?;
    /// assert_eq!(Roster::new().with_calendar(calendar).calendar().zone_name(), "Europe/Berlin");
    /// # Ok::<(), tokenway::TimeError>(())
    /// ```
    pub fn with_calendar(self, calendar: Calendar) -> Self {
        Self { calendar: Some(calendar), ..self }
    }

    /// Puts users in a group.
    pub fn group(mut self, name: impl Into<String>, members: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.groups.entry(name.into()).or_default().extend(members.into_iter().map(Into::into));
        self
    }

    /// Gives a user a name to be shown by.
    pub fn user(mut self, id: impl Into<String>, name: impl Into<String>) -> Self {
        let (id, name) = (id.into(), name.into());
        if self.users.get(&id).is_some_and(|entry| entry.as_map().is_some()) {
            return self.detail(id, "name", name);
        }
        self.users.insert(id, name.into());
        self
    }

    /// Gives a user an `email`, a `manager` or another fact, which code reads from `user(id)`.
    pub fn detail(mut self, id: impl Into<String>, key: impl Into<String>, value: impl Into<Value>) -> Self {
        let id = id.into();
        let mut facts = self.details(&id);
        if let Some(name) = self.display_name(&id) {
            facts.insert("name".to_owned(), name.into());
        }
        facts.insert(key.into(), value.into());
        self.users.insert(id, facts.into());
        self
    }

    /// Refuses every user id that is neither among its users nor in a group.
    pub fn closed(self, closed: bool) -> Self {
        Self { closed, ..self }
    }

    /// Whether it refuses other user ids.
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// The names of its groups, empty ones too, in order.
    #[doc(hidden)]
    pub fn group_names(&self) -> Vec<&str> {
        self.groups.keys().map(String::as_str).collect()
    }

    /// Takes a user out of one group. A closed directory goes on having them.
    pub(crate) fn without_member(mut self, group: &str, user: &str) -> Self {
        if let Some(members) = self.groups.get_mut(group) {
            members.remove(user);
        }
        if self.allows_user(user) { self } else { self.user(user, user) }
    }

    /// Finds in one that was built in code, or read from JSON, what loading finds in a file.
    pub(crate) fn check(&self) -> Result<()> {
        let mut problems = Vec::new();
        for (id, entry) in &self.users {
            if let Some((_, why)) = user_problem(id, entry, &|id| self.allows_user(id)) {
                problems.push(FieldError::new("users", "invalid_user", why));
            }
        }
        if self.closed && self.user_ids().is_empty() {
            problems.push(FieldError::new("closed", "required", "a closed directory needs at least one user"));
        }
        if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
    }
}

impl Directory for Roster {
    fn groups(&self, user: &str) -> Vec<String> {
        self.groups.iter().filter(|(_, members)| members.contains(user)).map(|(name, _)| name.clone()).collect()
    }

    fn calendar(&self) -> Calendar {
        self.calendar.clone().unwrap_or_default()
    }

    fn members(&self, group: &str) -> Vec<String> {
        self.groups.get(group).into_iter().flatten().cloned().collect()
    }

    fn is_member(&self, user: &str, group: &str) -> bool {
        self.groups.get(group).is_some_and(|members| members.contains(user))
    }

    fn display_name(&self, user: &str) -> Option<String> {
        let entry = self.users.get(user)?;
        entry.get("name").unwrap_or(entry).as_str().map(str::to_owned)
    }

    fn details(&self, user: &str) -> Values {
        let mut facts = self.users.get(user).and_then(Value::as_map).cloned().unwrap_or_default();
        facts.remove("name");
        facts
    }

    fn allows_user(&self, user: &str) -> bool {
        !self.closed || self.users.contains_key(user) || self.groups.values().any(|members| members.contains(user))
    }
}
