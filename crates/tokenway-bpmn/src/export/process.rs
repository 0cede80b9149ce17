//! One process with its nodes and flows. Children are added in the order that the BPMN schema demands.

use std::collections::{HashMap, HashSet};

use tokenway_model::{Definition, FlowIx, Node, NodeIx, NodeKind, Split, yaml};

use super::ids::{Ids, ProcessIds, is_xml_name};
use super::keys::Keys;
use super::xml::{Element, can_hold};
use super::{Exportable, diagram, events};
use crate::RHAI;

/// What all processes of one file share.
#[derive(Default)]
pub(super) struct Document<'a> {
    pub ids: Ids,
    /// The XML id of each process, by its key.
    pub processes: HashMap<&'a str, &'a str>,
    /// The XML ids of all nodes.
    pub nodes: HashSet<&'a str>,
    pub collaborations: Vec<Element>,
    pub diagrams: Vec<Element>,
}

struct Writer<'a, 'd> {
    definition: &'a Definition,
    own: &'a ProcessIds,
    /// Each node as it was written, by its id.
    written: HashMap<&'a str, &'a yaml::Node>,
    document: &'a mut Document<'d>,
}

pub(super) fn process(process: &Exportable, own: &ProcessIds, document: &mut Document) -> Element {
    let definition = process.definition;
    let mut keys = Keys::of(Some(process.tree));
    keys.carry(&["nodes"]);
    let runs = definition.nodes.iter().all(|node| node.placeholder.is_none())
        && definition.flows.iter().all(|flow| flow.placeholder.is_none());
    Element::new("process")
        .with("id", &own.process)
        .with_some("name", keys.take("name"))
        .with("isExecutable", runs)
        .children(keys.opening())
        .children(Writer { definition, own, written: written_nodes(process.tree), document }.level(None))
}

fn written_nodes(tree: &yaml::Node) -> HashMap<&str, &yaml::Node> {
    let (mut found, mut holders) = (HashMap::new(), vec![tree]);
    while let Some(holder) = holders.pop() {
        for (id, node) in ["nodes", "boundary"].iter().filter_map(|key| holder.get(key)?.as_map()).flatten() {
            found.entry(id.as_key()).or_insert(node);
            holders.push(node);
        }
    }
    found
}

