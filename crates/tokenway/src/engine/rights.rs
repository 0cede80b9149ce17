//! What a handle's caller may do.

use tokenway_core::{Error, ErrorCode, require_known};

use super::Engine;
use crate::errors::Result;
use crate::runtime::Deployments;

fn forbidden(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Forbidden, message)
}

impl Engine {
    /// The user whose view this is, or `None` for a caller who sees everything. A worker sees nothing.
    pub(super) fn viewer(&self) -> Result<Option<&str>> {
        if self.caller.privileged {
            return Ok(None);
        }
        if self.is_worker {
            return Err(forbidden("a worker may only do jobs, and send messages and signals"));
        }
        match &self.caller.user {
            Some(user) => Ok(Some(user)),
            None => Err(forbidden("this handle has no user: the id was empty, or was another user's")),
        }
    }

    /// Like [`viewer`](Self::viewer), and refuses a user whom a closed directory does not have. It reads the store, so
    /// commands on instances leave that check to the core.
    pub(super) fn known_viewer(&self) -> Result<Option<&str>> {
        let Some(user) = self.viewer()? else { return Ok(None) };
        self.require_known(&*self.runtime.deployments()?)?;
        Ok(Some(user))
    }

    /// The same check, for a method that has read the store already.
    pub(super) fn require_known(&self, deployments: &Deployments) -> Result<()> {
        match self.viewer()? {
            Some(user) if !self.is_admins_own => require_known(self.runtime.directory(deployments), user),
            _ => Ok(()),
        }
    }

    pub(super) fn require_worker(&self, action: &str) -> Result<()> {
        if !self.is_worker && !self.caller.privileged {
            return Err(forbidden(format!("only a worker, an admin or the operator may {action}")));
        }
        Ok(())
    }

    pub(super) fn require_operator(&self, action: &str) -> Result<()> {
        if self.viewer()?.is_some() {
            return Err(forbidden(format!("only the operator or an admin may {action}")));
        }
        Ok(())
    }
}
