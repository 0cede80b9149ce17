//! `tasks`, `task`, `complete`, `claim`, `release`, `assign`, `delegate` and `reassign`: people's work.

use std::process::ExitCode;

use console::style;
use tokenway::{Engine, Result, Task, TaskId, TaskOrder, TaskQuery};

use super::Outcome;
use super::instances::changed;
use crate::Context;
use crate::output::{counted, inline};
use crate::paging::Paging;
use crate::values::ValueFlags;
use crate::views::{self, hint, short};

#[derive(clap::Args)]
pub struct List {
    /// Only those of this instance and of all that it called
    #[arg(long, value_name = "ID")]
    instance: Option<String>,
    #[command(flatten)]
    filters: Filters,
    /// The order: the oldest, the earliest due or the highest priority first
    #[arg(long, value_name = "created|due|priority", default_value = "created")]
    sort: TaskOrder,
    #[command(flatten)]
    paging: Paging<String>,
}

#[derive(clap::Args, Default, PartialEq)]
struct Filters {
    /// Only those of this process
    #[arg(long, value_name = "KEY")]
    process: Option<String>,
    /// Only those that this user holds, or that were delegated to them
    #[arg(long, value_name = "USER")]
    assignee: Option<String>,
    /// Only those that nobody holds
    #[arg(long)]
    unassigned: bool,
    /// Only those that you would do for someone else, as a deputy or delegate
    #[arg(long)]
    on_behalf: bool,
    /// Only those whose due time has come
    #[arg(long)]
    overdue: bool,
    /// Only those that nobody can do; for the operator
    #[arg(long)]
    stranded: bool,
    /// Only those with each of these words in their name or description, or their instance's title or key
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
}

impl Filters {
    fn query(self) -> TaskQuery {
        let mut query = TaskQuery::new();
        if let Some(process) = self.process {
            query = query.process(process);
        }
        if let Some(user) = self.assignee {
            query = query.assignee(user);
        }
        if self.unassigned {
            query = query.unassigned();
        }
        if self.on_behalf {
            query = query.on_behalf();
        }
        if self.overdue {
            query = query.overdue();
        }
        if self.stranded {
            query = query.stranded();
        }
        if let Some(text) = self.search {
            query = query.search(text);
        }
        query
    }
}

pub fn list(context: &Context, List { instance, filters, sort, paging }: List) -> Outcome {
    let db = context.open()?;
    let instance = instance.map(|part| db.id(&part)).transpose()?;
    let is_filtered = filters != Filters::default();
    let mut query = filters.query().sort(sort);
    if let Some(instance) = instance {
        query = query.instance(instance);
    }
    if let Some(limit) = paging.wanted() {
        query = query.limit(limit);
    }
    if let Some(last) = &paging.after {
        query = query.after(db.id(last)?);
    }
    let for_people = |page: &[Task]| {
        if !page.is_empty() {
            let armed = if let [only] = page { armed_on(context, &db.engine, only) } else { String::new() };
            return views::sections([views::task::list(context, page), armed]);
        }
        if is_filtered {
            return "No open task matches.".to_owned();
        }
        let user = context.user.as_deref();
        let whose = user.map(|user| format!(" for {}", inline(user))).unwrap_or_default();
        let (what, command) = match instance {
            Some(id) => ("What the instance waits for", format!("tokens {}", short(id))),
            None => ("What can be started", "processes".to_owned()),
        };
        hint(&format!("There are no open tasks{whose}. {what}"), &context.suggest(&command, user))
    };
    paging.show(&context.out, &db.engine.tasks(query)?, |task| task.id, for_people);
    Ok(ExitCode::SUCCESS)
}

#[derive(clap::Args)]
pub struct One {
    /// The task's id, or a unique part of it
    task: String,
}

pub fn show(context: &Context, which: One) -> Outcome {
    answer_with_task(context, &which, None, Engine::task)
}

pub fn claim(context: &Context, which: One) -> Outcome {
    answer_with_task(context, &which, Some("Claimed"), Engine::claim)
}

