//! The directory: who is in which group.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Engine;
use crate::errors::Result;
use crate::roster::Roster;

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
    /// Replaces the stored directory. An engine that was built with a directory of its own goes on using that.
    pub fn set_directory(&self, roster: &Roster) -> Result<()> {
        self.require_operator("set the directory")?;
        // Refuses a schema that another engine has upgraded.
        self.runtime.deployments()?;
        self.runtime.store.set_directory(roster)?;
        // An engine in memory reads it back only when asked to.
        self.runtime.deployments()?;
        Ok(())
    }

    /// The stored directory. For the operator.
    pub fn directory(&self) -> Result<Roster> {
        self.require_operator("see the whole directory")?;
        Ok(Roster::clone(&self.runtime.deployments()?.roster))
    }

    /// The users in a group, for a picker.
    pub fn members(&self, group: &str) -> Result<Vec<Member>> {
        self.viewer()?;
        let deployments = self.runtime.deployments()?;
        let directory = self.runtime.directory(&deployments);
        let member = |id: String| Member { name: directory.display_name(&id).unwrap_or_else(|| id.clone()), id };
        Ok(directory.members(group).into_iter().map(member).collect())
    }

    /// For Tokenway's own pages: everyone in the stored directory or with an account of their own, in order of id.
    #[doc(hidden)]
    pub fn people(&self) -> Result<Vec<Member>> {
        self.viewer()?;
        let deployments = self.runtime.deployments()?;
        let accounts = self.people_with_accounts()?;
        let ids: BTreeSet<&str> =
            deployments.roster.user_ids().into_iter().chain(accounts.iter().map(String::as_str)).collect();
        let directory = self.runtime.directory(&deployments);
        let member =
            |id: &str| Member { id: id.to_owned(), name: directory.display_name(id).unwrap_or_else(|| id.to_owned()) };
        Ok(ids.into_iter().map(member).collect())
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
