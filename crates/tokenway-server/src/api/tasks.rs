//! User tasks.

use schemars::JsonSchema;
use serde::Deserialize;
use tokenway::{Engine, Reassigned, Result, Task, TaskId, TaskQuery};

use super::input::Bounded;
use super::paging::{Page, Paged};
use super::route::Route;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::new("GET /tasks", "list_tasks", list_tasks, "List open tasks; for a user, those that they may do"),
        Route::new("GET /tasks/{id:task}", "get_task", get_task, "Show an open task with its form"),
        Route::new(
            "POST /tasks/{id:task}/complete",
            "complete",
            Engine::complete,
            "Complete a task, or only try its values",
        ),
        Route::new(
            "POST /tasks/{id:task}/preview",
            "preview_task",
            Engine::preview_task,
            "Show the form as it is with these values",
        )
        .without(&["dry_run"]),
        Route::new("POST /tasks/{id:task}/claim", "claim", claim, "Make a task one's own"),
        Route::new("POST /tasks/{id:task}/release", "release", release, "Return a task to its group"),
        Route::new("POST /tasks/{id:task}/assign", "assign", assign, "Give a task to a user (admin)"),
        Route::new(
            "POST /tasks/{id:task}/delegate",
            "delegate",
            delegate,
            "Let a user do a task on its holder's behalf",
        ),
        Route::new("POST /reassign", "reassign", reassign, "Give all of one user's tasks to another (admin)"),
    ]
}

fn list_tasks(engine: &Engine, Bounded(query, size): Paged<TaskQuery>) -> Result<Page<Task>> {
    Ok(Page::cut(engine.tasks(query.limit(size.to_fetch()))?, size, |task| task.id))
}

#[derive(Deserialize, JsonSchema)]
struct OneTask {
    /// The task's id.
    task: TaskId,
}

fn get_task(engine: &Engine, OneTask { task }: OneTask) -> Result<Task> {
    engine.task(task)
}

fn claim(engine: &Engine, OneTask { task }: OneTask) -> Result<Task> {
    engine.claim(task)
}

fn release(engine: &Engine, OneTask { task }: OneTask) -> Result<Task> {
    engine.release(task)
}

#[derive(Deserialize, JsonSchema)]
struct Assign {
    /// The task's id.
    task: TaskId,
    /// Someone whom the task's role allows.
    user: String,
}

fn assign(engine: &Engine, Assign { task, user }: Assign) -> Result<Task> {
    engine.assign(task, &user)
}

#[derive(Deserialize, JsonSchema)]
struct Delegate {
    /// The task's id.
    task: TaskId,
    /// Who is to do it. Naming its holder takes it back.
    user: String,
}

fn delegate(engine: &Engine, Delegate { task, user }: Delegate) -> Result<Task> {
    engine.delegate(task, &user)
}

#[derive(Deserialize, JsonSchema)]
struct Reassign {
    /// Whose tasks they are.
    from: String,
    /// Who gets those whose roles allow it.
    to: String,
}

fn reassign(engine: &Engine, Reassign { from, to }: Reassign) -> Result<Reassigned> {
    engine.reassign(&from, &to)
}
