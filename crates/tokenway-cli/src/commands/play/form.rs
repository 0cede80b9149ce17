//! Fills in a form, one prompt for each field.
//!
//! The engine judges every answer. A field's own fault is told at once; a rule across fields can only be
//! told at the end, and then just the fields that it names are asked again.

use std::collections::HashSet;

use tokenway::{
    Engine, Error, ErrorCode, Field, FieldError, FieldType, Form, Instance, Preview, Shown, Value, Values, read_as,
};

use super::hints::{as_count, as_typed, hint, item, lists_users, option_lines, picked};
use super::nested::is_nested;
use super::people::People;
use super::secrets;
use super::terminal::{Prompt, Stop, Terminal};
use crate::output::inline;
use crate::views;

/// The codes of problems that any of the answers may have caused.
const ACROSS_FIELDS: [&str; 2] = ["rule", "expression"];

/// The start or the task that the form belongs to.
pub struct Subject<'a> {
    /// Whoever fills it in, and so uploads its files.
    pub caller: &'a Engine,
    pub preview: &'a dyn Fn(Values) -> Result<Preview, Error>,
    pub submit: &'a dyn Fn(Values) -> Result<Instance, Error>,
}

pub enum Filled {
    Accepted(Box<Instance>),
    /// Refused for a reason that no answer can mend.
    Hopeless(Error),
}

pub fn fill(terminal: &Terminal, people: &mut People, subject: &Subject) -> Result<Filled, Stop> {
    let mut filling =
        Filling { terminal, people, subject, values: Values::new(), answered: HashSet::new(), shown: Vec::new() };
    loop {
        let fields = filling.ask_unanswered()?;
        let error = match (subject.submit)(filling.values.clone()) {
            Ok(instance) => {
                filling.users(&fields).iter().for_each(|user| people.meet(user));
                return Ok(Filled::Accepted(Box::new(instance)));
            }
            Err(error) if error.code() == ErrorCode::InvalidInput && !filling.answered.is_empty() => error,
            Err(error) => return Ok(Filled::Hopeless(error)),
        };
        filling.take_back(&fields, &error);
    }
}

pub(super) struct Filling<'a> {
    pub terminal: &'a Terminal<'a>,
    pub people: &'a People,
    pub subject: &'a Subject<'a>,
    /// A field that was left empty is answered but has no value here, so the engine applies its default.
    pub values: Values,
    answered: HashSet<String>,
    /// What the form showed when it was last printed.
    shown: Vec<Shown>,
}

