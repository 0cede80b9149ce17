//! Passwords: hashing, checking and changing them.

use argon2::password_hash::SaltString;
use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier};
use tokenway_core::{Error, ErrorCode};

use super::guesses::{Failures, Guesser};
use super::sessions::SESSION;
use super::{Account, Accounts, Snapshot, StoredAccount};
use crate::errors::Result;
use crate::locks::NamedLock;
use crate::store::to_json;

/// Each hash takes 19 MiB, so only a few run at once.
const HASHERS: u8 = 4;

/// One try at a name. No other is made in this engine meanwhile.
pub(super) struct Guess<'a> {
    snapshot: Option<Snapshot>,
    pub failures: Failures,
    _lock: NamedLock<'a>,
}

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
        let Some(checked) = self.check_password(name, current, Guesser::Known)? else {
            // It is a failed sign-in too.
            let guess = self.begin_guess(name, Guesser::Anyone)?;
            self.add_failure(guess.failures)?;
            return Err(wrong());
        };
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
        self.forget_failures(&account.name)?;
        Ok(Some(account.view()))
    }

    /// The account as it was read, if this is its password. Failures are counted, and limited.
    pub(super) fn check_password(&self, name: &str, password: &str, guesser: Guesser) -> Result<Option<Snapshot>> {
        let guess = self.begin_guess(name, guesser)?;
        guess.failures.refuse_if_too_many()?;
        self.finish_guess(guess, password)
    }

    pub(super) fn begin_guess(&self, name: &str, guesser: Guesser) -> Result<Guess<'_>> {
        let lock = self.locks.lock(format!("sign in {} {name}", guesser == Guesser::Known));
        let snapshot = self.snapshot(name)?;
        let failures = self.failures(name, snapshot.is_some(), guesser)?;
        Ok(Guess { snapshot, failures, _lock: lock })
    }

    /// The account as it was read, if this is its password.
    pub(super) fn finish_guess(&self, guess: Guess, password: &str) -> Result<Option<Snapshot>> {
        let hash = guess.snapshot.as_ref().and_then(|snapshot| snapshot.account.password.as_deref());
        if self.verify(hash, password)? {
            return Ok(guess.snapshot);
        }
        self.add_failure(guess.failures)?;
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
