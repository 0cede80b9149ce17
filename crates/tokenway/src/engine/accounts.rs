//! Accounts, API keys and sessions: who may manage them, and the handles that they give.

use tokenway_core::{Actor, Error, ErrorCode};

use super::Engine;
use crate::accounts::{Account, AccountKind, Accounts, ApiKey, Guesser, NewAccount, SignIn};
use crate::errors::Result;

fn wrong_password() -> Error {
    Error::new(ErrorCode::Unauthenticated, "the name or the password is wrong")
}

impl Engine {
    /// Adds an account. For the operator.
    pub fn add_account(&self, request: NewAccount) -> Result<Account> {
        self.require_operator("add an account")?;
        request.check_name()?;
        // Without the password, which a request's fast digest would give away.
        let command = ("add account", &request.name, request.kind, request.password.is_some());
        self.idempotent(&command, |id| self.account_book().add(&request, id))
    }

    /// Every account, by name. For the operator.
    pub fn accounts(&self) -> Result<Vec<Account>> {
        self.require_operator("list accounts")?;
        self.account_book().list()
    }

    /// Removes an account with its keys and sessions. Its tasks and history stay. For the operator, and for an admin
    /// as long as one admin is left.
    pub fn remove_account(&self, name: &str) -> Result<Account> {
        self.require_operator("remove an account")?;
        // The operator needs no account, and can always add an admin again.
        let is_admin = self.caller.user.is_some();
        self.account_book().remove(name, is_admin)
    }

    /// Sets an account's password, and ends its sessions. For the operator.
    pub fn set_password(&self, name: &str, password: &str) -> Result<Account> {
        self.require_operator("set a password without giving the current one")?;
        self.account_book().set_password(name, password)
    }

    /// Like [`set_password`](Self::set_password), for the account itself. A wrong `current` is `forbidden`, and
    /// counts as a failed sign-in.
    pub fn change_password(&self, name: &str, current: &str, password: &str) -> Result<Account> {
        if self.caller.user.as_deref() != Some(name) {
            self.require_operator("change another's password")?;
        }
        self.account_book().change_password(name, current, password)
    }

    /// Makes a new API key for an account. For the operator.
    pub fn issue_key(&self, name: &str) -> Result<ApiKey> {
        self.require_operator("issue a key")?;
        self.idempotent(&("issue key", name), |id| self.account_book().issue_key(name, id))
    }

    /// An account's keys, oldest first, without their secrets. For the operator.
    pub fn keys(&self, name: &str) -> Result<Vec<ApiKey>> {
        self.require_operator("list keys")?;
        self.account_book().keys(name)
    }

    /// Revokes a key, at once and on every server. For the operator.
    pub fn revoke_key(&self, name: &str, id: &str) -> Result<()> {
        self.require_operator("revoke a key")?;
        self.account_book().revoke_key(name, id)
    }

    /// The account of an API key, and a handle with exactly its rights. For the operator.
    pub fn authenticate(&self, key: &str) -> Result<(Account, Self)> {
        self.require_operator("authenticate others")?;
        let account = self.account_book().account_of_key(key)?;
        self.with_handle(account, "the API key is wrong, or has been revoked")
    }

    /// Like [`as_user`](Self::as_user), but with the rights of that name's account if it has one. For the operator.
    pub fn as_account(&self, name: &str) -> Result<Self> {
        self.require_operator("act as an account")?;
        Ok(match self.account_book().find(name)? {
            Some(account) => self.handle_of(&account),
            None => self.as_user(name),
        })
    }

    /// Checks a password, and gives the token of a session that lasts 12 hours. After 10 failures for one name
    /// within 15 minutes, further tries are a `limit`. For the operator.
    pub fn sign_in(&self, name: &str, password: &str) -> Result<String> {
        self.require_operator("sign others in")?;
        let token = self.account_book().sign_in(name, password)?;
        token.ok_or_else(wrong_password)
    }

    /// For Tokenway's own server: like [`sign_in`](Self::sign_in), but failures only slow further tries down. Those
    /// from a device that has shown the [`device_token`](Self::device_token) are counted apart.
    #[doc(hidden)]
    pub fn sign_in_paced(&self, name: &str, password: &str, is_known_device: bool) -> Result<SignIn> {
        self.require_operator("sign others in")?;
        let guesser = if is_known_device { Guesser::Known } else { Guesser::Anyone };
        self.account_book().sign_in_paced(name, password, guesser)?.ok_or_else(wrong_password)
    }

    /// For Tokenway's own server: a secret for the devices that have signed in. It changes with the password.
    #[doc(hidden)]
    pub fn device_token(&self, name: &str) -> Result<Option<String>> {
        self.require_operator("sign others in")?;
        self.account_book().device_token(name)
    }

    /// Gives a session's token without asking for a password, for when something else vouches. For the operator.
    pub fn open_session(&self, name: &str) -> Result<String> {
        self.require_operator("open a session")?;
        self.account_book().open_session(name)
    }

    /// The account of a session, and a handle with exactly its rights. For the operator.
    pub fn resume_session(&self, token: &str) -> Result<(Account, Self)> {
        self.require_operator("authenticate others")?;
        let account = self.account_book().account_of_session(token)?;
        self.with_handle(account, "the session has ended; sign in again")
    }

    /// Ends a session.
    pub fn sign_out(&self, token: &str) -> Result<()> {
        self.account_book().sign_out(token)
    }

    pub(super) fn account_book(&self) -> Accounts<'_> {
        let runtime = &*self.runtime;
        Accounts { store: &*runtime.store, environment: &*runtime.environment, locks: &runtime.locks }
    }

    fn with_handle(&self, account: Option<Account>, refusal: &str) -> Result<(Account, Self)> {
        let account = account.ok_or_else(|| Error::new(ErrorCode::Unauthenticated, refusal))?;
        let handle = self.handle_of(&account);
        Ok((account, handle))
    }

    fn handle_of(&self, account: &Account) -> Self {
        let caller = Actor {
            user: Some(account.name.as_str().into()),
            privileged: account.kind == AccountKind::Admin,
            ..Actor::default()
        };
        Self { caller, is_worker: account.kind == AccountKind::Worker, ..self.clone() }
    }
}
