//! Accounts and their API keys. A key is stored only as its digest.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokenway_core::{Actor, words};
use uuid::Uuid;

use super::requests::{receipt, repeated};
use super::sessions::hash_password;
use super::{Engine, not_found};
use crate::store::{Record, Written, digest, internal};
use crate::{Error, ErrorCode, Result, Timestamp};

const ACCOUNT: &str = "account";
const KEY: &str = "key";
pub(super) const SESSION: &str = "session";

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
    name: String,
    /// What it may do. `user` by default.
    #[serde(default = "default_kind", deserialize_with = "kind_or_default")]
    kind: AccountKind,
    /// Without one, the account cannot sign in to the pages.
    password: Option<String>,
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

/// Stored as JSON, so its fields are a released format. So are those of [`Credential`].
#[derive(Serialize, Deserialize)]
pub(super) struct StoredAccount {
    pub name: String,
    kind: AccountKind,
    /// Tells it from an earlier account of the same name, whose keys must not come back to life.
    id: Uuid,
    pub password: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Credential {
    name: String,
    account: Uuid,
    pub created: Timestamp,
}

impl StoredAccount {
    fn view(&self) -> Account {
        Account { name: self.name.clone(), kind: self.kind, has_password: self.password.is_some() }
    }
}

fn key_id(digest: &str) -> String {
    digest.chars().take(12).collect()
}

impl Engine {
    /// Adds an account. For the operator.
    pub fn add_account(&self, request: NewAccount) -> Result<Account> {
        self.require_operator("add an account")?;
        let NewAccount { name, kind, password } = request;
        if name.trim() != name || name.is_empty() || name.len() > 255 || name.chars().any(char::is_control) {
            let message =
                "an account's name must have 1 to 255 bytes, no control characters, and no spaces at its ends";
            return Err(Error::new(ErrorCode::InvalidInput, message));
        }
        // Without the password, which a request's fast digest would give away.
        self.once(&("add account", &name, kind, password.is_some()), |request| {
            let password = password.as_ref().map(|password| hash_password(self, password)).transpose()?;
            let account = StoredAccount { name: name.clone(), kind, id: Uuid::now_v7(), password };
            let record = Record::new(ACCOUNT, &name, "", &account)?;
            match self.shared.store.put_record(record, false, receipt(request, &account.view())?)? {
                Written::Done => Ok(account.view()),
                Written::Repeated => Err(repeated()),
                _ => Err(Error::new(ErrorCode::Conflict, format!("there is already an account {name}"))),
            }
        })
    }

    /// Every account, by name. For the operator.
    pub fn accounts(&self) -> Result<Vec<Account>> {
        self.require_operator("list accounts")?;
        let mut accounts: Vec<Account> =
            self.records_of(ACCOUNT, "")?.iter().map(|(_, account)| StoredAccount::view(account)).collect();
        accounts.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(accounts)
    }

    /// Removes an account with its keys and sessions. Its tasks and history stay. For the operator.
    pub fn remove_account(&self, name: &str) -> Result<Account> {
        self.require_operator("remove an account")?;
        let account = self.existing_account(name)?;
        self.shared.store.delete_record(ACCOUNT, name)?;
        [KEY, SESSION].into_iter().try_for_each(|kind| self.forget_credentials(kind, name, |_| true))?;
        Ok(account.view())
    }

    /// Sets an account's password, and ends its sessions. For the operator.
    pub fn set_password(&self, name: &str, password: &str) -> Result<Account> {
        self.require_operator("set a password without giving the current one")?;
        self.store_password(name, password)
    }

    /// Like [`set_password`](Self::set_password), for the account itself. A wrong `current` is `forbidden`, and
    /// counts as a failed sign-in.
    pub fn change_password(&self, name: &str, current: &str, password: &str) -> Result<Account> {
        if self.caller.user.as_deref() != Some(name) {
            self.require_operator("change another's password")?;
        }
        match self.has_password(name, current)? {
            true => self.store_password(name, password),
            false => Err(Error::new(ErrorCode::Forbidden, "the current password is wrong")),
        }
    }

    fn store_password(&self, name: &str, password: &str) -> Result<Account> {
        let password = Some(hash_password(self, password)?);
        let account = StoredAccount { password, ..self.existing_account(name)? };
        self.shared.store.put_record(Record::new(ACCOUNT, name, "", &account)?, true, None)?;
        self.forget_credentials(SESSION, name, |_| true)?;
        self.forget_failures(name)?;
        Ok(account.view())
    }

