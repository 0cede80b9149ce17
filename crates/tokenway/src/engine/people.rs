//! The directory: who is in which group.

use std::collections::BTreeSet;

use serde::Serialize;
use tokenway_core::{Directory, Error, ErrorCode, FieldError, check_named_user};

use super::Engine;
use crate::errors::Result;
use crate::roster::Roster;
use crate::store::DirectoryChange;

/// In characters, for an id or a group's name that a request brings to be stored.
const LONGEST_NAME: usize = 255;

pub(super) fn check_length(field: &str, name: &str) -> Result<()> {
    if name.chars().nth(LONGEST_NAME).is_some() {
        let message = format!("must have at most {LONGEST_NAME} characters");
        return Err(vec![FieldError::new(field, "max_length", message)].into());
    }
    Ok(())
}

/// A user in a group.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Member {
    /// The user's id.
    pub id: String,
    /// What to call them: their name in the directory, or else their id.
    pub name: String,
}

impl Engine {
    /// Replaces the stored directory, but not the absences. An engine that was built with a directory of its own goes on using that.
    pub fn set_directory(&self, roster: &Roster) -> Result<()> {
        self.require_operator("set the directory")?;
        roster.check()?;
        // Refuses a schema that another engine has upgraded.
        self.runtime.deployments()?;
        self.runtime.store.set_directory(roster)?;
        // An engine in memory reads it back only when asked to.
        self.runtime.deployments()?;
        Ok(())
    }

    /// Puts a user in a group of the stored directory, and gives that directory. The group may be new, but in a closed
    /// directory the user may not. For the operator.
    pub fn add_member(&self, group: &str, user: &str) -> Result<Roster> {
        self.change_roster(("add member", group, user), |roster| {
            check_length("group", group)?;
            // What a directory file could not hold would keep `directory show` from being loaded again.
            if group.trim().is_empty() || group.contains(char::is_control) || group.contains("${") {
                let message = "must be a name, without control characters or `${`";
                return Err(vec![FieldError::new("group", "type", message)].into());
            }
            check_length("user", user)?;
            check_named_user(roster, "user", user)?;
            Ok(roster.clone().group(group, [user]))
        })
    }

    /// Takes a user out of a group of the stored directory, and gives that directory. For the operator.
    pub fn remove_member(&self, group: &str, user: &str) -> Result<Roster> {
        self.change_roster(("remove member", group, user), |roster| {
            if !roster.is_member(user, group) {
                return Err(Error::new(ErrorCode::NotFound, format!("{user} is not in the group {group}")));
            }
            Ok(roster.clone().without_member(group, user))
        })
    }

    fn change_roster(&self, command: (&str, &str, &str), change: impl Fn(&Roster) -> Result<Roster>) -> Result<Roster> {
        self.require_operator("change the directory")?;
        if self.runtime.settings.directory.is_some() {
            let message = "this engine uses its application's directory, so the change must be made there";
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        self.idempotent(&command, |request| {
            self.runtime.change_directory(request, |stored| Ok((DirectoryChange::Roster(change(&stored.roster)?), ())))
        })?;
        self.directory()
    }

    /// The stored directory. For the operator.
    pub fn directory(&self) -> Result<Roster> {
        self.require_operator("see the whole directory")?;
        Ok(Roster::clone(&self.runtime.deployments()?.roster))
    }

    /// The users in a group, for a picker.
    pub fn members(&self, group: &str) -> Result<Vec<Member>> {
        self.known_viewer()?;
        let deployments = self.runtime.deployments()?;
        let directory = self.runtime.directory(&deployments);
        let member = |id: String| Member { name: directory.display_name(&id).unwrap_or_else(|| id.clone()), id };
        Ok(directory.members(group).into_iter().map(member).collect())
    }

    /// For Tokenway's own pages: everyone in the stored directory or with an account of their own, in order of id.
    #[doc(hidden)]
    pub fn people(&self) -> Result<Vec<Member>> {
        self.known_viewer()?;
        let deployments = self.runtime.deployments()?;
        let accounts = self.people_with_accounts()?;
        let ids: BTreeSet<&str> =
            deployments.roster.user_ids().into_iter().chain(accounts.iter().map(String::as_str)).collect();
        let directory = self.runtime.directory(&deployments);
        let member =
            |id: &str| Member { id: id.to_owned(), name: directory.display_name(id).unwrap_or_else(|| id.to_owned()) };
        Ok(ids.into_iter().filter(|id| directory.allows_user(id)).map(member).collect())
    }

    #[cfg(feature = "accounts")]
    fn people_with_accounts(&self) -> Result<Vec<String>> {
        let accounts = self.account_book().list()?.into_iter();
        Ok(accounts.filter(|account| account.kind != crate::AccountKind::Worker).map(|account| account.name).collect())
    }

    #[cfg(not(feature = "accounts"))]
    fn people_with_accounts(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// What to call a user: their name in the directory, or else their id.
    pub fn display_name(&self, user: &str) -> Result<String> {
        let deployments = self.runtime.deployments()?;
        Ok(self.runtime.directory(&deployments).display_name(user).unwrap_or_else(|| user.to_owned()))
    }
}
