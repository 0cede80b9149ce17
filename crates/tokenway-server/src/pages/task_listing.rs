//! A list of tasks with search, filters, totals and pages: the inbox, or an admin's look at other tasks.

use std::collections::BTreeMap;

use maud::{Markup, html};
use tokenway::{Engine, ErrorCode, Task, TaskId, TaskQuery, Timestamp};

use super::parts::{moment, parsed_query, person, query, with_query, without_query};
use super::task_filters::{Filters, unfiltered};
use super::visitor::digest;
use super::{PAGE, Visitor};

/// Counting stops here, so that a long list costs no more than a short one.
const MOST_COUNTED: usize = 1000;
/// How many pages back an address remembers.
const MOST_EARLIER: usize = 20;
const USUAL_PRIORITY: u8 = 50;

/// In a task's address, names the list to return to.
pub(super) const BACK: &str = "back";

pub(super) struct TaskListing {
    engine: Engine,
    user: Option<String>,
    filters: Filters,
    /// The address of the page that is shown, which is an earlier one if the one asked for has emptied.
    address: String,
    /// The last task of each page before this one.
    page_ends: Vec<TaskId>,
    tasks: Vec<Task>,
    has_more: bool,
    total: usize,
    overdue: usize,
    now: Timestamp,
}

impl TaskListing {
    /// Those tasks of `base` that `address` asks for. With a `user`, they are the ones that this user may do, and
    /// otherwise all that `engine` sees. Like `render`, it calls the engine, so it belongs inside [`Visitor::ask`].
    pub fn read(engine: &Engine, user: Option<&str>, base: TaskQuery, address: &str) -> tokenway::Result<Self> {
        let engine = user.map_or_else(|| engine.clone(), |user| engine.as_user(user));
        let filters = Filters::of(address)?;
        let wanted = filters.narrow(base, user)?;
        let mut page_ends = page_ends(address)?;
        let mut tasks = loop {
            let page = wanted.clone().limit(PAGE + 1);
            let Some(&last) = page_ends.last() else { break engine.tasks(page)? };
            match engine.tasks(page.after(last)) {
                Ok(tasks) if !tasks.is_empty() => break tasks,
                // A task that has been purged is not found.
                Err(error) if error.code() != ErrorCode::NotFound => return Err(error),
                _ => page_ends.pop(),
            };
        };
        let now = engine.now();
        let has_more = tasks.len() > PAGE;
        tasks.truncate(PAGE);
        let (total, overdue) = if has_more || !page_ends.is_empty() {
            let counted = wanted.limit(MOST_COUNTED + 1);
            (engine.count_tasks(counted.clone())?, engine.count_tasks(counted.overdue())?)
        } else {
            (tasks.len(), tasks.iter().filter(|task| is_overdue(task, now)).count())
        };
        let (user, address) = (user.map(str::to_owned), page_address(address, &page_ends));
        Ok(Self { engine, user, filters, address, page_ends, tasks, has_more, total, overdue, now })
    }

    /// Whether there is no task at all, whatever the filters.
    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty() && !self.filters.hides_any()
    }

    /// Differs when the list would.
    pub fn stamp(&self) -> String {
        let mut shown = format!("{} {} {}", self.total, self.overdue, self.has_more);
        for task in &self.tasks {
            let people = (&task.assignee, &task.delegate, &task.on_behalf_of);
            shown += &format!("{:?}", (task.id, people, &task.instance_title, is_overdue(task, self.now)));
        }
        digest(&shown)
    }

    /// The filters, and below them the list as the live region `#inbox`. It holds `if_empty` if there is no task at all.
    pub fn render(&self, visitor: &Visitor, if_empty: Markup) -> tokenway::Result<Markup> {
        let is_own = self.user.as_ref().map(|user| *user == visitor.account.name);
        Ok(html! {
            // Outside the live region, so that typing holds up no update. The style hides it beside `.nothing`.
            (self.filters.form(&self.address, &self.engine.processes_with_tasks()?, is_own))
            #inbox data-live {
                @if self.is_empty() {
                    .card.empty.nothing { (if_empty) }
                } @else if self.tasks.is_empty() {
                    .card.empty { h2 { "No task matches" } a.button href=(unfiltered(&self.address)) { "Show all tasks" } }
                } @else {
                    (self.totals())
                    .card { (task_list(visitor, &self.tasks, Some(&self.address))) }
                    (self.pager())
                }
            }
        })
    }

    fn totals(&self) -> Markup {
        let first_page = page_address(&self.address, &[]);
        html! {
            p #totals.muted role="status" {
                b { (figure(self.total)) @if self.total == 1 { " task" } @else { " tasks" } }
                @if self.overdue > 0 && !self.filters.overdue {
                    " · " a href=(with_query(&first_page, "overdue", "1")) { (figure(self.overdue)) " overdue" }
                }
                @if self.filters.hides_any() { " · " a href=(unfiltered(&self.address)) { "Show all tasks" } }
            }
        }
    }

    fn pager(&self) -> Markup {
        let link = |page_ends: &[TaskId]| page_address(&self.address, page_ends);
        let earlier = self.page_ends.split_last().map(|(_, earlier)| earlier);
        let last = self.tasks.last().filter(|_| self.has_more);
        html! {
            @if earlier.is_some() || last.is_some() {
                nav.row aria-label="Pages" {
                    @if let Some(earlier) = earlier {
                        a.button href=(link(&[])) { "First page" }
                        @if !earlier.is_empty() { a.button href=(link(earlier)) rel="prev" { "Previous page" } }
                    }
                    @if let Some(last) = last {
                        a.button href=(link(&[&self.page_ends[..], &[last.id]].concat())) rel="next" { "Next page" }
                    }
                }
            }
        }
    }
}

