//! The compiled graph of one process: what the engine runs, and what is checked and drawn.

use std::collections::{HashMap, HashSet};
use std::ops::Index;

use tokenway_script::{Code, Name, Value};

use crate::{Assignment, Dialect, Event, Form, Join, NodeKind, PassAll, Span, Template, Trigger};

/// A node's place in [`Definition::nodes`]. Never stored: stored state uses ids.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeIx(pub u32);

/// A flow's place in [`Definition::flows`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FlowIx(pub u32);

/// Names paired with expressions, in the order written.
pub type Mapping = Vec<(Name, Code)>;

/// Labels or headings paired with expressions, in the order written.
pub type Labelled = Vec<(Template, Code)>;

pub const DEFAULT_PRIORITY: u8 = 50;
pub const HIGHEST_PRIORITY: u8 = 100;

#[derive(Debug)]
pub struct Definition {
    pub key: Name,
    pub name: Option<String>,
    pub description: Option<String>,
    pub startable: bool,
    pub strict: bool,
    pub dialect: Option<Dialect>,
    pub roles: Vec<Role>,
    /// The variables that the `except` of any role or task names.
    pub except_names: Vec<Name>,
    /// The top-level `title`.
    pub instance_title: Option<Template>,
    pub viewers: Viewers,
    pub summary: Option<Summary>,
    pub top: Scope,
    /// Every node in the order written, nested nodes and boundary events included.
    pub nodes: Vec<Node>,
    pub flows: Vec<Flow>,
    pub node_ids: HashMap<Name, NodeIx>,
    /// For each name of a form field, the nodes whose forms have it.
    pub field_nodes: HashMap<Name, Vec<NodeIx>>,
    /// Whether any activity can be undone.
    pub has_compensation: bool,
    /// Where the `process` key is.
    pub span: Span,
}

/// The top level, or the inside of a subprocess.
#[derive(Debug, Default)]
pub struct Scope {
    /// All that it declares, with initial values: `variables`, and as null, roles and form fields.
    pub variables: Vec<(Name, Value)>,
    /// The nodes directly in it, with their boundary events.
    pub nodes: Vec<NodeIx>,
    /// The start without a trigger.
    pub start: Option<NodeIx>,
    /// Starts with triggers: any number at the top level, exactly one in an event subprocess.
    pub triggered_starts: Vec<NodeIx>,
    pub event_subprocesses: Vec<NodeIx>,
    /// Inclusive gateways with more than one incoming flow.
    pub inclusive_joins: Vec<NodeIx>,
}

#[derive(Debug)]
pub struct Node {
    pub id: Name,
    pub name: Option<Template>,
    pub description: Option<Template>,
    pub note: Option<Box<Template>>,
    pub lane: Option<String>,
    /// Why it cannot run, if it stands for something imported. Such a process is never deployed.
    pub placeholder: Option<String>,
    /// The subprocess that holds it. A boundary event has the parent of its activity.
    pub parent: Option<NodeIx>,
    pub kind: NodeKind,
    /// It is, or is directly inside, a subprocess with `immediate`.
    pub is_immediate: bool,
    /// Empty unless the node is an activity.
    pub activity: Activity,
    pub incoming: Vec<FlowIx>,
    pub outgoing: Vec<FlowIx>,
    /// Where its id is.
    pub span: Span,
}

/// What the tasks, `subprocess` and `call` have in common.
#[derive(Debug, Default)]
pub struct Activity {
    /// A user task's own `except`, which adds to its role's.
    pub except: Vec<Name>,
    pub input: Mapping,
    /// `Some` even when empty: then nothing is written.
    pub output: Option<Mapping>,
    /// Form fields that belong to each run of the task: all of them with `output`, and with
    /// `each` those that no enclosing scope declares.
    pub local_fields: Vec<Name>,
    pub each: Option<Box<Each>>,
    pub repeat: Option<Box<Repeat>>,
    pub boundaries: Vec<NodeIx>,
    /// `None` unless it has a compensation handler, or holds an activity that can be undone.
    pub compensation: Option<Box<Compensation>>,
    /// Whether it is a compensation handler, or a compensation event subprocess.
    pub is_handler: bool,
    pub is_transaction: bool,
    /// `Some` in a process with a dialect.
    pub imported: Option<Box<Imported>>,
}

/// The keys of an activity that go with a dialect.
#[derive(Debug)]
pub struct Imported {
    /// For the worker or the called process alone.
    pub pass: Mapping,
    pub pass_all: PassAll,
    pub assign: Option<Assignment>,
}

