//! `tokenway serve`: the web pages and the HTTP API.

use std::net::TcpListener;
use std::process::ExitCode;

use tokenway::{AccountKind, Deploy, Engine, Error, ErrorCode, NewAccount, Result, Roster};
use tokenway_server::Settings;

use super::Outcome;
use super::init::BUNDLED;
use crate::Context;
use crate::output::inline;

#[derive(clap::Args)]
pub struct Arguments {
    /// The address and port; 0.0.0.0:8080 lets other machines in
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: String,
    /// Try it out: in memory, on loopback, with the sample processes and users, and no passwords
    #[arg(long, conflicts_with = "secure_cookies")]
    demo: bool,
    /// Send the session cookie over HTTPS only; use this behind a TLS proxy
    #[arg(long)]
    secure_cookies: bool,
    /// Post each event to this URL, signed with the secret in TOKENWAY_WEBHOOK_SECRET
    #[cfg(feature = "webhooks")]
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
    /// Mail people about their tasks through this server: smtp://[USER:PASSWORD@]HOST[:PORT], or smtps
    #[cfg(feature = "mail")]
    #[arg(long, value_name = "URL", requires_all = ["mail_from", "public_url"])]
    smtp: Option<String>,
    /// The sender of mail
    #[cfg(feature = "mail")]
    #[arg(long, value_name = "ADDRESS", requires = "smtp")]
    mail_from: Option<String>,
    /// Where people reach the pages, for the links in mail
    #[cfg(feature = "mail")]
    #[arg(long, value_name = "URL", requires = "smtp")]
    public_url: Option<String>,
    /// What to log on standard error: error, warn, info (each request), debug (each command and move of a token) or trace
    #[arg(long, value_name = "LEVEL", default_value = "warn")]
    log: tracing_subscriber::filter::LevelFilter,
}

/// The ids of the global flags that `serve` refuses: each request has its own time, caller and request id.
const REFUSED_FLAGS: [&str; 3] = ["now", "as", "request_id"];

/// Keeps those flags out of `serve --help`. A command's own argument takes the place of a global one with its id.
pub fn hide_refused_flags(program: clap::Command) -> clap::Command {
    let mut hidden = Vec::new();
    for flag in program.get_arguments() {
        if REFUSED_FLAGS.contains(&flag.get_id().as_str()) {
            hidden.push(flag.clone().hide(true));
        }
    }
    // Not `mut_subcommand`, which would move `serve` to the end of the list.
    program.mut_subcommands(|command| if command.get_name() == "serve" { command.args(&hidden) } else { command })
}

/// Ends the program as any other wrong usage does.
fn wrong_usage(message: &str) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}

pub fn run(context: &Context, arguments: Arguments) -> Outcome {
    let Arguments { listen, demo, secure_cookies, log, .. } = arguments;
    if context.now.is_some() || context.user.is_some() || context.request_id.is_some() {
        wrong_usage("`serve` takes no --now, --as or --request-id");
    }
    let failed = |error: std::io::Error| {
        Error::new(ErrorCode::InvalidInput, format!("cannot serve on {listen}: {error}")).caused_by(error)
    };
    let addresses: Vec<_> = std::net::ToSocketAddrs::to_socket_addrs(&listen).map_err(failed)?.collect();
    if demo && !addresses.iter().all(|address| address.ip().is_loopback()) {
        wrong_usage("the demo has no passwords, so it listens on loopback only");
    }
    #[cfg(feature = "webhooks")]
    let webhook = arguments.webhook.as_deref().map(tokenway_server::Webhook::new).transpose()?;
    #[cfg(feature = "mail")]
    let mailer = match (&arguments.smtp, &arguments.mail_from, &arguments.public_url) {
        (Some(smtp), Some(from), Some(public_url)) => Some(tokenway_server::Mailer::new(smtp, from, public_url)?),
        _ => None,
    };
    limit_arenas();
    tracing_subscriber::fmt().with_max_level(log).with_writer(std::io::stderr).init();
    let engine = if demo { demo_engine()? } else { context.open()?.engine };
    let listener = TcpListener::bind(addresses.as_slice()).map_err(failed)?;
    let url = format!("http://{}", listener.local_addr().map_err(failed)?);
    let key = if demo { engine.issue_key("admin")?.key } else { None };
    let readers = std::iter::empty();
    #[cfg(feature = "webhooks")]
    let readers = readers.chain(webhook.map(|webhook| webhook.start(&engine)).transpose()?);
    #[cfg(feature = "mail")]
    let readers = readers.chain(mailer.map(|mailer| mailer.start(&engine)).transpose()?.into_iter().flatten());

    context.out.json(&serde_json::json!({ "url": url, "key": key }));
    context.out.line(format_args!("Listening on {url}"));
    if let Some(key) = key {
        context
            .out
            .line(format_args!("This is a demo, and nothing is stored. Ctrl-C stops it.\nAn admin's API key: {key}"));
    } else if engine.accounts()?.is_empty() {
        let command = context.suggest("user add NAME --admin --password-stdin", None);
        context.out.line(format_args!("There is no account yet. Make one with: {}", inline(command)));
    }
    tokenway_server::serve_with(engine, listener, Settings { demo, secure_cookies }, readers.collect())
        .map_err(failed)?;
    Ok(ExitCode::SUCCESS)
}

/// glibc gives threads up to eight heaps for each core, and each takes 64 MiB of address space however little it holds.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the allocator's settings have no safe interface")]
fn limit_arenas() {
    // SAFETY: it only sets a number in the allocator, and no other thread has been started yet.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, 4) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn limit_arenas() {}

fn demo_engine() -> Result<Engine> {
    let (engine, mut processes) = (Engine::in_memory(), Deploy::new());
    for (path, content) in BUNDLED {
        if path.ends_with("directory.yaml") {
            engine.set_directory(&Roster::load_bytes(content)?)?;
        } else if path.starts_with("processes/") && path.ends_with(".yaml") && !path.ends_with(".test.yaml") {
            processes = processes.text(*path, *content);
        }
    }
    engine.deploy(processes)?;
    for user in engine.directory()?.user_ids() {
        engine.add_account(NewAccount::new(user))?;
    }
    engine.add_account(NewAccount::new("admin").kind(AccountKind::Admin))?;
    engine.add_account(NewAccount::new("worker").kind(AccountKind::Worker))?;
    Ok(engine)
}
