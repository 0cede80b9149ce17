//! User tasks.

use tokenway::{Complete, Engine, Instance, InstanceId, Preview, Result, Task, TaskId, TaskQuery};

use super::input::{Count, Given, Nothing, WithValues, given, input, page_size, with};
use super::reply::Page;

input! {
    pub(super) struct At {
        id: TaskId,
    }

    pub(super) struct Filter {
        /// Only those of this instance and its children.
        instance: Option<InstanceId>,
        limit: Option<Count>,
        /// The `next` of the page before.
        after: Option<TaskId>,
    }

    pub(super) struct Completion {
        values: Option<Given>,
        /// Refuses what a real run would, but changes nothing.
        dry_run: Option<bool>,
    }

    pub(super) struct Assignment {
        user: String,
    }
}

pub(super) fn list_tasks(engine: &Engine, _: Nothing, filter: Filter, _: Nothing) -> Result<Page<Task>> {
    let size = page_size(filter.limit);
    let query = with!(TaskQuery::new().limit(size + 1), instance: filter.instance, after: filter.after);
    Ok(Page::cut(engine.tasks(query)?, size, |task| task.id))
}

pub(super) fn get_task(engine: &Engine, at: At, _: Nothing, _: Nothing) -> Result<Task> {
    engine.task(at.id)
}

pub(super) fn complete(engine: &Engine, at: At, _: Nothing, body: Completion) -> Result<Instance> {
    engine.complete(Complete::new(at.id).values(given(body.values)).dry_run(body.dry_run == Some(true)))
}

pub(super) fn preview_task(engine: &Engine, at: At, _: Nothing, body: WithValues) -> Result<Preview> {
    engine.preview_task(Complete::new(at.id).values(given(body.values)))
}

pub(super) fn claim(engine: &Engine, at: At, _: Nothing, _: Nothing) -> Result<Task> {
    engine.claim(at.id)
}

pub(super) fn release(engine: &Engine, at: At, _: Nothing, _: Nothing) -> Result<Task> {
    engine.release(at.id)
}

pub(super) fn assign(engine: &Engine, at: At, _: Nothing, body: Assignment) -> Result<Task> {
    engine.assign(at.id, &body.user)
}
