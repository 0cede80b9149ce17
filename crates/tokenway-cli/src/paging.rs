//! `--limit` and `--after`. A list is whole unless a limit is given, and then it says if there is more.

use std::error::Error;
use std::fmt::Display;
use std::num::NonZeroUsize;
use std::str::FromStr;

use serde::Serialize;

use crate::output::{Output, shell_word};

#[derive(clap::Args)]
pub struct Paging<Cursor>
where
    Cursor: FromStr + Clone + Send + Sync + 'static,
    Cursor::Err: Error + Send + Sync + 'static,
{
    /// Give at most this many; without it, all are given
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Continue after the last of the page before: its id, a process's key, or an event's number
    #[arg(long, value_name = "LAST")]
    pub after: Option<Cursor>,
}

impl<Cursor> Paging<Cursor>
where
    Cursor: FromStr + Clone + Send + Sync + 'static,
    Cursor::Err: Error + Send + Sync + 'static,
{
    /// How many to ask for: one more than is shown, which tells whether another page follows.
    pub fn wanted(&self) -> Option<usize> {
        self.limit.map(|limit| limit.get().saturating_add(1))
    }

    pub fn limit(&self) -> usize {
        self.limit.map_or(usize::MAX, NonZeroUsize::get)
    }

    pub fn show<T: Serialize, Last: Display>(
        &self,
        out: &Output,
        items: &[T],
        cursor: impl Fn(&T) -> Last,
        for_people: impl FnOnce(&[T]) -> String,
    ) {
        let page = &items[..self.limit.map_or(items.len(), |limit| limit.get().min(items.len()))];
        let is_past_the_end = page.is_empty() && self.after.is_some();
        out.answer(&page, || if is_past_the_end { "There are no more.".to_owned() } else { for_people(page) });
        if let Some(last) = page.last().filter(|_| page.len() < items.len()) {
            out.say(&format!("\nThere are more. For the next page, use --after {}\n", shell_word(cursor(last))));
        }
    }
}
