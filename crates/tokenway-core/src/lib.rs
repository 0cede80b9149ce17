//! Internal to Tokenway: use the `tokenway` crate. Nothing here is a stable interface.
//!
//! The token game. A [`Root`] is one instance with the children of its calls. [`start`] makes one and [`step`]
//! applies a [`Command`] to it; both report what happened as [`Effects`]. There is no I/O, clock or entropy
//! here: the [`Context`] brings what is needed from outside.

mod absences;
mod actions;
mod catalog;
mod command;
mod conditions;
mod context;
mod decisions;
mod effects;
mod error;
mod except;
mod files;
mod form;
mod ids;
mod listed_users;
mod repair;
mod roles;
mod root;
mod run;
mod size;
mod sorted_set;
mod state;
mod stored;
mod table;
mod timer;
mod title;
mod token;
mod variables;
mod viewers;
mod words;

pub use absences::{Absence, Absences};
pub use actions::{armed_actions, may_fire};
pub use catalog::{Catalog, DefIx, Deployed};
pub use command::{
    Actor, Command, StartRequest, check_assignee, check_delegate, find_job, find_open, preview_start, preview_task,
    start, start_at, step, task_texts,
};
pub use command::{action_form, preview_action};
pub use context::{Context, Directory, Limits};
pub use decisions::{Decider, Matched, Question, Verdict};
pub use effects::{
    Detail, Effects, Entry, EventKind, InstanceRecord, Participant, Sent, Status, Topic, Wait, WaitKind,
};
pub use error::{Error, ErrorCode, FieldError};
pub use files::{FileInfo, FileUse, KnownFile, KnownFiles, files_in, files_shown, with_true_files};
pub use form::{Choice, Field, Form, Preview, Shown, evaluate_shown};
pub use ids::{AbsenceId, FileId, IncidentId, InstanceId, JobId, LeaseId, TaskId, TokenId};
pub use repair::{Judge, Migration, Repair, RepairKind, repaired};
pub use roles::{acts_for, check_named_user, declared_role, holder, may_do, require_known};
pub use root::Root;
pub use run::{TIME_TO_LIVE, awaited, job_values, records_flows};
pub use size::{of_form as form_size, of_shown as shown_size};
pub use state::{Armed, Awaits, Job, Offer, State, Task, Texts};
pub use stored::RestoreError;
pub use timer::Timer;
pub use token::{Incident, IncidentKind, Token, TokenIx};
pub use variables::{Variables, check_submission, find, variables};