impl<'a> Writer<'a, '_> {
    fn node_id(&self, ix: NodeIx) -> &'a str {
        &self.own.nodes[ix.0 as usize]
    }

    fn flow_id(&self, ix: FlowIx) -> &'a str {
        &self.own.flows[ix.0 as usize]
    }

    /// The lanes, nodes and flows of the top level or of a subprocess.
    fn level(&mut self, subprocess: Option<NodeIx>) -> Vec<Element> {
        let definition = self.definition;
        let level = diagram::level(definition, subprocess, self.own, &mut self.document.ids);
        self.document.collaborations.extend(level.collaboration);
        self.document.diagrams.push(level.diagram);
        let nodes = &definition.scope(subprocess).nodes;
        let mut elements = Vec::from_iter(level.lane_set);
        elements.extend(nodes.iter().map(|&ix| self.node(ix)));
        let flows = nodes.iter().flat_map(|&ix| &definition[ix].outgoing);
        let (associations, flows): (Vec<FlowIx>, Vec<FlowIx>) = flows.partition(|&&ix| self.is_association(ix));
        elements.extend(flows.into_iter().map(|ix| self.flow(ix)));
        elements.extend(nodes.iter().flat_map(|&ix| self.stray_flows(ix)));
        elements.extend(associations.into_iter().map(|ix| self.association(ix)));
        elements
    }

    /// One whose target is not in the document is left to the placeholder's text, since the XML would be invalid.
    fn stray_flows(&mut self, from: NodeIx) -> Vec<Element> {
        let (node, source) = (self.written.get(&*self.definition[from].id), self.node_id(from));
        let Some(written) = node.and_then(|node| node.get("stray_flows")) else { return Vec::new() };
        let mut flows = Vec::new();
        for id in written.as_list().unwrap_or(std::slice::from_ref(written)).iter().map(yaml::Node::as_key) {
            let own = self.definition.find(id).map(|to| self.node_id(to));
            if let Some(target) = own.or(self.document.nodes.get(id).copied()) {
                let flow =
                    Element::new("sequenceFlow").with("id", self.document.ids.fresh(&format!("Flow_{source}_{id}")));
                flows.push(flow.with("sourceRef", source).with("targetRef", target));
            }
        }
        flows
    }

    fn node(&mut self, ix: NodeIx) -> Element {
        let (node, id) = (&self.definition[ix], self.node_id(ix));
        let mut keys = Keys::of(self.written.get(&*node.id).copied());
        if id != &*node.id {
            keys.add("id", &node.id);
        }
        keys.carry(&["next", "stray_flows", "boundary", "nodes"]);
        // A node with errors is compiled as a plain task, and should come back as it was written.
        if !matches!(node.kind, NodeKind::Task) || keys.text("type") == Some("task") {
            keys.carry(&["type"]);
        }
        let mut element = Element::new(element_name(node)).with("id", id).with_some("name", keys.take("name"));
        element = element.with_some("default", self.default_flow(node));
        let goes_on =
            node.event().is_some_and(|event| !event.interrupt && !node.awaits_compensation()).then_some(false);
        if node.activity.is_handler && !self.definition.is_event_subprocess(ix) {
            element = element.with("isForCompensation", true);
        }
        if node.activity.is_transaction {
            keys.carry(&["transaction"]);
        }
        let mut content = Vec::from_iter(events::definition(node, &mut keys, &mut self.document.ids, &self.own.nodes));
        content.extend(loop_marker(node));
        match &node.kind {
            NodeKind::Start { event: Some(_), .. } => {
                keys.carry(&["interrupt"]);
                element = element.with_some("isInterrupting", goes_on);
            }
            NodeKind::Boundary { host, .. } => {
                keys.carry(&["interrupt"]);
                element = element.with("attachedToRef", self.node_id(*host)).with_some("cancelActivity", goes_on);
            }
            NodeKind::ScriptTask(_) => {
                element = element.with("scriptFormat", RHAI);
                content.extend(keys.take("script").map(|script| Element::new("script").text(script)));
            }
            NodeKind::Call(key) if is_xml_name(key) => {
                keys.carry(&["process"]);
                element = element.with("calledElement", key);
            }
            NodeKind::Call(key) => {
                let exported = self.document.processes.get(&**key).map(|id| id.to_string());
                let called = exported.unwrap_or_else(|| self.document.ids.fresh(&format!("Process_{key}")));
                element = element.with("calledElement", called);
            }
            NodeKind::Subprocess(scope) => {
                element = element.with_some("triggeredByEvent", (!scope.triggered_starts.is_empty()).then_some(true));
                content.extend(self.level(Some(ix)));
            }
            // Their keys are in an event definition, or stay in the extension.
            NodeKind::Start { event: None, .. }
            | NodeKind::End(_)
            | NodeKind::Terminate
            | NodeKind::Catch(_)
            | NodeKind::Throw(_) => {}
            NodeKind::Task | NodeKind::UserTask { .. } | NodeKind::ServiceTask { .. } | NodeKind::Decision(_) => {}
            NodeKind::ExclusiveGateway
            | NodeKind::ParallelGateway
            | NodeKind::InclusiveGateway
            | NodeKind::EventGateway => {}
        }
        element
            .children(keys.opening())
            .children(self.references("incoming", &node.incoming))
            .children(self.references("outgoing", &node.outgoing))
            .children(content)
    }

    fn references(&self, element: &'static str, flows: &[FlowIx]) -> Vec<Element> {
        let flows = flows.iter().filter(|&&flow| !self.is_association(flow));
        flows.map(|&flow| Element::new(element).text(self.flow_id(flow))).collect()
    }

    /// Whether it leads from a compensation boundary event to its handler.
    fn is_association(&self, flow: FlowIx) -> bool {
        let source = &self.definition[self.definition[flow].from];
        source.awaits_compensation() && source.kind.host().is_some()
    }

    fn association(&self, ix: FlowIx) -> Element {
        Element::new("association")
            .with("id", self.flow_id(ix))
            .with("associationDirection", "One")
            .with("sourceRef", self.node_id(self.definition[ix].from))
            .with("targetRef", self.node_id(self.definition[ix].to))
    }

    /// The one flow out of a merging gateway is a default to the model, but is not drawn as one.
    fn default_flow(&self, node: &Node) -> Option<&'a str> {
        let merges = node.kind.split() == Split::FirstTrue && node.outgoing.len() == 1;
        let default = node.outgoing.iter().find(|&&flow| self.definition[flow].default && !merges)?;
        Some(self.flow_id(*default))
    }

    fn flow(&self, ix: FlowIx) -> Element {
        let flow = &self.definition[ix];
        let condition = flow.when.as_ref().map(|code| code.source()).filter(|source| !source.is_empty());
        let mut keys = Keys::default();
        for (key, text) in [("name", flow.name.as_deref()), ("when", condition)] {
            if let Some(text) = text.filter(|text| !can_hold(text)) {
                keys.add(key, text);
            }
        }
        if let Some(why) = &flow.placeholder {
            keys.add("placeholder", why);
        }
        Element::new("sequenceFlow")
            .with("id", self.flow_id(ix))
            .with_some("name", flow.name.as_ref())
            .with("sourceRef", self.node_id(flow.from))
            .with("targetRef", self.node_id(flow.to))
            .children(keys.opening())
            .children(condition.map(|code| events::expression("conditionExpression").with("language", RHAI).text(code)))
    }
}

