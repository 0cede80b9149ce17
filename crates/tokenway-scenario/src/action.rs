//! A step that gives the engine a command, and how its answer is judged.

use std::collections::BTreeSet;

use tokenway::{Error, ErrorCode, FieldError, Values};
use tokenway_model::yaml::Node;

use crate::reader::Reader;
use crate::report::{Mismatch, listed};
use crate::session::{Session, Stop};
use crate::uploads::Upload;
use crate::verbs::{Call, Command, Verb};

pub(crate) struct Action {
    command: Command,
    user: Option<String>,
    /// For the instance that the step starts.
    name: Option<String>,
    holder: Option<String>,
    values: Values,
    files: Vec<Upload>,
    refused: Option<String>,
    fields: Option<BTreeSet<String>>,
}

impl Action {
    pub fn read(reader: &mut Reader, step: &Node, verb: &Verb) -> Option<Self> {
        let mut known = [&[verb.word, "as", "refused", "fields"], verb.keys].concat();
        if known.contains(&"with") {
            known.push("files");
        }
        reader.keys(step, &format!("the step `{}`", verb.word), &known);
        let user = step.get("as").and_then(|user| reader.text(user, "a user"));
        let values = step.get("with").map(|values| reader.values(values)).unwrap_or_default();
        let files = step.get("files").map(|files| Upload::read_all(reader, files)).unwrap_or_default();
        let refused = step.get("refused").and_then(|code| reader.one_of(code, "error code", ErrorCode::WORDS));
        let fields = step.get("fields").map(|fields| reader.texts(fields, "fields").into_iter().collect());
        if fields.is_some() {
            reader.required(step, "a step with `fields`", "refused");
        }
        let name = reader.optional_text(step, "name");
        let holder = reader.optional_text(step, "of");
        let command = (verb.read)(reader, step.get(verb.word)?, step)?;
        Some(Self { command, user, name, holder, values, files, refused, fields })
    }

    /// Gives the command, and says how the answer differs from the expected one.
    pub fn run(&self, session: &mut Session, instance: Option<&str>) -> Result<Option<Mismatch>, Stop> {
        let refusal = match self.send(session, instance) {
            Ok(()) => None,
            Err(Stop::Engine(error)) => Some(error),
            Err(stop) => return Err(stop),
        };
        if refusal.as_ref().map(|error| error.code().as_str()) != self.refused.as_deref() {
            let expected = self.refused.as_ref().map_or("accepted".to_owned(), |code| format!("refused as {code}"));
            let found = refusal.as_ref().map_or("accepted".to_owned(), describe);
            return Ok(Some(Mismatch::new("answer", expected, found)));
        }
        let (Some(expected), Some(error)) = (&self.fields, refusal) else { return Ok(None) };
        let place = |problem: &FieldError| match &problem.path {
            Some(path) if !expected.contains(&problem.field) => path.clone(),
            _ => problem.field.clone(),
        };
        let mut found: BTreeSet<String> = error.fields().iter().map(place).collect();
        // A rule that names no field has none to compare.
        found.remove("");
        if found == *expected {
            return Ok(None);
        }
        let explained = format!("{}, {}", listed(&found), describe(&error));
        Ok(Some(Mismatch::new("refused fields", listed(expected), explained)))
    }

    fn send(&self, session: &mut Session, instance: Option<&str>) -> Result<(), Stop> {
        let caller = match &self.user {
            Some(user) => session.engine.as_user(user),
            None => session.engine.clone(),
        };
        let mut values = self.values.clone();
        for file in &self.files {
            file.add_to(&mut values, &caller)?;
        }
        let mut call =
            Call { session, caller, instance, name: self.name.as_deref(), holder: self.holder.as_deref(), values };
        (self.command)(&mut call)?;
        call.session.notice_starts(call.name)
    }
}

fn describe(error: &Error) -> String {
    format!("refused as {}: {}", error.code(), error.message())
}
