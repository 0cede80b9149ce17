//! What a picker offers while a name is typed. The script asks by posting the picker's form with the text so far.

use axum::response::{Html, IntoResponse, Response};
use maud::{Markup, html};
use tokenway::{Engine, ErrorCode, FieldError, FieldType, Form, Preview, Task, TaskId, Value};

use super::people::{People, search};
use super::reader::Reader;
use super::typed::{PICK, SEARCH, is_blank};
use super::{Target, Typed};
use crate::pages::Visitor;
use crate::pages::parts::sentence;

const MOST_OFFERED: usize = 10;
/// Each try runs the form's rules.
const MOST_TRIED: usize = 200;

/// Why a person would be refused, if they would.
type Objection = tokenway::Result<Option<String>>;

/// For a user field of a start or a task.
pub(crate) fn offer_for_field(visitor: &Visitor, target: &Target, typed: &Typed) -> tokenway::Result<Response> {
    let engine = &visitor.engine;
    let form = target.blank_form(engine)?;
    let reader = Reader::with_people(visitor, typed, People::load(engine)?);
    let name = typed.first(PICK).unwrap_or_default();
    let Some(field) = form.fields.iter().find(|field| field.name == name) else {
        return offer_inside_record(engine, target, &form, reader);
    };
    let is_list = field.kind == FieldType::List;
    let values = reader.values(&form);
    let others = values.get(name).and_then(Value::as_list).unwrap_or_default();
    let before = target.preview(engine, values.clone()).map(all_problems).unwrap_or_default();
    let is_objection = |problem: &FieldError| match problem.field.as_str() {
        "" => !before.contains(problem),
        other if other != name => false,
        // A list may still grow, and its other items are not this person's fault.
        _ if is_list => problem.code != "min_length" && !before.contains(problem),
        _ => true,
    };
    let objection = |id: &str| {
        let mut values = values.clone();
        let value = if is_list { others.iter().cloned().chain([id.into()]).collect() } else { id.into() };
        values.insert(name.to_owned(), value);
        match target.preview(engine, values) {
            Ok(preview) => {
                let problem = all_problems(preview).into_iter().find(is_objection);
                Ok(problem.map(|problem| super::problems::describe(&field.label, &problem.code, &problem.message)))
            }
            Err(error) if error.code() == ErrorCode::Forbidden => Ok(Some(sentence(error.message()))),
            Err(error) => Err(error),
        }
    };
    offer(engine, reader.people(), field.of.as_deref().unwrap_or(field).group.as_deref(), typed, objection)
}

/// Only what is refused at the picker's own place counts against a person.
fn offer_inside_record(
    engine: &Engine,
    target: &Target,
    form: &Form,
    mut reader: Reader,
) -> tokenway::Result<Response> {
    let typed = reader.typed.clone();
    let name = typed.first(PICK).unwrap_or_default();
    // Any text keeps the row from being left out as empty.
    reader.typed = typed.with(name, "?");
    let (values, sent) = reader.values_and_rows(form);
    let found = form.fields.iter().find_map(|field| reader.find_inside(field, field.name.clone(), name, &sent));
    let Some((field, mut path)) = found else {
        return Err(vec![FieldError::new(name, "unknown", "is not a field of this form")].into());
    };
    if field.kind == FieldType::List {
        path += &format!("[{}]", typed.get(name).unwrap_or_default().iter().filter(|text| !is_blank(text)).count());
    }
    let objection = |id: &str| {
        let mut values = values.clone();
        tokenway::set_at_path(&mut values, &path, id.into())?;
        let problem = target.preview(engine, values)?.problems.into_iter().find(|it| it.path.as_ref() == Some(&path));
        Ok(problem.map(|problem| super::problems::describe(&field.label, &problem.code, &problem.message)))
    };
    offer(engine, reader.people(), field.of.as_deref().unwrap_or(&field).group.as_deref(), &typed, objection)
}

/// For handing a task over, to someone whom `check` accepts.
pub(crate) fn offer_for_handing_over(
    engine: &Engine,
    task: TaskId,
    typed: &Typed,
    check: fn(&Engine, TaskId, &str) -> tokenway::Result<()>,
) -> tokenway::Result<Response> {
    let objection = |id: &str| match check(engine, task, id) {
        Err(error) if matches!(error.code(), ErrorCode::Forbidden | ErrorCode::InvalidInput) => {
            Ok(Some(sentence(error.message())))
        }
        outcome => outcome.map(|()| None),
    };
    // A task that nobody holds can only be assigned, and that takes a member of its group.
    let Task { assignee, group, .. } = engine.task(task)?;
    let group = if assignee.is_none() { group } else { None };
    offer(engine, &People::load(engine)?, group.as_deref(), typed, objection)
}

pub(crate) fn offer_anyone(engine: &Engine, typed: &Typed) -> tokenway::Result<Response> {
    offer(engine, &People::load(engine)?, None, typed, |_| Ok(None))
}

fn all_problems(preview: Preview) -> Vec<FieldError> {
    [preview.problems, preview.broken_early].concat()
}

fn offer(
    engine: &Engine,
    people: &People,
    group: Option<&str>,
    typed: &Typed,
    objection: impl Fn(&str) -> Objection,
) -> tokenway::Result<Response> {
    let text = typed.first(SEARCH).unwrap_or_default();
    let members = group.map(|group| engine.members(group)).transpose()?;
    let found = search(members.as_deref().unwrap_or(people.all()), text);
    let (mut offered, mut first_objection, mut tried) = (Vec::new(), None, 0);
    while tried < found.len().min(MOST_TRIED) && offered.len() < MOST_OFFERED {
        match objection(&found[tried].id)? {
            None => offered.push(found[tried]),
            Some(why) => first_objection = first_objection.or(Some(why)),
        }
        tried += 1;
    }
    let note = match (first_objection, group) {
        _ if tried < found.len() => "There are more. Type more of the name.".to_owned(),
        _ if !offered.is_empty() => String::new(),
        (Some(why), _) => why,
        (None, Some(group)) => format!("Nobody in {group} has that name."),
        (None, None) => "Nobody has that name.".to_owned(),
    };
    let meant = people.resolve(text).ok();
    let answer: Markup = html! {
        ul {
            @for person in offered {
                li role="option" data-exact[meant == Some(&person.id)] { (people.label(&person.id)) }
            }
        }
        p { (note) }
    };
    Ok(Html(answer.into_string()).into_response())
}
