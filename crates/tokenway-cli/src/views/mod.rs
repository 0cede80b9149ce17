//! What is stored, drawn for people. Users' text passes through `inline` or `paragraph` before it is styled.

pub mod instance;
pub mod job;
mod summary;
pub mod task;
pub mod tokens;

use std::cmp::Ordering;
use std::fmt::Display;
use std::time::Duration;

use console::{measure_text_width, style};
use tokenway::Timestamp;

pub use self::summary::{shown, summary};

/// An id's last 8 digits. Its first ones tell the time, so neighbours share them.
pub fn short(id: impl Display) -> String {
    let id = id.to_string();
    id[id.len().saturating_sub(8)..].to_owned()
}

pub fn short_styled(id: impl Display) -> String {
    style(short(id)).cyan().to_string()
}

fn dim(text: impl Display) -> String {
    style(text).dim().to_string()
}

/// In UTC, to the second.
fn moment(time: Timestamp) -> String {
    time.to_string().replace('T', " ").split(['.', 'Z']).take(1).collect()
}

fn age(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ 0..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m", seconds / 60),
        seconds @ 3600..86400 => format!("{}h {}m", seconds / 3600, seconds % 3600 / 60),
        seconds => format!("{}d {}h", seconds / 86400, seconds % 86400 / 3600),
    }
}

/// Such as "in 2h 0m" or "5m ago".
fn from_now(time: Timestamp, now: Timestamp) -> String {
    // Rounded up, or a timer of 2h would be due "in 1h 59m" as soon as it is set.
    const ALMOST_A_SECOND: Duration = Duration::from_micros(999_999);
    match time.cmp(&now) {
        Ordering::Greater => format!("in {}", age(time.duration_since(now) + ALMOST_A_SECOND)),
        Ordering::Equal => "now".to_owned(),
        Ordering::Less => format!("{} ago", age(now.duration_since(time))),
    }
}

pub fn when(time: Timestamp, now: Timestamp) -> String {
    format!("{} UTC ({})", moment(time), from_now(time, now))
}

/// A command to try, after what it is for.
pub fn hint(purpose: &str, command: &str) -> String {
    format!("{purpose}: {}", style(command).bold())
}

/// The parts that are not empty, with an empty line between them.
pub fn sections(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// Aligned columns with one line to a row, so that ids can be copied and rows searched. Empty columns are left out.
pub fn listing<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    // One long cell sticks out, and does not push every row apart.
    const WIDEST: usize = 60;
    let rows: Vec<_> = rows.into_iter().collect();
    let width = |column: usize| {
        let widest = rows.iter().map(|row| measure_text_width(&row[column])).max().filter(|widest| *widest > 0)?;
        Some((column, widest.min(WIDEST).max(headings[column].len())))
    };
    let columns: Vec<_> = (0..N).filter_map(width).collect();
    let line = |row: &[String; N]| {
        let mut line = String::new();
        for &(column, width) in &columns {
            line += &row[column];
            line += &" ".repeat(width.saturating_sub(measure_text_width(&row[column])) + 2);
        }
        line.trim_end().to_owned()
    };
    let headings = (!rows.is_empty()).then(|| headings.map(|heading| dim(heading.to_uppercase())));
    headings.iter().chain(&rows).map(line).collect::<Vec<_>>().join("\n")
}

/// Such as "1 to 6" or "3 or more".
pub fn range<T: Display + PartialEq>(min: Option<T>, max: Option<T>, more: &str, less: &str) -> Option<String> {
    Some(match (min, max) {
        (Some(min), Some(max)) if min == max => format!("exactly {min}"),
        (Some(min), Some(max)) => format!("{min} to {max}"),
        (Some(min), None) => format!("{min} {more}"),
        (None, Some(max)) => format!("{max} {less}"),
        (None, None) => return None,
    })
}
