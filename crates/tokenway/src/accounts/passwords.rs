//! Passwords: hashing, checking and changing them, and limiting wrong guesses.

use std::time::Duration;

use argon2::password_hash::SaltString;
use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier};
use tokenway_core::{Error, ErrorCode};
use tokenway_script::Timestamp;

use super::sessions::SESSION;
use super::{Account, Accounts, Snapshot, StoredAccount};
use crate::errors::Result;
use crate::locks::NamedLock;
use crate::store::{digest, to_json};

const FAILURES: &str = "failures";
const MOST_FAILURES: usize = 10;
const FAILURE_WINDOW: Duration = Duration::from_secs(15 * 60);
/// Each hash takes 19 MiB, so only a few run at once.
const HASHERS: u8 = 4;

impl Accounts<'_> {
    pub fn set_password(&self, name: &str, password: &str) -> Result<Account> {
        let hash = self.hash_password(password)?;
        loop {
            if let Some(account) = self.replace_password(&self.existing(name)?, &hash)? {
                return Ok(account);
            }
        }
    }

    pub fn change_password(&self, name: &str, current: &str, password: &str) -> Result<Account> {
        let wrong = || Error::new(ErrorCode::Forbidden, "the current password is wrong");
        let checked = self.check_password(name, current)?.ok_or_else(wrong)?;
        // If an admin has reset it meanwhile, the old password must not undo that.
        self.replace_password(&checked, &self.hash_password(password)?)?.ok_or_else(wrong)
    }

    /// `None` if the account is no longer as it was read.
    fn replace_password(&self, before: &Snapshot, hash: &str) -> Result<Option<Account>> {
        let account = StoredAccount {
            password: Some(hash.to_owned()),
            password_changes: before.account.password_changes + 1,
            ..before.account.clone()
        };
        if !self.write(vec![before.change_to(Some(to_json(&account)?))], None)? {
            return Ok(None);
        }
        self.delete_credentials(SESSION, &account.name, |session| session.password_changes < account.password_changes)?;
        // Wrong guesses at an old password say nothing about a new one.
        self.delete(FAILURES, &digest(&account.name))?;
        Ok(Some(account.view()))
    }

    /// The account as it was read, if this is its password. Failures are counted, and limited.
    pub(super) fn check_password(&self, name: &str, password: &str) -> Result<Option<Snapshot>> {
        let _lock = self.locks.lock(format!("sign in {name}"));
        let snapshot = self.snapshot(name)?;
        let now = self.environment.now();
        // Unknown names are counted too, so as not to stand out; they share records, so as not to fill the store.
        let counter = if snapshot.is_some() { digest(name) } else { digest(name)[..4].to_owned() };
        let mut failures: Vec<Timestamp> = self.read(FAILURES, &counter)?.unwrap_or_default();
        failures.retain(|&failure| now.duration_since(failure) < FAILURE_WINDOW);
        if failures.len() >= MOST_FAILURES {
            return Err(Error::temporary_limit("too many failed sign-ins; try again in 15 minutes"));
        }
        let hash = snapshot.as_ref().and_then(|snapshot| snapshot.account.password.as_deref());
        if self.verify(hash, password)? {
            return Ok(snapshot);
        }
        failures.push(now);
        self.put(FAILURES, &counter, "", &failures, None)?;
        Ok(None)
    }

    fn verify(&self, hash: Option<&str>, password: &str) -> Result<bool> {
        let Some(Ok(hash)) = hash.map(PasswordHash::new) else {
            // Takes as long as a real check.
            self.hash_password("nobody's")?;
            return Ok(false);
        };
        let _hasher = self.take_hasher();
        Ok(Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
    }

    pub(super) fn hash_password(&self, password: &str) -> Result<String> {
        if password.is_empty() || password.len() > 1024 {
            return Err(Error::new(ErrorCode::InvalidInput, "a password must have 1 to 1024 bytes"));
        }
        let failed = |cause| Error::new(ErrorCode::Internal, format!("cannot hash the password: {cause}"));
        let salt = SaltString::encode_b64(&self.environment.random_bytes()[..16]).map_err(failed)?;
        let _hasher = self.take_hasher();
        Ok(Argon2::default().hash_password(password.as_bytes(), &salt).map_err(failed)?.to_string())
    }

    fn take_hasher(&self) -> NamedLock<'_> {
        self.locks.lock(format!("hasher {}", self.environment.random_bytes()[0] % HASHERS))
    }
}
