//! What a form is for, and sending it there.

use tokenway::{Complete, Engine, Error, ErrorCode, Form, Instance, Preview, Start, TaskId, Values};

use super::once::{self, NONCE};
use super::reader::Reader;
use super::typed::Typed;
use crate::pages::Visitor;

#[derive(Clone)]
pub(crate) enum Target {
    /// Holds the process's id.
    Start(String),
    Task(TaskId),
}

impl Target {
    /// The form before anything is typed.
    pub fn blank_form(&self, engine: &Engine) -> tokenway::Result<Form> {
        match self {
            Self::Start(_) => Ok(self.preview(engine, Values::new())?.form),
            Self::Task(id) => Ok(engine.task(*id)?.form),
        }
    }

    pub(super) fn preview(&self, engine: &Engine, values: Values) -> tokenway::Result<Preview> {
        match self {
            Self::Start(process) => engine.preview_start(Start::new(process).values(values)),
            Self::Task(id) => engine.preview_task(Complete::new(*id).values(values)),
        }
    }

    /// Starts the instance or completes the task. A repeat changes nothing, and gives the same instance.
    pub fn submit(&self, visitor: &Visitor, typed: &Typed) -> tokenway::Result<Instance> {
        let values = || {
            let form = self.blank_form(&visitor.engine)?;
            Ok::<_, Error>(Reader::new(visitor, typed, &form)?.values(&form))
        };
        match self {
            Self::Start(process) => {
                let engine = once::with_nonce(&visitor.engine, typed.first(NONCE));
                engine.start(Start::new(process).values(values()?)).or_else(|error| {
                    match engine.earlier_instance()? {
                        Some(earlier) => Err(sent_before().about(earlier.id)),
                        None => Err(error),
                    }
                })
            }
            Self::Task(id) => {
                // A closed task has no form to read the answers by, so the request id itself must tell a repeat.
                let nonce = typed.first(NONCE).map(|nonce| format!("{nonce} {id} {}", typed.digest()));
                let engine = once::with_nonce(&visitor.engine, nonce.as_deref());
                let completed = values().and_then(|values| engine.complete(Complete::new(*id).values(values)));
                completed.or_else(|error| engine.earlier_instance()?.ok_or(error))
            }
        }
    }
}

fn sent_before() -> Error {
    let message = "this form was already sent, with other answers. Send it again to start a second instance";
    Error::new(ErrorCode::Conflict, message)
}
