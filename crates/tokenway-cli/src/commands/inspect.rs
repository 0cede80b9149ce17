//! `instances`, `show`, `tokens`, `history` and `incidents`: the commands that look at instances.

use std::process::ExitCode;

use tokenway::{
    Engine, Event, HistoryQuery, Incident, IncidentQuery, Instance, InstanceQuery, Status, Timestamp, Token,
};

use super::Outcome;
use super::instances::One;
use crate::context::only_match;
use crate::paging::Paging;
use crate::views::{self, hint, short};
use crate::{Context, csv};

#[derive(clap::Args)]
pub struct Instances {
    /// Only those of this process
    #[arg(long, value_name = "KEY")]
    process: Option<String>,
    /// Only those that are running, completed or cancelled
    #[arg(long)]
    status: Option<Status>,
    /// Only those with this business key
    #[arg(long)]
    key: Option<String>,
    /// Only those on this version of their process
    #[arg(long, value_name = "V")]
    version: Option<u32>,
    /// Only those that this user started
    #[arg(long, value_name = "USER")]
    started_by: Option<String>,
    /// Only those that started at this time or later, such as 2026-01-05T09:00:00Z or a date
    #[arg(long, value_name = "TIME")]
    since: Option<Timestamp>,
    /// Only those with each of these words in their title or business key
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Only those whose top-level variables meet a condition, such as 'amount > 500' (operator only)
    #[arg(long = "where", value_name = "EXPR")]
    condition: Option<String>,
    /// Write the list as CSV
    #[arg(long)]
    csv: bool,
    #[command(flatten)]
    paging: Paging<String>,
}

pub fn instances(context: &Context, arguments: Instances) -> Outcome {
    let Instances { process, status, key, version, started_by, since, search, condition, csv, paging } = arguments;
    let db = context.open()?;
    let has_text_filter = [&process, &key, &started_by, &search, &condition].iter().any(|filter| filter.is_some());
    let is_filtered = has_text_filter || status.is_some() || version.is_some() || since.is_some();
    let mut query = InstanceQuery::new();
    if let Some(process) = process {
        query = query.process(process);
    }
    if let Some(status) = status {
        query = query.status(status);
    }
    if let Some(key) = key {
        query = query.key(key);
    }
    if let Some(version) = version {
        query = query.version(version);
    }
    if let Some(started_by) = started_by {
        query = query.started_by(started_by);
    }
    if let Some(since) = since {
        query = query.since(since);
    }
    if let Some(search) = search {
        query = query.search(search);
    }
    if let Some(condition) = condition {
        query = query.condition(condition);
    }
    if let Some(limit) = paging.wanted() {
        query = query.limit(limit);
    }
    if let Some(last) = &paging.after {
        query = query.after(db.id(last)?);
    }
    if csv {
        return instances_as_csv(context, &db.engine, query, paging.limit());
    }
    let for_people = |page: &[Instance]| match page {
        [] if is_filtered => "No instance matches.".to_owned(),
        [] if context.user.is_some() => hint(
            "This user has not started an instance or done a task in one. To see what waits for them",
            &context.suggest("tasks", context.user.as_deref()),
        ),
        [] => hint("There are no instances. To start one", &context.suggest("start PROCESS", None)),
        _ => views::instance::list(page),
    };
    paging.show(&context.out, &db.engine.instances(query)?, |it| it.id, for_people);
    Ok(ExitCode::SUCCESS)
}

