//! The first pass: finds every node, gives it its number and type, and checks each scope's starts.

use tokenway_script::Name;

use super::Compiler;
use super::events::TRIGGERS;
use super::scopes::{LayerIx, Layers};
use crate::keys::{BOUNDARY, COLLECT, EACH, FORM, NODE_TYPES, NodeType, REPEAT, Table, UNTYPED_NODE};
use crate::report::shown;
use crate::shape::Keys;
use crate::yaml::Node;
use crate::{NodeIx, Scope, Span};

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub drafts: Vec<Draft<'a>>,
    /// The top level comes first, and every scope before those inside it.
    pub scopes: Vec<ScopeDraft>,
}

/// A node whose keys are known but not yet compiled.
pub(super) struct Draft<'a> {
    pub id: Name,
    pub span: Span,
    pub kind: NodeType,
    /// What messages call its type.
    pub title: &'static str,
    pub keys: Keys<'a>,
    pub form: Keys<'a>,
    pub each: Keys<'a>,
    pub collect: Keys<'a>,
    pub repeat: Keys<'a>,
    /// The scope that holds it, and the one that it is, as places in [`Outline::scopes`].
    pub scope: usize,
    pub inside: Option<usize>,
    pub host: Option<NodeIx>,
    pub boundaries: Vec<NodeIx>,
    /// The activities whose compensation handler it is.
    pub undoes: Vec<NodeIx>,
    pub layers: Layers,
    pub local_fields: Vec<Name>,
}

#[derive(Default)]
pub(super) struct ScopeDraft {
    pub scope: Scope,
    pub subprocess: Option<NodeIx>,
    pub layer: LayerIx,
    /// One of its nodes could not be read, or it has no single start.
    pub damaged: bool,
}

impl<'a> Outline<'a> {
    pub fn draft(&self, ix: NodeIx) -> &Draft<'a> {
        &self.drafts[ix.0 as usize]
    }

    pub fn is_event_subprocess(&self, draft: &Draft) -> bool {
        let scope = draft.inside.map(|inside| &self.scopes[inside].scope);
        scope.is_some_and(|scope| scope.start.is_none() && !scope.triggered_starts.is_empty())
    }

    /// "at the top level" or "inside `id`".
    pub fn whereabouts(&self, scope: usize) -> String {
        let inside = |ix| format!("inside {}", shown(&self.draft(ix).id));
        self.scopes[scope].subprocess.map_or_else(|| "at the top level".to_owned(), inside)
    }
}

