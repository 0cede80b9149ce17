//! Who is away, and who stands in for them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use tokenway_script::{Name, Timestamp};

use crate::{AbsenceId, Directory};

// Stored as JSON, so its fields are a released format.
/// Days on which a deputy may also do a user's tasks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Absence {
    /// What to remove it by.
    pub id: AbsenceId,
    /// Who is away.
    pub user: String,
    /// The first day, such as `2026-03-02`.
    pub from: String,
    /// The last day.
    pub to: String,
    /// Who stands in.
    pub deputy: String,
}

impl Absence {
    /// The dates are `YYYY-MM-DD`, so that their order is that of their texts.
    #[doc(hidden)]
    pub fn new(id: AbsenceId, user: String, from: String, to: String, deputy: String) -> Self {
        Self { id, user, from, to, deputy }
    }
}

#[derive(Debug, Default)]
pub struct Absences {
    all: Vec<Absence>,
    /// Places in `all`.
    by_deputy: BTreeMap<String, Vec<usize>>,
}

impl Absences {
    pub fn new(all: Vec<Absence>) -> Self {
        let mut by_deputy: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (place, absence) in all.iter().enumerate() {
            by_deputy.entry(absence.deputy.clone()).or_default().push(place);
        }
        Self { all, by_deputy }
    }

    pub fn all(&self) -> &[Absence] {
        &self.all
    }

    /// The day that absences go by.
    pub fn today(directory: &dyn Directory, now: Timestamp) -> String {
        directory.calendar().date_at(now)
    }

    /// The users whom a deputy stands in for today: directly, or through deputies who are away themselves.
    pub fn covered_by(&self, deputy: &str, directory: &dyn Directory, now: Timestamp) -> BTreeSet<Name> {
        let mut covered = BTreeSet::new();
        if !self.by_deputy.contains_key(deputy) {
            return covered;
        }
        let today = Self::today(directory, now);
        let mut unvisited = vec![deputy];
        while let Some(next) = unvisited.pop() {
            for &place in self.by_deputy.get(next).into_iter().flatten() {
                let Absence { user, from, to, .. } = &self.all[place];
                if *from <= today && today <= *to && user != deputy && covered.insert(user.as_str().into()) {
                    unvisited.push(user);
                }
            }
        }
        covered
    }
}