/// Writes a page at a time, so that a list of any length fits in memory.
fn instances_as_csv(context: &Context, engine: &Engine, mut query: InstanceQuery, mut left: usize) -> Outcome {
    const PAGE: usize = 200;
    // The heading waits for the first page, so that a refused query writes nothing.
    let mut rows = csv::row(csv::INSTANCE_COLUMNS);
    while left > 0 && !context.out.is_closed() {
        let page = engine.instances(query.clone().limit(left.min(PAGE)))?;
        rows.extend(page.iter().map(csv::instance_row));
        context.out.csv(&std::mem::take(&mut rows));
        let Some(last) = page.get(PAGE - 1) else { break };
        query = query.after(last.id);
        left -= PAGE;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn show(context: &Context, arguments: One) -> Outcome {
    let db = context.open()?;
    let instance = db.engine.instance(db.id(&arguments.instance)?)?;
    context.out.answer(&instance, || views::instance::details(context, &instance));
    Ok(ExitCode::SUCCESS)
}

#[derive(clap::Args)]
pub struct Tokens {
    #[command(flatten)]
    which: One,
    #[command(flatten)]
    paging: Paging<String>,
}

pub fn tokens(context: &Context, Tokens { which, paging }: Tokens) -> Outcome {
    let db = context.open()?;
    let id = db.id(&which.instance)?;
    let mut tokens = db.engine.tokens(id)?;
    if let Some(part) = &paging.after {
        let digits = part.trim().replace('-', "").to_ascii_lowercase();
        let ids = tokens.iter().map(|token| token.id.to_string());
        let last = only_match("token", part, ids.filter(|id| id.replace('-', "").contains(&digits)).collect())?;
        tokens = tokens.into_iter().skip_while(|token| token.id.to_string() != last).skip(1).collect();
    }
    let for_people = |page: &[Token]| {
        let title = db.engine.instance(id).map(|instance| views::instance::title(&instance)).unwrap_or_default();
        let suggest = |command: &str| context.suggest(command, context.user.as_deref());
        let next = if page.is_empty() {
            hint("It has ended, so no tokens are left. What happened", &suggest(&format!("history {}", short(id))))
        } else if let Some(incident) = page.iter().find_map(|token| token.incident).filter(|_| context.user.is_none()) {
            hint("To resume", &suggest(&format!("retry {}", short(incident))))
        } else {
            String::new()
        };
        views::sections([title, views::tokens::tree(context, page), next])
    };
    paging.show(&context.out, &tokens, |token| token.id, for_people);
    Ok(ExitCode::SUCCESS)
}

#[derive(clap::Args)]
pub struct History {
    #[command(flatten)]
    which: One,
    #[command(flatten)]
    paging: Paging<u64>,
}

pub fn history(context: &Context, History { which, paging }: History) -> Outcome {
    let db = context.open()?;
    let id = db.id(&which.instance)?;
    let mut query = HistoryQuery::new(id);
    if let Some(limit) = paging.wanted() {
        query = query.limit(limit);
    }
    if let Some(last) = paging.after {
        query = query.after(last);
    }
    let for_people = |page: &[Event]| views::instance::history(id, page);
    paging.show(&context.out, &db.engine.history(query)?, |event| event.sequence, for_people);
    Ok(ExitCode::SUCCESS)
}

#[derive(clap::Args)]
pub struct Incidents {
    /// Only those of this process
    #[arg(long, value_name = "KEY")]
    process: Option<String>,
    /// Only those at this node
    #[arg(long)]
    node: Option<String>,
    #[command(flatten)]
    paging: Paging<String>,
}

pub fn incidents(context: &Context, Incidents { process, node, paging }: Incidents) -> Outcome {
    let db = context.open()?;
    let is_filtered = process.is_some() || node.is_some();
    let mut query = IncidentQuery::new();
    if let Some(process) = process {
        query = query.process(process);
    }
    if let Some(node) = node {
        query = query.node(node);
    }
    if let Some(limit) = paging.wanted() {
        query = query.limit(limit);
    }
    if let Some(last) = &paging.after {
        query = query.after(db.id(last)?);
    }
    let for_people = |page: &[Incident]| match page {
        [] if is_filtered => "No open incident matches.".to_owned(),
        [] => "There are no open incidents.".to_owned(),
        _ => views::instance::incidents_in(context, None, page),
    };
    paging.show(&context.out, &db.engine.incidents(query)?, |it| it.id, for_people);
    Ok(ExitCode::SUCCESS)
}
