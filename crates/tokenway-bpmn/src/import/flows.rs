//! Sequence flows and link events become `next`.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use roxmltree::NodeId;
use tokenway_model::Dialect;
use tokenway_model::yaml::Node;

use super::keys::Keys;
use super::scope::{Member, is_event_subprocess, is_node};
use super::xml::{Bpmn, Element, is_engine};
use super::{File, Importer};

/// The flows that leave the nodes of each scope. Some tools write a flow in another scope than its ends.
pub(super) fn by_scope<'a>(file: &File<'a>) -> HashMap<NodeId, Vec<Element<'a>>> {
    let scope_of = |element: Element| element.parent_element().map_or(element.id(), |parent| parent.id());
    let nodes = file.root.descendants().filter(|&it| is_node(it));
    let places: HashSet<(NodeId, Option<&str>)> = nodes.map(|node| (scope_of(node), node.filled("id"))).collect();
    let mut flows: HashMap<NodeId, Vec<Element>> = HashMap::new();
    for flow in file.root.descendants().filter(|it| it.is("sequenceFlow")) {
        // Two processes of one file may use the same id, so a neighbour comes first.
        let is_beside_source = places.contains(&(scope_of(flow), flow.filled("sourceRef")));
        let scope = match file.referred(flow, "sourceRef") {
            Some(source) if !is_beside_source && is_node(source) => scope_of(source),
            _ => scope_of(flow),
        };
        flows.entry(scope).or_default().push(flow);
    }
    flows
}

/// No token could take these flows, so they are not in `next`. An export has them again.
fn keep_stray_flows(source: &mut Keys, targets: &BTreeSet<String>) {
    for target in targets {
        let why = format!("its flow to `{target}` does not join two nodes of one scope that can have flows");
        source.refuse("sequenceFlow", &why);
    }
    let targets = targets.iter().map(|target| Node::text(target.as_str(), source.span)).collect();
    source.set("stray_flows", Node::list(targets, source.span));
}

