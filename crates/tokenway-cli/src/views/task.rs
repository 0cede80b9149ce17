//! Tasks and their forms.

use console::style;
use tokenway::{Choice, Field, FieldType, Task};

use super::{from_now, hint, listing, moment, range, sections, short, short_styled, shown, when};
use crate::Context;
use crate::output::{indented, inline, paragraph, shell_word};

const USUAL_PRIORITY: u8 = 50;

/// A table, and how to go on. A single task is shown in full.
pub fn list(context: &Context, tasks: &[Task]) -> String {
    let has_priorities = tasks.iter().any(|task| task.priority != USUAL_PRIORITY);
    let row = |it: &Task| {
        let due = it.due.map(|due| from_now(due, context.time())).unwrap_or_default();
        [
            short_styled(it.id),
            inline(&it.name),
            whose(it),
            inline(&it.process),
            short(it.instance),
            it.instance_title.as_ref().map(inline).unwrap_or_default(),
            if has_priorities { it.priority.to_string() } else { String::new() },
            moment(it.created),
            due,
        ]
    };
    match tasks {
        [] => String::new(),
        [only] => details(context, only),
        [first, ..] => {
            let table = listing(
                ["Task", "Name", "For", "Process", "Instance", "Title", "Priority", "Since (UTC)", "Due"],
                tasks.iter().map(row),
            );
            let read = context.suggest(&format!("task {}", short(first.id)), context.user.as_deref());
            format!("{table}\n\n{}\n{}", hint("To read the first", &read), how_to_complete(context, first))
        }
    }
}

pub fn details(context: &Context, task: &Task) -> String {
    let name = style(inline(&task.name)).bold();
    let place = format!("{} {}", inline(&task.process), short(task.instance));
    let mut heading = format!("{name}: task {} of {place}, for {}", short_styled(task.id), whose(task));
    if let Some(title) = &task.instance_title {
        heading += &format!("\n{}", inline(title));
    }
    if task.priority != USUAL_PRIORITY {
        heading += &format!("\nPriority {}", task.priority);
    }
    if let Some(due) = task.due {
        heading += &format!("\nDue {}", when(due, context.time()));
    }
    if let Some(description) = &task.description {
        heading += &format!("\n{}", paragraph(description));
    }
    for line in task.form.show.iter().filter_map(shown) {
        heading += &format!("\n{line}");
    }
    let row = |field: &Field| {
        let label = (field.label != field.name).then_some(&field.label);
        let about: Vec<&str> = label.into_iter().chain(&field.help).map(String::as_str).collect();
        [inline(&field.name), inline(takes(field)), inline(about.join(". "))]
    };
    let form = listing(["Field", "Takes", "About"], task.form.fields.iter().map(row));
    sections([heading, indented(&form), how_to_complete(context, task)])
}

fn whose(task: &Task) -> String {
    match (&task.assignee, &task.group) {
        (Some(user), _) => match &task.delegate {
            Some(delegate) => inline(format!("{user}, delegated to {delegate}")),
            None => inline(user),
        },
        (None, Some(group)) => format!("group {}", inline(group)),
        (None, None) if task.candidate_users.is_empty() && task.candidate_groups.is_empty() => "anyone".to_owned(),
        (None, None) => {
            let groups = task.candidate_groups.iter().map(|group| format!("group {group}"));
            inline(task.candidate_users.iter().cloned().chain(groups).collect::<Vec<_>>().join(", "))
        }
    }
}

fn how_to_complete(context: &Context, task: &Task) -> String {
    let needed = task.form.fields.iter().filter(|field| field.applies && field.required && field.default.is_none());
    let flag = |field: &Field| if field.kind == FieldType::File { "file" } else { "set" };
    let values: String = needed.map(|field| format!(" --{} {}=…", flag(field), shell_word(&field.name))).collect();
    let stand_in = task.on_behalf_of.as_ref().and(context.user.as_deref());
    let user = stand_in.or(task.assignee.as_deref()).or(context.user.as_deref()).or(task.role.as_ref().map(|_| "USER"));
    hint("To complete it", &context.suggest(&format!("complete {}{values}", short(task.id)), user))
}

/// Such as "whole number, 1 to 6".
fn takes(field: &Field) -> String {
    let option = |option: &Choice| match option.value.to_string() {
        value if value == option.label => value,
        value => format!("{value} ({})", option.label),
    };
    let kind = match field.kind {
        FieldType::Integer => "whole number".to_owned(),
        FieldType::Decimal => "number".to_owned(),
        FieldType::Boolean => match &field.labels[..] {
            [yes, no] => format!("yes ({yes}) or no ({no})"),
            _ => "yes or no".to_owned(),
        },
        FieldType::Date => "YYYY-MM-DD".to_owned(),
        FieldType::Datetime => "YYYY-MM-DD HH:MM in UTC".to_owned(),
        FieldType::Choice => field.options.iter().map(option).collect::<Vec<_>>().join(" | "),
        FieldType::User => field.group.as_ref().map_or("user".to_owned(), |group| format!("user in {group}")),
        FieldType::List => field.of.as_ref().map_or("list".to_owned(), |item| format!("list of ({})", takes(item))),
        FieldType::Record => {
            let fields: Vec<String> = field.fields.iter().map(|it| format!("{}: {}", it.name, takes(it))).collect();
            format!("{{{}}}", fields.join("; "))
        }
        FieldType::File if field.accept.is_empty() => "file".to_owned(),
        FieldType::File => format!("file ({})", field.accept.join(" or ")),
        _ => "text".to_owned(),
    };
    let parts = [
        Some(kind),
        range(field.min.as_ref(), field.max.as_ref(), "or above", "or below"),
        range(field.min_length, field.max_length, "or more", "or less").map(|range| format!("length {range}")),
        field.pattern.as_ref().map(|pattern| format!("matching {pattern}")),
        field
            .default
            .as_ref()
            .filter(|_| !field.has_any(&|inner| inner.secret))
            .map(|default| format!("default {default}")),
        (!field.required).then(|| "optional".to_owned()),
        field.conditional.then(|| "only for some answers".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
