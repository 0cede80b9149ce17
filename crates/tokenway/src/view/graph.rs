//! A process's nodes, flows and roles as plain data.

use serde::Serialize;
use tokenway_core::{Catalog, DefIx, words};
use tokenway_model::{self as model, Definition, RoleRef};

use super::text;

/// The nodes, flows and roles of one version of a process.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Graph {
    /// The process's key.
    pub process: String,
    /// Its version.
    pub version: u32,
    /// Its name for people, or else its key.
    pub name: String,
    /// Every node in the order written, with boundary events and the nodes inside subprocesses.
    pub nodes: Vec<GraphNode>,
    /// Every flow, with the link from each compensation boundary event to its handler. Those out of one node are in the order written.
    pub flows: Vec<GraphFlow>,
    /// The roles that it declares, in the order written.
    pub roles: Vec<GraphRole>,
}

/// A node in a [`Graph`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GraphNode {
    /// Its id, which is the `node` of its tokens, tasks and events.
    pub id: String,
    /// Its `type` in the process file, or `boundary`.
    pub kind: NodeKind,
    /// Its name without values, or else its id.
    pub name: String,
    /// Who does it: the id of a role, or the `as` variable of an `each`.
    pub role: Option<String>,
    /// The subprocess that holds it, unless it is at the top level. A boundary event has the parent of its activity.
    pub parent: Option<String>,
    /// The activity that a boundary event is attached to.
    pub attached_to: Option<String>,
    /// The key of the process that it calls.
    pub calls: Option<String>,
    /// The key of the decision that it runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<String>,
    /// The activity or event subprocess that undoes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compensation: Option<String>,
    /// Whether it is a subprocess that a cancel end can cancel.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub transaction: bool,
}

/// A flow in a [`Graph`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GraphFlow {
    /// `from->to`, as in the history. Further flows between the same two nodes end in `#2`, `#3` and so on.
    pub id: String,
    /// The node that it leaves.
    pub from: String,
    /// The node that it leads to.
    pub to: String,
    /// Its label.
    pub name: Option<String>,
    /// Its `when`, as written. Not for users: it may hold a threshold that they must not know.
    pub condition: Option<String>,
    /// Whether it is taken only when no condition of its node is true.
    pub default: bool,
}

/// A role in a [`Graph`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GraphRole {
    /// Its id, which also names the variable that holds its user.
    pub id: String,
    /// Its name for people, or else its id.
    pub name: String,
    /// The group whose members may take it.
    pub group: Option<String>,
    /// The variables whose users may not take it.
    pub except: Vec<String>,
}

words! {
    /// What kind of node a [`GraphNode`] is.
    #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
    pub enum NodeKind {
        /// Where a process or subprocess begins.
        Start = "start",
        /// Ends one token.
        End = "end",
        /// Ends every token of its process or subprocess.
        Terminate = "terminate",
        /// A step that waits for nothing.
        Task = "task",
        /// Waits for a person.
        UserTask = "user_task",
        /// Runs a script.
        ScriptTask = "script_task",
        /// Waits for a worker.
        ServiceTask = "service_task",
        /// Takes one flow.
        ExclusiveGateway = "exclusive_gateway",
        /// Waits for every incoming flow, and takes every outgoing one.
        ParallelGateway = "parallel_gateway",
        /// Waits for the tokens that can still arrive, and takes every flow whose condition is true.
        InclusiveGateway = "inclusive_gateway",
        /// Takes the flow whose event comes first.
        EventGateway = "event_gateway",
        /// Holds other nodes. It may be an event subprocess, which no flow leads to.
        Subprocess = "subprocess",
        /// Runs another process.
        Call = "call",
        /// Waits for a timer, message, signal, action or condition.
        Catch = "catch",
        /// Sends a message or signal, escalates, compensates, or marks a milestone.
        Throw = "throw",
        /// An event that is attached to an activity.
        Boundary = "boundary",
        /// Runs a decision.
        DecisionTask = "decision_task",
    }
}

pub(crate) fn graph(catalog: &Catalog, ix: DefIx) -> Graph {
    let definition = &catalog[ix];
    Graph {
        process: definition.key.to_string(),
        version: catalog.deployed(ix).version,
        name: definition.title(None),
        nodes: definition.nodes.iter().map(|node| graph_node(definition, node)).collect(),
        flows: definition.flows.iter().map(|flow| graph_flow(definition, flow)).collect(),
        roles: definition.roles.iter().map(graph_role).collect(),
    }
}

fn graph_node(definition: &Definition, node: &model::Node) -> GraphNode {
    GraphNode {
        id: node.id.to_string(),
        kind: kind(&node.kind),
        name: node.label(),
        role: node.role().map(|role| match role {
            RoleRef::Declared(place) => definition.roles[*place].id.to_string(),
            RoleRef::Item(name) => name.to_string(),
        }),
        parent: node.parent.map(|parent| definition[parent].id.to_string()),
        attached_to: node.kind.host().map(|host| definition[host].id.to_string()),
        compensation: definition.handler_of(node).map(|handler| definition[handler].id.to_string()),
        transaction: node.activity.is_transaction,
        calls: node.kind.called().map(ToString::to_string),
        decision: node.kind.decided().map(ToString::to_string),
    }
}

fn graph_flow(definition: &Definition, flow: &model::Flow) -> GraphFlow {
    GraphFlow {
        id: flow.id.to_string(),
        from: definition[flow.from].id.to_string(),
        to: definition[flow.to].id.to_string(),
        name: flow.name.clone(),
        condition: flow.when.as_ref().map(|when| when.source().to_owned()),
        default: flow.default,
    }
}

fn graph_role(role: &model::Role) -> GraphRole {
    GraphRole {
        id: role.id.to_string(),
        name: role.name.clone().unwrap_or_else(|| role.id.to_string()),
        group: text(&role.group),
        except: role.except.iter().map(ToString::to_string).collect(),
    }
}

fn kind(kind: &model::NodeKind) -> NodeKind {
    use model::NodeKind::*;
    match kind {
        Start { .. } => NodeKind::Start,
        End(_) => NodeKind::End,
        Terminate => NodeKind::Terminate,
        Task => NodeKind::Task,
        UserTask { .. } => NodeKind::UserTask,
        ScriptTask(_) => NodeKind::ScriptTask,
        ServiceTask { .. } => NodeKind::ServiceTask,
        Decision(_) => NodeKind::DecisionTask,
        ExclusiveGateway => NodeKind::ExclusiveGateway,
        ParallelGateway => NodeKind::ParallelGateway,
        InclusiveGateway => NodeKind::InclusiveGateway,
        EventGateway => NodeKind::EventGateway,
        Subprocess(_) => NodeKind::Subprocess,
        Call(_) => NodeKind::Call,
        Catch(_) => NodeKind::Catch,
        Throw(_) => NodeKind::Throw,
        Boundary { .. } => NodeKind::Boundary,
    }
}
