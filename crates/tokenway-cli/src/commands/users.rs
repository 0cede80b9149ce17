//! `tokenway user`: the accounts that can reach the server, and their API keys.

use std::io::{BufRead, IsTerminal, Read};
use std::process::ExitCode;

use tokenway::{Account, AccountKind, Error, ErrorCode, NewAccount, Result};

use super::Outcome;
use crate::Context;
use crate::output::{inline, table};

#[derive(clap::Subcommand)]
pub enum User {
    /// Add an account
    Add {
        name: String,
        /// Let it do all that the operator may
        #[arg(long, conflicts_with = "worker")]
        admin: bool,
        /// Let it do jobs and send messages and signals, and nothing else
        #[arg(long)]
        worker: bool,
        /// Read its password from standard input; without one it can use API keys only
        #[arg(long)]
        password_stdin: bool,
    },
    /// List the accounts
    List,
    /// Set an account's password from standard input, and end its sessions
    Password { name: String },
    /// Remove an account, with its keys and sessions
    Remove { name: String },
    /// Make a new API key, which is shown once
    Key { name: String },
    /// List an account's API keys
    Keys { name: String },
    /// Revoke an API key, by the id that `keys` lists
    Revoke { name: String, id: String },
}

pub fn run(context: &Context, command: User) -> Outcome {
    let (engine, out) = (context.open()?.engine, &context.out);
    let report = |account: Account, done: &str| {
        out.line(format_args!("{done} the {} {}.", account.kind, inline(&account.name)));
        out.json(&account);
    };
    match command {
        User::Add { name, admin, worker, password_stdin } => {
            let mut account = NewAccount::new(name);
            if admin {
                account = account.kind(AccountKind::Admin);
            } else if worker {
                account = account.kind(AccountKind::Worker);
            }
            if password_stdin {
                account = account.password(read_password()?);
            }
            report(engine.add_account(account)?, "Added");
        }
        User::Password { name } => report(engine.set_password(&name, &read_password()?)?, "Set the password of"),
        User::Remove { name } => report(engine.remove_account(&name)?, "Removed"),
        User::List => {
            let accounts = engine.accounts()?;
            let row = |it: &Account| {
                vec![it.name.clone(), it.kind.to_string(), if it.has_password { "yes" } else { "no" }.to_owned()]
            };
            out.line(table(
                &["Name", "Kind", "Password"].map(String::from),
                &accounts.iter().map(row).collect::<Vec<_>>(),
            ));
            out.json(&accounts);
        }
        User::Key { name } => {
            let key = engine.issue_key(&name)?;
            match &key.key {
                Some(secret) => out.line(secret),
                None => out.say(&format!("This request has already made the key {}, and shown it once.\n", key.id)),
            }
            out.json(&key);
        }
        User::Keys { name } => {
            let keys = engine.keys(&name)?;
            let rows: Vec<Vec<String>> = keys.iter().map(|key| vec![key.id.clone(), key.created.to_string()]).collect();
            out.line(table(&["Id", "Created"].map(String::from), &rows));
            out.json(&keys);
        }
        User::Revoke { name, id } => {
            engine.revoke_key(&name, &id)?;
            out.line(format_args!("Revoked the key {}.", inline(&id)));
            out.json(&serde_json::json!({ "revoked": id }));
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// One line, which a terminal does not show.
fn read_password() -> Result<String> {
    let (terminal, mut line) = (console::Term::stderr(), String::new());
    let read = match std::io::stdin().is_terminal() && terminal.is_term() {
        true => terminal.write_str("Password: ").and_then(|()| terminal.read_secure_line()),
        false => std::io::stdin().lock().take(4096).read_line(&mut line).map(|_| line),
    };
    let password = read.map_err(|error| {
        Error::new(ErrorCode::InvalidInput, format!("cannot read the password: {error}")).caused_by(error)
    })?;
    Ok(password.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}
