//! "My tasks", the first page.

use maud::html;
use tokenway::{Task, TaskQuery};

use super::demo::{self, Person};
use super::parts::{pager, parsed_query, task_list};
use super::visitor::digest;
use super::{PAGE, PageResult, Visitor};

pub(super) struct Inbox {
    tasks: Vec<Task>,
    turns: Vec<Person>,
}

impl Inbox {
    /// The page of tasks that the visitor's address asks for.
    pub fn read(visitor: &Visitor) -> tokenway::Result<Self> {
        let query = TaskQuery::new().limit(PAGE + 1);
        let query = parsed_query(&visitor.address, "after")?.into_iter().fold(query, TaskQuery::after);
        let tasks = visitor.personal().tasks(query)?;
        let turns = if tasks.is_empty() { demo::whose_turn(visitor, &TaskQuery::new())? } else { Vec::new() };
        Ok(Self { tasks, turns })
    }

    /// Differs when the page would.
    pub fn stamp(&self) -> String {
        let tasks: Vec<_> = self.tasks.iter().map(|task| (task.id, &task.assignee)).collect();
        digest(&format!("{tasks:?}{:?}", self.turns))
    }
}

pub(super) async fn show(visitor: Visitor) -> PageResult {
    let mut inbox = visitor.ask(Inbox::read).await?;
    let after = parsed_query::<tokenway::TaskId>(&visitor.address, "after")?;
    let events =
        format!("/events?seen={}{}", inbox.stamp(), after.map(|id| format!("&after={id}")).unwrap_or_default());
    let pages = pager(&visitor, &mut inbox.tasks, |task| task.id.to_string());
    let content = html! {
        h1 data-events=(events) { "My tasks" }
        #inbox data-live {
            @if inbox.tasks.is_empty() {
                .card.empty {
                    h2 { "Nothing is waiting for you" }
                    p { "New tasks appear here as soon as they are yours to do." }
                    (demo::turn_buttons(&visitor, &inbox.turns))
                    @if inbox.turns.is_empty() { a.button.primary href="/start" { "Start a process" } }
                }
            } @else {
                .card { (task_list(&inbox.tasks)) }
            }
            (pages)
        }
    };
    Ok(visitor.page("My tasks", content))
}
