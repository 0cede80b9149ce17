//! The second pass: which variables each piece of code can see.
//!
//! Names are kept in layers, each inside another. Scopes are declared from the outside in, because
//! whether a form field is new to its scope depends on all that the scopes around it declare.

use std::collections::{BTreeMap, HashMap};

use tokenway_script::{Name, Value, is_variable_name};

use super::Compiler;
use super::outline::{Draft, Outline};
use crate::keys::NodeType;
use crate::report::{did_you_mean, shown};
use crate::shape::Keys;
use crate::yaml::Node;
use crate::{NodeIx, Span};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct LayerIx(usize);

/// What a node's code sees, from the outside in. They are one layer where the node declares nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Layers {
    /// The scope that holds the node.
    pub around: LayerIx,
    /// With the variables of its `each` or `repeat`.
    pub item: LayerIx,
    /// With its `input` and its own fields too.
    pub inner: LayerIx,
}

/// Where a piece of code stands.
#[derive(Clone, Copy)]
pub(super) struct Sight {
    pub layer: LayerIx,
    /// False where names may come from a job, a call, a message or a signal.
    pub checked: bool,
}

impl Sight {
    pub fn of(layer: LayerIx) -> Sight {
        Sight { layer, checked: true }
    }

    pub fn unchecked(layer: LayerIx) -> Sight {
        Sight { layer, checked: false }
    }
}

#[derive(Default)]
struct Layer {
    parent: Option<LayerIx>,
    /// Each name, with the node whose form is all that declares it, if that is so.
    names: BTreeMap<Name, Option<NodeIx>>,
    /// The `as` variable, which can stand for a role.
    item: Option<Name>,
    /// Some of its declarations could not be read, so any name may be among them.
    damaged: bool,
}

pub(super) struct Names {
    layers: Vec<Layer>,
    /// For each name that is declared inside a node, one such node.
    holders: HashMap<Name, Name>,
}

impl Default for Names {
    fn default() -> Names {
        Names { layers: vec![Layer::default()], holders: HashMap::new() }
    }
}

impl Names {
    pub fn top(&self) -> LayerIx {
        LayerIx(0)
    }

    pub fn nested(&mut self, parent: LayerIx, names: impl IntoIterator<Item = Name>) -> LayerIx {
        let names = names.into_iter().map(|name| (name, None)).collect();
        self.layers.push(Layer { parent: Some(parent), names, ..Layer::default() });
        LayerIx(self.layers.len() - 1)
    }

    pub fn add(&mut self, layer: LayerIx, name: Name) {
        self.layers[layer.0].names.insert(name, None);
    }

    fn outward(&self, from: LayerIx) -> impl Iterator<Item = &Layer> {
        std::iter::successors(Some(&self.layers[from.0]), |layer| layer.parent.map(|parent| &self.layers[parent.0]))
    }

    fn declares(&self, from: LayerIx, name: &str) -> bool {
        self.outward(from).any(|layer| layer.names.contains_key(name))
    }

    /// Whether code in this layer may use the name without an error.
    pub fn allows(&self, from: LayerIx, name: &str) -> bool {
        self.outward(from).any(|layer| layer.damaged || layer.names.contains_key(name))
    }

    pub fn is_declared_inside_a_node(&self, name: &str) -> bool {
        self.holders.contains_key(name)
    }

    /// Whether nothing but this node's form gives the name a meaning.
    pub fn is_only_a_field_of(&self, node: NodeIx, from: LayerIx, name: &str) -> bool {
        self.outward(from).filter_map(|layer| layer.names.get(name)).all(|owner| *owner == Some(node))
    }

    pub fn items(&self, from: LayerIx) -> impl Iterator<Item = &Name> {
        self.outward(from).filter_map(|layer| layer.item.as_ref())
    }

    pub fn damage(&mut self, layer: LayerIx) {
        self.layers[layer.0].damaged = true;
    }

    /// Declares a name unless it can be seen from `from` already, and says whether it was new.
    fn declare_if_new(&mut self, layer: LayerIx, from: LayerIx, name: &Name, owner: Option<NodeIx>) -> bool {
        let mut next = Some(from);
        while let Some(LayerIx(at)) = next {
            if let Some(known) = self.layers[at].names.get_mut(name) {
                *known = None;
                return false;
            }
            next = self.layers[at].parent;
        }
        self.layers[layer.0].names.insert(name.clone(), owner);
        true
    }

