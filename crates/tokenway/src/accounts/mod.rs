//! Accounts, with their API keys, passwords and sessions. All are records in the store, so the servers on one database
//! share them. Who may do what with them is for `engine` to check.

mod guesses;
mod keys;
mod passwords;
mod sessions;
mod types;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokenway_core::{Error, ErrorCode};
use uuid::Uuid;

pub(crate) use guesses::Guesser;
pub use sessions::SignIn;
pub use types::{Account, AccountKind, ApiKey, NewAccount};

use crate::environment::Environment;
use crate::errors::{Result, bad_json, not_found};
use crate::locks::NamedLocks;
use crate::receipts::{Request, id_in_use, receipt};
use crate::store::{Expected, Receipt, RecordChange, RecordStore, Written, to_json};
use keys::KEY;
use sessions::SESSION;

const ACCOUNT: &str = "account";

pub(crate) struct Accounts<'a> {
    pub store: &'a dyn RecordStore,
    pub environment: &'a dyn Environment,
    pub locks: &'a NamedLocks,
}

/// Stored as JSON, so its fields are a released format.
#[derive(Clone, Serialize, Deserialize)]
struct StoredAccount {
    name: String,
    kind: AccountKind,
    /// Tells it from an earlier account of the same name, whose keys must not come back to life.
    id: Uuid,
    /// The hash.
    password: Option<String>,
    /// How often the password has been changed. A session lasts only as long as this stays as it was.
    #[serde(default)]
    password_changes: u64,
}

/// An account as it was read. A change names the JSON, and is refused if the record has moved on.
struct Snapshot {
    account: StoredAccount,
    json: String,
}

impl StoredAccount {
    fn view(&self) -> Account {
        Account { name: self.name.clone(), kind: self.kind, has_password: self.password.is_some() }
    }
}

impl Snapshot {
    fn parse(json: String) -> Result<Self> {
        Ok(Self { account: serde_json::from_str(&json).map_err(bad_json)?, json })
    }

    /// Replaces the account, or with `None` deletes it, provided that it is still as it was read.
    fn change_to(&self, value: Option<String>) -> RecordChange<'_> {
        RecordChange { kind: ACCOUNT, id: &self.account.name, owner: "", expected: Expected::Value(&self.json), value }
    }
}

impl Accounts<'_> {
    pub fn add(&self, new: &NewAccount, request: Option<&Request>) -> Result<Account> {
        let password = new.password.as_deref().map(|password| self.hash_password(password)).transpose()?;
        let id = self.environment.new_id();
        let account = StoredAccount { name: new.name.clone(), kind: new.kind, id, password, password_changes: 0 };
        let value = Some(to_json(&account)?);
        let change = RecordChange { kind: ACCOUNT, id: &new.name, owner: "", expected: Expected::Nothing, value };
        if !self.write(vec![change], receipt(request, &account.view())?)? {
            return Err(Error::new(ErrorCode::Conflict, format!("there is already an account {}", new.name)));
        }
        Ok(account.view())
    }

    pub fn find(&self, name: &str) -> Result<Option<Account>> {
        Ok(self.snapshot(name)?.map(|snapshot| snapshot.account.view()))
    }

    /// Every account, by name.
    pub fn list(&self) -> Result<Vec<Account>> {
        let mut accounts: Vec<Account> = self.snapshots()?.iter().map(|snapshot| snapshot.account.view()).collect();
        accounts.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(accounts)
    }

    /// Removes an account with its keys and sessions.
    pub fn remove(&self, name: &str, must_leave_an_admin: bool) -> Result<Account> {
        loop {
            let removed = self.existing(name)?;
            let mut changes = vec![removed.change_to(None)];
            let other_admin;
            if must_leave_an_admin && removed.account.kind == AccountKind::Admin {
                // Written again as it is, so that two admins cannot remove each other at the same moment.
                other_admin = self.other_admin(name)?;
                changes.push(other_admin.change_to(Some(other_admin.json.clone())));
            }
            if self.write(changes, None)? {
                self.delete_credentials(KEY, name, |credential| credential.account == removed.account.id)?;
                self.delete_credentials(SESSION, name, |credential| credential.account == removed.account.id)?;
                return Ok(removed.account.view());
            }
        }
    }

    fn other_admin(&self, name: &str) -> Result<Snapshot> {
        let is_other_admin = |found: &Snapshot| found.account.kind == AccountKind::Admin && found.account.name != name;
        let message = || format!("{name} is the only admin; add another admin first");
        self.snapshots()?.into_iter().find(is_other_admin).ok_or_else(|| Error::new(ErrorCode::Conflict, message()))
    }

    fn snapshot(&self, name: &str) -> Result<Option<Snapshot>> {
        self.store.record(ACCOUNT, name)?.map(Snapshot::parse).transpose()
    }

    fn snapshots(&self) -> Result<Vec<Snapshot>> {
        self.store.records(ACCOUNT, "")?.into_iter().map(|(_, json)| Snapshot::parse(json)).collect()
    }

    fn existing(&self, name: &str) -> Result<Snapshot> {
        self.snapshot(name)?.ok_or_else(|| not_found("account", name))
    }

    fn read<T: DeserializeOwned>(&self, kind: &str, id: &str) -> Result<Option<T>> {
        self.store.record(kind, id)?.map(|json| serde_json::from_str(&json).map_err(bad_json)).transpose()
    }

    /// Whether the records were as expected, and so have been changed.
    fn write(&self, changes: Vec<RecordChange>, receipt: Option<Receipt>) -> Result<bool> {
        match self.store.change_records(changes, receipt)? {
            Written::Done => Ok(true),
            Written::Repeated => Err(id_in_use()),
            Written::Stale | Written::KeyInUse | Written::Taken | Written::FileGone => Ok(false),
        }
    }

    fn put(&self, kind: &str, id: &str, owner: &str, value: &impl Serialize, receipt: Option<Receipt>) -> Result<()> {
        let change = RecordChange { kind, id, owner, expected: Expected::Anything, value: Some(to_json(value)?) };
        self.write(vec![change], receipt)?;
        Ok(())
    }

    fn delete(&self, kind: &str, id: &str) -> Result<()> {
        self.write(vec![RecordChange { kind, id, owner: "", expected: Expected::Anything, value: None }], None)?;
        Ok(())
    }
}
