//! Sessions: what a browser holds after signing in.

use std::time::Duration;

use tokenway_core::Error;

use super::guesses::Guesser;
use super::keys::Credential;
use super::{Account, Accounts, StoredAccount};
use crate::errors::Result;
use crate::store::digest;

pub(super) const SESSION: &str = "session";
const SESSION_LENGTH: Duration = Duration::from_secs(12 * 3600);

/// For Tokenway's own server: how a paced sign-in went, unless it was refused.
#[doc(hidden)]
#[derive(Debug)]
pub enum SignIn {
    Session(String),
    /// The password has not been looked at. Try again after this time.
    Wait(Duration),
}

impl Accounts<'_> {
    /// The token of a new session, if the password is right.
    pub fn sign_in(&self, name: &str, password: &str) -> Result<Option<String>> {
        let Some(checked) = self.check_password(name, password, Guesser::Anyone)? else { return Ok(None) };
        self.admit(&checked.account)
    }

    /// Like `sign_in`, but too many failures slow the next guess down and do not refuse it.
    pub fn sign_in_paced(&self, name: &str, password: &str, guesser: Guesser) -> Result<Option<SignIn>> {
        let guess = self.begin_guess(name, guesser)?;
        let pause = guess.failures.pause(self.environment.now());
        if !pause.is_zero() {
            return Ok(Some(SignIn::Wait(pause)));
        }
        let is_slowed = guess.failures.are_too_many();
        match self.finish_guess(guess, password)? {
            Some(checked) => Ok(self.admit(&checked.account)?.map(SignIn::Session)),
            None if is_slowed => Err(Error::temporary_limit(
                "the name or the password is wrong; after too many failed sign-ins, each try takes longer",
            )),
            None => Ok(None),
        }
    }

    fn admit(&self, checked: &StoredAccount) -> Result<Option<String>> {
        // The session is for the account as it was checked. If its password was reset meanwhile, it is void.
        let token = self.add_session(checked)?;
        if self.account_of_session(&token)?.is_none() {
            self.sign_out(&token)?;
            return Ok(None);
        }
        Ok(Some(token))
    }

    pub fn open_session(&self, name: &str) -> Result<String> {
        self.add_session(&self.existing(name)?.account)
    }

    pub fn account_of_session(&self, token: &str) -> Result<Option<Account>> {
        let Some((session, account)) = self.find_credential(SESSION, token)? else { return Ok(None) };
        if self.has_run_out(&session) || session.password_changes != account.password_changes {
            return Ok(None);
        }
        Ok(Some(account.view()))
    }

    pub fn sign_out(&self, token: &str) -> Result<()> {
        self.delete(SESSION, &digest(token))
    }

    fn add_session(&self, account: &StoredAccount) -> Result<String> {
        self.delete_credentials(SESSION, &account.name, |session| self.has_run_out(session))?;
        let (token, session) = self.new_credential(account);
        self.put(SESSION, &digest(&token), &account.name, &session, None)?;
        Ok(token)
    }

    fn has_run_out(&self, session: &Credential) -> bool {
        self.environment.now().duration_since(session.created) >= SESSION_LENGTH
    }
}