    fn note_holder(&mut self, layer: LayerIx, holder: &Name) {
        for name in self.layers[layer.0].names.keys() {
            self.holders.entry(name.clone()).or_insert_with(|| holder.clone());
        }
    }
}

impl Compiler<'_> {
    pub(super) fn declare(&mut self, outline: &mut Outline, file: &Keys) {
        for scope in 0..outline.scopes.len() {
            let holder = outline.scopes[scope].subprocess.map(|ix| outline.draft(ix));
            let layer = holder.map_or(self.names.top(), |holder| self.names.nested(holder.layers.inner, []));
            let mut variables = self.declare_variables(holder.map_or(file, |holder| &holder.keys), layer);
            let holder = holder.map(|holder| holder.id.clone());
            let mut implied = Vec::new();
            if holder.is_none() {
                let roles = self.roles.declared.iter().map(|role| role.id.clone());
                implied.extend(roles.filter(|role| self.names.declare_if_new(layer, layer, role, None)));
            }
            let members = outline.scopes[scope].scope.nodes.clone();
            // A task with `each` keeps only the fields that no other task gives to the scope.
            for with_each in [false, true] {
                for &ix in &members {
                    let draft = &mut outline.drafts[ix.0 as usize];
                    if draft.keys.get("each").is_some() == with_each {
                        self.declare_locals(draft, layer);
                        implied.extend(self.declare_fields(draft, ix));
                    }
                }
            }
            for &ix in &members {
                let into = outline.draft(ix).collect.get("into").and_then(|into| self.variable_name(into));
                if self.dialect.is_none() {
                    implied.extend(into.filter(|into| self.names.declare_if_new(layer, layer, into, None)));
                }
            }
            if let Some(holder) = holder {
                self.names.note_holder(layer, &holder);
            }
            variables.extend(implied.into_iter().map(|name| (name, Value::Null)));
            outline.scopes[scope].scope.variables = variables;
            outline.scopes[scope].layer = layer;
        }
        for handler in &outline.drafts {
            for &activity in &handler.undoes {
                self.share_variables(outline, outline.draft(activity), handler);
            }
        }
    }

    /// A compensation handler sees the own variables of the activity that it undoes.
    fn share_variables(&mut self, outline: &Outline, activity: &Draft, handler: &Draft) {
        if !handler.is_activity() {
            return;
        }
        let inside = activity.inside.map(|inside| outline.scopes[inside].layer);
        for layer in [activity.layers.item, activity.layers.inner].into_iter().chain(inside) {
            let shared = &self.names.layers[layer.0];
            let (names, item) = (shared.names.keys().cloned().collect::<Vec<_>>(), shared.item.clone());
            let own = &mut self.names.layers[handler.layers.item.0];
            own.names.extend(names.into_iter().map(|name| (name, None)));
            own.item = own.item.take().or(item);
        }
    }

    fn declare_variables(&mut self, holder: &Keys, layer: LayerIx) -> Vec<(Name, Value)> {
        let entries = self.report.entries(holder.get("variables"), "`variables` to be a map from names to values");
        if entries.is_none() || (holder.damaged && holder.get("variables").is_none()) {
            self.names.damage(layer);
        }
        let mut variables = Vec::new();
        for (key, value) in entries.unwrap_or_default() {
            let value = self.literal(value).unwrap_or_default();
            if let Some(name) = self.variable_key(key)
                && self.names.layers[layer.0].names.insert(name.clone(), None).is_none()
            {
                variables.push((name, value));
            }
        }
        variables
    }

    fn declare_locals(&mut self, draft: &mut Draft, around: LayerIx) {
        draft.layers = Layers { around, item: around, inner: around };
        if !draft.is_activity() && draft.kind != NodeType::Untyped {
            return;
        }
        let [item, place, pass] = [draft.each.get("as"), draft.each.get("index"), draft.repeat.get("index")]
            .map(|name| name.and_then(|name| self.variable_name(name)));
        let layer = self.names.nested(around, [item.clone(), place, pass].into_iter().flatten());
        self.names.layers[layer.0].item = item;
        self.names.layers[layer.0].damaged = draft.each.damaged || draft.repeat.damaged;

        let input = draft.keys.get("input");
        let entries = input.and_then(Node::as_map).unwrap_or_default();
        // A call's input is the child's, and is not seen by the call's own name. So it is with a decision's.
        let is_own = ![NodeType::Call, NodeType::DecisionTask].contains(&draft.kind);
        let names = entries.iter().filter(|_| is_own).map(|(key, _)| key.as_key().into());
        let inner = self.names.nested(layer, names);
        self.names.layers[inner.0].damaged = input.is_some_and(|input| input.as_map().is_none());
        draft.layers = Layers { around, item: layer, inner };
        self.names.note_holder(layer, &draft.id);
        self.names.note_holder(inner, &draft.id);
    }

    /// Gives the fields that are new to the scope that holds the node.
    fn declare_fields(&mut self, draft: &mut Draft, ix: NodeIx) -> Vec<Name> {
        let Layers { around, inner, .. } = draft.layers;
        let entries = self.report.entries(draft.form.get("fields"), "`fields` to be a map from names to fields");
        let misplaced = draft.keys.damaged && draft.kind == NodeType::UserTask && draft.keys.get("form").is_none();
        if entries.is_none() || draft.form.damaged || misplaced {
            self.names.damage(around);
        }
        let has = |key| draft.is_activity() && draft.keys.get(key).is_some();
        let (mapped, with_each) = (has("output"), has("each"));
        let mut new = Vec::new();
        for (key, _) in entries.unwrap_or_default() {
            let Some(name) = self.variable_key(key) else { continue };
            if self.dialect.is_some() {
                // There a variable comes to be when it is first written, so no scope gets it now.
                self.names.add(around, name);
            } else if mapped {
                self.names.layers[inner.0].names.entry(name.clone()).or_insert(Some(ix));
                draft.local_fields.push(name);
            } else if self.names.declare_if_new(if with_each { inner } else { around }, inner, &name, Some(ix)) {
                if with_each { &mut draft.local_fields } else { &mut new }.push(name);
            }
        }
        if !draft.local_fields.is_empty() {
            self.names.note_holder(inner, &draft.id);
        }
        new
    }

    /// The name that the key of a map declares.
    pub(super) fn variable_key(&mut self, key: &Node) -> Option<Name> {
        self.report.key_name(key, "a variable's name").inspect(|name| self.check_spelling(name, key.span))
    }

    fn variable_name(&mut self, node: &Node) -> Option<Name> {
        self.report.name(node, "a variable's name").inspect(|name| self.check_spelling(name, node.span))
    }

    /// Only a warning: a field that no code reads, or an imported name, does no harm.
    fn check_spelling(&mut self, name: &str, span: Span) {
        if let Err(reason) = is_variable_name(name) {
            let message = format!("scripts and expressions cannot use this variable: {reason}");
            self.report.warning("unusable_name", span, message);
        }
    }

    /// Reports a name that `layer` does not declare, unless the process is not strict.
    pub(super) fn check_variable(&mut self, name: &str, layer: LayerIx, span: impl FnOnce(&Self) -> Span) {
        if !self.strict || self.report.is_full() || self.names.allows(layer, name) {
            return;
        }
        let span = span(self);
        let visible = self.names.outward(layer).flat_map(|layer| layer.names.keys()).map(|name| &**name);
        let advice = match self.names.holders.get(name) {
            Some(holder) => format!(" here: it exists only inside {}", shown(holder)),
            None => match self.report.nearest(name, visible) {
                None => "; add it to `variables`".to_owned(),
                nearest => did_you_mean(nearest),
            },
        };
        self.report.error("unknown_variable", span, format!("the variable {} is not declared{advice}", shown(name)));
    }

    /// The declared name with a hyphen that `code` begins with, which a script reads as a subtraction.
    pub(super) fn hyphenated<'c>(&self, code: &'c str, layer: LayerIx) -> Option<&'c str> {
        let in_name = |character: &char| character.is_alphanumeric() || matches!(character, '_' | '-');
        let length = code.chars().take(255).take_while(in_name).map(char::len_utf8).sum();
        Some(&code[..length]).filter(|name| name.contains('-') && self.names.declares(layer, name))
    }
}
