//! What the address of a list of tasks asks for, and the form that changes it.

use maud::{Markup, html};
use tokenway::{Error, ErrorCode, TaskOrder, TaskQuery};

use super::parts::{parsed_query, query};

/// The names in an address that belong to the list. A new choice of filters starts again from the first page.
const OWN_NAMES: [&str; 7] = ["search", "process", "whose", "overdue", "sort", "after", "earlier"];

const WHOSE: [(&str, &str); 3] = [("mine", "Mine"), ("groups", "My groups'"), ("behalf", "On someone's behalf")];
/// The same, in a list of somebody else's tasks.
const WHOSE_OF_ANOTHER: [(&str, &str); 3] =
    [("mine", "Their own"), ("groups", "Their groups'"), ("behalf", "On someone's behalf")];
const ORDERS: [(TaskOrder, &str); 3] =
    [(TaskOrder::Created, "Oldest first"), (TaskOrder::Due, "Due first"), (TaskOrder::Priority, "Highest priority")];

pub(super) struct Filters {
    search: Option<String>,
    process: Option<String>,
    whose: Option<String>,
    pub overdue: bool,
    sort: TaskOrder,
}

impl Filters {
    pub fn of(address: &str) -> tokenway::Result<Self> {
        // A form sends its empty fields too.
        let given = |name| query(address, name).filter(|text| !text.trim().is_empty());
        Ok(Self {
            search: given("search"),
            process: given("process"),
            whose: given("whose"),
            overdue: given("overdue").is_some(),
            sort: parsed_query(address, "sort")?.unwrap_or_default(),
        })
    }

    pub fn hides_any(&self) -> bool {
        self.search.is_some() || self.process.is_some() || self.whose.is_some() || self.overdue
    }

    /// `user` is whose list it is.
    pub fn narrow(&self, mut query: TaskQuery, user: Option<&str>) -> tokenway::Result<TaskQuery> {
        if let Some(text) = &self.search {
            query = query.search(text);
        }
        if let Some(process) = &self.process {
            query = query.process(process);
        }
        if self.overdue {
            query = query.overdue();
        }
        query = match (self.whose.as_deref(), user) {
            (None, _) => query,
            (Some("mine"), Some(user)) => query.assignee(user),
            (Some("groups"), _) => query.unassigned(),
            (Some("behalf"), _) => query.on_behalf(),
            _ => return Err(Error::new(ErrorCode::InvalidInput, "the address has a malformed `whose`")),
        };
        Ok(query.sort(self.sort))
    }

    /// `processes` are keys with their names. `is_own` says whether the list is the reader's, if it is any one user's.
    pub fn form(&self, address: &str, processes: &[(String, String)], is_own: Option<bool>) -> Markup {
        let (path, pairs) = address.split_once('?').unwrap_or((address, ""));
        let pairs = form_urlencoded::parse(pairs.as_bytes());
        let chosen = self.process.as_ref();
        html! {
            form.filters method="get" action=(path) role="search" aria-label="Tasks" {
                @for (name, value) in pairs.filter(|(name, _)| !OWN_NAMES.contains(&&**name)) {
                    input type="hidden" name=(name) value=(value);
                }
                label.search {
                    span { "Search" }
                    input type="search" name="search" value=[&self.search] maxlength="200"
                        placeholder="Name, description, title or key";
                }
                label {
                    span { "Process" }
                    select name="process" {
                        option value="" { "All" }
                        @for (key, name) in processes { option value=(key) selected[chosen == Some(key)] { (name) } }
                        // Its last task may just have been done.
                        @if let Some(key) = chosen.filter(|key| processes.iter().all(|(other, _)| other != *key)) {
                            option value=(key) selected { (key) }
                        }
                    }
                }
                @if let Some(is_own) = is_own {
                    label {
                        span { "Whose" }
                        select name="whose" {
                            option value="" { "All" }
                            @let choices = if is_own { WHOSE } else { WHOSE_OF_ANOTHER };
                            @for (word, label) in choices {
                                option value=(word) selected[self.whose.as_deref() == Some(word)] { (label) }
                            }
                        }
                    }
                }
                label {
                    span { "Order" }
                    select name="sort" {
                        @for (order, label) in ORDERS { option value=(order) selected[self.sort == order] { (label) } }
                    }
                }
                label.choice { input type="checkbox" name="overdue" value="1" checked[self.overdue]; "Overdue" }
                button #filter.button { "Show" }
            }
        }
    }
}

/// The address of the whole list.
pub(super) fn unfiltered(address: &str) -> String {
    OWN_NAMES.iter().fold(address.to_owned(), |address, name| super::parts::without_query(&address, name))
}