    /// Makes a new API key for an account. For the operator.
    pub fn issue_key(&self, name: &str) -> Result<ApiKey> {
        self.require_operator("issue a key")?;
        self.once(&("issue key", name), |request| {
            let (secret, credential) = self.new_credential(&self.existing_account(name)?);
            let stored_as = digest(&secret);
            let listed = ApiKey { id: key_id(&stored_as), key: None, created: credential.created };
            let record = Record::new(KEY, &stored_as, name, &credential)?;
            match self.shared.store.put_record(record, true, receipt(request, &listed)?)? {
                Written::Repeated => Err(repeated()),
                _ => Ok(ApiKey { key: Some(secret), ..listed }),
            }
        })
    }

    /// An account's keys, oldest first, without their secrets. For the operator.
    pub fn keys(&self, name: &str) -> Result<Vec<ApiKey>> {
        self.require_operator("list keys")?;
        self.existing_account(name)?;
        let view =
            |(digest, key): (String, Credential)| ApiKey { id: key_id(&digest), key: None, created: key.created };
        let mut keys: Vec<ApiKey> = self.records_of(KEY, name)?.into_iter().map(view).collect();
        keys.sort_by(|a, b| (a.created, &a.id).cmp(&(b.created, &b.id)));
        Ok(keys)
    }

    /// Revokes a key, at once and on every server. For the operator.
    pub fn revoke_key(&self, name: &str, id: &str) -> Result<()> {
        self.require_operator("revoke a key")?;
        let found = self.records_of::<Credential>(KEY, name)?.into_iter().find(|(digest, _)| key_id(digest) == id);
        self.shared.store.delete_record(KEY, &found.ok_or_else(|| not_found("key", id))?.0)
    }

    /// The account of an API key, and a handle with exactly its rights. For the operator.
    pub fn authenticate(&self, key: &str) -> Result<(Account, Self)> {
        self.redeem(KEY, key, |_| true)?
            .ok_or_else(|| Error::new(ErrorCode::Unauthenticated, "the API key is wrong, or has been revoked"))
    }

    /// Like [`as_user`](Self::as_user), but with the rights of that name's account if it has one. For the operator.
    pub fn as_account(&self, name: &str) -> Result<Self> {
        self.require_operator("act as an account")?;
        Ok(self.stored_account(name)?.map_or_else(|| self.as_user(name), |account| self.handle_of(&account)))
    }

    fn handle_of(&self, account: &StoredAccount) -> Self {
        let caller = Actor { user: Some(account.name.as_str().into()), privileged: account.kind == AccountKind::Admin };
        Self { caller, is_worker: account.kind == AccountKind::Worker, ..self.clone() }
    }

    pub(super) fn stored_account(&self, name: &str) -> Result<Option<StoredAccount>> {
        self.get_record(ACCOUNT, name)
    }

    pub(super) fn existing_account(&self, name: &str) -> Result<StoredAccount> {
        self.stored_account(name)?.ok_or_else(|| not_found("account", name))
    }

    /// A new secret. With 256 random bits, a fast digest is enough to store it by.
    pub(super) fn new_credential(&self, account: &StoredAccount) -> (String, Credential) {
        let secret = format!("tw_{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>());
        (secret, Credential { name: account.name.clone(), account: account.id, created: self.now() })
    }

    pub(super) fn redeem(
        &self,
        kind: &str,
        secret: &str,
        is_valid: impl Fn(&Credential) -> bool,
    ) -> Result<Option<(Account, Self)>> {
        self.require_operator("authenticate others")?;
        let Some(credential) = self.get_record(kind, &digest(secret))?.filter(is_valid) else { return Ok(None) };
        let account = self.stored_account(&credential.name)?.filter(|account| account.id == credential.account);
        Ok(account.map(|account| (account.view(), self.handle_of(&account))))
    }

    pub(super) fn forget_credentials(
        &self,
        kind: &str,
        name: &str,
        is_over: impl Fn(&Credential) -> bool,
    ) -> Result<()> {
        let credentials = self.records_of(kind, name)?;
        credentials
            .iter()
            .filter(|(_, found)| is_over(found))
            .try_for_each(|(digest, _)| self.shared.store.delete_record(kind, digest))
    }

    pub(super) fn get_record<T: DeserializeOwned>(&self, kind: &str, id: &str) -> Result<Option<T>> {
        self.shared.store.record(kind, id)?.map(|json| serde_json::from_str(&json).map_err(internal)).transpose()
    }

    fn records_of<T: DeserializeOwned>(&self, kind: &str, owner: &str) -> Result<Vec<(String, T)>> {
        let read = |(id, json): (String, String)| Ok((id, serde_json::from_str(&json).map_err(internal)?));
        self.shared.store.records(kind, owner)?.into_iter().map(read).collect()
    }
}
