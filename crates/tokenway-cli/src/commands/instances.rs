//! `start`, `cancel`, `retry`, `set` and `purge`: the commands that change instances as a whole.

use std::path::Path;
use std::process::ExitCode;

use console::style;
use serde_json::json;
use tokenway::{Engine, Error, ErrorCode, Instance, Result, RetryAll, SetVariables, TaskQuery, Timestamp};

use super::Outcome;
use super::definitions::{deployed, main_process};
use crate::Context;
use crate::output::{counted, exit_code, inline, shell_word};
use crate::values::ValueFlags;
use crate::views;

#[derive(clap::Args)]
pub struct One {
    /// The instance's id, or a unique part of it
    pub instance: String,
}

#[derive(clap::Args)]
pub struct Reason {
    /// Why, for the history, where participants see it too
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    pub reason: String,
}

#[derive(clap::Args)]
pub struct Start {
    /// A deployed process's key; or a file, which is deployed first (operator only)
    #[arg(value_name = "PROCESS|FILE")]
    process: String,
    #[command(flatten)]
    values: ValueFlags,
    /// A business key, such as an order number, which one running instance holds at a time
    #[arg(long)]
    key: Option<String>,
    /// Fix the random numbers (operator only)
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

pub fn start(context: &Context, arguments: Start) -> Outcome {
    let engine = context.open()?.engine;
    let Start { mut process, values, key, seed } = arguments;
    if names_a_file(&engine, &process) {
        process = deploy_first(context, &engine, &process)?;
    }
    let mut request = tokenway::Start::new(process);
    // Values are variables only where there is no form. Any refusal is left to `start`.
    let sets_variables = engine.preview_start(request.clone()).is_ok_and(|it| it.form.fields.is_empty());
    let given = if sets_variables { values.for_variables()? } else { values.for_form()? };
    request = request.values(values.with_files(given, context, &engine)?);
    if let Some(key) = key {
        request = request.key(key);
    }
    if let Some(seed) = seed {
        request = request.seed(seed);
    }
    changed(context, &engine, "Started", &engine.start(request)?)
}

/// A deployed process wins over a file of the same name, unless that name is plainly a file's.
fn names_a_file(engine: &Engine, name: &str) -> bool {
    let path = Path::new(name);
    let could_be = path.extension().is_some() || name.contains(std::path::is_separator) || path.is_file();
    could_be && engine.process(name).is_err()
}

/// Gives the key of the file's process.
fn deploy_first(context: &Context, engine: &Engine, file: &str) -> Result<String> {
    // Deploying is a command of its own, and so needs a request id of its own.
    let deployer = match &context.request_id {
        Some(id) => engine.with_request_id(format!("{id}\0file")),
        None => engine.clone(),
    };
    let loaded = deployer.load(file).map_err(|error| match error.code() {
        ErrorCode::Forbidden => {
            let deploy = context.suggest(&format!("deploy {}", shell_word(file)), None);
            Error::new(error.code(), format!("{}; run `{deploy}`, then start the process by its key", error.message()))
        }
        _ => error,
    })?;
    context.out.warnings(&loaded.warnings);
    context.out.line(deployed(&loaded).trim_end());
    let process = main_process(engine, &loaded, Path::new(file))?;
    if process.startable && process.role.is_some() && context.user.is_none() {
        let start = context.suggest(&format!("start {}", shell_word(&process.process)), Some("USER"));
        let message = format!("its start has a role, so the operator cannot start it; run `{start}`");
        return Err(Error::new(ErrorCode::Forbidden, message));
    }
    Ok(process.process)
}

#[derive(clap::Args)]
pub struct Cancel {
    /// The instance's id, or a unique part of it
    instance: String,
    /// End it even if its stored state cannot be read
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    why: Reason,
}

pub fn cancel(context: &Context, arguments: Cancel) -> Outcome {
    let db = context.open()?;
    let request =
        tokenway::Cancel::new(db.id(&arguments.instance)?).force(arguments.force).reason(arguments.why.reason);
    changed(context, &db.engine, "Cancelled", &db.engine.cancel_with(request)?)
}

#[derive(clap::Args)]
pub struct Retry {
    /// The incident's id, or a unique part of it
    #[arg(required_unless_present = "all", conflicts_with_all = ["all", "process", "node"])]
    incident: Option<String>,
    #[command(flatten)]
    values: ValueFlags,
    /// Retry every open incident, each once
    #[arg(long, conflicts_with_all = ["values", "set", "file"])]
    all: bool,
    /// With --all, only those of this process
    #[arg(long, value_name = "KEY")]
    process: Option<String>,
    /// With --all, only those at this node
    #[arg(long)]
    node: Option<String>,
    #[command(flatten)]
    why: Reason,
}

pub fn retry(context: &Context, arguments: Retry) -> Outcome {
    let Some(incident) = &arguments.incident else { return retry_all(context, arguments) };
    let (values, db) = (arguments.values.for_variables()?, context.open()?);
    let values = arguments.values.with_files(values, context, &db.engine)?;
    let request = tokenway::Retry::new(db.id(incident)?).values(values).reason(arguments.why.reason);
    changed(context, &db.engine, "Retried a step of", &db.engine.retry(request)?)
}

fn retry_all(context: &Context, Retry { process, node, why, .. }: Retry) -> Outcome {
    let mut request = RetryAll::new().reason(why.reason);
    if let Some(process) = process {
        request = request.process(process);
    }
    if let Some(node) = node {
        request = request.node(node);
    }
    let outcome = context.open()?.engine.retry_all(request)?;
    context.out.answer(&outcome, || {
        let mut text = format!("{} {}", style("Retried").green(), counted(outcome.retried.len(), "incident"));
        for refused in &outcome.refused {
            let incident = views::short(refused.incident);
            text += &format!("\n{} incident {incident}: {}", style("Refused").red(), inline(&refused.reason));
        }
        if outcome.raised.is_empty() {
            return text;
        }
        let again = format!("That raised {}", counted(outcome.raised.len(), "new incident"));
        views::sections([text, views::hint(&again, &context.suggest("incidents", None))])
    });
    Ok(exit_code(outcome.refused.is_empty()))
}

#[derive(clap::Args)]
pub struct Set {
    #[command(flatten)]
    which: One,
    #[command(flatten)]
    values: ValueFlags,
    /// Also work out again the open tasks, the message keys, and the inputs of jobs not yet taken
    #[arg(long)]
    refresh: bool,
    #[command(flatten)]
    why: Reason,
}

pub fn set(context: &Context, arguments: Set) -> Outcome {
    let (values, db) = (arguments.values.for_variables()?, context.open()?);
    let values = arguments.values.with_files(values, context, &db.engine)?;
    let request = SetVariables::new(db.id(&arguments.which.instance)?).values(values);
    let instance = db.engine.set(request.refresh(arguments.refresh).reason(arguments.why.reason))?;
    context.out.answer(&instance, || views::instance::details(context, &instance));
    Ok(ExitCode::SUCCESS)
}

#[derive(clap::Args)]
pub struct Purge {
    /// A time such as 2026-01-05T09:00:00Z, or a date
    #[arg(long, value_name = "TIME")]
    before: Timestamp,
}

pub fn purge(context: &Context, Purge { before }: Purge) -> Outcome {
    let purged = context.open()?.engine.purge(before)?;
    let count = counted(purged.try_into().unwrap_or(usize::MAX), "instance");
    context.out.answer(&json!({ "purged": purged }), || format!("Purged {count} that ended before {before}."));
    Ok(ExitCode::SUCCESS)
}

/// Answers with the instance, and tells people what can be done next.
pub fn changed(context: &Context, engine: &Engine, done: &str, instance: &Instance) -> Outcome {
    context.out.answer(instance, || {
        views::sections([
            format!("{} {}", style(done).green(), views::instance::title(instance)),
            views::summary(&instance.summary),
            views::instance::incidents(context, instance),
            what_is_next(context, engine, instance),
        ])
    });
    Ok(ExitCode::SUCCESS)
}

/// The instance's first open tasks, or else what it waits for.
fn what_is_next(context: &Context, engine: &Engine, instance: &Instance) -> String {
    const TASKS_SHOWN: usize = 10;
    // The command is done, so a failure to look further must not pass for a refusal.
    let tasks = engine.tasks(TaskQuery::new().instance(instance.id).limit(TASKS_SHOWN + 1)).unwrap_or_default();
    if tasks.is_empty() && instance.incidents.is_empty() {
        return views::tokens::tree(context, &engine.tokens(instance.id).unwrap_or_default());
    }
    if tasks.len() <= TASKS_SHOWN {
        return views::task::list(context, &tasks);
    }
    let command = format!("tasks --instance {}", views::short(instance.id));
    let more = views::hint("There are more tasks", &context.suggest(&command, context.user.as_deref()));
    views::sections([views::task::list(context, &tasks[..TASKS_SHOWN]), more])
}