/// How a completed activity is undone.
#[derive(Debug, Default)]
pub struct Compensation {
    /// Its compensation boundary event or event subprocess. A subprocess with neither undoes its inside.
    pub entry: Option<NodeIx>,
    /// The handler stands beside the activity, so nothing inside the activity is undone by itself.
    pub is_replaced: bool,
    /// The variables that the handler only reads. It sees them as they were when the activity completed.
    pub remembered: Vec<Name>,
    /// Those that it writes or waits for.
    pub written: Vec<Name>,
    /// Those of `written` that its `input` reads, which still sees them as they were.
    pub for_input: Vec<Name>,
}

#[derive(Debug)]
pub struct Each {
    pub items: Code,
    pub item: Option<Name>,
    pub index: Option<Name>,
    pub sequential: bool,
    /// `into` and `value`.
    pub collect: Option<(Name, Code)>,
    pub until: Option<Code>,
}

#[derive(Debug)]
pub struct Repeat {
    pub condition: Option<Code>,
    pub max: Option<Template>,
    pub index: Option<Name>,
    pub test_first: bool,
}

#[derive(Debug)]
pub struct Flow {
    /// `from->to`, with `#2` and so on for further flows between the same two nodes.
    pub id: Name,
    pub from: NodeIx,
    pub to: NodeIx,
    pub name: Option<String>,
    pub when: Option<Code>,
    /// Why its condition cannot run. It then has a `when`, which may be empty.
    pub placeholder: Option<String>,
    /// Marked so, or the one flow without `when` out of an exclusive gateway.
    pub default: bool,
    pub span: Span,
}

#[derive(Debug)]
pub struct Role {
    /// Also the top-level variable that holds its user.
    pub id: Name,
    pub name: Option<String>,
    pub group: Option<Name>,
    /// Gives its user while its variable holds none.
    pub user: Option<Code>,
    pub except: Vec<Name>,
    pub sticky: bool,
}

#[derive(Debug, Clone)]
pub enum RoleRef {
    /// A place in [`Definition::roles`].
    Declared(usize),
    /// The `as` variable of the node's own `each` or an enclosing one.
    Item(Name),
}

#[derive(Debug)]
pub struct Summary {
    pub text: Option<Template>,
    pub if_cancelled: Option<Template>,
    pub show: Labelled,
    pub table: Option<SummaryTable>,
}

#[derive(Debug)]
pub struct SummaryTable {
    pub rows: Code,
    pub columns: Labelled,
    pub highlight: Option<Code>,
}

#[derive(Debug, Default)]
pub struct Viewers {
    pub users: Option<Code>,
    pub groups: Vec<Name>,
}

impl Definition {
    /// What people call a level: the subprocess, or with none, the process itself.
    pub fn title(&self, subprocess: Option<NodeIx>) -> String {
        subprocess.map(|ix| self[ix].label()).or_else(|| self.name.clone()).unwrap_or_else(|| str::to_owned(&self.key))
    }

    pub fn find(&self, id: &str) -> Option<NodeIx> {
        self.node_ids.get(id).copied()
    }

    /// The inside of a subprocess, or else the top level.
    pub fn scope(&self, subprocess: Option<NodeIx>) -> &Scope {
        subprocess.and_then(|ix| self[ix].kind.inside()).unwrap_or(&self.top)
    }

    /// The nodes from which a token can get onto one of these flows into a join, without crossing the join.
    pub fn upstream(&self, join: NodeIx, flows: &[FlowIx]) -> HashSet<NodeIx> {
        let mut found = HashSet::new();
        let mut stack: Vec<NodeIx> = flows.iter().map(|&flow| self[flow].from).collect();
        while let Some(ix) = stack.pop() {
            if found.insert(ix) && ix != join {
                stack.extend(self[ix].incoming.iter().map(|&flow| self[flow].from));
                stack.extend(self[ix].kind.host());
            }
        }
        found
    }

    /// Whether this is an interrupting event subprocess. While one runs, those of its scope are disarmed.
    pub fn takes_over(&self, node: NodeIx) -> bool {
        let Some(scope) = self[node].kind.inside() else { return false };
        scope.triggered_starts.iter().any(|&start| self[start].interrupts())
    }

    pub fn is_event_subprocess(&self, node: NodeIx) -> bool {
        self[node].kind.inside().is_some_and(|scope| !scope.triggered_starts.is_empty())
    }

    /// The activity or event subprocess that undoes this one.
    pub fn handler_of(&self, activity: &Node) -> Option<NodeIx> {
        let entry = activity.activity.compensation.as_ref()?.entry?;
        Some(self[entry].outgoing.first().map_or(entry, |&flow| self[flow].to))
    }

