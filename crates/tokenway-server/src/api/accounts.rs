//! Accounts, their keys, and the directory.

use tokenway::{Account, AccountKind, ApiKey, Engine, Member, NewAccount, Result, Roster};

use super::input::{Nothing, Paging, input, with};
use super::reply::{Created, Done, Page};
use super::route::Caller;

input! {
    pub(super) struct At {
        name: String,
    }

    pub(super) struct AtKey {
        name: String,
        id: String,
    }

    pub(super) struct AtGroup {
        group: String,
    }

    pub(super) struct NewUser {
        name: String,
        /// `user` by default.
        kind: Option<AccountKind>,
        /// Without one, the account cannot sign in to the pages.
        password: Option<String>,
    }

    pub(super) struct NewPassword {
        password: String,
        /// The password until now. Only an admin may leave it out.
        current: Option<String>,
    }
}

pub(super) async fn me(caller: Caller, _: Nothing, _: Nothing, _: Nothing) -> Result<Account> {
    Ok(caller.account)
}

pub(super) fn get_directory(engine: &Engine, _: Nothing, _: Nothing, _: Nothing) -> Result<Roster> {
    engine.directory()
}

pub(super) fn set_directory(engine: &Engine, _: Nothing, _: Nothing, roster: Roster) -> Result<Roster> {
    engine.set_directory(&roster).map(|()| roster)
}

pub(super) fn list_members(engine: &Engine, at: AtGroup, paging: Paging, _: Nothing) -> Result<Page<Member>> {
    Ok(Page::sorted(engine.members(&at.group)?, paging, |member| member.id.clone()))
}

pub(super) fn add_user(engine: &Engine, _: Nothing, _: Nothing, user: NewUser) -> Result<Created<Account>> {
    engine.add_account(with!(NewAccount::new(user.name), kind: user.kind, password: user.password)).map(Created)
}

pub(super) fn list_users(engine: &Engine, _: Nothing, paging: Paging, _: Nothing) -> Result<Page<Account>> {
    Ok(Page::sorted(engine.accounts()?, paging, |account| account.name.clone()))
}

pub(super) fn remove_user(engine: &Engine, at: At, _: Nothing, _: Nothing) -> Result<Done> {
    engine.remove_account(&at.name).map(|_| Done)
}

pub(super) fn set_password(engine: &Engine, at: At, _: Nothing, body: NewPassword) -> Result<Done> {
    match body.current {
        Some(current) => engine.change_password(&at.name, &current, &body.password),
        None => engine.set_password(&at.name, &body.password),
    }
    .map(|_| Done)
}

pub(super) fn issue_key(engine: &Engine, at: At, _: Nothing, _: Nothing) -> Result<Created<ApiKey>> {
    engine.issue_key(&at.name).map(Created)
}

pub(super) fn list_keys(engine: &Engine, at: At, paging: Paging, _: Nothing) -> Result<Page<ApiKey>> {
    Ok(Page::sorted(engine.keys(&at.name)?, paging, |key| key.id.clone()))
}

pub(super) fn revoke_key(engine: &Engine, at: AtKey, _: Nothing, _: Nothing) -> Result<Done> {
    engine.revoke_key(&at.name, &at.id).map(|()| Done)
}
