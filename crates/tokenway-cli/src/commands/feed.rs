//! `events`: the feed of all instances' history. It is written a page at a time, so it may be of any length.

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::time::Duration;

use tokenway::{Cursor, Engine, Error, ErrorCode, EventKind, EventQuery, FeedEvent, Result, Timestamp};

use super::Outcome;
use crate::output::Output;
use crate::{Context, csv, views};

const PAGE: usize = 1000;

const LOG_COLUMNS: [&str; 8] = ["case", "activity", "time", "person", "process", "version", "name", "cursor"];

#[derive(clap::Args)]
pub struct Arguments {
    /// Continue after the event with this cursor
    #[arg(long, value_name = "CURSOR")]
    after: Option<String>,
    /// Give at most this many; without it, all are given
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Keep waiting for more; with --json, write one event on each line
    #[arg(long)]
    follow: bool,
    /// Write an event log for process mining, with a row for each completed node
    #[arg(long)]
    csv: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Text,
    JsonList,
    JsonLines,
    Csv,
}

pub fn run(context: &Context, Arguments { after, limit, follow, csv }: Arguments) -> Outcome {
    let format = match (csv, context.out.is_json()) {
        (true, true) => return Err(Error::new(ErrorCode::InvalidInput, "give either --csv or --json, not both")),
        (true, false) => Format::Csv,
        (false, true) if follow => Format::JsonLines,
        (false, true) => Format::JsonList,
        (false, false) => Format::Text,
    };
    let after = after.map(|text| text.trim().parse()).transpose()?;
    let engine = context.open()?.engine;
    let mut writer = Writer { out: &context.out, format, has_begun: false, written: 0 };
    let outcome = copy(&engine, after, limit.map_or(usize::MAX, NonZeroUsize::get), follow, &mut writer);
    if format == Format::JsonList && writer.has_begun {
        context.out.part(if writer.written == 0 { "]\n" } else { "\n]\n" });
    }
    outcome?;
    if format == Format::Text && writer.written == 0 {
        context.out.line(if after.is_some() { "There are no more." } else { "There are no events." });
    }
    Ok(ExitCode::SUCCESS)
}

fn copy(engine: &Engine, mut after: Option<Cursor>, limit: usize, follow: bool, writer: &mut Writer) -> Result<()> {
    while writer.written < limit && !writer.out.is_closed() {
        let left = limit - writer.written;
        let wait = if follow && writer.has_begun { Duration::from_secs(60) } else { Duration::ZERO };
        let mut events = engine.events(EventQuery::new().after(after).limit(left.min(PAGE)).wait(wait))?;
        writer.begin();
        match events.last() {
            Some(last) => after = Some(last.cursor),
            None if follow => continue,
            None => break,
        }
        if writer.format == Format::Csv {
            events.retain(|event| event.event == EventKind::NodeCompleted);
        }
        writer.write(&events)?;
    }
    Ok(())
}

struct Writer<'a> {
    out: &'a Output,
    format: Format,
    has_begun: bool,
    written: usize,
}

impl Writer<'_> {
    /// Not before the first answer, so that a refusal is all the output.
    fn begin(&mut self) {
        if std::mem::replace(&mut self.has_begun, true) {
            return;
        }
        match self.format {
            Format::Csv => self.out.csv(&csv::row(LOG_COLUMNS)),
            Format::JsonList => self.out.part("["),
            Format::Text | Format::JsonLines => {}
        }
    }

    fn write(&mut self, events: &[FeedEvent]) -> Result<()> {
        match self.format {
            Format::Text => self.out.line(views::instance::feed(events, self.written == 0)),
            Format::Csv => self.out.csv(&events.iter().map(log_row).collect::<String>()),
            Format::JsonLines => self.out.part(&(json_texts(events)?.join("\n") + "\n")),
            Format::JsonList => {
                self.out.part(if self.written == 0 { "\n  " } else { ",\n  " });
                self.out.part(&json_texts(events)?.join(",\n  "));
            }
        }
        self.written += events.len();
        Ok(())
    }
}

fn json_texts(events: &[FeedEvent]) -> Result<Vec<String>> {
    let texts: serde_json::Result<_> = events.iter().map(serde_json::to_string).collect();
    texts.map_err(|error| Error::new(ErrorCode::Internal, "cannot write an event as JSON").caused_by(error))
}

/// A row under [`LOG_COLUMNS`].
fn log_row(event: &FeedEvent) -> String {
    csv::row([
        event.instance.to_string(),
        event.node.clone().unwrap_or_default(),
        with_microseconds(event.at),
        event.user.clone().unwrap_or_default(),
        event.process.clone(),
        event.version.to_string(),
        event.name.clone().unwrap_or_default(),
        event.cursor.to_string(),
    ])
}

/// Tools guess the format of a column from its first time, so all must have the same digits.
fn with_microseconds(time: Timestamp) -> String {
    let seconds: String = time.to_string().split(['.', 'Z']).take(1).collect();
    format!("{seconds}.{:06}Z", time.unix_micros().rem_euclid(1_000_000))
}
