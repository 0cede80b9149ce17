//! The directory: who is in which group.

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

    /// What to call a user: their name in the directory, or else their id.
    pub fn display_name(&self, user: &str) -> Result<String> {
        let deployments = self.runtime.deployments()?;
        Ok(self.runtime.directory(&deployments).display_name(user).unwrap_or_else(|| user.to_owned()))
    }
}
