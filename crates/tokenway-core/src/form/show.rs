//! The values under `show`. Those of a form may read its fields, and then follow what is typed.

use tokenway_model::{self as model, Template};
use tokenway_script::{Code, Fault, Name, Setting, Value, byte_size};

use super::evaluate::Read;
use super::{Field, Shown};
use crate::{find, size};

/// Works out labels and values. One that fails is null if `may_fail` says so of its code.
pub fn evaluate_shown(
    entries: &[(Template, Code)],
    setting: &Setting,
    read: Read,
    may_fail: &dyn Fn(&(Template, Code)) -> bool,
) -> Result<Vec<Shown>, Fault> {
    let mut list = Vec::with_capacity(entries.len());
    let mut bytes = 0;
    for entry in entries {
        let shown = match evaluate_entry(entry, setting, read) {
            Ok(shown) => shown,
            Err(_) if may_fail(entry) => blank(entry),
            Err(Fault::Failed(why)) => {
                return Err(Fault::Failed(format!("`{}` under `show`: {why}", entry.0.without_values())));
            }
            Err(fault) => return Err(fault),
        };
        bytes += size::of_shown(&shown);
        if bytes > setting.limits.memory {
            let limit = byte_size(setting.limits.memory);
            return Err(Fault::Limit(format!("`show` needs more memory than the limit of {limit}")));
        }
        list.push(shown);
    }
    Ok(list)
}

fn evaluate_entry((label, code): &(Template, Code), setting: &Setting, read: Read) -> Result<Shown, Fault> {
    Ok(Shown { label: label.evaluate(setting, read)?.to_string(), value: code.evaluate(setting, read)? })
}

fn blank((label, _): &(Template, Code)) -> Shown {
    Shown { label: label.without_values(), value: Value::Null }
}

fn reads_a_field((label, code): &(Template, Code), form: &model::Form) -> bool {
    label.code().into_iter().chain([code]).flat_map(Code::uses).any(|used| form.has_field(&used.name))
}

/// What a new task shows. Its fields are null, but for their defaults, so what reads one may well fail.
pub(super) fn first_shown(
    form: &model::Form,
    fields: &[Field],
    setting: &Setting,
    read: Read,
) -> Result<Vec<Shown>, Fault> {
    let with_defaults = |name: &str| match fields.iter().find(|field| field.name == name) {
        Some(field) if field.applies => Some(field.default.clone().unwrap_or_default()),
        Some(_) => Some(Value::Null),
        None => read(name),
    };
    evaluate_shown(&form.show, setting, &with_defaults, &|entry| reads_a_field(entry, form))
}

/// Works out again what reads a field. The rest stays as it was when the task was created, as its texts do.
pub(crate) fn preview_shown(
    shown: &mut [Shown],
    form: &model::Form,
    values: &[(Name, Value)],
    setting: &Setting,
    read: Read,
) {
    let with_values = |name: &str| find(values, name).cloned().or_else(|| read(name));
    let mut bytes = 0;
    for (shown, entry) in shown.iter_mut().zip(&form.show) {
        if !reads_a_field(entry, form) {
            continue;
        }
        *shown = blank(entry);
        if bytes <= setting.limits.memory
            && let Ok(fresh) = evaluate_entry(entry, setting, &with_values)
        {
            bytes += size::of_shown(&fresh);
            *shown = fresh;
        }
    }
}

/// A start form has no earlier state, so all that it shows is worked out.
pub(crate) fn preview_start_shown(form: &model::Form, setting: &Setting, read: Read) -> Vec<Shown> {
    evaluate_shown(&form.show, setting, read, &|_| true).unwrap_or_else(|_| form.show.iter().map(blank).collect())
}
