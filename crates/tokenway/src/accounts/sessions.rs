//! Sessions: what a browser holds after signing in.

use std::time::Duration;

use super::keys::Credential;
use super::{Account, Accounts, StoredAccount};
use crate::errors::Result;
use crate::store::digest;

pub(super) const SESSION: &str = "session";
const SESSION_LENGTH: Duration = Duration::from_secs(12 * 3600);

impl Accounts<'_> {
    /// The token of a new session, if the password is right.
    pub fn sign_in(&self, name: &str, password: &str) -> Result<Option<String>> {
        let Some(checked) = self.check_password(name, password)? else { return Ok(None) };
        // The session is for the account as it was checked. If its password was reset meanwhile, it is void.
        let token = self.add_session(&checked.account)?;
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
