//! A small BPMN-style workflow engine. Load a process from YAML, start an instance, complete its user tasks,
//! and see where its tokens are.
//!
//! ```
//! use tokenway::{Complete, Engine, Start, Status, TaskQuery};
//!
//! let engine = Engine::in_memory();
//! engine.load_str(r#"
//! process: approval
//! variables: { amount: 0 }
//! nodes:
//!   start: { type: start, next: review }
//!   review:
//!     type: user_task
//!     name: Approve ${amount}
//!     form: { fields: { approved: { type: boolean } } }
//!     next: done
//!   done: { type: end }
//! "#)?;
//!
//! let instance = engine.start(Start::new("approval").set("amount", 700))?;
//! assert_eq!(engine.tokens(instance.id)?[0].node, "review");
//!
//! let boris = engine.as_user("boris");
//! let tasks = boris.tasks(TaskQuery::new().instance(instance.id))?;
//! assert_eq!(tasks[0].name, "Approve 700");
//!
//! let instance = boris.complete(Complete::new(tasks[0].id).set("approved", true))?;
//! assert_eq!(instance.status, Status::Completed);
//! # Ok::<(), tokenway::Error>(())
//! ```
//!
//! Begin at [`Engine`]. A command is either done whole or refused with an [`Error`]. What goes wrong later,
//! while tokens move, is not an error but an [`Incident`] on the [`Instance`] that the command returns.
//!
//! The features `sqlite` and `postgres` add `Engine::sqlite` and `Engine::postgres`, which keep instances for good.
//! `draw` and `bpmn`, which are on by default, add diagrams and BPMN 2.0 files, and
//! `accounts` the passwords and keys that a server needs. `schemars` gives requests and views their JSON Schemas.
#![warn(missing_docs)]

#[cfg(feature = "accounts")]
mod accounts;
mod callbacks;
#[cfg(feature = "draw")]
mod diagram;
mod engine;
mod environment;
mod errors;
mod findings;
mod functions;
#[cfg(feature = "bpmn")]
mod interchange;
mod locks;
mod period;
mod receipts;
mod request;
mod roster;
mod runtime;
mod sources;
mod store;
#[cfg(test)]
mod tests;
mod text;
mod typed;
mod values_file;
mod view;

#[cfg(feature = "accounts")]
#[doc(hidden)]
pub use accounts::SignIn;
#[cfg(feature = "accounts")]
pub use accounts::{Account, AccountKind, ApiKey, NewAccount};
#[cfg(feature = "draw")]
pub use diagram::{Diagram, DiagramNode, draw};
pub use engine::{Background, Builder, Engine, JobFailure, Member};
pub use errors::{Result, is_damaged_instance};
pub use findings::{Report, Soundness, check};
pub use functions::Function;
#[cfg(feature = "bpmn")]
pub use interchange::{Export, Import, ProcessFile, export, import};
pub use period::Period;
pub use request::{
    Cancel, Complete, Deploy, HistoryQuery, IncidentQuery, InstanceQuery, Retry, SetVariables, Start, TaskQuery,
};
pub use request::{FailJob, FinishJob, Message, Signal, TakeJobs};
pub use roster::Roster;
pub use text::{printable, read_as, read_choice};
pub use tokenway_core::{Choice, Directory, Error, ErrorCode, EventKind, Field, FieldError, Form, IncidentId};
pub use tokenway_core::{IncidentKind, InstanceId, JobId, LeaseId, Limits, Preview, Status, TaskId, TokenId};
pub use tokenway_model::{Diagnostic, FieldType, Severity, TextFormat};
pub use tokenway_script::{Decimal, IntoValue, JsonError, TimeError, Timestamp, Value, Values};
pub use typed::values;
pub use values_file::load_values;
pub use view::{Awaited, AwaitedKind, Delivery, Job, Tick, Token, WaitingFor};
pub use view::{Coverage, Event, Incident, Instance, Loaded, PathStep, Process, ProcessVersion, Summary, Task};

/// The JSON Schema of process files, for editors.
pub fn schema() -> String {
    tokenway_model::schema()
}