impl<'a> Importer<'a> {
    pub(super) fn connect(
        &mut self,
        scope: Element<'a>,
        members: &mut [Member<'a>],
        place_of: &dyn Fn(&str) -> Option<usize>,
        container: &mut Keys,
    ) {
        let mut exits: Vec<Vec<(Element, usize)>> = vec![Vec::new(); members.len()];
        let takes_no_flow = |member: &Member| member.element.is_some_and(is_event_subprocess);
        let mut strays: BTreeMap<usize, BTreeSet<String>> = BTreeMap::new();
        for &flow in self.file.sequence_flows.get(&scope.id()).into_iter().flatten() {
            let [from, to] = ["sourceRef", "targetRef"].map(|end| place_of(flow.filled(end)?));
            if let (Some(from), Some(to)) = (from, to)
                && members[to].host.is_none()
                && !takes_no_flow(&members[from])
                && !takes_no_flow(&members[to])
            {
                exits[from].push((flow, to));
                members[to].has_incoming = true;
                continue;
            }
            let elsewhere = self.file.referred(flow, "targetRef").filter(|&target| is_node(target));
            let target = to.map(|to| &*members[to].id).or(elsewhere.and_then(|target| target.filled("id")));
            if let (Some(from), Some(target)) = (from, target) {
                strays.entry(from).or_default().insert(target.to_owned());
                continue;
            }
            let carrier = from.or(to).map_or(&mut *container, |place| &mut members[place].keys);
            let id = flow.filled("id").unwrap_or_default();
            carrier.refuse("sequenceFlow", &format!("the flow `{id}` does not join two nodes"));
        }
        for (from, targets) in strays {
            keep_stray_flows(&mut members[from].keys, &targets);
        }
        for (member, exits) in members.iter_mut().zip(&exits) {
            let is_end = ["end", "terminate"].contains(&member.keys.kind());
            if (is_end && !exits.is_empty()) || (member.keys.kind() == "start" && member.has_incoming) {
                member.keys.become_stand_in("throw");
                member.keys.refuse("sequenceFlow", "no flow can enter a start or leave an end");
            }
        }
        for (from, exits) in exits.into_iter().enumerate().filter(|(_, exits)| !exits.is_empty()) {
            self.leave(members, from, exits);
        }
        self.follow_links(members);
    }

    fn leave(&mut self, members: &mut [Member<'a>], from: usize, mut exits: Vec<(Element<'a>, usize)>) {
        let Some(source) = members[from].element else { return };
        // The standard goes by the node's own list of flows, and these engines by the file's order.
        if !self.file.root.namespaces().any(|namespace| is_engine(Some(namespace.uri()))) {
            let listed: HashMap<&str, usize> =
                source.all("outgoing").enumerate().filter_map(|(place, it)| Some((it.text()?.trim(), place))).collect();
            exits.sort_by_key(|(flow, _)| {
                flow.filled("id").and_then(|id| listed.get(id)).copied().unwrap_or(usize::MAX)
            });
        }
        if members[from].keys.kind() == "event_gateway"
            && exits.iter().any(|&(_, to)| members[to].keys.kind() != "catch")
        {
            members[from].keys.become_stand_in("exclusive_gateway");
            members[from].keys.refuse("eventBasedGateway", "all that follows it must be a plain catching event");
        }
        let kind = members[from].keys.kind().to_owned();
        let can_choose =
            !["start", "catch", "throw", "boundary", "parallel_gateway", "event_gateway"].contains(&kind.as_str());
        let is_default = |flow: Element| {
            can_choose && source.filled("default").is_some_and(|default| flow.filled("id") == Some(default))
        };
        let mut conditions: Vec<Option<Result<String, String>>> = Vec::new();
        for &(flow, _) in &exits {
            // A default flow's condition is ignored, says the standard.
            conditions.push(self.expression(
                flow.first("conditionExpression").filter(|_| !is_default(flow)),
                self.deciding(),
                &|_| None,
            ));
        }
        let bare = exits
            .iter()
            .zip(&conditions)
            .filter(|((flow, _), condition)| condition.is_none() && !is_default(*flow))
            .count();
        let has_default = exits.iter().any(|&(flow, _)| is_default(flow));
        let is_draft = match kind.as_str() {
            "exclusive_gateway" => bare > 1 || (bare == 1 && has_default),
            "inclusive_gateway" => !self.is_ours && exits.len() > 1 && conditions.iter().all(Option::is_none),
            _ => !self.is_ours && has_default && bare > 0 && conditions.iter().all(Option::is_none),
        };

        // Those engines take a default flow only if they take no other, with or without a condition.
        let bare_counts_as_true = has_default && !self.is_ours && self.file.dialect != Dialect::Bpmn;
        let mut flows = Vec::new();
        for (place, (&(flow, to), condition)) in exits.iter().zip(conditions).enumerate() {
            let mut keys = Keys::at(self.file.span(flow));
            keys.text("to", &members[to].id);
            match condition {
                Some(condition) if can_choose => keys.or_refuse("when", "conditionExpression", condition),
                Some(_) if kind.ends_with("gateway") => {
                    self.file.leave_out(flow, "a condition after a gateway that ignores conditions".to_owned())
                }
                Some(_) => {
                    members[from].keys.refuse("conditionExpression", "a flow out of an event cannot have a condition")
                }
                None if is_default(flow) => keys.plain("default", "true"),
                None if is_draft => keys.refuse("conditionExpression", "the condition is missing"),
                // In BPMN it holds in its turn, and is not the last resort.
                None if kind == "exclusive_gateway" && place + 1 < exits.len() && !self.is_ours => {
                    keys.text("when", "true")
                }
                None if bare_counts_as_true => keys.text("when", "true"),
                None => {}
            }
            self.describe(&mut keys, flow, false);
            if keys.take("description").is_some() {
                self.file.leave_out(flow, "a flow's documentation".to_owned());
            }
            self.file.sweep(flow, if can_choose && !is_default(flow) { &mut keys } else { &mut members[from].keys });
            self.file.own_keys(flow).into_iter().for_each(|own| keys.merge(own));
            let only_target = keys.take("to");
            flows.extend(only_target.map(|to| {
                let mut whole = Keys::at(keys.span);
                whole.set("to", to.clone());
                if keys.is_empty() {
                    to
                } else {
                    whole.merge(keys);
                    whole.finish()
                }
            }));
        }
        let span = members[from].keys.span;
        members[from].keys.set(
            "next",
            if matches!(flows.as_slice(), [only] if only.as_map().is_none()) {
                flows.remove(0)
            } else {
                Node::list(flows, span)
            },
        );
    }

    /// Both ends of a link stay, as events that do nothing, with a flow between them.
    fn follow_links(&self, members: &mut [Member<'a>]) {
        let link = |member: &Member<'a>, kind: &str| {
            let element = member.element.filter(|element| element.is(kind))?;
            let definition = self.definitions(element).into_iter().find(|it| it.is("linkEventDefinition"))?;
            Some((definition, definition.filled("name").or(element.filled("name"))))
        };
        let targets: Vec<_> = members
            .iter()
            .enumerate()
            .filter_map(|(place, member)| Some((place, link(member, "intermediateCatchEvent")?)))
            .collect();
        for from in 0..members.len() {
            let Some((thrown, name)) = link(&members[from], "intermediateThrowEvent") else { continue };
            let named = thrown.first("target").and_then(|target| self.file.find(&target.content()));
            let by_reference = targets.iter().find(|(_, (caught, _))| Some(*caught) == named);
            let mut by_name = targets.iter().filter(|(_, (_, found))| *found == name);
            match by_reference.or_else(|| by_name.next().filter(|_| by_name.next().is_none())) {
                Some(&(to, _)) if !members[from].keys.has("next") => {
                    let id = members[to].id.clone();
                    members[to].has_incoming = true;
                    members[from].keys.text("next", id);
                }
                _ => members[from].keys.refuse(
                    "linkEventDefinition",
                    "it needs one catching link of its name in its scope, and no flow of its own",
                ),
            }
        }
    }
}
