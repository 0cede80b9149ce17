//! What callers get back. As JSON, each view is what the command line and the HTTP API give.
//!
//! Where a view is built with `sees_all`, a participant's copy leaves out variables, values and incident texts.

mod action;
#[cfg(feature = "decisions")]
mod decision;
mod event;
mod feed;
mod graph;
mod instance;
mod migrated;
mod names;
mod outside;
mod process;
mod reading;
mod reassigned;
mod retried;
mod stats;
mod summary;
mod task;
mod token;

pub use action::Action;
#[cfg(feature = "decisions")]
pub(crate) use decision::decision;
#[cfg(feature = "decisions")]
pub use decision::{Decided, Decision, DecisionColumn, DecisionOutput, DecisionRule};
pub use event::Event;
pub(crate) use event::event;
pub use feed::FeedEvent;
pub(crate) use graph::graph;
pub use graph::{Graph, GraphFlow, GraphNode, GraphRole, NodeKind};
pub use instance::{Incident, Instance, Outcome};
pub(crate) use instance::{ended_instance, incident, running_instance, unreadable_incident, unreadable_instance};
pub use migrated::{Migrated, RefusedInstance};
pub(crate) use names::readable_name;
pub(crate) use outside::job;
pub use outside::{Delivery, Job, Tick};
pub(crate) use process::process;
pub use process::{Coverage, DecisionVersion, Loaded, Process, ProcessVersion};
pub(crate) use reading::Withheld;
pub use reassigned::{Reassigned, RefusedTask};
pub use retried::{RefusedIncident, Retried};
pub use stats::{Durations, NodeStats, Stats};
pub use summary::Summary;
pub use task::Task;
pub(crate) use task::{default_priority, own_title, task};
pub(crate) use token::tokens;
pub use token::{Awaited, AwaitedKind, PathStep, Token, WaitingFor};

fn text(name: &Option<tokenway_script::Name>) -> Option<String> {
    name.as_deref().map(str::to_owned)
}