/// The index is only read forwards, so an address names the ends of the earlier pages too.
fn page_ends(address: &str) -> tokenway::Result<Vec<TaskId>> {
    let Some(after) = parsed_query(address, "after")? else { return Ok(Vec::new()) };
    let earlier = query(address, "earlier").unwrap_or_default();
    Ok(earlier.split('.').take(MOST_EARLIER).filter_map(|id| id.parse().ok()).chain([after]).collect())
}

fn page_address(address: &str, page_ends: &[TaskId]) -> String {
    let mut address = without_query(&without_query(address, "after"), "earlier");
    let Some((after, earlier)) = page_ends.split_last() else { return address };
    address = with_query(&address, "after", &after.to_string());
    if earlier.is_empty() {
        return address;
    }
    let kept: Vec<String> =
        earlier[earlier.len().saturating_sub(MOST_EARLIER)..].iter().map(TaskId::to_string).collect();
    with_query(&address, "earlier", &kept.join("."))
}

fn figure(count: usize) -> String {
    match count {
        0..MOST_COUNTED => count.to_string(),
        MOST_COUNTED => "1,000".to_owned(),
        _ => "1,000+".to_owned(),
    }
}

fn is_overdue(task: &Task, now: Timestamp) -> bool {
    task.due.is_some_and(|due| due <= now)
}

/// Each task leads back to the address `back`. It calls the engine, so it belongs inside [`Visitor::ask`].
pub(super) fn task_list(visitor: &Visitor, tasks: &[Task], back: Option<&str>) -> Markup {
    let now = visitor.engine.now();
    let mut names = BTreeMap::new();
    let mut name = |user: &String| names.entry(user.clone()).or_insert_with(|| person(visitor, user)).clone();
    html! {
        ul.list {
            @for task in tasks {
                @let address = format!("/tasks/{}", task.id);
                li {
                    div {
                        a.task.title href=(back.map_or(address.clone(), |back| with_query(&address, BACK, back))) { (task.name) }
                        @if let Some(description) = &task.description { p.clipped { (description) } }
                        p.muted {
                            (task.process_name)
                            @for text in [&task.instance_title, &task.instance_key].into_iter().flatten() { " · " (text) }
                        }
                        p.muted {
                            "Opened " (moment(task.created))
                            @if let Some(due) = task.due { " · due " (moment(due)) }
                        }
                    }
                    .marks {
                        @if is_overdue(task, now) { span.badge.overdue { "overdue" } }
                        @if task.priority > USUAL_PRIORITY {
                            span.badge.urgent title={ "Priority " (task.priority) " of 100" } { "high priority" }
                        }
                        @match (&task.on_behalf_of, &task.delegate, &task.assignee) {
                            (Some(user), _, _) => span.badge { "on behalf of " (name(user)) },
                            (_, Some(user), _) => span.badge { "delegated to " (name(user)) },
                            (_, _, None) => span.badge { "open to " (super::handover::open_to(task)) },
                            (_, _, Some(user)) if *user != visitor.account.name => span.badge { "held by " (name(user)) },
                            _ => {},
                        }
                    }
                }
            }
        }
    }
}
