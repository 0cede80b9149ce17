//! `migrate` and `move`.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use console::style;
use tokenway::{Error, ErrorCode, Migrated};

use super::Outcome;
use super::instances::changed;
use crate::Context;
use crate::output::{counted, exit_code, inline};
use crate::views::{self, short};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
/// How many instances are named for one reason. `--json` has them all.
const NAMED: usize = 10;

#[derive(clap::Args)]
pub struct Migrate {
    /// The process's key
    process: String,
    /// Only the instances on this version
    #[arg(long, value_name = "VERSION")]
    from: Option<u32>,
    /// The version to move them to [default: the latest]
    #[arg(long, value_name = "VERSION")]
    to: Option<u32>,
    /// Only this instance
    #[arg(long, value_name = "ID")]
    instance: Option<String>,
    /// The old and the new id of a renamed node; give it once for each
    #[arg(long, value_name = "OLD=NEW", value_parser = renaming)]
    map: Vec<(String, String)>,
    #[command(flatten)]
    care: Care,
}

#[derive(clap::Args)]
pub struct Move {
    /// The instance's id, or a unique part of it
    instance: String,
    /// The nodes that each get a token
    #[arg(long, value_name = "NODE", num_args = 1.., required = true)]
    to: Vec<String>,
    /// The nodes whose tokens are withdrawn [default: all in the scope that holds --to]
    #[arg(long, value_name = "NODE", num_args = 1..)]
    from: Vec<String>,
    #[command(flatten)]
    care: Care,
}

#[derive(clap::Args)]
struct Care {
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do it even if an instance could then deadlock or double up
    #[arg(long)]
    force: bool,
    /// Why, for the history
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

fn renaming(text: &str) -> Result<(String, String), &'static str> {
    let (old, new) = text.split_once('=').ok_or("expected a node's old id, `=` and its new id")?;
    Ok((old.to_owned(), new.to_owned()))
}

pub fn migrate(context: &Context, arguments: Migrate) -> Outcome {
    let Migrate { process, from, to, instance, map, care: Care { dry_run, force, reason } } = arguments;
    let db = context.open()?;
    let mut request = tokenway::Migrate::new(&process).dry_run(dry_run).force(force);
    if let Some(version) = from {
        request = request.from(version);
    }
    if let Some(version) = to {
        request = request.to(version);
    }
    if let Some(instance) = instance {
        request = request.instance(db.id(&instance)?);
    }
    if let Some(reason) = reason {
        request = request.reason(reason);
    }
    for (old, new) in &map {
        if map.iter().any(|other| other.0 == *old && other.1 != *new) {
            return Err(Error::new(ErrorCode::InvalidInput, format!("--map gives `{old}` two new ids")));
        }
        request = request.map(old, new);
    }

    let mut last_shown = Instant::now();
    let outcome = db.engine.migrate_with_progress(request, |so_far| {
        if last_shown.elapsed() >= PROGRESS_INTERVAL {
            last_shown = Instant::now();
            let done = if dry_run { "can be migrated" } else { "migrated" };
            context.out.progress(&format!("So far {} {done}, {} refused", so_far.migrated.len(), so_far.refused.len()));
        }
    })?;
    context.out.answer(&outcome, || report(&process, &outcome, dry_run));
    Ok(exit_code(outcome.refused.is_empty()))
}

fn report(process: &str, outcome: &Migrated, dry_run: bool) -> String {
    let (done, refused) = if dry_run { ("Would migrate", "Would refuse") } else { ("Migrated", "Refused") };
    let count = counted(outcome.migrated.len(), "instance");
    let mut text = format!("{} {count} of {}", style(done).green(), inline(process));
    let mut by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for refusal in &outcome.refused {
        by_reason.entry(&refusal.reason).or_default().push(short(refusal.instance));
    }
    for (reason, ids) in by_reason {
        let more = if ids.len() > NAMED { format!(" and {} more", ids.len() - NAMED) } else { String::new() };
        let named = ids[..ids.len().min(NAMED)].join(", ");
        text += &format!("\n{} {named}{more}: {}", style(refused).red(), inline(reason));
    }
    text
}

pub fn move_tokens(context: &Context, Move { instance, to, from, care }: Move) -> Outcome {
    let db = context.open()?;
    let mut request = tokenway::Move::new(db.id(&instance)?).force(care.force);
    request = to.into_iter().fold(request, tokenway::Move::to);
    request = from.into_iter().fold(request, tokenway::Move::from);
    if let Some(reason) = care.reason {
        request = request.reason(reason);
    }
    if !care.dry_run {
        return changed(context, &db.engine, "Moved tokens of", &db.engine.move_tokens(request)?);
    }
    let tokens = db.engine.preview_move(request)?;
    context.out.answer(&tokens, || {
        if tokens.is_empty() {
            return "Nothing has changed. The instance would end.".to_owned();
        }
        views::sections(["Nothing has changed. Its tokens would be:".to_owned(), views::tokens::tree(context, &tokens)])
    });
    Ok(ExitCode::SUCCESS)
}
