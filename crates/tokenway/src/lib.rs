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
//! # Commands and incidents
//!
//! Everything is a method of [`Engine`]. A new engine acts as the operator, and [`Engine::as_user`] gives a handle that
//! can do only what one user may. A command is either done whole or refused with an [`Error`]. What goes wrong later,
//! while tokens move, is not an error but an [`Incident`] on the [`Instance`] that the command returns.
//!
//! # Your own types and functions
//!
//! A request takes any struct by `data`, and an [`Instance`], a [`Job`] or an [`Event`] gives one by `read`. A process
//! calls the functions that it names in `uses` and that the [`Builder`] was given. A [`Decimal`] stays exact throughout.
//!
//! ```
//! use serde::{Deserialize, Serialize};
//! use tokenway::{Decimal, Engine, Start};
//!
//! #[derive(Serialize)]
//! struct Order {
//!     net: Decimal,
//! }
//!
//! #[derive(Deserialize)]
//! struct Priced {
//!     gross: Decimal,
//! }
//!
//! let engine = Engine::builder().function("vat", |net: Decimal| net / Decimal::from(5)).in_memory();
//! engine.load_str("
//! process: pricing
//! uses: [vat]
//! variables: { net: 0, gross: 0 }
//! nodes:
//!   start: { type: start, next: price }
//!   price: { type: script_task, script: gross = net + vat(net), next: done }
//!   done: { type: end }
//! ")?;
//!
//! let order = Order { net: Decimal::new(1990, 2) };
//! let priced: Priced = engine.start(Start::new("pricing").data(&order)?)?.read()?;
//! assert_eq!(priced.gross, Decimal::new(2388, 2));
//! # Ok::<(), tokenway::Error>(())
//! ```
//!
//! # Where to go next
//!
//! | To | See |
//! |---|---|
//! | Say who is in which group | [`Roster`], or your own [`Directory`] |
//! | Show a task's form | [`Task`], [`Form`], [`Engine::preview_task`] |
//! | Fire timers | [`Engine::timer_thread`] or [`Engine::tick`] |
//! | Do a service task's work | [`Engine::worker`] |
//! | Tell a process what has happened elsewhere | [`Engine::message`], [`Engine::signal`] |
//! | Make a command safe to repeat | [`Engine::with_request_id`] |
//! | Repair running instances | [`Engine::migrate`], [`Engine::move_tokens`] |
//! | See what has happened | [`Engine::history`] |
//! | Follow what happens in all instances | [`Engine::events`], [`Engine::subscribe`] |
//! | Find deadlocks before a process runs | [`check`] |
//!
//! # Features
//!
//! The default build has no async runtime and no C code.
//!
//! | Feature | Adds |
//! |---|---|
//! | `draw`, `bpmn`, `decisions` | Diagrams, BPMN 2.0 files, and decision tables in YAML and DMN. On by default |
//! | `sqlite`, `postgres` | `Engine::sqlite` and `Engine::postgres`, which keep instances for good |
//! | `tokio` | `Engine::call` and `Engine::async_worker`, for async code |
//! | `accounts` | The passwords, keys and sessions that a server needs |
//! | `schemars` | JSON Schemas of the requests and views |
#![warn(missing_docs)]

#[cfg(feature = "accounts")]
mod accounts;
mod callbacks;
#[cfg(feature = "decisions")]
mod decision_files;
#[cfg(feature = "draw")]
mod diagram;
mod engine;
mod environment;
mod errors;
mod findings;
#[cfg(feature = "bpmn")]
mod form_files;
mod functions;
#[cfg(feature = "bpmn")]
mod interchange;
mod locks;
mod period;
mod receipts;
mod request;
mod roster;
mod runtime;
mod search;
mod sources;
mod store;
#[cfg(test)]
mod tests;
mod text;
mod typed;
mod value_path;
mod values_file;
mod view;

#[cfg(feature = "accounts")]
#[doc(hidden)]
pub use accounts::SignIn;
#[cfg(feature = "accounts")]
pub use accounts::{Account, AccountKind, ApiKey, NewAccount};
#[cfg(feature = "draw")]
pub use diagram::{Diagram, DiagramLane, DiagramNode, draw, draw_str};
#[cfg(feature = "tokio")]
pub use engine::AsyncWorker;
pub use engine::Download;
pub use engine::{Background, Builder, Engine, JobFailure, Member};
pub use errors::Result;
pub use findings::{Report, Soundness, check, check_str};
pub use functions::Function;
#[cfg(feature = "bpmn")]
pub use interchange::{Export, Import, ProcessFile, export, export_str, import, import_str};
pub use period::Period;
#[cfg(feature = "decisions")]
pub use request::Decide;
pub use request::NewAbsence;
pub use request::{Act, ExtendJob, FailJob, FinishJob, Message, Signal, TakeJobs, TaskOrder};
pub use request::{
    Cancel, Complete, Deploy, HistoryQuery, IncidentQuery, InstanceQuery, Retry, SetVariables, Start, TaskQuery,
};
pub use request::{Cursor, EventQuery};
pub use request::{Migrate, Move};
pub use request::{RetryAll, StatsQuery};
pub use roster::Roster;
pub use runtime::is_unreadable;
pub use text::{printable, read_as, read_choice};
pub use tokenway_core::{Absence, AbsenceId};
pub use tokenway_core::{Choice, Directory, Error, ErrorCode, EventKind, Field, FieldError, Form, IncidentId};
pub use tokenway_core::{FileId, FileInfo};
pub use tokenway_core::{IncidentKind, InstanceId, JobId, LeaseId, Limits, Preview, Shown, Status, TaskId, TokenId};
pub use tokenway_model::{Diagnostic, FieldType, Severity, TextFormat};
pub use tokenway_script::{Calendar, Decimal, IntoValue, JsonError, TimeError, Timestamp, Value, Values};
pub use typed::values;
#[doc(hidden)]
pub use value_path::set_at_path;
pub use values_file::load_values;
pub use view::DecisionVersion;
pub use view::FeedEvent;
pub use view::{Action, Awaited, AwaitedKind, Delivery, Job, Tick, Token, WaitingFor};
pub use view::{
    Coverage, Event, Incident, Instance, Loaded, Outcome, PathStep, Process, ProcessVersion, Summary, Task,
};
#[cfg(feature = "decisions")]
pub use view::{Decided, Decision, DecisionColumn, DecisionOutput, DecisionRule};
pub use view::{Durations, NodeStats, RefusedIncident, Retried, Stats};
pub use view::{Graph, GraphFlow, GraphNode, GraphRole, NodeKind};
pub use view::{Migrated, RefusedInstance};
pub use view::{Reassigned, RefusedTask};

/// The JSON Schema of process files, for editors.
pub fn schema() -> String {
    tokenway_model::schema()
}