fn element_name(node: &Node) -> &'static str {
    // After the node's own element come those that a placeholder of its type may stand for.
    let names: &[&str] = match node.kind {
        NodeKind::Start { .. } => &["startEvent"],
        NodeKind::End(_) | NodeKind::Terminate => &["endEvent"],
        NodeKind::Task => &["task", "businessRuleTask", "callActivity"],
        NodeKind::UserTask { .. } => &["userTask"],
        NodeKind::ScriptTask(_) => &["scriptTask"],
        NodeKind::ServiceTask { .. } => &["serviceTask"],
        NodeKind::Decision(_) => &["businessRuleTask"],
        NodeKind::ExclusiveGateway => &["exclusiveGateway"],
        NodeKind::ParallelGateway => &["parallelGateway"],
        NodeKind::InclusiveGateway => &["inclusiveGateway", "complexGateway"],
        NodeKind::EventGateway => &["eventBasedGateway"],
        NodeKind::Subprocess(_) if node.activity.is_transaction => &["transaction"],
        NodeKind::Subprocess(_) => &["subProcess", "adHocSubProcess", "transaction"],
        NodeKind::Call(_) => &["callActivity"],
        NodeKind::Catch(_) => &["intermediateCatchEvent"],
        NodeKind::Throw(_) => &["intermediateThrowEvent"],
        NodeKind::Boundary { .. } => &["boundaryEvent"],
    };
    names.iter().find(|&&name| Some(name) == node.stands_for()).unwrap_or(&names[0])
}

/// Only for the marker that modellers draw: the loop itself is in the extension.
fn loop_marker(node: &Node) -> Option<Element> {
    match (&node.activity.each, &node.activity.repeat) {
        (Some(each), _) => Some(Element::new("multiInstanceLoopCharacteristics").with("isSequential", each.sequential)),
        (_, Some(repeat)) => Some(Element::new("standardLoopCharacteristics").with("testBefore", repeat.test_first)),
        _ => None,
    }
}
