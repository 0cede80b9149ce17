//! API keys, and what they share with sessions: a secret that is stored only as its digest.

use serde::{Deserialize, Serialize};
use tokenway_script::Timestamp;
use uuid::Uuid;

use super::{Account, Accounts, ApiKey, StoredAccount};
use crate::errors::{Result, bad_json, not_found};
use crate::receipts::{Request, receipt};
use crate::store::digest;

pub(super) const KEY: &str = "key";

/// A key or a session. Stored as JSON, so its fields are a released format.
#[derive(Serialize, Deserialize)]
pub(super) struct Credential {
    name: String,
    pub account: Uuid,
    pub created: Timestamp,
    /// The account's count when this was made.
    #[serde(default)]
    pub password_changes: u64,
}

fn listed(digest: &str, key: &Credential) -> ApiKey {
    ApiKey { id: digest.chars().take(12).collect(), key: None, created: key.created }
}

impl Accounts<'_> {
    pub fn issue_key(&self, name: &str, request: Option<&Request>) -> Result<ApiKey> {
        let (secret, credential) = self.new_credential(&self.existing(name)?.account);
        let digest = digest(&secret);
        let key = listed(&digest, &credential);
        self.put(KEY, &digest, name, &credential, receipt(request, &key)?)?;
        Ok(ApiKey { key: Some(secret), ..key })
    }

    /// Oldest first.
    pub fn keys(&self, name: &str) -> Result<Vec<ApiKey>> {
        self.existing(name)?;
        let mut keys: Vec<ApiKey> =
            self.credentials(KEY, name)?.iter().map(|(digest, key)| listed(digest, key)).collect();
        keys.sort_by(|a, b| (a.created, &a.id).cmp(&(b.created, &b.id)));
        Ok(keys)
    }

    pub fn revoke_key(&self, name: &str, id: &str) -> Result<()> {
        for (digest, key) in self.credentials(KEY, name)? {
            if listed(&digest, &key).id == id {
                return self.delete(KEY, &digest);
            }
        }
        Err(not_found("key", id))
    }

    pub fn account_of_key(&self, key: &str) -> Result<Option<Account>> {
        Ok(self.find_credential(KEY, key)?.map(|(_, account)| account.view()))
    }

    /// With 256 random bits in the secret, a fast digest is enough to store it by.
    pub(super) fn new_credential(&self, account: &StoredAccount) -> (String, Credential) {
        let digits: String = self.environment.random_bytes().iter().map(|byte| format!("{byte:02x}")).collect();
        let credential = Credential {
            name: account.name.clone(),
            account: account.id,
            created: self.environment.now(),
            password_changes: account.password_changes,
        };
        (format!("tw_{digits}"), credential)
    }

    /// The credential with this secret and its account, if both exist.
    pub(super) fn find_credential(&self, kind: &str, secret: &str) -> Result<Option<(Credential, StoredAccount)>> {
        let Some(credential) = self.read::<Credential>(kind, &digest(secret))? else { return Ok(None) };
        match self.snapshot(&credential.name)? {
            Some(snapshot) if snapshot.account.id == credential.account => Ok(Some((credential, snapshot.account))),
            _ => Ok(None),
        }
    }

    pub(super) fn delete_credentials(
        &self,
        kind: &str,
        name: &str,
        is_over: impl Fn(&Credential) -> bool,
    ) -> Result<()> {
        for (digest, credential) in self.credentials(kind, name)? {
            if is_over(&credential) {
                self.delete(kind, &digest)?;
            }
        }
        Ok(())
    }

    /// An account's keys or sessions, each with its digest.
    fn credentials(&self, kind: &str, name: &str) -> Result<Vec<(String, Credential)>> {
        let mut credentials = Vec::new();
        for (digest, json) in self.store.records(kind, name)? {
            credentials.push((digest, serde_json::from_str(&json).map_err(bad_json)?));
        }
        Ok(credentials)
    }
}