impl Draft<'_> {
    pub fn is_activity(&self) -> bool {
        self.kind.is_activity()
    }

    pub fn has_trigger(&self) -> bool {
        self.keys.names().any(|key| TRIGGERS.contains(&key) || key == "placeholder")
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn outline(&mut self, file: &Keys<'a>) -> Outline<'a> {
        let mut outline = Outline::default();
        self.outline_scope(&mut outline, file, None);
        outline
    }

    fn outline_scope(&mut self, outline: &mut Outline<'a>, holder: &Keys<'a>, subprocess: Option<NodeIx>) -> usize {
        let scope = outline.scopes.len();
        let entries = self.report.entries(holder.get("nodes"), "`nodes` to be a map from ids to nodes");
        let damaged = entries.is_none() || holder.get("nodes").is_none();
        outline.scopes.push(ScopeDraft { subprocess, damaged, ..ScopeDraft::default() });
        for (id, node) in entries.unwrap_or_default() {
            if !self.has_room(id.span) {
                break;
            }
            let (variant, keys) = self.report.typed(node, &NODE_TYPES, &UNTYPED_NODE, id.span);
            let (kind, table) = variant.map_or((NodeType::Untyped, &UNTYPED_NODE), |it| (it.kind, &it.table));
            let ix = self.add_draft(outline, id, kind, table, keys.clone(), scope);
            self.outline_compensation(outline, &keys, ix, scope);
            for key in keys.names() {
                match key {
                    "nodes" => {
                        let inside = self.outline_scope(outline, &keys, Some(ix));
                        outline.drafts[ix.0 as usize].inside = Some(inside);
                    }
                    "boundary" => self.outline_boundaries(outline, &keys, ix, scope),
                    _ => {}
                }
            }
            if outline.is_event_subprocess(outline.draft(ix)) {
                outline.scopes[scope].scope.event_subprocesses.push(ix);
            }
        }
        self.find_starts(outline, scope, holder.place("nodes").unwrap_or_default());
        self.well_formed &= !outline.scopes[scope].damaged;
        scope
    }

    fn outline_boundaries(&mut self, outline: &mut Outline<'a>, keys: &Keys<'a>, host: NodeIx, scope: usize) {
        let entries = self.report.entries(keys.get("boundary"), "`boundary` to be a map from ids to events");
        outline.scopes[scope].damaged |= entries.is_none();
        for (id, event) in entries.unwrap_or_default() {
            if !self.has_room(id.span) {
                break;
            }
            if event.as_text().is_some() && BOUNDARY.key(id.as_key()).is_some() {
                let message = "a boundary event needs an id: `boundary: { late: { after: 1h, next: ... } }`";
                self.report.error("wrong_type", id.span, message);
                outline.scopes[scope].damaged = true;
                break;
            }
            let keys = self.report.keys(event, &BOUNDARY, id.span);
            let ix = self.add_draft(outline, id, NodeType::Boundary, &BOUNDARY, keys, scope);
            outline.drafts[ix.0 as usize].host = Some(host);
            outline.drafts[host.0 as usize].boundaries.push(ix);
        }
    }

    /// The boundary event that `compensation` is short for.
    fn outline_compensation(&mut self, outline: &mut Outline<'a>, keys: &Keys<'a>, host: NodeIx, scope: usize) {
        let (Some(handler), Some(place)) = (keys.get("compensation"), keys.place("compensation")) else { return };
        let id = Node::text(format!("{}_compensation", outline.draft(host).id), place);
        let keys = Keys::implied(["compensation", "compensate", "next"].map(|key| (key, place, handler)).into());
        let ix = self.add_draft(outline, &id, NodeType::Boundary, &BOUNDARY, keys, scope);
        outline.drafts[ix.0 as usize].host = Some(host);
        outline.drafts[host.0 as usize].boundaries.push(ix);
    }

    fn add_draft(
        &mut self,
        outline: &mut Outline<'a>,
        key: &Node,
        kind: NodeType,
        table: &Table,
        keys: Keys<'a>,
        scope: usize,
    ) -> NodeIx {
        let ix = NodeIx(outline.drafts.len() as u32);
        let id = self.report.key_name(key, "a node's id");
        let first = id.clone().map(|id| *self.node_ids.entry(id).or_insert(ix));
        if let Some(first) = first.filter(|&first| first != ix) {
            let line = self.report.source.line_of(outline.draft(first).span.start);
            let id = shown(key.as_key());
            let message = format!("the id {id} is already used on line {line}; ids are unique in the whole file");
            self.report.error("duplicate_id", key.span, message);
        }
        outline.scopes[scope].damaged |= first != Some(ix) || kind == NodeType::Untyped;
        outline.scopes[scope].scope.nodes.push(ix);

        let mut part = |keys: &Keys<'a>, name: &str, table: &Table| match keys.get(name).zip(keys.place(name)) {
            Some((node, place)) => self.report.keys(node, table, place),
            None => Keys::default(),
        };
        let each = part(&keys, "each", &EACH);
        outline.drafts.push(Draft {
            id: id.unwrap_or_default(),
            span: key.span,
            kind,
            title: table.title,
            form: part(&keys, "form", &FORM),
            collect: part(&each, "collect", &COLLECT),
            repeat: part(&keys, "repeat", &REPEAT),
            each,
            keys,
            scope,
            inside: None,
            host: None,
            boundaries: Vec::new(),
            undoes: Vec::new(),
            layers: Layers::default(),
            local_fields: Vec::new(),
        });
        ix
    }

    fn find_starts(&mut self, outline: &mut Outline, scope: usize, place: Span) {
        let Outline { drafts, scopes } = outline;
        let ScopeDraft { scope, subprocess, damaged, .. } = &mut scopes[scope];
        let mut first: Option<&Draft> = None;
        for &ix in &scope.nodes {
            let draft = &drafts[ix.0 as usize];
            if draft.kind != NodeType::Start {
                continue;
            }
            if draft.has_trigger() && subprocess.is_none() {
                scope.triggered_starts.push(ix);
            } else if let Some(first) = first {
                let rule = match subprocess {
                    Some(_) => "a subprocess has only one start",
                    None => "a process has only one start without a trigger",
                };
                self.report.error("several_starts", draft.span, format!("{rule}, and that is {}", shown(&first.id)));
                *damaged = true;
            } else {
                first = Some(draft);
                match draft.has_trigger() {
                    true => scope.triggered_starts.push(ix),
                    false => scope.start = Some(ix),
                }
            }
        }
        if first.is_none() && scope.triggered_starts.is_empty() && !std::mem::replace(damaged, true) {
            let holder = subprocess.map_or_else(|| "the process".to_owned(), |ix| shown(&drafts[ix.0 as usize].id));
            self.report.error("missing_start", place, format!("{holder} needs a node with `type: start`"));
        }
    }
}