pub fn release(context: &Context, which: One) -> Outcome {
    answer_with_task(context, &which, Some("Released"), Engine::release)
}

#[derive(clap::Args)]
pub struct Assign {
    #[command(flatten)]
    which: One,
    /// Someone whom the task's role allows
    user: String,
}

pub fn assign(context: &Context, Assign { which, user }: Assign) -> Outcome {
    answer_with_task(context, &which, Some("Assigned"), |engine, task| engine.assign(task, &user))
}

#[derive(clap::Args)]
pub struct Delegate {
    #[command(flatten)]
    which: One,
    /// Who is to do it; naming the holder takes it back
    user: String,
}

pub fn delegate(context: &Context, Delegate { which, user }: Delegate) -> Outcome {
    answer_with_task(context, &which, Some("Delegated"), |engine, task| engine.delegate(task, &user))
}

#[derive(clap::Args)]
pub struct Reassign {
    /// Whose tasks they are
    #[arg(long, value_name = "USER")]
    from: String,
    /// Who gets those whose roles allow it
    #[arg(long, value_name = "USER")]
    to: String,
}

pub fn reassign(context: &Context, Reassign { from, to }: Reassign) -> Outcome {
    let outcome = context.open()?.engine.reassign(&from, &to)?;
    context.out.answer(&outcome, || {
        let tasks = counted(outcome.assigned.len(), "task");
        let mut text = format!("{} {tasks} of {} to {}", style("Assigned").green(), inline(&from), inline(&to));
        for refused in &outcome.refused {
            text += &format!("\n{} task {}: {}", style("Refused").red(), short(refused.task), inline(&refused.reason));
        }
        text
    });
    Ok(ExitCode::SUCCESS)
}

fn answer_with_task(
    context: &Context,
    which: &One,
    done: Option<&str>,
    command: impl FnOnce(&Engine, TaskId) -> Result<Task>,
) -> Outcome {
    let db = context.open()?;
    let task = command(&db.engine, db.id(&which.task)?)?;
    let done = done.map(|done| format!("{} ", style(done).green())).unwrap_or_default();
    context.out.answer(&task, || {
        views::sections([done + views::task::details(context, &task).as_str(), armed_on(context, &db.engine, &task)])
    });
    Ok(ExitCode::SUCCESS)
}

/// The events that may come before the task is done.
fn armed_on(context: &Context, engine: &Engine, task: &Task) -> String {
    // Only an addition to the answer, so a failure here must not pass for a refusal.
    let tokens = engine.tokens(task.instance).unwrap_or_default();
    views::tokens::armed(tokens.iter().filter(|token| token.task == Some(task.id)), context.time())
}

#[derive(clap::Args)]
pub struct Complete {
    #[command(flatten)]
    which: One,
    #[command(flatten)]
    values: ValueFlags,
    /// Only check the values, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn complete(context: &Context, Complete { which, values, dry_run }: Complete) -> Outcome {
    let (for_form, db) = (values.for_form()?, context.open()?);
    let id = db.id(&which.task)?;
    let complete = |given| {
        let given = values.with_files(given, context, &db.engine)?;
        db.engine.complete(tokenway::Complete::new(id).dry_run(dry_run).values(given))
    };
    let instance = match db.engine.task(id) {
        // An imported task without a form takes any values, and has no fields to say what type they are.
        Ok(task) if task.form.fields.is_empty() => complete(values.for_variables()?)?,
        // A repeat comes after the task is gone, and must give the values as the first time.
        Err(_) if context.request_id.is_some() => {
            complete(for_form).or_else(|refusal| values.for_variables().and_then(complete).map_err(|_| refusal))?
        }
        _ => complete(for_form)?,
    };
    if !dry_run {
        return changed(context, &db.engine, "Completed a task of", &instance);
    }
    context.out.answer(&instance, || "The values would be accepted. Nothing was changed.".to_owned());
    Ok(ExitCode::SUCCESS)
}
