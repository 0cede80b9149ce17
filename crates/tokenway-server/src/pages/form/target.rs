//! What a form is for, and sending it there.

use tokenway::{Act, Complete, Engine, Error, ErrorCode, Form, Instance, InstanceId, Preview, Start, TaskId, Values};

use super::once::{self, NONCE};
use super::reader::Reader;
use super::typed::Typed;
use crate::pages::Visitor;

#[derive(Clone)]
pub(crate) enum Target {
    /// Holds the process's id.
    Start(String),
    Task(TaskId),
    /// Holds the action's node.
    Action(InstanceId, String),
}

impl Target {
    /// The form before anything is typed.
    pub fn blank_form(&self, engine: &Engine) -> tokenway::Result<Form> {
        match self {
            Self::Start(_) | Self::Action(..) => Ok(self.preview(engine, Values::new())?.form),
            Self::Task(id) => Ok(engine.task(*id)?.form),
        }
    }

    pub(super) fn preview(&self, engine: &Engine, values: Values) -> tokenway::Result<Preview> {
        match self {
            Self::Start(process) => engine.preview_start(Start::new(process).values(values)),
            Self::Task(id) => engine.preview_task(Complete::new(*id).values(values)),
            Self::Action(instance, node) => engine.preview_action(Act::new(*instance, node).values(values)),
        }
    }

    /// Starts the instance, completes the task or fires the action. A repeat changes nothing, and gives the same instance.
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
                send_once(visitor, typed, id, |engine| engine.complete(Complete::new(*id).values(values()?)))
            }
            Self::Action(instance, node) => {
                send_once(visitor, typed, node, |engine| engine.act(Act::new(*instance, node).values(values()?)))
            }
        }
    }
}

/// What has been done leaves no form to read the answers by, so the request id itself must tell a repeat.
fn send_once(
    visitor: &Visitor,
    typed: &Typed,
    subject: impl std::fmt::Display,
    send: impl FnOnce(&Engine) -> tokenway::Result<Instance>,
) -> tokenway::Result<Instance> {
    let nonce = typed.first(NONCE).map(|nonce| format!("{nonce} {subject} {}", typed.digest()));
    let engine = once::with_nonce(&visitor.engine, nonce.as_deref());
    send(&engine).or_else(|error| engine.earlier_instance()?.ok_or(error))
}

fn sent_before() -> Error {
    let message = "this form was already sent, with other answers. Send it again to start a second instance";
    Error::new(ErrorCode::Conflict, message)
}