    /// Among these events, the first that names an escalation's code, or else the first that takes any.
    pub fn escalation_catcher(&self, events: impl Iterator<Item = NodeIx>, code: &str) -> Option<NodeIx> {
        let mut takes_any = None;
        for ix in events {
            match self[ix].event().map(|event| &event.trigger) {
                Some(Trigger::Escalation(Some(caught))) if **caught == *code => return Some(ix),
                Some(Trigger::Escalation(None)) => takes_any = takes_any.or(Some(ix)),
                _ => {}
            }
        }
        takes_any
    }

    /// Whether this is an event subprocess that an escalation starts. What it escalates goes further out.
    pub fn handles_escalation(&self, node: NodeIx) -> bool {
        let mut starts = self[node].kind.inside().into_iter().flat_map(|scope| &scope.triggered_starts);
        starts.any(|&start| self[start].catches_escalations())
    }

    pub fn role(&self, id: &str) -> Option<&Role> {
        self.roles.iter().find(|role| &*role.id == id)
    }
}

impl Node {
    /// What diagrams, tokens and history call it: its name without values, or else its action or id.
    pub fn label(&self) -> String {
        self.name.as_ref().map_or_else(|| str::to_owned(self.action().unwrap_or(&self.id)), Template::without_values)
    }

    /// The label of its button, if its trigger is an action.
    pub fn action(&self) -> Option<&Name> {
        let Trigger::Action { name, .. } = &self.event()?.trigger else { return None };
        Some(name)
    }

    /// The BPMN element that a placeholder stands for, which its reason begins with.
    pub fn stands_for(&self) -> Option<&str> {
        self.placeholder.as_deref()?.split(':').next().map(str::trim)
    }

    /// How it waits for other tokens, if it does. A gateway with one way in does not.
    #[inline]
    pub fn join(&self) -> Option<Join> {
        if self.incoming.len() > 1 { self.kind.join() } else { None }
    }

    #[inline]
    pub fn form(&self) -> Option<&Form> {
        self.kind.parts().form
    }

    #[inline]
    pub fn role(&self) -> Option<&RoleRef> {
        self.kind.parts().role
    }

    pub fn interrupts(&self) -> bool {
        self.event().is_some_and(|event| event.interrupt)
    }

    #[inline]
    pub fn event(&self) -> Option<&Event> {
        self.kind.parts().event
    }

    /// The `output` of an activity, or of a node that takes a message or signal.
    pub fn output(&self) -> Option<&Mapping> {
        self.event().map_or(self.activity.output.as_ref(), |event| event.output.as_ref())
    }

    /// The `input` that becomes its own variables. Without a dialect, a call's is the child's.
    #[inline]
    pub fn local_input(&self) -> &[(Name, Code)] {
        if self.kind.called().or(self.kind.decided()).is_some() && self.activity.imported.is_none() {
            &[]
        } else {
            &self.activity.input
        }
    }

    pub fn assignment(&self) -> Option<&Assignment> {
        self.activity.imported.as_ref()?.assign.as_ref()
    }

    /// The `into` and `value` of its `each`.
    pub fn collect(&self) -> Option<&(Name, Code)> {
        self.activity.each.as_ref()?.collect.as_ref()
    }

    /// Whether it is a start or boundary event that catches errors.
    pub fn catches_errors(&self) -> bool {
        self.event().is_some_and(|event| event.trigger.catches_errors())
    }

    pub fn catches_escalations(&self) -> bool {
        self.event().is_some_and(|event| matches!(event.trigger, Trigger::Escalation(_)))
    }

    pub fn catches_cancel(&self) -> bool {
        self.event().is_some_and(|event| matches!(event.trigger, Trigger::Cancel))
    }

    /// Whether it is a compensation boundary event, whose one flow is BPMN's association, or such a start.
    pub fn awaits_compensation(&self) -> bool {
        self.event().is_some_and(|event| matches!(event.trigger, Trigger::Compensation))
    }

    /// The condition that it waits for.
    pub fn condition(&self) -> Option<&Code> {
        let Trigger::Condition(condition) = &self.event()?.trigger else { return None };
        Some(condition)
    }

    /// Whether it runs once for each item or pass.
    pub fn loops(&self) -> bool {
        self.activity.each.is_some() || self.activity.repeat.is_some()
    }
}

impl Index<NodeIx> for Definition {
    type Output = Node;

    fn index(&self, ix: NodeIx) -> &Node {
        &self.nodes[ix.0 as usize]
    }
}

impl Index<FlowIx> for Definition {
    type Output = Flow;

    fn index(&self, ix: FlowIx) -> &Flow {
        &self.flows[ix.0 as usize]
    }
}
