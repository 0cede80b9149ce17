//! The last pass: each draft becomes a node of its kind.

use std::collections::HashMap;
use std::mem::take;

use tokenway_script::Name;

use super::Compiler;
use super::activity::result_sight;
use super::events::{ANY_ERROR, Waiter};
use super::outline::{Draft, Outline};
use super::scopes::Sight;
use crate::keys::NodeType;
use crate::shape::Keys;
use crate::{Flow, FlowIx, HIGHEST_PRIORITY, Join, Node, NodeIx, NodeKind, PLACEHOLDER, Scope, Span, Template};

const DEFAULT_RETRIES: u32 = 3;
const DEFAULT_BACKOFF: &str = "10s";

impl Compiler<'_> {
    /// Gives the top level and all the nodes.
    pub(super) fn nodes(&mut self, mut outline: Outline, flows: &[Flow]) -> (Scope, Vec<Node>) {
        let numbered = outline.drafts.iter().zip((0..).map(NodeIx));
        let mut nodes: Vec<Node> = numbered.map(|(draft, ix)| self.node(&outline, draft, ix)).collect();
        for (flow, ix) in flows.iter().zip((0..).map(FlowIx)) {
            nodes[flow.from.0 as usize].outgoing.push(ix);
            nodes[flow.to.0 as usize].incoming.push(ix);
        }
        self.link_compensation(&outline, &mut nodes, flows);
        let mut top = Scope::default();
        for draft in &mut outline.scopes {
            let mut scope = take(&mut draft.scope);
            let joins = |node: &Node| node.join() == Some(Join::Inclusive);
            scope.inclusive_joins = scope.nodes.iter().copied().filter(|ix| joins(&nodes[ix.0 as usize])).collect();
            match draft.subprocess {
                Some(ix) => nodes[ix.0 as usize].kind = NodeKind::Subprocess(scope),
                None => top = scope,
            }
        }
        (top, nodes)
    }

    fn node(&mut self, outline: &Outline, draft: &Draft, ix: NodeIx) -> Node {
        self.attribute_code_to(ix);
        let holder = outline.scopes[draft.scope].subprocess.map(|holder| &outline.draft(holder).keys);
        let inner = Sight::of(draft.layers.inner);
        let kind = self.kind(outline, draft, ix);
        self.well_formed &= kind.is_some();
        if draft.keys.get("placeholder").is_none() {
            self.refuse_keys(&draft.keys, &["stray_flows"], "no token takes them; mend them in `next`, or delete them");
        }
        Node {
            id: draft.id.clone(),
            name: self.text_template(&draft.keys, "name", inner),
            description: self.text_template(&draft.keys, "description", inner),
            note: self.note(outline, draft).map(Box::new),
            lane: self.report.optional_text(&draft.keys, "lane"),
            placeholder: self.placeholder(&draft.keys, &format!("`{}`", draft.id), draft.span),
            parent: outline.scopes[draft.scope].subprocess,
            is_immediate: self.report.flag(&draft.keys, "immediate", false)
                || holder.and_then(|keys| keys.get("immediate")?.as_scalar()?.as_bool()) == Some(true),
            kind: kind.unwrap_or(NodeKind::Task),
            activity: if draft.is_activity() { self.activity(outline, draft) } else { self.plain_start_output(draft) },
            incoming: Vec::new(),
            outgoing: Vec::new(),
            span: draft.span,
        }
    }

    fn note(&mut self, outline: &Outline, draft: &Draft) -> Option<Template> {
        if draft.kind == NodeType::EventGateway {
            self.refuse_keys(&draft.keys, &["note"], "put it on the catch nodes after the gateway");
        }
        self.text_template(&draft.keys, "note", result_sight(outline, draft))
    }

    fn priority(&mut self, keys: &Keys, sight: Sight) -> Option<Template> {
        let node = keys.get("priority")?;
        if !node.as_key().contains("${") && !node.as_key().parse().is_ok_and(|it: u8| it <= HIGHEST_PRIORITY) {
            let what = format!("`priority` to be a whole number from 0 to {HIGHEST_PRIORITY}, or `${{...}}`");
            self.report.expected(node, &what);
            return None;
        }
        self.count(keys, "priority", 0, sight)
    }

    /// `None` if what the kind needs is missing, which has been reported.
    fn kind(&mut self, outline: &Outline, draft: &Draft, ix: NodeIx) -> Option<NodeKind> {
        let keys = &draft.keys;
        let (around, inner) = (Sight::of(draft.layers.around), Sight::of(draft.layers.inner));
        Some(match draft.kind {
            NodeType::Start => self.start(outline, draft, ix)?,
            NodeType::End => NodeKind::End(self.throw(outline, draft)),
            NodeType::Terminate => NodeKind::Terminate,
            NodeType::Task => NodeKind::Task,
            NodeType::UserTask => NodeKind::UserTask {
                role: self.role(draft),
                form: self.form(draft, ix),
                due: self.duration_or_time(keys, "due", inner),
                priority: self.priority(keys, inner),
            },
            NodeType::ScriptTask => NodeKind::ScriptTask(self.script(keys.get("script"), inner)),
            NodeType::ServiceTask => self.service_task(draft)?,
            NodeType::DecisionTask => NodeKind::Decision(self.report.optional_name(keys, "decision")?),
            NodeType::ExclusiveGateway => NodeKind::ExclusiveGateway,
            NodeType::ParallelGateway => NodeKind::ParallelGateway,
            NodeType::InclusiveGateway => NodeKind::InclusiveGateway,
            NodeType::EventGateway => NodeKind::EventGateway,
            // Its scope is moved in once every node is built.
            NodeType::Subprocess => draft.inside.map(|_| NodeKind::Subprocess(Scope::default()))?,
            NodeType::Call => NodeKind::Call(self.process_key(keys.get("process")?)?),
            NodeType::Catch => NodeKind::Catch(self.event(draft, ix, Waiter::Catch, around)?),
            NodeType::Throw => NodeKind::Throw(self.throw(outline, draft)),
            NodeType::Boundary => {
                NodeKind::Boundary { host: draft.host?, event: self.event(draft, ix, Waiter::Boundary, around)? }
            }
            NodeType::Untyped => return None,
        })
    }

    fn start(&mut self, outline: &Outline, draft: &Draft, ix: NodeIx) -> Option<NodeKind> {
        let subprocess = outline.scopes[draft.scope].subprocess.map(|ix| outline.draft(ix));
        if subprocess.is_some() && !draft.has_trigger() {
            let reason = "only the start that a person uses, at the top level and without a trigger, has one";
            self.refuse_keys(&draft.keys, &["role", "form"], reason);
        }
        if !draft.has_trigger() {
            self.refuse_keys(&draft.keys, &["times", "from", "until", "key", "interrupt"], "this start has no trigger");
            if self.dialect.is_none() {
                self.refuse_keys(&draft.keys, &["output"], "this start has no trigger");
            }
            let role = if subprocess.is_none() { self.role(draft) } else { None };
            return Some(NodeKind::Start { role, form: self.form(draft, ix), event: None });
        }
        if subprocess.is_some_and(|it| outline.scopes[it.scope].subprocess.is_none()) {
            self.refuse_keys(&draft.keys, &["compensate"], "it undoes the subprocess around it, and there is none");
        }
        // An event subprocess's trigger is armed before the subprocess's own variables exist.
        let waiter = if subprocess.is_some() { Waiter::EventSubprocess } else { Waiter::Process };
        let armed = Sight::of(subprocess.unwrap_or(draft).layers.around);
        Some(NodeKind::Start { role: None, form: None, event: Some(self.event(draft, ix, waiter, armed)?) })
    }

    fn service_task(&mut self, draft: &Draft) -> Option<NodeKind> {
        let (keys, inner) = (&draft.keys, Sight::of(draft.layers.inner));
        let retries = keys.get("retries").and_then(|node| {
            let retries = node.as_key().parse().ok();
            if retries.is_none() {
                self.report.expected(node, "`retries` to be a whole number from 0 up");
            }
            retries
        });
        let backoff = self.duration(keys, "backoff", inner).unwrap_or_else(|| Template::of_value(DEFAULT_BACKOFF));
        let on_failure = self.report.optional_name(keys, "on_failure");
        if on_failure.as_deref() == Some(ANY_ERROR) {
            self.refuse_keys(keys, &["on_failure"], "`*` catches any error but cannot be thrown; give it a code");
        }
        let job = self.text_template(keys, "job", inner)?;
        if job.literal().is_some() {
            self.report.optional_name(keys, "job");
        }
        Some(NodeKind::ServiceTask { job, retries: retries.unwrap_or(DEFAULT_RETRIES), backoff, on_failure })
    }

    /// A warning here, so that the process can still be checked, drawn and exported. Deploying makes it an error.
    pub(super) fn placeholder(&mut self, keys: &Keys, what: &str, span: Span) -> Option<String> {
        let why = self.report.optional_text(keys, "placeholder")?;
        self.report.warning(PLACEHOLDER, span, format!("{what} is a placeholder, and cannot run: {why}"));
        Some(why)
    }

    /// Reports those of `names` that are there: keys that the node's type has, but not in this use.
    pub(super) fn refuse_keys(&mut self, keys: &Keys, names: &[&str], reason: &str) {
        for (name, place) in names.iter().filter_map(|name| Some((name, keys.place(name)?))) {
            self.report.error("misplaced_key", place, format!("`{name}` cannot be here: {reason}"));
        }
    }
}

pub(super) fn field_nodes(nodes: &[Node]) -> HashMap<Name, Vec<NodeIx>> {
    let mut found: HashMap<Name, Vec<NodeIx>> = HashMap::new();
    for (node, ix) in nodes.iter().zip((0..).map(NodeIx)) {
        let Some(form) = node.form() else { continue };
        for field in &form.fields {
            found.entry(field.name.clone()).or_default().push(ix);
        }
    }
    found
}
