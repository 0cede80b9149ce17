//! Asks for records, files and lists of them, one prompt for each value inside.

use std::path::Path;

use tokenway::{Field, FieldType, Value, Values, read_as, set_at_path};

use super::form::Filling;
use super::hints::{hint, item, option_lines};
use super::terminal::{Prompt, Stop};
use crate::output::inline;

/// Whether one line of text cannot answer it.
pub fn is_nested(field: &Field) -> bool {
    field.has_any(&|inner| matches!(inner.kind, FieldType::Record | FieldType::File))
}

impl Filling<'_> {
    /// Puts the answer at its path. If it is left out, the engine applies its default.
    pub fn ask_nested(&mut self, field: &Field, path: &str) -> Result<(), Stop> {
        if field.kind == FieldType::File {
            return self.ask_file(field, path);
        }
        if let Some(default) = &field.default {
            if !field.has_any(&|inner| inner.secret) {
                self.terminal.line(format_args!("  {}", inline(default.to_json())));
            }
            if self.agrees(&format!("Keep {} as it is?", field.label), true)? {
                return Ok(());
            }
        }
        match &field.of {
            Some(item) => self.ask_items(field, item, path),
            None if field.required || self.agrees(&format!("Fill in {}?", field.label), false)? => {
                self.ask_record(field, path)
            }
            None => self.put(path, Value::Null),
        }
    }

    fn ask_items(&mut self, list: &Field, item: &Field, path: &str) -> Result<(), Stop> {
        self.put(path, if list.required { Vec::<Value>::new().into() } else { Value::Null })?;
        for place in 0..list.max_length.unwrap_or(u64::MAX) {
            let name = format!("item {} of {}", place + 1, list.label);
            if place < list.min_length.unwrap_or(0) {
                self.terminal.aside(&format!("Now {name}."));
            } else if !self.agrees(&format!("Add {name}?"), place == 0 && list.required)? {
                break;
            }
            self.ask_until_accepted(item, &format!("{path}[{place}]"), true)?;
        }
        Ok(())
    }

    fn ask_record(&mut self, record: &Field, path: &str) -> Result<(), Stop> {
        self.put(path, Values::new().into())?;
        for inner in &record.fields {
            let path = format!("{path}.{}", inner.name);
            let form = (self.subject.preview)(self.values.clone())?.form;
            let mut inner = form.fields.iter().find_map(|field| field.by_path.get(&path)).unwrap_or(inner).clone();
            inner.secret |= record.secret;
            if inner.applies {
                self.ask_until_accepted(&inner, &path, false)?;
            }
        }
        Ok(())
    }

    fn ask_until_accepted(&mut self, field: &Field, path: &str, is_item: bool) -> Result<(), Stop> {
        field.help.iter().for_each(|help| self.terminal.aside(help));
        option_lines(item(field)).iter().for_each(|line| self.terminal.line(format_args!("  {}", inline(line))));
        let before = self.values.clone();
        loop {
            if is_item {
                self.put(path, field.default.clone().unwrap_or_default())?;
            }
            if is_nested(field) {
                self.ask_nested(field, path)?;
            } else if let Some(answer) = self.ask(field, Vec::new())? {
                self.put(path, answer)?;
            }
            let mut problems = (self.subject.preview)(self.values.clone())?.problems;
            let is_inside = |found: &str| {
                found.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            };
            // A fault in the process's own code is told once the whole form is sent.
            problems.retain(|problem| problem.path.as_deref().is_some_and(is_inside) && problem.code != "expression");
            if problems.is_empty() {
                return Ok(());
            }
            for problem in problems {
                self.terminal.problem(&format!("{} {}", field.label, problem.message));
            }
            self.values.clone_from(&before);
        }
    }

    fn ask_file(&mut self, field: &Field, path: &str) -> Result<(), Stop> {
        let offered =
            field.default.as_ref().and_then(|file| file.get("name")).map(Value::to_string).unwrap_or_default();
        let optional = if field.required { "" } else { "; optional" };
        let prompt = Prompt::new(&field.label).hint(hint(field, self.people) + optional).default(offered);
        loop {
            let answer = self.terminal.ask(&prompt)?;
            if answer.is_empty() {
                return Ok(());
            }
            match self.subject.caller.upload_path(Path::new(&answer)) {
                Ok(file) => return self.put(path, file.into()),
                Err(error) => self.terminal.problem(error.message()),
            }
        }
    }

    fn agrees(&self, question: &str, usual: bool) -> Result<bool, Stop> {
        let prompt = Prompt::new(question).hint("yes or no").default(if usual { "yes" } else { "no" });
        loop {
            let answer = self.terminal.ask(&prompt)?;
            match read_as(FieldType::Boolean, &answer.as_str().into()) {
                _ if answer.is_empty() => return Ok(usual),
                Ok(answer) => return Ok(answer == Value::Bool(true)),
                Err(_) => self.terminal.problem("Type yes or no."),
            }
        }
    }

    fn put(&mut self, path: &str, value: Value) -> Result<(), Stop> {
        Ok(set_at_path(&mut self.values, path, value)?)
    }
}
