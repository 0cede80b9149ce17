//! `tokenway stats`: how the instances of a process have fared.

use std::process::ExitCode;
use std::time::Duration;

use tokenway::{Durations, NodeStats, Stats, StatsQuery, Timestamp};

use super::Outcome;
use crate::Context;
use crate::output::inline;
use crate::views::{listing, sections};

#[derive(clap::Args)]
pub struct Arguments {
    /// A deployed process's key
    process: String,
    /// Only the instances that started at this time or later, such as 2026-01-05T09:00:00Z or a date
    #[arg(long, value_name = "TIME")]
    since: Option<Timestamp>,
}

pub fn run(context: &Context, Arguments { process, since }: Arguments) -> Outcome {
    let stats = context.open()?.engine.stats(since.into_iter().fold(StatsQuery::new(process), StatsQuery::since))?;
    context.out.answer(&stats, || for_people(&stats));
    Ok(ExitCode::SUCCESS)
}

fn for_people(stats: &Stats) -> String {
    let time = |duration: Option<Duration>| duration.map(Durations::in_words).unwrap_or_default();
    let mut counts = format!("{} running, {} completed, {} cancelled", stats.running, stats.completed, stats.cancelled);
    if let Durations { median: median @ Some(_), p90, .. } = stats.duration {
        counts += &format!("\nHalf completed within {}, and nine in ten within {}.", time(median), time(p90));
    }
    let outcomes = stats.outcomes.iter().map(|(node, count)| [inline(node), count.to_string()]);
    let row = |it: &NodeStats| {
        [inline(&it.node), it.completed.to_string(), it.waiting.to_string(), time(it.median), time(it.p90)]
    };
    let nodes = stats.nodes.iter().filter(|node| node.completed + node.waiting > 0).map(row);
    sections([
        counts,
        listing(["Outcome", "Instances"], outcomes),
        listing(["Node", "Completed", "Waiting", "Median", "P90"], nodes),
    ])
}
