//! What each part of a root counts toward [`Limits::instance_bytes`](crate::Limits::instance_bytes).
//!
//! A value counts each time that it is held, because it is stored each time. Text counts as its JSON does. Each item,
//! map and token counts a little more, because once loaded it takes more memory than its JSON.

use tokenway_script::{Name, Value};

use crate::{Awaits, Detail, Field, Form, Shown, State, Texts, Token};

/// A token with its ids and times.
pub(crate) const TOKEN: usize = 192;
pub(crate) const ITEM: usize = 16;
const MAP: usize = 128;
const FIELD: usize = 112;
/// A name this long is part of [`TOKEN`], so that a full instance can still move from one plain wait to the next.
const SHORT_NAME: usize = 64;

pub(crate) fn of_text(text: &str) -> usize {
    let mut size = text.len();
    // Counting in a byte lets the compiler look at many at once.
    for chunk in text.as_bytes().chunks(usize::from(u8::MAX)) {
        let (mut escaped, mut coded) = (0_u8, 0_u8);
        for &byte in chunk {
            let is_short = matches!(byte, b'"' | b'\\' | b'\n' | b'\r' | b'\t');
            escaped = escaped.wrapping_add(u8::from(is_short));
            coded = coded.wrapping_add(u8::from(byte < b' ' && !is_short));
        }
        size += usize::from(escaped) + 5 * usize::from(coded);
    }
    size
}

/// A job's type, a message's key or a user's id.
pub(crate) fn of_name(name: &str) -> usize {
    if name.len() <= SHORT_NAME { 0 } else { of_text(name) }
}

pub(crate) fn of_value(value: &Value) -> usize {
    match value {
        Value::Text(text) => ITEM + of_text(text),
        Value::List(items) => ITEM + of_items(items),
        Value::Map(entries) => MAP + entries.iter().map(|(key, item)| of_variable(key, item)).sum::<usize>(),
        _ => ITEM,
    }
}

pub(crate) fn of_items(items: &[Value]) -> usize {
    items.iter().map(of_value).sum()
}

pub(crate) fn of_variable(name: &str, value: &Value) -> usize {
    ITEM + name.len() + of_value(value)
}

pub(crate) fn of_variables(variables: &[(Name, Value)]) -> usize {
    variables.iter().map(|(name, value)| of_variable(name, value)).sum()
}

pub(crate) fn of_field(field: &Field) -> usize {
    let mut size = FIELD + field.name.len() + of_text(&field.label);
    for text in [&field.help, &field.pattern, &field.group].into_iter().flatten() {
        size += of_text(text);
    }
    size += field.labels.iter().map(|label| ITEM + of_text(label)).sum::<usize>();
    for value in [&field.default, &field.min, &field.max].into_iter().flatten() {
        size += of_value(value);
    }
    for option in &field.options {
        size += ITEM + of_value(&option.value) + of_text(&option.label);
    }
    size += field.accept.iter().map(|kind| ITEM + of_text(kind)).sum::<usize>();
    size + field.of.as_deref().into_iter().chain(&field.fields).map(of_field).sum::<usize>()
}

pub fn of_shown(shown: &Shown) -> usize {
    ITEM + of_text(&shown.label) + of_value(&shown.value)
}

pub fn of_form(form: &Form) -> usize {
    let fields: usize = form.fields.iter().map(of_field).sum();
    fields + form.show.iter().map(of_shown).sum::<usize>() + form.submit.as_deref().map_or(0, of_text)
}

fn of_texts(texts: &Texts) -> usize {
    of_text(&texts.name) + texts.description.as_deref().map_or(0, of_text) + of_form(&texts.form)
}

pub(crate) fn of_awaits(awaits: &Awaits) -> usize {
    match awaits {
        Awaits::Timer(_) | Awaits::Action | Awaits::Condition { .. } => 0,
        Awaits::Message(name, key) => of_name(name) + of_name(key),
        Awaits::Signal(name) => of_name(name),
    }
}

pub(crate) fn of_task(task: &crate::Task) -> usize {
    task.assignee.as_deref().map_or(0, of_name)
        + task.delegate.as_deref().map_or(0, of_name)
        + task
            .offer
            .iter()
            .flat_map(|offer| offer.users.iter().chain(&offer.groups))
            .map(|id| of_name(id))
            .sum::<usize>()
        + task.texts.as_deref().map_or(0, of_texts)
}

pub(crate) fn of_state(state: &State) -> usize {
    match state {
        State::Instance(instance) => instance.key.as_deref().map_or(0, of_name),
        State::Loop(state) => of_items(&state.items) + of_items(&state.results),
        State::Task(task) => of_task(task),
        State::Job(job) => of_name(&job.kind),
        State::Received(values) => of_variables(values),
        State::Armed(armed) => of_awaits(&armed.awaits),
        State::Moving | State::Scope | State::Calling | State::Join | State::Awaiting => 0,
        State::Completed(_) | State::Undoing(_) | State::Compensating { .. } => 0,
    }
}

/// All of a token but its variables.
pub(crate) fn of_bare_token(token: &Token) -> usize {
    TOKEN + of_state(&token.state) + token.incident.as_ref().map_or(0, |incident| of_text(&incident.message))
}

pub(crate) fn of_token(token: &Token) -> usize {
    of_bare_token(token) + of_variables(&token.variables)
}

pub(crate) fn of_detail(detail: &Detail) -> usize {
    let mut size = of_variables(&detail.values) + detail.message.as_deref().map_or(0, of_text);
    size += detail.note.as_deref().map_or(0, of_text) + detail.reason.as_deref().map_or(0, of_text);
    size += detail.decision.as_ref().map_or(0, |matched| of_name(&matched.decision) + 8 * matched.rules.len());
    let of_field = |name: &Option<Name>| name.as_deref().map_or(0, of_name);
    size += of_field(&detail.user) + of_field(&detail.on_behalf_of) + of_field(&detail.flow);
    size + of_field(&detail.assignee) + of_field(&detail.delegate)
}
