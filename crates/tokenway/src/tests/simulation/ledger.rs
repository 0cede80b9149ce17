//! What the clients have asked for, and what they were told.

use crate::{Complete, Engine, FailJob, FinishJob, InstanceId, JobId, LeaseId, Message, Result, Retry, Signal};
use crate::{IncidentId, Migrate, Move, RetryAll, SetVariables, Start, TaskId};

/// Serial numbers begin here, above any number that a process makes by itself.
const FIRST_SERIAL: i64 = 1000;

/// A command that changes something. Where it can, it carries its serial as the value `number`, to be found in the history.
#[derive(Debug, Clone)]
pub enum Order {
    Start(Start),
    Complete {
        task: TaskId,
        user: String,
    },
    Claim {
        task: TaskId,
        user: String,
    },
    Message(Message),
    Signal(Signal),
    FinishJob {
        job: JobId,
        lease: LeaseId,
    },
    FailJob(FailJob),
    Retry(IncidentId),
    Cancel(InstanceId),
    Refresh(InstanceId),
    /// These three carry it as their reason.
    RetryAll,
    Migrate(Migrate),
    Move(Move),
}

/// The part of an answer that a repeat must get too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Instance(InstanceId),
    Sent { is_delivered: bool },
    Migrated { count: usize },
    Retried { count: usize },
    Done,
}

#[derive(Debug)]
pub struct Entry {
    pub serial: i64,
    pub order: Order,
    /// Every answer that a client got. There are several if it was sent again before one had come.
    pub answers: Vec<Answer>,
    pub is_refused: bool,
}

#[derive(Default)]
pub struct Ledger {
    pub entries: Vec<Entry>,
}

impl Ledger {
    pub fn add(&mut self, order: Order) -> usize {
        let serial = FIRST_SERIAL + self.entries.len() as i64;
        self.entries.push(Entry { serial, order, answers: Vec::new(), is_refused: false });
        self.entries.len() - 1
    }

    /// The places of the orders whose outcome is unknown.
    pub fn unanswered(&self) -> Vec<usize> {
        let is_open = |&place: &usize| self.entries[place].answers.is_empty() && !self.entries[place].is_refused;
        (0..self.entries.len()).filter(is_open).collect()
    }
}

impl Order {
    /// Sends it, with its serial as its request id.
    pub fn send(self, engine: &Engine, serial: i64) -> Result<Answer> {
        let engine = engine.with_request_id(serial.to_string());
        Ok(match self {
            Self::Start(start) => Answer::Instance(engine.start(start.set("number", serial))?.id),
            Self::Complete { task, user } => {
                Answer::Instance(engine.as_user(user).complete(Complete::new(task).set("number", serial % 10))?.id)
            }
            Self::Claim { task, user } => Answer::Instance(engine.as_user(user).claim(task)?.instance),
            Self::Message(message) => {
                Answer::Sent { is_delivered: engine.message(message.set("number", serial))?.delivered > 0 }
            }
            Self::Signal(signal) => engine.signal(signal.set("number", serial)).map(|_| Answer::Done)?,
            Self::FinishJob { lease, .. } => {
                Answer::Instance(engine.finish_job(FinishJob::new(lease).set("number", serial))?.id)
            }
            Self::FailJob(failure) => Answer::Instance(engine.fail_job(failure)?.id),
            Self::Retry(incident) => {
                // The random processes divide by zero until the operator mends that.
                Answer::Instance(engine.retry(Retry::new(incident).set("number", serial).set("divisor", 4))?.id)
            }
            Self::Refresh(instance) => {
                Answer::Instance(engine.set(SetVariables::new(instance).set("number", serial).refresh(true))?.id)
            }
            Self::RetryAll => {
                Answer::Retried { count: engine.retry_all(RetryAll::new().reason(serial.to_string()))?.retried.len() }
            }
            Self::Migrate(request) => {
                Answer::Migrated { count: engine.migrate(request.reason(serial.to_string()))?.migrated.len() }
            }
            Self::Move(request) => Answer::Instance(engine.move_tokens(request.reason(serial.to_string()))?.id),
            Self::Cancel(instance) => Answer::Instance(engine.cancel(instance)?.id),
        })
    }
}
