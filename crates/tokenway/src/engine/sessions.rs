//! Passwords and sessions. Both are in the store, so all servers on one database share them.

use std::time::Duration;

use argon2::password_hash::SaltString;
use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier};

use super::Engine;
use super::accounts::{Account, Credential, SESSION};
use crate::store::{Record, digest};
use crate::{Error, ErrorCode, Result, Timestamp};

const SESSION_LENGTH: Duration = Duration::from_secs(12 * 3600);
const FAILURES: &str = "failures";
const MOST_FAILURES: usize = 10;
const FAILURE_WINDOW: Duration = Duration::from_secs(15 * 60);
/// Each hash takes 19 MiB, so only a few run at once.
const HASHERS: u8 = 4;

fn with_hasher<T>(engine: &Engine, work: impl FnOnce(Argon2) -> T) -> T {
    let _turn = engine.shared.turns.take(format!("hasher {}", rand::random_range(0..HASHERS)));
    work(Argon2::default())
}

pub(super) fn hash_password(engine: &Engine, password: &str) -> Result<String> {
    if password.is_empty() || password.len() > 1024 {
        return Err(Error::new(ErrorCode::InvalidInput, "a password must have 1 to 1024 bytes"));
    }
    let hashed = SaltString::encode_b64(&rand::random::<[u8; 16]>()).and_then(|salt| {
        with_hasher(engine, |argon2| Ok(argon2.hash_password(password.as_bytes(), &salt)?.to_string()))
    });
    hashed.map_err(|error| Error::new(ErrorCode::Internal, format!("cannot hash the password: {error}")))
}

impl Engine {
    /// Checks a password, and gives the token of a session that lasts 12 hours. After 10 failures for one name
    /// within 15 minutes, further tries are a `limit`. For the operator.
    pub fn sign_in(&self, name: &str, password: &str) -> Result<String> {
        self.require_operator("sign others in")?;
        match self.has_password(name, password)? {
            true => self.open_session(name),
            false => Err(Error::new(ErrorCode::Unauthenticated, "the name or the password is wrong")),
        }
    }

    /// Whether this is the account's password. Failures are counted, and limited.
    pub(super) fn has_password(&self, name: &str, password: &str) -> Result<bool> {
        let _turn = self.shared.turns.take(format!("sign in {name}"));
        let (account, now) = (self.stored_account(name)?, self.now());
        // Unknown names are counted too, so as not to stand out; they share records, so as not to fill the store.
        let counter = if account.is_some() { digest(name) } else { digest(name)[..4].to_owned() };
        let mut failures: Vec<Timestamp> = self.get_record(FAILURES, &counter)?.unwrap_or_default();
        failures.retain(|&failure| now.duration_since(failure) < FAILURE_WINDOW);
        if failures.len() >= MOST_FAILURES {
            return Err(Error::temporary_limit("too many failed sign-ins; try again in 15 minutes"));
        }
        let stored = account.as_ref().and_then(|account| PasswordHash::new(account.password.as_deref()?).ok());
        let is_right = match stored {
            Some(stored) => with_hasher(self, |argon2| argon2.verify_password(password.as_bytes(), &stored).is_ok()),
            // Takes as long as a real check.
            None => hash_password(self, "nobody's").map(|_| false)?,
        };
        if !is_right {
            failures.push(now);
            self.shared.store.put_record(Record::new(FAILURES, &counter, "", &failures)?, true, None)?;
        }
        Ok(is_right)
    }

    /// Wrong guesses at an old password say nothing about a new one.
    pub(super) fn forget_failures(&self, name: &str) -> Result<()> {
        self.shared.store.delete_record(FAILURES, &digest(name))
    }

    /// Gives a session's token without asking for a password, for when something else vouches. For the operator.
    pub fn open_session(&self, name: &str) -> Result<String> {
        self.require_operator("open a session")?;
        self.forget_credentials(SESSION, name, |session| !self.is_current(session))?;
        let (token, session) = self.new_credential(&self.existing_account(name)?);
        self.shared.store.put_record(Record::new(SESSION, &digest(&token), name, &session)?, true, None)?;
        Ok(token)
    }

    /// The account of a session, and a handle with exactly its rights. For the operator.
    pub fn resume_session(&self, token: &str) -> Result<(Account, Self)> {
        let found = self.redeem(SESSION, token, |session| self.is_current(session))?;
        found.ok_or_else(|| Error::new(ErrorCode::Unauthenticated, "the session has ended; sign in again"))
    }

    /// Ends a session.
    pub fn sign_out(&self, token: &str) -> Result<()> {
        self.shared.store.delete_record(SESSION, &digest(token))
    }

    fn is_current(&self, session: &Credential) -> bool {
        self.now().duration_since(session.created) < SESSION_LENGTH
    }
}
