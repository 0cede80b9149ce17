//! Who is told what. Each text is made from what its own reader is allowed to see.

use std::collections::BTreeSet;

use tokenway::{Engine, ErrorCode, EventKind, FeedEvent, InstanceId, Result, Task};

/// In characters, for one of a user's texts.
const LONGEST_TEXT: usize = 200;

pub struct Letter {
    pub user: String,
    pub subject: String,
    pub lines: Vec<String>,
    /// Of the page that it links to.
    pub path: String,
}

pub fn for_event(engine: &Engine, event: &FeedEvent) -> Result<Vec<Letter>> {
    let heading = match event.event {
        EventKind::TaskCreated => "New task",
        EventKind::TaskAssigned => "Task assigned",
        EventKind::TaskDelegated if event.delegate.is_some() => "Task delegated",
        EventKind::TaskReleased => "Task released",
        EventKind::InstanceCompleted if event.instance == event.root => {
            return for_end(engine, event.root, "Ended");
        }
        EventKind::InstanceCancelled if event.instance == event.root => {
            return for_end(engine, event.root, "Cancelled");
        }
        _ => return Ok(Vec::new()),
    };
    let Some(id) = event.task else { return Ok(Vec::new()) };
    let Some(task) = visible(engine.task(id))? else { return Ok(Vec::new()) };
    let is_delegation = event.event == EventKind::TaskDelegated;
    // In a backlog the task may have changed hands since, and then a later event tells its holder.
    let is_current = if is_delegation { event.delegate == task.delegate } else { event.assignee == task.assignee };
    if !is_current {
        return Ok(Vec::new());
    }
    let mut users = if is_delegation { event.delegate.iter().cloned().collect() } else { candidates(engine, &task)? };
    if event.event == EventKind::TaskReleased {
        users.retain(|user| event.user.as_ref() != Some(user));
    }
    for_task(engine, &task, users, heading)
}

pub fn for_overdue(engine: &Engine, task: &Task) -> Result<Vec<Letter>> {
    for_task(engine, task, candidates(engine, task)?, "Task due")
}

fn candidates(engine: &Engine, task: &Task) -> Result<BTreeSet<String>> {
    let mut users: BTreeSet<_> = task.assignee.iter().chain(&task.delegate).cloned().collect();
    if task.assignee.is_none() {
        users.extend(task.candidate_users.iter().cloned());
        for group in task.group.iter().chain(&task.candidate_groups) {
            users.extend(engine.members(group)?.into_iter().map(|member| member.id));
        }
    }
    Ok(users)
}

/// For those of the users and their deputies who may do the task now.
fn for_task(engine: &Engine, task: &Task, mut users: BTreeSet<String>, heading: &str) -> Result<Vec<Letter>> {
    let mut absences = engine.absences()?;
    // A deputy can be away too.
    while let Some(place) = absences.iter().position(|absence| users.contains(&absence.user)) {
        users.insert(absences.swap_remove(place).deputy);
    }
    let mut letters = Vec::new();
    for user in users {
        let reader = engine.as_user(&user);
        let Some(task) = visible(reader.task(task.id))? else { continue };
        let subject = format!("{heading}: {}", one_line(&task.name));
        let mut lines = vec![subject.clone(), format!("Process: {}", one_line(&task.process_name))];
        lines.extend(task.instance_title.map(|title| format!("About: {}", one_line(&title))));
        lines.extend(task.due.map(|due| format!("Due: {due}")));
        if let Some(holder) = &task.on_behalf_of {
            lines.push(format!("On behalf of: {}", one_line(&reader.display_name(holder)?)));
        }
        letters.push(Letter { user, subject, lines, path: format!("/tasks/{}", task.id) });
    }
    Ok(letters)
}

fn for_end(engine: &Engine, id: InstanceId, heading: &str) -> Result<Vec<Letter>> {
    let Some(user) = visible(engine.instance(id))?.and_then(|instance| instance.started_by) else {
        return Ok(Vec::new());
    };
    let Some(instance) = visible(engine.as_user(&user).instance(id))? else { return Ok(Vec::new()) };
    let subject = format!("{heading}: {}", one_line(&instance.name));
    let mut lines = vec![subject.clone()];
    lines.extend(instance.title.map(|title| format!("About: {}", one_line(&title))));
    lines.extend(instance.outcome.map(|outcome| format!("Outcome: {}", one_line(&outcome.name))));
    Ok(vec![Letter { user, subject, lines, path: format!("/instances/{id}") }])
}

/// `None` for what has closed, is gone, or is not for this reader.
fn visible<T>(found: Result<T>) -> Result<Option<T>> {
    use ErrorCode::{Conflict, Forbidden, InvalidInput, NotFound};
    match found {
        Err(error) if matches!(error.code(), NotFound | Conflict | Forbidden | InvalidInput) => Ok(None),
        found => found.map(Some),
    }
}

/// So that a user's text can pass neither for a header nor for a line of ours.
fn one_line(text: &str) -> String {
    let plain = |letter: char| if letter.is_control() || letter.is_whitespace() { ' ' } else { letter };
    let mut line: String = text.chars().take(LONGEST_TEXT).map(plain).collect();
    if text.chars().nth(LONGEST_TEXT).is_some() {
        line.push('…');
    }
    line
}
