//! Accounts, their keys, and the directory.

use schemars::JsonSchema;
use serde::Deserialize;
use tokenway::{Account, ApiKey, Engine, Member, NewAccount, Result, Roster};

use super::input::{Nothing, Replacement};
use super::paging::{Count, Page, Paging};
use super::reply::{Created, Done};
use super::route::{Caller, Route};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::waiting("GET /me", "me", me, "Show whose key this is"),
        Route::new("GET /directory", "get_directory", get_directory, "Show the groups and names (admin)"),
        Route::new("PUT /directory", "set_directory", set_directory, "Replace the groups and names (admin)"),
        Route::new("GET /groups/{group}/members", "list_members", list_members, "List the members of a group"),
        Route::new("POST /users", "add_user", add_user, "Add an account (admin)"),
        Route::new("GET /users", "list_users", list_users, "List accounts (admin)"),
        Route::new(
            "DELETE /users/{name}",
            "remove_user",
            remove_user,
            "Remove an account and its keys, unless it is the last admin (admin)",
        ),
        Route::new(
            "PUT /users/{name}/password",
            "set_password",
            set_password,
            "Change one's own password, or set anyone's (admin)",
        ),
        Route::new("POST /users/{name}/keys", "issue_key", issue_key, "Issue an API key, which is shown once (admin)"),
        Route::new("GET /users/{name}/keys", "list_keys", list_keys, "List an account's keys (admin)"),
        Route::new("DELETE /users/{name}/keys/{id}", "revoke_key", revoke_key, "Revoke a key (admin)"),
    ]
}

async fn me(caller: Caller, _: Nothing) -> Result<Account> {
    Ok(caller.account)
}

fn get_directory(engine: &Engine, _: Nothing) -> Result<Roster> {
    engine.directory()
}

fn set_directory(engine: &Engine, Replacement(roster): Replacement<Roster>) -> Result<Roster> {
    engine.set_directory(&roster)?;
    Ok(roster)
}

#[derive(Deserialize, JsonSchema)]
struct MemberQuery {
    /// The group's name.
    group: String,
    /// The most to give. 100 by default.
    limit: Option<Count>,
    /// The `next` of the page before.
    after: Option<String>,
}

fn list_members(engine: &Engine, MemberQuery { group, limit, after }: MemberQuery) -> Result<Page<Member>> {
    Ok(Page::sorted(engine.members(&group)?, limit, after, |member| &member.id))
}

fn add_user(engine: &Engine, request: NewAccount) -> Result<Created<Account>> {
    engine.add_account(request).map(Created)
}

fn list_users(engine: &Engine, Paging { limit, after }: Paging) -> Result<Page<Account>> {
    Ok(Page::sorted(engine.accounts()?, limit, after, |account| &account.name))
}

#[derive(Deserialize, JsonSchema)]
struct OneAccount {
    /// The account's name.
    name: String,
}

fn remove_user(engine: &Engine, OneAccount { name }: OneAccount) -> Result<Done> {
    engine.remove_account(&name)?;
    Ok(Done)
}

fn issue_key(engine: &Engine, OneAccount { name }: OneAccount) -> Result<Created<ApiKey>> {
    engine.issue_key(&name).map(Created)
}

#[derive(Deserialize, JsonSchema)]
struct NewPassword {
    /// The account's name.
    name: String,
    /// The new password.
    password: String,
    /// The password until now. Only an admin may leave it out.
    current: Option<String>,
}

fn set_password(engine: &Engine, NewPassword { name, password, current }: NewPassword) -> Result<Done> {
    match current {
        Some(current) => engine.change_password(&name, &current, &password)?,
        None => engine.set_password(&name, &password)?,
    };
    Ok(Done)
}

#[derive(Deserialize, JsonSchema)]
struct KeyQuery {
    /// The account's name.
    name: String,
    /// The most to give. 100 by default.
    limit: Option<Count>,
    /// The `next` of the page before.
    after: Option<String>,
}

fn list_keys(engine: &Engine, KeyQuery { name, limit, after }: KeyQuery) -> Result<Page<ApiKey>> {
    Ok(Page::sorted(engine.keys(&name)?, limit, after, |key| &key.id))
}

#[derive(Deserialize, JsonSchema)]
struct OneKey {
    /// The account's name.
    name: String,
    /// The key's id, and not the key itself.
    id: String,
}

fn revoke_key(engine: &Engine, OneKey { name, id }: OneKey) -> Result<Done> {
    engine.revoke_key(&name, &id)?;
    Ok(Done)
}