impl Filling<'_> {
    /// Gives the fields as they stand once each that applies has an answer.
    fn ask_unanswered(&mut self) -> Result<Vec<Field>, Stop> {
        loop {
            let form = (self.subject.preview)(self.values.clone())?.form;
            match form.fields.iter().find(|field| field.applies != self.answered.contains(&field.name)) {
                Some(field) if field.applies => {
                    self.show_changes(&form);
                    self.ask_until_valid(field, &form.fields)?;
                }
                Some(field) => self.forget(&field.name),
                None => return Ok(form.fields),
            }
        }
    }

    /// Everyone sees the terminal, so a running sum stops at the first secret answer.
    fn show_changes(&mut self, form: &Form) {
        if form.fields.iter().any(|field| field.has_any(&|inner| inner.secret) && self.values.contains_key(&field.name))
        {
            return;
        }
        let changed = form.show.iter().filter(|shown| !self.shown.contains(shown));
        changed.filter_map(views::shown).for_each(|line| self.terminal.line(line));
        self.shown.clone_from(&form.show);
    }

    fn forget(&mut self, name: &str) {
        self.values.remove(name);
        self.answered.remove(name);
    }

    fn ask_until_valid(&mut self, field: &Field, fields: &[Field]) -> Result<(), Stop> {
        if let Some(help) = &field.help {
            self.terminal.aside(help);
        }
        option_lines(item(field)).iter().for_each(|line| self.terminal.line(format_args!("  {}", inline(line))));
        loop {
            self.values.remove(&field.name);
            if is_nested(field) {
                self.ask_nested(field, &field.name)?;
            } else {
                let answer = self.ask(field, self.users(fields))?;
                self.values.extend(answer.map(|value| (field.name.clone(), value)));
            }
            let mut problems = match (self.subject.preview)(self.values.clone()) {
                Ok(preview) => preview.problems,
                Err(error) if matches!(error.code(), ErrorCode::Limit | ErrorCode::Forbidden) => {
                    self.terminal.problem(error.message());
                    continue;
                }
                Err(error) => return Err(error.into()),
            };
            problems.retain(|problem| problem.field == field.name && !ACROSS_FIELDS.contains(&&*problem.code));
            if problems.is_empty() {
                self.answered.insert(field.name.clone());
                return Ok(());
            }
            self.tell(fields, &problems);
        }
    }

    /// `None` leaves the field out. `named` are the users whom this form names already.
    pub fn ask(&self, field: &Field, named: Vec<String>) -> Result<Option<Value>, Stop> {
        let default = field.default.as_ref().filter(|default| !default.is_null());
        let offers_names = field.required && default.is_none() && !field.secret;
        let offered = match field.kind {
            FieldType::User if offers_names => self.people.suggest(field.group.as_deref(), &named),
            _ if offers_names && lists_users(field) => {
                Some(field.min_length.unwrap_or(2).max(1).min(field.max_length.unwrap_or(u64::MAX)).to_string())
            }
            _ => None,
        };
        let mut hints = vec![hint(field, self.people)];
        hints.extend((!field.required && default.is_none()).then(|| "optional".to_owned()));
        hints.extend(field.secret.then(|| "not shown".to_owned()));
        hints.retain(|hint| !hint.is_empty());
        let shown = default.map(|default| as_typed(field, default)).or_else(|| offered.clone()).unwrap_or_default();
        let prompt = Prompt::new(&field.label).hint(hints.join("; ")).default(shown).secret(field.secret);

        loop {
            let typed = Some(self.lines(field, &prompt)?).filter(|answer| !answer.is_empty());
            let Some(answer) = typed.or_else(|| offered.clone()) else { return Ok(None) };
            let Some(count) = as_count(&answer).filter(|_| lists_users(field)) else {
                return Ok(Some(with_picks(field, &answer.into())));
            };
            match count_problem(field, count) {
                Some(problem) => self.terminal.problem(&problem),
                None => return self.ask_names(field, count, named).map(Some),
            }
        }
    }

    fn lines(&self, field: &Field, prompt: &Prompt) -> Result<String, Stop> {
        let mut text = self.terminal.ask(prompt)?;
        while field.multiline && text.ends_with('\\') {
            text.truncate(text[..text.len() - 1].trim_end_matches(' ').len());
            text.push('\n');
            text += &self.terminal.ask(&Prompt::new("…").secret(field.secret))?;
        }
        Ok(text)
    }

    fn ask_names(&self, field: &Field, count: usize, mut named: Vec<String>) -> Result<Value, Stop> {
        let first = named.len();
        for number in 1..=count {
            let offered = self.people.suggest(item(field).group.as_deref(), &named).unwrap_or_default();
            let prompt = Prompt::new(format!("  Name {number} of {count}")).default(&offered).secret(field.secret);
            let answer = self.terminal.ask(&prompt)?;
            named.push(if answer.is_empty() { offered } else { answer });
        }
        Ok(named.drain(first..).collect())
    }

    fn users(&self, fields: &[Field]) -> Vec<String> {
        let naming = fields.iter().filter(|field| item(field).kind == FieldType::User && !field.secret);
        let values = naming.filter_map(|field| self.values.get(&field.name));
        values.flat_map(|value| value.as_list().unwrap_or(std::slice::from_ref(value))).map(Value::to_string).collect()
    }

    /// Tells why the form was refused, and forgets the answers at fault: all of them, if none is named.
    fn take_back(&mut self, fields: &[Field], error: &Error) {
        let problems = error.fields();
        self.tell(fields, problems);
        if problems.is_empty() {
            self.terminal.problem(error.message());
        }
        if problems.iter().any(|problem| self.answered.contains(&problem.field) && problem.code != "expression") {
            problems.iter().for_each(|problem| self.forget(&problem.field));
        } else {
            self.values.clear();
            self.answered.clear();
        }
    }

    fn tell(&self, fields: &[Field], problems: &[FieldError]) {
        // A rule's message comes once for each of its fields.
        let mut told = HashSet::new();
        for problem in problems {
            let masked = || secrets::masked(problem, fields, &self.values, self.subject);
            let field = fields.iter().find(|field| field.name == problem.field);
            let label = field.map_or("The form", |field| field.label.trim_end_matches(':'));
            let label = problem.path.as_deref().filter(|path| path.contains('.')).unwrap_or(label);
            // A field's own checks never quote the answer, and their messages go on from its label.
            let message = match problem.code.as_str() {
                "rule" | "role" => masked(),
                "expression" => format!("{label} {}", masked()),
                "required" => "An answer is needed here.".to_owned(),
                _ if label.ends_with('?') => format!("The answer {}", problem.message),
                _ => format!("{label} {}", problem.message),
            };
            if told.insert(message.clone()) {
                self.terminal.problem(&message);
            }
        }
    }
}

/// The answer, with each option that it picks by number or by a boolean's label put in.
fn with_picks(field: &Field, answer: &Value) -> Value {
    match read_as(field.kind, answer).as_ref().map(Value::as_list) {
        Ok(Some(items)) => items.iter().map(|it| picked(item(field), it)).collect(),
        _ => picked(field, answer),
    }
}

/// Told before any name is asked for.
fn count_problem(field: &Field, count: usize) -> Option<String> {
    const MOST_PROMPTS: u64 = 100;
    let (fewest, most) = (field.min_length.unwrap_or(0), field.max_length.unwrap_or(MOST_PROMPTS).min(MOST_PROMPTS));
    (!(fewest..=most).contains(&(count as u64)))
        .then(|| format!("Give a number from {fewest} to {most}, or the names."))
}
