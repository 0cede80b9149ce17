//! Lists are given a page at a time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::input::Bounded;

const DEFAULT_PAGE: usize = 100;
const LARGEST_PAGE: usize = 1000;

/// How many items are wanted.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "usize")]
#[schemars(extend("minimum" = 1, "maximum" = LARGEST_PAGE))]
pub(super) struct Count(usize);

#[derive(Debug, thiserror::Error)]
#[error("expected 1 to {LARGEST_PAGE}, found {0}")]
pub(super) struct BadCount(usize);

impl TryFrom<usize> for Count {
    type Error = BadCount;

    fn try_from(count: usize) -> Result<Self, BadCount> {
        if (1..=LARGEST_PAGE).contains(&count) { Ok(Self(count)) } else { Err(BadCount(count)) }
    }
}

/// A query with a `limit`, which a server bounds.
pub(super) type Paged<Query> = Bounded<Query, PageSize>;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub(super) struct PageSize {
    /// The most to give. 100 by default.
    limit: Option<Count>,
}

impl PageSize {
    pub fn get(self) -> usize {
        self.limit.map_or(DEFAULT_PAGE, |Count(count)| count)
    }

    /// One more than a page holds, which shows whether the list goes on.
    pub fn to_fetch(self) -> usize {
        self.get() + 1
    }
}

/// Part of a list.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub(super) struct Page<T> {
    items: Vec<T>,
    /// If the list goes on, what to send as `after` for the rest.
    next: Option<String>,
}

impl<T> Page<T> {
    pub fn whole(items: Vec<T>) -> Self {
        Self { items, next: None }
    }

    /// Part of a list that may always go on. Only an empty page has no `next`.
    pub fn endless<C: ToString>(items: Vec<T>, cursor: impl Fn(&T) -> C) -> Self {
        let next = items.last().map(|last| cursor(last).to_string());
        Self { items, next }
    }

    /// The first page of these items.
    pub fn cut<C: ToString>(mut items: Vec<T>, size: PageSize, cursor: impl Fn(&T) -> C) -> Self {
        if items.len() <= size.get() {
            return Self::whole(items);
        }
        items.truncate(size.get());
        let next = items.last().map(|last| cursor(last).to_string());
        Self { items, next }
    }

    /// Pages a list that the library gives whole, in order of a unique text.
    pub fn sorted(mut items: Vec<T>, limit: Option<Count>, after: Option<String>, cursor: fn(&T) -> &str) -> Self {
        if let Some(after) = after {
            items.retain(|item| cursor(item) > after.as_str());
        }
        items.sort_by(|left, right| cursor(left).cmp(cursor(right)));
        Self::cut(items, limit.into(), |item| cursor(item).to_owned())
    }
}

impl From<Option<Count>> for PageSize {
    fn from(limit: Option<Count>) -> Self {
        Self { limit }
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Paging {
    /// The most to give. 100 by default.
    pub limit: Option<Count>,
    /// The `next` of the page before.
    pub after: Option<String>,
}
