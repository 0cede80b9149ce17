//! What callers give and get.

use serde::{Deserialize, Serialize};
use tokenway_core::{Error, ErrorCode, words};
use tokenway_script::Timestamp;

use crate::errors::Result;
use crate::receipts::stored_as;

words! {
    /// What an account may do.
    #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
    pub enum AccountKind {
        /// Start processes and do tasks.
        User = "user",
        /// Do jobs, and send messages and signals.
        Worker = "worker",
        /// All that the operator may, and tasks as itself.
        Admin = "admin",
    }
}

/// Someone or something that can sign in to the server. Its name is its user id.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Account {
    /// Its user id.
    pub name: String,
    /// What it may do.
    pub kind: AccountKind,
    /// Without a password it can use API keys only.
    pub has_password: bool,
}

/// A request to add an account.
#[derive(Clone, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct NewAccount {
    /// Its user id.
    pub(crate) name: String,
    /// What it may do. `user` by default.
    #[serde(default = "default_kind", deserialize_with = "kind_or_default")]
    pub(crate) kind: AccountKind,
    /// Without one, the account cannot sign in to the pages.
    pub(crate) password: Option<String>,
}

fn default_kind() -> AccountKind {
    AccountKind::User
}

fn kind_or_default<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<AccountKind, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_else(default_kind))
}

impl NewAccount {
    /// A user without a password.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), kind: AccountKind::User, password: None }
    }

    /// Makes it a worker or an admin.
    pub fn kind(self, kind: AccountKind) -> Self {
        Self { kind, ..self }
    }

    /// Lets it sign in.
    pub fn password(self, password: impl Into<String>) -> Self {
        Self { password: Some(password.into()), ..self }
    }

    pub(crate) fn check_name(&self) -> Result<()> {
        let name = &self.name;
        if name.trim() != name || name.is_empty() || name.len() > 255 || name.chars().any(char::is_control) {
            let message =
                "an account's name must have 1 to 255 bytes, no control characters, and no spaces at its ends";
            return Err(Error::new(ErrorCode::InvalidInput, message));
        }
        Ok(())
    }
}

/// An API key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ApiKey {
    /// What to revoke it by. It is no secret.
    pub id: String,
    /// The key itself. It is given once, when it is issued, and not again when that request is repeated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// When it was issued.
    pub created: Timestamp,
}

stored_as! {
    Account => AccountInReceipt,
    ApiKey => ApiKeyInReceipt,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Account")]
struct AccountInReceipt {
    name: String,
    kind: AccountKind,
    has_password: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ApiKey")]
struct ApiKeyInReceipt {
    id: String,
    #[serde(skip)]
    key: Option<String>,
    created: Timestamp,
}
